//! The kernels that are built: each engine's types and tile sizes. A name ends in its tile's rows.

#![allow(
    missing_docs,
    reason = "the aliases are a table, which this page explains"
)]

use super::hopper::{Split, Warpgroups};
use super::{
    Combine, Dmma, Fma, Piped, Reduce, Repack, Substitution, Tensor, Tiled, Tiny, TropicalBlocks,
};
use crate::Module;
use crate::scalar::{Complex32, Complex64, bf16, f16};

/// A kernel that is built.
pub trait Listed {
    /// The module that holds it.
    fn listed_in() -> &'static Module;
}

macro_rules! modules {
    ($($module:ident = $name:ident for $targets:ident { $($entry:ident: $kernel:ty),* $(,)? })*) => {
        /// The family's modules.
        pub static MODULES: &[&Module] = &[$(&$module),*];
        $(
            kernels! {
                static $module = level3 / $name for $targets { $($entry: $kernel),* }
            }
            $(impl Listed for $kernel {
                fn listed_in() -> &'static Module {
                    &$module
                }
            })*
        )*
    };
}

// Sums of 4 bytes: run, runs, columns; threads down, across; depth; blocks on a multiprocessor.
pub type Narrow8<T> = Tiled<Fma<T, 4, 1, 2, 2, 4, 8, 6>>;
pub type Narrow16<T> = Tiled<Fma<T, 4, 1, 4, 4, 4, 16, 4>>;
pub type Narrow32<T> = Tiled<Fma<T, 4, 1, 4, 8, 8, 16, 12>>;
pub type Narrow64<T> = Tiled<Fma<T, 4, 2, 4, 8, 16, 16, 4>>;
pub type Narrow128<T> = Tiled<Fma<T, 4, 2, 8, 16, 16, 8, 2>>;
// Sums of 8 bytes.
pub type Wide8<T> = Tiled<Fma<T, 2, 1, 2, 4, 4, 8, 6>>;
pub type Wide16<T> = Tiled<Fma<T, 2, 2, 2, 4, 8, 16, 4>>;
pub type Wide32<T> = Tiled<Fma<T, 2, 2, 4, 8, 8, 8, 8>>;
pub type Wide64<T> = Tiled<Fma<T, 2, 2, 4, 16, 16, 16, 2>>;
// Sums of 16 bytes.
pub type Widest8 = Tiled<Fma<Complex64, 1, 2, 2, 4, 4, 8, 4>>;
pub type Widest16 = Tiled<Fma<Complex64, 1, 4, 2, 4, 8, 8, 3>>;
pub type Widest32 = Tiled<Fma<Complex64, 1, 4, 2, 8, 16, 8, 4>>;

// The same cores behind asynchronous copies.
pub type Single32 = Piped<Fma<f32, 4, 2, 4, 4, 8, 8, 20>>;
pub type Single64 = Piped<Fma<f32, 4, 2, 8, 8, 8, 8, 8>>;
pub type Single128x64 = Piped<Fma<f32, 4, 2, 8, 16, 8, 16, 3>>;
pub type Single128 = Piped<Fma<f32, 4, 2, 8, 16, 16, 16, 2>>;

// Tensor cores in double precision: runs, columns; waves down, across; depth; blocks.
pub type Double16 = Piped<Dmma<f64, 2, 2, 1, 1, 8, 24, true>>;
pub type Double32 = Piped<Dmma<f64, 4, 2, 1, 2, 16, 8, true>>;
pub type Double48 = Piped<Dmma<f64, 6, 2, 1, 3, 8, 5, true>>;
pub type Double64<const HOPPER: bool> = Piped<Dmma<f64, 4, 4, 2, 2, 16, 3, HOPPER>>;
pub type Double128<const HOPPER: bool> = Piped<Dmma<f64, 8, 4, 2, 4, 16, 1, HOPPER>>;
pub type DoublePair16 = Piped<Dmma<Complex64, 2, 2, 1, 1, 8, 16, true>>;
pub type DoublePair32 = Piped<Dmma<Complex64, 4, 2, 1, 2, 8, 6, true>>;
pub type DoublePair32Deep = Piped<Dmma<Complex64, 2, 2, 2, 2, 16, 3, true>>;
pub type DoublePair64<const HOPPER: bool> = Piped<Dmma<Complex64, 4, 4, 2, 2, 8, 2, HOPPER>>;

// Tensor cores on narrow types: runs, columns; waves across; bytes of terms; each factor's layout.
pub type Tensor32<T, const A: bool, const B: bool> = Tensor<T, 1, 4, 1, 64, A, B>;
pub type Tensor64<T, const A: bool, const B: bool> = Tensor<T, 2, 4, 2, 128, A, B>;
pub type Tensor128<T, const A: bool, const B: bool> = Tensor<T, 4, 8, 2, 128, A, B>;

modules! {
    SMALL_F32 = small_f32 for Portable {
        tiny_f32: Tiny<f32, 4>,
        tiled8_f32: Narrow8<f32>,
        tiled16_f32: Narrow16<f32>,
        tiled32_f32: Narrow32<f32>,
    }
    LARGE_F32 = large_f32 for Portable {
        tiled64_f32: Narrow64<f32>,
        tiled128_f32: Narrow128<f32>,
        reduce_f32: Reduce<f32>,
    }
    PRODUCTS_F64 = products_f64 for Portable {
        tiny_f64: Tiny<f64, 2>,
        tiled8_f64: Wide8<f64>,
        tiled16_f64: Wide16<f64>,
        tiled32_f64: Wide32<f64>,
        tiled64_f64: Wide64<f64>,
        reduce_f64: Reduce<f64>,
    }
    PRODUCTS_C32 = products_c32 for Portable {
        tiny_c32: Tiny<Complex32, 2>,
        tiled8_c32: Wide8<Complex32>,
        tiled16_c32: Wide16<Complex32>,
        tiled32_c32: Wide32<Complex32>,
        tiled64_c32: Wide64<Complex32>,
        reduce_c32: Reduce<Complex32>,
    }
    PRODUCTS_C64 = products_c64 for Portable {
        tiny_c64: Tiny<Complex64, 1>,
        tiled8_c64: Widest8,
        tiled16_c64: Widest16,
        tiled32_c64: Widest32,
        reduce_c64: Reduce<Complex64>,
    }
    PRODUCTS_F16 = products_f16 for Portable {
        tiny_f16: Tiny<f16, 4>,
        tiled8_f16: Narrow8<f16>,
        tiled16_f16: Narrow16<f16>,
        tiled64_f16: Narrow64<f16>,
        reduce_f16: Reduce<f16>,
    }
    PRODUCTS_BF16 = products_bf16 for Portable {
        tiny_bf16: Tiny<bf16, 4>,
        tiled8_bf16: Narrow8<bf16>,
        tiled16_bf16: Narrow16<bf16>,
        tiled64_bf16: Narrow64<bf16>,
        reduce_bf16: Reduce<bf16>,
    }
    PRODUCTS_I8 = products_i8 for Portable {
        tiny_i8: Tiny<i8, 4>,
        tiled16_i8: Narrow16<i8>,
        tiled64_i8: Narrow64<i8>,
        reduce_i8: Reduce<i8>,
    }
    SUBSTITUTION = substitution for Portable {
        substitution_f32: Substitution<f32>,
        substitution_f64: Substitution<f64>,
        substitution_c32: Substitution<Complex32>,
        substitution_c64: Substitution<Complex64>,
    }
    COMBINE = combine for Portable {
        combine_f32: Combine<f32>,
        combine_f64: Combine<f64>,
        combine_c32: Combine<Complex32>,
        combine_c64: Combine<Complex64>,
    }
    TROPICAL = tropical for Portable {
        tropical_f16: TropicalBlocks<f16>,
        tropical_f32: TropicalBlocks<f32>,
        tropical_f64: TropicalBlocks<f64>,
    }
    PIPED_F32 = piped_f32 for Sm80 {
        piped32_f32: Single32,
        piped64_f32: Single64,
        piped128x64_f32: Single128x64,
        piped128_f32: Single128,
    }
    DMMA_AMPERE = dmma_ampere for Sm80 {
        ampere64_f64: Double64<false>,
        ampere128_f64: Double128<false>,
        ampere64_c64: DoublePair64<false>,
    }
    DMMA_F64 = dmma_f64 for Sm90a {
        hopper16_f64: Double16,
        hopper32_f64: Double32,
        hopper48_f64: Double48,
        hopper64_f64: Double64<true>,
        hopper128_f64: Double128<true>,
    }
    DMMA_C64 = dmma_c64 for Sm90a {
        hopper16_c64: DoublePair16,
        hopper32_c64: DoublePair32,
        hopper32_deep_c64: DoublePair32Deep,
        hopper64_c64: DoublePair64<true>,
    }
    TENSOR_F16 = tensor_f16 for Sm80 {
        tensor32_nn_f16: Tensor32<f16, false, true>,
        tensor32_nt_f16: Tensor32<f16, false, false>,
        tensor32_tn_f16: Tensor32<f16, true, true>,
        tensor32_tt_f16: Tensor32<f16, true, false>,
        tensor64_nn_f16: Tensor64<f16, false, true>,
        tensor64_nt_f16: Tensor64<f16, false, false>,
        tensor64_tn_f16: Tensor64<f16, true, true>,
        tensor64_tt_f16: Tensor64<f16, true, false>,
        tensor128_nn_f16: Tensor128<f16, false, true>,
        tensor128_nt_f16: Tensor128<f16, false, false>,
        tensor128_tn_f16: Tensor128<f16, true, true>,
        tensor128_tt_f16: Tensor128<f16, true, false>,
        repack_f16: Repack<f16>,
    }
    TENSOR_BF16 = tensor_bf16 for Sm80 {
        tensor32_nn_bf16: Tensor32<bf16, false, true>,
        tensor32_nt_bf16: Tensor32<bf16, false, false>,
        tensor32_tn_bf16: Tensor32<bf16, true, true>,
        tensor32_tt_bf16: Tensor32<bf16, true, false>,
        tensor64_nn_bf16: Tensor64<bf16, false, true>,
        tensor64_nt_bf16: Tensor64<bf16, false, false>,
        tensor64_tn_bf16: Tensor64<bf16, true, true>,
        tensor64_tt_bf16: Tensor64<bf16, true, false>,
        tensor128_nn_bf16: Tensor128<bf16, false, true>,
        tensor128_nt_bf16: Tensor128<bf16, false, false>,
        tensor128_tn_bf16: Tensor128<bf16, true, true>,
        tensor128_tt_bf16: Tensor128<bf16, true, false>,
        repack_bf16: Repack<bf16>,
    }
    WARPGROUPS_F16 = warpgroups_f16 for Sm90a {
        cluster1_rows64_f16: Warpgroups<f16, 1, 1>,
        cluster1_rows128_f16: Warpgroups<f16, 2, 1>,
        cluster1_rows256_f16: Warpgroups<f16, 4, 1>,
        cluster2_rows256_f16: Warpgroups<f16, 4, 2>,
    }
    WARPGROUPS_BF16 = warpgroups_bf16 for Sm90a {
        cluster1_rows64_bf16: Warpgroups<bf16, 1, 1>,
        cluster1_rows128_bf16: Warpgroups<bf16, 2, 1>,
        cluster1_rows256_bf16: Warpgroups<bf16, 4, 1>,
        cluster2_rows256_bf16: Warpgroups<bf16, 4, 2>,
    }
    PIECES_F32 = pieces_f32 for Sm90a {
        split_f32: Split,
        cluster2_pieces_f32: Warpgroups<bf16, 2, 2, true>,
    }
    TENSOR_I8 = tensor_i8 for Sm80 {
        tensor32_tn_i8: Tensor32<i8, true, true>,
        tensor64_tn_i8: Tensor64<i8, true, true>,
        tensor128_tn_i8: Tensor128<i8, true, true>,
        repack_i8: Repack<i8>,
    }
}
