//! Triangular problems that fit shared memory: a thread substitutes down each column.

use super::{Listed, Lookahead, Matrices, Number, Task, Triangular, is_usable};
use crate::scalar::Field;
use crate::{Divisor, Kernel, Module, load_pack, machine, store_pack};

/// Rows that a thread works on at once.
const BLOCK: usize = 4;
const THREADS: u32 = 128;

/// Computes a [`Triangular`] problem. Each team takes one item's triangle and some of its columns.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Substitution<T> {
    problem: Triangular<T>,
    /// Teams for each item.
    chunks: Divisor,
    /// Columns for each team: a power of two.
    width: u32,
    /// Threads in a team: a power of two, and no fewer than its rows or columns.
    team: u32,
    /// Elements between staged columns.
    pitch: u32,
    /// Elements of shared memory for each team.
    room: u32,
    lookahead: Lookahead,
}

impl<T: Field> Substitution<T> {
    /// The most columns that a team takes, and so the largest order that it can invert.
    pub const MOST_COLUMNS: u64 = 32;
    /// The largest order, for which a block needs under 64 KiB of shared memory.
    pub const MOST_ORDER: u64 = if size_of::<T>() == 16 { 32 } else { 64 };

    /// Plans a problem that needs fewer than 2³⁰ teams, for a device that `blocks` blocks keep busy.
    pub fn new(problem: Triangular<T>, blocks: u32) -> Self {
        let order = problem.order as u32;
        let width = problem.columns.min(Self::MOST_COLUMNS).next_power_of_two() as u32;
        let chunks = problem.columns.div_ceil(width.into()) as u32;
        // An odd number of 16-byte words puts neighbouring columns in different banks.
        let (padded, word) = (
            order.next_multiple_of(BLOCK as u32),
            16 / size_of::<T>() as u32,
        );
        let pitch = ((padded / word) | 1) * word;
        let room = (((padded + 1 + width) * pitch / word) | 1) * word;
        let teams = (THREADS / width.max(padded.next_power_of_two()))
            .min(40 * 1024 / (room * size_of::<T>() as u32))
            .min(chunks * problem.count as u32 / blocks)
            .max(1);
        let others = if problem.task == Task::Invert {
            0
        } else {
            problem.columns
        };
        let bytes = problem.order * (problem.order / 2 + others) * size_of::<T>() as u64;
        let lookahead = Lookahead::new(if chunks == 1 { problem.count } else { 0 }, bytes);
        Self {
            problem: problem.lowered(),
            chunks: Divisor::new(chunks),
            width,
            team: THREADS >> teams.ilog2(),
            pitch,
            room,
            lookahead,
        }
    }

    /// Blocks in the grid.
    pub fn blocks(&self) -> u32 {
        (self.chunks.get() * self.problem.count as u32).div_ceil(THREADS / self.team)
    }

    /// Shared memory for each block.
    pub fn shared_bytes(&self) -> u32 {
        THREADS / self.team * self.room * size_of::<T>() as u32
    }

    /// Teams that lie inside a wave do not wait for the block's others.
    #[inline(always)]
    #[cfg_attr(not(gpu), track_caller)]
    fn wait_for_team(&self) {
        match self.team <= machine::wave_width() {
            true => machine::wave_barrier(),
            false => machine::barrier(),
        }
    }

    /// Plans a member's part in moving a matrix between memory and its stage. With `below`, only the
    /// entries that far below the diagonal or further move.
    #[inline]
    fn walk(
        &self,
        matrices: &Matrices<T>,
        member: u32,
        size: [u32; 2],
        below: Option<u32>,
    ) -> Walk {
        let along_rows = matrices.is_column_major();
        let lines = matrices.transposed_if(!along_rows);
        let [length, count] = if along_rows { size } else { [size[1], size[0]] };
        let shift = length.next_power_of_two().trailing_zeros();
        let (place, line, stride) = (
            member & ((1 << shift) - 1),
            member >> shift,
            self.team >> shift,
        );
        let (start, end) = match below {
            _ if place >= length => (0, 0),
            None => (0, count),
            Some(below) if along_rows => (0, place + 1 - below),
            Some(below) => (place + below, count),
        };
        let (near, far) = if along_rows {
            (1, self.pitch)
        } else {
            (self.pitch, 1)
        };
        let passes =
            |lines: u32| (lines.saturating_sub(line) + stride - 1) >> stride.trailing_zeros();
        Walk {
            offset: lines.offset(place.into(), line.into()) as isize,
            jump: lines.offset(0, stride.into()) as isize,
            slot: place * near + line * far,
            slot_jump: stride * far,
            first: passes(start),
            end: passes(end),
        }
    }
}

/// A member's entries of a matrix: those of passes `first..end`, evenly spaced in both memories.
struct Walk {
    offset: isize,
    jump: isize,
    slot: u32,
    slot_jump: u32,
    first: u32,
    end: u32,
}

impl Walk {
    /// Stages the entries, with several loads in flight.
    #[inline]
    unsafe fn load<T: Field>(&self, matrix: *const T, stage: *mut T, map: impl Fn(T) -> T) {
        let mut pass = 0;
        while pass.max(self.first) < self.end {
            // Passes outside the walk repeat its ends. Skipping them would make ptxas wait for each load.
            let nearest = |i: usize| (pass + i as u32).max(self.first).min(self.end - 1);
            let mut held = [T::ZERO; 8];
            // SAFETY: the caller vouches for the walk's entries and their slots.
            unsafe {
                unroll!(i in 8 => {
                    held[i] = matrix.offset(self.offset + nearest(i) as isize * self.jump).read();
                });
                unroll!(i in 8 => {
                    let slot = self.slot + nearest(i) * self.slot_jump;
                    stage.add(slot as usize).write(map(held[i]));
                });
            }
            pass += 8;
        }
    }

    #[inline]
    unsafe fn store<T: Field>(&self, matrix: *mut T, stage: *const T) {
        let (mut target, mut slot) = (matrix.wrapping_offset(self.offset), self.slot);
        for pass in 0..self.end {
            if pass >= self.first {
                // SAFETY: the caller vouches for the walk's entries and their slots.
                unsafe { target.write(stage.add(slot as usize).read()) };
            }
            target = target.wrapping_offset(self.jump);
            slot += self.slot_jump;
        }
    }
}

/// Solves or multiplies one staged column in place. To solve, the column after the triangle's last
/// block must hold the diagonal's reciprocals.
///
/// The padding beyond `order` may hold anything: it reaches no row above it.
#[inline]
unsafe fn substitute<T: Field, const SOLVE: bool>(
    lower: *const T,
    pitch: u32,
    x: *mut T,
    order: u32,
) {
    let blocks = order.div_ceil(BLOCK as u32);
    for step in 0..blocks {
        // A product runs upwards, so that the rows it still needs are not yet overwritten.
        let top = BLOCK as u32 * if SOLVE { step } else { blocks - 1 - step };
        // SAFETY: the stages are padded to whole blocks, and their columns are aligned.
        unsafe {
            let part =
                |column: u32| load_pack::<T, BLOCK>(lower.add((column * pitch + top) as usize));
            let mut sums = [T::ZERO; BLOCK];
            let mut left = 0;
            while left < top {
                let known = load_pack::<T, BLOCK>(x.add(left as usize));
                unroll!(j in BLOCK => {
                    let column = part(left + j as u32);
                    unroll!(i in BLOCK => sums[i] = column[i].fma(known[j], sums[i]));
                });
                left += BLOCK as u32;
            }
            let mut own = load_pack::<T, BLOCK>(x.add(top as usize));
            let reciprocals = part(BLOCK as u32 * blocks);
            unroll!(j in BLOCK => {
                let column = part(top + j as u32);
                if SOLVE {
                    let rest = own[j] - sums[j];
                    own[j] = match is_usable(reciprocals[j]) {
                        true => rest * reciprocals[j],
                        false => rest.divide(column[j]),
                    };
                }
                unroll!(i in BLOCK => if i >= j {
                    sums[i] = column[i].fma(own[j], sums[i]);
                });
            });
            store_pack(x.add(top as usize), if SOLVE { own } else { sums });
        }
    }
}

impl<T: Field> Kernel for Substitution<T>
where
    Self: Listed,
{
    const THREADS: u32 = THREADS;
    const MIN_BLOCKS: u32 = 4 + 16 / size_of::<T>() as u32;

    fn module() -> &'static Module {
        Self::listed_in()
    }

    #[inline(always)]
    unsafe fn run(&self) {
        let problem = &self.problem;
        let (order, task) = (problem.order as u32, problem.task);
        let team_shift = self.team.trailing_zeros();
        let (team, member) = (
            machine::thread() >> team_shift,
            machine::thread() & (self.team - 1),
        );
        let (item, chunk) =
            (self.chunks).div_rem(machine::block() * (THREADS >> team_shift) + team);
        let active = item < problem.count as u32;
        let left = chunk * self.width;
        let size = [order, self.width.min(problem.columns as u32 - left)];
        let lower = machine::shared::<T>().wrapping_add((team * self.room) as usize);
        let padded = order.next_multiple_of(BLOCK as u32);
        let reciprocals = lower.wrapping_add((padded * self.pitch) as usize);
        let stage = reciprocals.wrapping_add(self.pitch as usize);
        let (b, x) = (problem.b.at(0, left.into()), problem.x.at(0, left.into()));

        // SAFETY: the launcher vouches for the problem. The walks keep inside the matrices and the team's
        // room, and barriers part the phases, in each of which an entry has one owner.
        unsafe {
            let alpha = problem.alpha.get();
            let reads = active && alpha != T::ZERO;
            let results = if active {
                x.items.get(item.into())
            } else {
                x.items.base.ptr()
            };
            if reads {
                let a = problem.a.items.get(item.into());
                let share = [member, self.team];
                (self.lookahead).prefetch(&problem.a, item, [order, order, 0], share);
                if task != Task::Invert {
                    (self.lookahead).prefetch(&b, item, [order, size[1], size[1]], share);
                    let weigh = |value: T| {
                        if alpha == T::ONE {
                            value
                        } else {
                            alpha * value
                        }
                    };
                    (self.walk(&b, member, size, None)).load(
                        b.items.get(item.into()),
                        stage,
                        weigh,
                    );
                }
                let walk = self.walk(&problem.a, member, [order; 2], Some(problem.unit.into()));
                walk.load(a, lower, |value| value.conj_if(problem.conjugate));
            }
            self.wait_for_team();
            if reads && member < padded {
                let diagonal = lower.add((member * (self.pitch + 1)) as usize);
                if problem.unit || member >= order {
                    diagonal.write(T::ONE);
                }
                reciprocals
                    .add(member as usize)
                    .write(T::ONE.divide(diagonal.read()));
            }
            self.wait_for_team();
            // Blocks take turns over which wave computes, so that every scheduler gets its share.
            let column = member.wrapping_add(machine::block().wrapping_mul(32)) & (self.team - 1);
            if active && column < size[1] {
                let own = stage.add((column * self.pitch) as usize);
                if !reads || task == Task::Invert {
                    for row in 0..order {
                        own.add(row as usize)
                            .write(if row == column { alpha } else { T::ZERO });
                    }
                }
                match task {
                    _ if !reads => {}
                    Task::Multiply => substitute::<T, false>(lower, self.pitch, own, order),
                    _ => substitute::<T, true>(lower, self.pitch, own, order),
                }
            }
            self.wait_for_team();
            if active {
                let below = (task == Task::Invert).then_some(0);
                self.walk(&x, member, size, below).store(results, stage);
            }
        }
    }
}
