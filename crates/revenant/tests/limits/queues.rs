//! Whatever waits for an Owner, or comes from one, has a bound.

use revenant::{Cause, Delivery, Error, OwnerSettings, Settings};

use crate::{
    forge::{Duel, assert_plays_on, chat, command, patient},
    game::{Position, Scrap},
    memory::growth,
    mock::Rig,
};

#[test]
fn an_owner_whose_stream_takes_nothing_is_dropped_at_16_mib() {
    let mut duel = Duel::new(Settings::default());
    duel.rig.mock.stalled = Some(duel.link);

    let ticks = (0..100).position(|_| {
        duel.rig.authority.send([duel.id], &chat(256 << 10), Delivery::Reliable).unwrap();
        duel.run(1);
        !duel.is_connected()
    });

    assert!(matches!(ticks, Some(64..=66)), "{ticks:?}");
    duel.assert_dropped_alone(Cause::TooSlow, "too slow");
}

#[test]
fn a_stalled_owner_holds_no_slot_and_is_sent_no_more_spawns() {
    let mut duel = Duel::new(patient());
    duel.rig.mock.stalled = Some(duel.link);

    for _ in 0..300 {
        let world = duel.rig.authority.world_mut();
        let sparks = [(); 50].map(|()| world.spawn(Position([1.0, 2.0])).unwrap());
        duel.run(2);
        sparks.into_iter().for_each(|spark| _ = duel.rig.authority.world_mut().despawn(spark));
    }

    assert!(duel.stats().backlog_bytes < 32 << 10, "{:?}", duel.stats());
    assert!(duel.rig.authority.stats().slots_in_use < 60);
    assert_plays_on(&mut duel.rig);
}

#[test]
fn an_owner_that_acknowledges_nothing_costs_bounded_memory() {
    let mut duel = Duel::new(patient());
    let bystander = duel.rig.peers.remove(0).owner.id().unwrap();
    duel.rig.authority.kick(bystander, "not needed").unwrap();
    let mut spark = revenant::Entity::NONE;
    let mut churn = |ticks: u32| {
        for _ in 0..ticks {
            let world = duel.rig.authority.world_mut();
            world.despawn(spark);
            spark = world.spawn(()).unwrap();
            duel.run(1);
        }
    };

    churn(17_024);
    let grown = growth(|| churn(12_032));

    // What remains is the 188 Predicted entities that have died meanwhile, which have their own limit.
    assert!(grown < 48 << 10, "{grown} bytes");
    assert_eq!(duel.stats().datagrams_in_flight, 16_384);
}

#[test]
fn an_owner_that_acknowledges_nothing_is_dropped_after_the_timeout() {
    let mut duel = Duel::new(Settings::default());

    let ticks = (0..700).position(|_| {
        duel.run(1);
        !duel.is_connected()
    });

    assert!(matches!(ticks, Some(580..=610)), "{ticks:?}");
    duel.assert_dropped_alone(Cause::Stalled, "no progress");
}

#[test]
fn an_owner_with_too_many_commands_pending_is_dropped() {
    let mut duel = Duel::new(Settings::default());
    let frame = duel.rig.authority.present().number() + 60;
    let ahead = |number| command(number, frame, &Scrap::default());
    // Half of them wait for room in the log.
    (0..2048).for_each(|number| duel.send(ahead(number)));
    duel.run(1);
    assert!(duel.is_connected());

    duel.send(ahead(2048));
    duel.run(1);

    duel.assert_dropped_alone(Cause::TooFast, "1024 commands pending");
}

#[test]
fn a_real_owner_refuses_the_command_that_would_get_it_dropped() {
    let mut rig = Rig::new(Settings::default());
    rig.join(OwnerSettings::default());
    let owner = &mut rig.peers[0].owner;

    (0..1024).for_each(|_| owner.command(&Scrap::default()).unwrap());
    (0..1024).for_each(|_| owner.send(&chat(0), Delivery::Reliable).unwrap());

    assert_eq!(owner.command(&Scrap::default()), Err(Error::Backlog));
    assert_eq!(owner.send(&chat(0), Delivery::Reliable), Err(Error::Backlog));
    assert_plays_on(&mut rig);
    assert_eq!(rig.peers[0].owner.command(&Scrap::default()), Ok(()));
}

#[test]
fn a_real_owner_that_sends_all_it_can_stays_within_the_rate_limit() {
    for (length, delivery) in [
        (60_000, Delivery::Reliable),
        (0, Delivery::Reliable),
        (0, Delivery::Unreliable),
        (897, Delivery::Unreliable),
    ] {
        let mut rig = Rig::new(Settings::default());
        rig.join(OwnerSettings::default());
        let (message, mut arrived) = (chat(length), 0);

        for _ in 0..120 {
            while rig.peers[0].owner.send(&message, delivery).is_ok() {}
            rig.run(1);
            arrived += rig.authority.messages::<crate::game::Chat>().count();
        }

        assert!(arrived * (length + 256) > 400_000, "{arrived} of {length} bytes, {delivery:?}");
        assert_plays_on(&mut rig);
    }
}

#[test]
fn a_real_owner_refuses_messages_once_16_mib_wait() {
    let mut rig = Rig::new(Settings::default());
    rig.join(OwnerSettings::default());
    rig.peers[0].mock.stalled = Some(rig.peers[0].link);

    let refused = (0..300).position(|_| {
        rig.run(1);
        rig.peers[0].owner.send(&chat(65_532), Delivery::Reliable) == Err(Error::Backlog)
    });

    assert_eq!(refused, Some(256));
}
