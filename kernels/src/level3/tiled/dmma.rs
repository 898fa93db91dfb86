//! The core for `f64` and complex `f64` on NVIDIA's tensor cores.

use core::marker::PhantomData;

use super::Core;
use crate::level3::Output;
use crate::level3::output::{Destination, Fragment};
use crate::level3::tensor::instructions::mma_f64;
use crate::load_pack;
use crate::scalar::Field;

/// A team of `DOWN × ACROSS` waves of 32 lanes. Each wave holds `8 · RUNS` rows of `8 · COLUMNS` columns.
/// `HOPPER` picks the larger instruction, which alone reaches full speed there.
///
/// The instructions compute the transposed tile, so that a lane's two neighbouring sums share a column.
#[derive(Clone, Copy)]
pub struct Dmma<
    T,
    const RUNS: usize,
    const COLUMNS: usize,
    const DOWN: u32,
    const ACROSS: u32,
    const DEPTH: u32,
    const MIN_BLOCKS: u32,
    const HOPPER: bool,
>(PhantomData<T>);

impl<
    T: Field<Real = f64>,
    const RUNS: usize,
    const COLUMNS: usize,
    const DOWN: u32,
    const ACROSS: u32,
    const DEPTH: u32,
    const MIN_BLOCKS: u32,
    const HOPPER: bool,
> Core for Dmma<T, RUNS, COLUMNS, DOWN, ACROSS, DEPTH, MIN_BLOCKS, HOPPER>
{
    type Input = T;
    type Sums = [[[T; 2]; RUNS]; COLUMNS];
    type Fragments = ([T; RUNS], [T; COLUMNS]);
    const ROWS: u32 = DOWN * 8 * RUNS as u32;
    const COLUMNS: u32 = ACROSS * 8 * COLUMNS as u32;
    const DEPTH: u32 = DEPTH;
    const TERMS: u32 = 4;
    const TEAM: u32 = DOWN * ACROSS * 32;
    const MIN_BLOCKS: u32 = MIN_BLOCKS;
    const READS_BY_TERMS: bool = true;

    #[inline(always)]
    fn starts(member: u32) -> [[u32; 2]; 2] {
        let (wave, group, quad) = (member / 32, member % 32 / 4, member % 4);
        [
            [wave % DOWN * 8 * RUNS as u32 + group, quad],
            [wave / DOWN * 8 * COLUMNS as u32 + group, quad],
        ]
    }

    #[inline]
    unsafe fn load(
        at: [*const T; 2],
        row_steps: [u32; 2],
        conjugate: [bool; 2],
    ) -> Self::Fragments {
        let read = |factor: usize, eighth: usize| {
            let offset = 8 * eighth as u32 * row_steps[factor];
            // SAFETY: the lane's term of each eighth row is inside the staged tile, and aligned.
            let [entry] = unsafe { load_pack(at[factor].add(offset as usize)) };
            // An integer instruction leaves the floating-point units to the products.
            let im = f64::from_bits(T::im(entry).to_bits() ^ u64::from(conjugate[factor]) << 63);
            T::from_parts(entry.re(), im)
        };
        let (mut left, mut right) = ([T::ZERO; RUNS], [T::ZERO; COLUMNS]);
        unroll!(j in COLUMNS => right[j] = read(1, j));
        unroll!(run in RUNS => left[run] = read(0, run));
        (left, right)
    }

    #[inline]
    fn multiply(sums: &mut Self::Sums, (left, right): &Self::Fragments) {
        unroll!(run in RUNS => unroll!(half in COLUMNS / 2 => {
            let (j, next) = (2 * half, 2 * half + 1);
            let old = [sums[j][run], sums[next][run]];
            [sums[j][run], sums[next][run]] =
                multiply::<T, HOPPER>([right[j], right[next]], left[run], old);
        }));
    }

    #[inline(always)]
    unsafe fn write(
        sums: Self::Sums,
        member: u32,
        output: &Output<T>,
        to: Destination<T>,
        corner: [u32; 2],
        extent: [u32; 2],
    ) {
        let (wave, group, quad) = (member / 32, member % 32 / 4, member % 4);
        let fragment = Fragment {
            extent,
            row: corner[0] + wave % DOWN * 8 * RUNS as u32 + 2 * quad,
            run_gap: 8,
            column: |j| corner[1] + (wave / DOWN * COLUMNS as u32 + j as u32) * 8 + group,
        };
        // SAFETY: passed on to the caller; the members' fragments tile the tile.
        unsafe { output.write::<T, 2, RUNS, COLUMNS>(to, sums, fragment) }
    }
}

/// [`mma_f64`] on real or complex fragments. A complex product is four real ones.
#[inline(always)]
fn multiply<T: Field<Real = f64>, const HOPPER: bool>(
    a: [T; 2],
    b: T,
    [[c0, c1], [c2, c3]]: [[T; 2]; 2],
) -> [[T; 2]; 2] {
    let (a_re, a_im) = ([a[0].re(), a[1].re()], [a[0].im(), a[1].im()]);
    let mut real = mma_f64::<HOPPER>(a_re, b.re(), [c0.re(), c1.re(), c2.re(), c3.re()]);
    let mut imaginary = [c0.im(), c1.im(), c2.im(), c3.im()];
    if T::TYPE.is_complex() {
        imaginary = mma_f64::<HOPPER>(a_re, b.im(), imaginary);
        real = mma_f64::<HOPPER>(a_im, -b.im(), real);
        imaginary = mma_f64::<HOPPER>(a_im, b.re(), imaginary);
    }
    let sum = |i: usize| T::from_parts(real[i], imaginary[i]);
    [[sum(0), sum(1)], [sum(2), sum(3)]]
}
