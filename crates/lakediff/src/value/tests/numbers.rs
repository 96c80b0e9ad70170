//! Holds the quick ways of reading numbers to the long way, which a leading space calls for.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow_array::{ArrayRef, StringArray, StringViewArray};
use rand::prelude::*;

use super::ty;
use crate::value::parse::{self, Style};
use crate::value::{Inference, Spelling, Type, Value, Zone, convert};

/// Numbers of every length, doubles printed to many digits, and slips among them.
fn text(random: &mut StdRng) -> String {
    let double = (random.random::<f64>() - 0.3) * 10f64.powi(random.random_range(-2..18));
    let mut text = match random.random_range(0..4) {
        0 => double.to_string(),
        1 => format!("{double:.0}"),
        _ => format!("{double:.*}", random.random_range(0..18)),
    };
    if random.random() {
        text.truncate(random.random_range(1..10));
    }
    if random.random() {
        let at = random.random_range(0..text.len());
        let slip = ["0", "1", "9", ".", "-", ":", "/", "é"].choose(random);
        text.replace_range(at..=at, slip.unwrap());
    }
    text
}

#[test]
fn a_number_reads_alike_in_every_way() {
    let (random, from) = (&mut StdRng::seed_from_u64(1), Type::Text(Spelling::POINT));
    let texts = Vec::from_iter((0..20_000).map(|_| text(random)));
    let spaced = StringArray::from_iter_values(texts.iter().map(|text| format!(" {text}")));
    let ways: [ArrayRef; 3] = [
        Arc::new(spaced),
        Arc::new(StringArray::from_iter_values(&texts)),
        Arc::new(StringViewArray::from_iter_values(&texts)),
    ];
    for to in [
        "int",
        "bigint",
        "decimal(6,2)",
        "decimal(18,12)",
        "decimal(38,20)",
        "double",
    ] {
        let to = ty(to);
        let arrays = ways
            .each_ref()
            .map(|way| convert(way, &from, &to, &Zone::default()).unwrap().array);
        for (row, text) in texts.iter().enumerate() {
            let [long, plain, view] = arrays.each_ref().map(|array| Value::at(array, &to, row));
            assert_eq!([&plain, &view], [&long; 2], "{text} as {to}");
        }
    }
    for row in 0..texts.len() - 2 {
        let [long, _, view] = ways.each_ref().map(|way| {
            let mut seen = Inference::default();
            seen.add(&way.slice(row, 2), &from);
            seen.finish()
        });
        assert_eq!(view, long, "{:?}", &texts[row..row + 2]);
    }
}

#[test]
fn a_declared_string_is_a_double_only_as_its_shortest_form() {
    let random = &mut StdRng::seed_from_u64(2);
    let mut outcomes = BTreeSet::new();
    for _ in 0..50_000 {
        let double = random.random::<f64>() * 10f64.powi(random.random_range(0..12));
        let text = format!("{double:.*}", random.random_range(5..18));
        let nearest: f64 = text.parse().unwrap();
        let digits = text.trim_end_matches('0').trim_end_matches('.');
        let shortest = ryu::Buffer::new().format(nearest).to_owned();
        let is_shortest = parse::one_spelling(shortest.as_bytes()).unwrap() == digits;
        let read = parse::float::<f64>(text.as_bytes(), Style::Plain).ok();
        assert_eq!(read, is_shortest.then_some(nearest), "{text}");
        outcomes.insert(is_shortest);
    }
    assert_eq!(outcomes.len(), 2);
}
