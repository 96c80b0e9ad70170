//! A place in a text's tokens, for the grammars to read from.

use std::fmt::Display;
use std::ops::Range;
use std::str::FromStr;

use sqlparser::tokenizer::{Location, Token};

use super::HiveSql;
use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Lexeme {
    /// A keyword, a bare name or a number. Its spelling is in the text.
    Word,
    /// A name in backticks.
    Quoted(String),
    String(String),
    /// The digits of `X'00ff'`.
    Hex(String),
    /// Operators come one character at a time, since `>>` may close two types.
    Symbol(char),
    End,
}

pub(super) struct Cursor<'a> {
    text: &'a str,
    /// Ends with [`Lexeme::End`], which is never passed.
    lexemes: Vec<(Lexeme, Range<usize>, Location)>,
    next: usize,
    /// The clauses passed so far that no table would keep. See [`CreateTable::remarks`](super::CreateTable::remarks).
    pub remarks: Vec<&'static str>,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let mut offset_of = offsets(text);
        let mut lexemes: Vec<(_, Range<usize>, _)> = Vec::new();
        let mut end = Location::new(1, 1);
        for token in HiveSql::tokens(text)? {
            let place = token.span.start;
            end = token.span.end;
            let range = offset_of(place)..offset_of(end);
            let lexeme = match token.token {
                Token::Whitespace(_) => continue,
                Token::Word(word) if word.quote_style.is_some() => Lexeme::Quoted(word.value),
                Token::Word(_) | Token::Number(..) => Lexeme::Word,
                Token::SingleQuotedString(string) => Lexeme::String(string),
                Token::HexStringLiteral(digits) => Lexeme::Hex(digits),
                _ => {
                    for (at, ch) in text[range.clone()].char_indices() {
                        let start = range.start + at;
                        lexemes.push((Lexeme::Symbol(ch), start..start + ch.len_utf8(), place));
                    }
                    continue;
                }
            };
            match (lexemes.last_mut(), &lexeme) {
                // The tokenizer parts `1e3D` from its suffix.
                (Some((Lexeme::Word, last, _)), Lexeme::Word) if last.end == range.start => {
                    last.end = range.end
                }
                _ => lexemes.push((lexeme, range, place)),
            }
        }
        lexemes.push((Lexeme::End, text.len()..text.len(), end));
        Ok(Self {
            text,
            lexemes,
            next: 0,
            remarks: Vec::new(),
        })
    }

    /// The lexeme that is `ahead` places past the next one, and its spelling.
    pub fn peek(&self, ahead: usize) -> (&Lexeme, &'a str) {
        let (lexeme, range, _) = &self.lexemes[(self.next + ahead).min(self.lexemes.len() - 1)];
        (lexeme, &self.text[range.clone()])
    }

    /// Passes the next lexeme, and gives its spelling.
    pub fn advance(&mut self) -> &'a str {
        let (_, spelling) = self.peek(0);
        self.next = (self.next + 1).min(self.lexemes.len() - 1);
        spelling
    }

    /// Whether `phrase` is next: keywords and symbols, in any case, with spaces between them.
    pub fn sees(&self, phrase: &str) -> bool {
        let mut words = phrase.split(' ').enumerate();
        words.all(|(ahead, word)| self.peek(ahead).1.eq_ignore_ascii_case(word))
    }

    /// Passes `phrase` if it is next.
    pub fn eat(&mut self, phrase: &str) -> bool {
        let seen = self.sees(phrase);
        if seen {
            self.next += phrase.split(' ').count();
        }
        seen
    }

    pub fn expect(&mut self, phrase: &str) -> Result<()> {
        match self.eat(phrase) {
            true => Ok(()),
            false => Err(self.expected(format_args!("`{phrase}`"))),
        }
    }

    pub fn at_end(&self) -> bool {
        *self.peek(0).0 == Lexeme::End
    }

    pub fn finish(&self) -> Result<()> {
        match self.at_end() {
            true => Ok(()),
            false => Err(self.expected("the end")),
        }
    }

    pub fn name(&mut self) -> Result<String> {
        let name = match self.peek(0) {
            (Lexeme::Word, spelling) => spelling.to_owned(),
            (Lexeme::Quoted(name), _) => name.clone(),
            _ => return Err(self.expected("a name")),
        };
        self.advance();
        Ok(name)
    }

    /// A name such as `sales.orders`, without its backticks.
    pub fn dotted_name(&mut self) -> Result<String> {
        let mut name = self.name()?;
        while self.eat(".") {
            name = format!("{name}.{}", self.name()?);
        }
        Ok(name)
    }

    /// Passes a string if one is next.
    pub fn eat_string(&mut self) -> Option<String> {
        let Lexeme::String(string) = self.peek(0).0 else {
            return None;
        };
        let string = string.clone();
        self.advance();
        Some(string)
    }

    pub fn string(&mut self) -> Result<String> {
        self.eat_string()
            .ok_or_else(|| self.expected("a string in quotes"))
    }

    pub fn number<T: FromStr>(&mut self) -> Result<T> {
        let number = self.peek(0).1.parse();
        let number = number.map_err(|_| self.expected("a whole number in range"))?;
        self.advance();
        Ok(number)
    }

    /// One or more items with commas between them.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A [`list`](Self::list) in parentheses.
    pub fn group<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect("(")?;
        let items = self.list(item)?;
        self.expect(")")?;
        Ok(items)
    }

    /// The text from here up to the first of `stops` outside parentheses, or to the end.
    pub fn text_until(&mut self, stops: &[&str]) -> &'a str {
        let start = self.lexemes[self.next].1.start;
        let (mut end, mut depth) = (start, 0);
        while !self.at_end() && (depth > 0 || !stops.iter().any(|stop| self.sees(stop))) {
            depth += i32::from(self.sees("(")) - i32::from(self.sees(")"));
            end = self.lexemes[self.next].1.end;
            self.next += 1;
        }
        &self.text[start..end]
    }

    /// The error for a next lexeme that is not `what`.
    pub fn expected(&self, what: impl Display) -> Error {
        let found = match self.peek(0) {
            (Lexeme::End, _) => "the end".to_owned(),
            (_, spelling) => format!("`{spelling:.40}`"),
        };
        self.locate(Error::usage(format_args!("expected {what}, found {found}")))
    }

    /// The line of the next lexeme, from 1.
    pub fn line(&self) -> u64 {
        self.lexemes[self.next].2.line
    }

    /// Puts the line and column of the next lexeme before an error.
    pub fn locate(&self, error: Error) -> Error {
        let Location { line, column } = self.lexemes[self.next].2;
        error.at(format_args!("line {line}, column {column}"))
    }
}

/// Turns the tokenizer's rising lines and columns into byte offsets, in one pass over the text.
fn offsets(text: &str) -> impl FnMut(Location) -> usize {
    let mut rest = text.chars();
    let mut here = Location::new(1, 1);
    move |wanted| {
        while here < wanted {
            here = match rest.next() {
                Some('\n') => Location::new(here.line + 1, 1),
                Some(_) => Location::new(here.line, here.column + 1),
                None => break,
            };
        }
        text.len() - rest.as_str().len()
    }
}
