use std::time::Duration;

use glam::{Vec2, Vec3};
use outpost as old;
use revenant::{
    Authority, Delivery, Error, Owner, OwnerNotice, OwnerSettings, Rejoin, Schema, Standby,
    StandbyKey, StandbySettings, StandbyStatus, Status,
};
use revenant_sim::{Conditions, Endpoint, Network, assert_schema_accepts};

use crate::{self as new, desk::Desk, pings};

/// A client of the older build, which walks all the time.
struct OldClient {
    owner: Owner<old::Outpost>,
    transport: Rejoin<Endpoint>,
}

impl OldClient {
    fn update(&mut self, now: Duration) {
        self.transport.follow(now, &self.owner);
        let controls = old::Controls { stick: Vec2::new(0.0, 0.2), ..Default::default() };
        let result = self.owner.update(now, &mut self.transport, controls);
        assert!(result.is_ok() || self.owner.has_lost_its_server(), "{result:?}");
        assert!(!self.owner.notices().any(|notice| matches!(notice, OwnerNotice::Rewound(_))));
    }
}

#[test]
fn an_old_client_plays_on_through_an_upgrade_that_adds_a_field_and_a_message() {
    let old_game = old::Outpost { monsters: 20, loot: 50 };
    let new_game = new::Outpost { monsters: 20, loot: 50 };
    assert_schema_accepts(&new_game, &Schema::of(&old_game).unwrap().to_string());
    let networks = [Network::new(1), Network::new(2)];
    let [mut old_listener, mut new_listener] = networks.each_ref().map(Network::listener);
    let mut times = (1..).map(|tick| Duration::from_secs(1) * tick / 60).inspect(|&now| {
        networks.iter().for_each(|network| network.advance_to(now));
    });
    let link = Conditions::default().rtt(Duration::from_millis(120)).loss(0.05);
    let dialled = networks.clone();
    let dial =
        move |address: &str| Ok::<_, Error>(dialled[usize::from(address == "new")].connect(link));
    let owner = Owner::new(old_game, OwnerSettings::default().token(old::token("Ada"))).unwrap();
    let mut client = OldClient { owner, transport: Rejoin::new("old", dial).unwrap() };

    let key = StandbyKey::new(b"the secret of this match").unwrap();
    let mut server = Authority::new(old_game, old::Outpost::settings()).unwrap();
    server.accept_standby(key.clone()).unwrap();
    let mut desk = old::Desk::default();
    let settings = new::Outpost::settings().accept_older_owners(true);
    let mut upgrade =
        Standby::new(new_game, settings, StandbySettings::new(key, "new").upgrade(true)).unwrap();
    let mut to_server = networks[0].connect(Conditions::default());
    for (tick, now) in times.by_ref().take(400).enumerate() {
        match tick {
            120 => client.owner.command(&old::PingAt(Vec3::X)).unwrap(),
            180 => server.hand_over().unwrap(),
            _ => {}
        }
        server.update(now, &mut old_listener).unwrap();
        desk.update(&mut server, now).unwrap();
        client.update(now);
        if upgrade.update(now, &mut to_server, &mut new_listener).unwrap() == StandbyStatus::Chosen
        {
            break;
        }
    }
    let id = client.owner.id().unwrap();
    let soldier = old::Soldier::of(client.owner.world(), id).unwrap();
    let before = client.owner.world().get::<old::Position>(soldier).unwrap().0;

    let mut server = upgrade.take_over().unwrap();
    let mut desk = Desk::default();
    let mut corrections = 0;
    for (tick, now) in times.take(300).enumerate() {
        if tick == 150 {
            corrections = client.owner.stats().corrections;
            client.owner.command(&old::PingAt(Vec3::Z)).unwrap();
            server.broadcast(&pings::Announcement("Upgraded".into()), Delivery::Reliable).unwrap();
        }
        server.update(now, &mut new_listener).unwrap();
        desk.update(&mut server, now).unwrap();
        client.update(now);
    }

    let owner = &client.owner;
    assert_eq!((owner.status(), owner.id(), owner.term()), (Status::Playing, Some(id), Some(1)));
    assert_eq!(owner.stats().corrections, corrections);
    assert!(server.world().get::<new::Position>(soldier).unwrap().0.distance(before) > 2.0);
    let served = Vec::from_iter(server.world().read::<&pings::Ping>());
    assert_eq!(Vec::from_iter(served.iter().map(|(_, ping)| ping.urgency)), [1, 2]);
    for (entity, ping) in served {
        assert_eq!(owner.world().get::<old::Ping>(entity).unwrap().at, ping.at);
    }
}
