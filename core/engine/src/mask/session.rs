//! How a session comes to know its secrets, and keeps them when the worker restarts.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use bsk_api::SessionId;
use serde_json::json;

use super::{Secrets, Source, cards};
use crate::{Engine, call::Call, tab::Tab};

/// The function through which `page/secrets.js` reports fields.
pub const FIELDS_BINDING: &str = "bskFields";

/// A field's clues, name and value.
pub type FieldReport = (String, String, String);

impl Engine {
    pub(crate) fn learn_secrets(&self, session: SessionId, fields: &[FieldReport]) {
        let secrets = self.desk(session, |desk| desk.secrets.clone());
        let news = fields.iter().filter(|(clues, name, value)| secrets.borrow_mut().learn(clues, name, value)).count();
        if news > 0 {
            self.save_secrets();
        }
    }

    /// `storage.session` is in memory, and closed to pages.
    pub(crate) fn save_secrets(&self) {
        let all: HashMap<_, _> =
            self.desks.borrow().iter().map(|(id, desk)| (*id, json!(*desk.secrets.borrow()))).collect();
        self.fire("storage.session.set", json!([{ "secrets": all }]));
    }
}

impl Call {
    /// The session's secrets. Once asked for, they stay with the call, whose reply may outlast the session.
    pub fn secrets(&self) -> Rc<RefCell<Secrets>> {
        let of_session = || Some(self.engine.desks.borrow().get(&self.session().ok()?)?.secrets.clone());
        let mut own = self.own_secrets.borrow_mut();
        *own = own.take().or_else(of_session);
        own.clone().unwrap_or_default()
    }
}

impl Tab<'_> {
    /// A console message or a dialog's text, as it may be shown.
    pub fn mask(&self, text: &str) -> String {
        self.call.secrets().borrow().hide(&cards(text), Source::Message)
    }
}
