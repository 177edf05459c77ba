//! The files that commands send and receive. A file appears whole or not at all.

use std::{
    env,
    fmt::Display,
    fs::{self, File},
    io::{self, Read, Seek, Write},
    path::{Path, PathBuf},
};

use bsk_api::{
    EffectState, Error, Files, Reason, Result,
    act::{FileInfo, MAX_TRANSFER_BYTES},
    record::Recorded,
    text,
};
use bsk_wire::CHUNK_BYTES;
use serde_json::{Map, Value};
use tempfile::NamedTempFile;

use crate::{output::Output, table::unreadable};

/// For `map_err`.
pub fn failed(verb: &str, what: impl Display) -> impl Fn(io::Error) -> Error {
    move |error| {
        Reason::FileError
            .error(format!("cannot {verb} {what}: {error}"))
            .hint("check the path, its permissions and the free space")
    }
}

/// The file that a symlink leads to, whether it exists or not. Writing there keeps the link.
pub fn through_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_path_buf()), follow).take(40).last().unwrap_or_default()
}

pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut destination = Destination::open(path, true)?;
    destination.write(bytes)?;
    destination.keep().map(drop)
}

/// A file that is being written beside the place where it will be.
pub struct Destination {
    draft: NamedTempFile,
    pub path: PathBuf,
    overwrite: bool,
    /// `path` is a folder, and the site names the file.
    is_unnamed: bool,
}

fn exists(path: &Path) -> Error {
    Reason::FileExists.error(format!("{} exists", path.display())).hint("pass --overwrite, or another --out")
}

impl Destination {
    fn open(path: &Path, overwrite: bool) -> Result<Destination> {
        let path = std::path::absolute(through_links(path)).map_err(failed("write", path.display()))?;
        let existing = fs::metadata(&path).ok();
        match &existing {
            Some(about) if !about.is_file() => {
                return Err(failed("write", path.display())(io::Error::other("it is not a regular file")));
            }
            Some(_) if !overwrite => return Err(exists(&path)),
            Some(_) => drop(File::options().append(true).open(&path).map_err(failed("write", path.display()))?),
            None => {}
        }
        let draft = Self::draft(path.parent().unwrap_or(&path), existing).map_err(failed("write", path.display()))?;
        Ok(Destination { draft, path, overwrite, is_unnamed: false })
    }

    fn draft(folder: &Path, replaced: Option<fs::Metadata>) -> io::Result<NamedTempFile> {
        let create = |path: &Path| File::create_new(path);
        let draft = tempfile::Builder::new().prefix(".bsk-").suffix(".part").make_in(folder, create)?;
        replaced.map(|about| draft.as_file().set_permissions(about.permissions())).transpose()?;
        Ok(draft)
    }

    fn for_command(out: Option<&Path>, extension: &str, overwrite: bool) -> Result<Destination> {
        let in_folder = |folder: &Path| {
            let path = std::path::absolute(folder).map_err(failed("write to", folder.display()))?;
            Ok(Destination {
                draft: Self::draft(&path, None).map_err(failed("write to", folder.display()))?,
                path,
                overwrite,
                is_unnamed: true,
            })
        };
        match out {
            Some(folder) if extension.is_empty() && folder.is_dir() => in_folder(folder),
            Some(path) => Destination::open(path, overwrite),
            None if extension.is_empty() => in_folder(Path::new(".")),
            None => {
                // Others can read the temporary folder, so this one stays private.
                let draft = tempfile::Builder::new()
                    .prefix("bsk-")
                    .suffix(".part")
                    .tempfile()
                    .map_err(failed("write to", env::temp_dir().display()))?;
                Ok(Destination {
                    path: draft.path().with_extension(extension),
                    draft,
                    overwrite: false,
                    is_unnamed: false,
                })
            }
        }
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.draft.write_all(bytes).map_err(failed("write", self.path.display()))
    }

    /// The site's name for a file is only a name: never a path, a hidden file, or one that is there already.
    fn name(&mut self, suggested: &str) {
        let is_safe = |c: &char| {
            !c.is_control() && !r#"<>:"|?*"#.contains(*c) && text::printable(&c.to_string()).len() == c.len_utf8()
        };
        let name: String = suggested.rsplit(['/', '\\']).next().unwrap_or_default().chars().filter(is_safe).collect();
        let name = Some(name.trim_matches(['.', ' ', '-']))
            .filter(|name| !name.is_empty() && name.len() <= 200)
            .unwrap_or("download");
        let (stem, extension) = name.split_at(name.find('.').unwrap_or(name.len()));
        let numbered = (2..).map(|number| self.path.join(format!("{stem} ({number}){extension}")));
        let mut candidates = std::iter::once(self.path.join(name)).chain(numbered);
        self.path = candidates.find(|path| self.overwrite || path.symlink_metadata().is_err()).unwrap_or_default();
    }

    /// Copies the file that is about to be replaced to a free name beside it.
    fn back_up(&self) -> Result<PathBuf> {
        let mut names = (1..).map(|number| PathBuf::from(format!("{}.{number}.bak", self.path.display())));
        let backup = names.find(|path| path.symlink_metadata().is_err()).unwrap_or_default();
        fs::copy(&self.path, &backup).map_err(failed("write", backup.display())).map(|_| backup)
    }

    fn keep(self) -> Result<PathBuf> {
        let kept =
            if self.overwrite { self.draft.persist(&self.path) } else { self.draft.persist_noclobber(&self.path) };
        match kept.map_err(|failure| failure.error) {
            Ok(_) => Ok(self.path),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Err(exists(&self.path)),
            Err(error) => Err(failed("write", self.path.display())(error)),
        }
    }
}

pub enum Transfer {
    None,
    Receive(Destination),
    SaveText(Destination, &'static str),
    SaveTrace(Destination),
    /// Each file with the bytes that are still to come from it.
    Send(Vec<(PathBuf, io::Take<File>)>),
}

impl Transfer {
    /// Fails before the browser is asked for anything.
    pub fn open(files: Files) -> Result<Transfer> {
        Ok(match files {
            Files::None => Transfer::None,
            Files::Receive { out, extension, overwrite } => {
                Transfer::Receive(Destination::for_command(out, extension, overwrite)?)
            }
            Files::SaveText { out, field } => Transfer::SaveText(Destination::open(out, true)?, field),
            Files::SaveTrace(out) => Transfer::SaveTrace(Destination::open(out, true)?),
            Files::Send { paths, manifest } => {
                let mut sources = Vec::new();
                for path in paths {
                    let about = fs::metadata(path).and_then(|about| {
                        if about.is_file() { Ok(about) } else { Err(io::Error::other("it is not a regular file")) }
                    });
                    let (byte_size, file) = about
                        .and_then(|about| Ok((about.len(), File::open(path)?)))
                        .map_err(failed("read", path.display()))?;
                    let name = path.file_name().unwrap_or_default().to_string_lossy().into();
                    manifest.push(FileInfo {
                        name,
                        mime_type: mime_guess::from_path(path).first_raw().unwrap_or_default().into(),
                        byte_size,
                    });
                    sources.push((path.clone(), file.take(byte_size)));
                }
                if manifest.iter().map(|file| file.byte_size).sum::<u64>() > MAX_TRANSFER_BYTES {
                    return Err(bsk_api::act::too_large());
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
        source.read_exact(&mut chunk).map(|()| Some(chunk)).map_err(failed("read", path.display()))
    }

    /// Puts the received file in its place, and its path into the result.
    pub fn finish(self, json: String, render: fn(String) -> Result<Output>) -> Result<Output> {
        let fields = |json: &str| serde_json::from_str::<Map<String, Value>>(json).map_err(unreadable);
        match self {
            Transfer::None | Transfer::Send(_) => render(json),
            Transfer::Receive(mut destination) => {
                let mut result = fields(&json)?;
                if let Some(head) = result.shift_remove("head") {
                    destination.draft.rewind().map_err(failed("write", destination.path.display()))?;
                    destination.write(&serde_json::from_value::<Vec<u8>>(head).map_err(unreadable)?)?;
                }
                let name = result.get("file_name").and_then(Value::as_str);
                if destination.is_unnamed {
                    destination.name(name.unwrap_or_default());
                }
                let effect = if name.is_some() { EffectState::Committed } else { EffectState::None };
                result.insert(
                    "path".into(),
                    destination.keep().map_err(|error| error.effect(effect))?.to_string_lossy().into(),
                );
                render(Value::Object(result).to_string())
            }
            Transfer::SaveTrace(mut destination) => {
                let mut result = fields(&json)?;
                if destination.path.exists() {
                    let Recorded { trace, unfinished, .. } = serde_json::from_str(&json).map_err(unreadable)?;
                    if trace.steps.is_empty() {
                        let message =
                            format!("nothing was recorded, so {} is left as it was", destination.path.display());
                        return Err(Reason::NothingRecorded
                            .error(message)
                            .hint("record again, and do the task before you end it"));
                    } else if unfinished {
                        result.insert("backup".into(), destination.back_up()?.to_string_lossy().into());
                    }
                }
                destination.write(format!("{:#}\n", result.get("trace").unwrap_or_default()).as_bytes())?;
                result.insert("output".into(), destination.keep()?.to_string_lossy().into());
                render(Value::Object(result).to_string())
            }
            Transfer::SaveText(mut destination, field) => {
                let (mut result, output) = (fields(&json)?, render(json)?);
                destination.write(output.text.as_bytes())?;
                if field == "rows" {
                    destination.write(b"\n")?;
                }
                let path = destination.keep()?.to_string_lossy().into_owned();
                result.shift_remove(field);
                result.insert("path".into(), path.clone().into());
                Ok(Output { shortfall: output.shortfall, ..Output::new(&result, path) })
            }
        }
    }
}
