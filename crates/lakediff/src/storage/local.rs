//! The local disk. It holds no descriptor between calls, so a table may have any number of files.

use std::fs::{self, Metadata, Permissions};
use std::io::{self, ErrorKind, Write};
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::sync::Arc;

use bytes::Bytes;
use object_store::ObjectStore;
use tempfile::NamedTempFile;

use super::appender::Appender;
use super::store::{Keep, Node, Sink, Stamp, Store, changed, join, parent, without_group};
use crate::{Context, Error, Result};

pub(super) struct Local;

impl Store for Local {
    fn identity(&self) -> &str {
        "file"
    }

    fn object_store(&self) -> Arc<dyn ObjectStore> {
        Arc::new(object_store::local::LocalFileSystem::new())
    }

    fn stat(&self, path: &str) -> Result<Option<Node>> {
        describe(String::new(), fs::symlink_metadata(path), || {
            fs::metadata(path)
        })
    }

    fn list(&self, path: &str) -> Result<Vec<Node>> {
        list(path, &|_| true)
    }

    fn walk(&self, path: &str, keep: Keep<'_>) -> Result<Vec<Node>> {
        let mut files = Vec::new();
        let mut pending = list(path, keep)?;
        // Depth first, so that a cycle of links soon ends in the system's "too many levels".
        while let Some(node) = pending.pop() {
            if node.file.is_some() {
                files.push(node);
                continue;
            }
            for mut child in list(&join(path, &node.name), keep).at(&node.name)? {
                child.name = join(&node.name, &child.name);
                child.link |= node.link;
                pending.push(child);
            }
        }
        Ok(files)
    }

    fn read(&self, path: &str) -> Result<Bytes> {
        Ok(fs::read(path)?.into())
    }

    fn read_ranges(&self, path: &str, version: &str, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        read_version(path, version, |file| read_ranges(file, ranges))
    }

    fn read_into(&self, path: &str, version: &str, offset: u64, buffer: &mut [u8]) -> Result<()> {
        read_version(path, version, |file| file.read_exact_at(buffer, offset))
    }

    fn put(&self, path: &str, content: Bytes) -> Result<()> {
        draft(path, &content)?
            .persist(path)
            .map_err(io::Error::from)?;
        Ok(sync_parent(path)?)
    }

    fn put_if_absent(&self, path: &str, content: Bytes) -> Result<bool> {
        match draft(path, &content)?.persist_noclobber(path) {
            Ok(_) => Ok(sync_parent(path).map(|()| true)?),
            Err(failed) if failed.error.kind() == ErrorKind::AlreadyExists => Ok(false),
            Err(failed) => Err(failed.error.into()),
        }
    }

    fn create(&self, path: &str) -> Result<Box<dyn Sink>> {
        create_parent(path)?;
        if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
            return Err(Error::usage("it exists and is not a regular file"));
        }
        fs::File::create(path)?;
        Ok(Box::new(Appender::new(path)))
    }

    fn rename(&self, from: &str, to: &str) -> Result<bool> {
        // A move that was already made must not bring back the directory of its target.
        fs::symlink_metadata(from)?;
        create_parent(to)?;
        match fs::rename(from, to) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => return Ok(false),
            renamed => renamed?,
        }
        sync_parent(to)?;
        sync_parent(from)?;
        Ok(true)
    }

    fn delete(&self, path: &str) -> Result<()> {
        match fs::remove_file(path) {
            Err(error) if is_missing(&error) => Ok(()),
            removed => Ok(removed.and_then(|()| sync_parent(path))?),
        }
    }

    fn create_dir(&self, path: &str) -> Result<()> {
        Ok(create_dir(path)?)
    }

    fn remove_empty_dir(&self, path: &str) -> Result<bool> {
        use ErrorKind::{DirectoryNotEmpty, NotADirectory, NotFound};
        match fs::remove_dir(path) {
            Err(error) if matches!(error.kind(), DirectoryNotEmpty | NotADirectory) => Ok(false),
            Err(error) if error.kind() != NotFound => Err(error.into()),
            _ => Ok(true),
        }
    }

    fn copy_permissions(&self, from: &str, to: &str) -> Result<()> {
        let (model, target) = (fs::metadata(from)?, fs::metadata(to)?);
        let mut mode = model.mode();
        if model.gid() != target.gid()
            && std::os::unix::fs::chown(to, None, Some(model.gid())).is_err()
        {
            mode = without_group(mode);
        }
        if mode != target.mode() {
            fs::set_permissions(to, Permissions::from_mode(mode))?;
        }
        Ok(())
    }
}

fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// Leaves out the inode and the change time, so that a version survives a move and `cp -a`.
fn version(metadata: &Metadata) -> String {
    let (seconds, nanoseconds) = (metadata.mtime(), metadata.mtime_nsec());
    format!("{seconds}.{nanoseconds:09}-{}", metadata.len())
}

fn describe(
    name: String,
    own: io::Result<Metadata>,
    followed: impl FnOnce() -> io::Result<Metadata>,
) -> Result<Option<Node>> {
    let own = match own {
        Err(error) if is_missing(&error) => return Ok(None),
        own => own?,
    };
    let link = own.is_symlink();
    let metadata = match link {
        true => followed().map_err(|error| Error::storage(format!("a broken link: {error}")))?,
        false => own,
    };
    if !metadata.is_file() && !metadata.is_dir() {
        return Err(Error::unsupported("neither a file nor a directory"));
    }
    let file = metadata.is_file().then(|| Stamp {
        size: metadata.len(),
        version: version(&metadata),
    });
    Ok(Some(Node { name, file, link }))
}

fn list(path: &str, keep: Keep<'_>) -> Result<Vec<Node>> {
    let entries = match fs::read_dir(path) {
        Err(error) if is_missing(&error) => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut nodes = Vec::new();
    for entry in entries {
        let entry = entry?;
        let name = entry.file_name().into_string().map_err(|name| {
            Error::unsupported(format!("the name {name:?} is not UTF-8; rename it"))
        })?;
        if !keep(&name) {
            continue;
        }
        match describe(name.clone(), entry.metadata(), || {
            fs::metadata(entry.path())
        }) {
            Ok(node) => nodes.extend(node),
            // Editors keep their locks as hidden links to nowhere.
            Err(_) if name.starts_with('.') && entry.file_type()?.is_symlink() => {}
            Err(error) => return Err(error.at(name)),
        }
    }
    Ok(nodes)
}

/// Checks the version after the read, so that a write during the read is seen too.
fn read_version<T>(
    path: &str,
    expected: &str,
    read: impl FnOnce(&fs::File) -> io::Result<T>,
) -> Result<T> {
    let file = match fs::File::open(path) {
        Err(error) if is_missing(&error) => return Err(changed()),
        file => file?,
    };
    let result = read(&file);
    match version(&file.metadata()?) == expected {
        true => Ok(result?),
        false => Err(changed()),
    }
}

/// Ranges within this many bytes are read in one call.
const ONE_READ: u64 = 32 << 10;

/// Reads into fresh memory without zeroing it first.
pub(super) fn read_ranges(file: &fs::File, ranges: &[Range<u64>]) -> io::Result<Vec<Bytes>> {
    let read = |range: &Range<u64>| {
        let length = (range.end - range.start) as usize;
        let mut bytes = Vec::with_capacity(length);
        while bytes.len() < length {
            let offset = range.start + bytes.len() as u64;
            let free = rustix::buffer::spare_capacity(&mut bytes);
            match rustix::io::pread(file, free, offset) {
                Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
                Ok(_) | Err(rustix::io::Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
        }
        bytes.truncate(length);
        Ok(bytes.into())
    };
    let start = ranges.iter().map(|range| range.start).min().unwrap_or(0);
    let end = ranges.iter().map(|range| range.end).max().unwrap_or(0);
    if end - start > ONE_READ {
        return ranges.iter().map(read).collect();
    }
    let all: Bytes = read(&(start..end))?;
    let part = |range: &Range<u64>| {
        all.slice((range.start - start) as usize..(range.end - start) as usize)
    };
    Ok(ranges.iter().map(part).collect())
}

pub(super) fn sync_parent(path: &str) -> io::Result<()> {
    match parent(path).map(fs::File::open) {
        // Another writer removed the directory once it was empty.
        Some(Err(error)) if is_missing(&error) => Ok(()),
        Some(directory) => directory?.sync_all(),
        None => Ok(()),
    }
}

fn create_parent(path: &str) -> io::Result<()> {
    parent(path).map_or(Ok(()), create_dir)
}

/// Like `fs::create_dir_all`, but each new name is durable.
fn create_dir(path: &str) -> io::Result<()> {
    let exists = || fs::metadata(path).is_ok_and(|metadata| metadata.is_dir());
    if exists() {
        return Ok(());
    }
    create_parent(path)?;
    match fs::create_dir(path) {
        Err(error) if !exists() => Err(error),
        _ => sync_parent(path),
    }
}

/// A durable hidden file beside `path`, for a rename to publish whole.
fn draft(path: &str, content: &[u8]) -> io::Result<NamedTempFile> {
    create_parent(path)?;
    let mut draft = tempfile::Builder::new()
        .prefix(super::DRAFT_PREFIX)
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(parent(path).unwrap_or(path))?;
    draft.write_all(content)?;
    draft.as_file().sync_all()?;
    Ok(draft)
}
