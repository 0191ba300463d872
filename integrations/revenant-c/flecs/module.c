/* The module's tags and components. They are found by name, so no id is shared between worlds. */
#include "ids.h"

static ecs_entity_t component(ecs_world_t *world, const char *name, size_t size, size_t alignment) {
    ecs_entity_t entity = ecs_entity(world, {.name = name, .use_low_id = true});
    if (!ecs_has(world, entity, EcsComponent)) {
        ecs_component(world, {.entity = entity,
                              .type = {.size = (ecs_size_t)size,
                                       .alignment = (ecs_size_t)alignment}});
    }
    return entity;
}

static ecs_entity_t tag(ecs_world_t *world, const char *name) {
    return component(world, name, 0, 0);
}

/* A tag that says something about one entity, which its instances must not get. */
static ecs_entity_t own_tag(ecs_world_t *world, const char *name) {
    ecs_entity_t entity = tag(world, name);
    ecs_add_pair(world, entity, EcsOnInstantiate, EcsDontInherit);
    return entity;
}

/* A struct with one member. */
static ecs_entity_t number(ecs_world_t *world, const char *name, const char *member,
                           ecs_entity_t type) {
    EcsComponent layout = *ecs_get(world, type, EcsComponent);
    ecs_entity_t entity = component(world, name, (size_t)layout.size, (size_t)layout.alignment);
    if (!ecs_has(world, entity, EcsStruct)) {
        ecs_struct(world, {.entity = entity, .members = {{.name = member, .type = type}}});
    }
    return entity;
}

static ecs_entity_t button(ecs_world_t *world) {
    ecs_entity_t entity = component(world, "Button", sizeof(rv_button), _Alignof(rv_button));
    if (!ecs_has(world, entity, EcsStruct)) {
        ecs_struct(world, {.entity = entity,
                           .members = {{.name = "held", .type = ecs_id(ecs_bool_t)},
                                       {.name = "pressed", .type = ecs_id(ecs_bool_t)}}});
    }
    return entity;
}

rv_flecs_ids rv_flecs_import(ecs_world_t *world) {
    ecs_entity_t scope = ecs_set_scope(world, 0);
    ecs_entity_t module = ecs_entity(world, {.name = "revenant"});
    ecs_add_id(world, module, EcsModule);
    ecs_set_scope(world, module);

    rv_flecs_ids ids;
    /* Observers run in the order of ids, and the module must hear of a deletion first. */
    ids.networked = own_tag(world, "Networked");
    ids.simulated = own_tag(world, "Simulated");
    ids.vanished = own_tag(world, "Vanished");
    ids.replicated = tag(world, "Replicated");
    ids.controller_only = tag(world, "ControllerOnly");
    ids.restricted = tag(world, "Restricted");
    ids.rolled_back = tag(world, "RolledBack");
    ids.polled = tag(world, "Polled");
    ids.input = tag(world, "Input");
    ids.event = tag(world, "Event");
    ids.command = tag(world, "Command");
    ids.authority_command = tag(world, "AuthorityCommand");
    ids.message = tag(world, "Message");
    ids.frequent = tag(world, "Frequent");
    ids.every = number(world, "Every", "snapshots", ecs_id(ecs_u32_t));
    ids.precision = number(world, "Precision", "step", ecs_id(ecs_f64_t));
    ids.lerp = tag(world, "Lerp");
    ids.teleport = number(world, "Teleport", "distance", ecs_id(ecs_f64_t));
    ids.angle = tag(world, "Angle");
    ids.bits = number(world, "Bits", "count", ecs_id(ecs_u32_t));
    ids.max = number(world, "Max", "count", ecs_id(ecs_u32_t));
    ids.sum = tag(world, "Sum");
    ids.button = button(world);
    ids.owner_id = number(world, "OwnerId", "id", ecs_id(ecs_u32_t));
    ids.controlled_by = number(world, "ControlledBy", "owner", ecs_id(ecs_u32_t));
    ids.predicted_by_all = tag(world, "PredictedByAll");
    ids.hidden = tag(world, "Hidden");
    ids.jumps = number(world, "Jumps", "count", ecs_id(ecs_u8_t));
    ids.moves_every = number(world, "MovesEvery", "frames", ecs_id(ecs_u8_t));
    ids.sent_every = number(world, "SentEvery", "frames", ecs_id(ecs_u8_t));
    ids.on_step = tag(world, "OnStep");
    ids.on_authority_step = tag(world, "OnAuthorityStep");
    ids.frame = component(world, "Frame", sizeof(rv_flecs_frame), _Alignof(rv_flecs_frame));
    if (!ecs_has_id(world, ids.frame, ids.frame)) {
        ecs_add_id(world, ids.frame, EcsSingleton);
        ecs_set_id(world, ids.frame, ids.frame, sizeof(rv_flecs_frame), &(rv_flecs_frame){0});
    }

    ecs_set_scope(world, scope);
    rvf_ids_move_local_range(world);
    return ids;
}
