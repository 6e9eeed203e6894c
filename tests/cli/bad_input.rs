//! Source past the stated limits is refused, within 1 GiB of memory; source below them is not.

use crate::support::{Folder, Ran};

fn check(source: impl AsRef<[u8]>) -> Ran {
    Folder::with(source).and("other.s", ".include \"./p.s\"").shell("ulimit -v 1048576; mipsc check p.s")
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

#[test]
fn past_a_limit_the_error_is_clear() {
    let doubling = lines(40, |n| format!(".macro m{}\nm{n}\nm{n}\n.end_macro", n + 1));
    for (source, mention) in [
        (".macro m\nm\nm\n.end_macro\nm".to_owned(), "nest past their limit"),
        (format!(".macro m0\nnop\n.end_macro\n{doubling}m40"), "limit of 4000000 tokens"),
        (format!(".macro m0\n.end_macro\n{doubling}m40"), "limit of 4000000 tokens"),
        (lines(40, |n| format!(".eqv A{} A{n} A{n}", n + 1)) + "li $t0, A40", "limit of 4000000 tokens"),
        (".eqv A B\n.eqv B A\nli $t0, A".to_owned(), "nest past their limit"),
        (".include \"other.s\"".to_owned(), "including itself"),
        (".include \"/dev/zero\"".to_owned(), "not a regular file"),
        (".data\n.space 2000000000".to_owned(), "out of range"),
        (".data\n.word 1:2000000000".to_owned(), "out of range"),
        (".data\n.word 1:60000000".to_owned(), "limit of 64 MiB"),
        (format!(".data\n{}", ".space 400000000\n".repeat(20)), "does not fit"),
        (format!("li $t0, {}1{}", "(".repeat(100_000), ")".repeat(100_000)), "limit of 200 levels"),
        (format!("li $t0, {}1", "-".repeat(100_000)), "limit of 200 levels"),
        (format!("li $t0, {}1", "1+".repeat(100_000)), "1000 operators"),
        ("A = B + B\nB = A + A\nmain: li $t0, A".to_owned(), "depends on itself"),
        (format!("nop #{}", "x".repeat(17 << 20)), "limit of 16 MiB"),
        ("1,".repeat(7_000_000), "limit of 4000000 tokens"),
        ("nop\n".repeat(1_500_000), "limit of 1048576 instructions"),
    ] {
        println!("{}", &source[..source.len().min(60)]);
        let ran = check(source).exits(65).says(mention);
        assert!(ran.err.len() < 100_000);
    }
    Folder::new().shell("mipsc check /dev/zero").exits(65).says("16 MiB");
}

#[test]
fn large_programs_below_the_limits_assemble() {
    check(lines(200_000, |n| format!("l{n}: la $t0, l{}", n / 2))).exits(0);
    check(format!(".data\n.word {}\n.text\nnop", "1 ".repeat(3_900_000))).exits(0);
    check(format!("A0 = 1\n{}main: li $t0, A99999", lines(100_000, |n| format!("A{} = A{n} + A{n} - A{n}", n + 1))))
        .exits(0);
    check(format!("A0 = end\n{}main: li $t0, A99\nend:", lines(100, |n| format!("A{} = A{n} + A{n} - A{n}", n + 1))))
        .exits(0);
    check(format!(".data\n.word 1{}\n.text\nnop", "\n,".repeat(500_000))).exits(0);
    check(format!("main: {}", "nop; ".repeat(300_000))).exits(0);
}

#[test]
fn a_flood_of_errors_is_cut_short() {
    let ran = check(lines(100_000, |n| format!("l{n}: j missing{n}"))).exits(65);
    assert_eq!(ran.err.matches("error:").count(), 100);
}
