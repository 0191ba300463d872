//! Inputs on a screen whose rate is not the match's.

use revenant::*;

use crate::{game::*, rig::*};

#[test]
fn mouse_movement_adds_up_to_the_same_turn_at_any_screen_rate() {
    for screen_rate in [30, 60, 144, 240] {
        let mut rig = Rig::with(Settings::default(), at_100_ms(), screen_rate);
        let pilot = ControlledBy(rig.game.id(rig.player));
        let ship = rig.show((Gauge(0.0), pilot));

        // Each move is less than the field's precision, and some pictures have a press too.
        for picture in 0..1000 {
            let fire = Button::new(false, picture % 7 == 0);
            rig.game.set_input(rig.player, Controls { fire, shot: 0, turn: 0.004 });
            rig.game.tick();
        }
        rig.game.run(100);

        let turned = rig.game.authority().world().get::<Gauge>(ship).unwrap().0;
        assert!((turned - 4.0).abs() <= 0.011, "at {screen_rate} Hz it turned by {turned}");
        assert_eq!(rig.owner().stats().corrections, 0);
    }
}
