//! The extension's own pages: the view models that they draw, and the intents that they send back.
//!
//! This is the only way to a setting or to a prompt's answer, and nothing from the relay leads here.

mod options;
mod prompt;
mod shot;

use std::{collections::HashMap, rc::Rc};

use bsk_api::{Reason, Result, SessionId, TabId, WindowId, text};
use bsk_policy::{
    Settings, Ticket,
    browser::Tab,
    sites::{Access, Rules},
};
use bsk_wire::PROTOCOL;
use serde::Deserialize;
use serde_json::{Value, json};

pub use self::prompt::Placement;
use crate::{Engine, chrome::parse};

/// How long a page's question "has my view changed?" is held before it is answered with no.
const WATCH_MS: u64 = 20_000;

#[derive(Default)]
pub(crate) struct Ui {
    prompts: HashMap<Ticket, WindowId>,
    badge: Option<String>,
    shot: Option<shot::Shot>,
}

#[derive(Deserialize)]
struct Sender {
    origin: Option<String>,
    tab: Option<Tab>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Page {
    /// With the URL of the tab that it is over.
    Popup(String),
    Prompt(Ticket),
    Options,
}

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
enum Intent {
    /// Asks for a page's view, as soon as it differs from `seen`.
    Watch {
        page: Page,
        seen: Option<Value>,
    },
    Answer {
        ticket: Ticket,
        yes: bool,
        note: String,
    },
    Set {
        change: serde_json::Map<String, Value>,
    },
    /// The way out of settings that cannot be read.
    ResetSettings,
    Pair {
        address: String,
        code: String,
    },
    Unpair,
    SetRule {
        site: Option<String>,
        access: Option<Access>,
    },
    ResetRules,
    ReadActivity,
    ClearActivity,
    Stop {
        session: SessionId,
    },
    Capture {
        tab: TabId,
    },
    CancelCapture,
    ReadCapture {
        start: usize,
    },
}

impl Intent {
    fn is_stored(&self) -> bool {
        matches!(
            self,
            Self::Set { .. } | Self::ResetSettings | Self::SetRule { .. } | Self::ResetRules | Self::ClearActivity
        )
    }
}

impl Engine {
    /// Takes a `runtime.onMessage` message and its sender as JSON. Gives `{ok}` or `{error}` as JSON.
    pub async fn on_message(self: Rc<Self>, message: String, sender: String) -> String {
        let answer = async {
            let sender: Sender = parse("the sender", &sender)?;
            // A content script has its page's origin. A page of ours in an agent's tab could be under the agent's input.
            let is_persons = sender.tab.is_none_or(|tab| self.policy().holder(tab.id).is_none());
            if sender.origin.as_ref() != Some(&self.about.origin) || !is_persons {
                return Err(Reason::NotThePerson.error("this page is in a tab that an agent controls"));
            }
            self.obey(parse("the message", &message)?).await
        };
        answer
            .await
            .map_or_else(|error| json!({ "error": error.message() }), |answer| json!({ "ok": answer }))
            .to_string()
    }

    async fn obey(self: &Rc<Self>, intent: Intent) -> Result<Value> {
        let _turn = if intent.is_stored() { Some(self.storing.lock().await) } else { None };
        match intent {
            Intent::Watch { page, seen } => {
                if matches!(page, Page::Popup(_)) && (seen.is_none() || self.store.borrow().settings_error.is_some()) {
                    self.read_settings().await;
                }
                if self.policy().rules().is_none() {
                    self.read_rules().await;
                }
                let view = || match &page {
                    Page::Popup(url) => self.popup_view(url),
                    Page::Prompt(ticket) => self.prompt_view(*ticket),
                    Page::Options => self.options_view(),
                };
                let changed =
                    self.until(self.now() + WATCH_MS, || Some(view()).filter(|view| Some(view) != seen.as_ref())).await;
                return Ok(changed.unwrap_or_else(view));
            }
            Intent::Answer { ticket, yes, note } => {
                self.decide(|policy, now| policy.answer(now, ticket, yes, text::clip(note.trim(), 2000).into()))
            }
            Intent::Set { change } => {
                self.read_settings().await;
                if let Some(unreadable) = self.store.borrow().settings_error.clone() {
                    return Err(Reason::SettingsUnreadable.error(unreadable));
                }
                let mut settings = json!(self.policy().settings());
                change.into_iter().for_each(|(key, value)| settings[key] = value);
                let mut settings: Settings = parse("the settings", &settings.to_string())?;
                settings.label = text::squash(&settings.label).chars().take(40).collect();
                self.write_settings(&settings).await?;
            }
            Intent::ResetSettings => self.write_settings(&Settings::default()).await?,
            Intent::Pair { address, code } => self.pair(&address, &code).await?,
            Intent::SetRule { site, access } => self.set_rule(site.as_deref(), access).await?,
            Intent::ResetRules => self.write_rules(&Rules::default()).await?,
            Intent::ReadActivity => return Ok(json!(self.activity_entries())),
            Intent::ClearActivity => self.clear_activity().await?,
            Intent::Unpair => self.keep_relay(None).await?,
            Intent::Stop { session } => self.decide(|policy, now| policy.abort(now, session)),
            Intent::Capture { tab } => self.start_shot(tab)?,
            Intent::CancelCapture => self.cancel_shot(),
            Intent::ReadCapture { start } => return self.read_shot(start),
        }
        Ok(Value::Null)
    }

    fn popup_view(&self, url: &str) -> Value {
        let (policy, store) = (self.policy(), self.store.borrow());
        let session = |session: &bsk_policy::Session| {
            let loans: Vec<_> =
                session.loan_names().map(|(title, site)| json!({ "title": title, "site": site })).collect();
            let is_asking = policy.requests().any(|(_, request)| request.session == session.id);
            let (name, tabs) =
                (&session.options.name, session.tab_ids().filter(|tab| session.curtain != Some(*tab)).count());
            json!({ "id": session.id, "name": name, "tabs": tabs, "loans": loans, "asking": is_asking, "read_only": session.options.read_only })
        };
        json!({
            "connection": self.link.borrow().status,
            "relay": store.relay.as_ref().map(|relay| &relay.address),
            "settings": policy.settings(),
            "settings_error": store.settings_error,
            "site": self.site_view(url),
            "rules_unreadable": policy.rules().is_none(),
            "browser_id": store.browser_id,
            "version": self.about.extension_version,
            "protocol": PROTOCOL,
            "sessions": policy.sessions().filter(|session| session.ending.is_none()).map(session).collect::<Vec<_>>(),
            "capture": self.ui.borrow().shot.as_ref().map(shot::Shot::view),
        })
    }

    /// Without `ask` once the request is over.
    fn prompt_view(&self, ticket: Ticket) -> Value {
        let policy = self.policy();
        let Some((_, request)) = policy.requests().find(|(own, _)| *own == ticket) else { return json!({}) };
        let name = policy.session(request.session).ok().and_then(|session| session.options.name.clone());
        json!({ "ask": request.ask, "session": request.session, "name": name, "deadline": request.deadline })
    }
}
