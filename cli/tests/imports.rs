//! Imports run one way between the top-level modules of every crate.
//!
//! The crate root counts as a module too: a child that uses what the root defines must not be used by the root. A
//! re-export is no use, and a name that the root re-exports belongs to the module that defines it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use proc_macro2::{TokenStream, TokenTree};
use serde_json::Value;
use syn::{Attribute, Item, UseTree, visit::Visit};

const ROOT: &str = "crate";

/// Which modules each module uses.
type Graph = BTreeMap<String, BTreeSet<String>>;

#[derive(Default)]
struct Crate {
    /// The module that is being read, and the folder of its children's files.
    module: Vec<String>,
    folder: PathBuf,
    /// The names that the root and each top-level module define or re-export.
    names: BTreeMap<String, BTreeSet<String>>,
    top_level: BTreeSet<String>,
    /// What the root imports, by the name that it has there: the first name of its path. Globs are under `*`.
    root_imports: Vec<(String, String)>,
    /// A top-level module or the root, and a name in the root that it uses.
    uses: BTreeSet<(String, String)>,
}

fn attribute<'a>(attributes: &'a [Attribute], name: &'a str) -> impl Iterator<Item = &'a syn::Meta> {
    attributes.iter().map(|attribute| &attribute.meta).filter(move |meta| meta.path().is_ident(name))
}

/// Each path of a `use`, with the name that it gets.
fn flatten(tree: &UseTree, prefix: &[String]) -> Vec<(Vec<String>, String)> {
    let with = |name: &dyn ToString| [prefix, &[name.to_string()]].concat();
    match tree {
        UseTree::Path(path) => flatten(&path.tree, &with(&path.ident)),
        UseTree::Group(group) => group.items.iter().flat_map(|tree| flatten(tree, prefix)).collect(),
        UseTree::Name(name) if name.ident == "self" => vec![(prefix.into(), prefix[prefix.len() - 1].clone())],
        UseTree::Name(name) => vec![(with(&name.ident), name.ident.to_string())],
        UseTree::Rename(rename) => vec![(with(&rename.ident), rename.rename.to_string())],
        UseTree::Glob(_) => vec![(with(&"*"), "*".into())],
    }
}

impl Crate {
    fn graph(root: &Path) -> Graph {
        let mut found = Crate { folder: root.parent().unwrap().into(), ..Crate::default() };
        found.read(root);
        let mut graph = Graph::new();
        for (user, name) in &found.uses {
            graph.entry(user.clone()).or_default().extend(found.owners(name).filter(|owner| owner != user));
        }
        graph
    }

    fn read(&mut self, file: &Path) {
        let source = fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
        self.visit_file(&syn::parse_file(&source).unwrap());
    }

    fn current(&self) -> String {
        self.module.first().map_or(ROOT, String::as_str).into()
    }

    /// The modules that a name in the root stands for. A glob of the root stands for all of them.
    fn owners(&self, name: &str) -> impl Iterator<Item = String> {
        let defines = |module: &str| self.names.get(module).is_some_and(|names| names.contains(name));
        let exports = |module: &String| {
            let mut imports = self.root_imports.iter().filter(|(_, from)| from == module);
            imports.any(|(own, _)| own == name || (own == "*" && defines(module)))
        };
        let modules = self.top_level.iter().filter(|module| name == "*" || *module == name || exports(module));
        modules.cloned().chain(defines(ROOT).then(|| ROOT.into())).collect::<Vec<_>>().into_iter()
    }

    /// The name in the root that a path starts from, if it goes through the root.
    fn name_in_root<'a>(&self, path: &'a [String]) -> Option<&'a String> {
        let path = path.strip_prefix(&["self".to_string()]).unwrap_or(path);
        let supers = path.iter().take_while(|segment| *segment == "super").count();
        if path.first()? == "crate" { path.get(1) } else { path.get(supers).filter(|_| supers == self.module.len()) }
    }

    fn note_use(&mut self, path: &[String]) {
        self.uses.extend(self.name_in_root(path).map(|name| (self.current(), name.clone())));
    }

    /// In code, a module's name by itself is a variable's.
    fn note_path(&mut self, path: &[String]) {
        if !matches!(path, [name] if self.top_level.contains(name)) {
            self.note_use(path);
        }
    }

    fn define(&mut self, name: &dyn ToString) {
        if self.module.len() <= 1 {
            self.names.entry(self.current()).or_default().insert(name.to_string());
        }
    }
}

impl Visit<'_> for Crate {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Const(item) => self.define(&item.ident),
            Item::Enum(item) => self.define(&item.ident),
            Item::Fn(item) => self.define(&item.sig.ident),
            Item::Static(item) => self.define(&item.ident),
            Item::Struct(item) => self.define(&item.ident),
            Item::Trait(item) => self.define(&item.ident),
            Item::Type(item) => self.define(&item.ident),
            Item::Macro(item) if attribute(&item.attrs, "macro_export").next().is_some() => {
                let name = item.ident.as_ref().unwrap().to_string();
                if self.module.is_empty() { self.define(&name) } else { self.root_imports.push((name, self.current())) }
            }
            _ => {}
        }
        syn::visit::visit_item(self, item);
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if attribute(&item.attrs, "cfg").any(|cfg| cfg.require_list().unwrap().tokens.to_string() == "test") {
            return;
        }
        assert!(attribute(&item.attrs, "path").next().is_none(), "#[path] hides where {} is", item.ident);
        let name = item.ident.to_string();
        if self.module.is_empty() {
            self.top_level.insert(name.clone());
        }
        self.folder.push(&name);
        self.module.push(name);
        match (&item.content, self.folder.with_extension("rs")) {
            (Some((_, items)), _) => items.iter().for_each(|item| self.visit_item(item)),
            (None, file) if file.exists() => self.read(&file),
            (None, _) => self.read(&self.folder.join("mod.rs")),
        }
        self.module.pop();
        self.folder.pop();
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        let is_export = !matches!(item.vis, syn::Visibility::Inherited);
        for (path, name) in flatten(&item.tree, &[]) {
            if self.module.is_empty() {
                self.root_imports.extend(self.name_in_root(&path).map(|from| (name, from.clone())));
            } else if is_export {
                self.define(&name);
            }
            if !(is_export && self.module.is_empty()) {
                self.note_use(&path);
            }
        }
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.note_path(&Vec::from_iter(path.segments.iter().map(|segment| segment.ident.to_string())));
        syn::visit::visit_path(self, path);
    }

    /// The inside of a macro or an attribute need not be Rust, so paths are picked out of its tokens.
    fn visit_token_stream(&mut self, tokens: &TokenStream) {
        let (mut path, mut colons) = (Vec::new(), 0);
        for token in tokens.clone() {
            if matches!(&token, TokenTree::Punct(mark) if mark.as_char() == ':') {
                colons += 1;
                continue;
            }
            let continues = std::mem::take(&mut colons) == 2;
            match token {
                TokenTree::Ident(name) if continues => path.push(name.to_string()),
                TokenTree::Ident(name) => self.note_path(&std::mem::replace(&mut path, vec![name.to_string()])),
                TokenTree::Group(group) => {
                    let trees = syn::parse2(TokenTree::from(group.clone()).into()).ok().filter(|_| continues);
                    trees.iter().flat_map(|tree| flatten(tree, &path)).for_each(|(path, _)| self.note_use(&path));
                    self.note_path(&std::mem::take(&mut path));
                    self.visit_token_stream(&group.stream());
                }
                _ => self.note_path(&std::mem::take(&mut path)),
            }
        }
        self.note_path(&path);
    }
}

/// The shortest circle, written like `a -> b -> a`.
fn circle(graph: &Graph) -> Option<String> {
    let mut trails: Vec<_> = graph.keys().map(|module| vec![module.as_str()]).collect();
    let mut reached = BTreeSet::new();
    while !trails.is_empty() {
        for trail in std::mem::take(&mut trails) {
            for next in graph.get(trail[trail.len() - 1]).into_iter().flatten() {
                let longer = [&trail[..], &[next.as_str()]].concat();
                if next == trail[0] {
                    return Some(longer.join(" -> "));
                }
                trails.extend(reached.insert((trail[0], next)).then_some(longer));
            }
        }
    }
    None
}

#[test]
fn no_crate_has_an_import_circle() {
    let metadata = Command::new(env!("CARGO")).args(["metadata", "--no-deps", "--format-version=1"]).output().unwrap();
    let metadata: Value = serde_json::from_slice(&metadata.stdout).unwrap();
    let mut graphs = BTreeMap::new();
    for target in
        metadata["packages"].as_array().unwrap().iter().flat_map(|package| package["targets"].as_array().unwrap())
    {
        if !["test", "bench", "example", "custom-build"].contains(&target["kind"][0].as_str().unwrap()) {
            let root = Path::new(target["src_path"].as_str().unwrap());
            let name = root.strip_prefix(metadata["workspace_root"].as_str().unwrap()).unwrap();
            graphs.insert(name.to_string_lossy().replace('\\', "/"), Crate::graph(root));
        }
    }
    assert!(graphs["cli/src/main.rs"]["commands"].contains("client"), "the check has gone blind");
    let circles = Vec::from_iter(graphs.iter().filter_map(|(name, graph)| Some(format!("{name}: {}", circle(graph)?))));
    assert!(circles.is_empty(), "import circles:\n{}", circles.join("\n"));
}

/// A crate in which `b` uses `a`, and `a` has this source and a child `inner` with that.
fn circle_with(root: &str, a: &str, inner: &str) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("a")).unwrap();
    for (name, source) in [
        ("lib.rs", format!("mod a; mod b; mod c {{}} {root}")),
        ("a/mod.rs", format!("mod inner; {a}")),
        ("a/inner.rs", inner.into()),
        ("b.rs", "use crate::a::A; pub struct B; #[macro_export] macro_rules! shout { () => {} }".into()),
    ] {
        fs::write(folder.path().join(name), source).unwrap();
    }
    circle(&Crate::graph(&folder.path().join("lib.rs")))
}

#[test]
fn every_way_to_import_is_seen() {
    for (root, a, inner) in [
        ("", "use crate::{c, b::{self, B}};", ""),
        ("", "fn f(_: Vec<crate::b::B>) {}", ""),
        ("", "use super::b;", ""),
        ("", "", "fn f() { super::super::b::g() }"),
        ("", "use super::*;", ""),
        ("", "fn f() { vec![1, [crate::b::B]]; }", ""),
        ("", "macro_rules! m { () => { use $crate::{c, b::B}; } }", ""),
        ("", "#[arg(value_parser = crate::b::parse)] struct A;", ""),
        ("", "crate::shout!();", ""),
        ("pub use b::B;", "use crate::B;", ""),
        ("pub use crate::b::B as Other;", "type A = crate::Other;", ""),
        ("pub use self::b::*;", "use crate::B;", ""),
    ] {
        assert_eq!(circle_with(root, a, inner).as_deref(), Some("a -> b -> a"), "{root} {a} {inner}");
    }
}

#[test]
fn the_root_is_part_of_a_circle_only_if_it_uses_its_child() {
    let a = "use crate::Config;";
    assert_eq!(circle_with("struct Config; pub use b::B;", a, ""), None);
    for root in ["struct Config(b::B);", "struct Config; pub use b::B; fn f(_: B) {}"] {
        assert_eq!(circle_with(root, a, "").as_deref(), Some("a -> crate -> b -> a"), "{root}");
    }
}

#[test]
fn what_only_looks_like_an_import_is_passed_over() {
    for (root, a, inner) in [
        ("", "#[cfg(test)] mod tests { use crate::b; } #[cfg(test)] mod elsewhere;", ""),
        ("", "mod b {}", "use super::b;"),
        ("", "/// [`crate::b`]\nconst A: &str = \"crate::b::B\"; // crate::b", ""),
        ("", "use other::b; fn f(b: u8) { m!(b, other::b::B) }", ""),
        ("pub use b::*;", "use crate::c;", ""),
        ("struct Config; fn f(b: u8) -> u8 { b }", "use crate::Config;", ""),
    ] {
        assert_eq!(circle_with(root, a, inner), None, "{root} {a} {inner}");
    }
}
