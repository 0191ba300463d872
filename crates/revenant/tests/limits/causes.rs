//! Each refusal and disconnection has a cause that both ends can match, whatever its words.

use std::time::Duration;

use revenant::{
    Cause, Error, Game, Layout, Notice, Owner, OwnerSettings, Settings, Step, World, WorldError,
};

use crate::mock::{Mock, Packet, Peer, Rig, TICK};

/// Runs until a link ends, and returns its cause on the Authority and on the Owner at `place`.
#[track_caller]
fn causes(rig: &mut Rig, place: usize) -> (Cause, Option<Cause>) {
    for _ in 0..1200 {
        rig.run(1);
        if let Some(ended) = rig.authority.disconnections().next() {
            rig.run(1);
            return (ended.cause, rig.peers[place].owner.cause());
        }
    }
    panic!("no link has ended");
}

fn both(cause: Cause) -> (Cause, Option<Cause>) {
    (cause, Some(cause))
}

#[test]
fn a_full_match() {
    let mut rig = Rig::new(Settings::default().layout(Layout::default().seats(1)));
    rig.join(OwnerSettings::default());

    let late = rig.add(OwnerSettings::default());

    assert_eq!(causes(&mut rig, late), both(Cause::Full));
}

#[test]
fn a_hook_that_refuses_in_the_words_of_another_cause() {
    let mut rig = Rig::new(Settings::default());
    rig.authority.admit(|_| Err("the match is full".into()));

    let stranger = rig.add(OwnerSettings::default());

    assert_eq!(causes(&mut rig, stranger), both(Cause::NotAdmitted));
    assert_eq!(rig.peers[stranger].errors, [Error::Disconnected("the match is full".into())]);
}

#[test]
fn a_kick_whose_reason_looks_like_a_cause() {
    let mut rig = Rig::new(Settings::default());
    let (place, id) = rig.join(OwnerSettings::default());

    rig.authority.kick(id, "#1 cheater").unwrap();

    assert_eq!(causes(&mut rig, place), both(Cause::Kicked));
    assert_eq!(rig.peers[place].errors, [Error::Disconnected("#1 cheater".into())]);
}

#[test]
fn an_owner_that_leaves() {
    let mut rig = Rig::new(Settings::default());
    let (place, _) = rig.join(OwnerSettings::default());

    let Peer { owner, mock, .. } = &mut rig.peers[place];
    owner.leave(mock);

    assert_eq!(causes(&mut rig, place), both(Cause::Left));
}

#[test]
fn a_transport_that_closes_in_the_words_of_leaving_keeps_the_seat() {
    let mut rig = Rig::new(Settings::default());
    let (place, id) = rig.join(OwnerSettings::default());

    rig.mock.deliver(rig.peers[place].link, Packet::Closed("the Owner left the match".into()));

    assert_eq!(causes(&mut rig, place).0, Cause::Closed);
    assert!(!rig.notices.contains(&Notice::Left(id)));
}

#[test]
fn an_owner_that_is_not_heard() {
    let mut rig = Rig::new(Settings::default().timeout(Duration::from_secs(2)));
    let (place, _) = rig.join(OwnerSettings::default());

    rig.loses_reports = true;

    assert_eq!(causes(&mut rig, place), both(Cause::TimedOut));
}

#[test]
fn a_seat_that_a_newer_connection_takes() {
    let mut rig = Rig::new(Settings::default());
    let (older, _) = rig.join(OwnerSettings::default());

    rig.add(OwnerSettings::default().seat_key(rig.peers[older].owner.seat_key().unwrap()));

    assert_eq!(causes(&mut rig, older), both(Cause::Replaced));
}

#[test]
fn a_seat_that_is_no_longer_held() {
    let mut rig = Rig::new(Settings::default());
    let (kicked, id) = rig.join(OwnerSettings::default());
    let key = rig.peers[kicked].owner.seat_key().unwrap();
    rig.authority.kick(id, "bye").unwrap();
    rig.run(5);

    let returning = rig.add(OwnerSettings::default().seat_key(key));

    assert_eq!(causes(&mut rig, returning), both(Cause::SeatLost));
}

#[test]
fn another_game() {
    struct Empty;
    impl Game for Empty {
        type Input = ();
        fn register(_: &mut World) -> Result<(), WorldError> {
            Ok(())
        }
        fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
    }
    let (mut rig, mut mock) = (Rig::new(Settings::default()), Mock::default());
    let mut owner = Owner::new(Empty, OwnerSettings::default()).unwrap();
    let link = rig.open();
    mock.deliver(link, Packet::Opened);

    owner.update(TICK, &mut mock, ()).unwrap();
    mock.sent.drain(..).for_each(|(link, packet)| rig.mock.deliver(link, packet));
    rig.run(1);
    rig.down.drain(..).for_each(|(link, packet)| mock.deliver(link, packet));

    assert!(owner.update(TICK * 2, &mut mock, ()).is_err());
    let ended = rig.authority.disconnections().next().unwrap();
    assert_eq!((ended.cause, owner.cause()), both(Cause::OtherSchema));
}
