//! The input between two frames, of which an update may predict none or several.
//!
//! A frame gets the newest input, with every press and sum since the last frame. But a shot must be
//! judged by the aim and the picture at its press. So if an earlier input has a press and the newest
//! has none, the frame gets that earlier one, and the newest waits for the next frame.

use crate::{
    error::Error,
    schema::{InputType, Net},
    timeline::{InputBytes, encode_input},
    wire::limits::INPUT_BYTES_MAX,
    world::{Encoded, WorldError},
};

/// The input of one frame.
#[derive(Debug, PartialEq)]
pub(crate) struct Taken {
    pub(crate) bytes: InputBytes,
    /// The view time of the picture that it answers, unless that is the last one drawn.
    pub(crate) on_screen: Option<f64>,
}

/// The user's input, whatever its type.
pub(crate) trait InputSource {
    /// The input for one frame. Its presses and sums are consumed.
    fn take(&mut self) -> Taken;
}

pub(crate) struct Latched<I> {
    input_type: InputType,
    newest: I,
    /// The view time of the picture that `newest` answers, while no frame has had it.
    on_screen: Option<f64>,
    /// The last earlier input that has a press, with all before it, and its view time.
    pressed: Option<(I, f64)>,
    scratch: Encoded,
}

impl<I: Net + Default> Latched<I> {
    pub(crate) fn new(input_type: InputType) -> Self {
        let newest = input_type.idle();
        Self { input_type, newest, on_screen: None, pressed: None, scratch: Encoded::default() }
    }

    /// Takes a new input, and the view time of the picture that it answers. Without that, the Owner
    /// is not playing, and keeps no presses. An input that cannot be sent is refused, and the one
    /// before stays.
    pub(crate) fn set(&mut self, mut input: I, on_screen: Option<f64>) -> Result<(), Error> {
        self.input_type.adopt(&mut input).map_err(WorldError::from)?;
        let pressed_at = self.on_screen.filter(|_| on_screen.is_some() && self.has_press());
        if on_screen.is_some() && pressed_at.is_none() {
            input.latch(&self.newest);
        }
        let bytes = encode_input(&input, &mut self.scratch).map_err(WorldError::from)?;
        Error::check_size(self.input_type.name::<I>(), bytes.len(), INPUT_BYTES_MAX)?;

        let mut before = std::mem::replace(&mut self.newest, input);
        self.on_screen = on_screen;
        if let Some(pressed_at) = pressed_at {
            if let Some((earlier, _)) = &self.pressed {
                before.latch(earlier);
            }
            self.pressed = Some((before, pressed_at));
        } else if on_screen.is_none() {
            self.pressed = None;
        }
        Ok(())
    }

    /// Whether releasing the newest input would change more than its sums.
    fn has_press(&mut self) -> bool {
        let Ok(bytes) = encode_input(&self.newest, &mut self.scratch) else { return false };
        let as_sent = || self.input_type.decode::<I>(&bytes);
        let (Ok(mut released), Ok(mut unsummed)) = (as_sent(), as_sent()) else {
            return false;
        };
        unsummed.subtract_sums(&released);
        released.release();
        encode_input(&unsummed, &mut self.scratch).ok()
            != encode_input(&released, &mut self.scratch).ok()
    }
}

/// Encodes an input for a frame, and leaves in it what is held, and what rounding left of its sums.
fn consume<I: Net + Default>(
    input_type: &InputType,
    input: &mut I,
    scratch: &mut Encoded,
) -> InputBytes {
    let bytes = encode_input(input, scratch).unwrap_or_else(|error| {
        tracing::error!(%error, "the input cannot be encoded; an empty one stands in");
        InputBytes::default()
    });
    let mut excess = input_type.decode::<I>(&bytes).ok();
    if let Some(excess) = &mut excess {
        excess.subtract_sums(input);
    }
    input.release();
    if let Some(excess) = &excess {
        input.subtract_sums(excess);
    }
    bytes
}

impl<I: Net + Default> InputSource for Latched<I> {
    fn take(&mut self) -> Taken {
        match self.pressed.take() {
            Some((mut pressed, on_screen)) if !self.has_press() => {
                let bytes = consume(&self.input_type, &mut pressed, &mut self.scratch);
                self.newest.latch(&pressed);
                return Taken { bytes, on_screen: Some(on_screen) };
            }
            Some((pressed, _)) => self.newest.latch(&pressed),
            None => {}
        }
        self.on_screen = None;
        Taken {
            bytes: consume(&self.input_type, &mut self.newest, &mut self.scratch),
            on_screen: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::Button;

    #[derive(Net, Debug, Default, PartialEq)]
    struct Controls {
        fire: Button,
        aim: u8,
        #[net(sum, precision = 1.0)]
        turn: f32,
    }

    fn take(latched: &mut Latched<Controls>) -> (Controls, Option<f64>) {
        let taken = latched.take();
        (latched.input_type.decode(&taken.bytes).unwrap(), taken.on_screen)
    }

    #[test]
    fn an_input_that_is_too_large_leaves_the_one_before() {
        let mut latched = Latched::<Vec<u8>>::new(InputType::default());
        latched.set(vec![7], Some(0.0)).unwrap();
        let before = latched.take();

        assert!(latched.set(vec![0; INPUT_BYTES_MAX + 1], Some(0.0)).is_err());

        assert_eq!(latched.take(), before);
    }

    #[test]
    fn a_press_goes_with_its_own_aim_and_picture_and_what_follows_waits() {
        let mut latched = Latched::new(InputType::default());
        let idle = Button::default();
        latched.set(Controls { fire: idle, aim: 1, turn: 1.0 }, Some(10.0)).unwrap();
        latched.set(Controls { fire: Button::tap(), aim: 2, turn: 2.0 }, Some(10.25)).unwrap();
        latched.set(Controls { fire: idle, aim: 3, turn: 4.0 }, Some(10.5)).unwrap();

        assert_eq!(
            take(&mut latched),
            (Controls { fire: Button::tap(), aim: 2, turn: 3.0 }, Some(10.25))
        );
        assert_eq!(take(&mut latched), (Controls { fire: idle, aim: 3, turn: 4.0 }, None));
        assert_eq!(take(&mut latched), (Controls { fire: idle, aim: 3, turn: 0.0 }, None));
    }

    #[test]
    fn what_rounding_leaves_of_a_sum_goes_to_later_frames() {
        let mut latched = Latched::new(InputType::default());
        let mut total = 0.0;
        for _ in 0..40 {
            latched.set(Controls { turn: 0.25, ..Controls::default() }, Some(0.0)).unwrap();
            total += take(&mut latched).0.turn;
        }

        assert_eq!(total, 10.0);
    }
}
