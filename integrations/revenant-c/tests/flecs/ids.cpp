// flecs' own ids and those of the match stay apart.
#include "harness.hpp"

static flecs::entity make_tank(flecs::world &world) {
    flecs::entity tank = world.prefab("Tank");
    flecs::entity turret = world.prefab("Turret").child_of(tank).set(Sprite{"turret.png"});
    world.prefab("Barrel").child_of(turret);
    return tank;
}

static bool is_local(flecs::entity entity) {
    return uint32_t(entity.id()) >= RV_FLECS_LOCAL_FIRST;
}

CLAIM(the_children_of_a_prefab_on_a_mirrored_entity_take_none_of_the_servers_ids) {
    Table table;
    Seat &seat = table.join();
    flecs::entity first = table.server.spawn(Health{0});
    table.run(30);

    seat[first].is_a(make_tank(seat.world));
    flecs::entity turret = seat[first].lookup("Turret");
    flecs::entity barrel = turret.lookup("Barrel");
    for (int i = 1; i <= 8; i++) {
        flecs::entity next = table.server.spawn(Health{i});
        table.run(20);
        CHECK(seat[next].get<Health>().points == i);
        seat[next].is_a(seat.world.lookup("Tank"));
    }
    CHECK(is_local(turret) && is_local(barrel));
    CHECK(turret.is_alive() && turret.parent() == seat[first] && barrel.parent() == turret);
}

CLAIM(a_replicated_is_a_makes_local_children_on_each_side) {
    Table table([](flecs::world &world) {
        make_tank(world).set(Health{10});
        world.entity(flecs::IsA).add<revenant::Replicated>();
    });
    Seat &seat = table.join();
    flecs::entity whole = table.server.spawn().is_a(table.world.lookup("Tank"));
    flecs::entity hurt = table.server.spawn().is_a(table.world.lookup("Tank")).set(Health{4});
    table.run(30);

    CHECK(hurt.id() == whole.id() + 1 && is_local(whole.lookup("Turret")));
    CHECK(seat[whole].get<Health>().points == 10 && seat[hurt].get<Health>().points == 4);
    CHECK(is_local(seat[hurt].lookup("Turret::Barrel")));

    hurt.remove(flecs::IsA, flecs::Wildcard);
    table.run(30);
    hurt.lookup("Turret").destruct();
    hurt.is_a(table.world.lookup("Tank"));
    table.run(30);
    CHECK(seat[hurt].lookup("Turret") && seat[hurt].has(flecs::IsA, flecs::Wildcard));
}

CLAIM(a_reused_index_has_the_same_version_everywhere_and_never_goes_to_a_local_entity) {
    Table table;
    Seat &seat = table.join(link_of(0.1, 0.1));
    std::deque<flecs::entity> living;
    table.run(500, [&] {
        living.push_back(table.server.spawn(Health{1}));
        if (living.size() > 40) {
            living.front().destruct();
            living.pop_front();
        }
        CHECK(is_local(table.world.entity()) && is_local(seat.world.entity()));
    });
    table.run(90);

    CHECK(living.back().id() >> 32 > 0);
    CHECK(seat.world.count<Health>() == 40);
    for (flecs::entity entity : living) {
        CHECK(is_shown(seat[entity]));
    }
}

CLAIM(a_local_entity_at_an_index_of_the_match_is_moved_aside) {
    Table table;
    Seat &seat = table.join();
    flecs::entity first = table.server.spawn();
    flecs::entity squatter = seat.world.make_alive(first.id() + 1).set_name("Menu");
    squatter.set(Sprite{"menu.png"});
    flecs::entity button = seat.world.entity("Menu::Button");
    flecs::entity second = table.server.spawn(Health{2});
    table.run(30);

    CHECK(second.id() == squatter.id() && seat[second].get<Health>().points == 2);
    CHECK(!seat[second].has<Sprite>() && seat.world.lookup("Menu::Button") == button);
    CHECK(button.parent().get<Sprite>().file == "menu.png");
}

CLAIM(sparks_made_while_flecs_merges_deletions_are_local) {
    Table table;
    std::vector<flecs::entity> sparks;
    flecs::entity sparker = table.world.observer<Health>().event(flecs::OnRemove).each(
        [&](flecs::entity dying, Health &) { sparks.push_back(dying.world().entity()); });
    flecs::entity doomed[] = {table.server.spawn(Health{1}), table.server.spawn(Health{1}),
                              table.server.spawn(Health{1})};
    table.world.defer([&] {
        for (flecs::entity entity : doomed) {
            entity.destruct();
        }
    });
    table.run(1);

    CHECK(sparks.size() == 3);
    for (flecs::entity spark : sparks) {
        CHECK(is_local(spark) && spark.is_alive());
    }
    sparker.destruct();
}

CLAIM(a_world_can_join_another_match_after_its_first) {
    flecs::world world;
    set_up(world, {});
    for (int32_t round = 1; round <= 2; round++) {
        Table table;
        flecs::entity entity = table.server.spawn(Health{round});
        revenant::Transport link = table.network.connect();
        revenant::Client client(world);
        CHECK(world.count<Health>() == 0);
        table.run(60, [&] { CHECK(client.update(table.now, link) == RV_OK); });
        CHECK(flecs::entity(world, entity).get<Health>().points == round);
    }
}
