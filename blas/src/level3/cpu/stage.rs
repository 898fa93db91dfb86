//! Copying operands into working memory, with their columns contiguous.

use oxirock_kernels::blas::Items;
use oxirock_kernels::level3::{Factor, Matrices};

use super::Dense;
use super::vector::{Job, Vector, Vectorized, parts};
use crate::common::room::Room;

/// The most that a thread stages at once: two blocks of 128 KiB, or two chunks of smaller items, which
/// padding may make eight times as large.
pub const STAGE_BYTES: u64 = 256 << 10;

/// Takes room for `count` column-major matrices with leading dimension `ld`.
pub fn matrices<T>(room: &mut Room, [ld, columns, count]: [u64; 3]) -> Matrices<T> {
    let address = room.take::<T>(ld * columns * count) as u64;
    Matrices::new(Items::new(address, (ld * columns) as i64), ld as i64)
}

/// Copies `factor` into `room`, general and with a row step of 1, and points it there.
///
/// # Safety
/// The factor must hold `count` matrices of this size.
pub unsafe fn stage<T: Dense>(
    factor: &mut Factor<T>,
    [rows, columns, count]: [u64; 3],
    room: &mut Room,
) {
    let lanes = rows as usize * parts::<T>();
    let padding = lanes
        .next_power_of_two()
        .clamp(32 / size_of::<T::Real>(), 64 / size_of::<T::Real>());
    let ld = lanes.next_multiple_of(padding) / parts::<T>();
    let target = matrices::<T>(room, [ld as u64, columns, count]);
    if factor.is_general() && factor.matrices.row_step == 1 {
        for item in 0..count {
            for column in 0..columns {
                // SAFETY: passed on to the caller; the target has room for every column.
                unsafe {
                    let [from, to] =
                        [factor.matrices, target].map(|all| all.at(0, column).items.get(item));
                    to.copy_from_nonoverlapping(from, rows as usize);
                }
            }
        }
        factor.matrices = target;
    } else if factor.is_general() && factor.matrices.column_step == 1 {
        let job = Transposition {
            source: factor.matrices,
            target,
            size: [rows as usize, columns as usize],
            count,
        };
        // SAFETY: passed on to the caller; the target's columns are padded to whole registers.
        unsafe { T::Real::dispatch(lanes, job) };
        factor.matrices = target;
    } else {
        for item in 0..count {
            // SAFETY: passed on to the caller; the target has room for every entry.
            unsafe {
                let (from, to) = (factor.matrices.items.get(item), target.items.get(item));
                for column in 0..columns as usize {
                    for row in 0..rows as usize {
                        *to.add(column * ld + row) = factor.get(from, row as i64, column as i64);
                    }
                }
            }
        }
        *factor = Factor::general(target, false);
    }
}

/// Reads up to a square of `T`s, as `lines` lines that lie `step` apart and that `mask` cuts short, and
/// returns its transpose.
///
/// # Safety
/// Must be inlined into [`Vector::enable`], and those elements be readable.
#[inline(always)]
pub unsafe fn load_transposed<T: Dense, V: Vector<Real = T::Real>>(
    first: *const T,
    step: isize,
    lines: usize,
    mask: V::Mask,
) -> [V; 16] {
    let mut square = [V::zeroed(); 16];
    for (line, vector) in square[..V::LANES / parts::<T>()].iter_mut().enumerate() {
        if line < lines {
            // SAFETY: passed on to the caller.
            *vector =
                unsafe { V::load_masked(first.wrapping_offset(line as isize * step).cast(), mask) };
        }
    }
    // SAFETY: passed on to the caller.
    unsafe { V::transpose::<T>(square) }
}

/// Copies row-major matrices into column-major ones whose columns are padded to whole registers.
struct Transposition<T> {
    source: Matrices<T>,
    target: Matrices<T>,
    size: [usize; 2],
    count: u64,
}

impl<T: Dense> Job<T::Real> for Transposition<T> {
    unsafe fn run<V: Vector<Real = T::Real>>(self) {
        let Self {
            source,
            target,
            size: [rows, columns],
            count,
        } = self;
        // SAFETY: the masks keep inside the source, and the padding absorbs whole registers.
        unsafe {
            V::enable(inlined!(move || {
                let side = const { V::LANES / parts::<T>() };
                for item in 0..count {
                    let (from, to) = (source.items.get(item), target.items.get(item));
                    let mut left = 0;
                    while left < columns {
                        let width = side.min(columns - left);
                        let mask = V::mask(0..width * parts::<T>());
                        let mut top = 0;
                        while top < rows {
                            let corner =
                                from.offset(source.offset(top as i64, left as i64) as isize);
                            let square = load_transposed::<T, V>(
                                corner,
                                source.row_step as isize,
                                rows - top,
                                mask,
                            );
                            for (j, &column) in square[..side].iter().enumerate() {
                                if j < width {
                                    let place = (left + j) * target.column_step as usize + top;
                                    to.add(place).cast::<V>().write_unaligned(column);
                                }
                            }
                            top += side;
                        }
                        left += side;
                    }
                }
            }));
        }
    }
}
