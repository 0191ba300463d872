//! A game's schema as text, to keep beside a release and test later builds against.

use std::{fmt, str::FromStr};

use super::{dialect::Dialect, error::SchemaError, saves::fit_save, types::Types};
use crate::{
    game::Game,
    schema::{Net, from_json, to_json},
    world::{World, WorldError},
};

#[derive(Net, Clone, Debug)]
struct Stored {
    sent: Types,
    saved: Types,
}

/// All the types that a game sends and saves.
///
/// Store its text with each release. A test can then ask whether today's build still serves that
/// release's clients and loads its saves, which `revenant_sim::assert_schema_accepts` does.
///
/// ```
/// # use revenant::*;
/// # struct Duel;
/// # impl Game for Duel {
/// #     type Input = ();
/// #     fn register(_: &mut World) -> Result<(), WorldError> { Ok(()) }
/// #     fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
/// # }
/// let text = Schema::of(&Duel)?.to_string();
///
/// let released: Schema = text.parse()?;
/// Schema::of(&Duel)?.serves_owners_of(&released)?;
/// Schema::of(&Duel)?.loads_saves_of(&released)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Schema {
    types: Stored,
    retired: Vec<String>,
}

impl Schema {
    /// The schema of a game as it is built now.
    pub fn of<G: Game>(game: &G) -> Result<Self, WorldError> {
        let mut world = World::new();
        G::register(&mut world)?;
        game.register_more(&mut world)?;
        let input = world.input_shape::<G::Input>()?;
        let sent = Types::sent(&world.registry, &input)?;
        let saved = Types::saved(&world, &input, world.savable_columns().map(|(_, info)| info))?;
        let types = Stored { sent, saved };
        to_json(&types)?;
        Ok(Self { types, retired: world.retired().to_vec() })
    }

    /// Fails unless an Authority of this build can serve the Owners of an older one, once it
    /// [accepts them](crate::Settings::accept_older_owners).
    pub fn serves_owners_of(&self, older: &Self) -> Result<(), SchemaError> {
        Dialect::of_older_owner(&self.types.sent, &older.types.sent).map(drop)
    }

    /// Fails unless this build can load any save of an older one.
    pub fn loads_saves_of(&self, older: &Self) -> Result<(), SchemaError> {
        fit_save(&self.types.saved, &older.types.saved, &self.retired).map(drop)
    }
}

/// JSON. It leaves out the values of defaults, so a schema that was parsed serves only as the older one.
impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", to_json(&self.types).map_err(|_| fmt::Error)?)
    }
}

impl FromStr for Schema {
    type Err = SchemaError;

    fn from_str(text: &str) -> Result<Self, SchemaError> {
        let unreadable = |error: &dyn fmt::Display| {
            SchemaError::new("Schema", format!("cannot be read from this text: {error}"))
        };
        let text = text.trim_start_matches('\u{feff}');
        let json = serde_json::from_str(text).map_err(|error| unreadable(&error))?;
        let types: Stored = from_json(&json).map_err(|error| unreadable(&error))?;
        types.sent.check().and(types.saved.check()).map_err(|error| unreadable(&error))?;
        Ok(Self { types, retired: Vec::new() })
    }
}
