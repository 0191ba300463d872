// A server and its players on the simulated network, in virtual time, with a small game in which
// a test can run its own code as the step. Any error of an update fails the test.
#pragma once

#include <revenant_flecs.hpp>

#include <cstdio>
#include <cstdlib>
#include <deque>
#include <functional>
#include <map>

inline std::map<std::string, void (*)()> &claims() {
    static std::map<std::string, void (*)()> all;
    return all;
}

#define CLAIM(name)                                                                                \
    static void name();                                                                            \
    [[maybe_unused]] static bool name##_is_listed = claims().emplace(#name, name).second;          \
    static void name()

inline void check(bool holds, const char *what, const char *file, int line) {
    if (!holds) {
        std::fprintf(stderr, "%s:%d: not so: %s\nlast error: %s\n", file, line, what,
                     revenant::last_error());
        std::_Exit(1);
    }
}

#define CHECK(...) check(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

inline bool mentions(const std::string &text, const char *part) {
    return text.find(part) != std::string::npos;
}

inline rv_conditions link_of(double round_trip, double loss = 0) {
    rv_conditions conditions{};
    conditions.size = sizeof conditions;
    conditions.round_trip = round_trip;
    conditions.loss = loss;
    return conditions;
}

// Settings with which each input reaches the server three frames late.
inline rv_owner_settings late_inputs() {
    rv_owner_settings settings{};
    settings.input_margin = -3;
    return settings;
}

struct Place { float x; };
struct Health { int32_t points; };
struct Keys { int32_t act; };
struct Ping { int32_t number; };
struct Likes {};
struct Round { int32_t number; };
// Local.
struct Sprite { std::string file; };
// For a set-up to add to its world.
struct NamesAreLocal {};

using Setup = std::function<void(flecs::world &)>;

inline flecs::world &set_up(flecs::world &world, const Setup &more) {
    using namespace revenant;
    world.import<Module>();
    world.component<Place>().member("x", &Place::x)
        .add<Replicated>().add<Frequent>().add<Lerp>().set(Precision{0.25});
    world.component<Health>().member("points", &Health::points).add<Replicated>();
    world.component<Keys>().member("act", &Keys::act).add<Input>();
    world.component<Ping>().member("number", &Ping::number)
        .add<Event>().add<Command>().add<AuthorityCommand>().add<Message>();
    world.component<Likes>().add(flecs::Relationship).add<Replicated>();
    world.component<Round>().member("number", &Round::number)
        .add(flecs::Singleton).add<Replicated>();
    if (more) {
        more(world);
    }
    if (!world.has<NamesAreLocal>()) {
        world.entity(flecs::Name).add<Replicated>();
    }
    return world;
}

using Rule = std::function<void(flecs::entity, revenant::Step &, int32_t act)>;

// Runs a rule for each simulated entity that has a controller.
inline void add_rule(flecs::world &world, const Rule &rule) {
    world.system<const Keys>().kind<revenant::OnStep>().each(
        [rule](flecs::entity entity, const Keys &keys) {
            revenant::Step step(entity);
            rule(entity, step, keys.act);
        });
}

struct Seat {
    Seat(const Setup &setup, revenant::Transport transport, const rv_owner_settings &settings)
        : link(std::move(transport)), client(set_up(world, setup), settings) {}

    // This player's entity with the same id.
    flecs::entity operator[](flecs::entity_t id) const { return flecs::entity(world, id); }
    rv_owner_id id() const { return client.info().id; }

    flecs::world world;
    revenant::Transport link;
    revenant::Client client;
    Keys keys{};
};

struct Table {
    explicit Table(Setup more = {}, const rv_authority_settings &settings = {}, uint64_t seed = 1,
                   const rv_flecs_desc &desc = {})
        : setup(std::move(more)), network(seed), listener(network.listen()),
          server(set_up(world, setup), settings, desc) {}

    Seat &join(rv_conditions conditions = link_of(0.1), const rv_owner_settings &settings = {}) {
        Seat &seat = seats.emplace_back(setup, network.connect(conditions), settings);
        for (int i = 0; i < 600 && seat.client.info().status != RV_STATUS_PLAYING; i++) {
            run(1);
        }
        CHECK(seat.client.info().status == RV_STATUS_PLAYING);
        run(30);
        return seat;
    }

    // Spawns an entity that a player controls, and waits until it is predicted.
    flecs::entity give_avatar(Seat &seat) {
        flecs::entity avatar = server.spawn(Place{0}, revenant::ControlledBy{seat.id()});
        run(90);
        CHECK(seat[avatar].has<revenant::Simulated>());
        return avatar;
    }

    void run(int frames, const std::function<void()> &after_each = {}) {
        for (int i = 0; i < frames; i++) {
            now += 1.0 / 60;
            network.advance(now);
            CHECK(server.update(now, listener) == RV_OK);
            for (Seat &seat : seats) {
                CHECK(seat.client.update(now, seat.link, seat.keys) == RV_OK);
            }
            if (after_each) {
                after_each();
            }
        }
    }

    // Gives an input for one picture.
    void press(Seat &seat, int32_t act, const std::function<void()> &after_each = {}) {
        uint64_t before = seat.client.info().present;
        seat.keys.act = act;
        while (seat.client.info().present == before) {
            run(1, after_each);
        }
        seat.keys.act = 0;
    }

    Setup setup;
    revenant::Network network;
    revenant::Transport listener;
    flecs::world world;
    revenant::Server server;
    std::deque<Seat> seats;
    double now = 0;
};

inline bool is_shown(flecs::entity entity) {
    return entity.is_alive() && entity.enabled() && entity.has<revenant::Networked>();
}
