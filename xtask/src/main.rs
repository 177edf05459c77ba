//! `cargo xtask dist` packs this platform's release. `cargo xtask index` lists the archives of several platforms that
//! have been gathered in one folder.

use std::{
    env::consts,
    error::Error,
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    process::Command,
};

use clap::{Parser, ValueEnum};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};
use zip::{ZipWriter, write::SimpleFileOptions};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

#[derive(Clone, PartialEq, ValueEnum)]
enum Task {
    Dist,
    Index,
}

#[derive(Parser)]
struct Options {
    task: Task,
    /// Where releases are hosted: URL/download/vX.Y.Z/FILE, and URL/latest/download/FILE for the latest
    #[arg(long, env = "BSK_RELEASE_URL")]
    release_url: String,
    #[arg(long, default_value = "dist")]
    out: PathBuf,
    /// Pack this program, and build none
    #[arg(long)]
    program: Option<PathBuf>,
}

fn run(command: &mut Command) -> Result<String> {
    let output = command.stderr(std::process::Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err(format!("{command:?} failed").into());
    }
    Ok(String::from_utf8(output.stdout)?.trim().into())
}

fn build(release_url: &str) -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    let messages = run(cargo.current_dir(ROOT).env("BSK_RELEASE_URL", release_url).args([
        "build",
        "--release",
        "--locked",
        "--message-format=json-render-diagnostics",
    ]))?;
    let program = |line| Some(serde_json::from_str::<Value>(line).ok()?["executable"].as_str()?.into());
    Ok(messages.lines().rev().find_map(program).ok_or("cargo built no program")?)
}

fn pack_program(program: &Path, out: &Path) -> Result<()> {
    let (system, chip) =
        (consts::OS.replace("macos", "darwin"), consts::ARCH.replace("x86_64", "x64").replace("aarch64", "arm64"));
    let file = File::create(out.join(format!("bsk-{system}-{chip}.tar.gz")))?;
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(file, flate2::Compression::default()));
    archive.mode(tar::HeaderMode::Deterministic);
    archive.append_path_with_name(program, format!("bsk{}", consts::EXE_SUFFIX))?;
    archive.append_path_with_name(Path::new(ROOT).join("LICENSE"), "LICENSE")?;
    Ok(archive.into_inner()?.finish().map(drop)?)
}

/// A store assigns its own id and pairs by a code, so its build has neither the key nor a pairing.
fn pack_extension(program: &Path, out: &Path) -> Result<()> {
    let home = tempfile::tempdir()?;
    let places = ["BSK_HOME", "XDG_DATA_HOME", "APPDATA"].map(|name| (name, home.path()));
    let root = PathBuf::from(run(Command::new(program).args(["extension", "path"]).envs(places))?);
    let (mut zip, mut paths) =
        (ZipWriter::new(File::create(out.join("browserskill-extension.zip"))?), vec![root.clone()]);
    while let Some(path) = paths.pop() {
        let name = path.strip_prefix(&root)?.to_string_lossy().replace('\\', "/");
        if path.is_dir() {
            paths.extend(fs::read_dir(path)?.flatten().map(|entry| entry.path()));
        } else if name != "pairing.json" {
            let mut content = fs::read(path)?;
            if name == "manifest.json" {
                let mut manifest: Map<String, Value> = serde_json::from_slice(&content)?;
                manifest.remove("key");
                manifest["version"] = manifest["version_name"].clone();
                content = serde_json::to_vec_pretty(&manifest)?;
            }
            zip.start_file(name, SimpleFileOptions::default())?;
            zip.write_all(&content)?;
        }
    }
    Ok(zip.finish().map(drop)?)
}

/// Writes the checksums, the update manifest, and the installers with the release address in them.
fn index(out: &Path, release_url: &str, version: &str) -> Result<()> {
    let mut names: Vec<_> =
        fs::read_dir(out)?.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.retain(|name| name.ends_with(".tar.gz") || name.ends_with(".zip"));
    names.sort();
    let (mut sums, mut assets) = (String::new(), Map::new());
    for name in names {
        let sha256 = hex::encode(Sha256::digest(fs::read(out.join(&name))?));
        sums += &format!("{sha256}  {name}\n");
        if let Some(platform) = name.strip_prefix("bsk-").and_then(|rest| rest.strip_suffix(".tar.gz")) {
            assets.insert(
                platform.into(),
                json!({ "url": format!("{release_url}/download/v{version}/{name}"), "sha256": sha256 }),
            );
        }
    }
    fs::write(out.join("SHA256SUMS"), sums)?;
    let manifest =
        json!({ "version": version, "release_url": format!("{release_url}/tag/v{version}"), "assets": assets });
    fs::write(out.join("manifest.json"), format!("{manifest:#}\n"))?;
    for installer in ["install.sh", "install.ps1"] {
        let script = fs::read_to_string(Path::new(ROOT).join(installer))?;
        fs::write(out.join(installer), script.replacen("@RELEASE_URL@", release_url, 1))?;
    }
    Ok(())
}

fn main() -> Result<()> {
    let Options { task, release_url, out, program } = Options::parse();
    let (release_url, mut version) = (release_url.trim_end_matches('/'), env!("CARGO_PKG_VERSION").to_string());
    fs::create_dir_all(&out)?;
    if task == Task::Dist {
        let program = program.map_or_else(|| build(release_url), Ok)?;
        version = run(Command::new(&program).arg("--version"))?.replace("bsk ", "");
        pack_program(&program, &out)?;
        pack_extension(&program, &out)?;
    }
    index(&out, release_url, &version)?;
    println!("packed {version} in {}", out.display());
    Ok(())
}
