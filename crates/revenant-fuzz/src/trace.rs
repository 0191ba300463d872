//! The reader of motion traces. It is private to the `revenant` command, so its files are built here.

#![expect(dead_code, reason = "the command uses the rest")]

#[path = "../../revenant-cli/src/trace/body.rs"]
mod body;
#[path = "../../revenant-cli/src/trace/motion.rs"]
mod motion;
#[path = "../../revenant-cli/src/trace/number.rs"]
mod number;
#[path = "../../revenant-cli/src/trace/sheet.rs"]
mod sheet;
#[path = "../../revenant-cli/src/trace/units.rs"]
mod units;

/// Reads a trace. A refusal must say where the fault is.
pub(crate) fn read(bytes: &[u8]) {
    match motion::Motion::read(bytes, 1.0 / 256.0) {
        Ok(motion) => assert!(motion.by_frame().take(100).flatten().count() > 0),
        Err(error) => assert!(error.to_string().starts_with("line "), "{error}"),
    }
}

/// One trace, as several programs would save it.
pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let plain = "frame,event,actor,x,y,z,qx,qy,qz,qw,vx,vy,vz\n0,spawn,1\n\
                 0,move,1,1.5,-2,3e1,0,0,0,1,0.25,0,0\n2,despawn,1,,,,,,,,,,\n";
    let european = format!("Title\r\n{}", plain.replace(',', ";").replace('.', ","));
    let wide = format!("\u{feff}{}", plain.replace(',', "\t"));
    let seeds =
        [plain.into(), european.into(), wide.encode_utf16().flat_map(u16::to_le_bytes).collect()];
    seeds
        .into_iter()
        .inspect(|seed: &Vec<u8>| assert!(motion::Motion::read(seed, 0.01).is_ok()))
        .collect()
}
