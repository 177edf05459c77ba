//! `press`, `type`, and the session's own clipboard.

use bsk_api::{
    Error, Reason, Result, Target, TargetArgs,
    act::{self, Filled, Pressed},
    report::Acted,
};
use bsk_dom::mask;
use bsk_driver::{
    ClipboardUse, DocumentId, Input, Stroke, page_changed,
    probe::{Clipboard, ClipboardEvent, Kind, NextTurn, Purpose, Selection},
};

use super::editor_part;
use crate::{
    action::{
        Action, act,
        fields::{Field, TEXT_KINDS},
        keyboard::{aim_and_focus, deliver_to_focus, focus, hold, strike},
        resolve::{label, mention_one},
    },
    commands::Run,
    page::{Tab, survey::Element, unless_dialog},
    runtime::timings,
    session::Call,
};

const MAX_TYPED_CHARS: usize = 10_000;

async fn use_clipboard(call: &Call, tab: &Tab, document: &DocumentId, how: ClipboardUse) -> Result<()> {
    let (is_paste, held) = (how == ClipboardUse::Paste, call.state().clipboard.borrow().clone());
    let content = if is_paste { held.clone() } else { Clipboard::new() };
    let clipped = tab.ask(document, ClipboardEvent { how, content }).await?;
    // A part of a secret would not be recognised where it is pasted.
    let has_copied = !is_paste && !clipped.content.is_empty() && !tab.page.notes.read().sealed;
    if has_copied {
        call.state().clipboard.replace(clipped.content);
    }
    match (how, held.get("text/plain")) {
        _ if clipped.handled => Ok(()),
        (ClipboardUse::Paste, Some(text)) => tab.input([Input::Text(text.clone())]).await,
        (ClipboardUse::Cut, _) if has_copied => tab.input([Input::Text(String::new())]).await,
        _ => Ok(()),
    }
}

impl Run for act::Press {
    async fn run(self, call: &Call) -> Result<Acted<Pressed>> {
        let stroke = Stroke::parse(&self.key, self.modifiers.unwrap_or_default())?;
        let act::Press { reference, selector, near, nth, .. } = self;
        let target = TargetArgs { target: None, reference, selector, near, nth }.optional()?;
        let hold_ms = u64::from(self.hold_ms.unwrap_or(0));
        if hold_ms > call.progress.timeout_ms() {
            return Err(Error::invalid("--hold-ms is longer than the timeout", "raise --timeout"));
        }
        if stroke.clipboard_use() == Some(ClipboardUse::Paste) && call.state().clipboard.borrow().is_empty() {
            let empty =
                Reason::ClipboardEmpty.error("the session's clipboard is empty, and the person's is never used");
            return Err(empty.hint("copy something first, or use `bsk fill`"));
        }
        let press = async |tab: &Tab, document: &DocumentId| match stroke.clipboard_use() {
            Some(how) => hold(tab, &stroke, use_clipboard(call, tab, document, how)).await,
            None if hold_ms > 0 => hold(tab, &stroke, tab.pause("the key's hold", hold_ms)).await,
            None => strike(tab, &stroke).await,
        };
        act(call, &self.flags, target.as_ref(), async |action| {
            action.moves_focus.set(true);
            action.expects_reaction.set(stroke.key == "Enter");
            let on_target = async |element: &Element, aimed| {
                focus(action, element, Selection::Keep).await?;
                action.deliver(&aimed, None, async |tab| press(tab, &element.document).await).await.map(drop)
            };
            match &target {
                Some(target) => action.on(target, Purpose::Keys, None, on_target).await?,
                None => deliver_to_focus(action, press).await?,
            }
            if stroke.key.chars().count() == 1 || ["Backspace", "Delete"].contains(&&*stroke.key) {
                action.has_typed(false);
            }
            Ok(Pressed { key: stroke.key.clone(), code: stroke.code.clone(), modifiers: stroke.modifiers.names() })
        })
        .await
    }
}

/// Types the first key, which is the only one whose landing is checked. Gives the field as it was before.
async fn begin_typing(action: &Action<'_>, target: Option<&Target>, first: &Stroke) -> Result<Field> {
    let Some(target) = target else {
        let tab = &action.tab;
        let field =
            tab.in_one_document(async || Field::read(tab, &tab.focused_document().await?, None, &[]).await).await?;
        field.check_writable("the focused element")?;
        return deliver_to_focus(action, async |tab, _| strike(tab, first).await).await.map(|()| field);
    };
    let attempt = async |tab: &Tab, element: Element, ahead| {
        let field = Field::of(tab, &element, ahead, TEXT_KINDS).await?;
        field.check_writable(&label(target))?;
        let selection = if field.facts.focused { Selection::Keep } else { Selection::End };
        let aimed = match field.facts.part {
            Some(part) => editor_part::enter(action, target, &field, part, selection).await?.0,
            None => aim_and_focus(action, tab, &field.element, selection).await?,
        };
        action.deliver(&aimed, None, async |tab| strike(tab, first).await).await.map(|_| field)
    };
    action.resolve(target, (Purpose::Keys, None, TEXT_KINDS), attempt).await
}

impl Run for act::Type {
    async fn run(self, call: &Call) -> Result<Acted<Filled>> {
        let (target, value) = (self.action.on.optional()?, &self.value);
        mask::refuse_as_value(value)?;
        call.services.states.remember_typed(call.session()?, value);
        let strokes: Vec<_> = value.replace("\r\n", "\n").chars().map(Stroke::typing).collect();
        if !(1..=MAX_TYPED_CHARS).contains(&strokes.len()) {
            let hint = "use `bsk fill` to clear a field or to set a long text";
            return Err(Error::invalid("`type` takes 1 to 10,000 characters", hint));
        }
        act(call, &self.action.flags, target.as_ref(), async |action| {
            let (tab, field) = (&action.tab, begin_typing(action, target.as_ref(), &strokes[0]).await?);
            field.remember_if_secret(action, value)?;
            // PowerShell drops an unquoted `@e3`, and the caller would not know that another field got the text.
            if target.is_none()
                && let Some(name) = mention_one(&tab.at_most(timings::BRIEF), field.element.clone()).await
            {
                action.note(format!("no target was given, so it typed into the focused {name}"));
            }
            action.moves_focus.set(true);

            for (typed, stroke) in strokes.iter().enumerate().skip(1) {
                let is_same_page = tab.page.frames.read().documents() == action.begin().documents;
                let struck = if is_same_page { strike(tab, stroke).await } else { Err(page_changed()) };
                struck.map_err(|error| {
                    error.reword(|why| format!("{why} (after {typed} of {} characters)", strokes.len()))
                })?;
                // The page's timers get their turn, since they may move the focus on.
                let _ = tab.at_most(timings::BRIEF).ask(&field.element.document, NextTurn {}).await;
            }
            action.has_typed(field.facts.suggests);
            let after = match field.read_back(&tab.at_least(timings::READ_BACK)).await {
                Err(error) if error.reason() == Reason::PageChanged => None,
                other => unless_dialog(other)?,
            };
            let is_text =
                |after: &Field| matches!(after.facts.kind, Kind::Line | Kind::Lines | Kind::Editor | Kind::Picker);
            let after = after.filter(|after| after.facts.focused && is_text(after) && !value.contains('\n'));
            let is_unchanged = after.as_ref().is_some_and(|after| after.facts.value == field.facts.value);
            if is_unchanged && !field.facts.value.contains(value.trim()) {
                return Err(field.rejection());
            }
            let altered = after.filter(|after| !after.facts.value.contains(value));
            Ok(Filled { value_length: strokes.len(), actual_value: altered.map(|after| after.shown_value()) })
        })
        .await
    }
}
