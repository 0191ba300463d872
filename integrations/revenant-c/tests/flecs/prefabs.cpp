// `is_a` in the step, under replays.
#include "harness.hpp"

struct Glow {};

static int children_of(flecs::entity parent) {
    return parent.world().count(flecs::ChildOf, parent);
}

// A prefab with a component that is sent, a named child and one without a name. The player is
// wrong in every frame, so it replays all the time.
static Setup with_arrow(bool sends_is_a, const Rule &rule) {
    return [=](flecs::world &world) {
        if (sends_is_a) {
            world.entity(flecs::IsA).add<revenant::Replicated>();
        }
        flecs::entity arrow = world.prefab("Arrow").set(Health{9});
        world.prefab("Arrow::Tip");
        world.entity().child_of(arrow);
        add_rule(world, [=](flecs::entity avatar, revenant::Step &step, int32_t act) {
            avatar.get_mut<Place>().x += step.is_authority() ? 1.0f : 0.0f;
            rule(avatar, step, act);
        });
    };
}

static bool is_one_arrow(flecs::entity entity) {
    return entity.owns<Health>() && entity.lookup("Tip") && children_of(entity) == 2;
}

CLAIM(a_predicted_instance_of_a_prefab_is_the_same_after_each_replay) {
    for (bool sends_is_a : {true, false}) {
        flecs::entity_t shot = 0;
        Table table(with_arrow(sends_is_a, [&](flecs::entity avatar, auto &step, int32_t act) {
            if (act) {
                rv_owner_id owner = avatar.get<revenant::ControlledBy>().owner;
                shot = step.spawn_for(owner).is_a(avatar.world().lookup("Arrow"));
            }
        }));
        Seat &seat = table.join();
        table.give_avatar(seat);
        table.press(seat, 1);
        table.run(30, [&] { CHECK(is_one_arrow(seat[shot])); });
        CHECK(is_one_arrow(table.world.entity(shot)));
    }
}

CLAIM(a_prefab_that_the_step_adds_to_a_living_entity_is_added_once_on_both_sides) {
    for (bool sends_is_a : {true, false}) {
        Table table(with_arrow(sends_is_a, [](flecs::entity avatar, auto &, int32_t act) {
            if (act == 1) {
                avatar.is_a(avatar.world().lookup("Arrow"));
            }
        }));
        Seat &seat = table.join();
        // This player's changing inputs make the server replay.
        Seat &late = table.join(link_of(0.1), late_inputs());
        flecs::entity avatar = table.give_avatar(seat);
        table.press(seat, 1);
        table.run(30, [&] {
            late.keys.act++;
            CHECK(is_one_arrow(seat[avatar]));
        });
        CHECK(is_one_arrow(avatar));
    }
}

CLAIM(a_prefab_that_an_observer_adds_to_a_predicted_spawn_outlasts_replays) {
    flecs::entity_t shot = 0;
    Table table(with_arrow(false, [&](flecs::entity avatar, auto &step, int32_t act) {
        if (act) {
            shot = step.spawn_for(avatar.get<revenant::ControlledBy>().owner, Health{1});
        }
    }));
    Seat &seat = table.join();
    table.give_avatar(seat);
    flecs::entity look = seat.world.prefab().add<Glow>();
    seat.world.prefab().child_of(look);
    seat.world.observer().with<revenant::Networked>().event(flecs::OnAdd).each(
        [=](flecs::entity entity) { entity.is_a(look); });
    table.press(seat, 1);
    table.run(30, [&] { CHECK(seat[shot].has(flecs::IsA, look) && children_of(seat[shot]) == 1); });
}

CLAIM(a_prefab_that_is_taken_off_takes_only_its_own_children) {
    Table table(with_arrow(true, [](flecs::entity, auto &, int32_t) {}));
    Seat &seat = table.join();
    flecs::entity arrow = table.server.spawn().is_a(table.world.lookup("Arrow"));
    flecs::entity flame = table.server.spawn(Health{1});
    table.run(30);
    flecs::entity trail = seat.world.entity().child_of(arrow);
    seat[flame].child_of(seat[arrow].lookup("Tip")).set(Sprite{"flame.png"});

    arrow.remove(flecs::IsA, flecs::Wildcard);
    table.run(30, [&] { CHECK(is_shown(seat[flame])); });
    CHECK(children_of(seat[arrow]) == 1 && trail.is_alive());
}
