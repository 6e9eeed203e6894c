//! The commands in the manual do what it shows.
//!
//! In a `console` block, each line that starts with `$ ` is run, and must print the lines below it.
//! A line of `…` stands for any text.

use std::path::{Path, PathBuf};

use crate::support::{Folder, files_under, repository};

#[test]
fn the_manuals_commands_work() {
    let mut count = 0;
    for page in
        files_under(Path::new(&repository("docs")), "md").into_iter().chain([PathBuf::from(repository("README.md"))])
    {
        let (text, folder) = (std::fs::read_to_string(&page).unwrap(), Folder::new());
        std::os::unix::fs::symlink(repository("asm"), folder.path("asm")).unwrap();
        let blocks = text.split("```console").skip(1).map(|rest| rest.split("```").next().unwrap());
        // The manual shows Cranelift's IR as it is for x86-64.
        for block in blocks.filter(|block| cfg!(target_arch = "x86_64") || !block.contains("--emit clif")) {
            for (command, shown) in
                block.split("\n$ ").skip(1).map(|entry| entry.split_once('\n').unwrap_or((entry, "")))
            {
                let printed =
                    folder.shell(&format!("({}) 2>&1", command.replace("cargo run -q --release --", "mipsc"))).out;
                let mut rest = printed.as_str();
                for part in shown.split('…').map(str::trim) {
                    rest = rest
                        .split_once(part)
                        .unwrap_or_else(|| {
                            panic!("{}: `{command}` printed\n{printed}\nwithout\n{part}", page.display())
                        })
                        .1;
                }
                assert!(rest.trim().is_empty() || shown.trim_end().ends_with('…'), "`{command}` also printed\n{rest}");
                count += 1;
            }
        }
    }
    assert!(count >= 10);
}
