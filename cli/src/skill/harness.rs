//! The agent harnesses, and where each looks for skills.

use std::{env, path::PathBuf};

use bsk_api::{Error, Result, text};

use crate::home::{on_path, user_home};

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
        let user = user_home()?;
        let variable = |name| env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
        let locate = |(id, aliases, folder, command): (&'static str, _, &str, _)| {
            let moved = match id {
                "hermes" => variable("HERMES_HOME")
                    .or(variable("LOCALAPPDATA").filter(|_| cfg!(windows)).map(|data| data.join("hermes"))),
                "kimi-code" => variable("KIMI_CODE_HOME"),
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
            let ids: Vec<_> = all.iter().map(|harness| harness.id).collect();
            Error::invalid(
                format!("there is no harness {}", text::quote(name)),
                format!("use one of {}", ids.join(", ")),
            )
        })
    }

    pub fn is_detected(&self) -> bool {
        let endings: &[&str] = if cfg!(windows) { &[".exe", ".cmd", ".bat"] } else { &[""] };
        let mut programs = endings.iter().flat_map(|ending| on_path(format!("{}{ending}", self.command)));
        self.home.is_dir() || (!self.command.is_empty() && programs.any(|path| path.is_file()))
    }

    pub fn is_internal(&self) -> bool {
        self.id.ends_with("-internal")
    }

    pub fn skill_file(&self) -> PathBuf {
        self.skills_dir.join("browser-skill").join("SKILL.md")
    }
}
