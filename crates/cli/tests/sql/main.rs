//! `lakediff sql` on the embedded warehouse, the scripts in `examples/`, and the manual's examples.

#[path = "../common/mod.rs"]
mod common;
mod define;
mod examples;
mod insert;
mod load_data;
mod manual;
mod script;
mod select;

use common::{Output, Sandbox};
use serde_json::Value;

impl Sandbox {
    /// A sandbox in which `script` has run.
    fn after(script: &str) -> Self {
        let sandbox = Self::new();
        sandbox.sql(script).exits(0);
        sandbox
    }

    fn sql(&self, script: &str) -> Output {
        self.run(&["sql", "-e", script])
    }

    /// The rows that a script's last statement gives, sorted, with a space between their values.
    #[track_caller]
    fn rows(&self, script: &str) -> Vec<String> {
        let replies = self.run(&["sql", "--json", "-e", script]).exits(0).json();
        let rows = replies.as_array().unwrap().last().unwrap()["rows"]
            .as_array()
            .unwrap();
        let text = |value: &Value| {
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned)
        };
        let line = |row: &Value| {
            row.as_object()
                .unwrap()
                .values()
                .map(text)
                .collect::<Vec<_>>()
                .join(" ")
        };
        let mut lines: Vec<_> = rows.iter().map(line).collect();
        lines.sort();
        lines
    }
}
