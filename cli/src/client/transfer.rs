//! The files that a command sends and receives.

use std::{
    fs,
    path::{Path, PathBuf},
};

use bsk_api::{Error, Files, Reason, Result, capture::Format, record::Recorded, text::count};
use serde_json::{Map, Value, json};

use super::{download::Download, picture, rows::RowFile, upload::Upload};
use crate::{
    output::{Output, unreadable},
    platform::{Draft, Home, failed, first_free, outlast_hang_ups, read_json, write_atomically},
};

type Fields = Map<String, Value>;

pub enum Transfer {
    None,
    ReceivePicture { draft: Draft, fit: bool, format: Format },
    Receive(Draft),
    ReceiveDownloads(Download),
    SaveText { draft: Draft, field: &'static str, ending: &'static str },
    ReceiveRows(RowFile),
    SaveTrace(Draft),
    NameTrace { note: PathBuf },
    Send(Upload),
}

impl Transfer {
    /// Fails before the browser is asked for anything.
    pub fn open(files: Files, home: &Home) -> Result<Transfer> {
        // No path crosses the wire, so the process that ends a recording learns the trace's from this note.
        let note = home.path.join("recording.json");
        let draft = |out: Option<&Path>, extension: &str| {
            out.map_or_else(|| Draft::temporary(extension), |out| Draft::of(out, true))
        };
        Ok(match files {
            Files::None => Transfer::None,
            Files::ReceivePicture { out, fit, format } => {
                Transfer::ReceivePicture { draft: draft(out, &format.to_string())?, fit, format }
            }
            Files::Receive { out, extension } => Transfer::Receive(draft(out, extension)?),
            Files::ReceiveDownloads { out, overwrite } => Transfer::ReceiveDownloads(Download::open(out, overwrite)?),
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
            Files::Send { paths, manifest } => Transfer::Send(Upload::open(paths, manifest)?),
        })
    }

    /// The next piece to send, if any is left.
    pub fn next_chunk(&mut self) -> Result<Option<Vec<u8>>> {
        if let Transfer::Send(upload) = self { upload.next_chunk() } else { Ok(None) }
    }

    pub fn take_chunk(&mut self, chunk: &[u8]) -> Result<()> {
        match self {
            Transfer::ReceivePicture { draft, .. }
            | Transfer::Receive(draft)
            | Transfer::ReceiveDownloads(Download { draft, .. }) => draft.write(chunk),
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
        // A file has a temporary name while it is copied into its place.
        if !matches!(self, Transfer::None | Transfer::Send(_)) {
            outlast_hang_ups();
        }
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
            Transfer::ReceivePicture { draft, fit, format } => picture::keep(draft, fit, format, fields()?.into())?,
            Transfer::Receive(draft) => with(fields()?, "path", &draft.keep()?),
            Transfer::ReceiveDownloads(download) => download.keep(fields()?.into())?,
            Transfer::SaveTrace(draft) => keep_trace(draft, fields()?)?.into(),
            Transfer::NameTrace { note } => with(
                fields()?,
                "output",
                read_json::<Value>(&note).unwrap_or_default()["output"].as_str().unwrap_or_default(),
            ),
        };
        render(result.to_string())
    }
}

fn with(mut result: Fields, field: &str, path: &str) -> Value {
    result.insert(field.into(), path.into());
    result.into()
}

/// The output of a command whose `field` has gone into a file.
fn saved(mut result: Fields, field: &str, path: String, Output { shortfall, remark, .. }: Output) -> Output {
    result.shift_remove(field);
    Output { shortfall, remark, ..Output::new(with(result, "path", &path), path) }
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
