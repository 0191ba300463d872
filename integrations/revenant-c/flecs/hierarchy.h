/* Parents, names and paths. flecs aborts on a cycle or on two children with one name, so each link
 * and name is checked before flecs sees it. */
#ifndef RVF_HIERARCHY_H
#define RVF_HIERARCHY_H

#include "match.h"

/* Whether a pair of an acyclic relationship makes neither a cycle nor too long a chain. */
bool rvf_may_link(const ecs_world_t *world, ecs_entity_t relationship, ecs_entity_t source,
                  ecs_entity_t target);

/* Takes the name off a networked entity. One that is sent returns when it is next loaded. */
void rvf_drop_name(rv_flecs *match, ecs_entity_t entity);

/* Frees the names that a prefab's children will have under an instance. */
void rvf_make_room_for_prefab(rv_flecs *match, ecs_entity_t instance, ecs_entity_t prefab);

/* Takes the networked children from a parent, so that they outlive it. */
void rvf_detach_children(rv_flecs *match, ecs_entity_t parent);

/* Appends an entity's path. It gives false if the entity or one of its ancestors has no name. */
bool rvf_path_of(const ecs_world_t *world, ecs_entity_t entity, rvf_bytes *path);

/* The entity at a path that may hold anything, or zero. */
ecs_entity_t rvf_follow_path(const ecs_world_t *world, const uint8_t *path, size_t length);

#endif
