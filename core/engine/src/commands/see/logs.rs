//! `console`.

use bsk_api::{
    Result,
    see::{self, ConsoleEntry, ConsolePage, LogPage},
    text,
};
use bsk_dom::mask;

use crate::{
    commands::Run,
    page::{Tab, log::Log},
    runtime::timings,
    session::Call,
};

/// Without `--since`, the latest entries. With it, the next ones, so that paging misses none.
fn page_of<T>(tab: &Tab, log: &Log<T>, paging: &see::Paging, show: impl Fn(&T, usize) -> T) -> LogPage<T> {
    let (limit, since) = (paging.limit(), paging.since.filter(|since| *since <= log.last));
    let taken: Vec<_> = log.after(since.unwrap_or(log.last.saturating_sub(limit as u64))).take(limit).collect();
    LogPage {
        tab_id: tab.id,
        next_since: taken.last().map_or(log.last, |(sequence, _)| *sequence),
        truncated: (taken.len() as u64) < log.last - since.unwrap_or(0),
        entries: taken.iter().map(|(_, entry)| show(entry, paging.max_text_chars())).collect(),
    }
}

/// The tab, with everything that it has logged so far received. A stuck or blocked page still has its logs.
pub async fn caught_up(call: &Call) -> Result<Tab> {
    let tab = call.tab().await?;
    let _ = tab.at_most(timings::BRIEF).send(|page| page.ping()).await;
    tab.rescuing().check().map(|()| tab)
}

impl Run for see::Console {
    async fn run(self, call: &Call) -> Result<ConsolePage> {
        let (tab, masker) = (caught_up(call).await?, call.masker());
        let mask = |text: &str| masker.text(text, mask::Content::Received);
        let mask_url = |url: &str| mask(&mask::request_url(url));
        let show = |entry: &ConsoleEntry, max_chars| {
            let (whole, url) = (mask(&call.mask_message(&entry.text)), entry.url.as_deref().map(|url| masker.url(url)));
            let text = text::clip(&whole, max_chars).into_owned();
            let stack_trace =
                entry.stack_trace.iter().filter(|_| self.include_stack).map(|each| mask_url(each)).collect();
            ConsoleEntry { truncated: entry.truncated || text != whole, text, stack_trace, url, ..entry.clone() }
        };
        Ok(page_of(&tab, &tab.page.console.borrow(), &self.paging, show))
    }
}
