//! Both ends measure the link, and name what keeps the player from playing.

use std::time::Duration;

use revenant::{LinkHealth, Settings, Trouble};
use revenant_sim::Direction;

use crate::{
    game::{Field, Stash},
    rig::{KBIT_256, Rig, SECOND, link},
};

fn both_ends(rig: &Rig) -> [LinkHealth; 2] {
    [rig.game.authority().health(rig.game.id(rig.player)), rig.owner().health()].map(Option::unwrap)
}

#[test]
fn a_good_link_is_never_called_unstable() {
    let mut rig = Rig::on(link(200).loss(0.01).jitter(Duration::from_millis(10)));

    for _ in 0..1800 {
        rig.tick();
        for health in both_ends(&rig) {
            assert!(!health.is_unstable() && health.inputs_counted > 0.95, "{health:?}");
            assert!((200..270).contains(&health.round_trip.as_millis()), "{health:?}");
        }
    }
}

#[test]
fn heavy_loss_is_measured_on_both_ends() {
    let rig = Rig::on(link(100).loss(0.3));

    for health in both_ends(&rig) {
        assert!(health.is_unstable() && (0.15..0.45).contains(&health.loss), "{health:?}");
    }
}

#[test]
fn an_owner_whose_inputs_are_lost_is_told() {
    let mut rig = Rig::on(link(100));

    let mostly_cut = link(100).burst_loss(0.2, 45);
    rig.game.network().set_conditions(rig.game.link(rig.player), Direction::Up, mostly_cut);

    let is_told = (0..600).any(|_| {
        rig.game.tick();
        both_ends(&rig).iter().all(|health| health.trouble == Some(Trouble::InputsLost))
    });
    assert!(is_told, "{:?}", both_ends(&rig));
}

#[test]
fn predicted_state_that_outruns_the_link_is_reported_and_costs_no_input() {
    let mut rig = Rig::on(link(100).bandwidth(KBIT_256));
    rig.checker.set_pause_max(3 * SECOND);

    for _ in 0..600 {
        let noise = rig.noise(20_000);
        rig.give_walker(Stash(noise));
        rig.tick();
    }

    let troubles = both_ends(&rig).map(|health| health.trouble);
    assert_eq!(troubles, [Some(Trouble::PredictedStateTooFast); 2]);
    assert_eq!(rig.report().presses.share(), 1.0);
}

#[test]
fn beyond_the_prediction_limit_the_owner_is_told_and_its_presses_count() {
    let settings = Settings::default().prediction_limit(SECOND / 2);
    let mut rig = Rig::new(Field::default(), settings, link(1200), 1);

    rig.play(5 * SECOND);

    assert_eq!(rig.owner().health().unwrap().trouble, Some(Trouble::PredictionHeld));
    let report = rig.report();
    assert!(report.presses.given >= 20 && report.presses.share() == 1.0, "{report}");
}
