//! One description for full, banded and packed matrices.

use core::ops::Range;

use crate::machine::opaque;

/// Which entries a column-major matrix stores, and where.
///
/// Entry `(i, j)` is stored when `i − j` is in `least..=greatest`. It lies at offset
/// `origin + i + step·j + curve·j(j + 1)/2`, where `curve` is ±1 for a packed triangle and else 0.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// Rows in the matrix.
    pub rows: i64,
    /// Columns in the matrix.
    pub columns: i64,
    /// The least `row − column` of a stored entry.
    pub least: i64,
    /// The greatest `row − column` of a stored entry.
    pub greatest: i64,
    origin: i64,
    step: i64,
    curve: i64,
}

impl Layout {
    /// Every entry, with columns `ld` elements apart.
    #[inline]
    pub fn full(rows: i64, columns: i64, ld: i64) -> Self {
        Self {
            rows,
            columns,
            least: -columns,
            greatest: rows,
            origin: 0,
            step: ld,
            curve: 0,
        }
    }

    /// BLAS's band storage, with `below` subdiagonals and `above` superdiagonals.
    #[inline]
    pub fn banded(rows: i64, columns: i64, below: i64, above: i64, ld: i64) -> Self {
        Self {
            least: -above.min(columns),
            greatest: below.min(rows),
            origin: above,
            ..Self::full(rows, columns, ld - 1)
        }
    }

    /// BLAS's packed storage of a triangle.
    #[inline]
    pub fn packed(order: i64, upper: bool) -> Self {
        let (step, curve) = if upper { (0, 1) } else { (order, -1) };
        Self {
            curve,
            ..Self::full(order, order, step).triangle(upper)
        }
    }

    /// Only the upper or the lower triangle, with the diagonal.
    #[inline]
    pub fn triangle(mut self, upper: bool) -> Self {
        *if upper {
            &mut self.greatest
        } else {
            &mut self.least
        } = 0;
        self
    }

    /// Only what is strictly above, or strictly below, the diagonal.
    #[inline]
    pub fn strict_triangle(self, upper: bool) -> Self {
        match upper {
            true => Self {
                greatest: -1,
                ..self
            },
            false => Self { least: 1, ..self },
        }
    }

    /// The block of these rows and columns, as a matrix of its own at the same address.
    #[inline]
    pub fn block(&self, rows: Range<i64>, columns: Range<i64>) -> Self {
        let shift = rows.start - columns.start;
        Self {
            rows: rows.end - rows.start,
            columns: columns.end - columns.start,
            least: self.least - shift,
            greatest: self.greatest - shift,
            origin: self.offset(rows.start, columns.start),
            step: self.step.wrapping_add(self.curve * columns.start),
            curve: self.curve,
        }
    }

    /// Elements from the matrix's address to an entry, whether stored or not.
    #[inline(always)]
    pub fn offset(&self, row: i64, column: i64) -> i64 {
        let triangular = column.wrapping_mul(column + 1) >> 1;
        (self.origin.wrapping_add(row))
            .wrapping_add(self.step.wrapping_mul(column))
            .wrapping_add(self.curve.wrapping_mul(triangular))
    }

    /// Where an entry of the matrix at `matrix` lies, whether stored or not.
    #[inline(always)]
    pub fn entry<T>(&self, matrix: *mut T, row: i64, column: i64) -> *mut T {
        matrix.wrapping_offset(self.offset(row, column) as isize)
    }

    /// The rows in which some of these columns, at least one, store an entry. It may be empty.
    #[inline(always)]
    pub fn rows_of(&self, columns: Range<i64>) -> Range<i64> {
        (columns.start + self.least).max(0)..(columns.end + self.greatest).min(self.rows)
    }

    /// The columns in which some of these rows, at least one, store an entry. It may be empty.
    #[inline(always)]
    pub fn columns_of(&self, rows: Range<i64>) -> Range<i64> {
        (rows.start - self.greatest).max(0)..(rows.end - self.least).min(self.columns)
    }

    /// Whether an entry is stored. Neither index may be negative.
    #[inline(always)]
    pub fn stores(&self, row: i64, column: i64) -> bool {
        column < self.columns && self.rows_of(column..column + 1).contains(&row)
    }

    /// Whether every entry is stored.
    #[inline(always)]
    pub fn is_rectangle(&self) -> bool {
        self.least <= 1 - self.columns && self.greatest >= self.rows - 1
    }

    /// How many diagonals are stored.
    #[inline(always)]
    pub fn diagonals(&self) -> i64 {
        self.greatest - self.least + 1
    }

    /// A walk along a row from an entry, towards later columns or, if `backward`, earlier ones.
    #[inline(always)]
    pub fn along_row<T>(&self, matrix: *mut T, row: i64, column: i64, backward: bool) -> Walk<T> {
        let behind = self.step.wrapping_add(self.curve * column);
        let step = match backward {
            true => behind.wrapping_neg(),
            false => behind.wrapping_add(self.curve),
        };
        Walk {
            curve: self.curve * size_of::<T>() as i64,
            ..Walk::straight(self.entry(matrix, row, column), step)
        }
    }

    /// A walk down the diagonal from one of its entries.
    #[inline(always)]
    pub fn along_diagonal<T>(&self, matrix: *mut T, index: i64) -> Walk<T> {
        let mut walk = self.along_row(matrix, index, index, false);
        walk.step = walk.step.wrapping_add(size_of::<T>() as i64);
        walk
    }

    /// The stored entries from a corner on, in columns before `column_end`.
    #[inline(always)]
    pub fn patch(&self, row: i64, column: i64, column_end: i64) -> Patch {
        let near = |distance: i64| distance.clamp(-Patch::REACH, Patch::REACH) as i32;
        Patch {
            rows: near(self.rows - row),
            columns: near(column_end - column),
            least: near(self.least - (row - column)),
            greatest: near(self.greatest - (row - column)),
        }
    }
}

/// The addresses of successive elements of a vector, a column or a row.
#[derive(Clone, Copy, Debug)]
pub struct Walk<T> {
    entry: *mut T,
    /// Bytes to the next element.
    step: i64,
    /// Bytes by which each step exceeds the last.
    curve: i64,
}

impl<T> Walk<T> {
    /// A walk in equal steps.
    #[inline(always)]
    pub fn straight(entry: *mut T, step: i64) -> Self {
        Self {
            entry,
            step: step.wrapping_mul(size_of::<T>() as i64),
            curve: 0,
        }
    }

    /// A walk that was made in a matrix at address zero, moved to `matrix`.
    #[inline(always)]
    pub fn rebased(self, matrix: *mut T) -> Self {
        Self {
            entry: matrix.wrapping_byte_add(self.entry.addr()),
            ..self
        }
    }

    /// Returns the present address and moves on.
    #[inline(always)]
    pub fn advance(&mut self) -> *mut T {
        let entry = self.entry;
        // Otherwise the compiler works out every step ahead of the loop, and runs out of registers.
        self.step = opaque(self.step);
        self.entry = entry.wrapping_byte_offset(self.step as isize);
        self.step = self.step.wrapping_add(self.curve);
        entry
    }
}

/// The stored entries near one corner, counted from that corner in 32-bit arithmetic.
#[derive(Clone, Copy, Debug)]
pub struct Patch {
    rows: i32,
    columns: i32,
    least: i32,
    greatest: i32,
}

impl Patch {
    /// Further than any patch extends.
    const REACH: i64 = 1 << 20;

    /// Whether all of the first `rows × columns` entries are stored.
    #[inline(always)]
    pub fn is_full(&self, rows: u32, columns: usize) -> bool {
        let (rows, columns) = (rows as i32, columns as i32);
        (self.rows >= rows)
            & (self.columns >= columns)
            & (self.least <= 1 - columns)
            & (self.greatest >= rows - 1)
    }

    /// One bit for each of the first `columns`, at most 32, in which `row` stores an entry.
    #[inline(always)]
    pub fn mask(&self, row: u32, columns: usize) -> u32 {
        let before = |column: i32| ((1u64 << column.max(0).min(columns as i32)) - 1) as u32;
        let row = row as i32;
        let stored =
            before((row - self.least + 1).min(self.columns)) & !before(row - self.greatest);
        if row < self.rows { stored } else { 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::Layout;

    fn offsets(layout: Layout) -> Vec<i64> {
        let column = |j| layout.rows_of(j..j + 1).map(move |i| layout.offset(i, j));
        (0..layout.columns).flat_map(column).collect()
    }

    #[test]
    fn entries_lie_where_blas_puts_them() {
        assert_eq!(offsets(Layout::full(2, 2, 3)), [0, 1, 3, 4]);
        assert_eq!(offsets(Layout::full(2, 2, 3).triangle(false)), [0, 1, 4]);
        assert_eq!(
            offsets(Layout::banded(3, 3, 1, 1, 4)),
            [1, 2, 4, 5, 6, 8, 9]
        );
        for upper in [false, true] {
            assert_eq!(offsets(Layout::packed(3, upper)), [0, 1, 2, 3, 4, 5]);
        }
    }

    #[test]
    fn a_block_keeps_its_entries_in_place() {
        assert_eq!(
            offsets(Layout::packed(4, true).block(1..3, 1..4)),
            [2, 4, 5, 7, 8]
        );
        assert_eq!(
            offsets(Layout::packed(4, false).block(2..4, 1..4)),
            [5, 6, 7, 8, 9]
        );
    }
}
