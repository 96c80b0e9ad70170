//! The benchmark's floor: what a job costs in the disk and the codecs, before any value is compared.
//!
//! It decompresses the pages of Parquet, decodes ORC, and finds the lines of text. With `--copy` it
//! also compresses each Parquet page into one file, makes that durable, and decompresses it again.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use clap::Parser;
use lakediff_orc::{Metadata, Source, StripeReader};
use parquet::file::reader::{ChunkReader, FileReader, SerializedFileReader};
use rayon::prelude::*;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The text that one thread takes at a time, and that it holds at a time.
const SPLIT: u64 = 16 << 20;
const BUFFER: usize = 256 << 10;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
struct Arguments {
    files: Vec<PathBuf>,
    #[arg(long)]
    copy: Option<PathBuf>,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let copy = arguments.copy.map(File::create).transpose()?;
    let read = |path: &PathBuf| count(path, copy.as_ref());
    let total = arguments
        .files
        .par_iter()
        .map(read)
        .sum::<Result<usize>>()?;
    copy.iter().try_for_each(File::sync_all)?;
    println!("{total}");
    Ok(())
}

/// The pages, rows or lines in a file or a directory.
fn count(path: &Path, copy: Option<&File>) -> Result<usize> {
    if path.is_dir() {
        let entries = path.read_dir()?.par_bridge();
        return entries.map(|entry| count(&entry?.path(), copy)).sum();
    }
    let file = File::open(path)?;
    match path.extension().and_then(|ending| ending.to_str()) {
        // The library makes several system calls for each chunk of a file that is not in memory.
        Some("parquet") if file.metadata()?.len() < BUFFER as u64 => {
            pages(|| Ok(Bytes::from(std::fs::read(path)?)), copy)
        }
        Some("parquet") => pages(|| File::open(path), copy),
        Some("orc") => rows(&Orc(file)),
        Some("gz") => lines(flate2::read::MultiGzDecoder::new(file)),
        _ => (0..file.metadata()?.len().div_ceil(SPLIT))
            .into_par_iter()
            .map(|split| {
                let mut file = File::open(path)?;
                io::Seek::seek(&mut file, io::SeekFrom::Start(split * SPLIT))?;
                lines(file.take(SPLIT))
            })
            .sum(),
    }
}

fn lines(text: impl Read) -> Result<usize> {
    let (mut text, mut lines) = (BufReader::with_capacity(BUFFER, text), 0);
    while let bytes @ [_, ..] = text.fill_buf()? {
        let length = bytes.len();
        lines += memchr::memchr_iter(b'\n', bytes).count();
        text.consume(length);
    }
    Ok(lines)
}

fn pages<R: ChunkReader + 'static>(
    file: impl Fn() -> io::Result<R> + Sync,
    copy: Option<&File>,
) -> Result<usize> {
    let open = || SerializedFileReader::new(file()?);
    // A reader's clones of one descriptor share their position, so each thread needs its own.
    let reader = open()?;
    let in_group = |reader: &SerializedFileReader<R>, group: usize| {
        let (group, mut pages) = (reader.get_row_group(group)?, 0);
        for column in 0..group.num_columns() {
            for page in group.get_column_page_reader(column)? {
                let page = page?;
                pages += 1;
                if let Some(mut copy) = copy {
                    let stored = snap::raw::Encoder::new().compress_vec(page.buffer())?;
                    copy.write_all(&stored)?;
                    snap::raw::Decoder::new().decompress_vec(&stored)?;
                }
            }
        }
        Ok(pages)
    };
    if reader.num_row_groups() == 1 {
        return in_group(&reader, 0);
    }
    let groups = (0..reader.num_row_groups()).into_par_iter();
    let read = |own: &mut parquet::errors::Result<_>, group| {
        in_group(own.as_ref().map_err(ToString::to_string)?, group)
    };
    groups.map_init(open, read).sum()
}

struct Orc(File);

impl Source for Orc {
    fn size(&self) -> u64 {
        self.0.metadata().map_or(0, |metadata| metadata.len())
    }

    fn read_ranges(&self, ranges: &[Range<u64>]) -> io::Result<Vec<Bytes>> {
        let read = |range: &Range<u64>| {
            let mut bytes = vec![0; (range.end - range.start) as usize];
            self.0.read_exact_at(&mut bytes, range.start)?;
            Ok(bytes.into())
        };
        ranges.iter().map(read).collect()
    }
}

fn rows(file: &Orc) -> Result<usize> {
    let metadata = Metadata::read(file)?;
    let columns = Vec::from_iter(0..metadata.fields().len());
    let in_stripe = |stripe| -> Result<usize> {
        let batches = StripeReader::new(file, &metadata, stripe, &columns, None)?;
        batches.map(|batch| Ok(batch?.rows)).sum()
    };
    let stripes = (0..metadata.stripes().len()).into_par_iter();
    stripes.map(in_stripe).sum()
}
