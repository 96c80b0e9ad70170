//! What Ctrl-C, `SIGTERM` and `SIGHUP` do.

use std::sync::{Mutex, PoisonError};

use lakediff::Runtime;

use crate::{Exit, console};

/// Whether the run may have files to remove or a commit to finish.
static WRITING: Mutex<bool> = Mutex::new(false);

/// A signal ends the process at once, even while it waits for input, until it [writes](writing).
/// From then on the first one lets the run clean up, and a second one ends it.
pub fn stop_on_signal(runtime: Runtime) {
    // A file past `ulimit -f` is then an error like a full disk, and not the end of the process.
    ignore(libc::SIGXFSZ);
    let under_nohup = ignore(libc::SIGHUP);
    // Without the handler a signal kills the process, which every write survives.
    let _ = ctrlc::set_handler(move || {
        // Held until the exit, so that no write starts in between.
        let writing = WRITING.lock().unwrap_or_else(PoisonError::into_inner);
        match (runtime.check(), *writing) {
            (Ok(()), true) => return runtime.cancel(),
            (_, true) => console::error("interrupted twice; the next write cleans up"),
            (_, false) => console::error("interrupted; nothing was written"),
        }
        std::process::exit(Exit::Failed as i32)
    });
    if under_nohup {
        ignore(libc::SIGHUP);
    }
}

/// Says that the run is about to write.
pub fn writing() {
    *WRITING.lock().unwrap_or_else(PoisonError::into_inner) = true;
}

/// Ignores a signal, and tells whether it was ignored before.
fn ignore(signal: libc::c_int) -> bool {
    // SAFETY: ignoring a signal installs no code of ours.
    unsafe { libc::signal(signal, libc::SIG_IGN) == libc::SIG_IGN }
}
