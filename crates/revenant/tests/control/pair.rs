//! An Authority and one walking Owner, whose clocks and updates a test drives apart.

use std::time::Duration;

use revenant::{
    Authority, Cause, Error, Notice, Owner, OwnerId, OwnerNotice, OwnerSettings, Settings, Status,
    transport::LinkId,
};
use revenant_sim::{Conditions, Endpoint, Network};

use crate::game::{Controls, Field, Letter, Position};

const TICK: Duration = Duration::from_nanos(16_666_667);
/// What both clocks read as the network starts, so that they can be set back.
const CLOCK_START: Duration = Duration::from_secs(100);

pub(crate) struct Pair {
    pub(crate) network: Network,
    pub(crate) authority: Authority<Field>,
    pub(crate) owner: Owner<Field>,
    pub(crate) authority_clock: Duration,
    pub(crate) owner_clock: Duration,
    /// While set, the Authority is not updated.
    pub(crate) hangs: bool,
    pub(crate) notices: Vec<Notice>,
    pub(crate) owner_notices: Vec<OwnerNotice>,
    pub(crate) causes: Vec<Cause>,
    pub(crate) errors: Vec<Error>,
    pub(crate) letters_up: usize,
    pub(crate) letters_down: usize,
    listener: Endpoint,
    endpoint: Endpoint,
}

impl Pair {
    /// Runs until the player walks.
    pub(crate) fn new(settings: Settings, link: Conditions) -> Self {
        let network = Network::new(1);
        let mut pair = Self {
            listener: network.listener(),
            endpoint: network.connect(link),
            network,
            authority: Authority::new(Field::default(), settings).unwrap(),
            owner: Owner::new(Field::default(), OwnerSettings::default()).unwrap(),
            authority_clock: CLOCK_START,
            owner_clock: CLOCK_START,
            hangs: false,
            notices: Vec::new(),
            owner_notices: Vec::new(),
            causes: Vec::new(),
            errors: Vec::new(),
            letters_up: 0,
            letters_down: 0,
        };
        pair.run(240);
        assert_eq!(pair.owner.status(), Status::Playing);
        pair
    }

    pub(crate) fn link(&self) -> LinkId {
        self.endpoint.link()
    }

    pub(crate) fn id(&self) -> OwnerId {
        self.owner.id().unwrap()
    }

    pub(crate) fn run(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.tick());
    }

    fn tick(&mut self) {
        self.network.advance_to(self.network.now() + TICK);
        self.authority_clock += TICK;
        self.owner_clock += TICK;
        if !self.hangs {
            self.authority.update(self.authority_clock, &mut self.listener).unwrap();
            self.notices.extend(self.authority.notices());
            self.causes.extend(self.authority.disconnections().map(|ended| ended.cause));
            self.letters_up += self.authority.messages::<Letter>().count();
        }
        let walking = Controls { walk: true, ..Controls::default() };
        self.errors.extend(self.owner.update(self.owner_clock, &mut self.endpoint, walking).err());
        self.owner_notices.extend(self.owner.notices());
        self.letters_down += self.owner.messages::<Letter>().count();
    }

    /// Where the walker is on the Authority, and on the Owner.
    pub(crate) fn positions(&self) -> [f32; 2] {
        [self.authority.world(), self.owner.world()]
            .map(|world| world.read::<&Position>().next().unwrap().1.0)
    }

    /// Neither end has ended the link, or has anything to complain of now.
    #[track_caller]
    pub(crate) fn assert_healthy(&self) {
        assert_eq!((&self.causes[..], &self.errors[..]), (&[][..], &[][..]));
        let healths = [self.authority.health(self.id()), self.owner.health()];
        assert_eq!(healths.map(|health| health.unwrap().trouble), [None; 2]);
    }
}
