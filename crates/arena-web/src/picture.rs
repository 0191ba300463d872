//! An Owner's view as plain data. `page/draw.js` has the same types.

use arena::{
    Arena, Beam, Bullet, Destroyed, Flame, Heading, Health, Name, Pickup, Player, Position, Round,
    Score, Ship, Standing, TurretBase, TurretGun,
};
use revenant::{ChildOf, Entity, Owner};
use serde_json::{Value, json};

pub(crate) fn of(owner: &Owner<Arena>) -> Value {
    let view = owner.view();
    let stats = owner.stats();
    let name = |player: Entity| view.get::<Name>(player).map(|name| name.0);
    let flames = view.iter::<Flame>().filter_map(|(flame, _)| view.get::<ChildOf>(flame));
    let burning: Vec<Entity> = flames.map(|ChildOf(ship)| ship).collect();

    let things = view.iter::<Position>().filter_map(|(entity, Position(at))| {
        let (ship, bullet) = (view.get::<Ship>(entity), view.get::<Bullet>(entity));
        let kinds = [
            ("ship", ship.is_some()),
            ("bullet", bullet.is_some()),
            ("pickup", view.get::<Pickup>(entity).is_some()),
            ("turret", view.get::<TurretBase>(entity).is_some()),
            ("gun", view.get::<TurretGun>(entity).is_some()),
        ];
        let health = |Health(left)| f32::from(left) / f32::from(Health::FULL.0);
        let facing = bullet.map_or_else(
            || view.get::<Heading>(entity).unwrap_or_default().direction(),
            |bullet| bullet.velocity,
        );
        Some(json!({
            "kind": kinds.iter().find(|(_, is)| *is)?.0,
            "at": at.to_array(),
            "facing": facing.to_array(),
            "mine": owner.is_predicted(entity),
            "burning": burning.contains(&entity),
            "health": view.get(entity).map(health),
            "name": ship.and_then(|ship| name(ship.player)),
        }))
    });
    let beams = owner.events::<Beam>().filter(|report| report.first);
    let beams = beams.map(|report| [report.event.from, report.event.to].map(|end| end.to_array()));
    let blasts = owner.events::<Destroyed>().filter(|report| report.first);
    let round = view.constructs::<Round>().next().map(|(_, round)| round);
    json!({
        "reach": round.as_ref().map(|round| round.reach),
        "things": Value::from_iter(things),
        "beams": Value::from_iter(beams),
        "blasts": Value::from_iter(blasts.map(|report| report.event.at.to_array())),
        "leaders": board(owner, round.as_ref()),
        "round_trip_ms": stats.round_trip.as_millis() as u64,
        "corrections": stats.corrections,
        "shots_kept": stats.predicted_spawns_kept,
    })
}

/// The leaders, and below them the player's own line if it is not among them.
fn board(owner: &Owner<Arena>, round: Option<&Round>) -> Vec<Value> {
    let Some(Round { leaders, .. }) = round else { return Vec::new() };
    let view = owner.view();
    let me = owner.id().and_then(|id| Player::of(owner.world(), id));
    let line = |rank: usize, Standing { player, score }: Standing| {
        let name = view.get::<Name>(player).map(|name| name.0);
        json!({ "rank": rank, "name": name, "score": score, "mine": Some(player) == me })
    };
    let mut lines: Vec<Value> =
        (1..).zip(leaders).map(|(rank, &leader)| line(rank, leader)).collect();
    if let Some(player) = me
        && let Some(Score(score)) = view.get(player)
        && leaders.iter().all(|leader| leader.player != player)
    {
        let ahead = view.iter::<Score>().filter(|(_, other)| other.0 > score).count();
        lines.push(line(ahead.max(leaders.len()) + 1, Standing { player, score }));
    }
    lines
}
