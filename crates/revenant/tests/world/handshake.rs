//! The schema check, between builds of a game that differ.

use std::{marker::PhantomData, time::Duration};

use revenant::{
    Authority, Component, ControllerOnly, Delivery, Error, Game, Net, Notice, Owner, OwnerSettings,
    Replicated, Settings, Status, Step, World, WorldError, schema::to_bytes,
};
use revenant_sim::{Conditions, Direction, Network, Sent};

use crate::sandbox::{Chat, Health, Look, Position, Score, Uses};

#[derive(Component, Clone, Debug, PartialEq)]
struct Cargo {
    crates: u8,
    mass: u32,
}

mod heavier {
    #[derive(revenant::Component, Clone)]
    pub(super) struct Cargo {
        crates: u8,
        mass: f32,
    }
}

mod counted {
    #[derive(revenant::Component, Clone, Debug, PartialEq)]
    pub(super) struct Tally(pub(super) usize, pub(super) Vec<isize>);
}

#[derive(Component, Clone, Debug, PartialEq)]
struct Tally(u64, Vec<i64>);

const USUAL: u8 = 0;
const REORDERED: u8 = 1;
const HEAVIER: u8 = 2;
const PRIVATE: u8 = 3;
const NO_CARGO: u8 = 4;
const POINTER_SIZED: u8 = 5;
const NAME_CLASH: u8 = 6;

type Registration = fn(&mut World) -> Result<(), WorldError>;

struct Build<const KIND: u8, I = ()>(PhantomData<I>);

impl<const KIND: u8, I: Net + Default> Game for Build<KIND, I> {
    type Input = I;

    fn register(world: &mut World) -> Result<(), WorldError> {
        let mut steps: Vec<Registration> = vec![
            |world| match KIND {
                HEAVIER => world.component::<heavier::Cargo>().add::<Replicated>().map(drop),
                PRIVATE => world.component::<Cargo>().add::<ControllerOnly>().map(drop),
                NO_CARGO => Ok(()),
                _ => world.component::<Cargo>().add::<Replicated>().map(drop),
            },
            |world| match KIND {
                POINTER_SIZED => world.component::<counted::Tally>().add::<Replicated>().map(drop),
                _ => world.component::<Tally>().add::<Replicated>().map(drop),
            },
            |world| world.component::<Health>().add::<Replicated>().map(drop),
            |world| world.component::<Position>().add::<Replicated>().map(drop),
            World::construct::<Score>,
            World::message::<Chat>,
            World::message::<Look>,
        ];
        if KIND == REORDERED {
            // What is never sent may differ too.
            world.component::<Uses>();
            steps.reverse();
        } else if KIND == NAME_CLASH {
            world.component::<heavier::Cargo>().add::<Replicated>()?;
        }
        steps.into_iter().try_for_each(|register| register(world))
    }

    fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
}

struct Meeting<G: Game> {
    owner: Owner<G>,
    errors: Vec<Error>,
    notices: Vec<Notice>,
    chat: Vec<Chat>,
    hello: Option<Sent>,
}

/// Connects an Owner of another build to an Authority of the usual one.
fn meet<const KIND: u8, I: Net + Default>() -> Meeting<Build<KIND, I>> {
    let mut authority = Authority::new(Build::<USUAL>(PhantomData), Settings::default()).unwrap();
    let tally = Tally(u32::MAX.into(), vec![i32::MIN.into()]);
    let cargo = (Cargo { crates: 3, mass: 900 }, Health(7), Position([1.0, 2.0]), tally);
    authority.world_mut().spawn(cargo).unwrap();
    let owner = Owner::new(Build(PhantomData), OwnerSettings::default()).unwrap();
    let (errors, notices, chat) = Default::default();
    let (mut meeting, network) =
        (Meeting { owner, errors, notices, chat, hello: None }, Network::new(1));
    let (mut listener, mut endpoint) = (network.listener(), network.connect(Conditions::default()));
    network.record(endpoint.link(), Direction::Up, true);
    for tick in 0..30 {
        let now = Duration::from_millis(17) * tick;
        network.advance_to(now);
        if tick == 20 {
            authority.broadcast(&Chat("ahoy".to_owned()), Delivery::Reliable).unwrap();
        }
        authority.update(now, &mut listener).unwrap();
        meeting.notices.extend(authority.notices());
        meeting.errors.extend(meeting.owner.update(now, &mut endpoint, I::default()).err());
        meeting.chat.extend(meeting.owner.messages());
    }
    meeting.hello = network.take_recorded(endpoint.link(), Direction::Up).into_iter().next();
    meeting
}

/// The reason for a refusal, which both ends must have been given.
#[track_caller]
fn refusal<G: Game>(meeting: Meeting<G>) -> String {
    let [Notice::Refused { reason }] = &meeting.notices[..] else {
        panic!("{:?}", meeting.notices)
    };
    assert_eq!(meeting.errors, [Error::Disconnected(reason.clone())]);
    assert_eq!(meeting.owner.world().entities().count(), 0);
    reason.clone()
}

#[test]
fn the_order_of_registration_does_not_matter() {
    let meeting = meet::<REORDERED, ()>();

    assert_eq!((meeting.owner.status(), meeting.errors), (Status::Playing, vec![]));
    let (_, values) = meeting.owner.world().read::<(&Cargo, &Health, &Position)>().next().unwrap();
    assert_eq!(values, (&Cargo { crates: 3, mass: 900 }, &Health(7), &Position([1.0, 2.0])));
    assert_eq!(meeting.chat, [Chat("ahoy".to_owned())]);
    assert_eq!(meeting.hello, meet::<USUAL, ()>().hello);
}

#[test]
fn the_width_of_a_pointer_is_in_neither_the_schema_nor_the_values() {
    let meeting = meet::<POINTER_SIZED, ()>();

    let (_, tally) = meeting.owner.world().read::<&counted::Tally>().next().unwrap();
    assert_eq!(*tally, counted::Tally(u32::MAX as usize, vec![i32::MIN as isize]));
    assert_eq!(to_bytes(tally).unwrap(), [255, 255, 255, 255, 15, 1, 255, 255, 255, 255, 15]);
    assert!(meeting.hello.is_some() && meeting.hello == meet::<USUAL, ()>().hello);
}

#[test]
fn another_field_type_is_refused_on_both_ends_by_name() {
    assert_eq!(
        refusal(meet::<HEAVIER, ()>()),
        "the schemas differ: component Cargo has the field `mass: u32` in the Authority \
         but the field `mass: f32` in the Owner"
    );
}

#[test]
fn another_tag_a_missing_type_or_another_input_is_refused_by_name() {
    let tag = refusal(meet::<PRIVATE, ()>());
    assert!(tag.contains("component Cargo") && tag.contains("ControllerOnly"), "{tag}");
    let missing = refusal(meet::<NO_CARGO, ()>());
    assert!(missing.ends_with("component Cargo is in the Authority but not in the Owner"));
    assert!(refusal(meet::<USUAL, u8>()).contains("the input has"));
}

#[test]
fn two_sent_types_of_one_name_are_refused_at_the_start() {
    let error = Authority::new(Build::<NAME_CLASH>(PhantomData), Settings::default()).unwrap_err();
    assert_eq!(error, WorldError::NameClash("Cargo".to_owned()).into());
}
