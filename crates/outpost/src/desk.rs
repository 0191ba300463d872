//! The server's own code, which runs between updates: logins, rooms, and what spectators look at.

use std::{collections::VecDeque, time::Duration};

use revenant::{Application, Authority, Error, OwnerId, Viewpoint};

use crate::{Name, Outpost, Soldier, Team, soldiers::Enlist};

/// How long the accounts take to answer.
const BACKEND_TIME: Duration = Duration::from_millis(150);
const TOKEN_PREFIX: &str = "outpost:";
const VIEWPOINTS_MAX: usize = 8;

/// The [token](revenant::OwnerSettings::token) that logs in under a name.
pub fn token(name: &str) -> String {
    format!("{TOKEN_PREFIX}{name}")
}

/// Where a real game would ask its backend whose token this is. This one proves nothing.
fn look_up(token: &[u8]) -> Option<Name> {
    Name::new(str::from_utf8(token).ok()?.strip_prefix(TOKEN_PREFIX)?)
}

/// Lets players in. Until it has, they have no seat and are sent nothing.
#[derive(Debug, Default)]
pub struct Desk {
    /// Each with the time at which its answer comes.
    asking: VecDeque<(Duration, Application)>,
    spectators: Vec<OwnerId>,
}

impl Desk {
    /// Call it after each update of the Authority.
    pub fn update(
        &mut self,
        authority: &mut Authority<Outpost>,
        now: Duration,
    ) -> Result<(), Error> {
        self.asking
            .extend(authority.applications().map(|application| (now + BACKEND_TIME, application)));
        while let Some((_, application)) =
            self.asking.pop_front_if(|(answered, _)| *answered <= now)
        {
            match self.answer(authority, &application) {
                // It has gone meanwhile, or has been told that the match is full.
                Ok(()) | Err(Error::NotWaiting | Error::NotSeated { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        self.follow_soldiers(authority)
    }

    fn answer(
        &mut self,
        authority: &mut Authority<Outpost>,
        application: &Application,
    ) -> Result<(), Error> {
        let Some(name) = look_up(application.token()) else {
            return authority
                .refuse(application.id(), "this token is not one of an Outpost account");
        };
        let owner = authority.accept(application.id())?;
        // One that returns may be new to this desk, after a restart or a takeover.
        if application.is_spectator() && !self.spectators.contains(&owner) {
            self.spectators.push(owner);
        }
        if application.returning().is_some() {
            Ok(())
        } else if application.is_spectator() {
            Team::ALL.into_iter().try_for_each(|team| authority.enter_room(owner, team.room()))
        } else {
            authority.enter_room(owner, Team::of(owner).room())?;
            authority.command(&Enlist { owner, name })
        }
    }

    /// A spectator looks from several soldiers at once.
    fn follow_soldiers(&mut self, authority: &mut Authority<Outpost>) -> Result<(), Error> {
        self.spectators.retain(|&spectator| authority.owners().any(|owner| owner == spectator));
        for &spectator in &self.spectators {
            let soldiers = authority.world().read::<&Soldier>().take(VIEWPOINTS_MAX);
            let viewpoints =
                Vec::from_iter(soldiers.map(|(soldier, _)| Viewpoint::Entity(soldier)));
            authority.set_viewpoints(spectator, &viewpoints)?;
        }
        Ok(())
    }
}
