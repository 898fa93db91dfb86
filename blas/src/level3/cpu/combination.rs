//! One thread's entrywise combination, in blocks that let a transposed term pass through the cache.

use oxirock_kernels::blas::Items;
use oxirock_kernels::level3::{Combination, Factor, Matrices, Number};

use super::stage::stage;
use super::{Dense, steps};
use crate::common::room::Room;

/// The side of a block that is staged.
const BLOCK: u64 = 64;

/// Computes a combination of general terms on the calling thread.
///
/// # Safety
/// The problem must be valid in host memory, and `room` be this thread's.
pub unsafe fn combine<T: Dense>(problem: &Combination<T>, room: Room) {
    // SAFETY: passed on to the caller.
    let weights = problem.weights.map(|weight| unsafe { weight.get() });
    let is_staged =
        |side: usize| weights[side] != T::ZERO && problem.terms[side].matrices.row_step != 1;
    let (height, width) = match is_staged(0) || is_staged(1) {
        true => (BLOCK, BLOCK),
        false => (1024, problem.columns),
    };
    let chunk = (BLOCK * BLOCK / (problem.rows * problem.columns)).max(1);
    // A term that has no weight is read from here.
    let zeros = [T::ZERO; 1024];
    let absent = Matrices::new(Items::new(zeros.as_ptr().expose_provenance() as u64, 0), 0);
    for items in steps(problem.count, chunk) {
        for columns in steps(problem.columns, width) {
            for rows in steps(problem.rows, height) {
                let mut block = problem.part(items.clone(), rows, columns.clone());
                let size = [block.rows, block.columns, block.count];
                // SAFETY: passed on to the caller; nothing else uses the room.
                unsafe {
                    let mut room = room;
                    for (side, term) in block.terms.iter_mut().enumerate() {
                        if weights[side] == T::ZERO {
                            *term = Factor::general(absent, false);
                        } else if is_staged(side) {
                            stage(term, size, &mut room);
                        }
                    }
                    pulp::Arch::new().dispatch(inlined!(|| kernel(block, weights)));
                }
            }
        }
    }
}

/// Combines terms with a row step of 1, a register's worth at a time, as a term may be the output.
#[inline(always)]
unsafe fn kernel<T: Dense>(block: Combination<T>, weights: [T; 2]) {
    let ([a, b], rows) = (block.terms, block.rows as usize);
    let entry = inlined!(|left: T, right: T| {
        block.entry(
            weights,
            left.conj_if(a.conjugate),
            right.conj_if(b.conjugate),
        )
    });
    for item in 0..block.count {
        for column in 0..block.columns {
            // SAFETY: the column is inside all three matrices.
            unsafe {
                let [a, b, c] =
                    [a.matrices, b.matrices, block.c].map(|all| all.at(0, column).items.get(item));
                let whole = rows - rows % 16;
                for row in (0..whole).step_by(16) {
                    let (mut left, right) =
                        (*a.add(row).cast::<[T; 16]>(), *b.add(row).cast::<[T; 16]>());
                    for (left, right) in left.iter_mut().zip(right) {
                        *left = entry(*left, right);
                    }
                    *c.add(row).cast() = left;
                }
                for row in whole..rows {
                    *c.add(row) = entry(*a.add(row), *b.add(row));
                }
            }
        }
    }
}
