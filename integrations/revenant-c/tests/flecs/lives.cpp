// Births, deaths and revivals.
#include "harness.hpp"

#include <random>

struct Voice { std::unique_ptr<int> channel; };

// The player predicts a death that the server, which knows better, does not have.
static void check_a_mispredicted_death(bool uses_despawn) {
    Table table([=](flecs::world &world) {
        add_rule(world, [=](flecs::entity avatar, revenant::Step &step, int32_t act) {
            if (act && !step.is_authority()) {
                uses_despawn ? void(step.despawn(avatar)) : avatar.destruct();
            }
        });
    });
    Seat &seat = table.join();
    flecs::entity avatar = seat[table.give_avatar(seat).set_name("Hero")];
    avatar.set(Sprite{"hero.png"}).set(Voice{std::make_unique<int>(5)});
    flecs::entity halo = seat.world.entity().child_of(avatar);
    table.run(30);

    table.press(seat, 1);
    CHECK(!is_shown(avatar) && avatar.is_alive() == uses_despawn);
    CHECK(uses_despawn ? !halo.enabled() : !halo.is_alive());
    table.run(40);

    CHECK(is_shown(avatar) && avatar.has<revenant::Simulated>() && avatar.has<Place>());
    CHECK(avatar.get<Sprite>().file == "hero.png" && *avatar.get<Voice>().channel == 5);
    CHECK(seat.world.lookup("Hero") == avatar);
    CHECK(!uses_despawn || halo.enabled());
}

CLAIM(local_components_survive_a_mispredicted_destruct) {
    check_a_mispredicted_death(false);
}

CLAIM(local_children_survive_a_mispredicted_despawn) {
    check_a_mispredicted_death(true);
}

CLAIM(a_predicted_spawn_keeps_its_id_and_its_sprite_through_replays) {
    Table table([](flecs::world &world) {
        add_rule(world, [](flecs::entity avatar, revenant::Step &step, int32_t act) {
            // The player is wrong in every frame, so it replays all the time.
            avatar.get_mut<Place>().x += step.is_authority() ? 1.0f : 0.0f;
            if (act) {
                step.spawn_for(avatar.get<revenant::ControlledBy>().owner, Health{act})
                    .set_name("Arrow").add<Likes>(avatar);
            }
        });
    });
    Seat &seat = table.join();
    flecs::entity avatar = table.give_avatar(seat);
    table.press(seat, 6);
    flecs::entity arrow = seat.world.lookup("Arrow");
    CHECK(is_shown(arrow) && table.world.count<Health>() == 0);
    flecs::entity trail = seat.world.entity().child_of(arrow.set(Sprite{"arrow.png"}));

    uint64_t replayed = seat.client.info().frames_replayed;
    table.run(40, [&] { CHECK(is_shown(arrow) && arrow.has<Sprite>() && trail.enabled()); });
    CHECK(seat.client.info().frames_replayed > replayed + 40);
    CHECK(table.world.lookup("Arrow").id() == arrow.id() && arrow.has<Likes>(avatar.id()));
    CHECK(arrow.get<Health>().points == 6 && !arrow.has<revenant::Vanished>());
}

CLAIM(a_birth_that_did_not_happen_is_deleted) {
    Table table([](flecs::world &world) {
        add_rule(world, [](flecs::entity avatar, revenant::Step &step, int32_t act) {
            if (act && !step.is_authority()) {
                step.spawn_for(avatar.get<revenant::ControlledBy>().owner, Health{1});
            }
        });
    });
    Seat &seat = table.join();
    table.give_avatar(seat);
    table.press(seat, 1);
    flecs::entity ghost;
    seat.world.each([&](flecs::entity entity, Health &) { ghost = entity; });
    CHECK(is_shown(ghost));
    table.run(60);
    CHECK(!ghost.is_alive());
}

CLAIM(what_a_player_does_to_an_echo_is_undone) {
    Table table([](flecs::world &world) {
        // It lacks the filter `Simulated`, so on a player it writes Echoes.
        world.system<Health>().kind<revenant::OnStep>().each([](flecs::entity e, Health &health) {
            health.points += revenant::Step(e).is_authority() ? 0 : 100;
        });
    });
    Seat &seat = table.join();
    table.give_avatar(seat);
    flecs::entity parent = table.server.spawn(Health{1});
    flecs::entity child = table.server.spawn(Health{2}).child_of(parent);
    table.run(30);
    CHECK(seat[parent].get<Health>().points == 1);

    seat[child].set(Sprite{"child.png"});
    seat[parent].destruct();
    table.run(1);
    CHECK(seat[child].parent() == seat[parent] && seat[child].get<Health>().points == 2);
    CHECK(seat[child].get<Sprite>().file == "child.png");
    CHECK(!seat.client.info().corrections && is_shown(parent));
}

CLAIM(control_passes_between_players_with_the_entity_intact) {
    Table table([](flecs::world &world) {
        add_rule(world, [](flecs::entity avatar, revenant::Step &, int32_t act) {
            avatar.get_mut<Place>().x += float(act);
        });
    });
    Seat &first = table.join();
    Seat &second = table.join();
    flecs::entity car = table.give_avatar(first);
    first[car].set(Sprite{"car.png"});
    table.press(first, 2);
    table.run(30);
    car.set(revenant::ControlledBy{second.id()});
    table.run(60, [&] { CHECK(is_shown(first[car]) && is_shown(second[car])); });
    table.press(second, 3);
    table.run(90);

    CHECK(!first[car].has<revenant::Simulated>() && !first[car].has<Keys>());
    CHECK(second[car].has<revenant::Simulated>() && first[car].has<Sprite>());
    CHECK(first[car].get<Place>().x == 5 && second[car].get<Place>().x == 5);
}

static std::string describe(flecs::world &world) {
    std::map<flecs::entity_t, std::string> lines;
    world.query_builder().with<revenant::Networked>().build().each([&](flecs::entity entity) {
        std::string line = entity.name().c_str();
        line += " in " + std::to_string(entity.parent().id());
        line += entity.has<Health>() ? " has " + std::to_string(entity.get<Health>().points) : "";
        entity.each<Likes>([&](flecs::entity liked) { line += " ~" + std::to_string(liked.id()); });
        lines[entity] = line;
    });
    std::string all;
    for (const auto &[id, line] : lines) {
        all += std::to_string(id) + " " + line + "\n";
    }
    return all;
}

// Grows or cuts a chain of entities that hangs from the avatar by `Likes`.
static void play_with_a_chain(flecs::entity avatar, revenant::Step &step, int32_t act) {
    flecs::entity head = avatar.target<Likes>();
    if (act == 1) {
        flecs::entity link = step.spawn_for(avatar.get<revenant::ControlledBy>().owner, Health{0});
        link.set_name(("link" + std::to_string(uint32_t(link.id()))).c_str());
        avatar.remove<Likes>(flecs::Wildcard).add<Likes>(link);
        if (head) {
            head.child_of(link);
        }
    } else if (act == 2 && head) {
        head.set(Health{int32_t(step.frame())});
    } else if (act == 3 && head) {
        head.destruct();
    } else if (act == 4 && head) {
        step.despawn(head);
    }
}

CLAIM(worlds_agree_after_spawns_and_deaths_under_late_inputs_and_loss) {
    for (uint64_t seed = 1; seed <= 2; seed++) {
        Table table([](flecs::world &world) { add_rule(world, play_with_a_chain); }, {}, seed);
        table.give_avatar(table.join(link_of(0.12, 0.1), late_inputs()));
        table.give_avatar(table.join(link_of(0.06, 0.2)));
        std::mt19937 random{unsigned(seed)};
        table.run(300, [&] {
            for (Seat &seat : table.seats) {
                const int32_t acts[] = {0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 3, 4};
                seat.keys.act = acts[random() % std::size(acts)];
                CHECK(uint32_t(seat.world.entity().id()) >= RV_FLECS_LOCAL_FIRST);
            }
        });
        for (Seat &seat : table.seats) {
            seat.keys.act = 0;
        }
        table.run(30);
        table.press(table.seats[0], 1);
        table.run(150);

        CHECK(table.seats[0].client.info().predicted_spawns > 30);
        for (Seat &seat : table.seats) {
            CHECK(rv_check_agreement(table.server.authority(), seat.client.owner()) == RV_OK);
            CHECK(describe(seat.world) == describe(table.world));
            CHECK(seat.world.count<revenant::Vanished>() == 0);
        }
    }
}

CLAIM(an_entity_that_leaves_the_view_and_returns_is_shown_with_its_pairs) {
    Table table;
    Seat &seat = table.join();
    flecs::entity spy = table.server.spawn(Health{1}).set_name("Spy");
    flecs::entity fan = table.server.spawn().add<Likes>(spy);
    table.run(30);
    rv_authority_hide(table.server.authority(), seat.id(), spy);
    table.run(30);
    CHECK(!is_shown(seat[spy]) && !seat[fan].target<Likes>() && !seat.world.lookup("Spy"));

    spy.set(Health{2});
    rv_authority_reset_visibility(table.server.authority(), seat.id(), spy);
    table.run(30);
    CHECK(is_shown(seat[spy]) && seat[spy].get<Health>().points == 2);
    CHECK(seat[fan].has<Likes>(spy.id()) && seat.world.lookup("Spy") == seat[spy]);
}

CLAIM(a_player_who_reconnects_has_the_world_as_it_is_by_then) {
    Table table;
    Seat &seat = table.join();
    flecs::entity avatar = table.give_avatar(seat);
    flecs::entity doomed = table.server.spawn(Health{1});
    table.run(30);
    rv_link_cut(seat.link.get());
    CHECK(seat.client.update(table.now, seat.link) == RV_ERROR_DISCONNECTED);

    doomed.destruct();
    table.server.spawn(Health{2}).child_of(avatar);
    table.world.set(Round{2});
    seat.link = table.network.connect(link_of(0.1));
    table.run(120);
    CHECK(describe(seat.world) == describe(table.world) && !seat[doomed].is_alive());
    CHECK(seat[avatar].has<revenant::Simulated>() && seat.world.get<Round>().number == 2);
}

CLAIM(an_observer_of_networked_finds_the_components_of_a_spawn_between_updates) {
    Table table;
    int32_t seen = 0;
    table.world.observer().with<revenant::Networked>().event(flecs::OnAdd).each(
        [&](flecs::entity entity) {
            seen = entity.has<Health>() ? entity.get<Health>().points : 0;
        });
    table.server.spawn(Health{7});
    CHECK(seen == 7);
}

CLAIM(a_despawned_entity_gives_up_its_name_at_once_and_has_it_again_when_revived) {
    for (bool sends_names : {true, false}) {
        Table table([=](flecs::world &world) {
            if (!sends_names) {
                world.add<NamesAreLocal>();
            }
            add_rule(world, [](flecs::entity avatar, revenant::Step &step, int32_t act) {
                if (act && !step.is_authority()) {
                    step.despawn(avatar);
                    step.spawn_for(avatar.get<revenant::ControlledBy>().owner).set_name("Hero");
                }
            });
        });
        Seat &seat = table.join();
        flecs::entity avatar = seat[table.give_avatar(seat).set_name("Hero")];
        table.run(30);
        avatar.set_name("Hero");

        table.press(seat, 1);
        CHECK(is_shown(seat.world.lookup("Hero")) && !is_shown(avatar));
        table.run(40);
        CHECK(is_shown(avatar) && seat.world.lookup("Hero") == avatar);
    }
}

CLAIM(local_children_on_the_server_outlast_a_rollback_to_before_their_parents_spawn) {
    Table table;
    Seat &seat = table.join(link_of(0.1), late_inputs());
    table.run(120, [&] { seat.keys.act++; });
    flecs::entity parent = table.server.spawn(Health{1});
    flecs::entity sensor = table.world.entity().child_of(parent).set_name("Sensor");
    table.run(30, [&] {
        seat.keys.act++;
        CHECK(sensor.is_alive() && sensor.enabled() && sensor.parent() == parent);
    });

    CHECK(rv_world_despawn(table.server.history(), parent) == RV_OK);
    table.run(30);
    CHECK(!sensor.is_alive());
}
