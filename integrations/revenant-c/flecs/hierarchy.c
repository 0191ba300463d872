/* Parents, names and paths. A link or a name that flecs cannot take now waits until it can. */
#include "hierarchy.h"

#include "values.h"

#include <string.h>

/* flecs walks a chain by recursion, and some of its queries abort at 128 levels. */
enum { DEPTH_MAX = 64 };
/* An entity can be reached on many ways through a relationship that is not exclusive. */
enum { VISITS_MAX = 1 << 18 };

typedef struct chain_walk {
    const ecs_world_t *world;
    ecs_entity_t relationship;
    int visits;
} chain_walk;

/* The levels from `entity` upwards, itself counted. Meeting `source` gives more than DEPTH_MAX. */
static int levels_above(chain_walk *walk, ecs_entity_t entity, ecs_entity_t source, int levels) {
    if (entity == source || levels > DEPTH_MAX || ++walk->visits > VISITS_MAX) {
        return DEPTH_MAX + 1;
    }
    int most = levels;
    for (int32_t i = 0; most <= DEPTH_MAX; i++) {
        ecs_entity_t target = ecs_get_target(walk->world, entity, walk->relationship, i);
        if (!target) {
            break;
        }
        int found = levels_above(walk, target, source, levels + 1);
        most = found > most ? found : most;
    }
    return most;
}

/* Whether the chains down from `entity`, itself counted, have at most this many levels. */
static bool fits_below(chain_walk *walk, ecs_entity_t entity, int levels) {
    if (levels < 1 || ++walk->visits > VISITS_MAX) {
        return false;
    }
    rvf_list sources = rvf_list_owners(walk->world, ecs_pair(walk->relationship, entity));
    bool fits = true;
    for (size_t i = 0; i < sources.count && fits; i++) {
        fits = fits_below(walk, sources.ids[i], levels - 1);
    }
    rvf_list_free(&sources);
    return fits;
}

bool rvf_may_link(const ecs_world_t *world, ecs_entity_t relationship, ecs_entity_t source,
                  ecs_entity_t target) {
    chain_walk walk = {world, relationship, 0};
    return fits_below(&walk, source, DEPTH_MAX - levels_above(&walk, target, source, 1));
}

void rvf_drop_name(rv_flecs *match, ecs_entity_t entity) {
    if (!ecs_get_name(match->world, entity)) {
        return;
    }
    if (match->kinds.name) {
        rvf_load(match, match->kinds.name, entity, NULL);
        rvf_list_add(&match->kinds.name->stale, entity);
    } else {
        ecs_set_name(match->world, entity, NULL);
    }
}

static bool is_name_taken(const ecs_world_t *world, ecs_entity_t parent, const char *name,
                          ecs_entity_t asker) {
    ecs_entity_t holder = name ? ecs_lookup_child(world, parent, name) : 0;
    return holder && holder != asker;
}

void rvf_put_name_aside(rv_flecs *match, ecs_world_t *stage, rvf_slot *slot) {
    const char *name = ecs_get_name(stage, slot->id);
    if (name && !match->kinds.name) {
        ecs_os_strset(&slot->name, name);
    }
    if (name) {
        ecs_remove_pair(stage, slot->id, ecs_id(EcsIdentifier), EcsName);
    }
}

void rvf_restore_name(rv_flecs *match, rvf_slot *slot) {
    ecs_world_t *world = match->world;
    char *name = slot->name;
    slot->name = NULL;
    if (name && ecs_is_alive(world, slot->id) && !ecs_get_name(world, slot->id) &&
        !is_name_taken(world, ecs_get_parent(world, slot->id), name, slot->id)) {
        ecs_set_name(world, slot->id, name);
    }
    ecs_os_free(name);
}

/* With zero, the child gets no parent. */
static void set_parent(rv_flecs *match, ecs_entity_t child, ecs_entity_t parent) {
    if (is_name_taken(match->world, parent, ecs_get_name(match->world, child), child)) {
        rvf_drop_name(match, child);
    }
    if (parent) {
        ecs_add_pair(match->world, child, EcsChildOf, parent);
    } else {
        ecs_remove_pair(match->world, child, EcsChildOf, EcsWildcard);
    }
}

void rvf_detach_children(rv_flecs *match, ecs_entity_t parent) {
    rvf_list children = rvf_list_owners(match->world, ecs_childof(parent));
    for (size_t i = 0; i < children.count; i++) {
        if (rvf_slot_of(&match->ids, children.ids[i])) {
            set_parent(match, children.ids[i], 0);
        }
    }
    rvf_list_free(&children);
}

void rvf_delete_local(rv_flecs *match, ecs_entity_t entity) {
    rvf_detach_children(match, entity);
    rvf_list children = rvf_list_owners(match->world, ecs_childof(entity));
    for (size_t i = 0; i < children.count; i++) {
        if (ecs_is_alive(match->world, children.ids[i])) {
            rvf_delete_local(match, children.ids[i]);
        }
    }
    rvf_list_free(&children);
    ecs_delete(match->world, entity);
}

void rvf_move_child(rv_flecs *match, ecs_entity_t child, ecs_entity_t parent) {
    if (!is_name_taken(match->world, parent, ecs_get_name(match->world, child), child)) {
        ecs_add_pair(match->world, child, EcsChildOf, parent);
    }
}

static ecs_entity_t networked_parent(const rv_flecs *match, ecs_entity_t child) {
    ecs_entity_t parent = ecs_get_parent(match->world, child);
    return rvf_slot_of(&match->ids, parent) ? parent : 0;
}

static rv_result pack_parent(rv_flecs *match, const rvf_kind *kind, ecs_entity_t entity,
                             const rvf_bytes *held, rvf_bytes *out) {
    (void)kind;
    (void)held;
    ecs_entity_t parent = networked_parent(match, entity);
    rvf_bytes_add(out, &parent, sizeof parent);
    return parent ? RV_OK : RV_ABSENT;
}

static bool load_parent(rv_flecs *match, const rvf_kind *kind, ecs_entity_t entity,
                        const rvf_bytes *value) {
    (void)kind;
    ecs_entity_t wanted = 0;
    if (value) {
        memcpy(&wanted, value->data, sizeof wanted);
    }
    ecs_entity_t present = networked_parent(match, entity);
    if (wanted == present) {
        return true;
    }
    if (rvf_is_living(&match->ids, wanted) &&
        rvf_may_link(match->world, EcsChildOf, entity, wanted)) {
        set_parent(match, entity, wanted);
        return true;
    }
    if (present) {
        set_parent(match, entity, 0);
    }
    return !wanted;
}

const rvf_storage rvf_parent_storage = {pack_parent, load_parent};

/* flecs reads "#12" as an id. */
static bool is_name(const char *text) {
    return text[0] == '#' ? text[1 + strspn(text + 1, "0123456789")] != '\0' : text[0] != '\0';
}

static rv_result pack_name(rv_flecs *match, const rvf_kind *kind, ecs_entity_t entity,
                           const rvf_bytes *held, rvf_bytes *out) {
    (void)kind;
    (void)held;
    const char *name = ecs_get_name(match->world, entity);
    if (!name) {
        return RV_ABSENT;
    }
    rvf_pack_text(name, strlen(name), out);
    return RV_OK;
}

static bool load_name(rv_flecs *match, const rvf_kind *kind, ecs_entity_t entity,
                      const rvf_bytes *value) {
    (void)kind;
    ecs_world_t *world = match->world;
    const uint8_t *packed = value ? value->data : NULL;
    char *text = packed ? rvf_unpack_text(&packed) : NULL;
    const char *wanted = text && is_name(text) ? text : NULL;
    bool must_wait = is_name_taken(world, ecs_get_parent(world, entity), wanted, entity);
    const char *present = ecs_get_name(world, entity);
    if (wanted && !must_wait) {
        if (!present || strcmp(present, wanted) != 0) {
            ecs_set_name(world, entity, wanted);
        }
    } else if (present) {
        /* Giving up the old name lets two entities swap theirs. */
        ecs_set_name(world, entity, NULL);
    }
    ecs_os_free(text);
    return !must_wait;
}

const rvf_storage rvf_name_storage = {pack_name, load_name};

bool rvf_path_of(const ecs_world_t *world, ecs_entity_t entity, rvf_bytes *path) {
    const char *name = ecs_get_name(world, entity);
    ecs_entity_t parent = ecs_get_parent(world, entity);
    if (!name || (parent && !rvf_path_of(world, parent, path))) {
        return false;
    }
    if (parent) {
        rvf_bytes_add(path, ".", 1);
    }
    for (; *name; name++) {
        if (*name == '.' || *name == '\\') {
            rvf_bytes_add(path, "\\", 1);
        }
        rvf_bytes_add(path, name, 1);
    }
    return true;
}

/* flecs' own lookup asserts on some paths, and follows aliases and ids. */
ecs_entity_t rvf_follow_path(const ecs_world_t *world, const uint8_t *path, size_t length) {
    char *name = ecs_os_malloc((ecs_size_t)length + 1);
    ecs_entity_t entity = 0;
    size_t at = 0;
    do {
        size_t size = 0;
        for (; at < length && path[at] != '.'; at++) {
            if (path[at] == '\\' && at + 1 < length) {
                at++;
            }
            name[size++] = (char)path[at];
        }
        name[size] = '\0';
        entity = is_name(name) ? ecs_lookup_child(world, entity, name) : 0;
        /* flecs' own entities have meanings that no peer may give to a pair. */
        if (entity == EcsFlecs) {
            entity = 0;
        }
    } while (entity && at++ < length);
    ecs_os_free(name);
    return entity;
}
