//! Moves that are marked as jumps.

use revenant::*;
use revenant_sim::Direction;

use crate::{game::*, rig::*};

#[test]
fn a_short_blink_is_never_drawn_half_way() {
    for send_rate in SEND_RATES {
        let mut rig = Rig::with(Settings::default().send_rate(send_rate), at_100_ms(), 144);
        let pilot = ControlledBy(rig.game.id(rig.player));
        let mages = [
            rig.spawn(Position(0.0)),
            rig.spawn((Position(0.0), pilot)),
            rig.spawn((Position(0.0), MovesEvery(6))),
            rig.spawn(LazyPosition(0.0)),
        ];
        rig.game.run(200);

        for mage in mages {
            if mage == mages[3] {
                rig.insert(mage, LazyPosition(2.0))
            } else {
                rig.insert(mage, Position(2.0))
            }
            rig.world().jump(mage).unwrap();
        }
        let drawn = rig.film(200, |view| mages.map(|mage| place(view, mage).unwrap()));

        let sliding = Vec::from_iter(
            drawn.iter().filter(|places| places.iter().any(|&x| x != 0.0 && x != 2.0)),
        );
        assert!(sliding.is_empty(), "at {send_rate} sends: {sliding:?}");
        assert_eq!(drawn[199], [2.0; 4]);
    }
}

/// Has an entity jump from 0 to 2, while two snapshots in each of its periods are lost.
fn jump_through_losses<B: Bundle>(period: u64, at: impl Fn(f32) -> B) {
    for first_lost in 0..period {
        let mut rig = Rig::new(60);
        let mage = rig.show(at(0.0));
        rig.insert(mage, at(2.0));
        rig.world().jump(mage).unwrap();

        for tick in 0..60 {
            let is_lost = (tick + period - first_lost) % period < 2;
            let conditions = at_100_ms().loss(if is_lost { 1.0 } else { 0.0 });
            rig.game.network().set_conditions(
                rig.game.link(rig.player),
                Direction::Down,
                conditions,
            );
            rig.game.tick();

            let view = rig.owner().view();
            let has_jumped = view.get::<Jumps>(mage).is_some();
            let expected = if has_jumped { 2.0 } else { 0.0 };
            assert_eq!(place(view, mage), Some(expected), "in tick {tick}, from {first_lost} on");
        }
        assert_eq!(place(rig.owner().view(), mage), Some(2.0));
    }
}

#[test]
fn a_jump_under_every_has_its_place_though_each_turn_and_its_repeat_are_lost() {
    jump_through_losses(6, LazyPosition);
}

#[test]
fn a_jump_under_sent_every_has_its_place_though_each_turn_and_its_repeat_are_lost() {
    jump_through_losses(8, |x| (Position(x), SentEvery(8)));
}

#[derive(Clone)]
struct Blinking;

impl Game for Blinking {
    type Input = Button;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Position>().add::<Replicated>()?;
        world.component::<Jumps>();
        Ok(())
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        for (mage, (mut position, pilot)) in world.query::<(&mut Position, &ControlledBy)>() {
            if step.input(pilot).pressed() {
                position.0 += 2.0;
                step.jump(mage).unwrap();
            }
        }
    }
}

#[test]
fn a_predicted_blink_is_drawn_at_once_and_needs_no_correction() {
    let mut game = revenant_sim::Match::new(Blinking, Settings::default(), 7);
    game.set_tick_time(std::time::Duration::from_secs(1) / 240);
    let player = game.join(at_100_ms());
    let pilot = ControlledBy(game.id(player));
    let mage = game.authority_mut().world_mut().spawn((Position(0.0), pilot)).unwrap();
    game.run(240);

    game.set_input(player, Button::tap());
    let picture = |_| {
        game.tick();
        game.owner(player).view().get::<Position>(mage).unwrap().0
    };
    let drawn = Vec::from_iter((0..120).map(picture));

    assert!(drawn.iter().all(|&x| x == 0.0 || x == 2.0) && drawn[5] == 2.0, "{drawn:?}");
    assert_eq!(game.owner(player).stats().corrections, 0);
}

#[test]
fn a_jump_in_a_game_that_has_not_registered_it_names_the_type() {
    let mut world = World::new();
    let mage = world.spawn(()).unwrap();

    let error = world.jump(mage).unwrap_err();

    assert!(error.to_string().contains("Jumps"), "{error}");
}
