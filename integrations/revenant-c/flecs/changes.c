/* Observers hear of what is added, set and removed. flecs' change detection tells which tables a
 * system has written. What neither can see is listed in every frame. */
#include "changes.h"

static void report(const rvf_kind *kind, rv_result result) {
    rv_flecs *match = kind->match;
    rvf_note(&match->error, rvf_within(result, "type", ecs_get_name(match->world, kind->entity)));
}

static void on_change(ecs_iter_t *it) {
    rvf_kind *kind = it->ctx;
    const rv_flecs *match = kind->match;
    for (int32_t i = 0; i < it->count; i++) {
        ecs_entity_t entity = it->entities[i];
        if (kind == match->loading_kind && entity == match->loading_entity) {
            continue;
        }
        if (entity == kind->entity && kind->is_singleton) {
            rvf_list_add(&kind->touched, match->holder);
        } else if (entity == kind->id && it->event == EcsOnAdd) {
            report(kind, rvf_lacks_singleton_trait());
        } else if (rvf_slot_of(&match->ids, entity)) {
            rvf_list_add(&kind->touched, entity);
        }
    }
}

/* A type is sent either as a component or in pairs, and this is the other use. */
static void on_stray_use(ecs_iter_t *it) {
    const rvf_kind *kind = it->ctx;
    if (it->count > 0 && rvf_slot_of(&kind->match->ids, it->entities[0])) {
        const char *why = kind->storage == &rvf_pair_storage
                              ? "only its pairs are sent; for a value, put it in a struct"
                              : "its pairs are not sent; give it the trait `Relationship`";
        report(kind, rvf_fail(RV_ERROR_UNREGISTERED, "%s", why));
    }
}

static ecs_observer_desc_t observer_of(rv_flecs *match, rvf_kind *kind, ecs_id_t id) {
    return (ecs_observer_desc_t){.entity = ecs_new_w_pair(match->world, EcsChildOf, match->root),
                                 .query.terms = {{.id = id, .src.id = EcsSelf}},
                                 .query.flags = EcsQueryMatchPrefab | EcsQueryMatchDisabled,
                                 .events = {EcsOnAdd},
                                 .ctx = kind};
}

void rvf_watch_additions(rv_flecs *match, ecs_id_t id, ecs_iter_action_t callback) {
    ecs_observer_desc_t desc = observer_of(match, NULL, id);
    desc.callback = callback;
    desc.ctx = match;
    ecs_observer_init(match->world, &desc);
}

static void on_late_tag(ecs_iter_t *it) {
    rv_flecs *match = it->ctx;
    const char *tag = ecs_get_name(match->world, ecs_field_id(it, 0));
    for (int32_t i = 0; i < it->count; i++) {
        const char *name = ecs_get_name(match->world, it->entities[i]);
        rv_result result =
            name ? rvf_fail(RV_ERROR_UNREGISTERED, "give `%s` its `%s` before the match is made",
                            name, tag)
                 : rvf_fail(RV_ERROR_UNREGISTERED, "`%s` is for types; make an entity with `spawn`",
                            tag);
        rvf_note(&match->error, result);
    }
}

void rvf_changes_watch_tags(rv_flecs *match) {
    const rv_flecs_ids *module = &match->module;
    const ecs_entity_t tags[] = {
        module->replicated, module->controller_only, module->restricted, module->rolled_back,
        module->polled, module->input, module->event, module->command, module->authority_command,
        module->message, module->frequent, module->every, module->precision, module->lerp,
        module->teleport, module->angle, module->bits, module->max, module->sum};
    for (size_t i = 0; i < sizeof tags / sizeof *tags; i++) {
        rvf_watch_additions(match, tags[i], on_late_tag);
    }
}

static void make_query(rv_flecs *match, rvf_kind *kind) {
    ecs_world_t *world = match->world;
    kind->query_detects_changes = kind->storage == &rvf_component_storage &&
                                  !ecs_has_id(world, kind->entity, EcsSparse) &&
                                  !ecs_has_id(world, kind->entity, EcsDontFragment);
    kind->is_polled = !kind->query_detects_changes ||
                      ecs_has_id(world, kind->entity, match->module.frequent) ||
                      ecs_has_id(world, kind->entity, match->module.polled);
    ecs_query_desc_t desc = {.entity = ecs_new_w_pair(world, EcsChildOf, match->root),
                             .terms = {{.id = kind->id, .src.id = EcsSelf, .inout = EcsIn},
                                       {.id = match->module.networked}},
                             .flags = EcsQueryMatchPrefab | EcsQueryMatchDisabled,
                             .cache_kind = EcsQueryCacheAuto};
    if (kind->query_detects_changes) {
        desc.flags |= EcsQueryDetectChanges;
    } else {
        desc.terms[1].id = match->module.simulated;
    }
    kind->query = ecs_query_init(world, &desc);
}

static bool has_data(const rvf_kind *kind) {
    return kind->type.shape.size > 0 && kind->storage != &rvf_parent_storage;
}

void rvf_changes_watch(rv_flecs *match, rvf_kind *kind) {
    ecs_observer_desc_t desc = observer_of(match, kind, kind->id);
    desc.callback = on_change;
    desc.events[1] = EcsOnRemove;
    if (has_data(kind) || kind == match->kinds.name) {
        desc.events[2] = EcsOnSet;
    }
    ecs_observer_init(match->world, &desc);

    if (kind->is_singleton) {
        return;
    }
    if (kind != match->kinds.name && !ecs_has_id(match->world, kind->entity, EcsRelationship)) {
        ecs_id_t other = ECS_IS_PAIR(kind->id) ? kind->entity : ecs_pair(kind->id, EcsWildcard);
        desc = observer_of(match, kind, other);
        desc.callback = on_stray_use;
        ecs_observer_init(match->world, &desc);
    }
    if (has_data(kind)) {
        make_query(match, kind);
    }
}

void rvf_changes_gather(rv_flecs *match, rvf_kind *kind) {
    if (kind->is_singleton && has_data(kind) &&
        ecs_owns_id(match->world, kind->entity, kind->id)) {
        rvf_list_add(&kind->touched, match->holder);
    }
    if (!kind->query || !(kind->is_polled || ecs_query_changed(kind->query))) {
        return;
    }
    ecs_iter_t it = ecs_query_iter(match->world, kind->query);
    while (ecs_query_next(&it)) {
        bool is_due = !kind->query_detects_changes || ecs_iter_changed(&it) ||
                      (kind->is_polled &&
                       ecs_table_has_id(match->world, it.table, match->module.simulated));
        for (int32_t i = 0; is_due && i < it.count; i++) {
            rvf_list_add(&kind->touched, it.entities[i]);
        }
    }
}

void rvf_changes_forget(rvf_kind *kind) {
    if (kind->query_detects_changes && ecs_query_changed(kind->query)) {
        ecs_iter_t it = ecs_query_iter(kind->match->world, kind->query);
        while (ecs_query_next(&it)) {
            /* Asking makes flecs track the table, and moving on marks it as seen. */
            ecs_iter_changed(&it);
        }
    }
}
