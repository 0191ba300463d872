//! A small match with an inspector, and a bare HTTP client.

use std::{
    io::{Read, Write},
    net::TcpStream,
    thread,
    time::Duration,
};

use revenant::{
    Component, ControlledBy, ControllerOnly, Entity, Game, Net, Replicated, Settings, Step, World,
    WorldError,
};
use revenant_inspect::{Builder, Control, Inspector};
use revenant_sim::{Conditions, Match, Player};
use serde_json::Value;

#[derive(Component, Clone, Copy)]
#[net(frequent)]
pub(crate) struct Position(#[net(precision = 0.01, lerp)] pub(crate) [f32; 2]);

#[derive(Component, Clone)]
pub(crate) struct Label(pub(crate) String);

/// Only the diver is told.
#[derive(Component, Clone)]
pub(crate) struct Air(pub(crate) u32);

/// A diver drowns in the frame with this number, unless it has surfaced.
#[derive(Component, Clone)]
pub(crate) struct Drowns(pub(crate) u64);

#[derive(Net, Clone, Default)]
pub(crate) struct Controls {
    pub(crate) surface: bool,
}

#[derive(Clone)]
pub(crate) struct Diving;

impl Game for Diving {
    type Input = Controls;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Position>().add::<Replicated>()?;
        world.component::<Air>().add::<ControllerOnly>()?;
        world.ownable::<Label>(|_| None)?;
        world.component::<Drowns>();
        Ok(())
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        for (_, (mut position, pilot)) in world.query::<(&mut Position, &ControlledBy)>() {
            position.0[1] += f32::from(step.input(pilot).surface);
        }
    }

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        for owner in step.joined() {
            step.spawn((Position([0.0; 2]), ControlledBy(owner))).unwrap();
        }
        for (diver, (position, drowns)) in world.read::<(&Position, &Drowns)>() {
            if step.frame().number() == drowns.0 && position.0[1] == 0.0 {
                step.despawn(diver);
            }
        }
    }
}

pub(crate) struct Rig {
    pub(crate) game: Match<Diving>,
    pub(crate) inspector: Inspector,
    pub(crate) player: Player,
}

impl Rig {
    pub(crate) fn new() -> Self {
        let builder = Inspector::builder().position(|position: &Position| position.0);
        Self::with(builder.owner_name(|_, _| Some("Diver".to_owned())))
    }

    pub(crate) fn with(builder: Builder) -> Self {
        let mut game =
            Match::new(Diving, Settings::default().window(Duration::from_millis(500)), 1);
        let inspector = builder
            .control(Control::slider("Depth", 10..=90, "m", 30))
            .control(Control::button("Ping"))
            .attach(game.authority_mut())
            .unwrap();
        let player = game.join(Conditions::default().rtt(Duration::from_millis(40)));
        Self { game, inspector, player }
    }

    pub(crate) fn diver(&self) -> Entity {
        self.game.authority().world().controlled_by(self.game.id(self.player)).next().unwrap()
    }

    pub(crate) fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            self.game.tick();
            self.inspector.watch(self.game.authority(), Some(self.game.owner(self.player)));
        }
    }

    /// Asks as the page does, while the match stands still.
    pub(crate) fn look(&mut self, question: &Value) -> Value {
        let Self { game, inspector, player } = self;
        look(&inspector.url(), question, || {
            inspector.serve(game.authority(), Some(game.owner(*player)));
        })
    }
}

pub(crate) fn look(url: &str, question: &Value, mut serve: impl FnMut()) -> Value {
    let headers = format!("Host: {}", address(url));
    thread::scope(|scope| {
        let page = scope.spawn(|| {
            loop {
                let (status, body) = request(url, "POST /look", &headers, &question.to_string());
                assert_eq!(status, 200, "{body}");
                if body != "null" {
                    break serde_json::from_str(&body).unwrap();
                }
            }
        });
        while !page.is_finished() {
            serve();
            thread::sleep(Duration::from_micros(200));
        }
        page.join().unwrap()
    })
}

pub(crate) fn address(url: &str) -> &str {
    url.trim_start_matches("http://").trim_end_matches('/')
}

pub(crate) fn send(url: &str, line: &str, headers: &str, body: &str) -> TcpStream {
    let (mut stream, length) = (TcpStream::connect(address(url)).unwrap(), body.len());
    let head = format!("{headers}\r\nConnection: close\r\nContent-Length: {length}");
    stream.write_all(format!("{line} HTTP/1.1\r\n{head}\r\n\r\n{body}").as_bytes()).unwrap();
    stream
}

/// The status and the body of the response.
pub(crate) fn request(url: &str, line: &str, headers: &str, body: &str) -> (u16, String) {
    let mut response = String::new();
    send(url, line, headers, body).read_to_string(&mut response).unwrap();
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    (head[9..12].parse().unwrap(), body.to_owned())
}
