//! The examples of `README.md` and `docs/`, run as a reader would run them in a checkout.
//!
//! | block | what is done with it |
//! |---|---|
//! | `sh` | Each command runs, and exits with 0 unless its comment says `exit N`. |
//! | `text` or `json`, straight after `sh` | It is what the last command printed. |
//! | `toml`, `sql` | It is saved under the name in its first line, for a later command. |
//!
//! A command with a URL only has its arguments parsed, and one of another program only its syntax.

use std::path::Path;
use std::process::Command;

use serde_json::Value as Json;

use crate::common::{Output, Sandbox, repository};

/// How the commands that are run start.
const OURS: [&str; 2] = ["lakediff ", "cargo run --release -- "];

struct Block<'a> {
    language: &'a str,
    text: &'a str,
    /// Whether no prose parts it from the block before.
    is_adjacent: bool,
}

fn blocks(page: &str) -> Vec<Block<'_>> {
    let parts: Vec<_> = page.split("\n```").collect();
    let pairs = parts.as_chunks().0.iter();
    let blocks = pairs.map(|[prose, code]| {
        let (language, text) = code.split_once('\n').unwrap();
        Block {
            language,
            text,
            is_adjacent: prose.trim().is_empty(),
        }
    });
    blocks.collect()
}

/// A command goes on past a backslash, and inside double quotes.
fn commands(script: &str) -> Vec<String> {
    let mut commands = Vec::<String>::new();
    for line in script.lines().filter(|line| !line.is_empty()) {
        match commands.last_mut() {
            Some(open) if open.ends_with('\\') || open.matches('"').count() % 2 == 1 => {
                *open += &format!("\n{line}")
            }
            _ => commands.push(line.to_owned()),
        }
    }
    commands
}

/// Gives what the command printed.
fn run(sandbox: &Sandbox, page: &str, command: &str) -> String {
    let ours = OURS.iter().find_map(|start| command.strip_prefix(start));
    let is_remote = command.contains("://");
    let script = match ours {
        // `--help` comes last, so it is reached only if all before it parses, and nothing runs.
        Some(rest) if is_remote => format!("f() {{ \"$LAKEDIFF\" \"$@\" --help; }}; f {rest}"),
        Some(rest) => format!("\"$LAKEDIFF\" {rest}"),
        None => command.to_owned(),
    };
    let mut shell = Command::new("/bin/sh");
    shell.args([if ours.is_some() { "-c" } else { "-nc" }, &script]);
    shell.current_dir(sandbox.root()).env_clear();
    shell
        .env("HOME", sandbox.root())
        .env("LAKEDIFF", env!("CARGO_BIN_EXE_lakediff"));
    let output = Output::from(shell.output().unwrap());
    let stated = command.rsplit_once("# exit ").filter(|_| !is_remote);
    let code = stated.map_or(0, |(_, code)| code[..1].parse().unwrap());
    assert_eq!(output.code, code, "{page}: {command}\n{output:#?}");
    output.stdout + &output.stderr
}

/// Gives how many outputs it has checked.
fn check(path: &Path) -> usize {
    let (page, text) = (
        path.display().to_string(),
        std::fs::read_to_string(path).unwrap(),
    );
    let sandbox = Sandbox::new();
    sandbox.copy(repository("examples"), "examples");
    let (mut printed, mut checked) = (None::<String>, 0);
    for Block {
        language,
        text,
        is_adjacent,
    } in blocks(&text)
    {
        match (language, printed.take().filter(|_| is_adjacent)) {
            ("sh", _) => commands(text)
                .iter()
                .for_each(|command| printed = Some(run(&sandbox, &page, command))),
            ("text", Some(printed)) => {
                // The page breaks a long line where it likes.
                let same = printed.split_whitespace().eq(text.split_whitespace());
                assert!(
                    same,
                    "{page} shows\n{text}\nbut the command printed\n{printed}"
                );
                checked += 1;
            }
            ("json", Some(printed)) => {
                let json = |text| serde_json::from_str::<Json>(text).unwrap();
                assert_eq!(json(&printed), json(text), "{page}");
                checked += 1;
            }
            ("toml" | "sql", _) => {
                assert!(!text.contains("://"), "{page}: a file to run has a URL");
                let name = text
                    .lines()
                    .next()
                    .unwrap()
                    .trim_start_matches(['#', '-', ' ']);
                assert!(
                    text.starts_with(['#', '-']),
                    "{page}: no file's name in\n{text}"
                );
                sandbox.write(name, text);
            }
            _ => {}
        }
    }
    checked
}

#[test]
fn every_example_does_what_its_page_says() {
    let pages = std::fs::read_dir(repository("docs")).unwrap();
    let pages = pages
        .map(|entry| entry.unwrap().path())
        .chain([repository("README.md").into()]);
    let pages = pages.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    assert!(pages.map(|path| check(&path)).sum::<usize>() > 0);
}
