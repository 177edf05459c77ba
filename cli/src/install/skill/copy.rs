//! One installed copy of the skill: whose it is, and replacing it without losing an edit.
//!
//! A marker beside the file says whether `bsk` manages it, and has the hash of what `bsk` last wrote. For a symlink the
//! marker is beside the real file, so that a file which several harnesses share has one state.

use std::{fs, path::PathBuf};

use bsk_api::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::platform::{failed, input, lock, read_if_present as read, through_links, try_lock, write_atomically};

const BUILT_IN: &str = include_str!("../../../../skill/SKILL.md");
const REFERENCE: &str = include_str!("../../../../skill/reference.md");
/// Starts the last line of a written reference. The hash of the rest follows, and shows whether it was edited.
const SEAL: &str = "<!-- sha256 ";

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Owner {
    Managed { sha256: String },
    Custom,
}

#[derive(Serialize, Deserialize)]
struct Marker {
    version: u32,
    #[serde(flatten)]
    owner: Owner,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum State {
    Missing,
    Current,
    Custom,
    /// As `bsk` left it, or identical to the built-in skill, but the file or its marker is behind.
    Behind,
    Edited,
    /// It has no marker, and differs from the built-in skill.
    Foreign,
    UnknownMarker,
}

pub struct SkillCopy {
    path: PathBuf,
    reference: PathBuf,
    marker: PathBuf,
}

fn hash(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

impl SkillCopy {
    pub fn at(path: PathBuf) -> SkillCopy {
        let real = through_links(&path);
        let marker = real.with_file_name(format!(".{}.bsk", real.file_name().unwrap_or_default().display()));
        SkillCopy { reference: path.with_file_name("reference.md"), path, marker }
    }

    pub fn state(&self) -> Result<State> {
        let Some(content) = read(&self.path)? else { return Ok(State::Missing) };
        // A copy that an editor has only given a byte order mark is still ours, and is written anew without it.
        let is_ours = input::decode(&content).is_some_and(|text| text == BUILT_IN);
        let Some(marker) = read(&self.marker)? else { return Ok(if is_ours { State::Behind } else { State::Foreign }) };
        Ok(match serde_json::from_slice(&marker) {
            Ok(Marker { version: 1, owner: Owner::Custom }) => State::Custom,
            Ok(Marker { version: 1, owner: Owner::Managed { sha256 } }) => match (is_ours, hash(&content) == sha256) {
                (true, true) if self.due_reference()?.is_none() => State::Current,
                (false, false) => State::Edited,
                _ => State::Behind,
            },
            _ => State::UnknownMarker,
        })
    }

    /// The reference to write, unless the one there is current or has been edited.
    fn due_reference(&self) -> Result<Option<String>> {
        let sealed = |text: &str| format!("{text}{SEAL}{} -->\n", hash(text));
        let Some(there) = read(&self.reference)? else { return Ok(Some(sealed(REFERENCE))) };
        let there = String::from_utf8_lossy(&there);
        let is_stale = |(text, _): (&str, &str)| text != REFERENCE && sealed(text) == there;
        Ok((there == REFERENCE || there.rsplit_once(SEAL).is_some_and(is_stale)).then(|| sealed(REFERENCE)))
    }

    fn lock_file(&self) -> PathBuf {
        self.marker.with_extension("lock")
    }

    /// Brings a managed copy up to date. It stays [`State::Behind`] when another install or sync is at work.
    pub fn sync(&self) -> Result<State> {
        if self.state()? == State::Behind
            && let Some(_lock) = try_lock(&self.lock_file())?
            && self.state()? == State::Behind
        {
            self.write_managed()?;
        }
        self.state()
    }

    /// `custom` takes the place of the built-in skill, for good. Gives `installed`, `updated` or `skipped`.
    pub fn install(&self, custom: Option<&[u8]>, force: bool) -> Result<&'static str> {
        let folder = self.marker.parent().unwrap_or(&self.marker);
        fs::create_dir_all(folder).map_err(failed("create", folder))?;
        let _lock = lock(&self.lock_file())?;
        let status = match read(&self.path)? {
            Some(_) if !force => return Ok("skipped"),
            Some(_) => "updated",
            None => "installed",
        };
        match custom {
            // The marker comes first, so that no sync ever finds the person's file marked as ours.
            Some(content) => self.mark(Owner::Custom).and_then(|()| self.write(content))?,
            None => self.write_managed()?,
        }
        Ok(status)
    }

    fn write_managed(&self) -> Result<()> {
        self.write(BUILT_IN.as_bytes())?;
        if let Some(reference) = self.due_reference()? {
            write_atomically(&self.reference, reference)?;
        }
        self.mark(Owner::Managed { sha256: hash(BUILT_IN) })
    }

    fn write(&self, content: &[u8]) -> Result<()> {
        if read(&self.path)?.as_deref() == Some(content) { Ok(()) } else { write_atomically(&self.path, content) }
    }

    fn mark(&self, owner: Owner) -> Result<()> {
        write_atomically(&self.marker, format!("{}\n", json!(Marker { version: 1, owner })))
    }
}
