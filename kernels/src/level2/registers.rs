//! Arrays that stay in registers: every index must be a constant once loops are unrolled.

use super::{Layout, Patch};
use crate::machine;
use crate::scalar::{Element, Field};

/// Calls `body` with `0..N`, for `N` up to 32. On a GPU no loop remains, however large the body.
#[inline(always)]
pub fn unroll<const N: usize>(mut body: impl FnMut(usize)) {
    const { assert!(N <= 32) };
    #[cfg(not(gpu))]
    (0..N).for_each(&mut body);
    #[cfg(gpu)]
    {
        macro_rules! steps {
            ($($index:literal)*) => { $(if const { $index < N } { body($index); })* };
        }
        steps!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);
    }
}

/// Calls a method whose const parameter is the associated constant `$count`, one of those listed.
macro_rules! with_count {
    ($count:expr, [$($each:literal),*], $owner:ident.$method:ident $arguments:tt) => {{
        const { assert!($($count == $each)||*) };
        $(if const { $count == $each } { $owner.$method::<$each> $arguments })*
    }};
}
pub(super) use with_count;

/// This wave's index in its block. Every lane must call it. The shuffle tells NVIDIA's compiler that
/// all lanes agree, so that what follows from the index needs no register in each lane.
#[inline(always)]
pub fn wave() -> u32 {
    machine::shuffle(machine::thread() / machine::wave_width(), 0)
}

/// Whether bit `index` is set.
#[inline(always)]
pub fn has(mask: u32, index: usize) -> bool {
    mask & (1 << index) != 0
}

/// One lane's entries of `COLUMNS` neighbouring columns, in `ROWS` rows that are a wave apart.
pub struct Fragment<T, const ROWS: usize, const COLUMNS: usize> {
    /// The entries, by column. Those that are not stored are zero.
    pub entries: [[T; ROWS]; COLUMNS],
    masks: [u32; ROWS],
    is_ragged: bool,
}

impl<T: Element, const ROWS: usize, const COLUMNS: usize> Fragment<T, ROWS, COLUMNS> {
    /// Issues every load, starting `lane` rows below `corner`. `patch` describes that corner, or is
    /// absent when every entry is stored.
    ///
    /// # Safety
    /// `matrix` must be readable as `layout` says.
    #[inline(always)]
    pub unsafe fn load(
        layout: &Layout,
        matrix: *mut T,
        (row, column): (i64, i64),
        lane: u32,
        patch: Option<Patch>,
    ) -> Self {
        let width = machine::wave_width();
        let mut masks = [u32::MAX; ROWS];
        if let Some(patch) = patch {
            unroll::<ROWS>(|r| masks[r] = patch.mask(lane + r as u32 * width, COLUMNS));
        }
        let mut entries = [[T::zeroed(); ROWS]; COLUMNS];
        let mut walk = layout.along_row(matrix, row + i64::from(lane), column, false);
        unroll::<COLUMNS>(|c| {
            let top = walk.advance();
            unroll::<ROWS>(|r| {
                if has(masks[r], c) {
                    // SAFETY: the mask says that the entry is stored.
                    entries[c][r] = unsafe { *top.wrapping_add(r * width as usize) };
                }
            });
        });
        Self {
            entries,
            masks,
            is_ragged: patch.is_some(),
        }
    }

    /// For each row, a bit for each stored entry. Testing the bits anew at each use is cheaper than
    /// keeping a register for each.
    #[inline(always)]
    pub fn masks(&self) -> [u32; ROWS] {
        let mut masks = self.masks;
        if self.is_ragged {
            unroll::<ROWS>(|r| masks[r] = machine::opaque(u64::from(masks[r])) as u32);
        }
        masks
    }
}

/// Sums each of `N` values across the wave, with about one shuffle a value. Lane `l` receives the
/// sum of value `l % N`. `N` must be a power of two.
#[inline(always)]
pub fn sum_each<T: Field, const N: usize>(mut values: [T; N]) -> T {
    let lane = machine::lane() as usize;
    unroll::<5>(|level| {
        let half = N >> (level + 1);
        unroll::<N>(|low| {
            if low < half {
                let (first, second) = (values[low], values[low + half]);
                let is_second = lane & half != 0;
                let kept = if is_second { second } else { first };
                let given = if is_second { first } else { second };
                values[low] = kept + machine::shuffle_xor(given, half as u32);
            }
        });
    });
    let mut sum = values[0];
    unroll::<6>(|level| {
        let distance = (N as u32) << level;
        if distance < machine::wave_width() {
            sum = sum + machine::shuffle_xor(sum, distance);
        }
    });
    sum
}
