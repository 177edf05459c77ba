//! Writing the daemon's log, within a size.

use std::{fs, io, path::PathBuf};

use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt::writer::OptionalWriter, prelude::*};

use crate::platform::variable;

/// One earlier file is kept beside it.
const MAX_BYTES: u64 = 1 << 20;

/// `echo` also sends the lines to stderr.
pub fn start(path: PathBuf, verbosity: u8, echo: bool) {
    let level = [Level::INFO, Level::DEBUG].get(usize::from(verbosity)).copied().unwrap_or(Level::TRACE);
    let filter = variable("RUST_LOG").ok().flatten().unwrap_or(Targets::new().with_default(level));
    let file = move || {
        let is_full = fs::metadata(&path).is_ok_and(|about| about.len() > MAX_BYTES);
        let has_room = !is_full || fs::rename(&path, path.with_extension("log.1")).is_ok();
        OptionalWriter::from(fs::File::options().create(true).append(true).open(&path).ok().filter(|_| has_room))
    };
    let writer = file.and(io::stderr.with_filter(move |_| echo));
    let lines = tracing_subscriber::fmt::layer().with_target(false).with_writer(writer);
    let _ = tracing_subscriber::registry().with(lines).with(filter).try_init();
}
