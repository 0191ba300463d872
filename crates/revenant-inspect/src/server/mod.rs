//! The HTTP server, on a thread of its own. All that can be slow about a page happens here.

mod guard;

use std::{
    io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener},
    thread::JoinHandle,
    time::Duration,
};

use axum::{
    Router,
    body::Bytes,
    extract::{DefaultBodyLimit, Request, State},
    http::{StatusCode, header},
    middleware::{Next, from_fn_with_state},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use tokio::sync::{mpsc, oneshot};
use tracing::{debug, warn};

use crate::{answer::Answer, question::Question};

const QUESTIONS_WAITING_MAX: usize = 16;
const QUESTION_BYTES_MAX: usize = 4096;
/// After this long the page is told that the game is not answering, as at a breakpoint.
const ANSWER_WAIT: Duration = Duration::from_secs(2);
/// Only the page's own files run, so even text that got into it as markup could do nothing.
const POLICY: &str =
    "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

macro_rules! files {
    ($($kind:literal: $($name:literal),+;)+) => {
        &[$($((concat!("/", $name), $kind, include_str!(concat!("../../page/", $name))),)+)+]
    };
}

/// Each file of the page: its path, its type and its text.
const FILES: &[(&str, &str, &str)] = files! {
    "text/html; charset=utf-8": "index.html";
    "text/css": "style.css";
    "image/svg+xml": "icon.svg";
    "text/javascript": "main.js", "axes.js", "controls.js", "deaths.js", "dom.js", "entities.js",
        "log.js", "rates.js", "rows.js", "selection.js", "status.js", "succession.js",
        "timeline.js", "traffic.js", "world.js";
};

pub(crate) type Asked = (Question, oneshot::Sender<Answer>);

pub(crate) struct Server {
    address: SocketAddr,
    questions: mpsc::Receiver<Asked>,
    /// Dropping the sender ends the thread.
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    pub(crate) fn start(address: SocketAddr) -> io::Result<Self> {
        let listener = TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (asker, questions) = mpsc::channel(QUESTIONS_WAITING_MAX);
        let (stop, stopped) = oneshot::channel();
        {
            let _context = runtime.enter();
            let listener = tokio::net::TcpListener::from_std(listener)?;
            runtime.spawn(axum::serve(listener, router(address, asker)).into_future());
        }
        let thread = std::thread::Builder::new().name("revenant-inspect".to_owned());
        // The wait ends, with an error that means nothing, when `stop` is dropped.
        let thread = thread.spawn(move || _ = runtime.block_on(stopped))?;
        Ok(Self { address, questions, running: Some((stop, thread)) })
    }

    pub(crate) fn url(&self) -> String {
        let mut address = self.address;
        if address.ip().is_unspecified() {
            let loopback = match address {
                SocketAddr::V4(_) => Ipv4Addr::LOCALHOST.into(),
                SocketAddr::V6(_) => Ipv6Addr::LOCALHOST.into(),
            };
            address.set_ip(loopback);
        }
        format!("http://{address}/")
    }

    /// The oldest question that waits. It never blocks.
    pub(crate) fn next_question(&mut self) -> Option<Asked> {
        self.questions.try_recv().ok()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            if thread.join().is_err() {
                warn!("the inspector's thread has panicked");
            }
        }
    }
}

fn router(address: SocketAddr, asker: mpsc::Sender<Asked>) -> Router {
    let mut router = Router::new().route("/look", post(look)).with_state(asker);
    for &(path, kind, text) in FILES {
        let headers = [
            (header::CONTENT_TYPE, kind),
            (header::CONTENT_SECURITY_POLICY, POLICY),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (header::CACHE_CONTROL, "no-store"),
        ];
        let path = path.trim_end_matches("index.html");
        router = router.route(path, get(move || std::future::ready((headers.clone(), text))));
    }
    let limit = DefaultBodyLimit::max(QUESTION_BYTES_MAX);
    router.layer(limit).layer(from_fn_with_state(address, admit))
}

async fn admit(State(address): State<SocketAddr>, request: Request, next: Next) -> Response {
    match guard::refusal(request.headers(), address.ip()) {
        Some(reason) => {
            debug!(reason, "refused a request");
            (StatusCode::FORBIDDEN, reason).into_response()
        }
        None => next.run(request).await,
    }
}

async fn look(State(asker): State<mpsc::Sender<Asked>>, body: Bytes) -> Response {
    let question: Question = match serde_json::from_slice(&body) {
        Ok(question) => question,
        Err(error) => {
            let reason = format!("the question cannot be read: {error}");
            debug!(reason, "refused a request");
            return (StatusCode::BAD_REQUEST, reason).into_response();
        }
    };
    let answer = tokio::time::timeout(ANSWER_WAIT, async {
        let (reply, answer) = oneshot::channel();
        asker.send((question, reply)).await.ok()?;
        answer.await.ok()
    });
    // The page reads `null` as a game that is not answering.
    let answer = answer.await.ok().flatten();
    if answer.is_none() {
        debug!("the game did not answer the page in time");
    }
    match serde_json::to_vec(&answer) {
        Ok(json) => ([(header::CONTENT_TYPE, "application/json")], json).into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
}
