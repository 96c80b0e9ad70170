//! What the values of JSON Lines cannot say about their own types.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::Result;

/// A step from a value to some of those in it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Step {
    /// A column or a struct field, by its name in lower case.
    Field(String),
    /// The items of an array, or the values of a map.
    Items,
}

/// The way from a row to some of its values.
pub type Place = Vec<Step>;

/// How the types of JSON Lines are found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct JsonHints {
    /// Where objects are maps. A struct could not tell a missing key from a NULL.
    pub maps: BTreeSet<Place>,
    /// Where values count as of several kinds, because they meet others that are.
    pub mixed: BTreeSet<Place>,
    /// Whether to guess the types from the first rows, which saves a pass. A read fails if its rows
    /// prove the guess wrong. A comparison then starts again by itself.
    pub guess: bool,
}

/// What a reader of JSON knows of its types.
pub trait JsonTypes {
    /// Whether the catalog or `--schema` declares columns.
    fn is_declared(&self) -> bool;

    /// The places that hold values of several kinds, as strings of JSON.
    fn mixed(&self) -> BTreeSet<Place>;

    /// Whether the types come from only the first rows.
    fn is_guess(&self) -> bool;

    /// Looks at the rows that no read has come by, and fails if they prove the guess wrong.
    fn confirm(&self) -> Result<()>;
}

impl Step {
    /// The step to the field of this name.
    pub fn field(name: &str) -> Self {
        Self::Field(name.to_lowercase())
    }
}

impl JsonHints {
    /// Whether they leave everything to the values.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The places beyond `step`, as seen from there.
    pub(super) fn below(&self, step: &Step) -> Self {
        let beyond = |places: &BTreeSet<Place>| {
            let rest = |place: &Place| Some(place.strip_prefix(std::slice::from_ref(step))?.into());
            places.iter().filter_map(rest).collect()
        };
        Self {
            maps: beyond(&self.maps),
            mixed: beyond(&self.mixed),
            guess: self.guess,
        }
    }
}
