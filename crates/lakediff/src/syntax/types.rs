//! Type names, as Hive, Spark and the metastore write them.

use super::cursor::{Cursor, Lexeme};
use crate::limits::{MAX_NESTING, too_deep};
use crate::value::{Clock, Field, Type, check_type};
use crate::{Error, Result};

/// Reads a type such as `decimal(12,2)` or `array<struct<a:int>>`.
///
/// A `uniontype` is the struct that Hive's own tools turn it into: `tag`, `field0`, `field1`, ….
///
/// ```
/// let ty = lakediff::syntax::parse_type("MAP<STRING, ARRAY<LONG>>")?;
/// assert_eq!(ty.to_string(), "map<string,array<bigint>>");
/// # Ok::<(), lakediff::Error>(())
/// ```
pub fn parse_type(text: &str) -> Result<Type> {
    let parse = || {
        let mut cursor = Cursor::new(text)?;
        let ty = cursor.data_type()?;
        cursor.finish()?;
        check_type(&ty).map(|()| ty)
    };
    parse().map_err(|error| error.at(format_args!("type `{text:.80}`")))
}

impl Cursor<'_> {
    pub(super) fn data_type(&mut self) -> Result<Type> {
        self.type_at(0)
    }

    fn type_at(&mut self, depth: usize) -> Result<Type> {
        if depth > MAX_NESTING {
            return Err(self.locate(too_deep()));
        }
        let inner = |cursor: &mut Self| cursor.type_at(depth + 1);
        let ty = if self.eat("array <") {
            Type::Array(inner(self)?.into())
        } else if self.eat("map <") {
            let key = inner(self)?;
            self.expect(",")?;
            Type::Map(key.into(), inner(self)?.into())
        } else if self.eat("struct <") {
            Type::Struct(match self.sees(">") {
                true => Vec::new(),
                false => self.list(|cursor| cursor.struct_field(depth + 1))?,
            })
        } else if self.eat("uniontype <") {
            Type::union(self.list(inner)?)
        } else {
            return self.flat_type();
        };
        self.expect(">").map(|()| ty)
    }

    fn struct_field(&mut self, depth: usize) -> Result<Field> {
        // The metastore keeps `struct<first name:string>` with no backticks.
        let mut ahead = (0..).map(|ahead| self.peek(ahead).1);
        let stop = ahead.find(|text| matches!(*text, ":" | "," | "<" | ">" | ""));
        let name = match self.peek(0).0 {
            Lexeme::Word | Lexeme::Symbol(_) if stop == Some(":") => self.text_until(&[":"]).into(),
            _ => self.name()?,
        };
        self.eat(":");
        let ty = self.type_at(depth)?;
        if self.eat("not null") {
            self.remarks.push("NOT NULL inside a struct");
        }
        if self.eat("comment") {
            self.string()?;
        }
        Ok(Field::new(name, ty))
    }

    fn flat_type(&mut self) -> Result<Type> {
        // A longer phrase comes before the phrase that it starts with.
        const NAMES: [(&str, Type); 26] = [
            ("string", Type::String),
            ("int", Type::Int),
            ("bigint", Type::BigInt),
            ("double precision", Type::Double),
            ("double", Type::Double),
            ("boolean", Type::Boolean),
            ("date", Type::Date),
            (
                "timestamp with local time zone",
                Type::Timestamp(Clock::Instant),
            ),
            ("timestamp without time zone", Type::Timestamp(Clock::Ntz)),
            ("timestamp", Type::Timestamp(Clock::Wall)),
            ("timestamp_ltz", Type::Timestamp(Clock::Instant)),
            ("timestamplocaltz", Type::Timestamp(Clock::Instant)),
            ("timestamp_ntz", Type::Timestamp(Clock::Ntz)),
            ("tinyint", Type::TinyInt),
            ("byte", Type::TinyInt),
            ("smallint", Type::SmallInt),
            ("short", Type::SmallInt),
            ("integer", Type::Int),
            ("long", Type::BigInt),
            ("float", Type::Float),
            ("real", Type::Float),
            ("binary", Type::Binary),
            ("time without time zone", Type::Time),
            ("time", Type::Time),
            ("interval_day_time", Type::Interval),
            ("void", Type::Null),
        ];
        if let Some((_, ty)) = NAMES.into_iter().find(|(name, _)| self.eat(name)) {
            // Times are kept to the nanosecond, whatever precision is declared.
            if matches!(ty, Type::Time | Type::Timestamp(_)) && self.eat("(") {
                self.number::<u8>()?;
                self.expect(")")?;
            }
            Ok(ty)
        } else if self.eat("decimal") || self.eat("numeric") || self.eat("dec") {
            self.decimal()
        } else if self.eat("varchar") {
            self.length().map(Type::Varchar)
        } else if self.eat("char") || self.eat("character") {
            self.length().map(Type::Char)
        } else if self.eat("interval") {
            self.interval()
        } else {
            Err(self.expected("a type, such as INT, STRING, DECIMAL(12,2) or ARRAY<DATE>"))
        }
    }

    fn decimal(&mut self) -> Result<Type> {
        let (mut precision, mut scale) = (10, 0);
        if self.eat("(") {
            precision = self.number()?;
            if self.eat(",") {
                scale = self.number()?;
            }
            if !(1..=38).contains(&precision) || scale > precision {
                let message = "a decimal has 1 to 38 digits, and its scale is at most that many";
                return Err(self.locate(Error::usage(message)));
            }
            self.expect(")")?;
        }
        Ok(Type::Decimal { precision, scale })
    }

    fn length(&mut self) -> Result<u32> {
        if !self.eat("(") {
            return Err(self.expected("a length in parentheses"));
        }
        let length = self.number()?;
        self.expect(")").map(|()| length)
    }

    fn interval(&mut self) -> Result<Type> {
        let unit = |cursor: &mut Self| {
            let units = ["day", "hour", "minute", "second"];
            match units.into_iter().any(|unit| cursor.eat(unit)) {
                true => Ok(()),
                false => Err(cursor.expected("DAY, HOUR, MINUTE or SECOND")),
            }
        };
        // Spark stores a span of years and months as an INT that counts the months.
        if self.eat("year to month") || self.eat("year") || self.eat("month") {
            return Ok(Type::Int);
        }
        unit(self)?;
        if self.eat("to") {
            unit(self)?;
        }
        Ok(Type::Interval)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_reads_and_prints_back() {
        for (text, printed) in [
            ("LONG", "bigint"),
            ("Double Precision", "double"),
            ("decimal", "decimal(10,0)"),
            ("NUMERIC(5)", "decimal(5,0)"),
            ("dec( 38 , 38 )", "decimal(38,38)"),
            ("character(3)", "char(3)"),
            ("timestamp with local time zone", "timestamp"),
            ("timestamp_ntz", "timestamp_ntz"),
            ("time(6)", "time"),
            ("interval hour to minute", "interval day to second"),
            ("struct<>", "struct<>"),
            ("struct<a.1b:int>", "struct<`a.1b`:int>"),
            ("array<array<array<void>>>", "array<array<array<void>>>"),
            (
                "STRUCT<a INT NOT NULL, b: DATE COMMENT 'x:y'>",
                "struct<a:int,b:date>",
            ),
            ("struct<a struct<b:int>>", "struct<a:struct<b:int>>"),
            (
                "struct<`a``b`:int,_c:int,1:int,2d:int>",
                "struct<`a``b`:int,_c:int,1:int,2d:int>",
            ),
            (
                "struct<@id:int,a b:int,a.b:int,金额:int,acct#:int>",
                "struct<`@id`:int,`a b`:int,`a.b`:int,`金额`:int,`acct#`:int>",
            ),
            (
                "uniontype<int,string>",
                "struct<tag:tinyint,field0:int,field1:string>",
            ),
        ] {
            assert_eq!(parse_type(text).unwrap().to_string(), printed);
            assert_eq!(parse_type(printed).unwrap().to_string(), printed);
        }
    }

    #[test]
    fn a_bad_type_says_what_is_wrong() {
        let deep = "array<".repeat(100_000);
        for (text, cause) in [
            ("", "found the end"),
            ("text", "expected a type"),
            ("int int", "expected the end"),
            ("varchar", "a length"),
            ("decimal(39,0)", "1 to 38"),
            ("decimal(2,3)", "scale"),
            ("map<int>", "expected `,`"),
            (&deep, "limit of 100"),
        ] {
            let error = parse_type(text).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
