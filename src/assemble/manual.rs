//! Checks that the manual's tables are the code's own. `MIPSC_BLESS=1` writes them again.

use mipsc_core::dialect::{Rules, Simulator};
use mipsc_core::{isa, services};

use crate::mnemonics::{PSEUDO, placeholders};

const MARKER: &str = "<!-- The rest of this page is generated: MIPSC_BLESS=1 cargo test --release manual -->\n";

fn owners(has: impl Fn(Simulator) -> bool) -> String {
    let names: Vec<String> =
        Simulator::ALL.into_iter().filter(|&simulator| has(simulator)).map(|simulator| simulator.to_string()).collect();
    match names.len() {
        0 => "auto only".to_owned(),
        3 => "all".to_owned(),
        _ => names.join(", "),
    }
}

fn check(page: &str, generated: &str) {
    let path = format!("{}/../../docs/{page}", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(&path).unwrap();
    let (written, old) = text.split_once(MARKER).unwrap();
    if std::env::var_os("MIPSC_BLESS").is_some() {
        std::fs::write(path, format!("{written}{MARKER}{generated}")).unwrap();
    } else {
        assert_eq!(old, generated);
    }
}

#[test]
fn the_manual_lists_every_instruction() {
    let mut text = "\n## Basic instructions\n\n| Instruction | Encoding | Meaning |\n|---|---|---|\n".to_owned();
    for row in isa::table::all() {
        text += &format!(
            "| `{}` | `{:08x}` | {} |\n",
            format!("{} {}", row.name, placeholders(row)).trim_end(),
            row.bits,
            row.description
        );
    }
    text += "\n## Pseudo-instructions\n\n| Mnemonics | Operands | Dialects | Meaning |\n|---|---|---|---|\n";
    for row in PSEUDO {
        let operands = if row.operands.is_empty() { String::new() } else { format!("`{}`", row.operands) };
        text += &format!(
            "| `{}` | {operands} | {} | {} |\n",
            row.names.join(" "),
            owners(|simulator| row.owners >> simulator as u8 & 1 != 0),
            row.description
        );
    }
    check("instructions.md", &text);
}

#[test]
fn the_manual_lists_every_service() {
    let row = |service: &services::Service| {
        format!(
            "| {} | {} | {} |\n",
            service.number,
            owners(|simulator| Rules::faithful(simulator).has_service(service.number)),
            service.description
        )
    };
    check(
        "services.md",
        &format!(
            "\n| `$v0` | Dialects | Service |\n|---|---|---|\n{}",
            services::SERVICES.iter().filter(|service| !service.is_for_library()).map(row).collect::<String>()
        ),
    );
}
