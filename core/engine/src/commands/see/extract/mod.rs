//! `extract`: the rows that a page holds, or with `--all` those of the whole list.

mod output;
mod paging;
mod scrolling;

use std::collections::HashSet;

use bsk_api::{
    Error, Millis, Result, RowFormat, Target,
    extract::{DEFAULT_MAX_ROWS, Extract, Extracted},
    text,
};
use bsk_dom::{
    Doc, Node,
    rows::{List, Table, rows, sequence::Sequence},
};
use bsk_driver::{
    page_changed,
    probe::{BeginList, EndList, HoldWalked, ListView},
};

use self::{output::Output, paging::Turned};
use super::observe::look;
use crate::{
    commands::Run,
    page::{
        Tab,
        survey::{Element, Survey},
    },
    session::Call,
};

/// One run through a list.
struct Collector<'a> {
    call: &'a Call,
    tab: Tab,
    list: List,
    /// The element that has all the rows of the present page.
    root: Element,
    view: ListView,
    sequence: Sequence,
    output: Output<'a>,
    /// The list has shown room for rows that it had not drawn. So it keeps few, and their places may be estimates.
    is_virtual: bool,
    /// The share of the rows drawn above the view that a step counts on, to go that much further.
    boldness: f64,
    /// What `--next` names.
    next: Option<Target>,
    /// The digest of each page's first rows.
    pages: HashSet<u64>,
    /// How often a control has been followed.
    turns: usize,
    /// Why the rows may not be the whole list.
    gaps: Vec<String>,
}

fn reading() -> Survey<'static> {
    Survey { content: true, ..Survey::default() }
}

fn meant<'a>(doc: &'a Doc, scope: Option<Node<'a>>) -> Result<Node<'a>> {
    scope.or_else(|| List::largest(doc)).ok_or_else(|| {
        Error::invalid(
            "this command needs a target, since the page has no table or list",
            "give the list's ref or a CSS selector",
        )
    })
}

/// A list's root and an element that scrolls with its rows, as nodes of the latest walk.
struct Sighted {
    document: bsk_dom::DocumentId,
    nodes: [usize; 2],
}

impl Sighted {
    fn of(list: &List, root: Node) -> Sighted {
        Sighted { document: root.doc.id.clone(), nodes: [root.index, list.sample(root).index] }
    }

    async fn hold(self, tab: &Tab) -> Result<(Element, ListView)> {
        let Sighted { document, nodes } = self;
        let [root, sample] = nodes.map(|index| tab.ask(&document, HoldWalked { index }));
        let (handle, sample) = (root.await?, sample.await?);
        let view = tab.ask(&document, BeginList { sample }).await?.ok_or_else(page_changed)?;
        Ok((Element { document, handle }, view))
    }
}

impl Collector<'_> {
    fn note_gap(&mut self, gap: impl Into<String>) {
        let gap = gap.into();
        if !self.gaps.contains(&gap) {
            self.gaps.push(gap);
        }
    }

    async fn read_all(&mut self) -> Result<()> {
        self.rewind().await?;
        while let Some(next) = self.scroll_through().await? {
            match self.follow(next).await? {
                Turned::Longer => {}
                Turned::NewPage => {
                    self.sequence.turn_page();
                    self.scroll(0.0).await?;
                }
                Turned::Stuck(why) => {
                    self.note_gap(why);
                    break;
                }
            }
        }
        let rest = self.sequence.finish();
        self.output.add(rest, &self.sequence).await?;
        if let Some(missing @ 1..) = self.sequence.rows_to_come().filter(|_| !self.output.is_cut()) {
            self.note_gap(format!("the page says that it has {} more", text::count(missing, "row")));
        }
        Ok(())
    }
}

async fn all(call: &Call, tab: Tab, target: Option<&Target>, asked: &Extract) -> Result<(Table, usize, usize)> {
    let next = asked.next.as_deref().map(Target::parse).transpose()?;
    let find = |doc: &Doc, scope: Option<Node>| {
        let (list, root) = List::around(meant(doc, scope)?);
        Ok::<_, Error>((Sighted::of(&list, root), list))
    };
    let (sighted, list) = look(&tab, target, reading(), find).await??;
    let (root, view) = sighted.hold(&tab).await?;
    let output = Output::new(call, asked.streams, asked.max_rows.unwrap_or(DEFAULT_MAX_ROWS));
    let (sequence, pages, gaps) = Default::default();
    let mut run = Collector {
        call,
        tab: tab.clone(),
        list,
        root,
        view,
        sequence,
        output,
        is_virtual: false,
        boldness: 0.9,
        next,
        pages,
        turns: 0,
        gaps,
    };
    let ended = run.read_all().await;
    let _ = tab.cleaning().ask(&run.root.document, EndList {}).await;
    tab.page.memory.borrow_mut().is_stirred = true;
    match ended {
        // The rows so far are worth having, unless the caller or the person has put an end to it.
        Err(error) if run.output.count > 0 && call.progress.check().is_ok() => {
            let late = format!("stopped at the limit of {}; raise --timeout", Millis(call.progress.timeout_ms()));
            run.gaps.insert(0, if call.progress.left() == 0 { late } else { error.message().into() });
        }
        other => other?,
    }
    if run.sequence.has_holes {
        run.note_gap("some rows did not finish loading");
    }
    let (count, gaps) = (run.output.count, run.output.cut.clone().into_iter().chain(run.gaps));
    let gap = Some(Vec::from_iter(gaps).join("; ")).filter(|all| !all.is_empty());
    Ok((Table { gap, ..run.output.finish(&run.sequence).await? }, count, run.pages.len().max(1)))
}

impl Run for Extract {
    async fn run(self, call: &Call) -> Result<Extracted> {
        let (target, tab, format) = (self.on.optional()?, call.tab().await?, self.format.unwrap_or(RowFormat::Json));
        if self.max_rows == Some(0) {
            return Err(Error::invalid("--max-rows is 0", "give 1 or more"));
        }
        let (tab_id, complete, pages) = (tab.id, None, None);
        if self.wants_all() {
            let (Table { columns, rows, gap }, row_count, pages) = all(call, tab, target.as_ref(), &self).await?;
            let (complete, pages) = (Some(gap.is_none()), Some(pages));
            return Ok(Extracted { tab_id, format, columns, row_count, rows, gap, complete, pages });
        }
        let read = |doc: &Doc, scope: Option<Node>| meant(doc, scope).map(rows);
        let Table { columns, mut rows, mut gap } = look(&tab, target.as_ref(), reading(), read).await??;
        if let Some(max) = self.max_rows.filter(|&max| max < rows.len()) {
            gap = Some(output::stopped_at(max));
            rows.truncate(max);
        }
        Ok(Extracted { tab_id, format, columns, row_count: rows.len(), rows, gap, complete, pages })
    }
}
