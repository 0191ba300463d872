// The good and the stale handles for the program that misuse.py writes. Its calls are made inside a
// callback, since only there is a step good.
#include "expect.h"

#define HANDLES(kind) static kind *good_##kind, *stale_##kind
HANDLES(rv_type);
HANDLES(rv_game);
HANDLES(rv_world);
HANDLES(rv_step);
HANDLES(rv_transport);
HANDLES(rv_network);
HANDLES(rv_authority);
HANDLES(rv_owner);
HANDLES(rv_save);
static rv_world *lent_rv_world, *returned_rv_world;
static rv_entity entity;
// Zeroes, for any value or result.
static uint64_t room[16];

static rv_authority *running;
static bool has_run;

static void misuse_everything(void);

static void step(rv_world *world, rv_step *step, void *user) {
    (void)user;
    if (!stale_rv_step) {
        stale_rv_step = step;
        returned_rv_world = world;
    } else if (!has_run) {
        good_rv_step = step;
        lent_rv_world = world;
        misuse_everything();
        FAILS(RV_ERROR_BUSY, "in use", rv_authority_update(running, 9, good_rv_transport));
        FAILS(RV_ERROR_BUSY, "in use", rv_authority_free(running));
        has_run = true;
    }
}

static void make_each(rv_type **type, rv_game **game, rv_network **network, rv_transport **transport,
                      rv_authority **authority, rv_world **world, rv_owner **owner, rv_save **save) {
    rv_field field = {.size = sizeof field, .name = "0", .kind = RV_U32};
    rv_type_desc number = {.size = sizeof number, .name = "Number", .value_size = 4, .fields = &field, .field_count = 1};
    OK(rv_type_new(&number, type));
    OK(rv_game_new(&(rv_game_desc){.size = sizeof(rv_game_desc), .step = step}, game));
    OK(rv_game_add(*game, *type, RV_REPLICATED));
    OK(rv_game_add(*game, *type, RV_INPUT));
    OK(rv_network_new(1, network));
    OK(rv_network_connect(*network, &(rv_conditions){.size = sizeof(rv_conditions)}, transport));
    OK(rv_authority_new(*game, &(rv_authority_settings){.size = sizeof(rv_authority_settings)}, authority));
    OK(rv_authority_world(*authority, world));
    OK(rv_owner_new(*game, &(rv_owner_settings){.size = sizeof(rv_owner_settings)}, owner));
    OK(rv_authority_save(*authority, save));
}

int main(void) {
    make_each(&stale_rv_type, &stale_rv_game, &stale_rv_network, &stale_rv_transport,
              &stale_rv_authority, &stale_rv_world, &stale_rv_owner, &stale_rv_save);
    OK(rv_type_free(stale_rv_type));
    OK(rv_game_free(stale_rv_game));
    OK(rv_network_free(stale_rv_network));
    OK(rv_transport_free(stale_rv_transport));
    OK(rv_authority_free(stale_rv_authority));
    OK(rv_owner_free(stale_rv_owner));
    OK(rv_save_free(stale_rv_save));
    make_each(&good_rv_type, &good_rv_game, &good_rv_network, &good_rv_transport,
              &good_rv_authority, &good_rv_world, &good_rv_owner, &good_rv_save);
    OK(rv_world_spawn(good_rv_world, NULL, 0, &entity));
    uint64_t before, after;
    OK(rv_world_checksum(good_rv_world, &before));

    rv_transport *listener;
    OK(rv_network_listen(good_rv_network, &listener));
    OK(rv_authority_new(good_rv_game, &(rv_authority_settings){.size = sizeof(rv_authority_settings)}, &running));
    OK(rv_authority_update(running, 0, listener));
    OK(rv_authority_update(running, 0.05, listener));

    EXPECT(has_run);
    OK(rv_world_checksum(good_rv_world, &after));
    EXPECT(after == before);
    EXPECT(memcmp(room, (uint64_t[16]){0}, sizeof room) == 0);
}
