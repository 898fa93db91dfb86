//! Device addresses and wide accesses.

use core::marker::PhantomData;

use crate::machine;

/// The address of a `T` in device memory. On the CPU and the simulator that is host memory.
///
/// Kernel arguments hold these, not pointers, so that the compiler knows the address space.
#[repr(transparent)]
#[derive(Debug, PartialEq, Eq)]
pub struct Global<T>(u64, PhantomData<T>);

impl<T> Clone for Global<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Global<T> {}

impl<T> Global<T> {
    /// The null address.
    pub const NULL: Self = Self::new(0);

    /// Wraps a device address.
    #[inline(always)]
    pub const fn new(address: u64) -> Self {
        Self(address, PhantomData)
    }

    /// The address as a number.
    #[inline(always)]
    pub const fn address(self) -> u64 {
        self.0
    }

    /// Whether the address is null.
    #[inline(always)]
    pub const fn is_null(self) -> bool {
        self.0 == 0
    }

    /// The same address, holding another type.
    #[inline(always)]
    pub const fn cast<U>(self) -> Global<U> {
        Global::new(self.0)
    }

    /// The address `count` elements further on.
    #[inline(always)]
    pub const fn offset(self, count: i64) -> Self {
        let bytes = count.wrapping_mul(size_of::<T>() as i64);
        Self::new(self.0.wrapping_add_signed(bytes))
    }

    /// A pointer, usable by code that runs on the device.
    #[inline(always)]
    pub fn ptr(self) -> *mut T {
        machine::global(self.0).cast()
    }
}

/// Calls `$access::<Word, _>` with the widest word that divides `$bytes`.
macro_rules! by_widest_word {
    ($bytes:expr, $access:ident($($argument:expr),*)) => {
        match const { $bytes.trailing_zeros() } {
            0 => $access::<u8, _>($($argument),*),
            1 => $access::<u16, _>($($argument),*),
            2 => $access::<u32, _>($($argument),*),
            3 => $access::<u64, _>($($argument),*),
            _ => $access::<machine::Wide, _>($($argument),*),
        }
    };
}

/// Reads `N` neighbouring elements with the widest accesses that divide their size, up to 16 bytes.
///
/// # Safety
/// `source` must be readable for `N` elements and aligned to that access width.
#[inline(always)]
pub unsafe fn load_pack<T: Copy, const N: usize>(source: *const T) -> [T; N] {
    // SAFETY: passed on to the caller.
    unsafe { by_widest_word!(size_of::<[T; N]>(), load_words(source.cast())) }
}

/// Writes `N` neighbouring elements, as [`load_pack`] reads them.
///
/// # Safety
/// `target` must be writable for `N` elements and aligned to the access width.
#[inline(always)]
pub unsafe fn store_pack<T: Copy, const N: usize>(target: *mut T, pack: [T; N]) {
    // SAFETY: passed on to the caller.
    unsafe { by_widest_word!(size_of::<[T; N]>(), store_words(target.cast(), pack)) }
}

#[inline(always)]
unsafe fn load_words<Word, Pack>(source: *const Pack) -> Pack {
    machine::check_alignment(source.cast::<Word>());
    let mut pack = core::mem::MaybeUninit::<Pack>::uninit();
    // SAFETY: the words tile the pack exactly, and the caller vouches for `source`.
    unsafe {
        for i in 0..size_of::<Pack>() / size_of::<Word>() {
            let word = source.cast::<Word>().add(i).read();
            pack.as_mut_ptr()
                .cast::<Word>()
                .add(i)
                .write_unaligned(word);
        }
        pack.assume_init()
    }
}

#[inline(always)]
unsafe fn store_words<Word, Pack>(target: *mut Pack, pack: Pack) {
    machine::check_alignment(target.cast::<Word>());
    for i in 0..size_of::<Pack>() / size_of::<Word>() {
        // SAFETY: the words tile the pack exactly, and the caller vouches for `target`.
        unsafe {
            let word = (&raw const pack).cast::<Word>().add(i).read_unaligned();
            // LLVM would store piece by piece a word that it saw put together.
            target.cast::<Word>().add(i).write(machine::opaque(word));
        }
    }
}
