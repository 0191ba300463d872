//! The hook that lets Owners in, and kicks.

use std::sync::{Arc, Mutex};

use revenant::{Error, Notice, OwnerId, OwnerSettings, Status, WorldError};
use revenant_sim::Direction;

use crate::sandbox::*;

#[test]
fn the_hook_sees_each_applicant_and_its_refusal_reaches_both_ends() {
    let (mut game, asked) = (sandbox(), Arc::new(Mutex::new(Vec::new())));
    let log = Arc::clone(&asked);
    game.authority_mut().admit(move |applicant| {
        log.lock().unwrap().push((
            applicant.owner(),
            applicant.is_spectator(),
            applicant.is_returning(),
        ));
        if applicant.token() == b"ticket" { Ok(()) } else { Err("no ticket".to_owned()) }
    });
    game.edit().spawn(label("for ticket holders")).unwrap();

    let refused = game.add(OwnerSettings::default().token("stub"), rtt(40));
    game.run(30);
    assert_eq!(game.take_errors(refused), [Error::Disconnected("no ticket".to_owned())]);
    assert_eq!(game.take_notices(), [Notice::Refused { reason: "no ticket".to_owned() }]);
    assert_eq!(game.network().traffic(game.link(refused), Direction::Down).bytes(), 0);
    assert_eq!(game.authority().owners().count(), 0);

    let guest = game.join_with(OwnerSettings::default().token("ticket").spectator(true), rtt(40));
    game.reconnect(guest, rtt(40));
    game.settle();
    let id = OwnerId::new(0, 0);
    assert_eq!(*asked.lock().unwrap(), [(id, false, false), (id, true, false), (id, true, true)]);
    assert_eq!(game.owner(guest).status(), Status::Playing);
}

#[test]
fn a_kicked_owner_is_told_why_and_its_key_is_void() {
    let mut game = sandbox();
    let (player, witness) = (game.join(rtt(40)), game.join(rtt(40)));
    let (id, ship) = (game.id(player), game.ship_of(player));
    game.take_notices();

    game.authority_mut().kick(id, "idle for too long").unwrap();
    game.settle();

    assert_eq!(game.take_errors(player), [Error::Disconnected("idle for too long".to_owned())]);
    assert_eq!(game.take_notices(), [Notice::Left(id)]);
    assert!(!game.seen_by(witness).is_alive(ship));
    let heir = game.join(rtt(40));
    assert_eq!(game.id(heir).seat(), id.seat());
    assert_eq!(game.authority_mut().kick(id, "again"), Err(WorldError::NoSuchOwner(id).into()));
    game.reconnect(player, rtt(40));
    game.settle();
    assert_eq!(
        [player, heir].map(|p| game.owner(p).status()),
        [Status::Disconnected, Status::Playing]
    );
}

#[test]
fn an_owner_kicked_as_it_joins_leaves_nothing_behind() {
    let mut game = sandbox();
    let player = game.add(OwnerSettings::default(), rtt(40));
    assert!(game.run_until(30, |game| game.authority().owners().count() == 1));

    game.authority_mut().kick(OwnerId::new(0, 0), "wrong match").unwrap();
    game.run(30);

    assert_eq!(game.owner(player).status(), Status::Disconnected);
    assert_eq!((game.truth().entities().count(), game.authority().stats().slots_in_use), (0, 0));
}
