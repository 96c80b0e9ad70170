//! Runs a test over the cells of a flat column, whichever form the column has.
//!
//! The bits of NULL cells mean nothing.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, types};
use arrow_buffer::BooleanBuffer;
use arrow_schema::DataType;

use crate::value::{civil, float_ordinal, nanos_per};
use crate::{Error, Result};

/// Tests each cell as an integer: a decimal's units, a [`float_ordinal`], or nanoseconds.
pub(super) fn ordinals(array: &dyn Array, test: &impl Fn(i128) -> bool) -> Result<BooleanBuffer> {
    fn scaled<T: ArrowPrimitiveType<Native: Into<i128>>>(
        array: &dyn Array,
        factor: i128,
        test: &impl Fn(i128) -> bool,
    ) -> BooleanBuffer {
        let values = array.as_primitive::<T>().values();
        BooleanBuffer::collect_bool(values.len(), |row| test(values[row].into() * factor))
    }
    let rows = array.len();
    Ok(match array.data_type() {
        DataType::Boolean => {
            let values = array.as_boolean().values();
            BooleanBuffer::collect_bool(rows, |row| test(values.value(row).into()))
        }
        DataType::Int8 => scaled::<types::Int8Type>(array, 1, test),
        DataType::Int16 => scaled::<types::Int16Type>(array, 1, test),
        DataType::Int32 => scaled::<types::Int32Type>(array, 1, test),
        DataType::Int64 => scaled::<types::Int64Type>(array, 1, test),
        DataType::Decimal64(..) => scaled::<types::Decimal64Type>(array, 1, test),
        DataType::Decimal128(..) => scaled::<types::Decimal128Type>(array, 1, test),
        DataType::Date32 => scaled::<types::Date32Type>(array, civil::DAY.into(), test),
        DataType::Float32 => {
            let values = array.as_primitive::<types::Float32Type>().values();
            BooleanBuffer::collect_bool(rows, |row| test(float_ordinal(values[row].into())))
        }
        DataType::Float64 => {
            let values = array.as_primitive::<types::Float64Type>().values();
            BooleanBuffer::collect_bool(rows, |row| test(float_ordinal(values[row])))
        }
        DataType::Timestamp(unit, _) | DataType::Duration(unit) | DataType::Time64(unit) => {
            let counts = arrow_cast::cast(array, &DataType::Int64)?;
            scaled::<types::Int64Type>(&counts, nanos_per(*unit).into(), test)
        }
        _ => return spread(array, |values| ordinals(values, test)),
    })
}

/// Tests each cell of a text or binary column.
pub(super) fn bytes(array: &dyn Array, test: &impl Fn(&[u8]) -> bool) -> Result<BooleanBuffer> {
    let rows = array.len();
    Ok(if let Some(cells) = array.as_string_opt::<i32>() {
        BooleanBuffer::collect_bool(rows, |row| test(cells.value(row).as_bytes()))
    } else if let Some(cells) = array.as_string_view_opt() {
        BooleanBuffer::collect_bool(rows, |row| test(cells.value(row).as_bytes()))
    } else if let Some(cells) = array.as_binary_opt::<i32>() {
        BooleanBuffer::collect_bool(rows, |row| test(cells.value(row)))
    } else if let Some(cells) = array.as_binary_view_opt() {
        BooleanBuffer::collect_bool(rows, |row| test(cells.value(row)))
    } else {
        return spread(array, |values| bytes(values, test));
    })
}

/// Tests the values of a dictionary once, and gives each row the result of its value.
pub(super) fn spread(
    array: &dyn Array,
    test: impl FnOnce(&ArrayRef) -> Result<BooleanBuffer>,
) -> Result<BooleanBuffer> {
    if array.logical_null_count() == array.len() {
        return Ok(BooleanBuffer::new_unset(array.len()));
    }
    let Some(dictionary) = array.as_dictionary_opt::<types::Int32Type>() else {
        let form = array.data_type();
        return Err(Error::unsupported(format!("cannot compare {form}")));
    };
    if dictionary.values().len() > dictionary.len() {
        let values = arrow_select::take::take(dictionary.values(), dictionary.keys(), None)?;
        return test(&values);
    }
    let (results, keys) = (test(dictionary.values())?, dictionary.keys().values());
    Ok(BooleanBuffer::collect_bool(keys.len(), |row| {
        let key = keys[row] as usize;
        key < results.len() && results.value(key)
    }))
}
