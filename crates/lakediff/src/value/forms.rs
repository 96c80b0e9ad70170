//! The Arrow forms of a type: the plain one, and the one that other Arrow users expect.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal64Type, Decimal128Type, Int32Type};
use arrow_array::{
    Array, ArrayRef, Decimal128Array, Int64Array, ListArray, MapArray, StructArray, new_null_array,
};
use arrow_buffer::{NullBuffer, OffsetBuffer, ScalarBuffer};
use arrow_cast::cast;
use arrow_schema::{DataType, FieldRef, Fields, TimeUnit};
use arrow_select::take::take;

use super::{Clock, Field, Type, Value, civil};
use crate::{Context, Error, Result};

impl Type {
    /// The data type of its plain form.
    pub fn plain_arrow(&self) -> DataType {
        self.arrow(None)
    }

    /// Its data type for other Arrow users, with timestamps and intervals in `unit`.
    pub fn to_arrow(&self, unit: TimeUnit) -> DataType {
        self.arrow(Some(unit))
    }

    fn arrow(&self, unit: Option<TimeUnit>) -> DataType {
        match self {
            Self::Null => DataType::Null,
            Self::Boolean => DataType::Boolean,
            Self::TinyInt => DataType::Int8,
            Self::SmallInt => DataType::Int16,
            Self::Int => DataType::Int32,
            Self::BigInt => DataType::Int64,
            Self::Float => DataType::Float32,
            Self::Double => DataType::Float64,
            Self::Decimal { precision, scale } => DataType::Decimal128(*precision, *scale as i8),
            Self::String | Self::Varchar(_) | Self::Char(_) | Self::Text(_) => DataType::Utf8,
            Self::Binary => DataType::Binary,
            Self::Date => DataType::Date32,
            Self::Time => DataType::Time64(TimeUnit::Nanosecond),
            Self::Timestamp(clock) => unit.map_or(DataType::Decimal128(38, 9), |unit| {
                DataType::Timestamp(unit, (*clock == Clock::Instant).then(|| "UTC".into()))
            }),
            Self::Interval => unit.map_or(DataType::Decimal128(38, 9), DataType::Duration),
            Self::Array(item) => DataType::List(item_field(item.arrow(unit))),
            Self::Map(key, value) => DataType::Map(
                entry_field(entry_fields(key.arrow(unit), value.arrow(unit))),
                false,
            ),
            Self::Struct(fields) => DataType::Struct(
                fields
                    .iter()
                    .map(|field| nullable(&field.name, field.ty.arrow(unit)))
                    .collect(),
            ),
        }
    }
}

fn nullable(name: &str, form: DataType) -> FieldRef {
    Arc::new(arrow_schema::Field::new(name, form, true))
}

// The children of lists and maps have the names that Parquet's specification gives them.
fn item_field(form: DataType) -> FieldRef {
    nullable("element", form)
}

fn entry_fields(key: DataType, value: DataType) -> Fields {
    [
        Arc::new(arrow_schema::Field::new("key", key, false)),
        nullable("value", value),
    ]
    .into()
}

fn entry_field(fields: Fields) -> FieldRef {
    Arc::new(arrow_schema::Field::new_struct("key_value", fields, false))
}

/// A list column over `items` in any form.
pub(crate) fn list_of(
    offsets: OffsetBuffer<i32>,
    items: ArrayRef,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    let field = item_field(items.data_type().clone());
    Ok(Arc::new(ListArray::try_new(field, offsets, items, nulls)?))
}

/// A map column over `keys` and `values` in any form.
pub(crate) fn map_of(
    offsets: OffsetBuffer<i32>,
    keys: ArrayRef,
    values: ArrayRef,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    if keys.logical_null_count() > 0 {
        return Err(Error::data(super::Unfit::NullKey));
    }
    let fields = entry_fields(keys.data_type().clone(), values.data_type().clone());
    let entries = StructArray::try_new(fields.clone(), vec![keys, values], None)?;
    Ok(Arc::new(MapArray::try_new(
        entry_field(fields),
        offsets,
        entries,
        nulls,
        false,
    )?))
}

/// A struct column over `children` in any form.
pub(crate) fn struct_of(
    fields: &[Field],
    children: Vec<ArrayRef>,
    nulls: Option<NullBuffer>,
    rows: usize,
) -> Result<ArrayRef> {
    let named = fields.iter().zip(&children);
    let fields = named
        .map(|(field, child)| nullable(&field.name, child.data_type().clone()))
        .collect();
    Ok(Arc::new(StructArray::try_new_with_length(
        fields, children, nulls, rows,
    )?))
}

/// The offsets of a list or map, counted from its first item, and how to cut its children to match.
///
/// A slice of a list shares all the items of the whole, and work on the others would be wasted.
pub(super) fn own_items(
    offsets: &OffsetBuffer<i32>,
) -> (OffsetBuffer<i32>, impl Fn(&ArrayRef) -> ArrayRef) {
    let (first, last) = (offsets[0], offsets[offsets.len() - 1]);
    let offsets = match first {
        0 => offsets.clone(),
        _ => OffsetBuffer::new(offsets.iter().map(|offset| offset - first).collect()),
    };
    (offsets, move |child: &ArrayRef| {
        child.slice(first as usize, (last - first) as usize)
    })
}

/// The column in the one plain form of its type, so that batches of it can be joined and stored.
pub fn plain(array: &ArrayRef, ty: &Type) -> Result<ArrayRef> {
    reshape(array, ty, None)
}

/// Like [`plain`], but a decimal that fits 64 bits takes no more.
pub(crate) fn compact(array: &ArrayRef, ty: &Type) -> Result<ArrayRef> {
    let &Type::Decimal {
        precision: precision @ ..=18,
        scale,
    } = ty
    else {
        return plain(array, ty);
    };
    let form = DataType::Decimal64(precision, scale as i8);
    if let DataType::Decimal64(..) = array.data_type() {
        return relabel(array, form);
    }
    let narrow = |units| {
        i64::try_from(units).map_err(|_| Error::data("a decimal has more digits than its type"))
    };
    let wide = plain(array, ty)?;
    let units = wide
        .as_primitive::<Decimal128Type>()
        .try_unary::<_, Decimal64Type, _>(narrow)?;
    Ok(Arc::new(units.with_data_type(form)))
}

/// The column as [`Type::to_arrow`] describes it. A time that `unit` cannot hold is an error.
pub fn export(array: &ArrayRef, ty: &Type, unit: TimeUnit) -> Result<ArrayRef> {
    reshape(array, ty, Some(unit))
}

fn reshape(array: &ArrayRef, ty: &Type, unit: Option<TimeUnit>) -> Result<ArrayRef> {
    let form = ty.arrow(unit);
    Ok(match (ty, array.data_type()) {
        (_, same) if *same == form => array.clone(),
        (_, DataType::Null) | (Type::Null, _) => new_null_array(&form, array.len()),
        (_, DataType::Dictionary(..)) => {
            let dictionary = array.as_dictionary::<Int32Type>();
            let (keys, values) = (dictionary.keys(), dictionary.values());
            // A value that no row uses must not fail an export.
            match values.len() > keys.len() || matches!(ty, Type::Timestamp(_) | Type::Interval) {
                _ if values.is_empty() => new_null_array(&form, array.len()),
                true => reshape(&take(values, keys, None)?, ty, unit)?,
                false => take(&reshape(values, ty, unit)?, keys, None)?,
            }
        }
        (Type::Decimal { .. }, DataType::Decimal64(..)) => {
            let units = array.as_primitive::<Decimal64Type>();
            Arc::new(
                units
                    .unary::<_, Decimal128Type>(i128::from)
                    .with_data_type(form),
            )
        }
        (Type::Decimal { .. }, _) => Arc::new(
            array
                .as_primitive::<Decimal128Type>()
                .clone()
                .with_data_type(form),
        ),
        (Type::Timestamp(_) | Type::Interval, stored) => match (unit, stored) {
            (None, _) => Arc::new(
                Decimal128Array::new(nanos(array), array.nulls().cloned()).with_data_type(form),
            ),
            (Some(unit), DataType::Timestamp(own, _) | DataType::Duration(own)) if unit == *own => {
                relabel(array, form)?
            }
            (Some(unit), _) => relabel(&in_unit(array, ty, unit)?, form)?,
        },
        (Type::Array(item), _) => {
            let list = array.as_list::<i32>();
            let (offsets, cut) = own_items(list.offsets());
            list_of(
                offsets,
                reshape(&cut(list.values()), item, unit)?,
                list.nulls().cloned(),
            )?
        }
        (Type::Map(key, value), _) => {
            let map = array.as_map();
            let (offsets, cut) = own_items(map.offsets());
            let keys = reshape(&cut(map.keys()), key, unit)?;
            map_of(
                offsets,
                keys,
                reshape(&cut(map.values()), value, unit)?,
                map.nulls().cloned(),
            )?
        }
        (Type::Struct(fields), _) => {
            let children = array.as_struct().columns().iter().zip(fields);
            let children =
                children.map(|(child, field)| reshape(child, &field.ty, unit).at(&field.name));
            struct_of(
                fields,
                children.collect::<Result<_>>()?,
                array.nulls().cloned(),
                array.len(),
            )?
        }
        _ => cast(array, &form)?,
    })
}

/// The same buffers as another data type of the same layout.
pub(crate) fn relabel(array: &dyn Array, form: DataType) -> Result<ArrayRef> {
    Ok(arrow_array::make_array(
        array.to_data().into_builder().data_type(form).build()?,
    ))
}

/// The nanoseconds in one `unit`.
pub fn nanos_per(unit: TimeUnit) -> i64 {
    match unit {
        TimeUnit::Second => civil::SECOND,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1_000,
        TimeUnit::Nanosecond => 1,
    }
}

/// The nanoseconds of each row of a timestamp or interval column that is not a dictionary.
pub fn nanos(array: &dyn Array) -> ScalarBuffer<i128> {
    match array.data_type() {
        DataType::Timestamp(unit, _) | DataType::Duration(unit) => {
            let (data, size) = (array.to_data(), i128::from(nanos_per(*unit)));
            data.buffer::<i64>(0)[..array.len()]
                .iter()
                .map(|&count| i128::from(count) * size)
                .collect()
        }
        _ => array.as_primitive::<Decimal128Type>().values().clone(),
    }
}

fn in_unit(array: &ArrayRef, ty: &Type, unit: TimeUnit) -> Result<Int64Array> {
    let size = nanos_per(unit);
    let mut counts = Vec::with_capacity(array.len());
    for (row, &nanos) in nanos(array).iter().enumerate() {
        let (count, rest) = civil::split(nanos, size);
        if (rest != 0 || i64::try_from(count).is_err()) && array.is_valid(row) {
            let value = Value::at(array, ty, row).text(ty);
            let unit = format!("{unit:?}s").to_lowercase();
            return Err(Error::data(format!(
                "{value} cannot be counted exactly in {unit}"
            )));
        }
        counts.push(count as i64);
    }
    Ok(Int64Array::new(counts.into(), array.nulls().cloned()))
}
