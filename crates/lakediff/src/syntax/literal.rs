//! The constants of `VALUES` and `SELECT`.

use super::cursor::{Cursor, Lexeme};
use crate::limits::MAX_NESTING;
use crate::value::Type;
use crate::{Error, Result};

/// A constant as written. It becomes a value only when the type that it goes into is known.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Null,
    Boolean(bool),
    /// The digits, with any sign, point and exponent.
    Number(String),
    String(String),
    Binary(Vec<u8>),
    /// `CAST(… AS type)`, `DATE '…'`, or a number with a suffix such as `L`.
    Typed(Box<Literal>, Type),
    Array(Vec<Literal>),
    Map(Vec<(Literal, Literal)>),
    /// `struct(…)` has no names, and `named_struct(…)` has them all.
    Struct(Vec<(Option<String>, Literal)>),
    /// `current_timestamp()`.
    Now,
    /// `current_date()`.
    Today,
}

/// The letters after a number, and the type that they give it.
const SUFFIXES: [(&str, Option<Type>); 7] = [
    ("bd", None),
    ("y", Some(Type::TinyInt)),
    ("s", Some(Type::SmallInt)),
    ("l", Some(Type::BigInt)),
    ("f", Some(Type::Float)),
    ("d", Some(Type::Double)),
    ("", None),
];

impl Cursor<'_> {
    /// The next constant, if one is next.
    pub(super) fn literal(&mut self) -> Result<Option<Literal>> {
        self.literal_at(0)
    }

    pub(super) fn expect_literal(&mut self, depth: usize) -> Result<Literal> {
        let literal = self.literal_at(depth)?;
        literal.ok_or_else(|| self.expected("a constant, such as 1, 'text' or NULL"))
    }

    fn literal_at(&mut self, depth: usize) -> Result<Option<Literal>> {
        if depth > MAX_NESTING {
            let message = format!("values are nested more than {MAX_NESTING} deep");
            return Err(self.locate(Error::unsupported(message)));
        }
        let inner = |cursor: &mut Self| cursor.expect_literal(depth + 1);
        let entry = |cursor: &mut Self| {
            let key = inner(cursor)?;
            cursor.expect(",")?;
            Ok((key, inner(cursor)?))
        };
        Ok(Some(if let Some(text) = self.eat_string() {
            Literal::String(text)
        } else if let Some(number) = self.number_literal() {
            number
        } else if let Lexeme::Hex(digits) = self.peek(0).0 {
            let bytes = hex(digits).ok_or_else(|| self.expected("pairs of hexadecimal digits"))?;
            self.advance();
            Literal::Binary(bytes)
        } else if self.eat("NULL") {
            Literal::Null
        } else if self.sees("TRUE") || self.sees("FALSE") {
            Literal::Boolean(self.advance().eq_ignore_ascii_case("TRUE"))
        } else if self.eat("CURRENT_TIMESTAMP ( )")
            || self.eat("CURRENT_TIMESTAMP")
            || self.eat("NOW ( )")
        {
            Literal::Now
        } else if self.eat("CURRENT_DATE ( )") || self.eat("CURRENT_DATE") {
            Literal::Today
        } else if self.eat("CAST (") {
            let literal = inner(self)?;
            self.expect("AS")?;
            let ty = self.data_type()?;
            self.expect(")")?;
            Literal::Typed(literal.into(), ty)
        } else if self.sees("ARRAY (") {
            Literal::Array(self.arguments(inner)?)
        } else if self.sees("MAP (") {
            Literal::Map(self.arguments(entry)?)
        } else if self.sees("STRUCT (") {
            Literal::Struct(self.arguments(|cursor| Ok((None, inner(cursor)?)))?)
        } else if self.sees("NAMED_STRUCT (") {
            Literal::Struct(self.arguments(|cursor| {
                let name = cursor.string()?;
                cursor.expect(",")?;
                Ok((Some(name), inner(cursor)?))
            })?)
        } else if self.sees_typed_string() {
            let ty = self.data_type()?;
            Literal::Typed(Literal::String(self.string()?).into(), ty)
        } else {
            return Ok(None);
        }))
    }

    fn sees_typed_string(&self) -> bool {
        let types = [
            "DATE",
            "TIME",
            "TIMESTAMP",
            "TIMESTAMP_NTZ",
            "TIMESTAMP_LTZ",
        ];
        matches!(self.peek(1).0, Lexeme::String(_)) && types.into_iter().any(|ty| self.sees(ty))
    }

    /// Passes a function's name, and reads its arguments.
    fn arguments<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.advance();
        match self.eat("( )") {
            true => Ok(Vec::new()),
            false => self.group(item),
        }
    }

    fn number_literal(&mut self) -> Option<Literal> {
        let signed = self.sees("-") || self.sees("+");
        let (Lexeme::Word, word) = self.peek(signed.into()) else {
            return None;
        };
        if !word.starts_with(|ch: char| ch.is_ascii_digit() || ch == '.') {
            return None;
        }
        let word = word.to_ascii_lowercase();
        let (digits, ty) = SUFFIXES.into_iter().find_map(|(suffix, ty)| {
            let digits = word.strip_suffix(suffix)?;
            digits.parse::<f64>().is_ok().then_some((digits, ty))
        })?;
        let sign = if signed && self.advance() == "-" {
            "-"
        } else {
            ""
        };
        self.advance();
        let number = Literal::Number(format!("{sign}{digits}"));
        Some(match ty {
            Some(ty) => Literal::Typed(number.into(), ty),
            None => number,
        })
    }
}

fn hex(digits: &str) -> Option<Vec<u8>> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let byte = |pair: &[u8]| Some((digit(&pair[0])? << 4 | digit(pair.get(1)?)?) as u8);
    digits.as_bytes().chunks(2).map(byte).collect()
}
