// Describing types, and values that go in and come out again.
#include "expect.h"

typedef enum Rarity { COMMON = 10, RARE = -3 } Rarity;
typedef struct Item { char *name; Rarity rarity; uint8_t count; } Item;
typedef struct Bag { bool is_open; rv_slice items; double weights[2]; rv_entity holder; } Bag;

static rv_type *bag_type;

static rv_type *new_type(rv_type_desc desc) {
    rv_type *type;
    OK(rv_type_new(&desc, &type));
    return type;
}

static void describe_bag(void) {
    rv_constant constants[] = {{"Common", COMMON}, {"Rare", RARE}};
    rv_type *rarity;
    OK(rv_type_new_enum(&(rv_enum_desc){sizeof(rv_enum_desc), "Rarity", sizeof(Rarity), constants, 2}, &rarity));
    rv_field item[] = {RV_FIELD(Item, name, RV_STRING, .max = 8),
                       RV_FIELD(Item, rarity, RV_NESTED, .nested = rarity),
                       RV_FIELD(Item, count, RV_U8)};
    rv_type *item_type = new_type((rv_type_desc)RV_TYPE(Item, item));
    rv_field bag[] = {RV_FIELD(Bag, is_open, RV_BOOL),
                      RV_FIELD(Bag, items, RV_NESTED, .nested = item_type, .flags = RV_LIST),
                      RV_FIELD(Bag, weights, RV_F64, .count = 2),
                      RV_FIELD(Bag, holder, RV_ENTITY)};
    bag_type = new_type((rv_type_desc)RV_TYPE(Bag, bag));
    OK(rv_type_free(rarity));
    OK(rv_type_free(item_type));
}

static rv_world *new_world(rv_type *component) {
    rv_game *game;
    rv_authority *authority;
    rv_world *world;
    OK(rv_game_new(&(rv_game_desc){.size = sizeof(rv_game_desc)}, &game));
    OK(rv_game_add(game, component, RV_REPLICATED));
    OK(rv_authority_new(game, &(rv_authority_settings){.size = sizeof(rv_authority_settings)}, &authority));
    OK(rv_authority_world(authority, &world));
    return world;
}

static void nested_strings_lists_and_enums_come_back_as_they_went_in(void) {
    rv_world *world = new_world(bag_type);
    Item items[] = {{"épée", RARE, 1}, {NULL, COMMON, 200}};
    Bag bag = {true, {items, 2}, {0.5, -2}, 77}, copy;
    rv_entity entity;

    OK(rv_world_spawn(world, &(rv_value){bag_type, &bag, sizeof bag}, 1, &entity));
    OK(rv_world_get(world, entity, bag_type, &copy, sizeof copy));

    Item *copies = copy.items.data;
    EXPECT(copy.is_open && copy.items.count == 2 && copy.weights[1] == -2 && copy.holder == 77);
    EXPECT(strcmp(copies[0].name, "épée") == 0 && copies[0].rarity == RARE);
    EXPECT(strcmp(copies[1].name, "") == 0 && copies[1].rarity == COMMON && copies[1].count == 200);
    OK(rv_value_free(bag_type, &copy, sizeof copy));
    OK(rv_value_free(bag_type, &copy, sizeof copy));
}

static void a_wrong_value_is_refused_with_its_field(void) {
    rv_world *world = new_world(bag_type);
    rv_entity entity;
    OK(rv_world_spawn(world, NULL, 0, &entity));
#define SET(...) rv_world_set(world, entity, bag_type, &(Bag){.items = __VA_ARGS__}, sizeof(Bag))

    FAILS(RV_ERROR_VALUE, "Bag.items[0].name", SET({&(Item){"far too long", RARE, 0}, 1}));
    FAILS(RV_ERROR_VALUE, "UTF-8", SET({&(Item){"\xff", RARE, 0}, 1}));
    FAILS(RV_ERROR_VALUE, "Bag.items[0].rarity", SET({&(Item){"", 11, 0}, 1}));
    FAILS(RV_ERROR_VALUE, "1 MiB", SET({&(Item){"", RARE, 0}, SIZE_MAX}));
    FAILS(RV_ERROR_NULL, "data", SET({NULL, 1}));

    EXPECT(rv_world_has(world, entity, bag_type) == RV_ABSENT);
}

static void a_packed_type_is_the_same_type_as_its_struct(void) {
    typedef struct Label { uint16_t rank; char *text; } Label;
    rv_field fields[] = {RV_FIELD(Label, rank, RV_U16), RV_FIELD(Label, text, RV_STRING)};
    rv_type *plain = new_type((rv_type_desc)RV_TYPE(Label, fields));
    rv_type *packed = new_type((rv_type_desc)RV_TYPE(Label, fields, .flags = RV_PACKED));
    rv_world *world = new_world(plain);
    rv_entity entity;
    rv_slice bytes;

    OK(rv_world_spawn(world, &(rv_value){plain, &(Label){258, "hi"}, sizeof(Label)}, 1, &entity));
    OK(rv_world_get(world, entity, packed, &bytes, sizeof bytes));

    EXPECT(bytes.count == 8 && memcmp(bytes.data, "\2\1\2\0\0\0hi", 8) == 0);
    OK(rv_value_free(packed, &bytes, sizeof bytes));
}

static void an_array_of_padded_values_is_set_in_one_call(void) {
    typedef struct Padded { uint8_t small; uint32_t large; } Padded;
    rv_field fields[] = {RV_FIELD(Padded, small, RV_U8), RV_FIELD(Padded, large, RV_U32)};
    rv_type *type = new_type((rv_type_desc)RV_TYPE(Padded, fields));
    rv_world *world = new_world(type);
    rv_entity entities[2];
    OK(rv_world_spawn(world, NULL, 0, &entities[0]));
    OK(rv_world_spawn(world, NULL, 0, &entities[1]));

    OK(rv_world_set_many(world, entities, 2, type, (Padded[]){{1, 2}, {3, 4}}, sizeof(Padded)));

    Padded second;
    OK(rv_world_get(world, entities[1], type, &second, sizeof second));
    EXPECT(second.small == 3 && second.large == 4);
}

static void a_wrong_description_is_refused_with_its_cause(void) {
    rv_type *type;
#define DESCRIBE(type_flags, ...) \
    rv_type_new(&(rv_type_desc){sizeof(rv_type_desc), "Item", sizeof(Item), (rv_field[]){__VA_ARGS__}, \
                                sizeof((rv_field[]){__VA_ARGS__}) / sizeof(rv_field), type_flags, 0, NULL}, &type)

    FAILS(RV_ERROR_ARGUMENT, "Item.count", DESCRIBE(0, RV_FIELD(Item, count, RV_U8, .precision = 0.1)));
    FAILS(RV_ERROR_ARGUMENT, "`value_size` is", DESCRIBE(0, {sizeof(rv_field), "far", SIZE_MAX, .kind = RV_U8}));
    FAILS(RV_ERROR_ARGUMENT, "has 1 bytes, and is described as 8", DESCRIBE(0, RV_FIELD(Item, count, RV_U64)));
    FAILS(RV_ERROR_ARGUMENT, "is no `rv_kind`", DESCRIBE(0, RV_FIELD(Item, count, 99)));
    FAILS(RV_ERROR_ARGUMENT, "frequent", DESCRIBE(RV_FREQUENT, RV_FIELD(Item, name, RV_STRING)));
    FAILS(RV_ERROR_ARGUMENT, "mean nothing", DESCRIBE(RV_LERP, RV_FIELD(Item, count, RV_U8)));
    FAILS(RV_ERROR_ARGUMENT, "overlap", DESCRIBE(0, {sizeof(rv_field), "again", offsetof(Item, count), .kind = RV_I8}, RV_FIELD(Item, count, RV_U8)));
    FAILS(RV_ERROR_NULL, "field `rarity`", DESCRIBE(0, RV_FIELD(Item, rarity, RV_NESTED)));
    FAILS(RV_ERROR_SIZE, "rv_field", DESCRIBE(0, {.name = "count", .kind = RV_U8}));
}

static void a_char_array_is_a_string_that_fits_it(void) {
    typedef struct Badge { char text[6]; } Badge;
    rv_field as_pointer[] = {RV_FIELD(Badge, text, RV_STRING)}, fields[] = {RV_FIELD(Badge, text, RV_CHARS)};
    rv_type *type;
    FAILS(RV_ERROR_ARGUMENT, "RV_CHARS", rv_type_new(&(rv_type_desc)RV_TYPE(Badge, as_pointer), &type));
    type = new_type((rv_type_desc)RV_TYPE(Badge, fields));
    rv_type *packed = new_type((rv_type_desc)RV_TYPE(Badge, fields, .flags = RV_PACKED));
    rv_world *world = new_world(type);
    rv_entity entity;
    Badge badge = {"xxxxx"};

    OK(rv_world_spawn(world, &(rv_value){packed, &(rv_slice){"\3\0\0\0a\0b", 7}, sizeof(rv_slice)}, 1, &entity));
    OK(rv_world_get(world, entity, type, &badge, sizeof badge));

    EXPECT(strcmp(badge.text, "a?b") == 0);
    memset(&badge, 'x', sizeof badge);
    FAILS(RV_ERROR_VALUE, "over its `max` of 5", rv_world_set(world, entity, type, &badge, sizeof badge));
}

static void types_that_would_mislead_are_refused(void) {
    rv_type *type;
    rv_game *game;
    OK(rv_game_new(&(rv_game_desc){.size = sizeof(rv_game_desc)}, &game));
    rv_field unnamed = {.size = sizeof unnamed, .kind = RV_F32};
    rv_type *health = new_type((rv_type_desc){sizeof(rv_type_desc), "Health", 4, &unnamed, .field_count = 1});
    FAILS(RV_ERROR_ARGUMENT, "this type is `f32`", rv_game_add(game, health, RV_REPLICATED));

    typedef struct Hollow { uint8_t id; char unsent[4096]; } Hollow;
    rv_field id[] = {RV_FIELD(Hollow, id, RV_U8)};
    rv_field list[] = {RV_FIELD(Bag, items, RV_NESTED, .nested = new_type((rv_type_desc)RV_TYPE(Hollow, id)), .flags = RV_LIST)};
    FAILS(RV_ERROR_ARGUMENT, "smaller struct", rv_type_new(&(rv_type_desc)RV_TYPE(Bag, list), &type));

    rv_enum_desc narrow = {sizeof narrow, "Narrow", 1, &(rv_constant){"Large", 256}, 1};
    FAILS(RV_ERROR_ARGUMENT, "does not fit", rv_type_new_enum(&narrow, &type));
}

static void read_absent_input(rv_world *world, rv_step *step, void *input) {
    (void)world;
    OK(rv_step_input(step, 0, input, sizeof(int8_t)));
}

static void an_absent_players_enum_is_the_constant_that_is_zero(void) {
    rv_constant constants[] = {{"Left", -1}, {"Still", 0}, {"Right", 1}};
    int8_t input = 9;
    rv_type *way;
    rv_game *game;
    rv_network *network;
    rv_transport *listener;
    rv_authority *server;
    OK(rv_type_new_enum(&(rv_enum_desc){sizeof(rv_enum_desc), "Way", 1, constants, 3}, &way));
    OK(rv_game_new(&(rv_game_desc){.size = sizeof(rv_game_desc), .step = read_absent_input, .user = &input}, &game));
    OK(rv_game_add(game, way, RV_INPUT));
    OK(rv_network_new(1, &network));
    OK(rv_network_listen(network, &listener));
    OK(rv_authority_new(game, &(rv_authority_settings){.size = sizeof(rv_authority_settings)}, &server));

    OK(rv_authority_update(server, 0, listener));

    EXPECT(input == 0);
}

int main(void) {
    describe_bag();
    nested_strings_lists_and_enums_come_back_as_they_went_in();
    a_wrong_value_is_refused_with_its_field();
    a_packed_type_is_the_same_type_as_its_struct();
    an_array_of_padded_values_is_set_in_one_call();
    a_wrong_description_is_refused_with_its_cause();
    a_char_array_is_a_string_that_fits_it();
    types_that_would_mislead_are_refused();
    an_absent_players_enum_is_the_constant_that_is_zero();
}
