//! Moves a factor's tiles into shared memory.
//!
//! Threads follow whichever direction is contiguous in memory, one element each, so any alignment and
//! any transpose loads at the same speed, and all reach the same layout.

use super::{Core, Sum};
use crate::level3::tensor::instructions::copy_word;
use crate::level3::tiling::Share;
use crate::level3::{Factor, Input, Matrices, Number};
use crate::machine;

/// A staged tile: for each term, its rows side by side. If the core can read that, a factor whose terms
/// lie side by side in memory keeps them so.
#[derive(Clone, Copy)]
pub struct Layout {
    rows: u32,
    depth: u32,
    /// Elements between terms. The padding spreads the loader's stores and a core's loads over all banks.
    pitch: u32,
    keeps_order: bool,
    team: u32,
    /// Elements that fill all banks once.
    banks: u32,
}

impl Layout {
    pub const fn new<C: Core>(rows: u32) -> Self {
        assert!(C::TEAM.is_multiple_of(rows) && C::TEAM.is_multiple_of(C::DEPTH));
        assert!((rows * C::DEPTH).is_multiple_of(C::TEAM));
        assert!(rows * C::DEPTH / C::TEAM <= MOST_LOADS as u32);
        Self {
            rows,
            depth: C::DEPTH,
            pitch: rows + if size_of::<Sum<C>>() == 16 { 2 } else { 4 },
            keeps_order: C::READS_BY_TERMS,
            team: C::TEAM,
            banks: 128 / size_of::<Sum<C>>() as u32,
        }
    }

    /// Elements in the tile.
    pub const fn len(self) -> u32 {
        let [row_step, _] = self.steps(false);
        let (by_rows, by_terms) = (self.pitch * self.depth, self.rows * row_step);
        if by_terms > by_rows {
            by_terms
        } else {
            by_rows
        }
    }

    /// Elements between rows and between terms, for a factor whose rows are neighbours or else its terms.
    #[inline(always)]
    pub const fn steps(self, along_rows: bool) -> [u32; 2] {
        match self.keeps_order && !along_rows {
            true => [self.depth + 4, 1],
            false => [1, self.pitch],
        }
    }

    /// Elements before an entry.
    #[inline(always)]
    pub const fn offset(self, [row, term]: [u32; 2], along_rows: bool) -> u32 {
        let [row_step, term_step] = self.steps(along_rows);
        row * row_step + term * term_step
    }

    /// Elements that each member moves.
    #[inline(always)]
    fn loads(self) -> u32 {
        self.rows * self.depth / self.team
    }

    /// A member's first row and term, when neighbouring members take neighbouring rows or else terms.
    #[inline(always)]
    fn start(self, member: u32, along_rows: bool) -> [u32; 2] {
        let pad = self.pitch - self.rows;
        if along_rows {
            [member % self.rows, member / self.rows]
        } else if self.keeps_order || self.team < pad * self.depth {
            [member / self.depth, member % self.depth]
        } else {
            // Each group of `banks` members takes a run of terms from each of `pad` rows.
            let run = self.banks / pad;
            let row = member / run % pad + member / (pad * self.depth) * pad;
            let term = member % run + member / self.banks % (self.depth / run) * run;
            [row, term]
        }
    }

    /// The rows and terms from one of a member's elements to the next.
    #[inline(always)]
    fn stride(self, along_rows: bool) -> [u32; 2] {
        match along_rows {
            true => [0, self.team / self.rows],
            false => [self.team / self.depth, 0],
        }
    }
}

const MOST_LOADS: usize = 16;

/// How a team crosses a factor in memory. The host works this out, so it costs no registers.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Route {
    /// Bytes from one of a member's elements to the next.
    jump: i64,
    /// Bytes from the last of them to the first of the next step.
    turn: i64,
    /// Elements of the staged tile from one of them to the next.
    slots: u32,
    pub along_rows: bool,
}

impl Route {
    pub fn new<T>(matrices: &Matrices<T>, layout: Layout) -> Self {
        let along_rows = matrices.is_column_major();
        let [down, across] = layout.stride(along_rows).map(i64::from);
        let back = i64::from(layout.loads()) - 1;
        let bytes = |row, term| {
            matrices
                .offset(row, term)
                .wrapping_mul(size_of::<T>() as i64)
        };
        Self {
            jump: bytes(down, across),
            turn: bytes(-back * down, i64::from(layout.depth) - back * across),
            slots: layout.offset(layout.stride(along_rows), along_rows),
            along_rows,
        }
    }
}

/// One member's part in loading one general factor.
pub struct Loader<T> {
    layout: Layout,
    route: Route,
    conjugate: bool,
    /// Its first element of the coming step.
    next: *const T,
    /// How many of its elements of a step exist. They always come first.
    valid: u32,
    /// Its first element's place in the stage.
    slot: u32,
    held: [T; MOST_LOADS],
}

impl<T: Input> Loader<T> {
    /// Prepares to load the tile that starts at row `top` of a factor of `rows` rows.
    ///
    /// # Safety
    /// The share must lie in the factor, on this device, and the route be the factor's.
    #[inline(always)]
    pub unsafe fn new(
        factor: &Factor<T>,
        (layout, route): (Layout, Route),
        share: &Share,
        member: u32,
        [top, rows]: [u32; 2],
    ) -> Self {
        let [row, term] = layout.start(member, route.along_rows);
        let first = (factor.matrices).at((top + row).into(), (share.term + term).into());
        let rows_left = rows.saturating_sub(top + row);
        Self {
            layout,
            route,
            conjugate: factor.conjugate,
            // SAFETY: passed on to the caller.
            next: unsafe { first.items.get(share.item.into()) },
            valid: match route.along_rows {
                true => rows_left.min(1) * layout.loads(),
                false => rows_left.div_ceil(layout.stride(false)[0]),
            },
            slot: layout.offset([row, term], route.along_rows),
            held: [T::zeroed(); MOST_LOADS],
        }
    }

    /// Says that the coming step has only `terms` terms, and that no later one has any.
    #[inline]
    pub fn end_after(&mut self, terms: u32) {
        let first = match self.layout.keeps_order && !self.route.along_rows {
            true => self.slot % self.layout.steps(false)[0],
            false => self.slot / self.layout.pitch,
        };
        let terms_left = terms.saturating_sub(first);
        self.valid = self.valid.min(match self.route.along_rows {
            true => terms_left.div_ceil(self.layout.stride(true)[1]),
            false => terms_left.min(1) * self.layout.loads(),
        });
        self.held = [T::zeroed(); MOST_LOADS];
    }

    /// Starts loading the next step.
    ///
    /// # Safety
    /// As [`new`](Self::new). The step's terms must exist, up to any [end](Self::end_after).
    #[inline]
    pub unsafe fn fetch(&mut self) {
        let loads = self.layout.loads();
        unroll!(i in MOST_LOADS => if (i as u32) < loads {
            if (i as u32) < self.valid {
                // SAFETY: the element exists.
                self.held[i] = unsafe { self.next.read() };
            }
            self.pass(i as u32);
        });
    }

    /// Moves on from the member's `i`th element of a step.
    #[inline(always)]
    fn pass(&mut self, i: u32) {
        let Route { jump, turn, .. } = self.route;
        let bytes = if i + 1 < self.layout.loads() {
            jump
        } else {
            turn
        };
        self.next = self.next.wrapping_byte_offset(bytes as isize);
    }

    /// If `is_wanted`, starts copying one of the next step's `parts` straight to the tile at the shared
    /// address `tile`, with zeros beyond the factor's edges. Nothing is conjugated.
    ///
    /// # Safety
    /// As [`fetch`](Self::fetch) and [`stage`](Self::stage), and the parts must come in order.
    #[inline]
    pub unsafe fn copy(&mut self, tile: u32, [part, parts]: [u32; 2], is_wanted: bool) {
        let (loads, size) = (self.layout.loads(), size_of::<T>() as u32);
        let copy = |bytes: u32| match bytes {
            4 => copy_word::<4>,
            8 => copy_word::<8>,
            _ => copy_word::<16>,
        };
        // A complex number may be aligned only as its parts are.
        let in_halves = T::TYPE.is_complex() && !(self.next.addr() as u32).is_multiple_of(size);
        unroll!(i in MOST_LOADS => if i as u32 * parts / loads == part {
            let target = tile + (self.slot + i as u32 * self.route.slots) * size;
            let (source, exists) = (self.next.cast::<u8>(), (i as u32) < self.valid);
            // SAFETY: only elements that exist are read, and the members' slots tile the layout.
            unsafe {
                copy(size)(target, source, exists, is_wanted & !in_halves);
                unroll!(half in 2 => if T::TYPE.is_complex() {
                    let skip = half as u32 * size / 2;
                    let source = source.wrapping_add(skip as usize);
                    copy(size / 2)(target + skip, source, exists, is_wanted & in_halves);
                });
            }
            self.pass(i as u32);
            // One running address takes fewer instructions than the several that LLVM would derive.
            self.next = machine::opaque(self.next);
        });
    }

    /// Stores the step that was fetched last, with zeros beyond the factor's edges.
    ///
    /// # Safety
    /// `tile` must have room for the layout, and nobody may be reading it.
    #[inline]
    pub unsafe fn stage(&self, tile: *mut T::Sum) {
        let store = |along_rows: bool| {
            unroll!(i in MOST_LOADS => if (i as u32) < self.layout.loads() {
                let value = self.held[i].to_sum().conj_if(self.conjugate);
                let jump = self.layout.offset(self.layout.stride(along_rows), along_rows) as usize;
                // SAFETY: the members' slots tile the layout.
                unsafe { tile.add(self.slot as usize).add(i * jump).write(value) };
            });
        };
        // Each branch has constant offsets.
        match self.route.along_rows {
            true => store(true),
            false => store(false),
        }
    }
}
