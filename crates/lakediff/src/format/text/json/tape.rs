//! Parsed JSON, as tokens that point into its text.

use std::borrow::Cow;
use std::ops::Range;

use arrow_buffer::Buffer;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    Boolean,
    Number,
    /// A string that is its own content.
    String,
    Escaped,
    Array,
    /// Its children are keys and values in turn.
    Object,
    /// An array or an object that its place has [taken apart](super::shred).
    Shredded,
}

/// A value.
#[derive(Clone, Copy)]
pub struct Token {
    start: u32,
    end: u32,
    /// Of an array or an object: its number among the families of the [`Tape`], or in its place.
    /// Of a short number: 1 if it has a minus.
    detail: u32,
    /// Its kind, or for a short number the digits before and after its point, in four bits each.
    pub form: u8,
}

/// The values inside the arrays and objects of some rows.
#[derive(Default)]
pub struct Tape {
    tokens: Vec<Token>,
    /// Where the children of each array or object lie in `tokens`.
    families: Vec<Range<u32>>,
    /// Whether any string of the rows, here or elsewhere, has an escape.
    pub has_escapes: bool,
}

/// All that it takes to read a token.
#[derive(Clone, Copy)]
pub struct Json<'a> {
    pub text: &'a [u8],
    pub tape: &'a Tape,
}

impl Token {
    /// The NULL of a missing key.
    pub const MISSING: Self = Self::new(Kind::Null, 0..0);

    #[inline(always)]
    pub const fn new(kind: Kind, place: Range<usize>) -> Self {
        Self {
            start: place.start as u32,
            end: place.end as u32,
            detail: 0,
            form: kind as u8,
        }
    }

    /// A number without an exponent, which has at most 15 digits before and after its point.
    #[inline(always)]
    pub fn short(place: Range<usize>, is_negative: bool, whole: usize, places: usize) -> Self {
        Self {
            form: (whole << 4 | places) as u8,
            detail: is_negative.into(),
            ..Self::new(Kind::Number, place)
        }
    }

    /// The array or object that its place took apart after `number` others.
    #[inline(always)]
    pub fn shredded(place: Range<usize>, number: usize) -> Self {
        Self {
            detail: number as u32,
            ..Self::new(Kind::Shredded, place)
        }
    }

    #[inline(always)]
    pub fn kind(&self) -> Kind {
        use Kind::*;
        let kinds = [
            Null, Boolean, Number, String, Escaped, Array, Object, Shredded,
        ];
        kinds.get(usize::from(self.form)).copied().unwrap_or(Number)
    }

    /// Whether it is of a kind other than that of numbers, which have many forms.
    #[inline(always)]
    pub fn is(&self, kind: Kind) -> bool {
        self.form == kind as u8
    }

    /// A short number, given its size.
    #[inline(always)]
    pub fn signed(&self, size: i64) -> i64 {
        let sign = i64::from(self.detail);
        (size - sign) ^ -sign
    }

    /// The number that it got in its place, if it was taken apart.
    #[inline(always)]
    pub fn number_in_place(&self) -> Option<usize> {
        (self.is(Kind::Shredded)).then_some(self.detail as usize)
    }

    /// Where it is written, without the quotes of a string. That of NULL is empty.
    #[inline(always)]
    pub fn place(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline(always)]
    pub fn is_missing(&self) -> bool {
        self.end == 0
    }

    #[inline(always)]
    pub fn is_null(&self) -> bool {
        self.is(Kind::Null)
    }
}

impl Tape {
    pub fn clear(&mut self) {
        self.tokens.clear();
        self.families.clear();
        self.has_escapes = false;
    }

    /// Has to see each string that is not plain.
    #[inline]
    pub fn note(&mut self, token: &Token) {
        self.has_escapes |= token.is(Kind::Escaped);
    }

    /// Makes the token of an array or an object.
    #[inline]
    pub fn adopt(&mut self, kind: Kind, place: Range<usize>, children: &[Token]) -> Token {
        let (first, family) = (self.tokens.len() as u32, self.families.len() as u32);
        // There are mostly too few to pay for a call of `memcpy`.
        children.iter().for_each(|&child| self.tokens.push(child));
        self.families.push(first..self.tokens.len() as u32);
        Token {
            detail: family,
            ..Token::new(kind, place)
        }
    }
}

impl<'a> Json<'a> {
    pub fn new(text: &'a Buffer, tape: &'a Tape) -> Self {
        Self { text, tape }
    }

    /// The content of a string, or else the value as it is written.
    #[inline]
    pub fn content(self, token: &Token) -> Cow<'a, [u8]> {
        let written = &self.text[token.place()];
        match token.is(Kind::Escaped) {
            true => unescape(written).into(),
            false => written.into(),
        }
    }

    /// The items of an array. Any other value has none.
    #[inline]
    pub fn items(self, token: &Token) -> &'a [Token] {
        self.children(token, Kind::Array)
    }

    /// The keys and values of an object. Any other value has none.
    #[inline]
    pub fn members(self, token: &Token) -> &'a [[Token; 2]] {
        self.children(token, Kind::Object).as_chunks().0
    }

    #[inline]
    fn children(self, token: &Token, kind: Kind) -> &'a [Token] {
        if !token.is(kind) {
            return &[];
        }
        let family = &self.tape.families[token.detail as usize];
        &self.tape.tokens[family.start as usize..family.end as usize]
    }

    /// Appends a value without white space, with sorted keys and the fewest escapes.
    pub fn write_canonical(self, token: &Token, out: &mut Vec<u8>) {
        let (ends, children): (_, Cow<_>) = match token.kind() {
            Kind::Array => (b"[],", self.items(token).into()),
            Kind::Object => {
                let mut members = self.members(token).to_vec();
                members.sort_by_key(|[key, _]| self.content(key));
                (b"{}:", members.into_flattened().into())
            }
            Kind::String | Kind::Escaped => {
                return serde_json::to_writer(out, &String::from_utf8_lossy(&self.content(token)))
                    .expect("a Vec takes every write");
            }
            Kind::Null => return out.extend_from_slice(b"null"),
            _ => return out.extend_from_slice(&self.content(token)),
        };
        out.push(ends[0]);
        for (index, child) in children.iter().enumerate() {
            out.extend((index > 0).then_some(if index % 2 == 1 { ends[2] } else { b',' }));
            self.write_canonical(child, out);
        }
        out.push(ends[1]);
    }
}

/// The character of the escape that starts `text`, and the escape's length.
#[inline]
pub fn escape(text: &[u8]) -> Option<(char, usize)> {
    let unit = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix(b"\\u")?;
        let add = |unit, &digit: &u8| Some(unit << 4 | char::from(digit).to_digit(16)? as u16);
        digits.iter().try_fold(0u16, add)
    };
    let character = match *text.get(1)? {
        byte @ (b'"' | b'\\' | b'/') => byte.into(),
        b'b' => '\x08',
        b'f' => '\x0c',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        _ => {
            let units = [0, 6].into_iter().map_while(unit);
            let character = char::decode_utf16(units).next()?.ok()?;
            return Some((character, 6 * character.len_utf16()));
        }
    };
    Some((character, 2))
}

fn unescape(mut rest: &[u8]) -> Vec<u8> {
    let mut content = Vec::with_capacity(rest.len());
    while let Some(at) = memchr::memchr(b'\\', rest) {
        let (character, length) = escape(&rest[at..]).expect("the parser took it");
        content.extend_from_slice(&rest[..at]);
        content.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        rest = &rest[at + length..];
    }
    content.extend_from_slice(rest);
    content
}
