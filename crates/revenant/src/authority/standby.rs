//! The calls that let another process follow the match, and take it over.

use super::{Authority, stats::StandbyStats, succession::Standing};
use crate::{
    error::Error,
    game::Game,
    id::OwnerId,
    keyframe::{Capture, SaveError},
    lease::Lease,
    wire::{StandbyKey, random_bytes},
};

impl<G: Game> Authority<G> {
    /// Lets a [`Standby`](crate::Standby) with this key follow the match, one at a time. It joins over the
    /// transport that Owners use.
    ///
    /// Like a [save](Self::save), it fails if the match has state that the standby would lack.
    pub fn accept_standby(&mut self, key: StandbyKey) -> Result<(), SaveError> {
        Capture::check(self.world())?;
        self.set_standby_key(key, None);
        Ok(())
    }

    /// Makes a new key and sends it to one Owner, whose process is to be the standby. It finds the key in
    /// [`Owner::standby_key`](crate::Owner::standby_key). Any earlier key is withdrawn, and so is this one when that
    /// Owner leaves or is kicked.
    ///
    /// That player then holds all hidden state, and can take the match over at will.
    pub fn invite_standby(&mut self, owner: OwnerId) -> Result<(), SaveError> {
        self.check_member(owner)?;
        Capture::check(self.world())?;
        let key = StandbyKey::new(&random_bytes::<32>()?)?;
        self.set_standby_key(key, Some(owner));
        Ok(())
    }

    /// Withdraws the key, and goes on without any standby that has it.
    pub fn refuse_standby(&mut self) {
        self.parts.succession.withdraw_key(&mut self.parts.channels);
    }

    pub(crate) fn set_standby_key(&mut self, key: StandbyKey, invited: Option<OwnerId>) {
        self.parts.succession.set_key(key, invited, &mut self.parts.channels);
    }

    /// Serves the match only while it holds this lease. Its standby must have a lease of the same name.
    ///
    /// The Authority keeps its standby's name with the keeper of the lease, and strikes it out before it commits
    /// anything without that standby. A standby takes over only once the lease has run out, and only if it is still
    /// named.
    ///
    /// - If the two are cut off from each other, the Authority goes on alone, and the standby ends with
    ///   `StandbyError::NotHeir`.
    /// - If the Authority hangs or is cut off from the keeper, its match pauses with `Standing::AwaitingLease`, and
    ///   the standby takes over. The Authority stands down when it learns of that.
    /// - If the standby is cut off from the keeper, nothing changes, but it cannot take over meanwhile.
    /// - If both are, the match pauses until one of them reaches the keeper again.
    ///
    /// An Authority that is resumed from a save waits for its old lease to run out. If it finds the match alive
    /// elsewhere, it stands down.
    pub fn hold_lease(&mut self, lease: impl Lease) -> Result<(), Error> {
        self.parts.succession.set_lease(Box::new(lease))
    }

    /// Gives the match to the standby, which may be a newer build.
    ///
    /// The match stops at a committed frame, and this Authority stands down once the standby has that. If the standby
    /// is lost first, as when it cannot load the frame, the match goes on here.
    pub fn hand_over(&mut self) -> Result<(), Error> {
        self.parts.succession.hand_over()
    }

    /// Figures for the standby, while there is one.
    pub fn standby_stats(&self) -> Option<StandbyStats> {
        self.parts.succession.stats(self.parts.simulation.timeline())
    }

    /// Whether this Authority is running the match.
    pub fn standing(&self) -> Standing {
        self.parts.succession.standing(&self.parts.simulation)
    }

    /// Its rank among the match's Authorities. The first has 0, and each later one has more than the one it follows.
    pub fn term(&self) -> u64 {
        self.parts.succession.lineage().term
    }
}
