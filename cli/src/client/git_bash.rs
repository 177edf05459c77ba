//! Git Bash takes an argument that starts with `/` for a path, and puts its own folder in front before `bsk` sees it.

use std::env;

use bsk_api::{Reason, Result, text};
use serde::Serialize;
use serde_json::Value;

/// Git Bash's own folder, as it writes that into arguments.
fn root() -> Option<String> {
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty()).map(|value| value.replace('\\', "/"));
    variable("MSYSTEM").filter(|_| variable("MSYS_NO_PATHCONV").is_none())?;
    let beside_prefix = || Some(variable("MSYSTEM_PREFIX")?.rsplit_once('/')?.0.to_string());
    let root = variable("EXEPATH").map(|path| path.trim_end_matches("/bin").into()).or_else(beside_prefix)?;
    root.contains(':').then_some(root + "/")
}

fn find<'a>(value: &'a Value, root: &str) -> Option<&'a str> {
    match value {
        Value::String(text) => (text.starts_with(root) || text.contains(&format!("={root}"))).then_some(text),
        Value::Array(all) => all.iter().find_map(|each| find(each, root)),
        Value::Object(all) => all.values().find_map(|each| find(each, root)),
        _ => None,
    }
}

/// Real paths are not among the serialised parameters, so these have only text that is meant for the page.
pub fn refuse_rewritten(params: &impl Serialize) -> Result<()> {
    let Some(root) = root() else { return Ok(()) };
    let params = serde_json::to_value(params).unwrap_or_default();
    let Some(rewritten) = find(&params, &root) else { return Ok(()) };
    let [typed, got] = [&rewritten.replacen(&root, "/", 1), rewritten].map(|each| text::quote(&text::clip(each, 100)));
    let error = Reason::PathRewritten.error(format!("Git Bash took {typed} for a path, and made it {got}"));
    Err(error.hint("put MSYS_NO_PATHCONV=1 before `bsk`"))
}
