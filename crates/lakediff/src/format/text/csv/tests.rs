//! Holds the scanner, the borders and the joined form to the `csv` crate, with tiny splits and pieces.

use arrow_array::cast::AsArray;
use rand::prelude::*;

use super::*;
use crate::format::FileReader;
use crate::format::text::source::Source;
use crate::{Runtime, RuntimeOptions, storage};

type Row = Vec<Option<String>>;

fn open(text: &[u8], options: &ReadOptions, sizes: [usize; 2], runtime: &Runtime) -> Csv {
    let file = storage::spool("test.csv", text, runtime).unwrap();
    let mut source = Source::new(&file, text, options, runtime).unwrap();
    source.split_bytes = sizes[0] as u64;
    let (mut body, sample) = Body::open(source, options).unwrap();
    body.piece_bytes = sizes[1];
    Csv::open(body, &sample, "test.csv", options).unwrap()
}

fn read(csv: &Csv, split: usize, chosen: Option<&[u32]>) -> Result<Vec<(u32, Row)>> {
    let columns: Vec<_> = (0..csv.body.schema.fields.len()).collect();
    let mut rows = Vec::new();
    for batch in csv.read(split, &columns, chosen)? {
        let batch = batch?;
        batch
            .columns
            .iter()
            .for_each(|array| array.to_data().validate_full().unwrap());
        for row in 0..batch.rows {
            let cell = |array: &arrow_array::ArrayRef| {
                array.as_string_view().iter().nth(row)?.map(str::to_owned)
            };
            rows.push((batch.ids.get(row), batch.columns.iter().map(cell).collect()));
        }
    }
    Ok(rows)
}

/// Random rows, and one of the many ways to write them.
fn table(random: &mut StdRng, width: usize) -> (Vec<Row>, String) {
    let alphabet: Vec<_> = ["abc", "ab,é", "a,\n", "a,\"\n\r é"]
        .choose(random)
        .unwrap()
        .chars()
        .collect();
    let ending = ["\n", "\n", "\r\n", "\r"].choose(random).unwrap();
    let [needless, stray, blank] = [(); 3].map(|()| *[0.0, 0.0, 0.2].choose(random).unwrap());
    let mut text = (0..width)
        .map(|at| format!("c{at}"))
        .collect::<Vec<_>>()
        .join(",");
    let mut rows = Vec::new();
    for _ in 0..random.random_range(0..40) {
        let (mut row, mut cells) = (Row::new(), Vec::new());
        for _ in 0..width {
            let length = *[0, 1, 2, 5, 13, 70].choose(random).unwrap();
            let cell: String = (0..length)
                .map(|_| alphabet.choose(random).unwrap())
                .collect();
            let is_quoted = random.random_bool(needless)
                || cell.contains([',', '\n', '\r'])
                || cell.starts_with('"')
                || (cell.contains('"') && !random.random_bool(stray));
            cells.push(if is_quoted {
                format!("\"{}\"", cell.replace('"', "\"\""))
            } else {
                cell.clone()
            });
            row.push(Some(cell).filter(|cell| is_quoted || !cell.is_empty()));
        }
        text += &ending.repeat(1 + usize::from(width > 1 && random.random_bool(blank)));
        text += &cells.join(",");
        rows.push(row);
    }
    if text.ends_with(ending) || random.random_bool(0.7) {
        text += ending;
    }
    (rows, text)
}

fn minimal(cells: &[Option<String>]) -> Vec<u8> {
    let spell = |cell: &Option<String>| match cell {
        Some(cell) if cell.is_empty() || cell.contains([',', '"', '\n', '\r']) => {
            format!("\"{}\"", cell.replace('"', "\"\""))
        }
        cell => cell.clone().unwrap_or_default(),
    };
    cells.iter().map(spell).collect::<Vec<_>>().join(",").into()
}

#[test]
fn every_way_of_reading_gives_the_rows_that_were_written() {
    let runtime = Runtime::new(&RuntimeOptions::default()).unwrap();
    let options = ReadOptions {
        delimiter: Some(",".into()),
        skip_rows: Some(0),
        ..ReadOptions::default()
    };
    for seed in 0..600 {
        let random = &mut StdRng::seed_from_u64(seed);
        let width = random.random_range(1..5);
        let (rows, text) = table(random, width);
        // The `csv` crate passes over blank lines, and does not tell NULL from the empty string.
        let records = ::csv::Reader::from_reader(text.as_bytes()).into_records();
        let theirs: Vec<Vec<_>> = records
            .map(|row| row.unwrap().iter().map(str::to_owned).collect())
            .collect();
        let kept = rows.iter().filter(|row| row[..] != [None]);
        let ours: Vec<Vec<_>> = kept
            .map(|row| row.iter().cloned().map(Option::unwrap_or_default).collect())
            .collect();
        assert_eq!(ours, theirs, "seed {seed}");

        let sizes =
            [[7, 100, 700, 9999], [1, 64, 300, 9999]].map(|sizes| *sizes.choose(random).unwrap());
        let csv = open(text.as_bytes(), &options, sizes, &runtime);
        let mut order: Vec<_> = (0..csv.splits().len()).collect();
        order.shuffle(random);
        let mut splits = vec![Vec::new(); order.len()];
        for split in order {
            splits[split] =
                read(&csv, split, None).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        }
        assert_eq!(
            splits
                .iter()
                .flatten()
                .map(|row| row.1.clone())
                .collect::<Vec<_>>(),
            rows,
            "seed {seed}"
        );

        let middle = random.random_range(0..width);
        let spans = [middle..width, 0..middle + 1];
        for (split, rows) in splits.iter().enumerate() {
            let chosen: Vec<_> = rows.iter().filter(|_| random.random()).cloned().collect();
            let ids: Vec<_> = chosen.iter().map(|row| row.0).collect();
            assert_eq!(
                read(&csv, split, Some(&ids)).unwrap(),
                chosen,
                "seed {seed}"
            );
            let mut rows = rows.iter();
            for batch in csv.read_joined(split, &spans).unwrap().map(Result::unwrap) {
                for (row, (id, cells)) in (0..batch.rows).zip(&mut rows) {
                    assert_eq!(batch.ids.get(row), *id);
                    for (array, span) in batch.columns.iter().zip(&spans) {
                        assert_eq!(
                            array.as_binary_view().value(row),
                            minimal(&cells[span.clone()]),
                            "seed {seed}"
                        );
                    }
                }
            }
            assert_eq!(rows.next(), None);
        }
    }
}

#[test]
fn a_ragged_row_is_found_at_any_border() {
    let runtime = Runtime::new(&RuntimeOptions::default()).unwrap();
    let text = format!("a,b\n{0}1,\"x\ny\",3\n{0}", "1,\"p\n2,q\"\n".repeat(20));
    for split_bytes in 5..60 {
        let csv = open(
            text.as_bytes(),
            &ReadOptions::default(),
            [split_bytes, 64],
            &runtime,
        );
        let errors = (0..csv.splits().len()).filter_map(|split| read(&csv, split, None).err());
        let errors: Vec<_> = errors.map(|error| error.to_string()).collect();
        assert!(
            errors[0].starts_with("line 42: expected 2 fields but found 3"),
            "{errors:?}"
        );
    }
}

#[test]
fn a_huge_quoted_field_of_rows_is_never_read_as_rows() {
    let runtime = Runtime::new(&RuntimeOptions::default()).unwrap();
    let text = format!(
        "a,b\n{}9,\"{}\"\n",
        "1,2\n".repeat(5000),
        "3,4\n".repeat(100_000)
    );
    let count = |multiline| {
        let options = ReadOptions {
            multiline,
            ..ReadOptions::default()
        };
        let csv = open(text.as_bytes(), &options, [300_000, 4096], &runtime);
        (0..csv.splits().len())
            .map(|split| Ok(read(&csv, split, None)?.len()))
            .sum::<Result<usize>>()
    };
    assert!(
        count(false)
            .unwrap_err()
            .to_string()
            .contains("--multiline")
    );
    assert_eq!(count(true).unwrap(), 5001);
}
