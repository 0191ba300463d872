//! Taking a vanished entity off the screen.
//!
//! Bevy's renderer keeps a light or a GPU-culled mesh until it sees that entity become invisible, and it sees
//! nothing that is disabled. So an entity that has vanished is enabled once more, as invisible, between the end of
//! that update and the start of the next. Only the renderer looks at the world then.

use bevy_app::{MainScheduleOrder, prelude::*};
use bevy_camera::visibility::{InheritedVisibility, ViewVisibility, Visibility, VisibilitySystems};
use bevy_ecs::{entity_disabling::Disabled, prelude::*, schedule::ScheduleLabel};

use crate::presence::{Vanished, edit};

#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum AroundRendering {
    Before,
    After,
}

/// The renderer has been told that this entity is invisible.
#[derive(Component)]
#[component(storage = "SparseSet")]
struct Darkened;

/// The entities that are enabled for the renderer alone.
#[derive(Resource, Default)]
struct Exposed(Vec<Entity>);

pub(crate) fn add_systems(app: &mut App) {
    if app.world().contains_resource::<Exposed>() {
        return;
    }
    let mut order = app.world_mut().resource_mut::<MainScheduleOrder>();
    order.insert_after(Last, AroundRendering::Before);
    order.insert_before(First, AroundRendering::After);
    app.init_resource::<Exposed>();
    app.add_systems(AroundRendering::Before, darken);
    app.add_systems(AroundRendering::After, disable_again);
    app.add_systems(PostUpdate, relight.before(VisibilitySystems::VisibilityPropagate));
}

type Lit = (With<Disabled>, Without<Darkened>);

fn darken(
    mut commands: Commands,
    vanished: Query<&Vanished, (Changed<Vanished>, Allow<Disabled>)>,
    mut drawn: Query<(&mut InheritedVisibility, &mut ViewVisibility), Lit>,
    mut exposed: ResMut<Exposed>,
) {
    for entity in vanished.iter().flat_map(Vanished::entities) {
        if let Ok((mut inherited, mut view)) = drawn.get_mut(entity) {
            *inherited = InheritedVisibility::HIDDEN;
            *view = ViewVisibility::HIDDEN;
            commands.entity(entity).try_insert(Darkened).try_remove::<Disabled>();
            exposed.0.push(entity);
        }
    }
}

fn disable_again(world: &mut World) {
    for entity in std::mem::take(&mut world.resource_mut::<Exposed>().0) {
        edit(world, entity, |entity| _ = entity.insert(Disabled));
    }
}

/// Has Bevy work out again whether a revived entity is visible.
fn relight(mut commands: Commands, mut revived: Query<(Entity, &mut Visibility), With<Darkened>>) {
    for (entity, mut visibility) in &mut revived {
        visibility.set_changed();
        commands.entity(entity).try_remove::<Darkened>();
    }
}
