//! Applying the person's settings.

use bsk_api::session::{Confirmation, HelpSwitch, Interaction};

use super::Policy;
use crate::{Ask, Ending, Settings, Verdict};

impl Policy {
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn interaction(&self) -> Interaction {
        Interaction {
            borrow_confirmation: if self.settings.confirm_borrow { Confirmation::Always } else { Confirmation::Never },
            request_help: if self.settings.allow_help { HelpSwitch::Enabled } else { HelpSwitch::Disabled },
        }
    }

    /// Takes the settings as they are saved, and applies them to what is waiting.
    pub fn set_settings(&mut self, now: u64, settings: Settings) {
        self.settings = settings;
        self.tick(now);
        if !self.settings.connect {
            self.end_all(Ending::Disconnected);
        }
        let Settings { confirm_borrow, allow_help, .. } = self.settings;
        self.decide(|request| match request.ask {
            Ask::Borrow { tab, .. } if !confirm_borrow => Some(Verdict::Allowed(tab)),
            Ask::Help { .. } | Ask::Record { .. } | Ask::Secret { .. } if !allow_help => Some(Verdict::Disabled),
            _ => None,
        });
    }
}
