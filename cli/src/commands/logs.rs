//! `logs`: showing the daemon's log.

use std::time::Duration;

use bsk_api::Result;
use itertools::Itertools;
use serde_json::json;

use crate::{
    output::{self, Output, Printer},
    platform::{Home, interruptible, read_if_present},
};

#[derive(clap::Args)]
pub struct Options {
    /// Go on printing new lines
    #[arg(short, long)]
    follow: bool,
    /// How many of the last lines to print
    #[arg(short = 'n', long, default_value_t = 200)]
    lines: usize,
}

pub async fn run(home: &Home, options: Options, printer: Printer) -> Result<Output> {
    let path = home.log_file();
    let read = || Result::<String>::Ok(String::from_utf8_lossy(&read_if_present(&path)?.unwrap_or_default()).into());
    let mut known = read()?;
    let lines = known.lines().tail(options.lines.min(known.len())).collect_vec();
    if !options.follow {
        return Ok(Output::new(json!({ "path": path.to_string_lossy(), "lines": lines }), lines.join("\n")));
    }
    let print =
        |line: &str| output::print(&if printer.json { json!({ "line": line }).to_string() } else { line.into() });
    lines.into_iter().try_for_each(print)?;
    let follow = async {
        loop {
            tokio::time::sleep(Duration::from_millis(250)).await;
            let now = read()?;
            now.strip_prefix(&known).unwrap_or(&now).lines().try_for_each(print)?;
            known = now;
        }
    };
    interruptible(follow).await.unwrap_or(Ok(Output::default()))
}
