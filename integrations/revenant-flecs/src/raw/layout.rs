//! A type's reflection, read once into a tree. Each part of a [`Layout`] lies within its parent.

use std::ffi::{CStr, c_void};

use flecs_ecs::{prelude::*, sys};

/// As deep as Revenant lets a type nest. A type that contains itself ends here too.
const DEPTH_MAX: usize = 32;

/// Where the parts of a reflected type are in memory. Only this module can make one.
pub(crate) struct Layout {
    pub(super) entity: Entity,
    pub(super) size: usize,
    pub(super) node: Node,
}

pub(crate) enum Node {
    Bool,
    Number(Number),
    Reference,
    /// Its constants, ordered by value.
    Enum(Vec<(String, i128)>),
    /// A `char*` that flecs allocates.
    CString,
    RustString,
    Array(Box<Layout>, usize),
    List(Box<Layout>, Storage),
    Struct(Vec<Member>),
}

#[derive(Clone, Copy)]
pub(crate) enum Number {
    Unsigned { bytes: usize },
    Signed { bytes: usize },
    Float { bytes: usize },
}

impl Number {
    pub(super) fn bytes(self) -> usize {
        let (Self::Unsigned { bytes } | Self::Signed { bytes } | Self::Float { bytes }) = self;
        bytes
    }
}

/// How a list keeps its elements.
pub(crate) enum Storage {
    /// In an `ecs_vec_t`.
    Vector,
    /// Behind the callbacks of an opaque type, as a `Vec` does.
    Opaque {
        count: unsafe extern "C-unwind" fn(*const c_void) -> usize,
        resize: unsafe extern "C-unwind" fn(*mut c_void, usize),
        element: unsafe extern "C-unwind" fn(*mut c_void, usize) -> *mut c_void,
    },
}

pub(crate) struct Member {
    pub(crate) name: String,
    /// The entity that stands for the member, if flecs has made one.
    pub(crate) entity: Option<Entity>,
    pub(crate) layout: Layout,
    pub(super) offset: usize,
}

impl Layout {
    /// Reads a component's reflection. It is `None` without any, and an error says what is wrong.
    pub(crate) fn of(component: EntityView<'_>) -> Option<Result<Self, String>> {
        // SAFETY: this is the id of `EcsType`.
        let reflected = unsafe { meta::<sys::EcsType>(component, sys::FLECS_IDEcsTypeID_) }?;
        if reflected.existing && lacks_constructor(component) {
            return Some(Err("it has a destructor but no constructor; derive `Default`".into()));
        }
        Some(Self::read(component, 0))
    }

    /// The type's entity.
    pub(crate) fn entity(&self) -> Entity {
        self.entity
    }

    pub(crate) fn node(&self) -> &Node {
        &self.node
    }

    fn read(of: EntityView<'_>, depth: usize) -> Result<Self, String> {
        let refuse = |problem: &str| format!("`{}` {problem}", of.name());
        if depth > DEPTH_MAX {
            return Err(refuse("contains itself, or is nested too deep"));
        }
        let size = of.try_cloned::<&flecs::Component>().map_or(0, |info| info.size as usize);
        let node = Self::read_node(of, depth)?.ok_or_else(|| {
            refuse("has no reflection, or is an id or an opaque type that is no `String` or vector")
        })?;
        let extent = match &node {
            Node::Bool => 1,
            Node::Number(number) => number.bytes(),
            Node::Reference => size_of::<u64>(),
            Node::Enum(_) if size > size_of::<u64>() => return Err(refuse("is no C-like enum")),
            Node::Enum(_) | Node::RustString | Node::List(_, Storage::Opaque { .. }) => size,
            Node::CString => size_of::<*mut c_void>(),
            Node::Array(element, length) => element.size * length,
            Node::List(_, Storage::Vector) => size_of::<sys::ecs_vec_t>(),
            Node::Struct(members) => {
                members.iter().map(|member| member.offset + member.layout.size).max().unwrap_or(0)
            }
        };
        if size == 0 || extent > size {
            return Err(refuse("is smaller than its reflection says"));
        }
        Ok(Self { entity: of.id(), size, node })
    }

    fn read_node(of: EntityView<'_>, depth: usize) -> Result<Option<Node>, String> {
        let world = of.world();
        let part = |id: u64| Self::read(world.entity_from_id(id), depth + 1);
        if of.id() == world.component_id::<String>() {
            return Ok(Some(Node::RustString));
        }
        // SAFETY: each type goes with its id. A struct's vector holds members and an enum's holds
        // constants, whose names end in a zero. Nothing here changes the world.
        unsafe {
            if let Some(opaque) = meta::<sys::EcsOpaque>(of, sys::FLECS_IDEcsOpaqueID_) {
                let as_type = world.entity_from_id(opaque.as_type);
                let vector = meta::<sys::EcsVector>(as_type, sys::FLECS_IDEcsVectorID_);
                let (Some(vector), Some(count), Some(resize), Some(element)) =
                    (vector, opaque.count, opaque.resize, opaque.ensure_element)
                else {
                    return Ok(None);
                };
                let storage = Storage::Opaque { count, resize, element };
                return Ok(Some(Node::List(Box::new(part(vector.type_)?), storage)));
            }
            if let Some(primitive) = meta::<sys::EcsPrimitive>(of, sys::FLECS_IDEcsPrimitiveID_) {
                return Ok(primitive_node(primitive.kind));
            }
            if of.owns(sys::FLECS_IDEcsBitmaskID_) {
                return Ok(Some(Node::Number(Number::Unsigned { bytes: 4 })));
            }
            if let Some(enumeration) = meta::<sys::EcsConstants>(of, sys::FLECS_IDEcsConstantsID_) {
                let constants = slice::<sys::ecs_enum_constant_t>(&enumeration.ordered_constants);
                // flecs fills one of the two, by the enum's sign, and leaves the other zero.
                let mut constants = Vec::from_iter(constants.iter().map(|constant| {
                    let value = match constant.value {
                        0 => i128::from(constant.value_unsigned),
                        signed => i128::from(signed),
                    };
                    (CStr::from_ptr(constant.name).to_string_lossy().into_owned(), value)
                }));
                constants.sort_by_key(|&(_, value)| value);
                return Ok(Some(Node::Enum(constants)));
            }
            if let Some(array) = meta::<sys::EcsArray>(of, sys::FLECS_IDEcsArrayID_) {
                return Ok(Some(Node::Array(Box::new(part(array.type_)?), array.count as usize)));
            }
            if let Some(vector) = meta::<sys::EcsVector>(of, sys::FLECS_IDEcsVectorID_) {
                return Ok(Some(Node::List(Box::new(part(vector.type_)?), Storage::Vector)));
            }
            let Some(record) = meta::<sys::EcsStruct>(of, sys::FLECS_IDEcsStructID_) else {
                return Ok(None);
            };
            let mut members = Vec::new();
            for member in slice::<sys::ecs_member_t>(&record.members) {
                let mut layout = part(member.type_)?;
                if let Ok(length @ 2..) = usize::try_from(member.count) {
                    let (entity, size) = (layout.entity, layout.size * length);
                    layout = Self { entity, size, node: Node::Array(Box::new(layout), length) };
                }
                members.push(Member {
                    name: CStr::from_ptr(member.name).to_string_lossy().into_owned(),
                    entity: (member.member != 0).then(|| Entity::new(member.member)),
                    layout,
                    offset: member.offset.unsigned_abs() as usize,
                });
            }
            Ok(Some(Node::Struct(members)))
        }
    }
}

fn primitive_node(kind: sys::ecs_primitive_kind_t) -> Option<Node> {
    Some(Node::Number(match kind {
        sys::ecs_primitive_kind_t_EcsBool => return Some(Node::Bool),
        sys::ecs_primitive_kind_t_EcsString => return Some(Node::CString),
        sys::ecs_primitive_kind_t_EcsEntity => return Some(Node::Reference),
        sys::ecs_primitive_kind_t_EcsChar
        | sys::ecs_primitive_kind_t_EcsByte
        | sys::ecs_primitive_kind_t_EcsU8 => Number::Unsigned { bytes: 1 },
        sys::ecs_primitive_kind_t_EcsU16 => Number::Unsigned { bytes: 2 },
        sys::ecs_primitive_kind_t_EcsU32 => Number::Unsigned { bytes: 4 },
        sys::ecs_primitive_kind_t_EcsU64 => Number::Unsigned { bytes: 8 },
        sys::ecs_primitive_kind_t_EcsUPtr => Number::Unsigned { bytes: size_of::<usize>() },
        sys::ecs_primitive_kind_t_EcsI8 => Number::Signed { bytes: 1 },
        sys::ecs_primitive_kind_t_EcsI16 => Number::Signed { bytes: 2 },
        sys::ecs_primitive_kind_t_EcsI32 => Number::Signed { bytes: 4 },
        sys::ecs_primitive_kind_t_EcsI64 => Number::Signed { bytes: 8 },
        sys::ecs_primitive_kind_t_EcsIPtr => Number::Signed { bytes: size_of::<isize>() },
        sys::ecs_primitive_kind_t_EcsF32 => Number::Float { bytes: 4 },
        sys::ecs_primitive_kind_t_EcsF64 => Number::Float { bytes: 8 },
        _ => return None,
    }))
}

/// Whether flecs would add the component as zeroes, and later drop those.
fn lacks_constructor(component: EntityView<'_>) -> bool {
    // SAFETY: flecs returns null or the hooks of a living type.
    let hooks =
        unsafe { sys::ecs_get_hooks_id(component.world().ptr_mut(), *component.id()).as_ref() };
    let zeroes: sys::ecs_xtor_t = Some(sys::flecs_default_ctor);
    hooks.is_some_and(|hooks| {
        let is_own = |(ctor, zeroes)| !std::ptr::fn_addr_eq(ctor, zeroes);
        hooks.dtor.is_some() && !hooks.ctor.zip(zeroes).is_some_and(is_own)
    })
}

/// # Safety
///
/// `id` must be the component whose type is `T`, and the world must not change while it is held.
unsafe fn meta<T>(of: EntityView<'_>, id: u64) -> Option<&T> {
    // SAFETY: flecs returns null or a value of the component.
    unsafe { of.get_untyped(id).cast::<T>().as_ref() }
}

/// # Safety
///
/// The vector's elements must be of type `T`.
unsafe fn slice<T>(vector: &sys::ecs_vec_t) -> &[T] {
    if vector.count <= 0 {
        return &[];
    }
    // SAFETY: a vector that is not empty points to `count` elements.
    unsafe { std::slice::from_raw_parts(vector.array.cast(), vector.count as usize) }
}
