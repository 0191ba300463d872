/* Runs a flecs pipeline as one frame. The lent world and step are in the match only meanwhile. */
#include "step.h"

#include "prefabs.h"
#include "sync.h"
#include "values.h"

static int compare_systems(ecs_entity_t a, const void *left, ecs_entity_t b, const void *right) {
    (void)left;
    (void)right;
    return ((uint32_t)a > (uint32_t)b) - ((uint32_t)a < (uint32_t)b);
}

static ecs_entity_t pipeline_of(rv_flecs *match, ecs_entity_t kind) {
    ecs_term_t in_enabled_module = {
        .id = EcsDisabled, .src.id = EcsUp, .trav = EcsChildOf, .oper = EcsNot};
    return ecs_pipeline(match->world,
                        {.entity = ecs_new_w_pair(match->world, EcsChildOf, match->root),
                         .query.terms = {{.id = EcsSystem}, {.id = kind}, in_enabled_module},
                         .query.order_by_callback = compare_systems});
}

void rvf_step_init(rv_flecs *match) {
    if (!match->desc.pipeline) {
        match->desc.pipeline = pipeline_of(match, match->module.on_step);
    }
    if (!match->desc.authority_pipeline && match->authority) {
        match->desc.authority_pipeline = pipeline_of(match, match->module.on_authority_step);
    }
    match->controlled = ecs_query(
        match->world, {.entity = ecs_new_w_pair(match->world, EcsChildOf, match->root),
                       .terms = {{.id = match->module.controlled_by, .inout = EcsIn},
                                 {.id = match->module.simulated}},
                       .flags = EcsQueryMatchDisabled});
}

void rvf_set_frame(rv_flecs *match, rv_flecs_frame frame) {
    ecs_set_id(match->world, match->module.frame, match->module.frame, sizeof frame, &frame);
}

/* The owner whose input an entity gets, or null. */
static const rv_owner_id *controller_of(const rv_flecs *match, ecs_entity_t entity) {
    if (!rvf_is_living(&match->ids, entity) || !rvf_slot_of(&match->ids, entity)->is_simulated) {
        return NULL;
    }
    return ecs_get_id(match->world, entity, match->module.controlled_by);
}

/* Gives each simulated entity with a controller that player's input, and takes it from the rest. */
static void hand_out_inputs(rv_flecs *match, const rvf_kind *input) {
    rvf_list found = rvf_list_owners(match->world, input->id);
    ecs_iter_t it = ecs_query_iter(match->world, match->controlled);
    while (ecs_query_next(&it)) {
        for (int32_t i = 0; i < it.count; i++) {
            rvf_list_add(&found, it.entities[i]);
        }
    }
    rvf_list entities = rvf_list_take(&found);

    const rvf_type *type = &input->type;
    rvf_parcel parcel = {0};
    for (size_t i = 0; i < entities.count; i++) {
        ecs_entity_t entity = entities.ids[i];
        const rv_owner_id *owner = controller_of(match, entity);
        if (owner) {
            void *room = rvf_parcel_room(&parcel, type);
            rv_result result = rv_step_input(match->step, *owner, room, type->value_size);
            if (rvf_note(&match->error, rvf_parcel_filled(&parcel, type, result)) == RV_OK) {
                rvf_write_value(match, &type->shape, entity, input->id, parcel.bytes.data,
                                parcel.bytes.size);
            }
        } else if (rvf_slot_of(&match->ids, entity) && ecs_is_alive(match->world, entity)) {
            ecs_remove_id(match->world, entity, input->id);
        }
    }
    rvf_bytes_free(&parcel.bytes);
    rvf_list_free(&entities);
}

static void begin_frame(rv_flecs *match, const rv_step_info *info) {
    bool is_replay = info->frame < match->next_new_frame;
    if (is_replay) {
        match->has_replayed = true;
    } else {
        match->next_new_frame = info->frame + 1;
    }
    rvf_set_frame(match, (rv_flecs_frame){.match = match,
                                          .number = info->frame,
                                          .seconds = info->seconds,
                                          .is_authority = info->is_authority,
                                          .is_replay = is_replay});
    rvf_pull(match);
    rvf_prefabs_begin_frame(match, info->frame);
    if (match->kinds.input) {
        hand_out_inputs(match, match->kinds.input);
    }
}

/* flecs leaves out a system until it first matches a table, and then adds it in mid-run, after an
 * extra merge. That frame would differ from its replay. */
static void activate_systems(rv_flecs *match, ecs_entity_t pipeline) {
    ecs_iter_t it = ecs_query_iter(match->world, ecs_query_get(match->world, pipeline));
    rvf_list inactive = {0};
    while (ecs_query_next(&it)) {
        bool is_inactive = ecs_table_has_id(match->world, it.table, EcsEmpty);
        for (int32_t i = 0; is_inactive && i < it.count; i++) {
            rvf_list_add(&inactive, it.entities[i]);
        }
    }
    for (size_t i = 0; i < inactive.count; i++) {
        ecs_remove_id(match->world, inactive.ids[i], EcsEmpty);
    }
    rvf_list_free(&inactive);
}

static void run(rv_flecs *match, rv_world *world, rv_step *step, bool is_authority_step) {
    rv_step_info info = {.size = sizeof info};
    if (rvf_note(&match->error, rvf_library(rv_step_get_info(step, &info))) != RV_OK) {
        return;
    }
    rv_world *outside = match->history;
    match->history = world;
    match->step = step;
    if (!is_authority_step) {
        begin_frame(match, &info);
    } else if (match->is_history_lent) {
        rvf_pull(match);
    }
    ecs_entity_t pipeline =
        is_authority_step ? match->desc.authority_pipeline : match->desc.pipeline;
    activate_systems(match, pipeline);
    match->is_running_systems = true;
    ecs_run_pipeline(match->world, pipeline, (ecs_ftime_t)info.seconds);
    match->is_running_systems = false;
    rvf_push(match);
    match->step = NULL;
    match->history = outside;
}

void rvf_step(rv_world *world, rv_step *step, void *user) {
    run(user, world, step, false);
}

void rvf_authority_step(rv_world *world, rv_step *step, void *user) {
    run(user, world, step, true);
}
