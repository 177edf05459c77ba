//! The mouse: clicks, hovering, the wheel and drags.

use bsk_api::{
    Error, Modifiers, Point, Reason, Result, Target, TargetArgs,
    act::{self, Button, Done, Position},
    report::Acted,
};
use bsk_driver::{
    DragStep, Input, Mouse, Token,
    probe::{Align, Purpose, ReadViewport, Viewport, WatchFrame},
};

use crate::{
    action::{
        Action, Aimed, Attempt, act,
        resolve::{self, Halt, label},
        reveal,
    },
    commands::Run,
    page::{Happening, Tab, focus::without_raising, unless_dialog},
    runtime::timings,
    session::Call,
};

/// Drag libraries start after a few pixels, and follow the pointer frame by frame.
const DRAG_STEPS: u32 = 8;
const MAX_DRAG_PX: f64 = 10_000.0;
/// A scroll has ended when this many frames pass without a step of it.
const SCROLL_END_FRAMES: usize = 3;
const MAX_SCROLL_FRAMES: usize = 60;

fn mouse(action: Mouse, at: Position) -> Input {
    Input::Mouse(action, at, Modifiers::default())
}

/// Runs `then` at a target, or at a point of the viewport, or at its middle.
async fn point_at(
    action: &Action<'_>,
    (target, purpose, at): (Option<&Target>, Purpose, Option<Point>),
    then: impl AsyncFn(&Aimed) -> Attempt<Position>,
) -> Result<Position> {
    let tab = &action.tab;
    let in_viewport = async || {
        let document = tab.top_document().await?;
        let Viewport { width, height, .. } = tab.ask(&document, ReadViewport {}).await?;
        let Point { x, y } = at.unwrap_or(Point { x: width / 2.0, y: height / 2.0 });
        if !(0.0..width).contains(&x) || !(0.0..height).contains(&y) {
            let message = format!("{x},{y} is outside the viewport of {width}x{height}");
            return Err(Error::invalid(message, "scroll first, or give a target"));
        }
        action.aim_at_document(tab, document, Position { x, y }).await
    };
    match target {
        Some(target) => action.on(target, purpose, at, async |_, aimed| then(&aimed).await).await,
        None => then(&tab.in_one_document(in_viewport).await?).await.map_err(Halt::into_error),
    }
}

fn target_unless_at(on: &TargetArgs, at: Option<Point>) -> Result<Option<Target>> {
    if at.is_some() { on.optional() } else { on.required().map(Some) }
}

async fn send(action: &Action<'_>, aimed: &Aimed, events: Vec<Input>) -> Attempt<Position> {
    action.deliver(aimed, None, async |tab| tab.input(events).await).await.map(|_| aimed.position)
}

impl Run for act::Click {
    async fn run(self, call: &Call) -> Result<Acted<Position>> {
        let target = target_unless_at(&self.action.on, self.at)?;
        let count = self.click_count.unwrap_or(1);
        if !(1..=3).contains(&count) {
            return Err(Error::invalid(format!("{count} is not a click count"), "give 1, 2 or 3"));
        }
        let (button, modifiers) = (self.button.unwrap_or(Button::Left), self.modifiers.unwrap_or_default());
        act(call, &self.action.flags, target.as_ref(), async |action| {
            action.expects_reaction.set(true);
            let click = async |aimed: &Aimed| action.click(aimed, button, count, modifiers).await;
            point_at(action, (target.as_ref(), Purpose::Pointer, self.at), click).await
        })
        .await
    }
}

impl Run for act::Hover {
    async fn run(self, call: &Call) -> Result<Acted<Position>> {
        let (target, modifiers) = (target_unless_at(&self.action.on, self.at)?, self.modifiers.unwrap_or_default());
        act(call, &self.action.flags, target.as_ref(), async |action| {
            let hover = async |aimed: &Aimed| {
                send(action, aimed, vec![Input::Mouse(Mouse::Move, aimed.position, modifiers)]).await
            };
            let position = point_at(action, (target.as_ref(), Purpose::Hover, self.at), hover).await?;
            let rest_ms = self.settle.map_or(timings::HOVER, |settle| settle.0);
            unless_dialog(action.tab.pause("the pointer to rest", rest_ms).await).map(|_| position)
        })
        .await
    }
}

impl Run for act::Wheel {
    async fn run(self, call: &Call) -> Result<Acted<Position>> {
        let (target, x, y) = (self.action.on.optional()?, self.delta_x.unwrap_or(0.0), self.delta_y.unwrap_or(0.0));
        if (x, y) == (0.0, 0.0) || x.abs().max(y.abs()) > 1e7 {
            let message = "the wheel needs a distance of up to 10 million pixels";
            return Err(Error::invalid(message, "give --delta-y or --delta-x"));
        }
        act(call, &self.action.flags, target.as_ref(), async |action| {
            let turn = async |aimed: &Aimed| {
                send(action, aimed, [Mouse::Move, Mouse::Wheel(x, y)].map(|each| mouse(each, aimed.position)).into())
                    .await
            };
            let position = point_at(action, (target.as_ref(), Purpose::Look, None), turn).await?;
            // The wheel is acknowledged before the page has scrolled.
            let (document, mut counts) = (action.document.borrow().clone().unwrap_or_default(), Vec::new());
            let _waiting = call.progress.waiting("the scroll to end");
            while let Ok(frame) = action.tab.ask(&document, WatchFrame { ms: timings::REACTION, is_local: false }).await
            {
                counts.push(frame.scrolls);
                if counts.iter().rev().nth(SCROLL_END_FRAMES) == Some(&frame.scrolls)
                    || counts.len() >= MAX_SCROLL_FRAMES
                {
                    break;
                }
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
                let element = resolve::locate(tab, &target).await?;
                action.begin_in(&element.document);
                action.document.replace(Some(element.document.clone()));
                reveal(tab, &element, Some(Align::Center)).await.map(|_| Done {})
            };
            resolve::retry(&action.tab, &target, scroll).await
        })
        .await
    }
}

impl Run for act::Drag {
    async fn run(self, call: &Call) -> Result<Acted<Position>> {
        let source = target_unless_at(&self.action.on, self.at)?;
        let goal = self.to.as_deref().map(Target::parse).transpose()?;
        let by = self.by.unwrap_or(Point { x: 0.0, y: 0.0 });
        if goal.is_some() == self.by.is_some() || by.x.abs().max(by.y.abs()) > MAX_DRAG_PX {
            return Err(Error::invalid(
                "a drag needs a place to drop, or a distance of up to 10,000 pixels",
                "give --to or --by",
            ));
        }
        act(call, &self.action.flags, source.as_ref(), async |action| {
            // Both ends are checked before the button goes down.
            let place = match &goal {
                Some(goal) => Some(action.on(goal, Purpose::Look, None, async |element, _| Ok(element.clone())).await?),
                None => None,
            };
            call.control.take();
            action.tab.send(|page| page.take_over_drags(true)).await?;
            action.tab.on_end(|page| page.take_over_drags(false));
            let hold = async |aimed: &Aimed| grab(action, aimed).await;
            let from = point_at(action, (source.as_ref(), Purpose::Pointer, self.at), hold).await?;
            let mut drag = Drag { tab: action.tab.at_least(timings::INPUT), from, at: from, data: None };
            let (to, document) = match place.zip(goal.as_ref()) {
                Some((place, goal)) => {
                    drag.move_to(Position { x: from.x + 6.0, y: from.y + 6.0 }, 2).await?;
                    let aim = async |tab: &Tab| action.aim(tab, &place, Purpose::Drop, None).await;
                    (resolve::retry(&drag.tab, goal, aim).await?.position, place.document)
                }
                None => (
                    Position { x: from.x + by.x, y: from.y + by.y },
                    action.document.borrow().clone().unwrap_or_default(),
                ),
            };
            drag.move_to(to, DRAG_STEPS).await?;
            // Sortable lists take their time to make room, and a map that is let go in motion glides on.
            drag.tab.pause("the pointer to rest", timings::DRAG_REST).await?;
            drag.move_to(to, 1).await?;
            let watching = action.aim_at_document(&drag.tab, document, to).await?;
            let landing =
                action.deliver(&watching, None, async |_| drag.release().await).await.map_err(Halt::into_error)?;
            if drag.data.is_some() && !landing.dropped && action.tab.check().is_ok() {
                let refusal = Reason::DropRefused
                    .error(format!("{} does not take the drop", goal.as_ref().map_or("that place".into(), label)));
                return Err(refusal.hint("drop it on the element that is meant for it"));
            }
            Ok(to)
        })
        .await
    }
}

/// A release that makes no click.
fn let_go(at: Position) -> Input {
    mouse(Mouse::Release(Button::Left, 0), at)
}

async fn grab(action: &Action<'_>, aimed: &Aimed) -> Attempt<Position> {
    action.tab.release_on_end([let_go(aimed.position)]);
    let events = [Mouse::Move, Mouse::Press(Button::Left, 1)].map(|each| mouse(each, aimed.position));
    let pressed = action.deliver(aimed, None, async |tab| without_raising(tab, tab.input(events)).await).await;
    if let Err(Halt::Blocked(_)) = pressed {
        action.tab.release_on_end([]);
        action.tab.input([let_go(aimed.position)]).await?;
    }
    pressed.map(|_| aimed.position)
}

/// The pointer with its button down. Once the page starts a native drag, the browser leaves the rest of it to us.
struct Drag {
    tab: Tab,
    from: Position,
    at: Position,
    data: Option<Token>,
}

impl Drag {
    fn event(&self, native: DragStep, plain: Mouse) -> Input {
        self.data.clone().map_or(mouse(plain, self.at), |data| Input::Drag(native, self.at, data))
    }

    async fn move_to(&mut self, to: Position, steps: u32) -> Result<()> {
        let from = self.at;
        // The last step is taken twice, so that the page has seen the pointer rest.
        for share in (1..=steps).chain([steps]).map(|step| f64::from(step) / f64::from(steps)) {
            self.at = Position { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
            self.tab.input([self.event(DragStep::Over, Mouse::Pull)]).await?;
            let started =
                |each: &Happening| if let Happening::DragStarted(data) = each { Some(data.clone()) } else { None };
            let data = self.tab.page.acting.read().happenings.iter().find_map(started);
            if let Some(data) = data.filter(|_| self.data.is_none()) {
                self.tab.release_on_end([Input::Drag(DragStep::Cancel, self.at, data.clone()), let_go(self.from)]);
                self.data = Some(data.clone());
                self.tab.input([Input::Drag(DragStep::Enter, self.at, data)]).await?;
            }
        }
        Ok(())
    }

    async fn release(&self) -> Result<()> {
        self.tab.check()?;
        self.tab.release_on_end([]);
        self.tab.input([self.event(DragStep::Drop, Mouse::Release(Button::Left, 1))]).await
    }
}
