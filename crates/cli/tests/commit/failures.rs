//! A full disk, missing rights, a signal and a closed pipe: exit 2, an intact table, and no litter.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use crate::common::{Output, Sandbox};

const UNCHANGED: &str = "the table is unchanged";
/// Each kind of write, with the directory that it stages in.
const WRITES: [(&str, &str); 4] = [
    ("load new.csv ./t", ".t.lakediff"),
    ("load new.csv ./t --mode=merge -k id", ".t.lakediff"),
    ("load new.csv ./t --mode=replace", ".t.lakediff"),
    (
        "load new.csv a/b/t --rejects c/d.csv --max-rejects 1",
        "a/b/.t.lakediff",
    ),
];

impl Sandbox {
    /// With the table `t`, and `new.csv` of so many rows.
    fn with_source(rows: u64) -> Self {
        let row = |id: u64| format!("{id},{:x},1\n", id.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let sandbox = Self::with_table();
        let rows = String::from_iter((0..rows).map(row));
        sandbox.write("new.csv", format!("id,v,d\n{rows}"));
        sandbox
    }

    /// Runs a command that has to fail with `words`, and to leave every name as it was.
    #[track_caller]
    fn fails_cleanly(&self, command: &mut Command, words: &[&str]) {
        let before = names(self.root());
        Output::from(command.output().unwrap()).fails_with(words);
        assert_eq!(names(self.root()), before, "{command:?}");
    }

    /// The binary, held to the files' modes even if the tests run as root.
    fn unprivileged(&self, arguments: &str) -> Command {
        let mut command = self.in_shell("true", arguments.split(' '));
        #[cfg(target_os = "linux")]
        // SAFETY: `prctl` only makes a system call. It fails for a user who has nothing to drop.
        unsafe {
            command.pre_exec(|| {
                let (override_modes, read_and_search): (libc::c_ulong, libc::c_ulong) = (1, 2);
                libc::prctl(libc::PR_CAPBSET_DROP, override_modes);
                libc::prctl(libc::PR_CAPBSET_DROP, read_and_search);
                Ok(())
            });
        }
        command
    }

    /// Runs a command that has to fail cleanly while `paths` have this mode.
    #[track_caller]
    fn fails_with_mode(&self, paths: &[&str], mode: u32, arguments: &str, words: &[&str]) {
        let set = |mode| {
            for path in paths {
                fs::set_permissions(self.root().join(path), Permissions::from_mode(mode)).unwrap();
            }
        };
        let before = names(self.root());
        set(mode);
        let output = self.unprivileged(arguments).output().unwrap();
        set(0o755);
        Output::from(output).fails_with(words);
        assert_eq!(names(self.root()), before, "{paths:?}: {arguments}");
    }

    fn start(&self, setup: &str, arguments: &str) -> Child {
        let mut command = self.in_shell(setup, arguments.split(' '));
        command.stdin(Stdio::piped());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command.spawn().unwrap()
    }
}

/// Every file and directory below `directory`.
fn names(directory: &Path) -> BTreeSet<PathBuf> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let paths = entries.map(|entry| entry.path());
    // A table's records have this directory from its second write on.
    let paths = paths.filter(|path| !path.ends_with(".t.lakediff/removed"));
    paths
        .flat_map(|path| names(&path).into_iter().chain([path]))
        .collect()
}

fn send(child: &Child, signal: libc::c_int) {
    // SAFETY: a system call, to a child that has not been waited for.
    assert_eq!(unsafe { libc::kill(child.id() as libc::pid_t, signal) }, 0);
}

#[test]
fn a_load_that_runs_out_of_space_leaves_nothing() {
    let sandbox = Sandbox::with_source(2000);
    for (load, _) in WRITES {
        let mut command = sandbox.in_shell("ulimit -f 4", load.split(' '));
        sandbox.fails_cleanly(&mut command, &["too large", UNCHANGED]);
    }
    // There is room for the zero-byte files, and none for the record.
    let mut command = sandbox.in_shell("ulimit -f 0", ["sql", "-e", "CREATE TABLE u (id INT)"]);
    sandbox.fails_cleanly(&mut command, &[".commit", UNCHANGED]);
    assert_eq!(sandbox.rows("./t"), ["1,a,1", "2,b,2"]);
}

#[test]
fn a_comparison_that_runs_out_of_space_leaves_nothing() {
    let sandbox = Sandbox::with_source(2000);
    for (arguments, place) in [
        ("diff t new.csv --out a/b", "a/b/right_only.parquet"),
        ("diff t new.csv --out a --out-format csv", "right_only.csv"),
        ("diff t new.csv --html a/page.html", "page.html"),
        ("diff t -", "--temp-dir"),
    ] {
        let mut command = sandbox.in_shell("ulimit -f 4", arguments.split(' '));
        command.stdin(fs::File::open(sandbox.path("new.csv")).unwrap());
        sandbox.fails_cleanly(&mut command, &[place, "too large"]);
    }
}

#[test]
fn a_read_only_target_stays_as_it_is() {
    let sandbox = Sandbox::with_source(3);
    let everything = [".", "t", "t/d=1", "t/d=2", ".t.lakediff/staged"];
    let others = ["undo ./t", "diff t new.csv --out a"];
    for arguments in WRITES.map(|(load, _)| load).into_iter().chain(others) {
        sandbox.fails_with_mode(&everything, 0o555, arguments, &["Permission denied"]);
    }
    // The records can be written, and the moves could never be made.
    for (directory, arguments) in [
        ("t/d=1", "load new.csv ./t"),
        ("t/d=2", "load new.csv ./t --mode=replace"),
        ("t", "load new.csv ./t --mode=replace"),
        ("t/d=2", "undo ./t"),
    ] {
        sandbox.fails_with_mode(&[directory], 0o555, arguments, &[directory, UNCHANGED]);
    }
    assert_eq!(sandbox.rows("./t"), ["1,a,1", "2,b,2"]);
}

#[test]
fn an_unreadable_file_or_directory_is_never_passed_over() {
    let sandbox = Sandbox::with_source(3);
    let mut files = sandbox.files("t").into_keys();
    let file = format!("t/{}", files.find(|path| path.starts_with("d=1/")).unwrap());
    for path in ["t", "t/d=1", &file, ".t.lakediff/log"] {
        for arguments in ["diff t t", "show t", "load t ./u", WRITES[1].0] {
            sandbox.fails_with_mode(&[path], 0, arguments, &[path, "Permission denied"]);
        }
    }
    sandbox.fails_with_mode(&["new.csv"], 0, WRITES[0].0, &["new.csv", "denied"]);
}

#[test]
fn a_signal_ends_a_run_that_waits_for_input() {
    let sandbox = Sandbox::with_table();
    let before = names(sandbox.root());
    for (arguments, signal) in [
        ("load - ./t", libc::SIGTERM),
        ("diff t -", libc::SIGINT),
        ("sql", libc::SIGTERM),
    ] {
        let mut child = sandbox.start("true", arguments);
        // More than a pipe holds, so the child is reading by the time that this returns.
        let mut input = child.stdin.take().unwrap();
        input.write_all(&[b' '; 2 << 20]).unwrap();
        send(&child, signal);
        Output::from(child.wait_with_output().unwrap()).fails_with(&["interrupted"]);
        assert_eq!(names(sandbox.root()), before);
    }
}

#[test]
fn a_hangup_does_not_end_a_run_under_nohup() {
    let sandbox = Sandbox::new();
    let mut child = sandbox.start("trap '' HUP", "show - -n 1");
    let mut input = child.stdin.take().unwrap();
    for _ in 0..2 {
        input.write_all(&b"a\n".repeat(1 << 20)).unwrap();
        send(&child, libc::SIGHUP);
    }
    drop(input);
    Output::from(child.wait_with_output().unwrap()).exits(0);
}

#[test]
fn a_signal_during_a_write_leaves_nothing() {
    let comparison = ("diff t new.csv --out a/b", "a/b");
    let runs = WRITES.into_iter().chain([comparison]);
    for ((arguments, place), signal) in runs.zip([libc::SIGINT, libc::SIGTERM].repeat(3)) {
        // A run may reach its end before the signal. The next one has more to do.
        let stopped = [20_000, 100_000, 500_000].into_iter().any(|rows| {
            let sandbox = Sandbox::with_source(rows);
            let (before, place) = (names(sandbox.root()), sandbox.root().join(place));
            let (idle, mut child) = (names(&place), sandbox.start("true", arguments));
            while names(&place) == idle {
                assert!(child.try_wait().unwrap().is_none(), "{arguments}");
            }
            send(&child, signal);
            let output = Output::from(child.wait_with_output().unwrap());
            let stopped = output.code == 2;
            if stopped {
                output.fails_with(&["interrupted"]);
                assert_eq!(names(sandbox.root()), before, "{arguments}");
            }
            stopped
        });
        assert!(stopped, "{arguments}");
    }
}

#[test]
fn a_closed_or_full_output_is_an_error() {
    let sandbox = Sandbox::with_source(3);
    for arguments in ["show t", "show t --json", "schema t", "diff t t --json"] {
        let (_, closed) = std::io::pipe().unwrap();
        let mut command = sandbox.in_shell("true", arguments.split(' '));
        sandbox.fails_cleanly(command.stdout(closed), &["standard output"]);
        let mut command = sandbox.in_shell("ulimit -f 0", arguments.split(' '));
        let full = tempfile::tempfile().unwrap();
        sandbox.fails_cleanly(command.stdout(full), &["standard output"]);
    }
    for (arguments, done, rows) in [
        (
            &["load", "new.csv", "./t"][..],
            "the load is in the table",
            5,
        ),
        (&["undo", "./t"], "did run", 2),
        (
            &[
                "sql",
                "--warehouse=.",
                "-e",
                "INSERT INTO t PARTITION (d=3) VALUES (3, 'c')",
            ],
            "did run",
            3,
        ),
    ] {
        let (_, closed) = std::io::pipe().unwrap();
        let mut command = sandbox.in_shell("true", arguments.iter().copied());
        Output::from(command.stdout(closed).output().unwrap()).fails_with(&[done]);
        assert_eq!(sandbox.rows("./t").len(), rows);
    }
}
