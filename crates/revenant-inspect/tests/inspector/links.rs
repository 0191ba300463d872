//! What the page is told of links, bytes and the standby.

use revenant::{OwnerSettings, Settings, Trouble};
use revenant_inspect::Inspector;
use revenant_sim::{Cluster, Conditions, Direction, Server};
use serde_json::json;

use crate::rig::{Controls, Diving, Rig, look};

#[test]
fn a_link_that_loses_its_inputs_shows_the_trouble_and_the_counts_from_both_ends() {
    let mut rig = Rig::new();
    rig.run(60);
    let before = rig.look(&json!({}))["traffic"]["owners"][0].take();

    rig.game.network().drop_datagrams(rig.game.link(rig.player), Direction::Up, true);
    rig.run(120);

    let link = rig.look(&json!({}))["traffic"]["owners"][0].take();
    let stats = rig.game.authority().owner_stats(rig.game.id(rig.player)).unwrap();
    let own_health = rig.game.owner(rig.player).health().unwrap();
    assert_eq!(
        [&before["health"]["is_unstable"], &before["own_health"]["is_unstable"]],
        [false; 2]
    );
    assert_eq!(link["health"]["trouble"], Trouble::Silent.to_string());
    assert_eq!(link["own_health"]["trouble"], own_health.trouble.unwrap().to_string());
    assert!(stats.inputs_missed > 0);
    assert_eq!(
        [&link["inputs_missed"], &link["inputs_late"], &link["inputs_refused"]],
        [stats.inputs_missed, stats.inputs_late, stats.inputs_refused]
    );
}

#[test]
fn an_owner_without_a_connection_is_listed_as_away() {
    let mut rig = Rig::new();

    rig.game.network().cut(rig.game.link(rig.player));
    rig.run(10);

    assert_eq!(rig.look(&json!({}))["traffic"]["away"], json!(["Diver"]));
}

#[test]
fn the_bytes_of_predicted_state_are_counted_by_component() {
    let mut rig = Rig::new();
    rig.game.set_input(rig.player, Controls { surface: true });
    rig.run(60);

    let answer = rig.look(&json!({}));

    let counts = answer["traffic"]["predicted_components"].as_array().unwrap();
    let position = counts.iter().find(|count| count[0] == "Position").unwrap();
    assert!(position[1].as_u64().unwrap() > 0, "{position}");
}

#[test]
fn a_standby_is_shown_until_it_takes_over_with_a_higher_term() {
    let mut cluster = Cluster::new(Diving, Settings::default(), 1);
    let player = cluster.add_player(Diving, OwnerSettings::default(), Conditions::default());
    let standby = cluster.add_standby(Diving, Conditions::default());
    cluster.run_until(300, |cluster| cluster.is_ready(standby)).unwrap();
    cluster.run(60).unwrap();
    let succession = |cluster: &mut Cluster<Diving>, server: Server| {
        let mut page = Inspector::builder().attach(cluster.authority_mut(server).unwrap()).unwrap();
        let url = page.url();
        let serve = || page.serve(cluster.authority(server).unwrap(), Some(cluster.owner(player)));
        look(&url, &json!({}), serve)["succession"].take()
    };

    let before = succession(&mut cluster, Server::FIRST);
    cluster.kill(Server::FIRST);
    cluster.run_until(600, |cluster| cluster.leader() == Some(standby)).unwrap();
    let after = succession(&mut cluster, standby);

    assert_eq!([&before["standing"], &after["standing"]], ["serving"; 2]);
    assert_eq!([&before["term"], &after["term"]], [0, 1]);
    assert_eq!(before["standby"]["is_ready"], true);
    assert_eq!(before["owner_standby_address"], before["standby"]["address"]);
    assert!(after["standby"].is_null());
}
