//! Finding the latest release, and fetching its program.

use std::{
    collections::BTreeMap,
    env,
    fs::File,
    io::{self, Read},
    time::Duration,
};

use bsk_api::{Error, Reason, Result, text};
use semver::Version;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use ureq::http::Uri;

use crate::platform::{failed, variable};

/// Where releases are hosted. `cargo xtask dist` sets it.
const RELEASES: Option<&str> = option_env!("BSK_RELEASE_URL");
const MAX_MANIFEST_BYTES: u64 = 1 << 20;
const MAX_PROGRAM_BYTES: u64 = 256 << 20;

#[derive(Deserialize)]
pub struct Manifest {
    pub version: Version,
    pub release_url: Option<String>,
    assets: BTreeMap<String, Asset>,
}

#[derive(Deserialize)]
struct Asset {
    url: String,
    sha256: String,
}

pub fn refusal(reason: Reason, message: String) -> Error {
    reason.error(message).under(bsk_api::Code::ProtocolError).hint("nothing was changed; try again later")
}

fn platform() -> String {
    let system = env::consts::OS.replace("macos", "darwin");
    format!("{system}-{}", env::consts::ARCH.replace("x86_64", "x64").replace("aarch64", "arm64"))
}

/// Plain HTTP is taken on loopback only, and no proxy is used there.
fn download(url: &str, limit: u64) -> Result<Vec<u8>> {
    let broken = |why: &dyn std::fmt::Display| {
        refusal(Reason::DownloadFailed, format!("cannot download {}: {why}", text::word(url)))
    };
    let uri: Uri = url.parse().map_err(|why| broken(&why))?;
    let is_loopback = matches!(uri.host(), Some("127.0.0.1" | "localhost" | "[::1]"));
    let _ = bsk_relay::tls::provider().install_default();
    let config = ureq::Agent::config_builder()
        .https_only(!is_loopback)
        .proxy(ureq::Proxy::try_from_env().filter(|_| !is_loopback))
        .timeout_connect(Some(Duration::from_secs(20)))
        .timeout_recv_response(Some(Duration::from_secs(30)))
        .timeout_global(Some(Duration::from_secs(600)));
    let response = config.build().new_agent().get(uri).call().map_err(|why| broken(&why))?;
    response.into_body().into_with_config().limit(limit).read_to_vec().map_err(|why| broken(&why.into_io()))
}

impl Manifest {
    pub fn fetch() -> Result<Manifest> {
        let built_in = RELEASES.filter(|url| !url.is_empty()).map(|url| url.trim_end_matches('/'));
        let built_in = built_in.map(|url| format!("{url}/latest/download/manifest.json"));
        let url = variable("BSK_UPDATE_MANIFEST_URL")?.or(built_in).ok_or_else(|| {
            Reason::NoReleaseAddress
                .error("this bsk was built from source, and knows no release address")
                .hint("install it again with cargo and run `bsk daemon restart`, or set BSK_UPDATE_MANIFEST_URL")
        })?;
        serde_json::from_slice(&download(&url, MAX_MANIFEST_BYTES)?)
            .map_err(|why| refusal(Reason::BadManifest, format!("{url} is not an update manifest: {why}")))
    }

    /// Writes this platform's program, from an archive whose checksum is right.
    pub fn fetch_program(&self, into: &mut File) -> Result<()> {
        let asset = self.assets.get(&platform()).ok_or_else(|| {
            let message = format!("release {} has no build for {}", self.version, platform());
            Reason::NoAsset.error(message).hint("install it with cargo")
        })?;
        let archive = download(&asset.url, MAX_PROGRAM_BYTES)?;
        if !hex::encode(Sha256::digest(&archive)).eq_ignore_ascii_case(asset.sha256.trim()) {
            let message = format!("{} does not have the manifest's checksum", text::word(&asset.url));
            return Err(refusal(Reason::BadChecksum, message));
        }
        let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(&archive[..]).take(MAX_PROGRAM_BYTES));
        let name = format!("bsk{}", env::consts::EXE_SUFFIX);
        let mut entries = archive.entries().into_iter().flatten().map_while(io::Result::ok);
        let program = entries.find(|entry| entry.path().is_ok_and(|path| path.ends_with(&name)));
        let mut program =
            program.ok_or_else(|| refusal(Reason::BadArchive, format!("the release's archive has no {name}")))?;
        io::copy(&mut program, into).and_then(|_| into.sync_all()).map_err(failed("write", "the new program"))
    }
}
