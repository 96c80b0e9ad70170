//! Turns the constants of a statement into values, with nothing rounded or cut.

use crate::syntax::Literal;
use crate::value::{Clock, Field, Spelling, Type, Value, Zone, find_name, widen};
use crate::{Error, Result};

/// The moment and the time zone of one statement.
pub(super) struct Constants<'a> {
    /// Nanoseconds since 1970, in whole microseconds as in Spark.
    now: i128,
    zone: &'a Zone,
}

impl<'a> Constants<'a> {
    pub fn new(zone: &'a Zone) -> Self {
        Self {
            now: i128::from(jiff::Timestamp::now().as_microsecond()) * 1000,
            zone,
        }
    }

    /// A constant as a value of the column that it goes into.
    pub fn value(&self, literal: &Literal, ty: &Type) -> Result<Value> {
        let all = |items: &[Literal], ty| {
            items
                .iter()
                .map(|item| self.value(item, ty))
                .collect::<Result<_>>()
        };
        let convert = |value: Value, from: &Type| value.convert(from, ty, self.zone);
        match (literal, ty) {
            (Literal::Null, _) => Ok(Value::Null),
            (Literal::Number(text) | Literal::String(text), _) => self.parse(text, ty),
            (Literal::Boolean(value), _) => convert(Value::Boolean(*value), &Type::Boolean),
            (Literal::Binary(bytes), _) => convert(Value::Binary(bytes.clone()), &Type::Binary),
            (Literal::Now, _) => {
                convert(Value::Timestamp(self.now), &Type::Timestamp(Clock::Instant))
            }
            (Literal::Today, _) => {
                let days = self.zone.to_wall(self.now).div_euclid(86_400_000_000_000);
                convert(Value::Date(days as i32), &Type::Date)
            }
            (Literal::Typed(inner, own), _) if own.same_as(ty) => self.value(inner, ty),
            (Literal::Typed(inner, own), _) => convert(self.value(inner, own)?, own),
            (Literal::Array(items), Type::Array(item)) => all(items, item).map(Value::Array),
            (Literal::Map(entries), Type::Map(key, value)) => self.map(entries, key, value),
            (Literal::Struct(members), Type::Struct(fields)) => self.fields(members, fields),
            _ => Err(Error::data(format_args!(
                "{} does not fit {ty}",
                type_of(literal)?
            ))),
        }
    }

    fn parse(&self, text: &str, ty: &Type) -> Result<Value> {
        let cause = match Value::parse(text, ty, &Spelling::POINT, self.zone) {
            Ok(Value::Null) => "write NULL, without quotes, for no value".to_owned(),
            Ok(value) => return Ok(value),
            Err(unfit) => unfit.to_string(),
        };
        Err(Error::data(format_args!(
            "'{text:.60}' does not fit {ty}: {cause}"
        )))
    }

    fn map(
        &self,
        entries: &[(Literal, Literal)],
        key_type: &Type,
        value_type: &Type,
    ) -> Result<Value> {
        let mut pairs: Vec<(Value, Value)> = Vec::new();
        for (key, value) in entries {
            let key = self.value(key, key_type)?;
            if key == Value::Null || pairs.iter().any(|(earlier, _)| *earlier == key) {
                let key = key.text(key_type);
                return Err(Error::data(format_args!(
                    "a map's keys are distinct and not NULL, but one is {key}"
                )));
            }
            pairs.push((key, self.value(value, value_type)?));
        }
        Ok(Value::Map(pairs))
    }

    /// Named members go by name, and the others by position.
    fn fields(&self, members: &[(Option<String>, Literal)], fields: &[Field]) -> Result<Value> {
        let mismatch = || {
            let ty = Type::Struct(fields.to_vec());
            Error::data(format_args!(
                "the struct needs each field of {ty}, once, and no other"
            ))
        };
        let mut values = vec![None; fields.len()];
        for (position, (name, literal)) in members.iter().enumerate() {
            let at = name
                .as_ref()
                .map_or(Some(position), |name| find_name(fields, name));
            let at = at
                .filter(|at| values.get(*at) == Some(&None))
                .ok_or_else(mismatch)?;
            values[at] = Some(self.value(literal, &fields[at].ty)?);
        }
        values
            .into_iter()
            .collect::<Option<_>>()
            .map(Value::Struct)
            .ok_or_else(mismatch)
    }
}

/// The type of a constant that goes into no column, as Spark gives it.
pub(super) fn type_of(literal: &Literal) -> Result<Type> {
    Ok(match literal {
        Literal::Null => Type::Null,
        Literal::Boolean(_) => Type::Boolean,
        Literal::Number(digits) => number_type(digits),
        Literal::String(_) => Type::String,
        Literal::Binary(_) => Type::Binary,
        Literal::Typed(_, ty) => ty.clone(),
        Literal::Now => Type::Timestamp(Clock::Instant),
        Literal::Today => Type::Date,
        Literal::Array(items) => Type::Array(common_type(items.iter())?),
        Literal::Map(entries) => Type::Map(
            common_type(entries.iter().map(|(key, _)| key))?,
            common_type(entries.iter().map(|(_, value)| value))?,
        ),
        Literal::Struct(members) => {
            let field = |(at, (name, literal)): (usize, &(Option<String>, Literal))| {
                let name = name.clone().unwrap_or_else(|| format!("col{}", at + 1));
                Ok(Field::new(name, type_of(literal)?))
            };
            Type::Struct(
                members
                    .iter()
                    .enumerate()
                    .map(field)
                    .collect::<Result<_>>()?,
            )
        }
    })
}

fn common_type<'a>(mut literals: impl Iterator<Item = &'a Literal>) -> Result<Box<Type>> {
    literals.try_fold(Type::Null.into(), |common: Box<Type>, literal| {
        let ty = type_of(literal)?;
        let mixed = || {
            Error::usage(format_args!(
                "no type holds both {common} and {ty}; CAST one of them"
            ))
        };
        widen(&common, &ty).map(Box::new).ok_or_else(mixed)
    })
}

fn number_type(digits: &str) -> Type {
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let precision = (whole.trim_start_matches(['-', '0']).len() + fraction.len()).max(1);
    if digits.parse::<i32>().is_ok() {
        Type::Int
    } else if digits.parse::<i64>().is_ok() {
        Type::BigInt
    } else if digits.contains('e') || precision > 38 {
        Type::Double
    } else {
        Type::Decimal {
            precision: precision as u8,
            scale: fraction.len() as u8,
        }
    }
}
