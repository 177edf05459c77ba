//! From a target to one element, waiting for as long as there is hope.

use bsk_api::{Error, Reason, Result, Target, text};
use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    mask,
    observe::{
        FRAME_MS, Survey,
        facts::{Doc, Node, flag},
    },
    page::frames::World,
    tab::{Tab, page_changed},
};

const MAX_LISTED: usize = 10;
/// However short the timeout, one attempt is made in full.
const ATTEMPT_MS: u64 = 3000;

#[derive(Debug, Clone)]
pub struct Element {
    pub world: World,
    pub handle: u32,
}

#[derive(Default)]
pub struct Matches {
    pub total: usize,
    pub visible: usize,
    /// The first few visible ones, or else the first few hidden ones.
    elements: Vec<Element>,
}

/// Why an attempt came to nothing. Each may pass with time.
#[derive(Debug, Clone)]
pub enum Obstacle {
    Missing,
    Hidden,
    Disabled,
    Moving,
    OffScreen,
    Covered(Element),
    /// The input was about to land on something else, and was stopped.
    Deflected,
}

pub type Attempt<T> = Result<Result<T, Obstacle>>;

/// Like `?`, for an attempt: passes on errors and obstacles.
macro_rules! attempt {
    ($attempt:expr) => {
        match $attempt? {
            Ok(done) => done,
            Err(obstacle) => return Ok(Err(obstacle)),
        }
    };
}
pub(crate) use attempt;

pub fn label(target: &Target) -> String {
    text::word(&text::clip(&target.to_string(), 200)).into()
}

fn stale(target: &Target) -> Error {
    let message = format!("{target} is stale: its element is gone, shows another record now, or is in another tab");
    Reason::RefNotFound.error(message).hint("run `bsk observe` for fresh refs")
}

impl Matches {
    fn add(mut self, mut other: Matches) -> Matches {
        match (self.visible, other.visible) {
            (0, 1..) => self.elements = other.elements,
            (1.., 0) => {}
            _ => self.elements.append(&mut other.elements),
        }
        Matches { total: self.total + other.total, visible: self.visible + other.visible, ..self }
    }
}

impl Tab<'_> {
    pub async fn find(&self, target: &Target) -> Result<Matches> {
        let (function, argument) = match target {
            Target::Ref(reference) => ("findRef", json!(reference.0)),
            Target::Css(selector) => ("findCss", json!(selector)),
            Target::Text(wanted) => return self.find_nodes(|doc| by_text(doc, &text::squash(wanted))).await,
            Target::Role { role, name } => return self.find_nodes(|doc| by_role(doc, role, name.as_deref())).await,
        };
        let top = self.top_frame().await?;
        let mut matches = self.find_in(&top, function, &argument).await?;
        if matches.total == 0 || !matches!(target, Target::Ref(_)) {
            let frames = self
                .page
                .borrow()
                .frames
                .all()
                .filter(|(id, frame)| **id != top && !frame.url.is_empty())
                .map(|(id, _)| id.clone())
                .collect::<Vec<_>>();
            let inner = self.at_most(FRAME_MS);
            let found = join_all(frames.iter().map(|frame| inner.find_in(frame, function, &argument))).await;
            matches = found.into_iter().flatten().fold(matches, Matches::add);
        }
        self.check().map(|()| matches)
    }

    async fn find_in(&self, frame: &str, function: &str, argument: &Value) -> Result<Matches> {
        #[derive(Deserialize)]
        struct Found {
            total: usize,
            visible: usize,
            handles: Vec<u32>,
        }
        let world = self.world(frame).await?;
        let Some(Found { total, visible, handles }) = self.probe(&world, function, json!([argument])).await? else {
            let message = format!("{} is not a CSS selector", text::clip(&argument.to_string(), 200));
            return Err(Error::invalid(message, "give a ref from `bsk observe`, a CSS selector, text=… or role=…"));
        };
        Ok(Matches {
            total,
            visible,
            elements: handles.into_iter().map(|handle| Element { world: world.clone(), handle }).collect(),
        })
    }

    async fn find_nodes(&self, search: impl Fn(&Doc) -> Vec<Node>) -> Result<Matches> {
        let doc = self.survey(Survey::default()).await?;
        let nodes = search(&doc);
        let mut elements = Vec::new();
        for node in nodes.iter().take(MAX_LISTED) {
            let handle = self.probe(&node.doc.world, "holdWalked", json!([node.index])).await?;
            elements.push(Element { world: node.doc.world.clone(), handle });
        }
        Ok(Matches { total: nodes.len(), visible: nodes.len(), elements })
    }

    /// The one visible match, or the one hidden match if none is visible.
    pub async fn locate(&self, target: &Target) -> Attempt<Element> {
        let Matches { total, visible, mut elements } = self.find(target).await?;
        match (total, visible) {
            (0, _) if matches!(target, Target::Ref(_)) => Err(stale(target)),
            (0, _) => Ok(Err(Obstacle::Missing)),
            (_, 1) | (1, 0) => elements.pop().map(Ok).ok_or_else(page_changed),
            (_, 0) => Ok(Err(Obstacle::Hidden)),
            _ => {
                elements.truncate(MAX_LISTED);
                let listed = self.mention(&elements).await?;
                let more = if visible > listed.len() {
                    format!("\n  ({} more)", visible - listed.len())
                } else {
                    String::new()
                };
                let message =
                    format!("{} matches {visible} visible elements:\n  {}{more}", label(target), listed.join("\n  "));
                Err(Reason::AmbiguousTarget.error(message).with("matches", listed).hint("use one of these refs"))
            }
        }
    }

    /// Waits for a target to be there, seen or not.
    pub async fn element(&self, target: &Target) -> Result<Element> {
        self.persist(target, async |tab| tab.locate(target).await).await
    }

    /// Each element with a ref, and with the row or the dialog that it is in.
    pub async fn mention(&self, elements: &[Element]) -> Result<Vec<String>> {
        let doc = self.survey(Survey { picked: elements, ..Survey::default() }).await?;
        let describe = |(index, element): (usize, &Element)| {
            let nth = elements[..index].iter().filter(|earlier| earlier.world == element.world).count();
            let Some(node) = doc.picked(&element.world, nth) else { return "an element without content".into() };
            let is_context = |outer: &Node| {
                matches!(outer.role(), "row" | "listitem" | "dialog" | "alertdialog")
                    || node.doc.modal() == Some(*outer)
            };
            let context = node
                .lineage()
                .skip(1)
                .find(is_context)
                .map(|outer| text::quote(&mask::cards(&text::clip(&outer.text(), 80))));
            format!("{}{}", node.mention(), context.map(|context| format!(" in {context}")).unwrap_or_default())
        };
        let described = elements.iter().enumerate().map(describe).collect();
        self.bind(&doc).await.map(|()| described)
    }

    /// Tries until an attempt succeeds or the time is up. The error then names the last obstacle.
    pub async fn persist<T>(&self, target: &Target, mut attempt: impl AsyncFnMut(&Tab) -> Attempt<T>) -> Result<T> {
        let (mut pause, mut was_deflected) = (0, false);
        loop {
            let tab = self.at_least(ATTEMPT_MS);
            let obstacle = match attempt(&tab).await {
                Ok(Ok(done)) => return Ok(done),
                Ok(Err(obstacle)) => obstacle,
                Err(error)
                    if error.reason() == Reason::PageChanged
                        && self.call.effect.get() == bsk_api::EffectState::None =>
                {
                    self.attach().await?;
                    Obstacle::Missing
                }
                Err(error) => return Err(error),
            };
            // What has just come in the way is worth one more look, to name it.
            if matches!(obstacle, Obstacle::Deflected) && !std::mem::replace(&mut was_deflected, true) {
                continue;
            }
            if self.now() >= self.deadline {
                return Err(tab.explain(target, obstacle).await);
            }
            self.next_change(pause).await?;
            pause = (pause * 2 + 10).min(200);
        }
    }

    /// Waits for the page to change, for `ms` at most. Style and other frames change unseen, so the limit matters.
    pub async fn next_change(&self, ms: u64) -> Result<()> {
        // A page that changes without pause must not make this a busy loop.
        self.pause(ms / 4).await?;
        let tab = self.at_most(ms + 100);
        let waited = async {
            tab.poke(&tab.top_world().await?, "changed", json!([ms.min(tab.deadline.saturating_sub(tab.now())), false]))
                .await
        };
        if waited.await.is_err() {
            self.call.check()?;
            self.engine.host.sleep(10).await;
        }
        Ok(())
    }

    async fn explain(&self, target: &Target, obstacle: Obstacle) -> Error {
        let name = label(target);
        let refuse = |reason: Reason, what: &str, hint: &str| reason.error(format!("{name} {what}")).hint(hint);
        match obstacle {
            Obstacle::Missing if matches!(target, Target::Ref(_)) => stale(target),
            Obstacle::Missing => Reason::SelectorNotFound
                .error(format!("nothing matches {name}"))
                .hint("run `bsk observe`, and use a ref"),
            Obstacle::Hidden => {
                refuse(Reason::ElementNotVisible, "is not visible", "open the menu or section that it is in")
            }
            Obstacle::OffScreen => refuse(
                Reason::ElementNotVisible,
                "cannot be scrolled into view",
                "open the drawer or slide that it is in",
            ),
            Obstacle::Disabled => {
                refuse(Reason::ElementDisabled, "is disabled", "observe the page for what it needs first")
            }
            Obstacle::Moving | Obstacle::Deflected => {
                refuse(Reason::ElementNotStable, "keeps moving or being replaced", "try again when the page is at rest")
            }
            Obstacle::Covered(cover) => {
                let cover = self.at_least(ATTEMPT_MS).mention(&[cover]).await.ok().and_then(|mut one| one.pop());
                let cover = cover.unwrap_or("another element".into());
                refuse(Reason::ElementCovered, &format!("is covered by {cover}"), "deal with that first")
                    .with("obstacle", cover)
            }
        }
    }
}

fn shown_elements(doc: &Doc) -> impl Iterator<Item = Node<'_>> {
    doc.docs()
        .into_iter()
        .filter_map(Doc::root)
        .flat_map(Node::subtree)
        .filter(|node| !node.has(flag::TEXT) && node.is_shown())
}

/// The nodes that pass the strictest of `tests` that any passes.
fn best<'a>(named: Vec<(Node<'a>, String)>, tests: &[&dyn Fn(&str) -> bool]) -> Vec<Node<'a>> {
    let passing = |test: &&dyn Fn(&str) -> bool| {
        named.iter().filter(|(_, name)| test(name)).map(|(node, _)| *node).collect::<Vec<_>>()
    };
    tests.iter().map(passing).find(|nodes| !nodes.is_empty()).unwrap_or_default()
}

fn by_role<'a>(doc: &'a Doc, role: &str, name: Option<&str>) -> Vec<Node<'a>> {
    let nodes = shown_elements(doc).filter(|node| node.role() == role || node.control_role() == Some(role));
    let Some(wanted) = name.map(text::squash) else { return nodes.collect() };
    let name_of = |node: Node| Some(node.name()).filter(|name| !name.is_empty()).unwrap_or_else(|| node.text());
    best(
        nodes.map(|node| (node, name_of(node))).collect(),
        &[&|name| name == wanted, &|name| name.to_lowercase() == wanted.to_lowercase()],
    )
}

/// The innermost elements that show the text, or the controls that those are in.
fn by_text<'a>(doc: &'a Doc, wanted: &str) -> Vec<Node<'a>> {
    let lower = wanted.to_lowercase();
    let shown_text = |node: Node<'a>| match node.tag() {
        "input" if node.role() == "button" => Some((node, node.name())),
        _ if node.text_size() <= wanted.len() * 2 + 100 => node.has(flag::HAS_TEXT).then(|| (node, node.text())),
        _ => {
            node.children().any(|child| child.has(flag::TEXT) && child.has(flag::HAS_TEXT)).then(|| (node, node.text()))
        }
    };
    let has_words = |text: &str| {
        let text = text.to_lowercase();
        let is_edge = |c: Option<char>| !c.is_some_and(|c| c.is_ascii_alphanumeric());
        text.match_indices(&lower)
            .any(|(at, _)| is_edge(text[..at].chars().next_back()) && is_edge(text[at + lower.len()..].chars().next()))
    };
    let nodes = best(
        shown_elements(doc).filter_map(shown_text).collect(),
        &[&|text| text == wanted, &|text| text.to_lowercase() == lower, &has_words],
    );
    let innermost =
        nodes.iter().enumerate().filter(|(index, node)| nodes.get(index + 1).is_none_or(|next| !node.contains(*next)));
    let mut found: Vec<_> = innermost
        .map(|(_, node)| node.lineage().find(|outer| outer.control_role().is_some()).unwrap_or(*node))
        .collect();
    found.dedup();
    found
}
