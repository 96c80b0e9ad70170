use crate::{FORMATS, Lake};

#[test]
fn a_value_that_would_change_refuses_the_load() {
    for format in FORMATS {
        let lake = Lake::new();
        let types = "--schema \"n INT, price DECIMAL(10,2), code VARCHAR(2), d STRING\"";
        lake.load(
            "n,price,code,d 1,1.5,ab,x",
            &format!("{types} --partition-by d --stored-as {format}"),
        )
        .exits(0);
        for (row, words) in [
            ("2.7,1,a,x", ["`n`", "2.7", "rounded"]),
            ("2,4.567,a,x", ["`price`", "4.567", "decimal(10,2)"]),
            ("2147483648,1,a,x", ["`n`", "int", "range"]),
            ("2,1,abc,x", ["`code`", "varchar(2)", "too long"]),
            ("2,1,a,\"\"", ["`d`", "partition", "NULL"]),
        ] {
            let words = [&words[..], &[".csv", "row 2", "unchanged"]].concat();
            lake.refuses(&format!("n,price,code,d 2,2,a,y {row}"), "", &words);
        }
    }
}

#[test]
fn hive_text_takes_nothing_that_it_would_read_otherwise() {
    let lake = Lake::new();
    lake.load("id,v 1,a", "--stored-as text").exits(0);
    lake.refuses("id,v 2,\"a b\"", "", &["row 1", "`v`"]);
    lake.refuses("id,v 2,\\N", "", &["row 1", "`v`"]);
    for (line, word) in [("x\x01b\n", "malformed"), ("2\x01b\x01c\n", "surplus")] {
        lake.sandbox.write("hive", line);
        lake.run("load ./hive ./t --format hive --schema \"id INT, v STRING\"")
            .fails_with(&[word]);
    }
    lake.sandbox.write("t/000000_0", "2\x01b\nx\x01c\n");
    lake.refuses(
        "id,v 2,new",
        "--mode merge -k id",
        &["000000_0", "would not survive"],
    );
}

#[test]
fn rejects_are_set_aside_with_their_reasons_up_to_a_limit() {
    let lake = Lake::new();
    lake.load("id,v 1,a", "").exits(0);
    let rows = "id,v 2,b x,c 3,d 2.5,e";
    lake.refuses(
        rows,
        "--rejects r.jsonl --max-rejects 1",
        &["--max-rejects 1"],
    );
    lake.refuses(
        rows,
        "--rejects r.jsonl --max-rejects 49%",
        &["--max-rejects 49%"],
    );
    lake.refuses(
        rows,
        "--rejects t/r.jsonl --max-rejects 9",
        &["or in the table"],
    );
    lake.refuses(
        rows,
        "--rejects r.jsonl --max-rejects 9 --mode merge -k id --delete-missing",
        &["--delete-missing"],
    );
    assert!(!lake.sandbox.path("r.jsonl").exists());
    for file in ["r.jsonl", "r.csv", "r.parquet", "r.orc"] {
        assert_eq!(
            lake.counts(
                rows,
                &format!("--rejects {file} --max-rejects 50% --mode overwrite")
            )[3],
            2
        );
        assert_eq!(lake.rows(), "2,b 3,d");
        assert_eq!(
            lake.rows_of(&format!(
                "./{file} -c id,v,_row --where \"_reason LIKE '%`id`%'\""
            )),
            "2.5,e,4 x,c,2"
        );
    }
    lake.run("load ./r.csv ./u --rejects r.csv --max-rejects 1")
        .fails_with(&["in the source"]);
}

#[test]
fn an_instant_in_a_repeated_hour_is_kept_or_refused() {
    let lake = Lake::new();
    let (rows, zone) = (
        "id,at 1,2024-11-03T06:30:00Z 2,",
        "--timezone America/New_York",
    );
    lake.load(rows, zone).exits(0);
    lake.load(
        "id,at 2,2024-01-01~00:00",
        &format!("{zone} --mode merge -k id"),
    )
    .exits(0);
    assert_eq!(
        lake.rows_of("./t -c id --where \"at IN ('2024-11-03 06:30:00', '2024-01-01 05:00:00')\""),
        "1 2"
    );
    lake.run(&format!("load ./t ./u --stored-as orc {zone}"))
        .fails_with(&["`at`", "twice"]);
}

#[test]
fn only_a_new_table_makes_room_for_nanoseconds() {
    for ty in ["TIMESTAMP", "TIMESTAMP_NTZ"] {
        let (lake, schema) = (Lake::new(), format!("--schema \"at {ty}\""));
        let fine = "at 2024-01-02~03:04:05.123456789";
        lake.load("at 2024-01-02", &schema).exits(0);
        lake.refuses(fine, &schema, &["row 1", "`at`"]);
        lake.load(fine, &format!("{schema} --mode replace"))
            .exits(0);
        lake.load(fine, &schema).exits(0);
        assert_eq!(lake.rows().matches("05.123456789").count(), 2);
    }
}

#[test]
fn a_value_that_does_not_fit_its_declared_type_is_a_reject() {
    let lake = Lake::new();
    let (rows, schema) = ("id,v 1,1 2,x 3,3", "--schema \"id INT, v INT\"");
    lake.load("id,v 0,0", "").exits(0);
    lake.refuses(rows, schema, &["row 2", "column `v`", "'x'"]);
    let flags = format!("{schema} --rejects r.jsonl --max-rejects 1 --mode merge -k id");
    assert_eq!(lake.counts(rows, &flags), [2, 0, 0, 1]);
    assert_eq!(lake.rows(), "0,0 1,1 3,3");
    let rejects = std::fs::read_to_string(lake.sandbox.path("r.jsonl")).unwrap();
    assert!(
        rejects.contains("\"_row\":2") && rejects.contains("'x'"),
        "{rejects}"
    );
}

#[test]
fn rejects_never_become_rows_of_their_source() {
    let lake = Lake::new();
    lake.sandbox.write("in/a.csv", "id\n1\n");
    lake.run("load ./in ./t --rejects in/rejects.csv --max-rejects 1")
        .fails_with(&["--rejects", "in the source"]);
    assert!(!lake.sandbox.root().join("in/rejects.csv").exists());
}

#[test]
fn text_with_an_offset_in_a_repeated_hour_does_not_fit_a_wall_clock() {
    let lake = Lake::new();
    let flags = "--stored-as orc --timezone America/New_York";
    lake.load("at 2024-11-03T01:30:00-04:00", flags).exits(0);
    lake.refuses("at 2024-11-03T01:30:00-05:00", flags, &["shows twice"]);
    lake.load("at 2024-11-03T01:45:00", flags).exits(0);
}

#[test]
fn every_cell_that_does_not_fit_its_declared_type_is_in_the_reason() {
    let lake = Lake::new();
    let flags = "--schema \"at TIMESTAMP, n INT\" --rejects r.jsonl --max-rejects 1";
    assert_eq!(
        lake.counts("at,n 2024-01-02,1 soon,many", flags),
        [1, 0, 0, 1]
    );
    let rejects = std::fs::read_to_string(lake.sandbox.path("r.jsonl")).unwrap();
    assert!(
        rejects.contains("'soon'") && rejects.contains("'many'"),
        "{rejects}"
    );
}
