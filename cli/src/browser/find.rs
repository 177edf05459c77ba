use std::{env, path::PathBuf};

use bsk_api::{Reason, Result};

use crate::home::on_path;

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

pub fn browser() -> Result<PathBuf> {
    let missing = |message: String| {
        Reason::BrowserNotFound
            .error(message)
            .hint("install Chromium, Chrome or Edge, or set BSK_BROWSER_PATH to its program")
    };
    if let Some(given) = env::var_os("BSK_BROWSER_PATH").filter(|given| !given.is_empty()) {
        let found = [PathBuf::from(&given)].into_iter().chain(on_path(&given)).find(|path| path.is_file());
        return found
            .and_then(|path| std::path::absolute(path).ok())
            .ok_or_else(|| missing(format!("BSK_BROWSER_PATH names no file: {}", given.display())));
    }
    let mac = MAC_APPS.iter().map(|app| PathBuf::from(format!("/Applications/{app}.app/Contents/MacOS/{app}")));
    let roots =
        || ["LOCALAPPDATA", "ProgramFiles", "ProgramFiles(x86)"].into_iter().filter_map(env::var_os).map(PathBuf::from);
    let windows = WINDOWS_PROGRAMS.iter().flat_map(|program| roots().map(move |root| root.join(program)));
    COMMANDS
        .iter()
        .flat_map(on_path)
        .chain(mac)
        .chain(windows)
        .find(|path| path.is_file())
        .ok_or_else(|| missing("no browser was found".into()))
}
