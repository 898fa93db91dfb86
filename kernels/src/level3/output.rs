//! Where a product goes: `D ← alpha · sums + beta · C`, on all of `D` or on one triangle.

use core::ops::Range;

use super::{Coefficient, Input, Matrices, Number};
use crate::machine::{self, PREFETCHED_BYTES};
use crate::store_pack;

/// The entries of an [`Output`] that are read and written.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// All of them.
    All,
    /// Those on and below the diagonal.
    Lower,
    /// Those on and above the diagonal.
    Upper,
}

/// The destination of a product that is summed in `S`. Engines need both row steps to be 1.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Output<S> {
    /// The matrices that `beta` weighs: either `d`, or apart from it. Not read if `beta` is zero.
    pub c: Matrices<S>,
    /// The results.
    pub d: Matrices<S>,
    /// The weight of the product. The factors are not read if it is zero.
    pub alpha: Coefficient<S>,
    /// The weight of `c`.
    pub beta: Coefficient<S>,
    /// The column in which row 0 meets the diagonal.
    pub diagonal: i64,
    /// The entries that count.
    pub part: Part,
    /// Whether the diagonal is real, whatever is stored there.
    pub hermitian: bool,
    /// Whether `c` and `d` hold the factors' half type rather than `S`.
    pub half: bool,
}

/// One item of an [`Output`], with its weights read.
#[derive(Clone, Copy)]
pub struct Destination<S> {
    c: *const u8,
    d: *mut u8,
    alpha: S,
    beta: S,
}

/// The entries that one thread holds: runs of neighbouring rows, `run_gap` apart, in some columns.
pub struct Fragment<Column> {
    /// The rows and columns of the whole matrix. Entries beyond them are dropped.
    pub extent: [u32; 2],
    /// The first row of the first run.
    pub row: u32,
    /// Rows from the start of one run to that of the next.
    pub run_gap: u32,
    /// Gives each column's index in the matrix.
    pub column: Column,
}

impl<S: Number + Input<Sum = S>> Output<S> {
    /// `c ← alpha · sums + beta · c`, everywhere.
    #[inline]
    pub fn new(c: Matrices<S>, alpha: Coefficient<S>, beta: Coefficient<S>) -> Self {
        Self {
            c,
            d: c,
            alpha,
            beta,
            diagonal: 0,
            part: Part::All,
            hermitian: false,
            half: false,
        }
    }

    /// Whether `c` and `d` are the same matrices.
    #[inline(always)]
    pub fn is_in_place(&self) -> bool {
        self.c.items.base == self.d.items.base
    }

    /// Whether these weights leave the results as they are, so that nothing may be written.
    #[inline(always)]
    pub fn is_unchanged(&self, alpha: S, beta: S) -> bool {
        alpha == S::zero() && beta == S::one() && self.is_in_place()
    }

    /// Whether any entry of a block counts.
    #[inline(always)]
    pub fn touches(&self, rows: Range<u64>, columns: Range<u64>) -> bool {
        match self.part {
            Part::All => true,
            Part::Lower => rows.end as i64 + self.diagonal > columns.start as i64,
            Part::Upper => rows.start as i64 + self.diagonal < columns.end as i64,
        }
    }

    /// The rows of `column` that count, in a matrix of `rows` rows. The range may be inverted.
    #[inline(always)]
    pub fn rows_of(&self, column: u32, rows: u32) -> Range<i32> {
        let diagonal = (column as i32).wrapping_sub(self.diagonal as i32);
        match self.part {
            Part::All => 0..rows as i32,
            Part::Lower => diagonal.max(0)..rows as i32,
            Part::Upper => 0..(diagonal + 1).min(rows as i32),
        }
    }

    /// Whether entry `(row, column)` is real by definition.
    #[inline(always)]
    pub fn is_real(&self, row: i32, column: u32) -> bool {
        S::TYPE.is_complex() && self.hermitian && row + self.diagonal as i32 == column as i32
    }

    /// Finds item `item`, moved on by `shift` elements.
    ///
    /// # Safety
    /// Must run on the device that holds the batch, with `item` inside it.
    #[inline(always)]
    pub(super) unsafe fn destination<T: Input<Sum = S>>(
        &self,
        item: u32,
        shift: i64,
        [alpha, beta]: [S; 2],
    ) -> Destination<S> {
        // SAFETY: passed on to the caller. `c` may be absent when beta is zero, and is then not used.
        let find = |matrices: Matrices<S>, shift| unsafe {
            match T::IS_HALF && self.half {
                true => matrices
                    .retype::<T>()
                    .items
                    .shift(shift)
                    .get(item.into())
                    .cast(),
                false => matrices.items.shift(shift).get(item.into()).cast::<u8>(),
            }
        };
        let d = find(self.d, shift);
        let c = if beta == S::zero() {
            d
        } else {
            find(self.c, 0)
        };
        Destination { c, d, alpha, beta }
    }

    /// Asks the cache for the part of `C` in a tile. Each of `team` members does a share.
    #[inline]
    pub(super) fn prefetch(
        &self,
        to: Destination<S>,
        [corner, size, extent]: [[u32; 2]; 3],
        [member, team]: [u32; 2],
    ) {
        let run = PREFETCHED_BYTES / size_of::<S>() as u32;
        let runs = size[0] / run;
        let mut piece = member;
        while piece < runs * size[1] {
            let (row, column) = (corner[0] + piece % runs * run, corner[1] + piece / runs);
            if row < extent[0] && column < extent[1] {
                let offset = self.c.offset(row.into(), column.into());
                machine::prefetch(to.c.cast::<S>().wrapping_offset(offset as isize));
            }
            piece += team;
        }
    }

    /// Finishes and stores one thread's sums, indexed by column, run and row.
    ///
    /// # Safety
    /// `to` must be an item of this output, and no other thread may hold the same entries.
    #[inline(always)]
    pub(super) unsafe fn write<T, const RUN: usize, const RUNS: usize, const COLUMNS: usize>(
        &self,
        to: Destination<S>,
        mut sums: [[[S; RUN]; RUNS]; COLUMNS],
        fragment: Fragment<impl Fn(usize) -> u32>,
    ) where
        T: Input<Sum = S>,
    {
        unroll!(j in COLUMNS => unroll!(run in RUNS => unroll!(i in RUN => {
            sums[j][run][i] = to.alpha.times(sums[j][run][i]);
        })));
        // SAFETY: passed on to the caller; `half` names the stored type.
        unsafe {
            if T::IS_HALF && self.half {
                self.write_as::<T, RUN, RUNS, COLUMNS>(to, sums, fragment);
            } else {
                self.write_as::<S, RUN, RUNS, COLUMNS>(to, sums, fragment);
            }
        }
    }

    #[inline]
    unsafe fn write_as<O, const RUN: usize, const RUNS: usize, const COLUMNS: usize>(
        &self,
        to: Destination<S>,
        mut sums: [[[S; RUN]; RUNS]; COLUMNS],
        fragment: Fragment<impl Fn(usize) -> u32>,
    ) where
        O: Input<Sum = S>,
    {
        let [rows, columns] = fragment.extent;
        let rows_of = |column| self.rows_of(column, if column < columns { rows } else { 0 });
        let below = |run: usize, i: usize| run * fragment.run_gap as usize + i;
        let row = |run, i| fragment.row as i32 + below(run, i) as i32;
        let top = |step: i64, column| (i64::from(column) * step + i64::from(fragment.row)) as isize;

        let starts = to.d as usize | (self.d.column_step as usize).wrapping_mul(size_of::<O>());
        let aligned = starts.is_multiple_of(size_of::<[O; RUN]>().min(16));

        let add_old = |column: u32, sums: &mut [[S; RUN]; RUNS]| {
            let valid = rows_of(column);
            let c =
                to.c.cast::<O>()
                    .wrapping_offset(top(self.c.column_step, column));
            let mut old = [[O::zeroed(); RUN]; RUNS];
            unroll!(run in RUNS => unroll!(i in RUN => if valid.contains(&row(run, i)) {
                // SAFETY: the entry is inside the matrix.
                old[run][i] = unsafe { c.wrapping_add(below(run, i)).read() };
            }));
            unroll!(run in RUNS => unroll!(i in RUN => {
                let old = old[run][i].to_sum().real_if(self.is_real(row(run, i), column));
                sums[run][i] = sums[run][i].plus_product(to.beta, old);
            }));
        };
        let store = |column: u32, sums: &[[S; RUN]; RUNS]| {
            let valid = rows_of(column);
            let d =
                to.d.cast::<O>()
                    .wrapping_offset(top(self.d.column_step, column));
            unroll!(run in RUNS => {
                let mut values = [O::zeroed(); RUN];
                unroll!(i in RUN => {
                    let real = self.is_real(row(run, i), column);
                    values[i] = O::from_sum(sums[run][i].real_if(real));
                });
                let d = d.wrapping_add(below(run, 0));
                if aligned && valid.start <= row(run, 0) && row(run, RUN) <= valid.end {
                    // SAFETY: the run is inside the matrix, and starts at a multiple of its length.
                    unsafe { store_pack(d, values) };
                } else {
                    unroll!(i in RUN => if valid.contains(&row(run, i)) {
                        // SAFETY: the entry is inside the matrix.
                        unsafe { d.wrapping_add(i).write(values[i]) };
                    });
                }
            });
        };

        // A load cannot pass a store that might alias it, so columns go in groups that registers hold.
        let group = (64 / size_of::<[[S; RUN]; RUNS]>()).clamp(1, COLUMNS);
        unroll!(j in COLUMNS => {
            if j % group == 0 && to.beta != S::zero() {
                unroll!(next in COLUMNS => if next / group == j / group {
                    add_old((fragment.column)(next), &mut sums[next]);
                });
            }
            store((fragment.column)(j), &sums[j]);
        });
    }

    /// Finishes and stores the one entry `(row, column)`.
    ///
    /// # Safety
    /// As [`write`](Self::write), and the entry must be inside the matrix.
    #[inline(always)]
    pub(super) unsafe fn write_entry<T: Input<Sum = S>>(
        &self,
        to: Destination<S>,
        sum: S,
        [row, column]: [u32; 2],
    ) {
        let fragment = Fragment {
            extent: [row + 1, column + 1],
            row,
            run_gap: 0,
            column: |_| column,
        };
        // SAFETY: passed on to the caller.
        unsafe { self.write::<T, 1, 1, 1>(to, [[[sum]]], fragment) }
    }
}
