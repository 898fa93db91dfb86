//! Products pipelined through shared memory: the next terms load while a [`Core`] multiplies these.

mod dmma;
mod fma;
mod loader;
mod piped;
mod portable;

use bytemuck::Zeroable;

pub use self::dmma::Dmma;
pub use self::fma::Fma;
pub use self::piped::Piped;
pub use self::portable::Tiled;
use super::output::Destination;
use super::{Input, Output};

type Sum<C> = <<C as Core>::Input as Input>::Sum;

/// A tile kernel's arithmetic: which sums each member of a team holds, and how it adds to them.
pub trait Core: Copy + 'static {
    /// What the factors hold.
    type Input: Input;
    /// One member's sums.
    type Sums: Zeroable;
    /// One member's part of each factor, for [`TERMS`](Self::TERMS) terms.
    type Fragments: Zeroable;
    /// Rows of the tile.
    const ROWS: u32;
    /// Columns of the tile.
    const COLUMNS: u32;
    /// Terms in a stage.
    const DEPTH: u32;
    /// Terms in a fragment.
    const TERMS: u32;
    /// Threads in a team: a multiple of each of the above.
    const TEAM: u32;
    /// [`Kernel::MIN_BLOCKS`](crate::Kernel::MIN_BLOCKS).
    const MIN_BLOCKS: u32;
    /// Whether it can read a tile that is staged with each row's terms side by side.
    const READS_BY_TERMS: bool;

    /// The row and the term at which a member's fragments start, in each factor's tile.
    fn starts(member: u32) -> [[u32; 2]; 2];

    /// Reads a member's fragments, and conjugates those of the factors that are named.
    ///
    /// # Safety
    /// `at` must be its [`starts`](Self::starts), moved on by whole fragments, in staged tiles whose rows
    /// are `row_steps` elements apart.
    unsafe fn load(
        at: [*const Sum<Self>; 2],
        row_steps: [u32; 2],
        conjugate: [bool; 2],
    ) -> Self::Fragments;

    /// Adds the fragments' product. Every lane of the wave must call it.
    fn multiply(sums: &mut Self::Sums, fragments: &Self::Fragments);

    /// Stores the sums of the tile whose first entry is `corner`, in a matrix of size `extent`.
    ///
    /// # Safety
    /// `to` must be an item of `output`, and the tile this team's alone.
    unsafe fn write(
        sums: Self::Sums,
        member: u32,
        output: &Output<Sum<Self>>,
        to: Destination<Sum<Self>>,
        corner: [u32; 2],
        extent: [u32; 2],
    );
}
