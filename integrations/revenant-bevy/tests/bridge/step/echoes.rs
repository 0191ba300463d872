//! What the systems of a client can do with the entities that it only watches.

use revenant::{Button, EventStatus};
use revenant_bevy::*;

use super::game::*;
use crate::rig::{Health, Position, take};

#[test]
fn a_query_passes_over_an_echo_and_a_deliberate_change_to_one_is_undone() {
    let mut rig = alone(false);
    let balloon = rig.spawn((Position(0.0), Drift(0.25), Health(3)));
    rig.settle();
    let twin = rig.twin(0, balloon).unwrap();
    let id = rig.client(0).entities().id(twin).unwrap();

    rig.client(0).command(Heal(twin.into())).unwrap();
    for _ in 0..60 {
        rig.run(1);
        let client = rig.client(0);
        let view = client.owner().view();
        let drawn = (view.get::<Position>(id), view.get::<Health>(id));
        assert_eq!((rig.seen(0, balloon).copied(), rig.seen(0, balloon).copied()), drawn);
    }

    assert_eq!(rig.seen(0, balloon), Some(&Health(4)));
}

#[test]
fn the_server_sees_a_target_where_the_player_did_and_each_event_is_reported_once() {
    let mut rig = alone(true);
    let balloon = rig.spawn((Position(0.0), Drift(2.0)));
    rig.settle();
    let drawn = rig.seen::<Position>(0, balloon).unwrap().0;

    give(&mut rig, 0, Hands { look: Button::tap(), ..Hands::default() });
    rig.settle();

    let events = take::<GameEvent<Spotted>>(rig.world(0));
    let statuses = Vec::from_iter(events.iter().map(|event| event.report.status));
    assert_eq!(statuses, [EventStatus::Predicted, EventStatus::Confirmed]);
    for event in events {
        assert_eq!(event.source, rig.twin(0, balloon));
        assert!((event.report.event.0 - drawn).abs() <= 0.25, "{event:?}, drawn at {drawn}");
    }
}
