//! The element-wise engine.

use super::pack::{PACK_BYTES, Pack};
use super::{THREADS, unrolled};
use crate::blas::Items;
use crate::level1::Operands;
use crate::level1::maps::{Access, Map};
use crate::{Divisor, Global, Kernel, Module, machine};

/// The most slots that a thread has in flight.
const MAX_DEPTH: usize = 4;
/// Bytes that a cache reads from memory before it can write back only some of them.
const SECTOR: u32 = 32;
/// An index that no item of a launch has, even a slot further on.
const NOWHERE: u32 = Divisor::LIMIT;

/// Maps a batch whose outputs do not overlap.
///
/// The items are cut into slots, which are dealt out to the threads regardless of item, so that
/// short vectors share a wave. A slot is one element or, if `WIDE`, the elements of `y` in one
/// aligned pack. Unless one element fills a pack, the vectors that are written must then have an
/// increment of 1.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct MapAtOnce<M: Map, const WIDE: bool> {
    /// The operator.
    pub map: M,
    /// The batch. An item's slots must hold fewer than [`Divisor::LIMIT`] elements.
    pub operands: Operands<M::Element>,
    /// The operator's number for the batch's first item.
    pub first_item: u64,
    /// Slots in each item: enough for the one that is worst aligned.
    pub item_slots: Divisor,
    /// Slots in the batch: from 1 to below [`Divisor::LIMIT`].
    pub slots: u32,
    /// Whether there may be gaps between the elements of `y`.
    pub has_gaps: bool,
}

impl<M: Map, const WIDE: bool> MapAtOnce<M, WIDE> {
    /// Elements in a slot.
    pub const SLOT: usize = Pack::<M::Element, WIDE>::LENGTH;
    /// Slots that each block does.
    pub const BLOCK_SLOTS: u32 = THREADS * Self::DEPTH as u32;
    /// Slots that each thread has in flight: enough to cover the memory's latency.
    const DEPTH: usize = match Self::SLOT * size_of::<M::Element>() {
        // An update in place does best with one, if there is little else for a thread to do.
        PACK_BYTES if M::READS_Y && (Self::SLOT <= 2 || !M::COMPUTES) => 1,
        PACK_BYTES => 2,
        _ => MAX_DEPTH,
    };

    /// The addresses of some items. A pointer array's loads are all in flight together.
    #[inline(always)]
    unsafe fn addresses(
        batch: Items<M::Element>,
        items: [u32; MAX_DEPTH],
    ) -> [Global<M::Element>; MAX_DEPTH] {
        let mut addresses = [Global::NULL; MAX_DEPTH];
        if batch.is_pointer_array() {
            unrolled(Self::DEPTH, |u| {
                let entry = batch.base.cast::<Global<_>>().offset(items[u].into());
                // SAFETY: the caller passes items of the batch.
                addresses[u] = unsafe { entry.ptr().read() };
            });
        } else {
            unrolled(Self::DEPTH, |u| {
                addresses[u] = batch
                    .base
                    .offset(batch.stride.wrapping_mul(items[u].into()));
            });
        }
        addresses
    }
}

impl<M: Map, const WIDE: bool> Kernel for MapAtOnce<M, WIDE> {
    const THREADS: u32 = THREADS;
    const MIN_BLOCKS: u32 = match (M::READS_Y, Self::SLOT * size_of::<M::Element>(), Self::SLOT) {
        (true, ..) => 1,
        (_, PACK_BYTES, ..=4) => 8,
        _ => 6,
    };

    fn module() -> &'static Module {
        M::module()
    }

    #[inline(always)]
    unsafe fn run(&self) {
        let Operands { x, y, n, .. } = self.operands;
        let y_inc = if Self::SLOT > 1 { 1 } else { y.inc };
        let x_inc = if Self::SLOT > 1 && M::X == Access::Update {
            1
        } else {
            x.inc
        };
        let exists = |index: u32, i: u32| match Self::SLOT {
            1 => index != NOWHERE,
            _ => index.wrapping_add(i) < n as u32,
        };
        let is_whole = |index| exists(index, 0) & exists(index, Self::SLOT as u32 - 1);
        let first_slot = machine::block() * Self::BLOCK_SLOTS + machine::thread();
        let slot = |u: usize| first_slot + u as u32 * THREADS;

        let (mut items, mut places) = ([0; MAX_DEPTH], [0; MAX_DEPTH]);
        unrolled(Self::DEPTH, |u| {
            (items[u], places[u]) = self.item_slots.div_rem(slot(u).min(self.slots - 1));
        });
        // SAFETY: the items are inside the batch, for which the launcher vouches.
        let (mut x_at, mut y_at) = unsafe {
            let addresses = |batch| Self::addresses(batch, items);
            (addresses(x.items), addresses(y.items))
        };

        let mut factors = [None; MAX_DEPTH];
        let mut indices = [0; MAX_DEPTH];
        let mut x_packs = [Pack::<M::Element, WIDE>::filled(0); MAX_DEPTH];
        let mut y_packs = x_packs;
        unrolled(Self::DEPTH, |u| {
            factors[u] = match M::PER_ITEM || u == 0 {
                // SAFETY: as above.
                true => unsafe { self.map.factors(self.first_item + u64::from(items[u])) },
                false => factors[0],
            };
            let y_first = y_at[u].offset(y.items.offset);
            let skew =
                y_first.address() as u32 / size_of::<M::Element>() as u32 % Self::SLOT as u32;
            let index = (places[u] * Self::SLOT as u32) as i32 - skew as i32;
            x_at[u] = x_at[u].offset(x.items.offset + i64::from(index) * x_inc);
            y_at[u] = y_first.offset(i64::from(index) * y_inc);
            let is_touched = (slot(u) < self.slots) & factors[u].is_some();
            indices[u] = if is_touched { index as u32 } else { NOWHERE };

            // SAFETY: only the slot's elements that are inside the item are read.
            let load = |first: *mut M::Element, inc| unsafe {
                match is_whole(indices[u]) & Pack::<_, WIDE>::is_one_access(first, inc) {
                    true => Pack::load(first),
                    false => Pack::gather(first, inc, 0, |i| exists(indices[u], i)),
                }
            };
            if M::X != Access::None {
                x_packs[u] = load(x_at[u].ptr(), x_inc);
            }
            if M::READS_Y {
                y_packs[u] = load(y_at[u].ptr(), y_inc);
            } else {
                // A sector that is only partly written must be read, which is faster if it starts now.
                let start = y_first.address() as u32;
                let end =
                    start.wrapping_add((n as u32).wrapping_mul(size_of::<M::Element>() as u32));
                let is_partial = (y_inc.abs() > 1)
                    | (index <= 0) & !start.is_multiple_of(SECTOR)
                    | (index + Self::SLOT as i32 >= n as i32) & !end.is_multiple_of(SECTOR);
                if self.has_gaps & is_touched & is_partial {
                    let first = i64::from((-index).max(0));
                    machine::prefetch(y_at[u].offset(first).ptr());
                }
            }
        });

        unrolled(Self::DEPTH, |u| {
            let Some(factors) = factors[u] else { return };
            let (mut new_x, mut new_y) = (x_packs[u], y_packs[u]);
            unrolled(Self::SLOT, |i| {
                let (x, y) = M::apply(factors, x_packs[u].get(i), y_packs[u].get(i));
                new_x.set(i, x);
                new_y.set(i, y);
            });
            // SAFETY: as for the loads. No other thread has these elements.
            let store = |pack: Pack<_, WIDE>, first: *mut M::Element, inc| unsafe {
                match is_whole(indices[u]) & Pack::<_, WIDE>::is_one_access(first, inc) {
                    true => pack.store(first),
                    false => pack.scatter(first, inc, |i| exists(indices[u], i)),
                }
            };
            if M::X == Access::Update {
                store(new_x, x_at[u].ptr(), x_inc);
            }
            store(new_y, y_at[u].ptr(), y_inc);
        });
    }
}

/// Maps a batch whose outputs overlap, with the outcome of doing one element after another.
///
/// Each thread takes every `item_step`th item and in it every `element_step`th element. A step of
/// 1 keeps that order. Threads past both steps idle. With items in order, the threads of a block
/// finish each item together.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct MapInOrder<M: Map> {
    /// The operator.
    pub map: M,
    /// The batch.
    pub operands: Operands<M::Element>,
    /// 1, or the number of threads.
    pub item_step: u32,
    /// 1 or, if `item_step` is 1, the number of threads.
    pub element_step: u32,
}

impl<M: Map> Kernel for MapInOrder<M> {
    const THREADS: u32 = THREADS;

    fn module() -> &'static Module {
        M::module()
    }

    #[inline(always)]
    unsafe fn run(&self) {
        let Operands { x, y, n, count } = self.operands;
        let thread = machine::block() * THREADS + machine::thread();
        let (mut item, first_index) = match self.item_step {
            1 if thread < self.element_step => (0, thread.into()),
            1 => (0, n),
            _ => (thread.into(), 0),
        };
        while item < count {
            let mut index = first_index;
            // SAFETY: the item and the index are inside the batch, for which the launcher vouches.
            unsafe {
                let factors = self.map.factors(item);
                while let Some(factors) = factors
                    && index < n
                {
                    let x = x.items.shift(index as i64 * x.inc).get(item);
                    let y = y.items.shift(index as i64 * y.inc).get(item);
                    let (new_x, new_y) = M::apply(factors, *x, *y);
                    if M::X == Access::Update {
                        *x = new_x;
                    }
                    *y = new_y;
                    index += u64::from(self.element_step);
                }
            }
            if self.item_step == 1 {
                machine::barrier();
            }
            item += u64::from(self.item_step);
        }
    }
}
