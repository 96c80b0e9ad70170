//! Type strings, DDL, statements and predicates. The first byte chooses the grammar.

use lakediff::Result;
use lakediff::catalog::Description;
use lakediff::syntax::{Predicate, parse_script, parse_table, parse_type};

use crate::Target;
use crate::fixtures::{fixtures, literals};

pub const TARGET: Target = Target { run, seeds };

const GRAMMARS: u8 = 4;

fn run(input: &[u8]) -> Result<()> {
    let [grammar, text @ ..] = input else {
        return Ok(());
    };
    let text = &String::from_utf8_lossy(text);
    match grammar % GRAMMARS {
        0 => {
            let printed = parse_type(text)?.to_string();
            let again = parse_type(&printed).expect("a printed type");
            assert_eq!(again.to_string(), printed);
        }
        1 => {
            let table = parse_table(text)?;
            let _ = table.to_string();
            Description::from_storage(table.schema, &table.storage)?.storage();
        }
        2 => drop(parse_script(text)?),
        _ => drop(Predicate::parse(text)?),
    }
    Ok(())
}

/// Each text of the fixtures and the tests, under the grammars that accept it.
fn seeds() -> Result<Vec<Vec<u8>>> {
    let mut texts =
        fixtures(|path, _| path.ends_with("/ddl.sql") || path.ends_with("/schema.txt"))?;
    for directory in ["crates/cli/tests", "crates/lakediff/src/syntax"] {
        texts.extend(literals(directory)?.into_iter().map(String::into_bytes));
    }
    let inputs = texts
        .iter()
        .flat_map(|text| (0..GRAMMARS).map(move |grammar| [&[grammar][..], text].concat()));
    Ok(inputs.filter(|input| run(input).is_ok()).collect())
}
