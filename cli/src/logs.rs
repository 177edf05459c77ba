//! The daemon's log: writing it within a size, and showing it.

use std::{
    env,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use bsk_api::Result;
use serde_json::json;
use tracing::Level;
use tracing_subscriber::{filter::Targets, prelude::*};

use crate::{
    client::interruptible,
    files::failed,
    home::Home,
    output::{self, Output, Printer},
};

/// One earlier file is kept beside it.
const MAX_BYTES: u64 = 1 << 20;

#[derive(clap::Args)]
pub struct Options {
    /// Go on printing new lines
    #[arg(short, long)]
    follow: bool,
    /// How many of the last lines to print
    #[arg(short = 'n', long, default_value_t = 200)]
    lines: usize,
}

struct LogFile {
    path: PathBuf,
    echo: bool,
}

impl Write for LogFile {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if fs::metadata(&self.path).is_ok_and(|about| about.len() > MAX_BYTES) {
            fs::rename(&self.path, self.path.with_extension("log.1"))?;
        }
        if self.echo {
            let _ = io::stderr().write_all(line);
        }
        File::options().create(true).append(true).open(&self.path)?.write(line)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// `echo` also sends the lines to stderr.
pub fn start(path: PathBuf, verbosity: u8, echo: bool) {
    let level = [Level::INFO, Level::DEBUG].get(usize::from(verbosity)).copied().unwrap_or(Level::TRACE);
    let filter =
        env::var("RUST_LOG").ok().filter(|text| !text.is_empty()).and_then(|text| text.parse::<Targets>().ok());
    let lines =
        tracing_subscriber::fmt::layer().with_target(false).with_writer(move || LogFile { path: path.clone(), echo });
    let _ = tracing_subscriber::registry()
        .with(lines)
        .with(filter.unwrap_or(Targets::new().with_default(level)))
        .try_init();
}

fn read(path: &Path) -> Result<String> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        read => read.map(|bytes| String::from_utf8_lossy(&bytes).into()).map_err(failed("read", path.display())),
    }
}

pub async fn show(home: &Home, options: Options, printer: &Printer) -> Result<Output> {
    let mut known = read(&home.log())?;
    let all: Vec<_> = known.lines().collect();
    let lines = &all[all.len().saturating_sub(options.lines)..];
    if !options.follow {
        return Ok(Output::new(&json!({ "path": home.log().to_string_lossy(), "lines": lines }), lines.join("\n")));
    }
    let print =
        |line: &str| output::print(&if printer.json { json!({ "line": line }).to_string() } else { line.into() });
    lines.iter().copied().try_for_each(print)?;
    let follow = async {
        loop {
            tokio::time::sleep(Duration::from_millis(250)).await;
            let now = read(&home.log())?;
            now.strip_prefix(&known).unwrap_or(&now).lines().try_for_each(print)?;
            known = now;
        }
    };
    interruptible(follow).await.unwrap_or(Ok(Output::default()))
}
