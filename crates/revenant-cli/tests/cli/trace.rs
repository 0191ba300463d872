use std::io::Write;

use crate::harness::{Ended, number, run};

const SAMPLE: &str = include_str!("../../samples/carts.csv");
const HEADER: &str = "frame,event,actor,x,y,z,qx,qy,qz,qw,vx,vy,vz";

fn trace(bytes: impl AsRef<[u8]>, options: &[&str]) -> Ended {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    run(&[&["trace", file.path().to_str().unwrap(), "--json"], options].concat())
}

fn with_lines(change: impl Fn(&str) -> String) -> String {
    SAMPLE.lines().map(|line| change(line) + "\n").collect()
}

#[test]
fn the_sample_arrives_within_half_a_step() {
    let report = trace(SAMPLE, &[]).json(0);

    assert_eq!(report["agree"], true);
    let counts = ["frames", "spawns", "despawns", "moves"].map(|key| number(&report, key));
    assert_eq!(counts, [90.0, 8.0, 1.0, 525.0]);
    assert!((0.001..=0.5 / 256.0).contains(&number(&report, "max_position_error")));
}

#[test]
fn a_coarser_precision_costs_fewer_bytes() {
    let [fine, coarse] =
        ["1/1000", "0.1"].map(|step| trace(SAMPLE, &["--precision", step]).json(0));

    assert!(number(&coarse, "bytes_per_frame") < number(&fine, "bytes_per_frame"));
    assert!(number(&fine, "max_position_error") <= 0.0005);
    assert!((0.04..=0.05).contains(&number(&coarse, "max_position_error")));
}

#[test]
fn without_loss_every_move_is_fresh_at_any_rate_and_delay() {
    for (fps, rtt) in [("30", "100"), ("1", "0"), ("60", "333"), ("1000", "20"), ("30", "2000")] {
        let report = trace(SAMPLE, &["--loss", "0", "--fps", fps, "--rtt", rtt]).json(0);
        assert_eq!(number(&report, "fresh_percent"), 100.0, "{fps} fps, {rtt} ms");
    }
}

#[test]
fn loss_makes_moves_late_and_never_wrong() {
    let report = trace(SAMPLE, &["--loss", "30"]).json(0);

    assert_eq!(report["agree"], true);
    assert!((10.0..90.0).contains(&number(&report, "fresh_percent")), "{report}");
}

#[test]
fn a_link_that_loses_everything_fails_the_check() {
    assert_eq!(trace(SAMPLE, &["--loss", "100"]).json(1)["agree"], false);
}

/// The report of a trace that is accepted, without the one figure that varies.
#[track_caller]
fn untimed(bytes: impl AsRef<[u8]>) -> serde_json::Value {
    let mut report = trace(bytes, &[]).json(0);
    report["encode_ns_per_move"].take();
    report
}

#[test]
fn a_trace_reads_the_same_however_it_was_saved() {
    let continental = SAMPLE.replace(',', ";").replace('.', ",");
    let utf16 = format!("\u{feff}{}", SAMPLE.replace(',', "\t"));
    let quoted = |line: &str| format!("\"{}\"", line.replace(',', "\",\""));
    let forms: [(&str, Vec<u8>); 13] = [
        ("CRLF and BOM", format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n")).into()),
        ("CR", SAMPLE.replace('\n', "\r").into()),
        ("decimal commas", format!("sep=;\n{continental}").into()),
        ("quoted decimal commas", with_lines(quoted).replace('.', ",").into()),
        ("UTF-16 with tabs", utf16.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("capitals", SAMPLE.to_uppercase().into()),
        ("reversed", with_lines(|line| line.rsplit(',').collect::<Vec<_>>().join(",")).into()),
        ("blank rows", SAMPLE.replace('\n', "\n\n,,,\n").into()),
        ("a Latin-1 title", [b"Caf\xe9 \"final, frame by frame\n\n", SAMPLE.as_bytes()].concat()),
        ("padding", SAMPLE.replace(',', " , ").into()),
        ("another column", with_lines(|line| format!("note,{line}")).into()),
        ("short rows", with_lines(|line| line.trim_end_matches(',').to_owned()).into()),
        ("comments and a second header", format!("{SAMPLE}# done\n{HEADER}").into()),
    ];
    let clean = untimed(SAMPLE.as_bytes());
    for (form, bytes) in forms {
        assert_eq!(untimed(&bytes), clean, "{form}");
    }
}

#[test]
fn the_entropy_coder_sends_the_same_motion_in_fewer_bytes() {
    let [packed, compact] = [&[][..], &["--compact"]].map(|options| trace(SAMPLE, options).json(0));

    assert_eq!(compact["agree"], true);
    assert_eq!(compact["max_position_error"], packed["max_position_error"]);
    let motion = |report| number(report, "motion_bytes_per_frame");
    assert!(motion(&compact) < motion(&packed), "{compact}, and {packed} packed");
    assert!(number(&compact, "encode_ns_per_move") > 0.0);
}

#[test]
fn a_broken_row_is_named_by_line_column_and_cause() {
    let cases = [
        ("5,move,1,abc,0,0,0,0,0,1,0,0,0", "4 (x): found \"abc\", expected a finite number"),
        ("5,move,1,0,NaN,0,0,0,0,1,0,0,0", "5 (y): found \"NaN\", expected a finite number"),
        ("5,move,1,0,0,-inf,0,0,0,1,0,0,0", "6 (z): found \"-inf\", expected a finite number"),
        ("5,move,1,1e9,0,0,0,0,0,1,0,0,0", "4 (x): found \"1e9\", expected at most ±4194304"),
        ("5,move,1,0,0,0,0,0,0,1,1e30,0,0", "11 (vx): found \"1e30\", expected at most"),
        ("5,move,1,0,0,0,0,0,0,0,0,0,0", "7 (qx): the quaternion qx, qy, qz, qw has length 0"),
        ("5,move,1,0,0,0,0,0", "9 (qz): found nothing"),
        ("5,move,1,0,5,0,0,0,0,0,1,0,0,0", "14: the row has more cells"),
        ("5,move,1,0.5,\"0,5\",0,0,0,0,1,0,0,0", "5 (y): found \"0,5\", expected a decimal point"),
        ("5,move,,0,0,0,0,0,0,1,0,0,0", "3 (actor): found nothing, expected a number or a name"),
        ("5,despawn,2", "3 (actor): actor 2 is not alive"),
        ("5,spawn,1", "3 (actor): actor 1, spawned on line 3, is still alive"),
        ("5,spawn,2,7", "5 (y): found nothing"),
        ("5,jump,1", "2 (event): found \"jump\", expected spawn, move or despawn"),
        ("4,despawn,1", "1 (frame): frame 4 follows frame 5"),
        ("5.5,despawn,1", "1 (frame): found \"5.5\", expected a whole number"),
        ("99999999999,despawn,1", "1 (frame): frame 99999999999 makes the trace longer"),
    ];
    for (row, cause) in cases {
        let text = format!("A title\r\n{HEADER}\r\n5,spawn,1\r\n\r\n{row}\r\n");
        trace(text, &[]).assert_refused(&format!("line 5, column {cause}"));
    }
}

#[test]
fn a_file_that_is_no_trace_is_refused() {
    trace("", &[]).assert_refused("line 1, column 1: no header");
    trace([0xFF, 0xFE, 0x00, 0xD8, 0x07], &[]).assert_refused("no header");
    trace(b"PK\x03\x04", &[]).assert_refused("save the table as CSV");
    trace(HEADER, &[]).assert_refused("line 2, column 1: no rows");
    trace(HEADER.replace(",qw", ""), &[]).assert_refused("the header lacks qw");
    trace(format!("{HEADER},X"), &[]).assert_refused("column 14: the header names x twice");
}

#[test]
fn a_mark_that_could_group_thousands_is_not_guessed_at() {
    let text = format!("{}\n0;spawn;1\n0;move;1;1,234;0;0;0;0;0;1;0;0;0", HEADER.replace(',', ";"));
    trace(text, &[]).assert_refused("line 3, column 4 (x): found \"1,234\"");
}

#[test]
fn what_a_trace_leaves_out_or_spells_otherwise_is_measured_like_the_full_form() {
    let full = untimed(format!(
        "{HEADER}\n0,spawn,1\n0,move,1,1,2,0,0,0,0,1,0,0,0\n1,spawn,2\n\
         1,move,2,5,5,0,0,0,0,1,0,0,0\n2,move,1,3,2,0,0,0,0,1,0,0,0"
    ));
    let forms = [
        "frame,actor,x,y,z\n0,1,1,2,0\n1,2,5,5,0\n2,1,3,2,0",
        "frame,actor,x,y,vx,vy\n0,1,1,2,0,0\n1,2,5,5,0,0\n2,1,3,2,0,0",
        "frame,event,actor,x,y\n0,move,1,1,2\n1,move,2,5,5\n2,move,1,3,2",
        "frame,event,actor,x,y\n0,spawn,1,1,2\n1,spawn,2,5,5\n2,move,1.0,3,2",
        "frame,actor,x,y\n0,Red car,1,2\n1,Zoë,5,5\n2,Red\u{a0}car,3,2",
        "frame,actor,x,y\n-1,-1,1,2\n0,1,5,5\n1,-1,3,2",
        "frame,actor,x,y\n-,id,m,[m]\n0,1,1,2\n1,2,5,5\n2,1,3,2",
        "frame,actor,x,y\n,,cm,mm\n0,1,100,2000\n1,2,500,5000\n2,1,300,2000",
        "Frame,Actor,X (cm),Y [m]\n0,1,100,2\n1,2,500,5\n2,1,300,2",
        &format!("{HEADER}\n0,spawn,1,1,2,0\n1,spawn,2,5,5,0\n2,move,1,3,2,0,0,0,0,1,0,0,0"),
    ];

    assert_eq!(["spawns", "moves"].map(|key| number(&full, key)), [2.0, 3.0]);
    for form in forms {
        assert_eq!(untimed(form), full, "{form}");
    }
}

#[test]
fn a_units_row_and_zeros_in_place_of_blanks_change_nothing() {
    let units = SAMPLE.replacen('\n', "\nn,,id,m,m,m,1,1,1,1,m/s,m/s,m/s\n", 1);
    let zeros = SAMPLE.replace(",,,,,,,,,,", ",0,0,0,0,0,0,0,0,0,0");

    assert_ne!(zeros, SAMPLE);
    assert_eq!([untimed(units), untimed(zeros)], [untimed(SAMPLE), untimed(SAMPLE)]);
}

#[test]
fn what_is_assumed_of_a_trace_is_said() {
    let ended = trace("frame,actor,x,y,z,vel_x\n0,ball,1,2,3,4", &[]);

    assert!(ended.stderr.contains("no vx, vy, vz, so every velocity is zero"), "{ended:?}");
    assert!(ended.stderr.contains("as ball does on line 2"), "{ended:?}");
    assert_eq!(trace(SAMPLE, &[]).stderr, "");
}

#[test]
fn an_unknown_unit_an_unreadable_name_and_a_move_after_a_despawn_are_refused() {
    trace(b"frame,actor,x,y\n0,\xc0\xed\xff,1,2", &[])
        .assert_refused("line 2, column 2 (actor): the name is not UTF-8");
    trace("frame,actor,x,y\n,,m,px\n0,1,1,2", &[])
        .assert_refused("line 2, column 4 (y): found \"px\", expected a unit");
    trace("frame,event,actor,x,y\n0,spawn,1\n1,despawn,1\n2,move,1,0,0", &[])
        .assert_refused("line 4, column 3 (actor): actor 1 is not alive");
}
