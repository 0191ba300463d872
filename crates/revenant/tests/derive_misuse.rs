//! Each misuse of a derive is a compile error that points at the mistake and says what to do.
//!
//! After changing a message, run with `TRYBUILD=overwrite` and read the difference.

#[test]
fn misuse_does_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/derive_misuse/*.rs");
}
