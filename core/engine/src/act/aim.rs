//! Finding the point at which input reaches an element, through its frames, and checking that the input got there.

use std::pin::pin;

use bsk_api::{EffectState, Point, Reason, Result, Target, act::Position};
use futures_util::future::{join_all, maybe_done};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Action, fields::Facts};
use crate::{
    locate::{Attempt, Element, Obstacle, attempt},
    page::frames::World,
    tab::Tab,
};

/// Input that has begun gets this long to finish, whatever the timeout.
pub const INPUT_MS: u64 = 5000;
/// How long a frame may take to say where input landed. One that runs no scripts never does.
const VERDICT_MS: u64 = 1000;
/// How long after its acknowledgement an input's last event is waited for, before the page is asked.
const ENDING_MS: u64 = 50;

pub type Event = (&'static str, Value);

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    Pointer,
    Hover,
    Keys,
    /// Any point over it will do, and nothing is stopped.
    Look,
    Drop,
}

/// A point in the top frame. The frames on the way are watching for the input.
pub struct Aimed {
    pub position: Position,
    purpose: Purpose,
    /// The element's frame first.
    worlds: Vec<World>,
}

#[derive(Deserialize)]
struct Aim {
    #[serde(default)]
    x: f64,
    #[serde(default)]
    y: f64,
    obstacle: Option<String>,
    by: Option<u32>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    #[default]
    None,
    Hit,
    Miss,
    /// A later press of several would have landed elsewhere.
    Partial,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Outcome {
    verdict: Verdict,
    pub dropped: bool,
    /// The element was pressed, and slipped away before the release.
    pub lost: bool,
    /// The field after the input, if it was asked for and the input ran its course.
    pub field: Option<Facts>,
}

/// How the page can tell by itself that an input is over.
#[derive(Clone, Copy)]
pub struct Ending {
    /// The releases of a button, or the insertions of text.
    pub events: u8,
    pub read_back: Option<u32>,
}

/// A target that was found and aimed at in one message.
pub struct Reached {
    pub element: Element,
    pub aimed: Aimed,
    pub field: Option<Facts>,
}

impl Aim {
    fn point(self, world: &World) -> Result<Position, Obstacle> {
        Err(match (self.obstacle.as_deref(), self.by) {
            (None, _) => return Ok(Position { x: self.x, y: self.y }),
            (_, Some(handle)) => Obstacle::Covered(Element { world: world.clone(), handle }),
            (Some("hidden"), _) => Obstacle::Hidden,
            (Some("disabled"), _) => Obstacle::Disabled,
            (Some("offscreen"), _) => Obstacle::OffScreen,
            _ => Obstacle::Moving,
        })
    }
}

impl Tab<'_> {
    /// The frames around an element's, from the inside out, each with the id of the frame in it.
    pub async fn outer_worlds(&self, inner: &World) -> Result<Vec<(World, String)>> {
        let lineage = self.page.borrow().frames.lineage(&inner.frame);
        let mut worlds = Vec::new();
        for pair in lineage.windows(2) {
            let world = self.world(&pair[1]).await?;
            self.introduce_children(&world).await;
            worlds.push((world, pair[0].clone()));
        }
        Ok(worlds)
    }

    pub async fn aim(&self, element: &Element, purpose: Purpose, at: Option<Point>) -> Attempt<Aimed> {
        let outer = self.outer_worlds(&element.world).await?;
        let worlds: Vec<_> =
            [&element.world].into_iter().chain(outer.iter().map(|(world, _)| world)).cloned().collect();
        let mut first_obstacle = None;
        // An element can be in its frame's view while the frame is not in the page's, or is under a sticky bar.
        for align in [None, Some("center"), Some("end"), Some("start")] {
            let wish = json!({ "purpose": purpose, "at": at.map(|at| [at.x, at.y]), "align": align });
            let aim: Aim = self.probe(&element.world, "aim", json!([element.handle, wish])).await?;
            let mut point = Ok(attempt!(Result::Ok(aim.point(&element.world))));
            for (world, child) in &outer {
                let Ok(inner) = point else { break };
                point = self.probe::<Aim>(world, "aimThrough", json!([child, inner, wish])).await?.point(world);
            }
            let obstacle = match point {
                Ok(position) => return Ok(Ok(Aimed { position, purpose, worlds })),
                Err(obstacle) => obstacle,
            };
            worlds.iter().for_each(|world| drop(self.poke(world, "disarm", json!([]))));
            if !matches!(obstacle, Obstacle::OffScreen | Obstacle::Covered(_)) {
                return Ok(Err(obstacle));
            }
            first_obstacle = first_obstacle.filter(|first| matches!(first, Obstacle::Covered(_))).or(Some(obstacle));
        }
        Ok(Err(first_obstacle.unwrap_or(Obstacle::OffScreen)))
    }

    /// The short way for a target of the top frame that is ready. With `filling`, a plain field is also focused.
    pub async fn reach_at_once(
        &self,
        target: &Target,
        purpose: Purpose,
        at: Option<Point>,
        filling: Value,
    ) -> Result<Option<Reached>> {
        #[derive(Deserialize)]
        struct Answer {
            handle: u32,
            position: Position,
            field: Option<Facts>,
        }
        let wanted = match target {
            Target::Ref(reference) => json!(reference.0),
            // A frame might have a second match.
            Target::Css(selector) if self.page.borrow().frames.all().count() == 1 => json!(selector),
            _ => return Ok(None),
        };
        let (world, wish) = (self.top_world().await?, json!({ "purpose": purpose, "at": at.map(|at| [at.x, at.y]) }));
        let answer: Option<Answer> = self.probe(&world, "reach", json!([wanted, wish, filling])).await?;
        Ok(answer.map(|Answer { handle, position, field }| Reached {
            element: Element { world: world.clone(), handle },
            aimed: Aimed { position, purpose, worlds: vec![world] },
            field,
        }))
    }

    /// For input that has no target.
    pub async fn aim_at_frame(&self, world: World, position: Position) -> Result<Aimed> {
        self.poke(&world, "armAny", json!([])).await?;
        Ok(Aimed { position, purpose: Purpose::Look, worlds: vec![world] })
    }

    pub async fn disarm(&self, aimed: &Aimed) -> Vec<Option<Outcome>> {
        let tab = self.cleaning().at_most(VERDICT_MS);
        let ended = join_all(aimed.worlds.iter().map(|world| tab.probe::<Outcome>(world, "disarm", json!([]))));
        // Chrome holds messages back while the page navigates, and that is waited for elsewhere.
        let is_navigating =
            || self.page.borrow().frames.top().is_some_and(|top| top.pending_until() == Some(u64::MAX)).then(Vec::new);
        let ended = self.engine.race(tab.deadline, ended, is_navigating).await.unwrap_or_default();
        ended.into_iter().map(Result::ok).collect()
    }
}

impl Action<'_> {
    /// Waits until input can reach the target, and hands it to `then`. An obstacle from that starts over.
    pub async fn on<T>(
        &self,
        target: &Target,
        purpose: Purpose,
        at: Option<Point>,
        mut then: impl AsyncFnMut(&Element, Aimed) -> Attempt<T>,
    ) -> Result<T> {
        let mut is_first = true;
        let attempt = async |tab: &Tab| {
            if std::mem::take(&mut is_first)
                && let Some(reached) = tab.reach_at_once(target, purpose, at, Value::Null).await?
            {
                return then(&reached.element, reached.aimed).await;
            }
            let element = attempt!(tab.locate(target).await);
            let aimed = attempt!(tab.aim(&element, purpose, at).await);
            then(&element, aimed).await
        };
        self.tab.persist(target, attempt).await
    }

    /// Runs `send`, and finds out where its input landed. Input that was stopped may be sent again; no other may.
    pub async fn deliver(&self, aimed: &Aimed, send: impl AsyncFnOnce(&Tab) -> Result<()>) -> Attempt<Outcome> {
        self.deliver_until(aimed, None, send).await
    }

    pub async fn deliver_until(
        &self,
        aimed: &Aimed,
        ending: Option<Ending>,
        send: impl AsyncFnOnce(&Tab) -> Result<()>,
    ) -> Attempt<Outcome> {
        let tab = self.tab.at_least(INPUT_MS);
        self.begin();
        self.world.replace(aimed.worlds.first().cloned());
        let ending = ending.filter(|_| aimed.worlds.len() == 1);
        let (function, arguments) =
            ending.map_or(("landed", json!([])), |ending| ("finished", json!([ending.events, ending.read_back])));
        let mut told = pin!(maybe_done(tab.probe::<Outcome>(&aimed.worlds[0], function, arguments)));
        let hits = tab.page.borrow().hits;
        let sent = send(&tab).await;
        let is_over = ending.is_some() && tab.engine.within(ENDING_MS, told.as_mut()).await.is_some();
        let mut outcomes = if is_over { Vec::new() } else { tab.disarm(aimed).await };
        sent?;
        let mut outcome = outcomes.first_mut().and_then(Option::take).unwrap_or_default();
        if outcome.verdict == Verdict::None {
            tab.engine.within(VERDICT_MS, told.as_mut()).await;
            let told = told.take_output().and_then(Result::ok).unwrap_or_default();
            outcome = if is_over {
                told
            } else {
                Outcome { verdict: told.verdict, lost: outcome.lost || told.lost, ..outcome }
            };
        }
        if outcome.verdict == Verdict::None && tab.page.borrow().hits > hits {
            outcome.verdict = Verdict::Hit;
        }
        let was_stopped =
            outcome.verdict == Verdict::Miss || outcomes.iter().flatten().any(|outer| outer.verdict == Verdict::Miss);
        let has_dialog = tab.page.borrow().notes.dialog.is_some();
        let failure =
            |reason: Reason, message: &str| reason.error(message).hint("observe the page before you act again");
        match outcome.verdict {
            Verdict::None | Verdict::Miss if was_stopped => return Ok(Err(Obstacle::Deflected)),
            Verdict::None if aimed.purpose == Purpose::Pointer && !has_dialog => {
                return Err(failure(
                    Reason::InputUnconfirmed,
                    "the input was sent, but was not seen to reach the target",
                )
                .effect(EffectState::Unknown));
            }
            _ => tab.touch(),
        }
        match outcome.verdict {
            Verdict::Partial => Err(failure(
                Reason::InputInterrupted,
                "after the first click something else was under the pointer, so the rest was stopped",
            )),
            _ => Ok(Ok(outcome)),
        }
    }
}
