//! CSV, Hive text, JSON Lines and Arrow IPC, through the command.

mod arrow;
#[path = "../common/mod.rs"]
mod common;
mod compression;
mod csv;
mod hive;
mod json_types;
mod jsonl;
mod writing;

use common::{Output, Sandbox};
use serde_json::Value as Json;

/// Runs `show --json` on a file with this name and content.
fn show(name: &str, content: impl AsRef<[u8]>, flags: &[&str]) -> Output {
    Sandbox::new()
        .write(name, content)
        .run(&[&["show", "--json", name], flags].concat())
}

/// Runs `diff --json` on two files with the name `left.ENDING` and `right.ENDING`.
fn diff(ending: &str, sides: [&str; 2], flags: &[&str]) -> Output {
    let [left, right] = ["left", "right"].map(|side| format!("{side}.{ending}"));
    let sandbox = Sandbox::new();
    sandbox.write(&left, sides[0]).write(&right, sides[1]);
    sandbox.run(&[&["diff", "--json", &left, &right], flags].concat())
}

impl Output {
    /// The rows that `show --json` printed, as one list.
    #[track_caller]
    fn rows(&self) -> Json {
        assert_eq!(self.code, 0, "{}", self.stderr);
        self.stdout
            .lines()
            .map(|line| serde_json::from_str::<Json>(line).unwrap())
            .collect()
    }
}
