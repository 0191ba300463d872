//! The demo's bad network: one path with lag spikes, and one without.

use std::time::Duration;

use revenant_quic::{Error, Impairment, Relay};

/// A spike makes inputs late by most of the Authority's window.
const SPIKE_RTT: Duration = Duration::from_millis(200);
const SPIKE_MS: u128 = 600;
/// Long enough for the Owner to give up the lead that it took in the last spike.
const CALM_MS: u128 = 1800;

pub(super) struct Links {
    pub(super) steady: Relay,
    pub(super) spiky: Relay,
    calm: Impairment,
    spike: Impairment,
}

impl Links {
    pub(super) fn start(server_url: &str, args: &super::Args) -> Result<Self, Error> {
        let calm = Impairment::default().rtt(args.rtt).jitter(args.jitter).loss(args.loss);
        Ok(Self {
            steady: Relay::start(server_url, calm, args.seed)?,
            spiky: Relay::start(server_url, calm, !args.seed)?,
            calm,
            spike: calm.rtt(args.rtt + SPIKE_RTT),
        })
    }

    pub(super) fn update(&self, now: Duration) {
        let is_calm = now.as_millis() % (CALM_MS + SPIKE_MS) < CALM_MS;
        self.spiky.set(if is_calm { self.calm } else { self.spike });
    }
}
