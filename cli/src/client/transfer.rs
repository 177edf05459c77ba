//! The files that a command sends and receives.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use bsk_api::{
    EffectState, Error, Files, Reason, Result,
    act::{FileInfo, MAX_TRANSFER_BYTES, too_large},
    record::Recorded,
    text::{count, printable},
};
use bsk_wire::CHUNK_BYTES;
use serde_json::{Map, Value, json};

use super::rows::RowFile;
use crate::{
    output::{Output, unreadable},
    platform::{Draft, Home, failed, read_json, write_atomically},
};

type Fields = Map<String, Value>;

pub enum Transfer {
    None,
    Receive {
        draft: Draft,
        site_names_it: bool,
    },
    SaveText {
        draft: Draft,
        field: &'static str,
        ending: &'static str,
    },
    ReceiveRows(RowFile),
    SaveTrace(Draft),
    NameTrace {
        note: PathBuf,
    },
    /// Each file with the bytes that are still to come from it.
    Send(Vec<(PathBuf, io::Take<File>)>),
}

impl Transfer {
    /// Fails before the browser is asked for anything.
    pub fn open(files: Files, home: &Home) -> Result<Transfer> {
        // No path crosses the wire, so the process that ends a recording learns the trace's from this note.
        let note = home.path.join("recording.json");
        Ok(match files {
            Files::None => Transfer::None,
            Files::Receive { out, extension: "", overwrite } if out.is_none_or(Path::is_dir) => {
                let draft = Draft::in_folder(out.unwrap_or(Path::new(".")), overwrite)?;
                Transfer::Receive { draft, site_names_it: true }
            }
            Files::Receive { out, extension, overwrite } => {
                let draft = out.map_or_else(|| Draft::temporary(extension), |out| Draft::of(out, overwrite))?;
                Transfer::Receive { draft, site_names_it: false }
            }
            Files::SaveText { out, field } => Transfer::SaveText { draft: Draft::of(out, true)?, field, ending: "" },
            Files::SaveLines { out, field } => Transfer::SaveText { draft: Draft::of(out, true)?, field, ending: "\n" },
            Files::ReceiveRows { out, format } => Transfer::ReceiveRows(RowFile::open(out, format)?),
            Files::SaveTrace(out) => {
                let draft = Draft::of(out, true)?;
                let content = json!({ "version": 1, "output": draft.path.to_string_lossy() });
                let _ = write_atomically(&note, content.to_string());
                Transfer::SaveTrace(draft)
            }
            Files::NameTrace => Transfer::NameTrace { note },
            Files::Send { paths, manifest } => {
                let mut sources = Vec::new();
                for path in paths {
                    let (info, file) = open_upload(path).map_err(failed("read", path))?;
                    sources.push((path.clone(), file.take(info.byte_size)));
                    manifest.push(info);
                }
                if manifest.iter().map(|file| file.byte_size).sum::<u64>() > MAX_TRANSFER_BYTES {
                    return Err(too_large());
                }
                Transfer::Send(sources)
            }
        })
    }

    /// The next piece to send, if any is left.
    pub fn next_chunk(&mut self) -> Result<Option<Vec<u8>>> {
        let Transfer::Send(sources) = self else { return Ok(None) };
        let Some((path, source)) = sources.iter_mut().find(|(_, source)| source.limit() > 0) else { return Ok(None) };
        let mut chunk = vec![0; source.limit().min(CHUNK_BYTES as u64) as usize];
        source.read_exact(&mut chunk).map(|()| Some(chunk)).map_err(failed("read", path))
    }

    pub fn take_chunk(&mut self, chunk: &[u8]) -> Result<()> {
        match self {
            Transfer::Receive { draft, .. } => draft.write(chunk),
            Transfer::ReceiveRows(file) => file.take_chunk(chunk),
            _ => Ok(()),
        }
    }

    /// Keeps the rows that came before an error, and has the error say so.
    pub fn salvage(self, error: Error) -> Error {
        let Transfer::ReceiveRows(file) = self else { return error };
        let Ok(Some((path, rows))) = file.keep(false) else { return error };
        let kept = format!("incomplete: {path} has the first {}", count(rows, "row"));
        error.reword(|message| format!("{message}\n{kept}")).with("path", path).with("row_count", rows)
    }

    /// Puts the received file in its place, and its path into the result.
    pub fn finish(self, json: String, render: fn(String) -> Result<Output>) -> Result<Output> {
        let fields = || serde_json::from_str::<Fields>(&json).map_err(unreadable);
        let result = match self {
            Transfer::None | Transfer::Send(_) => return render(json),
            Transfer::SaveText { mut draft, field, ending } => {
                let (result, output) = (fields()?, render(json)?);
                draft.write(format!("{}{ending}", output.text))?;
                return Ok(saved(result, field, draft.keep()?, output));
            }
            Transfer::ReceiveRows(file) => {
                let (result, (path, _)) = (fields()?, file.keep(true)?.unwrap_or_default());
                return Ok(saved(result, "rows", path, render(json)?));
            }
            Transfer::Receive { draft, site_names_it } => keep_received(draft, site_names_it, fields()?)?,
            Transfer::SaveTrace(draft) => keep_trace(draft, fields()?)?,
            Transfer::NameTrace { note } => {
                let (mut result, note) = (fields()?, read_json::<Value>(&note).unwrap_or_default());
                result.insert("output".into(), note["output"].as_str().unwrap_or_default().into());
                result
            }
        };
        render(Value::Object(result).to_string())
    }
}

/// The output of a command whose `field` has gone into a file.
fn saved(mut result: Fields, field: &str, path: String, Output { shortfall, remark, .. }: Output) -> Output {
    result.shift_remove(field);
    result.insert("path".into(), json!(path));
    Output { shortfall, remark, ..Output::new(result, path) }
}

fn open_upload(path: &Path) -> io::Result<(FileInfo, File)> {
    let about = fs::metadata(path)?;
    if !about.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy().into();
    let mime_type = mime_guess::from_path(path).first_raw().unwrap_or_default().into();
    Ok((FileInfo { name, mime_type, byte_size: about.len() }, File::open(path)?))
}

fn keep_received(mut draft: Draft, site_names_it: bool, mut result: Fields) -> Result<Fields> {
    if let Some(head) = result.shift_remove("head") {
        draft.rewind()?;
        draft.write(serde_json::from_value::<Vec<u8>>(head).map_err(unreadable)?)?;
    }
    let name = result.get("file_name").and_then(Value::as_str);
    if site_names_it {
        draft.path = place_in(&draft.path, name.unwrap_or_default(), draft.overwrite);
    }
    let effect = if name.is_some() { EffectState::Committed } else { EffectState::None };
    result.insert("path".into(), draft.keep().map_err(|error| error.effect(effect))?.into());
    Ok(result)
}

/// The site's name for a file is only a name: never a path, a hidden file, or one that is there already.
fn place_in(folder: &Path, suggested: &str, overwrite: bool) -> PathBuf {
    let is_safe =
        |c: &char| !c.is_control() && !r#"<>:"|?*"#.contains(*c) && printable(&c.to_string()).len() == c.len_utf8();
    let name: String = suggested.rsplit(['/', '\\']).next().unwrap_or_default().chars().filter(is_safe).collect();
    let name = name.trim_matches(['.', ' ', '-']);
    let name = if (1..=200).contains(&name.len()) { name } else { "download" };
    let (stem, extension) = name.split_at(name.find('.').unwrap_or(name.len()));
    let numbered = (2..).map(|number| folder.join(format!("{stem} ({number}){extension}")));
    if overwrite { folder.join(name) } else { first_free([folder.join(name)].into_iter().chain(numbered)) }
}

fn first_free(mut paths: impl Iterator<Item = PathBuf>) -> PathBuf {
    paths.find(|path| path.symlink_metadata().is_err()).unwrap_or_default()
}

/// An earlier trace is not replaced by an empty one, and is backed up before an unfinished one replaces it.
fn keep_trace(mut draft: Draft, mut result: Fields) -> Result<Fields> {
    if draft.path.exists() {
        let Recorded { trace, unfinished, .. } =
            serde_json::from_str(&json!(result).to_string()).map_err(unreadable)?;
        if trace.steps.is_empty() {
            let message = format!("nothing was recorded, so {} is left as it was", draft.path.display());
            return Err(Reason::NothingRecorded.error(message).hint("record again, and do the task before you end it"));
        } else if unfinished {
            let backup = first_free((1..).map(|number| format!("{}.{number}.bak", draft.path.display()).into()));
            fs::copy(&draft.path, &backup).map_err(failed("write", &backup))?;
            result.insert("backup".into(), backup.to_string_lossy().into());
        }
    }
    draft.write(format!("{:#}\n", result.get("trace").unwrap_or_default()))?;
    result.insert("output".into(), draft.keep()?.into());
    Ok(result)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sites_name_for_a_file_is_only_a_name() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("a.tar.gz"), "").unwrap();
        for (suggested, overwrite, expected) in [
            ("../../.bashrc", false, "bashrc"),
            (r"C:\x\-rf", false, "rf"),
            ("a\u{202e}b\n:c.txt", false, "abc.txt"),
            ("..", false, "download"),
            (&"x".repeat(201), false, "download"),
            ("a.tar.gz", false, "a (2).tar.gz"),
            ("a.tar.gz", true, "a.tar.gz"),
        ] {
            assert_eq!(place_in(folder.path(), suggested, overwrite), folder.path().join(expected));
        }
    }
}
