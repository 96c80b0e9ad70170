use crate::common::fixture;
use crate::{FORMATS, Lake, NONSTRICT};

#[test]
fn an_overwrite_replaces_only_the_partitions_that_it_has_rows_for() {
    for format in FORMATS {
        let lake = Lake::new();
        lake.load(
            "day,id 1,10 2,20",
            &format!("--partition-by day --stored-as {format}"),
        )
        .exits(0);
        lake.sandbox.write("t/_temporary/0/part-0", "another job's");
        lake.refuses("day,id 2,21", "--mode overwrite", &["strict", "nonstrict"]);
        let report = lake
            .load("day,id 2,21 3,30", &format!("{NONSTRICT} --json"))
            .exits(0)
            .json();
        assert_eq!(
            report["partitions"][0],
            serde_json::json!({"name": "day=2", "inserted": 1, "updated": 0, "deleted": 1})
        );
        assert_eq!(lake.rows(), "10,1 21,2 30,3");
        lake.load("id 31", "--mode overwrite --partition day=03")
            .exits(0);
        assert_eq!(lake.counts("day,id", NONSTRICT), [0; 4]);
        lake.refuses(
            "id",
            "--mode overwrite --partition day=1",
            &["--allow-empty"],
        );
        lake.load("id", "--mode overwrite --partition day=1 --allow-empty")
            .exits(0);
        assert_eq!(lake.rows(), "21,2 31,3");
        assert!(lake.sandbox.path("t/_temporary/0/part-0").exists());
    }
}

#[test]
fn static_and_dynamic_levels_mix() {
    let lake = Lake::new();
    lake.load("id,m 1,1 2,2", "--partition y=2024 --partition-by m")
        .exits(0);
    lake.load("id,m 3,2", "--mode overwrite --partition y=2024")
        .exits(0);
    lake.load("id 4", "--partition y=2025/m=1").exits(0);
    lake.refuses(
        "id,y,m 5,2024,1",
        "--partition y=2025",
        &["`y`", "2024", "--partition"],
    );
    lake.refuses("id,m 5,1", "--on-drift evolve", &["--partition y=VALUE"]);
    assert_eq!(lake.rows(), "1,2024,1 3,2024,2 4,2025,1");
}

#[test]
fn a_partition_is_its_value_however_a_directory_spells_it() {
    let lake = Lake::new();
    lake.load("id 1", "").exits(0);
    let file = std::fs::read(lake.sandbox.path("t").join(&lake.files()[0])).unwrap();
    let lake = Lake::new();
    for directory in ["c=New%20York/h=07", "c=New York/h=7", "c=Paris%20/h=07"] {
        lake.sandbox
            .write(&format!("t/{directory}/a.parquet"), &file);
    }
    let types = "--schema \"id BIGINT, c STRING, h INT\"";
    lake.load("id,c,h 2,New~York,7", &format!("{NONSTRICT} {types}"))
        .exits(0);
    lake.load("id,c,h 3,\"Paris~\",7", types).exits(0);
    assert_eq!(lake.rows_of("./t -c id,c"), "1,Paris~ 2,New~York 3,Paris~");
    assert_eq!(
        lake.files()
            .iter()
            .filter(|file| file.starts_with("c=Paris%20/h=07/"))
            .count(),
        2
    );
}

#[test]
fn a_table_that_spark_wrote_takes_its_own_rows_back() {
    let (lake, source) = (Lake::new(), fixture("partitions_orc_native"));
    lake.sandbox.copy(&source, "t");
    let directories = |files: Vec<String>| {
        files
            .iter()
            .map(|file| file.rsplit_once('/').unwrap().0.to_owned())
            .collect::<std::collections::BTreeSet<_>>()
    };
    let before = directories(lake.files());
    lake.run(&format!("load {source} ./t {NONSTRICT}")).exits(0);
    lake.run(&format!("load {source} ./u --partition-by p"))
        .exits(0);
    for table in ["./t", "./u"] {
        lake.run(&format!("diff {source} {table}")).exits(0);
    }
    assert_eq!(directories(lake.files()), before);
    assert!(lake.files().iter().all(|file| file.ends_with(".orc")));
}

fn numbered(rows: usize, partitions: usize) -> String {
    (0..rows).fold("id,text,p".to_owned(), |csv, id| {
        csv + &format!(" {id},row~number~{id},{}", id % partitions)
    })
}

#[test]
fn a_thousand_partitions_get_a_file_each_in_little_memory() {
    let lake = Lake::new();
    lake.load(&numbered(1001, 1001), "--partition-by p")
        .fails_with(&["1000 partitions", "--max-partitions"]);
    lake.load(
        &numbered(30_000, 1000),
        "--partition-by p --memory 1M --threads 3",
    )
    .exits(0);
    assert_eq!(lake.files().len(), 1000);
    lake.run("diff source1.csv ./t").exits(0);
}

#[test]
fn a_large_partition_is_cut_into_files() {
    let lake = Lake::new();
    lake.load(&numbered(40_000, 1), "--file-size 20k").exits(0);
    assert!(lake.files().len() > 2);
    lake.run("diff source0.csv ./t").exits(0);
}

#[test]
fn a_merge_rewrites_only_the_files_that_it_must() {
    let lake = Lake::new();
    lake.load(&numbered(500, 100), "--partition-by p").exits(0);
    let before = lake.files();
    assert_eq!(
        lake.counts(
            "id,text,p 7,changed,7 8,row~number~8,8",
            "--mode merge -k id"
        ),
        [0, 1, 0, 0]
    );
    let new: Vec<_> = lake
        .files()
        .into_iter()
        .filter(|file| !before.contains(file))
        .collect();
    assert!(
        new.len() == 1 && new[0].starts_with("p=7/") && lake.files().len() == 100,
        "{new:?}"
    );
}

#[test]
fn a_directory_that_readers_pass_over_is_never_written() {
    let lake = Lake::new();
    lake.load("id,.p 1,a", "--partition-by .p")
        .fails_with(&["`.p`", "pass over"]);
    lake.load("id,p 1,a", "--partition-by p").exits(0);
    lake.refuses("id,p 2,b 3,x_$folder$", "", &["row 2", "pass over"]);
    lake.refuses("id 2", "--partition p=a._COPYING_", &["pass over"]);
}

#[test]
fn versions_are_partitions_of_their_own() {
    for (first, flags) in [
        ("id 1", "--partition v=1.1"),
        ("id,v 1,1.1", "--partition-by v"),
    ] {
        let lake = Lake::new();
        lake.load(first, flags).exits(0);
        lake.load("id 2", "--partition v=1.10 --mode overwrite")
            .exits(0);
        assert_eq!(lake.rows(), "1,1.1 2,1.10");
    }
}
