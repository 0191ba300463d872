//! The wire's decoders one at a time, with the packets of recorded matches as their seeds.

use std::cell::RefCell;

use revenant::fuzzing::Decoders;

use crate::{
    limits::{
        game::Skirmish,
        mock::sized,
        script::{VARIANTS, Verb, record},
    },
    succession,
};

const UP: usize = 0;
const DOWN: usize = 1;

thread_local! {
    static DECODERS: RefCell<Decoders> = RefCell::new(Decoders::new(Skirmish));
}

pub(crate) fn snapshot(bytes: &[u8]) {
    DECODERS.with_borrow_mut(|decoders| decoders.snapshot(bytes).ok());
}

pub(crate) fn report(bytes: &[u8]) {
    DECODERS.with_borrow(|decoders| decoders.report(bytes).ok());
}

pub(crate) fn group(bytes: &[u8]) {
    DECODERS.with_borrow(|decoders| decoders.group(bytes).ok());
}

pub(crate) fn message(bytes: &[u8]) {
    DECODERS.with_borrow_mut(|decoders| decoders.message(bytes).ok());
}

fn packets(direction: usize, verb: Verb) -> Vec<Vec<u8>> {
    let lines = (0..VARIANTS).flat_map(|variant| record(variant, 36)[direction].lines.clone());
    lines.filter(|line| line.verb == verb).map(|line| line.bytes).collect()
}

pub(crate) fn snapshots() -> Vec<Vec<u8>> {
    packets(DOWN, Verb::Datagram)
}

pub(crate) fn reports() -> Vec<Vec<u8>> {
    packets(UP, Verb::Datagram)
}

pub(crate) fn groups() -> Vec<Vec<u8>> {
    let mut decoders = Decoders::new(Skirmish);
    let group_in = |datagram: &Vec<u8>| Some(decoders.snapshot(datagram).ok()??.to_vec());
    snapshots().iter().filter_map(group_in).collect()
}

pub(crate) fn messages() -> Vec<Vec<u8>> {
    [packets(UP, Verb::Message), packets(DOWN, Verb::Message), succession::messages()].concat()
}

pub(crate) fn streams() -> Vec<Vec<u8>> {
    vec![[vec![2], sized(b"one"), sized(&[7; 200])].concat(), b"\0#9 you were idle".to_vec()]
}

pub(crate) fn edited_values() -> Vec<Vec<u8>> {
    vec![vec![1, 9, 0, 20], b"A new value, with some bytes that come again.".to_vec()]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A search from seeds that fail at their first bytes would never get far.
    #[test]
    fn most_seeds_are_read_to_their_end() {
        let mut decoders = Decoders::new(Skirmish);
        let most = |seeds: Vec<Vec<u8>>, reads: &mut dyn FnMut(&[u8]) -> bool| {
            seeds.iter().filter(|seed| reads(seed)).count() * 3 > seeds.len() * 2
        };

        assert!(most(snapshots(), &mut |seed| decoders.snapshot(seed).is_ok()));
        assert!(most(reports(), &mut |seed| decoders.report(seed).is_ok()));
        assert!(most(groups(), &mut |seed| decoders.group(seed).is_ok()));
        assert!(most(messages(), &mut |seed| decoders.message(seed).is_ok()));
    }
}
