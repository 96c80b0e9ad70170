//! Results as text for people.

mod commit;
mod definition;
mod diff;
mod drift;
pub mod html;
mod junit;
mod load;
mod phrases;
mod rows;
mod suite;
mod text;

pub use commit::{outcome_lines, purge_lines, undo_lines};
pub use definition::{columns_json, definition_json, definition_text};
pub use drift::drift_lines;
pub use junit::junit;
pub use rows::{Grid, Paged, json_lines, page_rows};
pub use text::printable;
