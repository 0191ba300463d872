/* All that depends on how flecs gives out ids.
 *
 * flecs has one counter and one recycle list. The counter starts above the match's range. Two
 * things would still hand out an index of the match: the recycle list, and a prefab's children,
 * which flecs puts at the instance's id plus their offset from the prefab if that index is free.
 * An empty placeholder at each such index prevents both. */
#include "ids.h"

#if FLECS_VERSION_MAJOR != 4 || FLECS_VERSION_MINOR != 1 || FLECS_VERSION_PATCH < 2 ||             \
    FLECS_VERSION_PATCH > 5
#error "Revenant's flecs module needs flecs 4.1.2 to 4.1.5. 4.1.6 has no ecs_set_entity_range."
#endif

#if !defined(FLECS_META) || !defined(FLECS_PIPELINE)
#error "Revenant's flecs module needs the addons FLECS_META and FLECS_PIPELINE."
#endif

/* Revenant keeps the indexes below this for components, and flecs' built-in entities lie there. */
enum { MATCH_FIRST = 1024 };

/* Flipping this bit gives a placeholder a version that no reference in use has. */
#define FAR_VERSION (UINT64_C(0x8000) << 32)

void rvf_ids_move_local_range(ecs_world_t *world) {
    if (ecs_get_max_id(world) < RV_FLECS_LOCAL_FIRST) {
        ecs_set_entity_range(world, RV_FLECS_LOCAL_FIRST, 0);
    }
}

bool rvf_is_match_id(ecs_entity_t id) {
    return id >> 48 == 0 && (uint32_t)id >= MATCH_FIRST && (uint32_t)id < RV_FLECS_LOCAL_FIRST;
}

rvf_slot *rvf_slot_at(const rvf_ids *ids, ecs_entity_t id) {
    return rvf_is_match_id(id) ? ecs_map_get_deref(&ids->slots, rvf_slot, (uint32_t)id) : NULL;
}

rvf_slot *rvf_slot_of(const rvf_ids *ids, ecs_entity_t id) {
    rvf_slot *slot = rvf_slot_at(ids, id);
    return slot && slot->id == id && slot->life != RVF_VACANT ? slot : NULL;
}

bool rvf_is_living(const rvf_ids *ids, ecs_entity_t id) {
    const rvf_slot *slot = rvf_slot_of(ids, id);
    return slot && slot->life == RVF_LIVING && ecs_is_alive(ids->world, id);
}

static rvf_slot *ensure_slot(rvf_ids *ids, ecs_entity_t id) {
    return ecs_map_ensure_alloc_t(&ids->slots, rvf_slot, (uint32_t)id);
}

ecs_entity_t rvf_ids_squatter(const rvf_ids *ids, ecs_entity_t id) {
    ecs_entity_t holder = ecs_get_alive(ids->world, (uint32_t)id);
    if (!holder || rvf_slot_of(ids, holder)) {
        return 0;
    }
    const rvf_slot *slot = rvf_slot_at(ids, id);
    if (slot && slot->placeholder) {
        return holder == slot->placeholder ? 0 : holder;
    }
    /* An earlier match in this world has left its placeholders. */
    bool is_placeholder = ecs_get_type(ids->world, holder)->count == 0 && (holder & FAR_VERSION);
    return is_placeholder ? 0 : holder;
}

void rvf_ids_hold(rvf_ids *ids, ecs_entity_t dead) {
    if (rvf_is_match_id(dead) && !ecs_get_alive(ids->world, (uint32_t)dead)) {
        ensure_slot(ids, dead)->placeholder = dead ^ FAR_VERSION;
        ecs_make_alive(ids->world, dead ^ FAR_VERSION);
    }
}

static void hold_the_dead(rvf_ids *ids) {
    size_t left = 0;
    for (size_t i = 0; i < ids->dying.count; i++) {
        ecs_entity_t entity = ids->dying.ids[i];
        if (!ecs_is_alive(ids->world, entity)) {
            rvf_ids_hold(ids, entity);
        } else if (rvf_slot_of(ids, entity)) {
            ids->dying.ids[left++] = entity;
        }
    }
    ids->dying.count = left;
}

static void on_alarm(ecs_iter_t *it) {
    hold_the_dead(it->ctx);
}

void rvf_ids_hold_soon(rvf_ids *ids, ecs_world_t *stage, ecs_entity_t dying) {
    /* In a merge, the alarm waits for all other commands, whose observers may make entities. */
    size_t count = ids->dying.count;
    if (count > 0 && !ecs_is_alive(ids->world, ids->dying.ids[count - 1])) {
        hold_the_dead(ids);
    }
    rvf_list_add(&ids->dying, dying);
    /* An observer's commands run after the deletion. */
    ecs_modified_id(stage, ids->alarm, ids->alarm);
}

static void hold_at_offset(rvf_ids *ids, ecs_entity_t instance, uint64_t offset) {
    uint64_t index = (uint32_t)instance + offset;
    if (index < RV_FLECS_LOCAL_FIRST) {
        rvf_ids_hold(ids, index);
    }
}

rvf_slot *rvf_ids_occupy(rvf_ids *ids, ecs_entity_t id) {
    if (ecs_get_alive(ids->world, (uint32_t)id)) {
        /* A new version moves no entity between tables, so it is safe while systems iterate. */
        ecs_suspend_readonly_state_t state;
        ecs_world_t *world = flecs_suspend_readonly(ids->world, &state);
        ecs_set_version(world, id);
        flecs_resume_readonly(world, &state);
    } else {
        ecs_make_alive(ids->world, id);
    }
    rvf_slot *slot = ensure_slot(ids, id);
    if (!slot->id) {
        for (size_t i = 0; i < ids->prefab_offsets.count; i++) {
            hold_at_offset(ids, id, ids->prefab_offsets.ids[i]);
        }
    }
    slot->is_reported = slot->is_reported && slot->id == id;
    if (slot->id != id) {
        ecs_os_free(slot->name);
        slot->name = NULL;
    }
    slot->id = id;
    slot->is_newborn = false;
    slot->placeholder = 0;
    slot->life = RVF_LIVING;
    return slot;
}

ecs_entity_t rvf_ids_new_local(rvf_ids *ids) {
    ecs_entity_t entity = ecs_new(ids->world);
    while (rvf_is_match_id(entity)) {
        ecs_set_version(ids->world, entity ^ FAR_VERSION);
        ensure_slot(ids, entity)->placeholder = entity ^ FAR_VERSION;
        entity = ecs_new(ids->world);
    }
    return entity;
}

static void add_offset(rvf_ids *ids, uint32_t offset) {
    if (offset >= RV_FLECS_LOCAL_FIRST || rvf_list_has(&ids->prefab_offsets, offset)) {
        return;
    }
    rvf_list_add(&ids->prefab_offsets, offset);
    rvf_list used = {0};
    ecs_map_iter_t slots = ecs_map_iter(&ids->slots);
    while (ecs_map_next(&slots)) {
        const rvf_slot *slot = ecs_map_ptr(&slots);
        if (slot->id) {
            rvf_list_add(&used, slot->id);
        }
    }
    for (size_t i = 0; i < used.count; i++) {
        hold_at_offset(ids, used.ids[i], offset);
    }
    rvf_list_free(&used);
}

/* Notes the offsets of an entity and its descendants from each prefab above them. */
static void add_offsets_of(rvf_ids *ids, ecs_entity_t entity) {
    ecs_entity_t above = ecs_get_parent(ids->world, entity);
    for (; above; above = ecs_get_parent(ids->world, above)) {
        if ((uint32_t)entity > (uint32_t)above && ecs_has_id(ids->world, above, EcsPrefab)) {
            add_offset(ids, (uint32_t)entity - (uint32_t)above);
        }
    }
    rvf_list children = rvf_list_owners(ids->world, ecs_childof(entity));
    for (size_t i = 0; i < children.count; i++) {
        add_offsets_of(ids, children.ids[i]);
    }
    rvf_list_free(&children);
}

static void on_prefab(ecs_iter_t *it) {
    for (int32_t i = 0; i < it->count; i++) {
        add_offsets_of(it->ctx, it->entities[i]);
    }
}

static void watch_prefabs(rvf_ids *ids, ecs_entity_t root, ecs_id_t also) {
    ecs_observer(ids->world, {.entity = ecs_new_w_pair(ids->world, EcsChildOf, root),
                              .query.terms = {{.id = EcsPrefab}, {.id = also}},
                              .query.flags = EcsQueryMatchPrefab | EcsQueryMatchDisabled,
                              .events = {EcsOnAdd},
                              .callback = on_prefab,
                              .ctx = ids});
}

void rvf_ids_init(rvf_ids *ids, ecs_world_t *world, ecs_entity_t root) {
    *ids = (rvf_ids){.world = world};
    ecs_map_init(&ids->slots, NULL);

    ids->alarm = ecs_component(world, {.entity = ecs_entity(world, {.name = "revenant.Alarm"}),
                                       .type = {.size = 1, .alignment = 1}});
    ecs_add_id(world, ids->alarm, ids->alarm);
    ecs_observer(world, {.entity = ecs_new_w_pair(world, EcsChildOf, root),
                         .query.terms = {{.id = ids->alarm}},
                         .events = {EcsOnSet},
                         .callback = on_alarm,
                         .ctx = ids});

    watch_prefabs(ids, root, 0);
    watch_prefabs(ids, root, ecs_childof(EcsWildcard));
    rvf_list prefabs = rvf_list_owners(world, EcsPrefab);
    for (size_t i = 0; i < prefabs.count; i++) {
        add_offsets_of(ids, prefabs.ids[i]);
    }
    rvf_list_free(&prefabs);
}

void rvf_ids_free(rvf_ids *ids) {
    ecs_map_iter_t slots = ecs_map_iter(&ids->slots);
    while (ecs_map_next(&slots)) {
        rvf_slot *slot = ecs_map_ptr(&slots);
        ecs_os_free(slot->name);
        ecs_os_free(slot);
    }
    ecs_map_fini(&ids->slots);
    rvf_list_free(&ids->prefab_offsets);
    rvf_list_free(&ids->dying);
}
