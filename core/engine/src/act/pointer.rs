//! The mouse: clicks, hovering, the wheel and drags.

use bsk_api::{
    Error, Modifiers, Point, Reason, Result, Target,
    act::{self, Button, Done, Position},
    report::Acted,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Action, act,
    aim::{Aimed, Ending, Event, INPUT_MS, Purpose},
};
use crate::{
    call::Call,
    dispatch::Run,
    locate::{Attempt, Obstacle, attempt, label},
    page::Happening,
    tab::{Tab, unless_dialog},
    zoom::Magnification,
};

const MOUSE: &str = "Input.dispatchMouseEvent";
const DRAG: &str = "Input.dispatchDragEvent";
/// Drag libraries start after a few pixels, and follow the pointer frame by frame.
const DRAG_STEPS: u32 = 8;

fn mouse(kind: &str, at: Position, more: Value) -> Event {
    let mut event = more;
    (event["type"], event["x"], event["y"]) = (json!(kind), json!(at.x), json!(at.y));
    (MOUSE, event)
}

#[derive(Deserialize)]
struct Viewport {
    width: f64,
    height: f64,
}

impl Action<'_> {
    pub(super) async fn click(
        &self,
        aimed: &Aimed,
        button: Button,
        count: u8,
        modifiers: Modifiers,
    ) -> Attempt<Position> {
        let at = aimed.position;
        let buttons = [(Button::Left, 1), (Button::Right, 2), (Button::Middle, 4)]
            .iter()
            .find(|(own, _)| *own == button)
            .map(|(_, bit)| *bit);
        let press = |count| {
            let event = |buttons| json!({ "button": button, "buttons": buttons, "clickCount": count, "modifiers": modifiers.0, "force": 0.5 });
            [mouse("mousePressed", at, event(buttons)), mouse("mouseReleased", at, event(Some(0)))]
        };
        // Sent together: a move alone would wait for the next frame.
        let events = [mouse("mouseMoved", at, json!({ "modifiers": modifiers.0 }))]
            .into_iter()
            .chain((1..=count).flat_map(press));
        let ending = Some(Ending { events: count, read_back: None });
        if attempt!(self.deliver_until(aimed, ending, async |tab| tab.unnoticed(tab.input(events)).await).await).lost
            && button == Button::Left
        {
            let lost =
                Reason::ClickLost.error("the element moved or was replaced while it was pressed, so it got no click");
            return Err(lost.hint("observe the page; the press alone may have had an effect"));
        }
        Ok(Ok(at))
    }

    /// A point in the viewport, or its middle, ready for input.
    async fn aim_at_viewport(&self, at: Option<Point>) -> Result<Aimed> {
        let tab = &self.tab;
        let aim = async || {
            let world = tab.top_world().await?;
            let Viewport { width, height } = tab.probe(&world, "viewport", json!([])).await?;
            let Point { x, y } = at.unwrap_or(Point { x: width / 2.0, y: height / 2.0 });
            if !(0.0..width).contains(&x) || !(0.0..height).contains(&y) {
                return Err(Error::invalid(
                    format!("{x},{y} is outside the viewport of {width}x{height}"),
                    "scroll first, or give a target",
                ));
            }
            tab.aim_at_frame(world, Position { x, y }).await
        };
        tab.steadily(aim).await
    }

    /// Runs `then` at a target, or at a point of the viewport.
    async fn at<T>(
        &self,
        target: Option<&Target>,
        purpose: Purpose,
        at: Option<Point>,
        then: impl AsyncFn(&Aimed) -> Attempt<T>,
    ) -> Result<T> {
        match target {
            Some(target) => self.on(target, purpose, at, async |_, aimed| then(&aimed).await).await,
            None => then(&self.aim_at_viewport(at).await?).await?.map_err(|_| crate::tab::page_changed()),
        }
    }
}

impl Run for act::Click {
    async fn run(self, call: &Call) -> Result<Acted<Position>> {
        let target = if self.at.is_some() { self.action.on.optional()? } else { Some(self.action.on.required()?) };
        let count = self.click_count.unwrap_or(1);
        if !(1..=3).contains(&count) {
            return Err(Error::invalid(format!("{count} is not a click count"), "give 1, 2 or 3"));
        }
        let (button, modifiers) = (self.button.unwrap_or(Button::Left), self.modifiers.unwrap_or_default());
        act(call, &self.action.flags, target.as_ref(), async |action| {
            action.expects_reaction.set(true);
            action
                .at(target.as_ref(), Purpose::Pointer, self.at, async |aimed| {
                    action.click(aimed, button, count, modifiers).await
                })
                .await
        })
        .await
    }
}

impl Run for act::Hover {
    async fn run(self, call: &Call) -> Result<Acted<Position>> {
        let target = self.action.on.required()?;
        act(call, &self.action.flags, Some(&target), async |action| {
            let hover = async |aimed: &Aimed| {
                let moved =
                    mouse("mouseMoved", aimed.position, json!({ "modifiers": self.modifiers.unwrap_or_default().0 }));
                attempt!(action.deliver(aimed, async |tab| tab.input([moved]).await).await);
                Ok(Ok(aimed.position))
            };
            let position = action.at(Some(&target), Purpose::Hover, None, hover).await?;
            unless_dialog(action.tab.pause(self.settle.map_or(200, |settle| settle.0)).await).map(|_| position)
        })
        .await
    }
}

impl Run for act::Wheel {
    async fn run(self, call: &Call) -> Result<Acted<Position>> {
        let (target, x, y) = (self.action.on.optional()?, self.delta_x.unwrap_or(0.0), self.delta_y.unwrap_or(0.0));
        if (x, y) == (0.0, 0.0) || x.abs().max(y.abs()) > 1e7 {
            return Err(Error::invalid(
                "the wheel needs a distance of up to 10 million pixels",
                "give --delta-y or --delta-x",
            ));
        }
        act(call, &self.action.flags, target.as_ref(), async |action| {
            let turn = async |aimed: &Aimed| {
                let Magnification { zoom, scale } = action.tab.magnification().await?;
                let (x, y) = (x * zoom * scale, y * zoom * scale);
                let events = [
                    mouse("mouseMoved", aimed.position, json!({})),
                    mouse("mouseWheel", aimed.position, json!({ "deltaX": x, "deltaY": y })),
                ];
                attempt!(action.deliver(aimed, async |tab| tab.input(events).await).await);
                Ok(Ok(aimed.position))
            };
            let position = action.at(target.as_ref(), Purpose::Look, None, turn).await?;
            // The wheel is acknowledged before the page has scrolled.
            let world = action.world.borrow().clone();
            if let Some(world) = world {
                let _ = action.tab.poke(&world, "scrolling", json!([])).await;
            }
            Ok(position)
        })
        .await
    }
}

impl Run for act::ScrollTo {
    async fn run(self, call: &Call) -> Result<Acted<Done>> {
        let target = self.action.on.required()?;
        act(call, &self.action.flags, Some(&target), async |action| {
            let scroll = async |tab: &Tab| {
                let element = attempt!(tab.locate(&target).await);
                action.begin();
                drop(tab.poke(&element.world, "beginAction", json!([])));
                action.world.replace(Some(element.world.clone()));
                tab.reveal(&element, Some("center")).await.map(|shown| shown.map(|_| Done {}))
            };
            action.tab.persist(&target, scroll).await
        })
        .await
    }
}

impl Run for act::Drag {
    async fn run(self, call: &Call) -> Result<Acted<Position>> {
        let (source, goal) = (self.action.on.required()?, Target::parse(&self.to)?);
        act(call, &self.action.flags, Some(&source), async |action| {
            // Both ends are checked before the button goes down.
            action.on(&goal, Purpose::Look, None, async |_, aimed| Ok(Ok(action.tab.disarm(&aimed).await))).await?;
            let goal_element = action.tab.element(&goal).await?;
            action.tab.tell("Input.setInterceptDrags", json!({ "enabled": true })).await?;
            action.tab.on_end(&None, "Input.setInterceptDrags", json!({ "enabled": false }));
            let grab = async |_: &_, aimed: Aimed| {
                let press = json!({ "button": "left", "buttons": 1, "clickCount": 1, "force": 0.5 });
                let (_, release) = mouse("mouseReleased", aimed.position, json!({ "button": "left", "clickCount": 0 }));
                action.tab.on_end(&None, MOUSE, release.clone());
                let events =
                    [mouse("mouseMoved", aimed.position, json!({})), mouse("mousePressed", aimed.position, press)];
                let pressed = action.deliver(&aimed, async |tab| tab.unnoticed(tab.input(events)).await).await?;
                if pressed.is_err() {
                    action.tab.forget_undo(MOUSE);
                    action.tab.input([(MOUSE, release)]).await?;
                }
                Ok(pressed.map(|_| aimed.position))
            };
            let from = action.on(&source, Purpose::Pointer, None, grab).await?;
            let mut drag = Drag { tab: action.tab.at_least(INPUT_MS), at: from, data: None };
            drag.move_to(Position { x: from.x + 6.0, y: from.y + 6.0 }, 2).await?;
            let aim = async |tab: &Tab| tab.aim(&goal_element, Purpose::Drop, None).await;
            let aimed = drag.tab.persist(&goal, aim).await?;
            drag.move_to(aimed.position, DRAG_STEPS).await?;
            let watch = drag.tab.aim_at_frame(goal_element.world.clone(), aimed.position).await?;
            let is_native = drag.data.is_some();
            let outcome = action.deliver(&watch, async |_| drag.release().await).await?;
            if is_native && outcome.is_ok_and(|outcome| !outcome.dropped) && action.tab.check().is_ok() {
                let refusal = Reason::DropRefused.error(format!("{} does not take the drop", label(&goal)));
                return Err(refusal.hint("drop it on the element that is meant for it"));
            }
            Ok(aimed.position)
        })
        .await
    }
}

/// The pointer with its button down. Once the page starts a native drag, Chrome leaves the rest of it to us.
struct Drag<'a> {
    tab: Tab<'a>,
    at: Position,
    data: Option<Value>,
}

impl Drag<'_> {
    fn event(&self, kind: &str) -> Event {
        (DRAG, json!({ "type": kind, "x": self.at.x, "y": self.at.y, "data": self.data }))
    }

    async fn move_to(&mut self, to: Position, steps: u32) -> Result<()> {
        let from = self.at;
        // The last step is taken twice, so that the page has seen the pointer rest.
        for share in (1..=steps).chain([steps]).map(|step| f64::from(step) / f64::from(steps)) {
            self.at = Position { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
            if self.data.is_some() {
                self.tab.input([self.event("dragOver")]).await?;
                continue;
            }
            self.tab
                .input([mouse("mouseMoved", self.at, json!({ "button": "left", "buttons": 1, "force": 0.5 }))])
                .await?;
            let started =
                |each: &Happening| if let Happening::DragStarted(data) = each { Some(data.clone()) } else { None };
            self.data = self.tab.page.borrow().happenings.iter().find_map(started);
            if self.data.is_some() {
                self.tab.on_end(&None, DRAG, self.event("dragCancel").1);
                self.tab.input([self.event("dragEnter")]).await?;
            }
        }
        Ok(())
    }

    async fn release(&self) -> Result<()> {
        let release = mouse("mouseReleased", self.at, json!({ "button": "left", "clickCount": 1 }));
        self.tab.check()?;
        [MOUSE, DRAG].iter().for_each(|method| self.tab.forget_undo(method));
        self.tab.input([if self.data.is_some() { self.event("drop") } else { release }]).await
    }
}

impl Tab<'_> {
    /// Scrolls an element into view, and gives its box in the top frame's viewport.
    pub async fn reveal(&self, element: &crate::locate::Element, align: Option<&str>) -> Attempt<[f64; 4]> {
        let mut bounds: Option<[f64; 4]> = self.probe(&element.world, "reveal", json!([element.handle, align])).await?;
        for (world, child) in self.outer_worlds(&element.world).await? {
            let Some(inner) = bounds else { break };
            bounds = self.probe(&world, "boxThrough", json!([child, inner])).await?;
        }
        Ok(bounds.ok_or(Obstacle::Hidden))
    }
}
