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

/* Takes the name off a player's entity that vanishes, since the server may give it to another. */
void rvf_put_name_aside(rv_flecs *match, ecs_world_t *stage, rvf_slot *slot);
/* Gives back a name that is not sent, unless the entity has a new one or another has taken it. */
void rvf_restore_name(rv_flecs *match, rvf_slot *slot);

/* Deletes a local entity with its local descendants. The networked ones outlive it. */
void rvf_delete_local(rv_flecs *match, ecs_entity_t entity);

/* Gives a local entity another parent, unless its name is taken there. */
void rvf_move_child(rv_flecs *match, ecs_entity_t child, ecs_entity_t parent);

/* Takes the networked children from a parent, so that they outlive it. */
void rvf_detach_children(rv_flecs *match, ecs_entity_t parent);

/* Appends an entity's path. It gives false if the entity or one of its ancestors has no name. */
bool rvf_path_of(const ecs_world_t *world, ecs_entity_t entity, rvf_bytes *path);

/* The entity at a path that may hold anything, or zero. */
ecs_entity_t rvf_follow_path(const ecs_world_t *world, const uint8_t *path, size_t length);

#endif
