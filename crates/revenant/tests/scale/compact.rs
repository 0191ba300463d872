//! The entropy coder, and what the packed coding makes of motion that is not smooth.

use std::time::Duration;

use revenant::{
    glam::{Quat, Vec3},
    *,
};
use revenant_sim::{Conditions, Direction, Match, Player, Sent};

use crate::game::{SECOND, link};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent)]
struct Pose {
    #[net(precision = 0.004, lerp)]
    position: Vec3,
    #[net(bits = 10, lerp)]
    rotation: Quat,
}

/// Turns at this rate, and now and then takes another.
#[derive(Component, Clone, Copy)]
struct Turn(f32);

#[derive(Clone)]
struct Herd {
    /// Whether one of the herd dies in every frame, and another is born.
    has_churn: bool,
}

fn newborn() -> (Pose, Turn) {
    (Pose { position: Vec3::ZERO, rotation: Quat::IDENTITY }, Turn(0.02))
}

impl Game for Herd {
    type Input = ();

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Turn>();
        world.component::<Pose>().add::<Replicated>().map(drop)
    }

    fn step(&self, _: &mut World, _: &Step<'_, Self>) {}

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        for (entity, (mut pose, mut turn)) in world.query::<(&mut Pose, &mut Turn)>() {
            let mut random = step.random(entity);
            if random.below(60) == 0 {
                turn.0 = (random.below(200) as f32 - 100.0) / 3000.0;
            }
            pose.rotation = (Quat::from_rotation_y(turn.0) * pose.rotation).normalize();
            let stride = pose.rotation * Vec3::X / 15.0;
            pose.position += stride;
            if self.has_churn && random.below(100) == 0 {
                step.despawn(entity);
                step.spawn(newborn()).unwrap();
            }
        }
    }
}

fn start(herd: Herd, is_compact: bool, seed: u64) -> Match<Herd> {
    let mut play = Match::new(herd, Settings::default().compact(is_compact), seed);
    for _ in 0..128 {
        play.authority_mut().world_mut().spawn(newborn()).unwrap();
    }
    play
}

fn bytes_down(play: &Match<Herd>, player: Player) -> u64 {
    play.network().traffic(play.link(player), Direction::Down).bytes()
}

/// The bits that a mover takes in a frame, in each of ten seconds.
fn bits_by_second(is_compact: bool) -> Vec<f64> {
    let mut play = start(Herd { has_churn: false }, is_compact, 1);
    play.run(5 * SECOND);
    let player = play.join(link(100));
    let second = |_| {
        let before = bytes_down(&play, player);
        play.run(SECOND);
        (bytes_down(&play, player) - before) as f64 * 8.0 / (128 * SECOND) as f64
    };
    (0..10).map(second).collect()
}

#[test]
fn movers_that_turn_now_and_then_take_few_bits_and_fewer_in_a_compact_match() {
    let [packed, compact] =
        [false, true].map(|is_compact| bits_by_second(is_compact)[5..].iter().sum::<f64>() / 5.0);

    assert!(packed < 21.0 && compact < 0.8 * packed, "{packed} bits, and {compact} compact");
}

/// Stops the herd, and waits until every Owner has its last values.
fn assert_agrees_at_rest(play: &mut Match<Herd>) {
    let world = play.authority_mut().world_mut();
    for entity in Vec::from_iter(world.entities()) {
        world.remove::<Turn>(entity);
    }
    assert!(
        play.run_until(10 * SECOND, |play| play.disagreement().is_none()),
        "{:?}",
        play.disagreement()
    );
}

#[test]
fn a_compact_match_agrees_through_loss_reordering_churn_and_stalled_streams() {
    for seed in 0..6 {
        let mut play = start(Herd { has_churn: true }, true, seed);
        let rough = link(120).loss(0.1).jitter(Duration::from_millis(50));
        let players = [link(30), rough, rough].map(|link| play.join(link));

        // The stalled Owner misses several models.
        play.network().stall_stream(play.link(players[2]), Direction::Down, true);
        play.run(3 * SECOND);
        play.network().stall_stream(play.link(players[2]), Direction::Down, false);
        play.reconnect(players[1], rough);
        play.run(5 * SECOND);

        assert_agrees_at_rest(&mut play);
        assert_eq!(play.owner(players[0]).stats().datagrams_refused, 0);
    }
}

#[test]
fn a_datagram_that_a_despawn_has_overtaken_still_decodes() {
    let mut play = start(Herd { has_churn: true }, true, 1);
    let player = play.join(link(60));
    play.run(2 * SECOND);
    let link = play.link(player);

    for _ in 0..50 {
        play.network().hold_datagrams(link, Direction::Down, true);
        play.run(2);
        play.network().hold_datagrams(link, Direction::Down, false);
        let held = play.network().take_held(link, Direction::Down);
        play.run(1);
        held.iter()
            .for_each(|datagram| play.network().inject_datagram(link, Direction::Down, datagram));
    }

    assert_agrees_at_rest(&mut play);
    assert_eq!(play.owner(player).stats().datagrams_refused, 0);
}

/// A match whose player has had no datagram for longer than values are kept.
fn in_a_silence() -> (Match<Herd>, Player) {
    let mut play = start(Herd { has_churn: false }, true, 1);
    let player = play.join(link(60));
    play.run(2 * SECOND);
    play.network().hold_datagrams(play.link(player), Direction::Down, true);
    play.run(40);
    (play, player)
}

/// The stream message with the last values of the first of the herd, were it to die in that silence.
fn last_values_of_the_first() -> Vec<u8> {
    const LAST_VALUES: u8 = 6;
    let (mut play, player) = in_a_silence();
    let link = play.link(player);
    let first = play.authority().world().read::<&Pose>().next().unwrap().0;
    play.network().record(link, Direction::Down, true);
    play.authority_mut().world_mut().despawn(first);
    play.run(20);
    let mut recorded = play.network().take_recorded(link, Direction::Down).into_iter();
    let message = recorded.find_map(|sent| match sent {
        Sent::Stream(bytes) if bytes.get(1) == Some(&LAST_VALUES) => {
            Some(bytes[..=usize::from(bytes[0])].to_vec())
        }
        _ => None,
    });
    message.unwrap()
}

#[test]
fn a_late_datagram_is_refused_if_last_values_have_taken_the_place_of_a_baseline() {
    let [without, with] = [Vec::new(), last_values_of_the_first()].map(|message| {
        let (mut play, player) = in_a_silence();
        let link = play.link(player);
        let late = play.network().take_held(link, Direction::Down).swap_remove(0);

        play.network().inject_stream(link, Direction::Down, &message);
        play.run(5);
        play.network().inject_datagram(link, Direction::Down, &late);
        play.run(5);
        play.owner(player).stats().datagrams_refused
    });

    assert_eq!([without, with], [0, 1]);
}

/// The bytes of a second, once the herd has moved for three. Before that it rests for `rest` seconds, in
/// which it only trembles.
fn bytes_after_a_rest(rest: u64) -> u64 {
    let mut play = start(Herd { has_churn: false }, true, 1);
    let player = play.join(link(100));
    let herd = Vec::from_iter(play.authority().world().read::<&Pose>().map(|(entity, _)| entity));
    for frame in 0..rest * SECOND {
        let world = play.authority_mut().world_mut();
        for &entity in &herd {
            world.remove::<Turn>(entity);
            world.get_mut::<Pose>(entity).unwrap().position.y = (frame % 3) as f32 * 0.004;
        }
        play.tick();
    }
    for &entity in &herd {
        play.authority_mut().world_mut().insert(entity, Turn(0.02)).unwrap();
    }
    play.run(3 * SECOND);
    let before = bytes_down(&play, player);
    play.run(SECOND);
    bytes_down(&play, player) - before
}

#[test]
fn the_model_soon_follows_a_change_in_the_kind_of_motion() {
    let [at_once, after_a_rest] = [0, 4].map(bytes_after_a_rest);

    assert!(10 * after_a_rest < 11 * at_once, "{after_a_rest} bytes, and {at_once} with no rest");
}

#[test]
fn a_row_of_newborns_takes_far_fewer_bytes_in_a_compact_match() {
    let [packed, compact] = [false, true].map(|is_compact| {
        let mut play =
            Match::new(Herd { has_churn: false }, Settings::default().compact(is_compact), 1);
        let player = play.join(link(100));
        let before = bytes_down(&play, player);
        for place in 0..500 {
            let (pose, turn) = newborn();
            let pose = Pose { position: Vec3::new(place as f32, 20.0, 5.0), ..pose };
            play.authority_mut().world_mut().spawn((pose, turn)).unwrap();
        }
        play.run(10);
        let bytes = bytes_down(&play, player) - before;
        assert_agrees_at_rest(&mut play);
        bytes
    });

    assert!(2 * compact < packed, "{compact} bytes, and {packed} packed");
}

#[test]
fn owners_who_take_each_others_baselines_after_a_loss_agree() {
    let mut play = start(Herd { has_churn: false }, false, 1);
    for _ in 0..1100 {
        play.authority_mut().world_mut().spawn(newborn()).unwrap();
    }
    let players = [40, 40, 40, 70, 70, 70].map(|round_trip| play.join(link(round_trip).loss(0.1)));

    play.run(3 * SECOND);

    assert_agrees_at_rest(&mut play);
    assert!(players.iter().all(|&player| play.owner(player).stats().datagrams_refused == 0));
}

#[test]
fn models_learn_nothing_from_what_an_owner_may_not_see() {
    let sent = |secret_turn: f32| {
        let mut play = start(Herd { has_churn: false }, true, 1);
        for _ in 0..100 {
            let (pose, _) = newborn();
            play.authority_mut().world_mut().spawn((pose, Turn(secret_turn), Hidden)).unwrap();
        }
        let player = play.join(Conditions::default());
        play.run(3 * SECOND);
        bytes_down(&play, player)
    };

    assert_eq!(sent(0.0), sent(0.5));
}
