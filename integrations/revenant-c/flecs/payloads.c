/* Inputs, commands, events and messages. A call packs or unpacks one value, and keeps nothing. */
#include "match.h"

/* One value on its way through a function of revenant.h. */
typedef struct passage {
    rv_flecs *match;
    const rv_type *handle;
    const rvf_type *type;
    size_t size;
    rvf_parcel parcel;
} passage;

static rv_result open_kind(passage *way, rv_flecs *match, const rvf_kind *kind, const void *value) {
    if (!value && kind->type.shape.size > 0) {
        return rvf_fail(RV_ERROR_NULL, "the value is null");
    }
    *way = (passage){.match = match,
                     .handle = kind->type.handle,
                     .type = &kind->type,
                     .size = kind->type.value_size};
    return RV_OK;
}

static rv_result open_payload(passage *way, rv_flecs *match, ecs_entity_t type, rv_role role,
                              const void *value) {
    if (!match) {
        return rvf_fail(RV_ERROR_NULL, "the world has no match");
    }
    const rvf_kind *kind;
    RVF_TRY(rvf_payload_kind(match, type, role, &kind));
    return open_kind(way, match, kind, value);
}

static rv_result check_in_step(const rv_flecs *match) {
    if (!match || !match->step) {
        return rvf_fail(RV_ERROR_REFUSED, "this can only be called by a system of the step");
    }
    return RV_OK;
}

/* The same. A system has no caller to tell, so the update gives the error too. */
static rv_result open_in_step(passage *way, rv_flecs *match, ecs_entity_t type, rv_role role,
                              const void *value) {
    RVF_TRY(check_in_step(match));
    return rvf_note(&match->error, open_payload(way, match, type, role, value));
}

static void *room(passage *way) {
    return rvf_parcel_room(&way->parcel, way->type);
}

/* Ends a passage whose room has been filled with `result`. */
static rv_result receive(passage *way, rv_result result, void *value) {
    result = rvf_parcel_filled(&way->parcel, way->type, result);
    if (result == RV_OK) {
        const uint8_t *packed = way->parcel.bytes.data;
        rvf_unpack(&way->match->ids, &way->type->shape, &packed, value);
    }
    rvf_bytes_free(&way->parcel.bytes);
    return result;
}

/* Gives what to pass to the library. An error ends the passage. */
static rv_result pack(passage *way, const void *value, const void **packed) {
    rv_result result = rvf_pack(&way->match->ids, &way->type->shape, value, &way->parcel.bytes);
    *packed = rvf_parcel_value(&way->parcel, way->type);
    if (result < 0) {
        rvf_bytes_free(&way->parcel.bytes);
        return rvf_within(result, "type", ecs_get_name(way->match->world, way->type->shape.type));
    }
    return result;
}

/* Ends a passage whose value has been passed on with `result`. */
static rv_result sent(passage *way, rv_result result) {
    rvf_bytes_free(&way->parcel.bytes);
    return rvf_library(result);
}

rv_result rv_flecs_step_input(rv_flecs *match, rv_owner_id owner, ecs_entity_t type, void *value) {
    passage way;
    RVF_TRY(open_in_step(&way, match, type, RV_INPUT, value));
    return receive(&way, rv_step_input(match->step, owner, room(&way), way.size), value);
}

rv_result rv_flecs_step_command(rv_flecs *match, ecs_entity_t type, size_t index,
                                rv_owner_id *sender, void *value) {
    passage way;
    RVF_TRY(open_in_step(&way, match, type, RV_COMMAND, value));
    rv_result result =
        rv_step_command(match->step, way.handle, index, sender, room(&way), way.size);
    return receive(&way, result, value);
}

rv_result rv_flecs_step_authority_command(rv_flecs *match, ecs_entity_t type, size_t index,
                                          void *value) {
    passage way;
    RVF_TRY(open_in_step(&way, match, type, RV_AUTHORITY_COMMAND, value));
    rv_result result =
        rv_step_authority_command(match->step, way.handle, index, room(&way), way.size);
    return receive(&way, result, value);
}

rv_result rv_flecs_step_emit(rv_flecs *match, ecs_entity_t source, ecs_entity_t type,
                             const void *value) {
    passage way;
    const void *packed;
    RVF_TRY(open_in_step(&way, match, type, RV_EVENT, value));
    RVF_TRY(rvf_note(&match->error, pack(&way, value, &packed)));
    rv_result result = rv_step_emit(match->step, source, way.handle, packed, way.size);
    return rvf_note(&match->error, sent(&way, result));
}

rv_result rv_flecs_step_seen(rv_flecs *match, rv_owner_id owner, ecs_entity_t entity,
                             ecs_entity_t type, void *value) {
    RVF_TRY(check_in_step(match));
    const rvf_kind *kind = rvf_component_kind(&match->kinds, type);
    if (!kind || kind->storage != &rvf_component_storage) {
        return rvf_note(&match->error,
                        rvf_fail(RV_ERROR_UNREGISTERED, "`seen` needs a component that is sent"));
    }
    passage way;
    RVF_TRY(open_kind(&way, match, kind, value));
    rv_result result = rv_step_seen(match->step, owner, entity, way.handle, room(&way), way.size);
    return receive(&way, result, value);
}

rv_result rv_flecs_command(rv_flecs *match, ecs_entity_t type, const void *value) {
    passage way;
    const void *packed;
    rv_role role = rv_flecs_owner(match) ? RV_COMMAND : RV_AUTHORITY_COMMAND;
    RVF_TRY(open_payload(&way, match, type, role, value));
    RVF_TRY(pack(&way, value, &packed));
    if (match->owner) {
        return sent(&way, rv_owner_command(match->owner, way.handle, packed, way.size));
    }
    return sent(&way, rv_authority_command(match->authority, way.handle, packed, way.size));
}

rv_result rv_flecs_send(rv_flecs *match, rv_owner_id to, ecs_entity_t type, const void *value,
                        rv_delivery delivery) {
    passage way;
    const void *packed;
    RVF_TRY(open_payload(&way, match, type, RV_MESSAGE, value));
    RVF_TRY(pack(&way, value, &packed));
    rv_result result;
    if (match->owner) {
        result = rv_owner_send(match->owner, way.handle, packed, way.size, delivery);
    } else if (to == RV_NO_OWNER) {
        result = rv_authority_broadcast(match->authority, way.handle, packed, way.size, delivery);
    } else {
        result =
            rv_authority_send(match->authority, &to, 1, way.handle, packed, way.size, delivery);
    }
    return sent(&way, result);
}

rv_result rv_flecs_event(rv_flecs *match, ecs_entity_t type, size_t index, rv_event *event,
                         void *value) {
    passage way;
    RVF_TRY(open_payload(&way, match, type, RV_EVENT, value));
    rv_result result;
    if (match->owner) {
        result = rv_owner_event(match->owner, way.handle, index, event, room(&way), way.size);
    } else {
        result =
            rv_authority_event(match->authority, way.handle, index, event, room(&way), way.size);
    }
    return receive(&way, result, value);
}

rv_result rv_flecs_message(rv_flecs *match, ecs_entity_t type, size_t index, rv_owner_id *sender,
                           void *value) {
    passage way;
    RVF_TRY(open_payload(&way, match, type, RV_MESSAGE, value));
    rv_owner_id from = RV_NO_OWNER;
    rv_result result;
    if (match->owner) {
        result = rv_owner_message(match->owner, way.handle, index, room(&way), way.size);
    } else {
        result =
            rv_authority_message(match->authority, way.handle, index, &from, room(&way), way.size);
    }
    if (sender) {
        *sender = from;
    }
    return receive(&way, result, value);
}
