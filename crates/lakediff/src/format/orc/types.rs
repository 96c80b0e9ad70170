//! ORC's types and ours.

use lakediff_orc as orc;

use crate::value::{Clock, Field, Type};

pub fn field_from_orc(field: &orc::Field) -> Field {
    Field::new(&field.name, from_orc(&field.ty))
}

fn from_orc(ty: &orc::Type) -> Type {
    match ty {
        orc::Type::Boolean => Type::Boolean,
        orc::Type::Byte => Type::TinyInt,
        orc::Type::Short => Type::SmallInt,
        orc::Type::Int => Type::Int,
        orc::Type::Long => Type::BigInt,
        orc::Type::Float => Type::Float,
        orc::Type::Double => Type::Double,
        orc::Type::String => Type::String,
        &orc::Type::Varchar(length) => Type::Varchar(length),
        &orc::Type::Char(length) => Type::Char(length),
        orc::Type::Binary => Type::Binary,
        &orc::Type::Decimal { precision, scale } => Type::Decimal { precision, scale },
        orc::Type::Date => Type::Date,
        orc::Type::Timestamp => Type::Timestamp(Clock::Wall),
        orc::Type::TimestampInstant => Type::Timestamp(Clock::Instant),
        orc::Type::TimestampNtz => Type::Timestamp(Clock::Ntz),
        orc::Type::Time => Type::Time,
        orc::Type::Interval => Type::Interval,
        orc::Type::List(item) => Type::Array(from_orc(item).into()),
        orc::Type::Map(key, value) => Type::Map(from_orc(key).into(), from_orc(value).into()),
        orc::Type::Struct(fields) => Type::Struct(fields.iter().map(field_from_orc).collect()),
        orc::Type::Union(variants) => Type::union(variants.iter().map(from_orc)),
    }
}

pub fn field_to_orc(field: &Field) -> orc::Field {
    orc::Field {
        name: field.name.clone(),
        ty: to_orc(&field.ty),
    }
}

pub fn to_orc(ty: &Type) -> orc::Type {
    match ty {
        Type::Boolean => orc::Type::Boolean,
        Type::TinyInt => orc::Type::Byte,
        Type::SmallInt => orc::Type::Short,
        Type::Int => orc::Type::Int,
        Type::BigInt => orc::Type::Long,
        Type::Float => orc::Type::Float,
        Type::Double => orc::Type::Double,
        Type::Null | Type::String | Type::Text(_) => orc::Type::String,
        &Type::Varchar(length) => orc::Type::Varchar(length),
        &Type::Char(length) => orc::Type::Char(length),
        Type::Binary => orc::Type::Binary,
        &Type::Decimal { precision, scale } => orc::Type::Decimal { precision, scale },
        Type::Date => orc::Type::Date,
        // Hive 2's serde cannot open a file with ORC's type for instants.
        Type::Timestamp(Clock::Wall | Clock::Instant) => orc::Type::Timestamp,
        Type::Timestamp(Clock::Ntz) => orc::Type::TimestampNtz,
        Type::Time => orc::Type::Time,
        Type::Interval => orc::Type::Interval,
        Type::Array(item) => orc::Type::List(to_orc(item).into()),
        Type::Map(key, value) => orc::Type::Map(to_orc(key).into(), to_orc(value).into()),
        Type::Struct(fields) => orc::Type::Struct(fields.iter().map(field_to_orc).collect()),
    }
}

/// The type that a column of type `ty` has when it is read back.
pub fn as_kept(ty: &Type) -> Type {
    from_orc(&to_orc(ty))
}
