// A server that sends what no flecs world could hold. flecs' asserts are on, and none may trip.
#include "harness.hpp"

#include <random>

struct Within {};
struct DiesWith {};

// Writes to the server's Revenant world, past flecs' checks.
struct RawWriter {
    void set(flecs::entity_t entity, flecs::id_t id, std::string bytes, bool is_slice) {
        rv_slice slice{bytes.data(), bytes.size()};
        const rv_type *type = rv_flecs_type(table.server.handle(), id);
        const void *value = is_slice ? static_cast<const void *>(&slice) : bytes.data();
        size_t size = is_slice ? sizeof slice : bytes.size();
        CHECK(rv_world_set(table.server.history(), entity, type, value, size) == RV_OK);
    }

    template <typename Number> static std::string packed(Number number) {
        return std::string(reinterpret_cast<const char *>(&number), sizeof number);
    }

    static std::string text(const std::string &value) {
        return packed(uint32_t(value.size())) + value;
    }

    void name(flecs::entity_t entity, const std::string &value) {
        set(entity, ecs_pair(ecs_id(EcsIdentifier), EcsName), text(value), true);
    }

    void parent(flecs::entity_t entity, flecs::entity_t target) {
        set(entity, ecs_childof(EcsWildcard), packed(target), false);
    }

    void pair(flecs::entity_t entity, flecs::entity_t relationship, flecs::entity_t target,
              const std::string &path) {
        set(entity, ecs_pair(relationship, EcsWildcard),
            packed(uint32_t(1)) + packed(target) + text(path), true);
    }

    Table &table;
};

CLAIM(a_name_that_is_taken_waits_until_it_is_free) {
    Table table;
    Seat &seat = table.join();
    flecs::entity local = seat.world.entity("Camera");
    flecs::entity sent = table.server.spawn(Health{1}).set_name("Camera");
    table.run(30);
    CHECK(is_shown(seat[sent]) && seat.world.lookup("Camera") == local);
    local.destruct();
    table.run(1);
    CHECK(seat.world.lookup("Camera") == seat[sent]);
}

CLAIM(a_pair_with_an_unknown_path_waits_for_its_target) {
    Table table;
    Seat &seat = table.join();
    flecs::entity fan = table.server.spawn().add<Likes>(table.world.entity("bands::Late"));
    table.run(30);
    CHECK(is_shown(seat[fan]) && !seat[fan].target<Likes>());
    flecs::entity band = seat.world.entity("bands::Late");
    table.run(1);
    CHECK(seat[fan].has<Likes>(band));
}

CLAIM(a_chain_of_parents_is_cut_at_64_levels) {
    Table table;
    Seat &seat = table.join();
    RawWriter raw{table};
    std::vector<flecs::entity> chain{table.server.spawn()};
    for (int i = 0; i < 150; i++) {
        chain.push_back(table.server.spawn());
        raw.parent(chain[chain.size() - 2], chain.back());
    }
    table.run(30);
    int deepest = 0;
    for (flecs::entity entity : chain) {
        deepest = std::max(deepest, seat[entity].depth(flecs::ChildOf));
    }
    CHECK(deepest == 63);
}

CLAIM(clashing_names_cycles_dead_targets_and_odd_paths_do_no_harm) {
    const std::string texts[] = {"", "a", "a", "Gun", "Tank", "Tank.Gun", "Truck", "#1", "#4096",
                                 "#", "flecs", "flecs.core.*", "*", "_", "$", ">", "a\\", "..",
                                 "a.a", "Likes", "Health", "Sealed", std::string("a\0b", 3)};
    Table table([](flecs::world &world) {
        world.component<Within>().add(flecs::Traversable).add<revenant::Replicated>()
            .add(flecs::OnDeleteTarget, flecs::Panic);
        world.component<DiesWith>().add(flecs::Relationship).add<revenant::Replicated>()
            .add(flecs::OnDeleteTarget, flecs::Delete);
        world.entity(flecs::IsA).add<revenant::Replicated>();
        world.prefab("Tank::Gun");
        world.prefab("Truck::Gun");
        world.prefab("Tank");
        world.prefab("Truck");
        world.prefab("Sealed").add(flecs::Final);
    });
    Seat &seat = table.join(link_of(0.05, 0.1));
    RawWriter raw{table};
    const flecs::entity_t relationships[] = {table.world.id<Likes>(), table.world.id<Within>(),
                                             table.world.id<DiesWith>(), flecs::IsA};
    std::mt19937 random{5};
    std::vector<rv_entity> pool(8);
    table.run(500, [&] {
        for (rv_entity &entity : pool) {
            if (!entity || rv_world_is_alive(table.server.history(), entity) != RV_OK) {
                CHECK(rv_world_spawn(table.server.history(), nullptr, 0, &entity) == RV_OK);
            }
        }
        rv_entity one = pool[random() % pool.size()];
        rv_entity other = pool[random() % pool.size()];
        const std::string &text = texts[random() % std::size(texts)];
        flecs::entity_t relationship = relationships[random() % std::size(relationships)];
        switch (random() % 9) {
        case 0: rv_world_despawn(table.server.history(), one); break;
        case 1:
        case 2: raw.name(one, text); break;
        case 3:
        case 4: raw.parent(one, other); break;
        case 5:
        case 6: raw.pair(one, relationship, other, ""); break;
        default: raw.pair(one, relationship, 0, text); break;
        }
    });

    flecs::entity last = table.server.spawn(Health{9});
    table.run(60);
    CHECK(seat[last].get<Health>().points == 9);
}

CLAIM(a_name_that_a_type_later_takes_does_no_harm) {
    Table table;
    Seat &seat = table.join();
    flecs::entity impostor = table.server.spawn().set_name("Sprite");
    table.run(30);
    flecs::entity local = seat.world.entity().set(Sprite{"menu.png"});
    impostor.destruct();
    table.run(30);
    CHECK(local.get<Sprite>().file == "menu.png" && !seat[impostor].has<revenant::Networked>());
}

CLAIM(too_many_pairs_on_one_entity_are_an_error) {
    Table table;
    flecs::entity fan = table.server.spawn();
    for (int i = 0; i < 257; i++) {
        fan.add<Likes>(table.server.spawn());
    }
    CHECK(table.server.update(0, table.listener) == RV_ERROR_VALUE);
    CHECK(mentions(revenant::last_error(), "Likes"));
}
