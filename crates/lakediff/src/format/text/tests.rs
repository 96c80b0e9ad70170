//! Holds the writer to lines that are joined a value at a time.

use std::sync::Arc;

use arrow_array::{ArrayRef, DictionaryArray, Int32Array};
use arrow_schema::DataType;
use rand::prelude::*;

use super::*;
use crate::value::{Batch, Field, Type, Value, build};

#[test]
fn hive_text_is_the_same_from_every_form_of_a_column() {
    let random = &mut StdRng::seed_from_u64(1);
    let decimal = Type::Decimal {
        precision: 20,
        scale: 2,
    };
    let types = [Type::BigInt, decimal, Type::Date, Type::String];
    let schema = Schema::new(types.iter().map(|ty| Field::new("c", ty.clone())).collect());
    for round in 0..60 {
        let mut options = WriteOptions::new(Format::Hive);
        options.read.escape = (round % 2 == 0).then(|| "!".to_owned());
        // Two sets of values, as two threads that take turns would bring.
        let mut pool = |ty: &Type| {
            let value = |_| {
                let number = random.random::<i64>() >> random.random_range(0..64);
                match ty {
                    Type::BigInt => Value::Int(number),
                    Type::Date => Value::Date((number % 700_000) as i32),
                    Type::String => {
                        Value::String("a!".repeat(40)[..number.rem_euclid(70) as usize].into())
                    }
                    _ => Value::Decimal {
                        units: number.into(),
                        scale: 2,
                    },
                }
            };
            let values = Vec::from_iter((0..30).map(value));
            (build(ty, &values).unwrap(), values)
        };
        let pools = [(); 2].map(|()| types.each_ref().map(&mut pool));
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut writer = create(Box::new(file.reopen().unwrap()), &schema, &options).unwrap();
        let mut expected = String::new();
        for _ in 0..12 {
            let (rows, pools) = (random.random_range(0..25), pools.choose(random).unwrap());
            let (mut lines, mut columns) = (vec![Vec::new(); rows], Vec::new());
            for (ty, (array, values)) in types.iter().zip(pools) {
                let nulls = *[0.0, 0.0, 0.3].choose(random).unwrap();
                let key =
                    |_| Some(random.random_range(0..30)).filter(|_| !random.random_bool(nulls));
                let keys = Int32Array::from_iter((0..=rows).map(key));
                for (line, key) in lines.iter_mut().zip(keys.iter().skip(1)) {
                    line.push(key.map_or(r"\N".to_owned(), |key| values[key as usize].text(ty)));
                }
                let flat = arrow_select::take::take(array, &keys, None).unwrap();
                let column: ArrayRef = match random.random_range(0..4) {
                    0 if ty.is_string() => arrow_cast::cast(&flat, &DataType::Utf8View).unwrap(),
                    0 | 1 => flat,
                    _ => Arc::new(DictionaryArray::new(keys, array.clone())),
                };
                columns.push(column.slice(1, rows));
            }
            writer.write(&Batch::new(columns, rows)).unwrap();
            expected.extend(lines.iter().map(|line| line.join("\x01") + "\n"));
        }
        writer.finish().unwrap();
        if options.read.escape.is_some() {
            expected = expected.replace('!', "!!");
        }
        assert_eq!(std::fs::read_to_string(file.path()).unwrap(), expected);
    }
}
