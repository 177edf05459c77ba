//! `install-skill`.

use std::{
    collections::HashMap,
    fs::File,
    path::{Path, PathBuf},
};

use bsk_api::{Error, Reason, Result, text::word};
use serde_json::json;

use crate::{
    install::skill::{Harness, SkillCopy},
    output::{self, Output},
    platform::input::read_text,
};

const MAX_SOURCE_BYTES: usize = 1 << 20;

#[derive(Default, clap::Args)]
pub struct Options {
    /// Install for this harness, detected or not; may be repeated
    #[arg(short = 'H', long, value_name = "ID")]
    pub harness: Vec<String>,
    /// Install for every harness, and for an internal variant only if it is detected
    #[arg(long, conflicts_with = "harness")]
    pub all: bool,
    /// Do not ask; by itself it means all detected harnesses
    #[arg(short, long)]
    pub yes: bool,
    /// Install this file, which is then yours and never updated
    #[arg(long, value_name = "PATH")]
    pub source: Option<PathBuf>,
    /// Replace an existing install
    #[arg(long)]
    pub force: bool,
    /// Show the harnesses and their folders
    #[arg(long, conflicts_with_all = ["harness", "all", "source", "force"])]
    pub list: bool,
}

fn list(all: &[Harness]) -> Output {
    let describe = |harness: &Harness| {
        let (id, folder) = (harness.id, harness.skills_dir.to_string_lossy());
        let (detected, installed) = (harness.is_detected(), harness.skill_file().is_file());
        let (seen, has) = (if detected { "detected" } else { "-" }, if installed { "installed" } else { "-" });
        let json = json!({ "id": id, "skills_dir": folder, "detected": detected, "installed": installed });
        (json, format!("{id:21}{seen:9}{has:10}{folder}"))
    };
    let (entries, lines): (Vec<_>, Vec<_>) = all.iter().map(describe).unzip();
    Output::new(json!({ "harnesses": entries }), lines.join("\n"))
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

/// Harnesses read UTF-8, and find no front matter behind a byte order mark.
fn read_source(path: &Path) -> Result<Vec<u8>> {
    let path = if path.is_dir() { path.join("SKILL.md") } else { path.into() };
    let text = read_text(MAX_SOURCE_BYTES, File::open(&path), &path)?;
    if text.trim().is_empty() || text.contains('\0') {
        let message = format!("{} is not a skill: that is UTF-8 text, and not empty", path.display());
        return Err(Error::invalid(message, "save it as UTF-8, or leave --source out for the built-in skill"));
    }
    Ok(text.into())
}

pub fn run(options: Options) -> Result<Output> {
    let all = Harness::all()?;
    if options.list {
        return Ok(list(&all));
    }
    let custom = options.source.as_deref().map(read_source).transpose()?;
    let (mut results, mut errors, mut lines) = (Vec::new(), Vec::new(), Vec::new());
    // Several harnesses may share one file.
    let mut done = HashMap::new();
    for harness in choose(all, &options)? {
        let (id, path) = (harness.id, harness.skill_file().display().to_string());
        let install = || SkillCopy::at(harness.skill_file()).install(custom.as_deref(), options.force);
        match done.entry(path.clone()).or_insert_with(install) {
            Ok(status) => {
                let way_on = if *status == "skipped" { " (it exists; --force replaces it)" } else { "" };
                lines.push(format!("{id}: {status} {}{way_on}", word(&path)));
                results.push(json!({ "harness": id, "path": path, "status": status }));
            }
            Err(error) => {
                lines.push(format!("{id}: failed: {error}"));
                errors.push(json!({ "harness": id, "message": error.message() }));
            }
        }
    }
    let next = "An agent finds the skill in its next conversation.";
    lines.push(if results.is_empty() { "Nothing was installed." } else { next }.into());
    let exit_code = u8::from(!errors.is_empty());
    let json = json!({ "success": errors.is_empty(), "exit_code": exit_code, "results": results, "errors": errors });
    Ok(Output { exit_code, ..Output::new(json, lines.join("\n")) })
}
