use bsk_api::{
    Error, Result, Target,
    navigate::{self, State, Waited},
    text,
};

use crate::{
    call::Call,
    dispatch::Run,
    locate::label,
    observe::{Survey, facts::flag},
    tab::Tab,
};

const POLL_MS: u64 = 200;

/// Whether the pattern is found in the URL, with `*` for any stretch.
fn url_has(url: &str, pattern: &str) -> bool {
    pattern.split('*').try_fold(url, |rest, part| rest.split_once(part).map(|(_, rest)| rest)).is_some()
}

/// The first thing asked for that does not hold.
async fn unmet(wait: &navigate::Wait, tab: &Tab<'_>, target: Option<&Target>) -> Result<Option<String>> {
    if let Some(pattern) = wait.url.as_ref().filter(|pattern| !url_has(&tab.url(), pattern)) {
        return Ok(Some(format!("a URL with {}", text::quote(pattern))));
    }
    if let Some(target) = target {
        let (state, found) = (wait.state.unwrap_or(State::Visible), tab.find(target).await?);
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
    let doc = tab.survey(Survey::default()).await?;
    let roots = || doc.docs().into_iter().filter_map(|doc| doc.root());
    let editors = roots().flat_map(|root| root.subtree()).filter(|node| node.has(flag::EDITABLE) && node.is_seen());
    let texts: Vec<_> =
        roots().map(|root| root.text()).chain(editors.filter_map(|node| Some(text::squash(&node.value()?)))).collect();
    let is_shown = |wanted: &str| texts.iter().any(|all| all.contains(&text::squash(wanted)));
    let missing =
        wait.text.as_ref().filter(|wanted| !is_shown(wanted)).map(|wanted| format!("the text {}", text::quote(wanted)));
    Ok(missing.or(wait
        .text_gone
        .as_ref()
        .filter(|wanted| is_shown(wanted))
        .map(|wanted| format!("the text {} to go", text::quote(wanted)))))
}

impl Run for navigate::Wait {
    async fn run(self, call: &Call) -> Result<Waited> {
        let target = self.on.optional()?;
        if target.is_none()
            && (self.state.is_some() || [&self.text, &self.text_gone, &self.url].iter().all(|asked| asked.is_none()))
        {
            return Err(Error::invalid("there is nothing to wait for", "give a target, --text, --text-gone or --url"));
        }
        let tab = call.tab().await?;
        let start = tab.now();
        loop {
            let look = tab.at_least(1000);
            let Some(unmet) = look.steadily(async || unmet(&self, &look, target.as_ref()).await).await? else {
                return Ok(Waited { tab_id: tab.id, waited_ms: tab.now().saturating_sub(start) });
            };
            if tab.now() >= tab.deadline {
                return Err(call.timed_out(&unmet));
            }
            tab.next_change(POLL_MS).await?;
        }
    }
}
