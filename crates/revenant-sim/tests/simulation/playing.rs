//! The checkers for playing pass a sound match, and each of them fails when it should.

use std::time::Duration;

use revenant::{
    Button, ControlledBy, Game, Net, OwnerSettings, Settings, Status, Step, World, WorldError,
};
use revenant_sim::{Checker, Conditions, Direction, Match, PlayChecker, Player, Violation};

use crate::game::Gallery;

const SECOND: Duration = Duration::from_secs(1);
/// Longer than any test here, so that neither end gives up.
const PATIENCE: Duration = Duration::from_secs(300);

fn link() -> Conditions {
    Conditions::default().rtt(Duration::from_millis(100))
}

struct Rig {
    game: Match<Gallery>,
    checker: PlayChecker<Gallery>,
    player: Player,
}

impl Rig {
    /// One Owner with a gun, who has settled in.
    fn new(settings: Settings, owner: OwnerSettings, link: Conditions) -> Self {
        let mut game = Match::new(Gallery, settings, 5);
        let mut checker = PlayChecker::new(&mut game);
        let player = game.join_with(owner, link);
        let pilot = ControlledBy(game.id(player));
        game.authority_mut().world_mut().spawn(pilot).unwrap();
        checker.run(&mut game, 60).unwrap();
        checker.clear();
        Self { game, checker, player }
    }

    fn plain() -> Self {
        Self::new(Settings::default(), OwnerSettings::default(), link())
    }

    fn patient(settings: Settings) -> Self {
        Self::new(settings.timeout(PATIENCE), OwnerSettings::default().timeout(PATIENCE), link())
    }

    /// Presses once in every ten ticks, and holds the button between.
    fn press(&mut self, times: u64) {
        for _ in 0..times {
            self.game.set_input(self.player, Button::new(true, true));
            self.run(10).unwrap();
        }
    }

    fn run(&mut self, ticks: u64) -> Result<(), Violation> {
        self.checker.run(&mut self.game, ticks)
    }

    fn drop_datagrams(&self, direction: Direction, on: bool) {
        self.game.network().drop_datagrams(self.game.link(self.player), direction, on);
    }

    fn report(&self) -> revenant_sim::PlayReport {
        self.checker.report(&self.game, self.player)
    }
}

#[test]
fn on_a_good_link_everything_counts_at_any_rate_of_frames_and_updates() {
    for (frame_rate, tick_rate) in [(60, 60), (60, 144), (60, 30), (20, 60)] {
        let settings = Settings::default().frame_rate(frame_rate);
        let mut rig = Rig::new(settings, OwnerSettings::default(), link());
        rig.game.set_tick_time(SECOND / tick_rate);
        rig.run(300).unwrap();
        rig.checker.clear();

        rig.press(30);
        rig.run(60).unwrap();

        let report = rig.report();
        assert_eq!((report.presses.counted, report.presses.given), (30, 30), "{report}");
        assert!(report.inputs.given > 300 && report.inputs.share() == 1.0, "{report}");
        assert_eq!((report.still_updates, report.updates), (0, 360), "{report}");
    }
}

#[derive(Net, Clone, Default)]
struct Aimed {
    aim: u16,
    #[net(sum)]
    turn: i16,
    fire: Button,
}

#[derive(Clone)]
struct Range;

impl Game for Range {
    type Input = Aimed;

    fn register(_: &mut World) -> Result<(), WorldError> {
        Ok(())
    }

    fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
}

#[test]
fn a_press_counts_with_its_own_aim_though_the_aim_moves_on_before_a_frame_takes_it() {
    let mut game = Match::new(Range, Settings::default(), 5);
    game.set_tick_time(SECOND / 144);
    let mut checker = PlayChecker::new(&mut game);
    let player = game.join(link());
    checker.run(&mut game, 300).unwrap();
    checker.clear();

    for aim in 0..400 {
        let fire = Button::new(false, aim < 300 && aim % 10 == 0);
        game.set_input(player, Aimed { aim, turn: 1, fire });
        checker.run(&mut game, 1).unwrap();
    }

    let report = checker.report(&game, player);
    assert_eq!((report.presses.counted, report.presses.given), (30, 30), "{report}");
    assert!(report.inputs.given > 300 && report.inputs.share() == 1.0, "{report}");
}

#[test]
fn a_late_input_counts_if_a_rollback_applies_it() {
    let mut rig =
        Rig::new(Settings::default(), OwnerSettings::default().input_margin(-3.0), link());

    rig.press(30);
    rig.run(30).unwrap();

    assert!(rig.game.authority().stats().rollbacks >= 30);
    assert_eq!(rig.report().presses.counted, 30);
}

#[test]
fn an_input_that_arrives_after_its_frame_has_committed_does_not_count() {
    let late = OwnerSettings::default().input_margin(-20.0);
    let mut rig = Rig::new(Settings::default(), late, link());

    rig.press(30);
    rig.run(30).unwrap();

    let report = rig.report();
    assert_eq!((report.presses.counted, report.presses.given), (0, 30), "{report}");
}

#[test]
fn the_presses_that_count_are_those_that_fired_a_bullet() {
    let mut rig = Rig::plain();
    let births = rig.game.authority().stats().spawns;

    rig.press(10);
    rig.drop_datagrams(Direction::Up, true);
    rig.press(12);
    rig.drop_datagrams(Direction::Up, false);
    rig.press(10);
    rig.run(30).unwrap();

    let report = rig.report();
    assert_eq!(report.presses.given, 32);
    assert_eq!(report.presses.counted, rig.game.authority().stats().spawns - births);
    assert!((18..=22).contains(&report.presses.counted), "{report}");
    assert!((0.6..0.8).contains(&report.inputs.share()), "{report}");
}

#[test]
fn two_presses_in_one_frame_count_as_one() {
    let mut rig = Rig::plain();
    let births = rig.game.authority().stats().spawns;
    rig.game.set_tick_time(SECOND / 120);

    for _ in 0..40 {
        rig.game.set_input(rig.player, Button::tap());
        rig.run(1).unwrap();
    }
    rig.run(60).unwrap();

    let presses = rig.report().presses;
    assert_eq!(presses.counted, rig.game.authority().stats().spawns - births);
    assert!(presses.given == 40 && presses.counted < 25, "{presses}");
}

#[test]
fn presses_that_no_frame_takes_in_time_do_not_count() {
    let mut rig = Rig::plain();

    rig.game.set_clock_rate(rig.player, 0.0);
    rig.press(3);
    rig.run(10).unwrap();

    let report = rig.report();
    assert_eq!((report.presses.counted, report.presses.given), (0, 3), "{report}");
}

#[test]
fn an_owner_that_hears_nothing_stands_still_from_its_prediction_limit_on() {
    let mut rig = Rig::patient(Settings::default().prediction_limit(SECOND));

    rig.drop_datagrams(Direction::Down, true);
    rig.run(300).unwrap();

    let report = rig.report();
    assert!((4 * SECOND..5 * SECOND).contains(&report.still_time), "{report}");
}

#[test]
fn an_owner_that_is_left_playing_without_progress_is_a_violation() {
    let mut rig = Rig::patient(Settings::default());

    rig.game.network().partition(rig.game.link(rig.player), true);

    assert_eq!(rig.run(10 * 60), Ok(()));
    assert_eq!(rig.run(2 * 60).unwrap_err().claim, "a playing Owner makes progress");
}

#[test]
fn a_horizon_that_stands_is_a_violation_though_newer_frames_arrive() {
    // The Authority waits for a frozen Owner for the length of its window, and simulates on.
    let mut rig = Rig::patient(Settings::default().window(2 * SECOND));
    let other = rig.game.join(link());
    rig.run(1).unwrap();
    rig.checker.set_pause_max(SECOND);

    rig.game.freeze(other, true);

    let violation = rig.run(100).unwrap_err();
    assert_eq!(violation.claim, "a playing Owner makes progress");
    assert!(violation.detail.contains("horizon"), "{violation}");
}

#[test]
fn an_owner_that_cannot_join_is_a_violation() {
    let mut rig = Rig::plain();
    rig.checker.set_join_time_max(2 * SECOND);

    let late = rig.game.add(OwnerSettings::default(), link());
    rig.game.network().stall_stream(rig.game.link(late), Direction::Down, true);

    assert_eq!(rig.run(110), Ok(()));
    assert_eq!(rig.run(20).unwrap_err().claim, "an Owner joins in time");
}

#[test]
fn a_disconnection_is_a_violation_unless_it_is_expected() {
    let mut rig = Rig::plain();
    rig.game.network().cut(rig.game.link(rig.player));
    assert_eq!(rig.run(1).unwrap_err().claim, "an Owner on a sound link stays connected");

    rig.checker.expect_disconnection(&rig.game, rig.player, SECOND);
    assert_eq!(rig.run(120), Ok(()));

    rig.game.reconnect(rig.player, link());
    assert_eq!(rig.run(120), Ok(()));
    assert_eq!(rig.game.owner(rig.player).status(), Status::Playing);

    rig.game.network().cut(rig.game.link(rig.player));
    assert!(rig.run(1).is_err());
}

#[test]
fn a_broken_link_that_does_not_end_is_a_violation() {
    let mut rig = Rig::patient(Settings::default());

    rig.game.network().partition(rig.game.link(rig.player), true);
    rig.checker.expect_disconnection(&rig.game, rig.player, 11 * SECOND);

    assert_eq!(rig.run(12 * 60).unwrap_err().claim, "a broken link ends with an error");
}

#[test]
fn spectators_and_owners_that_are_frozen_or_have_left_pass_beside_a_checker() {
    let mut game = Match::new(Gallery, Settings::default(), 5);
    let mut playing = PlayChecker::new(&mut game);
    let mut checker = Checker::new();
    playing.set_pause_max(SECOND);
    let spectator = game.add(OwnerSettings::default().spectator(true), link());
    let frozen = game.add(OwnerSettings::default(), link());
    let leaver = game.add(OwnerSettings::default(), link());

    for tick in 0..400 {
        game.freeze(frozen, (100..300).contains(&tick));
        if tick == 100 {
            game.leave(leaver);
        }
        playing.tick_with(&mut game, |game| checker.tick(game)).unwrap();
    }

    assert_eq!(playing.report(&game, spectator).inputs.given, 0);
    assert!(playing.report(&game, frozen).still_time < SECOND / 2);
}
