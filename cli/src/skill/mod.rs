//! `install-skill`, and keeping installed skills up to date.

mod copy;
mod harness;
#[cfg(test)]
mod reference;

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use bsk_api::{Error, Reason, Result, text::word};
use serde_json::json;

pub use self::copy::State;
use self::{copy::Copy, harness::Harness};
use crate::{
    files::failed,
    output::{self, Output},
};

const MAX_SOURCE_BYTES: u64 = 1 << 20;

#[derive(Default, clap::Args)]
pub struct Options {
    /// Install for this harness, detected or not; may be repeated
    #[arg(short = 'H', long, value_name = "ID")]
    harness: Vec<String>,
    /// Install for every harness, and for an internal variant only if it is detected
    #[arg(long, conflicts_with = "harness")]
    all: bool,
    /// Do not ask; by itself it means all detected harnesses
    #[arg(short, long)]
    yes: bool,
    /// Install this file, which is then yours and never updated
    #[arg(long, value_name = "PATH")]
    source: Option<PathBuf>,
    /// Replace an existing install
    #[arg(long)]
    force: bool,
    /// Show the harnesses and their folders
    #[arg(long, conflicts_with_all = ["harness", "all", "source", "force"])]
    list: bool,
}

impl Options {
    pub fn asking_unless(yes: bool) -> Options {
        Options { yes, ..Options::default() }
    }
}

pub struct Installed {
    pub harness: &'static str,
    pub path: PathBuf,
    pub state: Result<State>,
}

/// Updates the copies that are still as `bsk` left them, and says how each copy stands.
pub fn sync() -> Vec<Installed> {
    let mut harnesses = Harness::all().unwrap_or_default();
    harnesses.dedup_by(|one, other| one.skills_dir == other.skills_dir);
    let present = harnesses.into_iter().filter(|harness| harness.skill_file().exists());
    let sync = |harness: Harness| {
        let copy = Copy::at(harness.skill_file());
        Installed { harness: harness.id, state: copy.sync(), path: copy.path }
    };
    present.map(sync).collect()
}

fn list(all: &[Harness]) -> Output {
    let facts = |harness: &Harness| (harness.is_detected(), harness.skill_file().is_file());
    let (entries, lines): (Vec<_>, Vec<_>) = all
        .iter()
        .map(|harness| {
            let (id, folder, (detected, installed)) =
                (harness.id, harness.skills_dir.to_string_lossy(), facts(harness));
            let [seen, has] =
                [(detected, "detected"), (installed, "installed")].map(|(is, word)| if is { word } else { "-" });
            (
                json!({ "id": id, "skills_dir": folder, "detected": detected, "installed": installed }),
                format!("{id:21}{seen:9}{has:10}{folder}"),
            )
        })
        .unzip();
    Output::new(&json!({ "harnesses": entries }), lines.join("\n"))
}

fn choose(mut all: Vec<Harness>, options: &Options) -> Result<Vec<Harness>> {
    if !options.harness.is_empty() {
        return options.harness.iter().map(|name| Harness::named(&all, name)).collect();
    }
    all.retain(|harness| harness.is_detected() || (!options.yes || options.all) && !harness.is_internal());
    if all.is_empty() {
        let none = Reason::NoHarness.error("no agent harness was detected");
        return Err(none.hint("name one with --harness ID; `bsk install-skill --list` shows them"));
    }
    if options.yes || options.all {
        return Ok(all);
    }
    if !output::can_ask() {
        return Err(Error::invalid("there is no terminal to ask on", "pass --yes, --all or --harness ID"));
    }
    let items =
        all.iter().map(|harness| (format!("{:13}{}", harness.id, harness.skills_dir.display()), harness.is_detected()));
    let checklist = dialoguer::MultiSelect::new().with_prompt("Install the skill for (Space selects, Enter confirms)");
    let chosen = checklist.items_checked(items).report(false).interact_opt().ok().flatten();
    let chosen =
        chosen.ok_or_else(|| Reason::Interrupted.error("nothing was installed").hint("run it again when ready"))?;
    Ok(chosen.into_iter().map(|index| all[index].clone()).collect())
}

fn read_source(path: &Path) -> Result<Vec<u8>> {
    let path = if path.is_dir() { path.join("SKILL.md") } else { path.into() };
    let mut content = Vec::new();
    let read = File::open(&path).and_then(|file| file.take(MAX_SOURCE_BYTES + 1).read_to_end(&mut content));
    let size = read.map_err(failed("read", path.display()))? as u64;
    if size > MAX_SOURCE_BYTES
        || str::from_utf8(&content).map_or(true, |text| text.trim().is_empty() || text.contains('\0'))
    {
        let message = format!("{} is not a skill: that is UTF-8 text, not empty and at most 1 MiB", path.display());
        return Err(Error::invalid(message, "save it as UTF-8, or leave --source out for the built-in skill"));
    }
    Ok(content)
}

pub fn install(options: Options) -> Result<Output> {
    let all = Harness::all()?;
    if options.list {
        return Ok(list(&all));
    }
    let custom = options.source.as_deref().map(read_source).transpose()?;
    let (mut results, mut errors, mut lines) = (Vec::new(), Vec::new(), Vec::new());
    let mut done: Vec<(PathBuf, &str)> = Vec::new();
    for harness in choose(all, &options)? {
        let (id, copy) = (harness.id, Copy::at(harness.skill_file()));
        let shared = done.iter().find(|(path, _)| *path == copy.path).map(|(_, status)| Ok(*status));
        match shared.unwrap_or_else(|| copy.install(custom.as_deref(), options.force)) {
            Ok(status) => {
                let path = copy.path.to_string_lossy().into_owned();
                let way_on = if status == "skipped" { " (it exists; --force replaces it)" } else { "" };
                lines.push(format!("{id}: {status} {}{way_on}", word(&path)));
                results.push(json!({ "harness": id, "path": path, "status": status }));
                done.push((copy.path, status));
            }
            Err(error) => {
                lines.push(format!("{id}: failed: {error}"));
                errors.push(json!({ "harness": id, "message": error.message() }));
            }
        }
    }
    lines.push(
        if results.is_empty() {
            "Nothing was installed."
        } else {
            "An agent finds the skill in its next conversation."
        }
        .into(),
    );
    let exit_code = u8::from(!errors.is_empty());
    let json = json!({ "success": errors.is_empty(), "exit_code": exit_code, "results": results, "errors": errors });
    Ok(Output { exit_code, ..Output::new(&json, lines.join("\n")) })
}
