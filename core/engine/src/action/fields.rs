//! Form fields and editors: which one a target stands for, and verifying what it holds.

use bsk_api::{EffectState, Error, Reason, Result, Target, text};
use bsk_dom::mask;
use bsk_driver::{
    DocumentId, NEVER,
    probe::{self, Handle, Kind, Purpose, ReadBack, ReadField},
};

use super::{
    Action, Attempt,
    resolve::{label, mention_one},
};
use crate::{
    page::{Tab, survey::Element},
    runtime::timings,
};

pub const TEXT_KINDS: &[Kind] = &[Kind::Line, Kind::Lines, Kind::Picker, Kind::Editor, Kind::Surface, Kind::Slider];

pub struct Field {
    pub element: Element,
    pub facts: probe::Field,
}

/// The fields that a command works on.
pub struct Wanted {
    pub kinds: &'static [Kind],
    pub purpose: Purpose,
    /// For a target that is none of them.
    pub refusal: (Reason, &'static str),
}

impl Field {
    fn new(document: &DocumentId, facts: probe::Field) -> Field {
        Field { element: Element { document: document.clone(), handle: facts.handle }, facts }
    }

    /// The field of one of these kinds that an element stands for, or else the element itself.
    pub async fn read(tab: &Tab, document: &DocumentId, handle: Option<Handle>, kinds: &[Kind]) -> Result<Field> {
        Ok(Field::new(document, tab.ask(document, ReadField { handle, kinds: kinds.into() }).await?))
    }

    /// The same, unless it came with the element.
    pub async fn of(tab: &Tab, element: &Element, ahead: Option<probe::Field>, kinds: &[Kind]) -> Result<Field> {
        match ahead {
            Some(facts) => Ok(Field::new(&element.document, facts)),
            None => Field::read(tab, &element.document, Some(element.handle), kinds).await,
        }
    }

    pub async fn read_back(&self, tab: &Tab) -> Result<Field> {
        let facts = tab.ask(&self.element.document, ReadBack { handle: self.element.handle }).await?;
        Ok(Field { element: self.element.clone(), facts })
    }

    /// Reads it until `is_right`, for a moment. Gives none if the input led on to a dialog or another page.
    pub async fn verify(
        &self,
        tab: &Tab,
        patience_ms: u64,
        is_right: impl Fn(&probe::Field) -> bool,
    ) -> Result<Option<Field>> {
        let (tab, end, what) = (tab.at_least(timings::INPUT), tab.now() + patience_ms, "the field to show the change");
        loop {
            let read = async { self.read_back(&tab).await.map(Some) };
            match tab.race(what, NEVER, read, || tab.page.frames.read().is_leaving().then_some(None)).await {
                Err(error) if matches!(error.reason(), Reason::PageChanged | Reason::DialogPending) => return Ok(None),
                Ok(Some(Some(read))) if read.facts.connected && !is_right(&read.facts) && tab.now() < end => {
                    tab.next_change(what, timings::STATE_POLL).await?
                }
                other => return other.map(Option::flatten),
            }
        }
    }

    /// The same for a state that the page may set only once its server has answered. The patience starts over then.
    pub async fn verify_state(
        &self,
        action: &Action<'_>,
        patience_ms: u64,
        is_right: impl Fn(&probe::Field) -> bool,
    ) -> Result<Option<Field>> {
        let (tab, requests) = (&action.tab, &action.tab.page.requests);
        // A call to an address that the page also polls counts only if the input itself made it.
        let direct = action.begin().requests..requests.read().started;
        let is_pending = || requests.read().awaits_answer_since(direct.start) || requests.read().is_unanswered(&direct);
        loop {
            let was_pending = is_pending();
            let after = self.verify(tab, patience_ms, &is_right).await?;
            let is_wrong = after.as_ref().is_some_and(|after| after.facts.connected && !is_right(&after.facts));
            if !is_wrong || !(was_pending || is_pending()) {
                return Ok(after);
            }
            if tab.progress.left() == 0 && is_pending() {
                let late =
                    tab.progress.timed_out("the server to answer the page's request, so the change may still come");
                return Err(late.effect(EffectState::Unknown));
            }
        }
    }

    pub fn check_writable(&self, name: &str) -> Result<()> {
        if self.facts.readonly {
            let refusal = Reason::TargetNotFillable.error(format!("{name} is read-only"));
            return Err(refusal.hint("if the page sets it, as a date picker does, click it"));
        }
        Ok(())
    }

    pub fn shown_value(&self) -> String {
        let mark = if self.facts.undrawn.hides_content() { "(partial) " } else { "" };
        format!("{mark}{}", mask::value(&self.facts.clues, &self.facts.value))
    }

    pub fn rejection(&self) -> Error {
        let held = text::quote(&text::clip(&self.shown_value(), 200));
        Reason::ValueRejected
            .error(format!("the page rejected the value; the field holds {held}"))
            .hint("observe the field for the format that it wants")
    }

    pub fn remember_if_secret(&self, action: &Action, value: &str) -> Result<()> {
        let report = (self.facts.clues.clone(), self.facts.name.clone(), value.into());
        action.call.session().map(|session| action.call.services.states.learn_secrets(session, &[report]))
    }
}

/// Refuses a target inside an editor that cannot be edited by itself, and names that editor.
pub async fn refuse_part(tab: &Tab, target: &Target, editor: Element) -> Error {
    let editor = mention_one(tab, editor).await.unwrap_or("around it".into());
    Reason::TargetNotFillable
        .error(format!("{} is a part of the editor {editor}, and cannot be edited by itself", label(target)))
        .with("editor", editor)
        .hint("click the place and use `bsk type` without a target, or fill the editor to replace all its text")
}

impl Wanted {
    /// Waits for the target's field, and hands it to `then`.
    pub async fn on<T>(
        &self,
        action: &Action<'_>,
        target: &Target,
        then: impl AsyncFn(&Tab, Field) -> Attempt<T>,
    ) -> Result<T> {
        let attempt = async |tab: &Tab, element: Element, ahead| {
            let field = Field::of(tab, &element, ahead, self.kinds).await?;
            if !field.facts.opens_list {
                field.check_writable(&label(target))?;
            }
            if let Some(handle) = field.facts.editor {
                return Err(refuse_part(tab, target, Element { handle, ..element }).await.into());
            }
            let hint = match field.facts.kind {
                kind if self.kinds.contains(&kind) => return then(tab, field).await,
                _ if field.facts.opens_list => return then(tab, field).await,
                Kind::Select => "use `bsk select`",
                Kind::Toggle => "use `bsk check` or `bsk uncheck`",
                Kind::File => "use `bsk upload`",
                Kind::Other => "click it, and observe what opens",
                _ => "use `bsk fill`",
            };
            let ((reason, wanted), sort) = (self.refusal, text::word(&field.facts.sort));
            Err(reason.error(format!("{} is not {wanted} (it is: {sort})", label(target))).hint(hint).into())
        };
        action.resolve(target, (self.purpose, None, self.kinds), attempt).await
    }
}
