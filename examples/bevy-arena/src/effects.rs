//! The game's events as flashes that fade.

use arena::{Arena, Beam, Destroyed};
use bevy::prelude::*;
use revenant::EventStatus;
use revenant_bevy::{GameEvent, ReplicationAppExt};

use crate::sprites::{FIRE, FOE, OWN};

const FADE_SECONDS: f32 = 0.5;
const SPARKS: u8 = 12;

/// A local entity that drifts at this many metres a second until it has faded.
#[derive(Component)]
struct Fading(Vec2);

pub fn plugin(app: &mut App) {
    app.mirror_event::<Arena, Beam>().mirror_event::<Arena, Destroyed>();
    app.add_systems(Update, (flash_beams, throw_sparks, fade));
}

fn streak(color: Color, from: Vec2, to: Vec2) -> impl Bundle {
    let place = Transform::from_translation(from.midpoint(to).extend(3.0));
    let along = Quat::from_rotation_z((to - from).to_angle());
    (Sprite::from_color(color, vec2(from.distance(to), 0.22)), place.with_rotation(along))
}

/// One's own beam is reported twice: at once, and when the server has confirmed it.
fn flash_beams(mut beams: MessageReader<GameEvent<Beam>>, mut commands: Commands) {
    for report in beams.read().map(|beam| &beam.report).filter(|report| report.first) {
        let color = if report.status == EventStatus::Predicted { OWN } else { FOE };
        commands.spawn((streak(color, report.event.from, report.event.to), Fading(Vec2::ZERO)));
    }
}

fn throw_sparks(mut deaths: MessageReader<GameEvent<Destroyed>>, mut commands: Commands) {
    for report in deaths.read().map(|death| &death.report).filter(|report| report.first) {
        for spark in 0..SPARKS {
            let way =
                Vec2::from_angle(std::f32::consts::TAU * f32::from(spark) / f32::from(SPARKS));
            let at = report.event.at;
            commands.spawn((streak(FIRE, at + way * 0.6, at + way * 1.3), Fading(way * 6.0)));
        }
    }
}

fn fade(
    mut flashes: Query<(Entity, &Fading, &mut Sprite, &mut Transform)>,
    time: Res<Time>,
    mut commands: Commands,
) {
    for (entity, Fading(drift), mut sprite, mut transform) in &mut flashes {
        transform.translation += drift.extend(0.0) * time.delta_secs();
        match sprite.color.alpha() - time.delta_secs() / FADE_SECONDS {
            ..=0.0 => commands.entity(entity).despawn(),
            alpha => sprite.color.set_alpha(alpha),
        }
    }
}
