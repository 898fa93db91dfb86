//! Fitting a batch to a GPU's grid.

use oxirock_kernels::level1::Operands;
use oxirock_kernels::level1::givens::Construction;
use oxirock_kernels::level1::gpu::{Construct, MapAtOnce, MapInOrder, PACK_BYTES, Reduce, THREADS};
use oxirock_kernels::level1::maps::{Access, Map};
use oxirock_kernels::level1::reductions::{Reduction, Results};
use oxirock_kernels::{Divisor, Global, Kernel};
use oxirock_runtime::{Grid, Handle, Scratch};
use oxirock_status::Result;

use super::batch::{Overlap, Rearrange};
use crate::common::split::steps;

/// The most elements of an item, slots or blocks in one launch, so that kernels count in 32 bits.
const LAUNCH_LIMIT: u64 = 1 << 30;
/// Blocks for each multiprocessor that fill it several times over.
const AMPLE_BLOCKS: u64 = 16;
/// A shorter vector that starts inside a pack has too few whole ones to gain by them.
const LEAST_SKEWED_BYTES: u64 = 256;
/// A thread has this many runs before an item gets another block, whose ticket takes time.
const LEAST_RUNS: u64 = 4;
/// Bytes in the largest total of a reduction.
const LARGEST_TOTAL: usize = 24;

fn ample_blocks(handle: &Handle) -> u64 {
    u64::from(handle.device().properties().multiprocessors) * AMPLE_BLOCKS
}

fn most_blocks(handle: &Handle) -> u64 {
    u64::from(handle.device().properties().max_blocks).min(LAUNCH_LIMIT)
}

/// Blocks for a kernel that strides over `work` with a thread for each, if that is not too many.
fn striding_blocks(handle: &Handle, work: u64) -> u32 {
    work.div_ceil(THREADS.into()).min(ample_blocks(handle)) as u32
}

/// # Safety
/// The operands and the operator's scalars must be valid on the handle's device.
#[inline(never)]
pub unsafe fn map<M: Map>(
    handle: &Handle,
    map: M,
    operands: &Operands<M::Element>,
    overlap: Overlap,
) -> Result<()> {
    let Operands { x, y, n, .. } = *operands;
    let size = size_of::<M::Element>();
    // A thread's own run of stores would send each sector out in pieces.
    let stores_whole_packs = y.inc == 1 && (x.inc == 1 || M::X != Access::Update);
    let is_skewed = !y.items.is_pointer_array() && worst_skew(operands) != 0;
    let least_bytes = if is_skewed {
        LEAST_SKEWED_BYTES
    } else {
        PACK_BYTES as u64
    };
    let is_wide = stores_whole_packs && n * size as u64 >= least_bytes;
    // SAFETY: passed on to the caller.
    unsafe {
        if !overlap.is_none() {
            map_in_order(handle, map, operands, overlap)
        } else if size == PACK_BYTES || is_wide {
            map_at_once::<M, true>(handle, map, operands)
        } else {
            map_at_once::<M, false>(handle, map, operands)
        }
    }
}

/// The most elements by which an item of `y` may start inside a pack.
fn worst_skew<T: Copy>(operands: &Operands<T>) -> u64 {
    let (items, pack) = (operands.y.items, (PACK_BYTES / size_of::<T>()) as u64);
    match !items.is_pointer_array() && (operands.count == 1 || items.stride % pack as i64 == 0) {
        true => items.base.offset(items.offset).address() / size_of::<T>() as u64 % pack,
        false => pack - 1,
    }
}

/// False if the items of `y` follow one another closely, or are interleaved.
fn has_gaps<T: Copy>(&Operands { y, n, count, .. }: &Operands<T>) -> bool {
    let (inc, stride) = (y.inc.unsigned_abs(), y.items.stride.unsigned_abs());
    y.items.is_pointer_array() || ![(1, n), (count, 1)].contains(&(inc, stride))
}

unsafe fn map_at_once<M: Map, const WIDE: bool>(
    handle: &Handle,
    map: M,
    operands: &Operands<M::Element>,
) -> Result<()> {
    let slot = MapAtOnce::<M, WIDE>::SLOT as u64;
    let block_slots = MapAtOnce::<M, WIDE>::BLOCK_SLOTS;
    let most_slots = (most_blocks(handle) * u64::from(block_slots)).min(LAUNCH_LIMIT);
    for elements in steps(operands.n, most_slots - slot) {
        let columns = operands.elements(elements);
        let item_slots = (worst_skew(&columns).min(slot - 1) + columns.n).div_ceil(slot) as u32;
        for items in steps(columns.count, (most_slots as u32 / item_slots).into()) {
            let kernel = MapAtOnce::<M, WIDE> {
                map,
                has_gaps: has_gaps(operands),
                first_item: items.start,
                item_slots: Divisor::new(item_slots),
                slots: (items.end - items.start) as u32 * item_slots,
                operands: columns.items(items),
            };
            // SAFETY: the grid covers the slots, and the caller vouches for the addresses.
            unsafe { handle.launch(&kernel, Grid::new(kernel.slots.div_ceil(block_slots))) }?;
        }
    }
    Ok(())
}

#[cold]
unsafe fn map_in_order<M: Map>(
    handle: &Handle,
    map: M,
    operands: &Operands<M::Element>,
    overlap: Overlap,
) -> Result<()> {
    let blocks = match overlap {
        _ if !overlap.between_items => striding_blocks(handle, operands.count),
        // Only a block can wait for an item to be finished.
        _ if overlap.is_skewed || overlap.within_items => 1,
        _ => striding_blocks(handle, operands.n),
    };
    let step = |is_in_order| if is_in_order { 1 } else { blocks * THREADS };
    let kernel = MapInOrder {
        map,
        operands: *operands,
        item_step: step(overlap.between_items),
        element_step: step(overlap.within_items),
    };
    // SAFETY: the steps match the grid, and the caller vouches for the addresses.
    unsafe { handle.launch(&kernel, Grid::new(blocks)) }
}

/// How a reduction's threads share the items.
struct Sharing {
    /// Threads of a block that share an item.
    group: u32,
    /// Blocks that share an item.
    blocks: u32,
}

impl Sharing {
    /// For `count` items that each have `runs`, where `resident` blocks fit a multiprocessor.
    fn new(handle: &Handle, count: u64, runs: u64, resident: u32) -> Self {
        let (device, threads) = (handle.device().properties(), u64::from(THREADS));
        let mut group = runs.min(threads).next_power_of_two();
        // Past a wave, sharing costs a barrier: not worth it once the items alone fill the device.
        while group > device.wave_width.into()
            && count / 2 >= ample_blocks(handle) * threads / group
        {
            group /= 2;
        }
        // Blocks that all start at once also end together.
        let room = u64::from(device.multiprocessors * resident);
        let blocks = match group == threads && count <= Scratch::TICKETS as u64 {
            true => runs.div_ceil(LEAST_RUNS * threads).min(room / count).max(1),
            false => 1,
        };
        Self {
            group: group as u32,
            blocks: blocks as u32,
        }
    }
}

/// The scratch memory for the totals of any reduction.
pub fn most_total_bytes(handle: &Handle) -> usize {
    ample_blocks(handle) as usize * LARGEST_TOTAL
}

/// # Safety
/// The operands and the results must be valid on the handle's device.
#[inline(never)]
pub unsafe fn reduce<R: Reduction>(
    handle: &Handle,
    reduction: R,
    operands: &Operands<R::Element>,
    results: Results,
) -> Result<()> {
    // SAFETY: passed on to the caller.
    unsafe {
        match operands.is_contiguous() {
            true => reduce_with::<R, true>(handle, reduction, operands, results),
            false => reduce_with::<R, false>(handle, reduction, operands, results),
        }
    }
}

unsafe fn reduce_with<R: Reduction, const UNIT: bool>(
    handle: &Handle,
    reduction: R,
    operands: &Operands<R::Element>,
    results: Results,
) -> Result<()> {
    const { assert!(size_of::<R::Total>() <= LARGEST_TOTAL) };
    let Operands { n, count, .. } = *operands;
    let runs = n.div_ceil(Reduce::<R, UNIT>::RUN as u64);
    let Sharing { group, blocks } =
        Sharing::new(handle, count, runs, Reduce::<R, UNIT>::MIN_BLOCKS);
    let scratch = match blocks {
        1 => None,
        _ => Some(handle.scratch(count as usize * blocks as usize * size_of::<R::Total>())?),
    };
    let block_items = u64::from(THREADS / group);
    for items in steps(count, most_blocks(handle) * block_items) {
        let skipped = items.start as usize * results.stored.size();
        let kernel = Reduce::<R, UNIT> {
            reduction,
            operands: operands.items(items),
            results: Results {
                address: results.address.offset(skipped as i64),
                ..results
            },
            totals: Global::new(scratch.as_ref().map_or(0, Scratch::address)),
            tickets: Global::new(scratch.as_ref().map_or(0, Scratch::tickets)),
            item_blocks: Divisor::new(blocks),
            group_log2: group.ilog2(),
        };
        let grid = Grid {
            blocks: kernel.operands.count.div_ceil(block_items) as u32 * blocks,
            shared_bytes: Reduce::<R, UNIT>::SHARED_BYTES,
        };
        // SAFETY: the grid and the scratch memory are as the kernel asks, and the caller vouches
        // for the rest.
        unsafe { handle.launch(&kernel, grid) }?;
    }
    Ok(())
}

/// Has `launch` write `bytes` somewhere that kernels can, and waits to bring them to `destination`.
///
/// # Safety
/// `destination` must be that much writable host memory.
pub unsafe fn into_host(
    handle: &Handle,
    destination: u64,
    bytes: usize,
    launch: &dyn Fn(u64) -> Result<()>,
) -> Result<()> {
    // SAFETY: passed on to the caller.
    let destination = || unsafe { std::slice::from_raw_parts_mut(destination as *mut u8, bytes) };
    if let Some(mailbox) = handle.mailbox(bytes) {
        launch(mailbox.address())?;
        return mailbox.read(destination());
    }
    let scratch = handle.scratch(bytes)?;
    launch(scratch.address())?;
    // SAFETY: the scratch memory has that many bytes.
    unsafe { handle.copy_to_host(scratch.address(), destination()) }
}

/// # Safety
/// The operands must be valid on the handle's device.
pub unsafe fn construct(
    handle: &Handle,
    construction: impl Construction,
    count: u64,
) -> Result<()> {
    let kernel = Construct {
        construction,
        count,
        blocks: striding_blocks(handle, count),
    };
    // SAFETY: passed on to the caller.
    unsafe { handle.launch(&kernel, Grid::new(kernel.blocks)) }
}
