//! Runs the real binary in a scratch directory.
#![allow(dead_code, reason = "each test binary uses a part of this")]

use std::path::{Path, PathBuf};
use std::process::Command;

/// The path of a file of this repository.
pub fn repository(path: &str) -> String {
    format!("{}/../../{path}", env!("CARGO_MANIFEST_DIR"))
}

/// The directory of a table that Spark wrote.
pub fn fixture(case: &str) -> String {
    repository(&format!("tests/fixtures/spark/{case}/table"))
}

/// A working directory that is removed after the test.
pub struct Sandbox(tempfile::TempDir);

/// What a command printed, and how it ended.
#[derive(Debug)]
pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    /// The full path of `name`, whose parent directory is created.
    pub fn path(&self, name: &str) -> PathBuf {
        let path = self.root().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    /// Copies a file or a directory in. A relative `from` is in the sandbox.
    pub fn copy(&self, from: impl AsRef<Path>, name: &str) -> &Self {
        let from = self.root().join(from);
        let Ok(entries) = std::fs::read_dir(&from) else {
            return self.write(name, std::fs::read(from).unwrap());
        };
        for entry in entries.map(Result::unwrap) {
            self.copy(
                entry.path(),
                &format!("{name}/{}", entry.file_name().display()),
            );
        }
        self
    }

    /// The binary, with no catalog or credentials from the machine.
    pub fn command(&self) -> assert_cmd::Command {
        let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_lakediff"));
        command
            .current_dir(self.root())
            .env_clear()
            .env("HOME", self.root());
        command
    }

    /// Like [`command`](Self::command), in a shell that runs `setup` first, such as a `ulimit`.
    pub fn in_shell<'a>(
        &self,
        setup: &str,
        arguments: impl IntoIterator<Item = &'a str>,
    ) -> Command {
        let mut command = Command::new("/bin/sh");
        let script = format!("{setup}; exec \"$0\" \"$@\"");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_lakediff")]);
        command.args(arguments).current_dir(self.root());
        command.env_clear().env("HOME", self.root());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.command().args(arguments).output().unwrap().into()
    }
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Self {
        Self {
            code: output.status.code().expect("ended by a signal"),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Output {
    /// Asserts the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts exit code 2, no panic, and an error that holds each of `words`.
    #[track_caller]
    pub fn fails_with(self, words: &[&str]) -> Self {
        assert!(!self.stderr.contains("panicked"), "{}", self.stderr);
        for word in words {
            assert!(self.stderr.contains(word), "no {word:?} in {}", self.stderr);
        }
        self.exits(2)
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}
