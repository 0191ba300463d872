//! Values that come less often than snapshots.

use revenant::*;

use crate::{game::*, rig::*};

#[test]
fn a_dash_under_every_is_even_and_stops_at_the_wall() {
    for send_rate in SEND_RATES {
        let mut rig = Rig::new(send_rate);
        let dasher = rig.show((LazyPosition(0.0), Speed(0.25), Mine(80.0)));
        rig.game.run(30);

        let on_the_way = rig.follow(120, dasher);
        let at_the_wall = rig.follow(240, dasher);

        assert_even(&on_the_way, 0.25, 0.11);
        assert_eq!(at_the_wall.iter().copied().fold(0.0, f32::max), 80.0, "at {send_rate} sends");
    }
}

#[test]
fn a_monster_that_moves_in_every_sixth_frame_glides() {
    for send_rate in SEND_RATES {
        let mut rig = Rig::new(send_rate);
        let monster = rig.show((Position(0.0), Speed(0.25), Stride(6), MovesEvery(6)));

        assert_even(&rig.follow(200, monster), 0.25, 0.11);
    }
}

#[test]
fn the_slowest_mover_glides_though_its_values_outlast_their_track() {
    let mut rig = Rig::new(60);
    let monster = rig.show((Position(0.0), Speed(0.125), Stride(32), MovesEvery(32)));
    let child = rig.show((Position(0.0), Speed(0.25), ChildOf(monster)));

    assert_even(&rig.follow(200, monster), 0.125, 0.02);
    assert_even(&rig.follow(200, child), 0.25, 0.02);
}

#[test]
fn only_slow_entities_and_their_children_are_delayed() {
    let mut rig = Rig::new(20);
    let lazy = rig.spawn(LazyPosition(0.0));
    let monster = rig.spawn((Position(0.0), MovesEvery(6)));
    let child = rig.spawn((Position(0.0), ChildOf(lazy)));
    let fuelled = rig.spawn((Position(0.0), Fuel(3)));
    let plain = rig.show(Position(0.0));

    let view = rig.owner().view();
    let delays = [lazy, monster, child, fuelled, plain]
        .map(|entity| (view.time() - view.time_of(entity).unwrap()).round());

    assert_eq!(delays, [15.0, 3.0, 15.0, 0.0, 0.0]);
}

#[test]
fn a_delay_comes_and_goes_without_a_jump() {
    let mut rig = Rig::new(60);
    let walker = rig.show((Position(0.0), Speed(0.25)));

    rig.insert(walker, MovesEvery(12));
    let mut places = rig.follow(120, walker);
    rig.world().remove::<MovesEvery>(walker);
    places.extend(rig.follow(120, walker));

    assert_even(&places, 0.25, 0.3);
    assert_eq!(rig.owner().view().time_of(walker), Some(rig.owner().view().time()));
}

#[test]
fn a_slow_entity_appears_where_it_was_born_and_vanishes_where_it_died() {
    let mut rig = Rig::new(20);
    let lazy = rig.spawn((LazyPosition(0.0), Speed(0.25)));

    let mut drawn = rig.film(100, |view| place(view, lazy));
    rig.world().despawn(lazy);
    drawn.extend(rig.film(100, |view| place(view, lazy)));

    let places = Vec::from_iter(drawn.into_iter().flatten());
    assert!(places[0] <= 0.5 && places.len().abs_diff(100) <= 1, "{places:?}");
    assert!(places[places.len() - 1] >= 24.7, "{places:?}");
}
