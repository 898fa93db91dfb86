//! Weighs a wave's sums and stores them, by way of shared memory.
//!
//! The copy engine writes an aligned output while the wave goes on to its next tile.

use super::instructions::{self as ptx, Sums};
use super::{LINE_BYTES, Mapped, SIDE, WAVE_COLUMNS};
use crate::level3::output::Fragment;
use crate::level3::tiling::Share;
use crate::level3::{Input, Number};
use crate::machine;

const BUFFER_BYTES: u32 = WAVE_COLUMNS * LINE_BYTES;
/// Rows in a box of `f32`.
const WIDE_ROWS: u32 = LINE_BYTES / 4;

/// One wave's two buffers, each of which holds a box of the output with a line for each column.
pub struct Outbox<'a, T: Input<Sum = f32>, const BOXES: u32> {
    mapped: &'a Mapped<T>,
    buffers: u32,
    /// Bytes from the first buffer to the one in use.
    turn: u32,
    /// The wave's first column in a tile.
    column: u32,
    lane: u32,
    weights: [f32; 2],
}

impl<'a, T: Input<Sum = f32>, const BOXES: u32> Outbox<'a, T, BOXES> {
    /// The outbox of wave `wave`, among those that start at `base`.
    #[inline(always)]
    pub fn new(mapped: &'a Mapped<T>, base: u32, wave: u32, weights: [f32; 2]) -> Self {
        Self {
            mapped,
            buffers: base + wave * 2 * BUFFER_BYTES,
            turn: 0,
            column: wave * WAVE_COLUMNS,
            lane: machine::lane(),
            weights,
        }
    }

    /// Starts to fetch the entries of `C` that [`finish`](Self::finish) will read.
    #[inline(always)]
    pub unsafe fn prepare(&self, share: &Share) {
        if self.weights[1] == 0.0 {
            return;
        }
        let product = &self.mapped.product;
        let column = share.column + self.column + self.lane / 2;
        unroll!(i in BOXES => {
            let row = share.row + i as u32 * SIDE + self.lane % 2 * WIDE_ROWS;
            if row < product.rows as u32 && column < product.columns as u32 {
                // SAFETY: the entry is inside the matrix.
                unsafe {
                    crate::machine::prefetch(match product.output.half {
                        true => self.old::<T>(share.item, row, column).cast::<u8>(),
                        false => self.old::<f32>(share.item, row, column).cast(),
                    });
                }
            }
        });
    }

    /// Stores the wave's part of a tile. Every lane must call it.
    #[inline(always)]
    pub unsafe fn finish(&mut self, share: &Share, sums: &mut Sums) {
        let column = share.column + self.column;
        // Addresses that were worked out once, ahead of all tiles, would not fit the registers.
        self.lane = machine::opaque(self.lane);
        // SAFETY: passed on to the caller.
        unsafe {
            if !self.mapped.output_is_mapped {
                self.write_directly(share, sums);
            } else if self.mapped.product.output.half {
                self.weigh::<T>(share, sums);
                unroll!(i in BOXES => {
                    let at = [share.row + i as u32 * SIDE, column, share.item];
                    self.send(at, |outbox| outbox.put_narrow(sums, i));
                });
            } else {
                self.weigh::<f32>(share, sums);
                unroll!(i in 2 * BOXES => {
                    let at = [share.row + i as u32 * WIDE_ROWS, column, share.item];
                    self.send(at, |outbox| outbox.put_wide(sums, i));
                });
            }
        }
    }

    /// Where an entry of `C` would be. The item must be in the batch.
    #[inline(always)]
    unsafe fn old<O>(&self, item: u32, row: u32, column: u32) -> *const O {
        let c = self.mapped.product.output.c.retype::<O>();
        // SAFETY: passed on to the caller.
        unsafe { c.at(row.into(), column.into()).items.get(item.into()) }
    }

    /// Turns sums into results, for a mapped output of type `O`.
    #[inline(always)]
    unsafe fn weigh<O: Input<Sum = f32>>(&self, share: &Share, sums: &mut Sums) {
        let [alpha, beta] = self.weights;
        if alpha != 1.0 {
            unroll!(i in BOXES => unroll!(j in 8 => unroll!(k in 4 => sums[8 * i + j][k] *= alpha)));
        }
        if beta == 0.0 {
            return;
        }
        let row = share.row + self.lane % 4 * 2;
        let column = share.column + self.column + self.lane / 4;
        let product = &self.mapped.product;
        unroll!(side in 2 => {
            let column = column + 8 * side as u32;
            // SAFETY: the item is in the batch.
            let first = unsafe { self.old::<O>(share.item, row, column) };
            let rows = match column < product.columns as u32 {
                true => product.rows as i32 - row as i32,
                false => 0,
            };
            // All of a column's loads come before their first use, so that they overlap.
            let mut old = [[O::zeroed(); 2]; 32];
            unroll!(i in BOXES => unroll!(j in 8 => {
                let below = 8 * (8 * i + j);
                // SAFETY: a mapped output's columns are whole, aligned pairs.
                old[8 * i + j] = unsafe { ptx::load_pair(first.wrapping_add(below), below as i32, rows) };
            }));
            unroll!(i in BOXES => unroll!(j in 8 => unroll!(k in 2 => {
                let sum = &mut sums[8 * i + j][2 * side + k];
                *sum = sum.plus_product(beta, old[8 * i + j][k].to_sum());
            })));
        });
    }

    /// The address of a byte of the buffer in use, under the copy engine's swizzle.
    #[inline(always)]
    fn place(&self, line: u32, byte: u32) -> u32 {
        self.buffers + self.turn + line * LINE_BYTES + (byte ^ (line % 8 * 16))
    }

    /// Fills the buffer with the `index`th 64 rows, rounded.
    #[inline(always)]
    unsafe fn put_narrow(&self, sums: &Sums, index: usize) {
        let lane = self.lane;
        unroll!(i in 4 => {
            let mut pairs = [0; 4];
            unroll!(j in 4 => {
                let four = sums[8 * index + 2 * i + j / 2];
                pairs[j] = ptx::narrow_pair::<T>(four[j % 2 * 2], four[j % 2 * 2 + 1]);
            });
            let line = self.place(lane % 16, 32 * i as u32 + lane / 16 * 16);
            // SAFETY: the line is inside the buffer.
            unsafe { ptx::store_matrices(line, pairs) };
        });
    }

    /// Fills the buffer with the `index`th 32 rows.
    #[inline(always)]
    unsafe fn put_wide(&self, sums: &Sums, index: usize) {
        let lane = self.lane;
        unroll!(i in 4 => unroll!(side in 2 => {
            let target = self.place(lane / 4 + 8 * side as u32, 32 * i as u32 + lane % 4 * 8);
            let four = sums[4 * index + i];
            // SAFETY: the pair is inside the buffer.
            unsafe { ptx::store_pair(target, four[2 * side], four[2 * side + 1]) };
        }));
    }

    /// Has `put` fill a buffer, and the copy engine write it as the box whose corner is `at`.
    #[inline(always)]
    unsafe fn send(&mut self, at: [u32; 3], put: impl FnOnce(&Self)) {
        // SAFETY: the buffers take turns, so this one's last box is older than the last store.
        unsafe {
            ptx::wait_for_older_stores();
            machine::wave_barrier();
            put(self);
            ptx::publish_writes();
            machine::wave_barrier();
            if self.lane == 0 {
                ptx::store_box(self.buffers + self.turn, &self.mapped.maps[2], at);
            }
        }
        self.turn ^= BUFFER_BYTES;
    }

    /// Finishes an output of any alignment. Each lane takes a row, so that stores coalesce.
    #[inline(always)]
    unsafe fn write_directly(&self, share: &Share, sums: &Sums) {
        let (product, lane) = (&self.mapped.product, self.lane);
        // SAFETY: the item is in the batch, each entry has one lane, and barriers order the buffer.
        unsafe {
            let to = (product.output).destination::<T>(share.item, 0, self.weights);
            let boxes = (product.rows as u32 - share.row).div_ceil(WIDE_ROWS);
            for index in 0..boxes.min(2 * BOXES) {
                machine::wave_barrier();
                unroll!(i in 2 * BOXES => if i as u32 == index {
                    self.put_wide(sums, i);
                });
                machine::wave_barrier();
                let mut row = [[[0.0]]; WAVE_COLUMNS as usize];
                unroll!(j in WAVE_COLUMNS => {
                    row[j] = [[ptx::load_shared(self.place(j as u32, 4 * lane))]];
                });
                let fragment = Fragment {
                    extent: [product.rows as u32, product.columns as u32],
                    row: share.row + index * WIDE_ROWS + lane,
                    run_gap: 0,
                    column: |j| share.column + self.column + j as u32,
                };
                product.output.write::<T, 1, 1, _>(to, row, fragment);
            }
        }
    }
}
