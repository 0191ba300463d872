//! Packing one Owner's datagrams: its group first, then every value it is not known to hold.

use super::{
    datagrams::{DatagramBuilder, Datagrams},
    echoes::{Passes, RecentCuts, Sharing, Sweep, SweepMemory},
    groups::{GroupChannel, GroupSource, GroupWriter},
    snapshot::Snapshot,
};
use crate::{
    authority::{
        channel::{Channel, ChannelParts, PublicSlots, Tenancies},
        time::Simulation,
        values::Values,
    },
    transport::Transport,
    wire::{Catalog, TableId, versions::Protocol},
};

/// What every Owner's packing reads.
#[derive(Clone, Copy)]
pub(super) struct Packing<'a> {
    pub(super) snapshot: Snapshot<'a>,
    pub(super) values: &'a Values,
    pub(super) catalog: &'a Catalog,
    pub(super) simulation: &'a Simulation,
    pub(super) public: &'a PublicSlots,
    pub(super) has_several_owners: bool,
}

impl Packing<'_> {
    /// Looking bytes up pays only if another Owner is likely to need the same.
    fn sharing_for(self, tenancies: &mut Tenancies) -> Sharing {
        if !self.has_several_owners || !tenancies.held().is_dense() {
            return Sharing::Nothing;
        }
        if tenancies.young_from(0).is_empty() && tenancies.holds_exactly(self.public) {
            Sharing::Spans
        } else {
            Sharing::Sections
        }
    }
}

/// The working memory of one thread.
#[derive(Debug, Default)]
pub(super) struct Worker {
    datagrams: Datagrams,
    groups: GroupWriter,
    sweeps: SweepMemory,
    cuts: RecentCuts,
}

impl Worker {
    pub(super) fn begin_snapshot(&mut self, tables: usize) {
        self.groups.begin_snapshot();
        self.sweeps.begin_snapshot(tables);
    }

    /// Packs the snapshot for one Owner, if its budget and its link have room.
    pub(super) fn pack(&mut self, channel: &mut Channel, packing: Packing<'_>) {
        let Packing { snapshot, values, catalog, simulation, .. } = packing;
        let status = channel.take_status(simulation);
        let ChannelParts {
            peer, tenancies, acks, stream, groups, budget, favourites, models, ..
        } = channel.parts();
        tenancies.age(snapshot.number);
        if !budget.allows_snapshot(snapshot.time) {
            return;
        }
        let mut builder = DatagramBuilder::new(&mut self.datagrams, acks, peer, snapshot, budget);
        builder.open(simulation.feedback(peer.seat()), status);

        let source = GroupSource {
            snapshot,
            tables: &catalog.tables,
            values: values.predicted(),
            relays: values.relays(),
        };
        self.groups.send(
            GroupChannel { peer, groups, tenancies, stream, budget },
            source,
            &mut builder,
        );
        let allowance = budget.after_group(builder.bytes_used());
        builder.allow(allowance);

        let is_congested = budget.is_congested();
        let visibility = snapshot.visibility(peer.seat());
        let sharing = packing.sharing_for(tenancies);
        let passes =
            Passes { tables: values.tables(), rates: values.rates(), rate_count: catalog.rates };
        let mut sweep = Sweep::new(
            builder,
            &mut self.sweeps,
            passes,
            tenancies,
            models,
            visibility,
            is_congested,
        );
        if is_congested
            && let Some(chosen) = favourites.choose(allowance, tenancies.held(), snapshot.number)
        {
            let (bytes, have_all_fitted) = sweep.send_favoured(chosen, allowance / 4);
            favourites.note_sent(bytes, have_all_fitted.then_some(snapshot.number));
        }
        let world = &snapshot.timeline.world;
        let may_wait = is_congested || world.drawing.slow_types().can_delay();
        if may_wait && peer.protocol != Protocol::V1 {
            self.cuts.find(values, world, tenancies.held());
            sweep.send_cuts(&self.cuts);
        }
        let stopped_at = sweep.send_all(budget.sweep_start(), sharing);
        let bytes = sweep.into_builder().finish(stopped_at.is_none());
        budget.spend_on_snapshot(bytes, stopped_at, snapshot.number, snapshot.time);
    }

    /// Hands the packed datagrams to the transport.
    pub(super) fn flush(&mut self, transport: &mut dyn Transport) {
        self.datagrams.drain(|link, bytes| transport.send_datagram(link, bytes));
    }

    /// The bytes that this worker has packed of one table's changes.
    pub(super) fn bytes_of(&self, table: TableId) -> u64 {
        self.sweeps.bytes_of(table)
    }

    /// The bytes that this worker has written of one table's values in groups.
    pub(super) fn predicted_bytes_of(&self, table: TableId) -> u64 {
        self.groups.bytes_of(table)
    }
}
