//! From a request's bytes to its command, and from the result back to bytes.

use bsk_api::{Code, Command, EffectState, Error, Reply, Request, Result, Route, Spec, text};
use bsk_wire::MAX_FRAME_BYTES;
use serde_json::value::RawValue;

use crate::call::{Call, Scope};

/// What a command does in the browser.
pub trait Run: Command {
    async fn run(self, call: &Call) -> Result<Self::Output>;
}

macro_rules! dispatch {
    ($($path:literal $module:ident::$params:ident => $output:ty, $class:ident, $route:ident, $timeout:literal,
        $summary:literal, $examples:expr;)*) => {
        async fn dispatch(call: &Call, request: &Request) -> Result<Box<RawValue>> {
            match request.method.as_str() {
                $($path => Box::pin(run::<bsk_api::$module::$params>(call, request)).await,)*
                other => Err(Code::UnknownMethod
                    .because("unknown_method", format!("the extension has no command {}", text::quote(&text::clip(other, 60))))
                    .hint("update it with `bsk extension path`, then reload it in the browser")),
            }
        }
    };
}
bsk_api::commands!(dispatch);

impl Call {
    pub async fn answer(&self, payload: &[u8]) {
        let result = match serde_json::from_slice(payload) {
            Ok(request) => dispatch(self, &request).await,
            Err(error) => Err(Code::ProtocolError
                .because("bad_request", format!("the request is malformed: {error}"))
                .hint("use a `bsk` of the extension's version")),
        };
        let encode = |result: Result<Box<RawValue>>| {
            let with_effect = |error: Error| match error.effect_state() {
                EffectState::None => error.effect(self.effect.get()),
                _ => error,
            };
            serde_json::to_vec(&result.map_or_else(|error| Reply::Error(with_effect(error)), Reply::Ok))
                .unwrap_or_default()
        };
        if !self.reply(encode(result)) {
            let message = format!("the result is over the limit of {} MiB", MAX_FRAME_BYTES >> 20);
            self.reply(encode(Err(Code::ProtocolError
                .because("result_too_large", message)
                .hint("ask for less at a time"))));
        }
    }
}

async fn run<C: Run>(call: &Call, request: &Request) -> Result<Box<RawValue>> {
    let params: C = serde_json::from_str(request.params.get()).map_err(|error| {
        Error::invalid(format!("bad parameters: {error}"), format!("see `bsk {} --help`", C::SPEC.path))
    })?;
    let timeout_ms = request.timeout.or(params.timeout()).unwrap_or(C::SPEC.timeout).0;
    let has_session = !matches!(C::SPEC.route, Route::Browser | Route::EveryBrowser);
    let session = request.session.filter(|_| has_session);
    call.scope.set(Scope { session, tab: request.tab_id, timeout_ms, deadline: call.engine.now() + timeout_ms });

    let turn = if has_session { Some(Turn::take(call, C::SPEC).await?) } else { None };
    let output = params.run(call).await;
    if turn.is_none() {
        // The caller's next command may name the session that this one made.
        call.engine.announce();
    }
    serde_json::value::to_raw_value(&output?)
        .map_err(|error| Code::ProtocolError.because("bad_result", error.to_string()))
}

/// A command's place in its session.
struct Turn<'a>(&'a Call);

impl<'a> Turn<'a> {
    async fn take(call: &'a Call, spec: Spec) -> Result<Turn<'a>> {
        let (engine, session) = (&call.engine, call.session()?);
        engine.policy.borrow_mut().begin(session, spec.class)?;
        let turn = Turn(call);
        if spec.route != Route::Dialog {
            engine.desk(session, |desk| desk.queue.push_back(call.key()));
            let is_first = || engine.desk(session, |desk| desk.queue.front() == Some(&call.key())).then_some(());
            call.until("the session's earlier command", is_first).await?;
        }
        call.check().map(|()| turn)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let (engine, key) = (&self.0.engine, self.0.key());
        if let Ok(session) = self.0.session() {
            engine.desk(session, |desk| desk.queue.retain(|other| *other != key));
            engine.policy.borrow_mut().finish(engine.now(), session);
            engine.notify();
        }
    }
}
