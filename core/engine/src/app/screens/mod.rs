//! The extension's own pages: the intents that they send, and the views that they get back.
//!
//! This is the only way to a setting or to a prompt's answer, and nothing from the daemon leads here.

mod capture;
mod views;

use std::rc::Rc;

use bsk_api::{Reason, Result, SessionId, TabId, text};
use bsk_driver::parse;
use bsk_policy::{
    Settings, Ticket,
    browser::Tab,
    sites::{self, Access, MAX_SITES, Rules},
};
use futures_util::lock::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::capture::Capture;
use self::views::Screen;
use super::{link::Link, pairing::refusal};
use crate::{runtime::timings, session::Services};

pub struct Screens {
    services: Rc<Services>,
    link: Rc<Link>,
    pub capture: Rc<Capture>,
    /// Held while a change of the person's is stored, since the next one starts from its result.
    storing: Mutex<()>,
}

#[derive(Deserialize)]
struct Sender {
    origin: Option<String>,
    tab: Option<Tab>,
}

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
enum Intent {
    /// Asks for a screen's view, as soon as it differs from `seen`.
    Watch {
        page: Screen,
        seen: Option<Value>,
    },
    Answer {
        ticket: Ticket,
        yes: bool,
        note: String,
    },
    Set {
        change: Map<String, Value>,
    },
    /// The way out of settings that cannot be read.
    ResetSettings,
    Pair {
        address: String,
        code: String,
    },
    Unpair,
    /// Without a site, it sets the default. Without an access, it removes the site's rule.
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

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Answer {
    Ok(Value),
    Error(String),
}

fn to_json(value: impl Serialize) -> Value {
    serde_json::to_value(value).unwrap_or_default()
}

impl Screens {
    pub fn new(services: Rc<Services>, link: Rc<Link>, capture: Rc<Capture>) -> Screens {
        Screens { services, link, capture, storing: Mutex::default() }
    }

    pub async fn answer(&self, message: &str, sender: &str) -> String {
        let runtime = &self.services.runtime;
        let answer = async {
            let sender: Sender = parse("the sender", sender)?;
            // A content script has its page's origin. A page of ours in an agent's tab could be under the agent's input.
            let is_persons = sender.tab.is_none_or(|tab| runtime.policy().holder(tab.id).is_none());
            if sender.origin.as_ref() != Some(&runtime.about.origin) || !is_persons {
                return Err(Reason::NotThePerson.error("this page is in a tab that an agent controls"));
            }
            self.obey(parse("the message", message)?).await
        };
        let answer = answer.await.map_or_else(|error| Answer::Error(error.to_string()), Answer::Ok);
        serde_json::to_string(&answer).unwrap_or_default()
    }

    async fn obey(&self, intent: Intent) -> Result<Value> {
        use Intent::{ClearActivity, ResetRules, ResetSettings, Set, SetRule};
        let Services { runtime, settings, site_rules, activity, .. } = &*self.services;
        let is_stored = matches!(intent, Set { .. } | ResetSettings | SetRule { .. } | ResetRules | ClearActivity);
        let _turn = if is_stored { Some(self.storing.lock().await) } else { None };
        match intent {
            Intent::Watch { page, seen } => return Ok(self.watch(&page, seen).await),
            Intent::ReadActivity => return Ok(to_json(activity.entries())),
            Intent::ReadCapture { start } => return self.capture.read(start).map(to_json),
            Intent::Answer { ticket, yes, note } => {
                runtime.decide(|policy, now| policy.answer(now, ticket, yes, text::clip(note.trim(), 2000).into()))
            }
            Set { change } => self.change_settings(change).await?,
            ResetSettings => settings.write(&Settings::default()).await?,
            SetRule { site, access } => self.set_rule(site.as_deref(), access).await?,
            ResetRules => site_rules.write(Rules::default()).await?,
            ClearActivity => activity.clear().await?,
            Intent::Pair { address, code } => self.link.pair(&address, &code).await?,
            Intent::Unpair => self.link.keep(None).await?,
            Intent::Stop { session } => runtime.decide(|policy, now| policy.abort(now, session)),
            Intent::Capture { tab } => self.capture.start(tab)?,
            Intent::CancelCapture => self.capture.cancel(None),
        }
        Ok(Value::Null)
    }

    async fn watch(&self, screen: &Screen, seen: Option<Value>) -> Value {
        let Services { runtime, settings, site_rules, .. } = &*self.services;
        if matches!(screen, Screen::Popup(_)) && (seen.is_none() || settings.error.read().is_some()) {
            settings.read().await;
        }
        site_rules.read_if_unreadable().await;
        runtime.wait(timings::VIEW_WATCH, || Some(screen.view(self)) != seen).await;
        screen.view(self)
    }

    async fn change_settings(&self, change: Map<String, Value>) -> Result<()> {
        let stored = &self.services.settings;
        stored.read().await;
        if let Some(unreadable) = stored.error.get() {
            return Err(Reason::SettingsUnreadable.error(unreadable));
        }
        let mut settings = to_json(self.services.runtime.policy().settings());
        change.into_iter().for_each(|(key, value)| settings[key] = value);
        let settings: Settings = parse("the settings", &settings.to_string())?;
        stored.write(&Settings { label: text::squash(&settings.label).chars().take(40).collect(), ..settings }).await
    }

    async fn set_rule(&self, typed: Option<&str>, access: Option<Access>) -> Result<()> {
        let mut rules =
            self.services.runtime.policy().rules().cloned().ok_or_else(|| refusal(Reason::RulesUnreadable))?;
        match typed {
            Some(typed) => rules.set(sites::typed_host(typed).ok_or_else(|| refusal(Reason::BadSite))?, access),
            None => rules.default = access.unwrap_or_default(),
        }
        if rules.sites.len() > MAX_SITES {
            return Err(refusal(Reason::TooManySites));
        }
        self.services.site_rules.write(rules.normalised()).await
    }
}
