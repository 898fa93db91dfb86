//! One thread's product of a full-precision type: cut along diagonals until faer or a small kernel fits.

use faer::linalg::matmul::matmul_with_conj;
use faer::{Accum, Conj, MatMut, MatRef, Par};
use oxirock_kernels::level3::{Coefficient, Factor, Part, Product};

use super::stage::{STAGE_BYTES, stage};
use super::{Dense, small, steps};
use crate::common::room::Room;

/// The terms and the bytes of a block of the right factor that is transposed for faer.
const TRANSPOSED_TERMS: u64 = 512;
const TRANSPOSED_BYTES: u64 = 2 << 20;
/// A product with no more rows than this does not repay that.
const FEW_ROWS: u64 = 128;

/// Whether faer gains by a transposed copy of the right factor. The widest type reads it fast enough.
#[inline]
fn may_transpose<T: Dense>(product: &Product<T>) -> bool {
    let is_by_terms = product.b.is_general() && product.b.matrices.column_step == 1;
    product.rows > FEW_ROWS && !is_by_terms && size_of::<T>() < 16
}

/// The working memory for any product of at most so many rows.
pub const fn most_room(rows: u64) -> u64 {
    if rows > FEW_ROWS {
        TRANSPOSED_BYTES
    } else {
        STAGE_BYTES
    }
}

/// The working memory for any block of a product.
#[inline]
pub fn room<T: Dense>(product: &Product<T>) -> u64 {
    match may_transpose(product) {
        true => TRANSPOSED_BYTES,
        false => small::room(product),
    }
}

/// Computes a product on the calling thread.
///
/// # Safety
/// The product must be valid in host memory, with host weights, and `room` be this thread's.
pub unsafe fn multiply<T: Dense>(product: &Product<T>, room: Room) {
    let Product {
        rows,
        columns,
        depth,
        a,
        b,
        output,
        ..
    } = product;
    let (rows, columns, depth) = (*rows, *columns, *depth);
    // Up to here, packing costs more than it saves.
    let small = if size_of::<T>() == 16 { 64 } else { 128 };
    let masked = output.part != Part::All || output.hermitian;
    let is_skinny = depth == 0 || [rows, columns, depth].iter().filter(|&&n| n <= 64).count() >= 2;
    let most_columns = if masked || !b.is_general() {
        small
    } else {
        8 * small
    };
    let half = |n: u64| (n / 2).next_multiple_of(small / 2);

    // SAFETY: passed on to the caller; the parts tile the product.
    unsafe {
        if rows <= small && columns <= most_columns && depth <= small {
            return small::multiply(product, room);
        }
        if product.count > 1 {
            return (0..product.count)
                .for_each(|item| multiply(&product.items(item..item + 1), room));
        }
        if !(masked || is_skinny) && a.is_general() && b.is_general() {
            return match may_transpose(product) {
                true => with_transposed(product, room),
                false => T::LARGE(product),
            };
        }
        // Cutting a dimension that a diagonal runs along leaves general blocks beside it.
        let along = |dimension: u64, crossed: bool| (crossed && dimension > small, dimension);
        let by_rows = along(rows, masked || !a.is_general());
        let by_columns = along(columns, masked || !b.is_general());
        let by_terms = along(depth, !(a.is_general() && b.is_general()));
        let blocks = if by_terms > by_rows.max(by_columns) {
            [0..half(depth), half(depth)..depth].map(|terms| Some(product.terms(terms)))
        } else if by_rows >= by_columns {
            [0..half(rows), half(rows)..rows].map(|rows| product.block(rows, 0..columns))
        } else {
            [0..half(columns), half(columns)..columns]
                .map(|columns| product.block(0..rows, columns))
        };
        blocks
            .iter()
            .flatten()
            .for_each(|block| multiply(block, room));
    }
}

/// faer reads the right factor where it lies, which is slow unless each column's terms are neighbours.
/// This copies it so, a block at a time.
unsafe fn with_transposed<T: Dense>(product: &Product<T>, room: Room) {
    let most_columns = TRANSPOSED_BYTES / TRANSPOSED_TERMS / size_of::<T>() as u64;
    // Even blocks leave no sliver at the end.
    let even = |length: u64, most: u64| steps(length, length.div_ceil(length.div_ceil(most)));
    for columns in even(product.columns, most_columns) {
        let Some(block) = product.block(0..product.rows, columns) else {
            continue;
        };
        for terms in even(block.depth, TRANSPOSED_TERMS) {
            let (mut part, mut room) = (block.terms(terms), room);
            part.b.matrices = part.b.matrices.transposed();
            // SAFETY: passed on to the caller; the block fits the room.
            unsafe {
                stage(&mut part.b, [part.depth, part.columns, 1], &mut room);
                part.b.matrices = part.b.matrices.transposed();
                T::LARGE(&part);
            }
        }
    }
}

/// Computes one general product with faer.
pub unsafe fn large<T: Dense + faer::traits::ComplexField>(product: &Product<T>) {
    let Product { a, b, output, .. } = product;
    let [rows, columns, depth] = [product.rows, product.columns, product.depth].map(|n| n as usize);
    let conj = |factor: &Factor<T>| {
        if factor.conjugate {
            Conj::Yes
        } else {
            Conj::No
        }
    };
    // SAFETY: the caller vouches for the matrices, and that the output overlaps neither factor.
    unsafe {
        let view = |Factor { matrices, .. }: &Factor<T>, rows| {
            let (down, across) = (matrices.row_step as isize, matrices.column_step as isize);
            MatRef::from_raw_parts(matrices.items.get(0), rows, depth, down, across)
        };
        let (alpha, beta) = (output.alpha.get(), output.beta.get());
        let accumulate = if beta == T::ZERO {
            Accum::Replace
        } else {
            Accum::Add
        };
        if beta != T::ZERO && !output.is_unchanged(T::ZERO, beta) {
            // An infinite alpha would turn these empty sums into NaN.
            let mut scaling = product.terms(0..0);
            scaling.output.alpha = Coefficient::host(T::ONE);
            small::multiply(&scaling, Room::NONE);
        }
        let (first, step) = (output.d.items.get(0), output.d.column_step as isize);
        let d = MatMut::from_raw_parts_mut(first, rows, columns, 1, step);
        let (left, right) = (view(a, rows), view(b, columns).transpose());
        matmul_with_conj(
            d,
            accumulate,
            left,
            conj(a),
            right,
            conj(b),
            alpha,
            Par::Seq,
        );
    }
}
