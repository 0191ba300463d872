//! A type's wire layout as rows of text, so that two builds can name the field they disagree on.
//!
//! A row holds what changes the bytes or their meaning. `lerp`, `teleport` and the names of nested
//! types do not.

use std::any::TypeId;

use super::shape::{Fields, Kind, join};
use super::{Hints, Shape};

impl Shape {
    /// A (field path, layout) pair for each leaf and variant, in wire order.
    pub(crate) fn describe(&self) -> Vec<(String, String)> {
        let mut description = Description::default();
        description.shape(self, "", "");
        description.rows
    }
}

#[derive(Default)]
struct Description {
    rows: Vec<(String, String)>,
    /// The derived types being described, outermost first, with their paths.
    open: Vec<(TypeId, String)>,
}

impl Description {
    /// `around` tells of the containers between the root and `shape`.
    fn shape(&mut self, shape: &Shape, path: &str, around: &str) {
        let Some(id) = shape.id() else { return self.contents(shape, path, around) };
        if let Some((_, first)) = self.open.iter().find(|(open, _)| *open == id) {
            let first = if first.is_empty() { "the whole value" } else { first };
            return self.row(path, format!("{around}the type of {first}"));
        }
        self.open.push((id, path.to_owned()));
        self.contents(shape, path, around);
        self.open.pop();
    }

    fn contents(&mut self, shape: &Shape, path: &str, around: &str) {
        let each = format!("{path}[]");
        match &shape.kind {
            Kind::Option { inner, .. } => self.shape(inner, path, &format!("{around}optional ")),
            Kind::Box(inner) => self.shape(inner, path, &format!("{around}boxed ")),
            Kind::Array { element, length, axes: [] } => {
                self.shape(element, &each, &format!("{around}array of {length} "));
            }
            Kind::List { family, element: inner } | Kind::Map { family, entry: inner } => {
                let max = options(shape.hints.of_collection());
                self.shape(inner, &each, &format!("{around}{family}{max} of "));
            }
            Kind::Tuple(members) if !members.is_empty() => {
                for (index, member) in members.iter().enumerate() {
                    self.shape(member, &join(path, &index.to_string()), around);
                }
            }
            Kind::Struct { fields, .. } => match fields.get() {
                fields if fields.is_empty() => self.row(path, format!("{around}()")),
                fields => self.fields(&fields, path, around),
            },
            Kind::Enum { variants, .. } => {
                for (index, (name, fields)) in variants.get().iter().enumerate() {
                    let path = join(path, name);
                    self.row(&path, format!("{around}variant {index}"));
                    self.fields(fields, &path, around);
                }
            }
            _ => self.row(path, format!("{around}{}{}", shape.name(), options(shape.hints))),
        }
    }

    fn fields(&mut self, fields: &Fields, path: &str, around: &str) {
        for (name, field) in fields {
            self.shape(field, &join(path, name), around);
        }
    }

    fn row(&mut self, path: &str, layout: String) {
        self.rows.push((path.to_owned(), layout));
    }
}

pub(super) fn options(hints: Hints) -> String {
    let options = [
        hints.precision.map(|step| format!("precision = {step}")),
        (hints.angle && hints.bits.is_some()).then(|| "angle".to_owned()),
        hints.bits.map(|bits| format!("bits = {bits}")),
        hints.max.map(|max| format!("max = {max}")),
    ];
    let options: Vec<_> = options.into_iter().flatten().collect();
    if options.is_empty() { String::new() } else { format!(" ({})", options.join(", ")) }
}
