//! How JSON Lines has to be read to meet the columns that it is compared with or loaded into.
//!
//! An object is a struct or a map, `1` in a column of strings is the number or the string, and a long
//! number is a double or a decimal. A file alone cannot tell which, but the other column can.

use super::Table;
use crate::Result;
use crate::format::{Content, Contents, JsonHints, Place, Step};
use crate::value::{Field, Pair, Schema, Side, Type, counterpart};

/// The columns that a table meets.
#[derive(Clone, Copy)]
pub(crate) enum Other<'a> {
    /// Those that it is compared with, and what those of them hold that are JSON.
    Compared(&'a Contents),
    /// Those that it is loaded into.
    Target,
}

/// Two values that are compared, one of each side.
pub(crate) struct Meeting<'a> {
    /// The left one's name in reports.
    pub path: String,
    pub places: [Place; 2],
    pub types: [&'a Type; 2],
}

/// The paired columns of two schemas, and all that is paired inside them.
pub(crate) fn meetings<'a>(schemas: [&'a Schema; 2], pairs: &[Pair]) -> Vec<Meeting<'a>> {
    let mut found = Vec::new();
    let fields = schemas.map(|schema| &schema.fields[..]);
    meet_fields("", &Default::default(), fields, pairs, &mut found);
    found
}

fn meet_fields<'a>(
    prefix: &str,
    places: &[Place; 2],
    [left, right]: [&'a [Field]; 2],
    pairs: &[Pair],
    found: &mut Vec<Meeting<'a>>,
) {
    for pair in pairs {
        let fields = [&left[pair.left], &right[pair.right]];
        let step = |side: Side| [&places[side][..], &[Step::field(&fields[side].name)]].concat();
        let meeting = Meeting {
            path: format!("{prefix}{}", pair.name),
            places: Side::BOTH.map(step),
            types: fields.map(|field| &field.ty),
        };
        meet(meeting, &pair.fields, found);
    }
}

fn meet<'a>(meeting: Meeting<'a>, pairs: &[Pair], found: &mut Vec<Meeting<'a>>) {
    match meeting.types {
        [Type::Struct(left), Type::Struct(right)] => {
            let by_name = |at| Some(pair(left, at, counterpart(left, at, right)?));
            let pairs = match pairs {
                [] => (0..left.len()).filter_map(by_name).collect(),
                _ => pairs.to_vec(),
            };
            let prefix = format!("{}.", meeting.path);
            meet_fields(&prefix, &meeting.places, [left, right], &pairs, found);
        }
        [Type::Array(left), Type::Array(right)] | [Type::Map(_, left), Type::Map(_, right)] => {
            let inner = Meeting {
                places: meeting.places.map(|own| [own, vec![Step::Items]].concat()),
                types: [left, right],
                ..meeting
            };
            meet(inner, pairs, found);
        }
        _ => found.push(meeting),
    }
}

/// Pairs one of the `fields` on the left with one on the right. What is inside them pairs by name.
pub(crate) fn pair(fields: &[Field], left: usize, right: usize) -> Pair {
    Pair {
        name: fields[left].name.clone(),
        left,
        right,
        fields: Vec::new(),
    }
}

impl Table {
    /// The table as it has to be read to be stored in its own types, if that is not as it is.
    pub(crate) fn as_stored(&self) -> Result<Option<Self>> {
        let fields = &self.schema().fields;
        let pairs =
            |_: [&Schema; 2]| Ok((0..fields.len()).map(|at| pair(fields, at, at)).collect());
        self.meeting(Side::Right, self.schema(), Other::Target, &pairs)
    }

    /// The table as it has to be read to meet the columns of `schema`, if that is not as it is.
    ///
    /// `pairs` pairs the columns, given its own for `side`.
    pub(crate) fn meeting(
        &self,
        side: Side,
        schema: &Schema,
        other: Other,
        pairs: &dyn Fn([&Schema; 2]) -> Result<Vec<Pair>>,
    ) -> Result<Option<Self>> {
        if self.recipe.is_none() {
            return Ok(None);
        }
        let mut schemas = [schema; 2];
        schemas[side] = self.schema();
        let (mut new, contents) = (JsonHints::default(), self.json_contents());
        for Meeting { places, types, .. } in meetings(schemas, &pairs(schemas)?) {
            let (place, theirs) = (places[side].clone(), types[side.other()]);
            let is_partition = |field: &Field| Step::field(&field.name) == place[0];
            let is_stored = !self.schema().partition_fields().iter().any(is_partition);
            let Some(&own) = contents.get(&place).filter(|_| is_stored) else {
                continue;
            };
            let needed = match (own, theirs, other) {
                (Content::Objects | Content::Binaries | Content::Mixed, Type::Map(..), _) => {
                    new.maps.insert(place);
                    continue;
                }
                (.., Other::Compared(json))
                    if let Some(&theirs) = json.get(&places[side.other()]) =>
                {
                    against_json(own, theirs)
                }
                // An integer is written in only one way.
                (Content::Exact, ..) if *types[side] == Type::BigInt => None,
                // Its own text is the only string that is sure to read back as such a value.
                (Content::Arrays | Content::Objects, ..)
                    if theirs.is_string() && has_untyped(&contents, &place) =>
                {
                    Some(Content::Written)
                }
                _ => against_type(own, theirs, other),
            };
            let needed = needed.filter(|needed| *needed != own);
            new.holds.extend(needed.map(|needed| (place, needed)));
        }
        let Some(table) = self.with_hints(&new)? else {
            return Ok(None);
        };
        // The values of a map can be paired only now, and may hold more maps.
        let deeper = table.meeting(side, schema, other, pairs)?;
        Ok(deeper.or(Some(table)))
    }
}

/// Whether something inside `place` is no plain value of its type.
fn has_untyped(contents: &Contents, place: &Place) -> bool {
    let inside = contents.range(place.clone()..);
    let mut inside = inside.take_while(|(other, _)| other.starts_with(place));
    inside.any(|(_, content)| *content >= Content::Rounded)
}

/// How values have to be read to equal just the same ones among other JSON.
fn against_json(own: Content, theirs: Content) -> Option<Content> {
    match (own, theirs) {
        // These take the other side's text in any spelling of their numbers.
        (Content::Exact | Content::Doubles, Content::Mixed) => None,
        (_, Content::Mixed) => Some(theirs),
        _ if own.with(theirs).is_number() && own.with(theirs) > Content::Doubles => {
            Some(Content::Numerals)
        }
        (Content::Rounded, _) => Some(Content::Long),
        _ => None,
    }
}

/// How values have to be read for each to convert to `ty` by itself, whatever the others are.
fn against_type(own: Content, ty: &Type, other: Other) -> Option<Content> {
    let is_loaded = matches!(other, Other::Target);
    match (own, ty) {
        (_, Type::Null) => None,
        (Content::Mixed, _) => Some(Content::Unquoted),
        (Content::Doubles | Content::Rounded, Type::Float) => Some(Content::Long),
        (Content::Rounded, Type::Double | Type::Text(_)) => None,
        (Content::Rounded, _) => Some(Content::Long),
        (Content::Exact | Content::Doubles | Content::Arrays | Content::Objects, _) => {
            (is_loaded && ty.is_string()).then_some(Content::Written)
        }
        _ => None,
    }
}
