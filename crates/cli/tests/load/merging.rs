use crate::{FORMATS, Lake};

#[test]
fn a_merge_updates_inserts_and_moves() {
    for format in FORMATS {
        let lake = Lake::new();
        lake.load(
            "id,v,d 1,a,1 2,b,1 ,n,1 3,c,2",
            &format!("--partition-by d --stored-as {format}"),
        )
        .exits(0);
        assert_eq!(
            lake.counts("id,v,d 1,a,1 ,m,1 3,c,3 4,d,1 4,d,1", "--mode merge -k id"),
            [1, 2, 0, 0]
        );
        assert_eq!(lake.rows(), ",m,1 1,a,1 2,b,1 3,c,3 4,d,1");
        assert!(!lake.sandbox.path("t/d=2").exists());
    }
}

#[test]
fn without_a_key_copies_count() {
    let lake = Lake::new();
    lake.load("v x y y", "").exits(0);
    assert_eq!(lake.counts("v x x y z", "--mode merge"), [2, 0, 0, 0]);
    assert_eq!(lake.counts("v x x y z", "--mode merge"), [0; 4]);
    assert_eq!(
        lake.counts("v x y y", "--mode merge --delete-missing"),
        [0, 0, 2, 0]
    );
    assert_eq!(lake.rows(), "x y y");
}

#[test]
fn different_rows_with_one_key_need_latest_by() {
    let lake = Lake::new();
    lake.load("id,v 1,a", "").exits(0);
    let (rows, merge) = ("id,v,seq 1,b,9 1,c,10 1,d,", "--mode merge -k id -i seq");
    lake.refuses(rows, merge, &["id=1", "--latest-by"]);
    lake.refuses(
        "id,v,seq 1,b,9 1,c,9",
        &format!("{merge} --latest-by seq"),
        &["id=1", "the same `seq`"],
    );
    lake.load(rows, &format!("{merge} --latest-by seq"))
        .exits(0);
    assert_eq!(lake.rows(), "1,c");
}

#[test]
fn numbers_and_dates_are_never_ordered_as_text() {
    let lake = Lake::new();
    lake.load("id,v 1,a", "").exits(0);
    let merge = "--mode merge -k id -i seq --latest-by seq";
    for versions in [["9", "10"], ["9/5/2024", "10/5/2024"], ["9", "NULL"]] {
        let [old, new] = versions;
        let rows = format!("id,v,seq 1,old,{old} 1,new,{new} 2,b,NULL");
        lake.refuses(&rows, merge, &["--latest-by", "`seq` is text"]);
    }
    for [old, new] in [
        ["009", "010"],
        ["2024-09-05T10:00:00", "2024-09-05T10:00:00.5"],
        ["01AZ", "01B"],
    ] {
        let rows = format!("id,v,seq 1,{new},{new} 1,{old},{old} 2,b,NULL");
        lake.load(&rows, merge).exits(0);
        assert_eq!(lake.rows(), format!("1,{new} 2,b"));
    }
}

#[test]
fn a_merge_keeps_the_columns_that_the_source_lacks() {
    let lake = Lake::new();
    lake.load("id,v,kept,d 1,a,k1,1 2,b,k2,2 2,b,k3,2", "--partition-by d")
        .exits(0);
    assert_eq!(
        lake.counts(
            "id,v,new 3,z,n3 2,y,n2 1,x,n1",
            "--mode merge -k id --on-drift evolve"
        ),
        [1, 3, 0, 0]
    );
    assert_eq!(lake.rows(), "1,x,k1,n1,1 2,y,k2,n2,2 2,y,k3,n2,2 3,z,,n3,");
}

#[test]
fn delete_missing_stays_within_what_is_selected() {
    let lake = Lake::new();
    lake.load("id,v,d 1,a,1 2,a,2 3,a,2 4,b,2 5,b,2", "--partition-by d")
        .exits(0);
    let snapshot = "--mode merge -k id --delete-missing --partition d=2";
    lake.refuses(
        "id,v 2,a",
        &format!("{snapshot} --max-delete 74%"),
        &["3 of 4 rows"],
    );
    assert_eq!(
        lake.counts(
            "id,v 4,b",
            &format!("{snapshot} --where v='b' --max-delete 1")
        ),
        [0, 0, 1, 0]
    );
    assert_eq!(lake.counts("id,v 2,a", snapshot), [0, 0, 2, 0]);
    assert_eq!(lake.rows(), "1,a,1 2,a,2");
}

#[test]
fn a_history_keeps_every_version() {
    for format in FORMATS {
        let lake = Lake::new();
        let day = |day| {
            format!(
                "--mode history -k id --delete-missing --stored-as {format} --as-of 2024-01-0{day}"
            )
        };
        assert_eq!(lake.counts("id,v 1,a 2,b", &day(1)), [2, 0, 0, 0]);
        assert_eq!(lake.counts("id,v 1,x", &day(2)), [0, 1, 1, 0]);
        assert_eq!(lake.counts("id,v 1,x 2,b", &day(4)), [1, 0, 0, 0]);
        lake.refuses(
            "id,v 1,y 2,b",
            &day(3),
            &["--as-of 2024-01-03", "2024-01-04"],
        );
        lake.refuses("id,v,valid_to 1,y,", &day(5), &["--ignore valid_to"]);
        let rows = lake
            .rows()
            .replace("2024-01-0", "")
            .replace("~00:00:00", "")
            .replace('Z', "");
        assert_eq!(rows, "1,a,1,2 1,x,2, 2,b,1,2 2,b,4,");
    }
}

#[test]
fn a_table_becomes_a_history_only_by_evolving() {
    let lake = Lake::new();
    lake.load("id,v 1,a", "").exits(0);
    assert!(
        lake.load("id,v 1,b", "--mode history -k id")
            .exits(1)
            .stdout
            .contains("valid_from")
    );
    lake.load("id,v 1,b", "--mode history -k id --on-drift evolve")
        .exits(0);
    assert_eq!(
        lake.rows_of("./t -c id,v --where \"valid_to IS NULL\""),
        "1,b"
    );
    assert_eq!(
        lake.rows_of("./t -c id,v --where \"valid_to IS NOT NULL\""),
        "1,a"
    );
}

#[test]
fn the_latest_of_long_strings_is_found_by_all_their_bytes() {
    for length in [0, 61, 62, 63, 200] {
        let (lake, start) = (Lake::new(), "x".repeat(length));
        let rows = [
            "1,a,b", "1,b,c", "1,c,a", "2,d,az", "2,e,a", "3,f,a\0", "3,g,a",
        ];
        let rows = rows.map(|row| format!("{}{start}{}", &row[..4], &row[4..]));
        let flags = "--mode merge -k id --latest-by version -c id,v";
        lake.load(&format!("id,v,version {}", rows.join(" ")), flags)
            .exits(0);
        assert_eq!(lake.rows(), "1,b 2,d 3,f", "{length}");
    }
}
