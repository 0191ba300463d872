//! From the description of a C struct or enum to a type.

use std::ffi::{c_char, c_void};

use revenant::{
    Button, Entity, OwnerId, RuntimeType,
    glam::{Quat, Vec2, Vec3, Vec4},
    schema::{Hints, Net, Shape},
};

use crate::{
    boundary::{
        failure::{Failure, Outcome, guard, rv_result},
        handles,
        pointers::{Out, elements, optional_text, read_array, read_sized, text},
    },
    values::{
        native::Native,
        types::{Type, rv_type},
    },
};

/// What a field holds: `RV_BOOL` and those after it.
pub type rv_kind = u32;
/// `bool`.
pub const RV_BOOL: rv_kind = 1;
/// `uint8_t`.
pub const RV_U8: rv_kind = 2;
/// `uint16_t`.
pub const RV_U16: rv_kind = 3;
/// `uint32_t`.
pub const RV_U32: rv_kind = 4;
/// `uint64_t`.
pub const RV_U64: rv_kind = 5;
/// `int8_t`.
pub const RV_I8: rv_kind = 6;
/// `int16_t`.
pub const RV_I16: rv_kind = 7;
/// `int32_t`.
pub const RV_I32: rv_kind = 8;
/// `int64_t`.
pub const RV_I64: rv_kind = 9;
/// `float`.
pub const RV_F32: rv_kind = 10;
/// `double`.
pub const RV_F64: rv_kind = 11;
/// Two `float`s, as Rust's `Vec2`.
pub const RV_VEC2: rv_kind = 12;
/// Three `float`s, as Rust's `Vec3`.
pub const RV_VEC3: rv_kind = 13;
/// Four `float`s, as Rust's `Vec4`.
pub const RV_VEC4: rv_kind = 14;
/// A rotation as four `float`s: x, y, z, w.
pub const RV_QUAT: rv_kind = 15;
/// A `char *` to UTF-8 text. Null stands for "". A zero byte that another language has sent reads as `?`.
pub const RV_STRING: rv_kind = 16;
/// `rv_entity`. A player who may not see that entity gets zero.
pub const RV_ENTITY: rv_kind = 17;
/// `rv_owner_id`.
pub const RV_OWNER_ID: rv_kind = 18;
/// `rv_button`.
pub const RV_BUTTON: rv_kind = 19;
/// A struct or an enum of the type that `nested` names.
pub const RV_NESTED: rv_kind = 20;
/// A `char` array that holds UTF-8 text and a zero. It is sent as a string whose `max` is one less than
/// the array's size, unless you give a lower one.
pub const RV_CHARS: rv_kind = 21;

/// A flag of a field: the view glides from one value to the next.
pub const RV_LERP: u32 = 1;
/// A flag of a field: it is a `float` in radians, which wraps.
pub const RV_ANGLE: u32 = 2;
/// A flag of an input's field: it adds up between frames, as a mouse's motion does.
pub const RV_SUM: u32 = 4;
/// A flag of a field: it is an `rv_slice` of what the rest describes.
pub const RV_LIST: u32 = 8;

/// A flag of a type: it changes in most frames, as a position does, and takes the fast path. It
/// may have up to 64 numbers, and no strings, lists or entities.
pub const RV_FREQUENT: u32 = 16;
/// A flag of a type, for a binding that has reflection of its own: values cross *packed*, and
/// offsets and `value_size` are ignored. Packed fields follow one another with no padding. A string
/// or a list is a `uint32_t` count and then its contents, and an enum the position of its constant as a
/// `uint32_t`. A value with strings or lists is passed as an `rv_slice` of its bytes.
pub const RV_PACKED: u32 = 32;

/// One member of a struct. Leave at zero what does not apply. `RV_FIELD` fills in the first four.
#[repr(C)]
pub struct rv_field {
    /// The `sizeof` of this struct.
    pub size: usize,
    /// Its name, which is "0", "1" and so on in a Rust tuple struct. If it is null and the only field, the
    /// type is that of the field itself, as for an input that is one `bool`. It then goes by that
    /// type's Rust name, which it must be given to be added to a game.
    pub name: *const c_char,
    /// Its `offsetof`.
    pub offset: usize,
    /// Its `sizeof`, which is checked against the rest unless it is zero.
    pub member_size: usize,
    /// What it holds.
    pub kind: rv_kind,
    /// The type, for `RV_NESTED`.
    pub nested: *const rv_type,
    /// Above zero, it is an array of this many.
    pub count: usize,
    /// Players who do not predict the entity get floats rounded to multiples of this.
    pub precision: f64,
    /// How many bits they get of an unsigned integer, an angle or each part of a rotation.
    pub bits: u32,
    /// With `RV_LERP`, a longer jump than this does not glide.
    pub teleport: f64,
    /// The most elements of a list, or else the most bytes of a string.
    pub max: usize,
    /// `RV_LERP`, `RV_ANGLE`, `RV_SUM`, `RV_LIST`.
    pub flags: u32,
    /// Null, or its value in older saves and clients that lack it.
    pub default_value: *const c_void,
    /// Null, or the name that it had in an older version.
    pub was: *const c_char,
}

/// A struct. Leave at zero what does not apply. `RV_TYPE` fills in the first five.
#[repr(C)]
pub struct rv_type_desc {
    /// The `sizeof` of this struct.
    pub size: usize,
    /// The name that the server and its players know it by.
    pub name: *const c_char,
    /// The `sizeof` of a value. A tag has zero, and no fields.
    pub value_size: usize,
    /// The members, in the order in which they are sent. The library keeps no other member, and leaves
    /// it as it is in a value that it fills in.
    pub fields: *const rv_field,
    /// How many there are.
    pub field_count: usize,
    /// `RV_FREQUENT`, `RV_PACKED`.
    pub flags: u32,
    /// A frequent component is sent in one snapshot out of this many, up to 16.
    pub every: u32,
    /// Null, or the name that it had in an older version.
    pub was: *const c_char,
}

fn check_flags(flags: u32, known: u32) -> Outcome<()> {
    if flags & !known == 0 {
        return Ok(());
    }
    Err(Failure::argument(format!("the flags {:#x} mean nothing here", flags & !known)))
}

impl rv_field {
    fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    fn hints(&self) -> Hints {
        let mut hints = Hints::NONE;
        if self.precision != 0.0 {
            hints = hints.precision(self.precision);
        }
        if self.bits != 0 {
            hints = hints.bits(self.bits);
        }
        if self.teleport != 0.0 {
            hints = hints.teleport(self.teleport);
        }
        if self.max != 0 && !self.has(RV_LIST) {
            hints = hints.max(self.max);
        }
        if self.has(RV_LERP) {
            hints = hints.lerp();
        }
        if self.has(RV_ANGLE) {
            hints = hints.angle();
        }
        hints
    }

    /// One element of the field.
    fn element(&self) -> Outcome<(Shape, Native)> {
        fn plain<T: Net>(hints: Hints, size: usize) -> (Shape, Native) {
            (T::shape(hints), Native::Bytes(size))
        }
        let hints = self.hints();
        Ok(match self.kind {
            RV_BOOL => plain::<bool>(hints, 1),
            RV_U8 => plain::<u8>(hints, 1),
            RV_U16 => plain::<u16>(hints, 2),
            RV_U32 => plain::<u32>(hints, 4),
            RV_U64 => plain::<u64>(hints, 8),
            RV_I8 => plain::<i8>(hints, 1),
            RV_I16 => plain::<i16>(hints, 2),
            RV_I32 => plain::<i32>(hints, 4),
            RV_I64 => plain::<i64>(hints, 8),
            RV_F32 => plain::<f32>(hints, 4),
            RV_F64 => plain::<f64>(hints, 8),
            RV_VEC2 => plain::<Vec2>(hints, 8),
            RV_VEC3 => plain::<Vec3>(hints, 12),
            RV_VEC4 => plain::<Vec4>(hints, 16),
            RV_QUAT => plain::<Quat>(hints, 16),
            RV_ENTITY => plain::<Entity>(hints, 8),
            RV_BUTTON => plain::<Button>(hints, 2),
            RV_STRING => (String::shape(hints), Native::String),
            RV_CHARS => {
                let room = self.member_size.saturating_sub(1);
                if room == 0 || self.max > room || self.count > 0 || self.has(RV_LIST) {
                    return Err(Failure::argument(
                        "`RV_CHARS` is one array, whose `member_size` is above its `max`",
                    ));
                }
                let max = if self.max == 0 { room } else { self.max };
                (String::shape(hints.max(max)), Native::Chars(self.member_size))
            }
            RV_OWNER_ID | RV_NESTED if hints != Hints::NONE => {
                return Err(Failure::argument(
                    "put attributes on the fields of the type that it holds",
                ));
            }
            RV_OWNER_ID => plain::<OwnerId>(hints, 4),
            RV_NESTED => {
                let nested = handles::get(self.nested)?;
                (nested.described.shape().clone(), nested.native.clone())
            }
            other => return Err(Failure::argument(format!("{other} is no `rv_kind`"))),
        })
    }

    unsafe fn describe(&self) -> Outcome<(Shape, Native)> {
        check_flags(self.flags, RV_LERP | RV_ANGLE | RV_SUM | RV_LIST)?;
        let (mut shape, mut native) = self.element()?;
        if self.count > 0 {
            shape = Shape::array(shape, self.count);
            native = Native::array(native, self.count);
        }
        if self.has(RV_LIST) {
            // Otherwise a few bytes from the network could ask for much memory.
            if native.size() > native.described_size().saturating_mul(8).saturating_add(256) {
                return Err(Failure::argument(
                    "a list's elements must be mostly described members; use a smaller struct",
                ));
            }
            shape = Shape::list(shape, Some(self.max).filter(|&max| max > 0));
            native = Native::List(Box::new(native));
        }
        if ![0, native.size()].contains(&self.member_size) {
            let (given, described) = (self.member_size, native.size());
            let hint = if self.kind == RV_STRING { "; a `char` array is `RV_CHARS`" } else { "" };
            return Err(Failure::argument(format!(
                "it has {given} bytes, and is described as {described}{hint}"
            )));
        }
        if self.has(RV_SUM) {
            shape = shape.summed();
        }
        if !self.default_value.is_null() {
            let mut packed: Vec<u8> = Vec::new();
            native.pack(self.default_value.cast(), &mut packed)?;
            shape = shape.with_default(&packed);
        }
        if let Some(former) = optional_text(self.was, "was")? {
            shape = shape.field_was(former);
        }
        Ok((shape, native))
    }
}

impl rv_type_desc {
    /// Fails unless a field lies within the struct, and can be written there.
    fn check_fits(&self, offset: usize, native: &Native) -> Outcome<()> {
        if self.flags & RV_PACKED != 0 {
            return Ok(());
        }
        if native.holds_packed_slice() {
            return Err(Failure::argument(
                "only an `RV_PACKED` type can hold a packed one with strings or lists",
            ));
        }
        let end = offset.saturating_add(native.size());
        if end > self.value_size.min(isize::MAX as usize) {
            let size = self.value_size;
            return Err(Failure::argument(format!(
                "it ends at byte {end}, and `value_size` is {size}"
            )));
        }
        Ok(())
    }

    unsafe fn describe(&self, name: &str) -> Outcome<(RuntimeType, Native)> {
        check_flags(self.flags, RV_FREQUENT | RV_PACKED)?;
        let mut shapes: Vec<(&str, Shape)> = Vec::new();
        let mut natives: Vec<(usize, Native)> = Vec::new();
        for field in elements(self.fields, self.field_count, "fields")? {
            let field = read_sized(field, "rv_field")?;
            let is_whole = self.field_count == 1 && field.name.is_null();
            let name = if is_whole { "" } else { text(field.name, "rv_field.name")? };
            let within = |failure: Failure| failure.within(format!("field `{name}`"));
            let (shape, native) = field.describe().map_err(within)?;
            self.check_fits(field.offset, &native).map_err(within)?;
            shapes.push((name, shape));
            natives.push((field.offset, native));
        }

        let mut shape = match shapes.as_slice() {
            [("", whole)] => whole.clone(),
            _ => Shape::record(name, shapes),
        };
        if let Some(former) = optional_text(self.was, "was")? {
            shape = shape.type_was(former);
        }
        let mut described = RuntimeType::new(shape)?;
        if self.flags & RV_FREQUENT != 0 {
            described = described.every(self.every.max(1))?;
        } else if self.every != 0 {
            return Err(Failure::argument("`every` needs `RV_FREQUENT`"));
        }

        if self.flags & RV_PACKED != 0 {
            let native = described.size().map_or(Native::PackedSlice, Native::Bytes);
            return Ok((described, native));
        }
        check_apart(&natives)?;
        Ok((described, Native::of_struct(natives, self.value_size)))
    }
}

/// Two fields in one place would have a string freed twice.
fn check_apart(fields: &[(usize, Native)]) -> Outcome<()> {
    let spans = fields.iter().map(|(offset, native)| (*offset, offset + native.size()));
    let mut spans: Vec<(usize, usize)> = spans.collect();
    spans.sort_unstable();
    match spans.windows(2).find(|pair| pair[1].0 < pair[0].1) {
        Some(pair) => Err(Failure::argument(format!("two fields overlap at byte {}", pair[1].0))),
        None => Ok(()),
    }
}

/// Describes a struct. It is sent as a Rust type with the same name, fields and attributes is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_type_new(
    desc: *const rv_type_desc,
    made: *mut *mut rv_type,
) -> rv_result {
    guard(|| {
        let made = Out::new(made, "made")?;
        let desc = read_sized(desc, "desc")?;
        let name = text(desc.name, "rv_type_desc.name")?;
        let (described, native) = desc.describe(name).map_err(|failure| failure.within(name))?;
        let mut ty = Type::new(described, native);
        ty.is_misnamed = ty.described.name() != name;
        Ok(made.put(ty.into_handle()))
    })
}

/// One constant of an enum.
#[repr(C)]
pub struct rv_constant {
    /// Its name.
    pub name: *const c_char,
    /// Its value in C, which is not sent.
    pub value: i64,
}

/// An enum.
#[repr(C)]
pub struct rv_enum_desc {
    /// The `sizeof` of this struct.
    pub size: usize,
    /// The name that the server and its players know it by.
    pub name: *const c_char,
    /// The `sizeof` of a value: 1, 2, 4 or 8.
    pub value_size: usize,
    /// Its constants, in the order of a Rust enum's variants. In a silent player's input it is the one that
    /// is zero, or else the first.
    pub constants: *const rv_constant,
    /// How many there are.
    pub constant_count: usize,
}

/// Describes an enum.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_type_new_enum(
    desc: *const rv_enum_desc,
    made: *mut *mut rv_type,
) -> rv_result {
    guard(|| {
        let made = Out::new(made, "made")?;
        let desc = read_sized(desc, "desc")?;
        let name = text(desc.name, "rv_enum_desc.name")?;
        if ![1, 2, 4, 8].contains(&desc.value_size) {
            return Err(Failure::argument(format!("{name}: `value_size` must be 1, 2, 4 or 8")));
        }
        let constants = read_array(desc.constants, desc.constant_count, "constants")?;
        let names = constants.iter().map(|constant| text(constant.name, "rv_constant.name"));
        let shape = Shape::enumeration(name, names.collect::<Outcome<Vec<&str>>>()?);
        let values: Vec<i64> = constants.iter().map(|constant| constant.value).collect();
        let bits = 8 * desc.value_size;
        let fitting = -(1_i128 << (bits - 1))..1 << bits;
        if let Some(value) = values.iter().find(|&&value| !fitting.contains(&value.into())) {
            return Err(Failure::argument(format!("{name}: {value} does not fit in {bits} bits")));
        }
        let zero = values.iter().position(|&value| value == 0).unwrap_or(0);
        let described = RuntimeType::new(shape.with_default_variant(zero as u32))?;
        Ok(made.put(
            Type::new(described, Native::Enum { size: desc.value_size, values }).into_handle(),
        ))
    })
}
