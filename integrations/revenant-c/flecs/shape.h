/* A flecs type's reflection, read once into a tree. A shape that was read can be packed and
 * unpacked without asking flecs about the type again. */
#ifndef RVF_SHAPE_H
#define RVF_SHAPE_H

#include "ids.h"

typedef enum rvf_form {
    RVF_BYTES, /* It is packed as it is stored. */
    RVF_BOOL,
    RVF_STRING,
    RVF_ENTITY,
    RVF_ENUM,
    RVF_STRUCT, /* One part for each member. */
    RVF_ARRAY,  /* One part, the element. */
    RVF_LIST,   /* Likewise. */
    RVF_OPAQUE  /* One part, the type that it is serialized as. */
} rvf_form;

typedef struct rvf_shape {
    rvf_form form;
    ecs_entity_t type;
    size_t size;
    /* For a shape with no parts but an enum, what it is to Revenant. */
    rv_kind kind;
    /* Whether it holds a string or a list. */
    bool is_variable;

    /* For a member of a struct. */
    ecs_entity_t member;
    const char *name;
    size_t offset;

    struct rvf_shape *parts;
    /* How many members, elements or constants it has. */
    size_t count;
    /* An enum's, ordered by value. */
    rv_constant *constants;
    /* The position of the one that is zero, or else of the first. */
    size_t zero_constant;
    EcsOpaque opaque;
} rvf_shape;

/* Reads a type. A tag is a struct with no members. Free the shape even after an error. */
rv_result rvf_shape_read(const ecs_world_t *world, const rv_flecs_ids *module, ecs_entity_t type,
                         rvf_shape *shape);
void rvf_shape_free(rvf_shape *shape);

/* Appends the packed form of a value. */
rv_result rvf_pack(const rvf_ids *ids, const rvf_shape *shape, const void *value, rvf_bytes *out);
/* Appends the value that is all zeroes, as far as its enums have a constant for that. */
void rvf_pack_zero(const rvf_shape *shape, rvf_bytes *out);
void rvf_pack_text(const char *text, size_t length, rvf_bytes *out);

/* These move `*packed` past what they read. It comes from the library, which has checked it. */
void rvf_unpack(const rvf_ids *ids, const rvf_shape *shape, const uint8_t **packed, void *value);
void rvf_skip(const rvf_shape *shape, const uint8_t **packed);
uint32_t rvf_unpack_count(const uint8_t **packed);
/* The caller frees the text with ecs_os_free. */
char *rvf_unpack_text(const uint8_t **packed);

#endif
