/* Copies what differs between flecs and Revenant's world.
 *
 * A value is written only if it differs, in either direction. An entity stays in a kind's `stale`
 * list until flecs has the value that the next reader needs. */
#include "sync.h"

#include "changes.h"
#include "lives.h"
#include "values.h"

/* The flecs entity that holds a kind for one of Revenant's entities, or zero. */
static ecs_entity_t subject_of(const rv_flecs *match, const rvf_kind *kind, ecs_entity_t id) {
    if (id && id == match->holder) {
        return kind->is_singleton ? kind->entity : 0;
    }
    return !kind->is_singleton && rvf_is_living(&match->ids, id) ? id : 0;
}

static rv_result read_history(rv_flecs *match, const rvf_kind *kind, ecs_entity_t id,
                              rvf_parcel *parcel) {
    const rvf_type *type = &kind->type;
    void *room = rvf_parcel_room(parcel, type);
    rv_result result = rv_world_get(match->history, id, type->handle, room, type->value_size);
    return rvf_note(&match->error, rvf_parcel_filled(parcel, type, result));
}

static rv_result read_view(rv_flecs *match, const rvf_kind *kind, ecs_entity_t id,
                           rvf_parcel *parcel) {
    const rvf_type *type = &kind->type;
    void *room = rvf_parcel_room(parcel, type);
    rv_result result = rv_view_get(match->owner, id, type->handle, room, type->value_size);
    return rvf_note(&match->error, rvf_parcel_filled(parcel, type, result));
}

/* Gives whether the value is no longer stale. */
static bool load_one(rv_flecs *match, const rvf_kind *kind, ecs_entity_t id, rvf_parcel *parcel) {
    ecs_entity_t subject = subject_of(match, kind, id);
    if (!subject) {
        return true;
    }
    const rvf_slot *slot = rvf_slot_of(&match->ids, id);
    bool is_smoothed = false;
    rv_result result;
    if (rvf_may_write(match, slot)) {
        result = read_history(match, kind, id, parcel);
    } else if (match->step) {
        /* The view cannot be read during an update. */
        return false;
    } else if (slot && slot->is_simulated && rv_owner_is_predicted(match->owner, id) == RV_OK) {
        /* Only what glides is drawn between two frames, so nothing else goes back and forth. */
        result = read_history(match, kind, id, parcel);
        is_smoothed = result == RV_OK && kind->type.glides;
        if (is_smoothed && read_view(match, kind, id, parcel) != RV_OK) {
            result = read_history(match, kind, id, parcel);
        }
    } else if (!kind->is_sent) {
        return true;
    } else {
        result = read_view(match, kind, id, parcel);
    }
    if (result < 0) {
        return true;
    }
    return rvf_load(match, kind, subject, result == RV_OK ? &parcel->bytes : NULL) && !is_smoothed;
}

static void load_kind(rv_flecs *match, rvf_kind *kind) {
    rvf_parcel parcel = {0};
    rvf_list stale = rvf_list_take(&kind->stale);
    for (size_t i = 0; i < stale.count; i++) {
        if (!load_one(match, kind, stale.ids[i], &parcel)) {
            rvf_list_add(&kind->stale, stale.ids[i]);
        }
    }
    rvf_list_free(&stale);
    rvf_bytes_free(&parcel.bytes);
}

/* A name or a link may have waited for one that has since given way. */
static void load_waiting(rv_flecs *match) {
    for (size_t i = 0; i < match->kinds.component_count; i++) {
        if (match->kinds.all[i]->storage != &rvf_component_storage) {
            load_kind(match, match->kinds.all[i]);
        }
    }
}

void rvf_load_stale(rv_flecs *match) {
    for (size_t i = 0; i < match->kinds.component_count; i++) {
        load_kind(match, match->kinds.all[i]);
    }
    load_waiting(match);
    rvf_tag_arrivals(match);
}

void rvf_add_stale(rv_flecs *match, rvf_kind *kind, rv_result result, rv_entities *list) {
    if (rvf_note(&match->error, rvf_library(result)) == RV_OK) {
        for (size_t i = 0; i < list->count; i++) {
            rvf_list_add(&kind->stale, list->ids[i]);
        }
        rv_entities_free(list);
    }
}

static void take_stale(rv_flecs *match, rvf_kind *kind) {
    rv_entities list = {0};
    rv_result result = rv_world_take_stale(match->history, kind->type.handle, &list);
    rvf_add_stale(match, kind, result, &list);
}

/* A player's entity that is no longer predicted is an Echo now, or dead, or unborn. */
static void stop_simulating(rv_flecs *match, rvf_slot *slot, bool is_alive) {
    if (slot->life == RVF_LIVING && !slot->is_simulated) {
        return;
    }
    rvf_list_add(&match->lives.unsure, slot->id);
    if (is_alive && slot->life == RVF_LIVING) {
        rvf_arrive(match, slot->id, false);
    } else if (!is_alive) {
        rvf_vanish(match, slot);
        /* The replay may spawn it again, and must then find it empty. */
        for (size_t i = 0; i < match->kinds.component_count; i++) {
            rvf_load(match, match->kinds.all[match->kinds.component_count - 1 - i], slot->id, NULL);
        }
    }
}

static void pull_life(rv_flecs *match, uint32_t index, rvf_list *dead) {
    rv_entity id = 0;
    rv_world_entity_at(match->history, index, &id);
    rvf_slot *slot = rvf_slot_at(&match->ids, index);
    if (id && rv_world_is_simulated(match->history, id) == RV_OK) {
        if (!match->kinds.has_singletons ||
            rv_world_has(match->history, id, match->kinds.singletons.handle) != RV_OK) {
            rvf_arrive(match, id, true);
        } else if (match->authority) {
            match->holder = id;
            rvf_mark_stale(match, id);
        }
    } else if (slot && slot->life != RVF_VACANT && match->authority) {
        rvf_list_add(dead, slot->id);
    } else if (slot && slot->life != RVF_VACANT) {
        stop_simulating(match, slot, id == slot->id);
    }
}

void rvf_pull(rv_flecs *match) {
    rvf_list dead = {0};
    rv_entities indexes = {0};
    rvf_note(&match->error, rvf_library(rv_world_take_stale_lives(match->history, &indexes)));
    for (size_t i = 0; i < indexes.count; i++) {
        /* The others are Constructs. */
        if (rvf_is_match_id(indexes.ids[i])) {
            pull_life(match, (uint32_t)indexes.ids[i], &dead);
        }
    }
    rv_entities_free(&indexes);

    for (size_t i = 0; i < match->kinds.component_count; i++) {
        take_stale(match, match->kinds.all[i]);
    }
    rvf_load_stale(match);

    /* The dead go last, when the living have let go of them. */
    for (size_t i = 0; i < dead.count; i++) {
        rvf_release(match, rvf_slot_at(&match->ids, dead.ids[i]));
    }
    if (dead.count > 0) {
        load_waiting(match);
    }
    rvf_list_free(&dead);
}

/* Room for the two sides of a comparison. */
typedef struct comparison {
    rvf_parcel held;
    rvf_parcel packed;
} comparison;

static rv_result store_one(rv_flecs *match, const rvf_kind *kind, ecs_entity_t id,
                           ecs_entity_t subject, comparison *room) {
    const rvf_type *type = &kind->type;
    const rvf_bytes *held =
        read_history(match, kind, id, &room->held) == RV_OK ? &room->held.bytes : NULL;
    rvf_bytes *packed = &room->packed.bytes;
    packed->size = 0;
    rv_result result = kind->storage->pack(match, kind, subject, held, packed);
    if (result == RV_ABSENT && held) {
        return rvf_library(rv_world_remove(match->history, id, type->handle));
    }
    if (result != RV_OK || (held && rvf_bytes_equal(held, packed->data, packed->size))) {
        return result;
    }
    const void *value = rvf_parcel_value(&room->packed, type);
    result = rv_world_set(match->history, id, type->handle, value, type->value_size);
    /* The game has despawned it through Revenant's world, and the next pull tells flecs. */
    return result == RV_ERROR_NO_ENTITY ? RV_ABSENT : rvf_library(result);
}

static void push_kind(rv_flecs *match, rvf_kind *kind, comparison *room) {
    bool simulates = match->authority || match->step;
    rvf_changes_gather(match, kind);
    if (kind->touched.count > 0 && simulates && (!match->step || match->is_history_lent)) {
        /* What the game has written straight to Revenant's world must not be overwritten. */
        size_t waiting = kind->stale.count;
        take_stale(match, kind);
        if (kind->stale.count > waiting) {
            load_kind(match, kind);
        }
    }
    rvf_list touched = rvf_list_take(&kind->touched);
    for (size_t i = 0; i < touched.count; i++) {
        ecs_entity_t id = touched.ids[i];
        ecs_entity_t subject = subject_of(match, kind, id);
        if (subject && rvf_may_write(match, rvf_slot_of(&match->ids, id))) {
            rv_result result = store_one(match, kind, id, subject, room);
            if (result < 0) {
                const char *name = ecs_get_name(match->world, kind->entity);
                rvf_note(&match->error, rvf_within(result, "type", name));
            }
        } else if (subject) {
            rvf_list_add(&kind->stale, id);
        }
    }
    if (simulates && touched.count > 0) {
        rv_world_forget_stale(match->history, kind->type.handle);
    }
    rvf_list_free(&touched);
}

void rvf_push(rv_flecs *match) {
    rvf_settle(match);
    comparison room = {0};
    for (size_t i = 0; i < match->kinds.component_count; i++) {
        push_kind(match, match->kinds.all[i], &room);
    }
    rvf_bytes_free(&room.held.bytes);
    rvf_bytes_free(&room.packed.bytes);

    /* Despawns go last, so that a child who has left its parent does not die with it. */
    rvf_list despawned = rvf_list_take(&match->lives.despawned);
    for (size_t i = 0; i < despawned.count; i++) {
        rv_result result = rv_world_despawn(match->history, despawned.ids[i]);
        rvf_note(&match->error, rvf_library(result));
    }
    rvf_list_free(&despawned);
}
