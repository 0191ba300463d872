//! What the Owner has sent, and the Authority is not known to have.

use std::{collections::VecDeque, time::Duration};

use crate::{
    health::{Progress, ProgressWatch},
    wire::{feedback::LinkStatus, limits::REPORT_COMMAND_BYTES_MAX, report::Report},
};

#[derive(Debug, Default)]
pub(super) struct Uplink {
    commands_given: u64,
    commands_confirmed: u64,
    /// The commands that go in every report until they are confirmed: each one's number and size.
    in_reports: VecDeque<(u64, usize)>,
    report_bytes: Vec<u8>,
    /// Where each stream message ends that is not known to have arrived.
    message_ends: VecDeque<u64>,
    stream_bytes_confirmed: u64,
    stream: ProgressWatch,
}

impl Uplink {
    /// How many commands have been given, which is the number of the next.
    pub(super) fn commands_given(&self) -> u64 {
        self.commands_given
    }

    pub(super) fn commands_unconfirmed(&self) -> usize {
        (self.commands_given - self.commands_confirmed) as usize
    }

    pub(super) fn messages_unconfirmed(&self) -> usize {
        self.message_ends.len()
    }

    /// Takes the next command, encoded, and returns whether reports will carry it. If they have no
    /// room, it must go on the stream.
    pub(super) fn add_command(&mut self, bytes: &[u8]) -> bool {
        let fits = self.report_bytes.len() + bytes.len() <= REPORT_COMMAND_BYTES_MAX;
        if fits {
            self.in_reports.push_back((self.commands_given, bytes.len()));
            self.report_bytes.extend_from_slice(bytes);
        }
        self.commands_given += 1;
        fits
    }

    /// Notes a stream message that ends this many bytes into the stream.
    pub(super) fn add_message(&mut self, end: u64) {
        self.message_ends.push_back(end);
    }

    /// Takes a status from an Authority that sends once in each `interval`.
    pub(super) fn confirm(&mut self, status: LinkStatus, now: Duration, interval: Duration) {
        self.commands_confirmed =
            status.commands.clamp(self.commands_confirmed, self.commands_given);
        while let Some((_, bytes)) =
            self.in_reports.pop_front_if(|(number, _)| *number < status.commands)
        {
            self.report_bytes.drain(..bytes);
        }
        let has_advanced = status.stream_bytes > self.stream_bytes_confirmed;
        self.stream_bytes_confirmed = self.stream_bytes_confirmed.max(status.stream_bytes);
        while self.message_ends.pop_front_if(|end| *end <= status.stream_bytes).is_some() {}
        self.stream.note(
            Progress::made_if(has_advanced || self.message_ends.is_empty()),
            now,
            interval,
        );
    }

    pub(super) fn stream(&self) -> &ProgressWatch {
        &self.stream
    }

    pub(super) fn fill_report(&self, report: &mut Report) {
        report.commands = self.commands_given;
        report.command_bytes.clone_from(&self.report_bytes);
        report.awaits_status = self.commands_unconfirmed() > 0 || !self.message_ends.is_empty();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_report(uplink: &Uplink) -> (Vec<u8>, bool) {
        let mut report = Report::default();
        uplink.fill_report(&mut report);
        (report.command_bytes, report.awaits_status)
    }

    fn confirm(uplink: &mut Uplink, commands: u64) {
        let status = LinkStatus { commands, ..LinkStatus::default() };
        uplink.confirm(status, Duration::ZERO, Duration::ZERO);
    }

    #[test]
    fn small_commands_are_repeated_until_they_are_confirmed() {
        let mut uplink = Uplink::default();
        let in_reports = [&[1][..], &[0; 1000], &[3, 3]].map(|bytes| uplink.add_command(bytes));
        assert_eq!(in_reports, [true, false, true]);
        assert_eq!(in_report(&uplink), (vec![1, 3, 3], true));

        confirm(&mut uplink, 2);
        assert_eq!(in_report(&uplink), (vec![3, 3], true));

        confirm(&mut uplink, 3);
        assert_eq!(in_report(&uplink), (vec![], false));
    }
}
