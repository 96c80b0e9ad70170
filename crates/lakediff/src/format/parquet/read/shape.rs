//! Measures the schema in a footer before the library builds it, which it does by recursion.

use thrift::protocol::{TCompactInputProtocol, TInputProtocol, TType};

use crate::Result;
use crate::limits::{MAX_STORED_NESTING, check_width, too_deep};

/// `FileMetaData.schema`: the nodes of the tree, each before its children.
const SCHEMA: i16 = 2;
/// `SchemaElement.num_children`.
const CHILDREN: i16 = 5;

/// Refuses a schema that is too deep or too wide, and gives the footer's start, up to its end.
/// Damage is left for the library to name.
pub fn check(footer: &[u8]) -> Result<Option<&[u8]>> {
    let mut rest = footer;
    match measure(&mut TCompactInputProtocol::new(&mut rest)) {
        Ok(verdict) => verdict.map(|()| Some(&footer[..footer.len() - rest.len()])),
        Err(_) => Ok(None),
    }
}

fn measure(input: &mut impl TInputProtocol) -> thrift::Result<Result<()>> {
    input.read_struct_begin()?;
    if !find(input, SCHEMA)? {
        return Ok(Ok(()));
    }
    // The children that each enclosing group still has to come.
    let mut open: Vec<usize> = Vec::new();
    for _ in 0..input.read_list_begin()?.size {
        let mut children = 0;
        input.read_struct_begin()?;
        while find(input, CHILDREN)? {
            children = input.read_i32()?.max(0) as usize;
        }
        input.read_struct_end()?;
        while open.pop_if(|left| *left == 0).is_some() {}
        if let Some(left) = open.last_mut() {
            *left -= 1;
        }
        // The root is no level of a column.
        if open.len() > MAX_STORED_NESTING + 1 {
            return Ok(Err(too_deep()));
        }
        if let Err(error) = check_width(children) {
            return Ok(Err(error));
        }
        open.push(children);
    }
    Ok(Ok(()))
}

/// Passes over the fields of a struct up to the value of `id`, or else to its end.
fn find(input: &mut impl TInputProtocol, id: i16) -> thrift::Result<bool> {
    loop {
        let field = input.read_field_begin()?;
        match field.field_type {
            TType::Stop => return Ok(false),
            _ if field.id == Some(id) => return Ok(true),
            kind => input.skip(kind)?,
        }
    }
}
