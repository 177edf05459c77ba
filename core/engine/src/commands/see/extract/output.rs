//! Where the rows of a whole list go: to the caller as they come, or into the reply.

use bsk_api::{
    Result,
    extract::{Columns, Streamed},
};
use bsk_dom::rows::{Table, sequence::Sequence};

use crate::{runtime::timings, session::Call};

/// Half of what a reply can hold.
const MAX_KEPT_BYTES: usize = 8 << 20;

pub struct Output<'a> {
    call: &'a Call,
    /// None if they are streamed.
    kept: Option<Vec<Vec<String>>>,
    kept_bytes: usize,
    /// Those that the caller knows.
    columns: Columns,
    max_rows: usize,
    pub count: usize,
    /// The limit that a row has been left out for.
    pub cut: Option<String>,
}

pub fn stopped_at(max_rows: usize) -> String {
    format!("stopped at the limit of {max_rows}; raise --max-rows")
}

impl<'a> Output<'a> {
    pub fn new(call: &'a Call, streams: bool, max_rows: usize) -> Self {
        Output {
            call,
            kept: (!streams).then(Vec::new),
            kept_bytes: 0,
            columns: Columns::default(),
            max_rows,
            count: 0,
            cut: None,
        }
    }

    pub fn is_cut(&self) -> bool {
        self.cut.is_some()
    }

    /// Whether another row would be left out. If so, the list counts as cut.
    pub fn refuses_more(&mut self) -> bool {
        if self.count >= self.max_rows {
            self.cut = Some(stopped_at(self.max_rows));
        } else if self.kept_bytes >= MAX_KEPT_BYTES {
            self.cut = Some(format!("stopped at the limit of {} MiB; --out has none", MAX_KEPT_BYTES >> 20));
        }
        self.is_cut()
    }

    pub async fn add(&mut self, rows: Vec<Vec<String>>, sequence: &Sequence) -> Result<()> {
        let columns = sequence.layout.columns();
        let is_new = self.kept.is_none() && std::mem::replace(&mut self.columns, columns.clone()) != columns;
        let mut lines = Vec::from_iter(is_new.then_some(Streamed::Columns(columns)));
        for row in rows {
            if self.refuses_more() {
                break;
            }
            self.count += 1;
            match &mut self.kept {
                Some(kept) => {
                    self.kept_bytes += row.iter().map(|cell| cell.len() + 3).sum::<usize>();
                    kept.push(row);
                }
                None => lines.push(Streamed::Row(row)),
            }
        }
        let total = sequence.rows_to_come().map_or(0, |more| self.count.saturating_add(more).min(self.max_rows));
        self.call.transfer.tell_rows(self.count as u64, total as u64);
        let text = String::from_iter(lines.iter().map(|line| self.call.masked_json(line) + "\n"));
        // Rows that are counted must arrive.
        self.call.transfer.send_bytes(&self.call.progress.at_least(timings::CLEAN_UP), text.as_bytes()).await.map(drop)
    }

    pub async fn finish(mut self, sequence: &Sequence) -> Result<Table> {
        self.add(Vec::new(), sequence).await?;
        let columns = sequence.layout.columns();
        let rows = self.kept.into_iter().flatten().map(|row| columns.arrange(row)).collect();
        Ok(Table { columns: columns.names, rows, gap: None })
    }
}
