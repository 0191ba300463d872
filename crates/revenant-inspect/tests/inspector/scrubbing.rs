//! A recording on the page.

use std::{
    io::{self, Read},
    thread,
    time::Duration,
};

use revenant::{Authority, Replay, Settings, transport::Offline};
use revenant_inspect::{Inspector, Scrubber};
use serde_json::{Value, json};

use crate::rig::{Diving, look};

/// It has no keyframes, so a step back starts again from the first frame.
fn scrubber(frames: u64) -> Scrubber<Diving> {
    let (mut reader, writer) = io::pipe().unwrap();
    let recorder = thread::spawn(move || {
        let settings = Settings::default().keyframe_interval(None);
        let mut authority = Authority::new(Diving, settings).unwrap();
        authority.record(writer).unwrap();
        while authority.horizon().number() < frames {
            authority.update(authority.next_frame_at(), &mut Offline).unwrap();
        }
        authority.finish_recording().unwrap();
    });
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    recorder.join().unwrap();
    let mut replay = Replay::new(Diving, bytes).unwrap();
    replay.verify().unwrap();
    Inspector::builder().scrub(replay).unwrap()
}

fn ask(scrubber: &mut Scrubber<Diving>, question: &Value) -> Value {
    look(&scrubber.url(), question, || scrubber.update(Duration::ZERO).unwrap())
}

#[test]
fn two_presses_of_back_go_two_frames_and_no_frame_on_the_way_is_offered_as_the_result() {
    let mut scrubber = scrubber(50_000);
    ask(&mut scrubber, &json!({"set": {"Frame": 49_000}}));
    while ask(&mut scrubber, &json!({}))["present"] != 49_000 {}

    ask(&mut scrubber, &json!({"pressed": ["Back", "Back"]}));

    loop {
        let answer = ask(&mut scrubber, &json!({}));
        if answer["seeking"].is_null() {
            assert_eq!(answer["present"], 48_998);
            break;
        }
        assert_eq!(answer["seeking"], 48_998);
    }
}

#[test]
fn a_page_can_tell_one_recording_from_the_next() {
    let [mut first, mut second] = [10, 20].map(scrubber);

    let run = ask(&mut first, &json!({}))["run"].take();

    assert_eq!(ask(&mut first, &json!({}))["run"], run);
    assert_ne!(ask(&mut second, &json!({}))["run"], run);
}
