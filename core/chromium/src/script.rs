//! Makes one script out of modules in `probe/`, since DevTools runs no modules.

macro_rules! modules {
    ($($name:literal)*) => { &[$(include_str!(concat!("../probe/", $name, ".js"))),*] };
}
pub(crate) use modules;

/// Takes them in dependency order, and leaves out imports, exports and whole-line comments.
pub fn join(modules: &[&'static str]) -> String {
    let is_code = |line: &&str| match line.split_once("*/") {
        Some((_, rest)) if line.starts_with(['/', '*']) => !rest.is_empty(),
        _ => !["//", "/*", "*"].iter().any(|start| line.starts_with(start)),
    };
    let after_imports = |module: &&'static str| module.rsplit_once(".js';\n").map_or(*module, |(_, rest)| rest);
    let lines = modules.iter().flat_map(|module| after_imports(module).lines()).map(str::trim).filter(is_code);
    lines.map(|line| line.strip_prefix("export ").unwrap_or(line)).collect::<Vec<_>>().join("\n")
}
