//! Which of this build's types takes the values of each type in a save.

use super::{
    error::SchemaError,
    types::{Role, Types},
};
use crate::schema::{Purpose, Translation};

/// Where the values of one saved type go.
#[derive(Clone, Debug)]
pub(crate) struct Destination {
    /// Among this build's types.
    pub(crate) place: usize,
    /// `None` if the bytes are the same.
    pub(crate) translation: Option<Translation>,
}

/// The destination of each type in `saved`, or `None` for one that is dropped.
pub(crate) fn fit_save(
    own: &Types,
    saved: &Types,
    retired: &[String],
) -> Result<Vec<Option<Destination>>, SchemaError> {
    let destination = |(old, place): (usize, Option<usize>)| {
        let listed = &saved.listed()[old];
        let Some(place) = place else {
            if retired.contains(&listed.name) {
                return Ok(None);
            }
            let problem = format!(
                "is a {} that this game does not register; if it was renamed, add \
                 `#[net(was = \"…\")]`, and if it was removed, `retire` it",
                listed.role.word()
            );
            return Err(SchemaError::new(&listed.name, problem));
        };
        match own.translation(saved, [old, place], Purpose::Loading { retired }) {
            Ok(translation) => {
                let translation = Some(translation).filter(Translation::changes_bytes);
                Ok(Some(Destination { place, translation }))
            }
            // A save has only the keys that players were holding down, and can do without them.
            Err(_) if listed.role == Role::Input => Ok(None),
            Err(error) => Err(error),
        }
    };
    own.places_of(saved)?.into_iter().enumerate().map(destination).collect()
}
