//! The extension's own pages: the intents that they send, and the views that they get back.
//!
//! This is the only way to a setting or to a prompt's answer, and nothing from the daemon leads here.

macro_rules! views {
    ($($name:ident { $($(#[$meta:meta])* $field:ident: $type:ty),* })*) => {$(
        #[derive(Serialize)]
        pub struct $name { $($(#[$meta])* $field: $type),* }
    )*};
}

mod capture;
mod pointing;
mod views;
mod work;

use std::rc::Rc;

use bsk_api::{Reason, Result, SessionId, TabId, text};
use bsk_driver::{MenuItem, Words, parse};
use bsk_policy::{
    Ask, Pause, Scope, Settings, Ticket,
    browser::{Tab, Window},
    sites::{self, Access, MAX_SITES, Rules},
};
use futures_util::lock::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::capture::Capture;
use self::{pointing::Pointing, views::Screen};
use super::{link::Link, pairing::refusal};
use crate::{
    page::vault::Slot,
    runtime::{Runtime, timings},
    session::Services,
};

const MAX_NOTE_CHARS: usize = 2000;
const MAX_REMEMBERED: usize = 100;

pub struct Screens {
    services: Rc<Services>,
    link: Rc<Link>,
    pub capture: Rc<Capture>,
    pub pointing: Rc<Pointing>,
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
        #[serde(flatten)]
        answer: bsk_policy::Answer,
    },
    ForgetScope {
        scope: Scope,
    },
    ForgetSecret {
        slot: Slot,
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
    /// With `readable`, for the page and not for a file.
    ReadActivity {
        #[serde(default)]
        readable: bool,
    },
    ClearActivity,
    Stop {
        session: SessionId,
    },
    Pause {
        session: SessionId,
    },
    TakeOver {
        session: SessionId,
    },
    Resume {
        session: SessionId,
        note: String,
    },
    /// Brings a tab and its window forward.
    Show {
        tab: TabId,
    },
    /// Asks for a picture of a session's current tab.
    Picture {
        session: SessionId,
    },
    Offer {
        tab: TabId,
    },
    WithdrawOffer {
        tab: TabId,
    },
    Point {
        tab: TabId,
    },
    SendPoint {
        note: String,
    },
    Capture {
        tab: TabId,
    },
    CancelCapture,
    ReadCapture {
        number: u64,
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

fn tidy(note: &str) -> String {
    text::clip(note.trim(), MAX_NOTE_CHARS).into()
}

async fn offer(Services { runtime, .. }: &Services, tab: TabId) -> Result<()> {
    let tab = runtime.tabs.get(tab).await?;
    runtime.decide(|policy, now| policy.offer(now, &tab, None))
}

/// Brings a tab and its window forward.
async fn show(Runtime { tabs, .. }: &Runtime, tab: TabId) -> Result<Window> {
    tabs.set_focused(tabs.activate(tab).await?.window_id, true).await
}

impl Screens {
    pub fn new(services: Rc<Services>, link: Rc<Link>, capture: Rc<Capture>) -> Screens {
        Screens {
            pointing: Rc::new(Pointing::new(services.clone())),
            services,
            link,
            capture,
            storing: Mutex::default(),
        }
    }

    /// A menu has no place for an answer, so that comes as a notification.
    pub fn on_menu(&self, item: MenuItem, tab: TabId) {
        let (services, pointing) = (self.services.clone(), self.pointing.clone());
        self.services.runtime.spawn(async move {
            let outcome = match item {
                MenuItem::LendTab => offer(&services, tab).await.map(|()| Some("offerMade")),
                MenuItem::PointAt => pointing.begin(tab).await.map(|()| None),
            };
            let words = outcome.unwrap_or_else(|error| match error.reason() {
                Reason::SiteBlocked => Some("error_site_blocked"),
                Reason::TabInUse => Some("error_tab_in_use"),
                Reason::StoppedByUser => Some("error_stopped_by_user"),
                _ => Some("error_restricted_tab_url"),
            });
            if let Some(words) = words {
                let heading = if item == MenuItem::LendTab { "lendTab" } else { "pointAt" };
                services.runtime.extension.notify("menu".into(), heading, Words::Key(words)).await;
            }
        });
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
        let Services { runtime, settings, site_rules, activity, pages, .. } = &*self.services;
        let current_tab = |session| runtime.policy().tab_for(session, None);
        // The screens have words for each of these.
        let by_reason = |error: bsk_api::Error| refusal(error.reason());
        let is_stored = matches!(intent, Set { .. } | ResetSettings | SetRule { .. } | ResetRules | ClearActivity);
        let _turn = if is_stored { Some(self.storing.lock().await) } else { None };
        match intent {
            Intent::Watch { page, seen } => return Ok(self.watch(&page, seen).await),
            Intent::ReadActivity { readable: false } => return Ok(to_json(activity.entries())),
            Intent::ReadActivity { readable: true } => {
                return Ok(to_json(Vec::from_iter(activity.entries().into_iter().map(work::readable))));
            }
            Intent::ReadCapture { number, start } => return self.capture.read(number, start).map(to_json),
            Intent::Picture { session } => return Ok(to_json(pages.picture(current_tab(session)?).await)),
            Intent::Answer { ticket, answer } => self.take_answer(ticket, answer).await?,
            Intent::ForgetScope { scope } => self.change_scopes(|all| all.retain(|own| *own != scope)).await?,
            Intent::ForgetSecret { slot } => {
                let sessions = Vec::from_iter(runtime.policy().sessions().map(|session| session.id));
                pages.change_vault(|vault| vault.forget(&slot, &sessions))
            }
            Intent::Pause { session } => runtime.decide(|policy, _| policy.pause(session, Pause::Button)),
            Intent::TakeOver { session } => {
                runtime.decide(|policy, _| policy.pause(session, Pause::TakeOver));
                show(runtime, current_tab(session)?).await.map(drop)?
            }
            Intent::Resume { session, note } => runtime.decide(|policy, now| policy.resume(now, session, tidy(&note))),
            Intent::Show { tab } => {
                runtime.decide(|policy, _| policy.attend(tab));
                show(runtime, tab).await.map(drop)?
            }
            Intent::Offer { tab } => offer(&self.services, tab).await.map_err(by_reason)?,
            Intent::WithdrawOffer { tab } => runtime.decide(|policy, _| policy.withdraw_offer(tab)),
            Intent::Point { tab } => self.pointing.begin(tab).await.map_err(by_reason)?,
            Intent::SendPoint { note } => self.pointing.send(tidy(&note)).await.map_err(by_reason)?,
            Set { change } => self.change_settings(change).await?,
            ResetSettings => settings.write(&Settings::default()).await?,
            SetRule { site, access } => self.set_rule(site.as_deref(), access).await?,
            ResetRules => site_rules.write(Rules::default()).await?,
            ClearActivity => activity.clear().await?,
            Intent::Pair { address, code } => self.link.pair(&address, &code).await?,
            Intent::Unpair => self.link.keep(None).await?,
            Intent::Stop { session } => runtime.decide(|policy, now| policy.abort(now, session)),
            Intent::Capture { tab } => self.capture.start(tab).await?,
            Intent::CancelCapture => self.capture.cancel(None),
        }
        // What the person has seen obeyed must outlast the worker.
        let _ = runtime.save_policy().await;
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

    async fn take_answer(&self, ticket: Ticket, mut answer: bsk_policy::Answer) -> Result<()> {
        let runtime = &self.services.runtime;
        let is_secret = runtime
            .policy()
            .requests()
            .any(|(own, request)| own == ticket && matches!(request.ask, Ask::Secret { .. }));
        if !is_secret {
            answer.note = tidy(&answer.note);
        }
        let Some(scope) = runtime.decide(|policy, now| policy.answer(now, ticket, answer)) else { return Ok(()) };
        self.change_scopes(|all| {
            all.retain(|own| !scope.includes(own));
            all.push(scope);
            all.drain(..all.len().saturating_sub(MAX_REMEMBERED));
        })
        .await
    }

    async fn change_scopes(&self, change: impl FnOnce(&mut Vec<Scope>)) -> Result<()> {
        let _turn = self.storing.lock().await;
        let mut scopes = self.services.runtime.policy().settings().remembered_scopes.clone();
        change(&mut scopes);
        self.change_settings(Map::from_iter([("remembered_scopes".into(), to_json(scopes))])).await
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
