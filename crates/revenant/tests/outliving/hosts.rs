//! Host migration: a player's process is the standby of a Host.

use std::time::Duration;

use revenant::{
    ControlledBy, Error, Host, Owner, OwnerSettings, Rejoin, Settings, Standby, StandbySettings,
    StandbyStatus, Status,
};
use revenant_sim::{Endpoint, Network};

use crate::mill::{Controls, MILL, Mill, Place, Sprite, link};

struct Guest {
    owner: Owner<Mill>,
    transport: Rejoin<Endpoint>,
}

impl Guest {
    fn new(networks: [Network; 2]) -> Self {
        let dial = move |address: &str| {
            Ok::<_, Error>(networks[usize::from(address == "heir")].connect(link()))
        };
        Self {
            owner: Owner::new(MILL, OwnerSettings::default()).unwrap(),
            transport: Rejoin::new("host", dial).unwrap(),
        }
    }

    fn update(&mut self, now: Duration) {
        self.transport.follow(now, &self.owner);
        let result = self.owner.update(now, &mut self.transport, Controls::default());
        assert!(result.is_ok() || self.owner.has_lost_its_server(), "{result:?}");
    }
}

#[test]
fn an_invited_player_becomes_the_host_and_the_others_follow() {
    let networks = [Network::new(1), Network::new(2)];
    let [mut hosts_listener, mut heirs_listener] = networks.each_ref().map(Network::listener);
    let mut times = (1..).map(|tick| Duration::from_secs(1) * tick / 60).inspect(|&now| {
        networks.iter().for_each(|network| network.advance_to(now));
    });
    let mut host = Host::new(MILL, Settings::default(), OwnerSettings::default()).unwrap();
    let rock = host.authority_mut().world_mut().spawn(Place(3.0)).unwrap();
    let [mut heir, mut guest] = [(); 2].map(|()| Guest::new(networks.clone()));
    for (tick, now) in times.by_ref().take(90).enumerate() {
        if tick == 60 {
            host.authority_mut().invite_standby(heir.owner.id().unwrap()).unwrap();
        }
        host.update(now, &mut hosts_listener, Controls::default()).unwrap();
        heir.update(now);
        guest.update(now);
    }
    assert!(guest.owner.standby_key().is_none());
    let seats = [heir.owner.id(), guest.owner.id()];
    for owner in [&mut heir.owner, &mut guest.owner] {
        owner.world_mut().insert(rock, Sprite).unwrap();
    }

    let settings = StandbySettings::new(heir.owner.standby_key().unwrap(), "heir");
    let mut standby = Standby::new(MILL, Settings::default(), settings).unwrap();
    let mut to_host = networks[0].connect(link());
    for (tick, now) in times.by_ref().take(200).enumerate() {
        if tick < 90 {
            host.update(now, &mut hosts_listener, Controls::default()).unwrap();
        }
        heir.update(now);
        guest.update(now);
        if standby.update(now, &mut to_host, &mut heirs_listener).unwrap() == StandbyStatus::Chosen
        {
            break;
        }
    }
    let mut host = Host::from_parts(standby.take_over().unwrap(), heir.owner);
    for now in times.take(90) {
        host.update(now, &mut heirs_listener, Controls { walk: 3, ..Controls::default() }).unwrap();
        guest.update(now);
    }

    for (owner, seat) in [host.owner(), &guest.owner].into_iter().zip(seats) {
        assert_eq!((owner.status(), owner.term(), owner.id()), (Status::Playing, Some(1), seat));
        assert!(owner.world().has::<Sprite>(rock));
    }
    let mut millers = guest.owner.world().read::<(&Place, &ControlledBy)>();
    assert!(millers.any(|(_, (place, pilot))| Some(pilot.0) == seats[0] && place.0 > 40.0));
}
