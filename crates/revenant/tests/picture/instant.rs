//! All that the view gives of an Echo is as of one time.

use revenant::*;

use crate::{game::*, rig::*};

#[test]
fn a_crate_that_is_put_on_a_ship_stays_where_it_is_drawn() {
    for (send_rate, is_lazy, wait) in
        SEND_RATES.into_iter().flat_map(|rate| (0..12).map(move |n| (rate, n % 2 == 1, n)))
    {
        let mut rig = Rig::new(send_rate);
        let ship = rig.spawn(Position(100.0));
        let cargo = if is_lazy { rig.show(LazyPosition(101.0)) } else { rig.show(Position(101.0)) };
        rig.game.run(wait);

        rig.world().set_parent(cargo, ship).unwrap();
        if is_lazy {
            rig.insert(cargo, LazyPosition(1.0))
        } else {
            rig.insert(cargo, Position(1.0))
        }
        let drawn = rig.film(90, |view| {
            let of_parent = view.get::<ChildOf>(cargo).and_then(|parent| place(view, parent.0));
            place(view, cargo).unwrap() + of_parent.unwrap_or(0.0)
        });

        assert!(drawn.iter().all(|&x| x == 101.0), "at {send_rate} sends: {drawn:?}");
        assert_eq!(rig.owner().view().get(cargo), Some(ChildOf(ship)));
    }
}

#[test]
fn a_runner_is_drawn_dead_at_the_mine_and_not_before() {
    for (send_rate, is_lazy) in
        SEND_RATES.into_iter().flat_map(|rate| [(rate, false), (rate, true)])
    {
        let mut rig = Rig::new(send_rate);
        let runner = rig.spawn((Speed(0.25), Mine(31.0), Health(9)));
        if is_lazy {
            rig.insert(runner, LazyPosition(0.0))
        } else {
            rig.insert(runner, Position(0.0))
        }
        rig.game.run(90);

        let drawn = rig.film(150, |view| (view.get(runner), place(view, runner)));

        let first_dead = drawn.iter().position(|(health, _)| *health == Some(Health(0))).unwrap();
        assert_eq!(drawn[first_dead].1, Some(31.0), "at {send_rate} sends");
        assert!(drawn[first_dead - 1].1 < Some(31.0), "at {send_rate} sends");
    }
}

#[test]
fn components_come_and_go_when_the_view_reaches_that() {
    let mut rig = Rig::new(20);
    let clock = rig.spawn(Position(0.0));
    let loser = rig.spawn((Position(7.0), Health(1)));
    let gainer = rig.show(());

    rig.insert(clock, Position(10.0));
    rig.world().remove::<Position>(loser);
    rig.world().remove::<Health>(loser);
    rig.insert(gainer, (Position(8.0), Health(2), Aim(clock)));
    let drawn = rig.film(30, |view| {
        let places =
            Vec::from_iter(view.iter::<Position>().map(|(entity, place)| (entity, place.0)));
        (places, Vec::from_iter(view.iter::<Health>()), view.get::<Aim>(gainer))
    });

    let before = (vec![(clock, 0.0), (loser, 7.0)], vec![(loser, Health(1))], None);
    let after = (vec![(clock, 10.0), (gainer, 8.0)], vec![(gainer, Health(2))], Some(Aim(clock)));
    let mut kinds = drawn;
    kinds.dedup();
    assert_eq!(kinds, [before, after]);
}

#[test]
fn the_world_has_a_value_before_the_view_does() {
    let mut rig = Rig::new(20);
    let echo = rig.show(Health(1));

    rig.insert(echo, Health(2));
    let player = rig.player;
    assert!(
        rig.game.run_until(30, |game| game.owner(player).world().get(echo) == Some(&Health(2)))
    );

    assert_eq!(rig.owner().view().get(echo), Some(Health(1)));
}

#[test]
fn a_construct_changes_in_the_same_picture_as_an_entity() {
    let mut rig = Rig::new(20);
    let score = rig.world().create(Score(0)).unwrap();
    let ball = rig.show(Position(0.0));

    rig.insert(ball, Position(10.0));
    rig.world().resolve_mut(score).unwrap().0 = 1;
    let mut drawn =
        rig.film(30, |view| (place(view, ball).unwrap(), view.get(score.id()).unwrap()));

    drawn.dedup();
    assert_eq!(drawn, [(0.0, Score(0)), (10.0, Score(1))]);
}

#[test]
fn a_rare_value_glides_over_the_snapshot_in_which_it_changes() {
    let mut rig = Rig::new(10);
    let tank = rig.show((Gauge(0.0), Position(0.0)));

    rig.insert(tank, (Gauge(3.0), Position(3.0)));
    let drawn =
        rig.film(30, |view| (view.get::<Gauge>(tank).unwrap().0, place(view, tank).unwrap()));

    assert!(drawn.iter().all(|(gauge, place)| (gauge - place).abs() < 0.01), "{drawn:?}");
    assert!(drawn.iter().any(|&(gauge, _)| gauge > 0.0 && gauge < 3.0));
}

#[test]
fn an_event_is_reported_with_the_value_of_its_frame() {
    for send_rate in SEND_RATES {
        let mut rig = Rig::new(send_rate);
        let patients = [rig.spawn(Health(0)), rig.show((Health(0), LazyPosition(0.0)))];
        let mut reported = 0;

        for tick in 0..520 {
            if tick % 41 == 0 && tick < 400 {
                patients.into_iter().for_each(|patient| rig.insert(patient, Heal));
            }
            let before =
                patients.map(|patient| (patient, rig.owner().view().get::<Health>(patient)));
            rig.game.tick();
            for report in rig.owner().events::<Healed>() {
                let healed = Some(Health(report.event.0));
                assert_eq!(rig.owner().view().get(report.source), healed, "at {send_rate} sends");
                assert!(
                    !before.contains(&(report.source, healed)),
                    "at {send_rate} sends it is late"
                );
                reported += 1;
            }
        }

        assert_eq!(reported, 20);
    }
}

#[test]
fn a_rare_value_that_is_lost_once_is_still_shown_from_its_own_frame() {
    let late = OwnerSettings::default().interpolation_margin(5.0);
    let mut rig = Rig::new(60);
    rig.player = rig.game.join_with(late, at_100_ms());
    let echo = rig.show(Health(1));

    let frame = rig.game.authority().present().number() as f64;
    rig.game.network().drop_next(rig.game.link(rig.player), revenant_sim::Direction::Down, 2);
    rig.insert(echo, Health(2));
    let drawn = rig.film(30, |view| (view.time() >= frame, view.get(echo) == Some(Health(2))));

    assert!(drawn.iter().all(|(has_reached, is_shown)| has_reached == is_shown), "{drawn:?}");
}
