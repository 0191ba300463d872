//! Valid traffic, damaged in every way: no panic, bounded memory, and a refusal changes nothing.

use revenant_sim::Rng;

use crate::{
    memory::within,
    script::{Line, Outcome, Script, VARIANTS, VERBS, Verb, record},
};

const MEMORY_BYTES_MAX: isize = 8 << 20;
const LARGEST: [u8; 10] = [0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x01];
/// The rest of a long packet is the text of a name or a label.
const PLACES_MAX: usize = 64;

#[derive(Clone, Copy)]
enum End {
    Authority,
    Owner,
}

impl End {
    fn script(self, variant: u8, ticks: u32) -> Script {
        record(variant, ticks)[self as usize].clone()
    }

    fn play(self, script: &Script) -> Outcome {
        within(MEMORY_BYTES_MAX, || match self {
            Self::Authority => script.play_to_authority(true),
            Self::Owner => script.play_to_owner(),
        })
    }
}

/// The packet cut at each byte, with a bit of each flipped, with the largest count in place of
/// each, and with type numbers known and unknown at its head.
fn damaged(bytes: &[u8]) -> Vec<Vec<u8>> {
    let with = |at: usize, part: &[u8]| [&bytes[..at], part, &bytes[at + 1..]].concat();
    let mut all = Vec::new();
    for at in (0..bytes.len()).filter(|at| *at < PLACES_MAX || at % 32 == 0) {
        let flipped = bytes[at] ^ 1 << ((at + bytes.len()) % 8);
        all.extend([bytes[..at].to_vec(), with(at, &[flipped]), with(at, &LARGEST)]);
    }
    for at in 0..bytes.len().min(2) {
        all.extend([0, 1, 13, 14, 0x20, 0xff].map(|number| with(at, &[number])));
    }
    all
}

fn refusals_change_nothing(end: End) {
    let script = end.script(0, 18);
    let ending_with = |position: usize, bytes: &[u8]| {
        let mut lines = script.lines[..position].to_vec();
        lines.extend([Line::new(script.lines[position].verb, bytes), Line::new(Verb::Update, &[])]);
        end.play(&Script { lines, ..script })
    };
    let (mut littered, mut messages_refused) = (Script { lines: Vec::new(), ..script }, 0);
    for (position, line) in script.lines.iter().enumerate() {
        let empty = ending_with(position, &[]);
        for bytes in damaged(&line.bytes) {
            let outcome = ending_with(position, &bytes);
            if outcome.datagrams_refused > 0 || !outcome.reasons.is_empty() {
                assert_eq!(outcome.digest, empty.digest, "line {position} as {bytes:?}");
                match line.verb {
                    Verb::Datagram => littered.lines.push(Line::new(line.verb, &bytes)),
                    _ => messages_refused += 1,
                }
            }
        }
        littered.lines.push(line.clone());
    }

    let (clean, outcome) = (end.play(&script), end.play(&littered));
    let datagrams_refused = (littered.lines.len() - script.lines.len()) as u64;
    assert!(datagrams_refused > 200 && messages_refused > 100);
    assert_eq!(outcome, Outcome { datagrams_refused, ..clean });
}

#[test]
fn a_packet_that_the_authority_refuses_changes_nothing() {
    refusals_change_nothing(End::Authority);
}

#[test]
fn a_packet_that_an_owner_refuses_changes_nothing() {
    refusals_change_nothing(End::Owner);
}

#[test]
fn undamaged_scripts_play_without_a_refusal() {
    for variant in 0..VARIANTS {
        let [up, down] = record(variant, 48);
        for outcome in [up.play_to_authority(false), down.play_to_owner()] {
            let reconnects = variant == VARIANTS - 1;
            assert!(outcome.datagrams_refused == 0 || reconnects, "{variant}: {outcome:?}");
            assert!(outcome.reasons.is_empty() || reconnects, "{variant}: {outcome:?}");
            assert_eq!(outcome.played, variant != 6, "only a spectator fires no shot");
        }
    }
}

fn scramble(lines: &mut Vec<Line>, rng: &mut Rng) {
    let (here, there) = (rng.index(lines.len()), rng.index(lines.len()));
    match rng.below(12) {
        0 => drop(lines.remove(here)),
        1 => lines.swap(here, there),
        2 => lines.insert(there, lines[here].clone()),
        3 => lines.insert(here, Line::new(VERBS[rng.index(VERBS.len())], &[rng.next_u64() as u8])),
        kind => {
            let at = rng.index(lines[here].bytes.len());
            let Some(byte) = lines[here].bytes.get_mut(at) else { return };
            *byte = match kind % 2 {
                0 => *byte ^ 1 << rng.below(8),
                _ => rng.next_u64() as u8,
            };
        }
    }
}

#[test]
fn both_ends_survive_scrambled_matches() {
    for end in [End::Authority, End::Owner] {
        let (mut refusing, mut playing) = (0, 0);
        for variant in 0..VARIANTS {
            let (valid, mut rng) = (end.script(variant, 40), Rng::new(variant.into()));
            for _ in 0..70 {
                let mut script = valid.clone();
                (0..=rng.below(16)).for_each(|_| scramble(&mut script.lines, &mut rng));
                let outcome = end.play(&script);
                refusing += u32::from(outcome.datagrams_refused > 0);
                playing += u32::from(outcome.played);
            }
        }
        assert!(refusing > 100 && playing > 100, "{refusing} refused and {playing} played");
    }
}
