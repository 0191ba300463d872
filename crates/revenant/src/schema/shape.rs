//! A type described at run time.
//!
//! A derived type gives its fields only when asked, so the shape of a recursive type is finite.

use std::any::TypeId;
use std::borrow::Cow;
use std::sync::Arc;

use super::Hints;
use super::notes::{BuiltNotes, FieldNotes, TypeNotes};

/// The layout of a [`Net`](trait@super::Net) type, with the attributes of its fields.
#[derive(Clone, Debug)]
pub struct Shape {
    pub(super) kind: Kind,
    pub(super) hints: Hints,
    name: Option<Cow<'static, str>>,
    pub(super) type_notes: TypeNotes,
    pub(super) field_notes: FieldNotes,
    pub(super) built_notes: BuiltNotes,
}

#[derive(Clone, Debug)]
pub(super) enum Kind {
    Bool,
    Char,
    Integer {
        signed: bool,
        bits: u32,
    },
    F32,
    F64,
    String,
    Entity,
    Button,
    Opaque,
    Option {
        inner: Box<Shape>,
        nullable: bool,
    },
    Box(Box<Shape>),
    /// `axes` names the elements of a vector or quaternion, and is empty for a plain array.
    Array {
        element: Box<Shape>,
        length: usize,
        axes: &'static [&'static str],
    },
    Tuple(Vec<Shape>),
    /// A sequence or a set.
    List {
        family: &'static str,
        element: Box<Shape>,
    },
    /// `entry` is the tuple of a key and a value.
    Map {
        family: &'static str,
        entry: Box<Shape>,
    },
    /// One that was built has no `id`, and cannot be recursive.
    Struct {
        id: Option<TypeId>,
        fields: Parts<Fields>,
    },
    Enum {
        id: Option<TypeId>,
        variants: Parts<Variants>,
    },
}

/// The fields of a struct, or the variants of an enum.
#[derive(Clone, Debug)]
pub(super) enum Parts<T> {
    Derived(fn() -> T),
    Built(Arc<T>),
}

impl<T: Clone> Parts<T> {
    pub(super) fn get(&self) -> T {
        match self {
            Self::Derived(make) => make(),
            Self::Built(parts) => T::clone(parts),
        }
    }
}

/// The fields that are sent, in order. Those of a tuple struct are named by position.
pub type Fields = Vec<(&'static str, Shape)>;
/// The variants of an enum, in order.
pub type Variants = Vec<(&'static str, Fields)>;

impl Shape {
    pub(super) fn new(kind: Kind, hints: Hints) -> Self {
        Self {
            kind,
            hints,
            name: None,
            type_notes: TypeNotes::default(),
            field_notes: FieldNotes::default(),
            built_notes: BuiltNotes::default(),
        }
    }

    /// The same layout under another name, for a wrapper that delegates to the type inside it.
    pub fn renamed(self, name: impl Into<Cow<'static, str>>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// The type's name with its generic arguments and no module path, such as `Column<0>`. It is the
    /// same on every platform.
    pub fn name(&self) -> String {
        if let Some(name) = &self.name {
            return name.to_string();
        }
        match &self.kind {
            Kind::Bool => "bool".into(),
            Kind::Char => "char".into(),
            Kind::Integer { signed, bits } => format!("{}{bits}", if *signed { 'i' } else { 'u' }),
            Kind::F32 => "f32".into(),
            Kind::F64 => "f64".into(),
            Kind::String => "String".into(),
            Kind::Entity => "Entity".into(),
            Kind::Button => "Button".into(),
            Kind::Opaque => "serde".into(),
            Kind::Option { inner, .. } => format!("Option<{}>", inner.name()),
            Kind::Box(inner) => format!("Box<{}>", inner.name()),
            Kind::Array { element, length, .. } => format!("[{}; {length}]", element.name()),
            Kind::Tuple(members) if members.len() == 1 => format!("({},)", self.member_names()),
            Kind::Tuple(_) => format!("({})", self.member_names()),
            Kind::List { family, element } => format!("{family}<{}>", element.name()),
            Kind::Map { family, entry } => format!("{family}<{}>", entry.member_names()),
            Kind::Struct { .. } => "struct".into(),
            Kind::Enum { .. } => "enum".into(),
        }
    }

    /// Whether a value can hold an [`Entity`](crate::Entity).
    pub fn has_references(&self) -> bool {
        self.any(&mut Vec::new(), |shape| matches!(shape.kind, Kind::Entity))
    }

    /// Whether any field is marked `lerp`.
    pub fn interpolates(&self) -> bool {
        self.any(&mut Vec::new(), |shape| shape.hints.lerp)
    }

    /// Whether a field of this very type is marked `lerp`, and not only one of a derived type in it.
    pub(crate) fn has_own_lerp(&self) -> bool {
        let is_own =
            |child: &Self| child.id().is_none() && (child.hints.lerp || child.has_own_lerp());
        self.children().iter().any(is_own)
    }

    /// Whether a `lerp` field takes even its smallest move for a jump.
    pub(crate) fn always_teleports(&self) -> bool {
        self.any(&mut Vec::new(), |Self { hints, .. }| {
            hints.teleport.zip(hints.precision).is_some_and(|(teleport, step)| teleport < step)
        })
    }

    /// Whether a value has no data but floating-point numbers.
    pub(crate) fn holds_only_floats(&self) -> bool {
        use Kind::{Bool, Button, Char, Entity, Enum, Integer, Opaque, String};
        !self.any(&mut Vec::new(), |shape| {
            matches!(
                shape.kind,
                Bool | Char | Integer { .. } | String | Entity | Button | Opaque | Enum { .. }
            )
        })
    }

    /// The `skip` fields that hold anything, in this type and in those inside it, as `Type.field`.
    pub(crate) fn skipped_fields(&self) -> Vec<String> {
        let mut fields: Vec<String> = Vec::new();
        let mut seen: Vec<TypeId> = Vec::new();
        let mut open: Vec<Self> = vec![self.clone()];
        while let Some(shape) = open.pop() {
            if shape.id().is_some_and(|id| seen.contains(&id)) {
                continue;
            }
            seen.extend(shape.id());
            let holding = shape.type_notes.skipped.iter().filter(|(_, size)| *size > 0);
            fields.extend(holding.map(|(field, _)| join(&shape.name(), field)));
            open.extend(shape.children());
        }
        fields
    }

    /// Of the vectors of floats, only a quaternion takes `bits`.
    pub(super) fn is_quaternion(&self) -> bool {
        let Kind::Array { element, axes: [_, _, _, _], .. } = &self.kind else { return false };
        matches!(element.kind, Kind::F32) && (self.hints.bits.is_some() || self.name() == "Quat")
    }

    /// The identity of a derived type, by which a walk notices recursion.
    pub(super) fn id(&self) -> Option<TypeId> {
        match self.kind {
            Kind::Struct { id, .. } | Kind::Enum { id, .. } => id,
            _ => None,
        }
    }

    fn any(&self, seen: &mut Vec<TypeId>, test: fn(&Self) -> bool) -> bool {
        if let Some(id) = self.id() {
            if seen.contains(&id) {
                return false;
            }
            seen.push(id);
        }
        test(self) || self.children().iter().any(|child| child.any(seen, test))
    }

    fn children(&self) -> Vec<Self> {
        match &self.kind {
            Kind::Option { inner, .. }
            | Kind::Box(inner)
            | Kind::Array { element: inner, .. }
            | Kind::List { element: inner, .. }
            | Kind::Map { entry: inner, .. } => vec![Self::clone(inner)],
            Kind::Tuple(members) => members.clone(),
            Kind::Struct { fields, .. } => {
                fields.get().into_iter().map(|(_, shape)| shape).collect()
            }
            Kind::Enum { variants, .. } => {
                let fields = variants.get().into_iter().flat_map(|(_, fields)| fields);
                fields.map(|(_, shape)| shape).collect()
            }
            _ => Vec::new(),
        }
    }

    fn member_names(&self) -> String {
        self.children().iter().map(Self::name).collect::<Vec<_>>().join(", ")
    }
}

/// The path of a field of the value at `path`.
pub(super) fn join(path: &str, field: &str) -> String {
    if path.is_empty() { field.to_owned() } else { format!("{path}.{field}") }
}
