//! Finds the one shape that holds every value of a JSON column.

use super::columns::Columns;
use super::keys::{Keys, repeated};
use super::lexer::NOT_FINITE;
use super::shape::{Shape, base64_bytes, number_text};
use super::shred::{Part, Shred};
use super::tape::{Json, Kind, Token};
use crate::format::text::scan::Fault;
use crate::format::{Content, JsonHints, Step};
use crate::value::parse::{self, Style};
use crate::value::{Inference, Type};

/// An inner object with more keys than this is a map of data, and gets no field for each.
const MAX_FIELDS: usize = 1000;

/// The kinds of value that have been seen in one place.
struct Seen {
    /// As seen from this place.
    hints: JsonHints,
    /// The [forms](Token::form) of which one more value would say nothing new.
    known: [bool; 256],
    booleans: bool,
    strings: bool,
    not_finite_strings: bool,
    binaries: bool,
    numbers: Option<Inference>,
    /// Whether some number is not the shortest form of a double.
    is_rounded: bool,
    items: Option<Box<Seen>>,
    map_values: Option<Box<Seen>>,
    object: Option<Box<Object>>,
}

/// What has been seen in the objects of one place.
#[derive(Default)]
pub struct Object {
    keys: Keys,
    values: Vec<Seen>,
    /// The last object that had each key, counted from 1.
    last_in: Vec<u64>,
    count: u64,
}

impl Object {
    /// Takes in the rows of a piece.
    pub fn add_rows(
        &mut self,
        text: &[u8],
        rows: &Columns,
        hints: &JsonHints,
    ) -> Result<(), Fault> {
        let tape = rows.tape();
        let json = Json { text, tape };
        for (expected, (name, column)) in rows.keys.names.iter().zip(&rows.columns).enumerate() {
            let at = self.position(name.as_bytes(), expected, hints);
            let (tokens, strays) = column.values();
            self.values[at].add_many(json, tokens)?;
            self.values[at].add_all(json, strays)?;
            self.values[at].add_inside(json, &column.shred)?;
        }
        Ok(())
    }

    /// The number of keys.
    pub fn width(&self) -> usize {
        self.values.len()
    }

    fn add(&mut self, json: Json, object: &Token, hints: &JsonHints) -> Result<(), Fault> {
        self.count += 1;
        let mut expected = 0;
        for [key, value] in json.members(object) {
            if self.width() > MAX_FIELDS {
                break;
            }
            let name = json.content(key);
            let at = self.position(&name, expected, hints);
            if std::mem::replace(&mut self.last_in[at], self.count) == self.count {
                return Err(repeated(key.place().start, &name));
            }
            self.values[at].add(json, value)?;
            expected = at + 1;
        }
        Ok(())
    }

    #[inline]
    fn position(&mut self, key: &[u8], expected: usize, hints: &JsonHints) -> usize {
        self.keys.find(key, expected).unwrap_or_else(|| {
            let at = self.keys.add(key);
            let step = Step::field(&self.keys.names[at]);
            self.values.push(Seen::new(hints.below(&step)));
            self.last_in.push(0);
            at
        })
    }

    /// Takes in what was seen in later rows.
    pub fn merge(&mut self, later: Self) {
        for (name, seen) in later.keys.names.iter().zip(later.values) {
            match self.keys.find(name.as_bytes(), 0) {
                Some(at) => self.values[at].merge(seen),
                None => {
                    self.keys.add(name.as_bytes());
                    self.values.push(seen);
                    self.last_in.push(0);
                }
            }
        }
    }

    /// The keys, and the shape of each.
    pub fn shapes(&self) -> (Keys, Vec<Shape>) {
        let shapes = self.values.iter().map(|seen| seen.shape(true));
        (self.keys.clone(), shapes.collect())
    }
}

impl Seen {
    fn new(hints: JsonHints) -> Self {
        Self {
            hints,
            known: [false; 256],
            booleans: false,
            strings: false,
            not_finite_strings: false,
            binaries: false,
            numbers: None,
            is_rounded: false,
            items: None,
            map_values: None,
            object: None,
        }
    }

    #[inline]
    fn add_all<'a>(
        &mut self,
        json: Json,
        values: impl IntoIterator<Item = &'a Token>,
    ) -> Result<(), Fault> {
        (values.into_iter()).try_for_each(|value| self.add(json, value))
    }

    /// Like [`add_all`](Self::add_all), with one branch for several values that say nothing new.
    fn add_many(&mut self, json: Json, values: &[Token]) -> Result<(), Fault> {
        let (chunks, rest) = values.as_chunks::<8>();
        for chunk in chunks {
            let known = chunk
                .iter()
                .map(|value| self.known[usize::from(value.form)]);
            if !known.fold(true, |all, is_known| all & is_known) {
                self.add_all(json, chunk)?;
            }
        }
        self.add_all(json, rest)
    }

    /// Takes in what was inside the values that this place took apart.
    fn add_inside(&mut self, json: Json, shred: &Shred) -> Result<(), Fault> {
        let add = |seen: &mut Self, part: &Part| {
            seen.add_many(json, &part.tokens)?;
            seen.add_inside(json, &part.shred)
        };
        match shred {
            Shred::Nothing => Ok(()),
            Shred::Arrays(arrays) => add(Self::inner(&mut self.items, &self.hints), &arrays.items),
            Shred::Objects(objects) => {
                let object = self.object.get_or_insert_default();
                for (expected, name) in objects.keys.names.iter().enumerate() {
                    let at = object.position(name.as_bytes(), expected, &self.hints);
                    add(&mut object.values[at], &objects.members[expected].values)?;
                }
                Ok(())
            }
        }
    }

    /// What has been seen of the items or the map values in a place with these hints.
    fn inner<'a>(seen: &'a mut Option<Box<Self>>, hints: &JsonHints) -> &'a mut Self {
        seen.get_or_insert_with(|| Box::new(Self::new(hints.below(&Step::Items))))
    }

    #[inline(always)]
    fn add(&mut self, json: Json, value: &Token) -> Result<(), Fault> {
        match self.known[usize::from(value.form)] {
            true => Ok(()),
            false => self.examine(json, value),
        }
    }

    fn examine(&mut self, json: Json, value: &Token) -> Result<(), Fault> {
        match value.kind() {
            Kind::Null | Kind::Shredded => {}
            Kind::Boolean => self.booleans = true,
            Kind::Number => {
                let text = json.content(value);
                add_number(self.numbers.get_or_insert_default(), &text);
                if value.form == Kind::Number as u8 {
                    self.is_rounded =
                        self.is_rounded || parse::float::<f64>(&text, Style::Plain).is_err();
                    return Ok(());
                }
            }
            Kind::String if NOT_FINITE.contains(&&*json.content(value)) => {
                self.not_finite_strings = true;
                return Ok(());
            }
            Kind::String | Kind::Escaped => self.strings = true,
            Kind::Array => {
                let items = Self::inner(&mut self.items, &self.hints);
                return items.add_all(json, json.items(value));
            }
            Kind::Object if self.hints.maps.contains(&[][..]) => {
                let (values, entries) = (
                    Self::inner(&mut self.map_values, &self.hints),
                    json.members(value),
                );
                check_distinct(json, entries)?;
                return values.add_all(json, entries.iter().map(|[_, value]| value));
            }
            Kind::Object if base64_bytes(json, value).is_some() => {
                self.binaries = true;
                return Ok(());
            }
            Kind::Object => {
                let object = self.object.get_or_insert_default();
                return object.add(json, value, &self.hints);
            }
        }
        self.known[usize::from(value.form)] = true;
        Ok(())
    }

    fn merge(&mut self, later: Self) {
        self.booleans |= later.booleans;
        self.strings |= later.strings;
        self.not_finite_strings |= later.not_finite_strings;
        self.binaries |= later.binaries;
        self.is_rounded |= later.is_rounded;
        if let Some(numbers) = later.numbers {
            self.numbers.get_or_insert_default().merge(numbers);
        }
        for (own, later) in [
            (&mut self.items, later.items),
            (&mut self.map_values, later.map_values),
        ] {
            match (own, later) {
                (Some(own), Some(later)) => own.merge(*later),
                (own @ None, later) => *own = later,
                _ => {}
            }
        }
        if let Some(object) = later.object {
            let own = self.object.get_or_insert_default();
            if own.width() <= MAX_FIELDS {
                own.merge(*object);
            }
        }
    }

    /// `quotes` is for [`Shape::Mixed`].
    fn shape(&self, quotes: bool) -> Shape {
        let (mut strings, mut numbers) = (self.strings, self.numbers.clone());
        match &mut numbers {
            Some(numbers) if self.not_finite_strings => add_number(numbers, NOT_FINITE[0]),
            _ => strings |= self.not_finite_strings,
        }
        let number = |numbers: &Inference| match numbers.finish() {
            Type::String => Shape::Parsed(number_text()),
            Type::Double if self.is_rounded => Shape::Rounded,
            number => Shape::Parsed(number),
        };
        let object = |object: &Object| match object.width() {
            1..=MAX_FIELDS => {
                let (keys, shapes) = object.shapes();
                Shape::Object(keys, shapes)
            }
            _ => Shape::Mixed { quotes },
        };
        let shapes = [
            self.booleans.then_some(Shape::Parsed(Type::Boolean)),
            strings.then_some(Shape::Parsed(Type::String)),
            self.binaries.then_some(Shape::Binary),
            numbers.as_ref().map(number),
            (self.items.as_ref()).map(|items| Shape::Array(items.shape(true).into())),
            (self.map_values.as_ref()).map(|values| Shape::Map(values.shape(false).into())),
            self.object.as_deref().map(object),
        ];
        let mut shapes = shapes.into_iter().flatten();
        let own = match (shapes.next(), shapes.next()) {
            (shape, None) => shape.unwrap_or(Shape::Null),
            _ => Shape::Mixed { quotes },
        };
        match own.content().map(|own| self.hints.content(own)) {
            content if content == own.content() => own,
            Some(Content::Doubles | Content::Rounded) if let Some(mut numbers) = numbers => {
                add_number(&mut numbers, NOT_FINITE[0]);
                number(&numbers)
            }
            Some(Content::Numerals) => Shape::Numerals,
            Some(Content::Mixed) => Shape::Mixed { quotes },
            Some(Content::Unquoted) => Shape::Mixed { quotes: false },
            _ => Shape::Parsed(number_text()),
        }
    }
}

fn check_distinct(json: Json, entries: &[[Token; 2]]) -> Result<(), Fault> {
    let mut keys: Vec<_> = entries.iter().map(|[key, _]| json.content(key)).collect();
    keys.sort_unstable();
    match keys.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(repeated(entries[0][0].place().start, &pair[0])),
        None => Ok(()),
    }
}

fn add_number(numbers: &mut Inference, text: &[u8]) {
    let ty = number_text();
    let style = Style::of(&ty);
    // `Inference` takes `1e3` and `-0` for codes. Here they are numbers.
    let text = match text {
        b"-0" => "0",
        _ if !text
            .iter()
            .fold(false, |any, byte| any | (byte | 0x20 == b'e')) =>
        {
            str::from_utf8(text).expect("numbers are ASCII")
        }
        _ if parse::float::<f64>(text, style).is_ok() => "NaN",
        _ => "too long for any number",
    };
    numbers.add_cell(text, style);
}
