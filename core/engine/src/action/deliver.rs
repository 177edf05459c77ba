//! Sending input, and finding out where it landed.

use std::pin::{Pin, pin};

use bsk_api::{
    EffectState, Modifiers, Reason, Result,
    act::{Button, Position},
};
use bsk_driver::{
    Input, Mouse,
    probe::{Disarm, Finished, Handle, Hurry, Landed, Landing, Purpose, Verdict},
};
use futures_util::{
    FutureExt,
    future::{join_all, maybe_done},
};

use super::{Action, Aimed, Attempt, Obstacle};
use crate::{
    page::{Tab, focus::without_raising},
    runtime::timings,
};

/// How the page can tell by itself that an input is over, which saves asking it.
#[derive(Clone, Copy)]
pub struct Ending {
    /// The releases of a button, or the insertions of text.
    pub events: u8,
    pub read_back: Option<Handle>,
}

/// Ends the watch in each of the frames. One that does not answer gives the default.
async fn disarm(tab: &Tab, aimed: &Aimed) -> Vec<Landing> {
    let tab = tab.cleaning().at_most(timings::VERDICT);
    let ended = join_all(aimed.documents.iter().map(|document| tab.ask(document, Disarm {})));
    // A navigation is waited for elsewhere.
    let is_leaving = || tab.page.frames.read().is_leaving().then(Vec::new);
    let ended = tab.runtime().clock.race(tab.progress.deadline(), ended, is_leaving).await;
    ended.into_iter().flatten().map(Result::unwrap_or_default).collect()
}

impl Action<'_> {
    /// Runs `send`, and finds out where its input landed. Input that was stopped may be sent again; no other may.
    pub async fn deliver(
        &self,
        aimed: &Aimed,
        ending: Option<Ending>,
        send: impl AsyncFnOnce(&Tab) -> Result<()>,
    ) -> Attempt<Landing> {
        let tab = self.tab.at_least(timings::INPUT);
        self.watch_input(&tab, aimed, ending, pin!(send(&tab))).await
    }

    /// `send` has not begun.
    async fn watch_input(
        &self,
        tab: &Tab,
        aimed: &Aimed,
        ending: Option<Ending>,
        send: Pin<&mut dyn Future<Output = Result<()>>>,
    ) -> Attempt<Landing> {
        let document = &aimed.documents[0];
        let (clock, hits) = (&tab.runtime().clock, tab.page.acting.read().hits);
        self.call.note_deed(tab, (aimed.purpose != Purpose::Look).then_some(aimed.position)).await;
        self.begin();
        self.document.replace(Some(document.clone()));
        self.aims.borrow_mut().armed.retain(|armed| !aimed.documents.contains(armed));
        let ending = ending.filter(|_| aimed.documents.len() == 1);
        let mut told = pin!(maybe_done(match ending {
            Some(Ending { events, read_back }) => tab.ask(document, Finished { endings: events, read_back }),
            None => tab.ask(document, Landed {}),
        }));
        let sent = send.await;
        if ending.is_some_and(|own| own.read_back.is_none()) && told.as_mut().now_or_never().is_none() {
            drop(tab.ask(document, Hurry {}));
        }
        let is_over = ending.is_some()
            && clock.within(timings::INPUT_ENDING, told.as_mut()).await.is_some()
            && told.as_mut().output_mut().is_some_and(|told| told.is_ok());
        let mut frames = if is_over { Vec::new() } else { disarm(tab, aimed).await };
        sent?;
        let mut landing = frames.first_mut().map(std::mem::take).unwrap_or_default();
        if landing.verdict == Verdict::None {
            clock.within(timings::VERDICT, told.as_mut()).await;
            let told = told.take_output().and_then(Result::ok).unwrap_or_default();
            landing = if is_over {
                told
            } else {
                Landing { verdict: told.verdict, lost: landing.lost || told.lost, ..landing }
            };
        }
        let was_stopped_outside = frames.iter().any(|outer| outer.verdict == Verdict::Miss);
        if landing.verdict == Verdict::None && tab.page.acting.read().hits == hits && !was_stopped_outside {
            tab.look_for_boxes().await;
            // A box that this very input has opened did not keep it from the page.
            if !self.is_eventful() {
                tab.check_unblocked()?;
            }
        }
        let unsure =
            |reason: Reason, message: &str| reason.error(message).hint("observe the page before you act again");
        match landing.verdict {
            Verdict::Miss => return Err(Obstacle::Deflected.into()),
            Verdict::None if tab.page.acting.read().hits > hits => {}
            Verdict::None if was_stopped_outside => return Err(Obstacle::Deflected.into()),
            Verdict::None if aimed.purpose == Purpose::Pointer && tab.page.notes.read().dialog.is_none() => {
                let message = "the input was sent, but was not seen to reach the target";
                return Err(unsure(Reason::InputUnconfirmed, message).effect(EffectState::Unknown).into());
            }
            _ => {}
        }
        tab.touch();
        if landing.verdict == Verdict::Partial {
            let message = "after the first click something else was under the pointer, so the rest was stopped";
            return Err(unsure(Reason::InputInterrupted, message).into());
        }
        Ok(landing)
    }

    pub async fn click(&self, aimed: &Aimed, button: Button, count: u8, modifiers: Modifiers) -> Attempt<Position> {
        let presses = (1..=count).flat_map(|count| [Mouse::Press(button, count), Mouse::Release(button, count)]);
        // Sent together: a move alone would wait for the next frame.
        let events = [Mouse::Move].into_iter().chain(presses).map(|each| Input::Mouse(each, aimed.position, modifiers));
        let ending = Some(Ending { events: count, read_back: None });
        let landing = self.deliver(aimed, ending, async |tab| without_raising(tab, tab.input(events)).await).await?;
        if landing.lost && button == Button::Left {
            let lost =
                Reason::ClickLost.error("the element moved or was replaced while it was pressed, so it got no click");
            return Err(lost.hint("observe the page; the press alone may have had an effect").into());
        }
        Ok(aimed.position)
    }

    pub async fn plain_click(&self, aimed: &Aimed) -> Attempt<Position> {
        self.click(aimed, Button::Left, 1, Modifiers::default()).await
    }
}
