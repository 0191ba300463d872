/* The module from C, with the types that only flecs' C reflection has. */
#include <revenant_flecs.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(claim)                                                                               \
    if (!(claim)) {                                                                                \
        fprintf(stderr, "line %d: not so: %s\n%s\n", __LINE__, #claim, rv_flecs_last_error());     \
        exit(1);                                                                                   \
    }

typedef struct Sign {
    char *title;
    ecs_vec_t lines;
    uint32_t flags;
} Sign;

/* The type is made at run time, so that flecs gives it the hooks that free its strings. */
static ecs_entity_t describe_sign(ecs_world_t *world) {
    rv_flecs_ids module = rv_flecs_import(world);
    ecs_entity_t lines = ecs_vector(world, {.type = ecs_id(ecs_string_t)});
    ecs_entity_t flags = ecs_bitmask(world, {.constants = {{.name = "Lit"}, {.name = "Bent"}}});
    ecs_entity_t sign = ecs_struct(world, {.entity = ecs_entity(world, {.name = "Sign"}),
                                           .members = {{"title", .type = ecs_id(ecs_string_t)},
                                                       {"lines", .type = lines},
                                                       {"flags", .type = flags}}});
    ecs_add_id(world, sign, module.replicated);
    return sign;
}

static void add_line(Sign *sign, const char *text) {
    ecs_vec_init_if_t(&sign->lines, char *);
    *ecs_vec_append_t(NULL, &sign->lines, char *) = ecs_os_strdup(text);
}

int main(void) {
    ecs_world_t *server_world = ecs_init();
    ecs_world_t *player_world = ecs_init();
    /* The ids of types need not be the same on both sides. */
    ecs_new_low_id(player_world);
    ecs_entity_t server_sign = describe_sign(server_world);
    ecs_entity_t player_sign = describe_sign(player_world);

    rv_network *network;
    rv_transport *listener;
    rv_transport *link;
    rv_flecs *server;
    rv_flecs *player;
    CHECK(rv_network_new(1, &network) == RV_OK && rv_network_listen(network, &listener) == RV_OK);
    CHECK(rv_network_connect(network, &(rv_conditions){.size = sizeof(rv_conditions)}, &link) == 0);
    CHECK(rv_flecs_new_authority(server_world, NULL, NULL, &server) == RV_OK);
    CHECK(rv_flecs_new_owner(player_world, NULL, NULL, &player) == RV_OK);

    ecs_entity_t post;
    CHECK(rv_flecs_spawn(server, server_world, RV_NO_OWNER, &server_sign, 1, &post) == RV_OK);
    for (int frame = 0; frame < 120; frame++) {
        if (frame % 40 == 0) {
            Sign *sign = ecs_ensure_id(server_world, post, server_sign, sizeof(Sign));
            ecs_os_strset(&sign->title, frame == 0 ? "Stop" : "Go");
            add_line(sign, frame == 80 ? "last" : "line");
            sign->flags = 3;
            ecs_modified_id(server_world, post, server_sign);
        }
        rv_network_advance(network, frame / 60.0);
        CHECK(rv_flecs_update(server, frame / 60.0, listener, NULL) == RV_OK);
        CHECK(rv_flecs_update(player, frame / 60.0, link, NULL) == RV_OK);
    }

    const Sign *sign = ecs_get_id(player_world, post, player_sign);
    CHECK(sign && strcmp(sign->title, "Go") == 0 && sign->flags == 3);
    CHECK(sign->lines.count == 3 && strcmp(*ecs_vec_last_t(&sign->lines, char *), "last") == 0);

    rv_flecs_free(player);
    rv_flecs_free(server);
    rv_transport_free(link);
    rv_transport_free(listener);
    rv_network_free(network);
    ecs_fini(player_world);
    return ecs_fini(server_world);
}
