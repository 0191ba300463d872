//! The view clock after a hitch or an outage.

use revenant_sim::Direction;

use crate::{game::*, rig::*};

/// Has `disturb` run for some frames, and asserts that play is normal two seconds later, and that
/// the view reached that by speed.
#[track_caller]
fn assert_recovers(send_rate: u32, frames: u64, disturb: impl Fn(&mut Rig, bool)) {
    let mut rig = Rig::new(send_rate);
    let walker = rig.show((Position(0.0), Speed(0.025)));
    let trail =
        |rig: &Rig| rig.game.authority().present().number() as f64 - rig.owner().view().time();
    let usual = trail(&rig);

    disturb(&mut rig, true);
    rig.game.run(frames);
    disturb(&mut rig, false);
    rig.game.run(10);
    let recovering = rig.follow(110, walker);
    let recovered = trail(&rig);
    let later = rig.follow(400, walker);

    let case = format!("{frames} frames at {send_rate} sends");
    assert!(steps(&recovering).1 <= 0.051, "{case}: {:?}", steps(&recovering));
    assert!((recovered - usual).abs() < 1.0, "{case}: it trails by {recovered}, and not {usual}");
    assert_even(&later, 0.025, 0.06);
}

#[test]
fn play_is_normal_two_seconds_after_the_server_hangs() {
    for send_rate in SEND_RATES {
        for frames in [12, 30, 90] {
            assert_recovers(send_rate, frames, |rig, on| rig.game.freeze_authority(on));
        }
    }
}

#[test]
fn play_is_normal_two_seconds_after_an_outage() {
    for send_rate in SEND_RATES {
        for frames in [12, 40, 150] {
            assert_recovers(send_rate, frames, |rig, on| {
                rig.game.network().drop_datagrams(rig.game.link(rig.player), Direction::Down, on);
            });
        }
    }
}

#[test]
fn the_view_trails_the_newest_snapshot_by_its_interval_and_the_margin() {
    for (send_rate, most) in [(60, 1.0), (20, 3.0), (10, 6.0)] {
        let mut rig = Rig::new(send_rate);
        let mut longest: f64 = 0.0;

        for _ in 0..300 {
            rig.game.tick();
            longest = longest.max(rig.owner().stats().interpolation_frames.into());
        }

        println!("{send_rate} sends: {longest}");
        assert!(longest <= most + 0.01, "at {send_rate} sends it trails by {longest}");
    }
}
