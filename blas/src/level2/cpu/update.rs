//! Rank updates on the CPU.

use std::ops::Range;

use oxirock_kernels::level2::{Strided, Update, conj_if};
use oxirock_kernels::scalar::Field;
use oxirock_runtime::cpu;
use pulp::{Simd, WithSimd};

use super::group::{GROUP, Group};
use super::lanes::{Buffer, Lanes, dispatch};
use super::panel::{Panels, each_panel};
use super::{balance, blocks, share_items, threads_for};
use crate::common::simd::{prefetch, register_bytes};
use crate::common::split::splits_by_item;

/// The greatest order of a [`Small`] update.
const SMALL_ORDER: i64 = 15;
/// The most vectors in a column of a small rectangle. Panels take a taller one without masks.
const SMALL_VECTORS: usize = 2;

/// The longest column that is short.
const SHORT_COLUMN_BYTES: i64 = 2 << 10;
/// More than a thread's share of a last-level cache.
const CACHED_BYTES: i64 = 16 << 20;

/// One thread's share of an update: a block of some items.
struct Share<'a, T, const RANK: usize> {
    update: &'a Update<T>,
    alpha: T,
    items: Range<i64>,
    rows: Range<i64>,
    columns: Range<i64>,
}

impl<T: Field, const RANK: usize> WithSimd for Share<'_, T, RANK> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (update, lanes) = (self.update, Lanes::<T, S>::new(simd));
        let mut memory = [const { Buffer::new() }; 2];
        let [first, second] = &mut memory;
        let buffers = [first.start(), second.start()];
        let factors = [self.alpha, conj_if(update.conjugate, self.alpha)];
        for rows in blocks(self.rows, Buffer::<T>::CAPACITY, false) {
            let block = update.layout.block(rows.clone(), self.columns.clone());
            let diagonal = rows.start.max(self.columns.start)..rows.end.min(self.columns.end);
            let (panels, columns) = (
                Panels::new(lanes, block, false),
                block.columns_of(0..block.rows),
            );
            // Memory serves short columns fastest strictly in order, and the caches several at once.
            let column_bytes = block.rows * size_of::<T>() as i64;
            let bytes = column_bytes * block.columns * (self.items.end - self.items.start);
            let is_streamed = column_bytes <= SHORT_COLUMN_BYTES && bytes > CACHED_BYTES;
            for item in self.items.clone() {
                // SAFETY: a share is made only of a valid update, and no two have the same entry.
                unsafe {
                    let a = update.a.get(item as u64);
                    let vectors = [Strided::of(&update.x, item), Strided::of(&update.y, item)];
                    for term in 0..RANK {
                        let down = vectors[term].from(rows.start);
                        lanes.gather(buffers[term], factors[term], down, block.rows);
                    }
                    let mut tops = panels.tops(a, columns.start);
                    each_panel!(columns.clone(), !is_streamed, |column, WIDTH| {
                        let mut across = [[T::ZERO; WIDTH]; RANK];
                        for (term, across) in across.iter_mut().enumerate() {
                            let vector = vectors[1 - term].from(self.columns.start + column);
                            for (c, factor) in across.iter_mut().enumerate() {
                                *factor = conj_if(update.conjugate, *vector.at(c as i64));
                            }
                        }
                        panels.take(column, &mut tops).update(buffers, across);
                    });
                    if update.hermitian && T::TYPE.is_complex() {
                        let mut entries = update.layout.along_diagonal(a, diagonal.start);
                        for _ in diagonal.clone() {
                            *entries.advance().cast::<T::Real>().add(1) = Field::ZERO;
                        }
                    }
                }
            }
        }
    }
}

/// Updates of small matrices, a group of items at a time.
///
/// Short columns share vectors of memory, and a load must wait for any store that it overlaps. So
/// the items take turns at each vector.
struct Small<'a, T, const RANK: usize>(Share<'a, T, RANK>);

impl<T: Field, const RANK: usize> WithSimd for Small<'_, T, RANK> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Share {
            update,
            alpha,
            items: all,
            ..
        } = self.0;
        let (layout, lanes) = (&update.layout, Lanes::<T, S>::new(simd));
        let factors = [alpha, conj_if(update.conjugate, alpha)];
        let (mut group, mut downs) = (Group::new(layout), [[lanes.zero(); RANK]; GROUP]);
        group.size = GROUP as i64;
        // SAFETY: a share is made only of a valid update, and the masks admit only stored entries.
        unsafe {
            for items in blocks(all.clone(), group.size, false) {
                let downs = &mut downs[..(items.end - items.start) as usize];
                group.find(&update.a, &update.x.items, items.clone(), all.end);
                for (index, y) in items.zip(&mut group.y) {
                    *y = update.y.items.get(index as u64);
                    prefetch(
                        update
                            .y
                            .items
                            .get((index + group.size).min(all.end - 1) as u64),
                    );
                }
                let vectors = [&group.x, &group.y];
                for rows in blocks(0..layout.rows, Lanes::<T, S>::WIDTH, false) {
                    let inside = lanes.within(rows.start, layout.rows);
                    for (item, down) in (0..GROUP).zip(&mut *downs) {
                        for term in 0..RANK {
                            let source = vectors[term][item].offset(rows.start as isize);
                            down[term] =
                                lanes.times(factors[term], lanes.load(source, Some(inside)));
                        }
                    }
                    for column in layout.columns_of(rows.clone()) {
                        let stored =
                            lanes.within(rows.start - column - layout.least, layout.diagonals());
                        let mask = Some(simd.and_m32s(inside, stored));
                        let diagonal = lanes.within(rows.start - column, update.hermitian.into());
                        let cleared = Some(simd.and_m32s(diagonal, lanes.imaginary_parts()));
                        let offset = layout.offset(rows.start, column) as isize;
                        for (item, down) in (0..GROUP).zip(&*downs) {
                            let target = group.a[item].wrapping_offset(offset);
                            prefetch(target.wrapping_byte_offset(group.ahead(item)));
                            let mut entries = lanes.load(target, mask);
                            for term in 0..RANK {
                                let factor = *vectors[1 - term][item].offset(column as isize);
                                entries = lanes.add_times(
                                    conj_if(update.conjugate, factor),
                                    down[term],
                                    entries,
                                );
                            }
                            if Lanes::<T, S>::IS_COMPLEX {
                                entries = lanes.select(cleared, lanes.zero(), entries);
                            }
                            lanes.store(target, mask, entries);
                        }
                    }
                }
            }
        }
    }
}

impl<T: Field, const RANK: usize> Share<'_, T, RANK> {
    fn run(self) {
        let Update { layout, x, y, .. } = self.update;
        let is_whole = self.rows == (0..layout.rows) && self.columns == (0..layout.columns);
        let is_short = !layout.is_rectangle()
            || layout.rows as usize * size_of::<T>() <= SMALL_VECTORS * register_bytes();
        let is_small =
            layout.rows.max(layout.columns) <= SMALL_ORDER && is_short && x.inc == 1 && y.inc == 1;
        match is_whole && is_small && self.items.end - self.items.start > 1 {
            true => dispatch(Small(self)),
            false => dispatch(self),
        }
    }
}

/// Updates a block of some items on this thread.
#[inline(never)]
unsafe fn compute<T: Field>(
    update: &Update<T>,
    items: Range<i64>,
    rows: Range<i64>,
    columns: Range<i64>,
) {
    // SAFETY: the caller passes a valid update.
    let alpha = unsafe { update.alpha.get() };
    match update.rank_two {
        _ if alpha == T::ZERO => {}
        false => Share::<T, 1> {
            update,
            alpha,
            items,
            rows,
            columns,
        }
        .run(),
        true => Share::<T, 2> {
            update,
            alpha,
            items,
            rows,
            columns,
        }
        .run(),
    }
}

/// Makes `count` updates.
///
/// # Safety
/// The operands and α are in host memory, and as large as `update` and `count` say.
pub unsafe fn update<T: Field>(update: &Update<T>, count: i64) {
    let layout = &update.layout;
    let (rows, columns) = (0..layout.rows, 0..layout.columns);
    let threads = threads_for::<T>(layout, count);
    // SAFETY: passed on to the caller. Threads have different items, rows or columns.
    unsafe {
        if splits_by_item(count as u64, threads as u64) {
            share_items(threads, count, |items| {
                compute(update, items, rows.clone(), columns.clone())
            });
        } else if layout.rows > 64 * layout.columns {
            share_items(threads, layout.rows, |rows| {
                compute(update, 0..count, rows, columns.clone())
            });
        } else {
            let runs = balance(layout.columns, threads, |start| {
                layout.rows_of(start..start + 1)
            });
            cpu::for_each(runs.len(), &|part| {
                compute(update, 0..count, rows.clone(), runs[part].clone())
            });
        }
    }
}
