//! Pauses, hitches, and entities that come into view and leave it.

use revenant::*;

use crate::{game::*, rig::*};

const SPEED: f32 = 0.25;

/// A plain mover, one with `every`, and a slow mover.
fn movers(rig: &mut Rig) -> [Entity; 3] {
    let start = (Speed(SPEED), Health(0));
    [
        rig.spawn((Position(0.0), start)),
        rig.spawn((LazyPosition(0.0), start)),
        rig.spawn((Position(0.0), start, Stride(6), MovesEvery(6))),
    ]
}

/// The place and health of each mover in the next pictures, while their health rises in every frame.
fn film(rig: &mut Rig, movers: [Entity; 3], pictures: u32) -> Vec<[(f32, u32); 3]> {
    let picture = |_| {
        for mover in movers {
            rig.insert(mover, Heal);
        }
        rig.game.tick();
        let view = rig.owner().view();
        movers.map(|mover| (place(view, mover).unwrap(), view.get::<Health>(mover).unwrap().0))
    };
    (0..pictures).map(picture).collect()
}

#[track_caller]
fn assert_never_goes_back(pictures: &[[(f32, u32); 3]]) {
    for pair in pictures.windows(2) {
        for (before, after) in pair[0].iter().zip(pair[1]) {
            assert!(after.0 > before.0 - 0.01 && after.1 >= before.1, "{pair:?}");
        }
    }
}

#[test]
fn a_strict_pause_of_any_length_stops_the_picture_and_starts_it_again() {
    for (send_rate, pause) in [(60, 20), (60, 400), (20, 90)] {
        let mut rig =
            Rig::with(Settings::default().send_rate(send_rate).strict(true), at_100_ms(), 60);
        let other = rig.game.join(at_100_ms());
        let movers = movers(&mut rig);
        rig.game.run(200);

        rig.game.freeze(other, true);
        let mut pictures = film(&mut rig, movers, pause);
        rig.game.freeze(other, false);
        pictures.extend(film(&mut rig, movers, 300));

        assert_never_goes_back(&pictures);
        for mover in 0..3 {
            let (_, longest) =
                steps(&Vec::from_iter(pictures.iter().map(|picture| picture[mover].0)));
            assert!(longest <= 2.2 * SPEED, "mover {mover} leaps by {longest}");
        }
    }
}

#[test]
fn nothing_goes_back_after_a_hitch_of_the_server() {
    for (send_rate, hitch) in [(60, 10), (60, 30), (20, 30)] {
        let mut rig = Rig::new(send_rate);
        let movers = movers(&mut rig);
        rig.game.run(200);
        let mut pictures = Vec::new();

        for _ in 0..6 {
            rig.game.freeze_authority(true);
            pictures.extend(film(&mut rig, movers, hitch));
            rig.game.freeze_authority(false);
            pictures.extend(film(&mut rig, movers, 401));
        }

        assert_never_goes_back(&pictures);
    }
}

#[test]
fn nothing_goes_back_after_a_brief_change_of_pace() {
    for phase in 0..6 {
        let mut rig = Rig::new(20);
        let movers = movers(&mut rig);
        rig.game.run(120);
        let mut pictures = film(&mut rig, movers, 60 + 3 * phase);

        rig.insert(movers[1], MovesEvery(6));
        pictures.extend(film(&mut rig, movers, 3));
        rig.world().remove::<MovesEvery>(movers[1]);
        pictures.extend(film(&mut rig, movers, 120));

        assert_never_goes_back(&pictures);
    }
}

/// Where an entity is drawn while it is hidden for some ticks, and after that.
fn places_around_hiding(rig: &mut Rig, entity: Entity, ticks: u32) -> Vec<Option<f32>> {
    let owner = rig.game.id(rig.player);
    rig.game.authority_mut().hide(owner, entity).unwrap();
    let mut places = rig.film(ticks, |view| place(view, entity));
    rig.game.authority_mut().show(owner, entity).unwrap();
    places.extend(rig.film(100, |view| place(view, entity)));
    places
}

#[test]
fn a_mover_that_comes_into_view_does_not_lurch() {
    for (mover, phase) in (0..3).flat_map(|mover| (0..6).map(move |phase| (mover, phase))) {
        let mut rig = Rig::new(20);
        let mover = movers(&mut rig)[mover];
        rig.game.run(100 + 3 * phase);

        let places = places_around_hiding(&mut rig, mover, 90);

        let (_, longest) = steps(&Vec::from_iter(places[90..].iter().flatten().copied()));
        assert!((0.9 * SPEED..1.5 * SPEED).contains(&longest), "{places:?}");
    }
}

#[test]
fn a_mover_that_is_back_in_view_before_it_has_vanished_does_not_leap() {
    for (mover, ticks) in [(0, 3), (1, 3), (1, 6), (1, 12)] {
        let mut rig = Rig::new(20);
        let mover = movers(&mut rig)[mover];
        rig.game.run(120);

        let places = places_around_hiding(&mut rig, mover, ticks);

        let (least, most) = steps(&Vec::from_iter(places.iter().map(|place| place.unwrap())));
        assert!(least >= 0.0 && most <= 2.0 * SPEED, "{places:?}");
    }
}
