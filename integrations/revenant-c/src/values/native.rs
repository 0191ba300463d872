//! Values as C lays them out, and the way between that and their packed form.

use std::ffi::{CStr, c_char, c_void};

use crate::boundary::{
    failure::{Failure, Outcome, RV_ERROR_VALUE},
    pointers::{bytes, non_null},
};

/// The most elements or bytes in a list or a string. No longer one could be sent.
const COUNT_MAX: usize = 1 << 20;

/// A list in a value.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct rv_slice {
    /// The first element. It may be null if there is none.
    pub data: *mut c_void,
    /// How many there are.
    pub count: usize,
}

/// A key or a button in an input.
#[repr(C)]
pub struct rv_button {
    /// Whether it is down. This repeats while inputs are missing.
    pub held: bool,
    /// Whether it went down since the last input. Exactly one frame gets each press.
    pub pressed: bool,
}

/// How a value lies in C's memory.
#[derive(Clone, Debug)]
pub(crate) enum Native {
    /// Just as it is packed.
    Bytes(usize),
    /// An integer of `size` bytes, which is one of `values`.
    Enum {
        size: usize,
        values: Vec<i64>,
    },
    String,
    /// A `char` array of this size, which the text's `max` leaves room for a zero in.
    Chars(usize),
    Array {
        element: Box<Self>,
        length: usize,
    },
    List(Box<Self>),
    /// Each field with its offset.
    Struct {
        fields: Vec<(usize, Self)>,
        size: usize,
    },
    /// An [`rv_slice`] of the packed bytes. It is only ever a whole value.
    PackedSlice,
}

fn take<'a>(packed: &mut &'a [u8], count: usize) -> &'a [u8] {
    packed.split_off(..count).expect("the library's own values are whole")
}

fn take_count(packed: &mut &[u8]) -> usize {
    u32::from_le_bytes(take(packed, 4).try_into().expect("it took four bytes")) as usize
}

/// A string with a zero at its end. One inside it would cut it short, so that becomes a `?`.
fn take_text(packed: &mut &[u8]) -> Vec<u8> {
    let length = take_count(packed);
    let text = take(packed, length).iter().map(|&byte| if byte == 0 { b'?' } else { byte });
    text.chain([0]).collect()
}

fn put_count(count: usize, packed: &mut Vec<u8>) -> Outcome<()> {
    if count > COUNT_MAX || packed.len() > 8 * COUNT_MAX {
        return Err(Failure::new(RV_ERROR_VALUE, "the value takes more than 1 MiB; split it up"));
    }
    packed.extend((count as u32).to_le_bytes());
    Ok(())
}

/// Zeroed memory that [`Native::free`] frees.
fn allocate(count: usize, size: usize) -> *mut u8 {
    // SAFETY: any arguments are allowed.
    let memory = unsafe { libc::calloc(count.max(1), size.max(1)) };
    assert!(!memory.is_null(), "there is no memory left");
    memory.cast()
}

/// Each `unsafe` method takes a pointer to [`Native::size`] bytes that hold such a value.
impl Native {
    pub(crate) fn array(element: Self, length: usize) -> Self {
        match element {
            Self::Bytes(size) => Self::Bytes(size.saturating_mul(length)),
            element => Self::Array { element: Box::new(element), length },
        }
    }

    /// One with no padding or pointers is copied whole.
    pub(crate) fn of_struct(fields: Vec<(usize, Self)>, size: usize) -> Self {
        let packed_end = fields.iter().try_fold(0, |end, (offset, field)| match field {
            Self::Bytes(size) if *offset == end => Some(end + size),
            _ => None,
        });
        if packed_end == Some(size) { Self::Bytes(size) } else { Self::Struct { fields, size } }
    }

    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Bytes(size)
            | Self::Chars(size)
            | Self::Enum { size, .. }
            | Self::Struct { size, .. } => *size,
            Self::String => size_of::<*const c_char>(),
            Self::Array { element, length } => element.size().saturating_mul(*length),
            Self::List(_) | Self::PackedSlice => size_of::<rv_slice>(),
        }
    }

    /// How many of its bytes belong to a field.
    pub(crate) fn described_size(&self) -> usize {
        match self {
            Self::Array { element, length } => element.described_size().saturating_mul(*length),
            Self::Struct { fields, .. } => {
                fields.iter().map(|(_, field)| field.described_size()).sum()
            }
            // An empty text takes one byte on the wire, however large its array.
            Self::Chars(size) => size_of::<usize>().min(*size),
            other => other.size(),
        }
    }

    pub(crate) fn holds_packed_slice(&self) -> bool {
        match self {
            Self::Array { element, .. } | Self::List(element) => element.holds_packed_slice(),
            other => matches!(other, Self::PackedSlice),
        }
    }

    /// Appends the packed form.
    pub(crate) unsafe fn pack(&self, value: *const u8, packed: &mut Vec<u8>) -> Outcome<()> {
        match self {
            Self::Bytes(size) => packed.extend(bytes(value, *size, "value")?),
            Self::Enum { size, values } => {
                let given = bytes(value, *size, "value")?;
                let position =
                    values.iter().position(|known| known.to_le_bytes()[..*size] == *given);
                // No enum has this variant, so the value is refused later, with the path of its field.
                packed.extend(position.map_or(u32::MAX, |position| position as u32).to_le_bytes());
            }
            Self::String => {
                let first = value.cast::<*const c_char>().read_unaligned();
                let text = if first.is_null() { c"" } else { CStr::from_ptr(first) };
                put_count(text.count_bytes(), packed)?;
                packed.extend(text.to_bytes());
            }
            Self::Chars(size) => {
                let all = bytes(value, *size, "value")?;
                let text = all.split(|&byte| byte == 0).next().unwrap_or_default();
                put_count(text.len(), packed)?;
                packed.extend(text);
            }
            Self::Array { element, length } => element.pack_each(value, *length, packed)?,
            Self::List(element) => {
                let rv_slice { data, count } = value.cast::<rv_slice>().read_unaligned();
                put_count(count, packed)?;
                if count > 0 {
                    element.pack_each(non_null(data, "data")?.as_ptr().cast(), count, packed)?;
                }
            }
            Self::Struct { fields, .. } => {
                for (offset, field) in fields {
                    field.pack(value.add(*offset), packed)?;
                }
            }
            Self::PackedSlice => {
                let rv_slice { data, count } = value.cast::<rv_slice>().read_unaligned();
                packed.extend(bytes(data.cast(), count, "data")?);
            }
        }
        Ok(())
    }

    pub(crate) unsafe fn pack_each(
        &self,
        first: *const u8,
        count: usize,
        packed: &mut Vec<u8>,
    ) -> Outcome<()> {
        (0..count).try_for_each(|index| self.pack(first.add(index * self.size()), packed))
    }

    /// Writes the next value of `packed`. Padding stays as it is.
    pub(crate) unsafe fn unpack(&self, packed: &mut &[u8], value: *mut u8) {
        let copy = |from: &[u8], to: *mut u8| from.as_ptr().copy_to_nonoverlapping(to, from.len());
        match self {
            Self::Bytes(0) => {}
            Self::Bytes(size) => copy(take(packed, *size), value),
            Self::Enum { size, values } => {
                copy(&values[take_count(packed)].to_le_bytes()[..*size], value)
            }
            Self::String => {
                let text = take_text(packed);
                let kept = allocate(text.len(), 1);
                copy(&text, kept);
                value.cast::<*mut u8>().write_unaligned(kept);
            }
            Self::Chars(size) => {
                let mut text = take_text(packed);
                text.resize(*size, 0);
                copy(&text, value);
            }
            Self::Array { element, length } => element.unpack_each(packed, value, *length),
            Self::List(element) => {
                let count = take_count(packed);
                let data = allocate(count, element.size());
                element.unpack_each(packed, data, count);
                value.cast::<rv_slice>().write_unaligned(rv_slice { data: data.cast(), count });
            }
            Self::Struct { fields, .. } => {
                for (offset, field) in fields {
                    field.unpack(packed, value.add(*offset));
                }
            }
            Self::PackedSlice => {
                let count = packed.len();
                let data = allocate(count, 1);
                copy(take(packed, count), data);
                value.cast::<rv_slice>().write_unaligned(rv_slice { data: data.cast(), count });
            }
        }
    }

    unsafe fn unpack_each(&self, packed: &mut &[u8], first: *mut u8, count: usize) {
        for index in 0..count {
            self.unpack(packed, first.add(index * self.size()));
        }
    }

    /// Frees what [`Native::unpack`] has allocated, and leaves nulls in its place.
    pub(crate) unsafe fn free(&self, value: *mut u8) {
        match self {
            Self::Bytes(_) | Self::Chars(_) | Self::Enum { .. } => {}
            Self::String => {
                libc::free(value.cast::<*mut c_void>().read_unaligned());
                value.write_bytes(0, self.size());
            }
            Self::Array { element, length } => element.free_each(value, *length),
            Self::List(_) | Self::PackedSlice => {
                let rv_slice { data, count } = value.cast::<rv_slice>().read_unaligned();
                if let Self::List(element) = self
                    && !data.is_null()
                {
                    element.free_each(data.cast(), count);
                }
                libc::free(data);
                value.write_bytes(0, self.size());
            }
            Self::Struct { fields, .. } => {
                for (offset, field) in fields {
                    field.free(value.add(*offset));
                }
            }
        }
    }

    unsafe fn free_each(&self, first: *mut u8, count: usize) {
        for index in 0..count {
            self.free(first.add(index * self.size()));
        }
    }
}
