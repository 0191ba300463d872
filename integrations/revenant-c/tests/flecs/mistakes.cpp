// What a newcomer gets wrong. Each is either harmless or an error that names its cause.
#include "harness.hpp"

enum class Gear { Low = 1, High = 2 };
struct Shift { Gear gear; };
struct Fuel { uint32_t litres; };

static flecs::entity describe_fuel(flecs::world &world) {
    return world.component<Fuel>().member("litres", &Fuel::litres);
}

static bool next_update_says(Table &table, const char *part) {
    return table.server.update(table.now, table.listener) < 0 &&
           mentions(revenant::last_error(), part);
}

static bool is_refused_with(const char *part, const Setup &setup) {
    try {
        Table table(setup);
    } catch (const revenant::Error &error) {
        return mentions(error.what(), part);
    }
    return false;
}

CLAIM(a_tag_or_an_attribute_that_comes_after_the_match_is_an_error) {
    Table table;
    describe_fuel(table.world).add<revenant::Replicated>();
    CHECK(next_update_says(table, "give `Fuel` its `Replicated` before"));
    table.world.component<Place>().lookup("x").set(revenant::Teleport{5});
    CHECK(next_update_says(table, "give `x` its `Teleport` before"));
    table.world.entity().add<revenant::Replicated>();
    CHECK(next_update_says(table, "spawn"));
}

CLAIM(an_attribute_in_a_place_where_it_has_no_effect_is_refused) {
    using namespace revenant;
    CHECK(is_refused_with("`Fuel`: `Bits` goes on a member", [](flecs::world &world) {
        describe_fuel(world).add<Replicated>().set(Bits{4});
    }));
    CHECK(is_refused_with("`Fuel`: `Max` goes on a member", [](flecs::world &world) {
        describe_fuel(world).add<Replicated>().set(Max{4});
    }));
    CHECK(is_refused_with("`litres`: `Frequent` goes on a whole", [](flecs::world &world) {
        describe_fuel(world).add<Replicated>().lookup("litres").add<Frequent>();
    }));
    CHECK(is_refused_with("`Likes`: `Frequent` goes on a whole", [](flecs::world &world) {
        world.component<Likes>().add<Frequent>();
    }));
    CHECK(is_refused_with("`gear`: `Lerp` goes on numbers", [](flecs::world &world) {
        world.component<Shift>().member("gear", &Shift::gear).add<Replicated>()
            .lookup("gear").add<Lerp>();
    }));
}

CLAIM(a_clone_of_a_networked_entity_is_local) {
    Table table;
    Seat &seat = table.join();
    flecs::entity original = table.server.spawn(Health{1});
    table.run(30);
    CHECK(!seat[original].clone().has<revenant::Networked>());
    table.run(1);

    flecs::entity copy = original.clone();
    CHECK(!copy.has<revenant::Networked>() && !copy.has<revenant::Simulated>());
    CHECK(next_update_says(table, "spawn"));
}

CLAIM(a_command_that_is_no_value_is_an_error_that_names_its_type) {
    Table table([](flecs::world &world) {
        world.component<Shift>().member("gear", &Shift::gear).add<revenant::Command>();
    });
    CHECK(table.join().client.command(Shift{}) == RV_ERROR_VALUE);
    CHECK(mentions(revenant::last_error(), "type `Shift`: member `gear`"));
}

CLAIM(a_match_that_a_system_destroys_ends_when_that_is_safe) {
    for (bool is_in_step : {false, true}) {
        flecs::world world;
        std::optional<revenant::Server> server(set_up(world, {}));
        flecs::entity entity = server->spawn(Health{1}, Sprite{"a.png"});
        flecs::entity quit = world.system()
            .kind(is_in_step ? world.id<revenant::OnStep>().raw_id() : flecs::OnUpdate)
            .run([&](flecs::iter &it) {
                server.reset();
                entity.mut(it).set(Health{2});
            });
        revenant::Transport listener = revenant::Network(1).listen();
        for (double now = 0; server; now += 0.1) {
            CHECK(server->update(now, listener) == RV_OK);
            world.progress();
        }
        CHECK(!entity.is_alive() && !world.get<revenant::Frame>().match);
        quit.destruct();
        CHECK(revenant::Server(world).update(0, listener) == RV_OK);
    }
}
