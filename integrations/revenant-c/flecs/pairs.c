/* All pairs of one relationship, as one list of {target, path, value}.
 *
 * A networked target goes by id, and any other by path. A pair whose target has neither is local,
 * and is left alone. A pair that flecs cannot take now waits until it can. */
#include "hierarchy.h"
#include "prefabs.h"
#include "values.h"

#include <stdlib.h>
#include <string.h>

/* Each pair is a column of a table, of which flecs can have only so many. */
enum { PAIRS_MAX = 256 };

/* One element of a packed list, which it points into. */
typedef struct entry {
    const uint8_t *start;
    ecs_entity_t target;
    const uint8_t *path;
    size_t path_length;
    const uint8_t *value;
    const uint8_t *end;
} entry;

static entry read_entry(const rvf_kind *kind, const uint8_t **packed) {
    entry read = {.start = *packed};
    memcpy(&read.target, *packed, sizeof read.target);
    *packed += sizeof read.target;
    read.path_length = rvf_unpack_count(packed);
    read.path = *packed;
    *packed += read.path_length;
    read.value = *packed;
    rvf_skip(&kind->type.shape, packed);
    read.end = *packed;
    return read;
}

static int compare_entries(const void *left, const void *right) {
    const entry *a = left;
    const entry *b = right;
    if ((uint32_t)a->target != (uint32_t)b->target) {
        return (uint32_t)a->target < (uint32_t)b->target ? -1 : 1;
    }
    size_t shared = a->path_length < b->path_length ? a->path_length : b->path_length;
    int order = memcmp(a->path, b->path, shared);
    return order ? order : (a->path_length > b->path_length) - (a->path_length < b->path_length);
}

static rvf_list own_targets(const ecs_world_t *world, ecs_entity_t entity,
                            ecs_entity_t relationship) {
    rvf_list targets = {0};
    ecs_entity_t target;
    for (int32_t i = 0; (target = ecs_get_target(world, entity, relationship, i)); i++) {
        if (ecs_owns_pair(world, entity, relationship, target)) {
            rvf_list_add(&targets, target);
        }
    }
    return targets;
}

/* The entity that an entry names here, or zero. */
static ecs_entity_t resolve(const rv_flecs *match, const entry *pair) {
    if (pair->target) {
        return rvf_is_living(&match->ids, pair->target) ? pair->target : 0;
    }
    ecs_entity_t found = rvf_follow_path(match->world, pair->path, pair->path_length);
    return rvf_slot_of(&match->ids, found) ? 0 : found;
}

/* Appends the target and the path of a pair, unless it is a local one. */
static bool pack_target(const rv_flecs *match, const rvf_kind *kind, ecs_entity_t target,
                        rvf_bytes *out) {
    ecs_entity_t id = rvf_slot_of(&match->ids, target) ? target : 0;
    if (kind->entity == EcsIsA && (id || !ecs_has_id(match->world, target, EcsPrefab))) {
        return false;
    }
    rvf_bytes path = {0};
    bool is_sent = id || (rvf_path_of(match->world, target, &path) &&
                          rvf_follow_path(match->world, path.data, path.size) == target);
    if (is_sent) {
        rvf_bytes_add(out, &id, sizeof id);
        rvf_pack_text((const char *)path.data, path.size, out);
    }
    rvf_bytes_free(&path);
    return is_sent;
}

static void pack_sorted(const rvf_kind *kind, const uint8_t *packed, uint32_t count,
                        rvf_bytes *out) {
    entry *entries = ecs_os_calloc_n(entry, (ecs_size_t)count);
    for (uint32_t i = 0; i < count; i++) {
        entries[i] = read_entry(kind, &packed);
    }
    qsort(entries, count, sizeof *entries, compare_entries);
    rvf_bytes_add(out, &count, sizeof count);
    for (uint32_t i = 0; i < count; i++) {
        rvf_bytes_add(out, entries[i].start, (size_t)(entries[i].end - entries[i].start));
    }
    ecs_os_free(entries);
}

/* Appends the pairs that wait for a target. A player's step has not removed those. */
static uint32_t pack_waiting(const rv_flecs *match, const rvf_kind *kind, const uint8_t *held,
                             rvf_bytes *out) {
    uint32_t waiting = 0;
    for (uint32_t left = rvf_unpack_count(&held); left > 0; left--) {
        entry pair = read_entry(kind, &held);
        bool is_known = rvf_slot_of(&match->ids, pair.target) || resolve(match, &pair) ||
                        rvf_list_has(&match->lives.despawned, pair.target);
        if (!is_known) {
            rvf_bytes_add(out, pair.start, (size_t)(pair.end - pair.start));
            waiting++;
        }
    }
    return waiting;
}

static rv_result pack_pairs(rv_flecs *match, const rvf_kind *kind, ecs_entity_t entity,
                            const rvf_bytes *held, rvf_bytes *out) {
    rvf_list targets = own_targets(match->world, entity, kind->entity);
    rvf_bytes unsorted = {0};
    uint32_t count = 0;
    rv_result result = RV_OK;
    for (size_t i = 0; i < targets.count && result == RV_OK; i++) {
        if (!pack_target(match, kind, targets.ids[i], &unsorted)) {
            continue;
        }
        count++;
        if (kind->type.shape.size > 0) {
            ecs_id_t pair = ecs_pair(kind->entity, targets.ids[i]);
            const void *value = ecs_get_id(match->world, entity, pair);
            result = rvf_pack(&match->ids, &kind->type.shape, value, &unsorted);
        }
    }
    bool is_replaced = count > 0 && ecs_has_id(match->world, kind->entity, EcsExclusive);
    if (match->owner && held && !is_replaced) {
        count += pack_waiting(match, kind, held->data, &unsorted);
    }
    if (result == RV_OK && count > PAIRS_MAX) {
        result = rvf_fail(RV_ERROR_VALUE, "an entity has over %d pairs of it", PAIRS_MAX);
    }
    if (result == RV_OK && count > 0) {
        pack_sorted(kind, unsorted.data, count, out);
    }
    rvf_bytes_free(&unsorted);
    rvf_list_free(&targets);
    return result == RV_OK && count == 0 ? RV_ABSENT : result;
}

/* Whether flecs takes a new pair, where it would otherwise assert. */
static bool is_allowed(const ecs_world_t *world, ecs_entity_t entity, ecs_entity_t relationship,
                       ecs_entity_t target) {
    if (ecs_has_id(world, target, EcsRelationship) && !ecs_has_id(world, relationship, EcsTrait)) {
        return false;
    }
    ecs_entity_t one_of = ecs_has_id(world, relationship, EcsOneOf)
                              ? relationship
                              : ecs_get_target(world, relationship, EcsOneOf, 0);
    if (one_of && !ecs_has_pair(world, target, EcsChildOf, one_of)) {
        return false;
    }
    if (relationship == EcsIsA &&
        (!ecs_has_id(world, target, EcsPrefab) || ecs_has_id(world, target, EcsFinal))) {
        return false;
    }
    /* The pair of a tag has the type of its target, which must be constructed. */
    const ecs_type_info_t *info = ecs_get_type_info(world, ecs_pair(relationship, target));
    if (info && (info->hooks.flags & ECS_TYPE_HOOK_CTOR_ILLEGAL)) {
        return false;
    }
    return !ecs_has_id(world, relationship, EcsAcyclic) ||
           rvf_may_link(world, relationship, entity, target);
}

static void remove_others(rv_flecs *match, const rvf_kind *kind, ecs_entity_t entity,
                          const rvf_list *wanted) {
    rvf_list present = own_targets(match->world, entity, kind->entity);
    rvf_bytes ignored = {0};
    for (size_t i = 0; i < present.count && ecs_is_alive(match->world, entity); i++) {
        ecs_entity_t target = present.ids[i];
        if (rvf_list_has(wanted, target) || !ecs_is_alive(match->world, target) ||
            !pack_target(match, kind, target, &ignored)) {
            continue;
        }
        if (kind->entity == EcsIsA) {
            rvf_remove_prefab(match, entity, target);
        } else {
            ecs_remove_pair(match->world, entity, kind->entity, target);
        }
    }
    rvf_bytes_free(&ignored);
    rvf_list_free(&present);
}

static bool load_pair(rv_flecs *match, const rvf_kind *kind, ecs_entity_t entity,
                      ecs_entity_t target, const entry *pair) {
    ecs_world_t *world = match->world;
    if (!target || !ecs_is_alive(world, target)) {
        /* With neither id nor path, the target is dead or hidden, and no wait would bring it. */
        return !pair->target && pair->path_length == 0;
    }
    ecs_id_t id = ecs_pair(kind->entity, target);
    if (!ecs_owns_id(world, entity, id)) {
        if (!is_allowed(world, entity, kind->entity, target)) {
            return false;
        }
        if (kind->entity == EcsIsA) {
            rvf_make_room_for_prefab(match, entity, target);
        }
    }
    size_t size = (size_t)(pair->end - pair->value);
    rvf_write_value(match, &kind->type.shape, entity, id, pair->value, size);
    return true;
}

static bool load_pairs(rv_flecs *match, const rvf_kind *kind, ecs_entity_t entity,
                       const rvf_bytes *value) {
    const uint8_t *first = value ? value->data : NULL;
    uint32_t count = first ? rvf_unpack_count(&first) : 0;
    if (count > PAIRS_MAX) {
        count = PAIRS_MAX;
    }
    rvf_list wanted = {0};
    const uint8_t *packed = first;
    for (uint32_t i = 0; i < count; i++) {
        entry pair = read_entry(kind, &packed);
        rvf_list_add(&wanted, resolve(match, &pair));
    }
    remove_others(match, kind, entity, &wanted);

    bool is_done = true;
    packed = first;
    for (uint32_t i = 0; i < count && ecs_is_alive(match->world, entity); i++) {
        entry pair = read_entry(kind, &packed);
        is_done &= load_pair(match, kind, entity, wanted.ids[i], &pair);
    }
    rvf_list_free(&wanted);
    return is_done;
}

const rvf_storage rvf_pair_storage = {pack_pairs, load_pairs};
