//! What a kernel is, and the one declaration that yields all of its entry points.

use core::any::TypeId;

/// A GPU kernel. The implementing type is the kernel's argument block, so the launcher, the
/// simulator and the GPU entry point cannot disagree about the arguments.
///
/// The type must be `repr(C)` and 8-aligned, and hold device addresses as [`Global`](crate::Global).
/// It reaches the GPU as plain 64-bit words, because AMD's ABI turns a large struct into a pointer.
pub trait Kernel: Copy + 'static {
    /// Threads in a block: whole waves, so a multiple of 64 unless it runs only on NVIDIA.
    const THREADS: u32;
    /// How many blocks should fit one NVIDIA multiprocessor. Above 1, this caps register use.
    const MIN_BLOCKS: u32 = 1;

    /// The module that lists this kernel.
    fn module() -> &'static Module;

    /// One thread's work.
    ///
    /// # Safety
    /// Must run inside a launch whose grid, shared memory and addresses are as the kernel documents.
    unsafe fn run(&self);
}

/// The GPUs that a module is built for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Targets {
    /// NVIDIA from compute capability 7.5, every AMD target and the simulator.
    Portable,
    /// NVIDIA from compute capability 8.0.
    Sm80,
    /// NVIDIA compute capability 9.0 alone.
    Sm90a,
}

/// Kernels that are stored, and decompressed, together.
#[derive(Debug)]
pub struct Module {
    /// The family's name.
    pub family: &'static str,
    /// The module's name within its family.
    pub name: &'static str,
    /// The GPUs it is built for.
    pub targets: Targets,
    /// Its kernels.
    pub entries: &'static [Entry],
    #[cfg(feature = "images")]
    pub(crate) nvidia: &'static [u8],
    #[cfg(feature = "images")]
    pub(crate) amd: &'static [u8],
}

impl Module {
    /// The index of kernel `K` in [`entries`](Self::entries).
    #[inline]
    pub fn position<K: Kernel>(&self) -> Option<usize> {
        let wanted = TypeId::of::<K>();
        self.entries.iter().position(|entry| entry.id == wanted)
    }
}

/// One kernel of a module, with its type erased.
#[derive(Debug)]
pub struct Entry {
    /// The entry point's symbol.
    pub name: &'static str,
    /// The size of the argument block: a multiple of 8.
    pub argument_bytes: usize,
    /// [`Kernel::THREADS`].
    pub threads: u32,
    /// [`Kernel::MIN_BLOCKS`].
    pub min_blocks: u32,
    /// Runs one simulated thread, given a valid argument block at any alignment.
    #[cfg(feature = "sim")]
    pub simulate: unsafe fn(*const u8),
    id: TypeId,
}

impl Entry {
    /// Describes kernel `K`.
    pub const fn of<K: Kernel>(name: &'static str) -> Self {
        assert!(align_of::<K>() == 8, "kernel arguments must be 8-aligned");
        assert!(K::THREADS.is_multiple_of(32) && K::THREADS <= 1024);
        Self {
            name,
            argument_bytes: size_of::<K>(),
            threads: K::THREADS,
            min_blocks: K::MIN_BLOCKS,
            #[cfg(feature = "sim")]
            // SAFETY: the caller of `simulate` passes a `K` and upholds `Kernel::run`'s contract.
            simulate: |arguments| unsafe { arguments.cast::<K>().read_unaligned().run() },
            id: TypeId::of::<K>(),
        }
    }
}

/// Declares a module of kernels. Entry names must be unique across the family.
///
/// ```text
/// kernels! {
///     /// The copies.
///     pub static COPY = level1 / copy for Portable {
///         copy_f32: Map<Copy, f32>,
///         copy_f64: Map<Copy, f64>,
///     }
/// }
/// ```
#[allow(unused_macros, reason = "a build may enable no family")]
macro_rules! kernels {
    (
        $(#[$doc:meta])*
        $vis:vis static $module:ident = $family:ident / $name:ident for $targets:ident {
            $($entry:ident : $kernel:ty),* $(,)?
        }
    ) => {
        $(#[$doc])*
        $vis static $module: $crate::Module = $crate::Module {
            family: stringify!($family),
            name: stringify!($name),
            targets: $crate::Targets::$targets,
            entries: &[$($crate::Entry::of::<$kernel>(stringify!($entry))),*],
            #[cfg(feature = "images")]
            nvidia: kernels!(@image $family $name "ptx"),
            #[cfg(feature = "images")]
            amd: kernels!(@amd $targets $family $name),
        };
        $(kernels!(@body $targets $entry $kernel);)*
    };
    (@image $family:ident $name:ident $kind:literal) => {
        include_bytes!(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/images/", stringify!($family), "/", stringify!($name), ".", $kind, ".zst"
        ))
    };
    (@amd Portable $family:ident $name:ident) => { kernels!(@image $family $name "amd") };
    (@amd $nvidia_only:ident $family:ident $name:ident) => { &[] };
    (@body Portable $entry:ident $kernel:ty) => {
        const _: () = assert!(<$kernel as $crate::Kernel>::THREADS.is_multiple_of(64));
        #[cfg(gpu)]
        kernels!(@export $entry $kernel);
    };
    (@body $nvidia_only:ident $entry:ident $kernel:ty) => {
        #[cfg(target_arch = "nvptx64")]
        kernels!(@export $entry $kernel);
    };
    // `cargo xtask kernels` wraps this function in the entry point proper, with its launch bounds.
    (@export $entry:ident $kernel:ty) => {
        const _: () = {
            #[unsafe(export_name = concat!("body_", stringify!($entry)))]
            unsafe extern "C" fn body(arguments: &$kernel) {
                // SAFETY: the launcher upholds `Kernel::run`'s contract.
                unsafe { $crate::Kernel::run(arguments) }
            }

            // The lint rejects an argument type that is not `repr(C)` throughout.
            #[deny(improper_ctypes_definitions)]
            #[allow(dead_code)]
            extern "C" fn has_c_layout(_: $kernel) {}
        };
    };
}
