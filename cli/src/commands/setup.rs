//! `setup`: from a new `bsk` to a page read in the person's browser.

use std::time::Duration;

use bsk_api::{
    Code, Millis, Reason, Result,
    session::{Open, Opened, Start, Stop},
};
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpListener,
};

use super::install_skill;
use crate::{
    client::{Client, Command},
    install::extension,
    output::{self, Output, Printer},
    platform::{failed, interruptible},
};

const GREETING: &str = "BrowserSkill can read this page";

#[derive(clap::Args)]
pub struct Options {
    /// Install the skill for all detected harnesses without asking
    #[arg(short, long)]
    yes: bool,
    /// How long to wait for the browser
    #[arg(long, default_value = "5m", value_name = "DURATION")]
    timeout: Millis,
}

/// Answers every request with one page, so that the check needs no network.
async fn greet(listener: TcpListener) {
    while let Ok((mut stream, _)) = listener.accept().await {
        tokio::spawn(async move {
            let page = format!("<!doctype html><title>BrowserSkill</title><h1>{GREETING}</h1>");
            let head = format!("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: {}", page.len());
            let _ = stream.read(&mut [0; 16 << 10]).await;
            let _ = stream.write_all(format!("{head}\r\nConnection: close\r\n\r\n{page}").as_bytes()).await;
        });
    }
}

async fn read_a_page(client: &mut Client, browser: &str) -> Result<String> {
    let (port, listener) = bsk_relay::bind(0).await.map_err(failed("listen on", "loopback"))?;
    tokio::spawn(greet(listener));
    let start = Start { name: Some("bsk setup".into()), browser: Some(browser.into()), ..Start::default() };
    let open = Open { url: format!("http://127.0.0.1:{port}/"), wait_until: None, start };
    let Opened { session, observation, .. } = client.run(Command::new(open, Default::default())).await?.parse()?;
    client.run(Command::new(Stop { id: Some(session.session_id), all: false }, Default::default())).await?;
    if !observation.text.contains(GREETING) {
        let message = format!("the browser shows another page than the one that was served:\n{}", observation.text);
        return Err(Reason::WrongPage.error(message).hint("see that no proxy catches 127.0.0.1"));
    }
    Ok(observation.text)
}

pub async fn run(mut client: Client, Options { yes, timeout }: Options) -> Result<Output> {
    let printer = std::mem::replace(&mut client.printer, Printer::QUIET);
    let say = |text: String| drop((!printer.json).then(|| output::print(&text)));
    let folder = extension::unpack(&client.home)?;
    say("1. The skill".into());
    let skills = install_skill::run(install_skill::Options { yes, ..Default::default() });
    say(match &skills {
        Ok(installed) => installed.text.clone(),
        Err(error) if error.code() == Code::Cancelled => return Err(error.clone()),
        Err(error) => format!("Not installed: {error}. Later, run `bsk install-skill --harness ID`."),
    });

    say("\n2. The extension".into());
    let (folder, mut browsers) = (folder.display().to_string(), client.browsers(1500).await?);
    if browsers.is_empty() {
        let page = "Open chrome://extensions (in Edge, edge://extensions), turn on Developer mode";
        say(format!("{page}, press \"Load unpacked\" and choose\n  {folder}\nWaiting for the browser…"));
    }
    let wait = async {
        while browsers.is_empty() {
            tokio::time::sleep(Duration::from_millis(200)).await;
            browsers = client.browsers(0).await?;
        }
        Result::Ok(browsers.remove(0))
    };
    let browser =
        interruptible(tokio::time::timeout(Duration::from_millis(timeout.0), wait)).await?.map_err(|_| {
            let hint = format!("load {folder} as an unpacked extension, and run `bsk setup` again");
            Reason::NoBrowser.error(format!("no browser connected in {timeout}")).hint(hint)
        })??;
    say(format!("Connected: {browser}\n\n3. A page"));

    let page = read_a_page(&mut client, &browser.instance_id).await?;
    let skills = skills.and_then(|installed| installed.parse::<serde_json::Value>()).ok();
    let json = json!({ "extension_path": folder, "skills": skills, "browser": browser, "page": page });
    let last = "Ready. To see that your agent has found the skill, start a new conversation, have it summarise a page, and\nsee its Agent Window close afterwards.";
    Ok(Output::new(json, format!("{page}\n\n{last}")))
}
