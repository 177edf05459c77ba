//! The driver for Chrome, Edge and other Chromium browsers, on the extension API and the DevTools protocol.

mod attach;
mod blocked;
mod cdp;
mod chrome;
mod console;
mod emulation;
mod errors;
mod events;
mod extension;
mod hooks;
mod input;
mod interception;
mod listeners;
mod models;
mod network;
mod page;
mod page_tools;
mod pdf;
mod probe;
mod spool;
mod tabs;
mod target;
mod translate;

use std::rc::Rc;

use bsk_driver::{About, Clock, Driver, Event, Socket};

pub use crate::chrome::Host;
use crate::{chrome::Chrome, extension::ChromeExtension, target::Targets};

pub struct Chromium {
    chrome: Rc<Chrome>,
    targets: Rc<Targets>,
}

impl Chromium {
    pub fn new(host: Rc<dyn Host>, clock: Rc<dyn Clock>, about: About) -> Chromium {
        let chrome = Rc::new(Chrome::new(host, clock, about));
        Chromium { targets: Rc::new(Targets::new(chrome.clone())), chrome }
    }

    pub fn driver(&self, socket: Rc<dyn Socket>) -> Driver {
        Driver {
            about: self.chrome.about.clone(),
            clock: self.chrome.clock.clone(),
            socket,
            extension: Rc::new(ChromeExtension::new(self.chrome.clone())),
            tabs: Rc::new(tabs::ChromeTabs(self.chrome.clone())),
            pages: self.targets.clone(),
            pdf_reader: Rc::new(pdf::OffscreenReader(self.chrome.clone())),
            spool: Rc::new(spool::CacheSpool(self.chrome.clone())),
        }
    }

    /// Sets where the events go.
    pub fn listen(&self, listener: impl Fn(Event) + 'static) {
        let _ = self.chrome.listener.set(Box::new(listener));
    }

    /// `name` is like `tabs.onRemoved`, and `arguments` is the JSON array that its listener got.
    pub fn on_event(&self, name: &str, arguments: &str) {
        if let Err(error) = events::handle(&self.chrome, &self.targets, name, &bsk_driver::well_formed(arguments)) {
            log::debug!("ignored {name}: {error}");
        }
    }
}
