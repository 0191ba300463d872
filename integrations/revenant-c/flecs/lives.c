/* Births, deaths and revivals in flecs.
 *
 * The server deletes a dead entity, as its step does, and keeps the local components aside. A
 * player disables one until the view releases it. A slot is changed before flecs is told, so the
 * observer here hears only of the game's own deletions. */
#include "lives.h"

#include "changes.h"
#include "hierarchy.h"
#include "keepsake.h"
#include "prefabs.h"

static void set_vanished(rv_flecs *match, ecs_entity_t entity, bool is_vanished);

/* Moves the local children of an entity that the server is about to delete out of its way. Those
 * that a prefab has made are left, since it makes them again. */
static void shelter_children(rv_flecs *match, rvf_slot *slot) {
    rvf_list children = rvf_list_owners(match->world, ecs_childof(slot->id));
    for (size_t i = 0; i < children.count; i++) {
        ecs_entity_t child = children.ids[i];
        if (!ecs_is_alive(match->world, child) || rvf_is_part(match, child)) {
            continue;
        }
        if (!slot->shelter) {
            slot->shelter = rvf_ids_new_local(&match->ids);
            rvf_list_add(&match->lives.buried, slot->id);
        }
        rvf_move_child(match, child, slot->shelter);
    }
    rvf_list_free(&children);
    if (slot->shelter && ecs_is_alive(match->world, slot->shelter)) {
        set_vanished(match, slot->shelter, true);
    }
}

static void return_children(rv_flecs *match, rvf_slot *slot) {
    if (!slot->shelter || !ecs_is_alive(match->world, slot->shelter)) {
        return;
    }
    rvf_list children = rvf_list_owners(match->world, ecs_childof(slot->shelter));
    for (size_t i = 0; i < children.count && ecs_is_alive(match->world, slot->id); i++) {
        if (ecs_is_alive(match->world, children.ids[i])) {
            rvf_move_child(match, children.ids[i], slot->id);
        }
    }
    rvf_list_free(&children);
    if (ecs_is_alive(match->world, slot->id)) {
        set_vanished(match, slot->id, false);
    }
}

void rvf_drop_keepsake(rv_flecs *match, rvf_slot *slot) {
    ecs_entity_t shelter = slot->shelter;
    slot->shelter = 0;
    if (shelter) {
        ecs_delete(match->world, shelter);
    }
    rvf_keepsake_free(match, slot->keepsake);
    slot->keepsake = NULL;
}

static void make_keepsake(rv_flecs *match, rvf_slot *slot) {
    rvf_drop_keepsake(match, slot);
    slot->keepsake = rvf_keepsake_take(match, slot->id);
    slot->kept_until = 0;
    if (match->authority && slot->keepsake) {
        rvf_list_add(&match->lives.buried, slot->id);
    }
}

static void restore_keepsake(rv_flecs *match, rvf_slot *slot) {
    rvf_keepsake *keepsake = slot->keepsake;
    slot->keepsake = NULL;
    rvf_keepsake_restore(match, keepsake, slot->id);
    return_children(match, slot);
    rvf_drop_keepsake(match, slot);
}

static void on_lost(ecs_iter_t *it) {
    rv_flecs *match = it->ctx;
    for (int32_t i = 0; i < it->count && !ecs_is_fini(match->world); i++) {
        rvf_slot *slot = rvf_slot_of(&match->ids, it->entities[i]);
        if (slot) {
            make_keepsake(match, slot);
            rvf_list_add(&match->lives.lost, slot->id);
            rvf_ids_hold_soon(&match->ids, it->world, slot->id);
        }
    }
}

/* Only a spawn makes an entity networked. A clone, or one that the game has tagged, is local. */
static void on_tagged(ecs_iter_t *it) {
    rv_flecs *match = it->ctx;
    for (int32_t i = 0; i < it->count; i++) {
        ecs_entity_t entity = it->entities[i];
        if (rvf_slot_of(&match->ids, entity)) {
            continue;
        }
        ecs_remove_id(it->world, entity, match->module.networked);
        ecs_remove_id(it->world, entity, match->module.simulated);
        if (match->authority) {
            rvf_note(&match->error,
                     rvf_fail(RV_ERROR_REFUSED, "an entity that was cloned or tagged `Networked` "
                                                "stays local; make it with `spawn`"));
        }
    }
}

void rvf_lives_init(rv_flecs *match) {
    rvf_watch_additions(match, match->module.networked, on_tagged);
    ecs_observer(match->world, {.entity = ecs_new_w_pair(match->world, EcsChildOf, match->root),
                                .query.terms = {{.id = match->module.networked}},
                                .query.flags = EcsQueryMatchPrefab | EcsQueryMatchDisabled,
                                .events = {EcsOnRemove},
                                .callback = on_lost,
                                .ctx = match});
}

void rvf_mark_stale(rv_flecs *match, ecs_entity_t id) {
    for (size_t i = 0; i < match->kinds.component_count; i++) {
        rvf_list_add(&match->kinds.all[i]->stale, id);
    }
}

/* flecs disables no children by itself. One that the game has disabled stays so. */
static void set_vanished(rv_flecs *match, ecs_entity_t entity, bool is_vanished) {
    ecs_world_t *world = match->world;
    bool must_change = is_vanished ? !ecs_owns_id(world, entity, EcsDisabled)
                                   : ecs_owns_id(world, entity, match->module.vanished);
    rvf_list children = rvf_list_owners(world, ecs_childof(entity));
    if (must_change) {
        void (*change)(ecs_world_t *, ecs_entity_t, ecs_id_t) =
            is_vanished ? ecs_add_id : ecs_remove_id;
        /* Both happen while the entity is enabled, where ordinary observers see them. */
        change(world, entity, is_vanished ? match->module.vanished : EcsDisabled);
        if (ecs_is_alive(world, entity)) {
            change(world, entity, is_vanished ? EcsDisabled : match->module.vanished);
        }
    }
    for (size_t i = 0; i < children.count; i++) {
        ecs_entity_t child = children.ids[i];
        if (ecs_is_alive(world, child) && !rvf_slot_of(&match->ids, child)) {
            set_vanished(match, child, is_vanished);
        }
    }
    rvf_list_free(&children);
}

void rvf_vanish(rv_flecs *match, rvf_slot *slot) {
    slot->life = RVF_VANISHED;
    slot->is_simulated = false;
    if (ecs_is_alive(match->world, slot->id)) {
        set_vanished(match, slot->id, true);
    }
    if (ecs_is_alive(match->world, slot->id)) {
        ecs_remove_id(match->world, slot->id, match->module.simulated);
    }
    if (ecs_is_alive(match->world, slot->id)) {
        rvf_put_name_aside(match, match->world, slot);
    }
}

/* Removes the sent pairs that name an entity, whatever their relationship does on its deletion. */
static void remove_pairs_to(rv_flecs *match, ecs_entity_t target) {
    for (size_t i = 0; i < match->kinds.component_count; i++) {
        const rvf_kind *kind = match->kinds.all[i];
        if (kind->storage == &rvf_pair_storage) {
            ecs_remove_all(match->world, ecs_pair(kind->entity, target));
        }
    }
}

/* Makes sure that the index of a deleted entity holds a placeholder that nothing refers to. */
static void vacate(rv_flecs *match, rvf_slot *slot) {
    slot->life = RVF_VACANT;
    slot->is_simulated = false;
    /* A pair has no version, so one that was queued for the dead entity names its placeholder. */
    if (slot->placeholder && ecs_id_in_use(match->world, ecs_pair(EcsWildcard, slot->id))) {
        ecs_delete(match->world, slot->placeholder);
    }
    rvf_ids_hold(&match->ids, slot->id);
    ecs_entity_t squatter = rvf_ids_squatter(&match->ids, slot->id);
    if (squatter) {
        rvf_evict(match, squatter);
    }
}

void rvf_release(rv_flecs *match, rvf_slot *slot) {
    if (slot->life != RVF_VACANT && ecs_is_alive(match->world, slot->id)) {
        if (match->authority) {
            make_keepsake(match, slot);
        }
        /* Revenant decides which other entities of the match die with it. */
        rvf_detach_children(match, slot->id);
        if (match->authority && !match->is_ending) {
            shelter_children(match, slot);
        }
        remove_pairs_to(match, slot->id);
        slot->life = RVF_VACANT;
        /* flecs makes an entity a component if a type with its name is registered later. */
        if (ecs_has(match->world, slot->id, EcsComponent)) {
            ecs_remove_id(match->world, slot->id, match->module.networked);
        } else {
            ecs_delete(match->world, slot->id);
        }
    }
    vacate(match, slot);
    if (match->owner) {
        rvf_drop_keepsake(match, slot);
    }
}

/* Empties the index of `id` of any other entity. */
static bool clear_index(rv_flecs *match, ecs_entity_t id) {
    rvf_slot *slot = rvf_slot_at(&match->ids, id);
    if (slot && slot->id && slot->id != id) {
        rvf_release(match, slot);
        rvf_drop_keepsake(match, slot);
    }
    ecs_entity_t squatter = rvf_ids_squatter(&match->ids, id);
    if (squatter) {
        rvf_evict(match, squatter);
    }
    return !rvf_ids_squatter(&match->ids, id);
}

rvf_slot *rvf_arrive(rv_flecs *match, ecs_entity_t id, bool is_simulated) {
    if (!rvf_is_match_id(id)) {
        rvf_note(&match->error, rvf_fail(RV_ERROR_REFUSED, "the index %u is outside the range that "
                                         "flecs keeps for the match", (unsigned)id));
        return NULL;
    }
    rvf_slot *slot = rvf_slot_of(&match->ids, id);
    if (slot && !ecs_is_alive(match->world, id)) {
        vacate(match, slot);
        slot = NULL;
    }
    if (!slot) {
        if (!clear_index(match, id)) {
            rvf_note(&match->error, rvf_fail(RV_ERROR_REFUSED, "a local entity has the index %u; "
                                             "import the module first", (unsigned)id));
            return NULL;
        }
        slot = rvf_ids_occupy(&match->ids, id);
        restore_keepsake(match, slot);
    } else if (slot->life == RVF_VANISHED) {
        slot->life = RVF_LIVING;
        set_vanished(match, id, false);
        rvf_prefabs_revive(match, id);
    }
    slot->is_simulated = is_simulated;
    rvf_mark_stale(match, id);
    rvf_list_add(&match->lives.arrived, id);
    return slot;
}

void rvf_tag_arrivals(rv_flecs *match) {
    ecs_world_t *world = match->world;
    rvf_list arrived = rvf_list_take(&match->lives.arrived);
    for (size_t i = 0; i < arrived.count; i++) {
        ecs_entity_t id = arrived.ids[i];
        rvf_slot *slot = rvf_slot_of(&match->ids, id);
        /* Only now have all that vanish in its place given up their names. */
        if (slot && slot->life == RVF_LIVING) {
            rvf_restore_name(match, slot);
        }
        if (slot && ecs_is_alive(world, id)) {
            (slot->is_simulated ? ecs_add_id : ecs_remove_id)(world, id, match->module.simulated);
        }
        if (slot && ecs_is_alive(world, id)) {
            ecs_add_id(world, id, match->module.networked);
        } else if (slot) {
            rvf_list_add(&match->lives.lost, id);
        }
    }
    rvf_list_free(&arrived);
}

static void settle_birth(rv_flecs *match, rvf_slot *slot) {
    slot->is_newborn = false;
    if (!ecs_is_alive(match->world, slot->id)) {
        /* It was deleted before it had the tag that the observer waits for. */
        rvf_list_add(&match->lives.lost, slot->id);
    } else if (match->owner) {
        set_vanished(match, slot->id, false);
        restore_keepsake(match, slot);
        rvf_prefabs_revive(match, slot->id);
        rvf_restore_name(match, slot);
    }
}

/* Gives whether Revenant must despawn the entity. */
static bool settle_loss(rv_flecs *match, rvf_slot *slot) {
    bool is_despawn = slot->life == RVF_LIVING && rvf_may_write(match, slot);
    if (match->owner) {
        rvf_list_add(&match->lives.unsure, slot->id);
    }
    if (!ecs_is_alive(match->world, slot->id)) {
        vacate(match, slot);
    } else if (match->authority) {
        slot->life = RVF_VACANT;
        ecs_delete(match->world, slot->id);
        vacate(match, slot);
    } else {
        if (is_despawn) {
            remove_pairs_to(match, slot->id);
        }
        rvf_vanish(match, slot);
        restore_keepsake(match, slot);
    }
    return is_despawn;
}

void rvf_settle(rv_flecs *match) {
    rvf_list born = rvf_list_take(&match->lives.born);
    for (size_t i = 0; i < born.count; i++) {
        rvf_slot *slot = rvf_slot_of(&match->ids, born.ids[i]);
        if (slot) {
            settle_birth(match, slot);
        }
    }
    rvf_list_free(&born);

    /* One deletion can cause others. */
    while (match->lives.lost.count > 0) {
        rvf_list lost = rvf_list_take(&match->lives.lost);
        for (size_t i = 0; i < lost.count; i++) {
            rvf_slot *slot = rvf_slot_of(&match->ids, lost.ids[i]);
            if (slot && settle_loss(match, slot)) {
                rvf_list_add(&match->lives.despawned, lost.ids[i]);
            }
        }
        rvf_list_free(&lost);
    }
}

void rvf_forget_buried(rv_flecs *match) {
    rv_authority_info info = {.size = sizeof info};
    if (match->lives.buried.count == 0 || rv_authority_get_info(match->authority, &info) != RV_OK) {
        return;
    }
    rvf_list buried = rvf_list_take(&match->lives.buried);
    for (size_t i = 0; i < buried.count; i++) {
        rvf_slot *slot = rvf_slot_at(&match->ids, buried.ids[i]);
        if (slot->kept_until == 0) {
            slot->kept_until = info.present;
        }
        if (info.horizon > slot->kept_until) {
            rvf_drop_keepsake(match, slot);
        } else if (slot->keepsake || slot->shelter) {
            rvf_list_add(&match->lives.buried, buried.ids[i]);
        }
    }
    rvf_list_free(&buried);
}

void rvf_lives_free(rv_flecs *match) {
    rvf_list used = {0};
    ecs_map_iter_t slots = ecs_map_iter(&match->ids.slots);
    while (ecs_map_next(&slots)) {
        const rvf_slot *slot = ecs_map_ptr(&slots);
        if (slot->id) {
            rvf_list_add(&used, slot->id);
        }
    }
    for (size_t i = 0; i < used.count; i++) {
        rvf_release(match, rvf_slot_at(&match->ids, used.ids[i]));
    }
    for (size_t i = 0; i < used.count; i++) {
        rvf_drop_keepsake(match, rvf_slot_at(&match->ids, used.ids[i]));
    }
    rvf_list_free(&used);
    rvf_list_free(&match->lives.born);
    rvf_list_free(&match->lives.lost);
    rvf_list_free(&match->lives.despawned);
    rvf_list_free(&match->lives.arrived);
    rvf_list_free(&match->lives.unsure);
    rvf_list_free(&match->lives.buried);
}
