//! Products with long sums: a team of waves for each tile of the matrix.
//!
//! Lanes lie down a column, so loads coalesce at any alignment and in any layout. Each entry is
//! loaded once and feeds its row's sum, its column's sum, or both.

use core::ops::Range;

use super::registers::{Fragment, has, sum_each, unroll, wave, with_count};
use super::{Partials, Patch, Product, ProductItem, Window, conj_if};
use crate::scalar::{Complex32, Complex64, Field, Float, bf16, f16};
use crate::{Kernel, Module, machine};

kernels! {
    /// The products with long sums. Short strips suit short columns and bands.
    pub static TILES = level2 / tiles for Portable {
        tiles_f16: Tiles<f16, 4>,
        tiles_bf16: Tiles<bf16, 4>,
        tiles_f32: Tiles<f32, 4>,
        tiles_f64: Tiles<f64, 4>,
        tiles_c32: Tiles<Complex32, 4>,
        tiles_c64: Tiles<Complex64, 4>,
        short_tiles_f16: Tiles<f16, 1>,
        short_tiles_bf16: Tiles<bf16, 1>,
        short_tiles_f32: Tiles<f32, 1>,
        short_tiles_f64: Tiles<f64, 1>,
        short_tiles_c32: Tiles<Complex32, 1>,
        short_tiles_c64: Tiles<Complex64, 1>,
    }
}

/// Multiplies tiles, in strips of `ROWS` rows a lane. A team's waves take turns at the columns.
///
/// The window is `[tile down from the first with entries, tile across, item]`, and a block takes a
/// point for each of its teams. Shared memory holds a tile's height for each wave if rows are summed,
/// then a tile's width for each team if columns are. Without slots, one tile must hold all of an
/// output's terms, and in place all of its item.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Tiles<T: Float, const ROWS: usize> {
    /// The operation.
    pub product: Product<T>,
    /// The size of a tile, which is whole strips by whole turns, and the slots.
    pub partials: Partials<T::Compute>,
    /// This launch's tiles.
    pub window: Window,
    /// A team has two to this power waves.
    pub team_shift: u32,
}

/// A team's tile.
struct Tile<T: Float> {
    item: ProductItem<T>,
    index: i64,
    rows: Range<i64>,
    columns: Range<i64>,
    /// Where the first wave's row sums are in shared memory. Those of the others follow.
    row_sums: u32,
    column_sums: u32,
}

/// A lane's rows of one strip.
struct Strip<T: Float, const ROWS: usize> {
    top: i64,
    column_end: i64,
    x: [T; ROWS],
    sums: [T::Compute; ROWS],
}

impl<T: Float, const ROWS: usize> Tiles<T, ROWS> {
    /// Columns in a turn: as many as fill 32 registers.
    pub const COLUMNS: usize = 128 / size_of::<T::Compute>() / ROWS;

    /// Adds `COLUMNS` columns of a strip to the strip's row sums and the tile's column sums.
    #[inline(always)]
    unsafe fn turn<const COLUMNS: usize>(
        &self,
        tile: &Tile<T>,
        strip: &mut Strip<T, ROWS>,
        column: i64,
        patch: Option<Patch>,
    ) {
        let (product, lane) = (&self.product, machine::lane());
        let own_column = column + i64::from(lane);
        let owns_column = (lane as usize) < COLUMNS && own_column < strip.column_end;
        // SAFETY: the caller passes a tile of a valid item. Only this lane uses its column's sum.
        unsafe {
            let mut x = T::zeroed();
            if product.by_rows && owns_column {
                x = *tile.item.x.at(own_column);
            }
            let corner = (strip.top, column);
            let fragment = Fragment::<T, ROWS, COLUMNS>::load(
                &product.layout,
                tile.item.a,
                corner,
                lane,
                patch,
            );
            // An absent entry is skipped, not taken as zero, because `x` may be infinite.
            let add = |mask: u32, r: usize, c: usize, factor, sum| match has(mask, c) {
                true => fragment.entries[c][r].widen().fma(factor, sum),
                false => sum,
            };
            if product.by_rows {
                let masks = fragment.masks();
                unroll::<COLUMNS>(|c| {
                    let factor = machine::shuffle(x.widen(), c as u32);
                    unroll::<ROWS>(|r| strip.sums[r] = add(masks[r], r, c, factor, strip.sums[r]));
                });
            }
            if product.by_columns {
                let masks = fragment.masks();
                let mut sums = [T::Compute::ZERO; COLUMNS];
                unroll::<ROWS>(|r| {
                    let factor = conj_if(product.conjugate, strip.x[r].widen());
                    unroll::<COLUMNS>(|c| sums[c] = add(masks[r], r, c, factor, sums[c]));
                });
                let sum = conj_if(product.conjugate, sum_each(sums));
                if owns_column {
                    let total = shared::<T::Compute>(
                        tile.column_sums + (own_column - tile.columns.start) as u32,
                    );
                    *total = *total + sum;
                }
            }
        }
    }

    /// One wave's share of a tile.
    #[inline(always)]
    unsafe fn multiply<const COLUMNS: usize>(&self, tile: &Tile<T>) {
        let (product, layout) = (&self.product, &self.product.layout);
        let (lane, width) = (machine::lane(), machine::wave_width());
        let member = wave() & ((1 << self.team_shift) - 1);
        let height = ROWS as u32 * width;
        let round = (COLUMNS as i64) << self.team_shift;
        let rows = layout.rows_of(tile.columns.clone());
        let mut top = tile.rows.start.max(rows.start & -i64::from(height));
        while top < tile.rows.end.min(rows.end) {
            let columns = layout.columns_of(top..top + i64::from(height));
            let mut strip = Strip {
                top,
                column_end: columns.end.min(tile.columns.end),
                x: [T::zeroed(); ROWS],
                sums: [Field::ZERO; ROWS],
            };
            let row = |r: usize| top + i64::from(lane + r as u32 * width);
            // SAFETY: the rows are checked against `x`, and the tile's height is whole strips.
            unsafe {
                if product.by_columns {
                    unroll::<ROWS>(|r| {
                        if row(r) < layout.rows {
                            strip.x[r] = *tile.item.x.at(row(r));
                        }
                    });
                }
                // A column belongs to the same lane in every strip.
                let first = columns.start.max(tile.columns.start) & -(COLUMNS as i64);
                let turn = i64::from(member) * COLUMNS as i64;
                let mut column = first + ((turn - first) & (round - 1));
                while column < strip.column_end {
                    let patch = layout.patch(top, column, strip.column_end);
                    match patch.is_full(height, COLUMNS) {
                        true => self.turn::<COLUMNS>(tile, &mut strip, column, None),
                        false => self.turn::<COLUMNS>(tile, &mut strip, column, Some(patch)),
                    }
                    column += round;
                }
                if product.by_rows {
                    let own = tile.row_sums + (member << self.partials.row_shift);
                    unroll::<ROWS>(|r| {
                        *shared(own + (row(r) - tile.rows.start) as u32) = strip.sums[r];
                    });
                }
            }
            top += i64::from(height);
        }
    }

    /// The team's sum of the tile's row `offset`.
    #[inline(always)]
    unsafe fn row_sum(&self, tile: &Tile<T>, offset: u32) -> T::Compute {
        let mut sum = T::Compute::ZERO;
        for member in 0..1u32 << self.team_shift {
            let at = (member << self.partials.row_shift) + offset;
            // SAFETY: the caller passes a row of the tile.
            sum = sum + unsafe { *shared::<T::Compute>(tile.row_sums + at) };
        }
        sum
    }

    /// Calls `deliver` with this thread's share of `outputs`, and with each one's offset among them.
    #[inline(always)]
    fn each_output(&self, outputs: &Range<i64>, mut deliver: impl FnMut(i64, u32)) {
        let team = machine::wave_width() << self.team_shift;
        let mut offset = machine::thread() & (team - 1);
        while outputs.start + i64::from(offset) < outputs.end {
            deliver(outputs.start + i64::from(offset), offset);
            offset += team;
        }
    }

    /// Stores a finished tile's sums as outputs or in their slots.
    #[inline(always)]
    unsafe fn deliver(&self, tile: &Tile<T>) {
        let (product, partials, index) = (&self.product, &self.partials, tile.index);
        // SAFETY: the outputs are the tile's, so inside `y` and its sums; `tiles` bounds the slots.
        unsafe {
            if partials.sums.is_null() {
                let outputs = match product.by_rows {
                    true => tile.rows.clone(),
                    false => tile.columns.clone(),
                };
                return self.each_output(&outputs, |output, offset| {
                    let begun = product.begin(&tile.item, output);
                    let mut sum = T::Compute::ZERO;
                    if product.by_rows {
                        sum = self.row_sum(tile, offset);
                    }
                    if product.by_columns {
                        sum = sum + *shared::<T::Compute>(tile.column_sums + offset);
                    }
                    product.finish(&tile.item, begun, sum);
                });
            }
            if product.by_rows {
                let own = tile.columns.start >> partials.column_shift;
                self.each_output(&tile.rows, |output, offset| {
                    let [across, _] = partials.tiles(product, output);
                    if across.contains(&own) {
                        let slot = partials.slot(product, index, own - across.start, output);
                        *slot = self.row_sum(tile, offset);
                    }
                });
            }
            if product.by_columns {
                let own = tile.rows.start >> partials.row_shift;
                self.each_output(&tile.columns, |output, offset| {
                    let [across, down] = partials.tiles(product, output);
                    if down.contains(&own) {
                        let slot = (across.end - across.start) + (own - down.start);
                        *partials.slot(product, index, slot, output) =
                            *shared::<T::Compute>(tile.column_sums + offset);
                    }
                });
            }
        }
    }

    /// Where this block's column sums start in shared memory, and where they end.
    #[inline(always)]
    fn column_sums(&self) -> Range<u32> {
        let waves = Self::THREADS / machine::wave_width();
        let length = |used: bool, shift: u32| if used { 1 << shift } else { 0 };
        let start = waves * length(self.product.by_rows, self.partials.row_shift);
        let width = length(self.product.by_columns, self.partials.column_shift);
        start..start + (waves >> self.team_shift) * width
    }

    /// This thread's tile, unless it has nothing to do.
    #[inline(always)]
    unsafe fn tile(&self) -> Option<Tile<T>> {
        let (layout, partials) = (&self.product.layout, &self.partials);
        let teams = (Self::THREADS / machine::wave_width()) >> self.team_shift;
        let team = wave() >> self.team_shift;
        let ([down, across, index], exists) = self.window.locate(machine::block() * teams + team);
        if !exists {
            return None;
        }
        let span = |tile: i64, shift: u32, end: i64| tile << shift..((tile + 1) << shift).min(end);
        let columns = span(across, partials.column_shift, layout.columns);
        let first_down = layout.rows_of(columns.clone()).start >> partials.row_shift;
        Some(Tile {
            // SAFETY: the launcher vouches for the items of its window.
            item: unsafe { self.product.item(index) }?,
            index,
            rows: span(first_down + down, partials.row_shift, layout.rows),
            columns,
            row_sums: (team << self.team_shift).wrapping_shl(partials.row_shift),
            column_sums: self.column_sums().start + team.wrapping_shl(partials.column_shift),
        })
    }
}

/// One of the sums in shared memory.
#[inline(always)]
fn shared<T>(index: u32) -> *mut T {
    machine::shared::<T>().wrapping_add(index as usize)
}

impl<T: Float, const ROWS: usize> Kernel for Tiles<T, ROWS> {
    const THREADS: u32 = 256;
    const MIN_BLOCKS: u32 = 2;

    fn module() -> &'static Module {
        &TILES
    }

    #[inline(always)]
    unsafe fn run(&self) {
        // SAFETY: the launcher vouches for the operands, the slots and the size of shared memory.
        // Barriers separate clearing, summing and delivering, and so also reads of `x` from stores.
        unsafe {
            let tile = self.tile();
            if let Some(tile) = &tile
                && self.partials.sums.is_null()
                && tile.item.beta != Field::ZERO
            {
                let outputs = if self.product.by_rows {
                    &tile.rows
                } else {
                    &tile.columns
                };
                self.each_output(outputs, |output, _| {
                    machine::prefetch(tile.item.y.at(output))
                });
            }
            let mut cleared = machine::thread();
            while cleared < self.column_sums().end {
                *shared(cleared) = T::Compute::ZERO;
                cleared += Self::THREADS;
            }
            machine::barrier();
            if let Some(tile) = tile.filter(|tile| tile.item.multiplies()) {
                with_count!(Self::COLUMNS, [2, 4, 8, 16, 32], self.multiply(&tile));
            }
            // Finding the tile again leaves the registers to the entries in flight.
            let tile = self.tile();
            machine::barrier();
            if let Some(tile) = tile {
                self.deliver(&tile);
            }
        }
    }
}
