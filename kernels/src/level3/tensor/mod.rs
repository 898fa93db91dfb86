//! Products of `f16`, `bf16` and `i8` on NVIDIA's tensor cores, fed by asynchronous copies.

#[cfg_attr(target_arch = "nvptx64", path = "nvidia.rs")]
#[cfg_attr(not(target_arch = "nvptx64"), path = "twins.rs")]
pub(super) mod instructions;
mod panel;
mod repack;

use bytemuck::Zeroable;

use self::instructions::{commit_copies, mma, wait_for_copies};
use self::panel::{Panel, Shape};
pub use self::repack::Repack;
use super::output::Fragment;
use super::{Input, Listed, Number, Product, Tile, TileKernel, Tiling};
use crate::scalar::{bf16, f16};
use crate::{Kernel, Module, machine};

/// A type that tensor cores multiply into 32-bit sums.
pub trait TensorInput: Input {}
impl TensorInput for f16 {}
impl TensorInput for bf16 {}
impl TensorInput for i8 {}

/// The [`TileKernel`] for general factors of a [`TensorInput`].
///
/// A block is `2 × ACROSS` waves, each with `16 · RUNS` rows and `8 · COLUMNS` columns. A stage holds
/// `BYTES` bytes of each row's terms. `A_BY_TERMS` and `B_BY_TERMS` say that a factor is staged with its
/// terms side by side, as `i8` must be. Any factor works; it is fast if it lies in memory as it is
/// staged, with every line 16-aligned.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Tensor<
    T: TensorInput,
    const RUNS: usize,
    const COLUMNS: usize,
    const ACROSS: u32,
    const BYTES: u32,
    const A_BY_TERMS: bool,
    const B_BY_TERMS: bool,
> {
    product: Product<T>,
    tiling: Tiling,
}

/// One stage is multiplied while the other two load.
const STAGES: u32 = 3;

impl<
    T: TensorInput,
    const RUNS: usize,
    const COLUMNS: usize,
    const ACROSS: u32,
    const BYTES: u32,
    const A_BY_TERMS: bool,
    const B_BY_TERMS: bool,
> TileKernel for Tensor<T, RUNS, COLUMNS, ACROSS, BYTES, A_BY_TERMS, B_BY_TERMS>
where
    Self: Listed,
{
    type Input = T;
    const TILE: Tile = {
        let (rows, columns) = (32 * RUNS as u32, ACROSS * 8 * COLUMNS as u32);
        Tile {
            rows,
            columns,
            depth: BYTES / size_of::<T>() as u32,
            teams: 1,
            stage_bytes: (rows + columns) * BYTES,
            stages: STAGES,
        }
    };

    fn new(product: Product<T>, tiling: Tiling) -> Self {
        Self { product, tiling }
    }
}

impl<
    T: TensorInput,
    const RUNS: usize,
    const COLUMNS: usize,
    const ACROSS: u32,
    const BYTES: u32,
    const A_BY_TERMS: bool,
    const B_BY_TERMS: bool,
> Kernel for Tensor<T, RUNS, COLUMNS, ACROSS, BYTES, A_BY_TERMS, B_BY_TERMS>
where
    Self: Listed,
{
    const THREADS: u32 = 64 * ACROSS;
    const MIN_BLOCKS: u32 = match RUNS {
        1 => 16,
        2 => 6,
        _ => 2,
    };

    fn module() -> &'static Module {
        Self::listed_in()
    }

    #[inline(always)]
    unsafe fn run(&self) {
        let Tile { rows, columns, .. } = Self::TILE;
        let shapes = const {
            let Tile { rows, columns, .. } = Self::TILE;
            [
                Shape::new::<T>(rows, BYTES, A_BY_TERMS, Self::THREADS),
                Shape::new::<T>(columns, BYTES, B_BY_TERMS, Self::THREADS),
            ]
        };
        let wave = machine::thread() / 32;
        let corner = [wave % 2 * (rows / 2), wave / 2 * (columns / ACROSS)];
        // SAFETY: passed on to the caller.
        unsafe { run::<T, RUNS, COLUMNS>(&self.product, &self.tiling, Self::TILE, shapes, corner) }
    }
}

/// One thread's work, for the wave whose first entry in the tile is `corner`.
#[inline]
unsafe fn run<T: TensorInput, const RUNS: usize, const COLUMNS: usize>(
    product: &Product<T>,
    tiling: &Tiling,
    tile: Tile,
    [a_shape, b_shape]: [Shape; 2],
    corner: [u32; 2],
) {
    let share = tiling.share(product, tile, machine::block());
    // SAFETY: the launcher vouches for the product.
    let Some(weights) = unsafe { product.weights() }.filter(|_| share.active) else {
        return;
    };
    let extent = [product.rows as u32, product.columns as u32];
    // SAFETY: the item is in the batch.
    let to = unsafe { (product.output).destination::<T>(share.item, share.shift, weights) };

    let mut sums = <[[[T::Sum; 4]; RUNS]; COLUMNS]>::zeroed();
    if weights[0] != T::Sum::zero() {
        let steps = share.depth.div_ceil(tile.depth);
        // SAFETY: the panels keep inside the factors. A stage is refilled only after the barrier that
        // follows its last use, and used only after its copies and the next barrier.
        unsafe {
            let mut a = Panel::new(&product.a.matrices, a_shape, &share, share.row, extent[0]);
            let mut b = Panel::new(
                &product.b.matrices,
                b_shape,
                &share,
                share.column,
                extent[1],
            );
            let b_start = a_shape.bytes();
            let (a_lane, b_lane) = (
                a_shape.lane(corner[0], true),
                b_shape.lane(corner[1], false),
            );
            let next = |stage: u32| match stage + tile.stage_bytes {
                end if end == STAGES * tile.stage_bytes => 0,
                next => next,
            };
            let mut filling = 0;
            for step in 0..steps + STAGES - 1 {
                let is_primed = step >= STAGES - 1;
                if is_primed {
                    wait_for_copies::<{ STAGES - 2 }>();
                    machine::barrier();
                }
                if step < steps {
                    a.load_step(filling);
                    b.load_step(filling + b_start);
                }
                commit_copies();
                filling = next(filling);
                if is_primed {
                    let a = |i, part| a_shape.fragment(filling, a_lane, i, part);
                    let b = |i, part| b_shape.fragment(filling + b_start, b_lane, i, part);
                    unroll!(part in 4 => if 32 * part < tile.depth as usize * size_of::<T>() {
                        multiply::<T, RUNS, COLUMNS>(&mut sums, |i| a(i, part), |j| b(j, part));
                    });
                }
            }
        }
    }

    // Lanes trade pairs with a neighbour, so that each holds four rows in a run and sectors fill whole.
    let (group, quad) = (machine::lane() / 4, machine::lane() % 4);
    let is_odd = quad % 2 == 1;
    unroll!(j in COLUMNS => unroll!(run in RUNS => {
        let [w, x, y, z] = sums[j][run];
        let [u, v] = machine::shuffle_xor(if is_odd { [w, x] } else { [y, z] }, 1);
        sums[j][run] = if is_odd { [u, v, y, z] } else { [w, x, u, v] };
    }));
    let fragment = Fragment {
        extent,
        row: share.row + corner[0] + quad % 2 * 8 + quad / 2 * 4,
        run_gap: 16,
        column: |j| share.column + corner[1] + 8 * j as u32 + group,
    };
    // SAFETY: each tile of each slice has one block, and the fragments tile it.
    unsafe {
        product
            .output
            .write::<T, 4, RUNS, COLUMNS>(to, sums, fragment)
    }
}

/// Adds 32 bytes of terms, given each factor's fragments of 16 rows. The instruction computes the
/// transposed tile, so that a lane's neighbouring sums share a column.
#[inline]
fn multiply<T: TensorInput, const RUNS: usize, const COLUMNS: usize>(
    sums: &mut [[[T::Sum; 4]; RUNS]; COLUMNS],
    a: impl Fn(usize) -> [u32; 4],
    b: impl Fn(usize) -> [u32; 4],
) {
    let mut left = [[0; 4]; RUNS];
    unroll!(run in RUNS => left[run] = a(run));
    unroll!(pair in COLUMNS / 2 => {
        let (right, j, next) = (b(pair), 2 * pair, 2 * pair + 1);
        unroll!(run in RUNS => unroll!(half in 2 => {
            let (i, under) = (2 * half, 2 * half + 1);
            let old = [sums[j][run][i], sums[j][run][under], sums[next][run][i], sums[next][run][under]];
            [sums[j][run][i], sums[j][run][under], sums[next][run][i], sums[next][run][under]] =
                mma::<T>(right, [left[run][i], left[run][under]], old);
        }));
    });
}
