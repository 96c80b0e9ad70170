//! Arguments in, exit code out.

mod commands;
mod console;
mod signals;

use std::ffi::OsString;

use clap::Parser;
use lakediff::{ErrorKind, Result, Runtime, RuntimeOptions};

use crate::commands::Command;
use crate::console::Console;

/// Compares Hive and lake tables, catches schema drift, and loads tables safely by column name.
#[derive(Parser)]
#[command(name = "lakediff", version, args_override_self = true)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    runtime: RuntimeOptions,
}

/// How a command ended.
#[derive(Clone, Copy)]
enum Exit {
    /// The same, or done.
    Done = 0,
    /// Different, or refused for drift.
    Different = 1,
    /// Could not tell, or failed.
    Failed = 2,
}

/// Runs one command line, the program's name first, and gives its exit code.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments,
        Err(error) if error.print().is_ok() => return error.exit_code() as u8,
        Err(_) => return Exit::Failed as u8,
    };
    // A panic is a fault of ours. Its message is printed, and it must not pass for a verdict.
    let exit = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| execute(arguments)));
    let exit = exit.unwrap_or(Ok(Exit::Failed)).unwrap_or_else(|error| {
        console::error(&error);
        match error.kind() {
            ErrorKind::Drift => Exit::Different,
            _ => Exit::Failed,
        }
    });
    exit as u8
}

fn execute(arguments: Arguments) -> Result<Exit> {
    let runtime = Runtime::new(&arguments.runtime)?;
    signals::stop_on_signal(runtime.clone());
    arguments.command.run(&runtime, &Console::new(&runtime))
}
