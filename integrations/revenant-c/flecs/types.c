/* Describes shapes to Revenant, with the attributes that their types and members carry.
 *
 * The names and the order of fields are the wire format, which the Rust bridge shares. */
#include "types.h"

#include "errors.h"

#include <string.h>

typedef struct describer {
    const ecs_world_t *world;
    const rv_flecs_ids *module;
    /* Handles of the nested types, which are freed once the whole is described. */
    rvf_bytes nested;
    bool glides;
} describer;

static rv_result describe_struct(describer *with, const rvf_shape *shape, rv_field inherited,
                                 rv_type_desc desc, rv_type **made);

static void read_attribute(const describer *with, ecs_entity_t holder, ecs_entity_t attribute,
                           void *value, size_t size) {
    const void *found = ecs_get_id(with->world, holder, attribute);
    if (found) {
        memcpy(value, found, size);
    }
}

static uint32_t flag_if(const describer *with, ecs_entity_t holder, ecs_entity_t tag,
                        uint32_t flag) {
    return ecs_has_id(with->world, holder, tag) ? flag : 0;
}

/* Adds the attributes that pass from a struct to the floats within, or for `Sum` the numbers. */
static rv_field with_float_attributes(const describer *with, ecs_entity_t holder, rv_field field) {
    read_attribute(with, holder, with->module->precision, &field.precision, sizeof(double));
    read_attribute(with, holder, with->module->teleport, &field.teleport, sizeof(double));
    field.flags |= flag_if(with, holder, with->module->lerp, RV_LERP);
    field.flags |= flag_if(with, holder, with->module->angle, RV_ANGLE);
    field.flags |= flag_if(with, holder, with->module->sum, RV_SUM);
    return field;
}

static rv_field float_attributes_of(rv_field field) {
    return (rv_field){.precision = field.precision,
                      .teleport = field.teleport,
                      .flags = field.flags & (RV_LERP | RV_ANGLE | RV_SUM)};
}

static const rvf_shape *unwrapped(const rvf_shape *shape) {
    return shape->form == RVF_OPAQUE ? shape->parts : shape;
}

/* The shape within any arrays, lists and opaque types. */
static const rvf_shape *innermost(const rvf_shape *shape) {
    bool wraps = shape->form == RVF_OPAQUE || shape->form == RVF_ARRAY || shape->form == RVF_LIST;
    return wraps ? innermost(shape->parts) : shape;
}

/* Those of a struct's attributes that apply to one of its members. */
static rv_field inherited_by(const rvf_shape *member, rv_field inherited) {
    const rvf_shape *shape = innermost(member);
    if (shape->form == RVF_STRUCT || shape->kind == RV_F32 || shape->kind == RV_F64) {
        return inherited;
    }
    bool is_integer = shape->kind >= RV_U8 && shape->kind <= RV_I64;
    return (rv_field){.flags = is_integer ? inherited.flags & RV_SUM : 0};
}

/* Refuses an attribute in a place where it would have no effect. */
static rv_result refuse(const describer *with, ecs_entity_t holder, ecs_entity_t attribute,
                        const char *place) {
    if (!ecs_has_id(with->world, holder, attribute)) {
        return RV_OK;
    }
    return rvf_fail(RV_ERROR_ARGUMENT, "`%s` goes on %s", ecs_get_name(with->world, attribute),
                    place);
}

static rv_result refuse_fast_path(const describer *with, ecs_entity_t holder) {
    const char *place = "a whole component, and not on a member or a relationship";
    RVF_TRY(refuse(with, holder, with->module->frequent, place));
    return refuse(with, holder, with->module->every, place);
}

/* Checks the attributes of a member, or of a type. */
static rv_result check_attributes(const describer *with, const rvf_shape *shape,
                                  ecs_entity_t holder) {
    const rv_flecs_ids *module = with->module;
    rvf_form form = innermost(shape)->form;
    if (holder != shape->type) {
        RVF_TRY(refuse_fast_path(with, holder));
    }
    if (form != RVF_STRUCT && form != RVF_ENUM) {
        return RV_OK;
    }
    RVF_TRY(refuse(with, holder, module->bits, "a member that is an unsigned integer or an angle"));
    if (unwrapped(shape)->form == form) {
        RVF_TRY(refuse(with, holder, module->max, "a member that is a string or a vector"));
    }
    const ecs_entity_t for_numbers[] = {module->precision, module->lerp, module->teleport,
                                        module->angle, module->sum};
    for (size_t i = 0; form == RVF_ENUM && i < sizeof for_numbers / sizeof *for_numbers; i++) {
        RVF_TRY(refuse(with, holder, for_numbers[i], "numbers, and not on an enum"));
    }
    return RV_OK;
}

static rv_result new_type(rv_type_desc desc, const rv_field *fields, size_t count, rv_type **made) {
    desc.size = sizeof desc;
    desc.fields = fields;
    desc.field_count = count;
    desc.flags |= RV_PACKED;
    return rvf_library(rv_type_new(&desc, made));
}

static const char *name_of(const describer *with, ecs_entity_t type) {
    const char *name = ecs_get_name(with->world, type);
    return name ? name : "Unnamed";
}

static rv_result describe_enum(const describer *with, const rvf_shape *shape, rv_type **made) {
    /* A packed enum is a position, so these values only say which one a silent player has. */
    rv_constant *constants = ecs_os_calloc_n(rv_constant, (ecs_size_t)shape->count);
    for (size_t i = 0; i < shape->count; i++) {
        int64_t value = (int64_t)i - (int64_t)shape->zero_constant;
        constants[i] = (rv_constant){shape->constants[i].name, value};
    }
    rv_enum_desc desc = {sizeof desc, name_of(with, shape->type), sizeof(uint32_t), constants,
                         shape->count};
    rv_result result = rvf_library(rv_type_new_enum(&desc, made));
    ecs_os_free(constants);
    return result;
}

/* Makes a field hold a type, which has taken its attributes. */
static void nest(describer *with, rv_field *field, rv_type *nested) {
    rvf_bytes_add(&with->nested, &nested, sizeof nested);
    *field = (rv_field){.size = sizeof *field, .kind = RV_NESTED, .nested = nested};
}

/* Fills in what a field holds. It comes with its attributes. */
static rv_result describe_field(describer *with, const rvf_shape *outer, rv_field *field) {
    const rvf_shape *shape = unwrapped(outer);
    rv_type *nested = NULL;
    field->size = sizeof *field;
    if (shape->form == RVF_ENUM) {
        RVF_TRY(describe_enum(with, shape, &nested));
        nest(with, field, nested);
    } else if (shape->form == RVF_STRUCT) {
        rv_type_desc desc = {.name = name_of(with, outer->type)};
        RVF_TRY(describe_struct(with, shape, float_attributes_of(*field), desc, &nested));
        nest(with, field, nested);
    } else if (shape->form == RVF_ARRAY || shape->form == RVF_LIST) {
        size_t max = field->max;
        if (shape->form == RVF_LIST) {
            field->max = 0;
        }
        RVF_TRY(describe_field(with, shape->parts, field));
        /* A field is at most a list of arrays. More takes a type that is only that field. */
        if ((field->flags & RV_LIST) || (field->count > 0 && shape->form == RVF_ARRAY)) {
            RVF_TRY(new_type((rv_type_desc){.name = "Element"}, field, 1, &nested));
            nest(with, field, nested);
        }
        if (shape->form == RVF_LIST) {
            field->flags |= RV_LIST;
            field->max = max;
        } else {
            field->count = shape->count;
        }
    } else {
        field->kind = shape->kind;
        with->glides |= (field->flags & RV_LERP) != 0;
    }
    return RV_OK;
}

/* `holder` is the member, or the type itself if that is no struct. */
static rv_result describe_member(describer *with, const rvf_shape *shape, ecs_entity_t holder,
                                 rv_field inherited, rv_field *field) {
    RVF_TRY(check_attributes(with, shape, holder));
    *field = with_float_attributes(with, holder, inherited_by(shape, inherited));
    uint32_t max = 0;
    read_attribute(with, holder, with->module->max, &max, sizeof max);
    read_attribute(with, holder, with->module->bits, &field->bits, sizeof field->bits);
    field->max = max;
    return describe_field(with, shape, field);
}

static rv_result describe_struct(describer *with, const rvf_shape *shape, rv_field inherited,
                                 rv_type_desc desc, rv_type **made) {
    RVF_TRY(check_attributes(with, shape, shape->type));
    inherited = with_float_attributes(with, shape->type, inherited);
    rv_field *fields = ecs_os_calloc_n(rv_field, (ecs_size_t)shape->count + 1);
    rv_result result = RV_OK;
    for (size_t i = 0; i < shape->count && result == RV_OK; i++) {
        const rvf_shape *member = &shape->parts[i];
        result = describe_member(with, member, member->member, inherited, &fields[i]);
        result = rvf_within(result, "member", member->name);
        fields[i].name = member->name;
    }
    if (result == RV_OK) {
        result = new_type(desc, fields, shape->count, made);
    }
    ecs_os_free(fields);
    return result;
}

static rv_result describe_whole(describer *with, const rvf_shape *shape, rv_type_desc desc,
                                rv_type **made) {
    desc.name = name_of(with, shape->type);
    if (unwrapped(shape)->form == RVF_STRUCT) {
        rv_field inherited = with_float_attributes(with, shape->type, (rv_field){0});
        return describe_struct(with, unwrapped(shape), inherited, desc, made);
    }
    /* Any other type is a struct with one field, so that it has a name of its own. */
    rv_field field = {0};
    RVF_TRY(describe_member(with, shape, shape->type, field, &field));
    field.name = "0";
    return new_type(desc, &field, 1, made);
}

static rv_result describe_pairs(describer *with, ecs_entity_t relationship, rvf_type *type) {
    RVF_TRY(refuse_fast_path(with, relationship));
    rv_field fields[] = {{.size = sizeof(rv_field), .name = "target", .kind = RV_ENTITY},
                         {.size = sizeof(rv_field), .name = "path", .kind = RV_STRING},
                         {0}};
    bool has_value = type->shape.size > 0;
    rv_type *nested = NULL;
    if (has_value) {
        RVF_TRY(describe_whole(with, &type->shape, (rv_type_desc){0}, &nested));
        nest(with, &fields[2], nested);
        fields[2].name = "value";
    }
    RVF_TRY(new_type((rv_type_desc){.name = "Pair"}, fields, has_value ? 3 : 2, &nested));
    rv_field list;
    nest(with, &list, nested);
    list.name = "pairs";
    list.flags = RV_LIST;
    char *name = flecs_asprintf("(%s, *)", name_of(with, relationship));
    rv_result result = new_type((rv_type_desc){.name = name}, &list, 1, &type->handle);
    ecs_os_free(name);
    return result;
}

/* Completes a type whose handle was made with `result`. */
static rv_result complete(rvf_type *type, rv_result result) {
    RVF_TRY(result);
    rv_type_info info = {.size = sizeof info};
    RVF_TRY(rvf_library(rv_type_get_info(type->handle, &info)));
    type->value_size = info.value_size;
    type->spawn_kind = info.kind;
    return RV_OK;
}

static void free_nested(describer *with) {
    for (size_t at = 0; at < with->nested.size; at += sizeof(rv_type *)) {
        rv_type *nested;
        memcpy(&nested, with->nested.data + at, sizeof nested);
        rv_type_free(nested);
    }
    rvf_bytes_free(&with->nested);
}

rv_result rvf_type_reflected(const ecs_world_t *world, const rv_flecs_ids *module,
                             ecs_entity_t reflected, rvf_type *type) {
    RVF_TRY(rvf_shape_read(world, module, reflected, &type->shape));
    describer with = {.world = world, .module = module};
    rv_type_desc desc = {.flags = flag_if(&with, reflected, module->frequent, RV_FREQUENT)};
    read_attribute(&with, reflected, module->every, &desc.every, sizeof desc.every);
    rv_result result = describe_whole(&with, &type->shape, desc, &type->handle);
    free_nested(&with);
    type->is_variable = type->shape.is_variable;
    type->glides = with.glides;
    return complete(type, result);
}

rv_result rvf_type_pairs(const ecs_world_t *world, const rv_flecs_ids *module,
                         ecs_entity_t relationship, rvf_type *type) {
    type->shape.form = RVF_STRUCT;
    if (!ecs_has_id(world, relationship, EcsPairIsTag)) {
        RVF_TRY(rvf_shape_read(world, module, relationship, &type->shape));
    }
    describer with = {.world = world, .module = module};
    rv_result result = describe_pairs(&with, relationship, type);
    free_nested(&with);
    type->is_variable = true;
    return complete(type, result);
}

rv_result rvf_type_built_in(rv_built_in which, rvf_type *type) {
    RVF_TRY(complete(type, rvf_library(rv_type_new_built_in(which, &type->handle))));
    type->shape.form = type->value_size > 0 ? RVF_BYTES : RVF_STRUCT;
    type->shape.size = type->value_size;
    return RV_OK;
}

rv_result rvf_type_name(rvf_type *type) {
    rv_field text = {.size = sizeof text, .name = "0", .kind = RV_STRING};
    type->is_variable = true;
    return complete(type, new_type((rv_type_desc){.name = "flecs::Name"}, &text, 1, &type->handle));
}

rv_result rvf_type_singletons(rvf_type *type) {
    rv_type_desc desc = {.name = "flecs::Singletons"};
    return complete(type, new_type(desc, NULL, 0, &type->handle));
}

void rvf_type_free(rvf_type *type) {
    if (type->handle) {
        rv_type_free(type->handle);
    }
    rvf_shape_free(&type->shape);
}

const void *rvf_parcel_value(rvf_parcel *parcel, const rvf_type *type) {
    /* A tag has no bytes, and still needs an address. */
    rvf_bytes_grow(&parcel->bytes, 0);
    parcel->slice = (rv_slice){parcel->bytes.data, parcel->bytes.size};
    return type->is_variable ? (const void *)&parcel->slice : parcel->bytes.data;
}

void *rvf_parcel_room(rvf_parcel *parcel, const rvf_type *type) {
    parcel->bytes.size = 0;
    return type->is_variable ? &parcel->slice : rvf_bytes_grow(&parcel->bytes, type->value_size);
}

rv_result rvf_parcel_filled(rvf_parcel *parcel, const rvf_type *type, rv_result result) {
    if (result == RV_OK && type->is_variable) {
        rvf_bytes_add(&parcel->bytes, parcel->slice.data, parcel->slice.count);
        rv_value_free(type->handle, &parcel->slice, sizeof parcel->slice);
    }
    return rvf_library(result);
}
