// Moving squares: a server and one player in one process, over QUIC on loopback.
#define _POSIX_C_SOURCE 200809L
#include <revenant.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct Position { float x, y; } Position;
typedef struct Controls { int8_t dx, dy; } Controls;

static rv_type *position_type, *controls_type, *controlled_by;

// Ends the program on an error, and otherwise says whether the answer was yes.
static bool check(rv_result result) {
    if (result < 0) {
        fprintf(stderr, "%s\n", rv_last_error());
        exit(1);
    }
    return result == RV_OK;
}

// The rules. They run on the server, on the player, and again after each rollback.
static void move_squares(rv_world *world, rv_step *step, void *user) {
    (void)user;
    rv_step_info frame = {.size = sizeof frame};
    check(rv_step_get_info(step, &frame));
    rv_entity square = 0;
    rv_owner_id player;
    while (check(rv_world_next(world, &square, controlled_by, &player, sizeof player))) {
        Controls controls;
        Position at;
        check(rv_step_input(step, player, &controls, sizeof controls));
        check(rv_world_get(world, square, position_type, &at, sizeof at));
        at.x += 5.0f * controls.dx * frame.seconds;
        at.y += 5.0f * controls.dy * frame.seconds;
        check(rv_world_set(world, square, position_type, &at, sizeof at));
    }
}

static void welcome_players(rv_world *world, rv_step *step, void *user) {
    (void)user;
    rv_owner_id player;
    for (size_t i = 0; check(rv_step_joined(step, i, &player)); i++) {
        Position at = {0, 0};
        rv_value values[] = {{position_type, &at, sizeof at}, {controlled_by, &player, sizeof player}};
        rv_entity square;
        check(rv_world_spawn(world, values, 2, &square));
    }
}

static rv_game *describe_game(void) {
    rv_field position[] = {RV_FIELD(Position, x, RV_F32, .precision = 0.01, .flags = RV_LERP),
                           RV_FIELD(Position, y, RV_F32, .precision = 0.01, .flags = RV_LERP)};
    rv_field controls[] = {RV_FIELD(Controls, dx, RV_I8), RV_FIELD(Controls, dy, RV_I8)};
    check(rv_type_new(&(rv_type_desc)RV_TYPE(Position, position, .flags = RV_FREQUENT), &position_type));
    check(rv_type_new(&(rv_type_desc)RV_TYPE(Controls, controls), &controls_type));
    check(rv_type_new_built_in(RV_CONTROLLED_BY, &controlled_by));

    rv_game *game;
    rv_game_desc rules = {.size = sizeof rules, .step = move_squares, .authority_step = welcome_players};
    check(rv_game_new(&rules, &game));
    check(rv_game_add(game, position_type, RV_REPLICATED));
    check(rv_game_add(game, controls_type, RV_INPUT));
    return game;
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int main(void) {
    rv_game *game = describe_game();
    rv_authority *server;
    rv_owner *player;
    rv_transport *listener, *link;
    const char *url;
    check(rv_authority_new(game, &(rv_authority_settings){.size = sizeof(rv_authority_settings)}, &server));
    check(rv_owner_new(game, &(rv_owner_settings){.size = sizeof(rv_owner_settings)}, &player));
    check(rv_quic_listen(&(rv_quic_desc){.size = sizeof(rv_quic_desc), .address = "127.0.0.1:0"}, &listener));
    check(rv_quic_url(listener, &url));
    check(rv_quic_connect(url, &link));

    // The player walks until it sees its square five metres away.
    Position drawn = {0, 0};
    for (int picture = 0; drawn.x < 5; picture++) {
        Controls controls = {.dx = 1, .dy = picture / 30 % 2};
        check(rv_authority_update(server, seconds_now(), listener));
        check(rv_owner_update(player, seconds_now(), link, &controls, sizeof controls));
        rv_entities squares;
        check(rv_view_entities(player, position_type, &squares));
        for (size_t i = 0; i < squares.count; i++) {
            check(rv_view_get(player, squares.ids[i], position_type, &drawn, sizeof drawn));
            if (picture % 15 == 0) printf("square %zu is at (%.2f, %.2f)\n", i, drawn.x, drawn.y);
        }
        check(rv_entities_free(&squares));
        nanosleep(&(struct timespec){.tv_nsec = 1000000000 / 60}, NULL);
    }

    check(rv_owner_leave(player, link));
    check(rv_owner_free(player));
    check(rv_authority_free(server));
    check(rv_transport_free(link));
    check(rv_transport_free(listener));
    check(rv_game_free(game));
    check(rv_type_free(position_type));
    check(rv_type_free(controls_type));
    check(rv_type_free(controlled_by));
}
