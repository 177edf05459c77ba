//! The secrets that the person has given for `fill --secret`, and what keeps them from the agent once they are in a page.

use bsk_api::{Error, Reason, Result, SessionId, act::Button};
use bsk_dom::mask::{self, Secrets};
use bsk_driver::{
    Area, Input, Mouse,
    probe::{Exposure, SeekSecrets},
};
use bsk_policy::{scope::owner_of, sites::host_of};
use serde::{Deserialize, Serialize};

use super::{Pages, Tab};

/// It outlasts the worker, and is never on disk.
#[derive(Default, Serialize, Deserialize)]
pub struct Vault {
    entries: Vec<Entry>,
    pub masks: Secrets,
}

/// What a secret is bound to.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Slot {
    pub origin: String,
    /// In lower case.
    pub name: String,
    pub is_password: bool,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    slot: Slot,
    value: String,
    /// One that is not kept is never filled again, and is only looked out for until this session ends.
    only_for: Option<SessionId>,
}

impl Vault {
    fn kept(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.only_for.is_none())
    }

    pub fn value(&self, slot: &Slot) -> Option<String> {
        self.kept().rfind(|entry| entry.slot == *slot).map(|entry| entry.value.clone())
    }

    /// Another origin for which a secret of this name is kept.
    pub fn elsewhere(&self, slot: &Slot) -> Option<String> {
        let mut slots = self.kept().map(|entry| &entry.slot);
        slots.rfind(|own| own.name == slot.name && own.origin != slot.origin).map(|own| own.origin.clone())
    }

    pub fn kept_slots(&self) -> Vec<Slot> {
        self.kept().map(|entry| entry.slot.clone()).collect()
    }

    pub fn add(&mut self, slot: Slot, value: String, only_for: Option<SessionId>) {
        self.masks.add("", &value);
        self.entries.push(Entry { slot, value, only_for });
    }

    /// A page may still hold it, so it is looked out for while that session lasts.
    pub fn forget(&mut self, slot: &Slot, sessions: &[SessionId]) {
        for Entry { slot, value, .. } in
            Vec::from_iter(self.entries.extract_if(.., |own| own.slot == *slot && own.only_for.is_none()))
        {
            self.entries.extend(sessions.iter().map(|id| Entry {
                slot: slot.clone(),
                value: value.clone(),
                only_for: Some(*id),
            }));
        }
        self.renew_masks();
    }

    fn renew_masks(&mut self) {
        self.masks = Secrets::default();
        self.entries.iter().for_each(|entry| _ = self.masks.add("", &entry.value));
    }

    /// A sign-in often leads to another host of the same owner.
    fn values_near(&self, origin: &str) -> Vec<String> {
        let owner = |origin| host_of(origin).map(|host| owner_of(&host).to_string());
        let near = self.entries.iter().filter(|entry| owner(&entry.slot.origin) == owner(origin));
        near.map(|entry| entry.value.clone()).collect()
    }
}

impl Pages {
    pub fn change_vault(&self, change: impl FnOnce(&mut Vault)) {
        change(&mut self.vault.write());
        drop(self.runtime.store(Area::Memory, "vault", &*self.vault.read()));
    }

    pub fn forget_spent_secrets(&self) {
        let is_spent =
            |entry: &Entry| entry.only_for.is_some_and(|id| self.runtime.policy().sessions().all(|own| own.id != id));
        if self.vault.read().entries.iter().any(is_spent) {
            self.change_vault(|vault| {
                vault.entries.retain(|entry| !is_spent(entry));
                vault.renew_masks();
            });
        }
    }
}

pub fn secret_in_page(what: &str, hint: &str) -> Error {
    Reason::SecretInPage.error(format!("this page has a secret of the person's, so {what}")).hint(hint)
}

impl Tab {
    /// Where the person's secrets are in the tab's documents. Only a document of their own site is told of them.
    pub async fn exposure(&self) -> Result<Exposure> {
        let mut all = Exposure::default();
        let frames =
            if self.pages.vault.read().entries.is_empty() { Vec::new() } else { self.page.frames.read().loaded() };
        for frame in frames {
            let values = self.pages.vault.read().values_near(&self.knows(|page| page.origin(&frame)));
            if values.is_empty() {
                continue;
            }
            let distinct = values.iter().filter(|value| mask::is_distinct(value)).cloned().collect();
            let own = self.ask(&self.document(&frame).await?, SeekSecrets { values, distinct }).await?;
            let focused = if own.is_focused { own } else { all };
            all = Exposure { is_held: all.is_held || own.is_held, is_shown: all.is_shown || own.is_shown, ..focused };
        }
        Ok(all)
    }

    /// A secret that was edited or moved in parts would no longer be recognised, and so not masked.
    pub(super) async fn check_sealed_input(&self, events: &[Input]) -> Result<()> {
        let is_key =
            |event: &Input, keys: &[&str]| matches!(event, Input::KeyDown(stroke) if keys.contains(&&*stroke.key));
        let edits = |event: &&Input| {
            matches!(event, Input::KeyDown(_) | Input::Text(_)) && !is_key(event, &["Enter", "Tab", "Escape", "Shift"])
        };
        let replaces = |event: &Input| matches!(event, Input::Text(_)) || is_key(event, &["Backspace", "Delete"]);
        // On Linux the middle button pastes the selection.
        let moves_text =
            |event: &Input| matches!(event, Input::Mouse(Mouse::Pull | Mouse::Press(Button::Middle, _), ..));
        let (edits, moves_text) = (Vec::from_iter(events.iter().filter(edits)), events.iter().any(moves_text));
        if !self.page.notes.read().sealed || (edits.is_empty() && !moves_text) {
            return Ok(());
        }
        let Exposure { is_held, is_focused, is_selected, .. } = self.exposure().await?;
        match () {
            () if is_held && moves_text => {
                Err(secret_in_page("nothing is dragged or pasted in it", "send the form first"))
            }
            () if is_focused && !edits.into_iter().all(|event| is_selected && replaces(event)) => Err(secret_in_page(
                "its field takes no key but Enter, Tab and Escape",
                "press one of those, name another field, or replace the value with `bsk fill`",
            )),
            () => Ok(()),
        }
    }
}
