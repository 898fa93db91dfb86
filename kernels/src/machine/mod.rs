//! The machine as a kernel sees it: NVIDIA, AMD or the simulator.
//!
//! Grids and blocks are one-dimensional. A kernel that needs the grid's size takes it as an
//! argument. A wave has 32 or 64 lanes: never assume which.

use bytemuck::Pod;

#[cfg(target_arch = "amdgpu")]
mod amd;
#[cfg(gpu)]
mod gpu;
#[cfg(not(gpu))]
mod host;
#[cfg(target_arch = "nvptx64")]
mod nvidia;
#[cfg(not(gpu))]
pub mod sim;

#[cfg(gpu)]
use gpu as target;
#[cfg(not(gpu))]
use host as target;

pub(crate) use target::{Wide, check_alignment, global, math};

/// This thread's index in its block.
#[inline(always)]
pub fn thread() -> u32 {
    target::thread()
}

/// This block's index in the grid.
#[inline(always)]
pub fn block() -> u32 {
    target::block()
}

/// Lanes in a wave. On a GPU this is a compile-time constant.
#[inline(always)]
pub fn wave_width() -> u32 {
    target::wave_width()
}

/// This thread's index in its wave.
#[inline(always)]
pub fn lane() -> u32 {
    thread() & (wave_width() - 1)
}

/// The block's shared memory: 16-aligned, uninitialised, and as large as the launch asked.
#[inline(always)]
pub fn shared<T>() -> *mut T {
    target::shared().cast()
}

/// Waits for every thread of the block, and orders their memory accesses.
#[inline(always)]
#[cfg_attr(not(gpu), track_caller)]
pub fn barrier() {
    target::barrier();
}

/// Waits for every lane of the wave, and orders their memory accesses.
#[inline(always)]
#[cfg_attr(not(gpu), track_caller)]
pub fn wave_barrier() {
    target::wave_barrier();
}

/// One bit for each lane of the wave, set where `vote` is true. Every lane must call it.
#[inline(always)]
#[cfg_attr(not(gpu), track_caller)]
pub fn ballot(vote: bool) -> u64 {
    target::ballot(vote)
}

/// The `value` of lane `source`, which must be below the wave's width. Every lane must call it.
#[inline(always)]
#[cfg_attr(not(gpu), track_caller)]
pub fn shuffle<T: Pod>(mut value: T, source: u32) -> T {
    const { assert!(size_of::<T>().is_multiple_of(4)) };
    for i in 0..size_of::<T>() / 4 {
        // SAFETY: the word lies inside `value`, and any bits are a valid `Pod`.
        unsafe {
            let word = (&raw mut value).cast::<u32>().add(i);
            word.write_unaligned(target::shuffle(word.read_unaligned(), source));
        }
    }
    value
}

/// The `value` of lane `lane() ^ mask`. Every lane must call it.
#[inline(always)]
#[cfg_attr(not(gpu), track_caller)]
pub fn shuffle_xor<T: Pod>(value: T, mask: u32) -> T {
    shuffle(value, lane() ^ mask)
}

/// Orders this thread's earlier memory accesses before its later ones, for the whole device.
///
/// The atomics here are relaxed: fence before one that publishes data, and after one that learns of it.
#[inline(always)]
pub fn fence() {
    target::fence();
}

/// Lets other threads run. Every loop that waits on another block must call it.
#[inline(always)]
pub fn pause() {
    target::pause();
}

/// Bytes that a [`prefetch`] brings.
pub const PREFETCHED_BYTES: u32 = 64;

/// Asks the second-level cache for an element that is about to be read. Only NVIDIA has the hint.
#[inline(always)]
pub fn prefetch<T>(_entry: *const T) {
    #[cfg(target_arch = "nvptx64")]
    // SAFETY: a hint, which changes no memory.
    unsafe {
        core::arch::asm!("prefetch.global.L2 [{}];", in(reg64) _entry, options(nostack));
    }
}

/// `value`. If it is a word of 4 or 8 bytes, NVIDIA's optimiser is not told where it came from.
#[inline(always)]
pub fn opaque<T>(value: T) -> T {
    #[cfg(target_arch = "nvptx64")]
    // SAFETY: no instruction, on a register of the value's size.
    let value = unsafe {
        let mut value = value;
        let bits = &raw mut value;
        match (size_of::<T>(), align_of::<T>()) {
            (4, 4) => core::arch::asm!(
                "// {}",
                inout(reg32) * bits.cast::<u32>(),
                options(nomem, nostack)
            ),
            (8, 8) => core::arch::asm!(
                "// {}",
                inout(reg64) * bits.cast::<u64>(),
                options(nomem, nostack)
            ),
            _ => {}
        }
        value
    };
    value
}

/// Adds to a counter and returns its old value.
///
/// # Safety
/// `counter` must be valid and aligned, and concurrent accesses to it atomic.
#[inline(always)]
pub unsafe fn atomic_add(counter: *mut u32, value: u32) -> u32 {
    // SAFETY: passed on to the caller.
    unsafe { target::atomic_add(counter, value) }
}

/// Sets bits in a word.
///
/// # Safety
/// As [`atomic_add`].
#[inline(always)]
pub unsafe fn atomic_or(word: *mut u32, bits: u32) {
    // SAFETY: passed on to the caller.
    unsafe { target::atomic_or(word, bits) }
}

/// Reads a word that other blocks write.
///
/// # Safety
/// As [`atomic_add`].
#[inline(always)]
pub unsafe fn atomic_load(word: *mut u32) -> u32 {
    // SAFETY: passed on to the caller.
    unsafe { target::atomic_load(word) }
}

/// Writes a word that other blocks read.
///
/// # Safety
/// As [`atomic_add`].
#[inline(always)]
pub unsafe fn atomic_store(word: *mut u32, value: u32) {
    // SAFETY: passed on to the caller.
    unsafe { target::atomic_store(word, value) }
}
