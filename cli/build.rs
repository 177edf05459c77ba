//! Builds the extension and embeds it, so that cargo alone makes the whole product.

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    error::Error,
    fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
};

use sha2::{Digest, Sha256};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;
type Files = BTreeMap<String, Vec<u8>>;

const TARGET: &str = "wasm32-unknown-unknown";

fn main() {
    if let Err(error) = build() {
        println!("cargo::error={}", error.to_string().replace('\n', " "));
    }
}

fn build() -> Result<()> {
    let (root, out) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), PathBuf::from(env::var("OUT_DIR")?));
    for input in ["core", "ext-wasm", "pdf-reader", "extension-shell", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
    }
    let mut files = Files::new();
    collect(&root.join("extension-shell"), "", &mut files)?;
    for script in ["content.js", "picker.js"] {
        files.insert(script.into(), fs::read(root.join("core/chromium/probe").join(script))?);
    }
    files.insert("bundles.js".into(), bundles(&root.join("core/chromium/probe"))?.into());
    // Side by side, since each ends in minutes of work for one core.
    let (engine, pdf_reader) = thread::scope(|scope| {
        let pdf_reader = scope.spawn(|| compile("bsk-pdf-reader", &root, &out));
        (compile("bsk-ext-wasm", &root, &out), pdf_reader.join().expect("compiling gives errors and does not panic"))
    });
    bind(&engine?, "engine", &out, &mut files)?;
    bind(&pdf_reader?, "pdf-reader", &out, &mut files)?;
    stamp(&mut files)?;

    let mut table = String::from("&[\n");
    for (index, (name, bytes)) in files.iter().enumerate() {
        let copy = out.join(format!("file-{index}"));
        fs::write(&copy, bytes)?;
        table += &format!("    ({name:?}, include_bytes!({copy:?})),\n");
    }
    Ok(fs::write(out.join("extension.rs"), table + "]")?)
}

fn collect(folder: &Path, prefix: &str, files: &mut Files) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let (path, name) =
            entry.map(|entry| (entry.path(), format!("{prefix}{}", entry.file_name().to_string_lossy())))?;
        if path.is_dir() {
            collect(&path, &format!("{name}/"), files)?;
        } else if !name.ends_with(".d.ts") {
            files.insert(name, fs::read(path)?);
        }
    }
    Ok(())
}

/// Nothing that puts a script into a page takes modules.
fn bundles(folder: &Path) -> Result<String> {
    let (hooks, probe) = (bundle(folder, "hooks.js")?, bundle(folder, "probe.js")?);
    Ok(format!(
        "export function hooks() {{\n{hooks}\ninstallHooks();\n}}\n\
        export function probe() {{\nglobalThis.bskProbe = (owner) => {{\n{probe}\ninstall(owner);\n}};\n}}\n"
    ))
}

/// A module after those that it imports, in one scope: without imports, exports and whole-line comments.
fn bundle(folder: &Path, entry: &str) -> Result<String> {
    let mut code = Vec::new();
    add_module(folder, entry, &mut BTreeSet::new(), &mut code)?;
    let mut names = BTreeSet::new();
    match code.iter().filter_map(|line| declared_in(line)).find(|name| !names.insert(*name)) {
        Some(name) => Err(format!("two modules of {entry} declare {name}").into()),
        None => Ok(Vec::from_iter(code.iter().map(|line| line.trim())).join("\n")),
    }
}

fn add_module(folder: &Path, name: &str, added: &mut BTreeSet<String>, code: &mut Vec<String>) -> Result<()> {
    if !added.insert(name.into()) {
        return Ok(());
    }
    let text = fs::read_to_string(folder.join(name))?.replace('\r', "");
    let (imports, rest) = text.split_at(text.rfind(".js';\n").map_or(0, |at| at + ".js';".len()));
    for imported in imports.lines().filter_map(|line| line.strip_suffix("';")?.rsplit_once(" from './")) {
        add_module(folder, imported.1, added, code)?;
    }
    let is_code = |line: &&str| match line.trim().split_once("*/") {
        Some((_, after)) if line.trim().starts_with(['/', '*']) => !after.is_empty(),
        _ => !["//", "/*", "*"].iter().any(|start| line.trim().starts_with(start)),
    };
    code.extend(rest.lines().filter(is_code).map(|line| line.trim_start_matches("export ").into()));
    Ok(())
}

/// The name that a line at the top level declares.
fn declared_in(line: &str) -> Option<&str> {
    let words = ["async function ", "function* ", "function ", "const ", "let ", "class "];
    words.iter().find_map(|word| line.strip_prefix(word))?.split(['(', ' ']).next().filter(|name| *name != "{")
}

fn compile(package: &str, root: &Path, out: &Path) -> Result<PathBuf> {
    let libraries = Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", TARGET]).output()?;
    if !Path::new(String::from_utf8(libraries.stdout)?.trim()).is_dir() {
        return Err(
            format!("the extension needs Rust's {TARGET} target. Install it with: rustup target add {TARGET}").into()
        );
    }
    // One folder for all outer builds, or clippy and each profile would repeat this one. Cargo locks it for one package.
    let shared = out.ancestors().find(|folder| folder.join("CACHEDIR.TAG").exists()).unwrap_or(out).join(package);
    let profile = if env::var("PROFILE")? == "release" { "wasm" } else { "wasm-dev" };
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(root).args(["rustc", "--locked", "-p", package, "--target", TARGET, "--profile", profile]);
    // Cargo leaves out link-time optimisation when it also makes the rlib, which only the tests need.
    cargo.args(["--crate-type", "cdylib"]);
    for inherited in ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "CARGO_BUILD_BUILD_DIR"] {
        cargo.env_remove(inherited);
    }
    if !cargo.arg("--target-dir").arg(&shared).status()?.success() {
        return Err(format!("{package} did not compile; the compiler's messages follow").into());
    }
    Ok(shared.join(TARGET).join(profile).join(package.replace('-', "_")).with_extension("wasm"))
}

fn bind(wasm: &Path, name: &str, out: &Path, files: &mut Files) -> Result<()> {
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen
        .input_path(wasm)
        .no_modules(true)?
        .out_name(name)
        .typescript(false)
        .remove_name_section(true)
        .generate(out)?;
    // The glue keeps its instance in variables of its own. Inside a function, a fresh instance can follow a panic.
    let glue = fs::read_to_string(out.join(format!("{name}.js")))?;
    let module = fs::read(out.join(format!("{name}_bg.wasm")))?;
    // Chrome caches the glue but not the module, so an update must not write over the module that the glue is for.
    let file = format!("{name}-{}.wasm", hex::encode(&Sha256::digest(&module)[..4]));
    let glue =
        format!("export const WASM = '{file}';\nexport default function () {{\n{glue}\nreturn wasm_bindgen;\n}}\n");
    files.insert(format!("{name}.js"), glue.into());
    files.insert(file, module);
    Ok(())
}

/// Chrome keeps running the worker that it has cached until the manifest's version changes.
fn stamp(files: &mut Files) -> Result<()> {
    let hash = files.values().fold(Sha256::new(), |hash, bytes| hash.chain_update(bytes)).finalize();
    let version = env::var("CARGO_PKG_VERSION")?;
    let build = format!("{version}.{}", u16::from_be_bytes([hash[0], hash[1]]));
    let manifest = files.get_mut("manifest.json").ok_or("the extension has no manifest")?;
    *manifest = str::from_utf8(manifest)?.replace("@BUILD@", &build).replace("@VERSION@", &version).into();
    Ok(())
}
