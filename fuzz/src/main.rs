//! The fuzz targets, in one binary that `fuzz/run` builds and starts. `FUZZ_TARGET` picks one.
//!
//! A target passes over errors, which are the right answer to bad input. A finding is a panic, a
//! hang, a huge allocation or a stack overflow. No target opens a location that its input names.
#![no_main]

mod files;
mod fixtures;
mod hive;
mod json;
mod metastore;
mod partitions;
mod stored;
mod syntax;

use std::path::Path;
use std::sync::LazyLock;

use lakediff::Result;
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

/// A parser, and the valid inputs that its corpus starts from.
#[derive(Clone, Copy)]
struct Target {
    run: fn(&[u8]) -> Result<()>,
    seeds: fn() -> Result<Vec<Vec<u8>>>,
}

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let name = std::env::var("FUZZ_TARGET").unwrap_or_default();
    match name.as_str() {
        "orc" => files::ORC,
        "parquet" => files::PARQUET,
        "text" => files::TEXT,
        "hive" => hive::TARGET,
        "syntax" => syntax::TARGET,
        "partitions" => partitions::TARGET,
        "metastore" => metastore::TARGET,
        "stored" => stored::TARGET,
        _ => panic!("there is no target `{name}`"),
    }
});

/// Writes the seeds and ends, if `FUZZ_SEEDS` names a directory for them.
fn write_seeds() {
    let Some(directory) = std::env::var_os("FUZZ_SEEDS") else {
        return;
    };
    for (index, seed) in (TARGET.seeds)().expect("seeds").iter().enumerate() {
        let path = Path::new(&directory).join(format!("seed-{index}"));
        std::fs::write(path, seed).expect("a writable corpus");
    }
    std::process::exit(0);
}

fuzz_target!(init: write_seeds(), |input: &[u8]| {
    let _ = (TARGET.run)(input);
});

fuzz_mutator!(|input: &mut [u8], size: usize, most: usize, seed: u32| {
    let tree = seed.is_multiple_of(2);
    match tree.then(|| json::mutate(&input[..size], seed)).flatten() {
        Some(changed) if changed.len() <= most => {
            input[..changed.len()].copy_from_slice(&changed);
            changed.len()
        }
        _ => fuzzer_mutate(input, size, most),
    }
});
