//! Writes the probe's table as TypeScript.

use std::{collections::BTreeMap, env, fs, path::Path};

use ts_rs::{Config, TS, TypeVisitor};

pub struct Declarations {
    config: Config,
    types: BTreeMap<String, String>,
    functions: String,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_some() && self.types.insert(T::ident(&self.config), T::decl(&self.config)).is_none() {
            T::visit_dependencies(self);
        }
        T::visit_generics(self);
    }
}

impl Declarations {
    pub fn name<T: TS + 'static>(&mut self) -> String {
        self.visit::<T>();
        T::name(&self.config)
    }

    pub fn function<Reply: TS + 'static>(&mut self, name: &str, parameters: Vec<(&str, String)>) {
        let parameters: Vec<_> = parameters.iter().map(|(name, kind)| format!("{name}: {kind}")).collect();
        let reply = Some(self.name::<Reply>()).filter(|reply| reply != "null").unwrap_or("void".into());
        let name = name[..1].to_lowercase() + &name[1..];
        self.functions += &format!("  {name}: ({}) => {reply} | Promise<{reply}>;\n", parameters.join(", "));
    }
}

#[test]
fn the_scripts_are_checked_against_the_present_table() {
    let config = Config::new().with_large_int("number");
    let mut all = Declarations { config, types: BTreeMap::new(), functions: String::new() };
    super::declare(&mut all);
    all.visit::<(super::Recorded, bsk_dom::facts::Extra)>();
    let is_code = |line: &&str| !line.starts_with("/**") && !line.starts_with(" *");
    let one_line =
        |declaration: &String| format!("export {}\n", String::from_iter(declaration.lines().filter(is_code)));
    let fresh = format!(
        "// Written by `./x gen` from core/driver/src/probe.\n\n{}\nexport interface Probe {{\n{}}}\n",
        String::from_iter(all.types.values().map(one_line)),
        all.functions
    );
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../chromium/probe/api.d.ts");
    if env::var_os("BSK_GENERATE").is_some() {
        fs::write(&path, &fresh).unwrap();
    }
    assert!(fs::read_to_string(path).is_ok_and(|written| written == fresh), "run ./x gen");
}
