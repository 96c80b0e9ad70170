//! Holds the short ways of reading views, and of printing, to the long ones.

use std::sync::Arc;

use arrow_array::{ArrayRef, StringArray, StringViewArray};
use arrow_buffer::NullBuffer;
use rand::prelude::*;

use super::ty;
use crate::value::{Inference, Spelling, Type, Value, Zone, convert};

/// Values of one kind, of which a few have a wrong character, or one too few or too many.
fn column(random: &mut StdRng) -> Vec<String> {
    let (kind, damaged) = (random.random_range(0..5), random.random_range(0..3));
    let cell = |_| {
        let mut number = |range| random.random_range::<u32, _>(range);
        let date = format!(
            "{:04}-{:02}-{:02}",
            number(0..10_000),
            number(1..13),
            number(1..30)
        );
        let time = format!(
            "{:02}:{:02}:{:02}",
            number(0..24),
            number(0..60),
            number(0..60)
        );
        let (sign, whole) = (
            ["", "-"][number(0..2) as usize],
            number(0..1 << 30) >> number(0..30),
        );
        let mut cell = match kind {
            0 => format!("{sign}{whole}"),
            1 => format!("{sign}{whole}.{}", number(0..200)),
            2 => date,
            3 => format!("{date} {time}"),
            _ => format!("{date}T{time}.{}", number(0..1 << 31)),
        };
        if random.random_ratio(damaged * damaged, 12) {
            let at = random.random_range(0..cell.len());
            let put = [
                "", "0", "00", "3", "9", "-", ".", ",", ":", "/", " ", "Z", "é",
            ];
            cell.replace_range(at..=at, put.choose(random).unwrap());
        }
        cell
    };
    (0..12).map(cell).collect()
}

#[test]
fn views_convert_and_are_typed_as_other_strings_are() {
    let random = &mut StdRng::seed_from_u64(1);
    let pattern = Spelling {
        date_format: Some("%Y-%d-%m".to_owned()),
        ..Spelling::default()
    };
    let sources = [Type::String, ty("text"), ty("text,"), Type::Text(pattern)];
    let targets = [
        "int",
        "bigint",
        "decimal(5,2)",
        "decimal(18,3)",
        "decimal(38,12)",
        "date",
        "timestamp",
        "instant",
    ];
    let zones = ["UTC", "Asia/Shanghai"].map(|zone| zone.parse::<Zone>().unwrap());
    for _ in 0..1500 {
        let cells = column(random);
        // The slot of a NULL keeps its value, which must not count.
        let nulls = NullBuffer::from_iter(cells.iter().map(|_| random.random_bool(0.9)));
        let (views, buffers, _) = StringViewArray::from_iter_values(&cells).into_parts();
        let views = StringViewArray::new(views, buffers.to_vec(), Some(nulls));
        let strings: ArrayRef = Arc::new(views.iter().collect::<StringArray>());
        let views: ArrayRef = Arc::new(views);
        let (from, zone) = (
            sources.choose(random).unwrap(),
            zones.choose(random).unwrap(),
        );
        for to in targets.map(ty) {
            let [short, long] = [&views, &strings].map(|array| {
                let done = convert(array, from, &to, zone).ok()?;
                let values = (0..cells.len()).map(|row| Value::at(&done.array, &to, row));
                Some((Vec::from_iter(values), done.failures))
            });
            assert_eq!(short, long, "{cells:?} from {from:?} to {to}");
        }
        let (mut at_once, mut one_by_one) = (Inference::default(), Inference::default());
        at_once.add(&views, from);
        for row in 0..cells.len() {
            let mut one = Inference::default();
            one.add(&strings.slice(row, 1), from);
            one_by_one.merge(one);
        }
        assert_eq!(
            at_once.finish(),
            one_by_one.finish(),
            "{cells:?} as {from:?}"
        );
    }
}

#[test]
fn numbers_and_dates_print_as_the_standard_library_prints_their_parts() {
    let random = &mut StdRng::seed_from_u64(2);
    let edges = (0..19).flat_map(|power| [-1, 0, 1].map(|step| 10i64.pow(power) + step));
    let others = (0..5000).map(|_| random.random::<i64>() >> random.random_range(0..64));
    for units in edges.chain(others) {
        assert_eq!(Value::Int(units).text(&Type::BigInt), units.to_string());
        for scale in 1..10 {
            let (size, unit) = (units.unsigned_abs(), 10u64.pow(scale.into()));
            let (sign, places) = (if units < 0 { "-" } else { "" }, usize::from(scale));
            let (units, ty) = (
                units.into(),
                Type::Decimal {
                    precision: 38,
                    scale,
                },
            );
            assert_eq!(
                Value::Decimal { units, scale }.text(&ty),
                format!("{sign}{}.{:0places$}", size / unit, size % unit)
            );
        }
        let days = (units % 4_000_000) as i32;
        let (year, month, day) = crate::value::civil::date(days.into());
        let year = match year {
            0..=9999 => format!("{year:04}"),
            _ => format!("{year:+05}"),
        };
        assert_eq!(
            Value::Date(days).text(&Type::Date),
            format!("{year}-{month:02}-{day:02}")
        );
    }
}
