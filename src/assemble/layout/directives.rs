//! What each directive does to the layout.

use mipsc_core::program::{Area, Variable};

use super::symbols::Unknown;
use super::{Layouter, Patch};
use crate::dialect::{MARS, MIPSY, SPIM};
use crate::directives::{Directive, Segment};
use crate::limits;
use crate::problem::Problem;
use crate::source::Span;
use crate::statement::{Expression, Item};

/// The directive is wrong, and that has been reported.
struct Failed;

impl<'a> Layouter<'a> {
    pub(super) fn directive(&mut self, directive: Directive, items: &'a [Item<'a>], span: Span) {
        let (label, start) = (self.movable[self.segment as usize].last().copied(), self.cursor() as u32);
        if let (Ok(()), Some(contents)) = (self.try_directive(directive, items, span), directive.contents()) {
            let end = self.cursor() as u32;
            if matches!(directive, Directive::Integers(8) | Directive::Unaligned(8)) {
                self.variables.wide_integers.push(Area::new(start.into(), end.into()));
            }
            match label.and_then(|id| self.symbols.all[id].address).filter(|&address| address < end) {
                Some(address) => {
                    let place = self.places.add(self.sources, span, None);
                    self.variables.all.push(Variable { address, size: end - address, contents, place });
                }
                None => self.variables.extend(start, end, contents),
            }
        }
    }

    fn fail(&mut self, span: Span, problem: Problem) -> Failed {
        self.problems.report(span, problem);
        Failed
    }

    fn try_directive(&mut self, directive: Directive, items: &'a [Item<'a>], span: Span) -> Result<(), Failed> {
        match (directive, items) {
            (Directive::Global | Directive::Weak | Directive::Local, _) => {}
            (Directive::Mode, _) if self.unit.is_compiled => self.macros_warn = items[0].word() == "nomacro",
            (Directive::Line, _) if self.unit.is_compiled => self.compiled_from = items.first().map(Item::word),
            (Directive::Switch(segment), []) => self.switch(segment),
            (Directive::Switch(segment), [word]) if self.is_stray_word(&word.value) => {
                self.switch(segment);
                self.problems.report(word.span, Problem::IgnoredWord(self.sources.quote(word.span)));
            }
            (Directive::Switch(segment), [address]) => {
                self.switch(segment);
                let start = self.count(&address.value, address.span, i32::MIN.into(), u32::MAX.into())? as u32;
                self.rooms[segment as usize] = self.map.room_for(segment, start);
                self.move_to(if segment.is_text() { start & !3 } else { start }.into(), address.span).ok_or(Failed)?;
            }
            (Directive::Section, _) => {
                let is_text = items.first().is_some_and(|name| name.word().starts_with(".text"));
                self.switch(if is_text { Segment::Text } else { Segment::Data });
            }
            _ if directive.takes_words() => {}
            (Directive::Previous, _) => self.switch(self.previous_segment),
            _ if directive.takes_list() => self.list(directive, items, span)?,
            (Directive::Space, [size @ Item { repeat: None, .. }]) => {
                self.allow_data(directive, span)?;
                let bytes = self.count(&size.value, size.span, 0, limits::DATA_BYTES as i64)?;
                self.reserve(bytes, size.span).ok_or(Failed)?;
            }
            (Directive::Space, [size, fill]) if self.unit.is_compiled => {
                self.allow_data(directive, span)?;
                let bytes = self.count(&size.value, size.span, 0, limits::DATA_BYTES as i64)?;
                match self.count(&fill.value, fill.span, i8::MIN.into(), u8::MAX.into())? as u8 {
                    0 => self.reserve(bytes, size.span).map(drop),
                    byte => self.store(&[byte], bytes, span, size.span).map(drop),
                }
                .ok_or(Failed)?;
            }
            (Directive::Align, [power]) => match self.count(&power.value, power.span, 0, 24)? {
                _ if self.segment.is_text() && self.syntax.text_ignores_align => {}
                0 => self.aligns_itself &= !self.syntax.align_zero_stops_alignment,
                power if self.segment.is_text() => self.align((1 << power).min(4)),
                power => self.align(1 << power),
            },
            (Directive::Extern | Directive::Common | Directive::LocalCommon, [name, size, alignment @ ..])
                if alignment.len() <= 1 =>
            {
                self.common(directive, name, size, alignment.first())?;
            }
            (Directive::Switch(segment), _) => {
                self.switch(segment);
                let form = if segment.is_text() { ".text [address]" } else { ".data [address]" };
                return Err(self.fail(span, Problem::DirectiveForm(form)));
            }
            (Directive::Space, _) => return Err(self.fail(span, Problem::DirectiveForm(".space bytes"))),
            (Directive::Align, _) => return Err(self.fail(span, Problem::DirectiveForm(".align power"))),
            _ => return Err(self.fail(span, Problem::DirectiveForm(".extern name bytes"))),
        }
        Ok(())
    }

    /// Whether this is the second word of `.text main` or `.data segment`, which MARS passes over.
    fn is_stray_word(&self, expression: &Expression<'a>) -> bool {
        let is_constant =
            |name| self.symbols.lookup(name, self.position).is_some_and(|id| self.symbols.all[id].definition.is_some());
        self.syntax.accepts(MARS) && expression.name().is_some_and(|name| !is_constant(name))
    }

    /// Works out a number that the layout depends on, such as a size. It cannot wait for later labels.
    fn count(&mut self, expression: &Expression<'a>, span: Span, low: i64, high: i64) -> Result<u64, Failed> {
        match self.symbols.evaluate(expression, self.position) {
            Ok(value) if (low..=high).contains(&value.number) => Ok(value.number as u64),
            Ok(value) => Err(self.fail(span, Problem::OutOfRange { value: value.number, low, high })),
            Err(Unknown::Later(name, span)) => Err(self.fail(span, Problem::NotYetKnown(name))),
            Err(Unknown::Wrong(at, problem)) => Err(self.fail(at.unwrap_or(span), problem)),
        }
    }

    fn allow_data(&mut self, directive: Directive, span: Span) -> Result<(), Failed> {
        let owners = if matches!(directive, Directive::Integers(4) | Directive::Space) { SPIM | MIPSY } else { MIPSY };
        if self.segment.is_text() && !self.syntax.accepts(owners) {
            return Err(self.fail(span, Problem::DataInText));
        }
        self.extent.has_data_in_text |= self.segment.is_text();
        Ok(())
    }

    fn list(&mut self, directive: Directive, items: &'a [Item<'a>], span: Span) -> Result<(), Failed> {
        self.allow_data(directive, span)?;
        if let (Directive::Integers(size) | Directive::Reals(size), true) = (directive, self.aligns_itself) {
            self.align(size.into());
        }
        for item in items {
            let repeat = item
                .repeat
                .as_ref()
                .map_or(Ok(1), |repeat| self.count(repeat, item.span, 0, limits::INITIALISED_BYTES as i64))?;
            let (bytes, is_late) = match (directive, &item.value) {
                (Directive::Strings { terminated }, Expression::Text(text)) => {
                    ([&text[..], &[0][..terminated.into()]].concat(), false)
                }
                (Directive::Integers(size) | Directive::Unaligned(size), Expression::Number(number)) => {
                    (self.integer_bytes(*number, size.into(), item.span), false)
                }
                (Directive::Integers(size) | Directive::Unaligned(size), _) => (vec![0; size.into()], true),
                (Directive::Reals(size), _) => (self.real_bytes(item, size)?, false),
                _ => {
                    return Err(self.fail(
                        item.span,
                        Problem::Expected { what: "a string in double quotes", found: self.sources.quote(item.span) },
                    ));
                }
            };
            let (chunk, offset) = self.store(&bytes, repeat, span, item.span).ok_or(Failed)?;
            if is_late {
                self.patches.push(Patch {
                    item,
                    position: self.position,
                    chunk,
                    offset,
                    size: bytes.len(),
                    repeat: repeat as usize,
                });
            }
        }
        Ok(())
    }

    pub(super) fn integer_bytes(&mut self, value: i64, size: usize, span: Span) -> Vec<u8> {
        let (low, high) = (i64::MIN >> (64 - 8 * size), (u64::MAX >> (64 - 8 * size)).min(i64::MAX as u64) as i64);
        if !(low..=high).contains(&value) {
            let is_allowed = self.syntax.truncates_data && size < 4;
            self.problems.report(
                span,
                if is_allowed {
                    Problem::Truncated { value, bytes: size }
                } else {
                    Problem::OutOfRange { value, low, high }
                },
            );
        }
        self.extent.note_value(value as u32);
        self.order.encode(value as u64, size).to_vec()
    }

    fn real_bytes(&mut self, item: &Item<'a>, size: u8) -> Result<Vec<u8>, Failed> {
        let real = match (&item.value, item.value.name().map(|name| name.text)) {
            (Expression::Real(real), _) => *real,
            (_, Some("Infinity")) => f64::INFINITY,
            (_, Some("NaN")) => f64::NAN,
            (value, _) => self.count(value, item.span, i64::MIN, i64::MAX)? as i64 as f64,
        };
        if size == 4 && real.is_finite() && (real as f32).is_infinite() {
            return Err(self.fail(item.span, Problem::FloatOutOfRange));
        }
        let bits = if size == 4 { (real as f32).to_bits().into() } else { real.to_bits() };
        Ok(self.order.encode(bits, size.into()).to_vec())
    }

    /// `.extern`, `.comm` and `.lcomm`, which reserve data whatever the current segment is.
    fn common(
        &mut self,
        directive: Directive,
        name: &Item<'a>,
        size: &Item<'a>,
        alignment: Option<&Item<'a>>,
    ) -> Result<(), Failed> {
        /// SPIM puts only this much in the area that `$gp` reaches.
        const SMALL: u64 = 8;
        let bytes = self.count(&size.value, size.span, 0, limits::DATA_BYTES as i64)?;
        let alignment = alignment.map_or(Ok(if directive == Directive::Common { 4 } else { 1 }), |item| {
            self.count(&item.value, item.span, 1, 1 << 24)
        })?;
        let Some(id) = self.declared.get(&self.position.statement).copied() else { return Ok(()) };
        let address = if directive == Directive::Extern || (directive == Directive::LocalCommon && bytes <= SMALL) {
            let start = self.externs;
            self.externs = start + bytes;
            self.extent.data_end = self.extent.data_end.max(self.externs.min(self.map.data.area.end));
            start
        } else {
            let resumed = std::mem::replace(&mut self.segment, Segment::Data);
            let start = self.cursor().next_multiple_of(alignment);
            let reserved = self.move_to(start + bytes, name.span);
            self.segment = resumed;
            reserved.ok_or(Failed)?;
            start
        };
        self.symbols.all[id].address = Some(address as u32);
        Ok(())
    }
}
