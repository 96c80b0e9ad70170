//! Files, globs, pipes and directories in Hive's layout.

use serde_json::json;

use crate::common::{Output, Sandbox};

#[test]
fn hidden_and_empty_files_are_passed_over() {
    let sandbox = Sandbox::new();
    for name in [
        "_SUCCESS",
        ".a.crc",
        "b._COPYING_",
        "_temporary/0/c",
        ".staging/_p=9/d",
    ] {
        sandbox.write(&format!("t/{name}"), "id\n9\n");
    }
    sandbox
        .write("t/_p=1/a", "id\n1\n")
        .write("t/_p=1/empty", "")
        .write("t/marker", "");
    let output = sandbox.show(&["t"]).exits(0);
    assert_eq!(
        (output.rows(), &*output.stderr),
        (vec![json!({"id": "1", "_p": "1"})], "")
    );
}

#[test]
fn plain_subdirectories_are_read_and_reported() {
    let sandbox = Sandbox::new();
    sandbox
        .write("t/p=1/a", "id\n1\n")
        .write("t/p=1/HIVE_UNION_SUBDIR_1/a", "id\n2\n");
    let output = sandbox
        .show(&["t"])
        .warns("subdirectory: t/p=1/HIVE_UNION_SUBDIR_1");
    assert_eq!(
        output.rows(),
        [json!({"id": "1", "p": "1"}), json!({"id": "2", "p": "1"})]
    );
}

#[test]
fn partition_values_are_unescaped_text_until_declared() {
    let sandbox = Sandbox::new();
    sandbox
        .write("t/h=07/c=New%20York/a", "id\n1\n")
        .write("t/h=7/C=a%2Fb/a", "id\n2\n");
    sandbox.write("t/h=__HIVE_DEFAULT_PARTITION__/c=/a", "id\n3\n");
    assert_eq!(
        sandbox.rows(&["t", "-c", "h,c"]),
        json!([{"h": "07", "c": "New York"}, {"h": "7", "c": "a/b"}, {"h": null, "c": ""}])
    );
    assert_eq!(
        sandbox.rows(&["t", "--schema", "H INT, id INT", "-c", "id,h"]),
        json!([{"id": 1, "H": 7}, {"id": 2, "H": 7}, {"id": 3, "H": null}])
    );
    sandbox
        .show(&["t", "--schema", "id INT, c DATE"])
        .fails_with(&["t/h=07", "c=New York", "date"]);
}

#[test]
fn text_that_goes_by_position_does_not_store_its_partition_column() {
    let sandbox = Sandbox::new();
    sandbox.write("t/p=1/a", "5\x01x\n");
    let output = sandbox.show(&[
        "t",
        "--format",
        "hive",
        "--schema",
        "id INT, p INT, s STRING",
    ]);
    assert_eq!(output.exits(0).rows(), [json!({"id": 5, "s": "x", "p": 1})]);

    let ddl = "CREATE TABLE t (id INT, s STRING) PARTITIONED BY (p INT) STORED AS TEXTFILE";
    assert_eq!(
        sandbox.rows(&["t/p=1", "--schema", ddl]),
        json!([{"id": 5, "s": "x"}])
    );
}

#[test]
fn a_partition_column_that_the_files_also_store_is_one_column() {
    let sandbox = Sandbox::new();
    sandbox.parquet("t/p=1/a", "P INT, id INT", &["1|5"]);
    let output = sandbox
        .show(&["t"])
        .warns("both in the files and in their directories");
    assert_eq!(output.rows(), [json!({"id": 5, "p": "1"})]);
}

#[test]
fn a_stored_partition_column_has_to_agree_with_its_directory() {
    for (directory, ty, agrees, differs) in [
        ("07", "INT", "7", "8"),
        ("a%2Fb", "STRING", "a/b", "a/B"),
        ("2026-03-08", "DATE", "2026-03-08", "~"),
        (
            "2026-03-08",
            "TIMESTAMP",
            "2026-03-08",
            "2026-03-08 00:00:01",
        ),
        ("__HIVE_DEFAULT_PARTITION__", "STRING", "~", ""),
    ] {
        let (sandbox, columns) = (Sandbox::new(), format!("id INT, p {ty}"));
        for (table, last) in [("good", agrees), ("bad", differs)] {
            let rows = [agrees, agrees, last].map(|cell| format!("1|{cell}"));
            let rows = rows.each_ref().map(String::as_str);
            sandbox.parquet(&format!("{table}/p={directory}/a"), &columns, &rows);
        }
        sandbox.run(&["diff", "good", "good"]).exits(0);
        let words = ["bad/p=", "column `p`", "--trust-partitions"];
        sandbox.run(&["diff", "good", "bad"]).fails_with(&words);
        sandbox.run(&["load", "bad", "./t"]).fails_with(&words);
        for way_out in [
            "--trust-partitions",
            "-ip",
            "--right-option=trust-partitions=true",
        ] {
            sandbox.run(&["diff", "good", "bad", way_out]).exits(0);
        }
    }

    let sandbox = Sandbox::new();
    sandbox
        .write("t/p=1/a.csv", "id,p\n1,01\n")
        .parquet("u/p=x/a", "id INT, p INT", &["1|1"]);
    sandbox
        .show(&["t"])
        .fails_with(&["'01' in the file, but '1'"]);
    sandbox.show(&["t", "--schema", "p INT, id INT"]).exits(0);
    sandbox.write("nulls/p=1/a.jsonl", r#"{"id": 1, "p": null}"#);
    sandbox.show(&["nulls"]).fails_with(&["NULL in the file"]);
    sandbox
        .show(&["u"])
        .fails_with(&["'1' in the file, but 'x'"]);
}

#[test]
fn mixed_partition_depths_are_an_error() {
    for stray in ["t/b", "t/d=2/b", "t/h=2/d=1/b", "t/d=1/h=1/m=1/b"] {
        let sandbox = Sandbox::new();
        sandbox
            .write("t/d=1/h=1/a", "id\n1\n")
            .write(stray, "id\n2\n");
        sandbox
            .show(&["t"])
            .fails_with(&["mixed partition depths", stray, "t/d=1/h=1/a"]);
    }
}

#[test]
fn a_glob_has_the_partition_columns_below_its_first_wildcard() {
    let sandbox = Sandbox::new();
    sandbox
        .write("t/d=1/h=1/a.csv", "id\n1\n")
        .write("t/d=1/h=1/notes.txt", "text");
    sandbox
        .write("t/d=2/h=1/a.csv", "id\n2\n")
        .write("t/_temporary/h=1/a.csv", "id\n9\n");
    let [first, second] = ["1", "2"].map(|id| json!({"id": id, "d": id, "h": "1"}));
    assert_eq!(sandbox.rows(&["t/*/*/*.csv"]), json!([first, second]));
    assert_eq!(
        sandbox.rows(&["./t/**/*.csv", "--where", "d > 1"]),
        json!([second])
    );
    assert_eq!(sandbox.rows(&["t/d=[2-9]/"]), json!([second]));
    assert_eq!(sandbox.rows(&["t/d=1/h=1/*.csv"]), json!([{"id": "1"}]));
    sandbox
        .show(&["t/*.orc"])
        .fails_with(&["t/*.orc", "no file matches"]);
}

#[test]
fn a_name_that_exists_is_not_a_glob() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a[1].csv", "id\n1\n")
        .write("a1.csv", "id\n2\n");
    assert_eq!(sandbox.rows(&["a[1].csv"]), json!([{"id": "1"}]));
    let url = format!("file://{}", sandbox.path("a1.csv").display());
    assert_eq!(sandbox.rows(&[&url]), json!([{"id": "2"}]));
}

#[test]
fn standard_input_and_pipes_take_any_format() {
    let sandbox = Sandbox::new();
    sandbox.parquet("a", "id INT", &["1"]);
    for name in ["-", "/dev/stdin"] {
        let mut command = sandbox.command();
        command
            .args(["show", name, "--json"])
            .pipe_stdin(sandbox.path("a"))
            .unwrap();
        assert_eq!(
            Output::from(command.output().unwrap()).exits(0).rows(),
            [json!({"id": 1})]
        );
    }
}

#[test]
fn a_missing_path_is_never_an_empty_table() {
    let sandbox = Sandbox::new();
    for name in ["orders", "orders.csv", "data/orders", "data/d=1"] {
        sandbox
            .show(&[name, "--schema", "id INT"])
            .fails_with(&[name, "no such file"]);
    }
}

#[test]
fn an_empty_table_needs_a_schema_to_be_shown() {
    let sandbox = Sandbox::new();
    sandbox.write("t/000000_0", "");
    for name in ["t", "t/000000_0"] {
        sandbox.show(&[name]).fails_with(&[name, "--schema"]);
        assert_eq!(
            sandbox
                .run(&["show", name, "--schema", "id INT"])
                .exits(0)
                .stdout,
            "id\n"
        );
    }
}

#[test]
fn other_table_formats_are_refused_from_above_and_from_inside() {
    for (format, sign, directory) in [
        ("Iceberg", "metadata/00001-a.metadata.json", "data/d=1"),
        ("Hudi", ".hoodie/hoodie.properties", "2024/01"),
        ("Spark Structured Streaming", "_spark_metadata/0", "d=1"),
        (
            "Hive ACID",
            "d=1/base_0000001/_orc_acid_version",
            "d=1/delta_0000002_0000002_0000",
        ),
    ] {
        let sandbox = Sandbox::new();
        let (inside, file) = (
            format!("lake/t/{directory}"),
            format!("lake/t/{directory}/a.csv"),
        );
        sandbox
            .write(&format!("lake/t/{sign}"), "{}")
            .write(&file, "id\n1\n");
        for name in ["lake", "lake/t", "lake/*", "lake/**/*.csv", &inside, &file] {
            sandbox.show(&[name]).fails_with(&["lake/t", format]);
        }
    }
}

#[test]
fn links_are_followed_but_not_in_circles() {
    let sandbox = Sandbox::new();
    sandbox.write("elsewhere/a", "id\n1\n");
    std::os::unix::fs::symlink("../elsewhere", sandbox.path("t/p=1")).unwrap();
    assert_eq!(sandbox.rows(&["t"]), json!([{"id": "1", "p": "1"}]));
    std::os::unix::fs::symlink(".", sandbox.path("t/again")).unwrap();
    sandbox.show(&["t"]).fails_with(&["t/again", "link"]);
}

#[test]
fn more_files_than_descriptors_are_read() {
    let sandbox = Sandbox::new();
    for id in 0..200 {
        sandbox.parquet(&format!("t/{id}"), "id INT", &[&id.to_string()]);
    }
    let mut shell = std::process::Command::new("sh");
    let script = "ulimit -n 64 && exec \"$0\" show ./t --json --threads 4";
    shell
        .current_dir(sandbox.root())
        .args(["-c", script, env!("CARGO_BIN_EXE_lakediff")]);
    assert_eq!(
        Output::from(shell.output().unwrap()).exits(0).rows().len(),
        200
    );
}

#[test]
fn an_empty_table_takes_the_columns_of_the_other_side() {
    let sandbox = Sandbox::new();
    sandbox
        .write("flat/000000_0", "")
        .write("split/p=1/000000_0", "");
    sandbox.parquet("full/p=1/a", "id INT", &["1"]);
    for empty in ["flat", "split"] {
        let output = sandbox.run(&[
            "diff", empty, "full", "-k", "id", "--where", "id > 0", "--json",
        ]);
        assert_eq!(output.exits(1).json()["rows"]["right_only"], 1);
    }
}
