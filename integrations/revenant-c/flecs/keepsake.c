/* Carries local components over a deletion. A keepsake owns its values, and names other entities
 * with their versions, so nothing is restored for one that has died since. */
#include "keepsake.h"

#include "hierarchy.h"
#include "prefabs.h"

struct rvf_keepsake {
    rvf_keepsake *next;
    ecs_entity_t first;
    /* Zero unless it is a pair. */
    ecs_entity_t second;
    /* Both are zero for a tag. */
    ecs_entity_t type;
    void *value;
};

static bool is_local(const rv_flecs *match, const rvf_keepsake *item, ecs_id_t id) {
    const rvf_kinds *kinds = &match->kinds;
    if (id == match->module.networked || id == match->module.simulated ||
        id == match->module.vanished || id == EcsDisabled ||
        (kinds->input && id == kinds->input->id)) {
        return false;
    }
    bool has_unsent_target =
        item->second && !rvf_slot_of(&match->ids, item->second) &&
        (item->first == EcsChildOf || !ecs_get_name(match->world, item->second));
    return has_unsent_target || !rvf_component_kind(kinds, id);
}

/* Gives false for a value that cannot be kept. */
static bool keep_value(ecs_world_t *world, ecs_entity_t entity, ecs_id_t id, rvf_keepsake *item) {
    const ecs_type_info_t *info = ecs_get_type_info(world, id);
    if (!info) {
        return true;
    }
    const ecs_type_hooks_t *hooks = &info->hooks;
    bool can_copy = !(hooks->flags & ECS_TYPE_HOOK_COPY_ILLEGAL) && (hooks->copy || !hooks->dtor);
    bool can_move = !(hooks->flags & ECS_TYPE_HOOK_MOVE_ILLEGAL) && hooks->move;
    /* An `on_remove` hook releases what the value refers to. */
    if (hooks->on_remove || (hooks->flags & ECS_TYPE_HOOK_CTOR_ILLEGAL) ||
        !(can_copy || (can_move && !hooks->on_replace))) {
        return false;
    }
    item->type = info->component;
    item->value = ecs_value_new_w_type_info(world, info);
    if (can_copy) {
        ecs_value_copy_w_type_info(world, info, item->value, ecs_get_id(world, entity, id));
    } else {
        ecs_value_move_w_type_info(world, info, item->value, ecs_get_mut_id(world, entity, id));
    }
    return true;
}

static rvf_keepsake *take(rv_flecs *match, ecs_entity_t entity, bool only_local) {
    ecs_world_t *world = match->world;
    const ecs_type_t *type = ecs_get_type(world, entity);
    rvf_keepsake *keepsake = NULL;
    for (int32_t i = type->count - 1; i >= 0; i--) {
        ecs_id_t id = type->array[i];
        rvf_keepsake item = {.next = keepsake, .first = id};
        if (ECS_IS_PAIR(id)) {
            item.first = ecs_get_alive(world, ECS_PAIR_FIRST(id));
            item.second = ecs_get_alive(world, ECS_PAIR_SECOND(id));
        }
        bool is_plain = ECS_IS_PAIR(id) ? item.first && item.second : !(id & ECS_ID_FLAGS_MASK);
        if (is_plain && item.first != ecs_id(EcsIdentifier) &&
            (!only_local || is_local(match, &item, id)) && keep_value(world, entity, id, &item)) {
            keepsake = ecs_os_memdup_t(&item, rvf_keepsake);
        }
    }
    return keepsake;
}

rvf_keepsake *rvf_keepsake_take(rv_flecs *match, ecs_entity_t entity) {
    return take(match, entity, true);
}

static bool may_restore(const ecs_world_t *world, const rvf_keepsake *item, ecs_entity_t entity) {
    if (!ecs_is_alive(world, entity) || !ecs_is_alive(world, item->first)) {
        return false;
    }
    if (!item->second) {
        return !ecs_owns_id(world, entity, item->first);
    }
    if (!ecs_is_alive(world, item->second) ||
        ecs_owns_pair(world, entity, item->first, item->second)) {
        return false;
    }
    if (item->first == EcsChildOf &&
        (ecs_get_name(world, entity) || ecs_get_parent(world, entity))) {
        return false;
    }
    return !ecs_has_id(world, item->first, EcsAcyclic) ||
           rvf_may_link(world, item->first, entity, item->second);
}

static void restore(rv_flecs *match, const rvf_keepsake *item, ecs_entity_t entity) {
    ecs_world_t *world = match->world;
    ecs_id_t id = item->second ? ecs_pair(item->first, item->second) : item->first;
    const ecs_type_info_t *info = ecs_get_type_info(world, id);
    if (item->first == EcsIsA) {
        rvf_make_room_for_prefab(match, entity, item->second);
    }
    if (info && !(info->hooks.flags & ECS_TYPE_HOOK_COPY_ILLEGAL) &&
        (info->hooks.copy || !info->hooks.dtor)) {
        ecs_set_id(world, entity, id, (size_t)info->size, item->value);
        return;
    }
    ecs_add_id(world, entity, id);
    if (info && ecs_is_alive(world, entity) && ecs_owns_id(world, entity, id)) {
        ecs_value_move_w_type_info(world, info, ecs_get_mut_id(world, entity, id), item->value);
        ecs_modified_id(world, entity, id);
    }
}

void rvf_keepsake_restore(rv_flecs *match, rvf_keepsake *keepsake, ecs_entity_t entity) {
    for (const rvf_keepsake *item = keepsake; item; item = item->next) {
        if (may_restore(match->world, item, entity)) {
            restore(match, item, entity);
        }
    }
    rvf_keepsake_free(match, keepsake);
}

void rvf_keepsake_free(rv_flecs *match, rvf_keepsake *keepsake) {
    while (keepsake) {
        rvf_keepsake *next = keepsake->next;
        if (keepsake->value) {
            ecs_value_free(match->world, keepsake->type, keepsake->value);
        }
        ecs_os_free(keepsake);
        keepsake = next;
    }
}

/* Makes every pair that names `from` name `to`, with its value. */
static void retarget(ecs_world_t *world, ecs_entity_t from, ecs_entity_t to) {
    ecs_id_t any = ecs_pair(EcsWildcard, from);
    rvf_list sources = rvf_list_owners(world, any);
    for (size_t i = 0; i < sources.count; i++) {
        ecs_entity_t source = sources.ids[i];
        ecs_id_t old;
        while (ecs_is_alive(world, source) &&
               ecs_search(world, ecs_get_table(world, source), any, &old) >= 0) {
            ecs_id_t moved = ecs_pair(ECS_PAIR_FIRST(old), to);
            const ecs_type_info_t *info = ecs_get_type_info(world, old);
            if (info) {
                void *value = ecs_value_new_w_type_info(world, info);
                ecs_value_move_w_type_info(world, info, value, ecs_get_mut_id(world, source, old));
                ecs_add_id(world, source, moved);
                void *place = ecs_get_mut_id(world, source, moved);
                ecs_value_move_w_type_info(world, info, place, value);
                ecs_value_free(world, info->component, value);
            } else {
                ecs_add_id(world, source, moved);
            }
            ecs_remove_id(world, source, old);
        }
    }
    rvf_list_free(&sources);
}

bool rvf_evict(rv_flecs *match, ecs_entity_t squatter) {
    ecs_world_t *world = match->world;
    if (ecs_has(world, squatter, EcsComponent) || ecs_has_id(world, squatter, EcsPrefab) ||
        ecs_has_id(world, squatter, EcsModule) ||
        ecs_has_pair(world, squatter, ecs_id(EcsPoly), EcsWildcard) ||
        ecs_id_in_use(world, squatter) || ecs_id_in_use(world, ecs_pair(squatter, EcsWildcard)) ||
        ecs_id_in_use(world, ecs_isa(squatter))) {
        return false;
    }
    ecs_entity_t moved = rvf_ids_new_local(&match->ids);
    rvf_keepsake_restore(match, take(match, squatter, false), moved);
    /* A prefab has made new children, in whose place come the old ones. */
    ecs_delete_with(world, ecs_childof(moved));
    retarget(world, squatter, moved);
    char *name = ecs_os_strdup(ecs_get_name(world, squatter));
    ecs_delete(world, squatter);
    rvf_ids_hold(&match->ids, squatter);
    if (name && ecs_is_alive(world, moved)) {
        ecs_set_name(world, moved, name);
    }
    ecs_os_free(name);
    return true;
}
