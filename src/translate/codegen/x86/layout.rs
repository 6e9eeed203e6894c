//! Puts the code together again. Cranelift makes every jump long and aligns nothing.
//!
//! Processors fetch and cache code in aligned *windows*. A short loop is moved so that it spans as few as it can,
//! and no loop starts at the very end of a *line* of the cache, from which a fetch would get next to nothing.
//! And on Intel's from Skylake to Comet Lake, a jump that touches the end of a window keeps the whole window out
//! of the cache of decoded instructions, so such a jump is pushed into the next.

use iced_x86::Mnemonic;
use mipsc_native::contract::Line;

use super::decode::{Item, Kind};

const WINDOW: u32 = 32;
const LINE: u32 = 64;
/// A loop that would start within this many bytes of a line's end starts the next line.
const LINE_END: u32 = 16;
/// Only a loop of at most this many bytes is aligned.
const SHORT_LOOP: u32 = 4 * WINDOW;
/// Constants keep their offset modulo this.
const DATA_ALIGNMENT: u32 = 16;
/// A prefix that means nothing in 64-bit code. Unlike a no-op, it takes no turn in the processor.
const IDLE_PREFIX: u8 = 0x2e;
const MOST_PREFIXES: u32 = 3;
const LONGEST_INSTRUCTION: u32 = 15;
/// Lengthening one jump can put another out of reach. After this many rounds, all are made long.
const MOST_ROUNDS: usize = 12;
/// The no-ops of 1 to 8 bytes that Intel's manual recommends.
const NO_OPS: [&[u8]; 8] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0],
    &[0x0f, 0x1f, 0x40, 0],
    &[0x0f, 0x1f, 0x44, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
    &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
    &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
];

pub struct Rewritten {
    pub code: Vec<u8>,
    /// The old and the new offset of each item that remains, in the new order.
    offsets: Vec<(u32, u32)>,
    /// The same without the copies, and so in the old order too.
    originals: Vec<(u32, u32)>,
}

impl Rewritten {
    /// Where the instructions that were at these sorted offsets are now, copies included.
    pub fn instructions(&self, old: &[u32]) -> Vec<u32> {
        self.offsets.iter().filter(|pair| old.binary_search(&pair.0).is_ok()).map(|pair| pair.1).collect()
    }

    /// Where a byte of an instruction that was not copied is now.
    pub fn moved(&self, old: u32) -> u32 {
        let (from, to) = self.originals[self.originals.partition_point(|pair| pair.0 <= old) - 1];
        to + (old - from)
    }

    /// The table of lines for the new code.
    pub fn lines(&self, old: &[Line]) -> Vec<Line> {
        let line_at = |offset: u32| old.partition_point(|line| line.offset <= offset).checked_sub(1);
        let mut starts: Vec<_> = self.offsets.iter().filter_map(|pair| Some((line_at(pair.0)?, pair.1))).collect();
        starts.dedup_by_key(|start| start.0);
        starts.into_iter().map(|(line, offset)| Line { offset, ..old[line] }).collect()
    }
}

#[derive(Clone, Copy, Default)]
struct Place {
    /// The offset of the item's first byte, or of its first added prefix. Any gap before it is filled with no-ops.
    start: u32,
    prefixes: u32,
    is_long: bool,
}

struct Layout<'a> {
    items: &'a [Item],
    places: Vec<Place>,
    /// For the first item of a short loop, its last.
    loop_ends: Vec<Option<usize>>,
    /// Whether a conditional jump leads back to each item.
    starts_loop: Vec<bool>,
}

impl Layout<'_> {
    /// The item that holds an old offset.
    fn find(&self, offset: u32) -> usize {
        self.items.partition_point(|item| item.position <= offset) - 1
    }

    fn moved(&self, offset: u32) -> u32 {
        let at = self.find(offset);
        self.places[at].start + offset - self.items[at].bytes.start
    }

    /// An item's size without added prefixes.
    fn size(&self, at: usize) -> u32 {
        match (&self.items[at].kind, self.places[at].is_long) {
            (Kind::Removed, _) => 0,
            (Kind::Encoded(bytes), _) => bytes.len() as u32,
            (Kind::Jump(..), false) => 2,
            (Kind::Jump(condition, _), true) => 5 + u32::from(condition.is_some()),
            _ => self.items[at].bytes.len() as u32,
        }
    }

    /// The item that the processor runs as one with a conditional jump, or else the jump itself.
    fn fused_from(&self, jump: usize) -> usize {
        use Mnemonic::{Add, And, Cmp, Sub, Test};
        let fuses = |&at: &usize| {
            matches!(self.items[jump].kind, Kind::Jump(Some(_), _))
                && matches!(self.items[at].instruction.mnemonic(), Add | And | Cmp | Sub | Test)
        };
        (0..jump).rev().find(|&at| !matches!(self.items[at].kind, Kind::Removed)).filter(fuses).unwrap_or(jump)
    }

    /// Moves the items from `first` to `last` on, by prefixes to the instructions before them as far as those allow.
    fn push(&mut self, first: usize, last: usize, distance: u32) {
        let (mut rest, mut from) = (distance, first);
        while rest > 0
            && from > 0
            && matches!(self.items[from - 1].kind, Kind::Plain(_) | Kind::Encoded(_) | Kind::Removed)
            && self.loop_ends[from].is_none()
            && !self.starts_loop[from]
        {
            let size = self.size(from - 1);
            if self.items[from - 1].instruction.flow_control() != iced_x86::FlowControl::Next {
                break;
            }
            let added = if size == 0 { 0 } else { rest.min(MOST_PREFIXES).min(LONGEST_INSTRUCTION - size) };
            (self.places[from - 1].prefixes, rest, from) = (added, rest - added, from - 1);
        }
        (from + 1..first).for_each(|at| {
            self.places[at].start = self.places[at - 1].start + self.places[at - 1].prefixes + self.size(at - 1)
        });
        (first..=last).for_each(|at| self.places[at].start += distance);
    }

    fn place_all(&mut self) {
        let mut offset = 0u32;
        for at in 0..self.items.len() {
            if self.starts_loop[at] && offset % LINE >= LINE - LINE_END {
                offset = offset.next_multiple_of(LINE);
            } else if let Some(last) = self.loop_ends[at] {
                let size: u32 = (at..=last).map(|inside| self.size(inside)).sum();
                let spans_too_many = |unit: u32| (offset % unit + size) / unit > size / unit;
                if spans_too_many(WINDOW) || (spans_too_many(LINE) && offset % LINE > WINDOW) {
                    offset = offset.next_multiple_of(WINDOW);
                }
            } else if matches!(self.items[at].kind, Kind::Data) {
                offset += self.items[at].bytes.start.wrapping_sub(offset) % DATA_ALIGNMENT;
            }
            (self.places[at].start, self.places[at].prefixes) = (offset, 0);
            offset += self.size(at);
            if matches!(self.items[at].kind, Kind::Jump(..)) {
                let first = self.fused_from(at);
                let start = self.places[first].start;
                if start / WINDOW != offset / WINDOW {
                    self.push(first, at, WINDOW - start % WINDOW);
                    offset += WINDOW - start % WINDOW;
                }
            }
        }
    }

    /// Makes long the short jumps that do not reach, or all of them. Says whether there were any.
    fn lengthen(&mut self, all: bool) -> bool {
        let mut has_grown = false;
        for at in 0..self.items.len() {
            if let (&Kind::Jump(_, target), false) = (&self.items[at].kind, self.places[at].is_long)
                && (all || i8::try_from(self.moved(target).wrapping_sub(self.places[at].start + 2) as i32).is_err())
            {
                (self.places[at].is_long, has_grown) = (true, true);
            }
        }
        has_grown
    }

    fn write(&self, old: &[u8]) -> Vec<u8> {
        let mut code = Vec::with_capacity(old.len());
        for (at, (item, place)) in self.items.iter().zip(&self.places).enumerate() {
            while code.len() < place.start as usize {
                code.extend(NO_OPS[(place.start as usize - code.len()).min(NO_OPS.len()) - 1]);
            }
            code.extend(std::iter::repeat_n(IDLE_PREFIX, place.prefixes as usize));
            let (start, end) = (code.len(), code.len() as u32 + self.size(at));
            let distance = |target: u32, from: u32| self.moved(target).wrapping_sub(from).to_le_bytes();
            match (&item.kind, place.is_long) {
                (Kind::Removed, _) => {}
                (Kind::Encoded(bytes), _) => code.extend(bytes),
                (Kind::Table(entries), _) => {
                    code.extend(entries.iter().flat_map(|&entry| distance(entry, place.start)))
                }
                (&Kind::Jump(condition, target), false) => {
                    code.extend([condition.map_or(0xeb, |it| 0x70 | it), distance(target, end)[0]])
                }
                (&Kind::Jump(None, target), true) => code.extend([0xe9].into_iter().chain(distance(target, end))),
                (&Kind::Jump(Some(it), target), true) => {
                    code.extend([0x0f, 0x80 | it].into_iter().chain(distance(target, end)))
                }
                (Kind::Plain(_) | Kind::TailCall | Kind::Data, _) => {
                    code.extend(&old[item.bytes.start as usize..item.bytes.end as usize])
                }
            }
            if let Kind::Plain(Some((position, target))) = item.kind {
                code[start + position..][..4].copy_from_slice(&distance(target, end));
            }
        }
        code
    }
}

pub fn lay_out(code: &[u8], items: &[Item]) -> Rewritten {
    let count = items.len();
    let mut layout = Layout {
        items,
        places: vec![Place::default(); count],
        loop_ends: vec![None; count],
        starts_loop: vec![false; count],
    };
    let mut free_from = 0;
    for (at, item) in items.iter().enumerate() {
        let end = item.position + item.bytes.len() as u32;
        if let Kind::Jump(Some(_), target) = item.kind
            && target < item.position
            && end - target <= 2 * SHORT_LOOP
        {
            let first = layout.find(target);
            layout.starts_loop[first] = true;
        }
        if let Kind::Jump(_, target) = item.kind
            && (free_from..item.position).contains(&target)
            && end - target <= SHORT_LOOP
        {
            let first = layout.find(target);
            (layout.loop_ends[first], free_from) = (Some(at), end);
        }
    }
    for round in 0.. {
        layout.place_all();
        if !layout.lengthen(round == MOST_ROUNDS) {
            break;
        }
    }
    let remaining = (0..items.len()).filter(|&at| layout.size(at) > 0);
    let pair = |at: usize| (items[at].bytes.start, layout.places[at].start);
    let originals = remaining.clone().filter(|&at| items[at].position == items[at].bytes.start).map(pair).collect();
    Rewritten { code: layout.write(code), offsets: remaining.map(pair).collect(), originals }
}
