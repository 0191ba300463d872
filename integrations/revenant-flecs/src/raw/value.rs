//! A reflected value in flecs' memory, to its [packed](revenant::RuntimeType) bytes and back.
//!
//! Whatever the bytes are, what is written is a valid value of the type.

use std::{ffi::CStr, ptr};

use flecs_ecs::{prelude::*, sys};
use revenant::Entity as Id;

use super::{
    data_type,
    layout::{Layout, Node, Storage},
};

const _: () = assert!(cfg!(target_endian = "little"), "numbers are packed as they are in memory");

impl Layout {
    /// Appends the value that `entity` has for `id`, and returns whether there is one. `refer` gives
    /// the id that an entity member is packed as.
    pub(crate) fn pack(
        &self,
        entity: EntityView<'_>,
        id: u64,
        refer: &dyn Fn(Entity) -> Id,
        packed: &mut Vec<u8>,
    ) -> bool {
        let value = entity.get_untyped(id);
        if value.is_null() || data_type(&entity.world(), id) != Some(self.entity) {
            return false;
        }
        // SAFETY: the value is of this type, and `refer` does not change the world.
        unsafe { self.pack_at(value.cast_mut().cast(), refer, packed) };
        true
    }

    /// Sets the value that `entity` has for `id`. `refer` gives what an entity member becomes, from
    /// what it is and the id that was packed. Members without reflection stay as they are.
    pub(crate) fn unpack(
        &self,
        entity: EntityView<'_>,
        id: u64,
        refer: &dyn Fn(Entity, Id) -> Entity,
        mut packed: &[u8],
    ) {
        let world = entity.world();
        if data_type(&world, id) != Some(self.entity) {
            return;
        }
        // SAFETY: a type that needs a constructor has one, or `Layout::of` has refused it. The
        // pointer is taken after the observers of `add` have run, and is to the entity's own value.
        unsafe {
            if !entity.owns(id) {
                entity.add_id_unchecked(id);
            }
            if entity.is_alive() && entity.owns(id) {
                let value = entity.get_untyped(id).cast_mut().cast();
                let read = self.unpack_at(&world, value, refer, &mut packed);
                debug_assert!(read.is_some(), "Revenant has checked the value");
                sys::ecs_modified_id(world.ptr_mut(), *entity.id(), id);
            }
        }
    }

    /// Takes one packed value off the front of `packed`.
    pub(crate) fn split_off<'a>(&self, packed: &mut &'a [u8]) -> Option<&'a [u8]> {
        let whole = *packed;
        let size = match &self.node {
            Node::Bool => 1,
            Node::Number(number) => number.bytes(),
            Node::Reference => size_of::<u64>(),
            Node::Enum(_) => size_of::<u32>(),
            Node::CString | Node::RustString => take_count(packed)?,
            Node::Array(element, length) => {
                (0..*length).try_for_each(|_| element.split_off(packed).map(drop))?;
                0
            }
            Node::List(element, _) => {
                (0..take_count(packed)?).try_for_each(|_| element.split_off(packed).map(drop))?;
                0
            }
            Node::Struct(members) => {
                members.iter().try_for_each(|member| member.layout.split_off(packed).map(drop))?;
                0
            }
        };
        packed.split_off(..size)?;
        Some(&whole[..whole.len() - packed.len()])
    }

    /// # Safety
    ///
    /// `value` must point to a value of this type.
    unsafe fn pack_at(&self, value: *mut u8, refer: &dyn Fn(Entity) -> Id, packed: &mut Vec<u8>) {
        let put_count = |count: usize, packed: &mut Vec<u8>| {
            packed.extend(u32::try_from(count).unwrap_or(u32::MAX).to_le_bytes());
        };
        let put_text = |text: &[u8], packed: &mut Vec<u8>| {
            put_count(text.len(), packed);
            packed.extend_from_slice(text);
        };
        // SAFETY: each part lies within the value, and is of the type that its node says.
        unsafe {
            match &self.node {
                Node::Bool => packed.push(u8::from(*value != 0)),
                Node::Number(number) => {
                    packed.extend_from_slice(std::slice::from_raw_parts(value, number.bytes()));
                }
                Node::Reference => {
                    let target = Entity::new(value.cast::<u64>().read_unaligned());
                    packed.extend(refer(target).to_bits().to_le_bytes());
                }
                Node::Enum(constants) => {
                    let held = std::slice::from_raw_parts(value, self.size);
                    let is_held =
                        |(_, constant): &(_, i128)| constant.to_le_bytes().starts_with(held);
                    // Revenant refuses a position that is past the last constant.
                    put_count(constants.iter().position(is_held).unwrap_or(usize::MAX), packed);
                }
                Node::CString => {
                    let text = value.cast::<*const std::ffi::c_char>().read();
                    let text = if text.is_null() { c"" } else { CStr::from_ptr(text) };
                    put_text(text.to_bytes(), packed);
                }
                Node::RustString => put_text((*value.cast::<String>()).as_bytes(), packed),
                Node::Array(element, length) => {
                    for position in 0..*length {
                        element.pack_at(value.add(position * element.size), refer, packed);
                    }
                }
                Node::List(element, storage) => {
                    let count = storage.count(value);
                    put_count(count, packed);
                    for position in 0..count {
                        element.pack_at(storage.element(value, element, position), refer, packed);
                    }
                }
                Node::Struct(members) => {
                    for member in members {
                        member.layout.pack_at(value.add(member.offset), refer, packed);
                    }
                }
            }
        }
    }

    /// Stops with `None` where the bytes are no value.
    ///
    /// # Safety
    ///
    /// `value` must point to a value of this type, which nothing else refers to.
    unsafe fn unpack_at(
        &self,
        world: &World,
        value: *mut u8,
        refer: &dyn Fn(Entity, Id) -> Entity,
        packed: &mut &[u8],
    ) -> Option<()> {
        let mut take_text = || {
            let length = take_count(packed)?;
            str::from_utf8(packed.split_off(..length)?).ok()
        };
        // SAFETY: each part lies within the value, and is of the type that its node says. flecs
        // allocates a C string with its own functions, and so does this.
        unsafe {
            match &self.node {
                Node::RustString => take_text()?.clone_into(&mut *value.cast::<String>()),
                Node::CString => {
                    let text = [take_text()?.as_bytes(), &[0]].concat();
                    let (duplicate, free) = (sys::ecs_os_api.strdup_?, sys::ecs_os_api.free_?);
                    let copy = duplicate(text.as_ptr().cast());
                    free(value.cast::<*mut std::ffi::c_char>().replace(copy).cast());
                }
                Node::Bool => *value = u8::from(*packed.split_off_first()? != 0),
                Node::Number(number) => {
                    let bytes = packed.split_off(..number.bytes())?;
                    ptr::copy_nonoverlapping(bytes.as_ptr(), value, bytes.len());
                }
                Node::Reference => {
                    let bits = u64::from_le_bytes(packed.split_off(..8)?.try_into().ok()?);
                    let held = Entity::new(value.cast::<u64>().read_unaligned());
                    value.cast::<u64>().write_unaligned(*refer(held, Id::from_bits(bits)?));
                }
                Node::Enum(constants) => {
                    let (_, constant) = constants.get(take_count(packed)?)?;
                    ptr::copy_nonoverlapping(constant.to_le_bytes().as_ptr(), value, self.size);
                }
                Node::Array(element, length) => {
                    for position in 0..*length {
                        let at = value.add(position * element.size);
                        element.unpack_at(world, at, refer, packed)?;
                    }
                }
                Node::List(element, storage) => {
                    // Each element takes a byte at least, which bounds what is allocated.
                    let count = take_count(packed).filter(|&count| count <= packed.len())?;
                    storage.resize(world, value, element, count)?;
                    for position in 0..count {
                        let at = storage.element(value, element, position);
                        element.unpack_at(world, at, refer, packed)?;
                    }
                }
                Node::Struct(members) => {
                    for member in members {
                        member.layout.unpack_at(world, value.add(member.offset), refer, packed)?;
                    }
                }
            }
        }
        Some(())
    }
}

fn take_count(packed: &mut &[u8]) -> Option<usize> {
    Some(u32::from_le_bytes(packed.split_off(..4)?.try_into().ok()?) as usize)
}

/// For each method, `list` must point to a list that is stored this way, of elements of type `of`.
impl Storage {
    unsafe fn count(&self, list: *mut u8) -> usize {
        // SAFETY: the caller gives such a list.
        unsafe {
            match self {
                Self::Vector => (*list.cast::<sys::ecs_vec_t>()).count as usize,
                Self::Opaque { count, .. } => count(list.cast()),
            }
        }
    }

    unsafe fn element(&self, list: *mut u8, of: &Layout, position: usize) -> *mut u8 {
        // SAFETY: the caller gives such a list, and a position below its count.
        unsafe {
            match self {
                Self::Vector => {
                    (*list.cast::<sys::ecs_vec_t>()).array.cast::<u8>().add(position * of.size)
                }
                Self::Opaque { element, .. } => element(list.cast(), position).cast(),
            }
        }
    }

    unsafe fn resize(&self, world: &World, list: *mut u8, of: &Layout, count: usize) -> Option<()> {
        // SAFETY: the caller gives such a list. A vector's elements are all dropped before it is
        // reallocated, so none is moved, and are all constructed afterwards.
        unsafe {
            match self {
                _ if self.count(list) == count => {}
                Self::Opaque { resize, .. } => resize(list.cast(), count),
                Self::Vector => {
                    // flecs rounds the capacity up to a power of two, and counts bytes in an `i32`.
                    i32::try_from(count.checked_mul(2 * of.size)?).ok()?;
                    let vector = list.cast::<sys::ecs_vec_t>();
                    let info = sys::ecs_get_type_info(world.ptr_mut(), *of.entity).as_ref()?;
                    if let Some(drop) = info.hooks.dtor.filter(|_| (*vector).count > 0) {
                        drop((*vector).array, (*vector).count, info);
                    }
                    sys::ecs_vec_set_count(ptr::null_mut(), vector, info.size, count as i32);
                    if count > 0 {
                        ptr::write_bytes((*vector).array.cast::<u8>(), 0, count * of.size);
                        if let Some(construct) = info.hooks.ctor {
                            construct((*vector).array, count as i32, info);
                        }
                    }
                }
            }
        }
        Some(())
    }
}
