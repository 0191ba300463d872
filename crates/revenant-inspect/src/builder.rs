//! Setting an inspector up.

use std::{fmt, net::SocketAddr};

use revenant::{Authority, Component, Game, OwnerId, Replay, World};

use crate::{
    controls::{Control, Controls},
    drawing::{Axis, Mark, Point, Subject},
    error::Error,
    hints::Hints,
    inspector::Inspector,
    scrubber::Scrubber,
    server::Server,
};

/// The settings of an [`Inspector`] or a [`Scrubber`]. All are optional.
#[must_use]
pub struct Builder {
    address: SocketAddr,
    hints: Hints,
    controls: Controls,
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("address", &self.address).finish_non_exhaustive()
    }
}

impl Inspector {
    /// The default settings, which serve on a free port on loopback.
    pub fn builder() -> Builder {
        let address = ([127, 0, 0, 1], 0).into();
        Builder { address, hints: Hints::default(), controls: Controls::default() }
    }
}

impl Builder {
    /// Where the page is served. Whoever can reach it sees the whole world, hidden state included.
    /// Default: a free port on loopback.
    pub fn listen(self, address: SocketAddr) -> Self {
        Self { address, ..self }
    }

    /// The page's heading.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.hints.set_title(title.into());
        self
    }

    /// Draws a dot for each entity that has a `T`.
    pub fn position<T: Component>(self, at: impl Fn(&T) -> [f32; 2] + Send + 'static) -> Self {
        self.draw(move |subject| Some(Mark::at(at(&subject.get()?))))
    }

    /// The same for a three-dimensional game, which the page can look at along any axis.
    pub fn position_3d<T: Component>(self, at: impl Fn(&T) -> [f32; 3] + Send + 'static) -> Self {
        self.draw(move |subject| Some(Mark::at_3d(at(&subject.get()?))))
    }

    /// Which axis of a three-dimensional game points up. The page starts by looking along it.
    /// Default: [`Axis::Y`].
    pub fn up(mut self, axis: Axis) -> Self {
        self.hints.set_up(axis);
        self
    }

    /// Draws each entity as `draw` says, in place of [`Builder::position`].
    pub fn draw(mut self, draw: impl Fn(Subject<'_>) -> Option<Mark> + Send + 'static) -> Self {
        self.hints.set_draw(Box::new(draw));
        self
    }

    /// The least and the greatest corner of the area to show. Default: all that has been drawn.
    pub fn bounds(mut self, of: impl Fn(&World) -> Option<[[f32; 2]; 2]> + Send + 'static) -> Self {
        self.hints.set_bounds(Box::new(move |world| Some(of(world)?.map(Point::Flat))));
        self
    }

    /// The same for a three-dimensional game.
    pub fn bounds_3d(
        mut self,
        of: impl Fn(&World) -> Option<[[f32; 3]; 2]> + Send + 'static,
    ) -> Self {
        self.hints.set_bounds(Box::new(move |world| Some(of(world)?.map(Point::Solid))));
        self
    }

    /// What to call an Owner, given the Authority's world. Default: its id.
    pub fn owner_name(
        mut self,
        name: impl Fn(&World, OwnerId) -> Option<String> + Send + 'static,
    ) -> Self {
        self.hints.set_owner_name(Box::new(name));
        self
    }

    /// Adds a slider, switch, button or key to the page.
    pub fn control(mut self, control: Control) -> Self {
        self.controls.add(control);
        self
    }

    /// Starts serving the page, and turns on [`Authority::watch_phases`].
    pub fn attach<G: Game>(self, authority: &mut Authority<G>) -> Result<Inspector, Error> {
        let inspector = self.start()?;
        authority.watch_phases(true);
        Ok(inspector)
    }

    /// Starts serving the page for a recording.
    pub fn scrub<G: Game>(mut self, replay: Replay<G>) -> Result<Scrubber<G>, Error> {
        Scrubber::add_controls(&mut self.controls, &replay);
        Ok(Scrubber::new(self.start()?, replay))
    }

    fn start(self) -> Result<Inspector, Error> {
        let Self { address, hints, controls } = self;
        let server = Server::start(address).map_err(|cause| Error::Listen { address, cause })?;
        Ok(Inspector::new(server, hints, controls))
    }
}
