//! The stand-in's gRPC. The SDK's crate has only the client's half, and keeps these messages private.

use std::{
    convert::Infallible,
    future::ready,
    task::{Context, Poll},
    time::Duration,
};

use prost::Message;
use tokio::{sync::watch, time::sleep};
use tokio_stream::{StreamExt, wrappers::WatchStream};
use tonic::{
    Request, Response, Status, Streaming,
    body::BoxBody,
    codec::ProstCodec,
    codegen::{BoxFuture, http},
    server::{Grpc, NamedService},
};
use tower::{Service, service_fn};

use super::Record;

/// How long the real sidecar waits to try again, when its first change to the GameServer meets another.
const ANNOTATION_DELAY: Duration = Duration::from_millis(500);

type Call = http::Request<BoxBody>;
type Answer = http::Response<BoxBody>;

#[derive(Message)]
struct KeyValue {
    #[prost(string, tag = "1")]
    key: String,
    #[prost(string, tag = "2")]
    value: String,
}

#[derive(Message)]
struct UpdateCounter {
    #[prost(message, optional, tag = "1")]
    change: Option<CounterChange>,
}

#[derive(Message)]
struct CounterChange {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, optional, tag = "2")]
    count: Option<i64>,
}

/// The SDK's stable service, or its beta one.
#[derive(Clone)]
pub(super) struct Sidecar<const BETA: bool>(pub(super) watch::Sender<Record>);

impl<const BETA: bool> NamedService for Sidecar<BETA> {
    const NAME: &'static str = if BETA { "agones.dev.sdk.beta.SDK" } else { "agones.dev.sdk.SDK" };
}

impl<const BETA: bool> Service<Call> for Sidecar<BETA> {
    type Response = Answer;
    type Error = Infallible;
    type Future = BoxFuture<Answer, Infallible>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, call: Call) -> Self::Future {
        let record = self.0.clone();
        Box::pin(async move { Ok(route(record, call).await) })
    }
}

async fn route(record: watch::Sender<Record>, call: Call) -> Answer {
    if record.borrow().is_down {
        return down().into_http();
    }
    let set_state = |state: &'static str| {
        move |record: &mut Record, ()| {
            record.status.state = state.into();
            Ok(())
        }
    };
    match call.uri().path().trim_start_matches("/agones.dev.sdk.") {
        "SDK/GetGameServer" => unary(record, call, |record, ()| Ok(record.game_server())).await,
        "SDK/Ready" => unary(record, call, set_state("Ready")).await,
        "SDK/Allocate" => unary(record, call, set_state("Allocated")).await,
        "SDK/Shutdown" => unary(record, call, set_state("Shutdown")).await,
        "SDK/SetAnnotation" => {
            let later = record.clone();
            let queue = move |_: &mut Record, annotation: KeyValue| {
                tokio::spawn(annotate(later.clone(), annotation));
                Ok(())
            };
            unary(record, call, queue).await
        }
        "SDK/Health" => count_pings(record, call).await,
        "SDK/WatchGameServer" => stream_changes(record, call).await,
        "beta.SDK/UpdateCounter" => unary(record, call, set_counter).await,
        method => Status::unimplemented(format!("the stand-in has no {method}")).into_http(),
    }
}

fn down() -> Status {
    Status::unavailable("the stand-in is down")
}

async fn annotate(record: watch::Sender<Record>, KeyValue { key, value }: KeyValue) {
    sleep(ANNOTATION_DELAY).await;
    record.send_modify(|record| _ = record.annotations.insert(key, value));
}

fn set_counter(record: &mut Record, update: UpdateCounter) -> Result<(), Box<Status>> {
    let Some(CounterChange { name, count: Some(count) }) = update.change else {
        return Err(Status::unimplemented("the stand-in only sets counts").into());
    };
    let Some((held, capacity)) = record.counters.get_mut(&name) else {
        return Err(Status::not_found(format!("there is no Counter {name}")).into());
    };
    if !(0..=*capacity).contains(&count) {
        return Err(Status::out_of_range(format!("{count} is not within 0 to {capacity}")).into());
    }
    *held = count;
    Ok(())
}

async fn unary<In: Message + Default + 'static, Out: Message + 'static>(
    record: watch::Sender<Record>,
    call: Call,
    answer: impl Fn(&mut Record, In) -> Result<Out, Box<Status>>,
) -> Answer {
    let method = service_fn(move |request: Request<In>| {
        let mut result = Err(down().into());
        record.send_modify(|record| result = answer(record, request.into_inner()));
        ready(result.map(Response::new).map_err(|status| *status))
    });
    Grpc::new(ProstCodec::<Out, In>::default()).unary(method, call).await
}

async fn count_pings(record: watch::Sender<Record>, call: Call) -> Answer {
    let method = service_fn(move |request: Request<Streaming<()>>| {
        let (record, mut pings) = (record.clone(), request.into_inner());
        async move {
            while pings.message().await?.is_some() {
                if record.borrow().is_down {
                    return Err(down());
                }
                record.send_modify(|record| record.health_pings += 1);
            }
            Ok(Response::new(()))
        }
    });
    Grpc::new(ProstCodec::<(), ()>::default()).client_streaming(method, call).await
}

async fn stream_changes(record: watch::Sender<Record>, call: Call) -> Answer {
    let method = service_fn(move |_: Request<()>| {
        let changes = WatchStream::new(record.subscribe()).take_while(|record| !record.is_down);
        ready(Ok(Response::new(changes.map(|record| record.game_server()).map(Ok))))
    });
    Grpc::new(ProstCodec::default()).server_streaming(method, call).await
}
