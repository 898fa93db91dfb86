//! geam and dgmm.

use oxirock_kernels::blas::Vectors;
use oxirock_kernels::level3::{Coefficient, Combination, Factor, Matrices};
use oxirock_status::{Result, RocblasStatus, ensure};

use super::{coefficient, matrices, operated, present, weighs};
use crate::call::{Call, Flow, Operation, not_null};
use crate::describe::shapes::{by_side, by_trans};
use crate::enums::{Side, Transpose};
use crate::level3::catalog::{DgmmArgs, GeamArgs};
use crate::level3::cpu;
use crate::level3::engine::{Engine, Full};

unsafe fn combine<T: Full>(call: Call<'_>, problem: &Combination<T>) -> Result<()> {
    // SAFETY: passed on to the caller.
    unsafe {
        match Engine::of(call.handle()) {
            Engine::Cpu(memory) => cpu::combine(problem, memory),
            Engine::Gpu(handle) => T::combine(handle, problem),
        }
    }
}

impl Operation for GeamArgs {
    unsafe fn check(&self, call: Call<'_>) -> Result<Flow> {
        valid!(self.trans_a, self.trans_b);
        not_negative!(self.m, self.n, self.batch_count);
        holds_rows!(
            self.lda >= by_trans(self.trans_a, self.m, self.n),
            self.ldb >= by_trans(self.trans_b, self.m, self.n),
            self.ldc >= self.m
        );
        let terms = [
            ("a", self.a, self.trans_a, self.lda, self.alpha),
            ("b", self.b, self.trans_b, self.ldb, self.beta),
        ];
        for (name, address, op, ld, _) in terms {
            ensure!(
                address != self.c || (op == Transpose::NONE && ld == self.ldc),
                RocblasStatus::InvalidSize,
                "{name} is c, so it must have c's leading dimension and not be transposed"
            );
        }
        if self.m == 0 || self.n == 0 || self.batch_count == 0 {
            return Ok(Flow::Done);
        }
        not_null!(self.c, self.alpha, self.beta);
        for (name, address, _, _, weight) in terms {
            // SAFETY: the caller vouches for the weight, which is not null.
            if unsafe { weighs(call, weight, call.types()[0]) } {
                present((name, address))?;
            }
        }
        Ok(Flow::Run)
    }

    unsafe fn run(&self, call: Call<'_>) -> Result<()> {
        // SAFETY: passed on to the caller.
        with_type!(call.types()[0], T: Field => unsafe {
            combine::<T>(call, &Combination {
                rows: self.m as u64,
                columns: self.n as u64,
                count: self.batch_count as u64,
                terms: [
                    operated(self.trans_a, matrices(self.a, self.lda, self.stride_a)),
                    operated(self.trans_b, matrices(self.b, self.ldb, self.stride_b)),
                ],
                weights: [self.alpha, self.beta].map(|weight| coefficient(call, weight, call.types()[0])),
                c: matrices(self.c, self.ldc, self.stride_c),
                multiply: false,
            })
        })
    }
}

impl DgmmArgs {
    fn problem<T: Full>(&self) -> Combination<T> {
        let x = Vectors::new(
            self.x,
            by_side(self.side, self.m, self.n),
            self.incx,
            self.stride_x,
        );
        // The vector, repeated in every column or row.
        let repeated = Matrices {
            items: x.items,
            row_step: x.inc,
            column_step: 0,
        };
        let terms = [
            matrices(self.a, self.lda, self.stride_a),
            repeated.transposed_if(self.side == Side::RIGHT),
        ];
        Combination {
            rows: self.m as u64,
            columns: self.n as u64,
            count: self.batch_count as u64,
            terms: terms.map(|term| Factor::general(term, false)),
            weights: [Coefficient::host(T::ONE); 2],
            c: matrices(self.c, self.ldc, self.stride_c),
            multiply: true,
        }
    }
}

impl Operation for DgmmArgs {
    unsafe fn check(&self, _: Call<'_>) -> Result<Flow> {
        valid!(self.side);
        not_negative!(self.m, self.n, self.batch_count);
        holds_rows!(self.lda >= self.m, self.ldc >= self.m);
        if self.m == 0 || self.n == 0 || self.batch_count == 0 {
            return Ok(Flow::Done);
        }
        not_null!(self.a, self.x, self.c);
        Ok(Flow::Run)
    }

    unsafe fn run(&self, call: Call<'_>) -> Result<()> {
        // SAFETY: passed on to the caller.
        with_type!(call.types()[0], T: Field => unsafe { combine(call, &self.problem::<T>()) })
    }
}
