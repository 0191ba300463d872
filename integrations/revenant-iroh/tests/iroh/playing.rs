use std::{thread::sleep, time::Instant};

use doc_game::{Bullet, Controls, Position, Shooter, Sprite, Vec2, pilot};
use revenant::{
    Button, Host, Owner, OwnerSettings, Rejoin, Settings, Standby, StandbySettings, StandbyStatus,
    Status, disagreement,
};
use revenant_iroh::{Client, Node};
use revenant_sim::{Violation, conformance};

use crate::harness::{Relay, ticket, until};

#[test]
fn iroh_conforms_with_and_without_a_relay() -> Result<(), Violation> {
    let relay = Relay::start();
    for builder in [Node::builder(), relay.builder()] {
        let [host, guest] = [(); 2].map(|()| builder.clone().start().unwrap());
        let connect = || (host.listen().unwrap(), guest.connect(&ticket(&host)).unwrap());
        conformance::check(connect, sleep)?;

        let server = host.listen().unwrap();
        let clients = (0..6).map(|_| guest.connect(&ticket(&host)).unwrap()).collect();
        conformance::check_listener(server, clients, sleep)?;
    }
    Ok(())
}

struct Guest {
    node: Node,
    owner: Owner<Shooter>,
    transport: Rejoin<Client>,
}

impl Guest {
    fn new(relay: &Relay, hosts_ticket: &str) -> Self {
        let node = relay.builder().start().unwrap();
        let dialler = node.clone();
        let transport = Rejoin::new(hosts_ticket, move |ticket| dialler.connect(ticket)).unwrap();
        Self { node, owner: Owner::new(Shooter, OwnerSettings::default()).unwrap(), transport }
    }

    fn update(&mut self, start: Instant, controls: Controls) {
        self.transport.follow(start.elapsed(), &self.owner);
        let result = self.owner.update(start.elapsed(), &mut self.transport, controls);
        assert!(result.is_ok() || self.owner.has_lost_its_server(), "{result:?}");
    }

    fn has_ship(&self) -> bool {
        self.owner.status() == Status::Playing && self.owner.predicted().next().is_some()
    }
}

#[test]
fn a_match_agrees_and_goes_on_at_a_guest_when_its_host_quits() {
    let (relay, start, idle) = (Relay::start(), Instant::now(), Controls::default());
    let node = relay.builder().start().unwrap();
    let mut server = node.listen().unwrap();
    let mut host = Host::new(Shooter, Settings::default(), OwnerSettings::default()).unwrap();
    let [mut heir, mut guest] = [(); 2].map(|()| Guest::new(&relay, &ticket(&node)));
    let flying = Controls { heading: Vec2::X, fire: Button::tap() };
    until(|| {
        host.update(start.elapsed(), &mut server, idle).unwrap();
        heir.update(start, idle);
        guest.update(start, flying);
        (heir.has_ship() && heir.owner.world().read::<&Bullet>().count() == 5).then_some(())
    });
    host.authority_mut().invite_standby(heir.owner.id().unwrap()).unwrap();
    let key = until(|| {
        host.update(start.elapsed(), &mut server, idle).unwrap();
        heir.update(start, idle);
        guest.update(start, idle);
        let agrees = |guest: &Guest| disagreement(host.authority(), &guest.owner).is_none();
        heir.owner.standby_key().filter(|_| agrees(&heir) && agrees(&guest))
    });
    let (seat, ship) = pilot(&guest.owner);
    guest.owner.world_mut().insert(ship, Sprite("ship.png")).unwrap();

    let mut heirs_server = heir.node.listen().unwrap();
    let mut to_host = heir.node.connect(&ticket(&node)).unwrap();
    let settings = StandbySettings::new(key, ticket(&heir.node));
    let mut standby = Standby::new(Shooter, Settings::default(), settings).unwrap();
    let mut hosting = Some((host, server));
    until(|| {
        if let Some((host, server)) = &mut hosting {
            host.update(start.elapsed(), server, idle).unwrap();
        }
        heir.update(start, idle);
        guest.update(start, idle);
        let status = standby.update(start.elapsed(), &mut to_host, &mut heirs_server).unwrap();
        if status == StandbyStatus::Ready && guest.owner.standby_address().is_some() {
            hosting = None;
        }
        (status == StandbyStatus::Chosen).then_some(())
    });
    let mut host = Host::from_parts(standby.take_over().unwrap(), heir.owner);
    let x = |host: &Host<Shooter>| host.authority().world().get::<Position>(ship).unwrap().0.x;
    let far = x(&host) + 0.5;
    until(|| {
        host.update(start.elapsed(), &mut heirs_server, idle).unwrap();
        guest.update(start, if x(&host) < far { flying } else { idle });
        (x(&host) >= far && disagreement(host.authority(), &guest.owner).is_none()).then_some(())
    });

    assert_eq!((guest.owner.id(), guest.owner.term()), (Some(seat), Some(1)));
    assert!(guest.owner.world().has::<Sprite>(ship));
}
