//! Tells a retry from a new load.

use xxhash_rust::xxh3::xxh3_128;

use super::{LoadOptions, Mode};
use crate::commit::Snapshot;
use crate::table::{DataFile, Table};
use crate::value::{Digest, RowHasher};
use crate::{Error, Result, Runtime};

/// In the `sources` of an append, it parts the digest of the files from that of how they were read.
const READ_AS: char = '/';

/// What a commit records of its load.
pub(super) struct Identity {
    /// A digest of the source's files and of what is done with them. A stream has none.
    pub sources: Option<String>,
    /// The id, and a digest of the source's rows and of what is done with them.
    pub load_id: Option<(String, String)>,
}

impl Identity {
    /// `table` is the target, if it has any columns yet.
    pub fn of(
        source: &Table,
        table: Option<&Table>,
        options: &LoadOptions,
        runtime: &Runtime,
    ) -> Result<Self> {
        let action = action(table, options);
        let is_stored = |file: &DataFile| file.file().is_some_and(|file| !file.is_spooled());
        let is_files = !source.files().is_empty() && source.files().iter().all(is_stored);
        let sources = is_files.then(|| {
            // Every other mode can safely run again, so any change of options makes it another load.
            let details = (options.mode != Mode::Append).then(|| details(source, options));
            let (picked, files) = (&options.table.r#where, source.digest());
            let files = digest(format!("{action} {details:?} {picked:?} {files}"));
            match details {
                Some(_) => files,
                None => format!("{files}{READ_AS}{}", digest(reading(source, options))),
            }
        });
        let load_id = options.load_id.as_ref().map(|id| {
            let fields = source.schema().fields.iter();
            let names: Vec<_> = fields.map(|field| &field.name).collect();
            let rows = checksum(source, runtime)?;
            Ok::<_, Error>((id.clone(), digest(format!("{action} {names:?} {rows:?}"))))
        });
        Ok(Self {
            sources,
            load_id: load_id.transpose()?,
        })
    }

    /// Why the load has nothing to do, if it is in the table already.
    pub fn repeats(&self, snapshot: &Snapshot, options: &LoadOptions) -> Result<Option<String>> {
        if let Some((id, content)) = &self.load_id {
            let note = format!("the load `{id}` is in the table already");
            return Ok(snapshot.repeats_id(id, content)?.then_some(note));
        }
        let both = self.sources.as_deref().zip(snapshot.last_sources());
        let Some((own, last)) = both.filter(|_| !options.again) else {
            return Ok(None);
        };
        let appends = options.mode == Mode::Append;
        let files = |sources| str::split(sources, READ_AS).next();
        if files(own) != files(last) || !snapshot.repeats_last(last, !appends)? {
            return Ok(None);
        }
        // To skip would drop the rows as they are read now, and to go on might double them.
        if own != last && last.contains(READ_AS) {
            return Err(Error::refused(
                "the table's last commit loaded the same files with other reading options: take \
                 that back with `lakediff undo` first, or give --again to have the rows of both",
            ));
        }
        let stamps = match appends && !options.set.is_empty() {
            true => ", whatever --set fills in",
            false => "",
        };
        Ok(Some(format!(
            "the table's last commit loaded the same unchanged files already{stamps}; --again loads them again"
        )))
    }
}

fn digest(text: String) -> String {
    format!("{:032x}", xxh3_128(text.as_bytes()))
}

/// The options that say which rows go where. Commits hold digests of this text, so it must not change.
fn action(table: Option<&Table>, options: &LoadOptions) -> String {
    let LoadOptions {
        mode,
        key,
        partition,
        delete_missing,
        latest_by,
        matching,
        ..
    } = options;
    let action = (mode, key, partition, delete_missing, latest_by, matching);
    // A retry may well stamp its rows with another time, but it keeps to its partition.
    let levels = table
        .iter()
        .flat_map(|table| table.schema().partition_fields());
    let levels = levels
        .map(|field| field.name.as_str())
        .chain(options.partition_by.iter().flat_map(|list| list.split(',')));
    let levels: Vec<_> = levels.map(|name| name.trim().to_lowercase()).collect();
    let placing = options
        .set
        .iter()
        .filter(|(name, _)| levels.contains(&name.to_lowercase()));
    placing.fold(format!("{action:?}"), |text, set| format!("{text} {set:?}"))
}

/// The other options that bear on the table that a load leaves.
fn details(source: &Table, options: &LoadOptions) -> String {
    let LoadOptions {
        set,
        as_of,
        stored_as,
        partition_by,
        types_from,
        compression,
        on_drift,
        ..
    } = options;
    let table = (
        set,
        as_of,
        stored_as,
        partition_by,
        types_from,
        compression,
        on_drift,
    );
    format!("{table:?} {}", reading(source, options))
}

/// What decides the rows that the source's files are read as.
fn reading(source: &Table, options: &LoadOptions) -> String {
    let is_text = source
        .files()
        .iter()
        .any(|file| file.write_options().is_none());
    let dialect = is_text.then_some(&options.table.read);
    let reading = (source.schema(), dialect, options.table.zone.to_string());
    serde_json::to_string(&reading).expect("plain data")
}

/// A digest of the rows, which a file that is fetched again and a reordered stream both keep.
fn checksum(source: &Table, runtime: &Runtime) -> Result<[u64; 2]> {
    let fields = &source.schema().fields;
    let columns: Vec<_> = (0..fields.len()).collect();
    let sums = runtime.each("hashing", source.splits().len(), |split| {
        let (mut hasher, mut sum) = (RowHasher::stored(fields), Digest::ZERO);
        for batch in source.read(split, &columns, None)? {
            runtime.check()?;
            sum += hasher.checksum(&batch?)?;
        }
        Ok(sum)
    })?;
    Ok(sums.into_iter().fold(Digest::ZERO, |all, sum| all + sum).0)
}
