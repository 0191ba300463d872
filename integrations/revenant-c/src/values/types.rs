//! A type with its layout in C, and the values of it that cross the boundary.

use std::{
    borrow::Cow,
    ffi::{CString, c_char, c_void},
    sync::Arc,
};

use revenant::RuntimeType;

use crate::{
    boundary::{
        failure::{Outcome, RV_ABSENT, RV_OK, c_text, guard, rv_result},
        handles::{self, Handle},
        pointers::{Out, bytes, check_size, elements, read_array},
    },
    values::native::Native,
};

/// A component, an input, an event, a command or a message, or a part of one. Two that are
/// described alike are one type, and a game keeps its types when their handles are freed.
pub struct rv_type {}

impl Handle for rv_type {
    type Object = Type;
}

pub(crate) struct Type {
    pub(crate) described: RuntimeType,
    pub(crate) native: Native,
    name: CString,
    /// Whether it has one unnamed field, and was given another name than that field's type has.
    pub(crate) is_misnamed: bool,
}

impl Type {
    pub(crate) fn new(described: RuntimeType, native: Native) -> Self {
        Self { name: c_text(described.name()), described, native, is_misnamed: false }
    }

    pub(crate) fn into_handle(self) -> *mut rv_type {
        handles::insert(Arc::new(self))
    }

    fn check(&self, value: *const c_void, size: usize) -> Outcome<()> {
        check_size(size, self.native.size(), self.described.name())?;
        // SAFETY: nothing is read.
        unsafe { elements(value.cast::<u8>(), size, "value").map(drop) }
    }

    pub(crate) unsafe fn pack<'a>(
        &self,
        value: *const c_void,
        size: usize,
    ) -> Outcome<Cow<'a, [u8]>> {
        self.pack_many(value, size, 1)
    }

    /// The packed forms of the values in an array, one after another.
    pub(crate) unsafe fn pack_many<'a>(
        &self,
        values: *const c_void,
        size: usize,
        count: usize,
    ) -> Outcome<Cow<'a, [u8]>> {
        check_size(size, self.native.size(), self.described.name())?;
        let all = bytes(values.cast(), size.saturating_mul(count), "value")?;
        if matches!(self.native, Native::Bytes(_)) {
            return Ok(Cow::Borrowed(all));
        }
        let mut packed: Vec<u8> = Vec::new();
        self.native
            .pack_each(all.as_ptr(), count, &mut packed)
            .map_err(|failure| failure.within(self.described.name()))?;
        Ok(Cow::Owned(packed))
    }

    pub(crate) unsafe fn place(&self, value: *mut c_void, size: usize) -> Outcome<Place<'_>> {
        self.check(value, size)?;
        Ok(Place { native: &self.native, value: value.cast() })
    }
}

/// Room for one value in the caller's memory.
pub(crate) struct Place<'a> {
    native: &'a Native,
    value: *mut u8,
}

impl Place<'_> {
    /// Writes a packed value that has come from the library, if there is one.
    pub(crate) fn fill(self, packed: Option<impl AsRef<[u8]>>) -> rv_result {
        let Some(packed) = packed else { return RV_ABSENT };
        // SAFETY: `Type::place` has checked the size that its caller promised.
        unsafe { self.native.unpack(&mut packed.as_ref(), self.value) };
        RV_OK
    }
}

/// One component of a new entity.
#[repr(C)]
pub struct rv_value {
    /// Its type.
    pub of: *const rv_type,
    /// The value.
    pub data: *const c_void,
    /// The `sizeof` of the value.
    pub data_size: usize,
}

/// The components of a new entity.
pub(crate) struct Bundle<'a>(Vec<(Arc<Type>, Cow<'a, [u8]>)>);

impl Bundle<'_> {
    pub(crate) unsafe fn read(values: *const rv_value, count: usize) -> Outcome<Self> {
        let pack = |value: rv_value| {
            let ty = handles::get(value.of)?;
            let packed = ty.pack(value.data, value.data_size)?;
            Ok((ty, packed))
        };
        read_array(values, count, "values")?.into_iter().map(pack).collect::<Outcome<_>>().map(Self)
    }

    pub(crate) fn values(&self) -> Vec<(&RuntimeType, &[u8])> {
        self.0.iter().map(|(ty, packed)| (&ty.described, &**packed)).collect()
    }
}

/// What `rv_type_get_info` says.
#[repr(C)]
pub struct rv_type_info {
    /// The `sizeof` of this struct.
    pub size: usize,
    /// The type's name. The library owns it, until the handle is freed.
    pub name: *const c_char,
    /// The size that each call takes a value with.
    pub value_size: usize,
    /// What it adds to the `kind` of `rv_step_spawn_empty`.
    pub kind: u16,
}

/// Tells of a type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_type_get_info(
    of: *const rv_type,
    info: *mut rv_type_info,
) -> rv_result {
    guard(|| {
        let ty = handles::get(of)?;
        Ok(Out::sized(info, "info")?.put(rv_type_info {
            size: size_of::<rv_type_info>(),
            name: ty.name.as_ptr(),
            value_size: ty.native.size(),
            kind: ty.described.kind(),
        }))
    })
}

/// Frees the handle of a type.
#[unsafe(no_mangle)]
pub extern "C" fn rv_type_free(of: *mut rv_type) -> rv_result {
    guard(|| handles::free(of))
}

/// Frees the strings and lists in a value that the library has filled in, and leaves them empty.
/// A value without any needs no such call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_value_free(
    of: *const rv_type,
    value: *mut c_void,
    size: usize,
) -> rv_result {
    guard(|| {
        let ty = handles::get(of)?;
        ty.check(value, size)?;
        ty.native.free(value.cast());
        Ok(RV_OK)
    })
}

/// Reports of one update or frame, by type. Each list is decoded once, however it is indexed.
pub(crate) struct ByType<T>(Vec<(RuntimeType, Vec<T>)>);

impl<T> Default for ByType<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> ByType<T> {
    pub(crate) fn get<I: Iterator<Item = T>>(
        &mut self,
        ty: &Type,
        index: usize,
        decode: impl FnOnce() -> I,
    ) -> Option<&T> {
        let known = self.0.iter().position(|(described, _)| *described == ty.described);
        let position = known.unwrap_or_else(|| {
            self.0.push((ty.described.clone(), decode().collect()));
            self.0.len() - 1
        });
        self.0[position].1.get(index)
    }
}
