//! Turns whatever goes wrong in a decoder into an error that names the file.

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind, set_hook, take_hook};
use std::sync::Once;

use crate::{Error, ErrorKind, Result};

thread_local! {
    /// Whether a panic on this thread is about to become an error.
    static GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `decode`. Libraries panic on some damaged files, and that is an error like any other here.
pub(super) fn decoding<T>(file: &dyn Display, decode: impl FnOnce() -> Result<T>) -> Result<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = take_hook();
        set_hook(Box::new(move |panic| {
            if !GUARDED.get() {
                print(panic);
            }
        }));
    });
    let outer = GUARDED.replace(true);
    let result = catch_unwind(AssertUnwindSafe(decode));
    GUARDED.set(outer);
    let result = result.unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let cause = text.or(panic.downcast_ref().copied()).unwrap_or_default();
        Err(Error::data(format!("the file is damaged: {cause}")))
    });
    result.map_err(|error| match error.kind() {
        ErrorKind::Interrupted => error,
        _ => error.at(file),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_an_error_that_names_the_file() {
        let error = decoding::<()>(&"a.orc", || panic!("index {}", 7)).unwrap_err();
        assert_eq!(error.to_string(), "a.orc: the file is damaged: index 7");
        assert!(!GUARDED.get());
    }
}
