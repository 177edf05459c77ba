//! The worker's own means: the clock, the socket, and calls of `chrome`.

use std::{
    cell::{OnceCell, RefCell},
    future::pending,
    rc::Rc,
};

use bsk_chromium::Host;
use bsk_driver::{About, Clock, Event, Socket, SocketEvent, Task};
use bsk_engine::Engine;
use futures_channel::oneshot;
use js_sys::{Array, Date, Function, JSON, Promise, Reflect, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortSignal, BinaryType, MessageEvent, RequestCache, RequestInit, Response, WebSocket};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(callback: &Function, ms: f64) -> JsValue;
    #[wasm_bindgen(js_name = clearTimeout)]
    fn clear_timeout(timer: &JsValue);
    #[wasm_bindgen(js_namespace = performance, js_name = now)]
    fn performance_now() -> f64;
    #[wasm_bindgen(js_name = fetch)]
    fn fetch_with(url: &str, init: &RequestInit) -> Promise;
    #[wasm_bindgen(js_namespace = crypto, js_name = getRandomValues, catch)]
    fn get_random_values(bytes: &mut [u8]) -> Result<(), JsValue>;
}

/// The longest that `setTimeout` can wait. The engine sets a timer again that fires early.
const MAX_TIMER_MS: u64 = i32::MAX as u64;
/// The engine takes a time of zero for long ago.
const CLOCK_START_MS: u64 = 1 << 32;

pub struct ChromeHost {
    /// Aborted when a fresh instance has taken over. This one then does nothing more.
    life: AbortSignal,
    socket: RefCell<Option<OpenSocket>>,
    /// It gets the socket's events.
    pub engine: Rc<OnceCell<Rc<Engine>>>,
}

struct OpenSocket {
    socket: WebSocket,
    _on_event: Closure<dyn Fn(MessageEvent)>,
}

impl Drop for OpenSocket {
    fn drop(&mut self) {
        self.socket.set_onopen(None);
        self.socket.set_onmessage(None);
        self.socket.set_onclose(None);
        let _ = self.socket.close();
    }
}

/// Not a promise: most timers are cleared, and `JsFuture` never frees its callbacks if the promise does not settle.
struct Timer {
    id: JsValue,
    _on_fire: Closure<dyn FnMut()>,
}

impl Drop for Timer {
    fn drop(&mut self) {
        clear_timeout(&self.id);
    }
}

/// The value at a dotted path from the global object, and the object that holds it.
fn lookup(path: &str) -> Result<(JsValue, JsValue), JsValue> {
    let start = (JsValue::UNDEFINED, js_sys::global().into());
    path.split('.').try_fold(start, |(_, holder): (JsValue, JsValue), key| {
        Reflect::get(&holder, &key.into()).map(|value| (holder, value))
    })
}

fn text_at(path: &str) -> String {
    lookup(path).ok().and_then(|(_, value)| value.as_string()).unwrap_or_default()
}

fn invoke(api: &str, arguments: &str) -> Result<JsValue, JsValue> {
    let (holder, function) = lookup(&format!("chrome.{api}"))?;
    let function: Function = function.dyn_into().map_err(|_| format!("this browser has no chrome.{api}"))?;
    function.apply(&holder, &JSON::parse(arguments)?.unchecked_into::<Array>())
}

fn message_of(error: JsValue) -> String {
    let message = Reflect::get(&error, &"message".into()).ok().and_then(|message| message.as_string());
    message.or_else(|| error.as_string()).unwrap_or_else(|| "an unknown error".into())
}

impl ChromeHost {
    pub fn new(life: AbortSignal) -> Self {
        ChromeHost { life, socket: RefCell::default(), engine: Rc::default() }
    }

    pub fn about(&self) -> About {
        let version =
            invoke("runtime.getManifest", "[]").and_then(|manifest| Reflect::get(&manifest, &"version_name".into()));
        let extension_version = version.ok().and_then(|version| version.as_string()).unwrap_or_default();
        About { origin: text_at("location.origin"), extension_version, user_agent: text_at("navigator.userAgent") }
    }
}

impl Clock for ChromeHost {
    fn now(&self) -> u64 {
        CLOCK_START_MS + performance_now() as u64
    }

    fn date(&self) -> u64 {
        Date::now() as u64
    }

    fn fill_random(&self, bytes: &mut [u8]) {
        get_random_values(bytes).expect("nonces and ids must not be guessable");
    }

    fn sleep(&self, ms: u64) -> Task {
        let (fire, fired) = oneshot::channel::<()>();
        let on_fire = Closure::once(move || drop(fire));
        let id = set_timeout(on_fire.as_ref().unchecked_ref(), ms.min(MAX_TIMER_MS) as f64);
        let timer = Timer { id, _on_fire: on_fire };
        let life = self.life.clone();
        Box::pin(async move {
            let _ = fired.await;
            drop(timer);
            if life.aborted() {
                pending::<()>().await;
            }
        })
    }

    fn spawn(&self, task: Task) {
        wasm_bindgen_futures::spawn_local(task);
    }
}

impl Host for ChromeHost {
    fn call(&self, api: &str, arguments: &str) -> Task<Result<String, String>> {
        if self.life.aborted() {
            return Box::pin(pending());
        }
        let answer = invoke(api, arguments).map(|answer| JsFuture::from(Promise::resolve(&answer)));
        let json = async { JSON::stringify(&answer?.await?) };
        Box::pin(async { Ok(json.await.map_err(message_of)?.as_string().unwrap_or_else(|| "null".into())) })
    }

    fn script(&self, name: &str) -> String {
        text_at(&format!("chrome.scripts.{name}"))
    }
}

impl Socket for ChromeHost {
    fn fetch(&self, method: &str, url: &str) -> Task<Option<String>> {
        let init = RequestInit::new();
        init.set_method(method);
        init.set_cache(RequestCache::NoStore);
        let response = JsFuture::from(fetch_with(url, &init));
        Box::pin(async {
            JsFuture::from(response.await.ok()?.unchecked_into::<Response>().text().ok()?).await.ok()?.as_string()
        })
    }

    fn open(&self, url: &str) {
        self.close();
        let Some(socket) = (!self.life.aborted()).then(|| WebSocket::new(url).ok()).flatten() else { return };
        socket.set_binary_type(BinaryType::Arraybuffer);
        let (listener, life) = (self.engine.clone(), self.life.clone());
        let on_event = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
            let Some(engine) = listener.get().filter(|_| !life.aborted()) else { return };
            engine.on_event(Event::Socket(match event.type_().as_str() {
                "open" => SocketEvent::Opened,
                "message" if event.data().is_object() => SocketEvent::Message(Uint8Array::new(&event.data()).to_vec()),
                _ => SocketEvent::Closed,
            }));
        });
        let handler = Some(on_event.as_ref().unchecked_ref());
        socket.set_onopen(handler);
        socket.set_onmessage(handler);
        socket.set_onclose(handler);
        // Plain JavaScript, since it must work when this instance no longer does.
        let close = Reflect::get(&socket, &"close".into())
            .ok()
            .map(|close| close.unchecked_into::<Function>().bind1(&socket, &JsValue::from(1000)));
        self.life.set_onabort(close.as_ref().map(JsCast::unchecked_ref));
        self.socket.replace(Some(OpenSocket { socket, _on_event: on_event }));
    }

    fn send(&self, bytes: &[u8]) {
        if let Some(OpenSocket { socket, .. }) = self.socket.borrow().as_ref() {
            // A socket that has closed says so by its event.
            let _ = socket.send_with_u8_array(bytes);
        }
    }

    fn close(&self) {
        self.socket.take();
    }
}
