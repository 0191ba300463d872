//! An applicant waits for the game's verdict, with no seat and no bytes.

use std::time::Duration;

use revenant::{
    Application, Cause, Error, Host, InRooms, Layout, OwnerSettings, Room, Settings, Status,
    transport::Offline,
};
use revenant_sim::{Direction, Match, Player};

use crate::game::*;

fn waiting() -> Settings {
    Settings::default().wait_for_admission(Duration::from_secs(8))
}

fn next_application(play: &mut Play) -> Application {
    play.tick();
    assert!(play.run_until(60, |play| play.authority().applications().next().is_some()));
    play.authority().applications().next().unwrap()
}

fn apply(play: &mut Play, token: &str) -> (Player, Application) {
    let player = play.add(OwnerSettings::default().token(token), link(40));
    (player, next_application(play))
}

#[test]
fn an_applicant_has_no_seat_and_is_sent_nothing_until_it_is_accepted() {
    let mut play = Match::new(Depot, waiting(), 1);
    let flag = spawn(&mut play, (Door(true), InRooms(vec![Room(1)])));
    let (player, application) = apply(&mut play, "good");
    assert_eq!((application.token(), application.returning()), (&b"good"[..], None));
    assert!(!format!("{application:?}").contains("token"));

    play.run(7 * 60);
    assert_eq!(play.network().traffic(play.link(player), Direction::Down).bytes(), 0);
    assert_eq!(
        (play.authority().owners().count(), play.owner(player).status()),
        (0, Status::Connecting)
    );
    assert_eq!(play.authority().applications().count(), 0);

    let id = play.authority_mut().accept(application.id()).unwrap();
    play.authority_mut().enter_room(id, Room(1)).unwrap();
    assert!(play.run_until(60, |play| play.owner(player).status() == Status::Playing));
    assert_eq!((play.id(player), held(&play, player, flag)), (id, Some(Door(true))));
    assert_eq!(play.authority_mut().accept(application.id()), Err(Error::NotWaiting));
}

#[test]
fn a_refusal_a_timeout_and_a_full_waiting_room_each_give_their_cause() {
    let mut play = Match::new(Depot, waiting().applicants_max(2), 1);
    let (refused, bad) = apply(&mut play, "bad");
    let (forgotten, slow) = apply(&mut play, "slow");
    let third = play.add(OwnerSettings::default(), link(40));
    play.run(20);

    play.authority_mut().refuse(bad.id(), "no such account").unwrap();
    play.run(9 * 60);

    let causes = [refused, forgotten, third].map(|player| play.owner(player).cause());
    assert_eq!(causes, [Cause::NotAdmitted, Cause::TimedOut, Cause::Busy].map(Some));
    assert_eq!(play.take_errors(refused), [Error::Disconnected("no such account".into())]);
    assert_eq!(play.authority_mut().accept(slow.id()), Err(Error::NotWaiting));
    apply(&mut play, "there is room again");
}

#[test]
fn a_verdict_for_one_who_has_gone_or_whose_seat_has_gone_is_an_error() {
    let layout = Layout::default().seats(1);
    let mut play = Match::new(Depot, waiting().layout(layout), 1);
    let [(gone, first), (_, second), (unlucky, third)] =
        ["a", "b", "c"].map(|token| apply(&mut play, token));
    play.leave(gone);
    play.run(10);

    assert_eq!(play.authority_mut().accept(first.id()), Err(Error::NotWaiting));
    assert!(play.authority_mut().accept(second.id()).is_ok());
    assert!(matches!(
        play.authority_mut().accept(third.id()),
        Err(Error::NotSeated { cause: Cause::Full, .. })
    ));
    play.run(10);
    assert_eq!(play.owner(unlucky).cause(), Some(Cause::Full));
}

#[test]
fn one_who_comes_back_waits_again_and_gets_its_seat() {
    let mut play = Match::new(Depot, waiting(), 1);
    let (player, application) = apply(&mut play, "good");
    let id = play.authority_mut().accept(application.id()).unwrap();
    play.run(60);

    play.reconnect(player, link(40));
    let again = next_application(&mut play);

    assert_eq!(again.returning(), Some(id));
    assert_eq!(play.authority_mut().accept(again.id()), Ok(id));
    assert!(play.run_until(60, |play| play.owner(player).status() == Status::Playing));
}

#[test]
fn a_second_hello_from_a_waiting_applicant_ends_its_link() {
    let mut play = Match::new(Depot, waiting(), 1);
    let player = play.add(OwnerSettings::default(), link(40));
    play.network().record(play.link(player), Direction::Up, true);
    let application = next_application(&mut play);

    for sent in play.network().take_recorded(play.link(player), Direction::Up) {
        if let revenant_sim::Sent::Stream(bytes) = sent {
            play.network().inject_stream(play.link(player), Direction::Up, &bytes);
        }
    }
    play.run(10);

    assert_eq!(play.owner(player).cause(), Some(Cause::Malformed));
    assert_eq!(play.authority_mut().accept(application.id()), Err(Error::NotWaiting));
}

#[test]
fn one_who_comes_back_in_time_keeps_its_seat_until_the_verdict_and_no_longer() {
    for is_accepted in [true, false] {
        let mut play = Match::new(Depot, waiting().reconnect_time(Duration::from_secs(2)), 1);
        let (player, application) = apply(&mut play, "good");
        let id = play.authority_mut().accept(application.id()).unwrap();
        play.run(60);
        play.reconnect(player, link(40));
        let again = next_application(&mut play);
        play.run(4 * 60);

        if is_accepted {
            assert_eq!(play.authority_mut().accept(again.id()), Ok(id));
        } else {
            play.authority_mut().refuse(again.id(), "banned").unwrap();
        }
        play.run(2);

        assert_eq!(play.authority().owners().next(), is_accepted.then_some(id));
    }
}

#[test]
fn a_hosts_own_owner_does_not_wait() {
    let mut host = Host::new(Depot, waiting(), OwnerSettings::default()).unwrap();

    for tick in 0..30 {
        host.update(Duration::from_secs(tick) / 60, &mut Offline, Controls::default()).unwrap();
        assert_eq!(host.authority().applications().count(), 0);
    }

    assert_eq!(host.owner().status(), Status::Playing);
}
