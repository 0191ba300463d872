//! Taking, keeping and giving up the lease.
//!
//! The record outlives its holder, and says who may come next. It is only ever replaced if it is still as it was
//! read, so a write that was delayed on its way cannot undo a later one.

use std::{
    hash::{BuildHasher, RandomState},
    time::{Duration, Instant},
};

use revenant::{LeaseRequest, StandbyId};

use crate::{
    error::Error,
    gateway::{Entry, Gateway, Grant, Swap},
};

/// etcd lengthens a short lease, and looks for those that have run out only twice a second.
const EXPIRY_MARGIN: Duration = Duration::from_secs(2);

/// What one attempt has found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Waiting,
    Held { until: Instant },
    Lost,
}

/// The value of the key `record`: two names, with a space between.
#[derive(Debug, Default, PartialEq, Eq)]
struct Record {
    holder: String,
    /// Empty if there is none.
    heir: String,
}

impl Record {
    fn read(entry: &Entry) -> Option<Self> {
        let text = entry.text()?;
        let (holder, heir) = text.split_once(' ')?;
        Some(Self { holder: holder.to_owned(), heir: heir.to_owned() })
    }
}

pub(crate) struct Claim {
    gateway: Gateway,
    holder_key: String,
    record_key: String,
    length: Duration,
    /// This end's name in the record.
    own_name: String,
    grant: Option<Grant>,
    has_held: bool,
    /// Whether a write has been sent whose fate is not known. It may still be on its way.
    has_write_in_doubt: bool,
    /// The holder on record when this end first looked, and when that was.
    first_seen: Option<(String, Instant)>,
    /// Since when this end has found the lease free.
    free_since: Option<Instant>,
}

impl Claim {
    /// Fails unless some member of the cluster answers.
    pub(crate) fn open(gateway: Gateway, name: &str, length: Duration) -> Result<Self, Error> {
        let mut claim = Self {
            gateway,
            holder_key: format!("revenant/{name}/holder"),
            record_key: format!("revenant/{name}/record"),
            length,
            own_name: format!("{:016x}", RandomState::new().hash_one(name)),
            grant: None,
            has_held: false,
            has_write_in_doubt: false,
            first_seen: None,
            free_since: None,
        };
        let mut found = claim.read();
        for _ in 1..claim.gateway.members() {
            found = found.or_else(|_| claim.read());
        }
        found.map(|_| claim)
    }

    fn read(&mut self) -> Result<[Option<Entry>; 2], Error> {
        self.gateway.read([&self.holder_key, &self.record_key])
    }

    pub(crate) fn attempt(&mut self, request: LeaseRequest) -> Result<Outcome, Error> {
        let (as_heir, next_heir) = match request {
            LeaseRequest::Hold(heir) => (None, heir),
            LeaseRequest::Inherit(own_id) => (Some(own_id), None),
            _ => return self.release().map(|()| Outcome::Waiting),
        };
        // The read comes second, so that it confirms a renewal which a member cut off from the others may have given.
        let began = Instant::now();
        let grant = self.renew()?;
        let [holder, record_entry] = self.read()?;
        let record = record_entry.as_ref().and_then(Record::read).unwrap_or_default();
        if record.holder != self.own_name
            && let Some(refusal) = self.refusal(&record, holder.is_some(), as_heir)
        {
            return Ok(refusal);
        }

        let heir = next_heir.map(|heir| heir.to_string()).unwrap_or_default();
        let is_recorded = record.holder == self.own_name
            && record.heir == heir
            && holder.as_ref().is_some_and(|holder| holder.lease.as_ref() == Some(&grant.id));
        if !is_recorded || self.has_write_in_doubt {
            self.has_write_in_doubt = true;
            let own_name = &self.own_name;
            let record = format!("{own_name} {heir}");
            let is_written = self.gateway.swap([
                Swap {
                    key: &self.holder_key,
                    was: holder.as_ref(),
                    value: own_name,
                    grant: Some(&grant),
                },
                Swap {
                    key: &self.record_key,
                    was: record_entry.as_ref(),
                    value: &record,
                    grant: None,
                },
            ])?;
            if !is_written {
                return Ok(Outcome::Waiting);
            }
            self.has_write_in_doubt = false;
        }
        self.has_held = true;
        // A tenth is given up, in case etcd's clock runs faster.
        Ok(Outcome::Held { until: began + grant.length().unwrap_or_default() * 9 / 10 })
    }

    /// Why this end cannot take a lease that it was not the last to hold, if it cannot.
    fn refusal(
        &mut self,
        record: &Record,
        is_taken: bool,
        as_heir: Option<StandbyId>,
    ) -> Option<Outcome> {
        match as_heir {
            Some(own_id) if record.heir != own_id.to_string() => Some(Outcome::Lost),
            Some(_) => is_taken.then_some(Outcome::Waiting),
            // With no record at all, etcd has lost its keys.
            None if self.has_held => (!record.holder.is_empty()).then_some(Outcome::Lost),
            None => self.refusal_of_newcomer(record, is_taken),
        }
    }

    /// A server that has been restarted waits for its own old lease to run out. It gives way to a standby, which has
    /// the newer match, and must not wait about for a chance to replace that with its save.
    fn refusal_of_newcomer(&mut self, record: &Record, is_taken: bool) -> Option<Outcome> {
        let (holder, seen_at) =
            self.first_seen.get_or_insert_with(|| (record.holder.clone(), Instant::now()));
        let is_renewed = is_taken && seen_at.elapsed() > self.length + EXPIRY_MARGIN;
        if *holder != record.holder || is_renewed {
            return Some(Outcome::Lost);
        }
        if is_taken {
            self.free_since = None;
            return Some(Outcome::Waiting);
        }
        let free_for = self.free_since.get_or_insert_with(Instant::now).elapsed();
        (!record.heir.is_empty() && free_for < self.length).then_some(Outcome::Waiting)
    }

    /// Renews the grant, or gets a new one if it has run out.
    fn renew(&mut self) -> Result<Grant, Error> {
        let renewed = self.grant.as_ref().map(|grant| self.gateway.renew(grant)).transpose()?;
        let grant = match renewed.filter(|grant| grant.length().is_some()) {
            Some(grant) => grant,
            None => self.gateway.grant(self.length)?,
        };
        Ok(self.grant.insert(grant).clone())
    }

    /// It is tried once, since the grant runs out by itself.
    pub(crate) fn release(&mut self) -> Result<(), Error> {
        self.grant.take().map_or(Ok(()), |grant| self.gateway.revoke(&grant))
    }
}
