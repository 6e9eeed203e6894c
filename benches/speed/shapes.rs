//! Generated programs whose jumps or loops are hard on a compiler. Each reads N, works in proportion to it,
//! and prints a checksum. The tests use them too.

/// A shape's name, and what makes a program of about this many instructions.
pub type Shape = (&'static str, fn(usize) -> String);

pub const SHAPES: [Shape; 9] = [
    ("one routine", |size| repeated(&pieces(0..size / 10), "")),
    ("many routines", |size| routines(size, |number| format!("jal r{number}\n"))),
    ("many methods", |size| {
        routines(size, |number| format!(".data\nm{number}: .word r{number}\n.text\nlw $t9, m{number}\njalr $t9\n"))
    }),
    ("threaded code", |size| machine(size / 13, &dispatch(size / 13))),
    ("one switch", |size| machine(size / 3, "j choose\n")),
    ("nested loops", nest),
    ("tangled jumps", tangle),
    ("a chain of calls", chain),
    ("one callee", |size| {
        repeated(&"addiu $s0, $s0, 3\njal leaf\n".repeat(size / 2), &format!("leaf: {}jr $ra\n", pieces(0..5)))
    }),
];

const ROUTINE_SIZE: usize = 50;
const START: &str = ".data\nwords: .space 256\n.text\nla $s1, words\nli $v0, 5\nsyscall\nmove $s2, $v0\n";
const END: &str = "out: move $a0, $s0\nli $v0, 1\nsyscall\nli $v0, 10\nsyscall\n";

fn repeated(body: &str, rest: &str) -> String {
    format!("{START}top: {body}addi $s2, $s2, -1\nblez $s2, out\nj top\n{END}{rest}")
}

/// Ten instructions each, with a load, a store and a branch.
fn pieces(numbers: std::ops::Range<usize>) -> String {
    let piece = |number: usize| {
        let (first, second, shift) = (4 * (number % 64), 4 * (number * 7 % 64), 1 + number % 5);
        format!(
            "lw $t0, {first}($s1)\naddu $t1, $t0, $s0\nsll $t2, $t1, {shift}\nxor $s0, $t2, $t1\nbeqz $s0, past{number}\n\
             addiu $s0, $s0, 77\nsw $s0, {second}($s1)\npast{number}: srl $t4, $s0, 3\naddu $s0, $s0, $t4\nori $s0, $s0, 1\n"
        )
    };
    numbers.map(piece).collect()
}

fn routines(size: usize, call: fn(usize) -> String) -> String {
    let routine = |number: usize| {
        format!("r{number}: {}jr $ra\n", pieces(number * ROUTINE_SIZE / 10..(number + 1) * ROUTINE_SIZE / 10))
    };
    let all = || 0..size / ROUTINE_SIZE;
    repeated(&all().map(call).collect::<String>(), &all().map(routine).collect::<String>())
}

/// Jumps to one of `count` handlers, chosen by a counter that visits them all.
fn dispatch(count: usize) -> String {
    format!(
        "addi $s2, $s2, -1\nbgez $s2, 1f\nj out\n1: addiu $s3, $s3, 4\nli $t0, {}\nslt $t0, $s3, $t0\nmovz $s3, $zero, $t0\n\
         lw $t0, table($s3)\njr $t0\n",
        4 * count
    )
}

fn machine(count: usize, ending: &str) -> String {
    let table: String = (0..count).map(|number| format!(".word h{}\n", number * 7 % count)).collect();
    let handler = |number: usize| {
        format!("h{number}: xori $s0, $s0, {}\nsll $t1, $s0, 1\naddu $s0, $s0, $t1\n{ending}", number % 1000)
    };
    let handlers: String = (0..count).map(handler).collect();
    format!("{START}mul $s2, $s2, {count}\nchoose: {}{handlers}{END}.data\ntable: {table}", dispatch(count))
}

/// Each loop counts in a word of its own, and turns once.
fn nest(size: usize) -> String {
    let depth = size / 11;
    let open =
        |level: usize| format!("li $t0, 1\nsw $t0, counts+{}\nl{level}: addiu $s0, $s0, {}\n", 4 * level, level % 100);
    let close = |level: usize| {
        format!(
            "la $t1, counts+{}\nlw $t0, ($t1)\naddi $t0, $t0, -1\nsw $t0, ($t1)\nblez $t0, 1f\nj l{level}\n1:\n",
            4 * level
        )
    };
    let body: String = (0..depth).map(open).chain((0..depth).rev().map(close)).collect();
    repeated(&body, &format!(".data\ncounts: .space {}\n", 4 * depth))
}

/// Each block may jump to a distant one, so that there are cycles of every length with many ways into each.
fn tangle(size: usize) -> String {
    let count = size / 7;
    let block = |number: usize| {
        let (register, far) = (number % 8, (number * 7919 + 13) % count);
        format!(
            "b{number}: addu $t{register}, $t{register}, $s0\nxor $s0, $s0, $t{}\naddiu $s0, $s0, 9\naddiu $s3, $s3, 1\n\
             andi $t8, $s3, 0xffff\nbnez $t8, 1f\nj b{far}\n1:\n",
            (register + 3) % 8
        )
    };
    repeated(&format!("li $s3, 0\n{}", (0..count).map(block).collect::<String>()), "")
}

fn chain(size: usize) -> String {
    let count = size / 8;
    let routine = |number: usize| {
        format!(
            "r{number}: addiu $sp, $sp, -4\nsw $ra, ($sp)\naddiu $s0, $s0, {}\njal r{}\nxori $s0, $s0, 5\nlw $ra, ($sp)\n\
             addiu $sp, $sp, 4\njr $ra\n",
            number % 100,
            number + 1
        )
    };
    repeated("jal r0\n", &format!("{}r{count}: jr $ra\n", (0..count).map(routine).collect::<String>()))
}
