//! The four phases of a despawn, and a death that a late input undoes.
//!
//! Two ships are each hit by a shell. The first pilot does nothing. The second raises a shield in
//! time, but the network is slow to tell the Authority. A spectator watches both.

use std::{error::Error, fmt::Write, time::Duration};

use revenant::{
    Button, Component, Entity, Frame, Game, Notice, OwnerSettings, Phase, Replicated, Settings,
    Step, World, WorldError,
};
use revenant_sim::{Conditions, Direction, Match, Player};

type Outcome = Result<(), Box<dyn Error>>;

/// A shell will hit this ship in the given frame.
#[derive(Component, Clone)]
struct Doomed(Frame);

#[derive(Clone)]
struct Shelling;

impl Game for Shelling {
    /// The shield, which turns every shell away.
    type Input = Button;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Doomed>().add::<Replicated>().map(drop)
    }

    fn step(&self, _: &mut World, _: &Step<'_, Self>) {}

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        let shielded = step.owners().any(|owner| step.input(owner).pressed());
        for (ship, Doomed(hit)) in world.read::<&Doomed>() {
            if shielded {
                step.remove::<Doomed>(ship);
            } else if *hit == step.frame() {
                step.despawn(ship);
            }
        }
    }
}

struct Scene {
    game: Match<Shelling>,
    pilot: Player,
    spectator: Player,
}

impl Scene {
    fn new() -> Self {
        let settings = Settings::default().window(Duration::from_millis(250)).send_rate(20);
        let mut game = Match::new(Shelling, settings, 0);
        let link = Conditions::default().rtt(Duration::from_millis(60));
        let pilot = game.join(link);
        let spectator = game.join_with(OwnerSettings::default().spectator(true), link);
        game.authority_mut().watch_phases(true);
        Self { game, pilot, spectator }
    }

    /// Spawns a ship, and plays through its being hit while the pilot's inputs are held up.
    fn shell(&mut self, hit: Frame, shield: bool, out: &mut impl Write) -> Outcome {
        let ship = self.game.authority_mut().world_mut().spawn(Doomed(hit))?;
        let link = self.game.link(self.pilot);
        while self.game.owner(self.pilot).present() < hit - 2 {
            self.game.tick();
        }
        self.game.take_changes(self.spectator);
        self.describe(ship, out)?;

        self.game.set_input(self.pilot, Button::new(false, shield));
        self.game.network().drop_datagrams(link, Direction::Up, true);
        while self.game.authority().present() < hit + 40 {
            if self.game.authority().present() == hit + 4 {
                self.game.network().drop_datagrams(link, Direction::Up, false);
            }
            self.tick(ship, out)?;
        }
        self.describe(ship, out)
    }

    fn tick(&mut self, ship: Entity, out: &mut impl Write) -> Outcome {
        let sees = |scene: &Self| scene.game.owner(scene.spectator).world().is_alive(ship);
        let saw = sees(self);
        self.game.tick();
        let mut lines: Vec<String> =
            self.game.authority().notices().filter_map(|notice| tell(&notice)).collect();
        if saw && !sees(self) {
            lines.push(format!("phase 3, apply: the spectator's world despawns {ship}"));
        }
        let changes = self.game.take_changes(self.spectator).into_iter();
        lines.extend(changes.map(|change| format!("the spectator's view reports {change:?}")));
        let (frame, horizon) =
            (self.game.authority().present() - 1, self.game.authority().horizon());
        for line in lines {
            writeln!(out, "  frame {frame}, horizon {horizon}: {line}")?;
        }
        Ok(())
    }

    fn describe(&self, ship: Entity, out: &mut impl Write) -> Outcome {
        let (authority, spectator) = (self.game.authority(), self.game.owner(self.spectator));
        let life = if authority.world().is_alive(ship) { "alive" } else { "dead" };
        let slot = authority.handle(ship).map_or("no slot".to_owned(), |slot| slot.to_string());
        let sees = if spectator.view().contains(ship) { "sees" } else { "does not see" };
        Ok(writeln!(out, "  {ship} is {life} and has {slot}; the spectator {sees} it")?)
    }
}

fn tell(notice: &Notice) -> Option<String> {
    Some(match notice {
        Notice::Despawn { entity, died, phase: Phase::Tentative, .. } => {
            format!("phase 0, tentative: {entity} dies in frame {died}; its slot is held")
        }
        Notice::Despawn { died, phase: Phase::Committed, .. } => {
            format!("phase 1, commit: the horizon has passed frame {died}")
        }
        Notice::Despawn { phase: Phase::Sent, .. } => {
            "phase 2, send: the despawn is in every outbox, and the slot is free".to_owned()
        }
        Notice::RolledBack { from, .. } => format!("a late input rolls back to frame {from}"),
        Notice::Revived { entity, died } => {
            format!("revived: {entity} did not die in frame {died} after all")
        }
        _ => return None,
    })
}

pub(crate) fn narrate(out: &mut impl Write) -> Outcome {
    let mut scene = Scene::new();
    writeln!(out, "A death that stands")?;
    scene.shell(Frame::new(300), false, out)?;
    writeln!(out, "\nA death that is undone")?;
    scene.shell(Frame::new(400), true, out)
}

pub(crate) fn main() -> Outcome {
    let mut story = String::new();
    narrate(&mut story)?;
    print!("{story}");
    Ok(())
}
