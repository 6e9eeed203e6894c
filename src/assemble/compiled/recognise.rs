//! Tells compiler output from a hand-written file. This looks at tokens, because the answer
//! decides how the file is parsed.

use crate::problem::Problem;
use crate::read::{Kind, Token};
use crate::source::{Sources, Span};

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// A person wrote it for a simulator, or a student's own compiler did. Many such files say
    /// `.set noreorder` but have no delay slots, so that directive is no evidence.
    Hand,
    /// gcc or clang wrote it.
    Compiler,
    /// It is their output as Compiler Explorer shows it, without most of the directives.
    Listing,
}

/// The words of each line that has any, without the labels that start it, and whether it had one.
fn lines(tokens: &[Token]) -> impl Iterator<Item = (bool, &[Token])> {
    tokens.split(|token| token.kind == Kind::LineEnd).filter(|line| !line.is_empty()).map(|line| {
        let labels = line.chunks_exact(2).take_while(|pair| pair[1].is(b':')).count();
        (labels > 0, &line[2 * labels..])
    })
}

pub fn recognise(tokens: &[Token], sources: &Sources) -> Origin {
    let text = |token: &Token| sources.text(token.span);
    let is_compilers = |token: &Token| {
        token.kind == Kind::Word
            && matches!(text(token), ".module" | ".nan" | ".gnu_attribute" | ".ident" | ".mdebug.abi32")
    };
    if tokens.iter().any(is_compilers) {
        return Origin::Compiler;
    }
    // A listing has no segments and no `syscall`. Its surest sign is an instruction just after each
    // return with no label to reach it by, which makes sense only as a delay slot. People write a `nop`
    // there too, so then it also takes a compiler's operators or labels.
    let (mut returns, mut awaits_slot, mut has_compilers_habits) = (0, false, false);
    for (has_label, line) in lines(tokens) {
        let head = line.first().map_or("", text);
        if matches!(head, "syscall" | ".text" | ".data") || (awaits_slot && (has_label || head.starts_with('.'))) {
            return Origin::Hand;
        }
        has_compilers_habits |= awaits_slot && head != "nop";
        awaits_slot = matches!(head, "j" | "jr") && matches!(line.get(1).map(text), Some("$31" | "$ra"));
        returns += usize::from(awaits_slot);
        has_compilers_habits |=
            line.iter().any(|token| ["%hi", "%got", "$L", "$BB"].iter().any(|start| text(token).starts_with(start)));
    }
    if returns > 0 && !awaits_slot && has_compilers_habits { Origin::Listing } else { Origin::Hand }
}

/// Why mipsc cannot run this compiler output, if the file says that it is for another machine.
pub fn refusal(tokens: &[Token], sources: &Sources) -> Option<(Span, Problem)> {
    lines(tokens).find_map(|(_, line)| {
        let word = |position: usize| line.get(position).map_or("", |token| sources.text(token.span));
        let (what, flags) = match (word(0), word(1), word(3)) {
            (".section", ".mdebug.abi64" | ".mdebug.abiN32" | ".mdebug.abiO64" | ".mdebug.eabi64", _)
            | ("daddiu" | "daddu", ..) => {
                ("64-bit", "with `-mabi=32 -march=mips32r2`, or with clang's `--target=mipsel-linux-gnu`")
            }
            (".set", "micromips", _) => ("microMIPS", "with `-mno-micromips`"),
            (".set", "mips16", _) => ("MIPS16", "with `-mno-mips16`"),
            (".module", "arch", "mips32r6") => ("MIPS32 release 6", "with `-march=mips32r2`"),
            (".module", "fp", "64") => ("64-bit floating-point register", "with `-mfp32 -march=mips32r2`"),
            (".module", "softfloat", _) => ("soft-float", "with `-mhard-float`"),
            _ => return None,
        };
        Some((line[0].span.through(line[line.len() - 1].span), Problem::OtherMachine { what, flags }))
    })
}
