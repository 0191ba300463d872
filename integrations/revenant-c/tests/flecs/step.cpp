// What systems can know and do in the step, and what goes on around it.
#include "harness.hpp"

#include <cmath>

CLAIM(an_event_is_predicted_and_then_confirmed_or_cancelled) {
    Table table([](flecs::world &world) {
        add_rule(world, [](flecs::entity avatar, revenant::Step &step, int32_t act) {
            if (act == 1 || (act == 2 && !step.is_authority())) {
                step.emit(avatar, Ping{act});
            }
        });
    });
    Seat &seat = table.join();
    table.give_avatar(seat);
    std::map<int32_t, std::vector<rv_event_status>> reports;
    auto listen = [&] {
        seat.client.each_event<Ping>([&](const rv_event &report, Ping ping) {
            reports[ping.number].push_back(report.status);
        });
    };
    table.press(seat, 1, listen);
    table.press(seat, 2, listen);
    table.run(40, listen);

    CHECK(reports[1] == std::vector{RV_EVENT_PREDICTED, RV_EVENT_CONFIRMED});
    CHECK(reports[2] == std::vector{RV_EVENT_PREDICTED, RV_EVENT_CANCELLED});
}

CLAIM(systems_get_the_commands_of_players_and_of_the_server) {
    Table table([](flecs::world &world) {
        add_rule(world, [](flecs::entity avatar, revenant::Step &step, int32_t) {
            float &x = avatar.get_mut<Place>().x;
            step.each_command<Ping>([&](rv_owner_id, Ping ping) { x += float(ping.number); });
            step.each_authority_command<Ping>([&](Ping ping) { x *= float(ping.number); });
        });
    });
    Seat &seat = table.join();
    flecs::entity avatar = table.give_avatar(seat);
    CHECK(seat.client.command(Ping{3}) == RV_OK);
    table.run(30);
    CHECK(avatar.get<Place>().x == 3 && seat.client.info().corrections == 0);

    CHECK(table.server.command(Ping{2}) == RV_OK);
    table.run(60);
    CHECK(seat[avatar].get<Place>().x == 6);
    CHECK(seat.client.command(Health{1}) == RV_ERROR_UNREGISTERED);
}

CLAIM(the_server_chooses_who_predicts_an_entity_in_its_step_and_between_updates) {
    flecs::entity_t door = 0;
    Table table([&](flecs::world &world) {
        add_rule(world, [&](flecs::entity avatar, revenant::Step &step, int32_t act) {
            if (act == 1 && step.is_authority()) {
                rv_owner_id knocker = avatar.get<revenant::ControlledBy>().owner;
                CHECK(step.set_predictors(door, {knocker}) == RV_OK);
            }
        });
    });
    Seat &near = table.join();
    Seat &far = table.join();
    door = table.server.spawn(Place{3});
    table.give_avatar(near);
    auto predicts = [&](Seat &seat) { return seat[door].has<revenant::Simulated>(); };
    CHECK(!predicts(near) && !predicts(far));

    table.press(near, 1);
    table.run(60);
    CHECK(predicts(near) && !predicts(far));

    CHECK(table.server.set_predictors(door, {far.id()}) == RV_OK);
    table.run(60);
    CHECK(!predicts(near) && predicts(far));

    CHECK(table.server.set_predictors(door, {}) == RV_OK);
    table.run(60);
    CHECK(!predicts(near) && !predicts(far) && near[door].get<Place>().x == 3);
}

CLAIM(messages_go_both_ways) {
    Table table;
    Seat &seat = table.join();
    int32_t answer = 0;
    CHECK(seat.client.send(Ping{20}) == RV_OK);
    table.run(30, [&] {
        table.server.each_message<Ping>([&](rv_owner_id sender, Ping ping) {
            table.server.send_to(sender, Ping{ping.number + 1});
        });
        seat.client.each_message<Ping>([&](rv_owner_id, Ping ping) { answer = ping.number; });
    });
    CHECK(answer == 21);
}

CLAIM(an_edit_between_updates_and_an_unsent_component_outlast_rollbacks) {
    struct Total { int32_t acts; };
    Table table([](flecs::world &world) {
        world.component<Total>("Total").member("acts", &Total::acts).add<revenant::RolledBack>();
        add_rule(world, [](flecs::entity avatar, revenant::Step &, int32_t act) {
            avatar.set(Total{act + (avatar.has<Total>() ? avatar.get<Total>().acts : 0)});
        });
    });
    Seat &seat = table.join(link_of(0.1), late_inputs());
    flecs::entity avatar = table.give_avatar(seat);
    table.run(200);
    std::vector<flecs::entity> made;
    rv_authority *authority = table.server.authority();
    int rollbacks = 0;
    for (int32_t act = 1; act <= 20; act++) {
        table.press(seat, act, [&] {
            rv_notice notice{};
            notice.size = sizeof notice;
            for (size_t i = 0; rv_authority_notice(authority, i, &notice) == RV_OK; i++) {
                rollbacks += notice.kind == RV_NOTICE_ROLLED_BACK;
            }
        });
        made.push_back(table.server.spawn(Health{act}).set(Sprite{"crate.png"}));
    }
    table.run(60);

    CHECK(rollbacks > 5 && avatar.get<Total>().acts == seat[avatar].get<Total>().acts);
    CHECK(avatar.get<Total>().acts >= 210);
    for (size_t i = 0; i < made.size(); i++) {
        CHECK(made[i].has<Sprite>() && seat[made[i]].get<Health>().points == int32_t(i) + 1);
    }
}

CLAIM(a_shooter_and_the_server_agree_on_what_was_seen) {
    std::map<bool, float> seen;
    flecs::entity_t target = 0;
    Table table([&](flecs::world &world) {
        add_rule(world, [&](flecs::entity avatar, revenant::Step &step, int32_t act) {
            if (act) {
                rv_owner_id shooter = avatar.get<revenant::ControlledBy>().owner;
                seen[step.is_authority()] = step.seen<Place>(shooter, target).value().x;
                CHECK(step.input<Keys>(shooter).act == act);
            }
        });
    });
    Seat &seat = table.join();
    table.give_avatar(seat);
    flecs::entity runner = table.server.spawn(Place{0});
    target = runner;
    auto move = [&] { runner.get_mut<Place>().x += 1; };
    table.run(60, move);
    table.press(seat, 1, move);
    float present = runner.get<Place>().x;
    table.run(30, move);
    CHECK(seen.size() == 2 && std::abs(seen[true] - seen[false]) < 0.3f);
    CHECK(seen[true] < present - 2);
}

CLAIM(a_chosen_pipeline_is_the_step_also_on_worker_threads) {
    flecs::world world;
    set_up(world, {}).set_threads(2);
    flecs::entity physics = world.entity();
    world.system<Health>().kind(physics).multi_threaded().each([](Health &h) { h.points++; });
    world.system().kind(physics).run([](flecs::iter &it) { revenant::Step(it).spawn(Health{0}); });
    world.system<Health>().kind<revenant::OnStep>().each([](Health &h) { h.points = -1000; });
    rv_flecs_desc desc{};
    desc.pipeline = world.pipeline().with(flecs::System).with(physics).build();
    revenant::Network network(1);
    revenant::Transport listener = network.listen();
    revenant::Server server(world, {}, desc);
    flecs::entity counter = server.spawn(Health{0});

    for (int i = 0; i < 30; i++) {
        CHECK(server.update(i / 60.0, listener) == RV_OK);
    }
    int32_t stored = 0;
    rv_world_get(server.history(), counter, server.type<Health>(), &stored, sizeof stored);
    CHECK(stored >= 29 && stored == counter.get<Health>().points);
    CHECK(world.count<Health>() == stored + 1);
}

CLAIM(an_update_inside_a_system_is_refused) {
    Table table;
    rv_result result = RV_OK;
    table.world.system().run([&](flecs::iter &) {
        result = table.server.update(0, table.listener);
    });
    table.world.progress();
    CHECK(result == RV_ERROR_BUSY);
}

CLAIM(a_system_of_the_servers_own_loop_can_spawn_and_destruct) {
    Table table;
    Seat &seat = table.join();
    table.server.spawn(Health{0});
    table.world.system<const Health>().each([&](flecs::entity entity, const Health &health) {
        table.server.spawn(Health{health.points + 1});
        entity.destruct();
    });
    table.run(200, [&] { table.world.progress(); });
    table.run(30);
    CHECK(seat.world.count<Health>() == 1);
    seat.world.each([](const Health &health) { CHECK(health.points == 200); });
}

CLAIM(a_grid_and_an_admission_rule_are_set_in_the_description) {
    struct Spot { float x, y; };
    auto setup = [](flecs::world &world) {
        world.component<Spot>("Spot").member("x", &Spot::x).member("y", &Spot::y)
            .add<revenant::Replicated>();
    };
    flecs::world world;
    rv_flecs_desc desc{};
    desc.grid_position = set_up(world, setup).id<Spot>();
    desc.admit = [](rv_owner_id, const uint8_t *, size_t size, void *) { return size > 0; };
    rv_authority_settings settings{};
    settings.grid_radius = 10;
    revenant::Server server(world, settings, desc);
    revenant::Network network(1);
    revenant::Transport listener = network.listen();
    const uint8_t token = 1;
    rv_owner_settings invited{};
    invited.token = &token;
    invited.token_size = 1;
    Seat guest(setup, network.connect(), invited);
    Seat stranger(setup, network.connect(), {});

    flecs::entity close = server.spawn(Spot{5, 0});
    flecs::entity distant = server.spawn(Spot{500, 0});
    for (int i = 0; i < 90; i++) {
        if (i == 30) {
            server.spawn(Spot{0, 0}, revenant::ControlledBy{guest.id()});
        }
        network.advance(i / 60.0);
        CHECK(server.update(i / 60.0, listener) == RV_OK);
        CHECK(guest.client.update(i / 60.0, guest.link) == RV_OK);
        stranger.client.update(i / 60.0, stranger.link);
    }
    CHECK(is_shown(guest[close]) && !is_shown(guest[distant]));
    CHECK(stranger.client.info().cause == RV_CAUSE_NOT_ADMITTED);
}

enum class Turn : int8_t { Left = -1, Straight = 0, Right = 1 };
enum class Weapon { Sword = 1, Bow = 2 };
struct Motion { float x; int32_t notches; };
struct Pad { Turn turn; Weapon weapon; Motion mouse; };

// A server and a player whose input is a `Pad`.
struct PadMatch {
    static flecs::world &describe(flecs::world &world) {
        world.import<revenant::Module>();
        world.component<Turn>().constant("Left", Turn::Left);
        world.component<Motion>().member("x", &Motion::x).member("notches", &Motion::notches);
        world.component<Pad>().member("turn", &Pad::turn).member("weapon", &Pad::weapon)
            .member("mouse", &Pad::mouse).add<revenant::Input>()
            .lookup("mouse").add<revenant::Sum>();
        return world;
    }

    // The player draws four pictures in each frame.
    void run(int frames, const Pad *pad) {
        for (int i = 0; i < 4 * frames; i++) {
            now += 1.0 / 240;
            network.advance(now);
            CHECK(server.update(now, listener) == RV_OK);
            CHECK(rv_flecs_update(client.handle(), now, link.get(), pad) == RV_OK);
        }
    }

    revenant::Network network{1};
    revenant::Transport listener = network.listen();
    revenant::Transport link = network.connect(link_of(0.05));
    flecs::world server_world, player_world;
    revenant::Server server{describe(server_world)};
    revenant::Client client{describe(player_world)};
    double now = 0;
};

CLAIM(a_sum_on_a_struct_adds_up_each_number_within) {
    PadMatch match;
    match.run(60, nullptr);
    flecs::entity avatar = match.server.spawn(revenant::ControlledBy{match.client.info().id});
    Motion total{};
    match.server_world.system<const Pad>().kind<revenant::OnStep>().each([&](const Pad &pad) {
        total.x += pad.mouse.x;
        total.notches += pad.mouse.notches;
    });
    Pad pad{Turn::Right, Weapon::Bow, {0.5f, 1}};
    match.run(10, &pad);
    match.run(30, nullptr);
    CHECK(total.x == 20 && total.notches == 40);
    CHECK(avatar.get<Pad>().turn == Turn::Straight && avatar.get<Pad>().weapon == Weapon::Sword);
}

CLAIM(an_enum_in_an_absent_players_input_is_zero_or_else_its_first_constant) {
    PadMatch match;
    flecs::entity avatar = match.server.spawn(revenant::ControlledBy{7});
    match.run(3, nullptr);
    CHECK(avatar.get<Pad>().turn == Turn::Straight && avatar.get<Pad>().weapon == Weapon::Sword);
}

CLAIM(the_frames_after_a_resumed_save_are_no_replays_on_a_player) {
    Table first;
    Seat &seat = first.join();
    rv_flecs_desc desc{};
    rv_save *save = nullptr;
    CHECK(rv_authority_save(first.server.authority(), &save) == RV_OK);
    desc.save = save;
    first.run(120);
    Table second({}, {}, 1, desc);
    rv_save_free(save);

    int new_frames = 0;
    seat.world.system().kind<revenant::OnStep>().run(
        [&](flecs::iter &it) { new_frames += !revenant::Step(it).is_replay(); });
    seat.link = second.network.connect(link_of(0.1));
    second.run(60, [&] { seat.client.update(first.now + second.now, seat.link); });
    CHECK(new_frames > 30);
}
