//! The JSON documents that lakediff keeps beside tables, each with the version of its format.

use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::storage::Location;
use crate::{Error, ErrorKind, Result};

/// Raise it for any change that an older reader would misread. Added fields need no new version.
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

pub(crate) fn encode(content: &impl Serialize) -> Bytes {
    let version = VERSION;
    let json = serde_json::to_vec_pretty(&Versioned { version, content });
    json.expect("plain data").into()
}

/// The document at `location`, if there is one.
pub(crate) fn read<T: DeserializeOwned>(location: &Location) -> Result<Option<T>> {
    let bytes = or_empty(location.read().map(Some))?;
    bytes.map(|bytes| decode(&bytes, location)).transpose()
}

/// The document in `bytes`, which were read from `location`.
pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8], location: &Location) -> Result<T> {
    let damaged = |error| Error::data(format!("{location} is damaged: {error}"));
    let header: Versioned<()> = serde_json::from_slice(bytes).map_err(damaged)?;
    if header.version != VERSION {
        return Err(Error::unsupported(format!(
            "{location} has format version {}, and this lakediff reads version {VERSION}: \
             upgrade lakediff",
            header.version
        )));
    }
    serde_json::from_slice(bytes).map_err(damaged)
}

/// Takes a missing file or directory as an empty result.
pub(crate) fn or_empty<T: Default>(result: Result<T>) -> Result<T> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(T::default()),
        other => other,
    }
}
