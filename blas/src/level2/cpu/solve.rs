//! Triangular solves on the CPU: substitution in blocks on the diagonal, and products for the rest.

use std::ops::Range;

use oxirock_kernels::blas::{Items, Scalar};
use oxirock_kernels::level2::{ExtraDiagonal, Layout, Product, Solve, Strided, conj_if};
use oxirock_kernels::scalar::Field;
use oxirock_status::Result;
use pulp::{Simd, WithSimd};

use super::group::{GROUP, Group};
use super::lanes::{Buffer, Lanes, dispatch};
use super::panel::{PANEL, Panels};
use super::product::{product, single, whole_items};
use super::{GRAIN, blocks, share_items, threads_for, without};
use crate::common::room::{Memory, Room};
use crate::common::simd::prefetch;
use crate::level2::in_bytes;

/// With threads, the diagonal is cut into at least this many blocks, as one thread solves each.
const BLOCKS_WITH_THREADS: i64 = 8;

/// Small systems that are solved side by side.
const ABREAST: usize = 8;
/// The greatest order of those.
const SMALL_ORDER: i64 = 40;

/// `value / divisor`. A complex reciprocal, where there is one, is ready before `value` is.
#[inline(always)]
fn quotient<T: Field>(value: T, divisor: T) -> T {
    if T::TYPE.is_complex() {
        let reciprocal = T::ONE.divide(divisor);
        if reciprocal.scale(Field::ZERO) == T::ZERO {
            return value * reciprocal;
        }
    }
    value.divide(divisor)
}

/// Substitution in one diagonal block of some items.
struct Substitution<'a, T, const TRANSPOSED: bool> {
    solve: &'a Solve<T>,
    items: Range<i64>,
    /// The block's first equation.
    first: i64,
    block: Layout,
}

impl<T: Field, const TRANSPOSED: bool> Substitution<'_, T, TRANSPOSED> {
    /// Solves for a panel's unknowns. The buffer holds the right sides as reduced so far or, if the
    /// system is transposed, the unknowns found so far.
    #[inline(always)]
    unsafe fn panel<S: Simd, const N: usize, const BACKWARD: bool>(
        &self,
        panels: &Panels<T, S>,
        (matrix, x): (*mut T, Strided<T>),
        buffer: *mut T,
        column: i64,
    ) {
        let (solve, block) = (self.solve, &self.block);
        let panel = panels.take::<N>(column, &mut panels.tops(matrix, column));
        let conjugate = TRANSPOSED && solve.conjugate;
        // SAFETY: the caller passes a panel of a valid item. Only stored entries are read.
        unsafe {
            let (own, x) = (buffer.offset(column as isize), x.from(column));
            let mut values = [T::ZERO; N];
            if TRANSPOSED {
                values = panel.multiply::<false, true>(values, buffer, buffer, conjugate);
            }
            for (c, value) in values.iter_mut().enumerate() {
                *value = if TRANSPOSED {
                    *x.at(c as i64) - *value
                } else {
                    *own.add(c)
                };
            }
            let position = |step: usize| if BACKWARD { N - 1 - step } else { step };
            for step in 0..N {
                let c = position(step);
                if !solve.unit {
                    let diagonal = *panel.entry(column + c as i64, c);
                    values[c] = quotient(values[c], conj_if(conjugate, diagonal));
                }
                *x.at(c as i64) = values[c];
                if TRANSPOSED {
                    *own.add(c) = values[c];
                }
                values[c] = -values[c];
                for later in step + 1..N {
                    let other = position(later);
                    let (row, stored) = if TRANSPOSED { (c, other) } else { (other, c) };
                    if (later - step) as i64 <= block.diagonals() {
                        let entry = conj_if(conjugate, *panel.entry(column + row as i64, stored));
                        values[other] = entry.fma(values[c], values[other]);
                    }
                }
            }
            if !TRANSPOSED {
                panel.multiply::<true, false>(values, buffer, buffer, false);
            }
        }
    }
}

impl<T: Field, const TRANSPOSED: bool> WithSimd for Substitution<'_, T, TRANSPOSED> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (solve, lanes, order) = (self.solve, Lanes::new(simd), self.block.rows);
        let mut memory = Buffer::new();
        let buffer = memory.start();
        let panels = Panels::new(lanes, self.block, solve.is_backward());
        let whole = order / PANEL as i64;
        let rest = whole * PANEL as i64..order;
        for item in self.items.clone() {
            // SAFETY: a substitution is made only of a valid solve, and its block fits the buffer.
            unsafe {
                let x = Strided::of(&solve.x, item).from(self.first);
                let operands = (solve.a.get(item as u64), x);
                match TRANSPOSED {
                    true => lanes.clear(buffer, order),
                    false => lanes.gather(buffer, T::ONE, x, order),
                }
                let backward = solve.is_backward();
                for panel in 0..if backward { 0 } else { whole } {
                    self.panel::<S, PANEL, false>(&panels, operands, buffer, panel * PANEL as i64);
                }
                for column in blocks(rest.clone(), 1, backward) {
                    self.panel::<S, 1, false>(&panels, operands, buffer, column.start);
                }
                for panel in (0..if backward { whole } else { 0 }).rev() {
                    self.panel::<S, PANEL, true>(&panels, operands, buffer, panel * PANEL as i64);
                }
            }
        }
    }
}

/// Substitution in small systems, [`ABREAST`] at a time, so that each hides the others' waits.
struct Abreast<'a, T> {
    solve: &'a Solve<T>,
    items: Range<i64>,
}

impl<T: Field> WithSimd for Abreast<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let (solve, layout) = (self.solve, &self.solve.layout);
        let (order, backward) = (layout.rows, solve.is_backward());
        let index = |step: i64| if backward { order - 1 - step } else { step };
        let mut negated = [[T::ZERO; ABREAST]; SMALL_ORDER as usize];
        let (mut group, null) = (Group::new(layout), std::ptr::null_mut::<T>());
        group.size = ABREAST as i64;
        for items in blocks(self.items.clone(), group.size, false) {
            // SAFETY: the solve is valid, each group is full, and only stored entries are read.
            unsafe {
                group.find(&solve.a, &solve.x.items, items, self.items.end);
                for step in 0..order {
                    let (equation, first) = (index(step), (step - layout.diagonals()).max(0));
                    let at = (equation * solve.x.inc) as isize;
                    let diagonal = layout.offset(equation, equation) as isize;
                    let stored = layout.rows_of(equation..equation + 1);
                    let edge = if layout.greatest < 0 {
                        stored.start
                    } else {
                        stored.end - 1
                    };
                    let edge = layout.offset(edge, equation) as isize;
                    let mut walk = solve.along_equation(null, equation, index(first));
                    let mut values = [T::ZERO; ABREAST];
                    for (item, value) in values.iter_mut().enumerate() {
                        *value = conj_if(solve.conjugate, *group.x[item].offset(at));
                    }
                    for known in &negated[first as usize..step as usize] {
                        let offset = walk.advance().addr();
                        for item in 0..ABREAST {
                            values[item] =
                                (*group.a[item].byte_add(offset)).fma(known[item], values[item]);
                        }
                    }
                    if !solve.unit {
                        for (item, value) in values.iter_mut().enumerate() {
                            *value = value.divide(*group.a[item].offset(diagonal));
                        }
                    }
                    for item in 0..ABREAST {
                        prefetch(group.a[GROUP + item].wrapping_offset(diagonal));
                        prefetch(group.a[GROUP + item].wrapping_offset(edge));
                        negated[step as usize][item] = -values[item];
                        *group.x[item].offset(at) = conj_if(solve.conjugate, values[item]);
                    }
                }
            }
        }
    }
}

/// Solves whole items that fit a buffer.
unsafe fn substitute_items<T: Field>(solve: &Solve<T>, mut items: Range<i64>) {
    let (order, count) = (solve.layout.rows, items.end - items.start);
    if order <= SMALL_ORDER && count >= ABREAST as i64 {
        let grouped = items.start..items.end - count % ABREAST as i64;
        items.start = grouped.end;
        dispatch(Abreast {
            solve,
            items: grouped,
        });
    }
    // SAFETY: passed on to the caller.
    unsafe { substitute(solve, items, 0..order) };
}

/// Solves a diagonal block of some items.
#[inline(never)]
unsafe fn substitute<T: Field>(solve: &Solve<T>, items: Range<i64>, equations: Range<i64>) {
    let (first, block) = (
        equations.start,
        solve.layout.block(equations.clone(), equations),
    );
    match solve.transposed {
        true => dispatch(Substitution::<T, true> {
            solve,
            items,
            first,
            block,
        }),
        false => dispatch(Substitution::<T, false> {
            solve,
            items,
            first,
            block,
        }),
    }
}

/// Solves one item in blocks of `size`, with threads for the products if `threaded`.
unsafe fn in_blocks<T: Field>(solve: &Solve<T>, item: i64, size: i64, room: Option<Room>) {
    let layout = &solve.layout;
    for columns in blocks(0..layout.rows, size, solve.is_backward()) {
        let rows = without(layout.rows_of(columns.clone()), &columns);
        // SAFETY: the caller passes a valid item. The product reads and writes different unknowns.
        unsafe {
            let x = Strided::of(&solve.x, item);
            let (equations, unknowns) = solve.stored(rows.start, columns.start);
            let rest = Product {
                layout: layout.block(rows.clone(), columns.clone()),
                a: Items::new(solve.a.get(item as u64) as u64, 0),
                x: single(x.from(unknowns)),
                y: in_bytes(single(x.from(equations))),
                alpha: Scalar::host(-T::ONE),
                beta: Scalar::host(T::ONE),
                by_rows: !solve.transposed,
                by_columns: solve.transposed,
                conjugate: solve.conjugate,
                diagonal: ExtraDiagonal::None,
                wide_output: false,
                in_place: false,
            };
            if !solve.transposed {
                substitute(solve, item..item + 1, columns.clone());
            }
            match (rows.is_empty(), room) {
                (true, _) => {}
                (false, Some(room)) => {
                    product(Memory::Reserved(room), &rest, 1).expect("reserved memory cannot fail")
                }
                (false, None) => whole_items(&rest, 0..1),
            }
            if solve.transposed {
                substitute(solve, item..item + 1, columns);
            }
        }
    }
}

/// Solves `count` systems.
///
/// # Safety
/// The operands are in host memory, and as large as `solve` and `count` say.
pub unsafe fn solve<T: Field>(memory: Memory<'_>, solve: &Solve<T>, count: i64) -> Result<()> {
    let (order, capacity) = (solve.layout.rows, Buffer::<T>::CAPACITY);
    let threads = threads_for::<T>(&solve.layout, count);
    let size = ((order / BLOCKS_WITH_THREADS / GRAIN + 1) * GRAIN).min(capacity / 4);
    let beside = Layout::full(order.min(solve.layout.diagonals()) / 2, size, 1);
    // SAFETY: passed on to the caller. Threads have different items.
    unsafe {
        if 2 * count <= threads && threads_for::<T>(&beside, 1) > 1 {
            // Threads that share a block's terms each spill at most a block of sums.
            let bytes = threads as u64 * Room::bytes_for::<T>(size as u64);
            return memory.lend(bytes, |room| {
                (0..count).for_each(|item| in_blocks(solve, item, size, Some(room)))
            });
        }
        share_items(threads.min(count), count, |items| match order <= capacity {
            true => substitute_items(solve, items),
            false => items.for_each(|item| in_blocks(solve, item, capacity, None)),
        });
    }
    Ok(())
}
