//! `lakediff check`, `diff` of whole databases, and completions.

use serde_json::{Value as Json, json};

use crate::common::Sandbox;
use crate::tables::table;

/// Two databases of the embedded warehouse. Each table's name says how its sides compare.
fn databases() -> Sandbox {
    let sandbox = Sandbox::new();
    let rows = |values| {
        table(&[
            ("id", "Int32", "1|2"),
            ("v", "Utf8", values),
            ("loaded", "Utf8", values),
        ])
    };
    for name in [
        "old.db/same",
        "new.db/same",
        "old.db/changed",
        "old.db/dropped",
        "new.db/added",
        "old.db/broken",
    ] {
        sandbox.save(&format!("warehouse/{name}/0.parquet"), &rows("a|b"), 9);
    }
    sandbox.save("warehouse/new.db/changed/0.orc", &rows("a|B"), 9);
    sandbox.write("warehouse/new.db/broken/0.parquet", "PAR1\0\0 cut short");
    sandbox
}

fn statuses(report: &Json) -> Vec<String> {
    let status = |table: &Json| {
        format!(
            "{} {}",
            table["name"].as_str().unwrap(),
            table["status"].as_str().unwrap()
        )
    };
    report["tables"]
        .as_array()
        .unwrap()
        .iter()
        .map(status)
        .collect()
}

const ALL: [&str; 5] = [
    "added missing",
    "broken error",
    "changed different",
    "dropped missing",
    "same equal",
];

#[test]
fn a_failing_table_stops_no_other_and_makes_the_exit_code_2() {
    let sandbox = databases();
    for right in ["new.*", "warehouse/new.db/{table}"] {
        let report = sandbox
            .run(&["diff", "old.*", right, "-k", "id", "--json", "--exit-zero"])
            .exits(2)
            .json();
        assert_eq!(statuses(&report), ALL);
        assert!(
            report["tables"][1]["message"]
                .as_str()
                .unwrap()
                .contains("0.parquet")
        );
        assert_eq!(report["tables"][2]["report"]["rows"]["changed"], 1);
    }
    let stdout = sandbox.run(&["diff", "old.*", "new.*"]).stdout;
    assert!(
        stdout.starts_with(
            "ERROR  5 tables: 1 not compared, 2 on one side only, 1 different, 1 equal\n"
        ),
        "{stdout}"
    );
    assert!(
        stdout.lines().all(|line| line.chars().count() <= 80),
        "{stdout}"
    );
}

#[test]
fn only_picks_tables_and_a_missing_one_is_a_difference() {
    let sandbox = databases();
    let run = |only| sandbox.run(&["diff", "old.*", "new.*", "--only", only, "--json"]);
    assert_eq!(statuses(&run("S*").exits(0).json()), ["same equal"]);
    assert_eq!(
        statuses(&run("same,added").exits(1).json()),
        ["added missing", "same equal"]
    );
    run("smae").fails_with(&["smae"]);
    sandbox
        .run(&["diff", "old.*", "nwe.*"])
        .fails_with(&["nwe"]);
    sandbox
        .run(&["diff", "old.*", "absent/{table}"])
        .fails_with(&["absent"]);
    sandbox
        .run(&["diff", "old.*", "new.same"])
        .fails_with(&["many tables"]);
}

#[test]
fn a_suite_file_has_defaults_and_options_for_each_table() {
    let sandbox = databases();
    sandbox.write("extra.csv", "id,v\n1,a\n2,b\n");
    let suite = r#"
        [defaults]
        left = "old.{table}"
        right = "warehouse/new.db/{table}"
        key = ["id"]
        ignore = "loaded"
        out = "found"

        [tables.same]
        [tables.changed]
        max_diff = 1
        [tables."odd/name"]
        left = "old.changed"
        right = "extra.csv"
        abs-tol = { id = 0.5 }
        right-option = { delimiter = "," }
    "#;
    sandbox.write(
        "suite.toml",
        format!("\u{feff}{}", suite.replace('\n', "\r\n")),
    );
    let report = sandbox
        .run(&["check", "suite.toml", "--json"])
        .exits(0)
        .json();
    assert_eq!(
        statuses(&report),
        ["same equal", "changed passed", "odd/name equal"]
    );
    assert_eq!(
        (&report["equal"], &report["passed"]),
        (&json!(false), &json!(true))
    );
    assert!(
        sandbox
            .root()
            .join("found/changed/changed.parquet")
            .exists()
    );
    assert!(
        sandbox
            .root()
            .join("lakediff-results/odd%2Fname.json")
            .exists()
    );

    sandbox.write("all.toml", "discover = true\n[defaults]\nleft = 'old.*'\nright = 'new.*'\n[tables.changed]\nignore_case = true");
    assert!(
        statuses(
            &sandbox
                .run(&["check", "all.toml", "--json"])
                .exits(2)
                .json()
        )
        .starts_with(&["changed equal".into(), "added missing".into()])
    );
}

#[test]
fn a_mistake_in_a_suite_file_is_named_before_anything_runs() {
    let sandbox = databases();
    let sides = "[defaults]\nleft = 'old.{table}'\nright = 'new.{table}'\n";
    let mistakes = [
        (
            format!("{sides}[tables.same]\nignor = 'v'"),
            &["tables.same", "`ignor`", "`ignore`"][..],
        ),
        (
            format!("{sides}[tables.same]\nmax-diff = 'few'"),
            &["tables.same", "few"],
        ),
        (format!("{sides}[table.same]"), &["line 4", "`table`"]),
        (
            format!("{sides}left-option = {{ secret = hunter2 }}"),
            &["line 4"],
        ),
        ("[tables.same]\nleft = 'old.same'".to_owned(), &["`right`"]),
        (
            "[defaults]\nleft = 'old.same'\nright = 'new.same'\n[tables.a]\n[tables.b]".to_owned(),
            &["{table}"],
        ),
    ];
    for (suite, words) in mistakes {
        sandbox.write("suite.toml", suite);
        assert!(
            !sandbox
                .run(&["check", "suite.toml"])
                .fails_with(words)
                .stderr
                .contains("hunter2")
        );
    }
    assert!(!sandbox.root().join("lakediff-results").exists());
}

#[test]
fn resume_keeps_a_result_only_while_its_files_and_options_stand() {
    let sandbox = databases();
    let run = |flags: &[&str]| {
        let report = sandbox
            .run(
                &[
                    &["diff", "old.*", "new.*", "--json", "--results", "kept"],
                    flags,
                ]
                .concat(),
            )
            .json();
        let resumed = report["tables"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|table| table["resumed"] == true);
        (
            statuses(&report),
            resumed
                .map(|table| table["name"].as_str().unwrap().to_owned())
                .collect::<Vec<_>>(),
        )
    };
    run(&["--only", "same"]);
    assert_eq!(
        run(&["--resume"]),
        (ALL.map(String::from).into(), vec!["same".to_owned()])
    );
    assert_eq!(run(&["--resume"]).1, ["changed", "same"]);

    sandbox.save(
        "warehouse/new.db/same/1.parquet",
        &table(&[("id", "Int32", "3")]),
        9,
    );
    let (statuses, resumed) = run(&["--resume"]);
    assert_eq!(
        (statuses[4].as_str(), resumed),
        ("same different", vec!["changed".to_owned()])
    );
    sandbox.write("kept/changed.json", "{\"version\": 1, \"fingerp");
    assert_eq!(run(&["--resume"]).1, ["same"]);
    assert!(run(&["--resume", "--trim"]).1.is_empty());
}

#[test]
fn a_saved_result_with_huge_counts_or_missing_cells_is_still_reported() {
    let sandbox = databases();
    let run = |flags: &str| {
        let words = format!("diff old.* new.* --only changed -k id --results kept {flags}");
        sandbox.run(&Vec::from_iter(words.split(' '))).exits(1)
    };
    run("--html page.html --junit junit.xml");
    let saved = std::fs::read(sandbox.path("kept/changed.json")).unwrap();
    let mut saved: Json = serde_json::from_slice(&saved).unwrap();
    for count in ["same", "changed", "left_only"] {
        saved["report"]["rows"][count] = u64::MAX.into();
    }
    let examples = &mut saved["report"]["examples"];
    examples["changed"][0]["right"] = serde_json::json!({});
    examples["left_only"] = serde_json::json!([{"id": 1}, {}]);
    sandbox.write("kept/changed.json", saved.to_string());
    let report = run("--html page.html --junit junit.xml --resume --json").json();
    assert_eq!(report["tables"][0]["resumed"], true);
}

#[test]
fn junit_and_html_keep_markup_as_text() {
    let sandbox = databases();
    let rows = |value| table(&[("id", "Int32", "1"), ("<b>name", "Utf8", value)]);
    sandbox.save(
        "warehouse/old.db/markup/0.parquet",
        &rows("]]></failure>\u{1}"),
        9,
    );
    sandbox.save(
        "warehouse/new.db/markup/0.parquet",
        &rows("<script>alert(1)</script>"),
        9,
    );
    sandbox
        .run(&[
            "diff",
            "old.*",
            "new.*",
            "-k",
            "id",
            "--junit",
            "junit.xml",
            "--html",
            "index.html",
        ])
        .exits(2);
    let [xml, page] = ["junit.xml", "index.html"]
        .map(|name| std::fs::read_to_string(sandbox.path(name)).unwrap());
    assert!(
        xml.contains(r#"tests="6" failures="4" errors="1""#) && !xml.contains('\u{1}'),
        "{xml}"
    );
    assert_eq!(
        (
            xml.matches("<testcase ").count(),
            xml.matches("</failure>").count()
        ),
        (6, 4)
    );
    assert!(page.contains("&lt;script&gt;alert(1)") && !page.contains("<b>name"));
    assert_eq!(page.matches("<details").count(), 6);
}

#[test]
fn a_glob_of_files_is_still_one_table() {
    let sandbox = Sandbox::new();
    sandbox
        .write("old.1.csv", "v\n1\n")
        .write("old.2.csv", "v\n2\n")
        .write("new.csv", "v\n2\n1\n");
    assert_eq!(
        sandbox
            .run(&["diff", "old.*", "new.*", "--json"])
            .exits(0)
            .json()["rows"]["same"],
        2
    );
    sandbox.write("warehouse/old.db/t/0.csv", "v\n1\n");
    sandbox
        .run(&["diff", "old.*", "new.*"])
        .fails_with(&["./old.*", "old.{table}"]);
}

#[test]
fn every_command_has_examples_and_completions() {
    let sandbox = Sandbox::new();
    for command in [
        "diff",
        "schema",
        "load",
        "undo",
        "show",
        "sql",
        "check",
        "completions",
    ] {
        assert!(
            sandbox
                .run(&[command, "--help"])
                .exits(0)
                .stdout
                .contains("Examples:"),
            "{command}"
        );
    }
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(
            sandbox
                .run(&["completions", shell])
                .exits(0)
                .stdout
                .contains("abs-tol"),
            "{shell}"
        );
    }
}

#[test]
fn no_output_of_a_suite_lands_in_a_table() {
    let sandbox = databases();
    for (flag, path) in [
        ("--html", "warehouse/old.db/same/index.html"),
        ("--junit", "warehouse/new.db/broken/results.xml"),
        ("--results", "warehouse/new.db/added/results"),
        ("--out", "warehouse/new.db/same/found"),
    ] {
        for right in ["new.*", "warehouse/new.db/{table}"] {
            let output = sandbox.run(&["diff", "old.*", right, "--only", "changed", flag, path]);
            output.fails_with(&[flag, "would write into"]);
            assert!(!sandbox.root().join(path).exists());
        }
    }
    let suite = "[tables.t]\nleft = 'a.csv'\nright = 'b*.csv'";
    sandbox
        .write("suite.toml", suite)
        .write("a.csv", "id\n1\n")
        .write("b1.csv", "id\n1\n");
    for file in ["a.csv", "b1.csv"] {
        sandbox
            .run(&["check", "suite.toml", "--html", file])
            .fails_with(&[file]);
    }
    sandbox
        .run(&["check", "suite.toml", "--html", "reports/index.html"])
        .exits(0);
    assert!(sandbox.root().join("reports/index.html").is_file());
}

#[test]
fn no_values_keeps_an_error_that_quotes_one_out_of_the_reports() {
    let sandbox = Sandbox::new();
    sandbox
        .write("old/t", "id\nsecret\n")
        .write("new/t", "id\n1\n");
    let line = "diff old/{table} new/{table} --where id>0 --no-values --html page --junit cases";
    let output = sandbox
        .run(&Vec::from_iter(line.split(' ')))
        .fails_with(&["secret"]);
    let files = ["page", "cases", "lakediff-results/t.json"];
    let files = files.map(|file| std::fs::read_to_string(sandbox.path(file)).unwrap());
    for report in files.iter().chain([&output.stdout]) {
        assert!(
            !report.contains("secret") && report.contains("quote a value"),
            "{report}"
        );
    }
}
