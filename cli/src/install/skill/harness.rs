//! The agent harnesses, and where each looks for skills.

use std::path::PathBuf;

use bsk_api::{Error, Result, text};
use itertools::Itertools;

use crate::platform::{on_path, path_variable, user_home};

/// The id, its aliases, the harness's folder in the user's home, and its command.
const KNOWN: [(&str, &[&str], &str, &str); 16] = [
    ("claude-code", &["claude", "cc"], ".claude", "claude"),
    ("codex", &[], ".codex", "codex"),
    ("agents", &[], ".agents", ""),
    ("cursor", &[], ".cursor", "cursor"),
    ("openclaw", &[], ".openclaw", "openclaw"),
    ("codebuddy", &[], ".codebuddy", "codebuddy"),
    ("workbuddy", &[], ".workbuddy", "workbuddy"),
    ("gemini", &[], ".gemini", "gemini"),
    ("copilot", &[], ".copilot", "copilot"),
    ("pi", &["pi-agent"], ".pi/agent", "pi"),
    ("opencode", &[], ".config/opencode", "opencode"),
    ("hermes", &[], ".hermes", "hermes"),
    ("kimi-code", &["kimi"], ".kimi-code", "kimi"),
    ("codex-internal", &[], ".codex-internal", "codex-internal"),
    ("claude-code-internal", &[], ".claude-internal", "claude-internal"),
    ("openclaw-internal", &[], ".openclaw-internal", "openclaw-internal"),
];

#[derive(Debug, Clone)]
pub struct Harness {
    pub id: &'static str,
    aliases: &'static [&'static str],
    home: PathBuf,
    command: &'static str,
    pub skills_dir: PathBuf,
}

impl Harness {
    pub fn all() -> Result<Vec<Harness>> {
        let (user, app_data) = (user_home()?, path_variable("LOCALAPPDATA").filter(|_| cfg!(windows)));
        let locate = |(id, aliases, folder, command): (&'static str, _, &str, _)| {
            let moved = match id {
                "hermes" => path_variable("HERMES_HOME").or(app_data.as_ref().map(|data| data.join("hermes"))),
                "kimi-code" => path_variable("KIMI_CODE_HOME"),
                "claude-code" => path_variable("CLAUDE_CONFIG_DIR"),
                "codex" => path_variable("CODEX_HOME"),
                "opencode" => path_variable("XDG_CONFIG_HOME").map(|config| config.join("opencode")),
                _ => None,
            };
            let home = moved.unwrap_or_else(|| folder.split('/').fold(user.clone(), |path, part| path.join(part)));
            let skills_dir = if id == "codex" { user.join(".agents") } else { home.clone() }.join("skills");
            Harness { id, aliases, home, command, skills_dir }
        };
        Ok(KNOWN.map(locate).into())
    }

    pub fn named(all: &[Harness], name: &str) -> Result<Harness> {
        let plain = |name: &str| name.trim().to_lowercase().replace(['-', '_'], "");
        let is_it =
            |harness: &&Harness| harness.aliases.iter().chain([&harness.id]).any(|own| plain(own) == plain(name));
        all.iter().find(is_it).cloned().ok_or_else(|| {
            let hint = format!("use one of {}", all.iter().map(|harness| harness.id).join(", "));
            Error::invalid(format!("there is no harness {}", text::quote(name)), hint)
        })
    }

    pub fn is_detected(&self) -> bool {
        self.home.is_dir() || self.program().is_some()
    }

    pub fn program(&self) -> Option<PathBuf> {
        let endings: &[&str] = if cfg!(windows) { &[".exe", ".cmd", ".bat"] } else { &[""] };
        endings.iter().filter(|_| !self.command.is_empty()).find_map(|end| on_path(format!("{}{end}", self.command)))
    }

    pub fn is_internal(&self) -> bool {
        self.id.ends_with("-internal")
    }

    pub fn skill_file(&self) -> PathBuf {
        self.skills_dir.join("browser-skill").join("SKILL.md")
    }
}
