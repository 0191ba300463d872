/* Finds the tagged types of a world. Each becomes one kind for each of its roles. */
#include "match.h"

typedef struct tagged_role {
    ecs_entity_t tag;
    rv_role role;
} tagged_role;

static rvf_kind *new_kind(rv_flecs *match, ecs_entity_t entity, rv_role role) {
    rvf_kinds *kinds = &match->kinds;
    rvf_kind *kind = ecs_os_calloc_t(rvf_kind);
    *kind = (rvf_kind){.match = match, .entity = entity, .id = entity, .role = role};
    kind->is_sent = !ecs_has_id(match->world, entity, match->module.rolled_back);
    kinds->all = ecs_os_realloc_n(kinds->all, rvf_kind *, (ecs_size_t)kinds->count + 1);
    kinds->all[kinds->count++] = kind;
    return kind;
}

/* flecs lets any entity be a relationship, so only a trait says that it is meant as one. */
static bool is_relationship(const ecs_world_t *world, ecs_entity_t entity) {
    const ecs_id_t traits[] = {EcsRelationship, EcsExclusive, EcsAcyclic, EcsSymmetric,
                               EcsTransitive};
    for (size_t i = 0; i < sizeof traits / sizeof *traits; i++) {
        if (ecs_has_id(world, entity, traits[i])) {
            return true;
        }
    }
    return false;
}

static rv_built_in built_in_of(const rv_flecs_ids *module, ecs_entity_t entity) {
    const struct {
        ecs_entity_t entity;
        rv_built_in which;
    } all[] = {{module->controlled_by, RV_CONTROLLED_BY},
               {module->predicted_by_all, RV_PREDICTED_BY_ALL},
               {module->hidden, RV_HIDDEN},
               {module->jumps, RV_JUMPS},
               {module->moves_every, RV_MOVES_EVERY},
               {module->sent_every, RV_SENT_EVERY}};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
        if (all[i].entity == entity) {
            return all[i].which;
        }
    }
    return 0;
}

rv_result rvf_lacks_singleton_trait(void) {
    return rvf_fail(RV_ERROR_UNREGISTERED, "to set it on the world, give it the trait `Singleton`");
}

static rv_result add_built_in(rv_flecs *match, ecs_entity_t entity, rv_role role) {
    rvf_kind *kind = new_kind(match, entity, role);
    kind->storage = &rvf_component_storage;
    return rvf_type_built_in(built_in_of(&match->module, entity), &kind->type);
}

static rv_result add_component(rv_flecs *match, ecs_entity_t entity, rv_role role) {
    ecs_world_t *world = match->world;
    rv_built_in built_in = built_in_of(&match->module, entity);
    if (entity == EcsChildOf || entity == EcsName || (built_in && built_in < RV_JUMPS)) {
        return RV_OK;
    }
    if (!ecs_get_name(world, entity)) {
        return rvf_fail(RV_ERROR_ARGUMENT, "it needs a name, by which the other side knows it");
    }
    if (rvf_component_kind(&match->kinds, entity) ||
        rvf_component_kind(&match->kinds, ecs_pair(entity, EcsWildcard))) {
        return rvf_fail(RV_ERROR_ARGUMENT, "it has two tags that say who gets it; keep one");
    }
    if (built_in) {
        return add_built_in(match, entity, RV_COMPONENT);
    }
    rvf_kind *kind = new_kind(match, entity, role);
    if (is_relationship(world, entity)) {
        kind->id = ecs_pair(entity, EcsWildcard);
        kind->storage = &rvf_pair_storage;
        RVF_TRY(rvf_type_pairs(world, &match->module, entity, &kind->type));
    } else {
        kind->storage = &rvf_component_storage;
        RVF_TRY(rvf_type_reflected(world, &match->module, entity, &kind->type));
    }
    kind->is_singleton = ecs_has_id(world, entity, EcsSingleton);
    match->kinds.has_singletons |= kind->is_singleton;
    if (!kind->is_singleton && ecs_owns_id(world, entity, entity)) {
        return rvf_lacks_singleton_trait();
    }
    return RV_OK;
}

static rv_result add_payload(rv_flecs *match, ecs_entity_t entity, rv_role role) {
    rvf_kind *kind = new_kind(match, entity, role);
    if (role == RV_INPUT) {
        match->kinds.input = kind;
    }
    return rvf_type_reflected(match->world, &match->module, entity, &kind->type);
}

static rv_result add_tagged(rv_flecs *match, const tagged_role *roles, size_t count,
                            rv_result (*add)(rv_flecs *, ecs_entity_t, rv_role)) {
    rv_result result = RV_OK;
    for (size_t role = 0; role < count; role++) {
        rvf_list found = rvf_list_owners(match->world, roles[role].tag);
        /* By id, IsA comes first, so a prefab's values never replace those that were sent. */
        rvf_list tagged = rvf_list_take(&found);
        for (size_t i = 0; i < tagged.count && result == RV_OK; i++) {
            result = add(match, tagged.ids[i], roles[role].role);
            result = rvf_within(result, "type", ecs_get_name(match->world, tagged.ids[i]));
        }
        rvf_list_free(&tagged);
    }
    return result;
}

static rv_result add_hierarchy(rv_flecs *match) {
    rvf_kind *parent = new_kind(match, EcsChildOf, 0);
    parent->id = ecs_childof(EcsWildcard);
    parent->storage = &rvf_parent_storage;
    RVF_TRY(rvf_type_built_in(RV_CHILD_OF, &parent->type));

    if (!ecs_has_id(match->world, EcsName, match->module.replicated)) {
        return RV_OK;
    }
    /* A name is only free or taken under some parent, so it is loaded after that. */
    rvf_kind *name = new_kind(match, EcsName, RV_REPLICATED);
    name->id = ecs_pair(ecs_id(EcsIdentifier), EcsName);
    name->storage = &rvf_name_storage;
    match->kinds.name = name;
    return rvf_type_name(&name->type);
}

/* flecs does not hold the list, so it is no kind. */
static rv_result add_predictors(rv_game *game) {
    rv_type *type = NULL;
    RVF_TRY(rvf_library(rv_type_new_built_in(RV_PREDICTED_BY, &type)));
    rv_result result = rvf_library(rv_game_add(game, type, RV_COMPONENT));
    rv_type_free(type);
    return result;
}

rv_result rvf_kinds_gather(rv_flecs *match, rv_game *game) {
    const rv_flecs_ids *module = &match->module;
    const tagged_role components[] = {{module->replicated, RV_REPLICATED},
                                      {module->controller_only, RV_CONTROLLER_ONLY},
                                      {module->restricted, RV_RESTRICTED},
                                      {module->rolled_back, RV_COMPONENT}};
    const tagged_role payloads[] = {{module->input, RV_INPUT},
                                    {module->event, RV_EVENT},
                                    {module->command, RV_COMMAND},
                                    {module->authority_command, RV_AUTHORITY_COMMAND},
                                    {module->message, RV_MESSAGE}};
    rvf_kinds *kinds = &match->kinds;
    RVF_TRY(add_tagged(match, components, sizeof components / sizeof *components, add_component));
    RVF_TRY(add_built_in(match, module->controlled_by, 0));
    RVF_TRY(add_built_in(match, module->predicted_by_all, 0));
    RVF_TRY(add_built_in(match, module->hidden, 0));
    RVF_TRY(add_hierarchy(match));
    kinds->component_count = kinds->count;
    RVF_TRY(add_tagged(match, payloads, sizeof payloads / sizeof *payloads, add_payload));

    for (size_t i = 0; i < kinds->count; i++) {
        const rvf_kind *kind = kinds->all[i];
        if (kind->role) {
            rv_result result = rvf_library(rv_game_add(game, kind->type.handle, kind->role));
            RVF_TRY(rvf_within(result, "type", ecs_get_name(match->world, kind->entity)));
        }
    }
    RVF_TRY(add_predictors(game));
    if (!kinds->has_singletons) {
        return RV_OK;
    }
    RVF_TRY(rvf_type_singletons(&kinds->singletons));
    return rvf_library(rv_game_add(game, kinds->singletons.handle, RV_REPLICATED));
}

void rvf_kinds_free(rvf_kinds *kinds) {
    for (size_t i = 0; i < kinds->count; i++) {
        rvf_type_free(&kinds->all[i]->type);
        rvf_list_free(&kinds->all[i]->touched);
        rvf_list_free(&kinds->all[i]->stale);
        ecs_os_free(kinds->all[i]);
    }
    ecs_os_free(kinds->all);
    rvf_type_free(&kinds->singletons);
}

rvf_kind *rvf_component_kind(const rvf_kinds *kinds, ecs_id_t id) {
    ecs_id_t any_target = ECS_IS_PAIR(id) ? ecs_pair(ECS_PAIR_FIRST(id), EcsWildcard) : id;
    for (size_t i = 0; i < kinds->count && kinds->all[i]->storage; i++) {
        if (kinds->all[i]->id == id || kinds->all[i]->id == any_target) {
            return kinds->all[i];
        }
    }
    return NULL;
}

static const char *tag_name(rv_role role) {
    switch (role) {
    case RV_INPUT: return "Input";
    case RV_EVENT: return "Event";
    case RV_COMMAND: return "Command";
    case RV_AUTHORITY_COMMAND: return "AuthorityCommand";
    default: return "Message";
    }
}

rv_result rvf_payload_kind(const rv_flecs *match, ecs_entity_t type, rv_role role,
                           const rvf_kind **found) {
    for (size_t i = match->kinds.component_count; i < match->kinds.count; i++) {
        *found = match->kinds.all[i];
        if ((*found)->entity == type && (*found)->role == role) {
            return RV_OK;
        }
    }
    rv_result result = rvf_fail(RV_ERROR_UNREGISTERED, "tag it `%s` before the match is made",
                                tag_name(role));
    bool exists = type && ecs_is_alive(match->world, type);
    return rvf_within(result, "type", exists ? ecs_get_name(match->world, type) : NULL);
}
