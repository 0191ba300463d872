//! iroh's endpoint, and the one thread that runs it. Both last as long as any node, server or client that uses them.

use std::{
    sync::{Arc, mpsc},
    time::Duration,
};

use iroh::{
    Endpoint,
    endpoint::{Builder, QuicTransportConfig},
};
use tokio::{runtime::Runtime, task::AbortHandle};

use crate::{
    Error,
    link::DATAGRAM_QUEUE_BYTES,
    opening::{self, Door, PROTOCOL},
    stream,
    window::Windows,
};

const KEEP_ALIVE: Duration = Duration::from_secs(1);
/// A direct path that is silent for this long is given up for the relay.
const PATH_SILENCE_MAX: Duration = Duration::from_secs(3);
const LINK_SILENCE_MAX: Duration = Duration::from_secs(10);
const UNREAD_DATAGRAM_BYTES_MAX: usize = 1 << 20;
/// How long the last drop waits for its closes to be sent.
const CLOSING_TIME: Duration = Duration::from_secs(1);

pub(crate) fn quic_settings() -> QuicTransportConfig {
    QuicTransportConfig::builder()
        .congestion_controller_factory(Arc::new(Windows))
        .keep_alive_interval(KEEP_ALIVE)
        .default_path_keep_alive_interval(KEEP_ALIVE)
        .default_path_max_idle_timeout(PATH_SILENCE_MAX)
        .max_idle_timeout(LINK_SILENCE_MAX.try_into().ok())
        .max_concurrent_bidi_streams(stream::STREAMS_MAX.into())
        .max_concurrent_uni_streams(0u32.into())
        .stream_receive_window(stream::WINDOW_BYTES.into())
        // A guest can open streams too, which nobody reads.
        .receive_window((2 * stream::WINDOW_BYTES).into())
        .send_window(stream::WINDOW_BYTES.into())
        .datagram_send_buffer_size(DATAGRAM_QUEUE_BYTES)
        .datagram_receive_buffer_size(Some(UNREAD_DATAGRAM_BYTES_MAX))
        .build()
}

/// A runtime that can be used and dropped from anywhere, a game's own async code included.
#[derive(Debug)]
struct Thread(Option<Runtime>);

impl Thread {
    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) -> AbortHandle {
        self.0.as_ref().expect("it is there until the drop").spawn(task).abort_handle()
    }

    /// Gives `None` if the task panics.
    fn wait_for<T: Send + 'static>(
        &self,
        task: impl Future<Output = T> + Send + 'static,
    ) -> Option<T> {
        let (sender, result) = mpsc::channel();
        self.spawn(async move { _ = sender.send(task.await) });
        result.recv().ok()
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

#[derive(Debug)]
pub(crate) struct Network {
    endpoint: Endpoint,
    door: Arc<Door>,
    thread: Thread,
}

impl Network {
    /// `builder` is called on the network thread, since some of iroh's parts need its runtime.
    pub(crate) fn start(
        builder: impl FnOnce() -> Result<Builder, Error> + Send + 'static,
        connections_max: usize,
    ) -> Result<Self, Error> {
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        let runtime = runtime.worker_threads(1).thread_name("revenant-iroh").enable_all().build();
        let thread = Thread(Some(runtime.map_err(|error| Error::Start(error.to_string()))?));
        let endpoint = thread.wait_for(async {
            let builder =
                builder()?.alpns(vec![PROTOCOL.to_vec()]).transport_config(quic_settings());
            builder.bind().await.map_err(|error| Error::Start(format!("{error:#}")))
        });
        let endpoint = endpoint.ok_or_else(|| Error::Start("its thread has panicked".into()))??;
        let door: Arc<Door> = Arc::default();
        thread.spawn(opening::answer(endpoint.clone(), Arc::clone(&door), connections_max));
        Ok(Self { endpoint, door, thread })
    }

    pub(crate) fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    pub(crate) fn door(&self) -> &Door {
        &self.door
    }

    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) -> AbortHandle {
        self.thread.spawn(task)
    }
}

impl Drop for Network {
    fn drop(&mut self) {
        let endpoint = self.endpoint.clone();
        self.thread
            .wait_for(async move { tokio::time::timeout(CLOSING_TIME, endpoint.close()).await });
    }
}
