//! The tail of a file: `... | footer | postscript | length of the postscript (one byte)`.

use std::ops::Range;

use prost::encoding::{DecodeContext, decode_key, skip_field};
use prost::{DecodeError, Message};

use super::source::{Source, fetch_one};
use crate::Compression;
use crate::compression::Codec;
use crate::encoding::MAGIC;
use crate::error::{Error, Result, ensure, within};
use crate::proto::{self, CalendarKind, CompressionKind};
use crate::types::{Field, Type};

/// The first read. It holds the footer unless there are thousands of columns or stripes.
const TAIL_BYTES: u64 = 64 << 10;
const DEFAULT_BLOCK_SIZE: u64 = 256 << 10;
const MAX_BLOCK_SIZE: usize = 16 << 20;
const MAX_MESSAGE_BYTES: usize = 128 << 20;
/// An entry, such as a type, takes as little as two bytes in a message and hundreds once parsed.
const MAX_MESSAGE_ENTRIES: usize = 2_000_000;
const JAVA_WRITER: u32 = 0;

/// The calendar in which a file counts days. Arrays are always proleptic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Calendar {
    /// Julian before October 1582.
    Hybrid,
    /// Gregorian throughout.
    Proleptic,
}

/// A run of rows that can be read on its own.
#[derive(Clone, Debug)]
pub struct Stripe {
    /// Its place in the file.
    pub bytes: Range<u64>,
    /// The number of rows.
    pub rows: u32,
    pub(super) footer_start: u64,
}

/// What the footer says about a file.
#[derive(Clone, Debug)]
pub struct Metadata {
    pub(super) fields: Vec<Field>,
    /// Column 0 is normally a struct of the fields, but may be the only field itself.
    pub(super) root_is_struct: bool,
    pub(super) codec: Codec,
    pub(super) row_index_stride: usize,
    pub(super) written_by_java: bool,
    /// An estimate of each column's decoded bytes in the whole file.
    pub(super) decoded_bytes: Vec<u64>,
    stripes: Vec<Stripe>,
    rows: u64,
    calendar: Calendar,
}

impl Metadata {
    /// Reads the footer, with one call to `source` unless it is over 64 KiB.
    pub fn read(source: &dyn Source) -> Result<Self> {
        let size = source.size();
        if size <= MAGIC.len() as u64 {
            return Err(Error::NoFooter);
        }
        let tail_start = size.saturating_sub(TAIL_BYTES);
        let tail = fetch_one(source, tail_start..size)?;
        let (postscript, before) = postscript(&tail).ok_or(Error::NoFooter)?;
        if let [major @ 1..=u32::MAX, ..] = postscript.version[..] {
            return Err(Error::Unsupported(format!("ORC format version {major}")));
        }
        let codec = codec(&postscript)?;
        let footer_end = tail_start + before as u64;
        let length = postscript.footer_length();
        let footer_start = footer_end.checked_sub(length).ok_or(Error::NoFooter)?;
        let length = within(length, MAX_MESSAGE_BYTES, "the size of a footer in bytes")?;
        let footer = match before.checked_sub(length) {
            Some(start) => tail.slice(start..before),
            None => fetch_one(source, footer_start..footer_end)?,
        };
        Self::from_footer(decode_message(codec, &footer)?, codec, footer_start)
    }

    fn from_footer(footer: proto::Footer, codec: Codec, body_end: u64) -> Result<Self> {
        // Without its key, an encrypted column reads as a mask, and all masks look equal.
        if footer.encryption.is_some() {
            return Err(Error::Unsupported("ORC column encryption".into()));
        }
        let mut stripes = Vec::<Stripe>::new();
        for information in &footer.stripes {
            let start = stripes.last().map_or(0, |stripe| stripe.bytes.end);
            stripes.push(stripe(information, start..body_end)?);
        }
        let rows = stripes.iter().map(|stripe| u64::from(stripe.rows)).sum();
        let listed = footer.number_of_rows.unwrap_or(rows);
        ensure(
            listed == rows,
            "the stripes do not add up to the file's rows",
        )?;
        let written_by_java = footer.writer() == JAVA_WRITER;
        let calendar = match CalendarKind::try_from(footer.calendar()) {
            Ok(CalendarKind::JulianGregorian) => Calendar::Hybrid,
            Ok(CalendarKind::Unknown) if written_by_java => Calendar::Hybrid,
            Ok(_) => Calendar::Proleptic,
            Err(_) => return Err(Error::Corrupt("the calendar is unknown")),
        };
        let (fields, root_is_struct) = match Type::from_footer(&footer.types)? {
            Type::Struct(fields) => (fields, true),
            ty => (
                vec![Field {
                    name: "value".into(),
                    ty,
                }],
                false,
            ),
        };

        Ok(Self {
            fields,
            root_is_struct,
            codec,
            row_index_stride: footer.row_index_stride() as usize,
            written_by_java,
            decoded_bytes: footer.statistics.iter().map(decoded_bytes).collect(),
            stripes,
            rows,
            calendar,
        })
    }

    /// The top-level columns. A file whose root is not a struct has one, named `value`.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The stripes, in file order.
    pub fn stripes(&self) -> &[Stripe] {
        &self.stripes
    }

    /// The number of rows in the file.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// The file's codec, if it is one that a [`Writer`](crate::Writer) has.
    pub fn compression(&self) -> Option<Compression> {
        let written = [
            Compression::None,
            Compression::Zlib,
            Compression::Snappy,
            Compression::Zstd,
        ];
        written
            .into_iter()
            .find(|codec| codec.kind() == self.codec.kind)
    }

    /// The declared calendar. Without one, Java writers are hybrid and others proleptic.
    pub fn calendar(&self) -> Calendar {
        self.calendar
    }
}

/// The postscript, and where it starts in `tail`.
fn postscript(tail: &[u8]) -> Option<(proto::PostScript, usize)> {
    let (&length, rest) = tail.split_last()?;
    let start = rest.len().checked_sub(length.into())?;
    let postscript = proto::PostScript::decode(&rest[start..]).ok()?;
    // Hive 0.11 put the magic only at the start of the file.
    let magic = postscript.magic.as_deref().unwrap_or(MAGIC);
    (magic == MAGIC && postscript.footer_length() > 0).then_some((postscript, start))
}

fn codec(postscript: &proto::PostScript) -> Result<Codec> {
    let kind = CompressionKind::try_from(postscript.compression()).map_err(|unknown| {
        Error::Unsupported(match unknown.0 {
            6 => "ORC's Brotli compression".into(),
            number => format!("ORC compression number {number}"),
        })
    })?;
    let block_size = match kind {
        CompressionKind::None => 0,
        _ => postscript
            .compression_block_size
            .unwrap_or(DEFAULT_BLOCK_SIZE),
    };
    let block_size = within(
        block_size,
        MAX_BLOCK_SIZE,
        "the compression block size in bytes",
    )?;
    Ok(Codec { kind, block_size })
}

fn stripe(information: &proto::StripeInformation, room: Range<u64>) -> Result<Stripe> {
    let start = information.offset();
    let streams = information
        .index_length()
        .saturating_add(information.data_length());
    let footer_start = start.saturating_add(streams);
    let end = footer_start.saturating_add(information.footer_length());
    ensure(
        room.start <= start && end <= room.end,
        "a stripe lies outside the file's body",
    )?;
    let rows = within(
        information.number_of_rows(),
        u32::MAX as usize,
        "the rows of a stripe",
    )?;
    Ok(Stripe {
        bytes: start..end,
        rows: rows as u32,
        footer_start,
    })
}

fn decoded_bytes(statistics: &proto::ColumnStatistics) -> u64 {
    let text = statistics.string.as_ref().map(|string| string.sum());
    let bytes = text.or(statistics.binary.as_ref().map(|binary| binary.sum()));
    let values = statistics.number_of_values().saturating_mul(8);
    values.saturating_add(bytes.unwrap_or(0).unsigned_abs())
}

/// Decompresses and parses a footer or an index.
pub(super) fn decode_message<M: Message + Default>(codec: Codec, mut data: &[u8]) -> Result<M> {
    let mut plain = Vec::new();
    while !data.is_empty() {
        let chunk = codec.chunk(data)?;
        chunk.append_to(&mut plain, 0)?;
        within(
            plain.len() as u64,
            MAX_MESSAGE_BYTES,
            "the size of a footer in bytes",
        )?;
        data = &data[chunk.span..];
    }
    let unparsed = |_| Error::Corrupt("a footer or an index fails to parse");
    if plain.len() > 2 * MAX_MESSAGE_ENTRIES {
        let entries = count_entries(&plain).map_err(unparsed)?;
        within(
            entries,
            MAX_MESSAGE_ENTRIES,
            "the number of entries in a footer",
        )?;
    }
    M::decode(&plain[..]).map_err(unparsed)
}

fn count_entries(mut message: &[u8]) -> std::result::Result<u64, DecodeError> {
    let mut count = 0;
    while !message.is_empty() {
        let (tag, kind) = decode_key(&mut message)?;
        skip_field(kind, tag, &mut message, DecodeContext::default())?;
        count += 1;
    }
    Ok(count)
}
