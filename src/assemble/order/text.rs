//! Signs in strings. A compiler stores a short one as whole words, and compares with one in the same way.

use std::cell::OnceCell;

use mipsc_core::isa::{Op, Width};
use mipsc_core::order::ByteOrder;
use mipsc_core::program::{Contents, Program};
use rustc_hash::{FxHashMap, FxHashSet};

use super::values::{Function, Origin, Step, Sum};
use super::{Sign, Weight};

const ORDERS: [ByteOrder; 2] = [ByteOrder::Little, ByteOrder::Big];

/// Every four bytes in a row in the program's strings. They are gathered when they are first wanted.
pub(super) struct Literals<'a> {
    program: &'a Program,
    pieces: OnceCell<FxHashSet<&'a [u8]>>,
}

impl<'a> Literals<'a> {
    pub fn new(program: &'a Program) -> Literals<'a> {
        Literals { program, pieces: OnceCell::new() }
    }

    fn contain(&self, piece: &[u8]) -> bool {
        let bytes_of = |address: u32, size: u32| self.program.initial_bytes(address)?.get(..size as usize);
        let strings =
            self.program.variables.iter().filter(|variable| matches!(variable.contents, Contents::Text { .. }));
        let gather = || {
            strings
                .filter_map(|string| bytes_of(string.address, string.size))
                .flat_map(|bytes| bytes.windows(4))
                .collect()
        };
        self.pieces.get_or_init(gather).contains(piece)
    }
}

fn is_text(byte: &u8) -> bool {
    matches!(byte, b' '..=b'~' | b'\n' | b'\t')
}

/// A constant that a step stores, or compares with what has been loaded: its place, its size and its value.
fn constant_in_memory(function: &Function, step: &Step) -> Option<(Sum, usize, u32)> {
    if let Op::Store { width, .. } = step.op {
        return Some((step.address?, width as usize, function.constant(step.stored?)?));
    }
    let (Op::Branch { .. } | Op::Alu { .. }, &[first, second]) = (step.op, &step.read[..]) else { return None };
    [[first, second], [second, first]].into_iter().find_map(|[loaded, constant]| match function.nodes[loaded].origin {
        Origin::Loaded(address, width) if width != Width::Double => {
            Some((address, width as usize, function.constant(constant)?))
        }
        _ => None,
    })
}

/// How much some bytes look like text that a person wrote, if they could be a string with zeros after it.
fn likeness(bytes: &[u8], literals: &Literals) -> Option<u32> {
    let length = bytes.iter().take_while(|byte| is_text(byte)).count();
    let (text, rest) = bytes.split_at(length);
    (length >= 3 && rest.iter().all(|&byte| byte == 0)).then_some(())?;
    let follows = |pair: &&[u8]| match **pair {
        [first, second] if first.is_ascii_alphanumeric() && second == first + 1 => true,
        [first, second] => {
            (first.is_ascii_uppercase() && second.is_ascii_lowercase()) || (b",.:!?".contains(&first) && second == b' ')
        }
        _ => false,
    };
    let known = text.chunks_exact(4).filter(|piece| literals.contain(piece)).count();
    Some((text.windows(2).filter(follows).count() + 4 * known) as u32)
}

/// The sign in some constants that follow one another in memory.
fn sign_of_run(run: &[(usize, u32)], literals: &Literals) -> Option<(ByteOrder, Weight)> {
    let bytes = ORDERS.map(|order| {
        run.iter().flat_map(|&(size, bits)| order.encode(bits.into(), size).to_vec()).collect::<Vec<u8>>()
    });
    let (order, weight) = match [0, 1].map(|side| likeness(&bytes[side], literals)) {
        [Some(_), None] => (ByteOrder::Little, Weight::Strong),
        [None, Some(_)] => (ByteOrder::Big, Weight::Strong),
        [Some(little), Some(big)] if little.abs_diff(big) >= 3 => (ORDERS[usize::from(big > little)], Weight::Likely),
        [Some(little), Some(big)] if little != big => (ORDERS[usize::from(big > little)], Weight::Hint),
        _ => return None,
    };
    // Three bytes may as well be a colour, a number or the top of a float, unless they are small letters or digits.
    let text = &bytes[usize::from(order.is_big())];
    let is_short = text.get(3) == Some(&0) || text.len() < 4;
    let is_word = text[1..3].iter().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
        && text[0].is_ascii_alphanumeric();
    (!is_short || is_word).then_some((order, weight))
}

pub(super) fn signs(function: &Function, literals: &Literals) -> Vec<Sign> {
    let found = || function.steps.iter().filter_map(|step| Some((step.word, constant_in_memory(function, step)?)));
    let mut by_place: FxHashMap<Sum, Vec<(usize, usize, u32)>> = FxHashMap::default();
    found().for_each(|(word, (place, size, bits))| by_place.entry(place).or_default().push((word, size, bits)));
    let sign = |(word, ((base, mut offset), size, bits)): (usize, (Sum, usize, u32))| {
        /// This is enough to tell text by.
        const LONGEST_RUN: usize = 4;
        let mut run = vec![(size, bits)];
        (size > 1 && bits.to_le_bytes().iter().filter(|byte| is_text(byte)).count() >= 2).then_some(())?;
        // A string goes on to the piece that has its first zero.
        while run.len() < LONGEST_RUN
            && let Some(&(size, bits)) = run.last()
            && bits.to_le_bytes()[..size].iter().all(is_text)
        {
            offset = offset.wrapping_add(size as u32);
            let Some(next) =
                by_place.get(&(base, offset)).and_then(|all| all.iter().min_by_key(|other| other.0.abs_diff(word)))
            else {
                break;
            };
            run.push((next.1, next.2));
        }
        sign_of_run(&run, literals).map(|(order, weight)| Sign { order, weight, word })
    };
    found().filter_map(sign).collect()
}
