/* Makes, updates and frees a match. An update leaves flecs ready for the game's own systems. */
#include "match.h"

#include "changes.h"
#include "lives.h"
#include "prefabs.h"
#include "step.h"
#include "sync.h"
#include "view.h"

static void on_ending(ecs_iter_t *it);

static bool is_idle(const ecs_world_t *world) {
    return !ecs_is_deferred(world) && !ecs_stage_is_readonly(world);
}

static rv_result check_idle(const ecs_world_t *world) {
    if (!is_idle(world)) {
        return rvf_fail(RV_ERROR_BUSY, "call this outside any system, observer or `defer`");
    }
    return RV_OK;
}

static rv_result check_pipeline(const ecs_world_t *world, ecs_entity_t pipeline) {
    if (pipeline && !(ecs_is_alive(world, pipeline) && ecs_has(world, pipeline, EcsPipeline))) {
        return rvf_fail(RV_ERROR_ARGUMENT, "the entity chosen for the step is no pipeline");
    }
    return RV_OK;
}

static bool admit(rv_owner_id owner, const uint8_t *token, size_t token_size, void *user) {
    const rv_flecs *match = user;
    return match->desc.admit(owner, token, token_size, match->desc.user);
}

/* A component that ends the match to which it is set. It outlives the match, as its hook must. */
static ecs_entity_t ending_component(ecs_world_t *world) {
    ecs_entity_t entity = ecs_entity(world, {.name = "revenant.Ending"});
    if (!ecs_has(world, entity, EcsComponent)) {
        ecs_component(world, {.entity = entity,
                              .type = {.size = sizeof(rv_flecs *),
                                       .alignment = _Alignof(rv_flecs *)}});
        ecs_set_hooks_id(world, entity, &(ecs_type_hooks_t){.on_set = on_ending});
        ecs_add_id(world, entity, entity);
    }
    return entity;
}

/* Makes a match that has neither side yet. */
static rv_result begin(ecs_world_t *world, const rv_flecs_desc *desc, rv_flecs **made) {
    if (!world || !made) {
        return rvf_fail(RV_ERROR_NULL, "a match needs a world, and room for its handle");
    }
    *made = NULL;
    rv_flecs_desc chosen = desc ? *desc : (rv_flecs_desc){0};
    RVF_TRY(check_idle(world));
    RVF_TRY(check_pipeline(world, chosen.pipeline));
    RVF_TRY(check_pipeline(world, chosen.authority_pipeline));
    rv_flecs_ids module = rv_flecs_import(world);
    const rv_flecs_frame *frame = ecs_get_id(world, module.frame, module.frame);
    if (frame->match) {
        return rvf_fail(RV_ERROR_REFUSED, "the world has a match already; free that one first");
    }
    rv_flecs *match = ecs_os_calloc_t(rv_flecs);
    *match = (rv_flecs){.world = world, .module = module, .desc = chosen, .root = ecs_new(world)};
    ecs_entity_t scope = ecs_set_scope(world, 0);
    rvf_ids_init(&match->ids, world, match->root);
    match->ending = ending_component(world);
    ecs_set_scope(world, scope);
    rvf_set_frame(match, (rv_flecs_frame){.match = match});
    *made = match;
    return RV_OK;
}

static rv_result make_game(rv_flecs *match, rv_game **game) {
    rv_game_desc rules = {.size = sizeof rules,
                          .step = rvf_step,
                          .authority_step = rvf_authority_step,
                          .admit = match->desc.admit ? admit : NULL,
                          .user = match};
    RVF_TRY(rvf_library(rv_game_new(&rules, game)));
    RVF_TRY(rvf_kinds_gather(match, *game));
    if (match->desc.add_types) {
        RVF_TRY(rvf_library(match->desc.add_types(*game, match->desc.user)));
    }
    return RV_OK;
}

static void watch_world(rv_flecs *match) {
    rvf_lives_init(match);
    rvf_prefabs_init(match);
    rvf_step_init(match);
    rvf_changes_watch_tags(match);
    for (size_t i = 0; i < match->kinds.component_count; i++) {
        rvf_changes_watch(match, match->kinds.all[i]);
    }
}

/* Spawns the holder with the singletons that are set by now, unless a save has brought one. */
static rv_result hold_singletons(rv_flecs *match) {
    if (match->kinds.has_singletons && !match->holder) {
        rv_value tag = {.of = match->kinds.singletons.handle, .data = "", .data_size = 0};
        RVF_TRY(rvf_library(rv_world_spawn(match->history, &tag, 1, &match->holder)));
        for (size_t i = 0; i < match->kinds.component_count; i++) {
            rvf_list_add(&match->kinds.all[i]->touched, match->holder);
        }
        rvf_push(match);
    }
    return rvf_take_error(&match->error);
}

static rv_result start_authority(rv_flecs *match, rv_authority_settings settings, rv_game **game) {
    RVF_TRY(make_game(match, game));
    if (match->desc.grid_position) {
        settings.grid_position = rv_flecs_type(match, match->desc.grid_position);
        if (!settings.grid_position) {
            return rvf_fail(RV_ERROR_UNREGISTERED, "`grid_position` must be tagged `Replicated`");
        }
    }
    if (match->desc.save) {
        RVF_TRY(rvf_library(
            rv_authority_resume(*game, &settings, match->desc.save, &match->authority)));
    } else {
        RVF_TRY(rvf_library(rv_authority_new(*game, &settings, &match->authority)));
    }
    RVF_TRY(rvf_library(rv_authority_world(match->authority, &match->history)));
    match->hides_by_default = settings.hidden_by_default;
    watch_world(match);
    rvf_pull(match);
    return hold_singletons(match);
}

static rv_result start_owner(rv_flecs *match, rv_owner_settings settings, rv_game **game) {
    RVF_TRY(make_game(match, game));
    RVF_TRY(rvf_library(rv_owner_new(*game, &settings, &match->owner)));
    RVF_TRY(rvf_library(rv_owner_world(match->owner, &match->history)));
    watch_world(match);
    return RV_OK;
}

/* Frees the game, and the match too if it has not started. */
static rv_result end_start(rv_result result, rv_game *game, rv_flecs **made) {
    if (game) {
        rv_game_free(game);
    }
    if (result < 0) {
        rv_flecs_free(*made);
        *made = NULL;
    }
    return result;
}

rv_result rv_flecs_new_authority(ecs_world_t *world, const rv_flecs_desc *desc,
                                 const rv_authority_settings *settings, rv_flecs **made) {
    RVF_TRY(begin(world, desc, made));
    rv_authority_settings chosen = settings ? *settings : (rv_authority_settings){0};
    chosen.size = sizeof chosen;
    rv_game *game = NULL;
    rv_result result = start_authority(*made, chosen, &game);
    return end_start(result, game, made);
}

rv_result rv_flecs_new_owner(ecs_world_t *world, const rv_flecs_desc *desc,
                             const rv_owner_settings *settings, rv_flecs **made) {
    RVF_TRY(begin(world, desc, made));
    rv_owner_settings chosen = settings ? *settings : (rv_owner_settings){0};
    chosen.size = sizeof chosen;
    rv_game *game = NULL;
    rv_result result = start_owner(*made, chosen, &game);
    return end_start(result, game, made);
}

static void end(rv_flecs *match) {
    rvf_lives_free(match);
    ecs_delete(match->world, match->root);
    rvf_set_frame(match, (rv_flecs_frame){0});
    if (match->authority) {
        rv_authority_free(match->authority);
    }
    if (match->owner) {
        rv_owner_free(match->owner);
    }
    rvf_kinds_free(&match->kinds);
    rvf_prefabs_free(match);
    rvf_ids_free(&match->ids);
    ecs_os_free(match);
}

/* Runs when flecs merges the commands of whoever has freed the match. */
static void on_ending(ecs_iter_t *it) {
    rv_flecs *match = *(rv_flecs **)ecs_field_w_size(it, sizeof match, 0);
    ecs_suspend_readonly_state_t state;
    ecs_world_t *world = flecs_suspend_readonly(it->world, &state);
    end(match);
    flecs_resume_readonly(world, &state);
}

void rv_flecs_free(rv_flecs *match) {
    if (!match || match->is_ending) {
        return;
    }
    match->is_ending = true;
    if (match->is_updating) {
        return;
    }
    if (is_idle(match->world)) {
        end(match);
    } else {
        ecs_set_id(match->world, match->ending, match->ending, sizeof match, &match);
    }
}

/* Singletons are for everyone, whatever the rules of interest are. */
static void show_singletons(rv_flecs *match) {
    rv_notice notice = {.size = sizeof notice};
    for (size_t i = 0; rv_authority_notice(match->authority, i, &notice) == RV_OK; i++) {
        if (notice.kind == RV_NOTICE_JOINED) {
            rv_authority_show(match->authority, notice.owner, match->holder);
        }
    }
}

static void update_authority(rv_flecs *match, double now, rv_transport *transport) {
    rvf_push(match);
    rvf_note(&match->error, rvf_library(rv_authority_update(match->authority, now, transport)));
    /* A replay ends by making the changes from between updates again. */
    if (match->has_replayed || match->is_history_lent) {
        rvf_pull(match);
    }
    rvf_forget_buried(match);
    if (match->hides_by_default && match->holder) {
        show_singletons(match);
    }
}

/* Packs the input. If there is none, or it is no value of its type, a new value stands in. */
static void pack_input(rv_flecs *match, const rvf_shape *shape, const void *input, rvf_bytes *out) {
    if (shape->size == 0) {
        return;
    }
    if (input) {
        rv_result result = rvf_pack(&match->ids, shape, input, out);
        const char *name = ecs_get_name(match->world, shape->type);
        if (rvf_note(&match->error, rvf_within(result, "type", name)) == RV_OK) {
            return;
        }
    }
    out->size = 0;
    void *idle = ecs_value_new(match->world, shape->type);
    /* A new value is none either if it has an enum with no constant for zero. */
    if (rvf_pack(&match->ids, shape, idle, out) != RV_OK) {
        out->size = 0;
        rvf_pack_zero(shape, out);
    }
    ecs_value_free(match->world, shape->type, idle);
}

static void update_owner(rv_flecs *match, double now, rv_transport *transport, const void *input) {
    rvf_push(match);
    rvf_view_repair(match);

    rvf_parcel parcel = {0};
    const void *packed = NULL;
    size_t size = 0;
    if (match->kinds.input) {
        const rvf_type *type = &match->kinds.input->type;
        pack_input(match, &type->shape, input, &parcel.bytes);
        packed = rvf_parcel_value(&parcel, type);
        size = type->value_size;
    }
    rv_result result = rv_owner_update(match->owner, now, transport, packed, size);
    rvf_note(&match->error, rvf_library(result));
    rvf_bytes_free(&parcel.bytes);
    /* A match that was resumed from a save has gone back, and its next frames are new ones. */
    rv_owner_info info = {.size = sizeof info};
    if (rv_owner_get_info(match->owner, &info) == RV_OK && info.present < match->next_new_frame) {
        match->next_new_frame = info.present;
    }
    rvf_view_draw(match);
}

rv_result rv_flecs_update(rv_flecs *match, double now, rv_transport *transport, const void *input) {
    if (!match || !transport) {
        return rvf_fail(RV_ERROR_NULL, "an update needs a match and a transport");
    }
    RVF_TRY(check_idle(match->world));
    if (match->is_updating) {
        return rvf_fail(RV_ERROR_BUSY, "the match is being updated already");
    }
    match->is_updating = true;
    if (match->authority) {
        update_authority(match, now, transport);
    } else {
        update_owner(match, now, transport, input);
    }
    match->is_updating = false;
    match->is_history_lent = false;
    match->has_replayed = false;
    rv_result result = rvf_take_error(&match->error);
    if (match->is_ending) {
        end(match);
    }
    return result;
}

rv_authority *rv_flecs_authority(const rv_flecs *match) {
    return match ? match->authority : NULL;
}

rv_owner *rv_flecs_owner(const rv_flecs *match) {
    return match ? match->owner : NULL;
}

rv_step *rv_flecs_step(const rv_flecs *match) {
    return match ? match->step : NULL;
}

rv_world *rv_flecs_world(rv_flecs *match) {
    if (!match) {
        return NULL;
    }
    match->is_history_lent = true;
    return match->history;
}

const rv_type *rv_flecs_type(const rv_flecs *match, ecs_id_t id) {
    for (size_t i = 0; match && i < match->kinds.count; i++) {
        if (match->kinds.all[i]->id == id) {
            return match->kinds.all[i]->type.handle;
        }
    }
    return NULL;
}
