use bsk_api::{
    Result,
    see::{self, ConsoleEntry, ConsolePage, LogPage, NetworkEntry, NetworkPage},
    text,
};

use crate::{call::Call, dispatch::Run, mask, page::logs::Log, tab::Tab};

impl Tab<'_> {
    /// Without `--since`, the latest entries. With it, the next ones, so that paging misses none.
    fn page_of<T>(&self, log: &Log<T>, paging: &see::Network, show: impl Fn(&T, usize) -> T) -> LogPage<T> {
        let limit = paging.limit.unwrap_or(50).clamp(1, 200);
        let since = paging.since.filter(|since| *since <= log.last).unwrap_or(log.last.saturating_sub(limit as u64));
        let taken: Vec<_> = log.after(since).take(limit).collect();
        let available = log.last - paging.since.filter(|since| *since <= log.last).unwrap_or(0);
        LogPage {
            tab_id: self.id,
            next_since: taken.last().map_or(log.last, |(sequence, _)| *sequence),
            truncated: (taken.len() as u64) < available,
            entries: taken.iter().map(|(_, entry)| show(entry, paging.max_text_chars.unwrap_or(1000))).collect(),
        }
    }
}

/// The tab, with everything that it has logged so far received. A stuck or blocked page still has its logs.
async fn caught_up(call: &Call) -> Result<Tab<'_>> {
    let tab = call.tab().await?;
    let _ = tab.at_most(500).ping(&None).await;
    tab.rescuing().check().map(|()| tab)
}

impl Run for see::Console {
    async fn run(self, call: &Call) -> Result<ConsolePage> {
        let tab = caught_up(call).await?;
        let show = |entry: &ConsoleEntry, max_chars| {
            let whole = tab.mask(&entry.text);
            let text = text::clip(&whole, max_chars).into_owned();
            let stack_trace =
                entry.stack_trace.iter().filter(|_| self.include_stack).map(|frame| mask::url(frame)).collect();
            ConsoleEntry {
                truncated: entry.truncated || text != whole,
                text,
                stack_trace,
                url: entry.url.as_deref().map(mask::url),
                ..entry.clone()
            }
        };
        Ok(tab.page_of(&tab.page.borrow().logs.console, &self.paging, show))
    }
}

impl Run for see::Network {
    async fn run(self, call: &Call) -> Result<NetworkPage> {
        let tab = caught_up(call).await?;
        let show = |entry: &NetworkEntry, max_chars| NetworkEntry {
            url: text::clip(&mask::cards(&mask::url(&entry.url)), max_chars).into(),
            ..entry.clone()
        };
        Ok(tab.page_of(&tab.page.borrow().logs.network, &self, show))
    }
}
