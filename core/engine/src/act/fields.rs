//! Form fields and editors: which one a target stands for, and what it holds.

use bsk_api::{EffectState, Error, Reason, Result, Target, text};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Action, aim::INPUT_MS};
use crate::{
    locate::{Attempt, Element, attempt, label},
    mask,
    observe::{facts::SelectOption, partial::Undrawn},
    page::frames::World,
    tab::Tab,
};

pub const TEXT_KINDS: &[Kind] = &[Kind::Line, Kind::Lines, Kind::Picker, Kind::Editor, Kind::Surface];

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Line,
    Lines,
    /// A date, time, range or colour input.
    Picker,
    Editor,
    /// An editor that draws its own text and takes input through a hidden field.
    Surface,
    Select,
    Toggle,
    File,
    Other,
}

#[derive(Deserialize)]
pub struct Facts {
    handle: u32,
    pub kind: Kind,
    /// The target, when that is only a part of this editor.
    pub part: Option<u32>,
    /// The editor around a target that is no field.
    editor: Option<u32>,
    name: String,
    /// An input's type, or else the role or the tag.
    #[serde(rename = "type")]
    pub sort: String,
    pub connected: bool,
    pub focused: bool,
    pub value: String,
    /// An editor's text without its layout.
    pub content: String,
    #[serde(default)]
    pub undrawn: Undrawn,
    pub clues: String,
    pub disabled: bool,
    readonly: bool,
    /// It may answer typing with suggestions.
    pub suggests: bool,
    pub checked: Option<bool>,
    pub multiple: bool,
    pub choices: Choices,
}

#[derive(Debug, Deserialize)]
pub struct Choices {
    pub options: Vec<SelectOption>,
    /// There are more options than `page/fields.js` reports.
    pub cut: bool,
}

pub struct Field {
    pub element: Element,
    pub facts: Facts,
}

impl Tab<'_> {
    /// The field of one of these kinds that an element stands for, or the element itself if there is none.
    pub(super) async fn field(&self, element: &Element, kinds: &[Kind]) -> Result<Field> {
        self.field_in(&element.world, Some(element.handle), kinds).await
    }

    pub(super) async fn field_in(&self, world: &World, handle: Option<u32>, kinds: &[Kind]) -> Result<Field> {
        let facts: Facts = self.probe(world, "field", json!([handle, kinds])).await?;
        Ok(Field { element: Element { world: world.clone(), handle: facts.handle }, facts })
    }

    pub(super) async fn read_back(&self, field: &Field) -> Result<Field> {
        let facts = self.probe(&field.element.world, "readBack", json!([field.element.handle])).await?;
        Ok(Field { element: field.element.clone(), facts })
    }

    /// Reads a field until `is_right`, for a moment. Gives none if the input led on to a dialog or another page.
    pub(super) async fn verify(
        &self,
        field: &Field,
        patience_ms: u64,
        is_right: impl Fn(&Facts) -> bool,
    ) -> Result<Option<Field>> {
        let (tab, end) = (self.at_least(INPUT_MS), self.now() + patience_ms);
        loop {
            let read = async { tab.read_back(field).await.map(Some) };
            let is_leaving = || {
                tab.page
                    .borrow()
                    .frames
                    .top()
                    .is_some_and(|top| top.pending_until() == Some(u64::MAX))
                    .then_some(Ok(None))
            };
            match tab.engine.race(tab.deadline + 1, read, is_leaving).await.unwrap_or(Ok(None)) {
                Err(error) if matches!(error.reason(), Reason::PageChanged | Reason::DialogPending) => return Ok(None),
                Ok(Some(read)) if read.facts.connected && !is_right(&read.facts) && tab.now() < end => {
                    tab.next_change(30).await?
                }
                other => return other,
            }
        }
    }
}

impl Field {
    pub fn check_writable(&self, name: &str) -> Result<()> {
        if self.facts.readonly {
            let refusal = Reason::TargetNotFillable.error(format!("{name} is read-only"));
            return Err(refusal.hint("if the page sets it, as a date picker does, click it"));
        }
        Ok(())
    }

    fn wrong_kind(&self, target: &Target, reason: Reason, wanted: &str) -> Error {
        let hint = match self.facts.kind {
            Kind::Select => "use `bsk select`",
            Kind::Toggle => "use `bsk check` or `bsk uncheck`",
            Kind::File => "use `bsk upload`",
            Kind::Other => "click it, and observe what opens",
            _ => "use `bsk fill`",
        };
        reason.error(format!("{} is not {wanted} (it is: {})", label(target), text::word(&self.facts.sort))).hint(hint)
    }

    pub fn shown_value(&self) -> String {
        let mark = if self.facts.undrawn.hides_content() { "(partial) " } else { "" };
        format!("{mark}{}", mask::value(&self.facts.clues, &self.facts.value))
    }

    pub fn rejection(&self) -> Error {
        let message = format!(
            "the page rejected the value; the field holds {}",
            text::quote(&text::clip(&self.shown_value(), 200))
        );
        Reason::ValueRejected.error(message).hint("observe the field for the format that it wants")
    }

    pub fn remember_if_secret(&self, tab: &Tab, value: &str) {
        if let Ok(session) = tab.call.session() {
            tab.engine.learn_secrets(session, &[(self.facts.clues.clone(), self.facts.name.clone(), value.into())]);
        }
    }
}

impl Action<'_> {
    /// Like [`Tab::verify`], for a state that the page may set only once its server has answered. The patience starts
    /// over at that answer.
    pub(super) async fn verify_state(
        &self,
        field: &Field,
        patience_ms: u64,
        is_right: impl Fn(&Facts) -> bool,
    ) -> Result<Option<Field>> {
        let (tab, first) = (&self.tab, self.begin().requests);
        // A call to an address that the page also polls counts only if the input itself made it.
        let direct = first..tab.page.borrow().logs.started;
        let is_pending = || {
            let logs = &tab.page.borrow().logs;
            logs.awaits_answer_since(first) || logs.is_unanswered(direct.clone())
        };
        loop {
            let was_pending = is_pending();
            let after = tab.verify(field, patience_ms, &is_right).await?;
            if after.as_ref().is_none_or(|after| is_right(&after.facts) || !after.facts.connected)
                || !(was_pending || is_pending())
            {
                return Ok(after);
            }
            if tab.now() >= tab.deadline && is_pending() {
                let late = tab.call.timed_out("the server to answer the page's request, so the change may still come");
                return Err(late.effect(EffectState::Unknown));
            }
        }
    }

    /// Waits for the target's field, of one of these kinds.
    pub(super) async fn on_field<T>(
        &self,
        target: &Target,
        kinds: &[Kind],
        wrong: (Reason, &str),
        then: impl AsyncFn(&Tab, Field) -> Attempt<T>,
    ) -> Result<T> {
        let attempt = async |tab: &Tab| {
            let field = tab.field(&attempt!(tab.locate(target).await), kinds).await?;
            field.check_writable(&label(target))?;
            if let Some(handle) = field.facts.editor {
                return Err(tab.refuse_part(target, Element { handle, ..field.element }).await);
            }
            if !kinds.contains(&field.facts.kind) {
                return Err(field.wrong_kind(target, wrong.0, wrong.1));
            }
            then(tab, field).await
        };
        self.tab.persist(target, attempt).await
    }
}
