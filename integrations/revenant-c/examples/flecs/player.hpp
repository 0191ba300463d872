// A player's program: a bot at the controls, and sparks. Sparks are ordinary flecs entities, which
// `progress` moves and the match knows nothing of.
#pragma once

#include "ships.hpp"

namespace ships {

struct Spark { float seconds_left; };

// A bot that flies in wide circles, and fires most of the time.
inline Controls bot_controls(double now, int seat) {
    double turn = now * (0.7 + 0.4 * seat) + 3 * seat;
    bool fires = std::fmod(now, 2.0) < 1.5;
    return {float(std::cos(turn)), float(std::sin(turn)), {fires, false}, std::sin(now) > 0.9};
}

class Player {
public:
    explicit Player(revenant::Transport transport, const rv_owner_settings &settings = {})
        : link(std::move(transport)), client(with_rules(world), settings) {
        world.system<Spark, Position, const Velocity>("Sparks").each(
            [](flecs::iter &it, size_t row, Spark &spark, Position &at, const Velocity &velocity) {
                at.x += velocity.x * it.delta_time();
                at.y += velocity.y * it.delta_time();
                spark.seconds_left -= it.delta_time();
                if (spark.seconds_left <= 0) {
                    it.entity(row).destruct();
                }
            });
    }

    // One picture. Afterwards the world holds what is to be drawn.
    rv_result update(double now, const Controls &controls) {
        rv_result result = client.update(now, link, controls);
        client.each_event<Fired>([&](const rv_event &report, const Fired &fired) {
            if (report.first) {
                throw_sparks(fired.at, 2);
            }
        });
        client.each_event<Exploded>([&](const rv_event &report, const Exploded &exploded) {
            if (report.first) {
                throw_sparks(exploded.at, 12);
            }
        });
        world.progress(1.0f / 60);
        return result;
    }

    flecs::world world;
    revenant::Transport link;
    revenant::Client client;
    int sparks_thrown = 0;

private:
    static flecs::world &with_rules(flecs::world &empty) {
        empty.import<Rules>();
        return empty;
    }

    void throw_sparks(Position from, int count) {
        for (int i = 0; i < count; i++) {
            float angle = float(sparks_thrown++);
            Velocity away{9 * std::cos(angle), 9 * std::sin(angle)};
            world.entity().set(from).set(away).set(Spark{0.3f});
        }
    }
};

} // namespace ships
