//! Finding a browser to launch.

use std::path::{Path, PathBuf};

use bsk_api::{Reason, Result};

use crate::platform::{on_path, path_variable};

const COMMANDS: [&str; 6] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "microsoft-edge-stable",
];
const MAC_APPS: [&str; 3] = ["Chromium", "Google Chrome", "Microsoft Edge"];
/// Edge before Chrome, which there loads no extension from its command line.
const WINDOWS_PROGRAMS: [&str; 3] = [
    r"Chromium\Application\chrome.exe",
    r"Microsoft\Edge\Application\msedge.exe",
    r"Google\Chrome\Application\chrome.exe",
];

/// Google's own Chrome takes an extension only through a debugging pipe, which `bsk` cannot hand it on Windows.
pub fn check_launchable(program: &Path) -> Result<()> {
    if !(cfg!(windows) && program.ends_with(WINDOWS_PROGRAMS[2])) {
        return Ok(());
    }
    let error = Reason::LaunchFailed.error("on Windows, bsk cannot launch Google Chrome with the extension");
    Err(error.hint("run `bsk setup` to load it into your own Chrome, or set BSK_BROWSER_PATH to Edge or Chromium"))
}

pub fn browser() -> Result<PathBuf> {
    let hint = "install Chromium, Chrome or Edge, or set BSK_BROWSER_PATH to its program";
    let missing = |message: String| Reason::BrowserNotFound.error(message).hint(hint);
    if let Some(given) = path_variable("BSK_BROWSER_PATH") {
        let found = if given.is_file() { Some(given.clone()) } else { on_path(&given) };
        let found = found.and_then(|path| std::path::absolute(path).ok());
        return found.ok_or_else(|| missing(format!("BSK_BROWSER_PATH names no file: {}", given.display())));
    }
    let mac = MAC_APPS.iter().map(|app| PathBuf::from(format!("/Applications/{app}.app/Contents/MacOS/{app}")));
    let roots = ["LOCALAPPDATA", "ProgramFiles", "ProgramFiles(x86)"].map(path_variable);
    let windows =
        WINDOWS_PROGRAMS.iter().flat_map(|program| roots.iter().flatten().map(move |root| root.join(program)));
    let mut places = COMMANDS.iter().filter_map(on_path).chain(mac).chain(windows);
    places.find(|path| path.is_file()).ok_or_else(|| missing("no browser was found".into()))
}
