//! Which of the fitted models one Owner has. A datagram may use only one that is known to have arrived.

use crate::{authority::values::Edition, wire::TableId};

#[derive(Clone, Copy, Debug, Default)]
struct Delivery {
    held: Edition,
    /// The one on its way, and how many stream messages take it in.
    sent: Option<(Edition, u64)>,
}

#[derive(Debug, Default)]
pub(crate) struct HeldModels {
    /// By table. It is empty until a model is sent.
    tables: Vec<Delivery>,
}

impl HeldModels {
    #[inline]
    pub(crate) fn held(&self, table: TableId) -> Edition {
        self.tables.get(table.place()).map_or_else(Edition::default, |delivery| delivery.held)
    }

    /// Whether to send the newest model now. Only one of a table is on its way at a time.
    pub(crate) fn lacks(&self, table: TableId, newest: Edition) -> bool {
        let delivery = self.tables.get(table.place()).copied().unwrap_or_default();
        delivery.held != newest && delivery.sent.is_none()
    }

    pub(crate) fn note_sent(&mut self, table: TableId, edition: Edition, messages: u64) {
        self.tables.resize(self.tables.len().max(table.place() + 1), Delivery::default());
        self.tables[table.place()].sent = Some((edition, messages));
    }

    /// Notes that the Owner has applied this many stream messages.
    pub(super) fn confirm(&mut self, applied: u64) {
        for delivery in &mut self.tables {
            if let Some((edition, _)) = delivery.sent.take_if(|(_, messages)| *messages <= applied)
            {
                delivery.held = edition;
            }
        }
    }
}
