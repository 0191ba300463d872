/* Keeps flecs' own ids away from those of the match.
 *
 * An index that the match has used is never free in flecs: it holds the entity or a placeholder. */
#ifndef RVF_IDS_H
#define RVF_IDS_H

#include "lists.h"

typedef struct rvf_keepsake rvf_keepsake;

typedef enum rvf_life {
    RVF_VACANT,  /* flecs has no entity with the slot's id. */
    RVF_LIVING,
    RVF_VANISHED /* A player keeps the entity, disabled. */
} rvf_life;

/* One index of the match. A slot stays at its address until the match ends. */
typedef struct rvf_slot {
    /* The entity that is or was last there, or zero. */
    ecs_entity_t id;
    ecs_entity_t placeholder;
    rvf_life life;
    bool is_simulated;
    /* Whether the game has spawned `id` since the last push. */
    bool is_newborn;
    /* Whether the view has reported `id`, and so will also report its release. */
    bool is_reported;
    /* The local components of `id`, while it is deleted and may be revived. */
    rvf_keepsake *keepsake;
    /* On the server, the parent of its local children meanwhile, or zero. */
    ecs_entity_t shelter;
    /* The name of `id` while it is vanished, if names are not sent. */
    char *name;
    /* On the server, the frame after whose commit `id` cannot be revived. */
    uint64_t kept_until;
} rvf_slot;

typedef struct rvf_ids {
    ecs_world_t *world;
    /* By index. */
    ecs_map_t slots;
    /* How far the ids of the children of prefabs lie from the ids of those prefabs. */
    rvf_list prefab_offsets;
    /* Entities that flecs is deleting. */
    rvf_list dying;
    ecs_entity_t alarm;
} rvf_ids;

void rvf_ids_move_local_range(ecs_world_t *world);

/* Its observers become children of `root`. */
void rvf_ids_init(rvf_ids *ids, ecs_world_t *world, ecs_entity_t root);
void rvf_ids_free(rvf_ids *ids);

/* Whether an id lies in the match's range. */
bool rvf_is_match_id(ecs_entity_t id);

/* The slot with the index of `id`, or null. */
rvf_slot *rvf_slot_at(const rvf_ids *ids, ecs_entity_t id);
/* The slot of exactly this entity, unless it is vacant. */
rvf_slot *rvf_slot_of(const rvf_ids *ids, ecs_entity_t id);
/* Whether this is a living entity of the match, in flecs too. */
bool rvf_is_living(const rvf_ids *ids, ecs_entity_t id);

/* The local entity that has the index of `id`, or zero. */
ecs_entity_t rvf_ids_squatter(const rvf_ids *ids, ecs_entity_t id);

/* Makes `id` alive and empty, also inside a system. Its index must be vacant, with no squatter. */
rvf_slot *rvf_ids_occupy(rvf_ids *ids, ecs_entity_t id);

/* Puts a placeholder at the index of a dead entity, if the index is free. */
void rvf_ids_hold(rvf_ids *ids, ecs_entity_t dead);

/* The same for an entity that flecs is about to delete, as soon as it has. For an observer. */
void rvf_ids_hold_soon(rvf_ids *ids, ecs_world_t *stage, ecs_entity_t dying);

/* Makes an entity whose id is certain to be outside the match's range. */
ecs_entity_t rvf_ids_new_local(rvf_ids *ids);

#endif
