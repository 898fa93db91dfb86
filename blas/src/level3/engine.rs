//! Hands problems to a device, and cuts triangular ones into small triangles and products.

use oxirock_kernels::level3::{Coefficient, Product, Substitution, Task, Triangular};
use oxirock_kernels::scalar::{Complex32, Complex64};
use oxirock_runtime::Handle;
use oxirock_status::Result;

use super::{cpu, gpu};
use crate::common::room::Memory;

/// A type that every routine takes.
pub trait Full: cpu::Dense + cpu::Multiply<Sum = Self> + gpu::Multiply + gpu::Full {}
impl Full for f32 {}
impl Full for f64 {}
impl Full for Complex32 {}
impl Full for Complex64 {}

/// Where work runs.
#[derive(Clone, Copy)]
pub enum Engine<'a> {
    Cpu(Memory<'a>),
    Gpu(&'a Handle),
}

impl<'a> Engine<'a> {
    pub fn of(handle: &'a Handle) -> Self {
        if handle.device().is_cpu() {
            Self::Cpu(Memory::Handle(handle))
        } else {
            Self::Gpu(handle)
        }
    }

    /// Computes a product with a row or column step of 1 in each matrix.
    ///
    /// # Safety
    /// The product must be valid on this engine's device until it has run.
    pub unsafe fn multiply<T: cpu::Multiply + gpu::Multiply>(
        self,
        product: &Product<T>,
    ) -> Result<()> {
        let transposed;
        let product = if product.output.d.row_step == 1 && product.output.c.row_step == 1 {
            product
        } else {
            transposed = product.transposed();
            &transposed
        };
        // SAFETY: passed on to the caller.
        unsafe {
            match self {
                Self::Cpu(memory) => cpu::multiply(product, memory),
                Self::Gpu(handle) => gpu::multiply(handle, product),
            }
        }
    }

    /// Computes a triangular problem.
    ///
    /// # Safety
    /// As [`multiply`](Self::multiply).
    pub unsafe fn triangular<T: Full>(self, problem: &Triangular<T>) -> Result<()> {
        // SAFETY: passed on to the caller; the threads' parts are apart.
        unsafe {
            match self {
                Self::Gpu(handle) if gpu::multiply_by_levels(handle, problem)? => Ok(()),
                Self::Gpu(_) => self.divide(problem),
                Self::Cpu(memory) => cpu::share_triangular(problem, memory, |part, room| {
                    Engine::Cpu(Memory::Reserved(room))
                        .divide(part)
                        .expect("reserved memory cannot fail");
                }),
            }
        }
    }

    /// Halves the triangle until substitution takes it. No block is ever inverted to solve with it, so
    /// solves are backward stable, and nothing outside the triangle enters the arithmetic.
    unsafe fn divide<T: Full>(self, problem: &Triangular<T>) -> Result<()> {
        let Triangular {
            order, task, alpha, ..
        } = *problem;
        let most = match (self, task) {
            (Self::Cpu(_), _) => cpu::MOST_ORDER,
            (Self::Gpu(_), Task::Invert) => Substitution::<T>::MOST_COLUMNS,
            (Self::Gpu(_), _) => Substitution::<T>::MOST_ORDER,
        };
        if order <= most {
            // SAFETY: passed on to the caller.
            unsafe {
                match self {
                    Self::Cpu(_) => cpu::substitute(problem),
                    Self::Gpu(handle) => T::substitute(handle, problem)?,
                }
            }
            return Ok(());
        }

        let halves = problem.cut_at((order / 2).next_multiple_of(most));
        let [head, tail] = halves.clone().map(|rows| problem.diagonal_block(rows));
        let update = |known, alpha, beta| problem.coupling(halves.clone(), known, alpha, beta);
        // SAFETY: passed on to the caller. Each step reads only what no earlier step has overwritten,
        // or what one has computed.
        unsafe {
            match task {
                Task::Solve => {
                    self.divide(&head)?;
                    self.multiply(&update(head.x, alpha.gate(-T::ONE), alpha))?;
                    self.divide(&Triangular {
                        alpha: alpha.gate(T::ONE),
                        ..tail
                    })
                }
                Task::Multiply => {
                    self.divide(&tail)?;
                    self.multiply(&update(head.b, alpha, Coefficient::host(T::ONE)))?;
                    self.divide(&head)
                }
                Task::Invert => {
                    // The inverse's corner is −tail⁻¹ · coupling · head⁻¹.
                    let [first, second] = &halves;
                    let [coupling, corner] = [problem.a, problem.x]
                        .map(|matrices| matrices.at(second.start, first.start));
                    self.divide(&head)?;
                    self.triangular(&Triangular {
                        columns: tail.order,
                        a: head.x.transposed(),
                        b: coupling.transposed(),
                        x: corner.transposed(),
                        task: Task::Multiply,
                        upper: !problem.upper,
                        ..head
                    })?;
                    self.triangular(&Triangular {
                        columns: head.order,
                        b: corner,
                        x: corner,
                        alpha: Coefficient::host(-T::ONE),
                        task: Task::Solve,
                        ..tail
                    })?;
                    self.divide(&tail)
                }
            }
        }
    }
}
