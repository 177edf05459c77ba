//! `setup`: from a new `bsk` to a page read in the person's browser.

use std::time::Duration;

use bsk_api::{
    Code, Millis, Reason, Result,
    session::{Open, Opened, Start, Stop},
};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpListener,
};

use super::install_skill;
use crate::{
    client::{Browser, Client, Command},
    install::{extension, mcp::McpHost},
    output::{self, Output, Printer},
    platform::{failed, interruptible},
};

const GREETING: &str = "BrowserSkill can read this page";
/// No command can change a setting, so this one can only offer it.
const GUARD: &str = "Any page can give an agent orders. To approve each task's sites before it starts, turn on \"Guarded mode\"\nin the extension's popup. Programs that name no sites are then refused.";

#[derive(clap::Args)]
pub struct Options {
    /// Install the skill and register the MCP server for all detected harnesses without asking
    #[arg(short, long)]
    yes: bool,
    /// Do not register the MCP server
    #[arg(long)]
    no_mcp: bool,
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
    let (reason, sites) = (Some("To read a test page".into()), vec!["127.0.0.1".into()]);
    let start =
        Start { name: Some("bsk setup".into()), browser: Some(browser.into()), reason, sites, ..Start::default() };
    let open = Open { url: format!("http://127.0.0.1:{port}/"), wait_until: None, start };
    let Opened { session, observation, .. } = client.run(Command::new(open, Default::default())).await?.parse()?;
    client.run(Command::new(Stop { id: Some(session.session_id), all: false }, Default::default())).await?;
    if !observation.text.contains(GREETING) {
        let message = format!("the browser shows another page than the one that was served:\n{}", observation.text);
        return Err(Reason::WrongPage.error(message).hint("see that no proxy catches 127.0.0.1"));
    }
    Ok(observation.text)
}

/// Gives a result and a line for each harness that the person wants it in.
async fn register_mcp(yes: bool) -> Result<(Vec<Value>, Vec<String>)> {
    let (mut results, mut lines) = (Vec::new(), Vec::new());
    for host in McpHost::found()? {
        let question = format!("Also register the MCP server with {}? It works where a sandbox keeps bsk out", host.id);
        let ask = || dialoguer::Confirm::new().with_prompt(question).default(true).interact().unwrap_or(false);
        let (status, line) = match yes || (output::can_ask() && ask()) {
            false => ("declined", "MCP server not registered; `bsk setup --yes` does that".into()),
            true => match interruptible(host.register()).await? {
                Ok("skipped") => ("skipped", "it has the MCP server already".into()),
                Ok(status) => (status, "MCP server registered".into()),
                Err(error) => ("failed", format!("MCP server not registered: {error}")),
            },
        };
        results.push(json!({ "harness": host.id, "status": status }));
        lines.push(format!("{}: {line}", host.id));
    }
    Ok((results, lines))
}

pub async fn run(mut client: Client, Options { yes, no_mcp, timeout }: Options) -> Result<Output> {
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

    let (mcp, lines) = if no_mcp { Default::default() } else { register_mcp(yes).await? };
    lines.into_iter().for_each(say);

    say("\n2. The extension".into());
    let (folder, daemon) = (folder.display().to_string(), client.status(1500).await?);
    let mut browsers = Browser::all(&daemon.peers);
    let switch = "turn Connection on in the extension's popup";
    let page = "Open chrome://extensions (in Edge, edge://extensions), turn on Developer mode";
    match daemon.is_switched_off {
        _ if !browsers.is_empty() => {}
        true => say(format!("The extension is loaded, but switched off: {switch}.\nWaiting for the browser…")),
        false => say(format!(
            "{page}, press \"Load unpacked\" and choose\n  {folder}\nIf it is loaded already, {switch}.\nWaiting for the browser…"
        )),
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
            let load = format!("load {folder} as an unpacked extension, or ");
            let hint =
                format!("{}{switch}, and run `bsk setup` again", if daemon.is_switched_off { "" } else { &load });
            Reason::NoBrowser.error(format!("no browser connected in {timeout}")).hint(hint)
        })??;
    let pin =
        "Pin its icon under the toolbar's puzzle piece: it shows when an agent is at work, and has the Stop button.";
    say(format!("Connected: {browser}\n{pin}\n\n3. A page"));

    let page = match read_a_page(&mut client, &browser.instance_id).await {
        // The refusal came from the extension, so all that `setup` is about works.
        Err(error) if matches!(error.reason(), Reason::SiteBlocked | Reason::SiteDenied) => {
            "Your site rules keep agents off 127.0.0.1, where the test page is, so it was not read.\n\
            Allow the sites that agents may use under \"Site rules\" in the extension's popup."
                .into()
        }
        read => read?,
    };
    let skills = skills.and_then(|installed| installed.parse::<Value>()).ok();
    let json = json!({ "extension_path": folder, "skills": skills, "mcp": mcp, "browser": browser, "page": page });
    let last = "Ready. To see that your agent has found the skill, start a new conversation, have it summarise a page, and\nsee its Agent Window close afterwards.";
    Ok(Output::new(json, format!("{page}\n\n4. The guard\n{GUARD}\n\n{last}")))
}
