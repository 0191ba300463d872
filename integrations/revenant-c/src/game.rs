//! A game that is put together from C: its types, and the callbacks that are its rules.

use std::{
    ffi::c_void,
    sync::{Arc, Mutex},
};

use revenant::{
    ControllerOnly, Game, OwnerId, Replicated, RuntimeInput, RuntimeType, Step, World, WorldError,
};

use crate::{
    boundary::{
        failure::{Failure, Outcome, RV_OK, guard, rv_result},
        handles::{self, Handle},
        ids::rv_owner_id,
        lent::{Lendable, Lent},
        pointers::{Out, read_sized},
    },
    values::{
        built_in::BuiltIn,
        types::{ByType, Type, rv_type},
    },
};

/// The types and the rules of a game. The server and its players must add the same types.
pub struct rv_game {}

impl Handle for rv_game {
    type Object = Mutex<Draft>;
}

/// Entities and their components. Each Authority and Owner has one, and callbacks are lent one.
pub struct rv_world {}

impl Lendable for rv_world {
    type Object<'a> = World;
}

/// One frame: its inputs, commands and players. It is lent to a callback.
pub struct rv_step {}

impl Lendable for rv_step {
    type Object<'a> = Frame<'a>;
}

/// What is behind an `rv_step`.
pub(crate) struct Frame<'a> {
    pub(crate) step: &'a Step<'a, CGame>,
    pub(crate) world: *mut rv_world,
    pub(crate) input: Option<&'a Type>,
    pub(crate) commands: ByType<(OwnerId, Vec<u8>)>,
    pub(crate) authority_commands: ByType<Vec<u8>>,
}

/// The rules of a game. Any callback may be null. They run inside an update, on its thread, and
/// must not throw or jump out. The handles that they get are good until they return, on that thread alone.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct rv_game_desc {
    /// The `sizeof` of this struct.
    pub size: usize,
    /// Advances the world by one frame, on the server and on each player, and again after a
    /// rollback. It must depend on nothing but the world and the step.
    pub step:
        Option<unsafe extern "C" fn(world: *mut rv_world, step: *mut rv_step, user: *mut c_void)>,
    /// Runs after `step`, on the server only, and is replayed too: joins, AI, scoring.
    pub authority_step:
        Option<unsafe extern "C" fn(world: *mut rv_world, step: *mut rv_step, user: *mut c_void)>,
    /// Runs on a player after the server's values have replaced predicted ones, before the replay.
    pub corrected: Option<unsafe extern "C" fn(world: *mut rv_world, user: *mut c_void)>,
    /// Runs on the server to say whether a player gets a seat. The token is that of its settings.
    pub admit: Option<
        unsafe extern "C" fn(
            owner: rv_owner_id,
            token: *const u8,
            token_size: usize,
            user: *mut c_void,
        ) -> bool,
    >,
    /// Is passed to each callback. It must outlive every Authority and Owner made from the game.
    pub user: *mut c_void,
}

// SAFETY: `user` is only ever handed back to the callbacks, on the thread that the caller updates from.
unsafe impl Send for rv_game_desc {}
// SAFETY: as for `Send`.
unsafe impl Sync for rv_game_desc {}

/// What a type is to a game.
pub type rv_role = u32;
/// A component that rolls back, and is not sent.
pub const RV_COMPONENT: rv_role = 1;
/// A component that goes to every player who sees its entity.
pub const RV_REPLICATED: rv_role = 2;
/// A component that goes only to its entity's controller.
pub const RV_CONTROLLER_ONLY: rv_role = 3;
/// A component that goes to those whom an `rv_visible_to` names.
pub const RV_RESTRICTED: rv_role = 4;
/// The value of a Construct: replicated state that belongs to no entity, such as the score.
pub const RV_CONSTRUCT: rv_role = 5;
/// What one player does in one frame, in at most 256 bytes. All zeroes stands in for a silent player.
pub const RV_INPUT: rv_role = 6;
/// Something that a step reports, for a sound or an effect.
pub const RV_EVENT: rv_role = 7;
/// A reliable order from a player, which a step gets on both sides.
pub const RV_COMMAND: rv_role = 8;
/// An order from the server's own loop, which its step gets.
pub const RV_AUTHORITY_COMMAND: rv_role = 9;
/// What either side may send outside the simulation, such as chat.
pub const RV_MESSAGE: rv_role = 10;

type Register = fn(&mut World, &RuntimeType) -> Result<(), WorldError>;

fn register_as(role: rv_role) -> Option<Register> {
    Some(match role {
        RV_COMPONENT => |world, described| {
            if let Some(built_in) = BuiltIn::find(described) {
                (built_in.register)(world);
            }
            world.runtime_component(described).map(drop)
        },
        RV_REPLICATED => {
            |world, described| world.runtime_component(described)?.add::<Replicated>().map(drop)
        }
        RV_CONTROLLER_ONLY => {
            |world, described| world.runtime_component(described)?.add::<ControllerOnly>().map(drop)
        }
        RV_RESTRICTED => |world, described| world.runtime_restrict(described).map(drop),
        RV_CONSTRUCT => World::runtime_construct,
        RV_INPUT => World::runtime_input,
        RV_EVENT => World::runtime_event,
        RV_COMMAND => World::runtime_command,
        RV_AUTHORITY_COMMAND => World::runtime_authority_command,
        RV_MESSAGE => World::runtime_message,
        _ => return None,
    })
}

#[derive(Clone)]
pub(crate) struct CGame {
    pub(crate) rules: rv_game_desc,
    pub(crate) input: Option<Arc<Type>>,
    types: Vec<(RuntimeType, Register)>,
}

/// A game that may still gain types.
pub(crate) struct Draft {
    game: CGame,
    /// Each type is registered here at once, so that the call which adds it gets its error.
    trial: World,
}

impl CGame {
    pub(crate) fn of(handle: *const rv_game) -> Outcome<Self> {
        Ok(handles::lock(&*handles::get(handle)?)?.game.clone())
    }

    fn run(
        &self,
        callback: Option<unsafe extern "C" fn(*mut rv_world, *mut rv_step, *mut c_void)>,
        world: &mut World,
        step: &Step<'_, Self>,
    ) {
        let Some(callback) = callback else { return };
        let world = Lent::<rv_world>::new(world);
        let mut frame = Frame {
            // SAFETY: only the lifetime changes, and it shrinks. `Frame` stores nothing in the step.
            step: unsafe { &*std::ptr::from_ref(step).cast() },
            world: world.handle,
            input: self.input.as_deref(),
            commands: ByType::default(),
            authority_commands: ByType::default(),
        };
        let step = Lent::<rv_step>::new(&mut frame);
        // SAFETY: the game's maker has promised a function of this type.
        unsafe { callback(world.handle, step.handle, self.rules.user) };
    }
}

impl Game for CGame {
    type Input = RuntimeInput;

    fn register(_: &mut World) -> Result<(), WorldError> {
        Ok(())
    }

    fn register_more(&self, world: &mut World) -> Result<(), WorldError> {
        self.types.iter().try_for_each(|(described, register)| register(world, described))
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        self.run(self.rules.step, world, step);
    }

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        self.run(self.rules.authority_step, world, step);
    }

    fn corrected(&self, world: &mut World) {
        if let Some(corrected) = self.rules.corrected {
            let world = Lent::<rv_world>::new(world);
            // SAFETY: as in `run`.
            unsafe { corrected(world.handle, self.rules.user) };
        }
    }
}

/// Makes a game that has no types yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_game_new(
    desc: *const rv_game_desc,
    made: *mut *mut rv_game,
) -> rv_result {
    guard(|| {
        let made = Out::new(made, "made")?;
        let game = CGame { rules: read_sized(desc, "desc")?, input: None, types: Vec::new() };
        Ok(made.put(handles::insert(Arc::new(Mutex::new(Draft { game, trial: World::new() })))))
    })
}

/// Adds a type in one role, in any order. An Authority or an Owner keeps the game as it was when it was made.
#[unsafe(no_mangle)]
pub extern "C" fn rv_game_add(game: *mut rv_game, of: *const rv_type, role: rv_role) -> rv_result {
    guard(|| {
        handles::with(game, |Draft { game, trial }| {
            let ty = handles::get(of)?;
            let register = register_as(role)
                .ok_or_else(|| Failure::argument(format!("{role} is no `rv_role`")))?;
            if role == RV_INPUT && game.input.is_some() {
                return Err(Failure::argument("the game has an input already"));
            }
            // Two such types would be one, whatever they were named.
            if ty.is_misnamed && role != RV_INPUT {
                let name = ty.described.name();
                return Err(Failure::argument(format!(
                    "its one field has no name, so this type is `{name}`; name the field, or give the type that name"
                )));
            }
            register(trial, &ty.described)?;
            game.types.push((ty.described.clone(), register));
            if role == RV_INPUT {
                game.input = Some(ty);
            }
            Ok(RV_OK)
        })
    })
}

/// Frees a game. What was made from it goes on.
#[unsafe(no_mangle)]
pub extern "C" fn rv_game_free(game: *mut rv_game) -> rv_result {
    guard(|| handles::free_idle(game))
}
