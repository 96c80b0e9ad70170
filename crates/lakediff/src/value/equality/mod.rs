//! The one definition of "equal".
//!
//! Each pair of columns gets a [`Form`] before any row is read. A [`Hasher`] maps the cells of
//! either side through that form to a [`Digest`], and two cells are equal when their digests are.
//! Only a tolerance looks further, at cells whose digests differ.

mod compared;
mod digest;
mod form;
mod hasher;
mod leaf;
mod prepare;
mod relaxations;
mod side;
mod tolerance;

pub use digest::Digest;
pub use form::{Form, Forms, Pair};
pub use hasher::{Hasher, RowHasher};
pub use relaxations::{Amount, Relaxations};
pub use side::Side;
