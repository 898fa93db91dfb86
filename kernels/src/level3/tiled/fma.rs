//! The portable core: outer products in each thread's registers.

use core::marker::PhantomData;

use super::Core;
use crate::level3::output::{Destination, Fragment};
use crate::level3::{Input, Number, Output};
use crate::load_pack;

/// A team of `DOWN × ACROSS` threads. Each holds `RUNS` runs of `RUN` rows, in `COLUMNS` columns.
/// A run is 16 bytes of sums.
#[derive(Clone, Copy)]
pub struct Fma<
    T,
    const RUN: usize,
    const RUNS: usize,
    const COLUMNS: usize,
    const DOWN: u32,
    const ACROSS: u32,
    const DEPTH: u32,
    const MIN_BLOCKS: u32,
>(PhantomData<T>);

/// The tile's column that is a member's `j`th: in runs too, if it holds whole runs.
#[inline(always)]
fn column<const RUN: usize, const COLUMNS: usize>(member: u32, members: u32, j: usize) -> u32 {
    let run = if COLUMNS.is_multiple_of(RUN) { RUN } else { 1 } as u32;
    (j as u32 / run * members + member) * run + j as u32 % run
}

impl<
    T: Input,
    const RUN: usize,
    const RUNS: usize,
    const COLUMNS: usize,
    const DOWN: u32,
    const ACROSS: u32,
    const DEPTH: u32,
    const MIN_BLOCKS: u32,
> Core for Fma<T, RUN, RUNS, COLUMNS, DOWN, ACROSS, DEPTH, MIN_BLOCKS>
{
    type Input = T;
    type Sums = [[[T::Sum; RUN]; RUNS]; COLUMNS];
    type Fragments = ([[T::Sum; RUN]; RUNS], [T::Sum; COLUMNS]);
    const ROWS: u32 = DOWN * (RUN * RUNS) as u32;
    const COLUMNS: u32 = ACROSS * COLUMNS as u32;
    const DEPTH: u32 = DEPTH;
    const TERMS: u32 = 1;
    const TEAM: u32 = DOWN * ACROSS;
    const MIN_BLOCKS: u32 = MIN_BLOCKS;
    const READS_BY_TERMS: bool = false;

    #[inline(always)]
    fn starts(member: u32) -> [[u32; 2]; 2] {
        [
            [member % DOWN * RUN as u32, 0],
            [column::<RUN, COLUMNS>(member / DOWN, ACROSS, 0), 0],
        ]
    }

    #[inline]
    unsafe fn load(
        [a, b]: [*const T::Sum; 2],
        _: [u32; 2],
        conjugate: [bool; 2],
    ) -> Self::Fragments {
        let mut left = [[T::Sum::zero(); RUN]; RUNS];
        let mut right = [T::Sum::zero(); COLUMNS];
        // SAFETY: the runs are inside the staged tiles, whose pitches keep them aligned.
        unsafe {
            unroll!(run in RUNS => left[run] = load_pack(a.add(run * RUN * DOWN as usize)));
            unroll!(j in COLUMNS => {
                let source = b.add(column::<RUN, COLUMNS>(0, ACROSS, j) as usize);
                right[j] = match COLUMNS.is_multiple_of(RUN) {
                    true => load_pack::<_, RUN>(source.sub(j % RUN))[j % RUN],
                    false => source.read(),
                };
            });
        }
        unroll!(run in RUNS => unroll!(i in RUN => left[run][i] = left[run][i].conj_if(conjugate[0])));
        unroll!(j in COLUMNS => right[j] = right[j].conj_if(conjugate[1]));
        (left, right)
    }

    #[inline]
    fn multiply(sums: &mut Self::Sums, (left, right): &Self::Fragments) {
        unroll!(j in COLUMNS => unroll!(run in RUNS => unroll!(i in RUN => {
            sums[j][run][i] = sums[j][run][i].plus_product(left[run][i], right[j]);
        })));
    }

    #[inline(always)]
    unsafe fn write(
        sums: Self::Sums,
        member: u32,
        output: &Output<T::Sum>,
        to: Destination<T::Sum>,
        corner: [u32; 2],
        extent: [u32; 2],
    ) {
        let fragment = Fragment {
            extent,
            row: corner[0] + member % DOWN * RUN as u32,
            run_gap: DOWN * RUN as u32,
            column: |j| corner[1] + column::<RUN, COLUMNS>(member / DOWN, ACROSS, j),
        };
        // SAFETY: passed on to the caller; the members' fragments tile the tile.
        unsafe { output.write::<T, RUN, RUNS, COLUMNS>(to, sums, fragment) }
    }
}
