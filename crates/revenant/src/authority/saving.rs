//! The calls that save a match, and that go on with one.

use std::sync::Arc;

use super::{
    Authority,
    interest::Viewpoint,
    sessions::Member,
    settings::Settings,
    succession::{
        Saver, Succession,
        roll::{Roll, SavedMember},
    },
    update::Parts,
};
use crate::{
    bits::DecodeError,
    error::Error,
    game::Game,
    id::{Entity, OwnerId, Seat},
    keyframe::{self, Head, SaveError},
    lease::Lease,
    save::Save,
    timeline::{Players, Timeline},
    wire::{Lineage, random_bytes},
    world::{CommittedWorld, Side},
};

const INVALID_SEAT: DecodeError = DecodeError::Invalid("seat");

impl<G: Game> Authority<G> {
    /// The world as of the horizon, which no late input can change.
    pub fn committed(&self) -> CommittedWorld<'_> {
        CommittedWorld::new(self.world(), self.horizon())
    }

    /// Saves the match as of the horizon, all at once. While it is being played, use
    /// [`start_save`](Self::start_save), which takes no long update.
    ///
    /// It fails, and names them, if there are resources or components that a save would lose. See
    /// [`World::save_resource`](crate::World::save_resource) and [`World::rebuild`](crate::World::rebuild).
    pub fn save(&self) -> Result<Save, SaveError> {
        self.new_saver()?.finish(self.world())
    }

    /// Begins a save of the match as of the horizon, unless one has not been [taken](Self::take_save) yet. Each update
    /// then does a few milliseconds of the work.
    ///
    /// ```
    /// # use revenant::{Authority, Game, SaveError};
    /// fn autosave(authority: &mut Authority<impl Game>, is_due: bool) -> Result<(), SaveError> {
    ///     if let Some(save) = authority.take_save()? {
    ///         std::thread::spawn(move || save.write_file("match.save").map_err(|error| eprintln!("{error}")));
    ///     }
    ///     if is_due { authority.start_save() } else { Ok(()) }
    /// }
    /// ```
    pub fn start_save(&mut self) -> Result<(), SaveError> {
        if self.parts.saver.is_none() {
            self.parts.saver = Some(self.new_saver()?);
        }
        Ok(())
    }

    /// The save that [`start_save`](Self::start_save) began, once it is whole.
    pub fn take_save(&mut self) -> Result<Option<Save>, SaveError> {
        let done = self.parts.saver.take_if(|saver| saver.is_done());
        done.map(|saver| saver.finish(self.world())).transpose()
    }

    fn new_saver(&self) -> Result<Saver, SaveError> {
        let parts = &self.parts;
        Saver::start(
            &parts.simulation,
            &parts.sessions,
            &parts.interest,
            parts.succession.origin(&parts.simulation),
        )
    }

    /// Has the next update simulate one last frame, and commit all. Once the [standing](Self::standing) is
    /// `Stopped`, a save has all that any Owner has heard of, so resuming it takes nothing back.
    pub fn stop(&mut self) {
        self.parts.simulation.stop();
    }

    /// Goes on with a saved match, which may be from an older version of the game.
    ///
    /// Each seat waits for its Owner, from the first update, as after a lost connection. The seed, the layout
    /// and the first frame are the save's, whatever `settings` says, and the frame rate must be the same.
    pub fn resume(game: G, settings: Settings, save: &Save) -> Result<Self, SaveError> {
        let game = Arc::new(game);
        let head = Head::read(&save.keyframe[0])?;
        let mut timeline = Timeline::new(Arc::clone(&game), Side::Authority, &head.layout)?;
        keyframe::load(&mut timeline, &head, save.keyframe[1..].iter().map(Vec::as_slice))?;
        let mut roll = Roll::default();
        roll.read(&save.roll)?;
        let lineage =
            save.origin.lineage.fork(head.frame, random_bytes()?, save.origin.had_stopped);
        Self::inheriting(game, settings, timeline, roll, lineage, None)
    }

    /// The Authority of a match that has begun elsewhere. All of the timeline must have committed.
    pub(crate) fn inheriting(
        game: Arc<G>,
        settings: Settings,
        mut timeline: Timeline,
        roll: Roll,
        lineage: Lineage,
        lease: Option<Box<dyn Lease>>,
    ) -> Result<Self, SaveError> {
        let layout = timeline.world.layout().expect("a timeline's world is laid out");
        let settings = settings.continuing(timeline.rules(), layout, timeline.present())?;
        let timing = settings.timing()?;
        timeline.go_on_under(timing.rules);
        let parts = Parts::new(settings, timing, timeline, Succession::new(lineage, lease))?;
        let mut authority = Self { parts, game, players: Players::default() };
        authority.inherit_seats(&roll)?;
        authority.inherit_visibility(&roll).map_err(|error| {
            tracing::error!(%error, "the saved visibility is refused");
            DecodeError::Invalid("rule of visibility")
        })?;
        Ok(authority)
    }

    /// The roll is as of some moment after the timeline's frame. Whoever has left since leaves now. Whoever has
    /// joined since has no seat, as the frame of that join is lost.
    fn inherit_seats(&mut self, roll: &Roll) -> Result<(), DecodeError> {
        let Parts { simulation, sessions, interest, .. } = &mut self.parts;
        let players = Vec::from_iter(simulation.timeline().seats().iter().map(|seat| seat.owner()));
        let is_on_roll =
            |owner: &OwnerId| roll.seats.get(&owner.seat()).is_some_and(|(last, _)| last == owner);
        let seats = 0..simulation.layout().seats;
        if !players.iter().all(is_on_roll)
            || !roll.seats.keys().copied().eq(seats.take(roll.seats.len()))
        {
            return Err(INVALID_SEAT);
        }
        for (owner, saved) in roll.seats.values() {
            let plays = players.binary_search(owner).is_ok();
            let saved = saved.as_ref().filter(|saved| saved.is_spectator != plays);
            let member =
                saved.map(|saved| Member::new(*owner, saved.key, saved.is_spectator, None));
            let first_id = Entity::new(*simulation.layout().seat(Seat::of(*owner)).start(), 0);
            sessions.inherit(*owner, member, simulation.world().range_of(first_id));
            match saved {
                Some(saved) => interest.add_viewer(*owner, saved.is_spectator),
                None => simulation.leave(*owner),
            }
        }
        Ok(())
    }

    /// It goes through the game's own calls, which check each value.
    fn inherit_visibility(&mut self, roll: &Roll) -> Result<(), Error> {
        for (owner, saved) in roll.seats.values() {
            if let Some(saved) = saved.as_ref().filter(|_| self.parts.sessions.is_member(*owner)) {
                self.inherit_member(*owner, saved)?;
            }
        }
        let member_in = |seat: &u16| roll.seats.get(seat).map(|&(owner, _)| owner);
        for (&entity, said) in &roll.entities {
            for (seat, is_shown) in &said.choices {
                match member_in(seat).filter(|&owner| self.check_pair(owner, entity).is_ok()) {
                    Some(owner) if *is_shown => self.show(owner, entity)?,
                    Some(owner) => self.hide(owner, entity)?,
                    None => {}
                }
            }
            for (seat, weight) in &said.priorities {
                if let Some(owner) =
                    member_in(seat).filter(|&owner| self.check_pair(owner, entity).is_ok())
                {
                    self.set_priority(owner, entity, *weight)?;
                }
            }
        }
        Ok(())
    }

    fn inherit_member(&mut self, owner: OwnerId, saved: &SavedMember) -> Result<(), Error> {
        self.set_budget(owner, saved.budget)?;
        for &room in &saved.rooms {
            self.enter_room(owner, room)?;
        }
        let mut viewpoints = saved.viewpoints.clone();
        viewpoints.retain(|viewpoint| match *viewpoint {
            Viewpoint::Entity(entity) => self.check_pair(owner, entity).is_ok(),
            _ => true,
        });
        self.set_viewpoints(owner, &viewpoints)
    }
}
