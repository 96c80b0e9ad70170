//! Takes arrays and objects of a known shape apart as they are parsed.
//!
//! Their items and members go straight into a column for each place, as Arrow wants them, and so
//! need no tape and no keys:
//!
//! ```text
//! {"id":1,"tags":["a","b"]}      id: 1 2      tags: ends 2 3, items "a" "b" "c"
//! {"tags":["c"],"id":2}
//! ```

use std::borrow::Cow;
use std::ops::Range;

use arrow_buffer::OffsetBuffer;

use super::keys::Keys;
use super::lead::{GROUP, Head, Lead, PARKED, Set, lines};
use super::lexer::{Lexer, Taken};
use super::parse::{Parser, children};
use super::plain::{self, SEEN, Stops};
use super::tape::{Json, Token};
use crate::lanes::Lanes;

/// What is taken apart in one place. Arrays and objects that are not go on the tape.
#[derive(Default)]
pub enum Shred {
    #[default]
    Nothing,
    Arrays(Box<Arrays>),
    Objects(Box<Objects>),
}

/// The values of one place, and what was inside them.
pub struct Part {
    pub tokens: Vec<Token>,
    pub shred: Shred,
}

/// The arrays of one place.
pub struct Arrays {
    pub items: Part,
    /// Where the items of each start, and those of the last end.
    offsets: Vec<i32>,
}

/// The objects of one place.
pub struct Objects {
    pub keys: Keys,
    pub members: Vec<Member>,
    count: usize,
}

/// The values of one key: a token for each object, and then missing ones.
pub struct Member {
    pub values: Part,
    lead: Lead,
    /// What usually comes before its value, in text without spaces and in text with them.
    heads: [Option<Head>; 2],
}

impl Part {
    fn new(shred: Shred) -> Self {
        let tokens = Vec::new();
        Self { tokens, shred }
    }

    fn clear(&mut self) {
        self.tokens.clear();
        self.shred.clear();
    }
}

impl Shred {
    pub fn arrays(items: Self) -> Self {
        Self::Arrays(Box::new(Arrays {
            items: Part::new(items),
            offsets: vec![0],
        }))
    }

    /// For objects that have no other keys than these.
    pub fn objects(keys: &Keys, members: impl Iterator<Item = Self>) -> Self {
        let member = |(at, (name, shred)): (usize, (&String, Self))| {
            let name = serde_json::Value::from(name.as_str());
            let leads = [":", ": "].map(|colon| Lead::new(format!("{name}{colon}").as_bytes()));
            let heads = leads.each_ref().map(|lead| lead.heads()[at.min(1)]);
            let ([lead, _], values) = (leads, Part::new(shred));
            Member {
                values,
                lead,
                heads,
            }
        };
        Self::Objects(Box::new(Objects {
            keys: keys.clone(),
            members: keys
                .names
                .iter()
                .zip(members)
                .enumerate()
                .map(member)
                .collect(),
            count: 0,
        }))
    }

    pub fn clear(&mut self) {
        match self {
            Self::Nothing => {}
            Self::Arrays(arrays) => {
                arrays.items.clear();
                arrays.offsets.truncate(1);
            }
            Self::Objects(objects) => {
                (objects.members.iter_mut()).for_each(|member| member.values.clear());
                objects.count = 0;
            }
        }
    }

    /// Takes the value at `at`. An object with an unknown or a repeated key fails like text that is
    /// not JSON, and either leaves this in disorder.
    #[inline(always)]
    pub fn value(
        &mut self,
        parser: &mut Parser,
        text: Lexer<impl Lanes>,
        at: usize,
        depth: usize,
    ) -> Taken {
        text.value(
            at,
            #[inline(always)]
            move || match (self, text.byte(at)) {
                (Self::Arrays(arrays), b'[') => arrays.take(parser, text, at, depth + 1),
                (Self::Objects(objects), b'{') => objects.take(parser, text, at, depth + 1),
                _ => parser.other_value(text, at, depth),
            },
        )
    }

    /// Like [`Head::sweep`], for the values that are written in the commonest way. It leaves to
    /// [`value`](Self::value) all that it cannot take whole.
    pub fn sweep(
        &mut self,
        text: Lexer<impl Lanes>,
        head: Option<Head>,
        cursors: &mut [u32],
        tokens: &mut [Token],
    ) -> Set {
        let Some(head) = head else {
            tokens.fill(Token::MISSING);
            return (1 << tokens.len()) - 1;
        };
        let lanes = text.lanes;
        match self {
            Self::Nothing => head.sweep(
                text,
                cursors,
                tokens,
                #[inline(always)]
                move |ahead, at| plain::value(lanes, ahead, at),
            ),
            Self::Arrays(arrays) => {
                let (arrays, is_spaced) = (&mut **arrays, head.is_spaced());
                head.sweep(
                    text,
                    cursors,
                    tokens,
                    #[inline(always)]
                    move |ahead, at| arrays.take_plain(text, ahead, at, is_spaced),
                )
            }
            Self::Objects(objects) => objects.sweep(text, head, cursors, tokens),
        }
    }
}

impl Arrays {
    /// Takes an array of plain values, and gives its length.
    #[inline(always)]
    fn take_plain(
        &mut self,
        text: Lexer<impl Lanes>,
        ahead: &[u8; SEEN],
        start: usize,
        is_spaced: bool,
    ) -> Taken {
        let (items, mut at) = (&mut self.items.tokens, start + 1);
        let stops = Stops::new(text.lanes, ahead, start);
        let end = match ahead {
            [b'[', b']', ..] => at + 1,
            [b'[', ..] => loop {
                if let Some(ahead) = text.padded.ahead(at).and_then(|it| it.first_chunk())
                    && let Some((item, length)) = stops.item(text.lanes, ahead, at)
                {
                    items.push(item);
                    at += length + 1;
                    match ahead[length] {
                        b',' if !is_spaced => continue,
                        b',' if ahead[length + 1] == b' ' => {
                            at += 1;
                            continue;
                        }
                        b']' => break at,
                        _ => {}
                    }
                }
                std::hint::cold_path();
                items.truncate(self.offsets[self.offsets.len() - 1] as usize);
                return None;
            },
            _ => return None,
        };
        Some((self.close(start..end), end - start))
    }

    /// Ends the array whose items were just added.
    #[inline(always)]
    fn close(&mut self, place: Range<usize>) -> Token {
        let number = self.offsets.len() - 1;
        self.offsets.push(self.items.tokens.len() as i32);
        Token::shredded(place, number)
    }

    #[inline(always)]
    fn take(
        &mut self,
        parser: &mut Parser,
        text: Lexer<impl Lanes>,
        start: usize,
        depth: usize,
    ) -> Taken {
        let Part { tokens, shred } = &mut self.items;
        let end = children(
            text,
            start,
            b']',
            #[inline(always)]
            |at| {
                let (item, end) = shred.value(parser, text, text.after_spaces(at), depth)?;
                tokens.push(item);
                Some(end)
            },
        )?;
        Some((self.close(start..end), end))
    }

    /// The offsets and the items of some values of its place.
    pub fn items(&self, values: &[Token]) -> (OffsetBuffer<i32>, Cow<'_, [Token]>) {
        let (offsets, items) = (&self.offsets, &self.items.tokens);
        if are_all(values, offsets.len() - 1) {
            return (OffsetBuffer::new(offsets.clone().into()), items.into());
        }
        let own = |array: usize| &items[offsets[array] as usize..offsets[array + 1] as usize];
        joined((values.iter()).map(|value| value.number_in_place().map_or(&[][..], own)))
    }
}

impl Objects {
    /// Takes the objects a member at a time. What was taken of one that is left stays behind, where
    /// no token refers to it.
    fn sweep(
        &mut self,
        text: Lexer<impl Lanes>,
        head: Head,
        cursors: &mut [u32],
        tokens: &mut [Token],
    ) -> Set {
        let (first, mut inner) = (self.add(cursors.len()), [PARKED; GROUP]);
        let inner = &mut inner[..cursors.len()];
        inner.copy_from_slice(cursors);
        let mut left = head.sweep(
            text,
            inner,
            tokens,
            #[inline(always)]
            |ahead, at| (ahead[0] == b'{').then(|| (Token::shredded(at..at, 0), 0)),
        );
        lines(left).for_each(|line| inner[line] = PARKED);
        for Member { values, heads, .. } in &mut self.members {
            let (head, own) = (heads[usize::from(head.is_spaced())], first..self.count);
            (values.shred).sweep(text, head, inner, &mut values.tokens[own]);
        }
        for (line, (cursor, token)) in cursors.iter_mut().zip(tokens).enumerate() {
            let last = inner[line] as usize;
            if text.text().get(last) == Some(&b'}') {
                *token = Token::shredded(token.place().start..last + 1, first + line);
                *cursor = last as u32 + 1;
            } else {
                (*token, left) = (Token::MISSING, left | 1 << line);
            }
        }
        left
    }

    #[inline(always)]
    fn take(
        &mut self,
        parser: &mut Parser,
        text: Lexer<impl Lanes>,
        start: usize,
        depth: usize,
    ) -> Taken {
        let (object, mut expected) = (self.add(1), 0);
        let end = children(
            text,
            start,
            b'}',
            #[inline(always)]
            |at| {
                let (mut position, at) = (expected, text.after_spaces(at));
                let colon = if let Some(member) = self.members.get(expected)
                    && let Some(colon) = member.lead.end(text, at)
                {
                    colon
                } else {
                    std::hint::cold_path();
                    let ((key, colon), tape) = (text.key(at)?, &parser.tape);
                    let text = text.text();
                    position =
                        (self.keys).find(&Json { text, tape }.content(&key), expected + 1)?;
                    colon
                };
                let Part { tokens, shred } = &mut self.members[position].values;
                let slot = Some(&mut tokens[object]).filter(|slot| slot.is_missing())?;
                let (value, end) = shred.value(parser, text, text.after_spaces(colon), depth)?;
                (*slot, expected) = (value, position + 1);
                Some(end)
            },
        )?;
        Some((Token::shredded(start..end, object), end))
    }

    /// Adds objects whose members are all missing, and gives the number of the first.
    #[inline]
    fn add(&mut self, objects: usize) -> usize {
        let first = self.count;
        self.count += objects;
        let room = self.count.next_multiple_of(GROUP);
        if room > first.next_multiple_of(GROUP) {
            for member in &mut self.members {
                member.values.tokens.resize(room, Token::MISSING);
            }
        }
        first
    }

    /// For each key, its value in each of some values of its place.
    pub fn members(&self, values: &[Token]) -> impl Iterator<Item = (Cow<'_, [Token]>, &Shred)> {
        let is_whole = are_all(values, self.count);
        self.members.iter().map(move |member| {
            let Part { tokens, shred } = &member.values;
            let own = |value: &Token| {
                value
                    .number_in_place()
                    .map_or(Token::MISSING, |at| tokens[at])
            };
            match is_whole {
                true => (tokens[..self.count].into(), shred),
                false => (values.iter().map(own).collect(), shred),
            }
        })
    }
}

/// Whether `values` are the `count` that their place took apart, in the order that they came in.
fn are_all(values: &[Token], count: usize) -> bool {
    let is_in_order = |(at, value): (usize, &Token)| value.number_in_place() == Some(at);
    values.len() == count && values.iter().enumerate().all(is_in_order)
}

/// The offsets and the items of some arrays.
pub fn joined<'a>(
    arrays: impl Iterator<Item = &'a [Token]> + Clone,
) -> (OffsetBuffer<i32>, Cow<'a, [Token]>) {
    let offsets = OffsetBuffer::from_lengths(arrays.clone().map(<[_]>::len));
    let mut items = Vec::with_capacity(offsets[offsets.len() - 1] as usize);
    arrays.flatten().for_each(|&token| items.push(token));
    (offsets, items.into())
}
