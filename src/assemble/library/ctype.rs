//! The tables of `ctype.h`, and the functions that test them.
//!
//! glibc's headers index these tables in the program's own code, so they have glibc's layout: one
//! entry for each value from −128 to 255, with the classes in the bits that it gives them. The bytes of an entry are the
//! same in both byte orders, so the masks are not.

use mipsc_core::order::ByteOrder;

type Test = fn(&u8) -> bool;

#[rustfmt::skip]
const CLASSES: [(&str, u16, Test); 12] = [
    ("isblank", 0x0001, |byte| matches!(byte, b' ' | b'\t')),
    ("iscntrl", 0x0002, u8::is_ascii_control),
    ("ispunct", 0x0004, u8::is_ascii_punctuation),
    ("isalnum", 0x0008, u8::is_ascii_alphanumeric),
    ("isupper", 0x0100, u8::is_ascii_uppercase),
    ("islower", 0x0200, u8::is_ascii_lowercase),
    ("isalpha", 0x0400, u8::is_ascii_alphabetic),
    ("isdigit", 0x0800, u8::is_ascii_digit),
    ("isxdigit", 0x1000, u8::is_ascii_hexdigit),
    ("isspace", 0x2000, |byte| matches!(byte, b' ' | b'\t'..=b'\r')),
    ("isprint", 0x4000, |byte| matches!(byte, b' '..=b'~')),
    ("isgraph", 0x8000, u8::is_ascii_graphic),
];

fn mask(bit: u16, order: ByteOrder) -> u16 {
    if order.is_big() { bit.swap_bytes() } else { bit }
}

/// The source of a table. Its label holds a pointer to the entry for 0, which is what glibc gives out.
pub fn table(name: &str, order: ByteOrder) -> Option<String> {
    let (directive, size, entry): (&str, usize, &dyn Fn(u8) -> i32) = match name {
        "table.classes" => (".half", 2, &|byte| {
            CLASSES.iter().filter(|(_, _, holds)| holds(&byte)).map(|(_, bit, _)| i32::from(mask(*bit, order))).sum()
        }),
        "table.lower" => (".word", 4, &|byte| byte.to_ascii_lowercase().into()),
        "table.upper" => (".word", 4, &|byte| byte.to_ascii_uppercase().into()),
        _ => return None,
    };
    // The value −1 is EOF, which no change of case alters.
    let entries = (-128..256).map(|value| if value == -1 && size == 4 { -1 } else { entry(value as u8) });
    let entries: Vec<String> = entries.map(|entry| entry.to_string()).collect();
    Some(format!(".word .libc.{name} + {}\n{directive} {}", 4 + 128 * size, entries.join(", ")))
}

/// The source of a function such as `isalpha`.
pub fn test(name: &str, order: ByteOrder) -> Option<String> {
    let (_, bit, _) = CLASSES.iter().find(|(own, ..)| *own == name)?;
    let bit = mask(*bit, order);
    Some(format!("sll $a0, $a0, 1\n lhu $v0, .libc.table.classes + 260($a0)\n andi $v0, $v0, {bit}\n jr $ra"))
}
