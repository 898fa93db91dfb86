//! The checks and the work of the three operations, and which of them each routine is.

use oxirock_kernels::blas::Scalar;
use oxirock_kernels::level2::{ExtraDiagonal, Product, Solve, Update};
use oxirock_runtime::Scratch;
use oxirock_status::Result;

use super::catalog::*;
use super::request::Structure::{General, Hermitian, Symmetric, Triangular};
use super::request::{Request, vectors};
use super::{cpu, gpu, in_bytes};
use crate::call::{Call, Flow, Operation, not_null};
use crate::common::checks::present;
use crate::common::room::Memory;
use crate::describe::Arguments;
use crate::enums::{Diagonal, Transpose};
use crate::{ElementType, Field, Float, bf16, f16};

impl Request {
    /// The product that this stands for.
    #[inline(always)]
    fn product<T: Float>(
        &self,
        call: Call<'_>,
        [alpha, beta]: [Scalar<T::Compute>; 2],
    ) -> Product<T> {
        let trans = self.structure.operation();
        let diagonal = match self.structure {
            Symmetric(_) => ExtraDiagonal::Stored,
            Hermitian(_) => ExtraDiagonal::Real,
            Triangular(.., Diagonal::UNIT) => ExtraDiagonal::Unit,
            General(_) | Triangular(..) => ExtraDiagonal::None,
        };
        let wide_output = call.types()[2] != T::TYPE;
        Product {
            layout: self.entries(diagonal != ExtraDiagonal::None),
            a: self.matrices(),
            x: vectors(self.x),
            y: match wide_output {
                true => in_bytes::<T::Compute>(vectors(self.y)),
                false => in_bytes::<T>(vectors(self.y)),
            },
            alpha,
            beta,
            by_rows: trans == Transpose::NONE
                || matches!(self.structure, Symmetric(_) | Hermitian(_)),
            by_columns: trans != Transpose::NONE,
            conjugate: trans == Transpose::CONJUGATE_TRANSPOSE,
            diagonal,
            wide_output,
            in_place: matches!(self.structure, Triangular(..)),
        }
    }

    /// Runs the product with the scalars at these addresses, or with α = 1 and β = 0.
    unsafe fn multiply(&self, call: Call<'_>, scalars: Option<[u64; 2]>) -> Result<()> {
        macro_rules! run {
            ($T:ident, $on_cpu:path) => {{
                let product = self.product::<$T>(
                    call,
                    match scalars {
                        // `map` would copy each one's padding, in pieces that stall the processor.
                        Some([alpha, beta]) => [
                            call.scalar(alpha, call.types()[1]),
                            call.scalar(beta, call.types()[1]),
                        ],
                        None => overwriting(),
                    },
                );
                if !call.on_cpu() {
                    return gpu::product(call.handle(), product, self.count);
                }
                $on_cpu(Memory::Handle(call.handle()), &product, self.count)
            }};
        }
        // SAFETY: the caller vouches for the operands and scalars, and the checks have passed.
        unsafe {
            match call.types()[0] {
                ElementType::F16 => run!(f16, cpu::half_product),
                ElementType::Bf16 => run!(bf16, cpu::half_product),
                full => with_type!(full, T: Field => run!(T, cpu::product)),
            }
        }
    }

    /// Runs an update whose α is stored as the call's second type.
    unsafe fn update(&self, call: Call<'_>, alpha: u64, rank_two: bool) -> Result<()> {
        // SAFETY: as in `multiply`.
        unsafe {
            with_type!(call.types()[0], T: Field => {
                let update = Update::<T> {
                    layout: self.entries(false),
                    a: self.matrices(),
                    x: vectors(self.x),
                    y: vectors(self.y),
                    alpha: call.scalar(alpha, call.types()[1]),
                    rank_two,
                    conjugate: self.structure.operation() == Transpose::CONJUGATE_TRANSPOSE,
                    hermitian: matches!(self.structure, Hermitian(_)),
                };
                if !call.on_cpu() {
                    return gpu::update(call.handle(), update, self.count);
                }
                cpu::update(&update, self.count);
                Ok(())
            })
        }
    }

    unsafe fn solve(&self, call: Call<'_>) -> Result<()> {
        let trans = self.structure.operation();
        // SAFETY: as in `multiply`.
        unsafe {
            with_type!(call.types()[0], T: Field => {
                let solve = Solve::<T> {
                    layout: self.entries(true),
                    a: self.matrices(),
                    x: vectors(self.x),
                    transposed: trans != Transpose::NONE,
                    conjugate: trans == Transpose::CONJUGATE_TRANSPOSE,
                    unit: self.structure.diagonal() == Diagonal::UNIT,
                };
                if !call.on_cpu() {
                    return gpu::solve(call.handle(), solve, self.count);
                }
                cpu::solve(Memory::Handle(call.handle()), &solve, self.count)
            })
        }
    }

    /// Answers a size query. Only some routines refuse bad arguments there.
    fn workspace(&self, call: Call<'_>, solves: bool, validates: bool) -> Result<usize> {
        match self.check_shape() {
            Ok(Flow::Run) if !call.on_cpu() && !self.is_too_large() => {}
            Err(error) if validates => return Err(error),
            _ => return Ok(0),
        }
        let (device, count) = (call.handle().device().properties(), self.count);
        let bytes = with_type!(call.types()[0], T: Float => Ok(match solves {
            true => gpu::solve_workspace::<<T as Float>::Compute>(device, self.entries(true).rows, count),
            false => gpu::product_workspace(device, &self.product::<T>(call, overwriting()), count),
        }))?;
        // Room to align a workspace that the caller owns.
        let padded = (bytes.div_ceil(Scratch::ALIGN) + 1).saturating_mul(Scratch::ALIGN);
        Ok(if bytes == 0 { 0 } else { padded })
    }
}

/// α = 1 and β = 0.
#[inline(always)]
fn overwriting<T: Field>() -> [Scalar<T>; 2] {
    [Scalar::host(T::ONE), Scalar::host(T::ZERO)]
}

/// Gives an argument struct its `request`, from the positions of `a`, `x` and `y` among its operands.
macro_rules! request {
    ($arguments:ident, |$own:ident| $structure:expr, $positions:expr) => {
        impl $arguments {
            #[inline(always)]
            fn request(&self) -> Request {
                let ($own, operands) = (self, self.operands());
                let [a, x, y] = $positions;
                Request {
                    structure: $structure,
                    a: operands.as_ref()[a],
                    x: operands.as_ref()[x],
                    y: operands.as_ref()[y],
                    count: $own.batch_count,
                }
            }
        }
    };
}

macro_rules! products {
    ($($arguments:ident: $structure:ident($field:ident), validates_queries: $validates:literal;)*) => {$(
        request!($arguments, |own| $structure(own.$field), [0, 1, 2]);

        impl Operation for $arguments {
            #[inline]
            unsafe fn check(&self, call: Call<'_>) -> Result<Flow> {
                if self.request().check_shape()? == Flow::Done {
                    return Ok(Flow::Done);
                }
                not_null!(self.alpha, self.beta);
                if call.device_mode {
                    return Ok(Flow::Run);
                }
                // SAFETY: the scalars are not null, and the caller vouches for them.
                let is = |address, value| unsafe { call.host_scalar_is(address, call.types()[1], value) };
                if is(self.alpha, 0.0) && is(self.beta, 1.0) {
                    return Ok(Flow::Done);
                }
                not_null!(self.y);
                if !is(self.alpha, 0.0) {
                    not_null!(self.a, self.x);
                }
                Ok(Flow::Run)
            }

            unsafe fn run(&self, call: Call<'_>) -> Result<()> {
                // SAFETY: passed on to the caller.
                unsafe { self.request().multiply(call, Some([self.alpha, self.beta])) }
            }

            fn workspace(&self, call: Call<'_>) -> Result<usize> {
                self.request().workspace(call, false, $validates)
            }
        }
    )*};
}
products! {
    GemvArgs: General(trans), validates_queries: false;
    GbmvArgs: General(trans), validates_queries: false;
    SymvArgs: Symmetric(uplo), validates_queries: true;
    SbmvArgs: Symmetric(uplo), validates_queries: false;
    SpmvArgs: Symmetric(uplo), validates_queries: false;
    HemvArgs: Hermitian(uplo), validates_queries: true;
    HbmvArgs: Hermitian(uplo), validates_queries: false;
    HpmvArgs: Hermitian(uplo), validates_queries: false;
}

macro_rules! updates {
    ($([$($arguments:ident),*]: |$own:ident| $structure:expr, vectors: $vectors:literal;)*) => {$($(
        request!($arguments, |$own| $structure, [$vectors, 0, $vectors - 1]);

        impl Operation for $arguments {
            #[inline]
            unsafe fn check(&self, call: Call<'_>) -> Result<Flow> {
                let request = self.request();
                if request.check_shape()? == Flow::Done {
                    return Ok(Flow::Done);
                }
                not_null!(self.alpha);
                // SAFETY: α is not null, and the caller vouches for it.
                if unsafe { call.host_scalar_is(self.alpha, call.types()[1], 0.0) } {
                    return Ok(Flow::Done);
                }
                if !call.device_mode {
                    not_null!(self.a, self.x);
                    present(("y", request.y.address))?;
                }
                Ok(Flow::Run)
            }

            unsafe fn run(&self, call: Call<'_>) -> Result<()> {
                let request = self.request();
                let rank_two = $vectors == 2 && request.structure.fill().is_some();
                // SAFETY: passed on to the caller.
                unsafe { request.update(call, self.alpha, rank_two) }
            }
        }
    )*)*};
}
updates! {
    [GerArgs, GeruArgs]: |own| General(Transpose::TRANSPOSE), vectors: 2;
    [GercArgs]: |own| General(Transpose::CONJUGATE_TRANSPOSE), vectors: 2;
    [SyrArgs, SprArgs]: |own| Symmetric(own.uplo), vectors: 1;
    [HerArgs, HprArgs]: |own| Hermitian(own.uplo), vectors: 1;
    [Syr2Args, Spr2Args]: |own| Symmetric(own.uplo), vectors: 2;
    [Her2Args, Hpr2Args]: |own| Hermitian(own.uplo), vectors: 2;
}

macro_rules! triangular {
    ($($arguments:ident: solves: $solves:literal, validates_queries: $validates:literal;)*) => {$(
        request!($arguments, |own| Triangular(own.uplo, own.trans, own.diag), [0, 1, 1]);

        impl Operation for $arguments {
            #[inline]
            unsafe fn check(&self, _: Call<'_>) -> Result<Flow> {
                let flow = self.request().check_shape()?;
                if flow == Flow::Run {
                    not_null!(self.a, self.x);
                }
                Ok(flow)
            }

            unsafe fn run(&self, call: Call<'_>) -> Result<()> {
                let request = self.request();
                // SAFETY: passed on to the caller.
                unsafe { if $solves { request.solve(call) } else { request.multiply(call, None) } }
            }

            fn workspace(&self, call: Call<'_>) -> Result<usize> {
                self.request().workspace(call, $solves, $validates)
            }
        }
    )*};
}
triangular! {
    TrmvArgs: solves: false, validates_queries: true;
    TbmvArgs: solves: false, validates_queries: true;
    TpmvArgs: solves: false, validates_queries: true;
    TrsvArgs: solves: true, validates_queries: true;
    TbsvArgs: solves: true, validates_queries: false;
    TpsvArgs: solves: true, validates_queries: false;
}
