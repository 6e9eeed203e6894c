//! `mipsc verify`: the built executable against the interpreter.

use std::process::Stdio;

use clap::Args;
use mipsc_core::status;

use super::arguments::{LaunchArguments, ProgramArguments, launch};
use crate::error::Error;
use crate::output::{self, grouped};
use crate::tools::verify::{Verdict, verify};
use crate::translate::Cpu;
use crate::translate::link::Linker;

#[derive(Args)]
pub struct Arguments {
    /// The processor to build for
    #[arg(long, default_value = "baseline")]
    cpu: Cpu,
    /// What joins the program to the runtime
    #[arg(long, default_value = "auto")]
    linker: Linker,
    #[command(flatten)]
    program: ProgramArguments,
    #[command(flatten)]
    launch: LaunchArguments,
}

impl Arguments {
    pub fn run(self) -> Result<u8, Error> {
        let (assembly, arguments) = (self.program.assemble()?, &self.launch.arguments);
        let (report, status) = match verify(
            &assembly,
            self.cpu,
            self.linker,
            arguments,
            &launch(arguments, &assembly)?,
            Stdio::inherit(),
        )? {
            Verdict::Same { output_bytes, status, compared_state, instructions, interpreted } => {
                let rest = if compared_state { "registers and memory" } else { "and the place of the fault" };
                let [bytes, instructions, interpreted] = [output_bytes, instructions, interpreted].map(grouped);
                let agreement =
                    format!("verified: both engines agree on {bytes} bytes of output, status {status}, {rest}");
                (
                    format!(
                        "{agreement}\n{instructions} instructions, of which the executable interpreted {interpreted}"
                    ),
                    0,
                )
            }
            Verdict::Different(difference) => (format!("different: {difference}"), status::DIFFERENCE),
            Verdict::TooMuchInput => {
                ("not verified: the program took too much input to replay".to_owned(), status::LIMIT)
            }
            Verdict::Stopped(status) => ("not verified: the executable was stopped from outside".to_owned(), status),
        };
        output::print(report + "\n").map(|()| status)
    }
}
