//! The pipeline for NVIDIA's asynchronous copies, which keeps a core busy with few waves.

use bytemuck::Zeroable;

use super::loader::{Layout, Loader, Route};
use super::{Core, Sum};
use crate::level3::tensor::instructions::{commit_copies, shared_address, wait_for_copies};
use crate::level3::{Input, Listed, Number, Product, Tile, TileKernel, Tiling};
use crate::{Kernel, Module, machine};

/// The [`TileKernel`] for general factors of a type that is summed as it is stored. A block is one team.
///
/// Two stages load while a third is multiplied. The copies are spread among the multiplications, and
/// each fragment is read while the one before it is in use, so that only the barrier interrupts them.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Piped<C: Core> {
    product: Product<C::Input>,
    tiling: Tiling,
    routes: [Route; 2],
}

const STAGES: u32 = 3;
/// Terms between bursts of copies. Each burst costs a few instructions of its own.
const TERMS_PER_COPY: u32 = 4;

impl<C: Core> Piped<C> {
    const A: Layout = Layout::new::<C>(C::ROWS);
    const B: Layout = Layout::new::<C>(C::COLUMNS);
    const B_START: u32 = Self::A.len() * size_of::<Sum<C>>() as u32;
    const STAGE_BYTES: u32 = Self::B_START + Self::B.len() * size_of::<Sum<C>>() as u32;
    /// Fragments in a stage.
    const PARTS: u32 = C::DEPTH / C::TERMS;

    /// Adds all of a share's `depth` terms.
    ///
    /// # Safety
    /// The loaders must be this thread's, at the start of the share, and the whole block must call it.
    #[inline]
    unsafe fn accumulate(
        &self,
        sums: &mut C::Sums,
        [mut a, mut b]: [Loader<C::Input>; 2],
        depth: u32,
    ) {
        // Starts a part of the copies into `stage` of a step that has `left` terms from its first on.
        let mut copy = |stage: u32, left: i32, part: [u32; 2]| {
            if part[0] == 0 && left < C::DEPTH as i32 {
                a.end_after(left.max(0) as u32);
                b.end_after(left.max(0) as u32);
            }
            // SAFETY: a stage is refilled only after the barrier that follows its last reads.
            unsafe {
                a.copy(shared_address() + stage, part, left > 0);
                b.copy(shared_address() + stage + Self::B_START, part, left > 0);
            }
        };
        let starts = C::starts(machine::thread());
        let conjugate = [self.product.a.conjugate, self.product.b.conjugate];
        let load = |stage: u32, part: u32| {
            let find = |factor: usize, layout: Layout, tile: u32| {
                let along_rows = self.routes[factor].along_rows;
                let offset = |entry| layout.offset(entry, along_rows) as usize;
                let at = (machine::shared::<Sum<C>>().wrapping_byte_add(stage as usize))
                    .wrapping_add(tile as usize + offset(starts[factor]))
                    .wrapping_add(offset([0, part * C::TERMS]));
                (at.cast_const(), layout.steps(along_rows)[0])
            };
            let (a, b) = (find(0, Self::A, 0), find(1, Self::B, Self::A.len()));
            // SAFETY: a stage is read only after its copies and the next barrier.
            unsafe { C::load([a.0, b.0], [a.1, b.1], conjugate) }
        };

        let (mut left, step) = (depth as i32, C::DEPTH as i32);
        unroll!(stage in STAGES - 1 => {
            copy(stage as u32 * Self::STAGE_BYTES, left - stage as i32 * step, [0, 1]);
            commit_copies();
        });
        let (mut reading, mut filling) = (0, (STAGES - 1) * Self::STAGE_BYTES);
        // A step's last fragments cross into the next turn, to cover the reads that follow its barrier.
        let mut fragments = C::Fragments::zeroed();
        loop {
            wait_for_copies::<{ STAGES - 2 }>();
            machine::barrier();
            unroll!(part in Self::PARTS => {
                let coming = load(reading, part as u32);
                if part > 0 || C::TERMS == 1 || left < depth as i32 {
                    C::multiply(sums, &fragments);
                }
                fragments = coming;
                let term = part as u32 * C::TERMS;
                if term.is_multiple_of(TERMS_PER_COPY) {
                    let part = [term / TERMS_PER_COPY, C::DEPTH / TERMS_PER_COPY];
                    copy(filling, left - (STAGES - 1) as i32 * step, part);
                }
            });
            commit_copies();
            left -= step;
            if left <= 0 {
                break;
            }
            filling = reading;
            reading += Self::STAGE_BYTES;
            if reading == STAGES * Self::STAGE_BYTES {
                reading = 0;
            }
        }
        C::multiply(sums, &fragments);
    }
}

impl<T: Input<Sum = T> + Number, C: Core<Input = T>> TileKernel for Piped<C>
where
    Self: Listed,
{
    type Input = T;
    const TILE: Tile = Tile {
        rows: C::ROWS,
        columns: C::COLUMNS,
        depth: C::DEPTH,
        teams: 1,
        stage_bytes: Self::STAGE_BYTES,
        stages: STAGES,
    };

    fn new(product: Product<T>, tiling: Tiling) -> Self {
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

impl<T: Input<Sum = T> + Number, C: Core<Input = T>> Kernel for Piped<C>
where
    Self: Listed,
{
    const THREADS: u32 = C::TEAM;
    const MIN_BLOCKS: u32 = C::MIN_BLOCKS;

    fn module() -> &'static Module {
        Self::listed_in()
    }

    #[inline(always)]
    unsafe fn run(&self) {
        let (product, member) = (&self.product, machine::thread());
        let share = self.tiling.share(product, Self::TILE, machine::block());
        // SAFETY: the launcher vouches for the product.
        let Some(weights) = unsafe { product.weights() }.filter(|_| share.active) else {
            return;
        };
        let extent = [product.rows as u32, product.columns as u32];
        // SAFETY: the item is in the batch.
        let find =
            || unsafe { (product.output).destination::<T>(share.item, share.shift, weights) };
        // A small tile fetches its pointers before it needs them; a large one has no register to spare.
        let early = (C::ROWS <= 64).then(find);
        let corner = [share.row, share.column];
        if weights[1] != T::zero() {
            let tile = [corner, [C::ROWS, C::COLUMNS], extent];
            (product.output).prefetch(early.unwrap_or_else(find), tile, [member, C::TEAM]);
        }

        let mut sums = C::Sums::zeroed();
        if weights[0] != Sum::<C>::zero() && share.depth > 0 {
            let (a, b) = ((Self::A, self.routes[0]), (Self::B, self.routes[1]));
            // SAFETY: the share lies in the factors, and the routes are theirs.
            unsafe {
                let a = Loader::new(&product.a, a, &share, member, [share.row, extent[0]]);
                let b = Loader::new(&product.b, b, &share, member, [share.column, extent[1]]);
                self.accumulate(&mut sums, [a, b], share.depth);
            }
        }
        let to = early.unwrap_or_else(find);
        // SAFETY: each tile of each slice has one block.
        unsafe { C::write(sums, member, &product.output, to, corner, extent) }
    }
}
