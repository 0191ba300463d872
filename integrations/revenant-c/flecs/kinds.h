/* The types of a match. A kind is one flecs type in one role, with the way that flecs stores it. */
#ifndef RVF_KINDS_H
#define RVF_KINDS_H

#include "types.h"

typedef struct rvf_kind rvf_kind;

/* How one of Revenant's components is read from a flecs entity, and written to one. */
typedef struct rvf_storage {
    /* Appends the packed value, or gives RV_ABSENT. `held` is Revenant's present one, or null. */
    rv_result (*pack)(rv_flecs *match, const rvf_kind *kind, ecs_entity_t entity,
                      const rvf_bytes *held, rvf_bytes *out);
    /* Sets the value, or with null removes it. It gives false if a part has to wait. */
    bool (*load)(rv_flecs *match, const rvf_kind *kind, ecs_entity_t entity,
                 const rvf_bytes *value);
} rvf_storage;

extern const rvf_storage rvf_component_storage;
extern const rvf_storage rvf_pair_storage;
extern const rvf_storage rvf_parent_storage;
extern const rvf_storage rvf_name_storage;

struct rvf_kind {
    rv_flecs *match;
    /* The component, or the relationship. */
    ecs_entity_t entity;
    /* What an entity has of it: the component, or a pair that may have a wildcard. */
    ecs_id_t id;
    /* Zero for one that every game has. */
    rv_role role;
    rvf_type type;
    /* Null for a type that is no component, such as an event. */
    const rvf_storage *storage;
    bool is_sent;
    bool is_singleton;

    /* The entities with this kind, if it has data. */
    ecs_query_t *query;
    bool query_detects_changes;
    /* Whether its values are compared even where flecs reports no change. */
    bool is_polled;
    /* Entities on which flecs may have changed it. */
    rvf_list touched;
    /* Entities for which flecs may lack Revenant's value. */
    rvf_list stale;
};

typedef struct rvf_kinds {
    /* The components, in the order in which they are loaded, and then the other types. */
    rvf_kind **all;
    size_t count;
    size_t component_count;
    /* Either may be null. */
    rvf_kind *name;
    rvf_kind *input;
    /* The tag of the singletons' holder, which only a game with singletons has. */
    bool has_singletons;
    rvf_type singletons;
} rvf_kinds;

/* Describes each tagged type, and adds it to the game. Free the kinds even after an error. */
rv_result rvf_kinds_gather(rv_flecs *match, rv_game *game);
void rvf_kinds_free(rvf_kinds *kinds);

/* The component with this id, or with the relationship of this pair. Null if there is none. */
rvf_kind *rvf_component_kind(const rvf_kinds *kinds, ecs_id_t id);

/* The error for a component that is used as a singleton, and so would not be sent. */
rv_result rvf_lacks_singleton_trait(void);

/* Finds a type in a role, or says which tag it lacks. */
rv_result rvf_payload_kind(const rv_flecs *match, ecs_entity_t type, rv_role role,
                           const rvf_kind **found);

#endif
