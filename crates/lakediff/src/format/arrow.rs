//! Arrow IPC files and streams. Each record batch is a split.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, UInt32Array};
use arrow_buffer::Buffer;
use arrow_ipc::convert::try_fb_to_schema;
use arrow_ipc::reader::{read_dictionary, read_record_batch};
use arrow_ipc::{Block, Message, root_as_footer_with_opts, root_as_message_with_opts};
use arrow_schema::SchemaRef;
use arrow_select::take::take;
use bytes::Bytes;
use flatbuffers::{InvalidFlatbuffer, VerifierOptions};

use super::{FileReader, SplitSize};
use crate::limits::{MAX_RECORD_BATCH, MAX_STORED_NESTING, exceeded, too_deep, too_wide};
use crate::storage::File;
use crate::value::{BATCH_ROWS, Batch, Batches, RowIds, Schema, import};
use crate::{Context, Error, Result};

const MAGIC: &[u8] = b"ARROW1";
/// What comes before the length of each message.
const CONTINUATION: [u8; 4] = [0xff; 4];

/// Whether a file with these first bytes is an IPC file or stream.
pub fn is_arrow(head: &[u8]) -> bool {
    head.starts_with(b"ARROW1\0\0") || head.starts_with(&CONTINUATION)
}

struct Ipc {
    file: File,
    stored: SchemaRef,
    schema: Schema,
    dictionaries: Vec<Place>,
    /// Each record batch, and the dictionary messages that apply to it.
    batches: Vec<(Place, Vec<usize>)>,
}

/// Where a message lies.
#[derive(Clone)]
struct Place {
    metadata: Range<u64>,
    end: u64,
}

pub fn open(file: &File, head: &[u8]) -> Result<Box<dyn FileReader>> {
    Ok(Box::new(match head {
        _ if !is_arrow(head) => return Err(damaged("it does not start like one")),
        _ if head.starts_with(MAGIC) => Ipc::from_footer(file)?,
        _ => Ipc::from_messages(file)?,
    }))
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::data(format!(
        "it is not a whole Arrow IPC file or stream: {cause}"
    ))
}

/// The message in `metadata`, after its marker and length.
fn message(metadata: &[u8]) -> Result<Message<'_>> {
    let length_and_message = metadata.strip_prefix(&CONTINUATION).unwrap_or(metadata);
    let message = length_and_message.get(4..).unwrap_or_default();
    root_as_message_with_opts(&bounds(), message).map_err(unverified)
}

fn bounds() -> VerifierOptions {
    VerifierOptions {
        // Around the levels lie a message, its schema, the innermost field, and its encoding's type.
        max_depth: MAX_STORED_NESTING + 5,
        ..VerifierOptions::default()
    }
}

fn unverified(error: InvalidFlatbuffer) -> Error {
    match error {
        InvalidFlatbuffer::DepthLimitReached => too_deep(),
        InvalidFlatbuffer::TooManyTables => too_wide(),
        other => damaged(other),
    }
}

/// Adds up the sizes that compressed buffers start with, past which the library never inflates.
fn check_size(batch: arrow_ipc::RecordBatch, body: &[u8]) -> Result<()> {
    let size = |buffer: &arrow_ipc::Buffer| {
        let stored = body.get(buffer.offset() as usize..)?.first_chunk()?;
        let size = u64::try_from(i64::from_le_bytes(*stored)).ok();
        size.filter(|_| buffer.length() > 0)
    };
    let buffers = batch.compression().and(batch.buffers());
    let sizes = buffers.iter().flatten().filter_map(size);
    match sizes.fold(0, u64::saturating_add) <= MAX_RECORD_BATCH.0 {
        true => Ok(()),
        false => Err(
            exceeded("the decompressed size of a record batch", MAX_RECORD_BATCH)
                .and("write smaller batches, or no compression"),
        ),
    }
}

impl Ipc {
    fn new(file: &File, schema: Option<arrow_ipc::Schema>) -> Result<Self> {
        let schema = schema.ok_or_else(|| damaged("it has no schema"))?;
        if !schema.endianness().equals_to_target_endianness() {
            return Err(Error::unsupported(
                "it was written on a machine of another byte order",
            ));
        }
        let stored = Arc::new(try_fb_to_schema(schema)?);
        Ok(Self {
            file: file.clone(),
            schema: Schema::from_arrow(&stored)?,
            stored,
            dictionaries: Vec::new(),
            batches: Vec::new(),
        })
    }

    fn from_footer(file: &File) -> Result<Self> {
        let end = file.size.saturating_sub(10);
        let tail = file.read_range(end..file.size)?;
        let Some((&length, MAGIC)) = tail.split_first_chunk() else {
            return Err(damaged("its footer is missing"));
        };
        let footer = file.read_range(end.saturating_sub(u32::from_le_bytes(length).into())..end)?;
        let footer = root_as_footer_with_opts(&bounds(), &footer).map_err(unverified)?;
        let place = |block: &Block| {
            let body = (block.offset() as u64).saturating_add(block.metaDataLength() as u64);
            Place {
                metadata: block.offset() as u64..body,
                end: body.saturating_add(block.bodyLength() as u64),
            }
        };
        let mut ipc = Self::new(file, footer.schema())?;
        ipc.dictionaries = footer.dictionaries().iter().flatten().map(place).collect();
        let batch = |block| (place(block), (0..ipc.dictionaries.len()).collect());
        ipc.batches = footer.recordBatches().iter().flatten().map(batch).collect();
        Ok(ipc)
    }

    /// A stream must end in its marker, since one that is cut between two batches looks whole.
    fn from_messages(file: &File) -> Result<Self> {
        let mut offset = 0u64;
        let mut next = || -> Result<Option<(Place, Bytes)>> {
            if offset.saturating_add(8) > file.size {
                return Err(damaged("it ends early"));
            }
            let prefix = file.read_range(offset..offset + 8)?;
            let length = match prefix.split_at(4) {
                (marker, _) if marker != CONTINUATION => {
                    return Err(damaged("a message has no marker"));
                }
                (_, [0, 0, 0, 0]) if offset + 8 < file.size => {
                    return Err(damaged("it goes on after its end"));
                }
                (_, [0, 0, 0, 0]) => return Ok(None),
                (_, length) => u32::from_le_bytes(length.try_into().expect("four bytes")),
            };
            let place = offset..offset + 8 + u64::from(length);
            let metadata = file.read_range(place.clone())?;
            offset = place
                .end
                .saturating_add(message(&metadata)?.bodyLength() as u64);
            Ok(Some((
                Place {
                    metadata: place,
                    end: offset,
                },
                metadata,
            )))
        };
        let (_, first) = next()?.ok_or_else(|| damaged("it has no schema"))?;
        let mut ipc = Self::new(file, message(&first)?.header_as_schema())?;
        // The id and position of each dictionary message that no later one has replaced.
        let mut current = Vec::<(i64, usize)>::new();
        while let Some((place, metadata)) = next()? {
            match message(&metadata)?.header_as_dictionary_batch() {
                Some(dictionary) => {
                    current.retain(|&(id, _)| dictionary.isDelta() || id != dictionary.id());
                    current.push((dictionary.id(), ipc.dictionaries.len()));
                    ipc.dictionaries.push(place);
                }
                None => ipc
                    .batches
                    .push((place, current.iter().map(|&(_, at)| at).collect())),
            }
        }
        Ok(ipc)
    }

    fn fetch(&self, place: &Place) -> Result<(Bytes, Buffer)> {
        let mut parts = self
            .file
            .read_ranges(&[place.metadata.clone(), place.metadata.end..place.end])?;
        let (body, metadata) = (parts.swap_remove(1), parts.swap_remove(0));
        let message = message(&metadata)?;
        let dictionary = || message.header_as_dictionary_batch()?.data();
        if let Some(batch) = message.header_as_record_batch().or_else(dictionary) {
            check_size(batch, &body)?;
        }
        Ok((metadata, body.into()))
    }

    /// The stored arrays of `columns`, and their length.
    fn decode(&self, split: usize, columns: &[usize]) -> Result<(Vec<ArrayRef>, usize)> {
        let (place, needed) = &self.batches[split];
        let mut dictionaries = HashMap::new();
        for &at in needed {
            let (metadata, body) = self.fetch(&self.dictionaries[at])?;
            let message = message(&metadata)?;
            let dictionary = message
                .header_as_dictionary_batch()
                .ok_or_else(|| damaged("a dictionary is missing"))?;
            read_dictionary(
                &body,
                dictionary,
                &self.stored,
                &mut dictionaries,
                &message.version(),
            )?;
        }
        let (metadata, body) = self.fetch(place)?;
        let message = message(&metadata)?;
        let batch = message
            .header_as_record_batch()
            .ok_or_else(|| damaged("a record batch is missing"))?;
        let batch = read_record_batch(
            &body,
            batch,
            self.stored.clone(),
            &dictionaries,
            Some(columns),
            &message.version(),
        )?;
        match u32::try_from(batch.num_rows()) {
            Ok(_) => Ok((batch.columns().to_vec(), batch.num_rows())),
            Err(_) => Err(Error::unsupported(
                "a record batch has more than 4,294,967,295 rows",
            )),
        }
    }
}

impl FileReader for Ipc {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn splits(&self) -> Vec<SplitSize> {
        let size = |(place, _): &(Place, _)| SplitSize {
            bytes: place
                .end
                .min(self.file.size)
                .saturating_sub(place.metadata.start),
            rows: None,
        };
        self.batches.iter().map(size).collect()
    }

    fn read<'a>(
        &'a self,
        split: usize,
        columns: &[usize],
        rows: Option<&'a [u32]>,
    ) -> Result<Batches<'a>> {
        let (arrays, length) = self.decode(split, columns)?;
        let (columns, length) = (columns.to_vec(), rows.map_or(length, <[u32]>::len));
        Ok(Box::new((0..length).step_by(BATCH_ROWS).map(
            move |first| {
                let count = BATCH_ROWS.min(length - first);
                let chosen = rows.map(|rows| &rows[first..first + count]);
                let column = |(array, &column): (&ArrayRef, &usize)| {
                    let array = match chosen {
                        Some(chosen) => take(array, &UInt32Array::from(chosen.to_vec()), None)?,
                        None => array.slice(first, count),
                    };
                    import(&array).at(format_args!("column {}", self.schema.fields[column].name))
                };
                let mut batch = Batch::new(
                    arrays
                        .iter()
                        .zip(&columns)
                        .map(column)
                        .collect::<Result<_>>()?,
                    count,
                );
                batch.ids = chosen.map_or(RowIds::From(first as u32), |chosen| {
                    RowIds::Listed(chosen.to_vec())
                });
                Ok(batch)
            },
        )))
    }
}
