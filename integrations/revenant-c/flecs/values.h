/* Writing values into flecs. Every write is one that flecs' observers and queries notice. */
#ifndef RVF_VALUES_H
#define RVF_VALUES_H

#include "match.h"

/* Gives an entity a component or a pair with a packed value, unless it has that value already. */
void rvf_write_value(rv_flecs *match, const rvf_shape *shape, ecs_entity_t entity, ecs_id_t id,
                     const uint8_t *packed, size_t size);

/* Loads one kind, without taking that for a change of the game's. Null removes it. */
bool rvf_load(rv_flecs *match, const rvf_kind *kind, ecs_entity_t entity, const rvf_bytes *value);

#endif
