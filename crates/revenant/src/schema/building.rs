//! Shapes that are put together at run time, where no derive can be used.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex, PoisonError},
};

use super::{
    Hints, Shape,
    shape::{Kind, Parts},
};

/// Gives a name the lifetime that those of derived types have. Each distinct name is stored once.
pub(super) fn intern(name: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = names.get(name) {
        return known;
    }
    let kept: &'static str = String::from(name).leak();
    names.insert(kept);
    kept
}

/// A number, a string or a vector comes from [`Net::shape`](super::Net::shape), which takes its attributes.
/// [`RuntimeType::new`](super::RuntimeType::new) checks the whole, and has an example.
impl Shape {
    /// A struct. The fields of a tuple struct are named `"0"`, `"1"` and so on.
    pub fn record<'a>(name: &str, fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        let fields = fields.into_iter().map(|(name, shape)| (intern(name), shape)).collect();
        let kind = Kind::Struct { id: None, fields: Parts::Built(Arc::new(fields)) };
        Self::new(kind, Hints::NONE).renamed(intern(name))
    }

    /// An enum whose variants have no fields.
    pub fn enumeration<'a>(name: &str, variants: impl IntoIterator<Item = &'a str>) -> Self {
        let variants = variants.into_iter().map(|name| (intern(name), Vec::new())).collect();
        let kind = Kind::Enum { id: None, variants: Parts::Built(Arc::new(variants)) };
        Self::new(kind, Hints::NONE).renamed(intern(name))
    }

    /// `[T; length]`.
    pub fn array(element: Self, length: usize) -> Self {
        Self::new(Kind::Array { element: Box::new(element), length, axes: &[] }, Hints::NONE)
    }

    /// `Vec<T>`, of at most `max` elements.
    pub fn list(element: Self, max: Option<usize>) -> Self {
        let kind = Kind::List { family: "Vec", element: Box::new(element) };
        Self::new(kind, Hints { max, ..Hints::NONE })
    }

    /// Does to a field of an input what `#[net(sum)]` does.
    #[must_use]
    pub fn summed(mut self) -> Self {
        self.built_notes.is_summed = true;
        self
    }

    /// Does to a field what `#[net(default = ..)]` does. The value is [packed](super::RuntimeType).
    #[must_use]
    pub fn with_default(mut self, packed: &[u8]) -> Self {
        self.built_notes.default = Some(packed.into());
        self
    }

    /// Says which variant an enum has in the input of an Owner who is silent. Default: the first.
    #[must_use]
    pub fn with_default_variant(mut self, position: u32) -> Self {
        self.built_notes.default_variant = position;
        self
    }

    /// Does to a field what `#[net(was = ..)]` does.
    #[must_use]
    pub fn field_was(mut self, former_name: &str) -> Self {
        self.built_notes.field_was.push(intern(former_name));
        self
    }

    /// Does to a struct or an enum what `#[net(was = ..)]` does.
    #[must_use]
    pub fn type_was(mut self, former_name: &str) -> Self {
        self.built_notes.type_was.push(intern(former_name));
        self
    }
}
