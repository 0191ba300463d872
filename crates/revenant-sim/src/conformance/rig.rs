//! Drives the ends of a transport under test and notes what each receives.
//!
//! The order of events is checked here, so every claim checks it.

use std::collections::BTreeMap;
use std::time::Duration;

use revenant::transport::{Incoming, LinkId, Transport};

const STEP: Duration = Duration::from_millis(5);
const STEPS_MAX: usize = 6000;
/// Far more than any claim sends between two steps.
const EVENTS_PER_STEP_MAX: usize = 1_000_000;

/// Success, or what went wrong.
pub(super) type Outcome = Result<(), String>;

/// What one end has received on one link.
#[derive(Default)]
pub(super) struct Heard {
    pub(super) datagrams: Vec<Vec<u8>>,
    pub(super) stream: Vec<u8>,
    pub(super) closed: Option<String>,
}

pub(super) struct End<'a> {
    pub(super) name: &'static str,
    pub(super) transport: Box<dyn Transport + 'a>,
    pub(super) links: BTreeMap<LinkId, Heard>,
    /// While false, nothing is received, as in a program that has stalled.
    pub(super) reading: bool,
}

impl<'a> End<'a> {
    pub(super) fn new(name: &'static str, transport: impl Transport + 'a) -> Self {
        Self { name, transport: Box::new(transport), links: BTreeMap::new(), reading: true }
    }

    /// The first link. A rig is open only once every end has one.
    pub(super) fn link(&self) -> LinkId {
        *self.links.keys().next().expect("the rig is open")
    }

    pub(super) fn heard(&self) -> &Heard {
        &self.links[&self.link()]
    }

    pub(super) fn close(&mut self, link: LinkId, reason: &str) {
        self.transport.close(link, reason);
        self.links.entry(link).or_default().closed = Some("closed by this end".into());
    }

    fn receive_all(&mut self) -> Outcome {
        let name = self.name;
        for _ in 0..EVENTS_PER_STEP_MAX {
            let Some((link, incoming)) = self.transport.receive() else { return Ok(()) };
            match (self.links.get_mut(&link), incoming) {
                (None, Incoming::Opened) => _ = self.links.insert(link, Heard::default()),
                (None, Incoming::Closed(reason)) => {
                    return Err(format!("the {name} could not connect: {reason}"));
                }
                (None, _) => return Err(format!("the {name} got data before Opened on {link:?}")),
                (Some(Heard { closed: Some(_), .. }), _) => {
                    return Err(format!("the {name} got an event after {link:?} had closed"));
                }
                (Some(_), Incoming::Opened) => {
                    return Err(format!("the {name} got Opened twice for {link:?}"));
                }
                (Some(heard), Incoming::Datagram(bytes)) => heard.datagrams.push(bytes.to_vec()),
                (Some(heard), Incoming::Stream(bytes)) => heard.stream.extend_from_slice(bytes),
                (Some(heard), Incoming::Closed(reason)) => heard.closed = Some(reason.into()),
            }
        }
        Err(format!("the {name}'s receive never returns None"))
    }
}

pub(super) struct Rig<'a> {
    /// The listener, then its clients.
    pub(super) ends: Vec<End<'a>>,
    wait: &'a mut dyn FnMut(Duration),
}

impl<'a> Rig<'a> {
    pub(super) fn open(
        listener: End<'a>,
        clients: Vec<End<'a>>,
        wait: &'a mut dyn FnMut(Duration),
    ) -> Result<Self, String> {
        let count = clients.len();
        let mut rig = Self { ends: [listener].into_iter().chain(clients).collect(), wait };
        rig.until("Opened at every end", |ends| {
            ends[0].links.len() == count && ends[1..].iter().all(|end| end.links.len() == 1)
        })?;
        Ok(rig)
    }

    /// Flushes every end, lets time pass, and receives.
    pub(super) fn step(&mut self) -> Outcome {
        self.ends.iter_mut().for_each(|end| end.transport.flush());
        (self.wait)(STEP);
        self.ends.iter_mut().filter(|end| end.reading).try_for_each(End::receive_all)
    }

    /// Runs long enough for a stray event to show.
    pub(super) fn settle(&mut self) -> Outcome {
        (0..40).try_for_each(|_| self.step())
    }

    /// Steps until `done`, which may also send.
    pub(super) fn until(
        &mut self,
        awaited: &str,
        mut done: impl FnMut(&mut [End<'a>]) -> bool,
    ) -> Outcome {
        for _ in 0..STEPS_MAX {
            if done(&mut self.ends) {
                return Ok(());
            }
            self.step()?;
        }
        let mut links = self.ends.iter().flat_map(|end| end.links.values());
        Err(match links.find_map(|heard| heard.closed.as_ref()) {
            Some(reason) => format!("gave up waiting for {awaited}; a link is closed: {reason}"),
            None => format!("gave up waiting for {awaited}"),
        })
    }
}
