//! Ends a file with a footer that Hive can read.
//!
//! The `parquet` crate gives floats and INT96 column orders of their own, and has no setting
//! for that. To an older parquet-mr such a column has another type than the one that Hive asks for,
//! so Hive's serde fails with "does not contain requested field". The orders end the footer:
//!
//! ```text
//! … 1c 00 00   2c 00 00   3c 00 00   00   <length: 4 bytes> PAR1
//!   the type's IEEE 754's INT96's    end of the footer
//! ```

use std::io::{self, Write};

use parquet::file::writer::SerializedFileWriter;

use crate::Result;

/// The order that every reader knows. Our bounds hold in it, since they leave out NaN.
const TYPE_DEFINED: [u8; 3] = [0x1c, 0, 0];
/// The bytes after the last order.
const TAIL: usize = 9;

/// A file's destination, which can hold back the footer.
pub struct Output {
    out: Box<dyn Write + Send>,
    footer: Option<Vec<u8>>,
}

impl Output {
    pub fn new(out: Box<dyn Write + Send>) -> Self {
        Self { out, footer: None }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.footer {
            Some(footer) => footer.write(bytes),
            None => self.out.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self.footer {
            Some(_) => Ok(()),
            None => self.out.flush(),
        }
    }
}

/// Writes the footer, and flushes the destination.
pub fn finish(file: &mut SerializedFileWriter<Output>) -> Result<()> {
    let columns = file.schema_descr().num_columns();
    file.inner_mut().footer = Some(Vec::new());
    file.finish()?;
    file.flush()?;
    let Output { out, footer } = file.inner_mut();
    let footer = footer.as_mut().expect("it was set above");
    let end = footer.len() - TAIL;
    for order in footer[..end].rchunks_exact_mut(3).take(columns) {
        assert!(
            matches!(order, [0x1c | 0x2c | 0x3c, 0, 0]),
            "the footer ends in column orders"
        );
        order.copy_from_slice(&TYPE_DEFINED);
    }
    out.write_all(footer)?;
    Ok(out.flush()?)
}
