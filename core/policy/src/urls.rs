//! Which URLs an agent may be on.

use bsk_api::{Error, Reason, Result, text};
use url::Url;

const MAX_URL_BYTES: usize = 64 << 10;

/// Whether a tab's own document is one that an agent may work on.
pub fn allows(url: &str) -> bool {
    let url = url.strip_prefix("blob:").unwrap_or(url);
    let blank = url.strip_prefix("about:blank").is_some_and(|rest| rest.is_empty() || rest.starts_with(['#', '?']));
    blank || ["http://", "https://", "chrome-error://"].iter().any(|scheme| url.starts_with(scheme))
}

/// Whether an agent may look into a frame of an allowed page. Documents that the page itself supplies count as its own.
pub fn allows_frame(url: &str) -> bool {
    allows(url) || url.is_empty() || ["about:srcdoc", "data:", "blob:null/"].iter().any(|start| url.starts_with(start))
}

/// Whether a document has an origin that an agent may work in. A blank page inherits its origin from its maker.
pub fn allows_origin(origin: &str) -> bool {
    matches!(origin, "" | "://" | "null") || allows(origin)
}

pub fn refusal(url: &str) -> Error {
    let message =
        format!("{} is off limits: agents work on http, https and about:blank", text::word(&text::clip(url, 200)));
    Reason::RestrictedTabUrl.error(message).hint("go to a web page with `bsk navigate URL`")
}

/// The origin that a person is asked about.
pub fn site(url: &str) -> String {
    let origin = Url::parse(url).map(|url| url.origin()).ok().filter(|origin| origin.is_tuple());
    origin.map_or_else(|| text::clip(url, 60).into_owned(), |origin| origin.ascii_serialization())
}

/// Whether a URL has this text in it. `*` stands for any text, and the URL or its path must then end as the pattern does.
pub fn matches(pattern: &str, url: &str) -> bool {
    let Some((start, end)) = pattern.rsplit_once('*') else { return url.contains(pattern) };
    let has_start = |text: &str| start.split('*').try_fold(text, |rest, part| Some(rest.split_once(part)?.1)).is_some();
    [url, url.split(['?', '#']).next().unwrap_or_default()]
        .iter()
        .any(|text| text.strip_suffix(end).is_some_and(has_start))
}

/// Reads a URL as an address bar would, and refuses one that is off limits.
pub fn destination(typed: &str) -> Result<String> {
    let typed = typed.trim();
    let bad = |why: &dyn std::fmt::Display| {
        let message = format!("{} is not a URL: {why}", text::quote(&text::clip(typed, 200)));
        Error::invalid(message, "give a full URL, such as https://example.com/path")
    };
    if typed.len() > MAX_URL_BYTES {
        return Err(bad(&"it is longer than 64 KiB"));
    }
    if typed.starts_with(['/', '.', '#', '?']) && !typed.starts_with("//") {
        return Err(bad(&"it has no host"));
    }
    // `localhost:3000` parses as a scheme and a path, so look for the port first.
    let has_port = typed
        .split_once(':')
        .is_some_and(|(_, rest)| rest.split(['/', '?', '#']).next().is_some_and(|port| port.parse::<u16>().is_ok()));
    let url = match Url::parse(typed) {
        Ok(url) if !has_port => url,
        Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) => {
            let rest = typed.trim_start_matches("//");
            let plain = Url::parse(&format!("http://{rest}")).map_err(|why| bad(&why))?;
            let is_public = |host: &str| host.contains('.') && !host.ends_with(".localhost");
            if plain.domain().is_some_and(is_public) && plain.port().is_none_or(|port| port == 443) {
                Url::parse(&format!("https://{rest}")).map_err(|why| bad(&why))?
            } else {
                plain
            }
        }
        Err(why) => return Err(bad(&why)),
    };
    if allows(url.as_str()) && url.scheme() != "chrome-error" { Ok(url.into()) } else { Err(refusal(url.as_str())) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typed_urls() {
        for (typed, url) in [
            ("example.com/a?b", "https://example.com/a?b"),
            ("localhost:3000/a", "http://localhost:3000/a"),
            ("127.0.0.1:80", "http://127.0.0.1/"),
            ("[::1]:8080", "http://[::1]:8080/"),
            ("app.localhost", "http://app.localhost/"),
            (" HTTP://Example.COM ", "http://example.com/"),
            ("about:blank", "about:blank"),
        ] {
            assert_eq!(destination(typed).as_deref(), Ok(url));
        }
    }

    #[test]
    fn patterns() {
        let is_matched = |pattern| matches(pattern, "https://a.test/api/users.json?page=2");
        assert!(["/api/", "*", "**/api/*.json", "api/*", "https://a.test/*page=2"].into_iter().all(is_matched));
        assert!(!["/API/", "*.js", "*/users", "json*api*", "*.json*.json"].into_iter().any(is_matched));
    }

    #[test]
    fn refused_urls() {
        let reason = |typed| destination(typed).unwrap_err().reason_text().to_string();
        for typed in [
            "file:///etc/passwd",
            "chrome://settings",
            "about:settings",
            "chrome-extension://abc/popup.html",
            "blob:chrome-extension://abc/1",
            "view-source:http://a/",
            "java\nscript:alert(1)",
            "data:text/html,x",
        ] {
            assert_eq!(reason(typed), "restricted_tab_url", "{typed}");
        }
        for typed in ["", "http://", "not a url", "/path", "http://a:99999"] {
            assert_eq!(reason(typed), "bad_argument", "{typed}");
        }
    }
}
