//! An oracle that shares nothing with mipsc: random C, compiled for MIPS by gcc and run by mipsc,
//! must print what it prints when compiled for the host. `MIPSC_C_PROGRAMS` says how many to try.

use fastrand::Rng;

use crate::support::{Folder, is_installed};

const CROSS: &str = "mipsel-linux-gnu-gcc";

const PRELUDE: &str = r#"
#ifdef __mips__
static void put(int value, int service) {
    register int a0 __asm__("$4") = value, v0 __asm__("$2") = service;
    __asm__ volatile("syscall" : "+r"(v0) : "r"(a0) : "memory");
}
#else
#include <stdio.h>
static void put(int value, int service) { printf(service == 1 ? "%d" : "%c", value); }
#endif
typedef unsigned word;
static word words[16] = {1, 2, 0x80000000, 7};
signed char bytes[16];
static short halves[16] = {-5};
static const char text[] = "tab\t\\ \"quoted\" \351\n";
static unsigned long long wide = 0x123456789ULL;
static double real = 0.5;
static struct __attribute__((packed)) { char pad; word value; } odd;
static word quotient(word a, word b) { return b == 0 || b == -1u ? a : (word)((int)a / (int)b) + a % b; }
"#;

struct Generator {
    rng: Rng,
    function: usize,
}

impl Generator {
    fn place(&mut self, depth: u32) -> String {
        match self.rng.u8(..8) {
            0 => format!("words[{} & 15]", self.expression(depth + 1)),
            1 => format!("{}[{} & 15]", ["bytes", "halves"][self.rng.usize(..2)], self.expression(depth + 1)),
            2 => format!("local[{} & 3]", self.expression(depth + 1)),
            3 => "odd.value".to_owned(),
            _ => ["a", "b", "c"][self.rng.usize(..3)].to_owned(),
        }
    }

    /// Always unsigned and without effects, so that C defines its value.
    fn expression(&mut self, depth: u32) -> String {
        if depth > 2 || self.rng.u8(..5) == 0 {
            let constant = format!("{}u", self.rng.u32(..) >> self.rng.u32(..32));
            return if depth > 4 || self.rng.u8(..3) == 0 { constant } else { format!("(word){}", self.place(depth)) };
        }
        let (left, right, small) = (self.expression(depth + 1), self.expression(depth + 1), self.rng.u32(2..30));
        match self.rng.u8(..11) {
            0 => format!("({left} {} ({right} & 31))", ["<<", ">>"][self.rng.usize(..2)]),
            1 => format!("(word)((int){left} {} {small})", [">>", "/", "%"][self.rng.usize(..3)]),
            2 => format!("(word)((int){left} < (int){right})"),
            3 => format!("({left} > {right} ? {small}u : {right})"),
            4 => format!("quotient({left}, {right})"),
            5 => format!("(word)(int)((float)({left} & 4095) / {small} * 1.5 - real)"),
            _ => format!("({left} {} {right})", ["+", "-", "*", "&", "|", "^"][self.rng.usize(..6)]),
        }
    }

    fn block(&mut self, depth: u32) -> String {
        (0..self.rng.u8(1..4)).map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        let (value, other) = (self.expression(0), self.expression(1));
        match self.rng.u8(..if depth < 2 { 10 } else { 6 }) {
            0 if self.function > 0 => format!("c += f{}({value}, {other}, 0);\n", self.rng.usize(..self.function)),
            1 => format!(
                "wide += (unsigned long long){value} * {other}; real = real / 2 + (int)(wide & 255); b ^= wide >> 32;\n"
            ),
            0..6 => format!("{} = {value};\n", self.place(0)),
            6 => format!("if ({value} & 1) {{ {} }} else {{ {} }}\n", self.block(depth + 1), self.block(depth + 1)),
            7 => format!("for (word i = {value} & 7; i < 9; i++) {{ a += i; {} }}\n", self.block(depth + 1)),
            8 => format!(
                "switch ({value} & 7) {{ {} }}\n",
                (0..7).map(|case| format!("case {case}: {} break;", self.statement(2))).collect::<String>()
            ),
            _ => format!("if (depth) c ^= f{}({value}, {other}, depth - 1);\n", self.function),
        }
    }

    fn program(&mut self) -> String {
        let mut source = PRELUDE.to_owned();
        for function in 0..4 {
            self.function = function;
            let body = self.block(0) + &self.block(0);
            source += &format!(
                "word f{function}(word a, word b, int depth) {{ word c = 1, local[4] = {{a, b, 3, 4}};\n{body}return a + b + c + local[b & 3]; }}\n"
            );
        }
        source
            + "word (*table[])(word, word, int) = {f0, f1, f2, f3};
int main(void) {
    for (const char *next = text; *next; next++) put(*next, 11);
    for (int i = 0; i < 16; i++) { put(table[i & 3](i, words[i], 1) + bytes[i] + halves[i], 1); put(' ', 11); }
    return words[0] & 63;
}"
    }
}

#[test]
fn compiled_c_prints_what_it_prints_on_the_host() {
    if !is_installed(CROSS) {
        return;
    }
    for seed in 0..std::env::var("MIPSC_C_PROGRAMS").map_or(20, |count| count.parse().unwrap()) {
        let source = Generator { rng: Rng::with_seed(seed), function: 0 }.program();
        let folder = Folder::new().and("p.c", &source);
        let host = folder.shell("cc -w -O1 -ffp-contract=off p.c -o host && ./host");
        for level in ["-O0", "-O2"] {
            folder.shell(&format!("{CROSS} -w -S {level} -ffreestanding -ffp-contract=off -mno-abicalls -fno-pic -fno-delayed-branch p.c")).exits(0);
            for engine in ["--native", "--interpret"] {
                let ran = folder.run(engine, "p.s", "");
                assert_eq!(
                    (&ran.bytes, ran.status, &ran.err[..]),
                    (&host.bytes, host.status, ""),
                    "seed {seed} {level} {engine}\n{source}"
                );
            }
        }
    }
}
