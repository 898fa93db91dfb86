//! Prefetching for batches that outgrow the cache. The hardware alone loses track of several short,
//! interleaved streams, and cannot follow pointer arrays at all.

use oxirock_kernels::blas::Items;
use oxirock_kernels::level3::Matrices;

use crate::common::simd::{LINE, prefetch};

/// A batch of fewer bytes than this is taken to be in the cache.
const CACHED_BYTES: u64 = 4 << 20;
/// Evenly spaced items of up to this many bytes are read nearly in order, which the hardware follows.
const FOLLOWED_BYTES: u64 = 256;

/// Fetches each operand of a later item, in step with the work on this one.
#[derive(Clone, Copy)]
pub struct Ahead<T> {
    /// Each operand's items, and 2¹⁶ times the bytes of one for each unit of work.
    operands: [(Items<T>, usize); 3],
    /// Items from the one in hand to the one to fetch.
    distance: u64,
    count: u64,
}

impl<T: Copy> Ahead<T> {
    /// For `count` items of `work` units each, whose `operands` have these rows and columns.
    /// It runs at least `lead` bytes ahead. `None` if that would not pay.
    #[inline]
    pub fn new(
        operands: [(Matrices<T>, [u64; 2]); 3],
        count: u64,
        work: u64,
        lead: u64,
    ) -> Option<Self> {
        let entries: u64 = operands
            .iter()
            .map(|(_, [rows, columns])| rows * columns)
            .sum();
        let bytes = entries * size_of::<T>() as u64;
        let is_scattered = operands
            .iter()
            .any(|(matrices, _)| matrices.items.is_pointer_array());
        let is_followed = bytes <= FOLLOWED_BYTES && !is_scattered;
        (count > 1 && !is_followed && bytes.saturating_mul(count) > CACHED_BYTES).then(|| Self {
            operands: operands.map(|(matrices, [rows, columns])| {
                // An operand that is mostly gaps is left to the hardware.
                let span = matrices
                    .offset(rows as i64 - 1, columns as i64 - 1)
                    .wrapping_add(1) as u64;
                let span = if span <= 2 * rows * columns { span } else { 0 };
                (
                    matrices.items,
                    ((span * size_of::<T>() as u64) << 16).div_ceil(work) as usize,
                )
            }),
            distance: (lead / bytes).max(1),
            count,
        })
    }

    /// The same, for a caller that counts items from `first`.
    #[inline]
    pub fn counted_from(self, first: u64) -> Self {
        Self {
            distance: self.distance + first,
            ..self
        }
    }

    /// Fetches the share that goes with units `done..done + units` of item `item`.
    ///
    /// # Safety
    /// The operands' pointer arrays must be valid.
    #[inline(always)]
    pub unsafe fn fetch(&self, item: u64, done: usize, units: usize) {
        let item = item + self.distance;
        for (items, rate) in &self.operands {
            if item < self.count && *rate > 0 {
                // SAFETY: the item is in the batch.
                let first = unsafe { items.get(item) }.cast::<i8>();
                let end = first.wrapping_add(((done + units) * rate) >> 16);
                let mut line = first
                    .wrapping_add((done * rate) >> 16)
                    .map_addr(|address| address & !(LINE - 1));
                while line < end {
                    prefetch(line);
                    line = line.wrapping_add(LINE);
                }
            }
        }
    }
}
