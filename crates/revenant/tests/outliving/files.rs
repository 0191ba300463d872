//! A save as bytes, and as a file.

use std::fs;

use revenant::{Authority, Save, SaveError, Settings};
use revenant_sim::Rng;

use crate::mill::{MILL, played, run_frame};

#[test]
fn a_save_of_format_1_opens_whole_and_plays_on_as_it_did() {
    let save = Save::read_file("tests/outliving/mill-v1.save").unwrap();
    let mut resumed = Authority::resume(MILL, Settings::default(), &save).unwrap();
    assert_eq!(resumed.owners().count(), 2);

    (0..300).for_each(|_| run_frame(&mut resumed));

    assert_eq!(save.attachment("checksum"), Some(&resumed.world().checksum().to_le_bytes()[..]));
}

#[test]
#[ignore = "it made the sample, which a later format needs one of too"]
fn write_a_sample() {
    let mut save = played(9).authority().save().unwrap();
    let mut resumed = Authority::resume(MILL, Settings::default(), &save).unwrap();
    (0..300).for_each(|_| run_frame(&mut resumed));
    save.attach("checksum", resumed.world().checksum().to_le_bytes().to_vec());
    fs::write(concat!(env!("CARGO_TARGET_TMPDIR"), "/mill.save"), save.to_bytes()).unwrap();
}

#[test]
fn a_save_that_is_cut_or_has_a_flipped_bit_is_refused_with_the_cause() {
    let whole = played(1).authority().save().unwrap().to_bytes();
    for at in 0..whole.len() {
        assert!(matches!(Save::from_bytes(&whole[..at]), Err(SaveError::Truncated)), "cut at {at}");

        let mut bytes = whole.clone();
        bytes[at] ^= 1 << (at % 8);
        match (Save::from_bytes(&bytes), at) {
            (Err(SaveError::Foreign), 0..8) | (Err(SaveError::Version(_)), 8..12) => {}
            (Err(SaveError::Damaged { offset, .. }), _) if offset <= at => {}
            (other, _) => panic!("byte {at}: {other:?}"),
        }
    }
}

/// Changes some bytes in the bodies of a save's records, and makes its integrity checks hold again.
fn forge(save: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut forged = save.to_vec();
    let targets = Vec::from_iter((0..=rng.below(3)).map(|_| rng.index(save.len())));
    let mut crc = crc32fast::Hasher::new();
    let mut start = 12;
    while let Some(head) = save[start..].first_chunk() {
        let body = start + 8..start + 8 + (u32::from_le_bytes(*head) << 1 >> 1) as usize;
        for &at in targets.iter().filter(|at| body.contains(at)) {
            forged[at] = [0, 1, 0x7F, 0xFF, forged[at] ^ 1, rng.below(256) as u8][rng.index(6)];
        }
        crc.update(&forged[body.clone()]);
        forged[body.end..][..4].copy_from_slice(&crc.clone().finalize().to_le_bytes());
        start = body.end + 4;
    }
    forged
}

#[test]
fn a_forged_save_with_valid_checks_never_panics() {
    let honest = played(2).authority().save().unwrap().to_bytes();
    let mut resumed = 0;
    for seed in 0..3000 {
        let forged = forge(&honest, &mut Rng::new(seed));
        match Save::from_bytes(&forged)
            .and_then(|save| Authority::resume(MILL, Settings::default(), &save))
        {
            Err(SaveError::Damaged { .. }) => panic!("seed {seed} did not reach the reader"),
            Err(_) => {}
            Ok(authority) => resumed += u32::from(authority.save().is_ok()),
        }
    }
    assert!((100..2700).contains(&resumed), "{resumed} were resumed");
}

#[test]
fn a_save_holds_no_seat_key() {
    let game = played(3);
    let bytes = game.authority().save().unwrap().to_bytes();

    for player in game.players() {
        let key = game.owner(player).seat_key().unwrap().to_bytes();
        assert!(!bytes.windows(12).any(|window| window == &key[key.len() - 12..]));
    }
}

#[cfg(unix)]
#[test]
fn a_file_is_private_and_replaced_whole_whatever_a_crash_has_left() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.save");
    fs::write(&path, "the older save").unwrap();
    fs::write(folder.path().join("match.save.partial"), "half a save").unwrap();
    let older = fs::File::open(&path).unwrap();
    let save = played(4).authority().save().unwrap();

    save.write_file(&path).unwrap();

    assert_eq!(Save::read_file(&path).unwrap().to_bytes(), save.to_bytes());
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(std::io::read_to_string(older).unwrap(), "the older save");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_file_that_cannot_be_written_or_read_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("absent").join("match.save");

    let unwritten = played(5).authority().save().unwrap().write_file(&path).unwrap_err();
    let unread = Save::read_file(&path).unwrap_err();

    assert!([unwritten, unread].iter().all(|error| error.to_string().contains("match.save")));
}
