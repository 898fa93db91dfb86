//! Each tile kernel and each instruction set, whether or not this machine would choose it.
//!
//! Entries are small whole numbers, so every sum is exact and results must match bit for bit.

use fastrand::Rng;
use oxirock_kernels::blas::Items;
use oxirock_kernels::level3::{
    Coefficient, Factor, Input, Matrices, Number, Output, Part, Product, Task, Triangular,
};
use oxirock_kernels::scalar::{Complex32, Complex64, bf16, f16};
use oxirock_runtime::cpu::with_threads;
use oxirock_runtime::testing::kernel_devices;
use oxirock_runtime::{Buffer, Device, Handle};

use super::engine::{Engine, Full};
use super::gpu;
use crate::common::simd::InstructionSet;

trait Whole: Input {
    fn whole(re: i8, im: i8) -> Self;
}

macro_rules! whole {
    ($($type:ty: $make:expr;)*) => {$(
        impl Whole for $type {
            fn whole(re: i8, im: i8) -> Self {
                ($make)(re, im)
            }
        }
    )*};
}
whole! {
    i8: |re, _| re;
    i32: |re, _| i32::from(re);
    f16: |re, _| f16::from(re);
    bf16: |re, _| bf16::from(re);
    f32: |re, _| f32::from(re);
    f64: |re, _| f64::from(re);
    Complex32: |re, im| Complex32::new(f32::from(re), f32::from(im));
    Complex64: |re, im| Complex64::new(f64::from(re), f64::from(im));
}

fn draw<T: Whole>(random: &mut Rng) -> T {
    T::whole(random.i8(-3..=3), random.i8(-3..=3))
}

/// A batch of random matrices with padding, on the host and on the device.
struct Operand<T: Whole> {
    host: Vec<T>,
    buffer: Buffer<u8>,
    view: Matrices<T>,
}

impl<T: Whole> Operand<T> {
    fn new(
        handle: &Handle,
        random: &mut Rng,
        [rows, columns, count]: [u64; 3],
        transposed: bool,
    ) -> Self {
        let [length, lines] = if transposed {
            [columns, rows]
        } else {
            [rows, columns]
        };
        // Half of the operands have every line aligned, which kernels take another path for.
        let (ld, start) = if random.bool() {
            (length.next_multiple_of(16), 16)
        } else {
            (length + random.u64(..3), 3)
        };
        let stride = ld * lines + start;
        let host: Vec<T> = (0..stride * count + start).map(|_| draw(random)).collect();
        // The others are aligned only as their type demands, which for a complex one is half its size.
        let lead = vec![0; if start == 16 { 0 } else { align_of::<T>() }];
        let buffer = handle
            .upload(&[&lead, bytemuck::cast_slice::<_, u8>(&host)].concat())
            .unwrap();
        let items =
            Items::new(buffer.address() + lead.len() as u64, stride as i64).shift(start as i64);
        Self {
            host,
            buffer,
            view: Matrices::new(items, ld as i64).transposed_if(transposed),
        }
    }

    /// What the device holds now.
    fn download(&self, handle: &Handle) -> Vec<T> {
        let bytes = handle.download(&self.buffer).unwrap();
        let elements = bytes[bytes.len() - size_of_val(&self.host[..])..].chunks(size_of::<T>());
        elements.map(bytemuck::pod_read_unaligned).collect()
    }

    fn index(&self, item: u64, row: u64, column: u64) -> usize {
        let Items { stride, offset, .. } = self.view.items;
        (offset + stride * item as i64 + self.view.offset(row as i64, column as i64)) as usize
    }

    fn at(&self, item: u64, row: u64, column: u64) -> T {
        self.host[self.index(item, row, column)]
    }
}

/// Has `run` compute a random product of this size, and checks all of the output's memory.
fn check_product<T: Whole<Sum: Whole>>(
    handle: &Handle,
    random: &mut Rng,
    size: [u64; 4],
    run: impl FnOnce(&Product<T>),
) {
    let [rows, columns, depth, count] = size;
    let [a_flip, b_flip, a_conj, b_conj] = [(); 4].map(|()| random.bool());
    let a = Operand::<T>::new(handle, random, [rows, depth, count], a_flip);
    let b = Operand::<T>::new(handle, random, [columns, depth, count], b_flip);
    let c = Operand::<T::Sum>::new(handle, random, [rows, columns, count], false);
    let (alpha, beta) = (
        T::Sum::whole(2, -1),
        if random.bool() {
            draw(random)
        } else {
            T::Sum::zero()
        },
    );
    let is_full = size_of::<T>() >= 4;
    let part = [Part::All, Part::All, Part::Lower, Part::Upper]
        [random.usize(..if is_full { 4 } else { 1 })];
    run(&Product {
        rows,
        columns,
        depth,
        count,
        a: Factor::general(a.view, a_conj),
        b: Factor::general(b.view, b_conj),
        output: Output {
            part,
            ..Output::new(c.view, Coefficient::host(alpha), Coefficient::host(beta))
        },
    });

    let mut expected = c.host.clone();
    for (item, i, j) in entries([rows, columns, count]) {
        if (part != Part::Lower || i >= j) && (part != Part::Upper || i <= j) {
            let term = |k| {
                a.at(item, i, k)
                    .to_sum()
                    .conj_if(a_conj)
                    .times(b.at(item, j, k).to_sum().conj_if(b_conj))
            };
            let sum = (0..depth).map(term).fold(T::Sum::zero(), Number::plus);
            expected[c.index(item, i, j)] = alpha.times(sum).plus(beta.times(c.at(item, i, j)));
        }
    }
    let (device, kind) = (handle.device(), T::TYPE);
    let case = format!("{kind:?} {size:?} {part:?}, transposed {a_flip} {b_flip}, on {device}");
    assert!(c.download(handle) == expected, "{case}");
}

fn entries([rows, columns, count]: [u64; 3]) -> impl Iterator<Item = (u64, u64, u64)> {
    (0..rows * columns * count).map(move |n| (n / rows / columns, n % rows, n / rows % columns))
}

fn every_tile_kernel<T: Whole<Sum: Whole> + gpu::Multiply>() {
    let mut random = Rng::with_seed(1);
    for device in kernel_devices() {
        let handle = Handle::new(&device);
        for choice in T::CHOICES {
            let tile = choice.tile;
            let [rows, columns, depth] = [tile.rows, tile.columns, tile.depth].map(u64::from);
            let rounds = if rows > 64 { 4 } else { 10 };
            for round in 0..rounds {
                let mut length = |tile: u64, most: u64| match round {
                    0 => tile * most,
                    _ => random.u64(1..=tile * most + 3),
                };
                let size = [
                    length(rows, 1),
                    length(columns, 1),
                    length(depth, 4),
                    length(1, 1 + 32 / rows),
                ];
                let slice_depth = tile.depth * if round % 3 == 2 { 2 } else { 5 };
                let plan = gpu::Plan {
                    choice,
                    slice_depth,
                };
                if plan.runs_on(&device) {
                    check_product(&handle, &mut random, size, |product| {
                        // SAFETY: the product's operands are alive until it has been checked.
                        unsafe { gpu::tiled(&handle, product, plan) }.unwrap()
                    });
                }
            }
        }
    }
}

#[test]
fn every_full_precision_tile_kernel_is_right() {
    every_tile_kernel::<f32>();
    every_tile_kernel::<f64>();
    every_tile_kernel::<Complex32>();
    every_tile_kernel::<Complex64>();
}

#[test]
fn every_narrow_tile_kernel_is_right() {
    every_tile_kernel::<f16>();
    every_tile_kernel::<bf16>();
    every_tile_kernel::<i8>();
}

/// Multiplies by a random triangle with a unit diagonal, then solves, which must undo it exactly.
fn check_triangular<T: Whole + Full>(handle: &Handle, random: &mut Rng) {
    let size @ [order, columns, count] = [random.u64(1..=32), random.u64(1..=40), 2];
    let [a_flip, x_flip, upper, conjugate] = [(); 4].map(|()| random.bool());
    let (a, x) = (
        Operand::<T>::new(handle, random, [order, order, count], a_flip),
        Operand::<T>::new(handle, random, size, x_flip),
    );
    let alpha = Coefficient::host(T::ONE);
    let run = |task| {
        let problem = Triangular {
            order,
            columns,
            count,
            a: a.view,
            b: x.view,
            x: x.view,
            alpha,
            task,
            upper,
            unit: true,
            conjugate,
        };
        // SAFETY: the operands are alive.
        unsafe { Engine::of(handle).triangular(&problem) }.unwrap();
        x.download(handle)
    };
    let mut expected = x.host.clone();
    for (item, i, j) in entries(size) {
        let terms = if upper { i + 1..order } else { 0..i };
        let terms = terms.map(|k| a.at(item, i, k).conj_if(conjugate) * x.at(item, k, j));
        expected[x.index(item, i, j)] = terms.fold(x.at(item, i, j), Number::plus);
    }
    assert!(
        run(Task::Multiply) == expected,
        "multiplying {:?} {size:?}",
        T::TYPE
    );
    assert!(run(Task::Solve) == x.host, "solving {:?} {size:?}", T::TYPE);
}

fn small_cpu_kernels<T: Whole + Full>() {
    let (handle, mut random) = (Handle::new(&Device::cpu()), Rng::with_seed(2));
    for _ in 0..150 {
        let size = [
            (random.u64(..70) >> random.u8(..4)) + 1,
            random.u64(1..=18),
            random.u64(..20),
            2,
        ];
        // SAFETY: the product's operands are alive until it has been checked.
        check_product::<T>(&handle, &mut random, size, |product| unsafe {
            Engine::of(&handle).multiply(product).unwrap()
        });
        check_triangular::<T>(&handle, &mut random);
    }
}

/// Products that are cut into slabs: by terms, and for the widest type by columns.
fn large_cpu_kernels<T: Whole + Full>() {
    let (handle, mut random) = (Handle::new(&Device::cpu()), Rng::with_seed(3));
    let sizes = [[131, 67, 1030, 1], [140, 259, 9, 1], [197, 197, 20, 1]];
    for size in [0, 1, 1, 1, 2, 2, 2, 2].map(|index| sizes[index]) {
        // SAFETY: the product's operands are alive until it has been checked.
        check_product::<T>(&handle, &mut random, size, |product| unsafe {
            with_threads(1, || Engine::of(&handle).multiply(product)).unwrap()
        });
    }
}

#[test]
fn every_instruction_set_is_right() {
    InstructionSet::with_each(|_| {
        small_cpu_kernels::<f32>();
        small_cpu_kernels::<f64>();
        small_cpu_kernels::<Complex32>();
        small_cpu_kernels::<Complex64>();
        large_cpu_kernels::<f32>();
        large_cpu_kernels::<Complex64>();
    });
}
