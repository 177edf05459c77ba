//! The commands that go somewhere, and those that wait.

mod rescue;
mod trip;
mod wait;

use bsk_api::{
    Reason, Result,
    navigate::{self, Arrival, Loading, Navigation, Reached, WaitUntil},
    report::ActionFlags,
};
use bsk_policy::urls;

use self::trip::{Condition, Trip, Way};
use crate::{
    action::Action,
    commands::Run,
    page::{Tab, interception::resend_refusal},
    runtime::timings,
    session::Call,
};

pub use self::rescue::leave_sign_in;

/// Navigates as one step of another command.
pub async fn visit(call: &Call, tab: &Tab, url: &str, wait_until: WaitUntil) -> Result<Arrival> {
    call.permit_site(url).await?;
    // Until a new tab's process answers, a navigation could not be followed, and may crash the tab.
    if tab.page.url().starts_with("about:") {
        tab.attach().await?;
        tab.top_frame().await?;
    }
    let action = Action::new(call, tab.clone(), &ActionFlags { no_changes: true, ..Default::default() });
    Trip::new(&action, Way::To(url), wait_until).go(Condition::Sound).await
}

/// An app asks for its data once it has loaded, and a look before the answer would show an empty list.
pub async fn await_first_requests(tab: &Tab, reached: Reached) -> Result<()> {
    if reached == Reached::Load && tab.check().is_ok() {
        let _ = tab.await_requests(0, timings::FIRST_REQUESTS).await;
    }
    tab.progress.check()
}

async fn go(call: &Call, way: Way<'_>, loading: Loading) -> Result<Navigation> {
    match way {
        Way::To(url) => call.permit_site(url).await?,
        Way::Reload { .. } => call.permit_site(&call.url().unwrap_or_default()).await?,
        Way::History(_) => {}
    }
    let mut tab = call.unattached_tab().await?;
    if matches!(way, Way::Reload { may_resend: false, .. }) && tab.page.requests.read().is_answer_to_form() {
        return Err(tab
            .check()
            .err()
            .filter(|error| error.reason() == Reason::DialogPending)
            .unwrap_or_else(resend_refusal));
    }
    let condition = rescue::condition_of(&tab).await;
    let mut thrown_away = Vec::new();
    if condition == Condition::Stuck {
        thrown_away = rescue::throw_away(call, &tab).await?;
        tab = call.unattached_tab().await?;
    }
    let (action, wait_until) = (Action::new(call, tab, &loading.flags), loading.wait_until.unwrap_or(WaitUntil::Load));
    let trip = Trip::new(&action, way, wait_until);
    for tab in thrown_away {
        action.note(format!("tab {tab} was stuck with it, and loads anew when you use it"));
    }
    let arrival = match trip.go(condition).await {
        Err(error) if error.reason() == Reason::NavigationFailed && trip.needs_resending.get() && loading.accepts() => {
            Trip::new(&action, Way::Reload { hard: false, may_resend: true }, wait_until).go(Condition::Sound).await?
        }
        other => other?,
    };
    rescue::close_box(&action, wait_until).await?;
    if !loading.flags.no_changes && loading.wait_until.is_none() {
        await_first_requests(&action.tab, arrival.reached).await?;
    }
    let mut report = action.report(None, arrival).await?;
    // The first line has the URL already.
    if let Some(changes) = report.changes.as_mut().filter(|changes| changes.url.is_some()) {
        changes.url = None;
        changes.errors.retain(|error| !error.starts_with("the page failed to load"));

        report.changes.take_if(|changes| *changes == Default::default());
    }
    Ok(report)
}

impl Run for navigate::Navigate {
    async fn run(self, call: &Call) -> Result<Navigation> {
        match self.url.as_str() {
            "back" => go(call, Way::History(-1), self.loading).await,
            "forward" => go(call, Way::History(1), self.loading).await,
            typed => go(call, Way::To(&urls::destination(typed)?), self.loading).await,
        }
    }
}

impl Run for navigate::Back {
    async fn run(self, call: &Call) -> Result<Navigation> {
        go(call, Way::History(-1), self.loading).await
    }
}

impl Run for navigate::Forward {
    async fn run(self, call: &Call) -> Result<Navigation> {
        go(call, Way::History(1), self.loading).await
    }
}

impl Run for navigate::Reload {
    async fn run(self, call: &Call) -> Result<Navigation> {
        call.lead();
        go(call, Way::Reload { hard: self.hard, may_resend: self.loading.accepts() }, self.loading).await
    }
}
