/* Between a value in flecs and its packed form. Packing what was unpacked gives the same bytes,
 * so two values can be compared by packing them. */
#include "errors.h"
#include "shape.h"

#include <string.h>

/* A reference to a dead entity of the match is kept, since a rollback may revive it. */
static ecs_entity_t reference_to(const rvf_ids *ids, ecs_entity_t entity) {
    return rvf_is_match_id(entity) && rvf_ids_squatter(ids, entity) != entity ? entity : 0;
}

static void pack_count(size_t count, rvf_bytes *out) {
    uint32_t narrow = (uint32_t)count;
    rvf_bytes_add(out, &narrow, sizeof narrow);
}

void rvf_pack_text(const char *text, size_t length, rvf_bytes *out) {
    pack_count(length, out);
    rvf_bytes_add(out, text, length);
}

static rv_result pack_enum(const rvf_shape *shape, const void *value, rvf_bytes *out) {
    for (size_t i = 0; i < shape->count; i++) {
        /* The library is little-endian, so the low bytes come first. */
        if (memcmp(&shape->constants[i].value, value, shape->size) == 0) {
            pack_count(i, out);
            return RV_OK;
        }
    }
    return rvf_fail(RV_ERROR_VALUE, "an enum holds none of its constants");
}

static rv_result pack_each(const rvf_ids *ids, const rvf_shape *element, const uint8_t *first,
                           size_t count, rvf_bytes *out) {
    for (size_t i = 0; i < count; i++) {
        RVF_TRY(rvf_pack(ids, element, first + i * element->size, out));
    }
    return RV_OK;
}

/* The state of one call to an opaque type's `serialize`. */
typedef struct opaque_packer {
    const rvf_ids *ids;
    const rvf_shape *as;
    rvf_bytes *out;
    size_t count;
    rv_result result;
} opaque_packer;

static rv_result mismatch(void) {
    return rvf_fail(RV_ERROR_VALUE, "an opaque type's `serialize` does not follow its `as_type`");
}

/* The shape of the value that is due next, or null if none is. */
static const rvf_shape *next_shape(const opaque_packer *packer) {
    const rvf_shape *as = packer->as;
    switch (as->form) {
    case RVF_LIST: return as->parts;
    case RVF_ARRAY: return packer->count < as->count ? as->parts : NULL;
    case RVF_STRUCT: return packer->count < as->count ? &as->parts[packer->count] : NULL;
    default: return packer->count == 0 ? as : NULL;
    }
}

static int on_value(const ecs_serializer_t *serializer, ecs_entity_t type, const void *value) {
    opaque_packer *packer = serializer->ctx;
    const rvf_shape *next = next_shape(packer);
    if (packer->result == RV_OK) {
        bool is_due = next && next->type == type;
        packer->result = is_due ? rvf_pack(packer->ids, next, value, packer->out) : mismatch();
        packer->count++;
    }
    return packer->result;
}

static int on_member(const ecs_serializer_t *serializer, const char *name) {
    opaque_packer *packer = serializer->ctx;
    const rvf_shape *next = next_shape(packer);
    if (packer->result == RV_OK && !(next && next->name && strcmp(next->name, name) == 0)) {
        packer->result = mismatch();
    }
    return packer->result;
}

static rv_result pack_opaque(const rvf_ids *ids, const rvf_shape *shape, const void *value,
                             rvf_bytes *out) {
    opaque_packer packer = {.ids = ids, .as = shape->parts, .out = out};
    ecs_serializer_t serializer = {
        .value = on_value, .member = on_member, .world = ids->world, .ctx = &packer};
    bool is_list = packer.as->form == RVF_LIST;
    size_t start = out->size;
    if (is_list) {
        pack_count(0, out);
    }
    int failed = shape->opaque.serialize(&serializer, value);
    RVF_TRY(packer.result);
    if (failed || (!is_list && next_shape(&packer))) {
        return mismatch();
    }
    if (is_list) {
        uint32_t count = (uint32_t)packer.count;
        memcpy(out->data + start, &count, sizeof count);
    }
    return RV_OK;
}

rv_result rvf_pack(const rvf_ids *ids, const rvf_shape *shape, const void *value, rvf_bytes *out) {
    switch (shape->form) {
    case RVF_BYTES: rvf_bytes_add(out, value, shape->size); break;
    case RVF_BOOL: *(uint8_t *)rvf_bytes_grow(out, 1) = *(const uint8_t *)value != 0; break;
    case RVF_STRING: {
        const char *text = *(const char *const *)value;
        rvf_pack_text(text, text ? strlen(text) : 0, out);
        break;
    }
    case RVF_ENTITY: {
        ecs_entity_t entity = reference_to(ids, *(const ecs_entity_t *)value);
        rvf_bytes_add(out, &entity, sizeof entity);
        break;
    }
    case RVF_ENUM: return pack_enum(shape, value, out);
    case RVF_STRUCT:
        for (size_t i = 0; i < shape->count; i++) {
            const rvf_shape *member = &shape->parts[i];
            rv_result result = rvf_pack(ids, member, (const uint8_t *)value + member->offset, out);
            RVF_TRY(rvf_within(result, "member", member->name));
        }
        break;
    case RVF_ARRAY: return pack_each(ids, shape->parts, value, shape->count, out);
    case RVF_LIST:
        pack_count((size_t)ecs_vec_count(value), out);
        return pack_each(ids, shape->parts, ecs_vec_first(value), (size_t)ecs_vec_count(value),
                         out);
    case RVF_OPAQUE: return pack_opaque(ids, shape, value, out);
    }
    return RV_OK;
}

void rvf_pack_zero(const rvf_shape *shape, rvf_bytes *out) {
    switch (shape->form) {
    case RVF_BYTES:
    case RVF_BOOL:
    case RVF_ENTITY: memset(rvf_bytes_grow(out, shape->size), 0, shape->size); break;
    case RVF_STRING:
    case RVF_LIST: pack_count(0, out); break;
    case RVF_ENUM: pack_count(shape->zero_constant, out); break;
    case RVF_STRUCT:
    case RVF_ARRAY:
        for (size_t i = 0; i < shape->count; i++) {
            rvf_pack_zero(&shape->parts[shape->form == RVF_STRUCT ? i : 0], out);
        }
        break;
    case RVF_OPAQUE: rvf_pack_zero(shape->parts, out); break;
    }
}

static void take(const uint8_t **packed, void *value, size_t size) {
    memcpy(value, *packed, size);
    *packed += size;
}

uint32_t rvf_unpack_count(const uint8_t **packed) {
    uint32_t count;
    take(packed, &count, sizeof count);
    return count;
}

char *rvf_unpack_text(const uint8_t **packed) {
    uint32_t length = rvf_unpack_count(packed);
    char *text = ecs_os_malloc((ecs_size_t)length + 1);
    take(packed, text, length);
    text[length] = '\0';
    return text;
}

/* The elements are made anew, since a vector moves them without asking. */
static void resize_vector(const rvf_ids *ids, const rvf_shape *element, ecs_vec_t *vector,
                          int32_t count) {
    const ecs_type_info_t *info = ecs_get_type_info(ids->world, element->type);
    if (info->hooks.dtor && vector->count > 0) {
        info->hooks.dtor(vector->array, vector->count, info);
    }
    ecs_vec_init_if(vector, info->size);
    ecs_vec_set_count(NULL, vector, info->size, count);
    if (count > 0) {
        memset(vector->array, 0, (size_t)count * element->size);
        if (info->hooks.ctor) {
            info->hooks.ctor(vector->array, count, info);
        }
    }
}

static void unpack_each(const rvf_ids *ids, const rvf_shape *element, const uint8_t **packed,
                        uint8_t *first, size_t count) {
    for (size_t i = 0; i < count; i++) {
        rvf_unpack(ids, element, packed, first + i * element->size);
    }
}

static void unpack_opaque_number(const rvf_shape *shape, const uint8_t **packed, void *value) {
    union {
        uint64_t u64;
        int8_t i8;
        int16_t i16;
        int32_t i32;
        int64_t i64;
        float f32;
        double f64;
    } number = {0};
    take(packed, &number, shape->parts->size);
    switch (shape->parts->kind) {
    case RV_I8: shape->opaque.assign_int(value, number.i8); break;
    case RV_I16: shape->opaque.assign_int(value, number.i16); break;
    case RV_I32: shape->opaque.assign_int(value, number.i32); break;
    case RV_I64: shape->opaque.assign_int(value, number.i64); break;
    case RV_F32: shape->opaque.assign_float(value, number.f32); break;
    case RV_F64: shape->opaque.assign_float(value, number.f64); break;
    default: shape->opaque.assign_uint(value, number.u64); break;
    }
}

/* An opaque type may have no room for a part, as a container of fixed capacity has not. */
static void unpack_or_skip(const rvf_ids *ids, const rvf_shape *shape, const uint8_t **packed,
                           void *value) {
    if (value) {
        rvf_unpack(ids, shape, packed, value);
    } else {
        rvf_skip(shape, packed);
    }
}

static void unpack_opaque(const rvf_ids *ids, const rvf_shape *shape, const uint8_t **packed,
                          void *value) {
    const EcsOpaque *opaque = &shape->opaque;
    const rvf_shape *as = shape->parts;
    if (as->form == RVF_BYTES) {
        unpack_opaque_number(shape, packed, value);
    } else if (as->form == RVF_BOOL) {
        opaque->assign_bool(value, *(*packed)++ != 0);
    } else if (as->form == RVF_STRING) {
        char *text = rvf_unpack_text(packed);
        opaque->assign_string(value, text);
        ecs_os_free(text);
    } else if (as->form == RVF_ENTITY) {
        ecs_entity_t entity;
        rvf_unpack(ids, as, packed, &entity);
        opaque->assign_entity(value, ids->world, entity);
    } else if (as->form == RVF_STRUCT) {
        for (size_t i = 0; i < as->count; i++) {
            const rvf_shape *member = &as->parts[i];
            unpack_or_skip(ids, member, packed, opaque->ensure_member(value, member->name));
        }
    } else {
        size_t count = as->count;
        if (as->form == RVF_LIST) {
            count = rvf_unpack_count(packed);
            opaque->resize(value, count);
        }
        for (size_t i = 0; i < count; i++) {
            unpack_or_skip(ids, as->parts, packed, opaque->ensure_element(value, i));
        }
    }
}

void rvf_unpack(const rvf_ids *ids, const rvf_shape *shape, const uint8_t **packed, void *value) {
    switch (shape->form) {
    case RVF_BYTES:
    case RVF_BOOL: take(packed, value, shape->size); break;
    case RVF_STRING:
        ecs_os_free(*(char **)value);
        *(char **)value = rvf_unpack_text(packed);
        break;
    case RVF_ENTITY: {
        ecs_entity_t entity;
        take(packed, &entity, sizeof entity);
        *(ecs_entity_t *)value = reference_to(ids, entity);
        break;
    }
    case RVF_ENUM:
        memcpy(value, &shape->constants[rvf_unpack_count(packed)].value, shape->size);
        break;
    case RVF_STRUCT:
        for (size_t i = 0; i < shape->count; i++) {
            rvf_unpack(ids, &shape->parts[i], packed, (uint8_t *)value + shape->parts[i].offset);
        }
        break;
    case RVF_ARRAY: unpack_each(ids, shape->parts, packed, value, shape->count); break;
    case RVF_LIST: {
        uint32_t count = rvf_unpack_count(packed);
        if ((int32_t)count != ecs_vec_count(value)) {
            resize_vector(ids, shape->parts, value, (int32_t)count);
        }
        unpack_each(ids, shape->parts, packed, ecs_vec_first(value), count);
        break;
    }
    case RVF_OPAQUE: unpack_opaque(ids, shape, packed, value); break;
    }
}

void rvf_skip(const rvf_shape *shape, const uint8_t **packed) {
    size_t count = shape->count;
    if (shape->form == RVF_STRING || shape->form == RVF_LIST) {
        count = rvf_unpack_count(packed);
    }
    switch (shape->form) {
    case RVF_BYTES:
    case RVF_BOOL:
    case RVF_ENTITY: *packed += shape->size; break;
    case RVF_STRING: *packed += count; break;
    case RVF_ENUM: *packed += sizeof(uint32_t); break;
    case RVF_STRUCT:
    case RVF_ARRAY:
    case RVF_LIST:
        for (size_t i = 0; i < count; i++) {
            rvf_skip(&shape->parts[shape->form == RVF_STRUCT ? i : 0], packed);
        }
        break;
    case RVF_OPAQUE: rvf_skip(shape->parts, packed); break;
    }
}
