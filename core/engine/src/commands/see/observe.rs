//! `observe` and `snapshot`, and how any view of a page is taken and printed.

use std::{collections::HashSet, rc::Rc};

use bsk_api::{
    Error, Reason, Result, TabId, Target,
    see::{self, Budget, DEFAULT_MAX_TOKENS, Observation},
    text::{self, count},
};
use bsk_dom::{
    Doc, Line, Node,
    diff::{Change, How, diff},
    mask,
    outline::{Style, outline},
    parts::Parts,
    skim::{Skim, skim},
    view::{self, Listing},
};

use crate::{
    action::{Obstacle, resolve},
    commands::Run,
    page::{
        Tab,
        look::{Look, Memory},
        survey::{Survey, bind},
        unless_dialog,
    },
    runtime::timings,
    session::Call,
};

/// Surveys the page, and hands it to `read` with the target's node.
pub(super) async fn look<T>(
    tab: &Tab,
    target: Option<&Target>,
    survey: Survey<'_>,
    read: impl for<'d> Fn(&'d Doc, Option<Node<'d>>) -> T,
) -> Result<T> {
    let Some(target) = target else {
        let doc = survey.take_whole(tab).await?;
        let found = read(&doc, None);
        return bind(tab, &doc).await.map(|()| found);
    };
    let attempt = async |tab: &Tab| {
        let picked = [resolve::locate(tab, target).await?];
        let doc = Survey { picked: &picked, ..survey }.take(tab).await?;
        let found = read(&doc, Some(doc.picked(&picked[0].document, 0).ok_or(Obstacle::Hidden)?));
        Ok(bind(tab, &doc).await.map(|()| found)?)
    };
    resolve::retry(tab, target, attempt).await
}

pub(super) fn heading(tab: &Tab, doc: Option<&Doc>) -> String {
    let mut head = format!("page {}", text::word(&text::clip(&mask::url(&tab.page.url()), 300)));
    if let Some(doc @ Doc { facts, .. }) = doc {
        let ([top, height, whole], title) = (facts.scroll, text::quote(&mask::cards(&facts.title)));
        head += &format!(" {title} scroll={top}..{}/{}", top + height, whole.max(height));
        let invisible = doc.invisible_texts();
        head.extend((invisible > 0).then(|| format!("\n({} left out)", count(invisible, "invisible text"))));
        let tools = tab.tools().len();
        head.extend(
            (tools > 0).then(|| format!("\n(the page offers {}; see `bsk page-tool list`)", count(tools, "tool"))),
        );
    }
    let (problem, dialog) = (tab.page.requests.read().document.problem(), tab.page.notes.get().dialog);
    head.extend(problem.map(|problem| format!("\n(the page failed to load: {})", text::printable(&problem))));
    head.extend(tab.page.boxes.read().open().iter().map(|open| format!("\n{}", open.as_dialog(true).text())));
    head.extend(dialog.map(|dialog| format!("\n{}\n(the page cannot be read until then)", dialog.text())));
    head
}

/// Prints what fits, and keeps the rest for the cursor. So later pages are of the same moment as the first.
fn present_from(
    tab: &Tab,
    head: &str,
    (serial, listing): (u32, Rc<Listing>),
    from: usize,
    budget: &Budget,
) -> Observation {
    let cursor = |next| format!("c{serial}-{next}");
    let portion = listing.portion(head, from, budget.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS), cursor);
    if portion.next.is_some() {
        tab.page.memory.borrow_mut().listing = Some((serial, listing));
    }
    let (ref_count, next_cursor) = (portion.ref_count, portion.next.map(cursor));
    Observation { text: portion.text, ref_count, tab_id: tab.id, truncated: next_cursor.is_some(), next_cursor }
}

fn new_serial(tab: &Tab) -> u32 {
    u16::from_le_bytes(tab.runtime().clock.random()).into()
}

pub(super) fn present(tab: &Tab, head: &str, lines: Vec<Line>, budget: &Budget) -> Observation {
    present_from(tab, head, (new_serial(tab), Rc::new(Listing::new(lines))), 0, budget)
}

pub(super) fn go_on(tab: &Tab, cursor: &str, budget: &Budget) -> Result<Observation> {
    tab.check()?;
    let latest = tab.page.memory.borrow().listing.clone();
    let place = |(serial, listing): &(u32, Rc<Listing>)| {
        cursor.trim().strip_prefix(&format!("c{serial}-"))?.parse().ok().filter(|from| listing.has(*from))
    };
    let (from, latest) = latest.as_ref().and_then(place).zip(latest).ok_or_else(|| {
        Reason::CursorExpired
            .error("the cursor is not from this page's latest listing")
            .hint("start again without --cursor")
    })?;
    Ok(present_from(tab, "(continued)", latest, from, budget))
}

/// A look that the agent gets without asking, and so a short one. A cursor reaches the rest.
pub async fn first_look(tab: &Tab) -> Result<Observation> {
    let budget = Budget { max_tokens: None, cursor: None };
    let looked = if tab.is_navigating() { None } else { unless_dialog(Look::take(tab, true).await)? };
    let Some((doc, look)) = looked else {
        let pending = tab.is_navigating().then_some("\n(the navigation has had no answer yet)");
        return Ok(present(tab, &(heading(tab, None) + pending.unwrap_or_default()), Vec::new(), &budget));
    };
    let (Skim { shown, rest, .. }, blocked) =
        (skim(&[], &look.lines, None), look.lines.iter().filter(|line| line.is_blocked));
    let shown = view::behind_modal(shown.into_iter().chain(blocked.cloned()).collect(), false);
    let mut observation = present(tab, &heading(tab, Some(&doc)), shown, &budget);
    let memory = &mut *tab.page.memory.borrow_mut();
    if !rest.is_empty() {
        let serial = new_serial(tab);
        let cursor = format!("c{serial}-0");
        observation.text += &format!("\n({} not shown; go on with --cursor {cursor})", count(rest.len(), "line"));
        (observation.truncated, observation.next_cursor) = (true, Some(cursor));
        memory.listing = Some((serial, Rc::new(Listing::new(rest.clone()))));
    }
    memory.untold = rest.into_iter().map(|line| Change { how: How::Added, line }).collect();
    memory.is_behind_unseen = look.lines.iter().any(|line| line.is_blocked);
    (memory.look, memory.earlier, memory.is_deferred) = (Some(Rc::new(look)), Vec::new(), false);
    Ok(observation)
}

/// The page of a tab that the agent has just come to, unless that would take long or ask the person about its site.
pub async fn glance(call: &Call, id: TabId) -> Option<String> {
    call.tab_id.set(Some(id));
    let tab = call.unattached_tab().await.ok()?.exactly(timings::GLANCE);
    tab.attach().await.ok()?;
    call.runtime.policy().check_site(call.session().ok()?, &tab.page.url()).ok()?;
    Some(first_look(&tab).await.ok()?.text).filter(|_| !tab.page.url().starts_with("about:"))
}

/// What the reports have left out, and what has changed since.
fn changes_since(memory: &mut Memory, old: &Look, new: &Look) -> Vec<Line> {
    if old.documents != new.documents {
        let Skim { mut shown, rest, .. } = skim(&old.lines, &new.lines, None);
        let more = format!("({} more; `bsk observe --changes` goes on)", count(rest.len(), "line"));
        shown.extend((!rest.is_empty()).then(|| Line::plain(more)));
        memory.untold = rest.into_iter().map(|line| Change { how: How::Added, line }).collect();
        return shown;
    }
    let present: HashSet<_> = new.lines.iter().map(|line| &line.text).collect();
    let mut all = [std::mem::take(&mut memory.earlier), std::mem::take(&mut memory.untold)].concat();
    let refs: HashSet<_> = new.lines.iter().filter_map(|line| line.first_ref).collect();
    let is_there = |line: &Line| present.contains(&line.text) || line.first_ref.is_some_and(|own| refs.contains(&own));
    all.retain(|change| change.how == How::Removed || is_there(&change.line));
    all.extend(diff(&old.lines, &new.lines));
    all.iter().map(Change::marked).collect()
}

async fn observe(tab: &Tab, asked: see::Observe, hover_hints: bool) -> Result<Observation> {
    if let Some(cursor) = &asked.budget.cursor {
        return go_on(tab, cursor, &asked.budget);
    }
    let (target, memory) = (asked.on.optional()?, &tab.page.memory);
    if asked.changes && target.is_some() {
        return Err(Error::invalid("--changes is about the whole page", "leave out the target"));
    }
    let earlier = memory.borrow().look.clone().filter(|_| asked.changes);
    let style = if earlier.is_some() { memory.borrow().style } else { Style { hover_hints, brief: false } };
    let read = |doc: &Doc, scope: Option<Node>| {
        let part = (scope.is_some() || (asked.interactive && !asked.changes))
            .then(|| outline(scope.map_or(doc, |scope| scope.doc), scope, Style { brief: asked.interactive, ..style }));
        (heading(tab, Some(doc)), Look::of(tab, doc, style, &Parts::default()), part)
    };
    let survey = Survey { listeners: true, is_look: true, ..Survey::default() };
    let Some((mut head, whole, part)) = unless_dialog(look(tab, target.as_ref(), survey, read).await)? else {
        return Ok(present(tab, &heading(tab, None), Vec::new(), &asked.budget));
    };
    let mut lines = {
        let memory = &mut *memory.borrow_mut();
        let is_whole = part.is_none() && asked.find.is_none() && earlier.is_none();
        let lines = match &earlier {
            Some(earlier) => changes_since(memory, earlier, &whole),
            None => part.unwrap_or_else(|| whole.lines.clone()),
        };
        if is_whole {
            (memory.untold, memory.earlier) = Default::default();
        }
        let is_known =
            memory.look.as_ref().is_some_and(|old| old.documents == whole.documents) && !memory.is_behind_unseen;
        memory.is_behind_unseen = !is_known && whole.lines.iter().any(|line| line.is_blocked);
        (memory.look, memory.style, memory.is_deferred) = (Some(Rc::new(whole)), style, false);
        lines
    };
    if asked.interactive {
        lines = view::interactive(lines);
    }
    if let Some(wanted) = &asked.find {
        let hits;
        (lines, hits) = view::find(lines, wanted);
        head += &format!("\n({} with {})", count(hits, "line"), text::quote(&text::clip(wanted, 60)));
    }
    if earlier.is_none() {
        lines = view::behind_modal(lines, asked.find.is_some());
    }
    let all = lines.len();
    lines.retain(|line| asked.max_depth.is_none_or(|depth| line.depth <= depth as usize));
    let deeper = all - lines.len();
    head.extend((all == 0 && earlier.is_some()).then_some("\nnothing changed"));
    head.extend((deeper > 0).then(|| format!("\n({} left out by --max-depth)", count(deeper, "line"))));
    let observation = present(tab, &head, lines, &asked.budget);
    Ok(Observation { truncated: observation.truncated || deeper > 0, ..observation })
}

impl Run for see::Observe {
    async fn run(self, call: &Call) -> Result<Observation> {
        observe(&call.tab().await?, self, true).await
    }
}

impl Run for see::Snapshot {
    async fn run(self, call: &Call) -> Result<Observation> {
        observe(&call.tab().await?, self.observe, false).await
    }
}
