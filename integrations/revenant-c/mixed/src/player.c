// A player of the game in tests/mixed.rs, with the same types and the same rules.
#include <revenant.h>
#include <stdio.h>
#include <stdlib.h>

typedef enum Team { RED, BLUE } Team;
typedef struct Position { float at[2]; } Position;
typedef struct Pilot { char *name; Team team; rv_slice shots; } Pilot;
typedef struct Controls { float speed; rv_button fire; } Controls;

typedef struct Player {
    rv_type *position, *pilot, *controlled_by;
    rv_owner *owner;
    rv_transport *link;
} Player;

static bool check(rv_result result) {
    if (result < 0) {
        fprintf(stderr, "%s\n", rv_last_error());
        abort();
    }
    return result == RV_OK;
}

static void fire(const Player *self, rv_world *world, rv_step *step, rv_entity ship, rv_owner_id by, Position at) {
    rv_entity shot;
    Pilot pilot;
    check(rv_step_spawn(step, by, &(rv_value){self->position, &at, sizeof at}, 1, &shot));
    check(rv_world_get(world, ship, self->pilot, &pilot, sizeof pilot));
    Pilot changed = {pilot.name, pilot.team == RED ? BLUE : RED, {&shot, 1}};
    check(rv_world_set(world, ship, self->pilot, &changed, sizeof changed));
    check(rv_value_free(self->pilot, &pilot, sizeof pilot));
}

static void fly(rv_world *world, rv_step *step, void *user) {
    const Player *self = user;
    rv_entity ship = 0;
    rv_owner_id by;
    while (check(rv_world_next(world, &ship, self->controlled_by, &by, sizeof by))) {
        Controls controls;
        Position position;
        check(rv_step_input(step, by, &controls, sizeof controls));
        check(rv_world_get(world, ship, self->position, &position, sizeof position));
        position.at[0] += controls.speed;
        check(rv_world_set(world, ship, self->position, &position, sizeof position));
        if (controls.fire.pressed) fire(self, world, step, ship, by, position);
    }
}

Player *player_new(rv_transport *link) {
    Player *self = calloc(1, sizeof *self);
    if (!self) return NULL;
    self->link = link;

    rv_type *team, *controls;
    rv_constant teams[] = {{"Red", RED}, {"Blue", BLUE}};
    check(rv_type_new_enum(&(rv_enum_desc){sizeof(rv_enum_desc), "Team", sizeof(Team), teams, 2}, &team));
    rv_field position_fields[] = {RV_FIELD(Position, at, RV_VEC2, .precision = 0.25, .flags = RV_LERP)};
    rv_field pilot_fields[] = {RV_FIELD(Pilot, name, RV_STRING),
                               RV_FIELD(Pilot, team, RV_NESTED, .nested = team),
                               RV_FIELD(Pilot, shots, RV_ENTITY, .flags = RV_LIST)};
    rv_field controls_fields[] = {RV_FIELD(Controls, speed, RV_F32), RV_FIELD(Controls, fire, RV_BUTTON)};
    check(rv_type_new(&(rv_type_desc)RV_TYPE(Position, position_fields, .flags = RV_FREQUENT), &self->position));
    check(rv_type_new(&(rv_type_desc)RV_TYPE(Pilot, pilot_fields), &self->pilot));
    check(rv_type_new(&(rv_type_desc)RV_TYPE(Controls, controls_fields), &controls));
    check(rv_type_new_built_in(RV_CONTROLLED_BY, &self->controlled_by));

    rv_game *game;
    check(rv_game_new(&(rv_game_desc){.size = sizeof(rv_game_desc), .step = fly, .user = self}, &game));
    check(rv_game_add(game, self->position, RV_REPLICATED));
    check(rv_game_add(game, self->pilot, RV_REPLICATED));
    check(rv_game_add(game, controls, RV_INPUT));
    check(rv_owner_new(game, &(rv_owner_settings){.size = sizeof(rv_owner_settings)}, &self->owner));
    return self;
}

void player_update(Player *self, double now, float speed, bool fires) {
    Controls controls = {speed, {.pressed = fires}};
    check(rv_owner_update(self->owner, now, self->link, &controls, sizeof controls));
}

uint64_t player_checksum(const Player *self) {
    rv_world *world;
    uint64_t checksum;
    check(rv_owner_world(self->owner, &world));
    check(rv_world_checksum(world, &checksum));
    return checksum;
}

uint64_t player_spawns_kept(const Player *self) {
    rv_owner_info info = {.size = sizeof info};
    check(rv_owner_get_info(self->owner, &info));
    return info.predicted_spawns_kept;
}
