//! Holds the parser to `serde_json`, and guessed types to surveyed ones, with tiny splits and pieces.

use std::collections::BTreeSet;

use rand::prelude::*;
use serde_json::{Value as Json, json};

use super::*;
use crate::format::FileReader;
use crate::format::text::source::Source;
use crate::value::Value;
use crate::{Runtime, RuntimeOptions, storage};

fn open(text: &str, guess: bool, sizes: [usize; 2], runtime: &Runtime) -> Result<Jsonl> {
    let mut options = ReadOptions::default();
    options.json.guess = guess;
    let file = storage::spool("test.jsonl", text.as_bytes(), runtime)?;
    let mut source = Source::new(&file, text.as_bytes(), &options, runtime)?;
    source.split_bytes = sizes[0] as u64;
    let mut body = Body::open(source, &options)?.0;
    body.piece_bytes = sizes[1];
    Jsonl::open(body, &options)
}

/// The rows, without their NULLs.
fn read(file: &Jsonl) -> Result<Vec<Json>> {
    let (fields, mut rows) = (&file.schema().fields, Vec::new());
    for split in 0..file.splits().len() {
        for batch in file.read(split, &Vec::from_iter(0..fields.len()), None)? {
            let batch = batch?;
            rows.extend((0..batch.rows).map(|row| {
                let cells = fields.iter().zip(&batch.columns).map(|(field, array)| {
                    let value = Value::at(array, &field.ty, row);
                    (field.name.clone(), value.json(&field.ty))
                });
                cells.filter(|(_, value)| !value.is_null()).collect()
            }));
        }
    }
    Ok(rows)
}

/// Lines with keys that come and go, in any order, and with any spaces and escapes.
fn lines(random: &mut StdRng) -> Vec<String> {
    let long = "a key that is longer than what is compared at once: ";
    let keys = ["a", "ab", "\"\n", &format!("{long}1"), &format!("{long}2")];
    let [absent, shuffled] = [(); 2].map(|()| *[0.0, 0.05, 0.5].choose(random).unwrap());
    let line = |_| {
        let mut members = Vec::new();
        for (kind, key) in keys.iter().enumerate() {
            let characters = ['a', 'b', ' ', '"', '\\', '}', '\n', '\u{1}', 'é', '😀'];
            let length = *[0, 1, 15, 16, 40].choose(random).unwrap();
            let text: String = (0..length)
                .map(|_| characters.choose(random).unwrap())
                .collect();
            let number = random.random::<i64>() >> random.random_range(0..64);
            let values = [
                json!(number),
                json!(text),
                json!(number > 0),
                json!([[number, null], []]),
                json!({"x": text, "y": {"z": number}}),
            ];
            let space = ["", "", "", " ", "\t "].choose(random).unwrap();
            let value = values[kind].to_string().replacen('😀', "\\ud83d\\uDE00", 1);
            if !random.random_bool(absent) {
                members.push(format!("{space}{}{space}:{space}{value}", json!(key)));
            }
        }
        if random.random_bool(shuffled) {
            members.shuffle(random);
        }
        format!("{{{}}}", members.join(","))
    };
    (0..30).map(line).collect()
}

#[test]
fn rows_read_as_serde_json_reads_them_and_a_guess_is_right_or_fails() {
    let runtime = Runtime::new(&RuntimeOptions::default()).unwrap();
    let mut outcomes = BTreeSet::new();
    for seed in 0..300 {
        let random = &mut StdRng::seed_from_u64(seed);
        let lines = lines(random);
        let text = lines.join(["\n", "\r\n", "\r", " \n\n"].choose(random).unwrap());
        let sizes = [[50, 700, 99_999], [1, 300, 9999]].map(|sizes| *sizes.choose(random).unwrap());
        let expected = lines.iter().map(|line| serde_json::from_str(line).unwrap());
        let expected: Vec<Json> = expected.collect();
        let file = open(&text, false, sizes, &runtime).unwrap();
        assert_eq!(read(&file).unwrap(), expected, "seed {seed}");

        let [guessed, unread] = [(); 2].map(|()| open(&text, true, sizes, &runtime).unwrap());
        let is_right = guessed.schema() == file.schema();
        assert_eq!(read(&guessed).ok(), is_right.then_some(expected));
        assert_eq!(unread.confirm().is_ok(), is_right, "seed {seed}");
        outcomes.insert(is_right);
    }
    assert_eq!(outcomes.len(), 2);
}

#[test]
fn a_damaged_line_is_refused_unless_it_is_still_json() {
    let runtime = Runtime::new(&RuntimeOptions::default()).unwrap();
    let line = r#"{"a":-1.5e3,"bb":"x\u00e9\n","c":[true,{"ddd":null}],"eeee":10}"#;
    for at in 0..line.len() {
        for put in ["", ",", "\"", "{", "}", "]", "0", "\\", ":", " "] {
            let damaged = format!("{}{put}{}", &line[..at], &line[at + 1..]);
            let text = format!("{line}\n{damaged}\n{line}\n");
            assert_eq!(
                open(&text, false, [9999; 2], &runtime).is_ok(),
                serde_json::from_str::<Json>(&damaged).is_ok(),
                "{damaged}"
            );
        }
    }
}

#[test]
fn decimals_keep_their_digits() {
    let runtime = Runtime::new(&RuntimeOptions::default()).unwrap();
    let random = &mut StdRng::seed_from_u64(1);
    let number = |_| {
        let (places, digits) = (random.random_range(0..=4), random.random_range(1..=13));
        let units = random.random_range(-10i64.pow(digits)..10i64.pow(digits));
        format!("{:.places$}", units as f64 / 10f64.powi(places as i32))
    };
    let numbers = Vec::from_iter((0..2000).map(number));
    let text = String::from_iter(numbers.iter().map(|number| format!("{{\"v\":{number}}}\n")));
    let rows = read(&open(&text, false, [9999; 2], &runtime).unwrap()).unwrap();
    assert_eq!(rows.len(), numbers.len());
    for (row, number) in rows.iter().zip(&numbers) {
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        assert_eq!(row["v"], format!("{whole}.{fraction:0<4}"));
    }
}

/// A value of the shape that `kind` picks, as one program would write it, with NULLs and gaps.
fn nested(random: &mut StdRng, kind: u64, depth: u64, odd: f64) -> Json {
    let inner = |random: &mut StdRng, step| nested(random, kind / 6 + step, depth + 1, odd);
    match if depth < 4 { kind % 6 } else { kind % 3 } {
        _ if random.random_bool(odd) => Json::Null,
        0 => json!(random.random::<i64>() >> random.random_range(0..64)),
        1 if random.random_bool(odd) => json!("\"],\n"),
        1 => json!("é},".repeat(random.random_range(0..20)) + ["", "]"].choose(random).unwrap()),
        2 => json!(random.random::<bool>()),
        3 => (0..random.random_range(0..5))
            .map(|_| inner(random, 0))
            .collect(),
        _ => {
            let keys = ["a", "ab", "a key that is longer than one block is"];
            let keys = (0..).zip(&keys[..kind as usize % 6 - 2]);
            let members = keys.filter_map(|(step, key)| {
                let member = (key.to_string(), inner(random, step));
                Some(member).filter(|_| !random.random_bool(odd))
            });
            Json::Object(members.collect())
        }
    }
}

/// The value without the members that are NULL.
fn present(value: Json) -> Json {
    match value {
        Json::Array(items) => items.into_iter().map(present).collect(),
        Json::Object(members) => {
            let members = members
                .into_iter()
                .map(|(key, value)| (key, present(value)));
            Json::Object(members.filter(|(_, value)| !value.is_null()).collect())
        }
        other => other,
    }
}

#[test]
fn nested_values_are_taken_apart_as_serde_json_reads_them() {
    let runtime = Runtime::new(&RuntimeOptions::default()).unwrap();
    for seed in 0..200 {
        let random = &mut StdRng::seed_from_u64(seed);
        let odd = *[0.0, 0.02, 0.3].choose(random).unwrap();
        let kinds = [(); 2].map(|()| random.random_range(0..9999));
        let row = |at| {
            // The first rows have every key, so that no object is only ever empty.
            let [a, b] = kinds.map(|kind| nested(random, kind, 0, if at < 20 { 0.0 } else { odd }));
            json!({"a": a, "ab": b})
        };
        let rows = Vec::from_iter((0..150).map(row));
        let mut text = String::from_iter(rows.iter().map(|row| format!("{row}\n")));
        if seed % 2 == 0 {
            text = text.replace("\":", "\": ").replace(",\"a", ", \"a");
            text = text.replace("\",\"", "\", \"").replace("e,", "e, ");
        }
        let expected = text.lines().map(|line| serde_json::from_str(line).unwrap());
        let expected = Vec::from_iter(expected.map(present));
        let sizes = [999_999, *[2000, 999_999].choose(random).unwrap()];
        let file = open(&text, false, sizes, &runtime).unwrap();
        let found = Vec::from_iter(read(&file).unwrap().into_iter().map(present));
        assert_eq!(found, expected, "seed {seed}");
        let guessed = open(&text, true, sizes, &runtime).unwrap();
        assert_eq!(
            read(&guessed).is_ok(),
            guessed.schema() == file.schema(),
            "seed {seed}"
        );
    }
}

#[test]
fn damage_is_found_in_a_line_whose_keys_and_shapes_are_expected() {
    let runtime = Runtime::new(&RuntimeOptions::default()).unwrap();
    let compact = r#"{"a":-10.5,"b":"x","c":["y","z"],"d":{"e":0,"f":[1,null],"g":{"e":20}}}"#;
    for line in [
        compact.to_owned(),
        compact.replace(':', ": ").replace(',', ", "),
    ] {
        let good = format!("{line}\n").repeat(20);
        for (at, cut) in (0..line.len()).flat_map(|at| [(at, 0), (at, 1)]) {
            for put in [
                "", ",", "\"", "{", "}", "[", "]", "0", ".", "-", "e", "\\", ":", " ", "\n",
            ] {
                let damaged = format!("{}{put}{}", &line[..at], &line[at + cut..]);
                let text = format!("{good}{damaged}\n{line}\n");
                let [surveyed, guessed] =
                    [false, true].map(|guess| open(&text, guess, [9999, 300], &runtime));
                let guessed = guessed.unwrap();
                assert!(guessed.is_guess());
                // `serde_json` keeps the last value of a repeated key.
                let is_json = serde_json::from_str::<Json>(&damaged).is_ok();
                if !damaged.contains('\n') && damaged.matches("\"e\"").count() < 3 {
                    assert_eq!(surveyed.is_ok(), is_json, "{damaged}");
                }
                let same = surveyed
                    .ok()
                    .filter(|file| file.schema() == guessed.schema());
                assert_eq!(
                    read(&guessed).ok(),
                    same.map(|file| read(&file).unwrap()),
                    "{damaged}"
                );
            }
        }
    }
}
