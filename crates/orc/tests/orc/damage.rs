//! Damaged files give an error or some rows, and never a panic.

use std::sync::Arc;

use arrow_array::StringArray;
use bytes::Bytes;
use fastrand::Rng;
use lakediff_orc::{Compression, Metadata, Result, StripeReader, Type, WriteOptions};

use crate::arrays::{any_array, any_type};
use crate::model::{field, read, write};
use crate::real_files::{CPP_FILES, spark_file};

/// Without a codec, damage reaches the decoders.
const PLAIN: WriteOptions = WriteOptions {
    compression: Compression::None,
    stripe_bytes: usize::MAX,
};

fn read_all_and_last(file: &Bytes) -> Result<()> {
    let metadata = Metadata::read(file)?;
    let columns = Vec::from_iter(0..metadata.fields().len());
    for (index, stripe) in metadata.stripes().iter().enumerate() {
        for selection in [Some(&[stripe.rows.saturating_sub(1)][..]), None] {
            for batch in StripeReader::new(file, &metadata, index, &columns, selection)? {
                batch?
                    .columns
                    .iter()
                    .for_each(|column| column.to_data().validate_full().unwrap());
            }
        }
    }
    Ok(())
}

#[test]
fn changed_bytes_never_panic() {
    let random = &mut Rng::with_seed(1);
    let codecs = ["none", "zlib", "snappy", "lzo", "lz4", "zstd"];
    let mut files = Vec::from(codecs.map(|codec| spark_file(&format!("orc_codec_{codec}/table"))));
    files.extend(CPP_FILES.map(Bytes::from_static));
    files.extend(["all_orc_hive/table", "orc_tz_shanghai/table"].map(spark_file));
    for _ in 0..40 {
        let ty = any_type(random, 2);
        let array = any_array(random, &ty, 200);
        files.push(write(&[field("c", ty)], &[array], PLAIN).unwrap());
    }
    for file in files {
        let damage = |_: &u32| {
            let mut bytes = file.to_vec();
            for _ in 0..random.u8(1..4) {
                let (at, value) = (random.usize(..bytes.len()), random.u8(..));
                let end = bytes.len().min(at + random.choice([1, 1, 1, 12]).unwrap());
                bytes[at..end].fill(random.choice([value, value, 0, 0x7f, 0xff]).unwrap());
            }
            read_all_and_last(&bytes.into()).is_err()
        };
        assert!((0..300).filter(damage).count() > 0);
    }
}

#[test]
fn every_truncation_is_an_error() {
    for file in ["all_orc_native/table", "orc_codec_none/table"].map(spark_file) {
        for length in 0..file.len() {
            assert!(read(&file.slice(..length)).is_err(), "{length} bytes");
        }
    }
}

fn two_strings() -> Vec<u8> {
    let texts = Arc::new(StringArray::from(vec![Some("abc"), None, Some("xyz")]));
    write(&[field("name", Type::String)], &[texts], PLAIN)
        .unwrap()
        .into()
}

fn error_after_replacing(old: &[u8], new: &[u8]) -> String {
    let mut file = two_strings();
    let at = file
        .windows(old.len())
        .position(|window| window == old)
        .unwrap();
    file[at..at + new.len()].copy_from_slice(new);
    read(&Bytes::from(file)).unwrap_err().to_string()
}

#[test]
fn invalid_utf8_names_the_column() {
    let message = error_after_replacing(b"abcxyz", b"abc\xff");
    assert!(
        message.starts_with("column `name`: a string is not valid UTF-8"),
        "{message}"
    );
}

#[test]
fn a_damaged_null_stream_is_an_error() {
    // The stream is one literal byte, 101 padded with zeros. The damage claims two.
    let message = error_after_replacing(b"\xff\xa0abcxyz", b"\xfe");
    assert!(message.starts_with("column `name`: corrupt"), "{message}");
}

#[test]
fn deep_nesting_is_refused() {
    let ty = (0..200).fold(Type::Int, |ty, _| Type::List(ty.into()));
    let message = write(&[field("c", ty)], &[], PLAIN)
        .unwrap_err()
        .to_string();
    assert_eq!(message, "the nesting of types exceeds the limit of 100");
}

#[test]
fn a_footer_of_millions_of_empty_types_is_refused() {
    // The postscript gives the footer's length, 4 MiB, and nothing else.
    let footer = b"\x22\0".repeat(2 << 20);
    let file = [b"ORC", &footer[..], b"\x08\x80\x80\x80\x02\x05"].concat();
    let message = read(&Bytes::from(file)).unwrap_err().to_string();
    assert!(message.ends_with("the limit of 2000000"), "{message}");
}
