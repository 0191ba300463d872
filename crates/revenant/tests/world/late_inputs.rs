//! What the Authority's world comes to when inputs arrive after their frames.

use std::collections::HashSet;

use revenant::{Change, ChildOf, Entity, Frame, Notice, OwnerSettings};
use revenant_sim::{Direction, Match};

use crate::sandbox::*;

#[test]
fn a_revived_entity_keeps_its_id_its_slot_and_the_references_to_it() {
    let mut game = patient_sandbox();
    let (pilot, watcher) = (game.join(rtt(0)), game.join(rtt(40)));
    let birth = game.authority().present().number() + 1;
    game.edit().insert_resource(Plan(vec![(birth, Deed::Spawn)]));
    game.run(5);
    // It is from the range that the later spawn draws on.
    let item = game.truth().read::<&Health>().next().unwrap().0;
    let bag = game.edit().spawn(Inventory(vec![item])).unwrap();
    game.edit().insert_resource(Plan(vec![(CUE, Deed::Despawn(item)), (CUE + 1, Deed::Spawn)]));
    game.settle();
    let handle = game.authority().handle(item);
    game.take_changes(watcher);

    call_late_truce(&mut game, pilot, CUE + 6);
    assert!(!game.truth().is_alive(item));
    game.release(pilot);
    game.settle();

    assert!(game.take_notices().contains(&Notice::Revived { entity: item, died: Frame::new(CUE) }));
    for world in [game.truth(), game.seen_by(pilot), game.seen_by(watcher)] {
        assert_eq!(world.get(world.get::<Inventory>(bag).unwrap().0[0]), Some(&Health(1)));
        assert_eq!(world.get(bag), Some(&Inventory(vec![item])));
    }
    let handles: HashSet<_> =
        game.truth().entities().filter_map(|e| game.authority().handle(e)).collect();
    assert_eq!((handles.len(), game.authority().handle(item)), (5, handle));
    assert_eq!(game.take_changes(watcher), [Change::Appeared(Entity::new(item.index() + 1, 0))]);
}

#[test]
fn an_interaction_survives_every_order_of_late_arrival() {
    // The ticks after frame CUE + 3 at which the leap and the shove arrive, if they are late.
    let play = |delays: [Option<u64>; 2]| {
        let mut game = patient_sandbox();
        let players @ [leaper, shover] = [game.join(rtt(0)), game.join(rtt(0))];
        game.run_through(CUE - 10);
        let late = || players.into_iter().zip(delays).filter_map(|(p, delay)| Some((p, delay?)));
        late().for_each(|(player, _)| game.hold(player));
        game.press(leaper, CUE, Controls { leap: PRESSED, ..Controls::default() });
        game.press(shover, CUE + 1, Controls { shove: PRESSED, ..Controls::default() });
        game.run_through(CUE + 3);
        for tick in 0..2 {
            late().filter(|(_, delay)| *delay == tick).for_each(|(player, _)| game.release(player));
            game.tick();
        }
        game.settle();
        assert_eq!(game.truth().get(game.ship_of(leaper)), Some(&Position([5.0, 0.0])));
        (game.truth().checksum(), game.rollbacks())
    };

    let (on_time, rollbacks) = play([None, None]);
    assert_eq!(rollbacks, [0; 0]);
    assert_eq!(play([Some(1), Some(0)]), (on_time, vec![CUE + 1, CUE]));
    assert_eq!(play([Some(0), Some(1)]), (on_time, vec![CUE, CUE + 1]));
    assert_eq!(play([Some(0), Some(0)]), (on_time, vec![CUE]));
    assert_eq!(play([Some(0), None]), (on_time, vec![CUE]));
    assert_eq!(play([None, Some(0)]), (on_time, vec![CUE + 1]));
}

#[test]
fn a_spawn_by_a_late_input_is_born_in_its_own_frame_once() {
    let mut game = patient_sandbox();
    let (shooter, other) = (game.join(rtt(0)), game.join(rtt(0)));
    let watcher = game.join_with(OwnerSettings::default().spectator(true), rtt(0));
    game.run_through(CUE - 10);
    game.hold(shooter);
    game.hold(other);
    game.press(other, CUE - 1, Controls { leap: PRESSED, ..Controls::default() });
    game.press(shooter, CUE, fire());
    game.run_through(CUE + 3);
    let bullet = game.seen_by(shooter).read::<&Bullet>().next().unwrap().0;
    game.release(shooter);
    game.run(2);
    game.release(other);
    game.run(5);

    assert_eq!(game.rollbacks(), [CUE, CUE - 1]);
    for _ in 0..40 {
        let newest = game.owner(watcher).newest_frame().unwrap();
        for (world, frame) in [
            (game.truth(), game.authority().present() - 1),
            (game.seen_by(shooter), game.owner(shooter).present() - 1),
            (game.seen_by(watcher), newest),
        ] {
            let position = Position([1.0, (frame.number() - CUE) as f32]);
            let bullets: Vec<_> = world.read::<(&Bullet, &Position)>().collect();
            assert_eq!(bullets, [(bullet, (&Bullet { born: CUE }, &position))]);
        }
        game.tick();
    }
    for player in [shooter, watcher] {
        let changes = game.take_changes(player).into_iter().filter(|c| c.entity() == bullet);
        assert_eq!(changes.collect::<Vec<_>>(), [Change::Appeared(bullet)]);
    }
}

#[test]
fn changes_from_outside_step_are_made_again_by_a_replay() {
    let play = |late: bool| {
        let mut game = patient_sandbox();
        let pilot = game.join(rtt(0));
        let world = game.edit();
        let [doomed, edited, root] = [(); 3].map(|()| world.spawn((Health(9), Burning)).unwrap());
        let score = world.create(Score(0)).unwrap();
        world.insert_resource(Plan(vec![(CUE, Deed::Despawn(doomed)), (CUE, Deed::Hurt(edited))]));
        game.press(pilot, CUE - 2, Controls { truce: PRESSED, ..Controls::default() });
        if late {
            game.hold(pilot);
        }
        game.run_through(CUE + 1);

        let world = game.edit();
        let child = world.spawn((label("new"), ChildOf(root))).unwrap();
        world.despawn(doomed);
        world.insert(edited, label("edited")).unwrap();
        world.remove::<Burning>(edited);
        world.insert_resource(7_u8);
        world.destroy(score);
        world.create(Score(5)).unwrap();
        game.run(2);
        let ids = [child, game.edit().spawn(ChildOf(child)).unwrap(), root];
        game.edit().despawn(root);
        game.release(pilot);
        game.settle();

        assert_eq!(game.rollbacks().len(), usize::from(late));
        assert!(!ids.into_iter().chain([doomed]).any(|entity| game.truth().is_alive(entity)));
        assert_eq!(game.truth().get(edited), Some(&Health(9)));
        assert_eq!(game.truth().resource(), Some(&7_u8));
        game.truth().checksum()
    };
    assert_eq!(play(true), play(false));
}

fn label_of(game: &Match<Sandbox>, ship: Entity) -> &str {
    &game.truth().get::<Label>(ship).unwrap().0
}

#[test]
fn a_late_command_runs_once_in_the_frame_that_it_was_predicted_in() {
    let mut game = patient_sandbox();
    let player = game.join(rtt(40));
    let (ship, link) = (game.ship_of(player), game.link(player));
    game.press(player, CUE, Controls::default());
    game.network().drop_datagrams(link, Direction::Up, true);

    "ab".chars().for_each(|letter| game.owner_mut(player).command(&Write(letter)).unwrap());
    game.run(10);
    assert_eq!((game.seen_by(player).get(ship), label_of(&game, ship)), (Some(&label("ab")), ""));
    assert!(game.authority().horizon() <= Frame::new(CUE));
    game.network().drop_datagrams(link, Direction::Up, false);
    game.settle();

    assert_eq!((game.rollbacks(), label_of(&game, ship)), (vec![CUE], "ab"));
    assert_eq!(game.owner(player).stats().corrections, 0);
}

#[test]
fn a_command_too_late_for_the_window_still_runs_once_and_in_order() {
    let mut game = sandbox();
    let player = game.join(rtt(40).loss(0.1));
    let (ship, link) = (game.ship_of(player), game.link(player));

    for (tick, letter) in ('a'..='z').enumerate() {
        game.network().drop_datagrams(link, Direction::Up, (3..15).contains(&tick));
        game.owner_mut(player).command(&Write(letter)).unwrap();
        game.run(3);
    }
    game.settle();

    assert_eq!(label_of(&game, ship), String::from_iter('a'..='z'));
    assert!(game.authority().owner_stats(game.id(player)).unwrap().commands_moved > 0);
}
