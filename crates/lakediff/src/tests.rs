//! Holds the modules to the order that `docs/architecture.md` lists them in.

use std::path::{Path, PathBuf};

fn sources(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| sources(&entry.unwrap().path()))
            .collect(),
        Err(_) => vec![path.to_owned()],
    }
}

#[test]
fn a_module_imports_only_from_those_above_it() {
    let page = include_str!("../../../docs/architecture.md");
    let rows = page
        .lines()
        .skip_while(|line| !line.starts_with("| module"))
        .skip(2);
    let cells = rows.map_while(|row| row.split('|').nth(1));
    let order: Vec<_> = cells
        .flat_map(|cell| cell.split('`').skip(1).step_by(2))
        .collect();

    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for file in sources(&root) {
        let top = file.strip_prefix(&root).unwrap().iter().next().unwrap();
        let module = top.to_str().unwrap().trim_end_matches(".rs");
        let is_test = |part: &std::ffi::OsStr| part == "tests" || part == "tests.rs";
        if module == "lib" || file.strip_prefix(&root).unwrap().iter().any(is_test) {
            continue;
        }
        let place = order.iter().position(|listed| *listed == module);
        let place = place.unwrap_or_else(|| panic!("`{module}` is not listed"));
        let text = std::fs::read_to_string(&file).unwrap();
        // A comment may link to anything, and a test may use anything.
        let code = text
            .split("#[cfg(test)]\nmod tests {")
            .next()
            .unwrap()
            .lines();
        for line in code.filter(|line| !line.trim_start().starts_with("//")) {
            for below in &order[place + 1..] {
                let is_used = line.contains(&format!("crate::{below}"));
                assert!(!is_used, "{} uses `{below}`: {line}", file.display());
            }
        }
    }
}
