//! The shape that a reflected type is sent as, with the hints that are set on it and its members.

use flecs_ecs::prelude::*;
use revenant::{
    Entity as Id, Net,
    schema::{Hints, Shape},
};

use super::{name, runtime::unsendable};
use crate::{
    Error,
    hints::{Lerp, MaxLength, Precision},
    raw::{Layout, Node, Number},
};

/// The layout and shape of a component with data. One that is no struct is sent as a tuple struct.
pub(super) fn reflect(component: EntityView<'_>) -> Result<(Layout, Shape), Error> {
    let layout = Layout::of(component).ok_or_else(|| Error::Unregistered(name(component)))?;
    let layout = layout.map_err(|problem| unsendable(component, problem))?;
    let shape = shape_of(&component.world(), &layout, Asked::default());
    if let Node::Struct(_) = layout.node() {
        return Ok((layout, shape));
    }
    Ok((layout, Shape::record(&name(component), [("0", shape)])))
}

/// The hints that reach one part of a type.
#[derive(Clone, Copy)]
struct Asked {
    /// For a float: from the nearest member or type around it that has each.
    floats: Hints,
    /// For anything else: from its own member, so that Revenant reports one that does not suit it.
    own: Hints,
    max: Option<usize>,
}

impl Default for Asked {
    fn default() -> Self {
        Self { floats: Hints::NONE, own: Hints::NONE, max: None }
    }
}

fn with_hints_of(entity: EntityView<'_>, mut hints: Hints) -> Hints {
    if let Some(Precision(step)) = entity.try_cloned::<&Precision>() {
        hints = hints.precision(step);
    }
    if entity.has(Lerp::id()) { hints.lerp() } else { hints }
}

fn shape_of(world: &World, layout: &Layout, mut asked: Asked) -> Shape {
    let entity = world.entity_from_id(layout.entity());
    asked.floats = with_hints_of(entity, asked.floats);
    let limited = |hints: Hints| asked.max.map_or(hints, |max| hints.max(max));
    let own = limited(asked.own);
    match layout.node() {
        Node::Bool => bool::shape(own),
        Node::Number(Number::Float { bytes: 4 }) => f32::shape(limited(asked.floats)),
        Node::Number(Number::Float { .. }) => f64::shape(limited(asked.floats)),
        Node::Number(Number::Unsigned { bytes: 1 }) => u8::shape(own),
        Node::Number(Number::Unsigned { bytes: 2 }) => u16::shape(own),
        Node::Number(Number::Unsigned { bytes: 4 }) => u32::shape(own),
        Node::Number(Number::Unsigned { .. }) => u64::shape(own),
        Node::Number(Number::Signed { bytes: 1 }) => i8::shape(own),
        Node::Number(Number::Signed { bytes: 2 }) => i16::shape(own),
        Node::Number(Number::Signed { bytes: 4 }) => i32::shape(own),
        Node::Number(Number::Signed { .. }) => i64::shape(own),
        Node::Reference => Id::shape(own),
        Node::CString | Node::RustString => String::shape(own),
        Node::Enum(constants) => {
            Shape::enumeration(&name(entity), constants.iter().map(|(name, _)| name.as_str()))
        }
        Node::Array(element, length) => Shape::array(shape_of(world, element, asked), *length),
        Node::List(element, _) => {
            Shape::list(shape_of(world, element, Asked { max: None, ..asked }), asked.max)
        }
        Node::Struct(members) => {
            let fields = members.iter().map(|member| {
                let mut asked = Asked { floats: asked.floats, ..Asked::default() };
                if let Some(entity) = member.entity.map(|entity| world.entity_from_id(entity)) {
                    asked.floats = with_hints_of(entity, asked.floats);
                    asked.own = with_hints_of(entity, Hints::NONE);
                    asked.max = entity.try_cloned::<&MaxLength>().map(|MaxLength(max)| max);
                }
                (member.name.as_str(), shape_of(world, &member.layout, asked))
            });
            Shape::record(&name(entity), fields)
        }
    }
}
