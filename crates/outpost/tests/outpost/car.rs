//! A gunner in a car that a friend drives.

use glam::{Vec2, Vec3};
use outpost::{Bot, Car, Controls, Facing, Outpost, Position, Seat};
use revenant::{Button, Entity, View};

use crate::{field::*, hits::Hits};

/// How far a rider is drawn from its seat.
fn out_of_seat(view: View<'_>, rider: Entity, car: Entity) -> Option<f32> {
    let seat = view.get::<Seat>(rider)?.on(view.get(car)?, view.get::<Facing>(car)?);
    Some(seat.0.distance(view.get::<Position>(rider)?.0))
}

#[test]
fn the_gunner_rides_evenly_hits_what_it_sees_and_sits_in_its_seat_on_every_screen() {
    for seed in 1..=2 {
        let mut field = open(Outpost { monsters: 500, loot: 0 }, seed);
        let [driver, _, gunner] = join(&mut field);
        let spectator = field.join_with(logged_in().spectator(true), poor_link());
        let (car, _) = field.authority().world().read::<&Car>().next().unwrap();
        let start = Vec3::new(-75.0, 0.0, 60.0);
        field.authority_mut().world_mut().insert(car, Position(start)).unwrap();
        for player in [driver, gunner] {
            put(&mut field, player, start);
            field.run(30);
            field.set_input(player, Controls { board: Button::tap(), ..Controls::default() });
            field.run(90);
        }
        let riders = [driver, gunner].map(|player| soldier(&field, player));

        let mut bot = Bot::default();
        let mut hits = Hits::default();
        let mut path: Vec<Vec3> = Vec::new();
        for tick in 0..2400 {
            // The wheel never rests. It leans to one side, which keeps the car in open ground.
            let steering = 0.5 + 0.5 * (tick as f32 / 15.0).sin();
            field.set_input(
                driver,
                Controls { stick: Vec2::new(steering, 1.0), ..Controls::default() },
            );
            let Controls { aim, fire, .. } = bot.play(field.owner_mut(gunner));
            field.set_input(gunner, Controls { aim, fire, ..Controls::default() });
            field.tick();

            hits.watch(&field, &[gunner]);
            path.push(field.owner(gunner).view().get::<Position>(car).unwrap().0);
            for (screen, rider) in [driver, gunner, spectator]
                .into_iter()
                .flat_map(|screen| riders.map(|rider| (screen, rider)))
            {
                assert!(
                    out_of_seat(field.owner(screen).view(), rider, car).unwrap() < 0.001,
                    "tick {tick}"
                );
            }
        }

        let strides = Vec::from_iter(path.windows(2).skip(180).map(|pair| pair[1] - pair[0]));
        let jump_max = strides.windows(2).map(|pair| pair[0].distance(pair[1])).fold(0.0, f32::max);
        let uneven_max = strides
            .iter()
            .map(|stride| (stride.length() * 60.0 / 14.0 - 1.0).abs())
            .fold(0.0, f32::max);
        println!(
            "jump {jump_max:.3} m, speed off by {uneven_max:.2}, {:?}",
            field.owner(gunner).stats()
        );
        println!("{:?}", hits.tally);
        assert!(jump_max < 0.1 && uneven_max < 0.25);
        assert!(hits.tally.confirmed > 40 && hits.tally.share_confirmed() >= 0.95);
    }
}
