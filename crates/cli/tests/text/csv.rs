//! CSV as programs and people save it.

use serde_json::json;

use crate::common::Sandbox;
use crate::{diff, show};

#[test]
fn saved_in_any_way_it_reads_like_the_clean_file() {
    let clean = json!([{"id": "1", "name": "Ann, Jr", "city": "Köln"}, {"id": "2", "name": "Bo", "city": null}]);
    for (text, flags) in [
        ("id,name,city\n1,\"Ann, Jr\",Köln\n2,Bo,", &[][..]),
        (
            "\u{feff}id,name,city\r\n1,\"Ann, Jr\",Köln\r\n2,Bo,\r\n",
            &[],
        ),
        ("id,name,city\r1,\"Ann, Jr\",Köln\r2,Bo,\r", &[]),
        ("id;name;city\n1;Ann, Jr;Köln\n2;Bo;\n", &[]),
        ("id\tname\tcity\n1\tAnn, Jr\tKöln\n2\tBo\t\n", &[]),
        ("id|name|city|\n1|Ann, Jr|Köln|\n2|Bo||\n", &[]),
        ("sep=:\nid:name:city\n1:Ann, Jr:Köln\n2:Bo:\n", &[]),
        ("\n\nid,name,city\n\n1,\"Ann, Jr\",Köln\n  \n2,Bo,\n\n", &[]),
        (" id , name ,city \n1,\"Ann, Jr\",Köln\n2,Bo,\n", &[]),
        ("id, name, city\n1, \"Ann, Jr\", Köln\n2, Bo, \n", &[]),
        ("id, name, city\n1,\"Ann, Jr\", Köln\n2, Bo,\n", &[]),
        ("id,name,city,,\n1,\"Ann, Jr\",Köln,,\n2,Bo,,,\n", &[]),
        ("id,name,city\n1,\"Ann, Jr\",Köln,\n2,Bo,,\n", &[]),
        (
            "\"id\",\"name\",\"city\"\n\"1\",\"Ann, Jr\",\"Köln\"\n\"2\",\"Bo\",\"\"\n",
            &[],
        ),
        ("id,name,city\n1,'Ann, Jr',Köln\n2,Bo,\n", &["--quote", "'"]),
        (
            "id,name,city\n1,Ann\\, Jr,Köln\n2,Bo,\\N\n",
            &["--escape", "\\", "--null", "\\N"],
        ),
        (
            "a,b,c\nid~name~city\n1~Ann, Jr~Köln\n2~Bo~\n2 rows\n",
            &["--delimiter", "~", "--skip-rows", "1", "--skip-footer", "1"],
        ),
        (
            "1,\"Ann, Jr\",Köln\n2,Bo,\n",
            &[
                "--no-header",
                "--schema",
                "id STRING, name STRING, city STRING",
            ],
        ),
    ] {
        assert_eq!(show("t.csv", text, flags).rows(), clean, "{text:?}");
    }
}

#[test]
fn a_title_is_passed_over_and_reported() {
    for title in [
        "Orders\n",
        "Orders,,\n,,\n",
        "Orders, first quarter\n\n",
        "# Orders\n# a,b,c,d\n",
        "Orders\nRun on:,2024-01-01\n\n",
    ] {
        let output = show("t.csv", format!("{title}id,name,n\n1,a,2\n"), &[]);
        assert_eq!(
            output.rows(),
            json!([{"id": "1", "name": "a", "n": "2"}]),
            "{title:?}"
        );
        assert!(
            output.stderr.contains("title") && output.stderr.contains("Orders"),
            "{output:?}"
        );
    }
}

#[test]
fn a_title_is_found_above_a_table_of_words() {
    let rows = show("t.csv", "Staff list,\n,\nname,city\nAnn,Rome\n", &[]).rows();
    assert_eq!(rows, json!([{"name": "Ann", "city": "Rome"}]));
}

#[test]
fn a_line_that_may_be_data_is_never_taken_for_a_title() {
    let names = "name\nSmith, John\nDoe, Jane\n";
    show("t.csv", names, &[]).fails_with(&["t.csv", "--skip-rows 1", "--delimiter ''"]);
    assert_eq!(
        show("t.csv", names, &["--delimiter", ""]).rows(),
        json!([{"name": "Smith, John"}, {"name": "Doe, Jane"}])
    );
    show("t.csv", "a,b\nx,y,z\n1,2,3\n", &[]).fails_with(&["line 2", "expected 2 fields"]);
    assert_eq!(
        show("t.csv", "n\n1,5\n2,5\n", &[]).rows(),
        json!([{"n": "1,5"}, {"n": "2,5"}])
    );
    assert_eq!(
        show("t.csv", "x,,\na,b,c\n", &["--no-header"]).rows()[0]["_c0"],
        "x"
    );
    let bare = show("t.csv", "a,b\n,\n", &[]);
    assert_eq!(bare.rows(), json!([{"a": null, "b": null}]));
    assert!(bare.stderr.contains("--skip-footer"), "{bare:?}");
}

#[test]
fn null_is_not_the_empty_string() {
    let rows = show("t.csv", "a,b,c\n,\"\",\"NA\"\nNA,x,y\n", &["--null", "NA"]).rows();
    assert_eq!(
        rows,
        json!([{"a": null, "b": "", "c": "NA"}, {"a": null, "b": "x", "c": "y"}])
    );
    assert_eq!(
        show("t.csv", "n\n1\n\n2\n", &[]).rows(),
        json!([{"n": "1"}, {"n": null}, {"n": "2"}])
    );
    diff("csv", ["a,b\n1,\n", "a,b\n1,\"\"\n"], &[]).exits(1);
    // One bare field, far beyond the first rows, shows that this writer tells the two apart.
    let quoted = format!(
        "\"a\",\"b\"\n\"1\",\"\"\n{}",
        "\"2\",\"x\"\n".repeat(50_000)
    );
    assert_eq!(
        show("t.csv", &quoted, &["-n", "1"]).rows()[0]["b"],
        json!(null)
    );
    assert_eq!(
        show("t.csv", quoted + "\"3\",\n", &["-n", "1"]).rows()[0]["b"],
        ""
    );
}

#[test]
fn quotes_are_no_part_of_a_value_and_borders_of_cells_are() {
    diff(
        "csv",
        [
            "a,b\n1,5\" pipe\n\"x\",y\n",
            "a,b\r\n\"1\",\"5\"\" pipe\"\r\nx,\"y\"\r\n",
        ],
        &[],
    )
    .exits(0);
    diff("csv", ["a,b\n\"x,y\",z\n", "a,b\nx,\"y,z\"\n"], &[]).exits(1);
    assert_eq!(
        show("t.csv", "a\n\"x\\\"y\\z\"\n", &["--escape", "\\"]).rows(),
        json!([{"a": "x\"y\\z"}])
    );
}

#[test]
fn columns_without_a_name_of_their_own_get_one() {
    let rows = show("t.csv", ",a,a,b\n0,1,2,3\n", &[]).rows();
    assert_eq!(rows, json!([{"_c0": "0", "a": "1", "a_2": "2", "b": "3"}]));
    assert_eq!(
        show("t", "ORCID,PAR1\n1,2\n", &[]).rows(),
        json!([{"ORCID": "1", "PAR1": "2"}])
    );
}

#[test]
fn proven_spellings_settle_the_cells_that_prove_nothing() {
    let schema = ["--schema", "n DOUBLE, d DATE"];
    let first = |text: &str, flags: &[&str]| {
        show("t.csv", text, &[&schema, flags].concat()).rows()[0].clone()
    };
    assert_eq!(
        first("n;d\n1.234;01/02/2024\n1,5;25/02/2024\n", &[]),
        json!({"n": 1234.0, "d": "2024-02-01"})
    );
    assert_eq!(
        first("n,d\n\"1,234\",01/02/2024\n1.5,02/25/2024\n", &[]),
        json!({"n": 1234.0, "d": "2024-01-02"})
    );
    show("t.csv", "n;d\n1,234;2024-01-02\n", &schema).fails_with(&["1,234", "--decimal-mark"]);
    show("t.csv", "n;d\n1;01/02/2024\n", &schema).fails_with(&["01/02/2024", "--date-format"]);
    let told = ["--decimal-mark", ",", "--date-format", "%d/%m/%Y"];
    assert_eq!(
        first("n;d\n1,234;01/02/2024\n", &told),
        json!({"n": 1.234, "d": "2024-02-01"})
    );
}

#[test]
fn encodings_are_named_and_never_guessed() {
    let utf16: Vec<_> = "\u{feff}a\tb\r\né\t🙂\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(
        show("t.txt", &utf16, &[]).rows(),
        json!([{"a": "é", "b": "🙂"}])
    );
    show("t.txt", &utf16[..utf16.len() - 6], &[]).fails_with(&["t.txt", "UTF-16LE"]);
    show("t.txt", &utf16[2..], &[]).fails_with(&["t.txt", "--encoding"]);
    show("t.csv", b"a\nx\n\xe9\n", &[]).fails_with(&["t.csv", "line 3", "--encoding"]);
    assert_eq!(
        show("t.csv", b"a\n\xe9\n", &["--encoding", "windows-1252"]).rows(),
        json!([{"a": "é"}])
    );
}

#[test]
fn what_cannot_be_read_names_the_line_and_the_way_out() {
    for (text, words) in [
        ("a,b\n1,2\n3\n", &["line 3", "found 1", "--skip-footer"][..]),
        ("a,b\r\n1,\"x\r\ny\"\r\n3,4,5\r\n", &["line 4", "found 3"]),
        ("a,b\n1,2\n3,\"cut", &["line 3", "never closed"]),
        ("\"a,b\n1,2\n", &["line 1", "never closed"]),
        ("a,b\n1,\"x\\\"y\"\n", &["line 2", "--escape"]),
        ("a,b;c\n1,2;3\n", &["--delimiter"]),
        ("PK\x03\x04\0\0", &["workbook"]),
    ] {
        show("t.csv", text, &[])
            .fails_with(words)
            .fails_with(&["t.csv"]);
    }
    show("t.csv", "a,".repeat(200_000), &[]).fails_with(&["100000 columns"]);
    show("t.csv", "a||b\n", &["--delimiter", "||"])
        .fails_with(&["--delimiter", "one ASCII character"]);
}

#[test]
fn a_file_of_several_splits_keeps_its_quoted_lines_together() {
    let lines = "7,looks like a row\n".repeat(50);
    let file = |changed: usize| {
        let row = |id| format!("{id},\"{lines}{}\"\n", u8::from(id == changed));
        format!("id,text\n{}", (0..10_000).map(row).collect::<String>())
    };
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", file(1)).write("b.csv", file(9_000));
    let report = sandbox
        .run(&["diff", "--json", "a.csv", "b.csv", "-k", "id"])
        .exits(1)
        .json();
    assert_eq!(
        (&report["rows"]["same"], &report["rows"]["changed"]),
        (&json!(9_998), &json!(2))
    );
}

#[test]
fn a_title_as_wide_as_the_table_is_never_taken_for_its_header() {
    let rows = json!([{"id": "1", "n": "2"}]);
    assert_eq!(
        show("t.csv", "Sales report, March 2024\n\nid,n\n1,2\n", &[]).rows(),
        rows
    );
    let unclear = "Author,Sales\n\nid,n\n1,2\n";
    show("t.csv", unclear, &[]).fails_with(&["--skip-rows 2", "--skip-rows 0"]);
    assert_eq!(show("t.csv", unclear, &["--skip-rows", "2"]).rows(), rows);
}

#[test]
fn values_on_both_sides_of_a_key_are_compared() {
    let left = "a,k,b,x,c\n1,1,1,1,1\n2,2,2,2,2\n3,3,3,3,3\n4,4,4,4,4\n";
    for right in [
        "a,k,b,x,c\n0,1,1,0,1\n2,2,0,0,2\n3,3,3,0,0\n4,4,4,0,4\n",
        "a,b,k,c,x\n0,1,1,1,0\n2,0,2,2,0\n3,3,3,0,0\n4,4,4,4,0\n",
    ] {
        let report = diff("csv", [left, right], &["-k", "k", "-i", "x"]).json();
        let rows = &report["rows"];
        assert_eq!([&rows["same"], &rows["changed"]], [1, 3], "{right}");
    }
}

#[test]
fn files_that_prove_different_decimal_marks_settle_no_doubt() {
    let sandbox = Sandbox::new();
    sandbox
        .write("parts/de.csv", "id;v\n1;1,5\n4;1,125\n")
        .write("parts/us.csv", "id,v\n2,1.25\n")
        .write(
            "typed.jsonl",
            "{\"id\":1,\"v\":1.5}\n{\"id\":2,\"v\":1.25}\n{\"id\":4,\"v\":1.125}",
        );
    sandbox.run(&["diff", "parts", "typed.jsonl"]).exits(0);
    sandbox.write("parts/us.csv", "id,v\n2,1.25\n3,1.234\n");
    sandbox
        .run(&["diff", "parts", "typed.jsonl"])
        .fails_with(&["1.234", "--decimal-mark"]);
}
