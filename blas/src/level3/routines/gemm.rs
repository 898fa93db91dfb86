//! gemm, gemm_ex, gemmt and geam_ex.

use oxirock_kernels::blas::POINTER_ARRAY;
use oxirock_kernels::level3::{Input, Listed, Output, Product, Semiring, Tropical, TropicalBlocks};
use oxirock_kernels::scalar::ElementType::{self, Bf16, C32, C64, F16, F32, F64, I8, I32};
use oxirock_kernels::scalar::{Float, Real, bf16, f16};
use oxirock_status::{Result, RocblasStatus, bail, ensure};

use super::{alpha_of, check_update, coefficient, matrices, operated, part, present, weighs};
use crate::call::{Call, Flow, Operation, not_null};
use crate::describe::shapes::by_trans;
use crate::enums::MathMode;
use crate::enums::{DataType, GeamOperation, GemmAlgo, GemmFlags, Transpose};
use crate::level3::catalog::{GeamExArgs, GemmArgs, GemmExArgs, GemmtArgs};
use crate::level3::engine::Engine;
use crate::level3::{cpu, gpu};

/// Restates a routine's arguments as gemm_ex's, which has them all.
macro_rules! as_gemm_ex {
    ($from:expr, $type:expr; $($field:ident)*; $($other:ident: $value:expr),*) => {
        same_fields!($from => GemmExArgs {
            trans_a trans_b n k alpha a lda b ldb beta c ldc $($field)*;
            a_type: $type, b_type: $type, c_type: $type, d_type: $type, compute_type: $type,
            algo: GemmAlgo::STANDARD, solution_index: 0, flags: 0, $($other: $value),*
        })
    };
}

impl GemmArgs {
    #[inline(always)]
    fn general(&self, call: Call<'_>) -> GemmExArgs {
        as_gemm_ex!(self, DataType::of(call.types()[0]); m stride_a stride_b stride_c batch_count;
            d: self.c, ldd: self.ldc, stride_d: self.stride_c)
    }
}

impl GemmtArgs {
    fn general(&self, call: Call<'_>) -> GemmExArgs {
        as_gemm_ex!(self, DataType::of(call.types()[0]); stride_a stride_b stride_c batch_count;
            m: self.n, d: self.c, ldd: self.ldc, stride_d: self.stride_c)
    }
}

impl GeamExArgs {
    fn general(&self) -> GemmExArgs {
        as_gemm_ex!(self, self.compute_type; m d ldd;
            stride_a: 0, stride_b: 0, stride_c: 0, stride_d: 0, batch_count: 1)
    }
}

impl GemmExArgs {
    #[inline(always)]
    fn check_sizes(&self) -> Result<Flow> {
        valid!(self.trans_a, self.trans_b);
        not_negative!(self.m, self.n, self.k, self.batch_count);
        holds_rows!(
            self.lda >= by_trans(self.trans_a, self.m, self.k),
            self.ldb >= by_trans(self.trans_b, self.k, self.n),
            self.ldc >= self.m,
            self.ldd >= self.m
        );
        let is_empty = self.m == 0 || self.n == 0 || self.batch_count == 0;
        Ok(if is_empty { Flow::Done } else { Flow::Run })
    }

    /// The checks of a routine that updates C in place, in one type.
    #[inline(always)]
    unsafe fn check_in_place(&self, call: Call<'_>) -> Result<Flow> {
        if self.check_sizes()? == Flow::Done {
            return Ok(Flow::Done);
        }
        let scalars = [self.alpha, self.beta].map(|scalar| (scalar, call.types()[0]));
        // SAFETY: passed on to the caller.
        unsafe {
            check_update(
                call,
                self.k,
                scalars,
                [("a", self.a), ("b", self.b)],
                self.c,
            )
        }
    }

    /// The pointer checks of a routine that writes D.
    unsafe fn check_pointers(&self, call: Call<'_>) -> Result<()> {
        not_null!(self.beta, self.d);
        if self.k > 0 {
            not_null!(self.alpha);
        }
        // An unknown type is refused later, and its scalars cannot be read.
        let Some(stored) = self.compute_type.element() else {
            return Ok(());
        };
        for (name, scalar) in [
            ("alpha", if self.k > 0 { self.alpha } else { 0 }),
            ("beta", self.beta),
        ] {
            aligned(name, scalar, stored.real().size())?;
        }
        // SAFETY: the caller vouches for the scalars, which are not null.
        unsafe {
            if weighs(call, self.beta, stored) {
                not_null!(self.c);
            }
            if self.k > 0 && weighs(call, self.alpha, stored) {
                [("a", self.a), ("b", self.b)]
                    .into_iter()
                    .try_for_each(present)?;
            }
        }
        Ok(())
    }

    fn check_same_ld(&self) -> Result<()> {
        ensure!(
            self.c != self.d || self.ldc == self.ldd,
            RocblasStatus::InvalidSize,
            "c and d are the same matrix, but ldc is {} and ldd is {}",
            self.ldc,
            self.ldd
        );
        Ok(())
    }

    /// The types of the factors, the output and the scalars, if that combination exists.
    #[inline(always)]
    fn types(&self) -> Result<[ElementType; 3]> {
        let types = [self.a_type, self.c_type, self.compute_type];
        if let (true, [Some(input), Some(output), Some(compute)]) = (
            self.a_type == self.b_type && self.c_type == self.d_type,
            types.map(DataType::element),
        ) {
            match (input, output, compute) {
                (F16 | F32 | F64 | C32 | C64, ..) if input == output && output == compute => {
                    return Ok([input; 3]);
                }
                (F16, F16 | F32, F32) | (Bf16, Bf16 | F32, F32) | (I8, I32, I32) => {
                    return Ok([input, output, compute]);
                }
                _ => {}
            }
        }
        let [a, b, c, d, compute] = [
            self.a_type,
            self.b_type,
            self.c_type,
            self.d_type,
            self.compute_type,
        ]
        .map(DataType::label);
        bail!(
            RocblasStatus::NotImplemented,
            "no product takes {a} × {b} + {c} to {d} in {compute}"
        )
    }

    /// The product, with scalars of type `scalars`.
    #[inline(always)]
    unsafe fn product<T: Input>(&self, call: Call<'_>, scalars: ElementType) -> Product<T> {
        let mut b = operated(self.trans_b, matrices(self.b, self.ldb, self.stride_b));
        b.matrices = b.matrices.transposed();
        // SAFETY: passed on to the caller.
        let (alpha, beta) = unsafe {
            (
                alpha_of(call, self.k, self.alpha, scalars),
                coefficient(call, self.beta, scalars),
            )
        };
        Product {
            rows: self.m as u64,
            columns: self.n as u64,
            depth: self.k as u64,
            count: self.batch_count as u64,
            a: operated(self.trans_a, matrices(self.a, self.lda, self.stride_a)),
            b,
            output: Output {
                d: matrices(self.d, self.ldd, self.stride_d),
                half: T::IS_HALF && self.d_type == self.a_type,
                ..Output::new(matrices(self.c, self.ldc, self.stride_c), alpha, beta)
            },
        }
    }

    unsafe fn multiply(&self, call: Call<'_>) -> Result<()> {
        let (engine, [input, _, scalars]) = (Engine::of(call.handle()), self.types()?);
        // SAFETY: passed on to the caller.
        unsafe {
            match input {
                F16 => engine.multiply(&self.product::<f16>(call, scalars)),
                Bf16 => engine.multiply(&self.product::<bf16>(call, scalars)),
                I8 => engine.multiply(&self.product::<i8>(call, scalars)),
                F32 if call.blas.math_mode() == MathMode::SPLIT_F32 && !call.on_cpu() => {
                    gpu::multiply_in_pieces(call.handle(), &self.product(call, scalars))
                }
                full => {
                    with_type!(full, T: Field => engine.multiply(&self.product::<T>(call, scalars)))
                }
            }
        }
    }
}

fn aligned(name: &str, address: u64, bytes: usize) -> Result<()> {
    ensure!(
        address.is_multiple_of(bytes as u64),
        RocblasStatus::InvalidSize,
        "{name} is not aligned to {bytes} bytes"
    );
    Ok(())
}

impl Operation for GemmArgs {
    #[inline]
    unsafe fn check(&self, call: Call<'_>) -> Result<Flow> {
        // SAFETY: passed on to the caller.
        unsafe { self.general(call).check_in_place(call) }
    }

    unsafe fn run(&self, call: Call<'_>) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe { self.general(call).multiply(call) }
    }

    fn ignores_alpha(&self) -> bool {
        self.k == 0
    }
}

impl Operation for GemmtArgs {
    unsafe fn check(&self, call: Call<'_>) -> Result<Flow> {
        valid!(self.uplo);
        // SAFETY: passed on to the caller.
        unsafe { self.general(call).check_in_place(call) }
    }

    unsafe fn run(&self, call: Call<'_>) -> Result<()> {
        // SAFETY: passed on to the caller.
        with_type!(call.types()[0], T: Field => unsafe {
            let mut product = self.general(call).product::<T>(call, call.types()[0]);
            product.output.part = part(self.uplo);
            Engine::of(call.handle()).multiply(&product)
        })
    }

    fn ignores_alpha(&self) -> bool {
        self.k == 0
    }
}

impl Operation for GemmExArgs {
    unsafe fn check(&self, call: Call<'_>) -> Result<Flow> {
        if self.check_sizes()? == Flow::Done {
            return Ok(Flow::Done);
        }
        // SAFETY: passed on to the caller.
        unsafe { self.check_pointers(call) }?;
        self.check_same_ld()?;
        if self.c == self.d {
            ensure!(
                self.c_type == self.d_type,
                RocblasStatus::InvalidValue,
                "c and d are the same matrix, but their types differ"
            );
            ensure!(
                self.stride_c == self.stride_d,
                RocblasStatus::InvalidSize,
                "c and d are the same matrix, but their strides differ"
            );
        }
        let [input, output, _] = self.types()?;
        for (name, address, stride, element) in [
            ("a", self.a, self.stride_a, input),
            ("b", self.b, self.stride_b, input),
            ("c", self.c, self.stride_c, output),
            ("d", self.d, self.stride_d, output),
        ] {
            aligned(
                name,
                address,
                if stride == POINTER_ARRAY {
                    8
                } else {
                    element.real().size()
                },
            )?;
        }
        ensure!(
            self.algo != GemmAlgo::SOLUTION_INDEX || self.solution_index <= 0,
            RocblasStatus::InvalidValue,
            "there is no solution {}: the library always chooses the kernel",
            self.solution_index
        );
        let only_checks = self.flags & i64::from(GemmFlags::CHECK_SOLUTION_INDEX.0) != 0;
        Ok(if only_checks { Flow::Done } else { Flow::Run })
    }

    unsafe fn run(&self, call: Call<'_>) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe { self.multiply(call) }
    }

    fn workspace(&self, _: Call<'_>) -> Result<usize> {
        if matches!(self.a_type, DataType::F16_R | DataType::BF16_R)
            && self.compute_type == DataType::F32_R
        {
            self.check_sizes()?;
        }
        Ok(0)
    }

    fn ignores_alpha(&self) -> bool {
        self.k == 0
    }
}

impl GeamExArgs {
    unsafe fn run_as<R: Real, T: Float<Compute = R>>(&self, call: Call<'_>) -> Result<()>
    where
        TropicalBlocks<T>: Listed,
    {
        let semiring = match self.geam_ex_op {
            GeamOperation::MIN_PLUS => Semiring::MinPlus,
            _ => Semiring::PlusMin,
        };
        // SAFETY: passed on to the caller.
        unsafe {
            let problem = Tropical::<T> {
                product: self.general().product(call, T::TYPE),
                semiring,
            };
            match Engine::of(call.handle()) {
                Engine::Cpu(_) => cpu::tropical(&problem),
                Engine::Gpu(handle) => gpu::tropical(handle, &problem)?,
            }
        }
        Ok(())
    }
}

impl Operation for GeamExArgs {
    fn precheck(&self) -> Result<()> {
        ensure!(
            matches!(self.compute_type.element(), Some(F16 | F32 | F64)),
            RocblasStatus::NotImplemented,
            "geam_ex does not compute in {}",
            self.compute_type.label()
        );
        Ok(())
    }

    unsafe fn check(&self, call: Call<'_>) -> Result<Flow> {
        self.precheck()?;
        valid!(self.geam_ex_op);
        ensure!(
            ![self.trans_a, self.trans_b].contains(&Transpose::CONJUGATE_TRANSPOSE),
            RocblasStatus::InvalidValue,
            "geam_ex does not conjugate"
        );
        let general = self.general();
        let flow = general.check_sizes()?;
        general.check_same_ld()?;
        if flow == Flow::Run {
            // SAFETY: passed on to the caller.
            unsafe { general.check_pointers(call) }?;
            ensure!(
                [self.a_type, self.b_type, self.c_type, self.d_type] == [self.compute_type; 4],
                RocblasStatus::NotImplemented,
                "geam_ex needs every type to be the compute type"
            );
        }
        Ok(flow)
    }

    unsafe fn run(&self, call: Call<'_>) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe {
            match self.compute_type {
                DataType::F16_R => self.run_as::<_, f16>(call),
                DataType::F32_R => self.run_as::<_, f32>(call),
                _ => self.run_as::<_, f64>(call),
            }
        }
    }

    fn ignores_alpha(&self) -> bool {
        self.k == 0
    }
}
