//! What an editor needs to know of a file, which may be half written and far from assembling.

use std::ops::Range;

use mipsc_core::dialect::Simulator;

use crate::dialect::Syntax;
use crate::problem::Problems;
use crate::read::{Kind, Lexer, Token};
use crate::{directives, mnemonics};

/// The rest of a line with more tokens than this is not looked at.
const MOST_TOKENS: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Part {
    /// The definition of a label.
    Label,
    /// The definition of a constant or an `.eqv` name.
    Constant,
    /// The definition of a macro.
    Macro,
    /// A mnemonic, a directive or the call of a macro.
    Operation,
    /// A name or a register among the operands.
    Operand,
    Number,
    /// The path after `.include`, without its quotes.
    Included,
}

/// A word of the source.
#[derive(Clone, Debug)]
pub struct Occurrence {
    pub text: String,
    pub part: Part,
    /// Both count from 0, and columns are in UTF-16 units, as in the Language Server Protocol.
    pub line: u32,
    pub columns: Range<u32>,
    /// The line that starts the macro which holds the word. A macro's labels are its own.
    pub in_macro: Option<u32>,
}

/// The lines of a text, which may end in LF, CRLF or CR.
pub fn lines_of(text: &str) -> impl Iterator<Item = &str> {
    text.split('\n').flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split('\r'))
}

/// The tokens of a line. A character that does not belong is passed over, where the assembler gives up on the line.
fn tokens_of(line: &str) -> Vec<Token> {
    let mut lexer = Lexer::new(0, 0);
    let mut tokens = Vec::new();
    while let Some(more) = lexer.line(line, MOST_TOKENS.saturating_sub(tokens.len()), &mut Problems::default()) {
        tokens.extend(more);
        let [.., Token { kind: Kind::Error, span, .. }, _] = tokens[..] else { break };
        let Some(stray) = line[span.start as usize..].chars().next().filter(|first| !first.is_ascii()) else { break };
        tokens.truncate(tokens.len() - 1);
        lexer.go_to(span.start + stray.len_utf8() as u32);
    }
    tokens
}

/// The words of a file, in order. Each line is read by itself, so that a mistake on one does not spoil the next.
pub fn occurrences(text: &str) -> Vec<Occurrence> {
    let (mut found, mut in_macro) = (Vec::new(), None);
    for (source, line) in lines_of(text).zip(0..) {
        let tokens = tokens_of(source);
        let (mut operation, mut operands, mut column) = (None, 0, (0, 0));
        for pair in tokens.windows(2) {
            let [token, next]: [Token; 2] = [pair[0], pair[1]];
            let word = &source[token.span.start as usize..token.span.end as usize];
            let part = match (token.kind, operation) {
                _ if token.is(b';') => {
                    (operation, operands) = (None, 0);
                    continue;
                }
                (Kind::Word, None) if next.is(b':') => Part::Label,
                // Nothing repeats a string, so this is the start of another statement.
                (Kind::Word, Some(".ascii" | ".asciiz")) if next.is(b':') => {
                    operation = None;
                    operands = 0;
                    Part::Label
                }
                (Kind::Word, None) if next.is(b'=') => Part::Constant,
                (Kind::Word, None) => Part::Operation,
                (Kind::Word, Some(".eqv" | ".equ")) if operands == 0 => Part::Constant,
                (Kind::Word, Some(".macro")) if operands == 0 => Part::Macro,
                (Kind::Word, Some(".comm" | ".lcomm" | ".extern")) if operands == 0 => Part::Label,
                (Kind::Word, _) => Part::Operand,
                (Kind::Number, _) => Part::Number,
                (Kind::String, Some(".include")) => Part::Included,
                _ => continue,
            };
            let start = column.1 + source[column.0..token.span.start as usize].encode_utf16().count() as u32;
            column = (token.span.end as usize, start + word.encode_utf16().count() as u32);
            found.push(Occurrence {
                text: word.trim_matches('"').to_owned(),
                part,
                line,
                columns: start..column.1,
                in_macro,
            });
            match (part, word) {
                (Part::Macro, _) => in_macro = Some(line),
                (Part::Operation, ".end_macro") => in_macro = None,
                _ => {}
            }
            operands += usize::from(operation.is_some());
            operation = operation.or(matches!(part, Part::Operation | Part::Constant).then_some(word));
        }
    }
    found
}

/// Each way to write an instruction, with what it does.
pub fn forms_of(mnemonic: &str) -> Vec<(String, &'static str)> {
    let basic = mnemonics::basic(mnemonic).map(|row| (mnemonics::placeholders(row), row.description));
    let pseudo = mnemonics::PSEUDO
        .iter()
        .filter(|row| row.names.contains(&mnemonic))
        .map(|row| (row.operands.to_owned(), row.description));
    basic
        .into_iter()
        .chain(pseudo)
        .map(|(operands, what)| (format!("{mnemonic} {operands}").trim_end().to_owned(), what))
        .collect()
}

/// Every mnemonic and directive.
pub fn operations() -> Vec<&'static str> {
    let syntax = Syntax::union(Simulator::Mars);
    mnemonics::names(&syntax)
        .chain(directives::names(&syntax))
        .chain([".eqv", ".include", ".macro", ".end_macro"])
        .collect()
}
