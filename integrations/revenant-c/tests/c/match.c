// Matches on the simulated network. A walker moves by its input, and a press drops a coin.
#include "expect.h"

typedef struct Position { float x, y; } Position;
typedef struct Controls { float speed; rv_button drop; } Controls;
typedef struct Gold { uint32_t amount; } Gold;
typedef struct Score { uint32_t amount; } Score;
typedef struct Chat { char *text; } Chat;

static rv_type *position, *controls, *gold, *score, *chat, *controlled_by, *in_rooms;
static rv_game *game;

static void add_gold(rv_world *world, rv_entity walker, Gold gift) {
    Gold purse;
    if (rv_world_get(world, walker, gold, &purse, sizeof purse) == RV_OK) {
        purse.amount += gift.amount;
        OK(rv_world_set(world, walker, gold, &purse, sizeof purse));
    }
}

static void walk(rv_world *world, rv_step *step, void *user) {
    (void)user;
    rv_entity walker = 0, coin;
    rv_owner_id player, sender;
    while (rv_world_next(world, &walker, controlled_by, &player, sizeof player) == RV_OK) {
        Controls input;
        Position at;
        Gold gift;
        OK(rv_step_input(step, player, &input, sizeof input));
        OK(rv_world_get(world, walker, position, &at, sizeof at));
        at.x += input.speed;
        OK(rv_world_set(world, walker, position, &at, sizeof at));
        if (input.drop.pressed) {
            uint64_t luck;
            OK(rv_step_random(step, walker, &luck, 1));
            at.y = (float)(luck % 4);
            OK(rv_step_spawn(step, player, &(rv_value){position, &at, sizeof at}, 1, &coin));
            OK(rv_step_emit(step, walker, position, &at, sizeof at));
        }
        for (size_t i = 0; rv_step_command(step, gold, i, &sender, &gift, sizeof gift) == RV_OK; i++) {
            if (sender == player) add_gold(world, walker, gift);
        }
        for (size_t i = 0; rv_step_authority_command(step, gold, i, &gift, sizeof gift) == RV_OK; i++) {
            add_gold(world, walker, gift);
        }
    }
}

static void welcome(rv_world *world, rv_step *step, void *user) {
    (void)user;
    rv_owner_id player;
    for (size_t i = 0; rv_step_joined(step, i, &player) == RV_OK; i++) {
        rv_value values[] = {{position, &(Position){0, 0}, sizeof(Position)},
                             {gold, &(Gold){0}, sizeof(Gold)},
                             {controlled_by, &player, sizeof player}};
        rv_entity walker;
        OK(rv_world_spawn(world, values, 3, &walker));
    }
}

static bool admit(rv_owner_id owner, const uint8_t *token, size_t token_size, void *banned) {
    (void)owner;
    return token_size != strlen(banned) || memcmp(token, banned, token_size) != 0;
}

static void describe_game(void) {
    rv_field position_fields[] = {RV_FIELD(Position, x, RV_F32, .precision = 0.01, .flags = RV_LERP),
                                  RV_FIELD(Position, y, RV_F32, .precision = 0.01, .flags = RV_LERP)};
    rv_field controls_fields[] = {RV_FIELD(Controls, speed, RV_F32), RV_FIELD(Controls, drop, RV_BUTTON)};
    rv_field amount[] = {RV_FIELD(Gold, amount, RV_U32)};
    rv_field text[] = {RV_FIELD(Chat, text, RV_STRING)};
    OK(rv_type_new(&(rv_type_desc)RV_TYPE(Position, position_fields, .flags = RV_FREQUENT), &position));
    OK(rv_type_new(&(rv_type_desc)RV_TYPE(Controls, controls_fields), &controls));
    OK(rv_type_new(&(rv_type_desc)RV_TYPE(Gold, amount), &gold));
    OK(rv_type_new(&(rv_type_desc)RV_TYPE(Score, amount), &score));
    OK(rv_type_new(&(rv_type_desc)RV_TYPE(Chat, text), &chat));
    OK(rv_type_new_built_in(RV_CONTROLLED_BY, &controlled_by));
    OK(rv_type_new_built_in(RV_IN_ROOMS, &in_rooms));
    rv_game_desc rules = {.size = sizeof rules, .step = walk, .authority_step = welcome, .admit = admit, .user = "cheat"};
    OK(rv_game_new(&rules, &game));
    OK(rv_game_add(game, position, RV_REPLICATED));
    OK(rv_game_add(game, position, RV_EVENT));
    OK(rv_game_add(game, controls, RV_INPUT));
    OK(rv_game_add(game, gold, RV_RESTRICTED));
    OK(rv_game_add(game, gold, RV_COMMAND));
    OK(rv_game_add(game, gold, RV_AUTHORITY_COMMAND));
    OK(rv_game_add(game, score, RV_CONSTRUCT));
    OK(rv_game_add(game, chat, RV_MESSAGE));
}

typedef struct Player {
    rv_owner *owner;
    rv_transport *link;
    rv_world *world;
    rv_owner_id id;
    rv_entity walker;
    Controls input;
} Player;

typedef struct Match {
    rv_network *network;
    rv_transport *listener;
    rv_authority *server;
    rv_world *world;
    Player players[2];
    double now;
} Match;

static const rv_conditions link = {.size = sizeof link, .round_trip = 0.1};
static const rv_authority_settings defaults = {.size = sizeof defaults};

static void run(Match *match, int frames) {
    while (frames-- > 0) {
        match->now += 1.0 / 60;
        OK(rv_network_advance(match->network, match->now));
        OK(rv_authority_update(match->server, match->now, match->listener));
        for (Player *player = match->players; player < match->players + 2; player++) {
            OK(rv_owner_update(player->owner, match->now, player->link, &player->input, sizeof(Controls)));
            player->input.drop.pressed = false;
        }
    }
}

static rv_owner_info info_of(const rv_owner *owner) {
    rv_owner_info info = {.size = sizeof info};
    OK(rv_owner_get_info(owner, &info));
    return info;
}

static Match start(rv_authority_settings settings) {
    Match match = {0};
    OK(rv_network_new(7, &match.network));
    OK(rv_network_listen(match.network, &match.listener));
    OK(rv_authority_new(game, &settings, &match.server));
    OK(rv_authority_world(match.server, &match.world));
    for (Player *player = match.players; player < match.players + 2; player++) {
        OK(rv_owner_new(game, &(rv_owner_settings){.size = sizeof(rv_owner_settings)}, &player->owner));
        OK(rv_owner_world(player->owner, &player->world));
        OK(rv_network_connect(match.network, &link, &player->link));
    }
    run(&match, 90);
    for (Player *player = match.players; player < match.players + 2; player++) {
        player->id = info_of(player->owner).id;
        rv_owner_id by = RV_NO_OWNER;
        while (by != player->id) OK(rv_world_next(match.world, &player->walker, controlled_by, &by, sizeof by));
    }
    return match;
}

static void expect_agreement(Match *match) {
    run(match, 60);
    OK(rv_check_agreement(match->server, match->players[0].owner));
    OK(rv_check_agreement(match->server, match->players[1].owner));
}

static void a_press_shows_at_once_and_is_confirmed_under_the_same_id(void) {
    Match match = start(defaults);
    Player *player = &match.players[0];
    rv_change change = {.size = sizeof change};
    rv_event event = {.size = sizeof event};
    Position at;

    player->input = (Controls){0.25f, {.pressed = true}};
    run(&match, 1);
    player->input.speed = 0;

    OK(rv_view_change(player->owner, 0, &change));
    EXPECT(change.kind == RV_APPEARED && rv_world_is_alive(match.world, change.entity) == RV_ABSENT);
    OK(rv_owner_is_predicted(player->owner, change.entity));
    OK(rv_owner_event(player->owner, position, 0, &event, &at, sizeof at));
    EXPECT(event.status == RV_EVENT_PREDICTED && event.source == player->walker && at.x == 0.25f);
    FAILS(RV_ERROR_DIFFERENCE, "alive", rv_check_agreement(match.server, player->owner));

    int on_server = 0, confirmed = 0;
    for (int frame = 0; frame < 60; frame++) {
        run(&match, 1);
        on_server += rv_authority_event(match.server, position, 0, &event, &at, sizeof at) == RV_OK;
        confirmed += rv_owner_event(player->owner, position, 0, &event, &at, sizeof at) == RV_OK &&
                     event.status == RV_EVENT_CONFIRMED && !event.first;
    }
    EXPECT(on_server == 1 && confirmed == 1 && info_of(player->owner).corrections == 0);
    OK(rv_view_contains(match.players[1].owner, change.entity));
    expect_agreement(&match);
}

static void a_change_on_the_server_corrects_the_prediction_by_name(void) {
    Match match = start(defaults);
    Player *player = &match.players[0];
    rv_notice notice = {.size = sizeof notice};

    OK(rv_world_set(match.world, player->walker, position, &(Position){0, 9}, sizeof(Position)));
    for (int frame = 0; frame < 60 && rv_owner_notice(player->owner, 0, &notice) == RV_ABSENT; frame++) run(&match, 1);

    EXPECT(notice.kind == RV_NOTICE_CORRECTED && strstr(notice.text, "Position.y"));
    expect_agreement(&match);
}

static void a_restricted_component_goes_to_whom_it_is_visible(void) {
    Match match = start(defaults);
    Player *rich = &match.players[0], *other = &match.players[1];
    rv_type *viewers;
    Gold purse;
    OK(rv_type_new_visible_to(gold, &viewers));

    OK(rv_owner_command(rich->owner, gold, &(Gold){5}, sizeof(Gold)));
    OK(rv_authority_command(match.server, gold, &(Gold){100}, sizeof(Gold)));
    expect_agreement(&match);
    EXPECT(rv_world_has(other->world, rich->walker, gold) == RV_ABSENT);
    rv_visible_to shown = {.controller = true, .owners = {&other->id, 1}};
    OK(rv_world_set(match.world, rich->walker, viewers, &shown, sizeof shown));
    expect_agreement(&match);

    OK(rv_view_get(other->owner, rich->walker, gold, &purse, sizeof purse));
    EXPECT(purse.amount == 105);
}

static void a_message_goes_up_and_comes_back_to_everyone(void) {
    Match match = start(defaults);
    int heard = 0;

    OK(rv_owner_send(match.players[0].owner, chat, &(Chat){"hello"}, sizeof(Chat), RV_RELIABLE));
    for (int frame = 0; frame < 30; frame++) {
        run(&match, 1);
        Chat line = {0};
        rv_owner_id sender;
        if (rv_authority_message(match.server, chat, 0, &sender, &line, sizeof line) == RV_OK) {
            EXPECT(sender == match.players[0].id);
            OK(rv_authority_broadcast(match.server, chat, &line, sizeof line, RV_RELIABLE));
            OK(rv_authority_send(match.server, &match.players[1].id, 1, chat, &line, sizeof line, RV_RELIABLE));
            OK(rv_value_free(chat, &line, sizeof line));
        }
        for (size_t i = 0; rv_owner_message(match.players[1].owner, chat, i, &line, sizeof line) == RV_OK; i++) {
            heard += strcmp(line.text, "hello") == 0;
            OK(rv_value_free(chat, &line, sizeof line));
        }
    }

    EXPECT(heard == 2);
    FAILS(RV_ERROR_UNREGISTERED, "Score", rv_owner_send(match.players[0].owner, score, &(Score){1}, sizeof(Score), RV_RELIABLE));
}

static void the_grid_rooms_and_choices_decide_who_sees_what(void) {
    Match match = start((rv_authority_settings){.size = sizeof defaults, .grid_position = position, .grid_radius = 10});
    Player *player = &match.players[0];
    rv_entity far, secret;
    OK(rv_world_spawn(match.world, &(rv_value){position, &(Position){0, 50}, sizeof(Position)}, 1, &far));
    OK(rv_world_spawn(match.world, &(rv_value){in_rooms, &(rv_slice){(uint32_t[]){3}, 1}, sizeof(rv_slice)}, 1, &secret));
    expect_agreement(&match);
    EXPECT(rv_view_contains(player->owner, far) == RV_ABSENT && rv_view_contains(player->owner, secret) == RV_ABSENT);

    OK(rv_authority_look_from_point(match.server, player->id, 0, 45, 0));
    OK(rv_authority_enter_room(match.server, player->id, 3));
    expect_agreement(&match);
    OK(rv_view_contains(player->owner, far));
    OK(rv_view_contains(player->owner, secret));

    OK(rv_authority_hide(match.server, player->id, far));
    expect_agreement(&match);
    EXPECT(rv_view_contains(player->owner, far) == RV_ABSENT);

    rv_authority_settings wrong = {.size = sizeof wrong, .grid_position = gold, .grid_radius = 10};
    FAILS(RV_ERROR_ARGUMENT, "Gold does not start with 2 floats", rv_authority_new(game, &wrong, &match.server));
}

static void players_take_their_seats_again_in_a_match_resumed_from_a_file(void) {
    Match match = start(defaults);
    rv_entity scoreboard;
    rv_save *save;
    Score shown;
    OK(rv_world_create(match.world, score, &(Score){42}, sizeof(Score), &scoreboard));
    run(&match, 30);
    OK(rv_authority_start_save(match.server));
    for (int frame = 0; frame < 30 && rv_authority_take_save(match.server, &save) == RV_ABSENT; frame++) run(&match, 1);
    OK(rv_save_write_file(save, "match.save"));
    OK(rv_authority_free(match.server));

    OK(rv_save_read_file("match.save", &save));
    OK(rv_authority_resume(game, &defaults, save, &match.server));
    OK(rv_network_new(8, &match.network));
    OK(rv_network_listen(match.network, &match.listener));
    for (Player *player = match.players; player < match.players + 2; player++) {
        OK(rv_link_cut(player->link));
        FAILS(RV_ERROR_DISCONNECTED, "disconnected", rv_owner_update(player->owner, match.now, player->link, &player->input, sizeof(Controls)));
        OK(rv_network_connect(match.network, &link, &player->link));
    }
    run(&match, 60);

    expect_agreement(&match);
    EXPECT(info_of(match.players[1].owner).id == match.players[1].id);
    OK(rv_view_get(match.players[1].owner, scoreboard, score, &shown, sizeof shown));
    EXPECT(shown.amount == 42 && remove("match.save") == 0);
    FAILS(RV_ERROR_SAVE, "match.save", rv_save_read_file("match.save", &save));
}

static void a_player_whom_the_callback_refuses_learns_why(void) {
    Match match = start(defaults);
    rv_owner *cheat;
    rv_transport *transport;
    OK(rv_owner_new(game, &(rv_owner_settings){.size = sizeof(rv_owner_settings), .token = (const uint8_t *)"cheat", .token_size = 5}, &cheat));
    OK(rv_network_connect(match.network, &link, &transport));

    for (int frame = 0; frame < 60 && rv_owner_update(cheat, match.now, transport, &(Controls){0}, sizeof(Controls)) == RV_OK; frame++) {
        run(&match, 1);
    }

    EXPECT(info_of(cheat).status == RV_STATUS_DISCONNECTED && info_of(cheat).cause == RV_CAUSE_NOT_ADMITTED);
}

static void a_join_url_outlasts_its_server(void) {
    Match match = start(defaults);
    rv_transport *first, *second;
    const char *first_url, *second_url;
    rv_save *save;
    OK(rv_quic_listen(&(rv_quic_desc){.size = sizeof(rv_quic_desc), .address = "127.0.0.1:0"}, &first));
    OK(rv_authority_save(match.server, &save));

    OK(rv_quic_attach_identity(first, save));
    OK(rv_quic_listen(&(rv_quic_desc){.size = sizeof(rv_quic_desc), .address = "127.0.0.1:0", .resumed = save}, &second));

    OK(rv_quic_url(first, &first_url));
    OK(rv_quic_url(second, &second_url));
    EXPECT(strcmp(strchr(first_url, '#'), strchr(second_url, '#')) == 0);
}

static void a_server_offers_websocket_in_its_join_url(void) {
    rv_quic_desc desc = {.size = sizeof desc, .address = "127.0.0.1:0", .websocket_url = "wss://example.test/match"};
    rv_transport *server;
    const char *url;
    EXPECT(rv_quic_listen(&desc, &server) < 0 && strstr(rv_last_error(), "websocket_address") != NULL);

    desc.websocket_address = "127.0.0.1:0";
    OK(rv_quic_listen(&desc, &server));

    OK(rv_quic_url(server, &url));
    EXPECT(strstr(url, "ws=wss") != NULL);
}

int main(void) {
    describe_game();
    a_press_shows_at_once_and_is_confirmed_under_the_same_id();
    a_change_on_the_server_corrects_the_prediction_by_name();
    a_restricted_component_goes_to_whom_it_is_visible();
    a_message_goes_up_and_comes_back_to_everyone();
    the_grid_rooms_and_choices_decide_who_sees_what();
    players_take_their_seats_again_in_a_match_resumed_from_a_file();
    a_player_whom_the_callback_refuses_learns_why();
    a_join_url_outlasts_its_server();
    a_server_offers_websocket_in_its_join_url();
}
