//! Level 3 BLAS.
//!
//! Every routine is one of four problems, which the GPU and the CPU share: a [`Product`], a
//! [`Triangular`] operation, an entrywise [`Combination`] or a [`Tropical`] product. Transposes, sides,
//! conjugation, symmetry and triangles are values in them, so kernels differ only in type and tile.

/// Runs `$body` for each index below a constant of at most 16.
///
/// An array stays in a GPU's registers only if every index is constant, and LLVM leaves large loops
/// rolled. The simulator keeps the loop, which compiles faster.
macro_rules! unroll {
    ($index:ident in $count:expr => $body:expr) => {{
        const { assert!($count <= 16) };
        #[cfg(gpu)]
        {
            let mut step = |$index: usize| $body;
            unroll!(@steps step, $count, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
        }
        #[cfg(not(gpu))]
        #[allow(clippy::needless_range_loop, clippy::unnecessary_cast)]
        for $index in 0..$count as usize {
            $body
        }
    }};
    (@steps $step:ident, $count:expr, $($index:literal)*) => {
        $(if const { $index < $count } { $step($index) })*
    };
}

mod combination;
pub mod hopper;
pub mod instances;
mod lookahead;
mod matrix;
mod number;
mod output;
mod product;
mod reduce;
mod substitution;
mod tensor;
mod tiled;
mod tiling;
mod tiny;
mod triangular;
mod tropical;

pub use combination::{Combination, Combine};
pub use instances::{Listed, MODULES};
use lookahead::Lookahead;
pub use matrix::{Factor, Matrices, Symmetry};
pub use number::{Coefficient, Input, Number};
pub use output::{Output, Part};
pub use product::Product;
pub use reduce::Reduce;
pub use substitution::Substitution;
pub use tensor::{Repack, Tensor, TensorInput};
pub use tiled::{Core, Dmma, Fma, Piped, Tiled};
pub use tiling::{Tile, TileKernel, Tiling};
pub use tiny::Tiny;
pub use triangular::{Task, Triangular, is_usable};
pub use tropical::{Semiring, Tropical, TropicalBlocks};
