//! Text to tokens. A token is only a kind and a span: what its text means depends on the dialect.

use crate::encoding::{is_blank, likely, look_alike};
use crate::problem::{Problem, Problems};
use crate::source::Span;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    /// A mnemonic, label, directive or register.
    Word,
    /// `%name`: a macro's parameter, or an operator such as `%hi`.
    Parameter,
    Number,
    String,
    Character,
    /// `<` and `>` stand for `<<` and `>>`.
    Mark(u8),
    /// Text that could not be read, which has been reported already.
    Error,
    LineEnd,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    /// Whether white space comes before it.
    pub is_spaced: bool,
    pub span: Span,
    /// The expansion that a macro's own label belongs to, or 0.
    pub scope: u32,
}

impl Token {
    pub fn is(&self, mark: u8) -> bool {
        self.kind == Kind::Mark(mark)
    }
}

fn is_word_part(character: char) -> bool {
    character.is_ascii_alphanumeric()
        || matches!(character, '_' | '.' | '$')
        || (!character.is_ascii() && likely(character).is_alphabetic() && look_alike(character).is_none())
}

fn word_length(text: &str) -> usize {
    text.find(|character| !is_word_part(character)).unwrap_or(text.len())
}

/// A number runs on through the sign of an exponent.
fn number_length(text: &str) -> usize {
    let length = word_length(text);
    let (mantissa, rest) = text.split_at(length);
    let is_decimal = |digits: &str| digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    match rest.as_bytes() {
        [b'+' | b'-', b'0'..=b'9', ..] if mantissa.strip_suffix(['e', 'E']).is_some_and(is_decimal) => {
            length + 1 + word_length(&rest[1..])
        }
        _ => length,
    }
}

fn line_length(text: &str) -> usize {
    text.bytes().position(|byte| byte == b'\n' || byte == b'\r').unwrap_or(text.len())
}

/// The length of a quoted literal, if it closes on its line.
fn quoted_length(text: &str) -> Option<usize> {
    let (bytes, mut at) = (text.as_bytes(), 1);
    if text.starts_with("'''") {
        return Some(3);
    }
    loop {
        match *bytes.get(at)? {
            b'\n' | b'\r' => return None,
            b'\\' if !matches!(bytes.get(at + 1), Some(b'\n' | b'\r')) => at += 2,
            byte if byte == bytes[0] => return Some(at + 1),
            _ => at += 1,
        }
    }
}

/// The length of a string that holds line endings, as SPIM and mipsy allow and Tiger compilers write. Its
/// closing quote must end a line, or it is more likely the start of the next string.
fn spanning_length(text: &str) -> Option<usize> {
    let length = text.strip_prefix('"')?.find('"')? + 2;
    let after = text[length..].trim_start_matches([' ', '\t']);
    (length > line_length(text) && (after.is_empty() || after.starts_with(['\n', '\r']))).then_some(length)
}

/// Reads one file a line at a time.
pub struct Lexer {
    /// The span that each token starts from. Its `start` is the position reached so far.
    span: Span,
}

impl Lexer {
    pub fn new(file: u32, expansion: u32) -> Lexer {
        Lexer { span: Span { file, start: 0, end: 0, expansion } }
    }

    pub fn go_to(&mut self, offset: u32) {
        self.span.start = offset;
    }

    /// The next line's tokens and its `LineEnd`, or `None` after the last line. A line with more than
    /// `most` tokens is cut short.
    pub fn line(&mut self, text: &str, most: usize, problems: &mut Problems) -> Option<Vec<Token>> {
        if self.span.start as usize > text.len() {
            return None;
        }
        let (mut tokens, mut is_spaced) = (Vec::new(), true);
        loop {
            let rest = &text[self.span.start as usize..];
            let first = rest.chars().next().filter(|_| tokens.len() <= most).unwrap_or('\n');
            let span = |length: usize| Span { end: self.span.start + length as u32, ..self.span };
            let (kind, length) = match first {
                '\n' | '\r' => {
                    tokens.push(Token { kind: Kind::LineEnd, is_spaced, span: span(0), scope: 0 });
                    self.span.start += if rest.starts_with("\r\n") { 2 } else { 1 };
                    return Some(tokens);
                }
                _ if first == '#' || is_blank(first) => {
                    self.span.start += if first == '#' { line_length(rest) } else { first.len_utf8() } as u32;
                    is_spaced = true;
                    continue;
                }
                '0'..='9' => (Kind::Number, number_length(rest)),
                '.' if [".2byte", ".4byte", ".8byte"].contains(&&rest[..word_length(rest)]) => (Kind::Word, 6),
                '.' if rest.as_bytes().get(1).is_some_and(u8::is_ascii_digit) => (Kind::Number, number_length(rest)),
                '%' if rest[1..].starts_with(|next: char| next.is_alphanumeric() || next == '_') => {
                    (Kind::Parameter, 1 + word_length(&rest[1..]))
                }
                _ if is_word_part(first) => (Kind::Word, word_length(rest)),
                '"' | '\'' => match quoted_length(rest).or_else(|| spanning_length(rest)) {
                    Some(length) => (if first == '"' { Kind::String } else { Kind::Character }, length),
                    None => {
                        let line = &rest[..line_length(rest)];
                        let closer = line.chars().map(likely).find(|&other| look_alike(other) == Some(first));
                        problems
                            .report(span(line.len()), closer.map_or(Problem::Unclosed(first), Problem::StrayCharacter));
                        (Kind::Error, line.len())
                    }
                },
                '<' | '>' if rest.as_bytes().get(1) == Some(&(first as u8)) => (Kind::Mark(first as u8), 2),
                ',' | ':' | ';' | '(' | ')' | '+' | '-' | '*' | '/' | '%' | '&' | '|' | '^' | '~' | '=' | '@' => {
                    (Kind::Mark(first as u8), 1)
                }
                _ => {
                    problems.report(span(first.len_utf8()), Problem::StrayCharacter(likely(first)));
                    (Kind::Error, line_length(rest))
                }
            };
            tokens.push(Token { kind, is_spaced, span: span(length), scope: 0 });
            self.span.start += length as u32;
            is_spaced = false;
        }
    }
}
