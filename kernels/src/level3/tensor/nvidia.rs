//! NVIDIA's matrix and asynchronous-copy instructions. `twins.rs` says what each computes.

use core::arch::asm;

use super::TensorInput;
use crate::machine;
use crate::scalar::ElementType;

#[inline(always)]
pub fn shared_address() -> u32 {
    let address;
    // SAFETY: converts a pointer to shared memory.
    unsafe {
        asm!(
            "{{ .reg .u64 wide; cvta.to.shared.u64 wide, {}; cvt.u32.u64 {}, wide; }}",
            in(reg64) machine::shared::<u8>(), out(reg32) address, options(pure, nomem, nostack)
        );
    }
    address
}

#[inline(always)]
pub unsafe fn copy_async(target: u32, source: *const u8, bytes: u32) {
    // SAFETY: passed on to the caller.
    unsafe {
        asm!(
            "cp.async.cg.shared.global.L2::128B [{}], [{}], 16, {};",
            in(reg32) target, in(reg64) source, in(reg32) bytes, options(nostack)
        );
    }
}

#[inline(always)]
pub unsafe fn copy_word<const BYTES: u32>(
    target: u32,
    source: *const u8,
    exists: bool,
    is_wanted: bool,
) {
    macro_rules! copy {
        ($cache:literal) => {
            asm!(
                concat!(
                    "{{ .reg .pred absent, wanted; setp.eq.u32 absent, {2}, 0; setp.ne.u32 wanted, {3}, 0;",
                    "@wanted cp.async.", $cache, ".shared.global.L2::128B [{0}], [{1}], {4}, absent; }}"
                ),
                in(reg32) target, in(reg64) source, in(reg32) u32::from(exists),
                in(reg32) u32::from(is_wanted), const BYTES, options(nostack)
            )
        };
    }
    // SAFETY: passed on to the caller.
    unsafe {
        // Only the widest copy can pass the first-level cache by.
        match BYTES {
            16 => copy!("cg"),
            _ => copy!("ca"),
        }
    }
}

#[inline(always)]
pub fn commit_copies() {
    // SAFETY: only closes a group of copies.
    unsafe { asm!("cp.async.commit_group;", options(nostack)) }
}

#[inline(always)]
pub fn wait_for_copies<const PENDING: u32>() {
    // SAFETY: only waits.
    unsafe { asm!("cp.async.wait_group {};", const PENDING, options(nostack)) }
}

#[inline(always)]
pub unsafe fn load_matrices(row: u32, transpose: bool) -> [u32; 4] {
    let (w, x, y, z);
    macro_rules! ldmatrix {
        ($variant:literal) => {
            asm!(
                concat!("ldmatrix.sync.aligned.m8n8.x4", $variant, ".shared.b16 {{{},{},{},{}}}, [{}];"),
                out(reg32) w, out(reg32) x, out(reg32) y, out(reg32) z, in(reg32) row,
                options(nostack)
            )
        };
    }
    // SAFETY: passed on to the caller.
    unsafe {
        match transpose {
            true => ldmatrix!(".trans"),
            false => ldmatrix!(""),
        }
    }
    [w, x, y, z]
}

#[inline(always)]
pub fn mma<T: TensorInput>(a: [u32; 4], b: [u32; 2], c: [T::Sum; 4]) -> [T::Sum; 4] {
    // SAFETY: every `TensorInput` is summed in a 32-bit type, and the instructions touch only registers.
    unsafe {
        let [mut w, mut x, mut y, mut z]: [u32; 4] = core::mem::transmute_copy(&c);
        macro_rules! mma {
            ($types:literal) => {
                asm!(
                    concat!(
                        "mma.sync.aligned.", $types,
                        " {{{0},{1},{2},{3}}}, {{{4},{5},{6},{7}}}, {{{8},{9}}}, {{{0},{1},{2},{3}}};"
                    ),
                    inout(reg32) w, inout(reg32) x, inout(reg32) y, inout(reg32) z,
                    in(reg32) a[0], in(reg32) a[1], in(reg32) a[2], in(reg32) a[3],
                    in(reg32) b[0], in(reg32) b[1], options(nomem, nostack)
                )
            };
        }
        match T::TYPE {
            ElementType::F16 => mma!("m16n8k16.row.col.f32.f16.f16.f32"),
            ElementType::Bf16 => mma!("m16n8k16.row.col.f32.bf16.bf16.f32"),
            _ => mma!("m16n8k32.row.col.s32.s8.s8.s32"),
        }
        core::mem::transmute_copy(&[w, x, y, z])
    }
}

#[inline(always)]
pub fn mma_f64<const HOPPER: bool>(a: [f64; 2], b: f64, c: [f64; 4]) -> [f64; 4] {
    let [mut w, mut x, mut y, mut z] = c;
    if HOPPER {
        // SAFETY: touches only registers.
        unsafe {
            asm!(
                "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 \
                 {{{0},{1},{2},{3}}}, {{{4},{5}}}, {{{6}}}, {{{0},{1},{2},{3}}};",
                inout(reg64) w, inout(reg64) x, inout(reg64) y, inout(reg64) z,
                in(reg64) a[0], in(reg64) a[1], in(reg64) b, options(nomem, nostack)
            );
        }
    } else {
        // SAFETY: touches only registers.
        let half = |a: f64, first: &mut f64, second: &mut f64| unsafe {
            asm!(
                "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {{{0},{1}}}, {{{2}}}, {{{3}}}, {{{0},{1}}};",
                inout(reg64) *first, inout(reg64) *second, in(reg64) a, in(reg64) b,
                options(nomem, nostack)
            );
        };
        half(a[0], &mut w, &mut x);
        half(a[1], &mut y, &mut z);
    }
    [w, x, y, z]
}
