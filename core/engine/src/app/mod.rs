//! The one owner of everything: it starts the parts, and hands each event to the one that it is for.

mod dispatch;
mod link;
mod pairing;
mod screens;

use std::rc::Rc;

use bsk_driver::{Driver, Event, PageEvent};

use self::{link::Link, screens::Screens};
use crate::session::Services;

pub struct Engine {
    services: Rc<Services>,
    link: Rc<Link>,
    screens: Screens,
}

impl Engine {
    /// Restores what was saved and starts looking for the daemon. Events must be held back until this is done.
    pub async fn start(driver: Driver) -> Engine {
        let services = Services::start(&driver).await;
        let capture = Rc::new(screens::Capture::new(services.clone()));
        let link = Link::start(services.clone(), driver.socket, capture.clone()).await;
        Engine { screens: Screens::new(services.clone(), link.clone(), capture), services, link }
    }

    /// Takes a message from one of the extension's pages and its sender as JSON. Gives `{ok}` or `{error}` as JSON.
    pub async fn on_message(&self, message: &str, sender: &str) -> String {
        self.screens.answer(message, sender).await
    }

    pub fn on_event(&self, event: Event) {
        let Services { runtime, pages, states, site_rules, prompts, .. } = &*self.services;
        let holder = |tab| runtime.policy().holder(tab).map(|session| session.id);
        match event {
            Event::Socket(event) => self.link.on_socket(event),
            Event::Page(tab, PageEvent::Fields(fields)) => {
                holder(tab).into_iter().for_each(|id| states.learn_secrets(id, &fields))
            }
            Event::Page(tab, PageEvent::Pressed(press)) if !pages.is_persons_press(tab, &press) => {}
            Event::Page(tab, PageEvent::Pressed(_)) | Event::TabTouched(tab) => self.services.on_tab_touched(tab),
            Event::Page(tab, PageEvent::Held(held)) => self.services.on_held(tab, *held),
            // A part of a secret would not be recognised where it is pasted.
            Event::Page(tab, PageEvent::Copied(_)) if pages.find(tab).is_some_and(|page| page.notes.read().sealed) => {}
            Event::Page(tab, event) => {
                if let (PageEvent::Copied(content), Some(session)) = (&event, holder(tab)) {
                    states.get(session).clipboard.replace(content.clone());
                }
                pages.on_event(tab, event)
            }
            Event::TabStayed { tab, url } => pages.on_tab_stayed(tab, url),
            Event::ControlCancelled(tab) => {
                pages.find(tab).inspect(|page| pages.on_detached(page));
                holder(tab).inspect(|session| runtime.decide(|policy, now| policy.abort(now, *session)));
                self.screens.capture.cancel(Some(tab));
            }
            Event::TabClosed { tab, with_its_window } => {
                self.screens.capture.on_tab_closed(tab);
                pages.on_tab_closed(tab);
                let by_agent = pages.find(tab).is_some_and(|page| page.may_be_driven(runtime.now()));
                runtime.decide(|policy, _| policy.tab_closed(tab, with_its_window, by_agent));
            }
            Event::TabReplaced { old, new } => runtime.decide(|policy, _| policy.tab_replaced(old, new)),
            Event::TabNavigated { tab, url } => {
                pages.on_tab_navigated(tab, &url);
                site_rules.on_moved(tab, false);
                let is_lent =
                    runtime.policy().holder(tab).is_some_and(|session| session.loans().any(|loan| loan == tab));
                if is_lent || runtime.policy().offers().any(|(offered, _)| offered == tab) {
                    runtime.decide(|policy, _| policy.tab_navigated(tab, &url));
                }
            }
            Event::TabChangedWindow => runtime.replan.set(true),
            Event::TabOpened { source, tab, url } => {
                if let Some(session) = holder(source) {
                    site_rules.on_spawned(tab, session);
                    pages.on_tab_opened(source, tab, url);
                }
            }
            Event::TabBlocked { tab, url } => self.services.on_tab_blocked(tab, url),
            Event::WindowClosed(window) => {
                prompts.on_window_closed(window);
                self.screens.pointing.on_window_closed(window);
            }
            Event::MenuChosen(item, tab) => self.screens.on_menu(item, tab),
            Event::NotificationClicked(id) => prompts.on_notification_clicked(&id),
            Event::Stored { key, json } if key == "rules" => site_rules.on_stored(json.as_deref()),
            Event::Stored { key, .. } if key == "settings" => {
                let services = self.services.clone();
                runtime.spawn(async move { services.settings.read().await });
            }
            Event::Stored { .. } => {}
        }
    }
}
