//! The steps that every call goes through, in rocBLAS's order.

use std::cell::Cell;

use oxirock_kernels::blas::{POINTER_ARRAY, Scalar, load_as};
use oxirock_kernels::scalar::{Complex32, Complex64, ElementType, Field};
use oxirock_runtime::Handle;
use oxirock_status::{Result, RocblasStatus, ensure};

use crate::Blas;
use crate::describe::{Arguments, Form, Kind, Operand, Routine, Variant};
use crate::enums::PointerMode;
use crate::numerics::{self, Stage};

/// No operand has more elements, so that a byte offset into the widest fits an `i64`.
pub(crate) const MOST_ELEMENTS: u64 = i64::MAX as u64 / 16;

/// An operand's extent is at most twice a product of three sizes, so smaller ones need no check.
const SAFE_SIZE: u64 = 1 << 19;
const _: () = assert!(2 * SAFE_SIZE.pow(3) <= MOST_ELEMENTS);

/// What follows a routine's checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// A quick return.
    Done,
    /// The computation.
    Run,
}

/// What is particular to a routine. [`execute`] does the rest.
pub trait Operation: Arguments {
    /// Whether logs wait for scalars in device mode. If not, the trace omits them and there is
    /// no bench line.
    const LOGS_DEVICE_SCALARS: bool = true;

    /// Validates the arguments in rocBLAS's order, and makes the quick returns.
    ///
    /// # Safety
    /// As [`execute`].
    unsafe fn check(&self, call: Call<'_>) -> Result<Flow>;

    /// Does the work, or queues it.
    ///
    /// # Safety
    /// As [`execute`], and [`check`](Self::check) has answered [`Flow::Run`].
    unsafe fn run(&self, call: Call<'_>) -> Result<()>;

    /// Answers a size query with the bytes of scratch memory that `run` needs. Nothing has been
    /// validated, and no pointer may be followed.
    fn workspace(&self, _call: Call<'_>) -> Result<usize> {
        Ok(0)
    }

    /// The checks that come before that of a C caller's handle.
    #[inline(always)]
    fn precheck(&self) -> Result<()> {
        Ok(())
    }

    /// Whether `alpha` is beside the point, as in a product with k = 0. Logs then show 0.
    fn ignores_alpha(&self) -> bool {
        false
    }
}

/// One call in progress.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    /// The context.
    pub blas: &'a Blas,
    /// Which function was called.
    pub variant: Variant,
    /// Whether scalars and results are in device memory.
    pub device_mode: bool,
}

impl<'a> Call<'a> {
    /// The runtime's handle.
    #[inline(always)]
    pub fn handle(self) -> &'a Handle {
        self.blas
    }

    /// The precision's types `A`, `B` and `C`.
    #[inline(always)]
    pub fn types(self) -> [ElementType; 3] {
        self.variant.types
    }

    /// Whether the CPU engines run the work.
    #[inline(always)]
    pub fn on_cpu(self) -> bool {
        self.blas.device().is_cpu()
    }

    /// Whether the host can follow pointers to scalars and results.
    #[inline(always)]
    pub fn scalars_on_host(self) -> bool {
        !self.device_mode || self.on_cpu()
    }

    /// The scalar at `address`, for an engine. Its value is known on the host unless a GPU holds it.
    ///
    /// # Safety
    /// `address` must hold a `stored`, of a type that [`load_as`] accepts for `T`.
    #[inline(always)]
    pub unsafe fn scalar<T: Field>(self, address: u64, stored: ElementType) -> Scalar<T> {
        if self.scalars_on_host() {
            // SAFETY: the caller vouches for the address, which is host memory.
            Scalar::host(unsafe { load_as(address as *const u8, stored) })
        } else {
            Scalar::device(address, stored)
        }
    }

    /// Whether the call is in host mode and the scalar at `address` equals `value`.
    ///
    /// # Safety
    /// `address` must hold a `stored`.
    #[inline(always)]
    pub unsafe fn host_scalar_is(self, address: u64, stored: ElementType, value: f64) -> bool {
        // SAFETY: the caller vouches for the address, which in host mode is host memory.
        !self.device_mode && unsafe { read_number(address as *const u8, stored) } == value.into()
    }

    /// The value of the scalar at `address` in either mode, waiting for the stream if need be.
    /// `None` if it is null, or the stream is being captured and so cannot be waited for.
    pub(crate) unsafe fn fetch_number(
        self,
        address: u64,
        stored: ElementType,
    ) -> Result<Option<Complex64>> {
        // SAFETY: the caller vouches for the address, and the copy is aligned for any element.
        unsafe {
            let copy = self.fetch(address, stored)?;
            Ok(copy.map(|copy| read_number(copy.as_ptr().cast(), stored)))
        }
    }

    /// The same, as bits.
    unsafe fn fetch(self, address: u64, stored: ElementType) -> Result<Option<[u64; 2]>> {
        if address == 0 || (!self.scalars_on_host() && self.handle().is_capturing()) {
            return Ok(None);
        }
        let mut copy = [0; 2];
        let bytes = &mut bytemuck::bytes_of_mut(&mut copy)[..stored.size()];
        // SAFETY: the caller vouches that a `stored` is there, on the side that the mode says.
        unsafe {
            if self.scalars_on_host() {
                bytes
                    .as_mut_ptr()
                    .copy_from(address as *const u8, bytes.len());
            } else {
                self.handle().copy_to_host(address, bytes)?;
            }
        }
        Ok(Some(copy))
    }
}

/// Reads any element from host memory.
#[inline(always)]
unsafe fn read_number(source: *const u8, stored: ElementType) -> Complex64 {
    // SAFETY: each arm reads the type that the caller says is there.
    unsafe {
        match stored {
            ElementType::F32 | ElementType::F16 | ElementType::Bf16 => {
                f64::from(load_as::<f32>(source, stored)).into()
            }
            ElementType::F64 | ElementType::C64 => load_as(source, stored),
            ElementType::C32 => {
                let value = source.cast::<Complex32>().read();
                Complex64::new(value.re.into(), value.im.into())
            }
            ElementType::I8 => f64::from(source.cast::<i8>().read()).into(),
            ElementType::I32 => f64::from(source.cast::<i32>().read()).into(),
            ElementType::I64 => (source.cast::<i64>().read() as f64).into(),
        }
    }
}

/// Refuses a null pointer, by name: `not_null!(self.x, self.y)`.
macro_rules! not_null {
    ($($arguments:ident.$pointer:ident),+) => {{$(
        oxirock_status::ensure!(
            $arguments.$pointer != 0,
            oxirock_status::RocblasStatus::InvalidPointer,
            "{} is null",
            stringify!($pointer)
        );
    )+}};
}
pub(crate) use not_null;

/// Runs one call: size query, logs, validation, numerics check, the work, and the check again.
///
/// With logs, numerics checks and profiling off, these steps neither allocate nor lock.
///
/// # Safety
/// Every non-null address in `arguments` must be valid for what the routine does with it, on the
/// side that `mode` says, until the work has run.
#[inline(always)]
pub unsafe fn execute<A: Operation>(
    blas: &Blas,
    variant: Variant,
    mode: PointerMode,
    arguments: &A,
) -> Result<()> {
    let device_mode = mode == PointerMode::DEVICE;
    // Copying one that was just written in pieces stalls the processor. So each step gets its own, and
    // those that are seldom taken get the pieces.
    let call = || Call {
        blas,
        variant,
        device_mode,
    };
    // SAFETY: passed on to the caller.
    unsafe {
        if blas.is_observed() | blas.is_profiling() {
            return execute_observed(blas, variant, device_mode, arguments);
        }
        match validate(call(), arguments)? {
            Flow::Done => Ok(()),
            Flow::Run => arguments.run(call()),
        }
    }
}

/// [`execute`] while a size query, a log, a numerics check or profiling is on.
#[cold]
#[inline(never)]
unsafe fn execute_observed<A: Operation>(
    blas: &Blas,
    variant: Variant,
    device_mode: bool,
    arguments: &A,
) -> Result<()> {
    let call = Call {
        blas,
        variant,
        device_mode,
    };
    if blas.is_size_query() {
        return blas.note_workspace_need(arguments.workspace(call)?);
    }
    let record = Record {
        call,
        routine: A::ROUTINE,
        words: arguments.to_words(),
        batch_count: arguments.batch_count(),
    };
    // SAFETY: the caller vouches for the addresses, and only validated operands are scanned.
    unsafe {
        let show_scalars = A::LOGS_DEVICE_SCALARS || !call.device_mode;
        blas.logs()
            .write(&record, show_scalars, arguments.ignores_alpha())?;
        if validate(call, arguments)? == Flow::Run {
            numerics::check(&record, Stage::Input)?;
            blas.operation(|| arguments.run(call))?;
            numerics::check(&record, Stage::Output)?;
        }
    }
    Ok(())
}

/// A call with its routine's type erased.
pub(crate) struct Record<'a> {
    pub call: Call<'a>,
    pub routine: &'static Routine,
    pub words: Vec<i64>,
    pub batch_count: i64,
}

impl Record<'_> {
    /// The function that was called. A Rust call goes by the nearest one that C has.
    pub fn variant(&self) -> Variant {
        let mut variant = self.call.variant;
        if let Some(precision) = self.routine.precision(variant.types) {
            variant.wide &= precision.exports.widths() != [false];
            if !precision.exports.forms().contains(&variant.form) {
                variant.form = Form::Strided;
            }
        }
        variant
    }

    /// The element type that parameter `index` points to.
    pub fn element(&self, index: usize) -> Option<ElementType> {
        self.routine
            .data_type(index, self.call.variant, &self.words)
            .element()
    }

    /// The value of the scalar parameter `index`, if it can be had.
    pub unsafe fn number(&self, index: usize) -> Result<Option<Complex64>> {
        match self.element(index) {
            // SAFETY: the caller vouches for the call's addresses.
            Some(stored) => unsafe { self.call.fetch_number(self.words[index] as u64, stored) },
            None => Ok(None),
        }
    }
}

/// The routine's own checks, then those that rocBLAS leaves to crash.
#[inline(always)]
unsafe fn validate<A: Operation>(call: Call<'_>, arguments: &A) -> Result<Flow> {
    // SAFETY: passed on to the caller.
    if unsafe { arguments.check(call) }? == Flow::Done {
        return Ok(Flow::Done);
    }
    let has_null = || {
        arguments
            .operands()
            .as_ref()
            .iter()
            .any(|operand| operand.address == 0)
    };
    let is_doubtful = call.device_mode && has_null();
    if arguments.largest_size() < SAFE_SIZE && !is_doubtful {
        return Ok(Flow::Run);
    }
    // SAFETY: passed on to the caller.
    unsafe { check_operands(call.blas, call.variant, is_doubtful, arguments) }
}

/// Refuses an operand that is too large to address, or null although it is needed.
/// `is_doubtful` says that one is null in device mode, where the scalars decide that.
#[cold]
#[inline(never)]
unsafe fn check_operands<A: Operation>(
    blas: &Blas,
    variant: Variant,
    is_doubtful: bool,
    arguments: &A,
) -> Result<Flow> {
    let count = arguments.batch_count() as u64;
    for operand in arguments.operands().as_ref() {
        ensure!(
            is_addressable(operand, count),
            RocblasStatus::InvalidSize,
            "{} is too large to address",
            operand.name
        );
    }
    if is_doubtful {
        let call = Call {
            blas,
            variant,
            device_mode: true,
        };
        // SAFETY: passed on to the caller.
        return unsafe { check_in_host_mode(call, arguments) };
    }
    Ok(Flow::Run)
}

#[inline]
fn is_addressable(operand: &Operand, count: u64) -> bool {
    let [(rows, _), (columns, _)] = operand.layout.axes();
    let stride = match operand.stride {
        POINTER_ARRAY => 0,
        stride => stride.unsigned_abs(),
    };
    operand.layout.batch_span(count, stride) <= MOST_ELEMENTS
        && rows.saturating_mul(columns).saturating_mul(count) <= MOST_ELEMENTS
}

/// Whether a null operand is needed depends on the scalars, so this fetches them and checks again.
#[cold]
#[inline(never)]
unsafe fn check_in_host_mode<A: Operation>(call: Call<'_>, arguments: &A) -> Result<Flow> {
    let mut words = arguments.to_words();
    // Cells, since filling one must not invalidate the addresses of the others.
    let copies = vec![Cell::new([0; 2]); words.len()];
    let mut has_scalars = false;
    for (index, param) in A::ROUTINE.params.iter().enumerate() {
        let stored = A::ROUTINE.data_type(index, call.variant, &words).element();
        let is_read = words[index] != 0 && !(param.name == "alpha" && arguments.ignores_alpha());
        if let (Kind::Scalar, Some(stored)) = (param.kind, stored) {
            if is_read {
                // SAFETY: the caller vouches for the address.
                let Some(copy) = (unsafe { call.fetch(words[index] as u64, stored) })? else {
                    return Ok(Flow::Run);
                };
                copies[index].set(copy);
            }
            if words[index] != 0 {
                words[index] = copies[index].as_ptr() as i64;
            }
            has_scalars = true;
        }
    }
    if !has_scalars {
        return Ok(Flow::Run);
    }
    let in_host_mode = Call {
        device_mode: false,
        ..call
    };
    // SAFETY: every scalar now points to a live host copy.
    unsafe { A::from_words(&words).check(in_host_mode) }
}

impl Blas {
    /// Runs a call of the safe interface. `types` are the precision's, as the catalog lists them.
    ///
    /// # Safety
    /// As [`execute`].
    #[inline(always)]
    pub(crate) unsafe fn call<A: Operation>(
        &self,
        types: &[ElementType],
        mode: PointerMode,
        arguments: A,
    ) -> Result<()> {
        ensure!(
            !self.is_size_query(),
            RocblasStatus::SizeQueryMismatch,
            "a size query is open, so nothing would be computed"
        );
        let is_array = |operand: &Operand| operand.stride == POINTER_ARRAY;
        let form = match arguments.batch_count() {
            _ if arguments.operands().as_ref().iter().any(is_array) => Form::Batched,
            1 => Form::Plain,
            _ => Form::Strided,
        };
        let types = crate::describe::pad_types(types);
        // SAFETY: passed on to the caller.
        unsafe {
            execute(
                self,
                Variant {
                    types,
                    form,
                    wide: true,
                },
                mode,
                &arguments,
            )
        }
    }
}
