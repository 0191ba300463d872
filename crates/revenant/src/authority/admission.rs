//! The calls that say who may join.

use super::{
    Authority,
    sessions::{Applicant, Application, ApplicationId},
};
use crate::{error::Error, game::Game, id::OwnerId, transport::LinkId};

impl<G: Game> Authority<G> {
    /// Has `hook` decide on each Owner who is about to get a seat. Its error is the reason for the refusal.
    ///
    /// It must answer at once. To ask a backend, use [`applications`](Self::applications).
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let (mut authority, mut owner, mut link) = playing();
    /// authority.admit(|applicant| match applicant.token() {
    ///     b"open sesame" => Ok(()),
    ///     _ => Err("the password is wrong".to_owned()),
    /// });
    /// ```
    pub fn admit(
        &mut self,
        hook: impl FnMut(&Applicant<'_>) -> Result<(), String> + Send + Sync + 'static,
    ) {
        self.parts.sessions.set_hook(Box::new(hook));
    }

    /// Has the applicant on one link seated without a wait.
    pub(crate) fn trust(&mut self, link: LinkId) {
        self.parts.sessions.trust(link);
    }

    /// Those who asked to join in the last update, in a match that has them
    /// [wait](crate::Settings::wait_for_admission). Answer each with [`accept`](Self::accept) or
    /// [`refuse`](Self::refuse), now or after any number of updates.
    ///
    /// ```
    /// # use revenant::{Application, ApplicationId, Authority, Game};
    /// # use std::sync::mpsc::{Receiver, Sender};
    /// fn log_in(
    ///     authority: &mut Authority<impl Game>,
    ///     to_backend: &Sender<Application>,
    ///     verdicts: &Receiver<(ApplicationId, Option<String>)>,
    /// ) {
    ///     for application in authority.applications() {
    ///         to_backend.send(application).ok();
    ///     }
    ///     // An error means that the applicant has gone meanwhile, or that the match has filled up.
    ///     for (id, account) in verdicts.try_iter() {
    ///         let Some(account) = account else {
    ///             authority.refuse(id, "the token is not valid").ok();
    ///             continue;
    ///         };
    ///         if let Ok(owner) = authority.accept(id) {
    ///             println!("{account} is {owner}");
    ///         }
    ///     }
    /// }
    /// ```
    pub fn applications(&self) -> impl Iterator<Item = Application> + use<G> {
        Vec::from_iter(self.parts.sessions.applications().cloned()).into_iter()
    }

    /// Gives a waiting applicant a seat, or its old one, and returns its id.
    ///
    /// Nothing is sent before the next update, so there is time to put it in its rooms.
    pub fn accept(&mut self, id: ApplicationId) -> Result<OwnerId, Error> {
        let (sessions, mut others) = self.parts.sessions_and_others();
        sessions.accept(id, &mut others)
    }

    /// Turns a waiting applicant away. The next update closes its link with this reason, and
    /// [`Cause::NotAdmitted`](crate::Cause::NotAdmitted).
    pub fn refuse(&mut self, id: ApplicationId, reason: &str) -> Result<(), Error> {
        self.parts.sessions.refuse(id, reason)
    }
}
