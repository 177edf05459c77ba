//! What a request carries, as names and values for the person.

use bsk_api::text::{self, MASK};
use bsk_dom::mask;
use bsk_policy::Outgoing;
use serde_json::Value;
use url::{Url, form_urlencoded};

const MAX_FIELDS: usize = 100;
const MAX_NAME_CHARS: usize = 100;
const MAX_VALUE_CHARS: usize = 2000;

fn flatten(name: String, value: &Value, fields: &mut Vec<(String, String)>) {
    let inner =
        |part: &dyn std::fmt::Display| if name.is_empty() { part.to_string() } else { format!("{name}.{part}") };
    match value {
        _ if fields.len() > MAX_FIELDS => {}
        Value::Object(all) if !all.is_empty() => all.iter().for_each(|(key, value)| flatten(inner(key), value, fields)),
        Value::Array(all) if !all.is_empty() => {
            (1..).zip(all).for_each(|(nth, value)| flatten(inner(&nth), value, fields))
        }
        Value::String(text) => fields.push((name, text.clone())),
        other => fields.push((name, other.to_string())),
    }
}

/// A file stands by its name.
fn part_of_form(part: &str) -> Option<(String, String)> {
    let (head, value) = part.split_once("\r\n\r\n")?;
    let quoted = |name: &str| head.split_once(&format!(" {name}=\""))?.1.split('"').next();
    Some((quoted("name")?.into(), quoted("filename").unwrap_or(value.strip_suffix("\r\n").unwrap_or(value)).into()))
}

fn in_body(content_type: &str, body: &str, fields: &mut Vec<(String, String)>) {
    if let Some((_, boundary)) = content_type.split_once("boundary=") {
        fields.extend(
            body.split(&format!("--{}", boundary.trim_matches('"'))).filter_map(part_of_form).take(MAX_FIELDS + 1),
        );
    } else if content_type.contains("urlencoded") {
        fields.extend(form_urlencoded::parse(body.as_bytes()).into_owned().take(MAX_FIELDS + 1));
    } else if let Ok(json) = serde_json::from_str(body) {
        flatten(String::new(), &json, fields);
    } else if !body.is_empty() {
        fields.push((String::new(), mask::url(&format!("?{body}"))[1..].into()));
    }
}

/// Also says whether anything is left out. `hide` masks the secrets that are known by their values.
pub fn shown(request: &Outgoing, hide: impl Fn(&str) -> String) -> (Vec<(String, String)>, bool) {
    let mut fields: Vec<_> = Url::parse(&request.url)
        .iter()
        .flat_map(Url::query_pairs)
        .map(|(name, value)| (name.into(), value.into()))
        .collect();
    in_body(&request.content_type, request.body.as_deref().unwrap_or_default(), &mut fields);
    let mut is_partial = request.body.is_none() || fields.len() > MAX_FIELDS;
    let show = |(name, value): (String, String)| {
        let value =
            if mask::names_token(&name) && !value.is_empty() { MASK.into() } else { hide(&mask::value(&name, &value)) };
        is_partial |= value.chars().nth(MAX_VALUE_CHARS).is_some();
        let line = |words: &str, most| text::printable(&text::clip(&text::squash(words), most)).to_string();
        (line(&name, MAX_NAME_CHARS), line(&value, MAX_VALUE_CHARS))
    };
    let fields = fields.into_iter().take(MAX_FIELDS).map(show).collect();
    (fields, is_partial)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown_of(content_type: &str, body: Option<&str>) -> (String, bool) {
        let (url, content_type, body) = ("https://a.test/pay?id=7".into(), content_type.into(), body.map(Into::into));
        let (fields, is_partial) =
            shown(&Outgoing { url, content_type, body, ..Default::default() }, |text| text.replace("hunter2", MASK));
        (Vec::from_iter(fields.iter().map(|(name, value)| format!("{name}={value}"))).join(" "), is_partial)
    }

    #[test]
    fn every_kind_of_body_is_shown_by_its_fields_without_its_secrets() {
        let form = "--b\r\nContent-Disposition: form-data; name=\"pin\"\r\n\r\n1234\r\n--b\r\n\
            Content-Disposition: form-data; name=\"f\"; filename=\"a.pdf\"\r\n\r\n%PDF\r\n--b--\r\n";
        for (content_type, body, expected) in [
            ("application/x-www-form-urlencoded", "to=Ada+K&_csrf=x&note=hunter2", "id=7 to=Ada K _csrf=••• note=•••"),
            ("text/plain", r#"{"a":[{"password":"x"},2],"c":"4242424242424242"}"#, "id=7 a.1.password=••• a.2=2 c=•••"),
            ("multipart/form-data; boundary=b", form, "id=7 pin=••• f=a.pdf"),
            ("text/plain", "sum=5&password=x", "id=7 =sum=5&password=•••"),
        ] {
            assert_eq!(shown_of(content_type, Some(body)), (expected.into(), false));
        }
    }

    #[test]
    fn what_is_left_out_is_said() {
        for body in [None, Some("a=1&".repeat(MAX_FIELDS)), Some("a=".to_string() + &"x".repeat(MAX_VALUE_CHARS + 1))] {
            assert!(shown_of("urlencoded", body.as_deref()).1);
        }
    }
}
