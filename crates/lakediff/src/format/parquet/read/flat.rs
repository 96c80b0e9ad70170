//! Reads a flat column straight from its pages, keeping dictionaries and leaving strings in place.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_array::{
    Array, ArrayRef, BooleanArray, DictionaryArray, Int32Array, NullArray, UInt32Array,
    new_null_array,
};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType;
use arrow_select::{concat::concat, nullif::nullif, take::take};
use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::column::page::{Page, PageReader};
use parquet::file::metadata::ColumnChunkMetaData;

use super::columns::Column;
use super::leaf::Leaf;
use super::pages::Pages;
use super::runs::Runs;
use super::{miscounted, plain};
use crate::value::{self, BATCH_ROWS};
use crate::{Error, Result};

/// Picked rows leave their dictionary if it has so many entries for each of them.
const SPARSE: usize = 16;

/// A position in the chunk of a flat column.
pub struct FlatReader<'a> {
    leaf: &'a Leaf,
    physical: &'a DataType,
    optional: bool,
    pages: Pages,
    dictionary: Option<ArrayRef>,
    levels: Option<Runs>,
    values: Values,
    /// The next row, and the row after the last one of the open page.
    row: usize,
    page_end: usize,
    rows: usize,
}

enum Values {
    Plain(Bytes),
    Keys(Runs, ArrayRef),
}

/// Whether [`FlatReader`] can read this chunk of `column`.
pub fn suits(column: &Column, chunk: &ColumnChunkMetaData) -> bool {
    #[expect(deprecated, reason = "old files use it")]
    const OLD_LEVELS: Encoding = Encoding::BIT_PACKED;
    use Encoding::{PLAIN, PLAIN_DICTIONARY, RLE, RLE_DICTIONARY};
    let listed = chunk.encodings_mask();
    // Java's writer lists the old level encoding for levels that it does not store.
    let old_levels = chunk.column_descr().max_def_level() > 0
        && listed.is_set(OLD_LEVELS)
        && !listed.is_set(RLE);
    let common = |it| {
        matches!(
            it,
            PLAIN | PLAIN_DICTIONARY | RLE_DICTIONARY | RLE | OLD_LEVELS
        )
    };
    !column.physical.is_nested()
        && !matches!(
            column.physical,
            DataType::Boolean | DataType::FixedSizeBinary(0)
        )
        && !old_levels
        && chunk.encodings().all(common)
}

impl<'a> FlatReader<'a> {
    pub fn new(column: &'a Column, pages: Pages, rows: usize) -> Self {
        Self {
            leaf: &column.leaves[0],
            physical: &column.physical,
            optional: column.schema.column(0).max_def_level() > 0,
            pages,
            dictionary: None,
            levels: None,
            values: Values::Plain(Bytes::new()),
            row: 0,
            page_end: 0,
            rows,
        }
    }

    /// The next `count` rows.
    pub fn read(&mut self, count: usize) -> Result<ArrayRef> {
        let end = self.row + count;
        let mut pieces = Vec::new();
        while self.row < end {
            self.open_page_of(self.row)?;
            pieces.push(self.decode(end.min(self.page_end) - self.row)?);
        }
        self.join(pieces)
    }

    /// The rows with these numbers, which rise. Pages that hold none of them are not decompressed.
    pub fn pick(&mut self, mut rows: &[u32]) -> Result<ArrayRef> {
        let mut pieces = Vec::new();
        while let Some(&first) = rows.first() {
            self.open_page_of(first as usize)?;
            let start = self.row;
            let end = self.page_end.min(start + BATCH_ROWS);
            let wanted;
            (wanted, rows) = rows.split_at(rows.partition_point(|&row| (row as usize) < end));
            let end = wanted.last().map_or(end, |&last| last as usize + 1);
            let all = self.decode(end - start)?;
            if wanted.len() == all.len() {
                pieces.push(compact(all));
            } else if !wanted.is_empty() {
                let places = wanted.iter().map(|row| row - start as u32);
                pieces.push(compact(take(
                    &all,
                    &UInt32Array::from_iter_values(places),
                    None,
                )?));
            }
        }
        let joined = self.join(pieces)?;
        match joined.as_any_dictionary_opt() {
            // Nor should a few rows keep a large dictionary in memory.
            Some(it) if it.values().len() > SPARSE * it.len() => {
                Ok(compact(take(it.values(), it.keys(), None)?))
            }
            _ => Ok(joined),
        }
    }

    fn open_page_of(&mut self, row: usize) -> Result<()> {
        while row >= self.page_end {
            self.row = self.page_end;
            let next = if row > self.row {
                self.pages.peek_next_page()?
            } else {
                None
            };
            if let Some(count) = next.and_then(|next| next.num_levels)
                && count <= row - self.row
            {
                self.pages.skip_next_page()?;
                self.page_end += count;
                continue;
            }
            // The last page is let go first, so that its buffer can take this one.
            (self.levels, self.values) = (None, Values::Plain(Bytes::new()));
            let page = self.pages.get_next_page()?.ok_or_else(miscounted)?;
            if page.is_data_page() {
                self.page_end += page.num_values() as usize;
            }
            if self.page_end > self.rows {
                return Err(miscounted());
            }
            self.open(page)?;
        }
        Ok(())
    }

    fn open(&mut self, page: Page) -> Result<()> {
        let unlisted =
            |encoding| Error::data(format!("a page has the unlisted encoding {encoding}"));
        let mut bytes = page.buffer().clone();
        let levels_size = match page {
            Page::DictionaryPage { .. } if self.dictionary.is_some() => {
                return Err(Error::data("a column chunk has two dictionaries"));
            }
            Page::DictionaryPage { num_values, .. } => {
                let physical = plain::decode(&mut bytes, self.physical, num_values as usize)?;
                self.dictionary = Some(self.leaf.decode(physical)?);
                return Ok(());
            }
            Page::DataPage { .. } if !self.optional => 0,
            Page::DataPage {
                def_level_encoding: Encoding::RLE,
                ..
            } => bytemuck::pod_read_unaligned::<u32>(&plain::split(&mut bytes, 4)?),
            Page::DataPage {
                def_level_encoding, ..
            } => return Err(unlisted(def_level_encoding)),
            Page::DataPageV2 {
                def_levels_byte_len,
                rep_levels_byte_len,
                ..
            } => {
                plain::split(&mut bytes, rep_levels_byte_len as usize)?;
                def_levels_byte_len
            }
        };
        let levels = plain::split(&mut bytes, levels_size as usize)?;
        self.levels = self.optional.then(|| Runs::new(levels, 1)).transpose()?;
        self.values = match page.encoding() {
            // A page of NULLs may have no key width, and its chunk no dictionary.
            _ if bytes.is_empty() => Values::Plain(bytes),
            Encoding::PLAIN => Values::Plain(bytes),
            Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY => {
                let dictionary = self.dictionary.clone();
                let dictionary = dictionary.unwrap_or_else(|| Arc::new(NullArray::new(0)));
                Values::Keys(Runs::new(bytes.slice(1..), bytes[0])?, dictionary)
            }
            other => return Err(unlisted(other)),
        };
        Ok(())
    }

    /// The next `count` rows, all of the open page.
    fn decode(&mut self, count: usize) -> Result<ArrayRef> {
        self.row += count;
        let nulls = match &mut self.levels {
            Some(levels) => levels.nulls(count)?,
            None => None,
        };
        let present = count - nulls.as_ref().map_or(0, NullBuffer::null_count);
        match &mut self.values {
            _ if present == 0 => Ok(Arc::new(NullArray::new(count))),
            Values::Plain(bytes) => {
                let values = plain::decode(bytes, self.physical, present)?;
                let values = self.leaf.decode(values)?;
                let Some(nulls) = nulls else {
                    return Ok(values);
                };
                let places = UInt32Array::from(spread(0.., &nulls));
                let is_null = BooleanArray::new(!nulls.inner(), None);
                Ok(nullif(&take(&values, &places, None)?, &is_null)?)
            }
            Values::Keys(keys, dictionary) => {
                let mut keys = keys.keys(present, dictionary.len())?;
                if let Some(nulls) = &nulls {
                    keys = spread(keys, nulls);
                }
                let keys = Int32Array::new(keys.into(), nulls);
                // SAFETY: `Runs::keys` has checked every key. There is one, so 0 is a key too.
                Ok(Arc::new(unsafe {
                    DictionaryArray::new_unchecked(keys, dictionary.clone())
                }))
            }
        }
    }

    fn join(&self, mut pieces: Vec<ArrayRef>) -> Result<ArrayRef> {
        if pieces.len() == 1 {
            return Ok(pieces.remove(0));
        }
        let typed = pieces.iter().find(|piece| !piece.data_type().is_null());
        let form = typed.unwrap_or(&pieces[0]).data_type().clone();
        let uniform = |piece: &ArrayRef| piece.data_type().is_null() || piece.data_type() == &form;
        let is_uniform = pieces.iter().all(uniform);
        for piece in &mut pieces {
            if !is_uniform {
                *piece = value::plain(piece, &self.leaf.ty)?;
            } else if piece.data_type().is_null() {
                *piece = new_null_array(&form, piece.len());
            }
        }
        let keys: Option<Vec<&dyn Array>> = pieces
            .iter()
            .map(|piece| Some(piece.as_any_dictionary_opt()?.keys()))
            .collect();
        if let (Some(keys), Some(dictionary)) = (keys, &self.dictionary) {
            let keys = concat(&keys)?.as_primitive::<Int32Type>().clone();
            return Ok(Arc::new(DictionaryArray::try_new(
                keys,
                dictionary.clone(),
            )?));
        }
        Ok(concat(
            &pieces.iter().map(AsRef::as_ref).collect::<Vec<_>>(),
        )?)
    }
}

/// Puts a zero between `values` for each NULL.
fn spread<T: Copy + Default>(values: impl IntoIterator<Item = T>, nulls: &NullBuffer) -> Vec<T> {
    let mut all = vec![T::default(); nulls.len()];
    for (value, row) in values.into_iter().zip(nulls.valid_indices()) {
        all[row] = value;
    }
    all
}

/// Copies views off their page, so that a few rows do not keep it in memory.
fn compact(array: ArrayRef) -> ArrayRef {
    match array.data_type() {
        DataType::Utf8View => Arc::new(array.as_string_view().gc()),
        DataType::BinaryView => Arc::new(array.as_binary_view().gc()),
        _ => array,
    }
}
