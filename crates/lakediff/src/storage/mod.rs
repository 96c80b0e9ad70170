//! Files and directories on any store, behind one synchronous interface.
//!
//! A [`Location`] names a place, a listing turns it into [`File`]s, and a `File` is read by ranges
//! for as long as it stays the version that was listed.

mod appender;
mod concurrent;
mod file;
mod glob;
mod local;
mod location;
mod remote;
mod scaffold;
mod settings;
mod site;
mod store;
mod upload;

pub use concurrent::concurrently;
pub use file::{Entry, File, spool};
pub use glob::{glob, is_glob};
pub use location::Location;
pub(crate) use remote::variable;
pub use scaffold::NewDirectories;
pub use settings::{Call, Operation, Settings};
pub use site::site_properties;
pub use upload::Upload;

/// Starts the name of the file that a killed [`Location::put`] can leave beside its target.
pub const DRAFT_PREFIX: &str = ".draft-";
