// The example game.
#include "harness.hpp"
#include "player.hpp"

#include <chrono>
#include <thread>

struct ShipsMatch {
    explicit ShipsMatch(const rv_owner_settings &settings = {}, bool checks_determinism = false)
        : network(7), listener(network.listen()),
          server(with_rules(world), server_settings(checks_determinism)),
          player(network.connect(link_of(0.15)), settings) {}

    static flecs::world &with_rules(flecs::world &world) {
        world.import<ships::Rules>();
        return world;
    }

    static rv_authority_settings server_settings(bool checks_determinism) {
        rv_authority_settings settings{};
        settings.check_determinism = checks_determinism;
        return settings;
    }

    void run(int frames, const ships::Controls &controls) {
        for (int i = 0; i < frames; i++) {
            now += 1.0 / 60;
            network.advance(now);
            CHECK(server.update(now, listener) == RV_OK);
            CHECK(player.update(now, controls) == RV_OK);
        }
    }

    uint64_t present() const {
        rv_authority_info info{};
        info.size = sizeof info;
        rv_authority_get_info(server.authority(), &info);
        return info.present;
    }

    revenant::Network network;
    revenant::Transport listener;
    flecs::world world;
    revenant::Server server;
    ships::Player player;
    double now = 0;
};

CLAIM(alone_at_150_ms_10000_frames_need_no_correction) {
    ShipsMatch match;
    match.run(120, {});
    while (match.player.client.info().frames < 10120) {
        match.run(1, ships::bot_controls(match.now, 0));
    }
    match.run(60, {});

    rv_owner_info info = match.player.client.info();
    std::printf("%d frames, %d corrections, %d of %d shots kept their ids, %d sparks\n",
                int(info.frames), int(info.corrections), int(info.predicted_spawns_kept),
                int(info.predicted_spawns), match.player.sparks_thrown);
    CHECK(info.corrections == 0);
    CHECK(info.predicted_spawns > 500 && info.predicted_spawns_kept == info.predicted_spawns);
    CHECK(match.player.sparks_thrown == 2 * int(info.predicted_spawns));
}

CLAIM(a_late_input_revives_a_ship_as_the_same_flecs_entity) {
    ShipsMatch match(late_inputs());
    match.run(400, {});
    flecs::entity ship;
    match.world.each([&](flecs::entity entity, const ships::Ship &) { ship = entity; });
    ship.set(Sprite{"server's own"});
    flecs::entity mirrored(match.player.world, ship);
    mirrored.set(Sprite{"ship.png"});

    // The shield goes up in time, but the server simulates the hit before it hears of that.
    ships::Controls shielded{};
    shielded.shield = true;
    uint64_t raised = match.player.client.info().present;
    while (match.present() < raised + 1) {
        match.run(1, shielded);
    }
    match.server.spawn(ships::Position(ship.get<ships::Position>()), ships::Shot{0, 5});
    bool has_died = false;
    for (int i = 0; i < 60; i++) {
        match.run(1, shielded);
        has_died |= !ship.is_alive();
        CHECK(is_shown(mirrored));
    }

    CHECK(has_died);
    CHECK(is_shown(ship) && ship.get<ships::Ship>().is_shielded);
    CHECK(ship.get<Sprite>().file == "server's own" && mirrored.get<Sprite>().file == "ship.png");
    CHECK(match.world.get<ships::Scores>().kills == 0);
    CHECK(match.world.get<ships::Scores>().log.empty());
    CHECK(match.world.count<ships::Shot>() == 0);
}

CLAIM(each_frame_of_the_game_gives_the_same_when_it_is_replayed) {
    ShipsMatch match({}, true);
    for (int i = 0; i < 400; i++) {
        match.run(1, ships::bot_controls(match.now, 0));
    }
    CHECK(match.player.client.info().predicted_spawns_kept > 10);
    CHECK(match.player.client.info().corrections == 0);
}

CLAIM(a_player_gets_its_ship_over_quic) {
    revenant::Transport listener = revenant::quic_listen("127.0.0.1:0");
    flecs::world world;
    revenant::Server server(ShipsMatch::with_rules(world));
    ships::Player player(revenant::quic_connect(revenant::quic_url(listener)));

    for (int i = 0; i < 3000 && player.world.count<ships::Ship>() == 0; i++) {
        CHECK(server.update(i * 0.003, listener) == RV_OK);
        CHECK(player.update(i * 0.003, {}) == RV_OK);
        std::this_thread::sleep_for(std::chrono::milliseconds(3));
    }
    CHECK(player.world.count<ships::Ship>() == 1);
}
