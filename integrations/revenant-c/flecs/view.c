/* Puts a player's view into flecs. Afterwards an entity is enabled exactly if it is to be drawn. */
#include "view.h"

#include "changes.h"
#include "lives.h"
#include "sync.h"

static void show(rv_flecs *match, ecs_entity_t id, bool is_predicted) {
    char nothing;
    if (match->kinds.has_singletons &&
        rv_view_get(match->owner, id, match->kinds.singletons.handle, &nothing, 0) == RV_OK) {
        match->holder = id;
        rvf_mark_stale(match, id);
    } else if (!rvf_arrive(match, id, is_predicted) && rvf_is_match_id(id)) {
        rvf_list_add(&match->lives.unsure, id);
    }
}

static void review(rv_flecs *match, ecs_entity_t id) {
    bool is_predicted = rv_owner_is_predicted(match->owner, id) == RV_OK &&
                        rv_world_is_alive(match->history, id) == RV_OK;
    rvf_slot *slot = rvf_slot_at(&match->ids, id);
    if (is_predicted || rv_view_contains(match->owner, id) == RV_OK) {
        show(match, id, is_predicted);
    } else if (id == match->holder) {
        match->holder = 0;
    } else if (slot && slot->id == id && !slot->is_reported) {
        rvf_release(match, slot);
    } else if (slot && slot->id == id && slot->life == RVF_LIVING) {
        rvf_vanish(match, slot);
    }
}

static void review_unsure(rv_flecs *match) {
    rvf_list unsure = rvf_list_take(&match->lives.unsure);
    for (size_t i = 0; i < unsure.count; i++) {
        review(match, unsure.ids[i]);
    }
    rvf_list_free(&unsure);
}

void rvf_view_repair(rv_flecs *match) {
    if (match->lives.unsure.count > 0) {
        review_unsure(match);
        rvf_load_stale(match);
    }
}

static void apply_change(rv_flecs *match, const rv_change *change) {
    rvf_slot *slot = rvf_slot_at(&match->ids, change->entity);
    if (slot && slot->id == change->entity && change->kind == RV_RELEASED) {
        /* An entity vanishes before it is deleted, even if both happen in one update. */
        review(match, change->entity);
        slot->is_reported = false;
    }
    review(match, change->entity);
    slot = rvf_slot_of(&match->ids, change->entity);
    if (slot && change->kind != RV_RELEASED) {
        slot->is_reported = true;
    }
}

void rvf_view_draw(rv_flecs *match) {
    rv_change change = {.size = sizeof change};
    for (size_t i = 0; rv_view_change(match->owner, i, &change) == RV_OK; i++) {
        if (!change.is_construct) {
            apply_change(match, &change);
        }
    }
    review_unsure(match);

    for (size_t i = 0; i < match->kinds.component_count; i++) {
        rvf_kind *kind = match->kinds.all[i];
        rv_entities due = {0};
        rvf_add_stale(match, kind, rv_view_due(match->owner, kind->type.handle, &due), &due);
    }
    rvf_load_stale(match);
    for (size_t i = 0; i < match->kinds.component_count; i++) {
        rvf_changes_forget(match->kinds.all[i]);
    }
}
