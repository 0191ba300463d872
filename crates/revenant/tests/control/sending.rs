//! What a call accepts, the other end accepts. What does not fit is an error at the call.

use revenant::{Delivery, Error, Settings};

use crate::{game::Letter, pair::Pair, rig::link};

#[test]
fn an_owner_that_sends_all_it_may_outlasts_a_hang_of_the_server() {
    for (bytes, delivery) in
        [(60_000, Delivery::Reliable), (0, Delivery::Reliable), (800, Delivery::Unreliable)]
    {
        let mut pair = Pair::new(Settings::default(), link(60).stream_room(64 << 20));
        let (letter, mut accepted) = (Letter(vec![0; bytes]), 0);

        for tick in 0..720 {
            pair.hangs = (120..600).contains(&tick);
            while accepted < 200 + tick * 60 && pair.owner.send(&letter, delivery).is_ok() {
                accepted += 1;
            }
            pair.run(1);
        }

        assert_eq!(pair.causes, [], "{bytes} bytes, {delivery:?}");
        assert!(pair.letters_up * (bytes + 128) > 2 << 20, "{} have arrived", pair.letters_up);
    }
}

#[test]
fn the_broadcast_that_does_not_fit_is_an_error_and_the_others_arrive() {
    let mut pair = Pair::new(Settings::default(), link(60));
    let letter = Letter(vec![0; 1_000_000]);

    let results = [(); 18].map(|()| pair.authority.broadcast(&letter, Delivery::Reliable));
    pair.run(1200);

    assert!(results[..16].iter().all(Result::is_ok));
    for result in &results[16..] {
        assert!(matches!(result, Err(Error::OwnerBacklog { owner, .. }) if *owner == pair.id()));
    }
    assert_eq!(pair.letters_down, 16);
    pair.assert_healthy();
    assert_eq!(pair.authority.broadcast(&letter, Delivery::Reliable), Ok(()));
}
