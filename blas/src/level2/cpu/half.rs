//! General products of half types: blocks are widened and go through the `f32` engine.

use std::ops::Range;

use oxirock_kernels::blas::{Items, Scalar};
use oxirock_kernels::level2::{ExtraDiagonal, Layout, Product, ProductItem};
use oxirock_kernels::scalar::Float;
use oxirock_status::Result;
use pulp::{Simd, WithSimd};

use super::lanes::{Buffer, dispatch};
use super::product::{from_index, single, whole_items};
use super::{blocks, share_items, threads_for};
use crate::common::room::Memory;
use crate::level2::in_bytes;

/// Rows and columns of a widened block, which fills a [`Buffer`].
const BLOCK: [i64; 2] = [128, 16];
/// Outputs that are summed together.
const OUTPUTS: i64 = BLOCK[0];

/// Widens a block into a buffer, with no gap between its columns.
struct Widen<T> {
    block: Layout,
    matrix: *mut T,
    buffer: *mut f32,
}

impl<T: Float<Compute = f32>> WithSimd for Widen<T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let rows = self.block.rows as usize;
        for column in 0..self.block.columns {
            let source = self.block.entry(self.matrix, 0, column);
            for row in 0..rows {
                // SAFETY: the block is part of a valid matrix, and fits the buffer.
                unsafe { *self.buffer.add(column as usize * rows + row) = widen(*source.add(row)) };
            }
        }
    }
}

/// As [`Float::widen`], but with no branch or call, so that loops vectorise.
#[inline(always)]
fn widen<T: Float<Compute = f32>>(value: T) -> f32 {
    if T::TYPE != crate::ElementType::F16 {
        return value.widen();
    }
    let bits = u32::from(bytemuck::cast::<T, u16>(value));
    let (sign, magnitude) = ((bits & 0x8000) << 16, bits & 0x7fff);
    let magnitude = match magnitude {
        ..0x400 => (magnitude as f32 / (1 << 24) as f32).to_bits(),
        0x400..0x7c00 => (magnitude << 13) + ((127 - 15) << 23),
        _ => magnitude << 13 | 0x7f80_0000,
    };
    f32::from_bits(sign | magnitude)
}

/// Computes and stores some outputs of an item.
unsafe fn store<T: Float<Compute = f32>>(
    product: &Product<T>,
    item: &ProductItem<T>,
    outputs: Range<i64>,
) {
    let (layout, mut widened) = (&product.layout, Buffer::new());
    let (mut sums, mut x) = ([0.0; OUTPUTS as usize], [0.0; OUTPUTS as usize]);
    let (rows, columns) = match product.by_rows {
        true => (outputs.clone(), 0..layout.columns),
        false => (0..layout.rows, outputs.clone()),
    };
    // SAFETY: the caller passes outputs of a valid item. Blocks fit the buffers.
    unsafe {
        for rows in blocks(if item.multiplies() { rows } else { 0..0 }, BLOCK[0], false) {
            let width = (BLOCK[0] * BLOCK[1] / (rows.end - rows.start)).min(OUTPUTS);
            for columns in blocks(columns.clone(), width, false) {
                let block = layout.block(rows.clone(), columns.clone());
                let (summed, terms) = match product.by_rows {
                    true => (&rows, &columns),
                    false => (&columns, &rows),
                };
                for (wide, term) in x.iter_mut().zip(terms.clone()) {
                    *wide = widen(*item.x.at(term));
                }
                dispatch(Widen {
                    block,
                    matrix: item.a,
                    buffer: widened.start(),
                });
                let piece = Product::<f32> {
                    layout: Layout::full(block.rows, block.columns, block.rows),
                    a: Items::new(widened.start() as u64, 0),
                    x: single(from_index(&mut x, 0)),
                    y: in_bytes(single(from_index(&mut sums, outputs.start - summed.start))),
                    alpha: Scalar::host(1.0),
                    beta: Scalar::host(1.0),
                    by_rows: product.by_rows,
                    by_columns: product.by_columns,
                    conjugate: false,
                    diagonal: ExtraDiagonal::None,
                    wide_output: false,
                    in_place: false,
                };
                whole_items(&piece, 0..1);
            }
        }
        for (output, sum) in outputs.zip(sums) {
            product.finish(item, product.begin(item, output), sum);
        }
    }
}

/// Computes `count` products of general, full matrices.
///
/// # Safety
/// The operands and scalars are in host memory, and as large as `product` and `count` say.
pub unsafe fn half_product<T: Float<Compute = f32>>(
    _: Memory<'_>,
    product: &Product<T>,
    count: i64,
) -> Result<()> {
    let runs = (product.outputs() + OUTPUTS - 1) / OUTPUTS;
    let threads = threads_for::<T>(&product.layout, count).min(count * runs);
    share_items(threads, count * runs, |tasks| {
        for task in tasks {
            let start = task % runs * OUTPUTS;
            // SAFETY: passed on to the caller. Tasks have different outputs.
            unsafe {
                if let Some(item) = product.item(task / runs) {
                    store(
                        product,
                        &item,
                        start..(start + OUTPUTS).min(product.outputs()),
                    );
                }
            }
        }
    });
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::f16;

    #[test]
    fn every_f16_widens_as_the_half_crate_says() {
        for value in (0..=u16::MAX).map(f16::from_bits) {
            let wide = super::widen(value);
            assert!(wide.to_bits() == value.to_f32().to_bits() || wide.is_nan() && value.is_nan());
        }
    }
}
