//! Asking the person about a change that is held.

use bsk_api::{Error, Millis, Reason, Result, SessionId, act::Position};
use bsk_driver::{Held, NEVER, probe::HidePointer};
use bsk_policy::{Change, Ruling, Verdict, urls};

use super::{
    commands::{Deed, describe},
    fields,
};
use crate::{
    page::{Page, Tab},
    runtime::{Progress, timings},
    session::{Call, Services},
};

/// So many of a session's requests may wait at a time.
const MAX_PENDING: u32 = 50;

pub fn unasked() -> Error {
    Reason::ChangeUnanswered.error(
        "the person confirms changes here, and is not asked about what a page sends by itself, except during `bsk reload`",
    )
}

pub fn lost() -> Error {
    let lost = Reason::ChangeLost.error("the page gave it up while it was held");
    lost.hint("observe the page; if this happens again, ask the person to do the step with `bsk request-help`")
}

impl Services {
    /// Sends a parked request if the person allows it. They are asked about one at a time.
    pub(super) async fn confirm(&self, session: SessionId, page: &Page, held: &Held) -> Result<()> {
        let (runtime, state, request) = (&self.runtime, self.states.get(session), &held.request);
        if state.guard.read().pending > MAX_PENDING {
            return Err(
                Reason::PromptPending.error(format!("{MAX_PENDING} changes wait for the person, which is the limit"))
            );
        }
        let (running, deed) = (state.guard.read().running.clone(), state.guard.read().deed.clone());
        let deeds = state.guard.read().deeds;
        let caller = running.filter(|running| running.class != bsk_api::Class::Read).map(|running| running.progress);
        let has_left = || !page.is_intercepted.get() || caller.as_ref().is_some_and(|caller| caller.check().is_err());
        let _turn = state.confirming.lock().await;
        let site = urls::site(&request.url);
        let follows_up = state.guard.read().deed.allowed_at.as_ref() == Some(&site)
            && request.method != "DELETE"
            && !page.notes.read().scripted;
        // An earlier answer may have settled it.
        match self.ruling(session, page, held) {
            Ruling::Refuse(why) => return Err(why),
            // It is the agent's, even if the guard has been lifted for the person since.
            _ if has_left() || runtime.policy().is_with_person(page.id) => return Err(withdrawn()),
            Ruling::Pass => return self.send_held(page, held, true).await,
            Ruling::Confirm if follows_up => return self.send_held(page, held, true).await,
            Ruling::Confirm => {}
        }
        let hide = |text: &str| self.mask(&state, text);
        let (fields, is_partial) = fields::shown(request, hide);
        let change = Change {
            tab: page.id,
            site: site.clone(),
            method: request.method.clone(),
            path: hide(&bsk_api::text::clip(&request.path(), 300)),
            such: request.kind(),
            fields,
            is_partial,
            command: deed.command.map(Into::into),
            control: deed.control,
            picture: deed.picture,
            place: deed.place,
        };
        let wait_ms = caller.as_ref().map_or(NEVER, Progress::timeout_ms).min(timings::SITE_PROMPT);
        let ticket = runtime.decide(|policy, now| policy.ask_to_change(now, session, change, wait_ms))?;
        let progress = Progress::new(runtime.clone());
        progress.start(wait_ms);
        progress.set_session(Some(session));
        let verdict =
            self.prompts.ask(&progress, ticket, &[], async { _ = runtime.wait(NEVER, has_left).await }).await?;
        if verdict == Verdict::Remembered && state.guard.read().deeds == deeds {
            state.guard.write().deed.allowed_at = Some(site);
        }
        let refusal = match verdict {
            // A rule may have changed meanwhile.
            Verdict::Approved | Verdict::Remembered => match self.ruling(session, page, held) {
                Ruling::Refuse(why) => why,
                _ => {
                    caller.iter().for_each(Progress::renew);
                    self.send_held(page, held, true).await.map_err(|lost| lost.with("asked", true))?;
                    state.guard.write().notify(format!("the person allowed {}", describe(request)));
                    return Ok(());
                }
            },
            Verdict::Denied => Reason::ChangeDenied
                .error("the person denied it")
                .hint("do not try again or another way; tell them what remains"),
            Verdict::Unanswered => Reason::ChangeUnanswered
                .error(format!("the person confirms changes here, and did not answer in {}", Millis(wait_ms)))
                .hint("tell them in your conversation, and repeat the step when they are there"),
            _ => withdrawn(),
        };
        Err(refusal.with("asked", true))
    }
}

fn withdrawn() -> Error {
    Reason::ChangeLost.error("it was withdrawn before the person answered").hint("observe the page")
}

impl Call {
    /// Keeps what the person will be shown of this input. Once a form is on its way, the page gives no picture.
    pub async fn note_deed(&self, tab: &Tab, place: Option<Position>) {
        let state = self.state();
        if !self.session().is_ok_and(|id| self.runtime.policy().is_guarded(id)) {
            return;
        }
        let (command, control) =
            (state.guard.read().deed.command, self.control.borrow().as_deref().map(|name| self.mask_message(name)));
        state.guard.write().set_deed(Deed { command, control, ..Deed::default() });
        if self.runtime.policy().confirms(&tab.page.url()) {
            let view = tab.at_most(timings::BRIEF).ask_top(HidePointer { ms: timings::PAINT }).await.ok();
            let picture = self.services.pages.picture(tab.id).await;
            let deed = &mut state.guard.write().deed;
            (deed.picture, deed.place) =
                (picture, place.zip(view).map(|(at, view)| [at.x / view.width, at.y / view.height]));
        }
    }
}
