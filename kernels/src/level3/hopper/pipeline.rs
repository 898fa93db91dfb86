//! The ring of stages, the thread that fills it, and the warpgroups that empty it.

use super::finish::Outbox;
use super::instructions::{self as ptx, Sums};
use super::{
    BOX_BYTES, GROUPS, LINE_BYTES, OUTBOX_BYTES, PATTERN_BYTES, PIECES, RING_BYTES, SIDE,
    Warpgroups,
};
use crate::level3::tensor::instructions::shared_address;
use crate::level3::tiling::Share;
use crate::level3::{Factor, Input};
use crate::machine;

/// A place in the ring. A stage holds boxes of `A`, then of `B`, and has two barriers.
#[derive(Clone, Copy)]
struct Cursor {
    /// Where the block's shared memory starts.
    base: u32,
    stage: u32,
    /// The parity of the laps so far.
    lap: u32,
}

impl Cursor {
    /// The barrier whose phase ends when the stage's boxes have arrived.
    #[inline(always)]
    fn filled(self) -> u32 {
        self.base + RING_BYTES + OUTBOX_BYTES + 16 * self.stage
    }

    /// The barrier whose phase ends when every wave of the cluster has used the stage.
    #[inline(always)]
    fn emptied(self) -> u32 {
        self.filled() + 8
    }

    #[inline(always)]
    fn advance(&mut self, stages: u32) {
        self.stage += 1;
        if self.stage == stages {
            (self.stage, self.lap) = (0, self.lap ^ 1);
        }
    }
}

/// Whether each row's terms lie side by side.
#[inline(always)]
fn is_by_terms<T>(factor: &Factor<T>) -> bool {
    factor.matrices.row_step != 1
}

/// A map's coordinates for an entry. Items that share one matrix have a map of one item.
#[inline(always)]
fn corner<T>(factor: &Factor<T>, row: u32, term: u32, item: u32) -> [u32; 3] {
    let item = item * u32::from(factor.matrices.items.stride != 0);
    match is_by_terms(factor) {
        true => [term, row, item],
        false => [row, term, item],
    }
}

/// The matrix descriptor for the `part`th 16 terms of the boxes at `address`.
#[inline(always)]
fn descriptor(address: u32, part: usize, by_terms: bool) -> u64 {
    const SWIZZLE_128: u64 = 1 << 62;
    // The leading offset, from one box's rows to the next's, counts only if lines run along rows.
    let (part_bytes, leading) = match by_terms {
        true => (32, 16),
        false => (16 * LINE_BYTES, BOX_BYTES),
    };
    // In a cluster, an address holds the block's rank above these bits.
    let start = (address & 0x3_ffff) / 16 + part as u32 * (part_bytes / 16);
    SWIZZLE_128 | u64::from(PATTERN_BYTES / 16) << 32 | u64::from(start + (leading / 16 << 16))
}

impl<T: Input<Sum = f32>, const BOXES: u32, const CLUSTER: u32, const SPLIT: bool>
    Warpgroups<T, BOXES, CLUSTER, SPLIT>
{
    /// One thread's work.
    #[inline(always)]
    pub(super) unsafe fn work(&self) {
        // The shuffle tells the assembler that the whole wave agrees.
        let wave = machine::shuffle(machine::thread() / 32, 0);
        let is_copier = machine::thread() == 128 * GROUPS;
        let start = Cursor {
            base: shared_address().next_multiple_of(PATTERN_BYTES),
            stage: 0,
            lap: 0,
        };
        // SAFETY: the launcher vouches for the product. Every thread of the cluster reads the same
        // weights, so all take the same steps. No block signals another before the first barrier, or
        // leaves before the last.
        unsafe {
            if SPLIT && !self.accept_pieces() {
                return;
            }
            let Some(weights) = self.0.product.weights() else {
                return;
            };
            let steps = match weights[0] == 0.0 {
                true => 0,
                false => (self.0.product.depth as u32).div_ceil(SIDE),
            };
            if is_copier {
                unroll!(i in 2 => ptx::prefetch_map(&self.0.maps[i]));
                for stage in 0..Self::TILE.stages {
                    let cursor = Cursor { stage, ..start };
                    ptx::init_barrier(cursor.filled(), 1);
                    ptx::init_barrier(cursor.emptied(), 4 * GROUPS * CLUSTER);
                }
                ptx::publish_barriers();
            }
            match CLUSTER {
                1 => machine::barrier(),
                _ => ptx::cluster_barrier(),
            }
            if wave >= 4 * GROUPS {
                ptx::give_registers();
                if is_copier {
                    self.fill(start, steps);
                }
                Self::leave();
            } else {
                ptx::take_registers();
                self.compute(start, steps, wave, weights);
                Self::leave();
            }
        }
    }

    /// Whether the pieces may be used. If not, the plain kernel gets the product's weights.
    #[inline(always)]
    unsafe fn accept_pieces(&self) -> bool {
        let (verdict, output) = (self.0.verdict.ptr(), &self.0.product.output);
        // SAFETY: the launcher vouches for the addresses, and one thread writes what none here reads.
        unsafe {
            let accepted = (*verdict).refused == 0;
            if machine::block() == 0 && machine::thread() == 0 {
                (*verdict).plain_weights = match accepted {
                    true => [0.0, 1.0],
                    false => [output.alpha.get(), output.beta.get()],
                };
            }
            accepted
        }
    }

    #[inline(always)]
    unsafe fn leave() {
        if CLUSTER > 1 {
            machine::wave_barrier();
            // SAFETY: every thread of the cluster comes here.
            unsafe { ptx::cluster_barrier() }
        }
    }

    /// Visits this block's tiles.
    #[inline(always)]
    fn for_each_tile(&self, mut visit: impl FnMut(Share)) {
        let mut team = machine::block() / CLUSTER;
        while team < self.0.tiling.teams() {
            let mut share = self.0.tiling.share(&self.0.product, Self::TILE, team);
            share.column += machine::block() % CLUSTER * GROUPS * SIDE;
            if share.active {
                visit(share);
            }
            team += self.0.clusters;
        }
    }

    /// Asks for each stage's boxes as soon as the stage is free.
    #[inline(always)]
    unsafe fn fill(&self, mut cursor: Cursor, steps: u32) {
        let ([a_map, b_map, _], product) = (&self.0.maps, &self.0.product);
        let first_box = machine::block() % CLUSTER * (BOXES / CLUSTER);
        // SAFETY: a stage is written only once every block that receives it has emptied it. On the
        // first lap, the wait is for the phase before the first, which counts as over.
        self.for_each_tile(|share| unsafe {
            for step in 0..steps {
                let stage = cursor.base + cursor.stage * Self::TILE.stage_bytes;
                let filled = cursor.filled();
                ptx::wait(cursor.emptied(), cursor.lap ^ 1);
                ptx::expect_bytes(filled, Self::TILE.stage_bytes);
                unroll!(i in BOXES / CLUSTER => {
                    let index = first_box + i as u32;
                    let at = corner(&product.a, share.row + index * SIDE, step * SIDE, share.item);
                    let target = stage + index * BOX_BYTES;
                    match CLUSTER {
                        1 => ptx::load_box(target, a_map, at, filled),
                        _ => ptx::broadcast_box(target, a_map, at, filled, (1 << CLUSTER) - 1),
                    }
                });
                unroll!(i in GROUPS => {
                    let column = share.column + i as u32 * SIDE;
                    let at = corner(&product.b, column, step * SIDE, share.item);
                    ptx::load_box(stage + (BOXES + i as u32) * BOX_BYTES, b_map, at, filled);
                });
                cursor.advance(Self::TILE.stages);
            }
        });
    }

    /// Computes and stores one wave's columns of each tile.
    #[inline(always)]
    unsafe fn compute(&self, mut cursor: Cursor, steps: u32, wave: u32, weights: [f32; 2]) {
        let product = &self.0.product;
        let mut outbox = Outbox::<T, BOXES>::new(&self.0, cursor.base + RING_BYTES, wave, weights);
        // SAFETY: each tile has one block, which takes its stages in the order that they are filled.
        unsafe {
            self.for_each_tile(|share| {
                outbox.prepare(&share);
                let mut sums = [[0.0; 4]; 32];
                if steps > 0 {
                    let (sums, cursor, group) = (&mut sums, &mut cursor, wave / 4);
                    match (is_by_terms(&product.a), is_by_terms(&product.b)) {
                        (false, false) => Self::sum::<false, false>(sums, cursor, steps, group),
                        (false, true) => Self::sum::<false, true>(sums, cursor, steps, group),
                        (true, false) => Self::sum::<true, false>(sums, cursor, steps, group),
                        (true, true) => Self::sum::<true, true>(sums, cursor, steps, group),
                    }
                }
                outbox.finish(&share, &mut sums);
            });
            ptx::wait_for_stores();
        }
    }

    /// Adds up `steps > 0` stages. Each is released once the next one's products are under way.
    #[inline(always)]
    unsafe fn sum<const A_BY_TERMS: bool, const B_BY_TERMS: bool>(
        sums: &mut Sums,
        cursor: &mut Cursor,
        steps: u32,
        group: u32,
    ) {
        // SAFETY: a stage is read between the end of its filling and its release, and the sums only
        // after the last wait.
        unsafe {
            if SPLIT {
                return Self::sum_pieces::<A_BY_TERMS, B_BY_TERMS>(sums, cursor, steps, group);
            }
            // At first there is no stage to release, and `ranks` is zero.
            let (mut left, mut in_use, mut ranks) = (steps, cursor.emptied(), 0);
            ptx::pin::<BOXES>(sums);
            loop {
                ptx::wait(cursor.filled(), cursor.lap);
                ptx::begin_products();
                Self::multiply::<A_BY_TERMS, B_BY_TERMS>(sums, [*cursor; 2], group);
                ptx::commit_products();
                Self::release(in_use, ranks);
                // Were `ranks` seen to settle, the compiler would make a copy of the first step.
                (in_use, ranks) = (cursor.emptied(), machine::opaque(CLUSTER));
                cursor.advance(Self::TILE.stages);
                left -= 1;
                if left == 0 {
                    break;
                }
            }
            ptx::wait_for_products();
            ptx::pin::<BOXES>(sums);
            Self::release(in_use, CLUSTER);
        }
    }

    /// Adds up stages in threes: the least pieces of some terms, the middle ones and the greatest.
    ///
    /// Tensor cores round sums towards zero. So they start afresh for each three, small products
    /// first, and ordinary additions gather the results. The three least products are below rounding.
    #[inline(always)]
    unsafe fn sum_pieces<const A_BY_TERMS: bool, const B_BY_TERMS: bool>(
        sums: &mut Sums,
        cursor: &mut Cursor,
        steps: u32,
        group: u32,
    ) {
        let mut step = 0;
        // SAFETY: as in `sum`. A commit waits for the batch before it, which was a stage's last use.
        unsafe {
            while step < steps {
                let mut stages = [*cursor; PIECES as usize];
                unroll!(i in PIECES => {
                    stages[i] = *cursor;
                    ptx::wait(cursor.filled(), cursor.lap);
                    cursor.advance(Self::TILE.stages);
                });
                let [least, middle, greatest] = stages;
                let mut fresh = [[0.0; 4]; 32];
                ptx::pin::<BOXES>(&mut fresh);
                let mut add =
                    |a, b| Self::multiply::<A_BY_TERMS, B_BY_TERMS>(&mut fresh, [a, b], group);
                ptx::begin_products();
                add(least, greatest);
                add(greatest, least);
                ptx::commit_products();
                add(middle, middle);
                add(middle, greatest);
                add(greatest, middle);
                ptx::commit_products();
                Self::release(least.emptied(), CLUSTER);
                add(greatest, greatest);
                ptx::commit_products();
                Self::release(middle.emptied(), CLUSTER);
                ptx::wait_for_products();
                ptx::pin::<BOXES>(&mut fresh);
                Self::release(greatest.emptied(), CLUSTER);
                unroll!(i in BOXES => unroll!(j in 8 => unroll!(k in 4 => {
                    sums[8 * i + j][k] += fresh[8 * i + j][k];
                })));
                step += PIECES;
            }
        }
    }

    /// Starts to add the product of one stage's `A` and this group's box of another's `B`.
    #[inline(always)]
    unsafe fn multiply<const A_BY_TERMS: bool, const B_BY_TERMS: bool>(
        sums: &mut Sums,
        [a, b]: [Cursor; 2],
        group: u32,
    ) {
        let a = a.base + a.stage * Self::TILE.stage_bytes;
        let b = b.base + b.stage * Self::TILE.stage_bytes + (BOXES + group) * BOX_BYTES;
        // SAFETY: passed on to the caller.
        unroll!(part in 4 => unsafe {
            ptx::multiply::<T, BOXES, A_BY_TERMS, B_BY_TERMS>(
                sums,
                descriptor(a, part, A_BY_TERMS),
                descriptor(b, part, B_BY_TERMS),
            );
        });
    }

    /// Tells the first `ranks` blocks of the cluster, a lane for each, that this wave has used a stage.
    #[inline(always)]
    unsafe fn release(emptied: u32, ranks: u32) {
        // SAFETY: passed on to the caller.
        unsafe {
            match CLUSTER {
                1 => ptx::arrive(emptied, machine::lane(), ranks),
                _ => ptx::arrive_in_cluster(emptied, machine::lane(), ranks),
            }
        }
    }
}
