//! The simulated network, for tests in virtual time.

use std::sync::Arc;

use revenant::transport::LinkId;
use revenant_sim::{Conditions, Direction, Network};

use crate::{
    boundary::{
        failure::{Failure, Outcome, RV_OK, guard, rv_result},
        handles::{self, Handle},
        pointers::{Out, read_sized, seconds},
    },
    links::transport::{End, rv_transport, transport_handle},
};

/// A network in memory, with its own clock. The same seed gives the same delays and losses.
pub struct rv_network {}

impl Handle for rv_network {
    type Object = Network;
}

/// What a simulated link does to packets. All zeroes is a perfect link.
#[repr(C)]
pub struct rv_conditions {
    /// The `sizeof` of this struct.
    pub size: usize,
    /// In seconds. Each direction takes half.
    pub round_trip: f64,
    /// Each packet takes up to this many seconds longer.
    pub jitter: f64,
    /// The fraction of packets that are lost, from 0 to 1.
    pub loss: f64,
    /// The fraction of datagrams that arrive twice.
    pub duplication: f64,
    /// Above zero, the most that the link carries.
    pub bytes_per_second: u64,
}

unsafe fn read_conditions(pointer: *const rv_conditions, name: &str) -> Outcome<Conditions> {
    let given = read_sized(pointer, name)?;
    if ![given.loss, given.duplication].iter().all(|fraction| (0.0..=1.0).contains(fraction)) {
        return Err(Failure::argument("`loss` and `duplication` must be from 0 to 1"));
    }
    let conditions = Conditions::default()
        .rtt(seconds(given.round_trip, "round_trip")?)
        .jitter(seconds(given.jitter, "jitter")?)
        .loss(given.loss)
        .duplication(given.duplication);
    Ok(if given.bytes_per_second > 0 {
        conditions.bandwidth(given.bytes_per_second)
    } else {
        conditions
    })
}

/// Makes a network with no links, at time zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_network_new(seed: u64, made: *mut *mut rv_network) -> rv_result {
    guard(|| Ok(Out::new(made, "made")?.put(handles::insert(Arc::new(Network::new(seed))))))
}

/// Gives the server's end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_network_listen(
    network: *mut rv_network,
    made: *mut *mut rv_transport,
) -> rv_result {
    guard(|| Ok(Out::new(made, "made")?.put(transport_handle(handles::get(network)?.listener()))))
}

/// Gives a new player's end, with these conditions both ways.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_network_connect(
    network: *mut rv_network,
    conditions: *const rv_conditions,
    made: *mut *mut rv_transport,
) -> rv_result {
    guard(|| {
        let made = Out::new(made, "made")?;
        let network = handles::get(network)?;
        let endpoint = network.connect(read_conditions(conditions, "conditions")?);
        Ok(made.put(
            End::SimulatedPlayer { endpoint, network: Network::clone(&network) }.into_handle(),
        ))
    })
}

/// Moves the network's clock forward to `now`, in seconds. Pass the same time to the updates.
#[unsafe(no_mangle)]
pub extern "C" fn rv_network_advance(network: *mut rv_network, now: f64) -> rv_result {
    guard(|| {
        handles::get(network)?.advance_to(seconds(now, "now")?);
        Ok(RV_OK)
    })
}

/// Frees the handle of a network. Its ends keep it alive.
#[unsafe(no_mangle)]
pub extern "C" fn rv_network_free(network: *mut rv_network) -> rv_result {
    guard(|| handles::free(network))
}

fn with_link(transport: *mut rv_transport, change: impl FnOnce(&Network, LinkId)) -> Outcome {
    handles::with(transport, |end| {
        let End::SimulatedPlayer { endpoint, network } = end else {
            return Err(Failure::argument("the transport is not from `rv_network_connect`"));
        };
        change(network, endpoint.link());
        Ok(RV_OK)
    })
}

/// Changes the conditions of a player's simulated link: `up` to the server, and `down` from it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_link_set(
    transport: *mut rv_transport,
    up: *const rv_conditions,
    down: *const rv_conditions,
) -> rv_result {
    guard(|| {
        let up = read_conditions(up, "up")?;
        let down = read_conditions(down, "down")?;
        with_link(transport, |network, link| {
            network.set_conditions(link, Direction::Up, up);
            network.set_conditions(link, Direction::Down, down);
        })
    })
}

/// Ends a player's simulated link now. What is on its way is lost.
#[unsafe(no_mangle)]
pub extern "C" fn rv_link_cut(transport: *mut rv_transport) -> rv_result {
    guard(|| with_link(transport, Network::cut))
}
