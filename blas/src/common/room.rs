//! Working memory for the CPU's engines. It comes from the handle before they write any result.

use oxirock_runtime::{Handle, Workspace};
use oxirock_status::Result;

use super::simd::LINE;

/// Unused host memory, which is handed out from its start. A copy hands out the same memory again.
#[derive(Clone, Copy)]
pub struct Room {
    address: u64,
    bytes: u64,
}

impl Room {
    /// For work that needs none.
    pub const NONE: Self = Self {
        address: 0,
        bytes: 0,
    };

    /// The room that `length` elements take up: whole cache lines.
    #[inline]
    pub const fn bytes_for<T>(length: u64) -> u64 {
        (length * size_of::<T>() as u64).next_multiple_of(LINE as u64)
    }

    /// The first `bytes`, which are whole cache lines and no longer part of this room.
    #[inline]
    pub fn split_off(&mut self, bytes: u64) -> Self {
        assert!(
            bytes <= self.bytes,
            "too little working memory was set aside"
        );
        let address = self.address;
        (self.address, self.bytes) = (address + bytes, self.bytes - bytes);
        Self { address, bytes }
    }

    /// Takes the memory for `length` elements, whose contents are arbitrary.
    #[inline]
    pub fn take<T>(&mut self, length: u64) -> *mut T {
        self.split_off(Self::bytes_for::<T>(length)).address as *mut T
    }

    /// Task `index`'s part, where each has `bytes`.
    #[inline]
    pub fn part(mut self, index: u64, bytes: u64) -> Self {
        self.split_off(index * bytes);
        self.split_off(bytes)
    }
}

/// Where working memory comes from.
#[derive(Clone, Copy)]
pub enum Memory<'a> {
    /// A CPU handle.
    Handle(&'a Handle),
    /// What a routine of many steps set aside before the first.
    Reserved(Room),
}

impl Memory<'_> {
    /// Runs `work` with `bytes` of room. Only a handle can fail to provide it.
    ///
    /// No CPU routine asks for a workspace, so if that is fixed the room comes straight from the allocator.
    #[inline]
    pub fn lend(self, bytes: u64, work: impl FnOnce(Room)) -> Result<()> {
        let (scratch, buffer);
        let address = match self {
            _ if bytes == 0 => 0,
            Self::Reserved(mut room) => room.split_off(bytes).address,
            Self::Handle(handle) if handle.workspace() == Workspace::Managed => {
                scratch = handle.scratch(bytes as usize)?;
                scratch.address()
            }
            Self::Handle(handle) => {
                // SAFETY: the engines write whatever they read.
                buffer = unsafe { handle.uninitialized::<u8>(bytes as usize + LINE) }?;
                buffer.address().next_multiple_of(LINE as u64)
            }
        };
        work(Room { address, bytes });
        Ok(())
    }
}
