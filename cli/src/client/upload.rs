//! The files and folders that `upload` sends.

use std::{
    collections::VecDeque,
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    ops::Range,
    path::{Path, PathBuf},
};

use bsk_api::{
    Error, Reason, Result,
    act::{FileInfo, MAX_TRANSFER_BYTES, MAX_UPLOAD_FILES, too_large},
};
use bsk_wire::CHUNK_BYTES;
use itertools::Itertools;
use walkdir::WalkDir;

use crate::platform::failed;

/// Each file with the bytes that are still to come from it. Only one is open at a time.
pub struct Upload(VecDeque<(PathBuf, Range<u64>)>);

fn describe(path: &Path, relative_path: Option<String>) -> io::Result<FileInfo> {
    let about = path.metadata()?;
    if !about.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy().into();
    let mime_type = mime_guess::from_path(path).first_raw().unwrap_or_default().into();
    File::open(path).map(|_| FileInfo { name, mime_type, byte_size: about.len(), relative_path })
}

/// Symbolic links are left out, since one could lead to a file that the caller did not mean to send.
fn files_in(folder: &Path) -> Result<Vec<(PathBuf, Option<String>)>> {
    let (folder, unreadable) = (folder.canonicalize().map_err(failed("read", folder))?, failed("read", folder));
    let placed = |entry: walkdir::DirEntry| {
        let parts = entry.path().iter().tail(entry.depth() + 1).map(|part| part.to_string_lossy()).join("/");
        (entry.into_path(), Some(parts))
    };
    let files = WalkDir::new(&folder).sort_by_file_name().into_iter().filter_ok(|entry| entry.file_type().is_file());
    let files: Vec<_> =
        files.map_ok(placed).take(MAX_UPLOAD_FILES + 1).try_collect().map_err(|error| unreadable(error.into()))?;
    match files.is_empty() {
        true => Err(Error::invalid(format!("{} has no files", folder.display()), "give a folder with files in it")),
        false => Ok(files),
    }
}

impl Upload {
    pub fn open(paths: &[PathBuf], manifest: &mut Vec<FileInfo>) -> Result<Upload> {
        let mut files = Vec::new();
        for path in paths {
            files.extend(if path.is_dir() { files_in(path)? } else { vec![(path.clone(), None)] });
        }
        if files.len() > MAX_UPLOAD_FILES {
            let message = format!("an upload is limited to {MAX_UPLOAD_FILES} files");
            return Err(Reason::FileTooLarge.error(message).hint("give fewer at a time, or an archive of them"));
        }
        let mut sources = VecDeque::new();
        for (path, relative_path) in files {
            let info = describe(&path, relative_path).map_err(failed("read", &path))?;
            sources.push_back((path, 0..info.byte_size));
            manifest.push(info);
        }
        let is_within_limit = manifest.iter().map(|file| file.byte_size).sum::<u64>() <= MAX_TRANSFER_BYTES;
        if is_within_limit { Ok(Upload(sources)) } else { Err(too_large()) }
    }

    /// The next piece to send, if any is left. Small files share one.
    pub fn next_chunk(&mut self) -> Result<Option<Vec<u8>>> {
        let mut chunk = Vec::new();
        while let Some((path, left)) = self.0.front_mut().filter(|_| chunk.len() < CHUNK_BYTES) {
            let (start, length) = (chunk.len(), (left.end - left.start).min((CHUNK_BYTES - chunk.len()) as u64));
            chunk.resize(start + length as usize, 0);
            let mut read = |mut file: File| {
                file.seek(SeekFrom::Start(left.start)).and_then(|_| file.read_exact(&mut chunk[start..]))
            };
            File::open(&path).and_then(&mut read).map_err(failed("read", &path))?;
            left.start += length;
            if left.is_empty() {
                self.0.pop_front();
            }
        }
        Ok(Some(chunk).filter(|chunk| !chunk.is_empty()))
    }
}
