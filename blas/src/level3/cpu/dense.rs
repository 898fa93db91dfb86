//! One thread's product of a full-precision type: cut along diagonals until faer or a small kernel fits.

use faer::linalg::matmul::matmul_with_conj;
use faer::{Accum, Conj, MatMut, MatRef, Par};
use oxirock_kernels::level3::{Coefficient, Factor, Part, Product};

use super::stage::{STAGE_BYTES, stage};
use super::{Dense, small, steps};
use crate::common::room::Room;
use crate::common::simd::register_bytes;

/// The most terms and bytes in a slab of the right factor.
const SLAB_TERMS: u64 = 1024;
const SLAB_BYTES: u64 = 4 << 20;
/// A product with no more rows than this does not repay a copy of a slab.
const FEW_ROWS: u64 = 128;

/// The working memory for any product of at most so many rows.
pub const fn most_room(rows: u64) -> u64 {
    STAGE_BYTES + if rows > FEW_ROWS { SLAB_BYTES } else { 0 }
}

/// The working memory for any block of a product.
#[inline]
pub fn room<T: Dense>(product: &Product<T>) -> u64 {
    match product.rows {
        ..=FEW_ROWS => small::room(product),
        _ if product.b.is_general() && product.b.matrices.column_step == 1 => STAGE_BYTES,
        rows => most_room(rows),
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
        if !is_skinny && a.is_general() && b.is_general() {
            // With AVX-512 the small kernels are faster than faer's, and they also fill triangles.
            if rows > FEW_ROWS && register_bytes() == 64 {
                return by_slabs(product, room, by_strips);
            } else if rows > FEW_ROWS && !masked && b.matrices.column_step != 1 {
                return by_slabs(product, room, |slab, _| T::LARGE(slab));
            } else if !masked {
                return T::LARGE(product);
            }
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

/// Has `multiply` take the right factor a slab at a time, in which each column's terms are neighbours.
/// Kernels read that factor where it lies, and are slow in any other order.
unsafe fn by_slabs<T: Dense>(
    product: &Product<T>,
    room: Room,
    multiply: unsafe fn(&Product<T>, Room),
) {
    let most_columns = SLAB_BYTES / SLAB_TERMS / size_of::<T>() as u64;
    // Even slabs leave no sliver at the end.
    let even = |length: u64, most: u64| steps(length, length.div_ceil(length.div_ceil(most)));
    let blocks = even(product.columns, most_columns)
        .filter_map(|columns| product.block(0..product.rows, columns));
    for block in blocks {
        for terms in even(block.depth, SLAB_TERMS) {
            let (mut slab, mut room) = (block.terms(terms), room);
            // SAFETY: passed on to the caller; the slab fits the room.
            unsafe {
                if slab.b.matrices.column_step != 1 {
                    slab.b.matrices = slab.b.matrices.transposed();
                    stage(&mut slab.b, [slab.depth, slab.columns, 1], &mut room);
                    slab.b.matrices = slab.b.matrices.transposed();
                }
                multiply(&slab, room);
            }
        }
    }
}

/// Computes a slab's product with the small kernels, from a copy of each strip of the left factor.
unsafe fn by_strips<T: Dense>(slab: &Product<T>, room: Room) {
    let height = small::avx512_strip_rows::<T>();
    for mut strip in steps(slab.rows, height).filter_map(|rows| slab.block(rows, 0..slab.columns)) {
        // SAFETY: passed on to the caller; a strip of a slab's terms fits a stage, and needs no other.
        unsafe {
            stage(&mut strip.a, [strip.rows, strip.depth, 1], &mut { room });
            small::multiply(&strip, Room::NONE);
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
