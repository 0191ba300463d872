//! The parts of the browser's WebTransport that the client uses.
//!
//! `web-sys` has them too, but only behind a compiler flag that every user would have to pass.

use std::time::Duration;

use js_sys::{Object, Promise, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

#[wasm_bindgen]
extern "C" {
    pub(super) type WebTransport;
    #[wasm_bindgen(constructor, catch)]
    pub(super) fn new(url: &str, options: &Object) -> Result<WebTransport, JsValue>;
    #[wasm_bindgen(method, getter)]
    pub(super) fn ready(this: &WebTransport) -> Promise;
    #[wasm_bindgen(method, getter)]
    pub(super) fn closed(this: &WebTransport) -> Promise;
    #[wasm_bindgen(method, getter)]
    pub(super) fn datagrams(this: &WebTransport) -> Duplex;
    #[wasm_bindgen(method, getter, js_name = incomingBidirectionalStreams)]
    pub(super) fn incoming_streams(this: &WebTransport) -> Readable;
    #[wasm_bindgen(method, catch)]
    pub(super) fn close(this: &WebTransport, info: &Object) -> Result<(), JsValue>;

    /// The datagrams, or a stream.
    pub(super) type Duplex;
    #[wasm_bindgen(method, getter)]
    pub(super) fn readable(this: &Duplex) -> Readable;
    #[wasm_bindgen(method, getter)]
    pub(super) fn writable(this: &Duplex) -> Option<Writable>;
    /// What newer browsers offer for datagrams in place of `writable`.
    #[wasm_bindgen(method, catch, js_name = createWritable)]
    pub(super) fn create_writable(this: &Duplex) -> Result<Writable, JsValue>;

    pub(super) type Readable;
    #[wasm_bindgen(method, js_name = getReader)]
    pub(super) fn reader(this: &Readable) -> Reader;

    pub(super) type Reader;
    #[wasm_bindgen(method)]
    pub(super) fn read(this: &Reader) -> Promise;

    pub(super) type Writable;
    #[wasm_bindgen(method, js_name = getWriter)]
    pub(super) fn writer(this: &Writable) -> Writer;

    pub(super) type Writer;
    #[wasm_bindgen(method)]
    pub(super) fn write(this: &Writer, chunk: &Uint8Array) -> Promise;

    #[wasm_bindgen(js_namespace = performance, js_name = now)]
    fn milliseconds_now() -> f64;

    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(callback: &JsValue, milliseconds: u32);
}

/// The time since the page was loaded.
pub(super) fn now() -> Duration {
    Duration::from_secs_f64(milliseconds_now() / 1000.0)
}

pub(super) async fn sleep(milliseconds: u32) {
    let timer = Promise::new(&mut |resolve, _| set_timeout(&resolve, milliseconds));
    _ = JsFuture::from(timer).await;
}

/// A plain object with these properties.
pub(super) fn object<const N: usize>(properties: [(&str, JsValue); N]) -> Object {
    let object = Object::new();
    for (name, value) in properties {
        set(&object, name, &value);
    }
    object
}

/// Sets a property. A browser that does not know it ignores it.
pub(super) fn set(object: &JsValue, name: &str, value: &JsValue) {
    _ = js_sys::Reflect::set(object, &name.into(), value);
}

/// A property, or `undefined`.
pub(super) fn get(object: &JsValue, name: &str) -> JsValue {
    js_sys::Reflect::get(object, &name.into()).unwrap_or_default()
}

/// What a thrown value says.
pub(super) fn message(error: &JsValue) -> String {
    get(error, "message").as_string().unwrap_or_else(|| "the browser gives no cause".into())
}
