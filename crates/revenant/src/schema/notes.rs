//! What a derived type says of its earlier versions, and of the fields that it leaves out.

use super::{Encoder, ValueError};

/// Writes the value that a field has where an older version lacks it.
type WriteDefault = fn(&mut Encoder<'_>) -> Result<(), ValueError>;

/// Notes on a struct or an enum.
#[derive(Clone, Copy, Debug, Default)]
pub struct TypeNotes {
    /// Its former names.
    pub was: &'static [&'static str],
    /// Each variant that was renamed, with a former name.
    pub variants_were: &'static [(&'static str, &'static str)],
    /// The name and the size of each `skip` field.
    pub skipped: &'static [(&'static str, usize)],
}

/// Notes on the field that holds a value.
#[derive(Clone, Copy, Debug, Default)]
pub struct FieldNotes {
    /// Its former names.
    pub was: &'static [&'static str],
    /// Its default, if it has one.
    pub default: Option<WriteDefault>,
}

/// Notes that are added to a shape at run time.
#[derive(Clone, Debug, Default)]
pub(super) struct BuiltNotes {
    pub(super) is_summed: bool,
    /// The field's default, packed.
    pub(super) default: Option<Box<[u8]>>,
    /// The position of an enum's `#[default]` variant.
    pub(super) default_variant: u32,
    pub(super) field_was: Vec<&'static str>,
    pub(super) type_was: Vec<&'static str>,
}
