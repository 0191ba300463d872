// What is sent.
#include "harness.hpp"

#include <cmath>
#include <set>

enum class Stance : int8_t { Prone = -3, Walk = 5, Run = 2 };
struct Item { std::string name; uint16_t count; };
struct Bag {
    std::vector<Item> items;
    std::vector<std::vector<int32_t>> grid;
    float corners[3];
    Stance stance;
    flecs::entity holder;
    int unreflected = 0;
};
struct Burning {};
struct Owes { int32_t gold; };

static void describe_bag(flecs::world &world) {
    revenant::reflect_string(world);
    world.component<Item>().member("name", &Item::name).member("count", &Item::count);
    revenant::reflect_vector<Item>(world);
    revenant::reflect_vector<int32_t>(world);
    revenant::reflect_vector<std::vector<int32_t>>(world);
    world.component<Stance>().constant("Prone", Stance::Prone).add<revenant::Replicated>();
    world.component<Bag>().member("items", &Bag::items).member("grid", &Bag::grid)
        .member("corners", &Bag::corners).member("stance", &Bag::stance)
        .member("holder", &Bag::holder).add<revenant::Replicated>();
    world.component<Item>().lookup("name").set(revenant::Max{8});
}

CLAIM(strings_vectors_arrays_enums_and_references_arrive) {
    Table table(describe_bag);
    Seat &seat = table.join();
    flecs::entity hero = table.server.spawn(Health{3});
    flecs::entity bag = table.server.spawn(
        Bag{{{"rope", 2}, {"épée", 1}}, {{1, 2}, {}, {3}}, {1, 2, 3}, Stance::Prone, hero, 9});
    table.run(30);

    Bag got = seat[bag].get<Bag>();
    CHECK(got.items.size() == 2 && got.items[1].name == "épée" && got.items[0].count == 2);
    CHECK(got.grid == bag.get<Bag>().grid && got.corners[2] == 3 && got.stance == Stance::Prone);
    CHECK(got.holder.get<Health>().points == 3 && got.holder.world() == seat.world);
    CHECK(got.unreflected == 0);

    seat[bag].get_mut<Bag>().unreflected = 4;
    bag.set(Bag{{{"key", 1}}, {}, {}, Stance::Run, table.world.entity(), 0});
    table.run(30);
    got = seat[bag].get<Bag>();
    CHECK(got.items.size() == 1 && got.grid.empty() && got.stance == Stance::Run);
    CHECK(got.holder.id() == 0 && got.unreflected == 4);
}

CLAIM(a_value_over_its_max_is_an_error_that_names_the_component) {
    Table table(describe_bag);
    table.server.spawn(Bag{{{"far too long", 1}}, {}, {}, Stance::Run, {}, 0});
    CHECK(table.server.update(0, table.listener) == RV_ERROR_VALUE);
    CHECK(mentions(revenant::last_error(), "Bag"));
}

CLAIM(tags_pairs_names_and_parents_come_and_go) {
    Table table([](flecs::world &world) {
        describe_bag(world);
        world.component<Burning>().add<revenant::Replicated>();
        world.component<Owes>().member("gold", &Owes::gold)
            .add(flecs::Relationship).add<revenant::Replicated>();
        world.entity("factions::Red");
    });
    Seat &seat = table.join();
    flecs::entity ann = table.server.spawn().set_name("Ann");
    flecs::entity bob = table.server.spawn(Burning{}).set_name("Bob").child_of(ann);
    bob.add<Likes>(ann).add<Likes>(table.world.lookup("factions::Red")).add(Stance::Walk);
    bob.add<Likes>(table.world.entity()).set<Owes>(ann, {5});
    table.run(30);

    CHECK(seat.world.lookup("Ann::Bob") == seat[bob] && seat[bob].has<Burning>());
    CHECK(seat[bob].has<Likes>(ann.id()) && seat[bob].has(Stance::Walk));
    CHECK(seat[bob].has<Likes>(seat.world.lookup("factions::Red")));
    CHECK(!seat[bob].target<Likes>(2) && seat[bob].get<Owes>(ann.id()).gold == 5);

    bob.remove<Burning>().remove(flecs::ChildOf, ann).add(Stance::Run).set<Owes>(ann, {6});
    bob.remove<Likes>(ann).set_name("Swap");
    ann.set_name("Bob");
    bob.set_name("Ann");
    table.run(30);
    CHECK(seat.world.lookup("Ann") == seat[bob] && seat.world.lookup("Bob") == seat[ann]);
    CHECK(!seat[bob].has<Burning>() && !seat[bob].has<Likes>(ann.id()));
    CHECK(seat[bob].has(Stance::Run) && seat[bob].get<Owes>(ann.id()).gold == 6);

    ann.destruct();
    table.run(30);
    CHECK(!seat[ann].is_alive() && !seat[bob].target<Owes>());
}

CLAIM(singletons_reach_players_who_see_nothing_else) {
    rv_authority_settings settings{};
    settings.hidden_by_default = true;
    Table table([](flecs::world &world) {
        world.component<Owes>().member("gold", &Owes::gold)
            .add(flecs::Singleton).add<revenant::Replicated>();
    }, settings);
    table.world.set(Round{7});
    table.world.set(Owes{1});
    flecs::entity secret = table.server.spawn(Health{1});
    Seat &seat = table.join();
    CHECK(seat.world.get<Round>().number == 7 && !seat[secret].is_alive());

    table.world.get_mut<Owes>().gold = 2;
    table.world.remove<Round>();
    table.run(30);
    CHECK(seat.world.get<Owes>().gold == 2 && !seat.world.has<Round>());
}

CLAIM(an_echo_has_its_precision_and_glides_between_snapshots) {
    rv_authority_settings settings{};
    settings.send_rate = 10;
    Table table({}, settings);
    Seat &seat = table.join();
    flecs::entity still = table.server.spawn(Place{1.3f});
    flecs::entity mover = table.server.spawn(Place{0});
    auto move = [&] { mover.get_mut<Place>().x += 1; };
    table.run(120, move);

    std::set<float> drawn;
    table.run(60, [&] {
        move();
        drawn.insert(seat[mover].get<Place>().x);
    });
    CHECK(seat[still].get<Place>().x == 1.25f);
    CHECK(drawn.size() == 60 && *drawn.rbegin() < mover.get<Place>().x);
}

CLAIM(only_what_has_changed_is_set_on_a_player) {
    Table table;
    Seat &seat = table.join();
    flecs::entity last;
    for (int i = 0; i < 50; i++) {
        last = table.server.spawn(Health{i});
    }
    table.run(30);
    int sets = 0;
    flecs::entity counter =
        seat.world.observer<Health>().event(flecs::OnSet).each([&](Health &) { sets++; });

    table.world.each([&](flecs::entity each, Health &health) { health.points -= each == last; });
    table.run(30);
    CHECK(sets == 1 && seat[last].get<Health>().points == 48);
    counter.destruct();
}

CLAIM(components_are_sent_however_flecs_stores_them) {
    for (flecs::entity_t trait : {flecs::Sparse, flecs::DontFragment, flecs::entity_t(0)}) {
        Table table([=](flecs::world &world) {
            world.component<Owes>().add(trait ? trait : world.id<revenant::Polled>().raw_id());
            world.component<Owes>().member("gold", &Owes::gold).add<revenant::Replicated>();
        });
        Seat &seat = table.join();
        flecs::entity debtor = table.server.spawn(Owes{1});
        table.run(30);
        debtor.get_mut<Owes>().gold = 2;
        table.run(30);
        CHECK(seat[debtor].get<Owes>().gold == 2);
        debtor.remove<Owes>();
        table.run(30);
        CHECK(!seat[debtor].has<Owes>());
    }
}

CLAIM(a_controller_only_component_reaches_no_one_else) {
    Table table([](flecs::world &world) {
        world.component<Owes>().member("gold", &Owes::gold).add<revenant::ControllerOnly>();
    });
    Seat &owner = table.join();
    Seat &other = table.join();
    flecs::entity avatar = table.give_avatar(owner).set(Owes{3});
    table.run(30);
    CHECK(owner[avatar].get<Owes>().gold == 3);
    CHECK(is_shown(other[avatar]) && !other[avatar].has<Owes>());
}

static std::string refusal_of(const Setup &setup) {
    try {
        Table table(setup);
    } catch (const revenant::Error &error) {
        return error.what();
    }
    return "";
}

CLAIM(unsupported_reflection_is_refused_with_the_component_and_the_member) {
    std::string pointer = refusal_of([](flecs::world &world) {
        world.component("Handle").member(flecs::Uptr, "address").add<revenant::Replicated>();
    });
    CHECK(mentions(pointer, "`Handle`") && mentions(pointer, "`address`"));

    std::string bare = refusal_of(
        [](flecs::world &world) { world.component<Owes>().add<revenant::Replicated>(); });
    CHECK(mentions(bare, "`Owes`") && mentions(bare, "no reflection"));

    std::string misplaced = refusal_of([](flecs::world &world) {
        world.component<Health>().lookup("points").set(revenant::Precision{0.1});
    });
    CHECK(mentions(misplaced, "Health") && mentions(misplaced, "points"));
}

CLAIM(a_use_of_a_type_that_would_not_be_sent_is_reported) {
    Table table(describe_bag);
    table.server.spawn().add<Health>(table.server.spawn());
    CHECK(table.server.update(0, table.listener) == RV_ERROR_UNREGISTERED);
    CHECK(mentions(revenant::last_error(), "Relationship"));

    table.world.set(Health{1});
    CHECK(table.server.update(0, table.listener) == RV_ERROR_UNREGISTERED);
    CHECK(mentions(revenant::last_error(), "Singleton"));

    table.server.spawn().set<Stance>(Stance::Run);
    CHECK(table.server.update(0, table.listener) == RV_ERROR_UNREGISTERED);
    CHECK(mentions(revenant::last_error(), "only its pairs"));
}

CLAIM(a_saved_match_resumes_in_a_new_world_with_its_ids) {
    Table first;
    first.world.set(Round{7});
    flecs::entity parent = first.server.spawn(Place{2}).set_name("Keep");
    flecs::entity child = first.server.spawn().child_of(parent).set_name("Gate");
    first.run(10);
    rv_save *save = nullptr;
    CHECK(rv_authority_save(first.server.authority(), &save) == RV_OK);

    rv_flecs_desc desc{};
    desc.save = save;
    Table second({}, {}, 1, desc);
    rv_save_free(save);
    CHECK(second.world.lookup("Keep::Gate").id() == child.id());
    Seat &seat = second.join();
    CHECK(seat[parent].get<Place>().x == 2 && seat.world.get<Round>().number == 7);
}

struct Celsius { double kelvin; };
struct Gauge { float heading; uint8_t level; Celsius heat; revenant::OwnerId reader; };

CLAIM(member_attributes_opaque_numbers_and_replace_hooks_are_heeded) {
    static int replacements = 0;
    Table table([](flecs::world &world) {
        world.component<Celsius>().opaque(flecs::F32)
            .serialize([](const flecs::serializer *serializer, const Celsius *heat) {
                float degrees = float(heat->kelvin - 273);
                return serializer->value(flecs::F32, &degrees);
            })
            .assign_float([](Celsius *heat, double degrees) { heat->kelvin = degrees + 273; });
        flecs::entity gauge = world.component<Gauge>()
            .on_replace([](Gauge &, Gauge &) { replacements++; })
            .member("heading", &Gauge::heading).member("level", &Gauge::level)
            .member("heat", &Gauge::heat).member("reader", &Gauge::reader)
            .add<revenant::Replicated>();
        gauge.lookup("heading").add<revenant::Angle>().set(revenant::Bits{2});
        gauge.lookup("heat").set(revenant::Precision{10});
        world.component<revenant::MovesEvery>().add<revenant::Replicated>();
    });
    Seat &seat = table.join();
    flecs::entity dial =
        table.server.spawn(Gauge{1.5f, 7, {295}, {seat.id()}}, revenant::MovesEvery{2});
    int on_the_server = replacements;
    table.run(30);

    Gauge got = seat[dial].get<Gauge>();
    CHECK(std::abs(got.heading - 1.5708f) < 0.001f && got.level == 7 && got.heat.kelvin == 293);
    CHECK(got.reader.id == seat.id() && seat[dial].get<revenant::MovesEvery>().frames == 2);
    CHECK(replacements > on_the_server);
}
