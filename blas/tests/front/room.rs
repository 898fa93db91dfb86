//! The CPU's working memory comes from the handle's allocator, before any result is written.

#![cfg(all(feature = "level2", feature = "level3"))]

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use oxirock_blas::enums::Side;
use oxirock_blas::runtime::{Allocator, Workspace, cpu};
use oxirock_blas::{Blas, Device, Matrix, Result, Shape};
use oxirock_status::{Code, ensure};

const ORDER: usize = 600;

struct Watched {
    device: Device,
    refuses: AtomicBool,
    live: AtomicUsize,
}

// SAFETY: every block comes from the device's pool, and goes back to it.
unsafe impl Allocator for Watched {
    fn device(&self) -> &Device {
        &self.device
    }

    fn allocate(&self, bytes: usize) -> Result<u64> {
        ensure!(
            !self.refuses.load(Relaxed),
            Code::ResourceExhausted,
            "no room"
        );
        let address = self.device.pool().allocate(bytes)?;
        // SAFETY: the block is this much host memory. All ones are NaNs, which would show in results.
        unsafe { (address as *mut u8).write_bytes(u8::MAX, bytes) };
        self.live.fetch_add(1, Relaxed);
        Ok(address)
    }

    unsafe fn free(&self, address: u64, bytes: usize) {
        self.live.fetch_sub(1, Relaxed);
        // SAFETY: the caller returns a block that `allocate` took from this pool.
        unsafe { self.device.pool().free(address, bytes) }
    }
}

/// Runs `call` on a square matrix of ones and an output of ones, whose entry `i` must become `entry(i)`.
fn check(
    length: usize,
    entry: fn(usize) -> usize,
    call: fn(&Blas, &[f32], &mut [f32]) -> Result<()>,
) {
    let ones = vec![1.0; ORDER * ORDER];
    for workspace in [Workspace::Managed, Workspace::Fixed(256)] {
        let allocator = Arc::new(Watched {
            device: Device::cpu(),
            refuses: false.into(),
            live: 0.into(),
        });
        let mut blas = Blas::new(&allocator.device).unwrap();
        blas.set_allocator(allocator.clone()).unwrap();
        // SAFETY: no memory is borrowed.
        unsafe { blas.set_workspace(workspace) }.unwrap();
        let mut output = ones[..length].to_vec();
        let run = |output: &mut [f32]| cpu::with_threads(3, || call(&blas, &ones, output));

        allocator.refuses.store(true, Relaxed);
        assert_eq!(
            run(&mut output).unwrap_err().code(),
            Code::ResourceExhausted
        );
        assert!(output == ones[..length]);
        allocator.refuses.store(false, Relaxed);
        run(&mut output).unwrap();
        assert!(output.into_iter().eq((0..length).map(|i| entry(i) as f32)));
        drop(blas);
        assert_eq!(allocator.live.load(Relaxed), 0);
    }
}

#[test]
fn level2_takes_it_from_the_allocator() {
    check(
        ORDER,
        |_| ORDER,
        |blas, ones, y| {
            let a = Matrix::new(ORDER, ORDER).view(ones)?;
            blas.symv(1.0, a.lower(), &ones[..ORDER], 0.0, y)
        },
    );
    check(
        ORDER,
        |i| i + 1,
        |blas, ones, x| blas.trmv(Matrix::new(ORDER, ORDER).view(ones)?.lower(), x),
    );
}

#[test]
fn level3_takes_it_from_the_allocator() {
    check(
        25,
        |_| 5,
        |blas, ones, c| {
            let shape = Matrix::new(5, 5);
            blas.gemm(
                1.0,
                shape.view(ones)?.t(),
                shape.view(ones)?,
                0.0,
                shape.view_mut(c)?,
            )
        },
    );
    check(
        3 * ORDER,
        |i| usize::from(i % ORDER == 0),
        |blas, ones, b| {
            let a = Matrix::new(ORDER, ORDER).view(ones)?;
            blas.trsm(
                Side::LEFT,
                1.0,
                a.lower(),
                Matrix::new(ORDER, 3).view_mut(b)?,
            )
        },
    );
}
