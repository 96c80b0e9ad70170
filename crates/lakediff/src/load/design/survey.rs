//! The passes over a source that find which types its values need.

use arrow_array::ArrayRef;

use crate::table::Table;
use crate::value::Type;
use crate::{Context, Result, Runtime};

/// The types of some columns, with that of untyped text inferred from all its rows.
pub(super) fn concrete_types(source: &Table, columns: &[usize]) -> Result<Vec<Type>> {
    let ty = |column: &usize| &source.schema().fields[*column].ty;
    let is_untyped = |column: &usize| matches!(ty(column), Type::Text(_));
    let untyped: Vec<_> = columns.iter().copied().filter(is_untyped).collect();
    let mut inferred = source
        .infer(&untyped)?
        .into_iter()
        .map(|seen| seen.finish());
    let concrete = |column| {
        is_untyped(column)
            .then(|| inferred.next())
            .flatten()
            .unwrap_or_else(|| ty(column).clone())
    };
    Ok(columns.iter().map(concrete).collect())
}

/// For each of some columns, whether `test` holds for any batch of it. It gets the column's place
/// among them.
pub(super) fn any(
    source: &Table,
    columns: &[usize],
    runtime: &Runtime,
    test: impl Fn(usize, &ArrayRef) -> Result<bool> + Sync,
) -> Result<Vec<bool>> {
    let splits = if columns.is_empty() {
        0
    } else {
        source.splits().len()
    };
    let by_split = runtime.each("checking", splits, |split| {
        let mut found = vec![false; columns.len()];
        for batch in source.read_leniently(split, columns, None)? {
            runtime.check()?;
            for (at, array) in batch?.columns.iter().enumerate() {
                let name = &source.schema().fields[columns[at]].name;
                found[at] = found[at]
                    || test(at, array)
                        .at(format_args!("column `{name}`"))
                        .at(source.file_name(split))?;
            }
        }
        Ok(found)
    })?;
    Ok((0..columns.len())
        .map(|at| by_split.iter().any(|found| found[at]))
        .collect())
}
