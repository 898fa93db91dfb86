//! Keeps memory busy while a batch's teams compute: each asks the cache for a later team's item.

use super::Matrices;
use crate::machine;

/// About what memory delivers while one item is loaded.
const BYTES_AHEAD: u64 = 2_000_000;

/// How far ahead in a batch a team prefetches.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub(super) struct Lookahead {
    /// Items from a team's own to the one that it prefetches.
    distance: u32,
    /// How many of the batch's items have one that far on.
    leaders: u32,
}

impl Lookahead {
    /// For a batch of `count` items, each of which reads `bytes`.
    pub(super) fn new(count: u64, bytes: u64) -> Self {
        let distance = BYTES_AHEAD / bytes.max(1);
        Self {
            distance: distance as u32,
            leaders: count.saturating_sub(distance) as u32,
        }
    }

    /// Prefetches the later item's entries on and below the diagonal that meets row 0 in column
    /// `diagonal`. Each of the `team` members of `item`'s team does a share.
    ///
    /// # Safety
    /// The matrices must be the batch's, on the device that this runs on.
    #[inline]
    pub(super) unsafe fn prefetch<T>(
        &self,
        matrices: &Matrices<T>,
        item: u32,
        [rows, columns, diagonal]: [u32; 3],
        [member, team]: [u32; 2],
    ) {
        if item >= self.leaders {
            return;
        }
        // SAFETY: a leader's later item is in the batch.
        let first = unsafe { matrices.items.get((item + self.distance).into()) };
        let along_rows = matrices.is_column_major();
        let [length, lines] = if along_rows {
            [rows, columns]
        } else {
            [columns, rows]
        };
        let run = machine::PREFETCHED_BYTES / size_of::<T>() as u32;
        let shift = (length.next_power_of_two() >> run.trailing_zeros())
            .max(1)
            .trailing_zeros();
        let mut piece = member;
        while piece < lines << shift {
            let (place, line) = ((piece & ((1 << shift) - 1)) * run, piece >> shift);
            let [row, column] = match along_rows {
                true => [(place + run - 1).min(length - 1), line],
                false => [line, place],
            };
            if place < length && column <= row + diagonal {
                let offset = matrices.offset(row.into(), column.into());
                machine::prefetch(first.wrapping_offset(offset as isize));
            }
            piece += team;
        }
    }
}
