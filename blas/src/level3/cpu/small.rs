//! Small products, straight from the caller's memory. The loop over the batch is inside the kernel.

#![allow(
    clippy::needless_range_loop,
    reason = "the indices address several register arrays"
)]

use std::ops::Range;

use oxirock_kernels::level3::{Factor, Part, Product};
use oxirock_kernels::scalar::Field;

use super::Dense;
use super::ahead::Ahead;
use super::stage::{STAGE_BYTES, stage};
use super::vector::{Job, Vector, Vectorized, parts};
use crate::common::room::Room;
use crate::common::simd::prefetch;

/// Bytes of operands that stay in the first-level cache from one pass over them to the next.
const CHUNK_BYTES: u64 = 20 * 1024;
/// A longer sum is a slice of a large product, whose output is unlikely to be in the cache.
const DEEP: u64 = 128;

/// Computes a product whose left factor fits the cache.
///
/// # Safety
/// The product must be valid in host memory, with host weights, and `room` be this thread's.
pub unsafe fn multiply<T: Dense>(product: &Product<T>, room: Room) {
    // SAFETY: passed on to the caller.
    unsafe { T::Real::dispatch(product.rows as usize * parts::<T>(), Batch(product, room)) }
}

/// Whether the left factor is copied before use.
#[inline]
fn stages_a<T: Dense>(product: &Product<T>) -> bool {
    let step = product.a.matrices.column_step;
    // Columns that lie a multiple of 1 KiB apart evict each other before the next panel reads them.
    let is_crowded = step % (1024 / size_of::<T>() as i64) == 0 && step > 0;
    product.a.matrices.row_step != 1
        || !product.a.is_general()
        || is_crowded && product.columns >= 16 && product.depth >= 16
}

/// The working memory for any block of a product.
#[inline]
pub fn room<T: Dense>(product: &Product<T>) -> u64 {
    match stages_a(product) || !product.b.is_general() {
        true => STAGE_BYTES,
        false => 0,
    }
}

struct Batch<'a, T: Dense>(&'a Product<T>, Room);

/// Some items of a product, which the kernels pass over while they are in the cache.
struct Chunk<'a, T: Dense> {
    product: &'a Product<T>,
    items: Range<u64>,
    ahead: Option<&'a Ahead<T>>,
}

impl<T: Dense> Job<T::Real> for Batch<'_, T> {
    unsafe fn run<V: Vector<Real = T::Real>>(self) {
        let Self(product, room) = self;
        let Product {
            rows,
            columns,
            depth,
            count,
            a,
            b,
            output,
        } = product;
        let (rows, columns, depth, count) = (*rows, *columns, *depth, *count);
        let bytes = (rows * depth + columns * depth + rows * columns) * size_of::<T>() as u64;
        let mut length = if count == 1 {
            1
        } else {
            (CHUNK_BYTES / bytes).max(1)
        };
        let operands = [
            (a.matrices, [rows, depth]),
            (b.matrices, [columns, depth]),
            (output.d, [rows, columns]),
        ];
        let ahead = Ahead::new(operands, count, rows * columns, CHUNK_BYTES);
        let stages_a = stages_a(product);
        let is_direct = !stages_a && b.is_general() && !output.hermitian;
        let mut items = 0..0;
        while items.end < count {
            items = items.end..count.min(items.end + length);
            // SAFETY: passed on to the caller; nothing else uses the room.
            unsafe {
                if is_direct {
                    let chunk = Chunk {
                        product,
                        items: items.clone(),
                        ahead: ahead.as_ref(),
                    };
                    // A single pass has nothing to keep in the cache.
                    if strips::<T, V>(&chunk) == 1 {
                        length = count;
                    }
                    continue;
                }
                let (mut part, mut room) = (product.items(items.clone()), room);
                if stages_a {
                    stage(&mut part.a, [rows, depth, part.count], &mut room);
                }
                if !b.is_general() {
                    stage(&mut part.b, [columns, depth, part.count], &mut room);
                }
                if output.beta.get() != T::ZERO {
                    make_diagonal_real(&part);
                }
                let ahead = ahead.map(|ahead| ahead.counted_from(items.start));
                strips::<T, V>(&Chunk {
                    product: &part,
                    items: 0..part.count,
                    ahead: ahead.as_ref(),
                });
                make_diagonal_real(&part);
            }
        }
    }
}

/// Zeroes the imaginary parts on a Hermitian output's diagonal.
#[inline]
unsafe fn make_diagonal_real<T: Dense>(product: &Product<T>) {
    let output = &product.output;
    if !(T::TYPE.is_complex() && output.hermitian) {
        return;
    }
    let rows = (-output.diagonal).max(0)
        ..(product.rows as i64).min(product.columns as i64 - output.diagonal);
    for item in 0..product.count {
        for row in rows.clone() {
            // SAFETY: the entry is inside the output.
            unsafe {
                let entry = output
                    .d
                    .at(row as u64, (row + output.diagonal) as u64)
                    .items
                    .get(item);
                *entry = T::from_real((*entry).re());
            }
        }
    }
}

/// The part of the output that one call of a kernel fills, in every item.
#[derive(Clone, Copy)]
struct Strip {
    row: usize,
    rows: usize,
    column: usize,
    panels: usize,
}

/// Cuts a chunk into strips of a few registers' rows, and returns the number of passes over it.
unsafe fn strips<T: Dense, V: Vector<Real = T::Real>>(chunk: &Chunk<'_, T>) -> usize {
    let (all_rows, side) = (chunk.product.rows as usize, V::LANES / parts::<T>());
    let most = const { most_height::<T, V>() };
    let (mut row, mut passes) = (0, 0);
    while row < all_rows {
        // The last two strips share their registers evenly, and a part-filled one is not left alone.
        let height = match (all_rows - row).div_ceil(side) {
            left if left <= most => left,
            left => most.min(left / 2),
        };
        let rows = (all_rows - row).min(height * side);
        macro_rules! heights {
            ($($height:literal)*) => {$(
                if const { $height <= most_height::<T, V>() } {
                    if height == $height {
                        // SAFETY: passed on to the caller.
                        passes += unsafe { panels::<T, V, $height>(chunk, row, rows) };
                    }
                }
            )*};
        }
        heights!(1 2 3 4);
        row += rows;
    }
    passes
}

/// The most rows in a strip, with AVX-512.
pub const fn avx512_strip_rows<T: Field>() -> u64 {
    ((5 - parts::<T>()) * 64 / size_of::<T>()) as u64
}

/// The most registers in a strip's column.
const fn most_height<T: Field, V: Vector>() -> usize {
    match (V::IS_WIDEST, V::REGISTERS) {
        (false, _) => 1,
        (true, 32) => 5 - parts::<T>(),
        (true, _) => 2,
    }
}

/// Whether there is a kernel for panels of this width. Its sums must leave some registers free.
const fn has_kernel<T: Field, V: Vector>(height: usize, width: usize) -> bool {
    let most = V::REGISTERS * 3 / 4 / (height * parts::<T>());
    width <= most && (width != 3 || most == 3 || height == 1)
}

/// Cuts a strip into panels of a few columns, and returns the number of passes over the chunk.
unsafe fn panels<T: Dense, V: Vector<Real = T::Real>, const HEIGHT: usize>(
    chunk: &Chunk<'_, T>,
    row: usize,
    rows: usize,
) -> usize {
    let columns = chunk.product.columns as usize;
    let (mut column, mut passes) = (0, 0);
    macro_rules! widths {
        ($($width:literal)*) => {$(
            if const { has_kernel::<T, V>(HEIGHT, $width) } {
                // One pass of a slightly narrower kernel beats two.
                let prefers_six = $width == 8 && !columns.is_multiple_of(8) && columns.is_multiple_of(6);
                let panels = (columns - column) / $width;
                if panels > 0 && !prefers_six {
                    let strip = Strip { row, rows, column, panels };
                    // SAFETY: passed on to the caller.
                    unsafe { V::enable(inlined!(|| kernel::<T, V, HEIGHT, $width>(chunk, strip))) };
                    column += panels * $width;
                    passes += 1;
                }
            }
        )*};
    }
    widths!(8 6 4 3 2 1);
    debug_assert_eq!(column, columns);
    passes
}

/// Where the `HEIGHT` registers of a strip's column lie. The last may have too few rows to fill it:
/// then it is masked or, where masks cost, moved up to overlap the one before.
#[derive(Clone, Copy)]
struct Column<V: Vector, const HEIGHT: usize> {
    lanes: usize,
    last: V::Mask,
}

impl<V: Vector, const HEIGHT: usize> Column<V, HEIGHT> {
    const OVERLAPS: bool = HEIGHT > 1 && !V::HAS_CHEAP_MASKS;

    #[inline(always)]
    unsafe fn new(lanes: usize) -> Self {
        // SAFETY: passed on to the caller.
        let last = unsafe { V::mask(0..lanes - (HEIGHT - 1) * V::LANES) };
        Self { lanes, last }
    }

    /// A register's first lane.
    #[inline(always)]
    fn start(&self, i: usize) -> usize {
        match Self::OVERLAPS && i == HEIGHT - 1 {
            true => self.lanes - V::LANES,
            false => i * V::LANES,
        }
    }

    #[inline(always)]
    fn mask(&self, i: usize) -> Option<V::Mask> {
        (!Self::OVERLAPS && i == HEIGHT - 1).then_some(self.last)
    }
}

/// Fills a strip, a panel of `HEIGHT × WIDTH` registers at a time.
#[inline(always)]
unsafe fn kernel<T: Dense, V: Vector<Real = T::Real>, const HEIGHT: usize, const WIDTH: usize>(
    chunk: &Chunk<'_, T>,
    strip: Strip,
) {
    let Product { a, b, output, .. } = chunk.product;
    let (columns, depth) = (chunk.product.columns as usize, chunk.product.depth);
    let (top, left) = (strip.row as u64, strip.column as u64);
    // Copies, which no store through the output's pointers can change.
    let factors = [
        Factor {
            matrices: a.matrices.at(top, 0),
            ..*a
        },
        Factor {
            matrices: b.matrices.at(left, 0),
            ..*b
        },
    ];
    let (d, side) = (output.d.at(top, left), V::LANES / parts::<T>());
    // SAFETY: the strip is inside the product, and masks cut off the rows beyond it.
    unsafe {
        let (alpha, beta) = (output.alpha.get(), output.beta.get());
        let is_whole = output.part == Part::All;
        let shape = Column::<V, HEIGHT>::new(strip.rows * parts::<T>());
        let whole = inlined!(|_: usize, i: usize| shape.mask(i));
        let is_plain = is_whole && beta == T::ZERO && chunk.ahead.is_none();
        // With so little arithmetic, the general loop's bookkeeping would take most of the time.
        if const { HEIGHT == 1 && WIDTH <= 4 } && strip.panels == 1 && is_plain {
            for item in chunk.items.clone() {
                let items =
                    [&factors[0], &factors[1]].map(|factor| factor.matrices.items.get(item));
                let sums = sum::<T, V, HEIGHT, WIDTH>(&factors, items, depth, alpha, shape);
                store(sums, shape, None, (d.items.get(item), d.column_step), whole);
            }
            return;
        }
        for item in chunk.items.clone() {
            let (a_item, mut b_panel) = (
                factors[0].matrices.items.get(item),
                factors[1].matrices.items.get(item),
            );
            let mut d_panel = d.items.get(item);
            for panel in 0..strip.panels {
                let column = strip.column + panel * WIDTH;
                if let Some(ahead) = chunk.ahead {
                    ahead.fetch(
                        item,
                        strip.row * columns + column * strip.rows,
                        WIDTH * strip.rows,
                    );
                }
                if is_whole
                    || output.touches(
                        top..top + strip.rows as u64,
                        column as u64..(column + WIDTH) as u64,
                    )
                {
                    if depth > DEEP {
                        for j in 0..WIDTH as isize {
                            let column = d_panel.wrapping_offset(j * d.column_step as isize);
                            for i in 0..HEIGHT {
                                prefetch(column.wrapping_add(i * side));
                            }
                            prefetch(column.wrapping_add(strip.rows - 1));
                        }
                    }
                    let sums = sum::<T, V, HEIGHT, WIDTH>(
                        &factors,
                        [a_item, b_panel],
                        depth,
                        alpha,
                        shape,
                    );
                    let c = (beta != T::ZERO).then(inlined!(|| {
                        (
                            output.c.at(top, column as u64).items.get(item),
                            output.c.column_step,
                            beta,
                        )
                    }));
                    let d = (d_panel, d.column_step);
                    let triangle = inlined!(|j: usize, i: usize| {
                        let rows =
                            output.rows_of((column + j) as u32, (strip.row + strip.rows) as u32);
                        let first = (strip.row + shape.start(i) / parts::<T>()) as i32;
                        let lane =
                            |row: i32| (row - first).clamp(0, side as i32) as usize * parts::<T>();
                        Some(V::mask(lane(rows.start)..lane(rows.end)))
                    });
                    match c {
                        None if is_whole => store(sums, shape, None, d, whole),
                        Some(_) if is_whole => store(sums, shape, c, d, whole),
                        _ => store(sums, shape, c, d, triangle),
                    }
                }
                b_panel =
                    b_panel.wrapping_offset(WIDTH as isize * factors[1].matrices.row_step as isize);
                d_panel = d_panel.wrapping_offset(WIDTH as isize * d.column_step as isize);
            }
        }
    }
}

/// Writes a panel at `d`, plus beta times that at `c`. Each comes with its column step.
#[inline(always)]
unsafe fn store<T: Dense, V: Vector<Real = T::Real>, const HEIGHT: usize, const WIDTH: usize>(
    sums: [[V; HEIGHT]; WIDTH],
    shape: Column<V, HEIGHT>,
    c: Option<(*mut T, i64, T)>,
    (d, d_step): (*mut T, i64),
    mask: impl Fn(usize, usize) -> Option<V::Mask>,
) {
    for j in 0..WIDTH {
        let place = |first: *mut T, step: i64, i: usize| {
            let column = first.wrapping_offset(j as isize * step as isize);
            column.cast::<T::Real>().wrapping_add(shape.start(i))
        };
        let mut results = sums[j];
        // SAFETY: passed on to the caller.
        unsafe {
            // All loads come first, since registers may overlap and `c` be `d`.
            if let Some((c, c_step, beta)) = c {
                for i in 0..HEIGHT {
                    let old = load::<V>(place(c, c_step, i), mask(j, i));
                    results[i] = old.times(beta).fma(V::splat(T::Real::ONE), results[i]);
                }
            }
            for i in 0..HEIGHT {
                match mask(j, i) {
                    Some(mask) => results[i].store_masked(place(d, d_step, i), mask),
                    None => place(d, d_step, i).cast::<V>().write_unaligned(results[i]),
                }
            }
        }
    }
}

#[inline(always)]
unsafe fn load<V: Vector>(source: *const V::Real, mask: Option<V::Mask>) -> V {
    // SAFETY: passed on to the caller.
    unsafe {
        match mask {
            Some(mask) => V::load_masked(source, mask),
            None => source.cast::<V>().read_unaligned(),
        }
    }
}

/// One panel's sums, times alpha. A complex panel is summed against the right factor's real and
/// imaginary parts apart, so that the inner loop shuffles nothing.
#[inline(always)]
unsafe fn sum<T: Dense, V: Vector<Real = T::Real>, const HEIGHT: usize, const WIDTH: usize>(
    [a, b]: &[Factor<T>; 2],
    [mut left, mut right]: [*mut T; 2],
    depth: u64,
    alpha: T,
    shape: Column<V, HEIGHT>,
) -> [[V; HEIGHT]; WIDTH] {
    let mut sums = [[[V::zeroed(); HEIGHT]; WIDTH]; 2];
    // SAFETY: passed on to the caller.
    unsafe {
        for _ in 0..depth {
            let mut column = [V::zeroed(); HEIGHT];
            for (i, rows) in column.iter_mut().enumerate() {
                *rows = load(left.cast::<T::Real>().add(shape.start(i)), shape.mask(i));
            }
            for j in 0..WIDTH {
                let entry = right
                    .offset(j as isize * b.matrices.row_step as isize)
                    .cast::<T::Real>();
                for part in 0..parts::<T>() {
                    let factor = V::splat(*entry.add(part));
                    for i in 0..HEIGHT {
                        sums[part][j][i] = column[i].fma(factor, sums[part][j][i]);
                    }
                }
            }
            left = left.wrapping_offset(a.matrices.column_step as isize);
            right = right.wrapping_offset(b.matrices.column_step as isize);
        }
        let [mut direct, crossed] = sums;
        if T::TYPE.is_complex() {
            let one = T::Real::ONE;
            let sign = |negative| if negative { -one } else { one };
            let direct_signs = V::pairs(one, sign(a.conjugate));
            let crossed_signs = V::pairs(sign(a.conjugate == b.conjugate), sign(b.conjugate));
            for j in 0..WIDTH {
                for i in 0..HEIGHT {
                    let crossed = crossed[j][i].swap_pairs().mul(crossed_signs);
                    direct[j][i] = direct[j][i].fma(direct_signs, crossed);
                }
            }
        }
        if alpha != T::ONE {
            for j in 0..WIDTH {
                for i in 0..HEIGHT {
                    direct[j][i] = direct[j][i].times(alpha);
                }
            }
        }
        direct
    }
}
