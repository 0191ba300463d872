//! avian's search trees, built again so that their shape follows from the colliders alone.
//!
//! A spatial query gives its hits in the order of a tree, and `MoveAndSlide` resolves them in that order.

use avian::{
    collider_tree::{ColliderTreeProxyKey, ColliderTreeType, ColliderTrees},
    collision::collider::EnlargedAabb,
    prelude::*,
};
use bevy::{ecs::query::Allow, prelude::*};
use revenant_bevy::step::Echo;

use super::{avian, keys::Keys, version::insert_leaf};

/// How many colliders the static tree had when it was built.
#[derive(Resource, Default)]
pub(crate) struct StaticCount(usize);

/// The static tree may be large, so it is built only when a collider has come or gone.
pub(crate) fn rebuild(
    mut trees: ResMut<ColliderTrees>,
    mut static_count: ResMut<StaticCount>,
    mut colliders: Query<(&ColliderAabb, &mut EnlargedAabb), Allow<Echo>>,
    entered: Query<&ColliderTreeProxyKey, (Changed<ColliderTreeProxyKey>, Allow<Echo>)>,
    keys: Keys,
) {
    let count = trees.static_tree.proxies.len();
    let is_static = |key: &ColliderTreeProxyKey| {
        *key != ColliderTreeProxyKey::PLACEHOLDER && key.tree_type() == ColliderTreeType::Static
    };
    let has_other_statics =
        std::mem::replace(&mut static_count.0, count) != count || entered.iter().any(is_static);

    for kind in ColliderTreeType::ALL {
        if kind == ColliderTreeType::Static && !has_other_statics {
            continue;
        }
        let tree = trees.tree_for_type_mut(kind);
        let proxies = tree
            .proxies
            .iter()
            .map(|(index, proxy)| (keys.of_collider(proxy.collider), index, proxy.collider));
        let mut order = Vec::from_iter(proxies);
        order.sort_unstable();

        tree.bvh = default();
        for (_, index, collider) in order {
            let mut bounds = ColliderAabb::default();
            if let Ok((&tight, mut leaf)) = colliders.get_mut(collider) {
                bounds = tight;
                *leaf = EnlargedAabb::new(tight);
            }
            insert_leaf(tree, bounds, index as u32);
        }
    }
}
