//! Starting and stopping the relay.

use std::{env, io, net::SocketAddr, path::PathBuf, time::Duration};

use bsk_api::{Error, Millis, Reason, Result, text};
use bsk_relay::{
    Config, Listeners,
    ipc::{Connection, Listener},
    loopback, tls,
};
use bsk_wire::Header;
use serde_json::json;
use tokio::time::{Instant, sleep};

use crate::{
    client::{ask_status, interruption},
    detach, extension,
    files::failed,
    home::{Home, try_lock},
    logs,
    output::{Output, Printer},
    pair, skill,
};

const START_WAIT: Duration = Duration::from_secs(10);

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start the relay, unless it is running
    Start(Options),
    /// Stop the relay and start it again; sessions are kept
    Restart(Options),
    /// Stop the relay; sessions are kept
    Stop,
    /// The background process itself
    #[command(hide = true)]
    Serve(Options),
}

#[derive(clap::Args)]
pub struct Options {
    /// The port for the extension; 0 takes a free one [default: this home's last, at first 52800]
    #[arg(long)]
    port: Option<u16>,
    /// Run here and not in the background
    #[arg(long)]
    foreground: bool,
    /// End a session that has had no command for this long; a bare number is seconds
    #[arg(long, default_value = "5m", value_name = "DURATION", value_parser = seconds)]
    session_idle: Millis,
    /// Exit after this long without a command or a session; a bare number is seconds, and 0 is never
    #[arg(long, default_value = "10m", value_name = "DURATION", value_parser = |text: &str| Millis::parse(text, 1000))]
    daemon_idle: Millis,
    /// Also take browsers of other machines here, over TLS
    #[arg(long, value_name = "IP:PORT", requires_all = ["tls_cert", "tls_key"])]
    listen: Option<SocketAddr>,
    /// The certificate chain for --listen, as PEM
    #[arg(long, value_name = "FILE", requires = "listen")]
    tls_cert: Option<PathBuf>,
    /// Its private key, as PEM
    #[arg(long, value_name = "FILE", requires = "listen")]
    tls_key: Option<PathBuf>,
}

fn seconds(text: &str) -> Result<Millis, &'static str> {
    Millis::parse(text, 1000).and_then(|time| if time.0 < 1000 { Err("it is at least a second") } else { Ok(time) })
}

pub async fn run(home: &Home, command: Command, printer: &Printer) -> Result<Output> {
    match command {
        Command::Start(options) => start(home, options, printer).await,
        Command::Restart(options) => {
            stop(home).await?;
            start(home, options, printer).await
        }
        Command::Stop => stop(home).await.map(|stopped| {
            Output::new(
                &json!({ "stopped": stopped }),
                if stopped { "daemon stopped" } else { "no daemon was running" },
            )
        }),
        Command::Serve(options) => serve(home, options, printer).await,
    }
}

/// Gives none when nothing listens.
pub async fn try_connect(home: &Home) -> Result<Option<Connection>> {
    let by_socket = match async { Connection::open(&home.socket().map_err(io::Error::other)?).await }.await {
        Ok(connection) => return Ok(Some(connection)),
        Err(error) => error,
    };
    if !home.loopback_file().exists() || !home.has_daemon() {
        return Ok(None);
    }
    match loopback::connect(&home.loopback_file()).await {
        Err(by_port) if by_socket.kind() == io::ErrorKind::PermissionDenied => {
            let message = format!(
                "the daemon runs, but neither its socket ({by_socket}) nor its loopback port ({by_port}) can be reached"
            );
            Err(Reason::DaemonUnreachable.error(message).hint("let the sandbox use Unix sockets or 127.0.0.1"))
        }
        opened => Ok(opened.ok()),
    }
}

/// Connects, and starts the daemon for that if it may.
pub async fn connect(home: &Home) -> Result<Connection> {
    if env::var("BSK_AUTO_START")
        .is_ok_and(|value| matches!(value.to_lowercase().as_str(), "0" | "false" | "off" | "no"))
    {
        let state = if home.has_daemon() { "the daemon cannot be reached" } else { "no daemon runs" };
        let message = format!("{state} in {}, and BSK_AUTO_START forbids starting one", home.path.display());
        let absent = || {
            Reason::DaemonNotRunning.error(message).hint("run `bsk daemon start` on the host, with the same BSK_HOME")
        };
        return try_connect(home).await?.ok_or_else(absent);
    }
    connect_or_spawn(home, &[]).await
}

/// Of several that race, one gets the lock and the others connect to it.
async fn connect_or_spawn(home: &Home, flags: &[String]) -> Result<Connection> {
    let deadline = Instant::now() + START_WAIT;
    loop {
        if let Some(connection) = try_connect(home).await? {
            return Ok(connection);
        }
        match detach::spawn(home, ["daemon", "serve"].into_iter().chain(flags.iter().map(String::as_str))) {
            Err(error) if error.reason() == Reason::AlreadyRunning && Instant::now() < deadline => {
                sleep(Duration::from_millis(20)).await
            }
            Err(error) => return Err(error),
            Ok(()) if Instant::now() < deadline => {}
            Ok(()) => {
                return Err(Reason::StartFailed
                    .error("the daemon starts but cannot be reached")
                    .hint("see `bsk logs`"));
            }
        }
    }
}

async fn start(home: &Home, options: Options, printer: &Printer) -> Result<Output> {
    if options.foreground {
        return serve(home, options, printer).await;
    }
    let was_running = try_connect(home).await?.is_some();
    let mut flags =
        vec![format!("--session-idle={}", options.session_idle), format!("--daemon-idle={}", options.daemon_idle)];
    flags.extend(options.port.map(|port| format!("--port={port}")));
    flags.extend(options.listen.map(|address| format!("--listen={address}")));
    for (flag, file) in [("cert", &options.tls_cert), ("key", &options.tls_key)] {
        flags.extend(file.iter().map(|file| format!("--tls-{flag}={}", file.display())));
    }
    if was_running && options.listen.is_some() {
        return Err(Error::invalid("the daemon is already running", "run `bsk daemon restart` with these flags"));
    }
    flags.extend((0..printer.verbosity).map(|_| "-v".into()));
    let status = ask_status(&mut connect_or_spawn(home, &flags).await?, 0).await?;
    if let Some(port) = options.port.filter(|&port| port != 0 && port != status.port) {
        return Err(Error::invalid(
            format!("the daemon is already running on port {}", status.port),
            format!("run `bsk daemon restart --port {port}`"),
        ));
    }
    let text = format!(
        "daemon {}, pid {}, port {}",
        if was_running { "already running" } else { "started" },
        status.pid,
        status.port
    );
    Ok(Output::new(&json!({ "started": !was_running, "pid": status.pid, "ws_port": status.port }), text))
}

/// Says whether one was running.
async fn stop(home: &Home) -> Result<bool> {
    let Some(mut relay) = try_connect(home).await? else { return Ok(false) };
    let _ = relay.send(Header::Shutdown).await;
    // The connection closes as the process ends, after its port and its lock are free.
    let ended = tokio::time::timeout(START_WAIT, relay.receive()).await;
    ended.map(|_| true).map_err(|_| Reason::NoReply.error("the daemon does not stop").hint("end its process"))
}

async fn serve(home: &Home, options: Options, printer: &Printer) -> Result<Output> {
    let Some(_lock) = try_lock(&home.lock())? else {
        let message = format!("a daemon is already running in {}", home.path.display());
        return Err(Reason::AlreadyRunning.error(message).hint("stop it with `bsk daemon stop`"));
    };
    logs::start(home.log(), printer.verbosity, options.foreground && !printer.quiet);
    let wanted = options.port.map_or_else(|| extension::pairing(home, None).map(|pairing| pairing.port), Ok)?;
    let (port, browsers) = bsk_relay::bind(wanted).await.map_err(|error| {
        let holder = listeners::get_process_by_port(wanted, listeners::Protocol::TCP);
        let holder = holder.map(|holder| format!("; {} (pid {}) holds it", text::word(&holder.name), holder.pid));
        let message = format!("cannot listen on port {wanted}: {error}{}", holder.unwrap_or_default());
        tracing::error!("{message}");
        Reason::PortInUse.error(message).hint("run `bsk daemon start --port 0` for a free one; the extension follows")
    })?;
    let mut remote = None;
    if let (Some(address), Some(chain), Some(key)) = (options.listen, &options.tls_cert, &options.tls_key) {
        let (bound, public) = tls::Listener::bind(address, chain, key).await.map_err(|error| {
            Error::invalid(
                format!("cannot serve TLS on {address}: {error}"),
                "check --listen, --tls-cert and --tls-key",
            )
        })?;
        tracing::info!("taking remote browsers on {bound}");
        remote = Some(public);
    }
    if let Err(error) = extension::refresh(home) {
        tracing::warn!("the unpacked extension was not refreshed: {error}");
    }
    skill::sync();
    let config = Config {
        pairing: extension::pairing(home, Some(port))?,
        pairings: pair::book(home)?,
        recent_file: home.path.join("recent.json"),
        session_idle: Duration::from_millis(options.session_idle.0),
        daemon_idle: Some(Duration::from_millis(options.daemon_idle.0)).filter(|idle| !idle.is_zero()),
    };
    let socket = home.socket()?;
    let callers = Listener::bind(&socket).map_err(failed("listen on", socket.display()))?;
    let sandboxed = loopback::Listener::bind(&home.loopback_file())
        .await
        .map_err(failed("write", home.loopback_file().display()))?;
    tracing::info!("bsk {} is listening on port {port}", env!("CARGO_PKG_VERSION"));
    if env::var_os("BSK_REQUEST_HELP").is_some() {
        tracing::warn!(
            "BSK_REQUEST_HELP is deprecated and overrides nothing: the switch in the extension's popup decides"
        );
    }
    if !options.foreground {
        // It must not keep the caller's folder busy.
        let _ = env::set_current_dir(&home.path);
        detach::report_ready();
    }
    tokio::select! {
        () = bsk_relay::serve(config, Listeners { callers, sandboxed_callers: sandboxed, browsers, remote_browsers: remote }) => {}
        () = interruption() => tracing::info!("relay stopping: interrupted"),
    }
    Ok(Output::default())
}
