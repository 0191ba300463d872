/* Revenant for flecs: a flecs world as the server or as a player of a match.
 *
 * The module is source, which the CMake target Revenant::flecs compiles against your own flecs.
 * docs/cpp-flecs.md is its manual, and revenant_flecs.hpp its C++ header.
 *
 * Results are those of revenant.h, with the message in rv_flecs_last_error. A value is passed as
 * flecs stores it, and one that is filled in must be constructed already. Call everything on the
 * thread that updates, so not from a multi-threaded system.
 *
 * What is sent of a tagged type:
 * - Numbers, enums, bitmasks, strings, arrays, vectors and nested structs are sent by their
 *   reflection. A member without reflection stays local. Pointer-sized integers and ecs_id_t
 *   cannot be sent.
 * - An opaque type is sent as its `as_type`. It needs `serialize`, and the callbacks that assign
 *   that type.
 * - An entity member is sent as its id, or as zero if that entity is local or hidden from the
 *   player.
 * - Pairs are sent, with their data, if you tag the relationship. It needs a trait that marks it
 *   as one: Relationship, Exclusive, Acyclic, Traversable, Symmetric or Transitive. An enum is
 *   exclusive, so its pairs are sent.
 * - A pair's target is sent by id if it is networked, and otherwise by path, as for a prefab. A
 *   pair whose target has no path is local.
 * - IsA is sent if you tag it, and its target is a prefab. Each side makes the prefab's children
 *   itself, and a player deletes them when the pair goes. Inherited components are not sent. IsA
 *   works in the step too: a replay takes the prefab off first, so it makes the children anew.
 * - ChildOf between networked entities is always sent.
 * - Names are sent if you tag flecs' Name. Then register all your types first, because flecs
 *   turns an entity into a component that is later registered under its name.
 * - A singleton is sent if its tagged component has the trait Singleton. No player predicts it.
 *
 * How changes are found:
 * - Observers report tags, names, parents and pairs without data. They cost nothing until they
 *   change.
 * - Frequent, polled, Sparse and DontFragment components, pairs with data and singletons are
 *   compared. That costs one comparison for each simulated value in each frame.
 * - For other components, flecs' change detection names the tables that were written, and those
 *   are compared. That costs a check for each table in each frame.
 *
 * What an entity has when a rollback revives it:
 * - After ecs_delete, or rv_flecs_despawn on the server, it was deleted with its children. It
 *   returns with copies of its local components and pairs. Those with an `on_remove` hook or
 *   DontFragment are lost, and so are local children and a name that is not sent.
 * - After the server rolled back to before a spawn between updates, it was deleted while its
 *   local children waited disabled. It returns with the same copies, and with those children.
 * - After rv_flecs_despawn on a player, or a despawn that the server sent, it was only disabled
 *   and tagged `vanished`, with its local descendants. Its name was free meanwhile. It returns
 *   with all that it had. */
#ifndef REVENANT_FLECS_H
#define REVENANT_FLECS_H

#include <flecs.h>
#include <revenant.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The first index of flecs' own entities. Those below it belong to the match.
 *
 * The module keeps an empty entity at each free index of the match that flecs could otherwise
 * hand out: one that the match has used, and one where a prefab's child would go. So IsA is safe
 * on a networked entity. A local entity can still get such an index, through ecs_make_alive, or
 * from an observer while flecs merges deletions. The module then moves it to a new id, with its
 * name, components and children. */
#define RV_FLECS_LOCAL_FIRST (UINT32_C(1) << 24)

/* A flecs world's end of a match. */
typedef struct rv_flecs rv_flecs;

/* The singleton `revenant.Frame`. Only `match` has a meaning outside the step. */
typedef struct rv_flecs_frame {
    rv_flecs *match;
    uint64_t number;
    float seconds;
    bool is_authority;
    /* Whether this side has simulated the frame before. */
    bool is_replay;
} rv_flecs_frame;

/* The module's entities in one world. Each is named like `revenant.ControllerOnly`. */
typedef struct rv_flecs_ids {
    /* Tags for a component: who gets it. Each of them also makes it roll back. */
    ecs_entity_t replicated;      /* Every player who sees the entity. */
    ecs_entity_t controller_only; /* The entity's controller. */
    ecs_entity_t restricted;      /* Those whom an rv_visible_to names. */
    ecs_entity_t rolled_back;     /* No one. */
    /* A tag for a component: compare it in every frame, since it is written without `modified`. */
    ecs_entity_t polled;

    /* Tags for other types, as the rv_role of the same name. */
    ecs_entity_t input;
    ecs_entity_t event;
    ecs_entity_t command;
    ecs_entity_t authority_command;
    ecs_entity_t message;

    /* For a component, as in rv_type_desc. */
    ecs_entity_t frequent; /* A tag. */
    ecs_entity_t every;    /* uint32_t */

    /* For a member, as in rv_field. On a struct, the first four apply to each float within,
     * and `sum` to each number. */
    ecs_entity_t precision; /* double */
    ecs_entity_t lerp;      /* A tag. */
    ecs_entity_t teleport;  /* double */
    ecs_entity_t angle;     /* A tag. */
    ecs_entity_t bits;      /* uint32_t */
    ecs_entity_t max;       /* uint32_t */
    ecs_entity_t sum;       /* A tag. */

    /* Types for a member. */
    ecs_entity_t button;   /* rv_button */
    ecs_entity_t owner_id; /* rv_owner_id */

    /* For an entity, as the rv_built_in of the same name. A game that uses one of the last three
     * tags it `replicated`. */
    ecs_entity_t controlled_by;    /* rv_owner_id */
    ecs_entity_t predicted_by_all; /* A tag. */
    ecs_entity_t hidden;           /* A tag. */
    ecs_entity_t jumps;            /* uint8_t */
    ecs_entity_t moves_every;      /* uint8_t */
    ecs_entity_t sent_every;       /* uint8_t */

    /* Tags that the module puts on entities. */
    ecs_entity_t networked; /* It belongs to the match. */
    ecs_entity_t simulated; /* The step may write it. On a player, it is predicted. */
    ecs_entity_t vanished;  /* The module has disabled it, until it is revived or released. */

    /* The kinds of the systems in the two default pipelines. */
    ecs_entity_t on_step;
    ecs_entity_t on_authority_step;

    ecs_entity_t frame; /* rv_flecs_frame */
} rv_flecs_ids;

/* Adds the module to a world, and moves flecs' own ids out of the match's way. Call it before you
 * make entities. A second call only gives the ids again. */
rv_flecs_ids rv_flecs_import(ecs_world_t *world);

/* The message of this thread's last error in the module. */
const char *rv_flecs_last_error(void);

/* What both sides may choose. Leave at zero what does not apply. */
typedef struct rv_flecs_desc {
    /* The step. Default: the systems of the kind `on_step`, in the order of their ids. */
    ecs_entity_t pipeline;
    /* What the server runs after it. Default: those of the kind `on_authority_step`. */
    ecs_entity_t authority_pipeline;
    /* Server: the component that takes the place of the settings' `grid_position`. */
    ecs_entity_t grid_position;
    /* Server: a match to resume. */
    const rv_save *save;
    /* Server: as in rv_game_desc. */
    bool (*admit)(rv_owner_id owner, const uint8_t *token, size_t token_size, void *user);
    /* Adds types that flecs does not hold, such as Constructs. */
    rv_result (*add_types)(rv_game *game, void *user);
    void *user;
} rv_flecs_desc;

/* Makes a world the server, with the types that are tagged by now. `desc` and `settings` may be
 * null. A world has one match at a time. */
rv_result rv_flecs_new_authority(ecs_world_t *world, const rv_flecs_desc *desc,
                                 const rv_authority_settings *settings, rv_flecs **made);

/* Makes a world a player, likewise. */
rv_result rv_flecs_new_owner(ecs_world_t *world, const rv_flecs_desc *desc,
                             const rv_owner_settings *settings, rv_flecs **made);

/* Ends the match and deletes its entities. Call it before ecs_fini. Inside a system, an observer or
 * `defer`, the match ends when flecs merges, and inside an update when that returns. */
void rv_flecs_free(rv_flecs *match);

/* Receives, runs the step for each frame that is due or replayed, and sends. On a player it then
 * puts the view into flecs. `input` is null on the server, and for a player who does nothing.
 * Call it outside any system. It does all that it can, and gives the first error.
 *
 * - RV_ERROR_VALUE: a value is over its `max`, a string is not UTF-8, an enum holds no constant,
 *   or an entity has over 256 pairs of one relationship. Players keep the last value.
 * - RV_ERROR_UNREGISTERED: a type is used without its tag, or in a pair or as a singleton without
 *   the trait, or was tagged after the match was made.
 * - RV_ERROR_REFUSED: the server has cloned a networked entity, or added `networked` itself. That
 *   entity is local.
 * - RV_ERROR_BUSY: it was called inside a system or `defer`.
 * - RV_ERROR_DISCONNECTED: the connection has ended. Update with a new transport to connect
 *   again.
 *
 * It is no error if a name that arrives is taken, a path is unknown, or a link would make a cycle
 * or over 64 levels. The entity goes without it until flecs can take it.
 *
 * A silent player's input is all zeroes. An enum that has no constant for zero gets its first. */
rv_result rv_flecs_update(rv_flecs *match, double now, rv_transport *transport, const void *input);

/* The handles behind a match, or null where there is none. The match owns them. Do not update the
 * Authority or the Owner yourself. */
rv_authority *rv_flecs_authority(const rv_flecs *match);
rv_owner *rv_flecs_owner(const rv_flecs *match);
/* The frame that is being simulated. */
rv_step *rv_flecs_step(const rv_flecs *match);
/* Revenant's own world. Ask again after entering or leaving the step. It has RV_PREDICTED_BY,
 * which flecs does not hold. */
rv_world *rv_flecs_world(rv_flecs *match);
/* The RV_PACKED type of a tagged flecs type, or of the pair (relationship, *). */
const rv_type *rv_flecs_type(const rv_flecs *match, ecs_id_t id);

/* Makes a networked entity, in the step or between the server's updates. `stage` is the world that
 * the caller may change, such as `it->world`. `ids` are the components that you are about to set:
 * they tell two births apart, and are not added. Defer the spawn together with those sets, so that
 * an observer of `networked` finds them.
 *
 * In the step, `owner` predicts the entity under the same id. With RV_NO_OWNER only the server
 * spawns it. A side that does not spawn it gets zero and RV_ABSENT. */
rv_result rv_flecs_spawn(rv_flecs *match, ecs_world_t *stage, rv_owner_id owner,
                         const ecs_id_t *ids, size_t count, ecs_entity_t *made);

/* As ecs_delete, but a player only disables the entity, so that a revival finds its local children.
 * It gives RV_ABSENT for an entity that this side may not change now. */
rv_result rv_flecs_despawn(rv_flecs *match, ecs_world_t *stage, ecs_entity_t entity);

/* In the step, as rv_step_input, rv_step_command and so on. */
rv_result rv_flecs_step_input(rv_flecs *match, rv_owner_id owner, ecs_entity_t type, void *value);
rv_result rv_flecs_step_command(rv_flecs *match, ecs_entity_t type, size_t index,
                                rv_owner_id *sender, void *value);
rv_result rv_flecs_step_authority_command(rv_flecs *match, ecs_entity_t type, size_t index,
                                          void *value);
rv_result rv_flecs_step_emit(rv_flecs *match, ecs_entity_t source, ecs_entity_t type,
                             const void *value);
rv_result rv_flecs_step_seen(rv_flecs *match, rv_owner_id owner, ecs_entity_t entity,
                             ecs_entity_t type, void *value);

/* Between updates: gives a player's command, or on the server one of the Authority's. */
rv_result rv_flecs_command(rv_flecs *match, ecs_entity_t type, const void *value);

/* Between updates: sends a message. The server sends it to `to`, or with RV_NO_OWNER to all. */
rv_result rv_flecs_send(rv_flecs *match, rv_owner_id to, ecs_entity_t type, const void *value,
                        rv_delivery delivery);

/* Gives one of the last update's events of a type, counting from zero. */
rv_result rv_flecs_event(rv_flecs *match, ecs_entity_t type, size_t index, rv_event *event,
                         void *value);

/* The same for messages. The server's have the sender RV_NO_OWNER. */
rv_result rv_flecs_message(rv_flecs *match, ecs_entity_t type, size_t index, rv_owner_id *sender,
                           void *value);

#ifdef __cplusplus
}
#endif

#endif
