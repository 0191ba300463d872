/* A flecs type as Revenant knows it, and its packed values on their way through revenant.h. */
#ifndef RVF_TYPES_H
#define RVF_TYPES_H

#include "shape.h"

typedef struct rvf_type {
    rv_type *handle;
    rvf_shape shape;
    /* The size that revenant.h takes a value with. */
    size_t value_size;
    /* What it adds to the kind of a spawn. */
    uint16_t spawn_kind;
    /* Whether a value crosses as an rv_slice. */
    bool is_variable;
    /* Whether the view blends two values of it. */
    bool glides;
} rvf_type;

/* Each fills in a type that is all zeroes. Free it even after an error. */
rv_result rvf_type_reflected(const ecs_world_t *world, const rv_flecs_ids *module,
                             ecs_entity_t reflected, rvf_type *type);
/* All pairs of a relationship. The shape is that of one pair's value. */
rv_result rvf_type_pairs(const ecs_world_t *world, const rv_flecs_ids *module,
                         ecs_entity_t relationship, rvf_type *type);
rv_result rvf_type_built_in(rv_built_in which, rvf_type *type);
rv_result rvf_type_name(rvf_type *type);
rv_result rvf_type_singletons(rvf_type *type);
void rvf_type_free(rvf_type *type);

/* One packed value. All zeroes is an empty parcel, and one can be used again and again. */
typedef struct rvf_parcel {
    rvf_bytes bytes;
    rv_slice slice;
} rvf_parcel;

/* What to pass to a function of revenant.h that reads the value. */
const void *rvf_parcel_value(rvf_parcel *parcel, const rvf_type *type);
/* What to pass to one that fills it in. Give that function's result to rvf_parcel_filled. */
void *rvf_parcel_room(rvf_parcel *parcel, const rvf_type *type);
rv_result rvf_parcel_filled(rvf_parcel *parcel, const rvf_type *type, rv_result result);

#endif
