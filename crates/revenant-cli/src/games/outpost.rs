//! Outpost, for the commands and on the inspector's page.

use std::time::Duration;

use glam::Vec3;
use outpost::{
    Battle, Bot, Car, Controls, Desk, EDGE, Facing, Gate, Grenade, Health, Loot, Monster, Name,
    Outpost, Ping, Position, Site, Soldier, Team, Wall,
};
use revenant::{Authority, Error, Frame, Owner, OwnerSettings, Settings, World};
use revenant_inspect::{Builder, Mark, Shape, Subject};

use super::Sample;

/// The heights that the page shows, in metres.
const HEIGHTS: [f32; 2] = [-2.0, 12.0];

impl Sample for Outpost {
    const TITLE: &str = "Outpost";

    type Bot = Bot;
    type Server = Desk;

    fn settings() -> Settings {
        Outpost::settings()
    }

    fn owner_settings(name: &str) -> OwnerSettings {
        OwnerSettings::default().token(outpost::token(name))
    }

    fn bot(_: usize) -> Bot {
        Bot::default()
    }

    fn play(bot: &mut Bot, owner: &mut Owner<Self>) -> Controls {
        bot.play(owner)
    }

    fn serve(desk: &mut Desk, authority: &mut Authority<Self>, now: Duration) -> Result<(), Error> {
        desk.update(authority, now)
    }

    fn end_at(world: &mut World, frame: Frame) -> bool {
        Battle::end_at(world, frame)
    }

    fn describe(page: Builder) -> Builder {
        let corners = [[-EDGE, HEIGHTS[0], -EDGE], [EDGE, HEIGHTS[1], EDGE]];
        page.draw(draw).bounds_3d(move |_| Some(corners)).owner_name(|world, owner| {
            Some(world.get::<Name>(Soldier::of(world, owner)?)?.0.clone())
        })
    }
}

fn draw(subject: Subject<'_>) -> Option<Mark> {
    if let Some(ping) = subject.get::<Ping>() {
        return Some(Mark::at_3d(ping.at.into()).shape(Shape::Ring, 4.0));
    }
    let at: Vec3 = subject.get().map(|Position(at)| at).or(subject.get().map(|Site(at)| at))?;
    let mut mark = Mark::at_3d(at.into());
    if let Some(Facing(forward)) = subject.get() {
        mark = mark.facing_3d([forward.x, 0.0, forward.y]);
    }
    if let Some(Wall { size }) = subject.get() {
        // A line starts at its mark. An open gate is drawn swung aside.
        let is_open = subject.get() == Some(Gate { is_open: true });
        let direction = if is_open { [1.0, 0.0, 0.0] } else { [0.0, 0.0, 1.0] };
        return Some(
            Mark::at_3d([at.x, at.y, at.z - size.z])
                .facing_3d(direction)
                .shape(Shape::Line, 2.0 * size.z),
        );
    }
    Some(if let Some((Name(name), team)) = subject.get().zip(subject.get::<Team>()) {
        let mark = mark.shape(Shape::Arrow, 1.6).label(format!("{name} ({team:?})"));
        match subject.get() {
            Some(Health(left)) => mark.gauge(f32::from(left) / f32::from(Soldier::HEALTH.0)),
            None => mark,
        }
    } else if subject.get::<Car>().is_some() {
        mark.shape(Shape::Square, 2.0)
    } else if subject.get::<Monster>().is_some() {
        mark.shape(Shape::Dot, 0.8)
    } else if subject.get::<Loot>().is_some() {
        mark.shape(Shape::Ring, 0.3)
    } else if subject.get::<Grenade>().is_some() {
        mark.shape(Shape::Dot, 0.4)
    } else {
        mark
    })
}
