//! Showing what has crossed the network without the person's login, and without the sites that are closed to the agent.

use std::collections::HashSet;

use bsk_api::{network::Header, text::MASK};
use bsk_dom::mask::{self, Content, MAX_SECRETS, Secrets, Source};

use super::Call;
use crate::page::exchanges::Exchange;

pub struct Masker<'a> {
    call: &'a Call,
    /// The cookies and tokens in the headers that the session's tabs have logged.
    logins: Secrets,
}

impl Call {
    pub fn masker(&self) -> Masker<'_> {
        let is_own = |tab| self.runtime.policy().holder(tab).map(|own| own.id) == self.session().ok();
        let mut logins = Secrets::default();
        let mut pages = self.services.pages.all();
        pages.retain(|page| is_own(page.id));
        // What comes last is kept, and that is to be the latest of the command's own tab.
        pages.sort_by_key(|page| Some(page.url()) == self.url());
        for page in pages {
            let (log, mut seen, mut known) = (page.exchanges.borrow(), HashSet::new(), HashSet::new());
            let fresh = log.headers().filter(|header| seen.insert((&header.name, &header.value)));
            let values = fresh
                .flat_map(|header| mask::logins_in(&header.name, &header.value))
                .filter(|value| known.insert(*value));
            Vec::from_iter(values.take(MAX_SECRETS)).into_iter().rev().for_each(|value| logins.add_login(value));
        }
        Masker { call: self, logins }
    }
}

impl Masker<'_> {
    pub fn is_open(&self, url: &str) -> bool {
        self.call.session().is_ok_and(|session| self.call.runtime.policy().check_site(session, url).is_ok())
    }

    pub fn shows(&self, exchange: &Exchange) -> bool {
        self.is_open(&exchange.request.url) && self.is_open(&exchange.request.document_url)
    }

    fn without_known(&self, text: &str) -> String {
        let text = self.call.state().secrets.borrow().hide(&self.logins.hide(text, Source::Page), Source::Page);
        self.call.services.pages.vault.read().masks.hide(&text, Source::Page)
    }

    pub fn text(&self, text: &str, content: Content) -> String {
        mask::body(&self.without_known(text), content)
    }

    pub fn url(&self, url: &str) -> String {
        if self.is_open(url) { mask::request_url(&self.without_known(url)) } else { "(a closed site)".into() }
    }

    pub fn headers(&self, headers: &[Header]) -> Vec<Header> {
        let masked = |Header { name, value }: &Header| Header {
            name: name.clone(),
            value: match &**name {
                "location" | "referer" if value.starts_with("http") => self.url(value),
                _ => self.without_known(&mask::header(name, value)),
            },
        };
        headers.iter().map(masked).collect()
    }

    /// A body that is no text cannot be masked, so it is given whole or not at all.
    pub fn bytes(&self, bytes: Vec<u8>, mime_type: &str, is_sent: bool) -> Result<Payload, &'static str> {
        let is_code = ["script", "css"].iter().any(|word| mime_type.contains(word));
        let is_data = ["text", "json", "xml", "form"].iter().any(|word| mime_type.contains(word));
        let content = if is_sent {
            Content::Sent
        } else if is_code {
            Content::Code
        } else {
            Content::Received
        };
        let bytes = match String::from_utf8(bytes) {
            Ok(text) if !text.contains('\0') => return Ok(Payload::Text(self.text(&text, content))),
            other => other.map_or_else(|error| error.into_bytes(), String::into_bytes),
        };
        let masked = self.text(&String::from_utf8_lossy(&bytes), if is_data { content } else { Content::Code });
        if masked.contains(MASK) {
            Err("it is no UTF-8 text, and has a secret in it")
        } else {
            Ok(Payload::Bytes(bytes))
        }
    }
}

pub enum Payload {
    Text(String),
    Bytes(Vec<u8>),
}

impl Payload {
    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Payload::Text(text) => text.as_bytes(),
            Payload::Bytes(bytes) => bytes,
        }
    }
}
