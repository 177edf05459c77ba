use bsk_api::{
    Code, Reason, Result,
    navigate::{self, Arrival, Loading, Navigation, Reached, WaitUntil},
    report::ActionFlags,
    text,
};
use bsk_policy::{browser, scope};
use serde::Deserialize;
use serde_json::json;

use crate::{
    act::Action,
    call::{Call, Scope},
    chrome::Ignored,
    dispatch::Run,
    mask,
    page::{
        Happening,
        frames::Pending,
        resend::{self, Guard, NOT_CACHED, RESEND_HINT},
    },
    tab::{Tab, unless_dialog},
};

/// How long Chrome may take to say that an answer is a download, or to show its error page.
const VERDICT_MS: u64 = 1000;
const STUCK_MS: u64 = 3000;

#[derive(Clone, Copy)]
enum Way<'a> {
    To(&'a str),
    History(i64),
    Reload { hard: bool, may_resend: bool },
}

fn is_off_limits(error: &bsk_api::Error) -> bool {
    error.reason() == Reason::RestrictedTabUrl || error.detail("host").is_some()
}

impl Tab<'_> {
    /// Navigates as one step of another command.
    pub async fn visit(&self, url: &str, wait_until: WaitUntil) -> Result<Arrival> {
        self.call.clear(url).await?;
        let tab = self.at_least(self.call.deadline().saturating_sub(self.now()));
        // Until a new tab's process answers, a navigation could not be followed, and may crash the tab.
        if tab.url() == self.engine.blank_url() {
            tab.attach().await?;
            tab.top_frame().await?;
        }
        Action::new(tab, &ActionFlags { no_changes: true, dialog: None }).go(Way::To(url), wait_until, false).await
    }

    /// Whether a script keeps the page from answering. A page that is stuck does not navigate either.
    async fn is_stuck(&self) -> bool {
        let is_navigating = self.page.borrow().frames.top().is_some_and(|top| top.is_navigating(self.now()));
        let patient = self.at_least(STUCK_MS).at_most(STUCK_MS);
        !is_navigating
            && self.attach().await.is_ok()
            && patient.ping(&None).await.is_err_and(|error| error.code() == Code::Timeout)
    }

    /// Leaving is always allowed, even from a page that the debugger may not be on.
    async fn escape(&self, way: Way<'_>) -> Result<()> {
        self.engine.policy().tab_for(self.call.session()?, Some(self.id))?;
        self.engine.detach(self.id).await;
        self.touch();
        let call = async |api, arguments| self.engine.chrome::<Ignored>(api, arguments).await.map(drop);
        match way {
            Way::To(url) => call("tabs.update", json!([self.id, { "url": url }])).await?,
            Way::History(step) => {
                call(if step < 0 { "tabs.goBack" } else { "tabs.goForward" }, json!([self.id])).await?
            }
            Way::Reload { may_resend, .. } => self.engine.revive(self.id, may_resend, self.deadline).await?,
        }
        let begun_by = self.now() + VERDICT_MS;
        let has_arrived = |info: &browser::Tab| {
            info.pending_url.is_none() && (scope::allows(info.address()) || self.now() >= begun_by)
        };
        let is_over = |info: &browser::Tab| has_arrived(info) || self.call.check().is_err();
        let info = self.engine.tab_when(self.id, self.deadline, is_over).await?;
        self.call.check()?;
        if has_arrived(&info) { self.attach().await } else { Err(self.call.timed_out("the navigation")) }
    }

    /// Starts the navigation. Gives Chrome's error, if it has one by the time that it answers.
    async fn set_off(&self, way: Way<'_>) -> Result<Option<String>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Answer {
            error_text: Option<String>,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct History {
            current_index: i64,
            entries: Vec<Entry>,
        }
        #[derive(Deserialize)]
        struct Entry {
            id: i64,
            url: String,
        }
        let (method, params) = match way {
            // A blank page takes the origin of whoever leads to it, and that must not be the extension.
            Way::To(url) if url.starts_with("about:") => (
                "Runtime.evaluate",
                json!({ "expression": format!("location.assign({})", json!(url)), "userGesture": true }),
            ),
            Way::To(url) => ("Page.navigate", json!({ "url": url })),
            Way::Reload { hard, .. } => ("Page.reload", json!({ "ignoreCache": hard })),
            Way::History(step) => {
                let History { current_index, entries } = self.send("Page.getNavigationHistory", json!({})).await?;
                let Some(entry) = usize::try_from(current_index + step).ok().and_then(|index| entries.get(index))
                else {
                    let message = format!("there is no page to go {} to", if step < 0 { "back" } else { "forward" });
                    return Err(Reason::NoHistory.error(message).hint("use `bsk navigate URL`"));
                };
                if !scope::allows(&entry.url) {
                    return Err(scope::refusal(&entry.url));
                }
                ("Page.navigateToHistoryEntry", json!({ "entryId": entry.id }))
            }
        };
        self.check()?;
        {
            let mut page = self.page.borrow_mut();
            let top = page.frames.top.clone();
            page.frames.entry(&top).asked(self.now(), Pending::Requested);
        }
        if matches!(way, Way::Reload { may_resend: false, .. }) {
            self.engine.guard_reload(self.id, Guard::LivePage);
        }
        self.touch();
        Ok(self.send::<Answer>(method, params).await?.error_text)
    }

    fn arrival(&self, reached: Reached) -> Arrival {
        let page = self.page.borrow();
        let status = page.logs.document.status.filter(|status| *status >= 400);
        Arrival { url: None, previous_url: None, final_url: mask::url(&page.url), reached, status, error_text: None }
    }
}

impl Action<'_> {
    async fn go(&self, way: Way<'_>, wait_until: WaitUntil, is_discarded: bool) -> Result<Arrival> {
        let tab = &self.tab;
        let must_escape = is_discarded
            || match tab.attach().await.and_then(|()| tab.check()) {
                Err(error) if error.reason() == Reason::TabCrashed => true,
                Err(error) if is_off_limits(&error) && !matches!(way, Way::Reload { .. }) => true,
                other => other.map(|()| false)?,
            };
        let previous_url = mask::url(&tab.url());
        let reached = if must_escape {
            self.begin();
            tab.escape(way).await?;
            tab.reach(wait_until).await.map(|is_in_time| if is_in_time { wait_until.into() } else { Reached::Timeout })
        } else {
            unless_dialog(self.travel(way, wait_until).await).map(|reached| reached.unwrap_or(Reached::Dialog))
        };
        // Behind a leave-page dialog the reload is still to come.
        if !matches!(reached, Ok(Reached::Dialog | Reached::Timeout)) {
            tab.engine.end_reload_guard(tab.id);
        }
        let is_loaded = tab.clear_site().await?;
        if tab.page.borrow().happenings.iter().any(|each| matches!(each, Happening::ResendStopped)) {
            if matches!(way, Way::Reload { .. }) && !must_escape {
                tab.call.effect.take();
            }
            return Err(resend::refusal());
        }
        let reached = if is_loaded { Reached::Load } else { reached? };
        Ok(match way {
            Way::To(url) => Arrival { url: Some(mask::url(url)), ..tab.arrival(reached) },
            _ => Arrival { previous_url: Some(previous_url), ..tab.arrival(reached) },
        })
    }

    async fn travel(&self, way: Way<'_>, wait_until: WaitUntil) -> Result<Reached> {
        let tab = &self.tab;
        self.begin();
        let (commits, documents) =
            tab.page.borrow().frames.top().map(|top| (top.commits, top.documents)).unwrap_or_default();
        let refused = match tab.set_off(way).await {
            Err(error) if error.code() == Code::Timeout => return Ok(Reached::Timeout),
            Err(error) if error.reason() == Reason::PageChanged => None,
            other => other?,
        };
        let arrived = self.arrive(commits, wait_until).await?;
        let document = tab.page.borrow().logs.document.clone();
        let is_new = tab.page.borrow().frames.top().is_some_and(|top| top.documents != documents);
        let error = refused.or(document.error.filter(|_| is_new || arrived.is_none()));
        match (arrived, error.as_deref()) {
            (Some(reached), None | Some("net::ERR_ABORTED")) => Ok(reached),
            (None, _) if matches!(document.status, Some(204 | 205)) && error.is_some() => Ok(Reached::NoContent),
            (None, None | Some("net::ERR_ABORTED")) => self.why_it_stayed().await,
            (_, Some(NOT_CACHED)) => {
                let message =
                    "this page is the answer to a form, and Chrome can show it only by sending the form again";
                Err(Reason::NavigationFailed.error(message).with("error_text", NOT_CACHED).hint(RESEND_HINT))
            }
            (_, Some(error)) => {
                let status = document.status.map(|status| format!(" (HTTP {status})")).unwrap_or_default();
                let message = format!(
                    "{} failed to load: {}{status}",
                    text::word(&text::clip(&mask::url(&tab.url()), 200)),
                    text::word(error)
                );
                Err(Reason::NavigationFailed
                    .error(message)
                    .with("error_text", error)
                    .hint("check the URL and the network"))
            }
        }
    }

    /// Waits for the navigation that is under way. Gives none if it ends without leaving the page.
    async fn arrive(&self, commits: u64, wait_until: WaitUntil) -> Result<Option<Reached>> {
        let tab = &self.tab;
        let arrive = async {
            let is_in_time = tab.navigation_over().await?;
            if is_in_time && tab.page.borrow().frames.top().is_some_and(|top| top.commits == commits) {
                return Ok(None);
            }
            Ok(Some(if tab.reach(wait_until).await? { wait_until.into() } else { Reached::Timeout }))
        };
        match arrive.await {
            // Some pages throw the debugger off, and some of those take it back.
            Result::<_>::Err(error) if error.reason() == Reason::PageChanged => {
                tab.attach().await?;
                Ok(Some(if tab.reach(wait_until).await? { wait_until.into() } else { Reached::Timeout }))
            }
            other => other,
        }
    }

    async fn why_it_stayed(&self) -> Result<Reached> {
        let explanation = |page: &crate::page::Page| {
            page.happenings.iter().find_map(|each| match each {
                Happening::Download(_) => Some(Ok(Reached::Download)),
                Happening::ResendStopped => Some(Err("the form was not sent again")),
                Happening::Dialog(dialog) if dialog.kind == "beforeunload" => {
                    Some(Err("its leave-page dialog was dismissed"))
                }
                _ => None,
            })
        };
        let explained = self
            .tab
            .until(self.tab.now() + VERDICT_MS, explanation)
            .await?
            .unwrap_or(Err("the navigation was aborted"));
        explained
            .map_err(|why| Reason::NavigationAborted.error(format!("the page stayed: {why}")).hint("observe the page"))
    }

    /// The first line has the URL already.
    async fn report_arrival(&self, arrival: Arrival) -> Result<Navigation> {
        let mut report = self.report(None, arrival).await?;
        if let Some(changes) = report.changes.as_mut().filter(|changes| changes.url.is_some()) {
            changes.url = None;
            changes.errors.retain(|error| !error.starts_with("the page failed to load"));
            changes.notes.retain(|note| !note.starts_with("observe once"));
            report.changes.take_if(|changes| *changes == Default::default());
        }
        Ok(report)
    }
}

async fn go(call: &Call, way: Way<'_>, loading: Loading) -> Result<Navigation> {
    match way {
        Way::To(url) => call.clear(url).await?,
        Way::Reload { .. } => call.clear(&call.place().unwrap_or_default()).await?,
        Way::History(_) => {}
    }
    let mut tab = call.unattached_tab().await?;
    if matches!(way, Way::Reload { may_resend: false, .. }) && tab.page.borrow().is_answer_to_form() {
        return Err(tab
            .check()
            .err()
            .filter(|error| error.reason() == Reason::DialogPending)
            .unwrap_or_else(resend::refusal));
    }
    let is_stuck = tab.is_stuck().await;
    if is_stuck {
        // An extension cannot end a page's script, but it can throw the page away. The tab gets a new id by that.
        let new = tab.engine.chrome::<browser::Tab>("tabs.discard", json!([tab.id])).await?.id;
        tab.engine.decide(|policy, _| policy.tab_replaced(tab.id, new));
        call.scope.update(|scope| Scope { tab: Some(new), ..scope });
        tab = call.unattached_tab().await?;
    }
    let action = Action::new(tab, &loading.flags);
    let wait_until = loading.wait_until.unwrap_or(WaitUntil::Load);
    let arrival = match action.go(way, wait_until, is_stuck).await {
        Err(error) if loading.accepts() && error.detail("error_text").is_some_and(|text| text == NOT_CACHED) => {
            action.go(Way::Reload { hard: false, may_resend: true }, wait_until, false).await?
        }
        other => other?,
    };
    action.report_arrival(arrival).await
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

impl Run for navigate::WaitForNavigation {
    /// A navigation since the last action counts, even one that is over: the action may have waited for it already.
    async fn run(self, call: &Call) -> Result<Navigation> {
        let (tab, wait_until) = (call.tab().await?, self.loading.wait_until.unwrap_or(WaitUntil::Load));
        let (known, previous_url) = (tab.page.borrow().commits_known, mask::url(&tab.url()));
        let has_begun = |page: &crate::page::Page| {
            page.frames.top().filter(|top| top.commits > known || top.stage < Some(wait_until)).map(drop)
        };
        let waited = async { Ok(tab.until(tab.deadline, has_begun).await?.is_some() && tab.reach(wait_until).await?) };
        let reached = unless_dialog(waited.await)?
            .map_or(Reached::Dialog, |in_time| if in_time { wait_until.into() } else { Reached::Timeout });
        let error_text = tab.page.borrow().logs.document.error.clone();
        let arrival = Arrival { previous_url: Some(previous_url), error_text, ..tab.arrival(reached) };
        let mut report = Action::new(tab, &self.loading.flags).report(None, arrival).await?;
        report.changes.take_if(|changes| changes.lines.is_empty());
        Ok(report)
    }
}
