use std::{collections::HashSet, rc::Rc};

use bsk_api::{
    Error, Reason, Result, Target,
    see::{self, Budget, DEFAULT_MAX_TOKENS, Extracted, Html, Observation, RowFormat},
    text::{self, count},
};
use serde::Deserialize;
use serde_json::json;

use crate::{
    call::Call,
    dispatch::Run,
    locate::{Obstacle, attempt},
    mask,
    observe::{
        Listeners, Survey,
        diff::diff,
        facts::{Doc, Node},
        lines::Line,
        markdown::markdown,
        outline::{Style, outline},
        rows::rows,
        view::{self, Listing},
    },
    tab::{Tab, unless_dialog},
};

const MAX_HTML_BYTES: u32 = 8 << 20;
/// A little more HTML is fetched, so that the cut does not fall inside a secret before it is masked.
const CUT_MARGIN: usize = 4096;

impl Tab<'_> {
    /// Surveys the page, and hands it to `read` with the target's node.
    async fn look<T>(
        &self,
        target: Option<&Target>,
        survey: Survey<'_>,
        read: impl for<'d> Fn(&'d Doc, Option<Node<'d>>) -> T,
    ) -> Result<T> {
        let Some(target) = target else {
            let doc = self.steadily(async || self.survey(survey).await).await?;
            let found = read(&doc, None);
            return self.bind(&doc).await.map(|()| found);
        };
        let attempt = async |tab: &Tab| {
            let element = attempt!(tab.locate(target).await);
            let doc = tab.survey(Survey { picked: std::slice::from_ref(&element), ..survey }).await?;
            let Some(node) = doc.picked(&element.world, 0) else { return Ok(Err(Obstacle::Hidden)) };
            let found = read(&doc, Some(node));
            tab.bind(&doc).await.map(|()| Ok(found))
        };
        self.persist(target, attempt).await
    }

    fn heading(&self, doc: Option<&Doc>) -> String {
        let page = self.page.borrow();
        let mut head = format!("page {}", text::word(&text::clip(&mask::url(&page.url), 300)));
        if let Some(facts) = doc.map(|doc| &doc.facts) {
            let [top, height, whole] = facts.scroll;
            head += &format!(
                " {} scroll={top}..{}/{}",
                text::quote(&mask::cards(&facts.title)),
                top + height,
                whole.max(height)
            );
        }
        head.extend(
            page.logs
                .document
                .problem()
                .map(|problem| format!("\n(the page failed to load: {})", text::printable(&problem))),
        );
        head.extend(
            page.notes.dialog.iter().map(|dialog| format!("\n{}\n(the page cannot be read until then)", dialog.text())),
        );
        head
    }

    /// Prints what fits, and keeps the rest for the cursor. So later pages are of the same moment as the first.
    fn present(&self, head: &str, listing: Rc<Listing>, from: usize, serial: u32, budget: &Budget) -> Observation {
        let cursor = |next| format!("c{serial}-{next}");
        let portion = listing.portion(head, from, budget.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS), cursor);
        if portion.next.is_some() {
            self.page.borrow_mut().memory.listing = Some((serial, listing));
        }
        let (ref_count, next_cursor) = (portion.ref_count, portion.next.map(cursor));
        Observation { text: portion.text, ref_count, tab_id: self.id, truncated: next_cursor.is_some(), next_cursor }
    }

    fn present_new(&self, head: &str, lines: Vec<Line>, budget: &Budget) -> Observation {
        self.present(head, Rc::new(Listing::new(lines)), 0, u32::from(u16::from_le_bytes(self.engine.random())), budget)
    }

    fn go_on(&self, cursor: &str, budget: &Budget) -> Result<Observation> {
        self.check()?;
        let parts = cursor.trim().strip_prefix('c').and_then(|rest| rest.split_once('-'));
        let place = parts.and_then(|(serial, from)| Some((serial.parse::<u32>().ok()?, from.parse::<usize>().ok()?)));
        let latest = self.page.borrow().memory.listing.clone();
        match (place, latest) {
            (Some((asked, from)), Some((serial, listing))) if asked == serial && listing.has(from) => {
                Ok((listing, from, serial))
            }
            _ => Err(Reason::CursorExpired
                .error("the cursor is not from this page's latest listing")
                .hint("start again without --cursor")),
        }
        .map(|(listing, from, serial)| self.present("(continued)", listing, from, serial, budget))
    }

    pub async fn first_look(&self) -> Result<Observation> {
        let is_navigating = self.page.borrow().frames.top().is_some_and(|top| top.is_navigating(self.now()));
        let budget = Budget { max_tokens: None, cursor: None };
        if is_navigating {
            return Ok(self.present_new(
                &format!("{}\n(the navigation has had no answer yet)", self.heading(None)),
                Vec::new(),
                &budget,
            ));
        }
        let on = bsk_api::TargetArgs { target: None, reference: None, selector: None };
        self.observe(see::Observe { on, interactive: false, find: None, changes: false, max_depth: None, budget }, true)
            .await
    }

    async fn observe(&self, asked: see::Observe, hover_hints: bool) -> Result<Observation> {
        if let Some(cursor) = &asked.budget.cursor {
            return self.go_on(cursor, &asked.budget);
        }
        let target = asked.on.optional()?;
        if asked.changes && target.is_some() {
            return Err(Error::invalid("--changes is about the whole page", "leave out the target"));
        }
        let earlier = self.page.borrow().memory.seen.clone().filter(|_| asked.changes);
        let style =
            if earlier.is_some() { self.page.borrow().memory.style } else { Style { hover_hints, brief: false } };
        let read = |doc: &Doc, scope: Option<Node>| {
            let whole = Rc::new(outline(doc, None, style));
            let is_whole = scope.is_none() && (asked.changes || !asked.interactive);
            let shown = match &earlier {
                Some(earlier) => diff(earlier, &whole),
                None if is_whole => whole.to_vec(),
                None => {
                    outline(scope.map_or(doc, |scope| scope.doc), scope, Style { brief: asked.interactive, ..style })
                }
            };
            (self.heading(Some(doc)), whole, shown)
        };
        let Some((mut head, whole, mut lines)) = unless_dialog(
            self.look(target.as_ref(), Survey { listeners: Listeners::Alongside, ..Survey::default() }, read).await,
        )?
        else {
            return Ok(self.present_new(&self.heading(None), Vec::new(), &asked.budget));
        };
        {
            let memory = &mut self.page.borrow_mut().memory;
            (memory.seen, memory.latest, memory.style) = (Some(whole.clone()), Some(whole), style);
        }
        if asked.interactive {
            lines = view::interactive(lines);
        }
        if let Some(wanted) = &asked.find {
            let hits;
            (lines, hits) = view::find(lines, wanted);
            head += &format!("\n({} with {})", count(hits, "line"), text::quote(&text::clip(wanted, 60)));
        }
        let all = lines.len();
        lines.retain(|line| asked.max_depth.is_none_or(|depth| line.depth <= depth as usize));
        head += &match all - lines.len() {
            _ if all == 0 && earlier.is_some() => "\nnothing changed".into(),
            0 => String::new(),
            deeper => format!("\n({} left out by --max-depth)", count(deeper, "line")),
        };
        let mut observation = self.present_new(&head, lines.clone(), &asked.budget);
        observation.truncated |= lines.len() < all;
        Ok(observation)
    }
}

impl Run for see::Observe {
    async fn run(self, call: &Call) -> Result<Observation> {
        call.tab().await?.observe(self, true).await
    }
}

impl Run for see::Snapshot {
    async fn run(self, call: &Call) -> Result<Observation> {
        call.tab().await?.observe(self.observe, false).await
    }
}

impl Run for see::Read {
    async fn run(self, call: &Call) -> Result<Observation> {
        let (target, tab) = (self.on.optional()?, call.tab().await?);
        if let Some(cursor) = &self.budget.cursor {
            return tab.go_on(cursor, &self.budget);
        }
        let (head, lines) = tab
            .look(target.as_ref(), Survey { urls: true, ..Survey::default() }, |doc, scope| {
                (tab.heading(Some(doc)), markdown(doc, scope))
            })
            .await?;
        Ok(tab.present_new(&head, lines, &self.budget))
    }
}

impl Run for see::Extract {
    async fn run(self, call: &Call) -> Result<Extracted> {
        let (target, tab) = (self.on.required()?, call.tab().await?);
        let read = |_: &Doc, scope: Option<Node>| {
            let mut table = scope.map(rows).unwrap_or_default();
            let cut = scope.and_then(|scope| scope.doc.facts.gaps.first());
            table.gap = table.gap.or(cut.map(|gap| crate::observe::explain_gap(gap).into()));
            table
        };
        let table = tab.look(Some(&target), Survey::default(), read).await?;
        let format = self.format.unwrap_or(RowFormat::Json);
        Ok(Extracted {
            tab_id: tab.id,
            format,
            columns: table.columns,
            row_count: table.rows.len(),
            rows: table.rows,
            gap: table.gap,
        })
    }
}

impl Run for see::GetHtml {
    async fn run(self, call: &Call) -> Result<Html> {
        #[derive(Deserialize)]
        struct Markup {
            html: String,
            size: usize,
            inputs: Vec<Input>,
        }
        #[derive(Deserialize)]
        struct Input {
            tag: String,
            clues: String,
            hidden: bool,
        }
        let limit = self.max_bytes.unwrap_or(512 << 10);
        if limit > MAX_HTML_BYTES {
            return Err(Error::invalid(
                "--max-bytes is at most 8388608",
                "take the page's parts one by one with a target",
            ));
        }
        let (target, tab, limit) = (self.on.optional()?, call.tab().await?, limit as usize);
        let read = async || {
            let (world, handle) = match &target {
                Some(target) => tab.element(target).await.map(|element| (element.world, Some(element.handle)))?,
                None => (tab.top_world().await?, None),
            };

            tab.probe::<Markup>(&world, "markup", json!([handle, limit + CUT_MARGIN])).await
        };
        let Markup { html, size, inputs } = tab.steadily(read).await?;
        let is_secret =
            |input: &&Input| mask::names_secret(&input.clues) || (input.hidden && mask::names_token(&input.clues));
        let tags: HashSet<_> = inputs.iter().filter(is_secret).map(|input| &input.tag).collect();
        let html = tags.into_iter().fold(html, |html, tag| html.replace(tag, &mask::input_tag(tag)));
        let mut html = call.secrets().borrow().hide(&mask::cards(&html), mask::Source::Page);
        let truncated = html.len() > limit || size > limit + CUT_MARGIN;
        html.truncate((0..=limit.min(html.len())).rev().find(|&end| html.is_char_boundary(end)).unwrap_or(0));
        Ok(Html { html, truncated, byte_size: size, tab_id: tab.id })
    }
}
