//! The commands that go somewhere, and those that wait.

mod trip;
mod wait;

use bsk_api::{
    Code, Reason, Result,
    navigate::{self, Arrival, Loading, Navigation, Reached, WaitUntil},
    report::ActionFlags,
};
use bsk_policy::scope;

use self::trip::{Trip, Way};
use crate::{
    action::Action,
    commands::Run,
    page::{Tab, interception::resend_refusal},
    runtime::timings,
    session::Call,
};

/// Navigates as one step of another command.
pub async fn visit(call: &Call, tab: &Tab, url: &str, wait_until: WaitUntil) -> Result<Arrival> {
    call.permit_site(url).await?;
    // Until a new tab's process answers, a navigation could not be followed, and may crash the tab.
    if tab.page.url() == call.runtime.blank_url() {
        tab.attach().await?;
        tab.top_frame().await?;
    }
    let action = Action::new(call, tab.clone(), &ActionFlags { no_changes: true, ..Default::default() });
    Trip::new(&action, Way::To(url), wait_until).go(false).await
}

/// An app asks for its data once it has loaded, and a look before the answer would show an empty list.
pub async fn await_first_requests(tab: &Tab, reached: Reached) -> Result<()> {
    if reached == Reached::Load && tab.check().is_ok() {
        let _ = tab.await_requests(0, timings::FIRST_REQUESTS).await;
    }
    tab.progress.check()
}

/// Whether a script keeps the page from answering. A page that is stuck does not navigate either.
async fn is_stuck(tab: &Tab) -> bool {
    let patient = tab.exactly(timings::STUCK);
    !tab.is_navigating()
        && tab.attach().await.is_ok()
        && patient.send(|page| page.ping()).await.is_err_and(|error| error.code() == Code::Timeout)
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
    let is_stuck = is_stuck(&tab).await;
    if is_stuck {
        // An extension cannot end a page's script, but it can throw the page away.
        let new = call.runtime.tabs.discard(tab.id).await?;
        call.runtime.decide(|policy, _| policy.tab_replaced(tab.id, new));
        call.tab_id.set(Some(new));
        tab = call.unattached_tab().await?;
    }
    let (action, wait_until) = (Action::new(call, tab, &loading.flags), loading.wait_until.unwrap_or(WaitUntil::Load));
    let trip = Trip::new(&action, way, wait_until);
    let arrival = match trip.go(is_stuck).await {
        Err(error) if error.reason() == Reason::NavigationFailed && trip.needs_resending.get() && loading.accepts() => {
            Trip::new(&action, Way::Reload { hard: false, may_resend: true }, wait_until).go(false).await?
        }
        other => other?,
    };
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
            typed => go(call, Way::To(&scope::destination(typed)?), self.loading).await,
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
        go(call, Way::Reload { hard: self.hard, may_resend: self.loading.accepts() }, self.loading).await
    }
}
