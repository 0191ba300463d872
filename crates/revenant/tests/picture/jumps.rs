//! Moves that are marked as jumps.

use revenant::*;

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
