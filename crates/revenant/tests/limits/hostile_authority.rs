//! What an Authority can make an Owner hold has a bound too.

use revenant::{Error, Layout, OwnerSettings, Settings, Status};

use crate::{
    forge::{SESSION, SHOT, assert_plays_on},
    game::Shot,
    memory::{growth, within},
    mock::{Packet, Peer, Rig, TICK, sized, varints},
    script::{Line, Verb, record},
};

/// An Owner that has joined a real Authority, and from here on hears only the test.
struct Victim {
    peer: Peer,
    now: std::time::Duration,
}

/// Later than any snapshot and frame of the joining.
const LATER: u64 = 1000;

impl Victim {
    fn new(settings: Settings, owner_settings: OwnerSettings) -> Self {
        let mut rig = Rig::new(settings);
        rig.join(owner_settings);
        Self { peer: rig.peers.remove(0), now: rig.now }
    }

    fn hear(&mut self, messages: &[Vec<u8>]) {
        for message in messages {
            self.peer.mock.deliver(self.peer.link, Packet::Stream(sized(message)));
        }
        self.now += TICK;
        self.peer.update(self.now);
        self.peer.mock.sent.clear();
    }

    fn hear_in_chunks(&mut self, message: &[u8]) {
        let chunks = message.chunks(1 << 20).map(|chunk| [&[11, 0], chunk].concat());
        self.hear(&chunks.chain([vec![11, 1]]).collect::<Vec<_>>());
    }

    /// Hears a reliable group, whole and in order.
    fn hear_group(&mut self, group: &[u8]) {
        const PART_BYTES: usize = 1024;
        for (place, part) in (0..).zip(group.chunks(PART_BYTES)) {
            let head = [vec![SESSION, 8], varints(&[LATER + place]), vec![200, 0, 200, 0]];
            let fragment = [(part.len() as u64) << 2 | 3, 0, group.len() as u64, place * 8];
            let datagram = [&head.concat(), &varints(&fragment), part].concat();
            self.peer.mock.deliver(self.peer.link, Packet::Datagram(datagram));
        }
        self.hear(&[]);
    }

    #[track_caller]
    fn assert_left(&self, words: &str) {
        let errors = &self.peer.errors;
        assert!(matches!(&errors[..], [Error::Disconnected(r)] if r.contains(words)), "{errors:?}");
    }
}

/// Spawns 64 entities with no components, in the slots and at the indexes from `first`.
fn spawn(first: u64, predicted: bool) -> Vec<u8> {
    let head = varints(&[4, LATER << 1 | u64::from(predicted), 0]);
    [head, vec![0x7f], varints(&[first, first << 2]), vec![4; 63]].concat()
}

fn destroy(first: u32) -> Vec<u8> {
    let handles = (first..first + 64).flat_map(u32::to_le_bytes).collect();
    [varints(&[7, LATER, 0, 0]), handles].concat()
}

#[test]
fn an_owner_takes_no_more_entities_than_its_setting_allows() {
    let mut victim = Victim::new(Settings::default(), OwnerSettings::default().entities_max(100));
    victim.hear(&[spawn(10_000, false)]);
    assert_eq!(victim.peer.errors, []);

    victim.hear(&[spawn(20_000, false)]);

    victim.assert_left("entities_max");
}

#[test]
fn predicted_spawns_that_no_group_answers_do_not_pile_up() {
    let mut victim = Victim::new(Settings::default(), OwnerSettings::default().entities_max(100));

    let grown = growth(|| {
        (0..2000).for_each(|_| victim.hear(&[spawn(10_000, true), destroy(10_000)]));
    });

    assert!(grown < 256 << 10, "{grown} bytes");
}

#[test]
fn events_for_a_far_future_do_not_pile_up() {
    let mut victim = Victim::new(Settings::default(), OwnerSettings::default());
    let shot = sized(&sized("x".repeat(1_000_000).as_bytes()));
    let mut reported = 0;

    within(32 << 20, || {
        for ordinal in 0..60 {
            victim
                .hear(&[[varints(&[9, 1 << 40, 0, ordinal, SHOT.into()]), shot.clone()].concat()]);
            reported += victim.peer.owner.events::<Shot>().count();
        }
    });

    assert_eq!((reported, &victim.peer.errors[..]), (60 - 16, &[][..]));
}

#[test]
fn a_message_over_the_limit_ends_the_link_whole_or_in_chunks() {
    let [mut whole, mut chunked] =
        [(); 2].map(|()| Victim::new(Settings::default(), OwnerSettings::default()));

    whole.peer.mock.deliver(whole.peer.link, Packet::Stream(varints(&[(2 << 20) + 1])));
    whole.hear(&[]);
    chunked.hear_in_chunks(&vec![0; (16 << 20) + 1]);

    whole.assert_left("over the limit");
    chunked.assert_left("over the limit");
}

#[test]
fn a_group_is_bounded_in_each_of_its_parts() {
    const FIRST: u32 = 1 << 24;
    // With no base, an input and new ids, and no records unless `rest` has some.
    let group = |input: usize, resting: u64, rest: &[u8]| {
        let ids = varints(&[FIRST.into(), resting, resting]);
        let mut entries = varints(&[0, 0, 0]).repeat(resting as usize);
        if resting > 0 {
            entries.splice(1..2, varints(&[u64::from(FIRST) << 1]));
        }
        [&[0b1100, 0, 30], &sized(&vec![0; input])[..], &ids, &entries, rest].concat()
    };
    let victim = || {
        let layout = Layout::default().seat_ids(FIRST, 1 << 19).seats(2);
        Victim::new(Settings::default().layout(layout), OwnerSettings::default())
    };
    let mut within_limits = victim();
    let horizon = within_limits.peer.owner.horizon();
    within_limits.hear_group(&group(256, 1 << 19, &[]));
    assert_eq!(within_limits.peer.errors, []);
    assert!(within_limits.peer.owner.horizon() > horizon);

    let first_record = [varints(&[1 << 20 | 2]), vec![2, 0, 0, 0, 0, 0]].concat();
    let empty_records = group(0, 0, &[first_record, [6, 0, 0].repeat(1 << 20)].concat());
    for (message, words) in [
        (group(257, 0, &[]), "invalid group"),
        (group(0, (1 << 19) + 1, &[]), "invalid group"),
        (empty_records, "invalid group, which is over the limit"),
    ] {
        let mut victim = victim();
        within(96 << 20, || victim.hear_group(&message));
        victim.assert_left(words);
    }
}

#[test]
fn a_refused_group_does_not_shut_out_the_groups_after_it() {
    let [_, clean] = record(0, 30);
    let mut script = clean.clone();
    let position = script.lines.iter().position(|line| line.verb == Verb::Datagram).unwrap();

    // Whole groups of one byte, for the four snapshots from number 200.
    for snapshot in 200..204 {
        let datagram = [SESSION, 8, snapshot - 100, snapshot, 0, 0, 0, 1 << 2, 0xff];
        script.lines.insert(position, Line::new(Verb::Datagram, &datagram));
    }

    let outcome = script.play_to_owner();
    assert_eq!((outcome.datagrams_refused, outcome.digest), (4, clean.play_to_owner().digest));
}

#[test]
fn a_group_with_a_bad_record_is_counted_and_confirms_nothing() {
    let mut victim = Victim::new(Settings::default(), OwnerSettings::default());
    let horizon = victim.peer.owner.horizon();

    let group = [0, 0, 30, 0xff];
    let datagram = [&[SESSION, 8, 100, 200, 0, 200, 0, 4 << 2][..], &group].concat();
    victim.peer.mock.deliver(victim.peer.link, Packet::Datagram(datagram));
    victim.hear(&[]);

    let owner = &victim.peer.owner;
    assert_eq!((owner.stats().groups_refused, owner.horizon()), (1, horizon));
    assert_eq!(victim.peer.errors, []);
}

#[test]
fn a_refused_welcome_leaves_an_owner_fit_to_join_another_match() {
    let clashing = Layout::default().local(1 << 26..=1 << 27).seat_ids(1 << 28, 16);
    let mut rig = Rig::new(Settings::default().layout(clashing));
    rig.add(OwnerSettings::default());
    rig.peers[0].owner.world_mut().new_range(1 << 28..1 << 29).unwrap();
    rig.run(5);
    let mut peer = rig.peers.remove(0);
    assert!(peer.errors.remove(0).to_string().contains("ids do not fit"));

    let mut other = Rig::new(Settings::default());
    other.now = rig.now;
    peer.link = other.open();
    peer.mock.deliver(peer.link, Packet::Opened);
    other.peers.push(peer);

    assert_plays_on(&mut other);
    assert!(other.peers[0].owner.world_mut().spawn_local(()).is_ok());
}

#[test]
fn a_welcome_cannot_ask_for_more_prediction_than_the_settings_allow() {
    let limit = std::time::Duration::from_secs(10);
    let settings = Settings::default().frame_rate(1000).prediction_limit(limit);
    let mut rig = Rig::new(settings);
    rig.add(OwnerSettings::default());
    rig.run(2);
    assert_ne!(rig.peers[0].owner.status(), Status::Disconnected);
    let Packet::Stream(mut stream) = rig.down[0].1.clone() else { panic!("{:?}", rig.down) };
    let at = stream.windows(3).position(|bytes| bytes == varints(&[1, 10_000])).unwrap();
    stream[at + 1] += 1;

    let mut victim = Victim { peer: Peer::new(OwnerSettings::default(), 1), now: TICK };
    victim.peer.mock.deliver(1, Packet::Stream(stream));
    victim.hear(&[]);

    victim.assert_left("number of frames");
}
