/* What an entity has that Revenant does not know of, kept while flecs has deleted that entity. */
#ifndef RVF_KEEPSAKE_H
#define RVF_KEEPSAKE_H

#include "match.h"

/* Copies an entity's local components and pairs. One that cannot be copied is moved. It gives
 * null if there are none. */
rvf_keepsake *rvf_keepsake_take(rv_flecs *match, ecs_entity_t entity);

/* Gives an entity those that it lacks, and frees the keepsake. Either function takes null. */
void rvf_keepsake_restore(rv_flecs *match, rvf_keepsake *keepsake, ecs_entity_t entity);
void rvf_keepsake_free(rv_flecs *match, rvf_keepsake *keepsake);

/* Moves a local entity that has taken an index of the match to another id, with its children and
 * the pairs that name it. It gives false for one that flecs itself depends on. */
bool rvf_evict(rv_flecs *match, ecs_entity_t squatter);

#endif
