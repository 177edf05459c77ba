//! The engine as `worker.js` sees it.

mod host;

use std::rc::Rc;

use bsk_chromium::Chromium;
use bsk_engine::Engine;
use js_sys::{Function, Promise};
use wasm_bindgen::prelude::*;
use web_sys::AbortSignal;

pub use crate::host::ChromeHost;

#[wasm_bindgen]
pub struct Worker {
    chromium: Chromium,
    engine: Rc<Engine>,
}

/// A panic leaves the instance in an unknown state. `on_panic` is to abort `life` and start a fresh one.
#[wasm_bindgen]
pub async fn start(life: AbortSignal, on_panic: Function) -> Worker {
    thread_local!(static ON_PANIC: std::cell::OnceCell<Function> = const { std::cell::OnceCell::new() });
    ON_PANIC.with(|slot| drop(slot.set(on_panic)));
    std::panic::set_hook(Box::new(|panic| {
        ON_PANIC.with(|slot| slot.get().map(|report| report.call1(&JsValue::NULL, &panic.to_string().into())));
    }));
    let _ = console_log::init();

    let host = Rc::new(ChromeHost::new(life));
    let chromium = Chromium::new(host.clone(), host.clone(), host.about());
    let engine = Rc::new(Engine::start(chromium.driver(host.clone())).await);
    let listener = host.engine.get_or_init(|| engine.clone()).clone();
    chromium.listen(move |event| listener.on_event(event));
    Worker { chromium, engine }
}

#[wasm_bindgen]
impl Worker {
    pub fn event(&self, name: &str, arguments: &str) {
        self.chromium.on_event(name, arguments);
    }

    pub fn message(&self, message: String, sender: String) -> Promise {
        let engine = self.engine.clone();
        wasm_bindgen_futures::future_to_promise(async move { Ok(engine.on_message(&message, &sender).await.into()) })
    }
}
