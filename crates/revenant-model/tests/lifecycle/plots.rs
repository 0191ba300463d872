//! The stories that faults are put into. Each lasts a few frames, and is about one hazard.

/// The entities of a plot. `A`, `B` and `Secret` are there from the start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Name {
    A = 1,
    B,
    C,
    D,
    Secret,
    Ship,
    Bullet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Beat {
    // In the Authority's step.
    Spawn(Name),
    Set(Name, u16),
    Kill(Name),
    /// The pilot gets control of it.
    Give(Name),
    /// The pilot loses control of it.
    Take(Name),
    /// `A` gets a pen, and the player in this seat owns it.
    Grant(u16),
    /// It gets a cargo of three datagrams, all of this byte.
    Load(Name, u8),
    /// The first and the last byte of its cargo become this.
    Scratch(Name, u8),
    /// Happens unless the pilot presses "save" in that frame.
    Unless(&'static Beat),
    // Calls on the Authority, before the frame.
    Hide(Name),
    Show(Name),
    // The pilot's input for the frame.
    Save,
    /// Spawns a Predicted bullet, which lives for three frames.
    Fire,
    /// The player in this seat asks to own `A`.
    Request(u16),
}

/// A second Owner, on a perfect link.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Second {
    Watcher,
    Player,
}

pub(crate) struct Plot {
    pub(crate) name: &'static str,
    /// Each with its frame, counted from the first in which there are faults.
    pub(crate) beats: &'static [(i64, Beat)],
    /// For how many frames the pilot's reports are lost, whatever the faults.
    pub(crate) muted: i64,
    pub(crate) second: Option<Second>,
    /// Whether the pilot connects only when the faults begin.
    pub(crate) joins_late: bool,
}

impl Plot {
    /// Whether each group fits one datagram, and no entity passes between Echo and Predicted.
    pub(crate) fn has_plain_groups(&self) -> bool {
        !self.beats.iter().any(|(_, beat)| matches!(beat, Give(_) | Take(_) | Grant(_) | Load(..)))
    }
}

use Beat::{
    Fire, Give, Grant, Hide, Kill, Load, Request, Save, Scratch, Set, Show, Spawn, Take, Unless,
};
use Name::{A, B, C, D, Ship};

const PLAIN: Plot = Plot { name: "", beats: &[], muted: 0, second: None, joins_late: false };

const RESCUE: &[(i64, Beat)] = &[
    (3, Unless(&Kill(A))),
    (3, Unless(&Set(B, 7))),
    (3, Unless(&Spawn(C))),
    (3, Save),
    (4, Spawn(D)),
];

pub(crate) static PLOTS: [Plot; 16] = [
    Plot { name: "a late input revives a death", beats: RESCUE, muted: 4, ..PLAIN },
    Plot { name: "an input misses the window", beats: RESCUE, muted: 7, ..PLAIN },
    Plot {
        name: "a rollback rewrites frames that a watcher has acknowledged",
        beats: &[
            (3, Unless(&Set(A, 9))),
            (3, Save),
            (4, Set(B, 1)),
            (5, Set(A, 2)),
            (6, Set(A, 3)),
        ],
        muted: 4,
        second: Some(Second::Watcher),
        ..PLAIN
    },
    Plot {
        name: "a slot is reused",
        beats: &[
            (0, Set(A, 1)),
            (1, Set(A, 2)),
            (2, Kill(A)),
            (3, Spawn(C)),
            (4, Set(C, 5)),
            (5, Set(C, 6)),
        ],
        ..PLAIN
    },
    Plot {
        name: "an entity is hidden and shown",
        beats: &[
            (0, Set(A, 1)),
            (1, Hide(A)),
            (1, Set(A, 2)),
            (3, Show(A)),
            (4, Set(A, 3)),
            (4, Hide(B)),
            (5, Show(B)),
        ],
        ..PLAIN
    },
    Plot {
        name: "an entity is shown while it is tentatively dead",
        beats: &[
            (-4, Hide(A)),
            (0, Set(A, 1)),
            (3, Unless(&Set(A, 2))),
            (3, Unless(&Kill(A))),
            (3, Save),
            (4, Show(A)),
        ],
        muted: 4,
        ..PLAIN
    },
    Plot {
        name: "a value returns to its baseline",
        beats: &[
            (-2, Set(A, 1)),
            (1, Set(A, 2)),
            (2, Set(A, 1)),
            (3, Set(B, 1)),
            (4, Set(B, 2)),
            (5, Set(B, 0)),
        ],
        ..PLAIN
    },
    Plot { name: "a predicted bullet lives and dies", beats: &[(3, Fire)], ..PLAIN },
    Plot {
        name: "a shot may miss the window",
        beats: &[(3, Fire), (5, Kill(A))],
        muted: 5,
        ..PLAIN
    },
    Plot {
        name: "an Owner joins while values change",
        beats: &[(1, Set(A, 1)), (2, Set(A, 2)), (2, Set(B, 1)), (3, Kill(B)), (4, Spawn(C))],
        joins_late: true,
        ..PLAIN
    },
    Plot {
        name: "a Predicted value changes and changes back, among unrelated births",
        beats: &[
            (0, Set(Ship, 1)),
            (1, Spawn(C)),
            (2, Set(Ship, 0)),
            (3, Kill(A)),
            (4, Set(Ship, 1)),
        ],
        ..PLAIN
    },
    Plot {
        name: "control passes, returns and passes again",
        beats: &[
            (0, Give(A)),
            (1, Set(A, 1)),
            (2, Take(A)),
            (3, Set(A, 2)),
            (4, Give(A)),
            (6, Kill(A)),
        ],
        ..PLAIN
    },
    Plot {
        name: "an entity is born Predicted, and becomes an Echo",
        beats: &[
            (0, Spawn(C)),
            (0, Give(C)),
            (1, Set(C, 1)),
            (2, Take(C)),
            (3, Set(C, 2)),
            (5, Kill(C)),
        ],
        ..PLAIN
    },
    Plot {
        name: "a group of several datagrams is followed by changes to it",
        beats: &[
            (1, Load(Ship, 1)),
            (2, Scratch(Ship, 2)),
            (2, Set(Ship, 1)),
            (4, Scratch(Ship, 1)),
        ],
        ..PLAIN
    },
    Plot {
        name: "ownership passes from the pilot to another player while both write",
        beats: &[(-4, Grant(0)), (3, Request(1))],
        second: Some(Second::Player),
        ..PLAIN
    },
    Plot {
        name: "a late request takes an entity from a player who has written to it since",
        beats: &[(-4, Grant(1)), (3, Request(0))],
        muted: 4,
        second: Some(Second::Player),
        ..PLAIN
    },
];
