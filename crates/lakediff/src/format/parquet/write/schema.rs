//! Chooses the physical type of each leaf, and builds the file's schema.

use std::sync::Arc;

use arrow_schema::TimeUnit;
use parquet::basic::{self, LogicalType, Repetition, Type as Physical};
use parquet::schema::types::{Type as Node, TypePtr};

use crate::format::parquet::{Layout, Timestamps};
use crate::value::{Clock, Field, Type};
use crate::{Context, Error, Result};

/// How the values of a leaf are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stored {
    Boolean,
    Int32,
    Int64,
    Float,
    Double,
    /// A 64-bit count of this unit.
    Count(TimeUnit),
    Int96,
    /// A big-endian number of this many bytes.
    Digits(usize),
    Bytes,
}

impl Stored {
    /// `leaf` is not nested.
    pub fn of(leaf: &Type, layout: Layout) -> Self {
        let times = |timestamps| match timestamps {
            Timestamps::Millis => Self::Count(TimeUnit::Millisecond),
            Timestamps::Micros => Self::Count(TimeUnit::Microsecond),
            Timestamps::Nanos => Self::Count(TimeUnit::Nanosecond),
            Timestamps::Int96 => Self::Int96,
        };
        match leaf {
            Type::Boolean => Self::Boolean,
            Type::Null | Type::TinyInt | Type::SmallInt | Type::Int | Type::Date => Self::Int32,
            Type::BigInt => Self::Int64,
            Type::Float => Self::Float,
            Type::Double => Self::Double,
            Type::Decimal {
                precision: ..=9, ..
            } if layout.integer_decimals => Self::Int32,
            Type::Decimal {
                precision: ..=18, ..
            } if layout.integer_decimals => Self::Int64,
            Type::Decimal { precision, .. } => {
                let bits = 10u128.pow((*precision).into()).ilog2() + 2;
                Self::Digits(bits.div_ceil(8) as usize)
            }
            Type::Timestamp(Clock::Ntz) => times(layout.wall_clocks),
            Type::Timestamp(_) => times(layout.instants),
            Type::Time => times(
                layout
                    .wall_clocks
                    .clamp(Timestamps::Micros, Timestamps::Nanos),
            ),
            // Spark's form is the only one that other engines know.
            Type::Interval => times(Timestamps::Micros),
            _ => Self::Bytes,
        }
    }

    /// The bytes of one value in a plain page, where all have the same number.
    pub fn width(self) -> Option<usize> {
        match self {
            Self::Int32 | Self::Float => Some(4),
            Self::Int64 | Self::Double | Self::Count(_) => Some(8),
            Self::Int96 => Some(12),
            Self::Digits(width) => Some(width),
            Self::Boolean => Some(1),
            Self::Bytes => None,
        }
    }
}

/// The root of the schema, and how each of its leaves is stored.
pub fn build(columns: &[Field], layout: Layout) -> Result<(TypePtr, Vec<Stored>)> {
    let mut builder = Builder {
        layout,
        leaves: Vec::new(),
    };
    let root = Node::group_type_builder("schema")
        .with_fields(builder.fields(columns)?)
        .build()?;
    Ok((Arc::new(root), builder.leaves))
}

struct Builder {
    layout: Layout,
    leaves: Vec<Stored>,
}

impl Builder {
    fn fields(&mut self, fields: &[Field]) -> Result<Vec<TypePtr>> {
        if fields.is_empty() {
            return Err(Error::unsupported(
                "Parquet cannot store a row or struct with no fields",
            ));
        }
        let node = |Field { name, ty }: &Field| {
            self.node(name, ty, Repetition::OPTIONAL)
                .at(format_args!("column {name}"))
        };
        fields.iter().map(node).collect()
    }

    fn node(&mut self, name: &str, ty: &Type, repetition: Repetition) -> Result<TypePtr> {
        let group = |name, repetition, logical, fields| {
            let builder = Node::group_type_builder(name).with_repetition(repetition);
            builder
                .with_logical_type(logical)
                .with_fields(fields)
                .build()
                .map(Arc::new)
        };
        Ok(match ty {
            Type::Array(item) => {
                let list = group(
                    "list",
                    Repetition::REPEATED,
                    None,
                    vec![self.node("element", item, Repetition::OPTIONAL)?],
                )?;
                group(name, repetition, Some(LogicalType::List), vec![list])?
            }
            Type::Map(key, value) => {
                let pair = vec![
                    self.node("key", key, Repetition::REQUIRED)?,
                    self.node("value", value, Repetition::OPTIONAL)?,
                ];
                let entries = group("key_value", Repetition::REPEATED, None, pair)?;
                group(name, repetition, Some(LogicalType::Map), vec![entries])?
            }
            Type::Struct(fields) => group(name, repetition, None, self.fields(fields)?)?,
            _ => Arc::new(self.leaf(name, ty, repetition)?),
        })
    }

    fn leaf(&mut self, name: &str, ty: &Type, repetition: Repetition) -> Result<Node> {
        let stored = Stored::of(ty, self.layout);
        self.leaves.push(stored);
        let physical = match stored {
            Stored::Boolean => Physical::BOOLEAN,
            Stored::Int32 => Physical::INT32,
            Stored::Int64 | Stored::Count(_) => Physical::INT64,
            Stored::Float => Physical::FLOAT,
            Stored::Double => Physical::DOUBLE,
            Stored::Int96 => Physical::INT96,
            Stored::Digits(_) => Physical::FIXED_LEN_BYTE_ARRAY,
            Stored::Bytes => Physical::BYTE_ARRAY,
        };
        let mut builder = Node::primitive_type_builder(name, physical).with_repetition(repetition);
        if let Stored::Digits(width) = stored {
            builder = builder.with_length(width as i32);
        }
        let unit = |unit| match unit {
            TimeUnit::Nanosecond => basic::TimeUnit::NANOS,
            TimeUnit::Microsecond => basic::TimeUnit::MICROS,
            _ => basic::TimeUnit::MILLIS,
        };
        let logical = match (ty, stored) {
            (Type::Null, _) => Some(LogicalType::Unknown),
            (Type::TinyInt, _) => Some(LogicalType::integer(8, true)),
            (Type::SmallInt, _) => Some(LogicalType::integer(16, true)),
            (Type::Date, _) => Some(LogicalType::Date),
            (&Type::Decimal { precision, scale }, _) => {
                builder = builder
                    .with_precision(precision.into())
                    .with_scale(scale.into());
                Some(LogicalType::decimal(scale.into(), precision.into()))
            }
            (Type::Timestamp(clock), Stored::Count(of)) => {
                Some(LogicalType::timestamp(*clock != Clock::Ntz, unit(of)))
            }
            (Type::Time, Stored::Count(of)) => Some(LogicalType::time(false, unit(of))),
            _ => ty.is_string().then_some(LogicalType::String),
        };
        Ok(builder.with_logical_type(logical).build()?)
    }
}
