//! A request that is about to leave the browser, and what its form says of its effect.
//!
//! Only [`Outgoing::is_read`] lets a request through a scope or a rule. The guesses by name decide no more than whether
//! anybody is asked or told, and what a read-only session stops.

use apollo_parser::{Lexer, TokenKind};
use bsk_api::text;
use serde::Deserialize;
use serde_json::{Value, value::RawValue};
use url::{Url, form_urlencoded};

use crate::{scope::owner_of, sites::host_of};

const READING_METHODS: [&str; 7] = ["GET", "HEAD", "OPTIONS", "PROPFIND", "REPORT", "SEARCH", "QUERY"];
const TELEMETRY: &str = "analytics telemetry metrics collect heartbeat heartbeats keepalive ping presence rum vitals \
    envelope pageview impression impressions track csp";
/// Known by their hosts, since their paths say little.
const TELEMETRY_SERVICES: &str = "amplitude bugsnag clarity datadoghq doubleclick fullstory googletagmanager heapanalytics \
    hotjar mixpanel newrelic nr plausible posthog segment sentry";
/// Where one address serves for many things, one of these fields says which is meant.
const VERB_FIELDS: [&str; 10] =
    ["_method", "action", "cmd", "command", "do", "doc_id", "intent", "method", "op", "operationName"];
const DEEDS: &str = "add create new edit update change set save delete remove destroy send submit pay buy purchase \
    checkout transfer cancel confirm approve subscribe unsubscribe mark upload logout signout write";

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Carrier {
    /// Of a tab or of a frame. With a body, it is a form.
    #[default]
    Navigation,
    /// By `fetch` or `XMLHttpRequest`.
    Call,
    Beacon,
    /// An image, a script or the like.
    Asset,
}

#[derive(Debug, Clone, Default)]
pub struct Outgoing {
    pub method: String,
    pub url: String,
    pub carrier: Carrier,
    pub content_type: String,
    /// None if it has one that the browser does not show.
    pub body: Option<String>,
}

/// A server may read a field that is not GraphQL's, or the first of two with one name. So neither parses.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Operation {
    query: String,
    #[serde(rename = "variables")]
    _variables: Option<Box<RawValue>>,
    #[serde(rename = "operationName")]
    _name: Option<Box<RawValue>>,
    #[serde(rename = "extensions")]
    _extensions: Option<Box<RawValue>>,
}

/// Whether a GraphQL document has nothing but queries and fragments. None if it is no such document.
fn only_queries(document: &str) -> Option<bool> {
    let (mut depth, mut has_body, mut is_query) = (0u32, false, true);
    for token in Lexer::new(document) {
        let token = token.ok()?;
        match token.kind() {
            TokenKind::LCurly | TokenKind::LParen => (depth, has_body) = (depth + 1, true),
            TokenKind::RCurly | TokenKind::RParen => depth = depth.checked_sub(1)?,
            TokenKind::Name if depth == 0 => is_query &= !matches!(token.data(), "mutation" | "subscription"),
            _ => {}
        }
    }
    (has_body && depth == 0).then_some(is_query)
}

fn has_word(words: &[String], list: &str) -> bool {
    words.iter().any(|word| list.split(' ').any(|listed| listed == word))
}

impl Outgoing {
    pub fn host(&self) -> Option<String> {
        host_of(&self.url)
    }

    pub fn path(&self) -> String {
        Url::parse(&self.url).map(|url| url.path().into()).unwrap_or_default()
    }

    /// Those of the path, in lower case.
    fn words(&self) -> Vec<String> {
        let path = self.path().to_ascii_lowercase();
        path.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).map(Into::into).collect()
    }

    /// Whether it only queries, if it is GraphQL at a GraphQL address.
    fn graphql(&self) -> Option<bool> {
        let (words, url, body) = (self.words(), Url::parse(&self.url).ok()?, self.body.as_deref()?);
        let endpoint = match &words[..] {
            [.., name, version] if version == "json" || version.trim_end_matches(char::is_numeric) == "v" => name,
            all => all.last()?,
        };
        // Some servers prefer what the address says to the body.
        let overrides = |name: &str| ["query", "_method", "extensions", "id", "doc_id"].contains(&name);
        if self.method != "POST"
            || !matches!(&**endpoint, "graphql" | "gql")
            || url.query_pairs().any(|(name, _)| overrides(&name))
        {
            return None;
        }
        let operations: Vec<Operation> = match self.content_type.split(';').next()?.trim() {
            "application/graphql" => return only_queries(body),
            // As a form, the same bytes could say something else.
            other if !other.ends_with("json") => return None,
            _ if body.trim_start().starts_with('[') => serde_json::from_str(body).ok()?,
            _ => vec![serde_json::from_str(body).ok()?],
        };
        operations.iter().try_fold(true, |all, each| Some(all & only_queries(&each.query)?))
    }

    pub fn is_read(&self) -> bool {
        READING_METHODS.contains(&&*self.method) || self.graphql() == Some(true)
    }

    /// Whether no page needs it in order to show something. Many apps fetch their data by POST, and a single sign-on
    /// sends a form.
    pub fn is_surely_change(&self) -> bool {
        let is_sign_on = || {
            let mut fields = form_urlencoded::parse(self.body.as_deref().unwrap_or_default().as_bytes());
            fields.any(|(name, _)| ["SAMLRequest", "SAMLResponse", "id_token", "wresult", "state"].contains(&&*name))
        };
        match self.carrier {
            _ if self.is_read() => false,
            _ if self.method != "POST" => true,
            Carrier::Navigation => !is_sign_on(),
            Carrier::Beacon => true,
            _ => self.graphql() == Some(false) || has_word(&self.words(), DEEDS),
        }
    }

    /// Whether it goes to another owner than that of the page at this address.
    pub fn is_foreign(&self, page: &str) -> bool {
        self.host().zip(host_of(page)).is_some_and(|(host, page)| owner_of(&page) != owner_of(&host))
    }

    /// Whether it looks like analytics or a heartbeat of the page at this address.
    pub fn is_telemetry(&self, page: &str) -> bool {
        let (Some(host), words) = (self.host(), self.words()) else { return false };
        let (is_foreign, labels) = (self.is_foreign(page), Vec::from_iter(host.split(['.', '-']).map(String::from)));
        let is_service = has_word(&labels, TELEMETRY) || has_word(&labels, TELEMETRY_SERVICES);
        let is_named = has_word(&words, TELEMETRY) || (is_foreign && is_service);
        self.method == "POST"
            && self.carrier != Carrier::Navigation
            && !has_word(&words, DEEDS)
            && (is_named || (is_foreign && self.carrier == Carrier::Beacon))
    }

    /// What "such changes" have in common: the method, the address with any record's id, and what it says that
    /// it does.
    pub fn kind(&self) -> String {
        let is_id = |part: &str| {
            let is_number =
                part.contains(|c: char| c.is_ascii_digit()) && part.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
            // What a POST goes to may be a program, such as `pay.php`.
            is_number || (self.method != "POST" && part.contains('.') && self.path().ends_with(part))
        };
        let path = self.path();
        let parts = Vec::from_iter(path.split('/').map(|part| if is_id(part) { "*" } else { part }));
        let host = self.host().unwrap_or_default();
        format!("{} {host}{}{}{}", self.method, parts.join("/"), self.verbs(), self.mutations())
    }

    fn verbs(&self) -> String {
        let body = self.body.as_deref().unwrap_or_default();
        let query = self.url.split_once('?').map_or("", |(_, query)| query);
        let forms = [query, if self.content_type.contains("urlencoded") { body } else { "" }];
        let mut fields =
            Vec::from_iter(forms.iter().flat_map(|form| form_urlencoded::parse(form.as_bytes()).into_owned()));
        fields.retain(|(name, _)| VERB_FIELDS.contains(&&**name));
        let json = serde_json::from_str::<Value>(body).unwrap_or_default();
        for call in json.as_array().map_or(std::slice::from_ref(&json), Vec::as_slice) {
            let hash = ("hash", &call["extensions"]["persistedQuery"]["sha256Hash"]);
            let named = VERB_FIELDS.map(|name| (name, &call[name])).into_iter().chain([hash]);
            fields.extend(named.filter_map(|(name, value)| Some((name.into(), value.as_str()?.into()))));
        }
        String::from_iter(fields.iter().map(|(name, value)| format!(" {name}={}", text::clip(value, 80))))
    }

    /// The fields that a GraphQL body calls. All of an app's mutations share one address.
    fn mutations(&self) -> String {
        let Some(body) = self.body.as_deref().filter(|_| self.graphql().is_some()) else { return String::new() };
        let operations = serde_json::from_str(body).or_else(|_| serde_json::from_str(body).map(|one| vec![one]));
        let queries = operations.map_or(body.into(), |all: Vec<Operation>| {
            String::from_iter(all.into_iter().map(|each| each.query + "\n"))
        });
        let (mut depth, mut names) = (0, String::new());
        for token in Lexer::new(&queries).flatten() {
            match token.kind() {
                TokenKind::LCurly => depth += 1,
                TokenKind::LParen => depth += 2,
                TokenKind::RCurly => depth -= 1,
                TokenKind::RParen => depth -= 2,
                TokenKind::Name if depth == 1 => names.extend([" ", token.data()]),
                _ => {}
            }
        }
        names
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn call(method: &str, address: &str, body: impl ToString) -> Outgoing {
        let url = if address.starts_with('/') { format!("https://shop.test{address}") } else { address.into() };
        let (content_type, body) = ("application/json; charset=utf-8".into(), Some(body.to_string()));
        Outgoing { method: method.into(), url, carrier: Carrier::Call, content_type, body }
    }

    #[test]
    fn a_graphql_query_is_a_read() {
        let named = "# mutation\nquery Q($a: In = {mutation: 1}) { mutation(s: \"} mutation\") { ...F } } fragment F on T { a }";
        for path in ["/graphql", "/api/graphql/v1/", "/gql?op=Q"] {
            for body in
                [json!({ "query": "{ me }" }), json!([{ "query": named, "variables": {}, "operationName": null }])]
            {
                assert!(call("POST", path, &body).is_read(), "{path} {body}");
            }
        }
    }

    #[test]
    fn nothing_else_passes_for_one() {
        let query = json!({ "query": "{ me }" }).to_string();
        for (method, path, body) in [
            ("POST", "/graphql", r#"{"query":"mutation { pay }"}"#),
            ("POST", "/graphql", r#"{"query":"query A { me } mutation B { pay }","operationName":"B"}"#),
            ("POST", "/graphql", r#"[{"query":"{ me }"},{"query":"\u006dutation{pay}"}]"#),
            ("POST", "/graphql", r#"{"query":"mutation { pay }","query":"{ me }"}"#),
            ("POST", "/graphql", r#"{"query":"{ me }","doc_id":"7"}"#),
            ("POST", "/graphql", r#"{"query":"","extensions":{"persistedQuery":{}}}"#),
            ("POST", "/graphql", r#"{"query":"{ \" } mutation { pay }"}"#),
            ("POST", "/graphql?query=mutation%7Bpay%7D", &query),
            ("POST", "/repos/graphql/delete", &query),
            ("POST", "/pay?graphql", &query),
            ("DELETE", "/graphql", &query),
        ] {
            assert!(!call(method, path, body).is_read(), "{method} {path} {body}");
        }
        let form =
            Outgoing { content_type: "application/x-www-form-urlencoded".into(), ..call("POST", "/graphql", query) };
        assert!(!form.is_read());
    }

    #[test]
    fn what_a_page_may_need_in_order_to_show_something_is_not_surely_a_change() {
        let form = |body| Outgoing { carrier: Carrier::Navigation, ..call("POST", "/x", body) };
        for unsure in [call("POST", "/api/search", "{}"), call("GET", "/delete", ""), form("SAMLResponse=x")] {
            assert!(!unsure.is_surely_change(), "{unsure:?}");
        }
        let mutation = call("POST", "/graphql", json!({ "query": "mutation { a }" }));
        for sure in [call("PUT", "/a", ""), call("POST", "/mail/3/delete", ""), form("a=1"), mutation] {
            assert!(sure.is_surely_change(), "{sure:?}");
        }
    }

    #[test]
    fn telemetry_is_known_by_its_name_or_as_a_beacon_to_another_owner() {
        let beacon = |address| Outgoing { carrier: Carrier::Beacon, ..call("POST", address, "") };
        let is_telemetry = |request: Outgoing| request.is_telemetry("https://www.shop.test/");
        assert!(
            [call("POST", "/g/collect", ""), call("POST", "/api/heartbeat", ""), beacon("https://x.test/b")]
                .into_iter()
                .all(is_telemetry)
        );
        assert!(
            ![call("POST", "/metrics/7/delete", ""), call("PUT", "/track", ""), beacon("/order")]
                .into_iter()
                .any(is_telemetry)
        );
    }

    #[test]
    fn such_changes_differ_only_in_their_record() {
        assert_eq!(call("POST", "/v1/issues/12/labels?a=b", "").kind(), "POST shop.test/v1/issues/*/labels");
        assert_eq!(call("POST", "/api.php?action=edit&t=1", "").kind(), "POST shop.test/api.php action=edit");
        assert_eq!(call("POST", "/rpc", json!([{ "method": "list" }])).kind(), "POST shop.test/rpc method=list");
        let hashed = json!({ "extensions": { "persistedQuery": { "sha256Hash": "ab" } } });
        assert_eq!(call("POST", "/graphql", hashed).kind(), "POST shop.test/graphql hash=ab");
        assert_eq!(call("PUT", "/files/a.txt", "").kind(), "PUT shop.test/files/*");
        assert_eq!(call("POST", "/pay.php", "").kind(), "POST shop.test/pay.php");
        let mutation = json!({ "query": "mutation M($a: In = {b: 1}) { pay(to: {id: $a}) { ok } }" });
        assert_eq!(call("POST", "/graphql", mutation).kind(), "POST shop.test/graphql pay");
    }

    proptest! {
        #[test]
        fn no_body_makes_it_panic(query in r#"([{}()"\\#é\n ]|mutation|"""){0,24}"#) {
            let request = call("POST", "/graphql", json!({ "query": query }));
            prop_assert!(request.kind().starts_with("POST") && !(request.is_read() && request.is_surely_change()));
        }
    }
}
