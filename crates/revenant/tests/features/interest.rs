//! The grid in three dimensions, over several types, and from several places.

use revenant::{Authority, ControlledBy, Entity, Error, Grid, OwnedBy, Settings, Viewpoint};
use revenant_sim::{Match, Player, Rng};

use crate::game::*;

fn in_space(grid: Grid) -> (Play, Player) {
    let mut play = Match::new(Depot, Settings::default().grid(grid), 1);
    let player = play.join(link(20));
    (play, player)
}

fn grid() -> Grid {
    Grid::new_3d(10.0, |position: &Position| position.0).and(|site: &Site| site.0).hysteresis(0.0)
}

fn in_view(play: &mut Play, player: Player) -> Vec<Entity> {
    play.run(10);
    play.owner(player).world().entities().collect()
}

#[test]
fn an_owner_sees_exactly_what_is_in_the_ball_around_any_of_its_viewpoints() {
    let (mut play, player) = in_space(grid());
    let id = play.id(player);
    let mut rng = Rng::new(3);
    let mut point = || [(); 3].map(|()| rng.below(5000) as f32 / 100.0 - 25.0);
    let entities = world(&mut play).spawn_batch([(); 400]).unwrap();
    for count in [1, 3, 8, 0, 2] {
        let viewpoints = Vec::from_iter((0..count).map(|_| point()));
        let places = Vec::from_iter(entities.iter().map(|_| point()));
        for (number, (&entity, &place)) in entities.iter().zip(&places).enumerate() {
            world(&mut play).remove_bundle::<(Position, Site)>(entity);
            match (number + count) % 3 {
                0 => world(&mut play).insert(entity, Position(place)),
                1 => world(&mut play).insert(entity, Site(place)),
                _ => world(&mut play).insert(entity, (Position(place), Site([0.0; 3]))),
            }
            .unwrap();
        }
        let given = Vec::from_iter(viewpoints.iter().copied().map(Viewpoint::Point3));
        play.authority_mut().set_viewpoints(id, &given).unwrap();

        let squared =
            |a: [f32; 3], b: [f32; 3]| (0..3).map(|axis| (a[axis] - b[axis]).powi(2)).sum::<f32>();
        let is_near =
            |place: [f32; 3]| viewpoints.iter().any(|&from| squared(from, place) <= 100.0);
        let near = entities.iter().zip(&places).filter(|(_, place)| is_near(**place));
        let expected = Vec::from_iter(near.map(|(&entity, _)| entity));
        assert_eq!(expected.is_empty(), count == 0);
        assert_eq!(in_view(&mut play, player), expected);
    }
}

#[test]
fn a_split_screen_looks_from_each_entity_that_it_controls() {
    let (mut play, player) = in_space(grid());
    let id = play.id(player);
    let heroes =
        [0.0, 100.0].map(|z| spawn(&mut play, (Position([0.0, 0.0, z]), ControlledBy(id))));
    let trees = [5.0, 50.0, 105.0].map(|z| spawn(&mut play, Site([0.0, 0.0, z])));
    assert_eq!(in_view(&mut play, player), [heroes[0], heroes[1], trees[0]]);

    play.authority_mut().set_viewpoint(id, Viewpoint::AllControlled).unwrap();

    assert_eq!(in_view(&mut play, player), [heroes[0], heroes[1], trees[0], trees[2]]);
}

#[test]
fn a_half_of_a_split_screen_looks_from_where_its_hero_died_until_the_next_is_born() {
    let (mut play, player) = in_space(grid());
    let id = play.id(player);
    let trees = [5.0, 105.0, 205.0, 305.0].map(|z| spawn(&mut play, Site([0.0, 0.0, z])));
    let hero = |z: f32| (Position([0.0, 0.0, z]), ControlledBy(id));
    let [first, _] = [0.0, 100.0].map(|z| spawn(&mut play, hero(z)));
    let base = spawn(&mut play, Site([0.0, 0.0, 200.0]));
    let viewpoints = [Viewpoint::AllControlled, Viewpoint::Entity(base)];
    play.authority_mut().set_viewpoints(id, &viewpoints).unwrap();
    let trees_in_view = |play: &mut Play| {
        let seen = in_view(play, player);
        trees.map(|tree| seen.contains(&tree))
    };
    assert_eq!(trees_in_view(&mut play), [true, true, true, false]);

    for dead in [base, first] {
        world(&mut play).despawn(dead);
        assert_eq!(trees_in_view(&mut play), [true, true, true, false]);
    }
    spawn(&mut play, hero(300.0));

    assert_eq!(trees_in_view(&mut play), [false, true, true, true]);
}

#[test]
fn an_owner_who_controls_nothing_looks_from_what_it_owns() {
    let (mut play, player) = in_space(grid());
    let owned = OwnedBy(play.id(player));
    let hero = spawn(&mut play, (Position([50.0; 3]), owned));
    let tree = spawn(&mut play, Site([51.0; 3]));

    assert_eq!(in_view(&mut play, player), [hero, tree]);
}

#[test]
fn mixed_axes_too_many_viewpoints_and_a_point_that_is_not_finite_are_refused() {
    let mixed =
        Grid::new(10.0, |site: &Site| [site.0[0], site.0[1]]).and(|position: &Position| position.0);
    let refused = Authority::new(Depot, Settings::default().grid(mixed));
    assert!(matches!(refused, Err(Error::Setting { name: "grid", .. })));

    let (mut play, player) = in_space(grid());
    let id = play.id(player);
    assert!(play.authority_mut().set_viewpoints(id, &[Viewpoint::Controlled; 9]).is_err());
    assert!(
        play.authority_mut().set_viewpoint(id, Viewpoint::Point3([0.0, 0.0, f32::NAN])).is_err()
    );
}
