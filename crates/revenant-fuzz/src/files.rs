//! The readers that are not part of a match: values, recordings, and what a transport parses.

use std::{
    collections::BTreeMap,
    io,
    sync::{Arc, Mutex},
};

use revenant::{Net, OwnerSettings, Replay, Settings};

use crate::limits::{
    game::{Controls, Label, Position, Scrap, Skirmish},
    mock::{Rig, messages_in, sized},
    specimen::{Form, Specimen},
};

/// The kinds of field that need a feature.
#[derive(Net, Clone, Default)]
struct Foreign {
    #[net(precision = 0.01)]
    position: glam::Vec3,
    #[net(bits = 10)]
    rotation: glam::Quat,
    whole: (glam::IVec2, glam::UVec4, glam::Quat),
    #[net(serde)]
    opaque: Opaque,
}

#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
struct Opaque(BTreeMap<String, Option<Opaque>>, Vec<()>, (char, i128));

const VALUE_READERS: [fn(&[u8]); 6] = [
    |bytes| _ = Form::Exact.check::<Specimen>(bytes),
    |bytes| _ = Form::Declared.check::<Specimen>(bytes),
    |bytes| _ = Form::Json.check::<Specimen>(bytes),
    |bytes| _ = Form::Exact.check::<Foreign>(bytes),
    |bytes| _ = Form::Declared.check::<Foreign>(bytes),
    |bytes| _ = Form::Json.check::<Foreign>(bytes),
];
const RECORDING_READERS: [fn(&[u8]); 2] = [replay, |bytes| replay(&seal(bytes))];

/// Gives all but the first byte to the reader that it chooses.
fn choose(readers: &[fn(&[u8])], bytes: &[u8]) {
    if let Some((&selector, rest)) = bytes.split_first() {
        readers[usize::from(selector) % readers.len()](rest);
    }
}

/// Puts each reader's number before its inputs.
fn numbered<const READERS: usize>(by_reader: [Vec<Vec<u8>>; READERS]) -> Vec<Vec<u8>> {
    let numbered = (0..).zip(by_reader).flat_map(|(selector, inputs)| {
        inputs.into_iter().map(move |input| [vec![selector], input].concat())
    });
    numbered.collect()
}

pub(crate) fn value(bytes: &[u8]) {
    choose(&VALUE_READERS, bytes);
}

pub(crate) fn recording(bytes: &[u8]) {
    choose(&RECORDING_READERS, bytes);
}

fn replay(bytes: &[u8]) {
    if let Ok(mut replay) = Replay::new(Skirmish, bytes) {
        let frames = replay.frames();
        _ = replay.verify();
        _ = replay.seek(frames.start + frames.end.since(frames.start) / 2);
        replay.world().entities().for_each(|entity| drop(replay.world().to_json(entity)));
    }
}

/// The signature and the version.
const RECORDING_START: &[u8] = b"RVNTREC\n\x02\0\0\0";

/// Makes a recording of records that lie behind their lengths. No search would get past the
/// integrity checks, and whoever forges a file can compute them.
fn seal(records: &[u8]) -> Vec<u8> {
    let (mut file, mut crc) = (RECORDING_START.to_vec(), crc32fast::Hasher::new());
    for body in messages_in(records) {
        crc.update(body);
        let [length, check] = [body.len() as u32, crc.clone().finalize()];
        file.extend([&length.to_le_bytes(), &(!length).to_le_bytes(), body].concat());
        file.extend(check.to_le_bytes());
    }
    file
}

fn unseal(file: &[u8]) -> Vec<u8> {
    let (mut rest, mut records) = (&file[RECORDING_START.len()..], Vec::new());
    while let Some(&length) = rest.first_chunk() {
        let length = u32::from_le_bytes(length) as usize;
        records.extend(sized(&rest[8..][..length]));
        rest = &rest[length + 12..];
    }
    assert_eq!(seal(&records), file, "the container's format has changed");
    records
}

#[derive(Clone, Default)]
pub(crate) struct Shared(pub(crate) Arc<Mutex<Vec<u8>>>);

impl io::Write for Shared {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A match with joins, inputs, commands, a leave, and changes from outside `step`.
fn record(ticks: u32) -> Vec<u8> {
    let (mut rig, file) = (Rig::new(Settings::default()), Shared::default());
    rig.authority.record(file.clone()).unwrap();
    rig.add(OwnerSettings::default());
    let mut rock = revenant::Entity::NONE;
    for tick in 0..ticks {
        let (world, peer) = (rig.authority.world_mut(), &mut rig.peers[0]);
        match tick % 8 {
            0 => rock = world.spawn((Position([1.0, 2.0]), Label("rock".into()))).unwrap(),
            2 => _ = world.remove::<Label>(rock),
            3 => _ = peer.owner.command(&Scrap(Some(rock), String::new())),
            6 => _ = world.despawn(rock),
            _ if tick == 23 => peer.owner.leave(&mut peer.mock),
            _ => {}
        }
        let fire = revenant::Button::new(false, tick % 3 == 0);
        peer.input = Controls { thrust: tick as i8, fire, aim: Some(rock), gestures: Vec::new() };
        rig.run(1);
    }
    rig.authority.finish_recording().unwrap();
    file.0.lock().unwrap().clone()
}

pub(crate) fn values() -> Vec<Vec<u8>> {
    let opaque = Opaque([("key".into(), Some(Opaque::default()))].into(), vec![(); 3], ('é', -1));
    let foreign = Foreign { opaque, ..Foreign::default() };
    let values = [Specimen::default(), Specimen::full()];
    numbered([
        values.iter().map(|value| Form::Exact.write(value)).collect(),
        values.iter().map(|value| Form::Declared.write(value)).collect(),
        values.iter().map(|value| Form::Json.write(value)).collect(),
        vec![Form::Exact.write(&foreign)],
        vec![Form::Declared.write(&foreign)],
        vec![Form::Json.write(&foreign)],
    ])
}

pub(crate) fn recordings() -> Vec<Vec<u8>> {
    let recordings = [2, 12, 30].map(record);
    numbered([recordings.to_vec(), recordings.iter().map(|file| unseal(file)).collect()])
}

pub(crate) fn join_urls() -> Vec<Vec<u8>> {
    let hashed = format!("https://[::1]:4433/#sha256={0},{0}&tcp=443", "a5".repeat(32));
    let others = ["https://localhost", "https://127.0.0.1:1/#ws=wss://localhost/match"];
    [&*hashed].into_iter().chain(others).map(Vec::from).collect()
}

pub(crate) fn requests() -> Vec<Vec<u8>> {
    let mut request: Vec<u8> = Vec::new();
    let address = url::Url::parse("https://127.0.0.1:4433/").unwrap();
    web_transport_proto::ConnectRequest::new(address).encode(&mut request).unwrap();
    vec![request]
}

pub(crate) fn capsules() -> Vec<Vec<u8>> {
    vec![b"\x03\0\x06\x3f\x01\xff\x68\x43\x07\x21\x01\xff\0\x07\0\0\0\0bye".to_vec()]
}

/// A datagram and stream bytes, an acknowledgement, and a close, in messages of eleven bytes.
pub(crate) fn websocket_messages() -> Vec<Vec<u8>> {
    let messages: [&[u8]; 3] =
        [b"\x02\x02\0hi\x03\x03\0you", b"\x04\x08\0\x0e\x07\0\0\0\0\0\0", b"\x05\x04\0\0bye"];
    vec![[vec![10], messages.concat()].concat()]
}
