//! Gathers the values of one leaf into the pages of a column chunk.

use std::mem::take;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_buffer::BooleanBuffer;
use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

use super::bounds::Bounds;
use super::dictionary::Dictionary;
use super::schema::Stored;
use super::shred::Shred;
use super::{plain, runs};
use crate::Result;
use crate::format::parquet::codec::Codec;

/// A page ends with the batch that takes it past either size.
const PAGE_BYTES: usize = 256 << 10;
const PAGE_LEVELS: usize = 64 << 10;
/// A dictionary is given up if most of this many values are distinct.
const TRIAL: usize = 16 << 10;

/// The chunk of one leaf in the open row group.
pub struct Chunk {
    column: ColumnDescPtr,
    stored: Stored,
    codec: Codec,
    /// Present while values go to it. Once given up, the rest of the chunk is plain.
    dictionary: Option<Dictionary>,
    /// Whether the trial has shown that a dictionary does not pay.
    mostly_distinct: bool,
    page: OpenPage,
    pages: Vec<CompressedPage>,
    compressed: usize,
    bounds: Bounds,
    levels: usize,
    values: usize,
}

#[derive(Default)]
struct OpenPage {
    levels: usize,
    repetitions: Vec<u16>,
    /// Empty while a flat column has had no NULL.
    definitions: Vec<u16>,
    keys: Vec<u16>,
    plain: Vec<u8>,
}

impl Chunk {
    pub fn new(column: ColumnDescPtr, stored: Stored, codec: Codec) -> Self {
        Self {
            column,
            stored,
            codec,
            dictionary: (stored != Stored::Boolean).then(Dictionary::default),
            mostly_distinct: false,
            page: OpenPage::default(),
            pages: Vec::new(),
            compressed: 0,
            bounds: Bounds::default(),
            levels: 0,
            values: 0,
        }
    }

    /// The next chunk of the same leaf.
    pub fn emptied(&self) -> Self {
        let mut next = Self::new(self.column.clone(), self.stored, self.codec);
        next.dictionary.take_if(|_| self.mostly_distinct);
        next
    }

    pub fn memory(&self) -> usize {
        let OpenPage {
            repetitions,
            definitions,
            keys,
            plain,
            ..
        } = &self.page;
        let numbers = repetitions.capacity() + definitions.capacity() + keys.capacity();
        let dictionary = self.dictionary.as_ref().map_or(0, Dictionary::memory);
        self.compressed + 2 * numbers + plain.capacity() + dictionary
    }

    pub fn write(
        &mut self,
        Shred {
            repetitions,
            definitions,
            values,
        }: Shred,
    ) -> Result<()> {
        if self
            .dictionary
            .as_ref()
            .is_some_and(|it| !it.has_room_for(values.len()))
        {
            self.end_dictionary()?;
        }
        let levels = definitions.len().max(values.len());
        let page = &mut self.page;
        page.repetitions.extend(repetitions);
        if !definitions.is_empty() || !page.definitions.is_empty() {
            page.definitions.resize(page.levels, 1);
            page.definitions.extend(definitions);
            page.definitions.resize(page.levels + levels, 1);
        }
        page.levels += levels;
        self.levels += levels;
        self.values += values.len();
        if !values.is_empty() {
            self.write_values(&values)?;
        }
        if self.page.plain.len() >= PAGE_BYTES || self.page.levels >= PAGE_LEVELS {
            self.end_page()?;
        }
        Ok(())
    }

    fn write_values(&mut self, values: &dyn Array) -> Result<()> {
        let (page, stored) = (&mut self.page, self.stored);
        match (
            values.as_dictionary_opt::<Int32Type>(),
            &mut self.dictionary,
        ) {
            // Each batch of a dictionary far larger than itself may bring another one.
            (Some(source), Some(dictionary))
                if source.values().len() <= TRIAL.max(values.len()) =>
            {
                dictionary.add_dictionary(source, stored, &mut page.keys);
            }
            (Some(source), _) => {
                self.write_values(&arrow_select::take::take(
                    source.values(),
                    source.keys(),
                    None,
                )?)?;
            }
            (None, Some(dictionary)) => {
                plain::encode(values, stored, &mut page.plain);
                dictionary.add_plain(&take(&mut page.plain), stored, &mut page.keys);
                if self.values >= TRIAL && dictionary.len() * 3 > self.values * 2 {
                    self.mostly_distinct = true;
                    self.end_dictionary()?;
                }
            }
            (None, None) => plain::encode(values, stored, &mut page.plain),
        }
        Ok(())
    }

    fn end_dictionary(&mut self) -> Result<()> {
        self.end_page()?;
        let Some(dictionary) = self.dictionary.take().filter(|it| it.len() > 0) else {
            return Ok(());
        };
        let num_values = dictionary.len() as u32;
        let plain = dictionary.into_plain();
        self.bounds.add(&plain, self.stored);
        let buf = self.compress(&plain)?;
        let page = Page::DictionaryPage {
            buf,
            num_values,
            encoding: Encoding::PLAIN_DICTIONARY,
            is_sorted: false,
        };
        self.pages.insert(0, CompressedPage::new(page, plain.len()));
        Ok(())
    }

    fn end_page(&mut self) -> Result<()> {
        let page = &mut self.page;
        if page.levels == 0 {
            return Ok(());
        }
        let mut bytes = Vec::with_capacity(page.plain.len() + 2 * page.keys.len() + 64);
        if self.column.max_rep_level() > 0 {
            put_levels(
                &page.repetitions,
                page.levels,
                self.column.max_rep_level(),
                &mut bytes,
            );
        }
        put_levels(
            &page.definitions,
            page.levels,
            self.column.max_def_level(),
            &mut bytes,
        );
        let encoding = match &self.dictionary {
            Some(dictionary) if dictionary.len() > 0 => {
                let width = runs::width_of(dictionary.len() - 1).max(1);
                bytes.push(width as u8);
                runs::encode(&page.keys, width, &mut bytes);
                Encoding::PLAIN_DICTIONARY
            }
            _ => {
                self.bounds.add(&page.plain, self.stored);
                if self.stored == Stored::Boolean {
                    let bits =
                        BooleanBuffer::collect_bool(page.plain.len(), |at| page.plain[at] == 1);
                    bytes.extend_from_slice(&bits.values()[..bits.len().div_ceil(8)]);
                } else {
                    bytes.extend_from_slice(&page.plain);
                }
                Encoding::PLAIN
            }
        };
        let num_values = take(&mut page.levels) as u32;
        page.repetitions.clear();
        page.definitions.clear();
        page.keys.clear();
        page.plain.clear();
        let page = Page::DataPage {
            buf: self.compress(&bytes)?,
            num_values,
            encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        self.pages.push(CompressedPage::new(page, bytes.len()));
        Ok(())
    }

    fn compress(&mut self, page: &[u8]) -> Result<Bytes> {
        let compressed = self.codec.compress(page)?;
        self.compressed += compressed.len();
        Ok(compressed.into())
    }

    /// Gives the chunk's bytes and metadata, and starts the next one.
    pub fn close(&mut self, rows: usize) -> Result<(Bytes, ColumnCloseResult)> {
        self.end_dictionary()?;
        let chunk = std::mem::replace(self, self.emptied());

        let mut out = TrackedWrite::new(Vec::with_capacity(
            chunk.compressed + 32 * chunk.pages.len(),
        ));
        let mut writer = SerializedPageWriter::new(&mut out);
        let (mut encodings, mut uncompressed, mut first_data) = (vec![Encoding::RLE], 0, 0);
        for page in chunk.pages {
            let is_dictionary = page.compressed_page().is_dictionary_page();
            encodings.push(page.encoding());
            let written = writer.write_page(page)?;
            uncompressed += written.uncompressed_size;
            if is_dictionary {
                first_data = written.bytes_written;
            }
        }
        let bytes = out.into_inner()?;
        let nulls = (chunk.levels - chunk.values) as u64;
        let metadata = ColumnChunkMetaData::builder(chunk.column)
            .set_compression(chunk.codec.label())
            .set_encodings(encodings)
            .set_num_values(chunk.levels as i64)
            .set_total_compressed_size(bytes.len() as i64)
            .set_total_uncompressed_size(uncompressed as i64)
            .set_dictionary_page_offset((first_data > 0).then_some(0))
            .set_data_page_offset(first_data as i64)
            .set_statistics(chunk.bounds.finish(chunk.stored, nulls))
            .build()?;
        let closed = ColumnCloseResult {
            bytes_written: bytes.len() as u64,
            rows_written: rows as u64,
            metadata,
            bloom_filter: None,
            column_index: None,
            offset_index: None,
        };
        Ok((bytes.into(), closed))
    }
}

/// Appends `count` levels after their size. Where none are listed, all are the `highest`.
fn put_levels(levels: &[u16], count: usize, highest: i16, out: &mut Vec<u8>) {
    let (start, width) = (out.len() + 4, runs::width_of(highest as usize));
    out.resize(start, 0);
    match levels {
        [] => runs::repeat(highest as u16, count, width, out),
        _ => runs::encode(levels, width, out),
    }
    let size = (out.len() - start) as u32;
    out[start - 4..start].copy_from_slice(&size.to_le_bytes());
}
