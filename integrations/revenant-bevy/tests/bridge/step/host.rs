//! A player who hosts in its own app.

use revenant::{Button, OwnerSettings, Settings, transport::Memory};
use revenant_bevy::{step::Hosted, *};

use super::game::*;
use crate::rig::app;

#[test]
fn a_host_plays_in_one_app_with_no_correction() {
    let mut host = app(MirrorPlugin::<Range>::default(), rules);
    let game = Range::new(host.world());
    let link =
        Hosted::start(host.world_mut(), rules, game.clone(), Settings::default(), Memory::new())
            .unwrap();
    host.insert_resource(Client::new(host.world(), game, OwnerSettings::default(), link).unwrap());

    for tick in 0..120 {
        let hands = Hands { walk: 3, fire: Button::new(false, tick == 100), ..Hands::default() };
        host.world_mut().resource_mut::<Client<Range>>().set_input(if tick < 60 {
            Hands::default()
        } else {
            hands
        });
        host.update();
    }

    let served = host.world().non_send::<Hosted>().world().resource::<Score>();
    assert_eq!([served, host.world().resource()], [&Score(2); 2]);
    assert_eq!(all::<Bullet>(host.world_mut()).len(), 2);
    assert_eq!(host.world().resource::<Client<Range>>().owner().stats().corrections, 0);
}
