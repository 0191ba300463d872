/* Births, deaths and revivals in flecs. An entity that returns has the id that it had, and its
 * local components. */
#ifndef RVF_LIVES_H
#define RVF_LIVES_H

#include "match.h"

void rvf_lives_init(rv_flecs *match);
/* Deletes every entity of the match. */
void rvf_lives_free(rv_flecs *match);

/* Has all components of an entity loaded again. */
void rvf_mark_stale(rv_flecs *match, ecs_entity_t id);

/* Makes or revives an entity, and has its components loaded. It gives null if flecs cannot. */
rvf_slot *rvf_arrive(rv_flecs *match, ecs_entity_t id, bool is_simulated);
/* Tags those that have arrived, once they have their components. */
void rvf_tag_arrivals(rv_flecs *match);

/* Disables a player's entity, with its local descendants. */
void rvf_vanish(rv_flecs *match, rvf_slot *slot);
/* Deletes an entity for good, or on the server until a rollback revives it. */
void rvf_release(rv_flecs *match, rvf_slot *slot);

/* Completes the spawns and deletions that went through flecs. Those that Revenant must
 * despawn are then in `lives.despawned`. */
void rvf_settle(rv_flecs *match);

/* Frees what was kept for the revival of a deleted entity. */
void rvf_drop_keepsake(rv_flecs *match, rvf_slot *slot);

/* Frees the keepsakes of those whose death has committed on the server. */
void rvf_forget_buried(rv_flecs *match);

#endif
