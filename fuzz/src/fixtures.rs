//! The files of the repository that seeds are made from.

use std::sync::LazyLock;

use lakediff::storage::{Location, Settings};
use lakediff::syntax::{CreateTable, parse_table};
use lakediff::{Result, Runtime, RuntimeOptions};

pub static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Runtime::new(&RuntimeOptions::default()).expect("threads"));

/// The path of a file of the repository.
pub fn repository(path: &str) -> String {
    format!("{}/../{path}", env!("CARGO_MANIFEST_DIR"))
}

/// The path and content of each file below a directory. Checksums are left out.
pub fn files(directory: &str) -> Result<Vec<(String, Vec<u8>)>> {
    let directory = Location::parse(directory, &Settings::default())?;
    let files = directory.walk_where(|name| !name.ends_with(".crc"))?;
    let places = files.into_iter().map(|file| file.location);
    places
        .map(|place| Ok((place.to_string(), place.read()?.to_vec())))
        .collect()
}

/// The content of each fixture that `keep` picks by its path and content.
pub fn fixtures(keep: impl Fn(&str, &[u8]) -> bool) -> Result<Vec<Vec<u8>>> {
    let mut all = files(&repository("tests/fixtures"))?;
    all.extend(files(&repository("crates/orc/tests/data"))?);
    all.retain(|(path, content)| content.len() < 16 << 10 && keep(path, content));
    Ok(all.into_iter().map(|(_, content)| content).collect())
}

/// The tables that the fixtures declare.
pub fn tables() -> Result<Vec<CreateTable>> {
    let scripts = fixtures(|path, _| path.ends_with("/ddl.sql"))?;
    let tables = scripts
        .iter()
        .filter_map(|script| parse_table(str::from_utf8(script).ok()?).ok());
    Ok(tables.collect())
}

/// The short string literals of the tests in a directory.
pub fn literals(directory: &str) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for (_, source) in files(&repository(directory))? {
        let source = String::from_utf8_lossy(&source).replace("\\\n", "");
        found.extend(source.split('"').skip(1).step_by(2).map(str::to_owned));
    }
    found.retain(|text| (3..600).contains(&text.len()));
    Ok(found)
}
