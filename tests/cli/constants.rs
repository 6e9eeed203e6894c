//! Every operation with a constant operand, against Rust's own arithmetic. The translator has a shortcut for
//! many of these, and random programs seldom hit the one pair of values for which a shortcut is wrong.

use std::fmt::Write;

use crate::support::Folder;

#[rustfmt::skip]
const EDGES: [i32; 32] = [
    0, 1, -1, 2, -2, 3, -3, 4, 5, 6, 7, -7, 8, 9, 10, 31, 32, 33, 255, 641, 32767, -32768, 65535, 65536,
    0x3fff_ffff, 1 << 30, -(1 << 30), 0x5555_5555, i32::MAX - 1, i32::MAX, i32::MIN, i32::MIN + 1,
];
/// What `$a0`, HI and LO hold before each operation, and so after one that does not write them.
const UNTOUCHED: i32 = 12345;
const ACCUMULATOR: i64 = (UNTOUCHED as i64) << 32 | UNTOUCHED as i64;

type Model = fn(i32, i32) -> i32;

fn unsigned(value: i32) -> i64 {
    i64::from(value as u32)
}

/// Mixes the halves as the code after a multiplication or a division does.
fn halves(both: i64) -> i32 {
    ((both >> 32) as i32).wrapping_mul(1000003) ^ both as i32
}

fn divided(left: i64, right: i64) -> i32 {
    halves(if right == 0 { ACCUMULATOR } else { (left % right) << 32 | unsigned((left / right) as i32) })
}

/// A program that prints what `code` makes of `$t0` and `$t1`, with one or both constant, and its right output.
fn program(code: &str, model: Model) -> (String, String) {
    let list = EDGES.map(|edge| edge.to_string()).join(", ");
    let (mut source, mut output) = (format!(".data\nedges: .word {list}\nend:\n.text\n"), String::new());
    let mut number = 0..;
    let mut step = || {
        let code = code.replace("@", &format!("taken{}", number.next().unwrap()));
        format!(
            "li $a0, {UNTOUCHED}\nmthi $a0\nmtlo $a0\n{code}\nli $v0, 1\nsyscall\nli $a0, 32\nli $v0, 11\nsyscall\n"
        )
    };
    for (at, constant) in EDGES.into_iter().enumerate() {
        // A mask tells the translator that the other operand is not negative, or is small, which has shortcuts too.
        for (form, (known, loaded, mask)) in
            [(1, 0, -1), (0, 1, -1), (1, 0, i32::MAX), (1, 0, 0xffff)].into_iter().enumerate()
        {
            let _ = write!(
                source,
                "la $s0, edges\nla $s1, end\nnext{at}_{form}: lw $t{loaded}, ($s0)\nli $t2, {mask}\nand $t{loaded}, $t{loaded}, $t2\n\
                 li $t{known}, {constant}\n{}addiu $s0, $s0, 4\nbne $s0, $s1, next{at}_{form}\n",
                step()
            );
            for other in EDGES.map(|edge| edge & mask) {
                let _ = write!(output, "{} ", if known == 1 { model(other, constant) } else { model(constant, other) });
            }
        }
        for other in EDGES {
            let _ = write!(source, "li $t0, {other}\nli $t1, {constant}\n{}", step());
            let _ = write!(output, "{} ", model(other, constant));
        }
    }
    (source + "li $v0, 10\nsyscall\n", output)
}

fn check(code: &str, model: Model) {
    let mut code = code.replace(';', "\n");
    if !code.contains("$a0") {
        code += "\nmfhi $t2\nmflo $t3\nli $t4, 1000003\nmul $t2, $t2, $t4\nxor $a0, $t2, $t3";
    }
    let (mut source, output) = program(&code, model);
    if ["add ", "sub "].iter().any(|trapping| code.starts_with(trapping)) {
        source += ".ktext 0x80000180\nmfc0 $k0, $14\naddiu $k0, $k0, 4\nmtc0 $k0, $14\neret\n";
    }
    let folder = Folder::with(source);
    for engine in ["--native", "--interpret"] {
        folder.mipsc(&format!("run --dialect mars {engine} p.s"), "").exits(0).prints(&output);
    }
}

macro_rules! operations {
    ($($name:ident: $code:literal => $model:expr,)*) => {$(
        #[test]
        fn $name() {
            check($code, $model);
        }
    )*};
}

operations! {
    add: "add $a0, $t0, $t1" => |a, b| a.checked_add(b).unwrap_or(UNTOUCHED),
    sub: "sub $a0, $t0, $t1" => |a, b| a.checked_sub(b).unwrap_or(UNTOUCHED),
    addu: "addu $a0, $t0, $t1" => i32::wrapping_add,
    subu: "subu $a0, $t0, $t1" => i32::wrapping_sub,
    and: "and $a0, $t0, $t1" => |a, b| a & b,
    or: "or $a0, $t0, $t1" => |a, b| a | b,
    xor: "xor $a0, $t0, $t1" => |a, b| a ^ b,
    nor: "nor $a0, $t0, $t1" => |a, b| !(a | b),
    slt: "slt $a0, $t0, $t1" => |a, b| (a < b).into(),
    sltu: "sltu $a0, $t0, $t1" => |a, b| (unsigned(a) < unsigned(b)).into(),
    sllv: "sllv $a0, $t0, $t1" => |a, b| a << (b & 31),
    srlv: "srlv $a0, $t0, $t1" => |a, b| (unsigned(a) >> (b & 31)) as i32,
    srav: "srav $a0, $t0, $t1" => |a, b| a >> (b & 31),
    ror: "ror $a0, $t0, $t1" => |a, b| a.rotate_right(b as u32),
    movn: "movn $a0, $t0, $t1" => |a, b| if b != 0 { a } else { UNTOUCHED },
    movz: "movz $a0, $t0, $t1" => |a, b| if b == 0 { a } else { UNTOUCHED },
    mul: "mul $a0, $t0, $t1" => i32::wrapping_mul,
    mult: "mult $t0, $t1" => |a, b| halves(i64::from(a) * i64::from(b)),
    multu: "multu $t0, $t1" => |a, b| halves(unsigned(a).wrapping_mul(unsigned(b))),
    madd: "madd $t0, $t1" => |a, b| halves(ACCUMULATOR + i64::from(a) * i64::from(b)),
    maddu: "maddu $t0, $t1" => |a, b| halves(ACCUMULATOR.wrapping_add(unsigned(a).wrapping_mul(unsigned(b)))),
    msub: "msub $t0, $t1" => |a, b| halves(ACCUMULATOR - i64::from(a) * i64::from(b)),
    msubu: "msubu $t0, $t1" => |a, b| halves(ACCUMULATOR.wrapping_sub(unsigned(a).wrapping_mul(unsigned(b)))),
    div: "div $t0, $t1" => |a, b| divided(a.into(), b.into()),
    divu: "divu $t0, $t1" => |a, b| divided(unsigned(a), unsigned(b)),
    beq: "beq $t0, $t1, @; li $a0, 0; @:" => |a, b| UNTOUCHED * i32::from(a == b),
    bne: "bne $t0, $t1, @; li $a0, 0; @:" => |a, b| UNTOUCHED * i32::from(a != b),
    blt: "blt $t0, $t1, @; li $a0, 0; @:" => |a, b| UNTOUCHED * i32::from(a < b),
    ble: "ble $t0, $t1, @; li $a0, 0; @:" => |a, b| UNTOUCHED * i32::from(a <= b),
    bgeu: "bgeu $t0, $t1, @; li $a0, 0; @:" => |a, b| UNTOUCHED * i32::from(unsigned(a) >= unsigned(b)),
    bgtu: "bgtu $t0, $t1, @; li $a0, 0; @:" => |a, b| UNTOUCHED * i32::from(unsigned(a) > unsigned(b)),
}

/// A checksum of the quotients and remainders of all 2³² dividends must be the model's.
fn check_every_dividend(instruction: &str, divisor: i32, model: impl Fn(u32) -> (u32, u32)) {
    let source = format!(
        "next: li $t1, {divisor}\n{instruction} $t0, $t1\nmflo $t2\nmfhi $t3\nli $t4, 1000003\naddu $a0, $a0, $t2\n\
         mul $a0, $a0, $t4\nxor $a0, $a0, $t3\naddiu $t0, $t0, 1\nbnez $t0, next\nli $v0, 36\nsyscall"
    );
    let sum =
        (0..=u32::MAX).map(model).fold(0u32, |sum, (low, high)| sum.wrapping_add(low).wrapping_mul(1000003) ^ high);
    Folder::with(source).mipsc("run --dialect mars --native p.s", "").exits(0).prints(&sum.to_string());
}

#[test]
#[ignore = "takes a few minutes"]
fn every_dividend() {
    fn signed<const DIVISOR: i32>() {
        check_every_dividend("div", DIVISOR, |it| ((it as i32 / DIVISOR) as u32, (it as i32 % DIVISOR) as u32));
    }
    fn unsigned<const DIVISOR: u32>() {
        check_every_dividend("divu", DIVISOR as i32, |it| (it / DIVISOR, it % DIVISOR));
    }
    signed::<{ i32::MIN }>();
    signed::<-7>();
    signed::<8>();
    signed::<10>();
    unsigned::<7>();
    unsigned::<0x8000_0001>();
}
