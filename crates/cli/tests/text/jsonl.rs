//! JSON Lines.

use serde_json::json;

use crate::common::Sandbox;
use crate::{diff, show};

#[test]
fn the_schema_is_the_union_of_all_rows() {
    let filler = format!("{{\"id\":2,\"pad\":\"{}\"}}\n", "x".repeat(1000)).repeat(5000);
    let text = format!(
        "{{\"id\":1,\"o\":{{\"a\":[1]}}}}\r\n\n{filler}{{\"late\":true,\"o\":{{\"b\":\"\\u00e9\",\"a\":[0.5,null]}}}}"
    );
    let rows = show("events", text, &["-c", "id,o,late"]).rows();
    assert_eq!(
        rows[0],
        json!({"id": 1, "o": {"a": ["1.0"], "b": null}, "late": null})
    );
    assert_eq!(
        rows[5001],
        json!({"id": null, "o": {"a": ["0.5", null], "b": "é"}, "late": true})
    );
}

#[test]
fn values_are_compared_as_what_they_are() {
    let lines = |values: &str| {
        values
            .split(' ')
            .map(|value| format!("{{\"v\":{value}}}\n"))
            .collect::<String>()
    };
    for (left, right, code) in [
        ("1 2.50 1e3 -0", "1.0 2.5 1000 0", 0),
        ("NaN 1.5", "\"NaN\" 1.5", 0),
        (
            "{\"a\":1,\"b\":null} {\"b\":2}",
            "{\"a\":1} {\"b\":2,\"a\":null}",
            0,
        ),
        (
            "{\"a\":1,\"b\":2} \"x\"",
            "{\"b\":2,\"a\":1} \"\\u0078\"",
            0,
        ),
        ("0.10000000000000001 1e-5", "0.100000000000000010 1.0E-5", 0),
        ("0.10000000000000001", "0.1", 1),
        ("100000000.09999999", "100000000.10000000", 1),
        ("1e23 1e-7", "99999999999999991611392 1e-7", 1),
        ("9007199254740993 1e300", "9007199254740993.0 10e299", 0),
        ("9007199254740993", "9007199254740992", 1),
        ("9007199254740993 1e300", "9007199254740992 1e300", 1),
        ("0.12345678901234567890123", "0.12345678901234567890124", 1),
        ("1 \"x\" 2", "\"1\" \"x\" 2", 1),
        ("true 2", "\"true\" 2", 1),
        ("NaN \"x\"", "\"NaN\" \"x\"", 1),
        ("1 \"x\"", "\"1\" \"x\"", 1),
        ("\"true\" \"x\"", "true \"x\"", 1),
        ("[1] \"x\"", "\"[1]\" \"x\"", 1),
        ("{}", "\"{}\"", 1),
        ("[1,\"x\"]", "[\"1\",\"x\"]", 1),
        ("{\"a\":1} {\"a\":\"x\"}", "{\"a\":\"1\"} {\"a\":\"x\"}", 1),
        ("\"07\"", "7", 1),
        ("\"\"", "null", 1),
        ("[]", "null", 1),
    ] {
        let output = diff("jsonl", [&lines(left), &lines(right)], &[]);
        assert_eq!(output.code, code, "{left} against {right}: {output:?}");
    }
}

#[test]
fn an_object_equals_a_map_of_its_members() {
    let sandbox = Sandbox::new();
    sandbox.write("map", "a\x031\x02b\x032\n\nc\x03\\N\n");
    let diff = |first: &str| {
        sandbox.write(
            "t.jsonl",
            format!("{{\"m\":{first}}}\n{{\"m\":{{}}}}\n{{\"m\":{{\"c\":null}}}}\n"),
        );
        let options = [
            "--left-option",
            "format=hive",
            "--left-option",
            "schema=m MAP<STRING,INT>",
        ];
        sandbox.run(&[&["diff", "map", "t.jsonl"][..], &options].concat())
    };
    diff(r#"{"b":2,"a":1}"#).exits(0);
    for other in [
        r#"{"a":1}"#,
        r#"{"a":1,"B":2}"#,
        r#"{"a":1,"b":3}"#,
        r#"{"a":1,"b":2,"d":4}"#,
        r#"{"a":1,"b":2,"c":null}"#,
    ] {
        diff(other).exits(1);
    }
}

#[test]
fn a_schema_reads_what_spark_writes() {
    let text = r#"{"b":"AP8=","t":"2024-01-02T03:04:05.000+01:00","f":0.33333334,"m":{"1":null}}"#;
    let rows = show(
        "t.json",
        text,
        &["--schema", "b BINARY, t TIMESTAMP, f FLOAT, m MAP<INT,INT>"],
    )
    .rows();
    assert_eq!(
        rows,
        json!([{"b": "AP8=", "t": "2024-01-02 02:04:05", "f": 0.33333334, "m": {"1": null}}])
    );
}

#[test]
fn what_is_not_an_object_on_each_line_is_refused() {
    let deep = format!("{{\"a\":{}", "[".repeat(100_000));
    for line in [
        "{\"a\":1",
        "{\"a\":01}",
        "{\"a\":1,}",
        "{\"a\":\"\\ud800\"}",
        "{\"a\":1}{}",
        "[{\"a\":1}]",
        &deep,
    ] {
        show("t.jsonl", format!("{{\"a\":0}}\n{line}"), &[])
            .fails_with(&["t.jsonl", "line 2", "jq -c"]);
    }
    show("t.json", "[\n{\"a\":1}\n]\n", &[]).fails_with(&["line 1", "jq -c '.[]'"]);
    show("t.jsonl", "{}\n{\"a\":1,\"a\":2}\n", &[]).fails_with(&["line 2", "twice"]);
}

#[test]
fn objects_load_into_a_map_column() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&[
            "sql",
            "-e",
            "CREATE TABLE t (m MAP<INT,DATE>) STORED AS ORC",
        ])
        .exits(0);
    let load = |name: &str, rows: &[&str]| {
        sandbox
            .write(name, rows.join("\n"))
            .run(&["load", name, "t"])
    };
    load("key.jsonl", &[r#"{"m":{"x":"2024-01-02"}}"#]).fails_with(&["'x'"]);
    load("value.jsonl", &[r#"{"m":{"1":"soon"}}"#]).fails_with(&["'soon'"]);
    load(
        "a.jsonl",
        &[
            r#"{"m":{"1":"2024-01-02"}}"#,
            r#"{"m":{"2":"2024-01-03","1":null}}"#,
            r#"{"m":{}}"#,
            "{}",
        ],
    )
    .exits(0);
    assert_eq!(
        sandbox.run(&["show", "--json", "t"]).rows(),
        json!([{"m": {"1": "2024-01-02"}}, {"m": {"2": "2024-01-03", "1": null}}, {"m": {}}, {"m": null}])
    );
}

#[test]
fn a_null_entry_is_not_a_missing_key() {
    for (ty, with, without) in [
        ("MAP<STRING,INT>", r#"{"a":1,"b":null}"#, r#"{"a":1}"#),
        ("MAP<STRING,STRING>", r#"{"a":null}"#, "{}"),
        ("ARRAY<MAP<INT,INT>>", r#"[{"1":null}]"#, "[{}]"),
        (
            "STRUCT<m:MAP<INT,INT>>",
            r#"{"m":{"1":null}}"#,
            r#"{"m":{}}"#,
        ),
        (
            "MAP<INT,MAP<INT,INT>>",
            r#"{"1":{"2":null}}"#,
            r#"{"1":{}}"#,
        ),
    ] {
        let sandbox = Sandbox::new();
        let rows = |name: &str, [first, second]: [&str; 2]| {
            format!("{{\"id\":1,\"{name}\":{first}}}\n{{\"id\":2,\"{name}\":{second}}}\n")
        };
        sandbox
            .write("same.jsonl", rows("v", [with, without]))
            .write("renamed.jsonl", rows("w", [with, without]))
            .write("swapped.jsonl", rows("w", [without, with]));
        let create = |name| format!("CREATE TABLE {name} (id BIGINT, v {ty}) STORED AS ORC;");
        let script = create("t") + &create("u") + "INSERT INTO u SELECT * FROM 'same.jsonl'";
        sandbox.run(&["sql", "-e", &script]).exits(0);
        sandbox
            .run(&["load", "renamed.jsonl", "t", "--rename", "v=w"])
            .exits(0);
        let expected = sandbox.run(&[
            "show",
            "--json",
            "same.jsonl",
            "--schema",
            &format!("id BIGINT, v {ty}"),
        ]);
        for table in ["t", "u"] {
            assert_eq!(
                sandbox.run(&["show", "--json", table]).rows(),
                expected.rows(),
                "{ty}"
            );
        }
        sandbox
            .run(&["diff", "same.jsonl", "t", "--strict-types"])
            .exits(0);
        let swapped = sandbox.run(&[
            "diff",
            "--json",
            "t",
            "swapped.jsonl",
            "-k",
            "id",
            "--rename",
            "v=w",
        ]);
        assert_eq!(swapped.exits(1).json()["rows"]["changed"], 2, "{ty}");
        assert!(
            sandbox
                .run(&["schema", "t"])
                .stdout
                .contains(&ty.to_lowercase()),
            "{ty}"
        );
    }
}

#[test]
fn a_string_among_other_kinds_is_the_same_string_in_every_file() {
    let sandbox = Sandbox::new();
    let (number, string) = ("{\"v\":1}\n", "{\"v\":\"1\"}\n");
    sandbox
        .write("parts/a.jsonl", [number, string].concat())
        .write("parts/b.jsonl", string)
        .write("parts/c.jsonl", number)
        .write("same.jsonl", [number, number, string, string].concat())
        .write("other.jsonl", [number, number, number, string].concat())
        .write("strings.jsonl", string.repeat(4));
    let same =
        |other| sandbox.run(&["diff", "--json", "parts", other]).json()["rows"]["same"].take();
    assert_eq!(
        ["same.jsonl", "other.jsonl", "strings.jsonl"].map(same),
        [4, 3, 2]
    );
}

#[test]
fn several_kinds_against_strings_are_a_type_difference() {
    let sandbox = Sandbox::new();
    sandbox.write("a.jsonl", "{\"v\":1}\n{\"v\":\"x\"}\n");
    sandbox.run(&["load", "a.jsonl", "t"]).exits(0);
    assert_eq!(
        sandbox
            .run(&["diff", "--json", "a.jsonl", "t"])
            .exits(0)
            .json()["schema"],
        json!([{"kind": "retyped", "column": "v", "from": "json", "to": "string", "effect": "lossy"}])
    );
    sandbox
        .run(&["diff", "t", "a.jsonl", "--strict-types"])
        .exits(1);
}

#[test]
fn a_late_row_counts_like_an_early_one() {
    let filler = format!("{{\"id\":0,\"v\":1,\"pad\":\"{}\"}}\n", "x".repeat(100)).repeat(8000);
    for (left, right, flags) in [
        (
            r#"{"id":1,"late":1}"#,
            r#"{"id":1,"late":2}"#,
            &["-k", "id"][..],
        ),
        (r#"{"late":1}"#, r#"{"late":2}"#, &["-k", "late"]),
        (r#"{"late":1}"#, r#"{"late":2}"#, &["--where", "late > 0"]),
        (r#"{"v":1.5}"#, r#"{"v":1.25}"#, &[]),
        (r#"{"v":1}"#, r#"{"v":"1"}"#, &[]),
        (r#"{"pad":1}"#, r#"{"pad":"1"}"#, &[]),
    ] {
        let [late, early] = [true, false].map(|is_late| {
            let text = |row: &str| match is_late {
                true => format!("{filler}{row}\n"),
                false => format!("{{\"id\":0,\"v\":1,\"pad\":\"\"}}\n{row}\n{filler}"),
            };
            let report = diff("jsonl", [&text(left), &text(right)], flags)
                .exits(1)
                .json();
            let rows =
                ["changed", "left_only", "right_only"].map(|count| report["rows"][count].clone());
            (rows, report["schema"].clone())
        });
        assert_eq!(late, early, "{left} against {right}");
    }
}
