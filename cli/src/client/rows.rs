//! The rows of `extract --all` on their way into a file. They wait in a spool, since the columns are known last.

use std::{
    fs::File,
    io::{BufRead, BufReader, Seek, Write},
    path::Path,
};

use bsk_api::{
    Result, RowFormat,
    extract::{Columns, Streamed},
};

use crate::platform::{Draft, failed};

pub struct RowFile {
    draft: Draft,
    spool: File,
    format: RowFormat,
}

impl RowFile {
    pub fn open(out: &Path, format: RowFormat) -> Result<RowFile> {
        let draft = Draft::of(out, true)?;
        let spool = tempfile::tempfile_in(draft.path.parent().unwrap_or(out)).map_err(failed("write", &draft.path))?;
        Ok(RowFile { draft, spool, format })
    }

    pub fn take_chunk(&mut self, chunk: &[u8]) -> Result<()> {
        self.spool.write_all(chunk).map_err(failed("write", &self.draft.path))
    }

    /// A stream that broke off may end in half a line, which is passed over.
    fn lines(mut spool: &File) -> std::io::Result<impl Iterator<Item = Streamed>> {
        spool.rewind()?;
        Ok(BufReader::new(spool).lines().map_while(|line| serde_json::from_str(&line.ok()?).ok()))
    }

    /// Gives the file's path and its number of rows. Without any, an earlier file stays, unless that `is_all`.
    pub fn keep(mut self, is_all: bool) -> Result<Option<(String, usize)>> {
        let unreadable = failed("write", self.draft.path.clone());
        let (mut columns, mut count) = (Columns::default(), 0);
        for line in Self::lines(&self.spool).map_err(&unreadable)? {
            match line {
                Streamed::Columns(latest) => columns = latest,
                Streamed::Row(_) => count += 1,
            }
        }
        if count == 0 && !is_all {
            return Ok(None);
        }
        let arranged = |line| if let Streamed::Row(row) = line { Some(columns.arrange(row)) } else { None };
        let rows = Self::lines(&self.spool).map_err(&unreadable)?.filter_map(arranged);
        self.format.pieces(&columns.names, rows).chain(["\n".into()]).try_for_each(|piece| self.draft.write(piece))?;
        Ok(Some((self.draft.keep()?, count)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn earlier_rows_get_later_columns_and_a_broken_stream_keeps_its_rows() {
        let folder = tempfile::tempdir().unwrap();
        let out = folder.path().join("rows.csv");
        let mut file = RowFile::open(&out, RowFormat::Csv).unwrap();
        let stream = "{\"names\":[\"b\"],\"order\":[0]}\n[\"1\"]\n{\"names\":[\"a\",\"b\"],\"order\":[1,0]}\n[\"2\",\"x\"]\n[\"3";
        stream.as_bytes().chunks(7).for_each(|chunk| file.take_chunk(chunk).unwrap());
        assert_eq!(file.keep(false).unwrap().unwrap().1, 2);
        let written = || std::fs::read_to_string(&out).unwrap();
        assert_eq!(written(), "a,b\n\"\",1\nx,2\n");

        assert!(RowFile::open(&out, RowFormat::Csv).unwrap().keep(false).unwrap().is_none());
        assert_eq!(written(), "a,b\n\"\",1\nx,2\n");
    }
}
