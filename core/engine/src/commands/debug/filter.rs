//! Which entries of the network log are wanted.

use std::ops::RangeInclusive;

use bsk_api::{
    Error, Result,
    network::{Network, is_token},
    text,
};
use bsk_policy::urls;

use crate::page::exchanges::Exchange;

/// Each with the browser's words that it takes in.
const KINDS: [(&str, &str); 12] = [
    ("fetch xhr", "fetch xhr"),
    ("document doc", "document"),
    ("script js", "script"),
    ("stylesheet css", "stylesheet"),
    ("image img", "image"),
    ("font", "font"),
    ("media", "media texttrack"),
    ("websocket ws", "websocket"),
    ("eventsource sse", "eventsource"),
    ("ping", "ping"),
    ("manifest", "manifest"),
    ("other", "other preflight prefetch"),
];

/// An empty list takes in all.
pub struct Filter {
    url: Option<String>,
    methods: Vec<String>,
    /// None stands for a failure.
    statuses: Vec<Option<RangeInclusive<u16>>>,
    kinds: Vec<&'static str>,
}

fn list<T>(given: Option<&str>, noun: &str, hint: &str, read: impl Fn(&str) -> Option<T>) -> Result<Vec<T>> {
    let words = given.unwrap_or_default().split([',', ' ']).filter(|word| !word.is_empty());
    let unknown = |word| Error::invalid(format!("{} is no {noun}", text::quote(&text::clip(word, 40))), hint);
    words.map(|word| read(&word.to_ascii_lowercase()).ok_or_else(|| unknown(word))).collect()
}

pub fn methods(given: Option<&str>) -> Result<Vec<String>> {
    list(given, "method", "give one such as POST", |word| is_token(word).then(|| word.to_ascii_uppercase()))
}

fn status(word: &str) -> Option<Option<RangeInclusive<u16>>> {
    let (from, to) = word.split_once('-').unwrap_or((word, word));
    let number = |digits: String| digits.parse().ok().filter(|number| (100..1000).contains(number));
    if word == "failed" {
        Some(None)
    } else {
        Some(Some(number(from.replace('x', "0"))?..=number(to.replace('x', "9"))?))
    }
}

impl Filter {
    pub fn of(asked: &Network) -> Result<Filter> {
        let names = KINDS.map(|(names, _)| names.split(' ').next().unwrap_or_default()).join(", ");
        let kind =
            |word: &str| KINDS.iter().find(|(names, _)| names.split(' ').any(|name| name == word)).map(|own| own.1);
        Ok(Filter {
            url: asked.url.as_deref().map(|url| url.trim().into()),
            methods: methods(asked.method.as_deref())?,
            statuses: list(
                asked.status.as_deref(),
                "status",
                "give some such as 404, 4xx,5xx, 400-599 or failed",
                status,
            )?,
            kinds: list(asked.kinds.as_deref(), "type of request", &format!("give some of {names}"), kind)?,
        })
    }

    /// Whether it names the requests that it is after, and not only how they went.
    pub fn is_specific(&self) -> bool {
        self.url.is_some() || !self.kinds.is_empty()
    }

    /// A pattern sees only the `masked` address, or it could find out the rest.
    pub fn takes(&self, exchange: &Exchange, masked: impl FnOnce() -> String) -> bool {
        let kind = exchange.request.type_name.to_ascii_lowercase();
        let has_status = |wanted: &Option<RangeInclusive<u16>>| match wanted {
            Some(range) => exchange.status().is_some_and(|status| range.contains(&status)),
            None => exchange.error.is_some(),
        };
        (self.methods.is_empty() || self.methods.contains(&exchange.request.method))
            && (self.statuses.is_empty() || self.statuses.iter().any(has_status))
            && (self.kinds.is_empty() || self.kinds.iter().any(|words| words.split(' ').any(|word| word == kind)))
            && self.url.as_ref().is_none_or(|pattern| urls::matches(pattern, &masked()))
    }

    /// Whether it asks for errors by their status, and so misses a request that got none.
    pub fn misses_failures(&self) -> bool {
        self.statuses.iter().flatten().any(|range| *range.end() >= 400) && !self.statuses.contains(&None)
    }
}
