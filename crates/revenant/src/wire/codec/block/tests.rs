use proptest::prelude::*;

use super::*;
use crate::{
    bits::{BitWriter, DecodeError, PAGE, Quad, Reader, mixed::Effort},
    wire::{
        Against, Baselines, LaneScratch, Lanes, Slot, SnapshotNumber, Space, TableId, TableInfo,
        Tracks,
        compact::{CompactScratch, Model, ModelNumber, Samples},
    },
    world::{ColumnId, World},
};

const NOW: SnapshotNumber = SnapshotNumber(40);
const PACKED: Coding<'_> = Coding::Packed(Effort::Thorough);

/// One frequent component, with a value for each handle in each snapshot.
struct Scene {
    table: TableInfo,
    handles: Vec<u32>,
    tracks: Tracks,
}

impl Scene {
    /// `lane` gives one from the snapshot, the handle and the lane's place.
    fn new(widths: &[u8], handles: Vec<u32>, lane: impl Fn(u32, u32, usize) -> u32) -> Self {
        let quads = widths.len().div_ceil(4);
        let mut tracks = Tracks::new(quads);
        tracks.reach(handles[handles.len() - 1] as usize);
        for at in 1..=NOW.0 {
            let mut values = vec![[0; 4]; handles.len() * quads];
            for (&handle, value) in handles.iter().zip(values.chunks_mut(quads)) {
                for (place, width) in widths.iter().enumerate() {
                    value.as_flattened_mut()[place] =
                        (lane(at, handle, place) & u32::MAX >> (32 - width)) as i32;
                }
            }
            tracks.store_all::<false>(&handles, SnapshotNumber(at), &values);
        }
        let table = TableInfo {
            map: None,
            id: TableId(0),
            column: ColumnId(0),
            space: Space::Entities,
            is_controller_only: false,
            viewers: None,
            lanes: Some(Lanes::new(widths, quads)),
            every: 1,
            interpolates: false,
            has_references: false,
        };
        Self { table, handles, tracks }
    }

    /// Five lanes, so that the second quad is partly used: at rest, at a steady speed, and falling.
    fn steady() -> Self {
        Self::new(&[16; 5], vec![2, 3, 700], |at, handle, lane| {
            [7, handle + at * 1000, at * at, 0, at][lane]
        })
    }

    fn lanes(&self) -> &Lanes {
        self.table.lanes.as_ref().unwrap()
    }

    fn against(&self, baselines: Baselines) -> Against<'_> {
        Against { tracks: &self.tracks, keys: &self.handles, now: NOW, baselines }
    }

    fn newest(&self) -> Vec<Quad> {
        self.handles
            .iter()
            .flat_map(|&handle| self.tracks.value(handle as usize, NOW))
            .copied()
            .collect()
    }

    fn entries(&self) -> Entries<'_> {
        Entries::plain(&self.table, NOW, &self.handles)
    }

    fn write(&self, entries: Entries<'_>, baselines: Baselines, coding: Coding<'_>) -> Vec<u8> {
        let mut writer = BlockWriter::default();
        if baselines.count() == 0 && matches!(coding, Coding::Modelled(..)) {
            writer.absolute_or_chained(entries, &self.newest());
        } else if baselines.count() == 0 {
            writer.absolute(entries, &self.newest());
        } else {
            writer.relative(entries, &self.tracks, baselines, coding);
        }
        writer.bytes
    }

    fn read(&self, bytes: &[u8]) -> Result<Blocks, DecodeError> {
        let mut blocks = Blocks::default();
        blocks.read(Reader::new(bytes), NOW, std::slice::from_ref(&self.table), &World::new())?;
        Ok(blocks)
    }

    fn restore(&self, blocks: &Blocks, model: &Model) -> Vec<Quad> {
        let against = self.against(blocks.blocks[0].baselines);
        let mut values = vec![[9; 4]; self.newest().len()];
        if blocks.blocks[0].model.is_some() {
            model.decode(&blocks.bytes, against, &mut values, &mut CompactScratch::default());
        } else {
            self.lanes().restore(
                &blocks.residuals,
                against,
                &mut values,
                &mut LaneScratch::default(),
            );
        }
        values
    }

    fn fit(&self, baselines: Baselines) -> Model {
        let general = Model::general(self.lanes());
        let mut samples = Samples::default();
        samples.take(self.against(baselines), &general);
        samples.fit(&general)
    }
}

fn three(age: u32, apart: u32) -> Baselines {
    Baselines { newer: NOW - age, older: NOW - (age + apart), has_third: true }
}

fn noise(seed: u32) -> u32 {
    let mixed = (seed ^ seed >> 15).wrapping_mul(0x9E37_79B9);
    (mixed ^ mixed >> 13).wrapping_mul(0x85EB_CA6B)
}

/// Any lanes, rotations among them, with motion from smooth to random.
fn scenes() -> impl Strategy<Value = (Vec<u8>, Vec<u32>, u32)> {
    let field = prop_oneof![
        (1..=32_u8).prop_map(|width| vec![width]),
        (2..32_u8).prop_map(|part| vec![2, part, part, part])
    ];
    let widths = prop::collection::vec(field, 1..7).prop_map(|fields| fields.concat());
    let handles = prop::collection::btree_set(0..90_u32, 1..=PAGE).prop_map(Vec::from_iter);
    (widths, handles, 0..32_u32)
}

proptest! {
    #[test]
    fn values_come_back_exactly_by_every_coding_and_on_every_path(
        (widths, handles, calm) in scenes(),
        (age, apart) in (1..=12_u32, 1..=6_u32),
    ) {
        let scene = Scene::new(&widths, handles, |at, handle, lane| {
            let speed = noise(handle << 8 | lane as u32) >> calm;
            speed.wrapping_mul(at).wrapping_add(noise(at << 16 | handle << 8 | lane as u32) >> calm >> 3)
        });
        let general = Model::general(scene.lanes());
        let fitted = scene.fit(three(age, apart));
        let mut sent = Vec::new();
        fitted.write(&mut sent);
        prop_assert_eq!(&general.read_like(Reader::new(&sent)).unwrap(), &fitted);

        for baselines in [0, 1, 2, 3].map(|count| three(age, apart).newest(count)) {
            let modelled = |model| (Coding::Modelled(ModelNumber::GENERAL, model), model);
            for (coding, model) in [(Coding::Packed(Effort::Quick), &general), (PACKED, &general), modelled(&general), modelled(&fitted)] {
                let blocks = scene.read(&scene.write(scene.entries(), baselines, coding)).unwrap();
                prop_assert_eq!(scene.restore(&blocks, model), scene.newest());
            }
        }

        // The instructions of any processor give the same bytes and values as the widest of this one.
        let against = scene.against(three(age, apart));
        let bytes = scene.write(scene.entries(), against.baselines, PACKED);
        let (mut plain, mut scratch) = (vec![0; 1 << 14], LaneScratch::default());
        let mut writer = BitWriter::new(&mut plain);
        scene.lanes().pack_relative_inline(against, Effort::Thorough, &mut writer, &mut scratch);
        let used = writer.finish();
        prop_assert!(bytes.ends_with(&plain[..used]));
        let mut values = vec![[9; 4]; scene.newest().len()];
        scene.lanes().restore_inline(&scene.read(&bytes).unwrap().residuals, against, &mut values, &mut scratch);
        prop_assert_eq!(values, scene.newest());
    }

    #[test]
    fn any_bytes_decode_with_any_model_to_lanes_of_their_widths(
        (widths, handles, _) in scenes(),
        weights in prop::collection::vec(prop_oneof![Just(1023_i64), Just(-1023), -1023..=1023_i64], 500),
        bytes: Vec<u8>,
    ) {
        use crate::bits::Put;
        let scene = Scene::new(&widths, handles, |at, handle, lane| noise(at << 16 | handle << 8 | lane as u32));
        let general = Model::general(scene.lanes());
        let mut sent = Vec::new();
        general.write(&mut sent);
        // The general model has a byte for each of 66 empty counts, behind its weights.
        let mut reader = Reader::new(&sent[..sent.len() - 66]);
        let mut forged = Vec::new();
        for (_, &weight) in std::iter::from_fn(|| reader.signed().ok()).zip(&weights) {
            forged.put_signed(weight);
        }
        (0..66).for_each(|_| forged.put_sized(&bytes[..bytes.len().min(64)]));
        let model = general.read_like(Reader::new(&forged)).unwrap();

        let mut values = scene.newest();
        model.decode(&bytes, scene.against(three(22, 1)), &mut values, &mut CompactScratch::default());

        for value in values.chunks(scene.lanes().quads()) {
            for (&lane, width) in value.as_flattened().iter().zip(&widths) {
                prop_assert!(u64::from(lane as u32) < 1 << width);
            }
        }
    }
}

#[test]
fn each_lane_takes_the_simplest_path_that_leaves_no_residual() {
    let scene = Scene::steady();

    let blocks = scene.read(&scene.write(scene.entries(), three(6, 3), PACKED)).unwrap();

    // Each quad has the paths of its lanes, and then the three residuals.
    assert_eq!(blocks.residuals[..5], [[0, 1, 2, 0], [0; 4], [0; 4], [0; 4], [1, 0, 0, 0]]);
}

#[test]
fn a_fitted_model_learns_motion_that_no_path_follows() {
    // Each halves its speed in every four snapshots.
    let slowing = |at: u32, handle: u32, _| {
        (f64::from(noise(handle) >> 12) * 0.5_f64.powf(f64::from(at) / 4.0 - 6.0)) as u32
    };
    let scene = Scene::new(&[32], (0..64).collect(), slowing);
    let baselines = three(4, 4);
    let size = |coding: Coding<'_>| scene.write(scene.entries(), baselines, coding).len();

    let fitted = size(Coding::Modelled(ModelNumber::GENERAL, &scene.fit(baselines)));

    assert!(3 * fitted < 2 * size(PACKED), "{fitted} bytes, and {} packed", size(PACKED));
}

#[test]
fn values_with_no_baseline_are_chained_only_where_that_is_shorter() {
    let sizes = |lane: fn(u32, u32, usize) -> u32| {
        let scene = Scene::new(&[32, 12, 32, 9, 16], (0..64).collect(), lane);
        let general = Model::general(scene.lanes());
        [PACKED, Coding::Modelled(ModelNumber::GENERAL, &general)].map(|coding| {
            let bytes = scene.write(scene.entries(), Baselines::default(), coding);
            assert_eq!(scene.restore(&scene.read(&bytes).unwrap(), &general), scene.newest());
            assert!((1..bytes.len()).all(|length| scene.read(&bytes[..length]).is_err()));
            bytes.len()
        })
    };

    let [plain, in_a_row] =
        sizes(|_, handle, lane| [900 * handle, 77 * handle, 5000, 0, 300][lane]);
    let [random_plain, random] = sizes(|_, handle, lane| noise(handle << 8 | lane as u32));

    assert!(5 * in_a_row < plain, "{in_a_row} bytes, and {plain} plain");
    assert_eq!(random, random_plain);
}

#[test]
fn a_chained_block_with_any_bit_flipped_is_refused_or_gives_lanes_of_their_widths() {
    let widths = [32, 12, 32, 9, 16];
    let lane = |_, handle: u32, lane: usize| [900 * handle, 77 * handle, 5000, 0, 300][lane];
    let scene = Scene::new(&widths, (0..64).collect(), lane);
    let general = Model::general(scene.lanes());
    let coding = Coding::Modelled(ModelNumber::GENERAL, &general);
    let bytes = scene.write(scene.entries(), Baselines::default(), coding);
    let length = scene.read(&bytes).unwrap().residuals.len();

    let (mut refused, mut restored) = (0, 0);
    for bit in 0..8 * bytes.len() {
        let mut damaged = bytes.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        let Ok(blocks) = scene.read(&damaged) else {
            refused += 1;
            continue;
        };
        // The scene can restore only a block of its own entries.
        if blocks.residuals.len() != length || blocks.blocks[0].baselines.count() > 0 {
            continue;
        }
        restored += 1;
        for value in scene.restore(&blocks, &general).chunks(scene.lanes().quads()) {
            let mut lanes = value.as_flattened().iter().zip(widths);
            assert!(lanes.all(|(&lane, width)| u64::from(lane as u32) < 1 << width), "bit {bit}");
        }
    }
    assert!(refused > 0 && restored > 0);
}

#[test]
fn slots_ages_and_the_starts_of_tenancies_read_back() {
    let scene = Scene::steady();
    let (starts, ages) = ([SnapshotNumber(4), SnapshotNumber::NONE, NOW], [0, 5, 1]);
    let entries = Entries { starts: &starts, ages: &ages, ..scene.entries() };

    let blocks = scene.read(&scene.write(entries, Baselines::default(), PACKED)).unwrap();

    assert_eq!(blocks.slots, [2, 3, 700].map(Slot));
    assert_eq!(blocks.starts, starts);
    assert_eq!(blocks.ages, ages);
}

#[test]
fn a_block_that_is_cut_short_is_refused() {
    let scene = Scene::steady();
    let general = Model::general(scene.lanes());
    for coding in [PACKED, Coding::Modelled(ModelNumber::GENERAL, &general)] {
        let bytes =
            scene.write(Entries { ages: &[0, 5, 1], ..scene.entries() }, three(5, 2), coding);

        for length in 1..bytes.len() {
            assert!(scene.read(&bytes[..length]).is_err(), "{length} bytes");
        }
    }
}
