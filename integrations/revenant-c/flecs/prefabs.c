/* Each child of a prefab gets the pair (part_of, prefab), which flecs copies to the instances'
 * children. That is how a part is told from a child that the game has made. */
#include "prefabs.h"

#include "changes.h"
#include "hierarchy.h"

/* No rollback reaches further back than this many frames. */
enum { FRAMES_KEPT = 1024 };

/* One `is_a` of the step. */
typedef struct addition {
    uint64_t frame;
    ecs_entity_t instance;
    ecs_entity_t prefab;
    bool is_at_birth;
} addition;

static addition *additions_in(const rvf_bytes *list) {
    return (addition *)(void *)list->data;
}

static size_t count_of(const rvf_bytes *list) {
    return list->size / sizeof(addition);
}

static void mark_parts_of(rv_flecs *match, ecs_world_t *stage, ecs_entity_t prefab) {
    rvf_list children = rvf_list_owners(match->world, ecs_childof(prefab));
    for (size_t i = 0; i < children.count; i++) {
        ecs_add_pair(stage, children.ids[i], match->prefabs.part_of, prefab);
    }
    rvf_list_free(&children);
}

static void on_prefab(ecs_iter_t *it) {
    for (int32_t i = 0; i < it->count; i++) {
        mark_parts_of(it->ctx, it->world, it->entities[i]);
    }
}

/* The target of the pair that an observer has been called for, or zero. */
static ecs_entity_t target_of(const ecs_iter_t *it) {
    return ecs_get_alive(it->real_world, ECS_PAIR_SECOND(ecs_field_id(it, 0)));
}

static void on_child(ecs_iter_t *it) {
    const rv_flecs *match = it->ctx;
    ecs_entity_t parent = target_of(it);
    if (parent && ecs_has_id(match->world, parent, EcsPrefab)) {
        for (int32_t i = 0; i < it->count; i++) {
            ecs_add_pair(it->world, it->entities[i], match->prefabs.part_of, parent);
        }
    }
}

static void on_is_a(ecs_iter_t *it) {
    rv_flecs *match = it->ctx;
    ecs_entity_t prefab = target_of(it);
    if (!match->is_running_systems || !prefab) {
        return;
    }
    for (int32_t i = 0; i < it->count; i++) {
        ecs_entity_t entity = it->entities[i];
        const rvf_slot *slot = rvf_slot_of(&match->ids, entity);
        /* The server undoes a birth by deleting the entity. */
        if (slot && slot->is_simulated && !(slot->is_newborn && match->authority)) {
            addition added = {match->prefabs.frame, entity, prefab, slot->is_newborn};
            rvf_bytes_add(&match->prefabs.added, &added, sizeof added);
        }
    }
}

void rvf_prefabs_init(rv_flecs *match) {
    /* It is deleted with the match, which takes the pairs off the game's prefabs again. */
    match->prefabs.part_of = ecs_new_w_pair(match->world, EcsChildOf, match->root);
    ecs_add_id(match->world, match->prefabs.part_of, EcsPairIsTag);
    rvf_list prefabs = rvf_list_owners(match->world, EcsPrefab);
    for (size_t i = 0; i < prefabs.count; i++) {
        mark_parts_of(match, match->world, prefabs.ids[i]);
    }
    rvf_list_free(&prefabs);

    rvf_watch_additions(match, EcsPrefab, on_prefab);
    rvf_watch_additions(match, ecs_childof(EcsWildcard), on_child);
    if (!rvf_component_kind(&match->kinds, ecs_isa(EcsWildcard))) {
        rvf_watch_additions(match, ecs_isa(EcsWildcard), on_is_a);
    }
}

void rvf_prefabs_free(rv_flecs *match) {
    rvf_bytes_free(&match->prefabs.added);
    rvf_bytes_free(&match->prefabs.undone);
}

bool rvf_is_part(const rv_flecs *match, ecs_entity_t entity) {
    return ecs_owns_pair(match->world, entity, match->prefabs.part_of, EcsWildcard);
}

static void delete_parts(rv_flecs *match, ecs_entity_t instance, ecs_entity_t prefab) {
    ecs_world_t *world = match->world;
    rvf_list children = rvf_list_owners(world, ecs_childof(instance));
    for (size_t i = 0; i < children.count; i++) {
        ecs_entity_t child = children.ids[i];
        if (ecs_is_alive(world, child) && !rvf_slot_of(&match->ids, child) &&
            ecs_owns_pair(world, child, match->prefabs.part_of, prefab)) {
            rvf_delete_local(match, child);
        }
    }
    rvf_list_free(&children);
}

void rvf_make_room_for_prefab(rv_flecs *match, ecs_entity_t instance, ecs_entity_t prefab) {
    delete_parts(match, instance, prefab);
    rvf_list children = rvf_list_owners(match->world, ecs_childof(prefab));
    for (size_t i = 0; i < children.count; i++) {
        const char *name = ecs_get_name(match->world, children.ids[i]);
        ecs_entity_t holder = name ? ecs_lookup_child(match->world, instance, name) : 0;
        if (holder && rvf_slot_of(&match->ids, holder)) {
            rvf_drop_name(match, holder);
        } else if (holder) {
            rvf_delete_local(match, holder);
        }
    }
    rvf_list_free(&children);
}

void rvf_remove_prefab(rv_flecs *match, ecs_entity_t instance, ecs_entity_t prefab) {
    ecs_remove_pair(match->world, instance, EcsIsA, prefab);
    delete_parts(match, instance, prefab);
}

static bool both_live(const rv_flecs *match, const addition *added) {
    return ecs_is_alive(match->world, added->instance) && ecs_is_alive(match->world, added->prefab);
}

static void undo(rv_flecs *match, addition added) {
    if (!both_live(match, &added)) {
        return;
    }
    /* Only a replay that spawns the entity again, or steps it, can add the prefab again. */
    bool is_stepped = rv_world_is_simulated(match->history, added.instance) == RV_OK;
    if (added.is_at_birth && !rvf_is_living(&match->ids, added.instance)) {
        rvf_remove_prefab(match, added.instance, added.prefab);
        rvf_bytes_add(&match->prefabs.undone, &added, sizeof added);
    } else if (!added.is_at_birth && is_stepped) {
        rvf_remove_prefab(match, added.instance, added.prefab);
    }
}

void rvf_prefabs_begin_frame(rv_flecs *match, uint64_t frame) {
    rvf_prefabs *prefabs = &match->prefabs;
    bool goes_back = frame <= prefabs->frame;
    prefabs->frame = frame;
    if (!goes_back && frame % FRAMES_KEPT != 0) {
        return;
    }
    size_t kept = 0;
    for (size_t i = 0; i < count_of(&prefabs->undone); i++) {
        addition added = additions_in(&prefabs->undone)[i];
        if (both_live(match, &added)) {
            additions_in(&prefabs->undone)[kept++] = added;
        }
    }
    prefabs->undone.size = kept * sizeof(addition);

    kept = 0;
    for (size_t i = 0; i < count_of(&prefabs->added); i++) {
        addition added = additions_in(&prefabs->added)[i];
        if (added.frame >= frame) {
            undo(match, added);
        } else if (added.frame + FRAMES_KEPT >= frame) {
            additions_in(&prefabs->added)[kept++] = added;
        }
    }
    prefabs->added.size = kept * sizeof(addition);
}

void rvf_prefabs_revive(rv_flecs *match, ecs_entity_t entity) {
    rvf_prefabs *prefabs = &match->prefabs;
    if (count_of(&prefabs->undone) == 0 || !ecs_is_alive(match->world, entity)) {
        return;
    }
    bool has_none = !ecs_owns_pair(match->world, entity, EcsIsA, EcsWildcard);
    size_t kept = 0;
    for (size_t i = 0; i < count_of(&prefabs->undone); i++) {
        addition added = additions_in(&prefabs->undone)[i];
        if (added.instance != entity) {
            additions_in(&prefabs->undone)[kept++] = added;
        } else if (has_none && both_live(match, &added)) {
            rvf_make_room_for_prefab(match, entity, added.prefab);
            ecs_add_pair(match->world, entity, EcsIsA, added.prefab);
            added.frame = prefabs->frame;
            rvf_bytes_add(&prefabs->added, &added, sizeof added);
        }
    }
    prefabs->undone.size = kept * sizeof(addition);
}
