//! Types as a graph of plain data.

use std::any::TypeId;

use crate::schema::{
    DecodeError, Encoder, Net, Precision, Shape, ValueCause, ValueError,
    codec::encode_with,
    describe::options,
    runtime::Layout,
    shape::{Fields, Kind},
};

/// A node's place in its description.
pub(crate) type NodeId = u32;

/// How to find the end of a leaf's bytes.
#[derive(Net, Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Width {
    Bytes(u8),
    Varints(u8),
    /// A length, and that many bytes.
    Sized,
}

/// A value that has no parts, as far as versions of a type go.
#[derive(Net, Clone, Debug, PartialEq, Eq)]
pub(super) struct Leaf {
    pub(super) name: String,
    /// Its rounding and its limit, in words.
    pub(super) options: String,
    pub(super) exact: Width,
    pub(super) declared: Width,
    pub(super) lanes: u8,
}

/// A default in both precisions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct DefaultBytes {
    pub(super) exact: Vec<u8>,
    pub(super) declared: Vec<u8>,
}

#[derive(Net, Clone, Debug, PartialEq, Eq)]
pub(super) struct Field {
    pub(super) name: String,
    pub(super) was: Vec<String>,
    pub(super) node: NodeId,
    /// Only the build that has the field needs it.
    #[net(skip)]
    pub(super) default: Option<DefaultBytes>,
}

#[derive(Net, Clone, Debug, PartialEq, Eq)]
pub(super) struct Variant {
    pub(super) name: String,
    pub(super) was: Vec<String>,
    pub(super) fields: Vec<Field>,
}

#[derive(Net, Clone, Debug, PartialEq, Eq)]
pub(super) enum Node {
    Leaf(Leaf),
    Option(NodeId),
    Box(NodeId),
    Array {
        element: NodeId,
        length: u64,
    },
    /// A sequence, a set or a map.
    List {
        family: String,
        options: String,
        element: NodeId,
    },
    /// A struct or a tuple.
    Record(Vec<Field>),
    Enum(Vec<Variant>),
}

impl Node {
    /// What it is, for a message.
    pub(super) fn summary(&self) -> String {
        match self {
            Self::Leaf(Leaf { name, options, .. }) => format!("`{name}{options}`"),
            Self::Option(_) => "an `Option`".to_owned(),
            Self::Box(_) => "a `Box`".to_owned(),
            Self::Array { length, .. } => format!("an array of {length}"),
            Self::List { family, options, .. } => format!("a `{family}{options}`"),
            Self::Record(_) => "a struct".to_owned(),
            Self::Enum(_) => "an enum".to_owned(),
        }
    }

    fn children(&self) -> Vec<NodeId> {
        let nodes = |fields: &[Field]| Vec::from_iter(fields.iter().map(|field| field.node));
        match self {
            Self::Leaf(_) => Vec::new(),
            Self::Option(inner)
            | Self::Box(inner)
            | Self::Array { element: inner, .. }
            | Self::List { element: inner, .. } => vec![*inner],
            Self::Record(fields) => nodes(fields),
            Self::Enum(variants) => {
                variants.iter().flat_map(|variant| nodes(&variant.fields)).collect()
            }
        }
    }
}

/// Any number of types, which share their parts. One that was read may have cycles that no Rust type could.
#[derive(Net, Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Description {
    nodes: Vec<Node>,
    /// Each former name of a type among them, with the name that it has now.
    renames: Vec<(String, String)>,
    /// The derived types that have been added.
    #[net(skip)]
    derived: Vec<(TypeId, NodeId)>,
}

fn owned(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

impl Description {
    /// Adds a type, and returns its node. It fails if a default is over its field's limit.
    pub(crate) fn add(&mut self, shape: &Shape) -> Result<NodeId, ValueError> {
        if let Some(&(_, node)) = self.derived.iter().find(|(id, _)| Some(*id) == shape.id()) {
            return Ok(node);
        }
        // A recursive type names its own node before that is filled in.
        let node = self.nodes.len() as NodeId;
        self.nodes.push(Node::Record(Vec::new()));
        self.derived.extend(shape.id().map(|id| (id, node)));
        for &former in shape.type_notes.was.iter().chain(&shape.built_notes.type_was) {
            let name = shape.name();
            let without_arguments = name.split('<').next().unwrap_or(&name);
            self.renames.push((former.to_owned(), without_arguments.to_owned()));
        }
        self.nodes[node as usize] = self.describe(shape)?;
        Ok(node)
    }

    fn describe(&mut self, shape: &Shape) -> Result<Node, ValueError> {
        if let Some(leaf) = leaf_of(shape) {
            return Ok(Node::Leaf(leaf));
        }
        Ok(match &shape.kind {
            Kind::Option { inner, .. } => Node::Option(self.add(inner)?),
            Kind::Box(inner) => Node::Box(self.add(inner)?),
            Kind::Array { element, length, .. } => {
                Node::Array { element: self.add(element)?, length: *length as u64 }
            }
            Kind::List { family, element } | Kind::Map { family, entry: element } => Node::List {
                family: (*family).to_owned(),
                options: options(shape.hints.of_collection()),
                element: self.add(element)?,
            },
            Kind::Tuple(members) => {
                let field = |(position, member): (usize, &Shape)| {
                    self.add_field(&position.to_string(), member)
                };
                Node::Record(members.iter().enumerate().map(field).collect::<Result<_, _>>()?)
            }
            Kind::Struct { fields, .. } => Node::Record(self.add_fields(&fields.get())?),
            Kind::Enum { variants, .. } => {
                let variant = |(name, fields): (&str, Fields)| {
                    let renames = shape.type_notes.variants_were.iter();
                    let was = renames.filter(|(new, _)| *new == name).map(|&(_, old)| old.into());
                    let fields = self.add_fields(&fields)?;
                    Ok(Variant { name: name.to_owned(), was: was.collect(), fields })
                };
                Node::Enum(
                    variants.get().into_iter().map(variant).collect::<Result<_, ValueError>>()?,
                )
            }
            _ => unreachable!("every other kind is a leaf"),
        })
    }

    fn add_fields(&mut self, fields: &Fields) -> Result<Vec<Field>, ValueError> {
        fields.iter().map(|(name, shape)| self.add_field(name, shape)).collect()
    }

    fn add_field(&mut self, name: &str, shape: &Shape) -> Result<Field, ValueError> {
        Ok(Field {
            name: name.to_owned(),
            was: owned(&[shape.field_notes.was, &shape.built_notes.field_was].concat()),
            node: self.add(shape)?,
            default: default_of(shape).map_err(|error| error.within(name))?,
        })
    }

    /// Fails if a description that was read, or one of `roots`, names a node that is not there.
    pub(crate) fn check(&self, roots: impl Iterator<Item = NodeId>) -> Result<(), DecodeError> {
        let mut named = self.nodes.iter().flat_map(Node::children).chain(roots);
        if named.all(|node| (node as usize) < self.nodes.len()) {
            Ok(())
        } else {
            Err(DecodeError::Invalid("description of a type"))
        }
    }

    pub(super) fn node(&self, node: NodeId) -> &Node {
        &self.nodes[node as usize]
    }

    /// The name that a type of an older version has here. Its generic arguments are renamed too.
    pub(crate) fn renamed(&self, former: &str) -> String {
        let rename = |word: &str| {
            let found = self.renames.iter().find(|(old, _)| old == word);
            found.map(|(_, new)| new.clone())
        };
        let is_mark = |character: char| "<>()[],; ".contains(character);
        let rename_piece = |piece: &str| {
            let word = piece.trim_end_matches(is_mark);
            rename(word).map_or_else(|| piece.to_owned(), |new| new + &piece[word.len()..])
        };
        rename(former)
            .unwrap_or_else(|| former.split_inclusive(is_mark).map(rename_piece).collect())
    }
}

fn default_of(field: &Shape) -> Result<Option<DefaultBytes>, ValueError> {
    let in_both = |write: &dyn Fn(&mut Encoder<'_>) -> Result<(), ValueError>| {
        let exact = encode_with(Precision::Exact, write)?;
        Ok(Some(DefaultBytes { exact, declared: encode_with(Precision::Declared, write)? }))
    };
    if let Some(write) = field.field_notes.default {
        return in_both(&write);
    }
    let Some(packed) = &field.built_notes.default else { return Ok(None) };
    let unpackable = |_| ValueError::new(ValueCause::Mispacked("its type has no packed form"));
    let layout = Layout::of(field).map_err(unpackable)?;
    in_both(&|out| layout.encode_whole(packed, out))
}

fn leaf_of(shape: &Shape) -> Option<Leaf> {
    use Width::{Bytes, Sized, Varints};
    let hints = shape.hints;
    let is_rounded = hints.precision.is_some() || (hints.angle && hints.bits.is_some());
    let float = |bytes: u8| (Bytes(bytes), if is_rounded { Varints(1) } else { Bytes(bytes) });
    let mut name = Shape::new(shape.kind.clone(), hints).name();
    let ((exact, declared), lanes) = match &shape.kind {
        Kind::Bool | Kind::Button | Kind::Integer { bits: 8, .. } => ((Bytes(1), Bytes(1)), 1),
        Kind::Integer { bits: 16, .. } => ((Bytes(2), Bytes(2)), 1),
        Kind::Char | Kind::Integer { bits: 32, .. } => ((Varints(1), Varints(1)), 1),
        Kind::Integer { bits: 64, .. } => ((Varints(1), Varints(1)), 2),
        Kind::Integer { .. } => ((Varints(2), Varints(2)), 4),
        Kind::F32 => (float(4), 1),
        Kind::F64 => (float(8), 2),
        Kind::String | Kind::Opaque => ((Sized, Sized), 0),
        // An `Option` of a reference has the very same bytes.
        Kind::Entity | Kind::Option { nullable: true, .. } => {
            name = "Entity".to_owned();
            ((Bytes(6), Bytes(6)), 0)
        }
        _ if shape.is_quaternion() => {
            name = "Quat".to_owned();
            let packed = hints.bits.map_or(16, |bits| (2 + 3 * bits).div_ceil(8) as u8);
            ((Bytes(16), Bytes(packed)), 4)
        }
        _ => return None,
    };
    Some(Leaf { name, options: options(hints), exact, declared, lanes })
}
