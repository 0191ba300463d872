//! The attributes of one field, and the compile-time check that they suit its type.

/// The `#[net(..)]` options of one field.
///
/// The derive builds them as constants and passes them down, so they cost nothing once inlined.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hints {
    pub(super) precision: Option<f64>,
    pub(super) bits: Option<u32>,
    pub(super) teleport: Option<f64>,
    pub(super) max: Option<usize>,
    pub(super) angle: bool,
    pub(super) lerp: bool,
}

impl Hints {
    /// No options: what a whole value is given.
    pub const NONE: Self =
        Self { precision: None, bits: None, teleport: None, max: None, angle: false, lerp: false };

    /// Rounds floats to multiples of `step`.
    pub const fn precision(self, step: f64) -> Self {
        Self { precision: Some(step), ..self }
    }

    /// Keeps this many bits of an unsigned integer, an angle or each part of a quaternion.
    pub const fn bits(self, bits: u32) -> Self {
        Self { bits: Some(bits), ..self }
    }

    /// Treats an `f32` as radians, which wrap.
    pub const fn angle(self) -> Self {
        Self { angle: true, ..self }
    }

    /// Interpolates the field.
    pub const fn lerp(self) -> Self {
        Self { lerp: true, ..self }
    }

    /// Does not interpolate a jump longer than `distance`.
    pub const fn teleport(self, distance: f64) -> Self {
        Self { teleport: Some(distance), ..self }
    }

    /// Allows at most this many elements in a collection, or bytes in a string.
    pub const fn max(self, count: usize) -> Self {
        Self { max: Some(count), ..self }
    }

    /// What a collection passes to its elements: `max` is its own.
    #[inline(always)]
    pub(super) const fn for_elements(self) -> Self {
        Self { max: None, ..self }
    }

    /// What a collection keeps for itself.
    pub(super) const fn of_collection(self) -> Self {
        Self { max: self.max, ..Self::NONE }
    }

    /// The low bits that an integer keeps.
    #[inline(always)]
    pub(super) const fn mask(self) -> u128 {
        match self.bits {
            Some(bits @ ..128) => (1 << bits) - 1,
            _ => u128::MAX,
        }
    }

    /// Whether a jump of this length is interpolated.
    #[inline(always)]
    pub(super) fn glides(self, distance: f64) -> bool {
        self.lerp && distance <= self.teleport.unwrap_or(f64::MAX)
    }

    /// Why these hints make no sense on a type, if they do not.
    #[doc(hidden)]
    pub const fn misuse(self, accepts: Accepts) -> Option<&'static str> {
        if let Some(step) = self.precision {
            if !accepts.precision {
                return Some(
                    "`precision` is for floats and float vectors; \
                     for a type of your own, put it on that type's fields",
                );
            }
            if !(step >= 1e-20 && step <= 1e20) {
                return Some("`precision` must be a number from 1e-20 to 1e20, such as 0.01");
            }
        }
        if self.angle && !accepts.angle {
            return Some("`angle` is for an `f32` that holds radians");
        }
        if let Some(bits) = self.bits {
            if accepts.bits_max == 0 || (accepts.angle && !self.angle) {
                return Some(
                    "`bits` is for unsigned integers, `Quat`, and `f32` with `angle`; \
                     other floats take `precision`",
                );
            }
            if bits < accepts.bits_min || bits > accepts.bits_max {
                return Some(
                    "`bits` must be from 1 to the integer's width, \
                     from 1 to 31 for an angle, or from 2 to 31 for a `Quat`",
                );
            }
        }
        if self.lerp && !accepts.lerp {
            return Some(
                "`lerp` is for numbers, vectors and `Quat`; \
                 for a type of your own, put it on that type's fields",
            );
        }
        if let Some(distance) = self.teleport
            && !(distance > 0.0 && distance.is_finite())
        {
            return Some("`teleport` must be a finite distance above zero");
        }
        match self.max {
            Some(_) if !accepts.max => Some("`max` is for strings and collections"),
            Some(0) => Some("`max` must be at least 1"),
            _ => None,
        }
    }
}

/// The attributes that mean something on a type.
#[derive(Clone, Copy, Debug)]
pub struct Accepts {
    pub(super) precision: bool,
    pub(super) bits_min: u32,
    pub(super) bits_max: u32,
    pub(super) angle: bool,
    pub(super) lerp: bool,
    pub(super) max: bool,
}

impl Accepts {
    pub(super) const NOTHING: Self =
        Self { precision: false, bits_min: 1, bits_max: 0, angle: false, lerp: false, max: false };
    pub(super) const NUMBER: Self = Self { lerp: true, ..Self::NOTHING };
    pub(super) const FLOAT: Self = Self { precision: true, ..Self::NUMBER };

    pub(super) const fn with_max(self) -> Self {
        Self { max: true, ..self }
    }

    /// What suits both types.
    pub(super) const fn and(self, other: Self) -> Self {
        let bits_max = if self.bits_max < other.bits_max { self.bits_max } else { other.bits_max };
        Self {
            precision: self.precision && other.precision,
            bits_min: if self.bits_min > other.bits_min { self.bits_min } else { other.bits_min },
            bits_max: if self.angle == other.angle { bits_max } else { 0 },
            angle: self.angle && other.angle,
            lerp: self.lerp && other.lerp,
            max: self.max && other.max,
        }
    }
}
