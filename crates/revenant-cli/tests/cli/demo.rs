use crate::harness::{number, run};

#[test]
fn a_round_over_quic_ends_in_agreement() {
    let report = run(&["demo", "--bots", "3", "--seconds", "4", "--json"]).json(0);

    assert_eq!((&report["agree"], &report["owners"]), (&true.into(), &3.into()));
    assert!(number(&report, "frames") >= 240.0);
    for key in ["compared", "spawns", "predicted_spawns_kept", "bytes_per_owner_second"] {
        assert!(number(&report, key) > 0.0, "{key} in {report}");
    }
    for key in ["despawns", "authority_rollbacks", "revived", "slots_reused", "corrections"] {
        assert!(report[key].is_u64(), "{key} in {report}");
    }
    assert!(number(&report, "predicted_spawns") >= number(&report, "predicted_spawns_kept"));
    assert!(number(&report, "snapshot_age_ms_p99") >= 50.0, "the relay delays every packet");
    assert!((50.0..=100.0).contains(&number(&report, "inputs_counted_percent")), "{report}");
}

#[test]
fn most_inputs_count_at_the_longest_round_trip() {
    let far = ["demo", "--bots", "1", "--seconds", "15", "--rtt", "2000", "--loss", "0", "--json"];

    let report = run(&far).json(0);

    assert!(number(&report, "inputs_counted_percent") >= 50.0, "{report}");
}

#[test]
fn bots_that_never_connect_do_not_count_as_agreeing() {
    let ended = run(&["demo", "--bots", "1", "--seconds", "1", "--loss", "100", "--json"]);

    assert_eq!(ended.json(1)["agree"], false);
    assert_eq!(ended.json(1).get("inputs_counted_percent"), Some(&serde_json::Value::Null));
    assert!(ended.stderr.contains("no server answered"), "{ended:?}");
}

#[cfg(unix)]
#[test]
fn with_no_command_the_demo_plays_and_ctrl_c_ends_it_with_its_table() {
    let mut demo = crate::harness::start(&[]);
    demo.line_with("8 bots play for 10 s");

    let ended = demo.interrupt();

    assert_eq!(ended.code, Some(0), "{ended:?}");
    let first_row: Vec<&str> = ended.stdout.lines().next().unwrap().split_whitespace().collect();
    assert_eq!(first_row, ["Every", "world", "agrees", "yes"]);
}
