//! How files are to be read and written.

use serde::{Deserialize, Serialize};

use super::JsonHints;
use super::parquet::Layout;
use crate::value::{Schema, Zone};
use crate::{Error, Result};

/// A file format.
#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Orc,
    Parquet,
    /// Hive's delimited text
    #[value(alias = "text")]
    Hive,
    #[value(alias = "tsv")]
    Csv,
    #[value(alias = "json", alias = "ndjson")]
    Jsonl,
    /// Arrow IPC
    #[value(alias = "ipc")]
    Arrow,
}

/// Settings for text files. Self-describing formats take no notice of them.
#[derive(clap::Args, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[command(next_help_heading = "Reading")]
#[serde(default)]
pub struct ReadOptions {
    /// Format of the files [default: found from their first bytes]
    #[arg(long)]
    pub format: Option<Format>,
    /// Field separator, such as ';', '\t' or '\001' [default: found from the text]
    #[arg(long, value_name = "CHAR")]
    pub delimiter: Option<String>,
    /// Quote character, or '' for none [default: "]
    #[arg(long, value_name = "CHAR")]
    pub quote: Option<String>,
    /// Character that makes the next one literal [default: none]
    #[arg(long, value_name = "CHAR")]
    pub escape: Option<String>,
    /// The first line is a row, not column names
    #[arg(long)]
    pub no_header: bool,
    /// Lines to pass over at the start of each file
    #[arg(long, value_name = "N")]
    pub skip_rows: Option<usize>,
    /// Lines to pass over at the end of each file
    #[arg(long, value_name = "N")]
    pub skip_footer: Option<usize>,
    /// Text that stands for NULL; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub null: Vec<String>,
    /// Character encoding, such as windows-1252 [default: UTF-8, or what a byte order mark says]
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// How dates are written, such as %d/%m/%Y
    #[arg(long, value_name = "PATTERN")]
    pub date_format: Option<String>,
    /// Decimal mark of numbers, '.' or ',' [default: what the text proves]
    #[arg(long, value_name = "CHAR")]
    pub decimal_mark: Option<String>,
    /// Quoted CSV fields may hold very many lines that look like rows
    #[arg(long, hide_short_help = true)]
    pub multiline: bool,
    /// Hive text: what separates the items of an array, a map or a struct [default: \002]
    #[arg(long, value_name = "CHAR", hide_short_help = true)]
    pub collection_delimiter: Option<String>,
    /// Hive text: what separates a map's key from its value [default: \003]
    #[arg(long, value_name = "CHAR", hide_short_help = true)]
    pub map_key_delimiter: Option<String>,
    /// The data columns that the catalog or `--schema` declares.
    #[arg(skip)]
    pub declared: Option<Schema>,
    /// What other columns say about the types of JSON Lines.
    #[arg(skip)]
    #[serde(skip_serializing_if = "JsonHints::is_empty")]
    pub json: JsonHints,
}

/// How a file is to be written.
#[derive(Clone, Debug)]
pub struct WriteOptions {
    pub format: Format,
    /// The dialect of a text table.
    pub read: ReadOptions,
    /// The codec's name, such as `zstd` [default: the format's usual one].
    pub compression: Option<String>,
    /// Where instants meet wall clocks.
    pub zone: Zone,
    /// The physical types of a Parquet file.
    pub parquet: Layout,
    /// Of the file that these options imitate: a column whose stored type they would not repeat.
    pub unmatched: Option<String>,
    /// Whether CSV text that would run as a formula gets an apostrophe before it. A table's must not.
    pub for_spreadsheets: bool,
}

impl WriteOptions {
    /// The defaults of a format.
    pub fn new(format: Format) -> Self {
        Self {
            format,
            read: ReadOptions::default(),
            compression: None,
            zone: Zone::default(),
            parquet: Layout::default(),
            unmatched: None,
            for_spreadsheets: true,
        }
    }
}

/// Reads the value of an option that names a character, such as `;`, `\t`, `\001` or `\x01`.
/// The empty value names none.
pub(crate) fn character(flag: &str, text: Option<&str>, default: Option<u8>) -> Result<Option<u8>> {
    let Some(text) = text else {
        return Ok(default);
    };
    let code = |digits, radix| u8::from_str_radix(digits, radix).ok();
    let byte = match text.as_bytes() {
        [] => return Ok(None),
        &[byte] => Some(byte),
        b"\\t" | b"tab" => Some(b'\t'),
        b"\\\\" => Some(b'\\'),
        [b'\\', b'x' | b'u', ..] => code(&text[2..], 16),
        [b'\\', ..] => code(&text[1..], 8),
        _ => None,
    };
    match byte {
        Some(byte) if byte.is_ascii() && !matches!(byte, b'\n' | b'\r') => Ok(Some(byte)),
        _ => Err(Error::usage(format!(
            "{flag} takes one ASCII character, such as ';', '\\t' or '\\001', and not {text:?}"
        ))),
    }
}
