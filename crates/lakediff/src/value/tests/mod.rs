mod arrays;
mod conversion;
mod numbers;
mod properties;
mod text;
mod views;

use super::{Type, Value, Zone, build, convert};
use crate::syntax::parse_type;

/// Hive's name of a type, or `text`, `text,` (with a decimal comma) or `instant`.
fn ty(name: &str) -> Type {
    match name {
        "text" => Type::text(),
        "text," => Type::Text(super::Spelling {
            decimal_comma: true,
            ..Default::default()
        }),
        "instant" => Type::Timestamp(super::Clock::Instant),
        _ => parse_type(name).unwrap(),
    }
}

fn value(text: &str, ty: &Type) -> Value {
    Value::parse(text, ty, &Default::default(), &Zone::default()).unwrap()
}

/// The text of a value after its conversion, or `!` and the reason that it failed.
fn converted(text: &str, from: &Type, to: &Type, zone: &str) -> String {
    let array = build(from, &[Value::Null, value(text, from)]).unwrap();
    match convert(&array, from, to, &zone.parse().unwrap()) {
        Err(error) => format!("error: {error}"),
        Ok(done) => {
            assert_eq!(Value::at(&done.array, to, 0), Value::Null);
            let result = Value::at(&done.array, to, 1);
            match done.failures.as_slice() {
                [] => result.text(to),
                [failure] if failure.row == 1 && result == Value::Null => {
                    format!("!{}", failure.reason)
                }
                other => panic!("{other:?} with {result:?}"),
            }
        }
    }
}

/// Checks lines of `value | from | to | result`. A result `!words` is a failure that has those words.
fn check(zone: &str, cases: &str) {
    let mut wrong = Vec::new();
    for case in cases.lines().map(str::trim).filter(|case| !case.is_empty()) {
        let [text, from, to, expected] = case.split(" | ").collect::<Vec<_>>()[..] else {
            panic!("{case}");
        };
        let found = converted(text.trim_matches('`'), &ty(from), &ty(to), zone);
        let right = ["!", "error: "].iter().find_map(|mark| {
            let words = expected.strip_prefix(mark)?;
            Some(found.starts_with(mark) && found.contains(words))
        });
        if !right.unwrap_or(found == expected.trim_matches('`')) {
            wrong.push(format!("{case}  =>  {found}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
