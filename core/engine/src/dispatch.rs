//! From a request's bytes to its command, and from the result back to bytes.

use bsk_api::{Class, Command, EffectState, Error, Reason, Reply, Request, Result, Route, Spec, text};
use bsk_wire::MAX_FRAME_BYTES;
use serde_json::value::RawValue;

use crate::{
    activity::target_of,
    call::{Call, Scope},
};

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
                other => Err(Reason::UnknownMethod.error(format!("the extension has no command {}", text::quote(&text::clip(other, 60))))
                    .hint("update it with `bsk extension path`, then reload it in the browser")),
            }
        }
    };
}
bsk_api::commands!(dispatch);

impl Call {
    pub async fn answer(&self, payload: &[u8]) {
        let request = serde_json::from_slice::<Request>(payload);
        let method = request.as_ref().map_or("", |request| &request.method);
        let result = match &request {
            Ok(request) => dispatch(self, request).await,
            Err(error) => Err(Reason::BadRequest
                .error(format!("the request is malformed: {error}"))
                .hint("use a `bsk` of the extension's version")),
        };
        let encode = |result: Result<Box<RawValue>>| {
            let with_effect = |error: Error| match error.effect_state() {
                EffectState::None => error.effect(self.effect.get()),
                _ => error,
            };
            let reply = result.map_or_else(|error| Reply::Error(with_effect(error)), Reply::Ok);
            self.without_secrets(&reply, method).into_bytes()
        };
        if !self.reply(encode(result)) {
            let message = format!("the result is over the limit of {} MiB", MAX_FRAME_BYTES >> 20);
            self.reply(encode(Err(Reason::ResultTooLarge.error(message).hint("ask for less at a time"))));
        }
    }

    /// Every reply leaves through here. Only a script's result is passed as it is, since a script can encode anything.
    fn without_secrets(&self, reply: &Reply, method: &str) -> String {
        let json = serde_json::to_string(reply).unwrap_or_default();
        let is_exempt = matches!(reply, Reply::Ok(_)) && method == bsk_api::see::Evaluate::SPEC.path;
        if is_exempt { json } else { self.secrets().borrow().hide_in_json(json) }
    }
}

async fn run<C: Run>(call: &Call, request: &Request) -> Result<Box<RawValue>> {
    let params: C = serde_json::from_str(request.params.get()).map_err(|error| {
        Error::invalid(format!("bad parameters: {error}"), format!("see `bsk {} --help`", C::SPEC.path))
    })?;
    let timeout_ms = request.timeout.or(params.timeout()).unwrap_or(C::SPEC.timeout).0;
    let has_session = match C::SPEC.route {
        Route::Browser | Route::EveryBrowser => false,
        Route::AnySession => request.session.is_some(),
        Route::Session | Route::Tab | Route::Dialog => true,
    };
    let (engine, session) = (&call.engine, request.session.filter(|_| has_session));
    call.named_session.set(request.session);
    let spec = Spec { class: request.class(C::SPEC), ..C::SPEC };
    let is_input = spec.class == Class::Input;
    call.scope.set(Scope { session, tab: request.tab_id, is_input, timeout_ms, deadline: engine.now() + timeout_ms });
    if engine.policy().rules().is_none() {
        engine.read_rules().await;
    }
    let (mut acted_on, is_peek) = (None, params.is_peek());
    let output = async {
        let _turn = if has_session && !is_peek { Some(Turn::take(call, spec).await?) } else { None };
        acted_on = call.place().filter(|_| is_input);
        match params.run(call).await {
            Err(error) if error.reason() == Reason::WindowNotFound => Err(call.lost(error).await),
            output => output,
        }
    }
    .await;
    if !has_session {
        // The caller's next command may name the session that this one made.
        engine.announce();
    }
    if is_peek {
        call.log_peek();
    } else if !matches!(C::SPEC.path, "activity" | "session list") {
        call.log(C::SPEC.path, target_of(request).as_ref(), acted_on.or_else(|| call.place()), output.as_ref().err());
    }
    serde_json::value::to_raw_value(&output?).map_err(|error| Reason::BadResult.error(error.to_string()))
}

/// A command's place in its session.
pub struct Turn<'a> {
    call: &'a Call,
    is_shielded: bool,
}

impl<'a> Turn<'a> {
    pub async fn take(call: &'a Call, spec: Spec) -> Result<Turn<'a>> {
        let (engine, session) = (&call.engine, call.session()?);
        engine.policy.borrow_mut().begin(session, spec.class)?;
        let mut turn = Turn { call, is_shielded: false };
        if spec.route != Route::Dialog {
            engine.desk(session, |desk| desk.queue.push_back(call.key()));
            let is_first = || engine.desk(session, |desk| desk.queue.front() == Some(&call.key())).then_some(());
            call.until("the session's earlier command", is_first).await?;
        }
        if engine.policy().has_rules() {
            turn.is_shielded = spec.class == Class::Input;
            if turn.is_shielded { engine.raise_shield(session).await? } else { engine.enforce_rules().await? }
        }
        call.check().map(|()| turn)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let (engine, key) = (&self.call.engine, self.call.key());
        if let Ok(session) = self.call.session() {
            if self.is_shielded {
                engine.lower_shield(session);
            }
            engine.desk(session, |desk| desk.queue.retain(|other| *other != key));
            engine.policy.borrow_mut().finish(engine.now(), session);
            engine.notify();
        }
    }
}
