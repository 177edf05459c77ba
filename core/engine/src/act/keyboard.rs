//! Keys: `press`, `type`, and the session's own clipboard.

use std::collections::BTreeMap;

use bsk_api::{
    Error, Reason, Result, TargetArgs,
    act::{self, Filled, Position, Pressed},
    report::Acted,
};
use serde::Deserialize;
use serde_json::json;

use super::{
    Action, act,
    aim::{Aimed, Event, Purpose},
    fields::{Field, Kind, TEXT_KINDS},
    keys::{ClipboardUse, Stroke},
};
use crate::{
    call::Call,
    dispatch::Run,
    locate::{Attempt, Element, attempt, label},
    page::frames::World,
    tab::{Tab, page_changed, unless_dialog},
};

const KEY: &str = "Input.dispatchKeyEvent";
const MAX_TYPED_CHARS: usize = 10_000;

/// By media type.
pub type Clipboard = BTreeMap<String, String>;

#[derive(Deserialize)]
pub struct ClipboardOutcome {
    /// The page dealt with the event itself.
    pub handled: bool,
    content: Clipboard,
}

impl Tab<'_> {
    /// The events that press a stroke's keys, and those that release them.
    fn key_events(&self, stroke: &Stroke) -> (Vec<Event>, Vec<Event>) {
        let keys: Vec<_> = stroke.held_keys().into_iter().chain([stroke.clone()]).collect();
        let down = keys.iter().map(|key| (KEY, key.down(self.engine.about.is_mac()))).collect();
        (down, keys.iter().rev().map(|key| (KEY, key.up())).collect())
    }

    pub(super) async fn strike(&self, stroke: &Stroke) -> Result<()> {
        let (down, up) = self.key_events(stroke);
        self.input(down.into_iter().chain(up)).await
    }

    pub(super) async fn strike_chord(&self, chord: &str) -> Result<()> {
        let command = if self.engine.about.is_mac() { "Meta" } else { "Ctrl" };
        self.strike(&Stroke::parse(&chord.replace("Mod", command), Default::default())?).await
    }

    pub(super) async fn insert_text(&self, text: &str) -> Result<()> {
        self.input([("Input.insertText", json!({ "text": text }))]).await
    }

    async fn focused_world(&self) -> Result<World> {
        let mut world = self.top_world().await?;
        while !self.page.borrow().frames.children(&world.frame).is_empty() {
            self.introduce_children(&world).await;
            let Some(child) = self.probe::<Option<String>>(&world, "focusedFrame", json!([])).await? else { break };
            world = self.world(&child).await?;
        }
        Ok(world)
    }

    /// Presses a stroke, does `meanwhile`, and releases it however that ends.
    async fn hold(&self, stroke: &Stroke, meanwhile: impl AsyncFnOnce() -> Result<()>) -> Result<()> {
        let (down, up) = self.key_events(stroke);
        self.check()?;
        up.into_iter().rev().for_each(|(method, event)| self.on_end(&None, method, event));
        self.input(down).await?;
        self.touch();
        let done = unless_dialog(meanwhile().await);
        self.undo().await;
        done.map(drop)
    }

    async fn use_clipboard(&self, world: &World, how: ClipboardUse) -> Result<()> {
        let session = self.call.session()?;
        let held = self.engine.desk(session, |desk| desk.clipboard.clone());
        let given = if how == ClipboardUse::Paste { held.clone() } else { Clipboard::new() };
        let outcome: ClipboardOutcome = self.probe(world, "clipboardEvent", json!([how, given])).await?;
        if how != ClipboardUse::Paste && !outcome.content.is_empty() {
            self.engine.desk(session, |desk| desk.clipboard = outcome.content.clone());
        }
        match (how, held.get("text/plain")) {
            _ if outcome.handled => Ok(()),
            (ClipboardUse::Paste, Some(text)) => self.insert_text(text).await,
            (ClipboardUse::Cut, _) if !outcome.content.is_empty() => self.insert_text("").await,
            _ => Ok(()),
        }
    }
}

impl Action<'_> {
    /// Focuses an element that is ready for keys. `selection` is `all`, `end`, or none to leave it as it is.
    pub(super) async fn focus(&self, element: &Element, aimed: &Aimed, selection: Option<&str>) -> Result<()> {
        self.begin();
        let focused: Result<String> = self.tab.probe(&element.world, "focus", json!([element.handle, selection])).await;
        if focused.as_ref().is_ok_and(|focused| focused == "has") {
            return Ok(());
        }
        self.tab.disarm(aimed).await;
        if focused? == "lost" {
            self.tab.touch();
            let lost = Reason::FocusLost.error("the target took the focus, and the page moved it away");
            return Err(lost.hint("observe where the focus is now"));
        }
        Err(Reason::TargetNotFocusable
            .error("the target does not take the keyboard focus")
            .hint("click it, or choose a control"))
    }

    /// Sends keys to whatever has the focus.
    async fn deliver_to_focus(&self, send: impl AsyncFnOnce(&Tab, &World) -> Result<()>) -> Result<()> {
        let tab = &self.tab;
        let aim = async || {
            let world = tab.focused_world().await?;
            Ok((tab.aim_at_frame(world.clone(), Position::default()).await?, world))
        };
        let (aimed, world) = tab.steadily(aim).await?;
        self.deliver(&aimed, async |tab| send(tab, &world).await).await?.map(drop).map_err(|_| page_changed())
    }
}

impl Run for act::Press {
    async fn run(self, call: &Call) -> Result<Acted<Pressed>> {
        let stroke = Stroke::parse(&self.key, self.modifiers.unwrap_or_default())?;
        let target = TargetArgs { target: None, reference: self.reference, selector: self.selector }.optional()?;
        let hold_ms = u64::from(self.hold_ms.unwrap_or(0));
        if hold_ms > call.scope.get().timeout_ms {
            return Err(Error::invalid("--hold-ms is longer than the timeout", "raise --timeout"));
        }
        if stroke.clipboard_use() == Some(ClipboardUse::Paste)
            && call.engine.desk(call.session()?, |desk| desk.clipboard.is_empty())
        {
            let empty =
                Reason::ClipboardEmpty.error("the session's clipboard is empty, and the person's is never used");
            return Err(empty.hint("copy something first, or use `bsk fill`"));
        }
        let press = async |tab: &Tab, world: &World| match stroke.clipboard_use() {
            Some(how) => tab.hold(&stroke, async || tab.use_clipboard(world, how).await).await,
            None if hold_ms > 0 => tab.hold(&stroke, async || tab.pause(hold_ms).await).await,
            None => tab.strike(&stroke).await,
        };
        act(call, &self.flags, target.as_ref(), async |action| {
            action.moves_focus.set(true);
            action.expects_reaction.set(stroke.key == "Enter");
            let on_target = async |element: &Element, aimed: Aimed| {
                action.focus(element, &aimed, None).await?;
                Ok(action.deliver(&aimed, async |tab| press(tab, &element.world).await).await?.map(drop))
            };
            match &target {
                Some(target) => action.on(target, Purpose::Keys, None, on_target).await?,
                None => action.deliver_to_focus(press).await?,
            }
            Ok(Pressed { key: stroke.key.clone(), code: stroke.code.clone(), modifiers: stroke.modifiers.names() })
        })
        .await
    }
}

impl Run for act::Type {
    async fn run(self, call: &Call) -> Result<Acted<Filled>> {
        let target = self.action.on.optional()?;
        crate::mask::refuse_as_value(&self.value)?;
        let strokes: Vec<_> = self.value.replace("\r\n", "\n").chars().map(Stroke::typing).collect();
        let Some((first, rest)) = strokes.split_first().filter(|_| strokes.len() <= MAX_TYPED_CHARS) else {
            return Err(Error::invalid(
                "`type` takes 1 to 10,000 characters",
                "use `bsk fill` to clear a field or to set a long text",
            ));
        };
        act(call, &self.action.flags, target.as_ref(), async |action| {
            let tab = &action.tab;
            let begin = async |tab: &Tab, target| -> Attempt<Field> {
                let field = tab.field(&attempt!(tab.locate(target).await), TEXT_KINDS).await?;
                field.check_writable(&label(target))?;
                let aimed = if let Some(part) = field.facts.part {
                    attempt!(
                        action.enter_part(target, &field, part, if field.facts.focused { "keep" } else { "end" }).await
                    )
                    .0
                } else {
                    let aimed = attempt!(tab.aim(&field.element, Purpose::Keys, None).await);
                    action.focus(&field.element, &aimed, (!field.facts.focused).then_some("end")).await?;
                    aimed
                };
                Ok(action.deliver(&aimed, async |tab| tab.strike(first).await).await?.map(|_| field))
            };
            let field = match &target {
                Some(target) => tab.persist(target, async |tab| begin(tab, target).await).await?,
                None => {
                    let field =
                        tab.steadily(async || tab.field_in(&tab.focused_world().await?, None, &[]).await).await?;
                    field.check_writable("the focused element")?;
                    action.deliver_to_focus(async |tab, _| tab.strike(first).await).await?;
                    field
                }
            };
            field.remember_if_secret(tab, &self.value);
            action.moves_focus.set(true);
            action.expects_reaction.set(field.facts.suggests);
            let documents = action.begin().documents;
            for (typed, stroke) in rest.iter().enumerate() {
                let cut_short = |error: Error| {
                    error.reword(|why| format!("{why} (after {} of {} characters)", typed + 1, strokes.len()))
                };
                if tab.page.borrow().frames.top().is_some_and(|top| top.documents != documents) {
                    return Err(cut_short(page_changed()));
                }
                tab.strike(stroke).await.map_err(cut_short)?;
                // The page's timers get their turn, since they may move the focus on.
                let _ = tab.at_most(500).poke(&field.element.world, "nextTurn", json!([])).await;
            }
            let after = match tab.at_least(1000).read_back(&field).await {
                Err(error) if error.reason() == Reason::PageChanged => None,
                other => unless_dialog(other)?,
            };
            let is_text = |after: &Field| {
                after.facts.focused
                    && matches!(after.facts.kind, Kind::Line | Kind::Lines | Kind::Editor | Kind::Picker)
            };
            let after = after.filter(|after| is_text(after) && !self.value.contains('\n'));
            if after.as_ref().is_some_and(|after| {
                after.facts.value == field.facts.value && !after.facts.value.contains(self.value.trim())
            }) {
                return Err(field.rejection());
            }
            let altered = after.filter(|after| !after.facts.value.contains(&self.value));
            Ok(Filled { value_length: strokes.len(), actual_value: altered.map(|after| after.shown_value()) })
        })
        .await
    }
}
