//! The terminal report, `--out`, exit codes, and what a run leaves behind.

use serde_json::json;

use crate::common::{Sandbox, fixture, repository};
use crate::tables::{counts, diff_csv, table};

fn orders() -> Sandbox {
    let sandbox = Sandbox::new();
    let side = |ids, ty, amounts, loaded| {
        table(&[
            ("id", "Int32", ids),
            ("amount", ty, amounts),
            ("loaded", "Utf8", loaded),
        ])
    };
    sandbox.save(
        "prod/dt=2026-03-08/0.orc",
        &side("1|2|3", "Decimal128(12, 4)", "19.9950|5|7.1234", "a|a|a"),
        9,
    );
    sandbox.save(
        "prod/dt=2026-03-09/0.orc",
        &side("4|5", "Decimal128(12, 4)", "1|31337", "a|a"),
        9,
    );
    sandbox.save(
        "prod/dt=2026-03-10/0.orc",
        &side("6", "Decimal128(12, 4)", "1", "a"),
        9,
    );
    sandbox.save(
        "next/dt=2026-03-08/0.parquet",
        &side("3|2|1", "Decimal128(12, 2)", "7.12|5|20", "b|b|b"),
        9,
    );
    sandbox.save(
        "next/dt=2026-03-09/0.parquet",
        &side("4|10|9", "Decimal128(12, 2)", "1|3|~", "b|b|b"),
        9,
    );
    sandbox.save(
        "next/dt=2026-03-10/0.parquet",
        &side("6", "Decimal128(12, 2)", "1", "b"),
        9,
    );
    sandbox
}

const ORDERS: [&str; 7] = ["diff", "prod", "next", "-k", "id", "-i", "loaded"];

#[test]
fn the_report_says_what_differs_and_why() {
    let expected = "\
DIFFERENT  2 changed, 1 only in left, 2 only in right; 1 schema change

left   prod  6 rows
right  next  7 rows
key    id, unique in both; 3 rows are the same

Schema
  ~ amount   decimal(12,4) -> decimal(12,2)   may lose data

Column    changed  pattern              example
  amount        2  rounded to 2 places  id=1  19.9950 -> 20.00
Hint  amount: accept it with --round amount=2

Partitions  2 of 3 differ
  dt=2026-03-08  2 changed
  dt=2026-03-09  1 only in left, 2 only in right

Only in left
  id  amount      dt
  5   31337.0000  2026-03-09

Only in right
  id  amount  dt
  9   NULL    2026-03-09
  10  3.00    2026-03-09

Compared every row in 3 columns, exactly. Ignored: loaded.
";
    assert_eq!(orders().run(&ORDERS).exits(1).stdout, expected);
    assert_eq!(
        orders()
            .run(&[&ORDERS[..], &["--exit-zero"]].concat())
            .exits(0)
            .stdout,
        expected
    );
}

#[test]
fn the_report_fits_80_columns_and_escapes_control_characters() {
    let name = "a_very_long_column_name_".repeat(5);
    let csv = |end: &str| {
        format!(
            "{name}k,{name}v\n{0}1,\"\x1b[2J\n{0}{end}\"\n{0}{end},x\n",
            "宽".repeat(60)
        )
    };
    let stdout = diff_csv(&csv("left"), &csv("right"), &["-k", &format!("{name}k")])
        .exits(1)
        .stdout;
    assert!(
        stdout.contains("left -> …") && !stdout.contains('\x1b'),
        "{stdout}"
    );
    for line in stdout.lines() {
        assert!(
            line.chars()
                .map(|ch| if ch == '宽' { 2 } else { 1 })
                .sum::<usize>()
                <= 80,
            "{line}"
        );
    }
}

#[test]
fn no_values_keeps_every_value_out_of_the_reports() {
    for format in [&["--json"][..], &[]] {
        let stdout = orders()
            .run(
                &[
                    &ORDERS[..],
                    format,
                    &["--no-values", "--where", "amount <> 4242"],
                ]
                .concat(),
            )
            .exits(1)
            .stdout;
        assert!(stdout.contains("rounded to 2 places"));
        for value in ["19.99", "31337", "2026-03-0", "4242"] {
            assert!(!stdout.contains(value), "{value} in {stdout}");
        }
    }
    let stdout = diff_csv(
        "id,v\n1,UK\n2,UK\n",
        "id,v\n1,GB\n2,GB\n",
        &["--no-values", "--json"],
    )
    .stdout;
    assert!(
        stdout.contains("spelling") && !stdout.contains("UK"),
        "{stdout}"
    );
}

#[test]
fn json_records_what_was_compared() {
    let report = orders()
        .run(&[&ORDERS[..], &["--json", "--where", "id < 99"]].concat())
        .json();
    assert_eq!(report["compared"]["version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(report["compared"]["options"], json!(["--ignore loaded"]));
    assert_eq!(report["left"]["where"], "id < 99");
    assert_ne!(report["left"]["digest"], report["right"]["digest"]);
    assert_eq!(
        report["partitions"][1],
        json!({"name": "dt=2026-03-09", "changed": 0, "left_only": 1, "right_only": 2})
    );
}

#[test]
fn out_writes_every_differing_row_in_each_format() {
    let sandbox = orders();
    sandbox.write("changed.csv", "id,changed_columns,amount_left,amount_right,dt_left,dt_right\n1,amount,19.9950,20.00,2026-03-08,2026-03-08\n3,amount,7.1234,7.12,2026-03-08,2026-03-08\n");
    sandbox.write(
        "right_only.csv",
        "id,amount,loaded,dt\n9,,b,2026-03-09\n10,3.00,b,2026-03-09\n",
    );
    for format in ["parquet", "orc", "jsonl", "csv"] {
        sandbox
            .run(&[&ORDERS[..], &["--out", "out", "--out-format", format]].concat())
            .exits(1);
        for kind in ["changed", "right_only"] {
            sandbox
                .run(&[
                    "diff",
                    &format!("out/{kind}.{format}"),
                    &format!("{kind}.csv"),
                ])
                .exits(0);
        }
    }
}

#[test]
fn out_keeps_every_type_exactly() {
    let sandbox = Sandbox::new();
    let source = fixture("all_parquet_int96");
    sandbox
        .save(
            "nanos.arrow",
            &table(&[("t", "Timestamp(ns)", "2024-01-01T00:00:00.000000001")]),
            1,
        )
        .write("empty", "");
    for (source, format) in [
        (source.as_str(), "parquet"),
        (&source, "jsonl"),
        ("nanos.arrow", "parquet"),
        ("nanos.arrow", "orc"),
    ] {
        sandbox
            .run(&[
                "diff",
                source,
                "empty",
                "--out",
                "out",
                "--out-format",
                format,
            ])
            .exits(1);
        sandbox
            .run(&["diff", source, &format!("out/left_only.{format}")])
            .exits(0);
    }
}

#[test]
fn output_holds_nanoseconds_beside_a_far_date() {
    let sandbox = Sandbox::new();
    let columns = [
        ("fine", "Timestamp(ns)", "2024-01-01T00:00:00.000000001"),
        ("far", "Timestamp(µs)", "9999-12-31T23:59:59"),
    ];
    sandbox
        .save("t.arrow", &table(&columns), 1)
        .write("empty", "");
    sandbox
        .run(&["diff", "t.arrow", "empty", "--out", "out"])
        .exits(1);
    sandbox
        .run(&["diff", "t.arrow", "out/left_only.parquet"])
        .exits(0);
}

#[test]
fn csv_output_cannot_run_as_a_formula() {
    let sandbox = Sandbox::new();
    sandbox
        .write("left.csv", "v\n=1+1\n")
        .write("right.csv", "v\nx\n");
    sandbox
        .run(&[
            "diff",
            "left.csv",
            "right.csv",
            "--out",
            "out",
            "--out-format",
            "csv",
        ])
        .exits(1);
    assert!(
        std::fs::read_to_string(sandbox.path("out/left_only.csv"))
            .unwrap()
            .contains("'=1+1")
    );
}

#[test]
fn out_is_refused_inside_a_compared_table() {
    let sandbox = orders();
    sandbox
        .run(&[&ORDERS[..], &["--out", "prod/dt=2026-03-08/found"]].concat())
        .fails_with(&["--out", "prod"]);
    assert!(!sandbox.root().join("prod/dt=2026-03-08/found").exists());
    sandbox.write("a.csv", "v\n1\n");
    for flag in ["--html", "--junit"] {
        sandbox
            .run(&["diff", "a.csv", "a.csv", flag, "./a.csv"])
            .fails_with(&[flag, "a.csv"]);
    }
}

#[test]
fn spilling_leaves_nothing_behind_and_a_failed_spill_is_no_verdict() {
    let sandbox = orders();
    std::fs::create_dir(sandbox.path("spill")).unwrap();
    let run = |directory| {
        sandbox.run(
            &[
                &ORDERS[..],
                &["--json", "--memory", "1", "--temp-dir", directory],
            ]
            .concat(),
        )
    };
    assert_eq!(counts(&run("spill").exits(1).json()), [3, 2, 1, 2]);
    assert_eq!(std::fs::read_dir(sandbox.path("spill")).unwrap().count(), 0);
    run("absent").fails_with(&["absent", "--temp-dir"]);
}

#[test]
fn a_closed_pipe_is_never_exit_0() {
    let sandbox = orders();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_lakediff"));
    let output = command
        .current_dir(sandbox.root())
        .args(ORDERS)
        .arg("--exit-zero")
        .stdout(writer)
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
}

#[test]
fn one_side_may_be_standard_input() {
    let sandbox = Sandbox::new();
    sandbox.write("right.csv", "id,v\n1,a\n2,c\n");
    let run = |right| {
        sandbox
            .command()
            .args(["diff", "-", right, "-k", "id", "--json"])
            .write_stdin("id,v\n2,b\n1,a\n")
            .output()
            .unwrap()
    };
    assert_eq!(
        counts(&crate::common::Output::from(run("right.csv")).json()),
        [1, 1, 0, 0]
    );
    crate::common::Output::from(run("-")).fails_with(&["standard input"]);
}

#[test]
fn the_readmes_command_prints_the_report() {
    let readme = std::fs::read_to_string(repository("README.md")).unwrap();
    let command = readme
        .lines()
        .find_map(|line| line.strip_prefix("cargo run --release -- "));
    let mut binary = Sandbox::new().command();
    binary
        .current_dir(repository(""))
        .args(command.unwrap().split(' '));
    let stdout = crate::common::Output::from(binary.output().unwrap())
        .exits(0)
        .stdout;
    assert!(
        stdout.starts_with("DIFFERENT  411 only in left, 408 only in right"),
        "{stdout}"
    );
    assert!(
        stdout.contains("all +8h") && stdout.contains("-k order_id"),
        "{stdout}"
    );
}
