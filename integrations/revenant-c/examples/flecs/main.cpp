// The ships game, played by bots and drawn as text.
//
//   ships                    a server and two players on the simulated network, in virtual time
//   ships serve [ADDRESS]    a server on QUIC, by default at 127.0.0.1:4433
//   ships join URL           a player of that server
#include "player.hpp"

#include <chrono>
#include <cstdio>
#include <thread>

using namespace ships;

static void check(rv_result result) {
    if (result < 0) {
        throw revenant::Error(result, revenant::last_error());
    }
}

static void draw(Player &player) {
    constexpr int columns = 61;
    constexpr int rows = 15;
    std::vector<std::string> lines(rows, std::string(columns, ' '));
    player.world.each([&](flecs::entity entity, const Position &at) {
        int column = std::clamp(int((at.x + arena) / (2 * arena) * columns), 0, columns - 1);
        int row = std::clamp(int((at.y + arena) / (2 * arena) * rows), 0, rows - 1);
        char &cell = lines[size_t(row)][size_t(column)];
        if (entity.has<Ship>()) {
            cell = entity.has<revenant::Simulated>() ? '@' : 'A';
        } else if (cell == ' ') {
            cell = entity.has<Shot>() ? '*' : '.';
        }
    });
    for (const std::string &line : lines) {
        std::printf("|%s|\n", line.c_str());
    }
    rv_owner_info info = player.client.info();
    std::printf("%u kills, %llu shots predicted, %llu corrections, %d sparks\n",
                unsigned(player.world.get<Scores>().kills),
                static_cast<unsigned long long>(info.predicted_spawns),
                static_cast<unsigned long long>(info.corrections), player.sparks_thrown);
}

static int simulate() {
    revenant::Network network(1);
    revenant::Transport listener = network.listen();
    flecs::world world;
    world.import<Rules>();
    revenant::Server server(world);

    rv_conditions conditions{};
    conditions.round_trip = 0.15;
    conditions.jitter = 0.02;
    conditions.loss = 0.05;
    Player first(network.connect(conditions));
    Player second(network.connect(conditions));
    for (int frame = 0; frame < 8 * 60; frame++) {
        double now = frame / 60.0;
        network.advance(now);
        check(server.update(now, listener));
        check(first.update(now, bot_controls(now, 0)));
        check(second.update(now, bot_controls(now, 1)));
    }
    draw(first);
    return first.client.info().predicted_spawns_kept > 0 && first.sparks_thrown > 0 ? 0 : 1;
}

// Calls `update(now, frame)` sixty times a second, for ever.
template <typename Update> [[noreturn]] static void run_in_real_time(Update update) {
    auto start = std::chrono::steady_clock::now();
    for (long frame = 0;; frame++) {
        std::this_thread::sleep_until(start + std::chrono::microseconds(16667) * frame);
        update(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
               frame);
    }
}

[[noreturn]] static void serve(const char *address) {
    revenant::Transport listener = revenant::quic_listen(address);
    std::printf("ships join '%s'\n", revenant::quic_url(listener).c_str());
    std::fflush(stdout);
    flecs::world world;
    world.import<Rules>();
    revenant::Server server(world);
    run_in_real_time([&](double now, long) { check(server.update(now, listener)); });
}

[[noreturn]] static void join(const char *url) {
    Player player(revenant::quic_connect(url));
    run_in_real_time([&](double now, long frame) {
        check(player.update(now, bot_controls(now, int(player.client.info().id % 4))));
        if (frame % 6 == 0) {
            std::printf("\033[H\033[2J");
            draw(player);
            std::fflush(stdout);
        }
    });
}

int main(int count, char **arguments) try {
    std::string mode = count > 1 ? arguments[1] : "";
    if (count == 1) {
        return simulate();
    } else if (mode == "serve" && count <= 3) {
        serve(count == 3 ? arguments[2] : "127.0.0.1:4433");
    } else if (mode == "join" && count == 3) {
        join(arguments[2]);
    }
    std::fprintf(stderr, "usage: ships [serve [ADDRESS] | join URL]\n");
    return 2;
} catch (const revenant::Error &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
