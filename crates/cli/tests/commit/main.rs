//! Catalogs, commits and `undo`, through the real binary.

#[path = "../common/mod.rs"]
mod common;

mod catalogs;
mod failures;
mod kill;
mod own_files;
mod released;
mod undo;

use std::collections::BTreeMap;
use std::path::Path;

use common::{Output, Sandbox};

/// Two partitions, as `id,v,d` rows.
const FIRST: &str = "id,v,d\n1,a,1\n2,b,2\n";
const OVERWRITE: [&str; 2] = ["--mode=overwrite", "--dynamic-partition-mode=nonstrict"];

impl Sandbox {
    /// A sandbox with `FIRST` loaded into the directory `t`.
    fn with_table() -> Self {
        let sandbox = Self::new();
        sandbox.load(FIRST, &["--partition-by=d"]).exits(0);
        sandbox
    }

    /// Loads CSV text into the directory `t`, from a file that no earlier load has used.
    fn load(&self, text: &str, options: &[&str]) -> Output {
        let source = format!("sources/{}.csv", files(&self.root().join("sources")).len());
        self.write(&source, text)
            .run(&[&["load", &source, "./t"], options].concat())
    }

    /// The rows of a table as sorted `a,b,c` lines.
    fn rows(&self, table: &str) -> Vec<String> {
        let shown = self
            .run(&["show", table, "--json", "-n", "1000000"])
            .exits(0);
        let cells = |line: &str| {
            let row: serde_json::Map<_, _> = serde_json::from_str(line).unwrap();
            let cells = row.values().map(|cell| cell.to_string().replace('"', ""));
            Vec::from_iter(cells).join(",")
        };
        let mut rows = Vec::from_iter(shown.stdout.lines().map(cells));
        rows.sort();
        rows
    }

    /// Every file below a directory of the sandbox, with its content.
    fn files(&self, directory: &str) -> BTreeMap<String, Vec<u8>> {
        files(&self.root().join(directory))
    }
}

fn files(directory: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in std::fs::read_dir(directory).into_iter().flatten().flatten() {
        let name = entry.file_name().into_string().unwrap();
        match std::fs::read(entry.path()) {
            Ok(content) => drop(found.insert(name, content)),
            Err(_) => {
                let below = files(&entry.path()).into_iter();
                found.extend(below.map(|(path, content)| (format!("{name}/{path}"), content)));
            }
        }
    }
    found
}

/// Writes `files` below a directory of the sandbox.
fn copy(sandbox: &Sandbox, files: BTreeMap<String, Vec<u8>>, directory: &str) {
    for (path, content) in files {
        sandbox.write(&format!("{directory}/{path}"), content);
    }
}
