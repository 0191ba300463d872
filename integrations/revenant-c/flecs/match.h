/* One flecs world's end of a match.
 *
 * Revenant's world is the history, and flecs is a copy of it. After a push, the two agree on all
 * that this side simulates. Between a player's updates, flecs holds the view instead. */
#ifndef RVF_MATCH_H
#define RVF_MATCH_H

#include "errors.h"
#include "kinds.h"

/* Entities whose birth or death one of the two worlds has yet to learn of. */
typedef struct rvf_lives {
    /* Spawned through flecs. */
    rvf_list born;
    /* Deleted or despawned through flecs. */
    rvf_list lost;
    /* Those of them that this side had the right to end. */
    rvf_list despawned;
    /* Brought into flecs, and waiting for their tags. */
    rvf_list arrived;
    /* On a player, to be checked against the view. */
    rvf_list unsure;
    /* On the server, those with a keepsake. */
    rvf_list buried;
} rvf_lives;

typedef struct rvf_prefabs {
    /* The relationship from a prefab's child, and from each copy of it, to the prefab. */
    ecs_entity_t part_of;
    /* The frame that began last. */
    uint64_t frame;
    /* What the step has added lately, and what a rollback has taken off an unborn entity. */
    rvf_bytes added;
    rvf_bytes undone;
} rvf_prefabs;

struct rv_flecs {
    ecs_world_t *world;
    rv_flecs_ids module;
    rv_flecs_desc desc;
    /* The parent of the module's observers, queries and pipelines. */
    ecs_entity_t root;
    /* The component through which the match ends at flecs' next merge. */
    ecs_entity_t ending;

    /* One of the two is null. */
    rv_authority *authority;
    rv_owner *owner;
    rv_world *history;
    /* Null outside the step. */
    rv_step *step;
    uint64_t next_new_frame;
    /* Whether the game has asked for `history` in this update, and so may write it past flecs. */
    bool is_history_lent;
    bool has_replayed;
    bool hides_by_default;
    bool is_updating;
    bool is_running_systems;
    /* Whether the game has freed the match at a time when it could not be. */
    bool is_ending;

    rvf_ids ids;
    rvf_kinds kinds;
    rvf_lives lives;
    rvf_prefabs prefabs;
    /* The entity of Revenant's that holds the singletons. flecs has none for it. */
    ecs_entity_t holder;
    ecs_query_t *controlled;

    /* What the module itself is writing, which is no change of the game's. */
    const rvf_kind *loading_kind;
    ecs_entity_t loading_entity;

    rvf_first_error error;
};

/* Whether this side may change an entity now. */
static inline bool rvf_may_write(const rv_flecs *match, const rvf_slot *slot) {
    return match->authority || (match->step && slot && slot->is_simulated);
}

#endif
