//! One thread's product of `f16`, `bf16` or `i8`: blocks are widened to `f32` and multiplied there.

use std::slice;

use half::slice::HalfFloatSliceExt;
use oxirock_kernels::level3::{Coefficient, Factor, Input, Matrices, Number, Output, Product};
use oxirock_kernels::scalar::{bf16, f16};

use super::stage;
use super::{dense, finish, steps};
use crate::common::room::Room;

/// The side of a widened block. Sums of this many `i8` products are below 2²⁴, and so exact in `f32`.
const BLOCK: u64 = 1024;
/// Elements of small items that are widened together.
const CHUNK: u64 = 4096;

/// A type that converts to and from `f32` a line at a time.
pub trait Narrow: Input {
    fn widen(source: &[Self], target: &mut [f32]);
}

/// A type that sums are rounded back to.
pub trait Half: Narrow<Sum = f32> {
    fn narrow(source: &[f32], target: &mut [Self]);
}

/// Maps a line with the widest registers there are.
fn convert<From: Copy, To>(source: &[From], target: &mut [To], map: impl Fn(From) -> To) {
    pulp::Arch::new().dispatch(inlined!(|| {
        for (to, &from) in target.iter_mut().zip(source) {
            *to = map(from);
        }
    }));
}

impl Narrow for f16 {
    fn widen(source: &[Self], target: &mut [f32]) {
        source.convert_to_f32_slice(target);
    }
}

impl Half for f16 {
    fn narrow(source: &[f32], target: &mut [Self]) {
        target.convert_from_f32_slice(source);
    }
}

impl Narrow for bf16 {
    fn widen(source: &[Self], target: &mut [f32]) {
        convert(source, target, Self::to_sum);
    }
}

impl Half for bf16 {
    fn narrow(source: &[f32], target: &mut [Self]) {
        convert(source, target, Self::from_sum);
    }
}

impl Narrow for i8 {
    fn widen(source: &[Self], target: &mut [f32]) {
        convert(source, target, f32::from);
    }
}

/// Converts `count` matrices with a row step of 1.
unsafe fn copy<From: Copy, To: Copy>(
    source: Matrices<From>,
    target: Matrices<To>,
    [rows, columns, count]: [u64; 3],
    line: fn(&[From], &mut [To]),
) {
    let is_packed = source.column_step == rows as i64 && target.column_step == rows as i64;
    let (length, lines) = if is_packed {
        (rows * columns, 1)
    } else {
        (rows, columns)
    };
    for item in (0..count).filter(|_| length > 0) {
        for column in 0..lines {
            // SAFETY: the caller vouches for both batches, which are apart.
            unsafe {
                let from =
                    slice::from_raw_parts(source.at(0, column).items.get(item), length as usize);
                let to = target.at(0, column).items.get(item);
                line(from, slice::from_raw_parts_mut(to, length as usize));
            }
        }
    }
}

/// Computes `output` from a product's factors, widened in the order that they are stored in.
unsafe fn multiply_widened<T: Narrow>(product: &Product<T>, output: Output<f32>, mut room: Room) {
    let Product {
        rows,
        columns,
        depth,
        count,
        ..
    } = *product;
    let mut widened = |Factor { matrices, .. }: Factor<T>, rows: u64| {
        let by_terms = matrices.row_step != 1;
        let [length, lines] = if by_terms {
            [depth, rows]
        } else {
            [rows, depth]
        };
        let target = stage::matrices(&mut room, [length, lines, count]);
        // SAFETY: passed on to the caller.
        unsafe {
            copy(
                matrices.transposed_if(by_terms),
                target,
                [length, lines, count],
                T::widen,
            )
        };
        Factor::general(target.transposed_if(by_terms), false)
    };
    let (a, b) = (widened(product.a, rows), widened(product.b, columns));
    // SAFETY: the copies lie apart from the rest of the room, and the caller vouches for the output.
    unsafe {
        dense::multiply(
            &Product {
                rows,
                columns,
                depth,
                count,
                a,
                b,
                output,
            },
            room,
        )
    }
}

/// Calls `work` with blocks of at most [`BLOCK`] rows and columns, of as many items as suit the cache.
fn for_each_block<T: Input>(product: &Product<T>, work: impl Fn(&Product<T>)) {
    let Product {
        rows,
        columns,
        depth,
        ..
    } = *product;
    let chunk = (CHUNK / (rows * columns + (rows + columns) * depth)).max(1);
    for items in steps(product.count, chunk) {
        let part = product.items(items);
        for left in steps(columns, BLOCK) {
            steps(rows, BLOCK)
                .filter_map(|top| part.block(top, left.clone()))
                .for_each(|block| work(&block));
        }
    }
}

/// The working memory for any block of a product: its factors and its sums, widened.
pub fn room<T: Input>(product: &Product<T>) -> u64 {
    let [rows, columns, depth] =
        [product.rows, product.columns, product.depth].map(|n| n.min(BLOCK));
    let widened = [rows * depth, columns * depth, rows * columns];
    let bytes = widened.map(|length| Room::bytes_for::<f32>(length.max(CHUNK)));
    dense::most_room(rows) + bytes.iter().sum::<u64>()
}

/// A block's terms, [`BLOCK`] at a time. An empty sum is one part too.
fn slices<T: Input>(block: &Product<T>) -> impl Iterator<Item = Product<T>> {
    steps(block.depth.max(1), BLOCK)
        .map(|terms| block.terms(terms.start..terms.end.min(block.depth)))
}

/// Computes a product of a half type on the calling thread. Each result is rounded once.
///
/// # Safety
/// The product must be valid in host memory, with host weights, and `room` be this thread's.
pub unsafe fn multiply_half<T: Half>(product: &Product<T>, room: Room) {
    // SAFETY: passed on to the caller.
    for_each_block(product, |block| unsafe {
        let (size, output) = ([block.rows, block.columns, block.count], block.output);
        if !output.half {
            return slices(block).for_each(|part| multiply_widened(&part, part.output, room));
        }
        let mut room = room;
        let sums = stage::matrices(&mut room, size);
        if output.beta.get() != 0.0 {
            copy(output.c.retype(), sums, size, T::widen);
        }
        let wide = Product {
            output: Output::new(sums, output.alpha, output.beta),
            ..*block
        };
        slices(&wide).for_each(|part| multiply_widened(&part, part.output, room));
        copy(sums, output.d.retype(), size, T::narrow);
    });
}

/// Computes a product of `i8` on the calling thread.
///
/// # Safety
/// As [`multiply_half`].
pub unsafe fn multiply_integers(product: &Product<i8>, room: Room) {
    for_each_block(product, |block| {
        let mut room = room;
        let sums = stage::matrices::<f32>(&mut room, [block.rows, block.columns, block.count]);
        let [one, zero] = [f32::one(), f32::zero()].map(Coefficient::host);
        for part in slices(block) {
            // SAFETY: passed on to the caller; the sums are integers well inside `i32`.
            unsafe {
                multiply_widened(&part, Output::new(sums, one, zero), room);
                finish(&part, sums, |sum| sum.to_int_unchecked());
            }
        }
    });
}
