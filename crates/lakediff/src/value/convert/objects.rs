//! Conversions between maps and structs. A struct has no missing field, so NULL stands for one.
//!
//! A JSON object that meets a map does not come this way. It is read as a map.

use std::collections::HashMap;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, MapArray, StructArray, UInt32Array};
use arrow_buffer::OffsetBuffer;
use arrow_select::interleave::interleave;
use arrow_select::take::take;

use super::nested::{self, settle};
use super::{Miss, column};
use crate::Result;
use crate::value::forms::{map_of, own_items, struct_of};
use crate::value::{Field, Type, Unfit, Value, Zone, build, plain};

/// Makes an entry of each field that is not NULL.
pub(super) fn to_map(
    array: &StructArray,
    fields: &[Field],
    to: [&Type; 2],
    zone: &Zone,
) -> Result<(ArrayRef, Vec<Miss>)> {
    let alike = retyped(fields, to[1]);
    let (converted, mut misses) = nested::fields(array, fields, &alike, zone)?;
    let children = converted.as_struct().columns().iter();
    let mut children: Vec<_> = children
        .map(|child| plain(child, to[1]))
        .collect::<Result<_>>()?;
    let nulls: Vec<_> = children.iter().map(|child| child.logical_nulls()).collect();
    let (mut entries, mut lengths) = (Vec::new(), Vec::new());
    for row in 0..array.len() {
        let has = |&at: &usize| {
            converted.is_valid(row) && nulls[at].as_ref().is_none_or(|nulls| nulls.is_valid(row))
        };
        let before = entries.len();
        entries.extend((0..fields.len()).filter(has).map(|at| (at, row)));
        lengths.push(entries.len() - before);
    }
    let names: Vec<_> = fields
        .iter()
        .map(|field| Value::String(field.name.clone()))
        .collect();
    let positions = UInt32Array::from_iter_values(entries.iter().map(|&(at, _)| at as u32));
    let keys = take(&build(&Type::String, &names)?, &positions, None)?;
    // A struct of no fields would give `interleave` no type to go by.
    children.push(build(to[1], &[])?);
    let values = interleave(
        &children.iter().map(AsRef::as_ref).collect::<Vec<_>>(),
        &entries,
    )?;
    let map = map_of(
        OffsetBuffer::from_lengths(lengths),
        keys,
        values,
        converted.nulls().cloned(),
    )?;
    let (map, missed) = nested::map(map.as_map(), [&Type::String, to[1]], to, zone)?;
    misses.extend(missed);
    misses.sort_by_key(|miss| miss.row);
    Ok((map, misses))
}

/// Gives each field the value of the key whose plain text is exactly its name.
pub(super) fn to_struct(
    map: &MapArray,
    [key, value]: [&Type; 2],
    fields: &[Field],
    zone: &Zone,
) -> Result<(ArrayRef, Vec<Miss>)> {
    let from = Type::Map(key.clone().into(), value.clone().into());
    let to = Type::Struct(fields.to_vec());
    let (offsets, cut) = own_items(map.offsets());
    let keys = plain(
        &column(&cut(map.keys()), key, &Type::String, zone)?.0,
        &Type::String,
    )?;
    let (keys, values) = (keys.as_string::<i32>(), plain(&cut(map.values()), value)?);
    let positions: HashMap<_, _> = fields
        .iter()
        .map(|field| field.name.as_str())
        .zip(0usize..)
        .collect();
    let (mut entries, mut misses) = (vec![vec![None; map.len()]; fields.len()], Vec::new());
    for (row, ends) in offsets.windows(2).enumerate() {
        for entry in ends[0] as usize..ends[1] as usize {
            match positions
                .get(keys.value(entry))
                .filter(|_| keys.is_valid(entry))
            {
                Some(&at) if entries[at][row].replace(entry as u32).is_none() => {}
                _ => misses.push(Miss::new(map, &from, &to, row, Unfit::UnknownField)),
            }
        }
    }
    let child = |entries: Vec<_>| take(&values, &UInt32Array::from(entries), None);
    let children = entries.into_iter().map(child).collect::<Result<_, _>>()?;
    let alike = retyped(fields, value);
    let array = struct_of(&alike, children, settle(map, &mut misses), map.len())?;
    let (array, missed) = nested::fields(array.as_struct(), &alike, fields, zone)?;
    misses.extend(missed);
    misses.sort_by_key(|miss| miss.row);
    Ok((array, misses))
}

/// Fields of the same names that all have the type `ty`.
pub(in crate::value) fn retyped(fields: &[Field], ty: &Type) -> Vec<Field> {
    fields
        .iter()
        .map(|field| Field::new(&field.name, ty.clone()))
        .collect()
}
