//! Scripts of traffic as bytes: a variant, then lines of a verb and lane, a length and a body.

use crate::limits::script::{Line, Script, VARIANTS, VERBS, record};

/// In the first byte: a real Owner plays beside the script's.
const BYSTANDER: u8 = 0x80;
/// How much one mutation may lengthen a line.
const GROWTH_BYTES: usize = 24;

pub(crate) fn read(mut bytes: &[u8]) -> Script {
    let (variant, mut lines) = (bytes.split_off_first().copied().unwrap_or(0), Vec::new());
    while let Some(&[head, low, high]) = bytes.split_off(..3) {
        let body;
        (body, bytes) =
            bytes.split_at(usize::from(u16::from_le_bytes([low, high])).min(bytes.len()));
        lines.push(Line { lane: head >> 3, ..Line::new(VERBS[usize::from(head & 7)], body) });
    }
    Script { variant, lines }
}

pub(crate) fn write(script: &Script) -> Vec<u8> {
    let mut bytes = vec![script.variant];
    for line in &script.lines {
        bytes.push(line.verb as u8 | line.lane << 3);
        bytes.extend((line.bytes.len() as u16).to_le_bytes());
        bytes.extend(&line.bytes);
    }
    bytes
}

/// Plays the bytes to an Authority.
pub(crate) fn to_authority(bytes: &[u8]) {
    let script = read(bytes);
    script.play_to_authority(script.variant & BYSTANDER != 0);
}

/// Plays the bytes to an Owner.
pub(crate) fn to_owner(bytes: &[u8]) {
    read(bytes).play_to_owner();
}

fn recorded() -> impl Iterator<Item = [Script; 2]> {
    (0..VARIANTS).flat_map(|variant| [6, 14, 36].map(|ticks| record(variant, ticks)))
}

/// Valid traffic for an Authority.
pub(crate) fn authority_seeds() -> Vec<Vec<u8>> {
    let both = |[script, _]: [Script; 2]| {
        [write(&script), write(&Script { variant: script.variant | BYSTANDER, ..script })]
    };
    recorded().flat_map(both).collect()
}

/// Valid traffic for an Owner.
pub(crate) fn owner_seeds() -> Vec<Vec<u8>> {
    recorded().map(|[_, script]| write(&script)).collect()
}

/// Changes one line. Mutating the bytes as a whole would mostly garble all the lines after it.
pub fn mutate_script(
    data: &mut [u8],
    size: usize,
    size_max: usize,
    seed: u32,
    mutate_bytes: fn(&mut [u8], usize, usize) -> usize,
) -> usize {
    let (mut script, mut state) = (read(&data[..size]), u64::from(seed));
    let mut below = |bound: usize| {
        state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(0x1405_7b7e_f767_814f);
        (state >> 33) as usize % bound
    };
    let lines = &mut script.lines;
    if lines.is_empty() {
        return mutate_bytes(data, size, size_max);
    }
    let (here, there) = (below(lines.len()), below(lines.len()));
    match below(24) {
        0 => script.variant = below(256) as u8,
        1 => drop(lines.remove(here)),
        2 => lines.swap(here, there),
        3 | 4 => lines.insert(there, lines[here].clone()),
        5 => lines.insert(here, Line::new(VERBS[below(VERBS.len())], &[below(256) as u8])),
        6 => lines[here].lane = below(4) as u8,
        7 => lines[here].verb = VERBS[below(VERBS.len())],
        8 => {
            let run = lines[here..].iter().take(1 + below(12)).cloned().collect::<Vec<_>>();
            lines.splice(there..there, run);
        }
        _ => {
            let line = (here..lines.len()).find(|&line| !lines[line].bytes.is_empty());
            let bytes = &mut lines[line.unwrap_or(here)].bytes;
            let length = bytes.len();
            bytes.resize(length + GROWTH_BYTES, 0);
            let length = mutate_bytes(bytes, length, length + GROWTH_BYTES);
            bytes.truncate(length);
        }
    }
    let bytes = write(&script);
    let size = bytes.len().min(size_max);
    data[..size].copy_from_slice(&bytes[..size]);
    size
}
