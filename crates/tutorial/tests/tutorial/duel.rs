use std::time::Duration;

use revenant::{Button, Settings};
use revenant_sim::{Conditions, Match};
use tutorial::{Bullet, Controls, Duel, Wounds};

#[test]
fn a_bullet_shows_at_once_keeps_its_id_and_hits() {
    let mut game = Match::new(Duel, Settings::default().check_determinism(true), 7);
    let link = Conditions::default().rtt(Duration::from_millis(150)).loss(0.05);
    let (shooter, target) = (game.join(link), game.join(link));

    game.set_input(shooter, Controls { fire: Button::tap(), ..Controls::default() });
    game.run(2);
    let (bullet, _) = game.owner(shooter).world().read::<&Bullet>().next().unwrap();
    assert!(!game.authority().world().is_alive(bullet));

    assert!(game.run_until(60, |game| game.owner(target).world().has::<Bullet>(bullet)));
    game.run(120);
    let wounds = game.owner(target).world().read::<&Wounds>().map(|(_, wounds)| wounds.0);
    assert_eq!(wounds.collect::<Vec<_>>(), [0, 1]);
    assert_eq!(game.disagreement(), None);
}

#[test]
fn a_square_goes_with_its_player() {
    let mut game = Match::new(Duel, Settings::default(), 7);
    let [stays, goes] = [(); 2].map(|()| game.join(Conditions::default()));
    game.leave(goes);
    game.run(30);
    assert_eq!(game.owner(stays).world().read::<&Wounds>().count(), 1);
}
