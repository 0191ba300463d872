/* What `is_a` does to a networked entity, and how that is undone.
 *
 * flecs gives an instance its prefab's components and children once, when the pair is added. So a
 * replay needs the pair and those children, the instance's *parts*, to be gone first. */
#ifndef RVF_PREFABS_H
#define RVF_PREFABS_H

#include "match.h"

/* Call it once the kinds are known. */
void rvf_prefabs_init(rv_flecs *match);
void rvf_prefabs_free(rv_flecs *match);

/* Whether flecs has made an entity for its parent, from a prefab's child. */
bool rvf_is_part(const rv_flecs *match, ecs_entity_t entity);

/* Deletes an instance's parts from a prefab, and frees the names that new ones will have. */
void rvf_make_room_for_prefab(rv_flecs *match, ecs_entity_t instance, ecs_entity_t prefab);

/* Takes a prefab off an instance, with its parts. */
void rvf_remove_prefab(rv_flecs *match, ecs_entity_t instance, ecs_entity_t prefab);

/* Takes off the prefabs that the step has added in this frame or later, unless `IsA` is a kind and
 * so rolls back by itself. Call it after the pull. */
void rvf_prefabs_begin_frame(rv_flecs *match, uint64_t frame);

/* Gives an entity that returns the prefabs of its first birth, if it has got none. An observer of
 * `Networked` may have added them, which does not run twice. */
void rvf_prefabs_revive(rv_flecs *match, ecs_entity_t entity);

#endif
