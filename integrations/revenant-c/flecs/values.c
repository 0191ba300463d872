/* Components and tags in flecs. Only reflected members are written, so the others stay local. */
#include "values.h"

#include <string.h>

static bool holds_value(rv_flecs *match, const rvf_shape *shape, const void *value,
                        const uint8_t *packed, size_t size) {
    rvf_bytes present = {0};
    bool is_equal = rvf_pack(&match->ids, shape, value, &present) == RV_OK &&
                    rvf_bytes_equal(&present, packed, size);
    rvf_bytes_free(&present);
    return is_equal;
}

/* flecs forbids writing in place to a component with an `on_replace` hook. */
static void replace_value(rv_flecs *match, const rvf_shape *shape, ecs_entity_t entity, ecs_id_t id,
                          const uint8_t *packed) {
    ecs_world_t *world = match->world;
    void *copy = ecs_value_new(world, shape->type);
    if (ecs_owns_id(world, entity, id)) {
        ecs_value_copy(world, shape->type, copy, ecs_get_id(world, entity, id));
    }
    rvf_unpack(&match->ids, shape, &packed, copy);
    ecs_set_id(world, entity, id, shape->size, copy);
    ecs_value_free(world, shape->type, copy);
}

void rvf_write_value(rv_flecs *match, const rvf_shape *shape, ecs_entity_t entity, ecs_id_t id,
                     const uint8_t *packed, size_t size) {
    ecs_world_t *world = match->world;
    bool is_new = !ecs_owns_id(world, entity, id);
    if (shape->size == 0) {
        if (is_new) {
            ecs_add_id(world, entity, id);
        }
        return;
    }
    if (!is_new && holds_value(match, shape, ecs_get_id(world, entity, id), packed, size)) {
        return;
    }
    const ecs_type_info_t *info = ecs_get_type_info(world, id);
    if (info->hooks.on_replace) {
        replace_value(match, shape, entity, id, packed);
        return;
    }
    if (is_new) {
        ecs_add_id(world, entity, id);
        /* An observer may have undone that. */
        if (!ecs_is_alive(world, entity) || !ecs_owns_id(world, entity, id)) {
            return;
        }
    }
    void *value = ecs_get_mut_id(world, entity, id);
    if (is_new && !info->hooks.ctor) {
        memset(value, 0, shape->size);
    }
    rvf_unpack(&match->ids, shape, &packed, value);
    ecs_modified_id(world, entity, id);
}

bool rvf_load(rv_flecs *match, const rvf_kind *kind, ecs_entity_t entity, const rvf_bytes *value) {
    if (!ecs_is_alive(match->world, entity)) {
        return true;
    }
    const rvf_kind *outer_kind = match->loading_kind;
    ecs_entity_t outer_entity = match->loading_entity;
    match->loading_kind = kind;
    match->loading_entity = entity;
    bool is_done = kind->storage->load(match, kind, entity, value);
    match->loading_kind = outer_kind;
    match->loading_entity = outer_entity;
    return is_done;
}

static rv_result pack_component(rv_flecs *match, const rvf_kind *kind, ecs_entity_t entity,
                                const rvf_bytes *held, rvf_bytes *out) {
    (void)held;
    if (!ecs_owns_id(match->world, entity, kind->id)) {
        return RV_ABSENT;
    }
    if (kind->type.shape.size == 0) {
        return RV_OK;
    }
    const void *value = ecs_get_id(match->world, entity, kind->id);
    return rvf_pack(&match->ids, &kind->type.shape, value, out);
}

static bool load_component(rv_flecs *match, const rvf_kind *kind, ecs_entity_t entity,
                           const rvf_bytes *value) {
    if (value) {
        rvf_write_value(match, &kind->type.shape, entity, kind->id, value->data, value->size);
    } else if (ecs_owns_id(match->world, entity, kind->id)) {
        ecs_remove_id(match->world, entity, kind->id);
    }
    return true;
}

const rvf_storage rvf_component_storage = {pack_component, load_component};
