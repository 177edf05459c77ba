//! `setup`: from a new `bsk` to a page read in the person's browser.

use std::time::Duration;

use bsk_api::{Code, Millis, Reason, Result, session::Opened};
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpListener,
};

use crate::{
    client::{Client, interruptible},
    extension,
    files::failed,
    output::{self, Output, Printer},
    remote, skill,
    status::Browser,
    table::unreadable,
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
            let head = format!(
                "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: {}\r\nConnection: close",
                page.len()
            );
            let _ = stream.read(&mut [0; 16 << 10]).await;
            let _ = stream.write_all(format!("{head}\r\n\r\n{page}").as_bytes()).await;
        });
    }
}

async fn read_a_page(client: &mut Client, browser: &str) -> Result<String> {
    let (port, listener) = bsk_relay::bind(0).await.map_err(failed("listen on", "loopback"))?;
    tokio::spawn(greet(listener));
    let open = ["open", &format!("http://127.0.0.1:{port}/"), "--name", "bsk setup", "--browser", browser];
    let opened: Opened = serde_json::from_str(&remote::run_words(client, open).await?.json).map_err(unreadable)?;
    remote::run_words(client, ["session", "stop", &opened.session.session_id.to_string()]).await?;
    if !opened.observation.text.contains(GREETING) {
        let message =
            format!("the browser shows another page than the one that was served:\n{}", opened.observation.text);
        return Err(Reason::WrongPage.error(message).hint("see that no proxy catches 127.0.0.1"));
    }
    Ok(opened.observation.text)
}

pub async fn run(client: &mut Client, printer: &Printer, options: Options) -> Result<Output> {
    let say = |text: String| drop((!printer.json).then(|| output::print(&text)));
    let folder = extension::unpack(&client.home)?;
    say("1. The skill".into());
    let skills = skill::install(skill::Options::asking_unless(options.yes));
    say(match &skills {
        Ok(installed) => installed.text.clone(),
        Err(error) if error.code() == Code::Cancelled => return Err(error.clone()),
        Err(error) => format!("Not installed: {error}. Later, run `bsk install-skill --harness ID`."),
    });

    say("\n2. The extension".into());
    let mut peers = client.status(1500).await?.peers;
    if peers.is_empty() {
        say(format!(
            "Open chrome://extensions (in Edge, edge://extensions), turn on Developer mode, press \"Load unpacked\" and choose\n  {}\nWaiting for the browser…",
            folder.display()
        ));
    }
    let wait = async {
        while peers.is_empty() {
            tokio::time::sleep(Duration::from_millis(200)).await;
            peers = client.status(0).await?.peers;
        }
        Result::Ok(Browser::new(&peers[0]))
    };
    let browser = interruptible(tokio::time::timeout(Duration::from_millis(options.timeout.0), wait)).await?.map_err(
        |_| {
            Reason::NoBrowser
                .error(format!("no browser connected in {}", options.timeout))
                .hint(format!("load {} as an unpacked extension, and run `bsk setup` again", folder.display()))
        },
    )??;
    say(format!("Connected: {browser}\n\n3. A page"));

    let page = read_a_page(client, &browser.instance_id).await?;
    let skills = skills.ok().and_then(|installed| serde_json::from_str::<serde_json::Value>(&installed.json).ok());
    let json =
        json!({ "extension_path": folder.to_string_lossy(), "skills": skills, "browser": browser, "page": page });
    let last = "Ready. To see that your agent has found the skill, start a new conversation, have it summarise a page, and\nsee its Agent Window close afterwards.";
    Ok(Output::new(&json, format!("{page}\n\n{last}")))
}
