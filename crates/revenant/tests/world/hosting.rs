//! Hosting, and playing alone.

use std::time::Duration;

use revenant::{
    ControlledBy, Host, Owner, OwnerId, OwnerSettings, Settings, disagreement, transport::Offline,
};
use revenant_sim::Network;

use crate::sandbox::*;

const FRAME: Duration = Duration::from_nanos(16_666_667);

fn host() -> Host<Sandbox> {
    Host::new(Sandbox, Settings::default(), OwnerSettings::default()).unwrap()
}

#[test]
fn a_host_plays_alone_with_no_network() {
    let mut host = host();
    for tick in 0..300 {
        let input = if tick == 100 { fire() } else { Controls::default() };
        host.update(FRAME * tick, &mut Offline, input).unwrap();
    }

    assert_eq!(host.owner().world().read::<&Bullet>().count(), 1);
    assert_eq!(disagreement(host.authority(), host.owner()), None);
    assert_eq!(host.owner().stats().corrections, 0);
}

#[test]
fn a_host_plays_beside_a_remote_owner() {
    let (mut host, network) = (host(), Network::new(1));
    let (mut listener, mut endpoint) = (network.listener(), network.connect(rtt(80).loss(0.05)));
    let mut guest = Owner::new(Sandbox, OwnerSettings::default()).unwrap();
    for tick in 0..400 {
        let input = if tick == 150 { fire() } else { Controls::default() };
        network.advance_to(FRAME * tick);
        host.update(FRAME * tick, &mut listener, input.clone()).unwrap();
        guest.update(FRAME * tick, &mut endpoint, input).unwrap();
    }

    assert_eq!([host.owner().id(), guest.id()], [0, 1].map(|seat| Some(OwnerId::new(seat, 0))));
    for owner in [host.owner(), &guest] {
        assert_eq!(owner.world().read::<&Bullet>().count(), 2);
        assert_eq!(owner.world().read::<&ControlledBy>().count(), 2);
        assert_eq!(disagreement(host.authority(), owner), None);
    }
}

#[test]
fn a_host_plays_on_at_once_after_a_pause_of_any_length() {
    for (pause_seconds, last_tick) in [1, 5, 60].into_iter().flat_map(|s| [(s, 200), (s, 201)]) {
        let settings = Settings::default().send_rate(20);
        let mut host = Host::new(Sandbox, settings, OwnerSettings::default()).unwrap();
        for tick in 0..=last_tick {
            host.update(FRAME * tick, &mut Offline, Controls::default()).unwrap();
        }
        let resumed = FRAME * last_tick + Duration::from_secs(pause_seconds);

        for tick in 0..10 {
            let input = if tick == 2 { fire() } else { Controls::default() };
            host.update(resumed + FRAME * tick, &mut Offline, input).unwrap();
        }

        for world in [host.owner().world(), host.authority().world()] {
            assert_eq!(world.read::<&Bullet>().count(), 1, "after {pause_seconds} s");
        }
    }
}
