//! Input past a limit is refused by name, under a cap on memory and on processor time.

use std::io::Write;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use arrow_ipc::CompressionType;
use arrow_ipc::writer::{IpcWriteOptions, StreamWriter};
use arrow_schema::{DataType, Field, Schema};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use serde_json::json;

use crate::common::{Output, Sandbox};

const TOO_DEEP: &str = "the nesting of types exceeds the limit of 100";
const TOO_WIDE: &str = "columns or struct fields exceeds the limit of 100000";

impl Sandbox {
    fn capped(&self, arguments: &[&str]) -> Output {
        let arguments = arguments.iter().copied().chain(["--threads=2"]);
        let mut command = self.in_shell("ulimit -v 2000000; ulimit -t 60", arguments);
        command.output().unwrap().into()
    }
}

fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), inner, &close.repeat(depth)].concat()
}

fn varint(mut value: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
    bytes
}

/// A Parquet file of no rows, in which each node of the schema has so many children.
fn parquet_tree(children: &[usize]) -> Vec<u8> {
    let mut footer = [b"\x15\x02\x19\xfc", &varint(children.len())[..]].concat();
    for &count in children {
        match count {
            0 => footer.extend(b"\x15\x02\x25\x02\x18\x01c\0"),
            _ => footer.extend([b"\x35\x02\x18\x01c\x15", &varint(2 * count)[..], b"\0"].concat()),
        }
    }
    footer.extend(b"\x16\0\x19\x0c\0");
    let length = (footer.len() as u32).to_le_bytes();
    [b"PAR1", &footer[..], &length, b"PAR1"].concat()
}

fn numbers() -> RecordBatch {
    let column: ArrayRef = Arc::new(Int64Array::from_iter_values(0..10_000));
    RecordBatch::try_from_iter([("n", column)]).unwrap()
}

/// A file with one page, and where the size that its header declares lies.
fn parquet_page(codec: Compression) -> (Vec<u8>, std::ops::Range<usize>) {
    let properties = WriterProperties::builder().set_dictionary_enabled(false);
    let properties = Some(properties.set_compression(codec).build());
    let mut writer = ArrowWriter::try_new(Vec::new(), numbers().schema(), properties).unwrap();
    writer.write(&numbers()).unwrap();
    let file = writer.into_inner().unwrap();
    assert_eq!(file[7..10], varint(2 * 80_000));
    (file, 7..10)
}

fn arrow_stream(schema: &Schema, batch: Option<RecordBatch>) -> Vec<u8> {
    let options = IpcWriteOptions::default().try_with_compression(Some(CompressionType::ZSTD));
    let writer = StreamWriter::try_new_with_options(Vec::new(), schema, options.unwrap());
    let mut writer = writer.unwrap();
    batch.inspect(|batch| writer.write(batch).unwrap());
    writer.into_inner().unwrap()
}

#[test]
fn a_parquet_schema_may_be_too_deep_or_too_wide() {
    let sandbox = Sandbox::new();
    let chain = |depth: usize| [vec![1; depth + 1], vec![0]].concat();
    for (tree, cause) in [
        (chain(101), TOO_DEEP),
        (chain(100_000), TOO_DEEP),
        ([vec![1_000_000], vec![0; 1_000_000]].concat(), TOO_WIDE),
    ] {
        sandbox.write("f", parquet_tree(&tree));
        sandbox.capped(&["show", "f"]).fails_with(&["f: ", cause]);
    }
    sandbox.write("f", parquet_tree(&chain(100)));
    sandbox.capped(&["diff", "f", "f"]).exits(0);
}

#[test]
fn a_parquet_page_may_not_declare_or_inflate_to_too_much() {
    let sandbox = Sandbox::new();
    let (mut file, size) = parquet_page(Compression::SNAPPY);
    file[size.start..][..5].copy_from_slice(&varint(2 * i32::MAX as usize));
    let output = sandbox.write("f", file).capped(&["show", "f"]);
    output.fails_with(&["f: ", "a page exceeds the limit of 1.0 GiB"]);

    for codec in [
        Compression::GZIP(Default::default()),
        Compression::BROTLI(Default::default()),
    ] {
        let (mut file, size) = parquet_page(codec);
        assert_eq!(sandbox.write("f", &file).rows(&["f"])[9_999]["n"], 9_999);
        file[size].copy_from_slice(&varint(2 * 10_000));
        let output = sandbox.write("f", file).capped(&["show", "f"]);
        output.fails_with(&["f: ", "the size that its header declares"]);
    }
}

#[test]
fn an_arrow_schema_may_be_too_deep_or_too_wide() {
    let sandbox = Sandbox::new();
    let deep = |depth| {
        let ty = (0..depth).fold(DataType::Int32, |ty, _| DataType::new_list(ty, true));
        vec![Field::new("c", ty, true)]
    };
    let wide = (0..100_001).map(|at| Field::new(format!("c{at}"), DataType::Null, true));
    for (fields, cause) in [
        (deep(101), TOO_DEEP),
        (deep(210), TOO_DEEP),
        (wide.collect(), TOO_WIDE),
    ] {
        sandbox.write("f", arrow_stream(&Schema::new(fields), None));
        sandbox.capped(&["show", "f"]).fails_with(&["f: ", cause]);
    }
    sandbox.write("f", arrow_stream(&Schema::new(deep(100)), None));
    sandbox.capped(&["diff", "f", "f"]).exits(0);
}

#[test]
fn an_arrow_buffer_may_not_declare_too_much() {
    let mut file = arrow_stream(&numbers().schema(), Some(numbers()));
    let prefix = [&80_000u64.to_le_bytes()[..], b"\x28\xb5\x2f\xfd"].concat();
    let at = file.windows(12).position(|bytes| bytes == prefix).unwrap();
    file[at..at + 8].copy_from_slice(&(50u64 << 30).to_le_bytes());
    let output = Sandbox::new().write("f", file).capped(&["show", "f"]);
    output.fails_with(&["f: ", "a record batch exceeds the limit of 4.0 GiB"]);
}

#[test]
fn declared_columns_may_be_too_deep_or_too_wide() {
    let sandbox = Sandbox::new();
    let wide = Vec::from_iter((0..100_001).map(|at| format!("c{at} INT"))).join(",");
    for (columns, cause) in [
        (format!("c {}", nested("array<", "int", ">", 101)), TOO_DEEP),
        (format!("c {}", "struct<a:".repeat(100_000)), TOO_DEEP),
        (wide, TOO_WIDE),
    ] {
        sandbox.write("f.csv", "c\n").write("t.sql", columns);
        let output = sandbox.capped(&["show", "f.csv", "--schema", "@t.sql"]);
        output.fails_with(&["t.sql: ", cause]);
    }
    let columns = format!("--schema=c {}", nested("array<", "int", ">", 26));
    let output = sandbox.capped(&["show", "f.csv", "--format=hive", &columns]);
    output.fails_with(&["f.csv: ", "Hive text exceeds the limit of 25"]);
}

#[test]
fn the_deepest_table_loads_and_compares() {
    let sandbox = Sandbox::new();
    let structs = |depth| nested("{\"a\":", "1", "}", depth);
    for (name, cell) in [
        ("arrays", nested("[", "1", "]", 99)),
        ("structs", structs(40)),
    ] {
        sandbox.write("f.jsonl", format!("{{\"c\":{cell}}}\n"));
        for format in ["orc", "parquet"] {
            let table = format!("./{name}_{format}");
            let load = ["load", "f.jsonl", &table, "--stored-as", format];
            sandbox.run(&load).exits(0);
            sandbox.run(&["diff", "f.jsonl", &table]).exits(0);
        }
    }
    sandbox.write("f.jsonl", structs(42));
    let output = sandbox.capped(&["load", "f.jsonl", "./t"]);
    output.fails_with(&["structs", "limit of 40", "unchanged"]);
}

#[test]
fn a_delta_schema_may_be_too_deep() {
    let sandbox = Sandbox::new();
    let show = |depth: usize| {
        let open = r#"{"type":"struct","fields":[{"name":"a","type":"#;
        let close = r#","nullable":true,"metadata":{}}]}"#;
        let protocol = json!({"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}});
        let metadata = json!({"metaData": {
            "id": "1", "format": {"provider": "parquet", "options": {}},
            "schemaString": nested(open, "\"long\"", close, depth + 1),
            "partitionColumns": [], "configuration": {},
        }});
        let log = format!("t/_delta_log/{:020}.json", 0);
        sandbox.write(&log, format!("{protocol}\n{metadata}\n"));
        sandbox.run(&["show", "t"])
    };
    show(40).exits(0);
    show(100_000).fails_with(&["t/_delta_log: ", "limit of 40"]);
}

#[test]
fn a_predicate_may_be_long_but_not_too_deep() {
    let sandbox = Sandbox::new();
    sandbox.write("warehouse/t/f.csv", "a\n1\n");
    let select = |predicate: String| {
        sandbox.write("q.sql", format!("SELECT * FROM t WHERE {predicate}"));
        sandbox.capped(&["sql", "-f", "q.sql"])
    };
    select(nested("a = 2 OR (", "a = 1 AND NOT a = -1", ")", 100)).exits(0);
    let too_deep = "parentheses and operators exceeds the limit of 100";
    select(nested("(", "a = 1", ")", 100_000)).fails_with(&[too_deep]);
    for operator in ["NOT ", "a + "] {
        select(operator.repeat(100_000) + "a = 1").fails_with(&[too_deep]);
    }
    select("a OR ".repeat(100_000)).fails_with(&["Expected"]);
}

#[test]
fn a_row_of_text_may_be_too_long() {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.write_all(&vec![b'x'; 8 << 20]).unwrap();
    let (sandbox, text) = (Sandbox::new(), encoder.finish().unwrap().repeat(1000));
    let output = sandbox
        .write("f.csv.zst", text)
        .capped(&["show", "f.csv.zst"]);
    output.fails_with(&["f.csv.zst: ", "128 MiB"]);
}

#[test]
fn a_char_is_not_padded_to_a_huge_length() {
    let script = "CREATE TABLE t (c CHAR(4000000000)) STORED AS ORC; INSERT INTO t VALUES ('a')";
    let output = Sandbox::new().capped(&["sql", "-e", script]);
    output.fails_with(&["CHAR exceeds the limit of 65535"]);
}

#[test]
fn skipping_more_lines_than_a_file_has_ends() {
    let (sandbox, lines) = (Sandbox::new(), u64::MAX.to_string());
    sandbox.write("f", "1\n2\n");
    for flag in ["--skip-rows", "--skip-footer"] {
        let show = ["show", "f", "--json", "--format=hive", "--schema=a INT"];
        let output = sandbox.capped(&[&show[..], &[flag, &lines]].concat());
        assert_eq!(output.exits(0).stdout, "");
    }
    let script = format!(
        "CREATE TABLE t (a INT) STORED AS TEXTFILE \
         TBLPROPERTIES ('skip.footer.line.count'='{lines}'); INSERT INTO t VALUES (1)"
    );
    let output = sandbox.capped(&["sql", "-e", &script]);
    output.fails_with(&["footer lines exceeds the limit of 1000000"]);
}
