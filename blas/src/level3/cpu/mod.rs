//! The CPU's engines. This file shares problems among threads; the others compute one thread's part.

/// A closure that is always inlined, and so compiled for its caller's instruction set.
macro_rules! inlined {
    ($closure:expr) => {
        std::convert::identity(
            #[inline(always)]
            $closure,
        )
    };
}

mod ahead;
mod combination;
mod dense;
mod narrow;
mod small;
mod stage;
mod substitution;
mod vector;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use oxirock_kernels::blas::Items;
use oxirock_kernels::level3::{
    Coefficient, Combination, Factor, Input, Matrices, Number, Output, Part, Product, Task,
    Triangular, Tropical,
};
use oxirock_kernels::scalar::{Complex32, Complex64, Field, Float, Real, bf16, f16};
use oxirock_runtime::cpu;
use oxirock_status::Result;

use self::stage::STAGE_BYTES;
pub use self::substitution::{MOST_ORDER, substitute};
use self::vector::Vectorized;
use crate::common::room::{Memory, Room};
use crate::common::split::{share, splits_by_item, steps, useful_threads};

/// A type that the CPU computes in.
pub trait Dense: Field<Real: Vectorized> {
    /// Computes one general product with faer.
    const LARGE: unsafe fn(&Product<Self>);
}

impl<T: Field<Real: Vectorized> + faer::traits::ComplexField> Dense for T {
    const LARGE: unsafe fn(&Product<Self>) = dense::large;
}

/// A type whose products the CPU computes.
pub trait Multiply: Input {
    /// Computes a product with host weights on the calling thread.
    const MULTIPLY: unsafe fn(&Product<Self>, Room);
    /// The bytes of room that this needs for a product, or for any part of it.
    const ROOM: fn(&Product<Self>) -> u64;
}

macro_rules! engines {
    ($($($type:ty),*: $engine:path, $room:path;)*) => {$($(
        impl Multiply for $type {
            const MULTIPLY: unsafe fn(&Product<Self>, Room) = $engine;
            const ROOM: fn(&Product<Self>) -> u64 = $room;
        }
    )*)*};
}
engines! {
    f32, f64, Complex32, Complex64: dense::multiply, dense::room;
    f16, bf16: narrow::multiply_half, narrow::room;
    i8: narrow::multiply_integers, narrow::room;
}

/// How many threads pay for themselves on `count` items of this many multiplications and entries.
fn threads_for<T>(count: u64, multiplications: u64, entries: u64) -> u64 {
    const WORK_FOR_A_THREAD: u64 = 1 << 21;
    let work = multiplications.saturating_add(entries.saturating_mul(16));
    let bytes = count.saturating_mul(size_of::<T>() as u64);
    useful_threads(work.saturating_mul(bytes), WORK_FOR_A_THREAD)
}

/// Runs `task` for each index below `tasks`, on the thread team.
fn in_parallel(tasks: u64, task: impl Fn(u64) + Sync) {
    if tasks == 1 {
        return task(0);
    }
    // The team is taken, so a task that shares out work again should not cut it up.
    cpu::for_each(tasks as usize, &|index| {
        cpu::with_threads(1, || task(index as u64))
    });
}

/// Computes a product whose output has a row step of 1.
///
/// # Safety
/// The product must be valid in host memory.
pub unsafe fn multiply<T: Multiply>(product: &Product<T>, memory: Memory<'_>) -> Result<()> {
    // SAFETY: passed on to the caller.
    let Some([alpha, beta]) = (unsafe { product.weights() }) else {
        return Ok(());
    };
    let mut product = *product;
    (product.output.alpha, product.output.beta) =
        (Coefficient::host(alpha), Coefficient::host(beta));
    if alpha == T::Sum::zero() {
        let absent = Factor::general(Matrices::new(Items::new(0, 0), 0), false);
        (product.a, product.b, product.depth) = (absent, absent, 0);
    }
    let Product {
        rows,
        columns,
        depth,
        count,
        ..
    } = product;
    let entries = rows * columns + (rows + columns).saturating_mul(depth);
    let threads = threads_for::<T::Sum>(count, (rows * columns).saturating_mul(depth), entries);
    let each = T::ROOM(&product);
    // SAFETY: passed on to the caller; the tasks' outputs and their rooms are apart.
    unsafe {
        if threads == 1 {
            memory.lend(each, |room| T::MULTIPLY(&product, room))
        } else if splits_by_item(count, threads) {
            memory.lend(threads * each, |room| {
                in_parallel(threads, |task| {
                    T::MULTIPLY(
                        &product.items(share(count, 1, threads, task)),
                        room.part(task, each),
                    )
                })
            })
        } else if depth > 16 * rows.max(columns)
            && rows * columns <= 256 * 256
            && product.output.part == Part::All
            && matches!(memory, Memory::Handle(_))
        {
            let slices = Room::bytes_for::<T::Sum>(threads * rows * columns);
            memory.lend(slices + threads * each, |room| {
                (0..count).for_each(|item| by_terms(&product.items(item..item + 1), threads, room))
            })
        } else {
            memory.lend(threads * each, |room| by_blocks(&product, threads, room))
        }
    }
}

/// Gives each task a block of the output, as nearly square as the number of threads allows.
unsafe fn by_blocks<T: Multiply>(product: &Product<T>, threads: u64, room: Room) {
    let Product { rows, columns, .. } = *product;
    // A triangle's blocks differ in cost, so there are more of them, for whichever thread is free.
    let tasks = if product.output.part == Part::All {
        threads
    } else {
        4 * threads
    };
    let divisors = (1..=tasks).filter(|&down| tasks.is_multiple_of(down));
    let down = divisors
        .min_by_key(|&down| rows / down + columns / (tasks / down))
        .unwrap_or(1);
    let next = AtomicU64::new(threads);
    in_parallel(threads, |thread| {
        let (room, mut task) = (room.part(thread, T::ROOM(product)), thread);
        while task < tasks {
            let (rows, columns) = (
                share(rows, 16, down, task % down),
                share(columns, 4, tasks / down, task / down),
            );
            if let Some(block) = product.block(rows, columns) {
                // SAFETY: passed on to the caller; the blocks are apart.
                unsafe { T::MULTIPLY(&block, room) };
            }
            task = next.fetch_add(1, Relaxed);
        }
    });
}

/// Gives each task a slice of one item's sums, and adds the slices in order.
unsafe fn by_terms<T: Multiply>(product: &Product<T>, threads: u64, mut room: Room) {
    let slices = stage::matrices::<T::Sum>(&mut room, [product.rows, product.columns, threads]);
    let [one, zero] = [T::Sum::one(), T::Sum::zero()].map(Coefficient::host);
    // SAFETY: passed on to the caller; each task fills its own slice before any is read.
    unsafe {
        in_parallel(threads, |task| {
            let part = product.terms(share(product.depth, 1, threads, task));
            let output = Output::new(slices.skip(task), one, zero);
            T::MULTIPLY(
                &Product { output, ..part },
                room.part(task, T::ROOM(product)),
            );
        });
        for slice in 1..threads {
            let (total, part) = (slices.items.get(0), slices.items.get(slice));
            for entry in 0..(product.rows * product.columns) as usize {
                *total.add(entry) = (*total.add(entry)).plus(*part.add(entry));
            }
        }
        finish(product, slices, |sum| sum);
    }
}

/// Fills the whole of a product's output from its `sums`.
unsafe fn finish<T: Input, S: Copy>(
    product: &Product<T>,
    sums: Matrices<S>,
    read: impl Fn(S) -> T::Sum,
) {
    #[inline(always)]
    unsafe fn finish_as<T: Input, O: Input<Sum = T::Sum>, S: Copy>(
        product: &Product<T>,
        sums: Matrices<S>,
        read: impl Fn(S) -> T::Sum,
    ) {
        let Output {
            c, d, alpha, beta, ..
        } = product.output;
        // SAFETY: passed on to the caller. `c` is not touched unless it has weight.
        unsafe {
            let (alpha, beta) = (alpha.get(), beta.get());
            for item in 0..product.count {
                for column in 0..product.columns {
                    let line =
                        |all: Matrices<T::Sum>| all.retype::<O>().at(0, column).items.get(item);
                    let (sums, d) = (sums.at(0, column).items.get(item), line(d));
                    let c = (beta != T::Sum::zero()).then(|| line(c));
                    for row in 0..product.rows as usize {
                        let old = c.map_or(T::Sum::zero(), |c| (*c.add(row)).to_sum());
                        *d.add(row) =
                            O::from_sum(alpha.times(read(*sums.add(row))).plus_product(beta, old));
                    }
                }
            }
        }
    }
    // SAFETY: passed on to the caller; `half` names the stored type.
    pulp::Arch::new().dispatch(inlined!(|| unsafe {
        match T::IS_HALF && product.output.half {
            true => finish_as::<T, T, S>(product, sums, read),
            false => finish_as::<T, T::Sum, S>(product, sums, read),
        }
    }));
}

/// Gives each thread some items, or else some columns, of a triangular problem.
pub fn share_triangular<T: Dense>(
    problem: &Triangular<T>,
    memory: Memory<'_>,
    work: impl Fn(&Triangular<T>, Room) + Sync,
) -> Result<()> {
    let Triangular {
        order,
        columns,
        count,
        ..
    } = *problem;
    let threads = threads_for::<T>(
        count,
        (order * order).saturating_mul(columns),
        2 * order * columns,
    );
    let by_items = splits_by_item(count, threads);
    let by_columns = problem.task != Task::Invert && columns >= 64 * threads;
    // Only the products between a large triangle's blocks need room.
    let each = if order > MOST_ORDER {
        dense::most_room(order.max(columns))
    } else {
        0
    };
    if threads == 1 || !(by_items || by_columns) {
        // Those products may share out their own work, among at most this many threads.
        let entries = order * (order + 2 * columns);
        let team = threads_for::<T>(count, (order * order).saturating_mul(columns), entries);
        return memory.lend(team * each, |room| work(problem, room));
    }
    memory.lend(threads * each, |room| {
        in_parallel(threads, |task| {
            let part = match by_items {
                true => problem.items(share(count, 1, threads, task)),
                false => problem.columns(share(columns, 32, threads, task)),
            };
            work(&part, room.part(task, each))
        })
    })
}

/// Computes a combination.
///
/// # Safety
/// The problem must be valid in host memory.
pub unsafe fn combine<T: Dense>(problem: &Combination<T>, memory: Memory<'_>) -> Result<()> {
    let Combination {
        rows,
        columns,
        count,
        ..
    } = *problem;
    let threads = threads_for::<T>(count, 0, rows * columns);
    let is_transposed = problem.terms.iter().any(|term| term.matrices.row_step != 1);
    let each = if is_transposed { STAGE_BYTES } else { 0 };
    let combine = |task, room: Room| {
        let cut = |length, unit| share(length, unit, threads, task);
        let part = match splits_by_item(count, threads) {
            true => problem.part(cut(count, 1), 0..rows, 0..columns),
            false if columns >= 16 * threads => problem.part(0..count, 0..rows, cut(columns, 16)),
            false => problem.part(0..count, cut(rows, 16), 0..columns),
        };
        if part.rows > 0 && part.columns > 0 {
            // SAFETY: passed on to the caller; the parts are apart.
            unsafe { combination::combine(&part, room.part(task, each)) };
        }
    };
    memory.lend(threads * each, |room| {
        in_parallel(threads, |task| combine(task, room))
    })
}

/// Computes a tropical product.
///
/// # Safety
/// The problem must be valid in host memory.
pub unsafe fn tropical<R: Real, T: Float<Compute = R>>(problem: &Tropical<T>) {
    let blocks = problem.blocks();
    let threads = threads_for::<R>(blocks, problem.product.depth.saturating_mul(256), 16);
    in_parallel(threads, |task| {
        // SAFETY: passed on to the caller; each block has one task.
        share(blocks, 1, threads, task).for_each(|block| unsafe { problem.compute_block(block) });
    });
}
