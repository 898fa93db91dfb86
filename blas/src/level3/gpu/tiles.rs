//! Each type's tile kernels, and the model that picks one for a product.

use oxirock_kernels::level3::instances::*;
use oxirock_kernels::level3::{Input, Product, Tile, TileKernel, Tiling};
use oxirock_kernels::scalar::{Complex32, Complex64, bf16, f16};
use oxirock_kernels::{Module, Targets};
use oxirock_runtime::{Device, Grid, Handle};
use oxirock_status::Result;

/// A tile kernel, with its type erased.
pub struct Choice<T: Input> {
    pub tile: Tile,
    pub module: fn() -> &'static Module,
    threads: u32,
    /// Blocks that fit a multiprocessor.
    resident: u32,
    /// Multiplications that a full multiprocessor of an H100 does in a cycle.
    rate: f32,
    /// The fewest threads on a multiprocessor that reach it.
    enough_threads: f32,
    launch: unsafe fn(&Handle, &Product<T>, Tiling, Grid) -> Result<()>,
}

impl<T: Input> Choice<T> {
    /// Shared memory that a block needs for sums of `depth` terms.
    fn shared_bytes(&self, depth: u64) -> u32 {
        let steps = depth.div_ceil(self.tile.depth.into());
        self.tile.stage_bytes * steps.clamp(1, self.tile.stages.into()) as u32
    }
}

unsafe fn launch<K: TileKernel>(
    handle: &Handle,
    product: &Product<K::Input>,
    tiling: Tiling,
    grid: Grid,
) -> Result<()> {
    // SAFETY: passed on to the caller.
    unsafe { handle.launch(&K::new(*product, tiling), grid) }
}

const fn choice<K: TileKernel>(rate: f32) -> Choice<K::Input> {
    Choice {
        tile: K::TILE,
        module: K::module,
        threads: K::THREADS,
        resident: K::MIN_BLOCKS,
        rate,
        enough_threads: 192.0,
        launch: launch::<K>,
    }
}

/// A kernel whose threads hide their own waits.
const fn piped<K: TileKernel>(rate: f32) -> Choice<K::Input> {
    Choice {
        enough_threads: 150.0,
        ..choice::<K>(rate)
    }
}

/// A tensor-core tile, which stages each factor as it lies in memory.
macro_rules! any_layout {
    ($kernel:ident, $type:ty, $rate:literal) => {
        Choice {
            launch: |handle, product, tiling, grid| {
                let by_terms = [product.a, product.b].map(|factor| factor.matrices.row_step != 1);
                let launch = match by_terms {
                    [false, false] => launch::<$kernel<$type, false, false>>,
                    [false, true] => launch::<$kernel<$type, false, true>>,
                    [true, false] => launch::<$kernel<$type, true, false>>,
                    [true, true] => launch::<$kernel<$type, true, true>>,
                };
                // SAFETY: passed on to the caller.
                unsafe { launch(handle, product, tiling, grid) }
            },
            ..choice::<$kernel<$type, true, true>>($rate)
        }
    };
}

/// A type that has tile kernels.
pub trait Tiles: Input {
    const CHOICES: &[Choice<Self>];
}

impl Tiles for f32 {
    const CHOICES: &[Choice<Self>] = &[
        choice::<Narrow8<Self>>(9.5),
        choice::<Narrow16<Self>>(28.0),
        choice::<Narrow32<Self>>(47.0),
        choice::<Narrow64<Self>>(65.0),
        choice::<Narrow128<Self>>(79.0),
        piped::<Single32>(52.0),
        piped::<Single64>(89.0),
        piped::<Single128x64>(94.0),
        piped::<Single128>(99.0),
    ];
}

impl Tiles for f64 {
    const CHOICES: &[Choice<Self>] = &[
        choice::<Wide8<Self>>(8.0),
        choice::<Wide16<Self>>(24.0),
        choice::<Wide32<Self>>(40.0),
        choice::<Wide64<Self>>(48.0),
        piped::<Double64<false>>(52.0),
        piped::<Double128<false>>(58.0),
        piped::<Double16>(30.0),
        piped::<Double32>(67.0),
        piped::<Double48>(75.0),
        piped::<Double64<true>>(100.0),
        piped::<Double128<true>>(113.0),
    ];
}

impl Tiles for Complex32 {
    const CHOICES: &[Choice<Self>] = &[
        choice::<Wide8<Self>>(4.0),
        choice::<Wide16<Self>>(10.5),
        choice::<Wide32<Self>>(17.5),
        choice::<Wide64<Self>>(20.5),
    ];
}

impl Tiles for Complex64 {
    const CHOICES: &[Choice<Self>] = &[
        choice::<Widest8>(4.0),
        choice::<Widest16>(9.0),
        choice::<Widest32>(12.0),
        piped::<DoublePair64<false>>(14.0),
        piped::<DoublePair16>(14.6),
        piped::<DoublePair32>(24.5),
        piped::<DoublePair32Deep>(24.1),
        piped::<DoublePair64<true>>(28.4),
    ];
}

macro_rules! half_tiles {
    ($($type:ty),*) => {$(
        impl Tiles for $type {
            const CHOICES: &[Choice<Self>] = &[
                choice::<Narrow8<Self>>(10.0),
                choice::<Narrow16<Self>>(30.0),
                choice::<Narrow64<Self>>(80.0),
                any_layout!(Tensor32, $type, 150.0),
                any_layout!(Tensor64, $type, 600.0),
                any_layout!(Tensor128, $type, 1000.0),
            ];
        }
    )*};
}
half_tiles!(f16, bf16);

impl Tiles for i8 {
    const CHOICES: &[Choice<Self>] = &[
        choice::<Narrow16<Self>>(25.0),
        choice::<Narrow64<Self>>(50.0),
        choice::<Tensor32<Self, true, true>>(300.0),
        choice::<Tensor64<Self, true, true>>(1100.0),
        choice::<Tensor128<Self, true, true>>(1900.0),
    ];
}

/// A kernel, and the terms in each slice of the sums.
pub struct Plan<T: Input> {
    pub choice: &'static Choice<T>,
    pub slice_depth: u32,
}

/// Cycles that a step takes at the least, waiting for memory.
const STEP_CYCLES: f32 = 500.0;
/// Cycles that a second launch costs.
const LAUNCH_CYCLES: f32 = 5000.0;
/// Bytes that a multiprocessor moves in a cycle.
const BYTES_PER_CYCLE: f32 = 16.0;

impl<T: Tiles> Plan<T> {
    /// The plan that should finish first. The same product on the same device always gets the same.
    pub fn fastest(device: &Device, product: &Product<T>, may_slice: bool) -> Self {
        let multiprocessors = u64::from(device.properties().multiprocessors);
        let mut best: Option<(f32, Self)> = None;
        for choice in T::CHOICES {
            let tile = choice.tile;
            let tiles = product.rows.div_ceil(tile.rows.into())
                * product.columns.div_ceil(tile.columns.into());
            let teams = tiles.saturating_mul(product.count);
            let fitting = device.properties().max_shared_bytes / choice.shared_bytes(product.depth);
            let resident = choice.resident.min(fitting).max(1);
            let room = multiprocessors * u64::from(resident * tile.teams);
            let most_slices = (room / teams).min(product.depth / 128).max(1);
            for slices in [1, most_slices]
                .into_iter()
                .take(if may_slice && most_slices > 1 { 2 } else { 1 })
            {
                let depth = product.depth.div_ceil(slices).max(1) as u32;
                let plan = Self {
                    choice,
                    slice_depth: depth.next_multiple_of(tile.depth),
                };
                let cycles = plan.cycles(product, teams, slices, multiprocessors, resident);
                if best.as_ref().is_none_or(|(least, _)| cycles < *least) && plan.runs_on(device) {
                    best = Some((cycles, plan));
                }
            }
        }
        best.expect("every type has a portable kernel").1
    }

    /// A rough time: the busiest multiprocessor's arithmetic or its waits, and then adding the slices.
    fn cycles(
        &self,
        product: &Product<T>,
        teams: u64,
        slices: u64,
        multiprocessors: u64,
        resident: u32,
    ) -> f32 {
        let Choice {
            tile,
            threads,
            rate,
            enough_threads,
            ..
        } = *self.choice;
        let blocks = (teams * slices).div_ceil(u64::from(tile.teams) * multiprocessors) as f32;
        // Starting and finishing a tile costs about a step, and few threads cannot reach the rate.
        let terms = (self.slice_depth + tile.depth.max(16)) as f32;
        let block = (tile.teams * tile.rows * tile.columns) as f32 * terms / rate;
        let arithmetic = blocks.max(enough_threads / threads as f32) * block;
        let steps = (self.slice_depth / tile.depth) as f32;
        let waits = (blocks / resident as f32).ceil() * steps * STEP_CYCLES;
        let partial = (slices * product.rows * product.columns) as f32 * product.count as f32;
        let traffic = 2.0 * partial * size_of::<T::Sum>() as f32 / BYTES_PER_CYCLE;
        let adding = if slices > 1 {
            LAUNCH_CYCLES + traffic / multiprocessors as f32
        } else {
            0.0
        };
        arithmetic.max(waits) + adding
    }

    pub fn runs_on(&self, device: &Device) -> bool {
        device.supports((self.choice.module)().targets)
            && self.shared_bytes() <= device.properties().max_shared_bytes
    }

    /// Whether the kernel copies 16 bytes at a time, and so gains from aligned factors.
    pub fn wants_alignment(&self) -> bool {
        size_of::<T>() < 4 && (self.choice.module)().targets != Targets::Portable
    }

    fn shared_bytes(&self) -> u32 {
        self.choice.shared_bytes(self.slice_depth.into())
    }

    /// Queues the kernel.
    ///
    /// # Safety
    /// The product must be valid on the handle's device, and `tiling` be its own under this plan.
    pub unsafe fn launch(
        &self,
        handle: &Handle,
        product: &Product<T>,
        tiling: Tiling,
    ) -> Result<()> {
        let grid = Grid {
            blocks: tiling.teams().div_ceil(self.choice.tile.teams),
            shared_bytes: self.shared_bytes(),
        };
        // SAFETY: passed on to the caller; the grid is as the kernel documents.
        unsafe { (self.choice.launch)(handle, product, tiling, grid) }
    }
}
