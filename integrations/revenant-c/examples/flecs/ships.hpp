// The rules of a small shooter, which the server and the players share: ships, shields and shots.
// A player predicts its own ship and shots. Hits and scores are the server's alone.
#pragma once

#include <revenant_flecs.hpp>

#include <algorithm>
#include <cmath>

namespace ships {

struct Position { float x, y; };
struct Velocity { float x, y; };
struct Ship { uint8_t reload; bool is_shielded; };
struct Shot { flecs::entity_t shooter; uint16_t frames_left; };
struct Scores { uint32_t kills; std::vector<std::string> log; };

struct Controls { float x, y; revenant::Button fire; bool shield; };
struct Fired { Position at; };
struct Exploded { Position at; };

constexpr float arena = 50;
constexpr float hit_radius = 2;
constexpr float shot_speed = 40;
constexpr uint16_t shot_frames = 45;
constexpr uint8_t reload_frames = 10;
constexpr size_t log_lines = 5;

inline void describe(flecs::world &world) {
    using namespace revenant;
    reflect_string(world);
    reflect_vector<std::string>(world);

    world.component<Position>().member("x", &Position::x).member("y", &Position::y)
        .add<Replicated>().add<Frequent>().add<Lerp>().set(Precision{0.01}).set(Teleport{arena});
    world.component<Velocity>().member("x", &Velocity::x).member("y", &Velocity::y)
        .add<Replicated>().add<Frequent>().set(Precision{0.1});
    world.component<Ship>().member("reload", &Ship::reload)
        .member("is_shielded", &Ship::is_shielded).add<Replicated>();
    world.component<Shot>().member(flecs::Entity, "shooter").member<uint16_t>("frames_left")
        .add<Replicated>();
    world.component<Scores>().member("kills", &Scores::kills).member("log", &Scores::log)
        .add(flecs::Singleton).add<Replicated>();

    world.component<Controls>().member("x", &Controls::x).member("y", &Controls::y)
        .member("fire", &Controls::fire).member("shield", &Controls::shield).add<Input>();
    world.component<Fired>().member("at", &Fired::at).add<Event>();
    world.component<Exploded>().member("at", &Exploded::at).add<Event>();
}

inline float wrapped(float place) {
    return place > arena ? place - 2 * arena : place < -arena ? place + 2 * arena : place;
}

inline void steer(flecs::iter &it, size_t, Velocity &velocity, Ship &ship, const Controls &keys) {
    velocity.x = velocity.x * 0.98f + keys.x * 30 * it.delta_time();
    velocity.y = velocity.y * 0.98f + keys.y * 30 * it.delta_time();
    ship.is_shielded = keys.shield;
}

inline void shoot(flecs::entity entity, Ship &ship, const Position &at, const Velocity &heading,
                  const Controls &keys, const revenant::ControlledBy &pilot) {
    if (ship.reload > 0) {
        ship.reload--;
        return;
    }
    float speed = std::sqrt(heading.x * heading.x + heading.y * heading.y);
    if (keys.fire.held && speed > 0.1f) {
        revenant::Step step(entity);
        Velocity velocity{heading.x / speed * shot_speed, heading.y / speed * shot_speed};
        step.spawn_for(pilot.owner, at, velocity, Shot{entity, shot_frames});
        step.emit(entity, Fired{at});
        ship.reload = reload_frames;
    }
}

// What both sides run. Only simulated entities have `Controls`, so those systems need no filter.
inline void add_step(flecs::world &world) {
    using revenant::OnStep;
    using revenant::Simulated;
    world.system<Velocity, Ship, const Controls>("Steer").kind<OnStep>().each(steer);
    world.system<Ship, const Position, const Velocity, const Controls,
                 const revenant::ControlledBy>("Shoot").kind<OnStep>().each(shoot);
    world.system<Position, const Velocity>("Move").with<Simulated>().kind<OnStep>()
        .each([](flecs::iter &it, size_t, Position &at, const Velocity &velocity) {
            at.x = wrapped(at.x + velocity.x * it.delta_time());
            at.y = wrapped(at.y + velocity.y * it.delta_time());
        });
    world.system<Shot>("Expire").with<Simulated>().kind<OnStep>()
        .each([](flecs::entity entity, Shot &shot) {
            if (--shot.frames_left == 0) {
                entity.destruct();
            }
        });
}

// Gives a ship to each player who has none, and takes it from those who have left.
inline void seat_players(flecs::iter &it) {
    revenant::Step step(it);
    std::vector<rv_owner_id> waiting = step.owners();
    it.world().each([&](flecs::entity entity, const revenant::ControlledBy &pilot) {
        auto found = std::find(waiting.begin(), waiting.end(), pilot.owner);
        if (found == waiting.end()) {
            entity.destruct();
        } else {
            waiting.erase(found);
        }
    });
    for (rv_owner_id owner : waiting) {
        // The dead wait for the next full two seconds.
        std::vector<rv_owner_id> joined = step.joined();
        if (step.frame() % 120 == 0 || std::count(joined.begin(), joined.end(), owner) > 0) {
            Position start{wrapped(float(owner % 8) * 10), 0};
            step.spawn(start, Velocity{}, Ship{}, revenant::ControlledBy{owner});
        }
    }
}

inline void take_hits(flecs::entity entity, const Ship &ship, const Position &at) {
    bool is_hit = false;
    entity.world().each([&](flecs::entity other, const Shot &shot, const Position &shot_at) {
        if (shot.shooter != entity && std::hypot(shot_at.x - at.x, shot_at.y - at.y) < hit_radius) {
            other.destruct();
            is_hit = true;
        }
    });
    if (is_hit && !ship.is_shielded) {
        revenant::Step step(entity);
        step.emit(0, Exploded{at});
        entity.destruct();
        Scores &scores = entity.world().get_mut<Scores>();
        scores.kills++;
        scores.log.push_back("a ship was lost in frame " + std::to_string(step.frame()));
        if (scores.log.size() > log_lines) {
            scores.log.erase(scores.log.begin());
        }
    }
}

// The flecs module with all of the above.
struct Rules {
    explicit Rules(flecs::world &world) {
        world.import<revenant::Module>();
        describe(world);
        world.set(Scores{});
        add_step(world);
        world.system("SeatPlayers").kind<revenant::OnAuthorityStep>().run(seat_players);
        world.system<const Ship, const Position>("TakeHits").kind<revenant::OnAuthorityStep>()
            .each(take_hits);
    }
};

} // namespace ships
