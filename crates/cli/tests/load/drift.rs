use crate::{FORMATS, Lake};

#[test]
fn a_rename_is_refused_until_it_is_named_or_accepted() {
    let lake = Lake::new();
    lake.load("id,customer_name 1,a", "").exits(0);
    let refusal = lake.load("id,customer_nm 2,b", "").exits(1).stdout;
    assert!(
        refusal.starts_with("REFUSED") && refusal.contains("likely renamed to customer_nm"),
        "{refusal}"
    );
    assert_eq!(
        lake.load("id 2", "--json").exits(1).json()["schema"][0]["kind"],
        "removed"
    );
    assert_eq!(lake.rows(), "1,a");
    lake.load("id,customer_nm 2,b", "--rename customer_nm=customer_name")
        .exits(0);
    lake.load("id,customer_nm 3,c", "--rename customer_name=customer_nm")
        .exits(0);
    lake.load("id,customer_nm 4,d", "--on-drift evolve")
        .exits(0);
    assert_eq!(lake.rows(), "1,a, 2,b, 3,c, 4,,d");
    lake.refuses("x,y 1,2", "--on-drift evolve", &["no column in common"]);
}

#[test]
fn widening_rewrites_every_file_and_adding_a_column_none() {
    for format in FORMATS {
        let lake = Lake::new();
        lake.load(
            "id,d 1,1 2,2",
            &format!("--schema \"id INT, d INT\" --partition-by d --stored-as {format}"),
        )
        .exits(0);
        let old = lake.files();
        lake.load("id,d,note 3,3,x", "--on-drift evolve").exits(0);
        assert_eq!(
            (lake.columns().as_str(), &lake.files()[..2]),
            ("id:int,note:string,d:int", &old[..])
        );
        lake.refuses("id,d,note 3000000000,3,y", "", &["out of range"]);
        lake.load("id,d,note 3000000000,3,y", "--on-drift evolve")
            .exits(0);
        assert_eq!(lake.columns(), "id:bigint,note:string,d:int");
        assert!(lake.files().iter().all(|file| !old.contains(file)));
        assert_eq!(lake.rows(), "1,,1 2,,2 3,x,3 3000000000,y,3");
    }
}

#[test]
fn json_widens_only_the_columns_that_its_values_need() {
    let lake = Lake::new();
    let load = |row: &str, flags: &str| {
        lake.sandbox.write("s.jsonl", row);
        lake.run(&format!("load s.jsonl ./t {flags}")).exits(0);
    };
    load(
        r#"{"i":1,"d":1.5,"s":{"a":1},"m":{"x":1}}"#,
        "--schema \"i INT, d DECIMAL(5,2), s STRUCT<a:INT>, m MAP<STRING,INT>\"",
    );
    let (columns, files) = (lake.columns(), lake.files());
    load(
        r#"{"i":2,"d":2.25,"s":{"a":2},"m":{"y":2},"n":2}"#,
        "--on-drift evolve",
    );
    assert_eq!(lake.columns(), format!("{columns},n:bigint"));
    assert!(files.iter().all(|file| lake.files().contains(file)));
    load(
        r#"{"i":3000000000,"s":{"a":3,"b":true},"m":{"z":3000000000}}"#,
        "--on-drift evolve",
    );
    assert_eq!(
        lake.columns(),
        "i:bigint,d:decimal(5,2),s:struct<a:int,b:boolean>,m:map<string,bigint>,n:bigint"
    );
}

#[test]
fn a_column_in_another_case_is_never_added() {
    let lake = Lake::new();
    lake.load("id,v 1,1", "").exits(0);
    lake.sandbox
        .write("s.jsonl", "{\"id\":2,\"v\":2}\n{\"id\":3,\"V\":3}");
    lake.run("load s.jsonl ./t --on-drift evolve")
        .fails_with(&["`V`", "a name of its own"]);
    assert_eq!(lake.rows(), "1,1");
}

#[test]
fn struct_fields_go_by_name_and_a_merge_keeps_those_that_are_missing() {
    for format in FORMATS {
        let lake = Lake::new();
        let load = |fields: &str, rows: &str, flags: &str| {
            lake.sandbox.write("s.jsonl", rows);
            lake.run(&format!(
                "load s.jsonl ./t --again --schema \"id INT, s STRUCT<{fields}>\" {flags}"
            ))
        };
        load(
            "a:STRING,b:STRING",
            r#"{"id":1,"s":{"a":"a1","b":"b1"}}"#,
            &format!("--stored-as {format}"),
        )
        .exits(0);
        load(
            "B:STRING,a:STRING",
            r#"{"id":2,"s":{"B":"b2","a":"a2"}}"#,
            "",
        )
        .exits(0);
        let grown = r#"{"id":1,"s":{"a":"new","c":7}}"#;
        assert!(
            load("a:STRING,c:INT", grown, "")
                .exits(1)
                .stdout
                .contains("s.c")
        );
        load(
            "a:STRING,c:INT",
            grown,
            "--on-drift evolve --mode merge -k id",
        )
        .exits(0);
        assert_eq!(
            lake.rows(),
            r#"1,{"a":"new","b":"b1","c":7} 2,{"a":"a2","b":"b2","c":null}"#
        );
    }
}

#[test]
fn audit_and_ignored_columns_are_no_drift_and_no_change() {
    let lake = Lake::new();
    let audit = "--mode merge -k id --set file=source_file() --set at=now() -i seen,extra";
    lake.load("id,v,seen 1,a,mon 2,b,mon", audit).exits(0);
    assert_eq!(
        lake.columns(),
        "id:bigint,v:string,seen:string,file:string,at:timestamp"
    );
    assert_eq!(
        lake.counts("id,v,seen,extra 1,a,tue,x 2,c,tue,x", audit),
        [0, 1, 0, 0]
    );
    assert_eq!(lake.counts("id,v 2,d", audit), [0, 1, 0, 0]);
    assert_eq!(lake.rows_of("./t -c id,v,seen"), "1,a,mon 2,d,tue");
    assert_eq!(
        lake.rows_of("./t -c id --where \"file LIKE '%source2.csv' AND at > '2020-01-01'\""),
        "2"
    );
}

#[test]
fn a_new_table_takes_only_types_that_lose_nothing() {
    let lake = Lake::new();
    lake.load(
        "zip,n,price,day,none 007,1,1.5,2024-01-02, 123,2,2.25,2024-01-03,",
        "",
    )
    .exits(0);
    assert_eq!(
        lake.columns(),
        "zip:string,n:bigint,price:decimal(18,2),day:date,none:string"
    );
    lake.run("load ./t history").exits(0);
    lake.load(
        "zip,price,fresh 123,3,1",
        "--mode replace --types-from history",
    )
    .exits(0);
    assert_eq!(
        lake.columns(),
        "zip:string,price:decimal(18,2),fresh:bigint"
    );
    lake.load("a,b,c 1,2,3", "--mode replace -c a,c --rename c=d")
        .exits(0);
    assert_eq!(lake.columns(), "a:bigint,d:bigint");
}

#[test]
fn a_first_try_that_goes_wrong_names_the_flag_that_helps() {
    let lake = Lake::new();
    lake.load("id,dt 1,a", "--partition-by dt").exits(0);
    assert!(
        lake.load("id 2", "")
            .exits(1)
            .stdout
            .contains("--partition dt=VALUE")
    );
    lake.refuses("id,dt N/A,a", "", &["--null"]);
    let named = lake.run("load ./t ./out.csv").exits(0);
    assert!(named.stderr.contains("a directory of files"), "{named:?}");
}
