//! A JSON value reads the same whatever the other rows and files hold.

use serde_json::{Value as Json, json};

use crate::common::Sandbox;
use crate::{diff, show};

/// A row for each of some values, which spaces part.
fn lines(values: &str) -> String {
    let rows = values.split(' ').enumerate();
    rows.map(|(id, value)| format!("{{\"id\":{id},\"v\":{value}}}\n"))
        .collect()
}

/// A table `t` whose `v` has this type, and `s.jsonl` loaded into it.
fn loaded(ty: &str, values: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let create = format!("CREATE TABLE t (id BIGINT, v {ty}) STORED AS PARQUET");
    sandbox.run(&["sql", "-e", &create]).exits(0);
    sandbox.write("s.jsonl", lines(values));
    sandbox.run(&["load", "s.jsonl", "t"]).exits(0);
    sandbox
}

fn column(rows: Json) -> Json {
    let rows = rows.as_array().unwrap().iter();
    rows.map(|row| row["v"].clone()).collect()
}

#[test]
fn a_load_stores_each_value_as_it_would_alone() {
    for (ty, values, stored) in [
        ("STRING", "2 2.50 1e3", json!(["2", "2.50", "1e3"])),
        (
            "STRING",
            r#"{"a":1} {"b":2.5} {"b":3}"#,
            json!([r#"{"a":1}"#, r#"{"b":2.5}"#, r#"{"b":3}"#]),
        ),
        ("STRING", r#""12" 13 "x""#, json!(["12", "13", "x"])),
        ("ARRAY<STRING>", r#"["12",1.5]"#, json!([["12", "1.5"]])),
        ("STRING", r#"["1",2]"#, json!([r#"["1",2]"#])),
        ("BIGINT", r#""12" 13"#, json!([12, 13])),
        ("FLOAT", "0.1 1e-05", json!([0.1, 1e-5])),
        ("DOUBLE", "0.10000000000000001", json!([0.1])),
        (
            "DECIMAL(18,8)",
            "100000000.09999999",
            json!(["100000000.09999999"]),
        ),
    ] {
        let sandbox = loaded(ty, values);
        let rows = sandbox.run(&["show", "--json", "t"]).rows();
        assert_eq!(column(rows), stored, "{values} as {ty}");
        sandbox.run(&["diff", "s.jsonl", "t", "-k", "id"]).exits(0);
        let retry = sandbox.run(&["load", "s.jsonl", "t", "--json"]);
        assert_eq!(retry.exits(0).json()["status"], "skipped", "{values}");
    }
}

#[test]
fn a_long_number_is_not_the_decimal_that_its_double_is() {
    let sandbox = loaded("DECIMAL(18,8)", "100000000.1");
    sandbox.write("near.jsonl", lines("100000000.09999999"));
    sandbox.run(&["diff", "near.jsonl", "t"]).exits(1);
}

#[test]
fn a_directory_reads_as_its_rows_would_in_one_file() {
    for values in [
        "1.5 0.123456789",
        "1 0.123456789 0.10000000000000001",
        "9007199254740993 1e-7 2",
        r#"1 "x" "1" true"#,
        r#"{"a":1} {"a":"1"} {"a":[1]}"#,
        "[1] [1e-7] []",
    ] {
        let (sandbox, text) = (Sandbox::new(), lines(values));
        for (at, line) in text.lines().enumerate() {
            sandbox.write(&format!("parts/{at}.jsonl"), line);
        }
        sandbox.write("whole.jsonl", &text);
        let [parts, whole] =
            ["parts", "whole.jsonl"].map(|name| sandbox.run(&["show", "--json", name]).rows());
        assert_eq!(parts, whole, "{values}");
        sandbox.run(&["diff", "parts", "whole.jsonl"]).exits(0);
    }
}

#[test]
fn one_odd_row_is_the_only_change() {
    for (same, [left, right]) in [
        (r#"{"zip":"10001"}"#, [r#"{"zip":7}"#, r#""x""#]),
        (r#"["10001"]"#, ["[7]", r#""x""#]),
        ("100000000.09999999", ["0.5", "1234567890.12345678"]),
        ("0.10000000000000001", ["0.5", r#""x""#]),
        (r#"{"$base64":"AP8="}"#, ["null", "true"]),
    ] {
        let sides = [left, right].map(|odd| lines(&format!("{same} {odd}")));
        let report = diff("jsonl", [&sides[0], &sides[1]], &["-k", "id"]).json();
        assert_eq!(report["rows"]["same"], 1, "{same}");
    }
}

#[test]
fn a_declared_column_takes_each_value_as_its_type() {
    for (ty, values, expected) in [
        ("STRING", r#""12" 13"#, json!(["12", "13"])),
        (
            "STRUCT<s:STRING,x:ARRAY<FLOAT>>",
            r#"{"s":"\"NaN","x":[NaN,-Infinity,1.5]}"#,
            json!([{"s": "\"NaN", "x": ["NaN", "-Infinity", 1.5]}]),
        ),
    ] {
        let schema = format!("id INT, v {ty}");
        let rows = show("t.jsonl", lines(values), &["--schema", &schema]).rows();
        assert_eq!(column(rows), expected);
    }
}

#[test]
fn a_predicate_selects_the_same_rows_whatever_they_meet() {
    let sides = ["10.5", "10.6"].map(|last| lines(&format!("0.10000000000000001 7.5 {last}")));
    let flags = ["-k", "id", "--where", "v > '6'"];
    let report = diff("jsonl", [&sides[0], &sides[1]], &flags).json();
    assert_eq!(
        [&report["rows"]["same"], &report["rows"]["changed"]],
        [1, 1]
    );

    for (values, predicate, stored) in [
        ("9.5 10.50 100", "v > '10'", json!(["10.50", "100"])),
        (r#"{"a":1} {"a":2}"#, "v.a > 1", json!([r#"{"a":2}"#])),
    ] {
        let sandbox = loaded("STRING", values);
        let load = ["load", "s.jsonl", "t", "--mode=overwrite", "--where"];
        sandbox.run(&[&load[..], &[predicate]].concat()).exits(0);
        assert_eq!(column(sandbox.run(&["show", "--json", "t"]).rows()), stored);
    }
}

#[test]
fn a_new_table_equals_its_source_of_several_kinds() {
    let sandbox = Sandbox::new();
    sandbox.write("s.jsonl", lines(r#"1 "2" "a""#));
    let create = "CREATE TABLE selected AS SELECT * FROM './s.jsonl'";
    sandbox.run(&["sql", "-e", create]).exits(0);
    sandbox.run(&["load", "s.jsonl", "loaded"]).exits(0);
    for table in ["selected", "loaded"] {
        sandbox.run(&["diff", "s.jsonl", table]).exits(0);
    }
}
