//! The harness's link as a transport that a Bevy resource can own.

use std::sync::mpsc::{Receiver, Sender, channel};

use meter::replication::Peer;
use revenant::transport::{Incoming, LinkId, Transport};
use workload::DATAGRAM;

pub type Packet = <bench_revenant::Revenant<false> as Peer>::Message;

/// The app's end. Each packet goes with the number of its client.
pub struct Port {
    inbox: Receiver<(usize, Packet)>,
    current: Option<Packet>,
    outbox: Sender<(usize, Packet)>,
}

/// The harness's end.
pub struct Plug {
    pub inbox: Sender<(usize, Packet)>,
    pub outbox: Receiver<(usize, Packet)>,
}

pub fn port() -> (Port, Plug) {
    let ((deliver, inbox), (outbox, collect)) = (channel(), channel());
    (Port { inbox, current: None, outbox }, Plug { inbox: deliver, outbox: collect })
}

impl Port {
    fn send(&self, link: LinkId, packet: Packet) {
        self.outbox.send((link.number() as usize, packet)).unwrap();
    }
}

impl Transport for Port {
    fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
        let (client, packet) = self.inbox.try_recv().ok()?;
        Some((LinkId::new(client as u64), self.current.insert(packet).incoming()))
    }

    fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
        self.send(link, Packet::Datagram(bytes.to_vec()));
    }

    fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
        self.send(link, Packet::Stream(bytes.to_vec()));
        bytes.len()
    }

    fn close(&mut self, _: LinkId, reason: &str) {
        panic!("a link was closed: {reason}");
    }

    fn datagram_bytes_max(&self, _: LinkId) -> usize {
        DATAGRAM
    }
}
