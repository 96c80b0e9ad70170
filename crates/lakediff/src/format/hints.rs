//! What the values of JSON Lines cannot say about their own types.

use std::collections::{BTreeMap, BTreeSet};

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

/// What the values of one place are. From `Exact` on, each holds those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Content {
    Booleans,
    Strings,
    Binaries,
    Arrays,
    Maps,
    Objects,
    /// Integers and decimals.
    Exact,
    /// Numbers that are each the shortest form of a double.
    Doubles,
    /// Doubles printed to more digits too, so that two numbers may be one double.
    Rounded,
    /// Numbers as untyped text, as they are written.
    Long,
    /// The same in one spelling for each number.
    Numerals,
    /// Several kinds, as strings of JSON.
    Mixed,
    /// The same, but that no string keeps its quotes.
    Unquoted,
    /// Anything as untyped text, as it is written.
    Written,
}

/// The content of each place that has any values.
pub type Contents = BTreeMap<Place, Content>;

/// How the types of JSON Lines are found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct JsonHints {
    /// Where objects are maps. A struct could not tell a missing key from a NULL.
    pub maps: BTreeSet<Place>,
    /// What places have to hold besides their own values, to meet those of other files.
    pub holds: BTreeSet<(Place, Content)>,
    /// Whether to guess the types from the first rows, which saves a pass. A read fails if its rows
    /// prove the guess wrong. A comparison then starts again by itself.
    pub guess: bool,
}

/// What a reader of JSON knows of its types.
pub trait JsonTypes {
    /// Whether the catalog or `--schema` declares columns.
    fn is_declared(&self) -> bool;

    /// What the columns that are not declared hold, at any depth.
    fn contents(&self) -> Contents;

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

impl Content {
    /// What holds both.
    pub fn with(self, other: Self) -> Self {
        match self == other || self.min(other) >= Self::Exact {
            true => self.max(other),
            false => self.max(other).max(Self::Mixed),
        }
    }

    /// Whether it is numbers alone.
    pub fn is_number(self) -> bool {
        (Self::Exact..Self::Mixed).contains(&self)
    }
}

impl JsonHints {
    /// Whether they leave everything to the values.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// What this place has to hold, if its own values are `own`.
    pub(super) fn content(&self, own: Content) -> Content {
        let here = self.holds.iter().take_while(|(place, _)| place.is_empty());
        here.fold(own, |content, (_, other)| content.with(*other))
    }

    /// The places beyond `step`, as seen from there.
    pub(super) fn below(&self, step: &Step) -> Self {
        let rest = |place: &Place| Some(place.strip_prefix(std::slice::from_ref(step))?.into());
        let held = |(place, content): &(_, Content)| Some((rest(place)?, *content));
        Self {
            maps: self.maps.iter().filter_map(rest).collect(),
            holds: self.holds.iter().filter_map(held).collect(),
            guess: self.guess,
        }
    }
}
