/* Reads flecs' reflection. Whatever cannot be sent is refused here, with the member's name. */
#include "shape.h"

#include "errors.h"

#include <stdlib.h>

enum { DEPTH_MAX = 32 };

typedef struct reader {
    const ecs_world_t *world;
    const rv_flecs_ids *module;
    int depth;
} reader;

static rv_result read_type(reader from, ecs_entity_t type, rvf_shape *shape);

static rv_result refuse(reader from, const rvf_shape *shape, const char *why) {
    const char *name = ecs_get_name(from.world, shape->type);
    return rvf_fail(RV_ERROR_ARGUMENT, "the type `%s` %s", name ? name : "(unnamed)", why);
}

static rv_result leaf(rvf_shape *shape, rvf_form form, rv_kind kind) {
    shape->form = form;
    shape->kind = kind;
    shape->is_variable = form == RVF_STRING;
    return RV_OK;
}

static rv_result read_primitive(reader from, rvf_shape *shape) {
    switch (ecs_get(from.world, shape->type, EcsPrimitive)->kind) {
    case EcsBool: return leaf(shape, RVF_BOOL, RV_BOOL);
    case EcsChar:
    case EcsByte:
    case EcsU8: return leaf(shape, RVF_BYTES, RV_U8);
    case EcsU16: return leaf(shape, RVF_BYTES, RV_U16);
    case EcsU32: return leaf(shape, RVF_BYTES, RV_U32);
    case EcsU64: return leaf(shape, RVF_BYTES, RV_U64);
    case EcsI8: return leaf(shape, RVF_BYTES, RV_I8);
    case EcsI16: return leaf(shape, RVF_BYTES, RV_I16);
    case EcsI32: return leaf(shape, RVF_BYTES, RV_I32);
    case EcsI64: return leaf(shape, RVF_BYTES, RV_I64);
    case EcsF32: return leaf(shape, RVF_BYTES, RV_F32);
    case EcsF64: return leaf(shape, RVF_BYTES, RV_F64);
    case EcsString: return leaf(shape, RVF_STRING, RV_STRING);
    case EcsEntity: return leaf(shape, RVF_ENTITY, RV_ENTITY);
    default:
        return refuse(from, shape, "differs between machines; use a sized integer or an entity");
    }
}

static int compare_signed(const void *left, const void *right) {
    int64_t a = ((const rv_constant *)left)->value;
    int64_t b = ((const rv_constant *)right)->value;
    return (a > b) - (a < b);
}

static int compare_unsigned(const void *left, const void *right) {
    uint64_t a = (uint64_t)((const rv_constant *)left)->value;
    uint64_t b = (uint64_t)((const rv_constant *)right)->value;
    return (a > b) - (a < b);
}

static rv_result read_enum(reader from, rvf_shape *shape) {
    const EcsConstants *all = ecs_get(from.world, shape->type, EcsConstants);
    if (!all || ecs_vec_count(&all->ordered_constants) == 0) {
        return refuse(from, shape, "is an enum with no constants");
    }
    ecs_entity_t underlying = ecs_get(from.world, shape->type, EcsEnum)->underlying_type;
    ecs_primitive_kind_t kind = ecs_get(from.world, underlying, EcsPrimitive)->kind;
    bool is_unsigned = (kind >= EcsByte && kind <= EcsU64) || kind == EcsUPtr;

    const ecs_enum_constant_t *constants = ecs_vec_first(&all->ordered_constants);
    shape->form = RVF_ENUM;
    shape->count = (size_t)ecs_vec_count(&all->ordered_constants);
    shape->constants = ecs_os_calloc_n(rv_constant, (ecs_size_t)shape->count);
    for (size_t i = 0; i < shape->count; i++) {
        int64_t value = is_unsigned ? (int64_t)constants[i].value_unsigned : constants[i].value;
        shape->constants[i] = (rv_constant){constants[i].name, value};
    }
    qsort(shape->constants, shape->count, sizeof *shape->constants,
          is_unsigned ? compare_unsigned : compare_signed);
    for (size_t i = 0; i < shape->count; i++) {
        if (shape->constants[i].value == 0) {
            shape->zero_constant = i;
            break;
        }
    }
    return RV_OK;
}

/* Reads a shape that has one part. */
static rv_result read_around(reader from, rvf_form form, ecs_entity_t inner, rvf_shape *shape) {
    shape->form = form;
    shape->parts = ecs_os_calloc_t(rvf_shape);
    RVF_TRY(read_type(from, inner, shape->parts));
    shape->is_variable = form == RVF_LIST || shape->parts->is_variable;
    return RV_OK;
}

static rv_result read_member(reader from, const ecs_member_t *member, rvf_shape *shape) {
    shape->member = member->member;
    shape->name = member->name;
    shape->offset = (size_t)member->offset;
    if (member->count <= 1) {
        return read_type(from, member->type, shape);
    }
    shape->count = (size_t)member->count;
    RVF_TRY(read_around(from, RVF_ARRAY, member->type, shape));
    shape->size = shape->count * shape->parts->size;
    return RV_OK;
}

static rv_result read_struct(reader from, rvf_shape *shape) {
    const ecs_vec_t *all = &ecs_get(from.world, shape->type, EcsStruct)->members;
    const ecs_member_t *members = ecs_vec_first(all);
    shape->form = RVF_STRUCT;
    shape->count = (size_t)ecs_vec_count(all);
    shape->parts = ecs_os_calloc_n(rvf_shape, (ecs_size_t)shape->count);
    for (size_t i = 0; i < shape->count; i++) {
        rv_result result = read_member(from, &members[i], &shape->parts[i]);
        RVF_TRY(rvf_within(result, "member", members[i].name));
        shape->is_variable |= shape->parts[i].is_variable;
    }
    return RV_OK;
}

static const char *missing_number_callback(const EcsOpaque *opaque, rv_kind kind) {
    if (kind >= RV_U8 && kind <= RV_U64) {
        return opaque->assign_uint ? NULL : "is opaque, and needs `assign_uint`";
    }
    if (kind >= RV_I8 && kind <= RV_I64) {
        return opaque->assign_int ? NULL : "is opaque, and needs `assign_int`";
    }
    if (kind == RV_F32 || kind == RV_F64) {
        return opaque->assign_float ? NULL : "is opaque, and needs `assign_float`";
    }
    return "is opaque, and its `as_type` cannot be assigned";
}

/* Says why an opaque type cannot be filled in, or gives null. */
static const char *missing_callback(const EcsOpaque *opaque, const rvf_shape *as) {
    switch (as->form) {
    case RVF_BYTES: return missing_number_callback(opaque, as->kind);
    case RVF_BOOL: return opaque->assign_bool ? NULL : "is opaque, and needs `assign_bool`";
    case RVF_STRING: return opaque->assign_string ? NULL : "is opaque, and needs `assign_string`";
    case RVF_ENTITY: return opaque->assign_entity ? NULL : "is opaque, and needs `assign_entity`";
    case RVF_STRUCT: return opaque->ensure_member ? NULL : "is opaque, and needs `ensure_member`";
    case RVF_ARRAY: return opaque->ensure_element ? NULL : "is opaque, and needs `ensure_element`";
    case RVF_LIST:
        return opaque->ensure_element && opaque->resize
                   ? NULL
                   : "is opaque, and needs `ensure_element` and `resize`";
    default: return "is opaque, and its `as_type` cannot be assigned";
    }
}

static rv_result read_opaque(reader from, rvf_shape *shape) {
    shape->opaque = *ecs_get(from.world, shape->type, EcsOpaque);
    if (!shape->opaque.serialize) {
        return refuse(from, shape, "is opaque, and needs `serialize`");
    }
    RVF_TRY(read_around(from, RVF_OPAQUE, shape->opaque.as_type, shape));
    const char *missing = missing_callback(&shape->opaque, shape->parts);
    return missing ? refuse(from, shape, missing) : RV_OK;
}

static rv_result read_type(reader from, ecs_entity_t type, rvf_shape *shape) {
    const EcsComponent *layout = ecs_get(from.world, type, EcsComponent);
    const EcsType *meta = ecs_get(from.world, type, EcsType);
    shape->type = type;
    shape->size = layout ? (size_t)layout->size : 0;
    if (++from.depth > DEPTH_MAX) {
        return refuse(from, shape, "holds itself, or is nested too deeply");
    }
    if (shape->size == 0) {
        shape->form = RVF_STRUCT;
        return RV_OK;
    }
    if (!meta) {
        return refuse(from, shape, "has no reflection; describe its members, or make it opaque");
    }
    if (from.depth > 1 && (type == from.module->button || type == from.module->owner_id)) {
        return leaf(shape, RVF_BYTES, type == from.module->button ? RV_BUTTON : RV_OWNER_ID);
    }
    switch (meta->kind) {
    case EcsPrimitiveType: return read_primitive(from, shape);
    case EcsBitmaskType:
        return shape->size == sizeof(uint32_t) ? leaf(shape, RVF_BYTES, RV_U32)
                                               : refuse(from, shape, "is no bitmask of 32 bits");
    case EcsEnumType: return read_enum(from, shape);
    case EcsStructType: return read_struct(from, shape);
    case EcsArrayType:
        shape->count = (size_t)ecs_get(from.world, type, EcsArray)->count;
        return read_around(from, RVF_ARRAY, ecs_get(from.world, type, EcsArray)->type, shape);
    case EcsVectorType:
        return read_around(from, RVF_LIST, ecs_get(from.world, type, EcsVector)->type, shape);
    case EcsOpaqueType: return read_opaque(from, shape);
    default: return refuse(from, shape, "has a kind of reflection that cannot be sent");
    }
}

rv_result rvf_shape_read(const ecs_world_t *world, const rv_flecs_ids *module, ecs_entity_t type,
                         rvf_shape *shape) {
    return read_type((reader){world, module, 0}, type, shape);
}

void rvf_shape_free(rvf_shape *shape) {
    size_t parts = shape->form == RVF_STRUCT ? shape->count : 1;
    for (size_t i = 0; shape->parts && i < parts; i++) {
        rvf_shape_free(&shape->parts[i]);
    }
    ecs_os_free(shape->parts);
    ecs_os_free(shape->constants);
}
