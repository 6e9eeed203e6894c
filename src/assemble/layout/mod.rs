//! Turns statements into an image: an address for every label, words for text and bytes for data.
//!
//! All names are declared first. One pass then fixes the size of every statement, and so every
//! address. Last, each instruction or item of data that uses a label is worked out again, now that
//! the label's address is final.

mod directives;
mod instructions;
mod places;
mod symbols;
mod variables;

use std::collections::{BTreeMap, BTreeSet};

use mipsc_core::order::ByteOrder;
use mipsc_core::program::{Area, Chunk, Place, Purpose, Symbol, Word};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::dialect::{MIPSY, SPIM, Syntax};
use crate::directives::{Directive, Segment};
use crate::limits;
use crate::memory_map::{Extent, MemoryMap};
use crate::options::Options;
use crate::problem::{Problem, Problems};
use crate::source::{Sources, Span};
use crate::statement::{Body, Expression, Item, Name, Operator, Relocation, Role, Statement, Unit};
use instructions::Deferred;
use places::Places;
pub use symbols::apply;
use symbols::{Position, Symbols, Unknown};
use variables::Variables;

/// How often a program is laid out again because branches turned out to be too short.
const MOST_LAYOUTS: usize = 4;

/// A laid-out program.
pub struct Image {
    pub text: Vec<Word>,
    pub data: Vec<Chunk>,
    pub places: Vec<Place>,
    pub symbols: Vec<Symbol>,
    /// The value of each name that is defined by `=`.
    pub constants: Vec<(String, i64)>,
    pub variables: Variables,
    /// The addresses that the program takes as values, and so may jump to.
    pub taken_addresses: Vec<u32>,
    pub extent: Extent,
    /// The address of the label asked for, and whether it is exported.
    pub entry: Option<(u32, bool)>,
    /// The labels that were used but not defined, where that is only a warning.
    pub undefined: Vec<String>,
}

/// An item of data that uses a label, and so is worked out at the end.
struct Patch<'a> {
    item: &'a Item<'a>,
    position: Position,
    chunk: usize,
    offset: usize,
    size: usize,
    repeat: usize,
}

struct Layouter<'a> {
    sources: &'a Sources,
    units: &'a [Unit<'a>],
    /// The file being laid out, and its syntax.
    unit: &'a Unit<'a>,
    syntax: &'a Syntax,
    delay_slots: bool,
    order: ByteOrder,
    options: &'a Options,
    map: &'a MemoryMap,
    problems: &'a mut Problems,
    symbols: Symbols<'a>,
    /// The symbol that each defining statement declared.
    declared: FxHashMap<usize, usize>,
    position: Position,
    segment: Segment,
    previous_segment: Segment,
    /// For each segment, where its next byte goes, and the addresses that it may use.
    cursors: [u64; 4],
    rooms: [Area; 4],
    /// Where the next `.extern` goes.
    externs: u64,
    /// For each segment, the labels at its cursor that padding would move.
    movable: [Vec<usize>; 4],
    /// Whether `.word` and its kin align themselves, which `.align 0` turns off.
    aligns_itself: bool,
    /// Whether `.set nomacro` is in force.
    macros_warn: bool,
    /// The line of C that the next instructions come from.
    compiled_from: Option<&'a str>,
    /// The statements whose branches go by way of a jump, and others that turn out to need to.
    far: &'a FxHashSet<usize>,
    too_short: Vec<(usize, Span)>,
    undefined: BTreeSet<String>,
    text: Vec<Word>,
    /// The data so far. A chunk that lies in text also has the index of its source line.
    chunks: Vec<(Chunk, Option<u32>)>,
    initialised: u64,
    /// A segment or a limit is full, and every later statement would say so again.
    has_overflowed: bool,
    places: Places,
    variables: Variables,
    deferred: Vec<Deferred<'a>>,
    patches: Vec<Patch<'a>>,
    taken_addresses: BTreeSet<u32>,
    extent: Extent,
}

/// What the layout depends on, apart from the statements.
pub struct Setup<'a> {
    pub sources: &'a Sources,
    pub syntax: &'a Syntax,
    pub options: &'a Options,
    pub map: &'a MemoryMap,
    /// The label to report the address of, and whether it must exist.
    pub entry: (&'a str, bool),
    pub delay_slots: bool,
    pub order: ByteOrder,
}

/// Lays the program out. A branch that cannot reach its label takes more words, which moves all
/// that follows it, so then the work is done again.
pub fn lay_out<'a>(units: &'a [Unit<'a>], setup: &Setup<'a>, problems: &mut Problems) -> Image {
    let (mut far, mut layouts) = (FxHashSet::default(), 0);
    loop {
        let mut attempt = problems.clone();
        layouts += 1;
        let (image, too_short) = lay_out_once(units, setup, &far, &mut attempt);
        if too_short.is_empty() || layouts == MOST_LAYOUTS {
            *problems = attempt;
            too_short.iter().for_each(|(_, span)| problems.report(*span, Problem::TargetOutOfReach));
            return image;
        }
        far.extend(too_short.iter().map(|(statement, _)| *statement));
    }
}

/// Gives the image, and the branches that must be added to `far` before it is right.
fn lay_out_once<'a>(
    units: &'a [Unit<'a>],
    setup: &Setup<'a>,
    far: &'a FxHashSet<usize>,
    problems: &'a mut Problems,
) -> (Image, Vec<(usize, Span)>) {
    let Setup { sources, syntax, options, map, entry, delay_slots, order } = *setup;
    let moved = options.moved_labels.iter().map(|(old, new)| (old.as_str(), new.as_str())).collect();
    let mut layouter = Layouter {
        sources,
        units,
        unit: &units[0],
        syntax,
        delay_slots,
        options,
        map,
        problems,
        symbols: Symbols::new(syntax.labels_are_local, syntax.accepts(SPIM | MIPSY), moved),
        declared: FxHashMap::default(),
        position: Position { unit: 0, statement: 0 },
        segment: Segment::Text,
        previous_segment: Segment::Text,
        cursors: [map.text, map.data, map.kernel_text, map.kernel_data].map(|room| room.start.into()),
        rooms: [map.text, map.data, map.kernel_text, map.kernel_data].map(|room| room.area),
        externs: map.externs.into(),
        movable: Default::default(),
        aligns_itself: true,
        macros_warn: false,
        compiled_from: None,
        far,
        too_short: Vec::new(),
        undefined: BTreeSet::new(),
        text: Vec::new(),
        order,
        chunks: Vec::new(),
        initialised: 0,
        has_overflowed: false,
        places: Places::default(),
        variables: Variables::default(),
        deferred: Vec::new(),
        patches: Vec::new(),
        taken_addresses: BTreeSet::new(),
        extent: Extent::default(),
    };
    layouter.symbols.forgotten_unit = units.iter().position(|unit| unit.role == Role::ExceptionFile);
    layouter.each_statement(Layouter::declare);
    layouter.each_statement(Layouter::export);
    let entry_id = layouter.symbols.outermost(entry.0);
    if entry_id.is_none() && entry.1 {
        layouter
            .problems
            .report_at(None, Problem::NoEntry { name: entry.0.to_owned(), near: layouter.symbols.near(entry.0) });
    }
    // The start-up code would only say again that the entry is missing.
    layouter.each_statement(|layouter, statement| {
        if entry_id.is_some() || layouter.unit.role != Role::Startup {
            layouter.place(statement);
        }
    });
    layouter.finish(entry_id)
}

impl<'a> Layouter<'a> {
    fn enter(&mut self, position: Position) {
        self.position = position;
        self.unit = &self.units[position.unit];
        self.syntax = &self.unit.syntax;
    }

    fn each_statement(&mut self, visit: impl Fn(&mut Self, &'a Statement<'a>)) {
        self.position.statement = 0;
        for unit in 0..self.units.len() {
            self.enter(Position { unit, ..self.position });
            self.switch(Segment::Text);
            (self.movable, self.macros_warn, self.compiled_from) = (Default::default(), false, None);
            if self.unit.role == Role::Library && !self.text.is_empty() && !self.units[unit - 1].is_compiled {
                // A gap keeps a program that runs off its end from running on into the library.
                self.cursors[Segment::Text as usize] = self.extent.text_end.next_multiple_of(4) + 4;
            }
            for statement in &self.unit.statements {
                if self.has_overflowed || self.problems.is_full() {
                    return;
                }
                self.position.statement += 1;
                visit(self, statement);
            }
        }
    }

    fn declare(&mut self, statement: &'a Statement<'a>) {
        let (name, definition, is_global) = match &statement.body {
            Body::Label(name) => (*name, None, false),
            // `NAME = .` is a label.
            Body::Constant(name, value) => {
                (*name, Some(value).filter(|value| value.name().is_none_or(|name| name.text != ".")), false)
            }
            Body::Directive(directive @ (Directive::Extern | Directive::Common | Directive::LocalCommon), items) => {
                let Some(name) = items.first().and_then(|item| item.value.name()) else {
                    return self.problems.report(statement.span, Problem::DirectiveForm(".extern name bytes"));
                };
                if *directive == Directive::Extern && self.symbols.exported(name).is_some() {
                    return;
                }
                (name, None, *directive == Directive::Extern)
            }
            _ => return,
        };
        // An `.extern` belongs to no file, so that a file's own label may hide it.
        let is_apart = is_global && self.syntax.labels_are_local;
        let position = Position { unit: if is_apart { usize::MAX } else { self.position.unit }, ..self.position };
        let declared = self.symbols.declare(name, statement.span, position, definition);
        match declared.and_then(|id| if is_global { self.symbols.export(id).map(|()| id) } else { Ok(id) }) {
            Ok(id) => drop(self.declared.insert(self.position.statement, id)),
            Err(problem) => self.problems.report(statement.span, problem),
        }
    }

    fn export(&mut self, statement: &'a Statement<'a>) {
        let Body::Directive(Directive::Global | Directive::Weak, items) = &statement.body else { return };
        for item in items {
            let result = match item.value.name().map(|name| (name, self.symbols.own(name, self.position.unit))) {
                None => Err(Problem::DirectiveForm(".globl label")),
                Some((_, Some(id))) => self.symbols.export(id),
                Some((name, None)) if !self.syntax.accepts(SPIM | MIPSY) => Err(self.symbols.missing(name)),
                Some(_) => Ok(()),
            };
            result.unwrap_or_else(|problem| self.problems.report(item.span, problem));
        }
    }

    fn place(&mut self, statement: &'a Statement<'a>) {
        match &statement.body {
            Body::Instruction(mnemonic, operands) => self.instruction(mnemonic, operands, statement.span),
            Body::Directive(directive, items) => self.directive(*directive, items, statement.span),
            Body::Label(_) | Body::Constant(..) => {
                let Some(&id) = self.declared.get(&self.position.statement) else { return };
                if let Some(definition) = self.symbols.all[id].definition {
                    if let Err(Unknown::Wrong(at, problem)) = self.symbols.evaluate(definition, self.position) {
                        self.problems.report(at.unwrap_or(statement.span), problem);
                    }
                } else {
                    self.symbols.all[id].address = Some(self.cursor() as u32);
                    self.movable[self.segment as usize].push(id);
                }
            }
        }
    }

    fn cursor(&self) -> u64 {
        self.cursors[self.segment as usize]
    }

    fn switch(&mut self, segment: Segment) {
        if !self.syntax.padding_moves_all_labels {
            self.movable = Default::default();
        }
        self.previous_segment = std::mem::replace(&mut self.segment, segment);
        self.aligns_itself = true;
    }

    fn overflow(&mut self, span: Span, problem: Problem) {
        self.problems.report(span, problem);
        self.has_overflowed = true;
    }

    fn move_to(&mut self, address: u64, span: Span) -> Option<()> {
        let area = self.rooms[self.segment as usize];
        let segment = match self.segment {
            Segment::Text => "the text segment",
            Segment::Data => "the data segment",
            Segment::KernelText => "the kernel's text segment",
            Segment::KernelData => "the kernel's data segment",
        };
        if !(area.start..=area.end).contains(&address) {
            self.overflow(span, Problem::OutsideSegment { segment, start: area.start, end: area.end });
            return None;
        }
        if address != self.cursor() {
            self.movable[self.segment as usize].clear();
        }
        self.cursors[self.segment as usize] = address;
        match self.segment {
            Segment::Text => self.extent.text_end = self.extent.text_end.max(address),
            Segment::KernelText => {}
            _ if area == self.map.data.area => self.extent.data_end = self.extent.data_end.max(address),
            _ => self.extent.note_data_at(area, address),
        }
        Some(())
    }

    fn reserve(&mut self, bytes: u64, span: Span) -> Option<()> {
        self.move_to(self.cursor() + bytes, span)
    }

    fn align(&mut self, alignment: u64) {
        let aligned = self.cursor().next_multiple_of(alignment);
        if aligned != self.cursor() {
            self.cursors[self.segment as usize] = aligned;
            for &id in &self.movable[self.segment as usize] {
                self.symbols.all[id].address = Some(aligned as u32);
            }
        }
    }

    /// Lays down `repeat` copies of `bytes`, and says in which chunk and where.
    fn store(&mut self, bytes: &[u8], repeat: u64, statement: Span, span: Span) -> Option<(usize, usize)> {
        let (address, size) = (self.cursor(), bytes.len() as u64 * repeat);
        // Data in text becomes words with places, which cost far more than their bytes.
        self.initialised += if self.segment.is_text() { 16 * size } else { size };
        if self.initialised > limits::INITIALISED_BYTES {
            self.overflow(span, Problem::TooMuchData);
            return None;
        }
        self.reserve(size, span)?;
        let continues = |(chunk, _): &(Chunk, _)| u64::from(chunk.address) + chunk.bytes.len() as u64 == address;
        if self.segment.is_text() || !self.chunks.last().is_some_and(continues) {
            let place = self.segment.is_text().then(|| self.places.add(self.sources, statement, None));
            self.chunks.push((Chunk { address: address as u32, bytes: Vec::new() }, place));
        }
        let index = self.chunks.len() - 1;
        let chunk = &mut self.chunks[index].0.bytes;
        chunk.extend(bytes.repeat(repeat as usize));
        Some((index, chunk.len() - size as usize))
    }

    /// Records that the program takes the value of `expression`, and so may jump to it.
    fn note_address(&mut self, expression: &Expression<'a>, position: Position) {
        match expression {
            // The lower half goes with every upper half, and says better what the address is for.
            Expression::Relocated(Relocation::High, _) if self.unit.is_compiled => {}
            Expression::Relocated(_, whole) => self.note_address(whole, position),
            _ => {
                self.note_difference(expression, position);
                let address = self.symbols.evaluate(expression, position).ok().map(|value| value.number as u32);
                self.taken_addresses.extend(address);
            }
        }
    }

    /// GNU C can jump to one label by adding its distance to another.
    fn note_difference(&mut self, expression: &Expression<'a>, position: Position) {
        if let (Expression::Binary(Operator::Subtract, sides), true) = (expression, self.unit.is_compiled) {
            sides.iter().filter(|side| side.name().is_some()).for_each(|side| self.note_address(side, position));
        }
    }

    fn apply(&mut self, patch: &Patch<'a>) {
        self.enter(patch.position);
        self.note_difference(&patch.item.value, patch.position);
        self.variables.refer(None, &patch.item.value, &self.symbols, patch.position);
        match self.symbols.evaluate(&patch.item.value, patch.position) {
            Ok(value) => {
                let is_cut = value.has_label && self.syntax.truncates_data;
                let number =
                    if is_cut { value.number & (u64::MAX >> (64 - 8 * patch.size)) as i64 } else { value.number };
                let bytes = self.integer_bytes(number, patch.size, patch.item.span).repeat(patch.repeat);
                self.chunks[patch.chunk].0.bytes[patch.offset..][..bytes.len()].copy_from_slice(&bytes);
                self.taken_addresses.extend(value.has_label.then_some(value.number as u32));
            }
            Err(Unknown::Wrong(at, problem)) => self.report_wrong(at.unwrap_or(patch.item.span), problem),
            Err(Unknown::Later(name, span)) => self.problems.report(span, Problem::NotYetKnown(name)),
        }
    }

    /// Reports an expression that has no value, in the terms that suit the options and the file.
    fn report_wrong(&mut self, span: Span, problem: Problem) {
        let problem = match problem {
            Problem::Undefined { name, .. } if self.options.undefined_is_warning => {
                self.undefined.insert(name.clone());
                Problem::Unresolved(name)
            }
            Problem::Undefined { name, .. } if self.unit.is_compiled && !name.starts_with(['$', '.']) => {
                if !self.undefined.insert(name.clone()) {
                    return;
                }
                Problem::NotInLibrary(name)
            }
            other => other,
        };
        self.problems.report(span, problem);
    }

    /// Turns the data in text into words, and puts all the text in order.
    fn gather_text(&mut self) {
        let mut words = BTreeMap::new();
        for (chunk, place) in self.chunks.extract_if(.., |(_, place)| place.is_some()) {
            for (byte, address) in chunk.bytes.into_iter().zip(chunk.address..) {
                let word = words.entry(address & !3).or_insert(Word {
                    address: address & !3,
                    bits: 0,
                    place: place.unwrap_or(0),
                    purpose: Purpose::Written,
                });
                word.bits |= u32::from(byte) << (8 * self.order.significance(address));
            }
        }
        self.text.extend(words.into_values());
        self.text.sort_by_key(|word| word.address);
        // As in SPIM, a program may overwrite the start-up code.
        self.text.dedup_by(|later, earlier| {
            let is_same = later.address == earlier.address;
            if is_same && self.places.all[earlier.place as usize].file.is_some() {
                let place = &self.places.all[later.place as usize];
                self.problems
                    .report_at(self.sources.line_span(place.file, place.line), Problem::Overlap(later.address));
            }
            if is_same {
                *earlier = *later;
            }
            is_same
        });
    }

    fn finish(mut self, entry: Option<usize>) -> (Image, Vec<(usize, Span)>) {
        self.symbols.refresh();
        if !self.has_overflowed && !self.problems.is_full() {
            std::mem::take(&mut self.deferred).iter().for_each(|deferred| self.finish_instruction(deferred));
            std::mem::take(&mut self.patches).iter().for_each(|patch| self.apply(patch));
            self.gather_text();
        }
        let named = |Name { text, .. }: Name| text.chars().take(200).collect();
        let labels = self
            .symbols
            .all
            .iter()
            .filter_map(|symbol| Some(Symbol { address: symbol.address?, name: named(symbol.name) }));
        let mut symbols: Vec<Symbol> = labels.collect();
        let constant = |symbol: &symbols::Symbol<'a>| {
            Some((named(symbol.name), self.symbols.evaluate(symbol.definition?, symbol.position).ok()?.number))
        };
        let constants = self.symbols.all.iter().filter_map(constant).collect();
        self.variables.all.sort_by_key(|variable| variable.address);
        self.variables.wide_integers.sort_by_key(|area| area.start);
        symbols.sort_by_key(|symbol| symbol.address);
        let entry = entry.and_then(|id| {
            Some((self.symbols.all[id].address?, self.symbols.exported(self.symbols.all[id].name) == Some(id)))
        });
        let image = Image {
            text: self.text,
            data: self.chunks.into_iter().map(|(chunk, _)| chunk).collect(),
            places: self.places.all,
            symbols,
            constants,
            variables: self.variables,
            taken_addresses: self.taken_addresses.into_iter().collect(),
            extent: self.extent,
            entry,
            undefined: self.undefined.into_iter().collect(),
        };
        (image, self.too_short)
    }
}
