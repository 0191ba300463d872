//! The arena, for the commands and on the inspector's page.

use std::time::Duration;

use arena::{
    Arena, Bot, Bullet, Controls, Flame, Heading, Health, Name, Pickup, Player, Position, Round,
    Ship, TurretBase, TurretGun,
};
use revenant::{Authority, ChildOf, Error, Frame, Owner, OwnerSettings, Settings, World};
use revenant_inspect::{Builder, Mark, Shape, Subject};

use super::Sample;

impl Sample for Arena {
    const TITLE: &str = "Arena";

    type Bot = Bot;
    type Server = ();

    fn settings() -> Settings {
        Settings::default().grid(Self::grid())
    }

    /// It has no login. A player names itself with a command.
    fn owner_settings(_: &str) -> OwnerSettings {
        OwnerSettings::default()
    }

    fn bot(number: usize) -> Bot {
        Bot::new(number)
    }

    fn play(bot: &mut Bot, owner: &mut Owner<Self>) -> Controls {
        bot.play(owner)
    }

    /// All its rules are in its steps.
    fn serve((): &mut (), _: &mut Authority<Self>, _: Duration) -> Result<(), Error> {
        Ok(())
    }

    fn end_at(world: &mut World, frame: Frame) -> bool {
        Round::end_at(world, frame)
    }

    fn describe(page: Builder) -> Builder {
        page.draw(draw)
            .bounds(|world| Round::of(world).map(|round| [[-round.reach; 2], [round.reach; 2]]))
            .owner_name(|world, owner| {
                Some(world.get::<Name>(Player::of(world, owner)?)?.0.clone())
            })
    }
}

fn draw(subject: Subject<'_>) -> Option<Mark> {
    if subject.get::<Flame>().is_some() {
        let ship = subject.other(subject.get::<ChildOf>()?.0);
        return Some(placed(ship)?.shape(Shape::Plume, 1.5));
    }
    let mut mark = placed(subject)?;
    if let Some(Health(left)) = subject.get() {
        mark = mark.gauge(f32::from(left) / f32::from(Health::FULL.0));
    }
    Some(if let Some(Ship { player }) = subject.get() {
        let name = subject.other(player).get::<Name>().map(|name| name.0);
        mark.shape(Shape::Arrow, 1.3).label(name.unwrap_or_default())
    } else if let Some(Bullet { velocity, .. }) = subject.get() {
        mark.shape(Shape::Dot, 0.3).facing(velocity.normalize_or_zero().into())
    } else if subject.get::<Pickup>().is_some() {
        mark.shape(Shape::Ring, 0.55)
    } else if subject.get::<TurretBase>().is_some() {
        mark.shape(Shape::Square, 1.2)
    } else if subject.get::<TurretGun>().is_some() {
        mark.shape(Shape::Line, 2.0)
    } else {
        mark
    })
}

fn placed(subject: Subject<'_>) -> Option<Mark> {
    let mark = Mark::at(subject.get::<Position>()?.0.into());
    Some(match subject.get::<Heading>() {
        Some(heading) => mark.facing(heading.direction().into()),
        None => mark,
    })
}
