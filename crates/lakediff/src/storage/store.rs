//! What a store has to provide. [`Location`](super::Location) documents each call.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use object_store::ObjectStore;

use crate::{Error, Result};

/// A file or directory as a store reports it.
pub(super) struct Node {
    /// The path below the directory that was listed.
    pub name: String,
    /// `None` for a directory.
    pub file: Option<Stamp>,
    pub link: bool,
}

/// What tells one content of a file from another.
pub(super) struct Stamp {
    pub size: u64,
    pub version: String,
}

/// Decides by its name whether a walk takes a file or enters a directory.
pub(super) type Keep<'a> = &'a (dyn Fn(&str) -> bool + Sync);

/// Paths are literal and absolute, as `/a/b`, and the root is `/`. Errors leave out the path.
pub(super) trait Store: Send + Sync {
    /// Equal for two connections to one store, whatever their schemes and credentials.
    fn identity(&self) -> &str;
    fn object_store(&self) -> Arc<dyn ObjectStore>;
    fn has_directories(&self) -> bool {
        true
    }
    fn stat(&self, path: &str) -> Result<Option<Node>>;
    fn list(&self, path: &str) -> Result<Vec<Node>>;
    fn walk(&self, path: &str, keep: Keep<'_>) -> Result<Vec<Node>>;
    fn read(&self, path: &str) -> Result<Bytes>;
    fn read_ranges(&self, path: &str, version: &str, ranges: &[Range<u64>]) -> Result<Vec<Bytes>>;
    fn read_into(&self, path: &str, version: &str, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let range = offset..offset + buffer.len() as u64;
        buffer.copy_from_slice(&self.read_ranges(path, version, &[range])?[0]);
        Ok(())
    }
    fn put(&self, path: &str, content: Bytes) -> Result<()>;
    fn put_if_absent(&self, path: &str, content: Bytes) -> Result<bool>;
    fn create(&self, path: &str) -> Result<Box<dyn Sink>>;
    /// Gives `false`, and does nothing, if the content has to be read and written again.
    fn rename(&self, from: &str, to: &str) -> Result<bool>;
    fn delete(&self, path: &str) -> Result<()>;
    fn create_dir(&self, path: &str) -> Result<()>;
    fn remove_empty_dir(&self, path: &str) -> Result<bool>;
    fn copy_permissions(&self, from: &str, to: &str) -> Result<()>;
}

/// A file being written. Dropped before it is finished, it leaves nothing.
pub(super) trait Sink: Send {
    fn write(&mut self, bytes: &[u8]) -> Result<()>;
    /// Lets readers see the whole file before it is finished, and says whether it could.
    fn reveal(&mut self) -> Result<bool> {
        Ok(false)
    }
    fn finish(&mut self) -> Result<()>;
}

/// The error for a file that is no longer the one that was listed.
pub(super) fn changed() -> Error {
    Error::conflict("the file was changed or removed during the run; run again")
}

/// Gives the group no more than everybody has, for when the model's group cannot be handed on.
pub(super) fn without_group(mode: u32) -> u32 {
    mode & (!0o070 | (mode & 0o007) << 3)
}

/// The path of `name` in `directory`.
pub(super) fn join(directory: &str, name: &str) -> String {
    [directory.trim_end_matches('/'), name].join("/")
}

/// A hidden path in the directory of `path`, which no other writer will choose.
pub(super) fn draft_beside(path: &str) -> String {
    let name = format!("{}{}", super::DRAFT_PREFIX, uuid::Uuid::new_v4().simple());
    join(parent(path).unwrap_or(path), &name)
}

/// The directory that holds `path`.
pub(super) fn parent(path: &str) -> Option<&str> {
    let slash = path.rfind('/').filter(|_| path != "/")?;
    Some(&path[..slash.max(1)])
}
