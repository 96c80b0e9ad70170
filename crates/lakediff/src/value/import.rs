//! Takes in any Arrow array, as a form that its [`Type`] admits.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, DictionaryArray, Int8Array, NullArray, UnionArray};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{DataType, IntervalUnit, TimeUnit};
use arrow_select::take::take;
use arrow_select::union_extract::union_extract_by_id;

use super::forms::{list_of, map_of, own_items, relabel, struct_of};
use super::{Clock, Field, Schema, Type, check_columns, civil};
use crate::{Context, Error, Result};

impl Schema {
    /// The columns of an Arrow schema.
    pub fn from_arrow(schema: &arrow_schema::Schema) -> Result<Self> {
        let fields = fields_from_arrow(schema.fields())?;
        check_columns(&fields)?;
        Ok(Self::new(fields))
    }
}

fn fields_from_arrow(fields: &arrow_schema::Fields) -> Result<Vec<Field>> {
    let field = |field: &arrow_schema::FieldRef| {
        let ty = Type::from_arrow(field.data_type()).at(format_args!("column {}", field.name()))?;
        Ok(Field::new(field.name(), ty))
    };
    fields.iter().map(field).collect()
}

impl Type {
    /// The narrowest type that holds every value of an Arrow data type.
    ///
    /// A union is a struct of `tag`, `field0`, `field1` and so on, as in Hive. An interval of months
    /// is their number, as in Spark's files. A decimal of over 38 digits is untyped text.
    pub fn from_arrow(form: &DataType) -> Result<Self> {
        use DataType as Arrow;
        let of = |field: &arrow_schema::FieldRef| Self::from_arrow(field.data_type());
        Ok(match form {
            Arrow::Null => Self::Null,
            Arrow::Boolean => Self::Boolean,
            Arrow::Int8 => Self::TinyInt,
            Arrow::Int16 | Arrow::UInt8 => Self::SmallInt,
            Arrow::Int32 | Arrow::UInt16 | Arrow::Interval(IntervalUnit::YearMonth) => Self::Int,
            Arrow::Int64 | Arrow::UInt32 => Self::BigInt,
            Arrow::UInt64 => Self::Decimal {
                precision: 20,
                scale: 0,
            },
            Arrow::Float16 | Arrow::Float32 => Self::Float,
            Arrow::Float64 => Self::Double,
            &(Arrow::Decimal32(precision, scale)
            | Arrow::Decimal64(precision, scale)
            | Arrow::Decimal128(precision, scale)
            | Arrow::Decimal256(precision, scale)) => {
                let places = scale.max(0) as u8;
                match precision
                    .saturating_add(scale.min(0).unsigned_abs())
                    .max(places)
                {
                    precision @ 1..=38 => Self::Decimal {
                        precision,
                        scale: places,
                    },
                    _ => Self::text(),
                }
            }
            Arrow::Utf8 | Arrow::LargeUtf8 | Arrow::Utf8View => Self::String,
            Arrow::Binary | Arrow::LargeBinary | Arrow::BinaryView | Arrow::FixedSizeBinary(_) => {
                Self::Binary
            }
            Arrow::Date32 | Arrow::Date64 => Self::Date,
            Arrow::Timestamp(_, Some(_)) => Self::Timestamp(Clock::Instant),
            Arrow::Timestamp(_, None) => Self::Timestamp(Clock::Ntz),
            Arrow::Time32(_) | Arrow::Time64(_) => Self::Time,
            Arrow::Duration(_) | Arrow::Interval(_) => Self::Interval,
            Arrow::List(item)
            | Arrow::LargeList(item)
            | Arrow::ListView(item)
            | Arrow::LargeListView(item)
            | Arrow::FixedSizeList(item, _) => Self::Array(Box::new(of(item)?)),
            Arrow::Map(entry, _) => match entry.data_type() {
                Arrow::Struct(pair) if pair.len() == 2 => {
                    Self::Map(Box::new(of(&pair[0])?), Box::new(of(&pair[1])?))
                }
                _ => {
                    return Err(Error::unsupported(format!(
                        "a map of {entry} is not keys and values"
                    )));
                }
            },
            Arrow::Struct(fields) => Self::Struct(fields_from_arrow(fields)?),
            Arrow::Union(variants, _) => {
                let mut fields = vec![Field::new("tag", Self::TinyInt)];
                for (id, variant) in variants.iter() {
                    fields.push(Field::new(format!("field{id}"), of(variant)?));
                }
                Self::Struct(fields)
            }
            Arrow::Dictionary(_, values) => Self::from_arrow(values)?,
            Arrow::RunEndEncoded(_, values) => of(values)?,
        })
    }
}

fn is_admitted(form: &DataType) -> bool {
    use DataType::*;
    match form {
        Null
        | Boolean
        | Int8
        | Int16
        | Int32
        | Int64
        | Float32
        | Float64
        | Utf8
        | Utf8View
        | Binary
        | BinaryView
        | Date32
        | Timestamp(..)
        | Duration(_)
        | Time64(TimeUnit::Nanosecond) => true,
        Decimal64(precision, scale) | Decimal128(precision, scale) => {
            (1..=38).contains(precision) && (0..=*precision as i8).contains(scale)
        }
        List(child) | Map(child, _) => is_admitted(child.data_type()),
        Struct(fields) => fields.iter().all(|field| is_admitted(field.data_type())),
        Dictionary(key, values) => **key == Int32 && is_flat(values) && is_admitted(values),
        _ => false,
    }
}

fn is_flat(form: &DataType) -> bool {
    !form.is_nested()
        && !matches!(
            form,
            DataType::Null | DataType::Dictionary(..) | DataType::RunEndEncoded(..)
        )
}

/// Any Arrow array, in a form that [`Type::from_arrow`] of its data type admits.
pub fn import(array: &ArrayRef) -> Result<ArrayRef> {
    let form = array.data_type();
    if is_admitted(form) {
        return Ok(array.clone());
    }
    let ty = Type::from_arrow(form)?;
    let nulls = array.nulls().cloned();
    match (form, &ty) {
        (DataType::Dictionary(..), _) => dictionary(array),
        (DataType::RunEndEncoded(_, values), _) => import(&exactly(array, values.data_type())?),
        (DataType::List(_), _) => {
            let list = array.as_list::<i32>();
            let (offsets, cut) = own_items(list.offsets());
            list_of(offsets, import(&cut(list.values()))?, nulls)
        }
        (
            DataType::LargeList(item)
            | DataType::ListView(item)
            | DataType::LargeListView(item)
            | DataType::FixedSizeList(item, _),
            _,
        ) => {
            let item = item.as_ref().clone().with_nullable(true);
            import(&exactly(array, &DataType::List(item.into()))?)
        }
        (DataType::Map(..), _) => {
            let map = array.as_map();
            let (offsets, cut) = own_items(map.offsets());
            map_of(
                offsets,
                import(&cut(map.keys()))?,
                import(&cut(map.values()))?,
                nulls,
            )
        }
        (DataType::Union(..), Type::Struct(fields)) => union(array.as_union(), fields),
        (_, Type::Struct(fields)) => {
            let children = array.as_struct().columns().iter().map(import);
            struct_of(fields, children.collect::<Result<_>>()?, nulls, array.len())
        }
        (DataType::Date64, _) => {
            let day = |millis: i64| {
                civil::day_starting_at(i128::from(millis) * 1_000_000).map_err(|unfit| {
                    Error::data(format!("a date64 value does not fit date: {unfit}"))
                })
            };
            Ok(Arc::new(
                array
                    .as_primitive::<Date64Type>()
                    .try_unary::<_, Date32Type, _>(day)?,
            ))
        }
        (DataType::Interval(IntervalUnit::YearMonth), _) => relabel(array, DataType::Int32),
        (DataType::Interval(_), _) => {
            let spans = exactly(array, &DataType::Interval(IntervalUnit::MonthDayNano))?;
            let nanos = |span: IntervalMonthDayNano| match span.months {
                0 => Ok(civil::midnight(span.days) + i128::from(span.nanoseconds)),
                _ => Err(Error::unsupported(
                    "an interval with months has no fixed length; cast it to a string",
                )),
            };
            let nanos = spans
                .as_primitive::<IntervalMonthDayNanoType>()
                .try_unary::<_, Decimal128Type, _>(nanos)?;
            Ok(Arc::new(nanos.with_data_type(ty.plain_arrow())))
        }
        _ => exactly(array, &ty.plain_arrow()),
    }
}

/// Arrow's cast, failing where by default it would give NULL.
fn exactly(array: &dyn Array, form: &DataType) -> Result<ArrayRef> {
    let options = CastOptions {
        safe: false,
        ..CastOptions::default()
    };
    Ok(cast_with_options(array, form, &options)?)
}

fn dictionary(array: &ArrayRef) -> Result<ArrayRef> {
    let dictionary = array.as_any_dictionary();
    if dictionary.values().is_empty() {
        return Ok(Arc::new(NullArray::new(array.len())));
    }
    let values = import(dictionary.values())?;
    if !is_flat(values.data_type()) {
        return Ok(take(&values, dictionary.keys(), None)?);
    }
    let keys = exactly(dictionary.keys(), &DataType::Int32)?;
    Ok(Arc::new(DictionaryArray::try_new(
        keys.as_primitive::<Int32Type>().clone(),
        values,
    )?))
}

fn union(union: &UnionArray, fields: &[Field]) -> Result<ArrayRef> {
    let mut children: Vec<ArrayRef> =
        vec![Arc::new(Int8Array::new(union.type_ids().clone(), None))];
    for (id, _) in union.fields().iter() {
        children.push(import(&union_extract_by_id(union, id)?)?);
    }
    struct_of(fields, children, None, union.len())
}
