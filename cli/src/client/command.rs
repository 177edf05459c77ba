//! A browser command as a value, and making it ready to send.

use bsk_api::{
    Class, Error, Millis, Render, Request, Result, Route, SessionId, SessionRole, Shows, Spec, TabId, address,
};
use serde_json::{Value, value::to_raw_value};

use super::{Client, git_bash, transfer::Transfer};
use crate::{
    output::{Output, unreadable},
    platform::{input, variable},
};

/// Every command takes all three, so that a caller can pass them without knowing which command uses which.
#[derive(Debug, Clone, Copy, Default, clap::Args, serde::Deserialize)]
#[group(skip)]
pub struct CommonFlags {
    /// The session [default: $BSK_SESSION]
    #[arg(long, value_name = "ID")]
    pub session: Option<SessionId>,
    /// The tab [default: the session's current one]
    #[arg(long, value_name = "N")]
    pub tab_id: Option<TabId>,
    #[arg(long, value_name = "DURATION")]
    pub timeout: Option<Millis>,
    /// What a later step of its batch will show of the page.
    #[arg(skip)]
    #[serde(skip)]
    pub followed_by: Option<Shows>,
    /// Its batch has more steps.
    #[arg(skip)]
    #[serde(skip)]
    pub is_followed: bool,
}

pub struct Command {
    pub spec: Spec,
    pub flags: CommonFlags,
    /// False for one that names its session in a parameter, or is for all sessions.
    pub needs_session: bool,
    pub shows: Option<Shows>,
    prepare: Box<Prepare>,
}

/// Holds the parameters, whose type differs for each command.
type Prepare = dyn FnOnce(CommonFlags, &Client) -> Result<Prepared> + Send;

/// A command that is ready to be sent: its input is read, and its files are open.
pub struct Prepared {
    pub payload: Vec<u8>,
    pub address: Option<String>,
    pub class: Class,
    pub timeout: Millis,
    /// The caller gave the timeout, so it also bounds the wait for a browser.
    pub is_hurried: bool,
    pub notices: Vec<String>,
    pub transfer: Transfer,
    /// The minor protocol versions of the daemon and the extension.
    pub needs: (u16, u16),
    pub render: fn(String) -> Result<Output>,
    pub empty_result: fn() -> Value,
}

impl Command {
    pub fn new<C: bsk_api::Command + Send + 'static>(mut params: C, flags: CommonFlags) -> Command {
        let is_stop = C::SPEC.session_role == Some(SessionRole::Stops);
        let needs_session = if is_stop { params.session().is_some() } else { C::SPEC.needs_session() };
        let is_silent = || serde_json::to_value(&params).is_ok_and(|given| given["no_changes"] == true);
        let shows = C::Output::SHOWS.filter(|_| !is_silent());
        let prepare = Box::new(move |flags, client: &Client| prepare(params, flags, needs_session, client));
        Command { spec: C::SPEC, flags, needs_session, shows, prepare }
    }

    /// Fills in the flags that it leaves open.
    pub fn or(self, defaults: CommonFlags) -> Command {
        let flags = CommonFlags {
            session: self.flags.session.or(defaults.session.filter(|_| self.needs_session)),
            tab_id: self.flags.tab_id.or(defaults.tab_id),
            timeout: self.flags.timeout.or(defaults.timeout),
            followed_by: defaults.followed_by,
            is_followed: defaults.is_followed,
        };
        Command { flags, ..self }
    }

    pub fn prepare(self, client: &Client) -> Result<Prepared> {
        (self.prepare)(self.flags, client)
    }
}

fn prepare<C: bsk_api::Command>(
    mut params: C,
    flags: CommonFlags,
    needs_session: bool,
    client: &Client,
) -> Result<Prepared> {
    git_bash::refuse_rewritten(&params)?;
    if let Some(slot) = params.stdin() {
        let text = input::read_stdin()?;
        *slot = text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(&text).into();
    }
    params.load(input::read_file)?;
    let transfer = Transfer::open(params.files(), &client.home)?;
    let set_variable = C::SPEC.deprecated_variable.filter(|name| std::env::var_os(name).is_some());
    for name in params.deprecated().into_iter().chain(set_variable) {
        let warning =
            format!("{name} is deprecated and overrides nothing: the switches in the extension's popup decide");
        client.printer.warn(&warning);
    }

    let session = if needs_session { session_for(C::SPEC, flags.session)? } else { None };
    if let Some(slot) = params.session() {
        *slot = session;
    }
    let request = Request {
        method: C::SPEC.path.into(),
        session: session.or(flags.session.filter(|_| C::SPEC.session_role == Some(SessionRole::Filters))),
        tab_id: flags.tab_id,
        timeout: flags.timeout,
        verbose: client.printer.verbosity > 0,
        followed_by: flags.followed_by,
        is_followed: flags.is_followed,
        params: to_raw_value(&params).map_err(|error| Error::invalid(error.to_string(), "check the arguments"))?,
    };
    let (daemon, extension) = params.needs(flags.timeout.is_some());
    Ok(Prepared {
        payload: serde_json::to_vec(&request).map_err(unreadable)?,
        address: session.map(address::session).or(params.address()),
        class: request.class(C::SPEC),
        timeout: flags.timeout.or(params.timeout()).unwrap_or(C::SPEC.timeout),
        is_hurried: flags.timeout.is_some(),
        notices: Vec::new(),
        transfer,
        needs: (daemon, extension.max(request.needs())),
        render: render::<C>,
        empty_result: C::Output::empty,
    })
}

fn session_for(spec: Spec, given: Option<SessionId>) -> Result<Option<SessionId>> {
    let session = if given.is_some() { given } else { variable("BSK_SESSION")? };
    if session.is_none() && spec.route != Route::AnySession {
        let hint = "pass --session ID or set BSK_SESSION; `bsk open URL` or `bsk session start` starts one";
        return Err(Error::invalid("no session is named", hint));
    }
    Ok(session)
}

/// The JSON is passed on as it came, so fields of a later extension are kept.
fn render<C: bsk_api::Command>(json: String) -> Result<Output> {
    let result: C::Output = serde_json::from_str(&json).map_err(unreadable)?;
    let (text, shortfall, failure) = (result.text(C::SPEC.path), result.shortfall(), result.failure());
    Ok(Output {
        json,
        text,
        brief: result.brief(C::SPEC.path),
        shortfall,
        remark: result.remark(),
        failure,
        ..Output::default()
    })
}
