/* The game's own spawns and despawns. Systems may be iterating, so each changes flecs only through
 * the caller's stage, and leaves the rest to the next rvf_settle. */
#include "hierarchy.h"
#include "lives.h"

/* Gives a new entity for `id`, or the vanished one that an earlier run of the frame spawned. */
static rvf_slot *begin_life(rv_flecs *match, ecs_world_t *stage, ecs_entity_t id) {
    rvf_slot *slot = rvf_slot_at(&match->ids, id);
    if (slot && slot->id == id && slot->life == RVF_VANISHED && ecs_is_alive(stage, id)) {
        slot->life = RVF_LIVING;
        if (ecs_owns_id(stage, id, match->module.vanished)) {
            ecs_remove_id(stage, id, EcsDisabled);
        }
        return slot;
    }
    /* Nothing can be deleted or moved here, since systems may be iterating. */
    if (!rvf_is_match_id(id) || (slot && slot->life != RVF_VACANT) ||
        rvf_ids_squatter(&match->ids, id)) {
        return NULL;
    }
    /* A replay on the server may give an id to a different birth. */
    if (slot && (slot->id != id || match->authority)) {
        rvf_drop_keepsake(match, slot);
    }
    return rvf_ids_occupy(&match->ids, id);
}

static rv_result draw_id(rv_flecs *match, rv_owner_id owner, uint16_t kind, rv_entity *id) {
    if (match->step) {
        return rvf_library(rv_step_spawn_empty(match->step, owner, kind, id));
    }
    return match->owner ? RV_ABSENT : rvf_library(rv_world_spawn(match->history, NULL, 0, id));
}

static uint16_t spawn_kind_of(const rv_flecs *match, const ecs_id_t *ids, size_t count) {
    uint16_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        const rvf_kind *kind = rvf_component_kind(&match->kinds, ids[i]);
        for (size_t earlier = 0; kind && earlier < i; earlier++) {
            if (rvf_component_kind(&match->kinds, ids[earlier]) == kind) {
                kind = NULL;
            }
        }
        sum = (uint16_t)(sum + (kind ? kind->type.spawn_kind : 0));
    }
    return sum;
}

rv_result rv_flecs_spawn(rv_flecs *match, ecs_world_t *stage, rv_owner_id owner,
                         const ecs_id_t *ids, size_t count, ecs_entity_t *made) {
    if (!match || !stage || !made || (count > 0 && !ids)) {
        return rvf_fail(RV_ERROR_NULL, "a spawn needs a match, a world and room for its id");
    }
    *made = 0;
    if (ecs_world_get_flags(match->world) & EcsWorldMultiThreaded) {
        return rvf_fail(RV_ERROR_REFUSED, "a multi-threaded system cannot spawn");
    }
    rvf_slot *slot = NULL;
    while (!slot) {
        rv_entity id = 0;
        rv_result result = draw_id(match, owner, spawn_kind_of(match, ids, count), &id);
        if (result != RV_OK) {
            return rvf_note(&match->error, result);
        }
        slot = begin_life(match, stage, id);
        if (!slot) {
            /* The server passes over an index that is taken. A player must keep to its ids. */
            rv_world_despawn(match->history, id);
            if (match->owner) {
                return RV_ABSENT;
            }
        }
    }
    slot->is_simulated = true;
    slot->is_newborn = true;
    *made = slot->id;
    rvf_list_add(&match->lives.born, slot->id);
    ecs_add_id(stage, slot->id, match->module.simulated);
    ecs_add_id(stage, slot->id, match->module.networked);
    return RV_OK;
}

rv_result rv_flecs_despawn(rv_flecs *match, ecs_world_t *stage, ecs_entity_t entity) {
    if (!match || !stage) {
        return rvf_fail(RV_ERROR_NULL, "a despawn needs a match and a world");
    }
    if (!rvf_is_living(&match->ids, entity) ||
        !rvf_may_write(match, rvf_slot_of(&match->ids, entity))) {
        return RV_ABSENT;
    }
    if (match->authority) {
        ecs_delete(stage, entity);
    } else {
        /* Later systems of the frame must not see it, as on the server. */
        rvf_list_add(&match->lives.lost, entity);
        rvf_put_name_aside(match, stage, rvf_slot_of(&match->ids, entity));
        ecs_add_id(stage, entity, match->module.vanished);
        ecs_add_id(stage, entity, EcsDisabled);
    }
    return RV_OK;
}
