//! The pipeline for every GPU, whose loads wait in registers.
//!
//! Small tiles take a fraction of a wave each, so a block works on many items of a batch at once.

use bytemuck::Zeroable;

use super::loader::{Layout, Loader, Route};
use super::{Core, Sum};
use crate::level3::{Listed, Number, Product, Tile, TileKernel, Tiling};
use crate::{Kernel, Module, machine};

/// The [`TileKernel`] for general factors of any type and layout.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Tiled<C: Core> {
    product: Product<C::Input>,
    tiling: Tiling,
    routes: [Route; 2],
}

impl<C: Core> Tiled<C> {
    /// Whether a team lies inside one wave, where waiting is free and one stage is enough.
    const IN_WAVE: bool = C::TEAM <= 32;
    const TEAMS: u32 = if Self::IN_WAVE { 128 / C::TEAM } else { 1 };
    const A: Layout = Layout::new::<C>(C::ROWS);
    const B: Layout = Layout::new::<C>(C::COLUMNS);
    /// Elements in a team's stage. Teams that share a wave start in different banks.
    const STAGE: u32 = Self::A.len() + Self::B.len() + C::TEAM % 32;
    /// Terms that are added together: enough to hide their loads, and few enough to skip most padding.
    const GROUP: u32 = match C::ROWS >= 64 && size_of::<Sum<C>>() == 4 {
        true => 8,
        false => 16 / size_of::<Sum<C>>() as u32,
    };

    /// Adds the first `terms` of a stage, and maybe the zeros that follow them.
    ///
    /// # Safety
    /// `a` and `b` must be staged tiles, and every lane of the wave must call it.
    #[inline]
    unsafe fn accumulate(
        sums: &mut C::Sums,
        member: u32,
        (a, b): (*mut Sum<C>, *mut Sum<C>),
        terms: u32,
    ) {
        const { assert!(!C::READS_BY_TERMS) };
        let after = |[a, b]: [*const Sum<C>; 2], [a_entry, b_entry]: [[u32; 2]; 2]| {
            [
                a.wrapping_add(Self::A.offset(a_entry, true) as usize),
                b.wrapping_add(Self::B.offset(b_entry, true) as usize),
            ]
        };
        let mut at = after([a, b], C::starts(member));
        let mut done = 0;
        loop {
            unroll!(part in Self::GROUP / C::TERMS => {
                // SAFETY: passed on to the caller; a stage is whole groups.
                let fragments = unsafe {
                    C::load(after(at, [[0, part as u32 * C::TERMS]; 2]), [1; 2], [false; 2])
                };
                C::multiply(sums, &fragments);
            });
            done += Self::GROUP;
            if done >= terms.min(C::DEPTH) {
                break;
            }
            at = after(at, [[0, Self::GROUP]; 2]);
        }
    }

    #[inline(always)]
    #[cfg_attr(not(gpu), track_caller)]
    fn wait_for_team() {
        match Self::IN_WAVE {
            true => machine::wave_barrier(),
            false => machine::barrier(),
        }
    }
}

impl<C: Core> TileKernel for Tiled<C>
where
    Self: Listed,
{
    type Input = C::Input;
    const TILE: Tile = Tile {
        rows: C::ROWS,
        columns: C::COLUMNS,
        depth: C::DEPTH,
        teams: Self::TEAMS,
        stage_bytes: Self::TEAMS * Self::STAGE * size_of::<Sum<C>>() as u32,
        stages: if Self::IN_WAVE { 1 } else { 2 },
    };

    fn new(product: Product<C::Input>, tiling: Tiling) -> Self {
        let routes = [
            Route::new(&product.a.matrices, Self::A),
            Route::new(&product.b.matrices, Self::B),
        ];
        Self {
            product,
            tiling,
            routes,
        }
    }
}

impl<C: Core> Kernel for Tiled<C>
where
    Self: Listed,
{
    const THREADS: u32 = Self::TEAMS * C::TEAM;
    const MIN_BLOCKS: u32 = C::MIN_BLOCKS;

    fn module() -> &'static Module {
        Self::listed_in()
    }

    #[inline(always)]
    unsafe fn run(&self) {
        let product = &self.product;
        let team = machine::thread() / C::TEAM % Self::TEAMS;
        let member = machine::thread() % C::TEAM;
        let index = machine::block() * Self::TEAMS + team;
        let share = self.tiling.share(product, Self::TILE, index);
        // SAFETY: the launcher vouches for the product.
        let Some(weights) = (unsafe { product.weights() }) else {
            return;
        };
        if !Self::IN_WAVE && !share.active {
            return;
        }
        let size = [product.rows as u32, product.columns as u32];
        let extent = if share.active { size } else { [0; 2] };
        // SAFETY: the item is in the batch.
        let find = || unsafe {
            (product.output).destination::<C::Input>(share.item, share.shift, weights)
        };
        // A small tile fetches its pointers before it needs them; a large one has no register to spare.
        let early = (C::ROWS <= 64).then(find);

        let mut sums = C::Sums::zeroed();
        if weights[0] != Sum::<C>::zero() {
            // Teams that share a wave take the same number of steps, whatever their slices.
            let depth = match Self::IN_WAVE {
                true => self.tiling.slice_depth().min(product.depth as u32),
                false => share.depth,
            };
            let stage = |step: u32| {
                let stage = step % Self::TILE.stages + team;
                let a = machine::shared::<Sum<C>>().wrapping_add((stage * Self::STAGE) as usize);
                (a, a.wrapping_add(Self::A.len() as usize))
            };
            let steps = depth.div_ceil(C::DEPTH);
            // SAFETY: the loaders keep inside the factors, and each stage is the team's own, written
            // and read on opposite sides of a wait.
            unsafe {
                let (a, b) = ((Self::A, self.routes[0]), (Self::B, self.routes[1]));
                let mut a = Loader::new(&product.a, a, &share, member, [share.row, extent[0]]);
                let mut b = Loader::new(&product.b, b, &share, member, [share.column, extent[1]]);
                // Each step is fetched in one round, staged in the next, and added in the one after.
                let mut round = 0u32;
                loop {
                    if round >= 2 {
                        let terms = depth - (round - 2) * C::DEPTH;
                        Self::accumulate(&mut sums, member, stage(round - 2), terms);
                    }
                    if round >= 1 && round <= steps {
                        if Self::IN_WAVE {
                            Self::wait_for_team();
                        }
                        a.stage(stage(round - 1).0);
                        b.stage(stage(round - 1).1);
                    }
                    if round < steps {
                        let terms = share.depth.saturating_sub(round * C::DEPTH);
                        if terms < C::DEPTH {
                            a.end_after(terms);
                            b.end_after(terms);
                        }
                        a.fetch();
                        b.fetch();
                    }
                    if round > steps {
                        break;
                    }
                    if round >= 1 {
                        Self::wait_for_team();
                    }
                    round += 1;
                }
            }
        }
        let (to, corner) = (early.unwrap_or_else(find), [share.row, share.column]);
        // SAFETY: each tile of each slice has one team.
        unsafe { C::write(sums, member, &product.output, to, corner, extent) }
    }
}
