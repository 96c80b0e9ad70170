//! The one error type. Its kinds are grouped by what the user does next.

use std::fmt::Display;

/// The result of anything that can fail in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What the user has to do about an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// Correct an option, a column name or a statement.
    Usage,
    /// Correct a path or a table name.
    NotFound,
    /// Repair the data: it does not decode, or a value would not survive.
    Data,
    /// Use another tool: the input is valid, but lakediff does not handle it.
    Unsupported,
    /// Check the disk, the store or the metastore, and try again.
    Storage,
    /// Get the right to read or write there.
    Denied,
    /// Try again: another writer changed the table.
    Conflict,
    /// Confirm with a flag: a guard stopped a write that could lose data.
    Refused,
    /// Accept or correct the schema drift that stopped a load.
    Drift,
    /// Nothing: the run was cancelled.
    Interrupted,
}

/// A failure, with a message that names the file, the column, the cause and the way out.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

macro_rules! constructors {
    ($($name:ident => $kind:ident),*) => {$(
        #[doc = concat!("An error of kind [`ErrorKind::", stringify!($kind), "`].")]
        pub fn $name(message: impl Display) -> Self {
            Self { kind: ErrorKind::$kind, message: message.to_string() }
        }
    )*};
}

impl Error {
    constructors!(
        usage => Usage, not_found => NotFound, data => Data, unsupported => Unsupported,
        storage => Storage, conflict => Conflict, refused => Refused, drift => Drift,
        denied => Denied, interrupted => Interrupted
    );

    /// What the user has to do next.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Puts the place of the failure, such as a file or a column, before the message.
    /// A message that starts with that place, as those of a store do, stays as it is.
    pub fn at(mut self, place: impl Display) -> Self {
        let place = format!("{place}: ");
        if !self.message.starts_with(&place) {
            self.message.insert_str(0, &place);
        }
        self
    }

    /// Puts a consequence or a way out after the message.
    pub fn and(mut self, more: impl Display) -> Self {
        self.message = format!("{}; {more}", self.message);
        self
    }
}

impl From<std::io::Error> for Error {
    /// An [`Error`] that passed through an `io::Read` or `io::Write` comes back as it was.
    fn from(error: std::io::Error) -> Self {
        use std::io::ErrorKind::*;
        error.downcast().unwrap_or_else(|error| match error.kind() {
            NotFound => Self::not_found(error),
            PermissionDenied | ReadOnlyFilesystem => Self::denied(error),
            InvalidData | InvalidInput | UnexpectedEof => Self::data(error),
            _ => Self::storage(error),
        })
    }
}

impl From<Error> for std::io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

impl From<arrow_schema::ArrowError> for Error {
    fn from(error: arrow_schema::ArrowError) -> Self {
        match error {
            arrow_schema::ArrowError::IoError(_, cause) => cause.into(),
            other => Self::data(other),
        }
    }
}

/// Names the place of a failure on a `Result`.
pub trait Context<T> {
    /// See [`Error::at`].
    fn at(self, place: impl Display) -> Result<T>;
}

impl<T, E: Into<Error>> Context<T> for Result<T, E> {
    fn at(self, place: impl Display) -> Result<T> {
        self.map_err(|error| error.into().at(place))
    }
}
