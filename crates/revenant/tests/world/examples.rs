//! The examples narrate what real worlds do, so their words are checked here.

#[path = "../../examples/despawn.rs"]
mod despawn;
#[path = "../../examples/ids.rs"]
mod ids;

/// Checks that a scene is a title and then one line for each of `expected`, which it contains.
#[track_caller]
fn assert_scene(story: &str, title: &str, expected: &[&str]) {
    let scene = story.split("\n\n").find(|scene| scene.starts_with(title)).expect(story);
    assert_eq!(scene.lines().count(), 1 + expected.len(), "{scene}");
    for (line, expected) in scene.lines().skip(1).zip(expected) {
        assert!(line.contains(expected), "`{expected}` is not in `{line}` of:\n{scene}");
    }
}

#[test]
fn ids_shows_a_collision_its_cure_and_a_version_clash() {
    let mut story = String::new();
    ids::narrate(&mut story).unwrap();

    let merged = r#"has #1024v0 {"Ship":{"name":"Heron"},"Spark""#;
    let off = ["spark: #1024v0", "ship: #1024v0", "AlreadyAlive", merged, "collision: #1024v0"];
    assert_scene(&story, "Ranges off", &off);
    let heron = r#"has #5000v0 {"Ship":{"name":"Heron"}}"#;
    let spark = r#"has #100000v0 {"Spark""#;
    let on = ["spark: #100000v0", "ship: #5000v0", "Created", heron, spark, "no collision"];
    assert_scene(&story, "Ranges on", &on);
    let lost = [
        "(#5000v0) says Created",
        heron,
        "despawns #5000v0 and spawns #5000v1",
        "refused: cannot make #5000v1 alive: #5000v0 holds its index",
        "despawns the stale #5000v0",
        "(#5000v1) says Created",
        r#"has #5000v1 {"Ship":{"name":"Petrel"}}"#,
    ];
    assert_scene(&story, "A lost despawn", &lost);
    let error = "the Authority sent #4194305v0, but the local entity #4194305v0 has that index";
    let managed = ["Authority", "Local", "takes", error, "despawns", "Heron", "Petrel", "Spark"];
    assert_scene(&story, "In a match", &managed);
}

#[test]
fn despawn_shows_the_four_phases_and_a_revival() {
    let mut story = String::new();
    despawn::narrate(&mut story).unwrap();

    let alive = "is alive and has slot 0; the spectator sees it";
    let stands = [
        alive,
        "frame 300, horizon 298: phase 0",
        "phase 1, commit: the horizon has passed frame 300",
        "phase 2",
        "phase 3",
        "Vanished(#4194304v0, Despawned)",
        "Released(#4194304v0)",
        "is dead and has no slot; the spectator does not see it",
    ];
    assert_scene(&story, "A death that stands", &stands);
    let undone = [alive, "frame 400, horizon 398: phase 0", "back to frame 398", "revived", alive];
    assert_scene(&story, "A death that is undone", &undone);
}

#[test]
fn both_run_as_programs() {
    ids::main().and_then(|()| despawn::main()).unwrap();
}
