//! NVIDIA's matrix and asynchronous-copy instructions in plain code, for the simulator.
//!
//! Each needs a wave of 32 lanes. Lane `4 · group + quad` holds the fragments that PTX assigns to it.

use core::array::from_fn;

use super::TensorInput;
use crate::level3::Number;
use crate::machine::{self, shuffle};

/// The 32-bit address of the block's shared memory.
pub fn shared_address() -> u32 {
    0
}

fn pointer(address: u32) -> *mut u8 {
    machine::shared::<u8>().wrapping_add(address as usize)
}

/// Starts filling 16 bytes of shared memory with `bytes` bytes from `source`, then zeros.
///
/// # Safety
/// Both addresses must be 16-aligned, and valid for those lengths.
pub unsafe fn copy_async(target: u32, source: *const u8, bytes: u32) {
    machine::check_alignment(source.cast::<machine::Wide>());
    // SAFETY: passed on to the caller.
    unsafe {
        pointer(target).write_bytes(0, 16);
        pointer(target).copy_from(source, bytes as usize);
    }
}

/// If `is_wanted`, starts filling 4, 8 or 16 bytes of shared memory from `source`, or with zeros unless
/// that `exists`.
///
/// # Safety
/// Each address that is used must be valid, and a multiple of `BYTES`.
pub unsafe fn copy_word<const BYTES: u32>(
    target: u32,
    source: *const u8,
    exists: bool,
    is_wanted: bool,
) {
    // SAFETY: passed on to the caller.
    unsafe {
        if is_wanted && exists {
            assert!(
                (source.addr() as u32 | target).is_multiple_of(BYTES),
                "a misaligned copy"
            );
            pointer(target).copy_from(source, BYTES as usize);
        } else if is_wanted {
            pointer(target).write_bytes(0, BYTES as usize);
        }
    }
}

/// Makes a group of the copies that this thread has started since the last one.
pub fn commit_copies() {}

/// Waits until at most `PENDING` of this thread's groups are unfinished.
pub fn wait_for_copies<const PENDING: u32>() {}

/// Loads four 8 × 8 matrices of 16-bit elements. Lane `8 · matrix + i` names row `i`, and each lane
/// receives elements `2 · quad` and the next of row `group`, or of that column.
///
/// # Safety
/// Every lane must pass the address of 16 aligned bytes of shared memory.
pub unsafe fn load_matrices(row: u32, transpose: bool) -> [u32; 4] {
    let (group, quad) = (machine::lane() / 4, machine::lane() % 4);
    from_fn(|matrix| {
        let element = |i: u32| {
            let (line, place) = if transpose { (i, group) } else { (group, i) };
            let line = pointer(shuffle(row, 8 * matrix as u32 + line)).cast::<u16>();
            // SAFETY: the element is one of the eight that a lane vouches for.
            u32::from(unsafe { line.add(place as usize).read() })
        };
        element(2 * quad) | element(2 * quad + 1) << 16
    })
}

/// Adds to `c` the product of a matrix of 16 rows and one of 8 columns. A lane holds `N` words of terms.
fn multiply<Word: bytemuck::Pod, S: Copy, const N: usize>(
    a: [[Word; 2]; N],
    b: [Word; N],
    mut c: [S; 4],
    add: impl Fn(S, Word, Word) -> S,
) -> [S; 4] {
    let (group, quad) = (machine::lane() / 4, machine::lane() % 4);
    for holder in 0..4 {
        let rows = shuffle(a, 4 * group + holder);
        for column in 0..2 {
            let terms = shuffle(b, 4 * (2 * quad + column as u32) + holder);
            for (rows, term) in rows.into_iter().zip(terms) {
                for (row, word) in rows.into_iter().enumerate() {
                    let sum = &mut c[2 * row + column];
                    *sum = add(*sum, word, term);
                }
            }
        }
    }
    c
}

/// `mma.sync` on 32 bytes of terms.
pub fn mma<T: TensorInput>(a: [u32; 4], b: [u32; 2], c: [T::Sum; 4]) -> [T::Sum; 4] {
    multiply(bytemuck::cast(a), b, c, |sum, a, b| {
        let (a, b) = ([a], [b]);
        let pairs = bytemuck::cast_slice::<_, T>(&a).iter();
        let pairs = pairs.zip(bytemuck::cast_slice::<_, T>(&b));
        pairs.fold(sum, |sum, (a, b)| sum.plus_product(a.to_sum(), b.to_sum()))
    })
}

/// `mma.sync` on 4 terms of `f64`.
pub fn mma_f64<const HOPPER: bool>(a: [f64; 2], b: f64, c: [f64; 4]) -> [f64; 4] {
    multiply([a], [b], c, f64::plus_product)
}
