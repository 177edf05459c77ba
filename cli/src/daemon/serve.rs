//! The daemon process itself.

use std::{env, net::SocketAddr, path::PathBuf, time::Duration};

use bsk_api::{Error, Millis, Reason, Result, text};
use bsk_relay::{Config, Listeners, ipc, loopback, tls};
use bsk_wire::Idleness;

use super::log;
use crate::{
    install::{extension, skill},
    output::Printer,
    platform::{Home, VERSION, background, failed, interruption, sockets_denied, try_lock},
};

const SESSION_PAUSE: Millis = Millis(5 * 60_000);
const SESSION_END: Millis = Millis(60 * 60_000);

#[derive(clap::Args)]
pub struct Options {
    /// The port for the extension; 0 takes a free one [default: this home's last, at first 52800]
    #[arg(long)]
    pub port: Option<u16>,
    /// Run here and not in the background
    #[arg(long)]
    pub foreground: bool,
    /// End a session that has had no command for this long; a bare number is seconds [default: pause it after 5m, and end it after 1h]
    #[arg(long, value_name = "DURATION", value_parser = seconds)]
    session_idle: Option<Millis>,
    /// Return the loans of a session that has had no command for this long, and keep its own tabs [default: 5m, or never with --session-idle]
    #[arg(long, value_name = "DURATION", value_parser = seconds)]
    session_pause: Option<Millis>,
    /// Exit after this long without a command or a session; a bare number is seconds, and 0 is never
    #[arg(long, default_value = "10m", value_name = "DURATION", value_parser = |text: &str| Millis::parse(text, 1000))]
    daemon_idle: Millis,
    /// Also take browsers of other machines here, over TLS
    #[arg(long, value_name = "IP:PORT", requires_all = ["tls_cert", "tls_key"])]
    pub listen: Option<SocketAddr>,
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

impl Options {
    /// What hands these options to a background process.
    pub fn flags(&self, verbosity: u8) -> Vec<String> {
        let flags = [
            self.session_idle.map(|time| format!("--session-idle={time}")),
            self.session_pause.map(|time| format!("--session-pause={time}")),
            Some(format!("--daemon-idle={}", self.daemon_idle)),
            self.port.map(|port| format!("--port={port}")),
            self.listen.map(|address| format!("--listen={address}")),
            self.tls_cert.as_ref().map(|file| format!("--tls-cert={}", file.display())),
            self.tls_key.as_ref().map(|file| format!("--tls-key={}", file.display())),
        ];
        flags.into_iter().flatten().chain(vec!["-v".into(); verbosity.into()]).collect()
    }

    fn idleness(&self) -> Idleness {
        let end = self.session_idle.unwrap_or(SESSION_END);
        let pause = self.session_pause.or(self.session_idle.is_none().then_some(SESSION_PAUSE));
        match pause.filter(|pause| pause.0 < end.0) {
            Some(pause) => Idleness { session_idle_ms: pause.0, session_kept_ms: Some(end.0) },
            None => Idleness { session_idle_ms: end.0, session_kept_ms: None },
        }
    }

    async fn listen_remotely(&self) -> Result<Option<tls::Listener>> {
        let (Some(address), Some(chain), Some(key)) = (self.listen, &self.tls_cert, &self.tls_key) else {
            return Ok(None);
        };
        let (bound, listener) = tls::Listener::bind(address, chain, key).await.map_err(|error| {
            let message = format!("cannot serve TLS on {address}: {error}");
            Error::invalid(message, "check --listen, --tls-cert and --tls-key")
        })?;
        tracing::info!("taking remote browsers on {bound}");
        Ok(Some(listener))
    }
}

fn port_in_use(port: u16, error: std::io::Error) -> Error {
    let holder = listeners::get_process_by_port(port, listeners::Protocol::TCP);
    let holder = holder.map(|holder| format!("; {} (pid {}) holds it", text::word(&holder.name), holder.pid));
    let message = format!("cannot listen on port {port}: {error}{}", holder.unwrap_or_default());
    tracing::error!("{message}");
    Reason::PortInUse.error(message).hint("run `bsk daemon start --port 0` for a free one; the extension follows")
}

pub async fn serve(home: &Home, options: Options, printer: Printer) -> Result<()> {
    sockets_denied().map_or(Ok(()), Err)?;
    let Some(_lock) = try_lock(&home.lock_file())? else {
        let message = format!("a daemon is already running in {}", home.path.display());
        return Err(Reason::AlreadyRunning.error(message).hint("stop it with `bsk daemon stop`"));
    };
    log::start(home.log_file(), printer.verbosity, options.foreground && !printer.quiet);
    let (earlier, recent_file) = (extension::pairing(home, None)?.port, home.path.join("recent.json"));
    let wanted = options.port.unwrap_or(earlier);
    let (port, browsers) = bsk_relay::bind(wanted).await.map_err(|error| port_in_use(wanted, error))?;
    let remote_browsers = options.listen_remotely().await?;
    if let Err(error) = extension::refresh(home) {
        tracing::warn!("the unpacked extension was not refreshed: {error}");
    }
    skill::sync();
    let config = Config {
        pairing: extension::pairing(home, Some(port))?,
        pairings: home.pairings()?,
        has_moved: port != earlier && recent_file.exists(),
        recent_file,
        idleness: options.idleness(),
        daemon_idle: Some(Duration::from_millis(options.daemon_idle.0)).filter(|idle| !idle.is_zero()),
    };
    let (socket, token_file) = (home.socket()?, home.loopback_file());
    let callers = ipc::Listener::bind(&socket).map_err(failed("listen on", &socket))?;
    let sandboxed_callers = loopback::Listener::bind(&token_file).await.map_err(failed("write", &token_file))?;
    tracing::info!("bsk {VERSION} is listening on port {port}");
    if env::var_os("BSK_REQUEST_HELP").is_some() {
        tracing::warn!(
            "BSK_REQUEST_HELP is deprecated and overrides nothing: the switch in the extension's popup decides"
        );
    }
    if !options.foreground {
        // It must not keep the caller's folder busy.
        let _ = env::set_current_dir(&home.path);
        background::report_ready();
    }
    tokio::select! {
        () = bsk_relay::serve(config, Listeners { callers, sandboxed_callers, browsers, remote_browsers }) => {}
        () = interruption() => tracing::info!("daemon stopping: interrupted"),
    }
    Ok(())
}
