//! Naming and saving the files that `download` receives.

use std::path::{Path, PathBuf};

use bsk_api::{
    EffectState, Result,
    act::{Downloaded, SavedFile},
    text::{clip_file_name, printable, split_extension},
};
use serde_json::{Value, json};

use crate::{
    output::unreadable,
    platform::{Draft, first_free},
};

pub struct Download {
    pub draft: Draft,
    site_names_it: bool,
}

/// The extension that people expect of a media type, if it has a plain one.
fn extension_of(mime_type: &str) -> Option<&'static str> {
    let essence = mime_type.split(';').next()?.trim();
    match (essence, mime_guess::get_mime_extensions_str(essence)?) {
        ("application/octet-stream", _) => None,
        ("text/plain", _) => Some("txt"),
        (_, all) => all.iter().find(|own| essence.ends_with(&format!("/{own}"))).or(all.first()).copied(),
    }
}

/// The site's name for a file is only a name: never a path, a hidden file, or one that is there already.
fn place_in(folder: &Path, SavedFile { file_name, mime_type, .. }: &SavedFile, overwrite: bool) -> PathBuf {
    let is_safe =
        |c: &char| !c.is_control() && !r#"<>:"|?*"#.contains(*c) && printable(&c.to_string()).len() == c.len_utf8();
    let name: String = file_name.rsplit(['/', '\\']).next().unwrap_or_default().chars().filter(is_safe).collect();
    let name = Some(name.trim_matches(['.', ' ', '-'])).filter(|name| !name.is_empty()).unwrap_or("download");
    let name = clip_file_name(&match extension_of(mime_type).filter(|_| !name.contains('.')) {
        Some(extension) => format!("{name}.{extension}"),
        None => name.into(),
    });
    let (stem, extension) = split_extension(&name);
    let numbered = (2..).map(|number| folder.join(format!("{stem} ({number}){extension}")));
    if overwrite { folder.join(&name) } else { first_free([folder.join(&name)].into_iter().chain(numbered)) }
}

impl Download {
    pub fn open(out: Option<&Path>, overwrite: bool) -> Result<Download> {
        Ok(match out.filter(|out| !out.is_dir()) {
            Some(out) => Download { draft: Draft::of(out, overwrite)?, site_names_it: false },
            None => {
                Download { draft: Draft::in_folder(out.unwrap_or(Path::new(".")), overwrite)?, site_names_it: true }
            }
        })
    }

    /// Cuts what came into its files, and puts their paths into the result. Only the first may replace a file.
    pub fn keep(self, mut result: Value) -> Result<Value> {
        let Download { draft, site_names_it } = self;
        let Downloaded { first, more } = serde_json::from_value(result.clone()).map_err(unreadable)?;
        let folder = draft.path.parent().filter(|_| !site_names_it).unwrap_or(&draft.path);
        let mut end = 0u64;
        let mut save = |file: &SavedFile, path: PathBuf, overwrite| {
            let part = end..end.saturating_add(file.byte_size);
            end = part.end;
            draft.keep_part(part, &path, overwrite).map_err(|error| error.effect(EffectState::Committed))
        };
        let path = if site_names_it { place_in(folder, &first, draft.overwrite) } else { draft.path.clone() };
        result["path"] = json!(save(&first, path, draft.overwrite)?);
        for (index, file) in more.iter().enumerate() {
            result["more"][index]["path"] = json!(save(file, place_in(folder, file, false), false)?);
        }
        Ok(result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sites_name_for_a_file_is_only_a_name_and_keeps_its_extension() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a.tar.gz"), "").unwrap();
        for (suggested, mime_type, overwrite, expected) in [
            ("../../.bashrc", "", false, "bashrc"),
            (r"C:\x\-rf", "", false, "rf"),
            ("a\u{202e}b\n:c.txt", "", false, "abc.txt"),
            ("..", "application/octet-stream", false, "download"),
            (&"x".repeat(201), "", false, &"x".repeat(200)),
            (&("報".repeat(90) + ".xlsx"), "", false, &("報".repeat(65) + ".xlsx")),
            ("", "text/csv; charset=utf-8", false, "download.csv"),
            ("notes", "text/plain", false, "notes.txt"),
            ("notes.md", "text/plain", false, "notes.md"),
            ("a.tar.gz", "", false, "a (2).tar.gz"),
            ("a.tar.gz", "", true, "a.tar.gz"),
        ] {
            let (file_name, mime_type) = (suggested.into(), mime_type.into());
            let file = SavedFile { path: String::new(), file_name, byte_size: 0, mime_type };
            assert_eq!(place_in(folder.path(), &file, overwrite), folder.path().join(expected));
        }
    }
}
