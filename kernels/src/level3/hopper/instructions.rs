//! Hopper's barriers, bulk copies and warpgroup products. Shared memory is named by 32-bit addresses.
//!
//! Each function is unsafe on the terms that the PTX manual sets for its instruction.

use core::arch::asm;

use super::TensorMap;
use crate::scalar::{Element, ElementType};

/// A thread's sums. Each four are two neighbouring rows of eight, in two columns that are eight apart.
pub type Sums = [[f32; 4]; 32];

/// Defines functions that are one statement of PTX.
macro_rules! instructions {
    ($(
        $(#[$doc:meta])*
        fn $name:ident($($argument:ident: $type:ty),*) = $text:literal $(, $class:ident $value:expr)*;
    )*) => {$(
        $(#[$doc])*
        #[inline(always)]
        #[allow(named_asm_labels, reason = "braces keep a PTX label local")]
        pub unsafe fn $name($($argument: $type),*) {
            // SAFETY: passed on to the caller.
            unsafe { asm!($text, $(in($class) $value,)* options(nostack)) }
        }
    )*};
}

instructions! {
    /// Starts a barrier whose phases each end after `count` arrivals.
    fn init_barrier(barrier: u32, count: u32) =
        "mbarrier.init.shared::cta.b64 [{}], {};", reg32 barrier, reg32 count;
    /// Shows new barriers to the cluster and to the copy engine.
    fn publish_barriers() = "fence.mbarrier_init.release.cluster; fence.proxy.async.shared::cta;";
    /// Waits for every thread of the cluster.
    fn cluster_barrier() = "barrier.cluster.arrive; barrier.cluster.wait;";
    /// Waits until the barrier's phase of this parity is over.
    fn wait(barrier: u32, parity: u32) =
        "{{ .reg .pred over; again: mbarrier.try_wait.parity.shared::cta.b64 over, [{}], {}; \
         @!over bra again; }}",
        reg32 barrier, reg32 parity;
    /// Arrives, and keeps the phase open until `bytes` have been copied.
    fn expect_bytes(barrier: u32, bytes: u32) =
        "mbarrier.arrive.expect_tx.shared::cta.b64 _, [{}], {};", reg32 barrier, reg32 bytes;
    /// Arrives at a barrier of this block, if `rank` is below `ranks`.
    fn arrive(barrier: u32, rank: u32, ranks: u32) =
        "{{ .reg .pred due; setp.lt.u32 due, {1}, {2}; @due mbarrier.arrive.shared::cta.b64 _, [{0}]; }}",
        reg32 barrier, reg32 rank, reg32 ranks;
    /// The same, at that barrier's twin in block `rank` of the cluster.
    fn arrive_in_cluster(barrier: u32, rank: u32, ranks: u32) =
        "{{ .reg .pred due; .reg .u32 twin; setp.lt.u32 due, {1}, {2}; \
         @due mapa.shared::cluster.u32 twin, {0}, {1}; \
         @due mbarrier.arrive.shared::cluster.b64 _, [twin]; }}",
        reg32 barrier, reg32 rank, reg32 ranks;

    /// Fetches a map ahead of its first use.
    fn prefetch_map(map: *const TensorMap) = "prefetch.tensormap [{}];", reg64 map;
    /// Copies in the box whose corner is `at`, with zeros for what lies outside the matrix.
    fn load_box(target: u32, map: *const TensorMap, at: [u32; 3], barrier: u32) =
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes \
         [{}], [{}, {{{}, {}, {}}}], [{}];",
        reg32 target, reg64 map, reg32 at[0], reg32 at[1], reg32 at[2], reg32 barrier;
    /// The same, for each block of the cluster that has a bit in `ranks`.
    fn broadcast_box(target: u32, map: *const TensorMap, at: [u32; 3], barrier: u32, ranks: u16) =
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster \
         [{}], [{}, {{{}, {}, {}}}], [{}], {};",
        reg32 target, reg64 map, reg32 at[0], reg32 at[1], reg32 at[2], reg32 barrier, reg16 ranks;
    /// Copies out a box, except for what lies outside the matrix.
    fn store_box(source: u32, map: *const TensorMap, at: [u32; 3]) =
        "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [{}, {{{}, {}, {}}}], [{}]; \
         cp.async.bulk.commit_group;",
        reg64 map, reg32 at[0], reg32 at[1], reg32 at[2], reg32 source;
    /// Waits until every box that this thread stored, but the last, has been read.
    fn wait_for_older_stores() = "cp.async.bulk.wait_group.read 1;";
    /// Waits until every box that this thread stored has been read.
    fn wait_for_stores() = "cp.async.bulk.wait_group.read 0;";
    /// Shows this thread's writes of shared memory to the copy engine.
    fn publish_writes() = "fence.proxy.async.shared::cta;";

    /// Writes four 8 × 8 matrices of halves. Each lane names one line, and holds a pair of each matrix.
    fn store_matrices(line: u32, pairs: [u32; 4]) =
        "stmatrix.sync.aligned.m8n8.x4.shared.b16 [{}], {{{}, {}, {}, {}}};",
        reg32 line, reg32 pairs[0], reg32 pairs[1], reg32 pairs[2], reg32 pairs[3];
    /// Writes two neighbours to shared memory.
    fn store_pair(target: u32, first: f32, second: f32) =
        "st.shared.v2.f32 [{}], {{{}, {}}};", reg32 target, reg32 first, reg32 second;

    /// Gives up the registers that a warpgroup which only copies does not need.
    fn give_registers() = "setmaxnreg.dec.sync.aligned.u32 40;";
    /// Takes half of them.
    fn take_registers() = "setmaxnreg.inc.sync.aligned.u32 232;";
    /// Opens a batch of products.
    fn begin_products() = "wgmma.fence.sync.aligned;";
    /// Closes the batch, and waits for the one before it.
    fn commit_products() = "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;";
    /// Waits for every batch.
    fn wait_for_products() = "wgmma.wait_group.sync.aligned 0;";
}

/// Reads shared memory.
#[inline(always)]
pub unsafe fn load_shared(source: u32) -> f32 {
    let value;
    // SAFETY: passed on to the caller.
    unsafe {
        asm!("ld.shared.f32 {}, [{}];", out(reg32) value, in(reg32) source, options(nostack))
    };
    value
}

/// Reads an aligned pair from global memory if `row < rows`, and else gives zeros. It does not branch.
#[inline(always)]
pub unsafe fn load_pair<T: Element>(source: *const T, row: i32, rows: i32) -> [T; 2] {
    let mut words = [0_u32; 2];
    macro_rules! load {
        ($instruction:literal) => {
            asm!(
                concat!("{{ .reg .pred due; setp.lt.s32 due, {3}, {4}; @due ", $instruction, " }}"),
                inout(reg32) words[0], inout(reg32) words[1], in(reg64) source,
                in(reg32) row, in(reg32) rows, options(nostack)
            )
        };
    }
    // SAFETY: passed on to the caller. The words hold two elements of 2 or 4 bytes.
    unsafe {
        match size_of::<T>() {
            2 => load!("ld.global.b32 {0}, [{2}]; /* {1} */"),
            _ => load!("ld.global.v2.b32 {{{0}, {1}}}, [{2}];"),
        }
        words.as_ptr().cast::<[T; 2]>().read_unaligned()
    }
}

/// Rounds two neighbours to `T`.
#[inline(always)]
pub fn narrow_pair<T: Element>(first: f32, second: f32) -> u32 {
    let pair;
    macro_rules! convert {
        ($type:literal) => {
            asm!(
                concat!("cvt.rn.", $type, "x2.f32 {}, {}, {};"),
                out(reg32) pair, in(reg32) second, in(reg32) first, options(pure, nomem, nostack)
            )
        };
    }
    // SAFETY: touches only registers.
    unsafe {
        match T::TYPE {
            ElementType::F16 => convert!("f16"),
            _ => convert!("bf16"),
        }
    }
    pair
}

/// Keeps the compiler from moving any use of the sums across this point. It does not know that the
/// tensor cores write them until a wait.
#[inline(always)]
pub fn pin<const BOXES: u32>(sums: &mut Sums) {
    unroll!(i in BOXES => unroll!(j in 8 => unroll!(k in 4 => {
        // SAFETY: the statement is empty.
        unsafe { asm!("/* {} */", inout(reg32) sums[8 * i + j][k], options(nostack)) }
    })));
}

/// Starts to add 16 terms to the sums, given each factor's matrix descriptor. The instruction computes
/// the transposed tile, so that a thread's neighbouring sums share a column.
#[inline(always)]
pub unsafe fn multiply<
    T: Element,
    const BOXES: u32,
    const A_BY_TERMS: bool,
    const B_BY_TERMS: bool,
>(
    sums: &mut Sums,
    a: u64,
    b: u64,
) {
    macro_rules! four_more {
        ($index:literal) => {
            ",{},{},{},{}"
        };
    }
    macro_rules! wgmma {
        ($type:literal, $rows:literal, $($i:literal)*) => {
            asm!(
                concat!(
                    "wgmma.mma_async.sync.aligned.m64n", $rows, "k16.f32.", $type, ".", $type,
                    " {{{},{},{},{}", $(four_more!($i),)* "}}, {}, {}, 1, 1, 1, {}, {};"
                ),
                inout(reg32) sums[0][0], inout(reg32) sums[0][1],
                inout(reg32) sums[0][2], inout(reg32) sums[0][3],
                $(
                    inout(reg32) sums[$i][0], inout(reg32) sums[$i][1],
                    inout(reg32) sums[$i][2], inout(reg32) sums[$i][3],
                )*
                in(reg64) b, in(reg64) a, const !B_BY_TERMS as u32, const !A_BY_TERMS as u32,
                options(nostack)
            )
        };
        ($type:literal) => {
            if const { BOXES == 1 } {
                wgmma!($type, 64, 1 2 3 4 5 6 7)
            } else if const { BOXES == 2 } {
                wgmma!($type, 128, 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
            } else {
                wgmma!(
                    $type, 256,
                    1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
                )
            }
        };
    }
    // SAFETY: passed on to the caller.
    unsafe {
        if const { matches!(T::TYPE, ElementType::F16) } {
            wgmma!("f16")
        } else {
            wgmma!("bf16")
        }
    }
}
