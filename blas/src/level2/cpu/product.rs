//! Products on the CPU.

use std::ops::Range;

use oxirock_kernels::blas::{Items, Scalar, Vectors};
use oxirock_kernels::level2::{ExtraDiagonal, Layout, Product, ProductItem, Strided, Walk};
use oxirock_kernels::scalar::Field;
use oxirock_runtime::cpu;
use oxirock_status::Result;
use pulp::{Simd, WithSimd};

use super::lanes::{Buffer, Lanes, dispatch};
use super::panel::{Panels, each_panel};
use super::{balance, blocks, share_items, strips, threads_for, without};
use crate::common::room::{Memory, Room};
use crate::common::split::splits_by_item;
use crate::level2::in_bytes;

/// With fewer rows than this for each thread, threads that sum rows share out the columns.
const ROWS_PER_THREAD: i64 = 1024;

/// One thread's share of a product: some outputs of some items.
struct Share<'a, T: Field> {
    product: &'a Product<T>,
    items: Range<i64>,
    outputs: Range<i64>,
    /// A symmetric matrix's columns also add to other threads' outputs. Those sums go here.
    spill: Strided<T>,
}

/// The vectors that a block of the matrix is multiplied with.
#[derive(Clone, Copy)]
struct Buffers<T> {
    row_sums: *mut T,
    column_sums: *mut T,
    x: *mut T,
}

impl<T: Field> Share<'_, T> {
    /// Adds a block's row sums and column sums to the buffers.
    #[inline(always)]
    unsafe fn sweep<S: Simd, const ROWS: bool, const COLUMNS: bool>(
        &self,
        lanes: Lanes<T, S>,
        item: &ProductItem<T>,
        block: &Layout,
        x: Strided<T>,
        buffers: Buffers<T>,
    ) {
        let (panels, columns) = (
            Panels::new(lanes, *block, false),
            block.columns_of(0..block.rows),
        );
        let mut tops = panels.tops(item.a, columns.start);
        let mut x = Walk::straight(x.at(columns.start), x.inc);
        // SAFETY: the caller passes a block of the item, whose rows and columns fit the buffers.
        unsafe {
            each_panel!(columns, true, |column, WIDTH| {
                let mut factors = [T::ZERO; WIDTH];
                for factor in factors.iter_mut().filter(|_| ROWS) {
                    *factor = *x.advance();
                }
                let panel = panels.take(column, &mut tops);
                let conjugate = self.product.conjugate;
                let sums = panel.multiply::<ROWS, COLUMNS>(
                    factors,
                    buffers.row_sums,
                    buffers.x,
                    conjugate,
                );
                for (c, &sum) in sums.iter().enumerate().filter(|_| COLUMNS) {
                    let total = buffers.column_sums.offset(column as isize).add(c);
                    *total = *total + sum;
                }
            });
        }
    }

    /// Sums the columns `outputs` into the buffer. For a symmetric matrix the same pass sums rows:
    /// those of `outputs` join the buffer, and the others are added to outputs already stored.
    #[inline(always)]
    unsafe fn sum_columns<S: Simd>(
        &self,
        lanes: Lanes<T, S>,
        item: &ProductItem<T>,
        outputs: &Range<i64>,
        buffers: Buffers<T>,
    ) {
        let Product {
            layout, by_rows, ..
        } = self.product;
        let all = layout.rows_of(outputs.clone());
        let x = item.x.from(outputs.start);
        let capacity = Buffer::<T>::CAPACITY;
        // SAFETY: the caller passes outputs of the item that fit a buffer, as do the blocks of rows.
        unsafe {
            if !by_rows {
                for rows in blocks(all, capacity, false) {
                    let block = layout.block(rows.clone(), outputs.clone());
                    lanes.gather(buffers.x, T::ONE, item.x.from(rows.start), block.rows);
                    self.sweep::<S, false, true>(lanes, item, &block, x, buffers);
                }
                return;
            }
            let own = all.start.max(self.outputs.start)..all.end.min(self.outputs.end);
            let sums = Strided {
                first: buffers.column_sums.wrapping_offset(-outputs.start as isize),
                inc: 1,
            };
            let targets = [
                (outputs.clone(), T::ONE, sums),
                (without(own, outputs), item.alpha, typed(item.y)),
                (without(all, &self.outputs), item.alpha, self.spill),
            ];
            for (rows, factor, target) in targets {
                for rows in blocks(rows, capacity, false) {
                    let block = layout.block(rows.clone(), outputs.clone());
                    lanes.gather(buffers.x, T::ONE, item.x.from(rows.start), block.rows);
                    lanes.clear(buffers.row_sums, block.rows);
                    self.sweep::<S, true, true>(lanes, item, &block, x, buffers);
                    let target = target.from(rows.start);
                    lanes.scatter(factor, buffers.row_sums, T::ONE, target, block.rows);
                }
            }
        }
    }

    /// Computes and stores as many outputs as fit a buffer.
    #[inline(always)]
    unsafe fn store<S: Simd>(
        &self,
        lanes: Lanes<T, S>,
        item: &ProductItem<T>,
        outputs: Range<i64>,
        buffers: Buffers<T>,
    ) {
        let (product, layout) = (self.product, &self.product.layout);
        let (length, sums) = (outputs.end - outputs.start, buffers.column_sums);
        // SAFETY: the caller passes outputs of the item that fit a buffer.
        unsafe {
            lanes.clear(sums, length);
            if item.multiplies() && product.by_columns {
                self.sum_columns(lanes, item, &outputs, buffers);
            } else if item.multiplies() {
                let block = layout.block(outputs.clone(), 0..layout.columns);
                let buffers = Buffers {
                    row_sums: sums,
                    ..buffers
                };
                self.sweep::<S, true, false>(lanes, item, &block, item.x, buffers);
            }
            if item.multiplies() && product.diagonal != ExtraDiagonal::None {
                let mut diagonal = layout.along_diagonal(item.a, outputs.start);
                for offset in 0..length {
                    let (sum, x) = (
                        sums.offset(offset as isize),
                        *item.x.at(outputs.start + offset),
                    );
                    let entry = diagonal.advance();
                    *sum = match product.diagonal {
                        ExtraDiagonal::Stored => (*entry).fma(x, *sum),
                        ExtraDiagonal::Real => *sum + x.scale((*entry).re()),
                        _ => *sum + x,
                    };
                }
            }
            let y = typed(item.y).from(outputs.start);
            lanes.scatter(item.alpha, sums, item.beta, y, length);
        }
    }
}

impl<T: Field> WithSimd for Share<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let product = self.product;
        let mut memory = [const { Buffer::new() }; 3];
        let [row_sums, column_sums, x] = &mut memory;
        let buffers = Buffers {
            row_sums: row_sums.start(),
            column_sums: column_sums.start(),
            x: x.start(),
        };
        // In this order a product in place overwrites only inputs that it has done with, and a
        // symmetric one adds only to outputs that it has stored.
        let backward = (product.layout.least >= 0) == product.by_rows;
        let backward = backward && (product.in_place || product.by_rows && product.by_columns);
        for index in self.items.clone() {
            // SAFETY: a share is made only of a valid product, and no two have the same output.
            unsafe {
                let Some(item) = product.item(index) else {
                    return;
                };
                for outputs in blocks(self.outputs.clone(), Buffer::<T>::CAPACITY, backward) {
                    self.store(Lanes::new(simd), &item, outputs, buffers);
                }
            }
        }
    }
}

/// An output vector, with distances in elements.
#[inline(always)]
pub fn typed<T>(y: Strided<u8>) -> Strided<T> {
    Strided {
        first: y.first.cast(),
        inc: y.inc / size_of::<T>() as i64,
    }
}

/// A vector as a batch of one.
pub fn single<T>(vector: Strided<T>) -> Vectors<T> {
    Vectors {
        items: Items::new(vector.first as u64, 0),
        inc: vector.inc,
    }
}

/// Neighbouring elements as a vector, whose element `first` is the slice's first.
pub fn from_index<T>(elements: &mut [T], first: i64) -> Strided<T> {
    Strided {
        first: elements.as_mut_ptr().wrapping_offset(-first as isize),
        inc: 1,
    }
}

/// Computes outputs on this thread.
///
/// # Safety
/// As [`product`]. `spill` must hold the outputs, outside these, that a symmetric matrix reaches.
#[inline(never)]
unsafe fn compute<T: Field>(
    product: &Product<T>,
    items: Range<i64>,
    outputs: Range<i64>,
    spill: Strided<T>,
) {
    // SAFETY: passed on to the caller. Strips sum all of an output's terms, so they spill nothing.
    unsafe {
        if strips::suits(product, items.end - items.start) && product.alpha.get() != T::ZERO {
            return strips::compute(product, items, outputs);
        }
    }
    dispatch(Share {
        product,
        items,
        outputs,
        spill,
    });
}

/// Computes whole items on this thread.
///
/// # Safety
/// As [`product`].
pub unsafe fn whole_items<T: Field>(product: &Product<T>, items: Range<i64>) {
    // SAFETY: passed on to the caller. A share of every output spills nothing.
    unsafe { compute(product, items, 0..product.outputs(), from_index(&mut [], 0)) }
}

/// Computes each of `count` items on several threads.
#[inline(never)]
unsafe fn split<T: Field>(
    memory: Memory<'_>,
    whole: &Product<T>,
    count: i64,
    threads: i64,
) -> Result<()> {
    let layout = &whole.layout;
    let is_symmetric = whole.by_rows && whole.by_columns;
    let is_plain = !is_symmetric && whole.diagonal == ExtraDiagonal::None;
    let is_wide =
        whole.by_rows && layout.rows < ROWS_PER_THREAD * threads && layout.columns >= layout.rows;
    let is_tall =
        whole.by_columns && layout.columns < 64 * threads && layout.rows > 64 * layout.columns;
    let by_terms = is_plain && (is_wide || is_tall);

    // Shares are runs of columns or of rows. Those whose sums are not theirs alone spill them.
    let of_columns = whole.by_columns != by_terms;
    let reach = |run: Range<i64>| match of_columns {
        true => layout.rows_of(run),
        false => layout.columns_of(run),
    };
    let length = if of_columns {
        layout.columns
    } else {
        layout.rows
    };
    let runs = balance(length, threads, |start| reach(start..start + 1));
    let spilled = |part: usize| match by_terms {
        true if part > 0 => 0..whole.outputs(),
        false if is_symmetric => without(reach(runs[part].clone()), &runs[part]),
        _ => 0..0,
    };
    // The working memory holds a copy of an input that is overwritten, and then each share's spill.
    let copied = if whole.in_place { layout.rows } else { 0 };
    let spill_bytes = |part: usize| Room::bytes_for::<T>(spilled(part).count() as u64);
    let spills_before = |part: usize| (0..part).map(spill_bytes).sum::<u64>();
    let bytes = Room::bytes_for::<T>(copied as u64) + spills_before(runs.len());

    let multiply = |item: ProductItem<T>, mut room: Room| {
        let mut product = Product {
            a: Items::new(item.a as u64, 0),
            x: single(item.x),
            y: single(item.y),
            in_place: false,
            ..*whole
        };
        let input = Strided {
            first: room.take::<T>(copied as u64),
            inc: 1,
        };
        if whole.in_place {
            // SAFETY: the item is valid, and the copy has room for its vector.
            (0..copied).for_each(|index| unsafe { input.at(index).write(*item.x.at(index)) });
            product.x = single(input);
        }
        let spill_of = |part: usize| {
            let (mut room, outputs) = (room, spilled(part));
            room.split_off(spills_before(part));
            let first = room.take::<T>(outputs.clone().count() as u64);
            Strided {
                first: first.wrapping_offset(-outputs.start as isize),
                inc: 1,
            }
        };
        cpu::for_each(runs.len(), &|part| {
            let (run, spill) = (runs[part].clone(), spill_of(part));
            // SAFETY: each share writes only its own outputs and its own spill.
            unsafe {
                spilled(part).for_each(|output| spill.at(output).write(T::ZERO));
                if !by_terms {
                    return compute(&product, 0..1, run, spill);
                }
                let mut share = Product {
                    x: single(Strided::of(&product.x, 0).from(run.start)),
                    layout: match of_columns {
                        true => layout.block(0..layout.rows, run),
                        false => layout.block(run, 0..layout.columns),
                    },
                    ..product
                };
                if part > 0 {
                    (share.y, share.beta) = (in_bytes(single(spill)), Scalar::host(T::ZERO));
                }
                whole_items(&share, 0..1);
            }
        });
        let y = typed::<T>(item.y);
        for part in 0..runs.len() {
            let spill = spill_of(part);
            // SAFETY: the spilled outputs are inside `y`, and every share has filled its spill.
            spilled(part)
                .for_each(|output| unsafe { *y.at(output) = *y.at(output) + *spill.at(output) });
        }
    };
    memory.lend(bytes, |room| {
        // SAFETY: the caller vouches for the batch.
        let items = (0..count).filter_map(|index| unsafe { whole.item(index) });
        items.for_each(|item| multiply(item, room));
    })
}

/// Computes `count` products.
///
/// # Safety
/// The operands and scalars are in host memory, and as large as `product` and `count` say.
pub unsafe fn product<T: Field>(
    memory: Memory<'_>,
    product: &Product<T>,
    count: i64,
) -> Result<()> {
    let threads = threads_for::<T>(&product.layout, count);
    let item_threads = if threads > 1 {
        threads_for::<T>(&product.layout, 1)
    } else {
        1
    };
    // SAFETY: passed on to the caller. Threads have different items.
    unsafe {
        if item_threads == 1
            || splits_by_item(count as u64, threads as u64)
            || product.alpha.get() == T::ZERO
        {
            share_items(threads.min(count), count, |items| {
                whole_items(product, items)
            });
            return Ok(());
        }
        split(memory, product, count, item_threads)
    }
}
