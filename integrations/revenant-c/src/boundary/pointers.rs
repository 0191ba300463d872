//! The caller's pointers, checked for null and for size. None needs to be aligned.

use std::{
    ffi::{CStr, c_char},
    ptr::NonNull,
    time::Duration,
};

use super::failure::{Failure, Outcome, RV_ABSENT, RV_ERROR_NULL, RV_ERROR_SIZE, RV_OK, rv_result};

pub(crate) fn null(name: &str) -> Failure {
    Failure::new(RV_ERROR_NULL, format!("`{name}` is null"))
}

pub(crate) fn non_null<T>(pointer: *const T, name: &str) -> Outcome<NonNull<T>> {
    NonNull::new(pointer.cast_mut()).ok_or_else(|| null(name))
}

pub(crate) fn check_size(given: usize, expected: usize, name: &str) -> Outcome<()> {
    if given == expected {
        return Ok(());
    }
    Err(Failure::new(
        RV_ERROR_SIZE,
        format!("the size of `{name}` is given as {given}, and must be {expected}"),
    ))
}

/// Where a result goes.
pub(crate) struct Out<T>(NonNull<T>);

impl<T> Out<T> {
    pub(crate) unsafe fn new(pointer: *mut T, name: &str) -> Outcome<Self> {
        non_null(pointer, name).map(Self)
    }

    /// For a struct that starts with its size.
    pub(crate) unsafe fn sized(pointer: *mut T, name: &str) -> Outcome<Self> {
        let pointer = non_null(pointer, name)?;
        // SAFETY: a struct of any version has room for its size.
        check_size(pointer.cast::<usize>().read_unaligned(), size_of::<T>(), name)?;
        Ok(Self(pointer))
    }

    /// What is there, for an argument that is also a result.
    pub(crate) unsafe fn read(&self) -> T {
        self.0.read_unaligned()
    }

    pub(crate) fn put(self, value: T) -> rv_result {
        // SAFETY: the constructor's caller has promised room for a `T`.
        unsafe { self.0.write_unaligned(value) };
        RV_OK
    }

    pub(crate) fn put_some(self, value: Option<T>) -> rv_result {
        value.map_or(RV_ABSENT, |value| self.put(value))
    }
}

/// A copy of a struct that starts with its size.
pub(crate) unsafe fn read_sized<T>(pointer: *const T, name: &str) -> Outcome<T> {
    Ok(Out::sized(pointer.cast_mut(), name)?.read())
}

/// Pointers to the elements of an array, which may be null if it is empty.
pub(crate) unsafe fn elements<T>(
    first: *const T,
    count: usize,
    name: &str,
) -> Outcome<impl Iterator<Item = *const T> + use<T>> {
    if count > 0 {
        non_null(first, name)?;
    }
    if count > isize::MAX as usize / size_of::<T>() {
        return Err(Failure::new(RV_ERROR_SIZE, format!("`{name}` cannot have {count} elements")));
    }
    Ok((0..count).map(move |index| first.wrapping_add(index)))
}

pub(crate) unsafe fn read_array<T>(first: *const T, count: usize, name: &str) -> Outcome<Vec<T>> {
    // SAFETY: the caller has promised `count` elements.
    Ok(elements(first, count, name)?.map(|element| element.read_unaligned()).collect())
}

pub(crate) unsafe fn bytes<'a>(first: *const u8, count: usize, name: &str) -> Outcome<&'a [u8]> {
    elements(first, count, name).map(drop)?;
    // SAFETY: the caller has promised `count` bytes, for as long as the call lasts.
    Ok(if count == 0 { &[] } else { std::slice::from_raw_parts(first, count) })
}

pub(crate) unsafe fn bytes_mut<'a>(
    first: *mut u8,
    count: usize,
    name: &str,
) -> Outcome<&'a mut [u8]> {
    elements(first, count, name).map(drop)?;
    // SAFETY: as in `bytes`.
    Ok(if count == 0 { &mut [] } else { std::slice::from_raw_parts_mut(first, count) })
}

pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Outcome<&'a str> {
    // SAFETY: the caller has promised a string that ends in a zero.
    let text = CStr::from_ptr(non_null(pointer, name)?.as_ptr());
    text.to_str().map_err(|_| Failure::argument(format!("`{name}` is not UTF-8")))
}

pub(crate) unsafe fn optional_text<'a>(
    pointer: *const c_char,
    name: &str,
) -> Outcome<Option<&'a str>> {
    (!pointer.is_null()).then(|| text(pointer, name)).transpose()
}

pub(crate) fn seconds(seconds: f64, name: &str) -> Outcome<Duration> {
    Duration::try_from_secs_f64(seconds).map_err(|_| {
        Failure::argument(format!("`{name}` is {seconds}, which is no time in seconds"))
    })
}
