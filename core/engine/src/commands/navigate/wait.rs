//! `wait` and `wait-for-navigation`.

use bsk_api::{
    Error, Result, Target,
    navigate::{self, Arrival, Navigation, Reached, State, WaitUntil, Waited},
    text::{quote, squash},
};
use bsk_dom::{mask, search::shown_texts};
use bsk_driver::NEVER;

use super::trip::{arrival, reach};
use crate::{
    action::{
        Action,
        resolve::{find, label},
    },
    commands::Run,
    page::{Tab, survey::Survey, unless_dialog},
    runtime::timings,
    session::Call,
};

/// Whether the pattern is found in the URL, with `*` for any stretch.
fn url_has(url: &str, pattern: &str) -> bool {
    pattern.split('*').try_fold(url, |rest, part| rest.split_once(part).map(|(_, rest)| rest)).is_some()
}

/// The first thing asked for that does not hold.
async fn unmet(wait: &navigate::Wait, tab: &Tab, target: Option<&Target>) -> Result<Option<String>> {
    if let Some(pattern) = wait.url.as_ref().filter(|pattern| !url_has(&tab.page.url(), pattern)) {
        return Ok(Some(format!("a URL with {}", quote(pattern))));
    }
    if let Some(target) = target {
        let (state, found) = (wait.state.unwrap_or(State::Visible), find(tab, target, None).await?);
        let holds = match state {
            State::Visible => found.visible > 0,
            State::Hidden => found.visible == 0,
            State::Attached => found.total > 0,
            State::Detached => found.total == 0,
        };
        if !holds {
            return Ok(Some(format!("{} to be {state}", label(target))));
        }
    }
    if wait.text.is_none() && wait.text_gone.is_none() {
        return Ok(None);
    }
    let texts = shown_texts(&Survey::for_text().take(tab).await?);
    let is_shown = |wanted: &str| texts.iter().any(|all| all.contains(&squash(wanted)));
    Ok(match (&wait.text, &wait.text_gone) {
        (Some(wanted), _) if !is_shown(wanted) => Some(format!("the text {}", quote(wanted))),
        (_, Some(unwanted)) if is_shown(unwanted) => Some(format!("the text {} to go", quote(unwanted))),
        _ => None,
    })
}

impl Run for navigate::Wait {
    async fn run(self, call: &Call) -> Result<Waited> {
        let target = self.on.optional()?;
        if target.is_none() && (self.state.is_some() || [&self.text, &self.text_gone, &self.url] == [&None; 3]) {
            return Err(Error::invalid("there is nothing to wait for", "give a target, --text, --text-gone or --url"));
        }
        let tab = call.tab().await?;
        let start = tab.now();
        loop {
            let look = tab.at_least(timings::LAST_LOOK);
            let Some(unmet) = look.in_one_document(async || unmet(&self, &look, target.as_ref()).await).await? else {
                return Ok(Waited { tab_id: tab.id, waited_ms: tab.now() - start });
            };
            if tab.progress.left() == 0 {
                return Err(tab.progress.timed_out(&unmet));
            }
            tab.next_change(&unmet, timings::SLOW_POLL).await?;
        }
    }
}

impl Run for navigate::WaitForNavigation {
    /// A navigation since the last action counts, even one that is over: the action may have waited for it already.
    async fn run(self, call: &Call) -> Result<Navigation> {
        let (tab, stage) = (call.tab().await?, self.loading.wait_until.unwrap_or(WaitUntil::Load));
        let (known, previous_url) = (tab.page.acting.read().commits_known, Some(mask::url(&tab.page.url())));
        let has_begun =
            || tab.page.frames.read().top().is_some_and(|top| top.commits > known || top.stage < Some(stage));
        let waited = async {
            if tab.until("a navigation to begin", NEVER, has_begun).await? {
                reach(&tab, stage).await
            } else {
                Ok(Reached::Timeout)
            }
        };
        let reached = unless_dialog(waited.await)?.unwrap_or(Reached::Dialog);
        let error_text = tab.page.requests.read().document.error.clone().map(|error| error.text);
        let arrival = Arrival { previous_url, error_text, ..arrival(&tab, reached) };
        let mut report = Action::new(call, tab, &self.loading.flags).report(None, arrival).await?;
        report.changes.take_if(|changes| changes.lines.is_empty());
        Ok(report)
    }
}
