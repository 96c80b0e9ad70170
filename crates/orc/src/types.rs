//! The type tree, and its flat form in the footer.

use crate::error::{Error, Result, ensure, within};
use crate::proto::{self, TypeKind};

/// The root, which holds the columns, is no level of theirs.
const MAX_DEPTH: usize = 100;
const SPARK_TYPE: &str = "spark.sql.catalyst.type";
const SPARK_NTZ: &str = "timestamp_ntz";

/// An ORC type. Each variant names the Arrow arrays that hold it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    /// `Boolean`.
    Boolean,
    /// `Int8`.
    Byte,
    /// `Int16`.
    Short,
    /// `Int32`.
    Int,
    /// `Int64`.
    Long,
    /// `Float32`.
    Float,
    /// `Float64`.
    Double,
    /// `Utf8`, or `Dictionary<Int32, Utf8>` whose values all batches of a stripe share.
    String,
    /// As [`Type::String`], with a greatest length in characters.
    Varchar(u32),
    /// As [`Type::String`], with a length in characters. Padding is kept as stored.
    Char(u32),
    /// `Binary`.
    Binary,
    /// `Decimal64` up to 18 digits, else `Decimal128`.
    Decimal {
        /// Digits in all, 1 to 38.
        precision: u8,
        /// Digits after the point.
        scale: u8,
    },
    /// `Date32`, in the proleptic calendar.
    Date,
    /// The wall clock as written: `Timestamp(Nanosecond)` if every value of the batch fits,
    /// else seconds as `Decimal128(38, 9)`.
    Timestamp,
    /// An instant in UTC, held as [`Type::Timestamp`] is.
    TimestampInstant,
    /// Spark's `timestamp_ntz`, which is a tagged LONG: `Timestamp(Microsecond)`.
    TimestampNtz,
    /// Spark's `time`, which is a tagged LONG: `Time64(Nanosecond)`.
    Time,
    /// Spark's day-time interval, which is a tagged LONG: `Duration(Microsecond)`.
    Interval,
    /// `List`.
    List(Box<Type>),
    /// `Map`.
    Map(Box<Type>, Box<Type>),
    /// `Struct`.
    Struct(Vec<Field>),
    /// `Struct` of an `Int8` named `tag` and of `field0`, `field1`, ..., null unless chosen.
    Union(Vec<Type>),
}

/// A column, or a member of a struct.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// The name as stored.
    pub name: String,
    /// The type.
    pub ty: Type,
}

impl Type {
    pub(crate) fn children(&self) -> Vec<&Type> {
        match self {
            Self::List(item) => vec![item],
            Self::Map(key, value) => vec![key, value],
            Self::Struct(fields) => fields.iter().map(|field| &field.ty).collect(),
            Self::Union(variants) => variants.iter().collect(),
            _ => Vec::new(),
        }
    }

    pub(crate) fn is_text(&self) -> bool {
        matches!(self, Self::String | Self::Varchar(_) | Self::Char(_))
    }

    /// The nodes of this tree. Each is a column of the file, numbered in pre-order.
    pub(crate) fn column_count(&self) -> usize {
        1 + self
            .children()
            .into_iter()
            .map(Self::column_count)
            .sum::<usize>()
    }

    pub(crate) fn from_footer(types: &[proto::Type]) -> Result<Self> {
        parse(types, &mut 0, 0)
    }

    /// Appends this tree in pre-order.
    pub(crate) fn to_footer(&self, types: &mut Vec<proto::Type>) {
        let id = types.len();
        types.push(self.node());
        for child in self.children() {
            let child_id = types.len() as u32;
            types[id].subtypes.push(child_id);
            child.to_footer(types);
        }
    }

    fn node(&self) -> proto::Type {
        let mut node = proto::Type::default();
        let mut tagged_long = |spark_type: &str| {
            let (key, value) = (Some(SPARK_TYPE.into()), Some(spark_type.into()));
            node.attributes.push(proto::StringPair { key, value });
            TypeKind::Long
        };
        let kind = match self {
            Self::Boolean => TypeKind::Boolean,
            Self::Byte => TypeKind::Byte,
            Self::Short => TypeKind::Short,
            Self::Int => TypeKind::Int,
            Self::Long => TypeKind::Long,
            Self::Float => TypeKind::Float,
            Self::Double => TypeKind::Double,
            Self::String => TypeKind::String,
            Self::Varchar(_) => TypeKind::Varchar,
            Self::Char(_) => TypeKind::Char,
            Self::Binary => TypeKind::Binary,
            Self::Decimal { .. } => TypeKind::Decimal,
            Self::Date => TypeKind::Date,
            Self::Timestamp => TypeKind::Timestamp,
            Self::TimestampInstant => TypeKind::TimestampInstant,
            Self::TimestampNtz => tagged_long(SPARK_NTZ),
            Self::Time => tagged_long("time(6)"),
            Self::Interval => tagged_long("interval day to second"),
            Self::List(_) => TypeKind::List,
            Self::Map(..) => TypeKind::Map,
            Self::Struct(_) => TypeKind::Struct,
            Self::Union(_) => TypeKind::Union,
        };
        node.kind = Some(kind.into());
        match self {
            &Self::Varchar(length) | &Self::Char(length) => node.maximum_length = Some(length),
            &Self::Decimal { precision, scale } => {
                (node.precision, node.scale) = (Some(precision.into()), Some(scale.into()));
            }
            Self::Struct(fields) => {
                node.field_names = fields.iter().map(|field| field.name.clone()).collect();
            }
            _ => {}
        }
        node
    }
}

fn parse(types: &[proto::Type], next: &mut usize, depth: usize) -> Result<Type> {
    within(
        depth.saturating_sub(1) as u64,
        MAX_DEPTH,
        "the nesting of types",
    )?;
    let node = types
        .get(*next)
        .ok_or(Error::Corrupt("a type is missing"))?;
    *next += 1;
    let mut children = Vec::new();
    for &child in &node.subtypes {
        ensure(child as usize == *next, "the types do not form a tree")?;
        children.push(parse(types, next, depth + 1)?);
    }
    let kind = TypeKind::try_from(node.kind())
        .map_err(|_| Error::Unsupported(format!("ORC type number {}", node.kind())))?;
    let spark_type = node.attributes.iter().find(|pair| pair.key() == SPARK_TYPE);
    let spark_type = spark_type.map_or("", |pair| pair.value());
    Ok(match (kind, children.len()) {
        (TypeKind::Boolean, 0) => Type::Boolean,
        (TypeKind::Byte, 0) => Type::Byte,
        (TypeKind::Short, 0) => Type::Short,
        (TypeKind::Int, 0) => Type::Int,
        (TypeKind::Long, 0) => match spark_type.split([' ', '(']).next() {
            Some(SPARK_NTZ) => Type::TimestampNtz,
            Some("time") => Type::Time,
            Some("interval") => Type::Interval,
            _ => Type::Long,
        },
        (TypeKind::Float, 0) => Type::Float,
        (TypeKind::Double, 0) => Type::Double,
        (TypeKind::String, 0) => spark_string(spark_type).unwrap_or(Type::String),
        (TypeKind::Varchar, 0) => Type::Varchar(node.maximum_length()),
        (TypeKind::Char, 0) => Type::Char(node.maximum_length()),
        (TypeKind::Binary | TypeKind::Geometry | TypeKind::Geography, 0) => Type::Binary,
        (TypeKind::Decimal, 0) => decimal(node.precision(), node.scale())?,
        (TypeKind::Date, 0) => Type::Date,
        (TypeKind::Timestamp, 0) => Type::Timestamp,
        (TypeKind::TimestampInstant, 0) => Type::TimestampInstant,
        (TypeKind::List, 1) => Type::List(children.remove(0).into()),
        (TypeKind::Map, 2) => Type::Map(children.remove(0).into(), children.remove(0).into()),
        (TypeKind::Union, 1..=128) => Type::Union(children),
        (TypeKind::Struct, count) if count == node.field_names.len() => {
            let fields = node.field_names.iter().cloned().zip(children);
            Type::Struct(fields.map(|(name, ty)| Field { name, ty }).collect())
        }
        _ => return Err(Error::Corrupt("a type has the wrong number of children")),
    })
}

fn spark_string(spark_type: &str) -> Option<Type> {
    match spark_type.strip_suffix(')')?.split_once('(')? {
        ("char", length) => length.parse().ok().map(Type::Char),
        ("varchar", length) => length.parse().ok().map(Type::Varchar),
        _ => None,
    }
}

fn decimal(precision: u32, scale: u32) -> Result<Type> {
    // Hive 0.11 declared neither. Later Hive reads such a column as decimal(38,18).
    let (precision, scale) = if precision == 0 {
        (38, 18)
    } else {
        (precision, scale)
    };
    ensure(
        precision <= 38 && scale <= precision,
        "a decimal type is out of range",
    )?;
    Ok(Type::Decimal {
        precision: precision as u8,
        scale: scale as u8,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn only(kind: TypeKind, subtypes: Vec<u32>) -> Result<Type> {
        Type::from_footer(&[proto::Type {
            kind: Some(kind.into()),
            subtypes,
            ..Default::default()
        }])
    }

    #[test]
    fn a_decimal_of_hive_0_11_gets_a_precision() {
        assert_eq!(
            only(TypeKind::Decimal, vec![]).unwrap(),
            Type::Decimal {
                precision: 38,
                scale: 18
            }
        );
    }

    #[test]
    fn a_type_that_contains_itself_is_refused() {
        assert!(matches!(
            only(TypeKind::List, vec![0]),
            Err(Error::Corrupt(_))
        ));
    }
}
