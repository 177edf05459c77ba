//! From a request's bytes to its command, and from the result back to bytes.

use std::cell::Cell;

use bsk_api::{Class, Error, Local, Millis, Reason, Reply, Request, Result, Route, Spec, TargetArgs, text};
use bsk_wire::MAX_FRAME_BYTES;
use futures_util::future::LocalBoxFuture;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::{
    commands::{Run, session::tell_offers},
    runtime::timings,
    session::{Call, Turn, notices, pauses},
};

/// A result, and whether it is to be masked.
type Output = (Box<RawValue>, bool);

/// A command of any type.
struct Handler {
    spec: Spec,
    parse: fn(&str) -> serde_json::Result<Box<dyn Parsed>>,
    is_logged: bool,
    is_masked: bool,
    awaits_help: bool,
    tells_offers: bool,
}

impl Handler {
    const fn of<C: Run + 'static>() -> Handler {
        Handler {
            spec: C::SPEC,
            parse: |json| Ok(Box::new(serde_json::from_str::<C>(json)?)),
            is_logged: C::IS_LOGGED,
            is_masked: C::IS_MASKED,
            awaits_help: C::AWAITS_HELP,
            tells_offers: C::TELLS_OFFERS,
        }
    }
}

trait Parsed {
    fn is_peek(&self) -> bool;
    fn timeout(&self) -> Option<Millis>;
    fn run(self: Box<Self>, call: &Call) -> LocalBoxFuture<'_, Result<Box<RawValue>>>;
}

impl<C: Run + 'static> Parsed for C {
    fn is_peek(&self) -> bool {
        Local::is_peek(self)
    }

    fn timeout(&self) -> Option<Millis> {
        Local::timeout(self)
    }

    fn run(self: Box<Self>, call: &Call) -> LocalBoxFuture<'_, Result<Box<RawValue>>> {
        let unwritable = |error: serde_json::Error| Reason::BadResult.error(error.to_string());
        Box::pin(async move { to_raw_value(&Run::run(*self, call).await?).map_err(unwritable) })
    }
}

macro_rules! dispatch {
    ($($path:literal $module:ident::$params:ident => $output:ty, $class:ident, $route:ident, $timeout:literal,
        $summary:literal, $examples:expr;)*) => {
        fn command_named(method: &str) -> Result<&'static Handler> {
            match method {
                $($path => Ok(&const { Handler::of::<bsk_api::$module::$params>() }),)*
                other => Err(Reason::UnknownMethod
                    .error(format!("the extension has no command {}", text::quote(&text::clip(other, 60))))
                    .hint("update it with `bsk extension path`, then reload it in the browser")),
            }
        }
    };
}
bsk_api::commands!(dispatch);

/// `before_reply` runs once the command has ended.
pub async fn answer(call: &Call, payload: &[u8], before_reply: impl FnOnce()) {
    // `from_slice` would put a second JSON reader into the module.
    let request = str::from_utf8(payload).map_err(serde::de::Error::custom).and_then(serde_json::from_str::<Request>);
    let result = match &request {
        Ok(request) => run(call, request).await.map_err(|error| call.progress.complete(error)),
        Err(error) => Err(Reason::BadRequest
            .error(format!("the request is malformed: {error}"))
            .hint("use a `bsk` of the extension's version")),
    };
    before_reply();
    let (waits, is_told) =
        (call.progress.waits(), result.as_ref().is_err_and(|error| error.detail("waited").is_some()));
    if request.is_ok_and(|request| request.verbose) && !waits.is_empty() && !is_told {
        call.transfer.tell(encode(call, &waits, true));
    }
    let failure = |error| encode(call, &Reply::Error(error), true);
    if !call.transfer.reply(result.map_or_else(failure, |(json, is_masked)| encode(call, &Reply::Ok(json), is_masked)))
    {
        let message = format!("the result is over the limit of {} MiB", MAX_FRAME_BYTES >> 20);
        let error = Reason::ResultTooLarge.error(message).hint("ask for less at a time");
        call.transfer.reply(failure(call.progress.complete(error)));
    }
}

/// All text leaves through here, so that no command can forget the session's secrets.
fn encode(call: &Call, value: &impl Serialize, is_masked: bool) -> String {
    if is_masked { call.masked_json(value) } else { call.json(value) }
}

async fn run(call: &Call, request: &Request) -> Result<Output> {
    let command = command_named(&request.method)?;
    let read_params = || {
        (command.parse)(request.params.get()).map_err(|error| {
            Error::invalid(format!("bad parameters: {error}"), format!("see `bsk {} --help`", command.spec.path))
        })
    };
    let params = read_params()?;
    let has_session = match command.spec.route {
        Route::Browser | Route::EveryBrowser => false,
        Route::AnySession => request.session.is_some(),
        Route::Session | Route::Tab | Route::Dialog => true,
    };
    let (spec, is_peek) = (Spec { class: request.class(command.spec), ..command.spec }, params.is_peek());
    call.progress.start(request.timeout.or(params.timeout()).unwrap_or(spec.timeout).0);
    call.progress.set_session(request.session.filter(|_| has_session));
    call.named_session.set(request.session);
    call.tab_id.set(request.tab_id);
    call.is_input.set(spec.class == Class::Input);
    call.is_read.set(spec.class == Class::Read && !is_peek);
    call.followed_by.set(request.followed_by);
    call.is_followed.set(request.is_followed);
    let patience = request.session.and_then(|id| call.runtime.policy().session(id).ok()?.options.patience_ms);
    call.progress.set_patience(patience.filter(|_| request.timeout.is_none()));
    call.services.site_rules.read_if_unreadable().await;

    let output = async {
        let is_helped =
            command.awaits_help && call.state().help.read().as_ref().is_some_and(|help| help.ended.is_none());
        let turn = if has_session && !is_peek && !is_helped { Some(Turn::take(call, spec).await?) } else { None };
        call.subject.replace(call.url().filter(|url| call.is_input.get() && !url.is_empty()));
        // A command is run again only after a pause, so its parameters are not copied beforehand.
        let first = Cell::new(Some(params));
        let work = async || first.take().map_or_else(read_params, Ok)?.run(call).await;
        let output = match pauses::still_paused(call).filter(|_| is_peek) {
            Some(refusal) => Err(refusal),
            None if turn.is_some() => {
                if !call.is_read.get() {
                    call.follow_video().await;
                }
                let output = pauses::around(call, call.is_read.get(), work).await;
                let output = call.with_held(output).await;
                call.follow_video().await;
                output
            }
            None => work().await,
        };
        if command.tells_offers && !is_peek && !is_helped {
            tell_offers(call).await;
        }
        match output {
            Err(error) if error.reason() == Reason::WindowNotFound => Err(call.progress.lost(error).await),
            output => output,
        }
    };
    let tell_news = |session| (!is_peek).then(|| notices::tell_news(call, session));
    if let Some(session) = request.session.filter(|_| !is_peek) {
        tell_news(session);
        call.tell_of_guard();
        if !command.awaits_help {
            notices::tell_end_of_help(call, session);
        }
    }
    let output = output.await;
    call.session().ok().map(tell_news);
    if is_peek {
        log_peek(call, spec.path);
    } else if command.is_logged {
        let target = serde_json::from_str::<TargetArgs>(request.params.get()).ok().and_then(|on| on.optional().ok()?);
        let url = call.subject.take().or_else(|| call.url());
        call.services.activity.log(call.entry(spec.path, target.as_ref(), url.as_deref(), output.as_ref().err()));
    }
    Ok((output?, command.is_masked))
}

/// A watcher peeks every second, which would push all else out of the log.
fn log_peek(call: &Call, path: &str) {
    let entry = call.entry(&format!("{path} --peek"), None, call.url().as_deref(), None);
    if entry.site.is_some() && !call.services.activity.has_recent(&entry, timings::PEEK_LOG) {
        call.services.activity.log(entry);
    }
}
