//! The test that a game can still serve what it has released.

use revenant::{Game, Schema};

/// Panics, naming the field, unless today's game can serve the clients and load the saves of a release.
///
/// `stored` is that release's `Schema::of(&game)?.to_string()`. Keep it in a file, and test with
/// `include_str!`.
///
/// ```
/// # use revenant::*;
/// # struct Duel;
/// # impl Game for Duel {
/// #     type Input = ();
/// #     fn register(_: &mut World) -> Result<(), WorldError> { Ok(()) }
/// #     fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
/// # }
/// # let release_1 = &Schema::of(&Duel).unwrap().to_string();
/// revenant_sim::assert_schema_accepts(&Duel, release_1);
/// ```
#[track_caller]
pub fn assert_schema_accepts(game: &impl Game, stored: &str) {
    let today = Schema::of(game).expect("the game's types cannot be registered");
    let stored: Schema = match stored.parse() {
        Ok(stored) => stored,
        Err(error) => panic!("{error}"),
    };
    if let Err(error) = today.loads_saves_of(&stored) {
        panic!("that release's saves would not load: {error}");
    }
    if let Err(error) = today.serves_owners_of(&stored) {
        panic!("that release's clients could not join: {error}");
    }
}
