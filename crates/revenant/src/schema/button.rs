//! A button in an input, whose press is consumed by exactly one frame.

use super::shape::Kind;
use super::{DecodeError, Decoder, Encoder, Hints, Net, Shape, ValueError};

/// A key or button in an input.
///
/// Being held is a state, which is repeated when an input is missing. A press is an event: it is
/// kept until one frame consumes it, and never repeats.
///
/// ```
/// # use revenant::Button;
/// let (was_down, is_down) = (false, true);
/// let fire = Button::new(is_down, is_down && !was_down);
/// assert!(fire.held() && fire.pressed());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Button {
    held: bool,
    pressed: bool,
}

impl Button {
    /// A button that is down now if `held`, and went down since the last input if `pressed`.
    pub const fn new(held: bool, pressed: bool) -> Self {
        Self { held, pressed }
    }

    /// A button that was pressed and is already up again.
    pub const fn tap() -> Self {
        Self::new(false, true)
    }

    /// A button that is down or up, with no new press.
    pub const fn hold(held: bool) -> Self {
        Self::new(held, false)
    }

    /// Whether it is down.
    pub const fn held(self) -> bool {
        self.held
    }

    /// Whether it went down since the last frame.
    pub const fn pressed(self) -> bool {
        self.pressed
    }

    const fn to_byte(self) -> u8 {
        self.held as u8 | (self.pressed as u8) << 1
    }

    const fn from_byte(byte: u8) -> Self {
        Self::new(byte & 1 != 0, byte & 2 != 0)
    }
}

impl Net for Button {
    const LANES: Option<usize> = Some(1);

    fn shape(hints: Hints) -> Shape {
        Shape::new(Kind::Button, hints)
    }

    #[inline]
    fn encode(&self, _: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError> {
        out.bytes.push(self.to_byte());
        Ok(())
    }

    #[inline]
    fn decode(_: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        match input.reader.u8()? {
            byte @ 0..4 => Ok(Self::from_byte(byte)),
            _ => Err(DecodeError::Invalid("button")),
        }
    }

    fn lane_bits(_: Hints, bits: &mut [u8]) {
        bits[0] = 2;
    }

    #[inline(always)]
    fn quantise(&self, _: Hints, lanes: &mut [i32]) {
        lanes[0] = self.to_byte().into();
    }

    #[inline(always)]
    fn dequantise(_: Hints, lanes: &[i32]) -> Option<Self> {
        Some(Self::from_byte(*lanes.first()? as u8))
    }

    #[inline]
    fn latch(&mut self, earlier: &Self) {
        self.pressed |= earlier.pressed;
    }

    #[inline]
    fn release(&mut self) {
        self.pressed = false;
    }
}
