//! Putting a keyframe into a timeline that has not started.

use std::cmp::Reverse;

use super::{
    error::SaveError,
    head::{Head, Piece, SavedSeat},
};
use crate::{
    bits::{DecodeError, Reader, page_of},
    evolution::{Destination, Role, SchemaError, Types, fit_save},
    id::{COMPONENTS, Frame},
    schema::Precision,
    timeline::{Input, Timeline},
    world::{ColumnId, IndexSet, Layer, LayerTarget},
};

/// Where each type of a keyframe goes in this build.
pub(crate) struct Fit {
    input: Option<Destination>,
    /// By the keyframe's numbers, with their names.
    columns: Vec<(String, LayerTarget)>,
    /// The places are among the world's saved resources.
    resources: Vec<(String, Option<Destination>)>,
}

impl Fit {
    pub(crate) fn new(head: &Head<'_>, timeline: &Timeline) -> Result<Self, SaveError> {
        let world = &timeline.world;
        let (own_columns, infos): (Vec<ColumnId>, Vec<_>) = world.savable_columns().unzip();
        let own = Types::saved(world, &timeline.input_shape(), infos.into_iter())?;
        let destinations = fit_save(&own, &head.types, world.retired())?;
        let columns = vec![(String::new(), LayerTarget::Lives)];
        let mut fit = Self { input: None, columns, resources: Vec::new() };
        // This build's types are the input, the columns and the resources, in that order.
        for ((role, name), destination) in head.types.names().zip(destinations) {
            let name = name.to_owned();
            match (role, destination) {
                (Role::Input, destination) => fit.input = destination,
                (Role::Resource, destination) => {
                    let shift = |to: Destination| Destination {
                        place: to.place - 1 - own_columns.len(),
                        ..to
                    };
                    fit.resources.push((name, destination.map(shift)));
                }
                (_, Some(Destination { place, translation })) => {
                    fit.columns
                        .push((name, LayerTarget::Column(own_columns[place - 1], translation)));
                }
                (_, None) => fit.columns.push((name, LayerTarget::Nowhere)),
            }
        }
        Ok(fit)
    }

    /// Whether the keyframe's values have the very form of this build's.
    pub(crate) fn is_exact(&self) -> bool {
        let is_same =
            |to: &Option<Destination>| to.as_ref().is_some_and(|to| to.translation.is_none());
        let is_same_column = |(_, target): &(String, LayerTarget)| {
            matches!(target, LayerTarget::Lives | LayerTarget::Column(_, None))
        };
        is_same(&self.input)
            && self.columns.iter().all(is_same_column)
            && self.resources.iter().all(|(_, destination)| is_same(destination))
    }
}

fn translate(to: &Destination, bytes: &[u8], precision: Precision) -> Result<Vec<u8>, DecodeError> {
    to.translation.as_ref().map_or_else(|| Ok(bytes.to_vec()), |to| to.apply(bytes, precision))
}

/// The error for a value that its type refuses, as one does whose `max` has been lowered.
fn refused(name: &str, error: DecodeError) -> SaveError {
    if name.is_empty() {
        return error.into();
    }
    SchemaError::new(name, format!("has a saved value that this game cannot read: {error}")).into()
}

/// Starts a timeline at a keyframe, given the pieces after its head. It keeps the keyframe's rules.
pub(crate) fn load<'a>(
    timeline: &mut Timeline,
    head: &Head<'_>,
    pieces: impl Iterator<Item = &'a [u8]>,
) -> Result<(), SaveError> {
    let fit = Fit::new(head, timeline)?;
    let world = &mut timeline.world;
    if world.layout() != Some(&head.layout) {
        return Err(DecodeError::Invalid("range of ids").into());
    }
    let mut pages = Pages::default();
    pages.read(pieces, &fit, head.frame)?;
    pages.layers.sort_by_key(|found| (found.age > 0, Reverse(found.age)));

    world.begin_loading();
    for layers in pages.layers.chunk_by(|a, b| a.age == b.age) {
        if layers[0].age > 0 {
            world.begin_loaded_frame(head.frame - layers[0].age);
        }
        for found in layers {
            world.load_layer(found.layer).map_err(|error| refused(found.name, error))?;
        }
    }
    world.finish_loading(&pages.alive, head.ids.clone(), head.active_range_start)?;
    for ((name, destination), bytes) in fit.resources.iter().zip(&head.resources) {
        let Some(to) = destination else { continue };
        let bytes = bytes.map(|bytes| translate(to, bytes, Precision::Exact)).transpose()?;
        world.load_resource(to.place, bytes.as_deref()).map_err(|error| refused(name, error))?;
    }
    world.run_rebuild_hooks();

    timeline.start(head.rules, head.frame);
    for SavedSeat { owner, view_rules, last_known } in &head.seats {
        let held = last_known.as_ref().zip(fit.input.as_ref()).and_then(|((frame, input), to)| {
            let bytes = translate(to, &input.bytes, Precision::Declared).ok()?;
            let input = Input { bytes: bytes.into(), lag: input.lag };
            timeline.is_input(&input.bytes).then_some((*frame, input))
        });
        timeline.rejoin(*owner, *view_rules, held);
    }
    Ok(())
}

struct FoundLayer<'a> {
    age: u64,
    name: &'a str,
    layer: Layer<'a>,
}

/// The layers of all pages, found and not yet decoded.
#[derive(Default)]
struct Pages<'a> {
    layers: Vec<FoundLayer<'a>>,
    alive: IndexSet,
}

impl<'a> Pages<'a> {
    fn read<'p: 'a>(
        &mut self,
        mut pieces: impl Iterator<Item = &'p [u8]>,
        fit: &'a Fit,
        frame: Frame,
    ) -> Result<(), DecodeError> {
        loop {
            match Piece::split(pieces.next().ok_or(DecodeError::Truncated)?)? {
                (Piece::Pages, mut reader) => {
                    while !reader.is_empty() {
                        self.read_page(&mut reader, fit, frame)?;
                    }
                }
                (Piece::End, reader) if pieces.next().is_none() => return reader.finish(),
                _ => return Err(DecodeError::Invalid("order of a keyframe's pieces")),
            }
        }
    }

    fn read_page(
        &mut self,
        reader: &mut Reader<'a>,
        fit: &'a Fit,
        frame: Frame,
    ) -> Result<(), DecodeError> {
        let page: u32 = reader.narrow()?;
        let alive = reader.u64()?;
        let is_of_entities = (page_of(*COMPONENTS.end()) + 1..=page_of(u32::MAX)).contains(&page);
        if !is_of_entities || self.alive.mask(page) != 0 {
            return Err(DecodeError::Invalid("page"));
        }
        if alive != 0 {
            self.alive.insert_mask(page, alive);
        }
        let mut layers = Reader::new(reader.sized()?);
        while !layers.is_empty() {
            let column = fit.columns.get(layers.narrow::<usize>()?);
            let (name, target) = column.ok_or(DecodeError::Invalid("component number"))?;
            let age = Some(layers.varint()?).filter(|&age| age <= frame.number());
            let age = age.ok_or(DecodeError::Invalid("frame"))?;
            let layer = Layer { page, alive, target, entries: layers.sized()? };
            self.layers.push(FoundLayer { age, name, layer });
        }
        Ok(())
    }
}
