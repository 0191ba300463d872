// Revenant: rollback replication for multiplayer games. docs/c.md is the guide.
//
// This file is made from the library's source, by `REVENANT_BLESS=1 cargo test -p revenant-c`.
//
// Results.  Every function but `rv_last_error` returns an `rv_result`. Below zero is an error, which
//           `rv_last_error` puts into words. `RV_ABSENT` is no error: it says no, or ends a list.
// Handles.  `rv_type`, `rv_world` and the other opaque types are never dereferenced, and never
//           reused. A null, freed or wrong one gives an error. Free what a `_new`, `_listen`,
//           `_connect` or `_resume` gave you, and each `rv_save`, in any order.
// Pointers. No pointer may be null, but for a value of size zero and where a comment says so. You own
//           what you pass, and the library keeps none of it but `user` and the callbacks.
// Sizes.    Set the `size` of each struct that has one to its `sizeof`, also for one that is to be
//           filled. Every value comes with its `sizeof` too.
// Values.   The strings and lists in a value that the library has filled in are yours: pass the
//           value to `rv_value_free`. The value is not touched unless the result is `RV_OK`.
// Threads.  Any thread may use a handle, one at a time. A second gets `RV_ERROR_BUSY`. But those
//           that a callback is lent work only on its own thread.

#ifndef REVENANT_H
#define REVENANT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A flag of a field: the view glides from one value to the next.
#define RV_LERP 1

// A flag of a field: it is a `float` in radians, which wraps.
#define RV_ANGLE 2

// A flag of an input's field: it adds up between frames, as a mouse's motion does.
#define RV_SUM 4

// A flag of a field: it is an `rv_slice` of what the rest describes.
#define RV_LIST 8

// A flag of a type: it changes in most frames, as a position does, and takes the fast path. It
// may have up to 64 numbers, and no strings, lists or entities.
#define RV_FREQUENT 16

// A flag of a type, for a binding that has reflection of its own: values cross *packed*, and
// offsets and `value_size` are ignored. Packed fields follow one another with no padding. A string
// or a list is a `uint32_t` count and then its contents, and an enum the position of its constant as a
// `uint32_t`. A value with strings or lists is passed as an `rv_slice` of its bytes.
#define RV_PACKED 32

// The size of the key to a seat.
#define RV_SEAT_KEY_SIZE 20

// The most seats. With them, every replicated entity has an index below 2^24.
#define RV_SEATS_MAX 1024

// What a call came to. Errors are below zero, and later versions may add more of them.
typedef enum rv_result {
    // It is done, or the answer is yes.
    RV_OK = 0,
    // The answer is no, there is no such thing, or the index is past the end.
    RV_ABSENT = 1,
    // A pointer is null.
    RV_ERROR_NULL = -1,
    // A handle has been freed, is of another kind, or was lent to a callback that has returned.
    RV_ERROR_HANDLE = -2,
    // The size of a struct or a value is not the one that the library expects.
    RV_ERROR_SIZE = -3,
    // The handle is in use, by another thread or by the call that runs this callback.
    RV_ERROR_BUSY = -4,
    // An argument, a setting or the description of a type makes no sense.
    RV_ERROR_ARGUMENT = -5,
    // A value is over a limit, or is no value of its type.
    RV_ERROR_VALUE = -6,
    // The entity is not alive.
    RV_ERROR_NO_ENTITY = -7,
    // The Owner is not in the match.
    RV_ERROR_NO_OWNER = -8,
    // The type was not added to the game in the role that this call needs.
    RV_ERROR_UNREGISTERED = -9,
    // The call is not allowed now, or a limit has been reached.
    RV_ERROR_REFUSED = -10,
    // The Owner's connection has ended, which only one update says. Updating it with a new transport
    // takes its seat again. Once it has left, or its `cause` is `RV_CAUSE_SEAT_LOST`, make a new Owner.
    RV_ERROR_DISCONNECTED = -11,
    // Too many commands or messages are waiting. Try again after an update.
    RV_ERROR_BACKLOG = -12,
    // A socket could not be opened, or a URL or a certificate could not be used.
    RV_ERROR_NETWORK = -13,
    // A match could not be saved, or a save could not be read, written or resumed.
    RV_ERROR_SAVE = -14,
    // Two worlds, or two runs of one frame, differ.
    RV_ERROR_DIFFERENCE = -15,
    // The library has a bug. The handle that it was using can now only be freed.
    RV_ERROR_PANIC = -16,
} rv_result;

// What a notice is of. Later versions may add more.
typedef enum rv_notice_kind {
    // Only its text tells.
    RV_NOTICE_OTHER,
    // Something in the game's set-up is almost surely a mistake. Log the text.
    RV_NOTICE_WARNING,
    // A link has trouble. On the server, `owner` says whose.
    RV_NOTICE_TROUBLE,
    // It has none any more.
    RV_NOTICE_RECOVERED,
    // Server: `owner` was let in.
    RV_NOTICE_JOINED,
    // Server: `owner` has lost its connection, and its seat waits for it.
    RV_NOTICE_DISCONNECTED,
    // Server: `owner` has taken its seat again.
    RV_NOTICE_RECONNECTED,
    // Server: `owner` is gone for good.
    RV_NOTICE_LEFT,
    // Server: a connection ended before it had a seat.
    RV_NOTICE_REFUSED,
    // Server: a late input had the frames from `frame` on simulated again.
    RV_NOTICE_ROLLED_BACK,
    // Server: a rollback undid the death of `entity` in `frame`. No player ever heard of it.
    RV_NOTICE_REVIVED,
    // Server: a replay gave the birth that was `former` the id `entity`.
    RV_NOTICE_REASSIGNED,
    // Server: a replay undid the birth of `entity`.
    RV_NOTICE_UNBORN,
    // Server: a replay brought back the birth that was `former`, as `entity`.
    RV_NOTICE_REBORN,
    // Player: it has the seat `owner`.
    RV_NOTICE_CONNECTED,
    // Player: all that it could see when it connected has arrived.
    RV_NOTICE_LOADED,
    // Player: the match was resumed from a save, and has gone back to `frame`.
    RV_NOTICE_REWOUND,
    // Player: a prediction was wrong. The text names the field and both values.
    RV_NOTICE_CORRECTED,
} rv_notice_kind;

// How sure it is that an event happened.
typedef enum rv_event_status {
    // This player's step emitted it. One of the other two follows.
    RV_EVENT_PREDICTED,
    // It has committed on the server.
    RV_EVENT_CONFIRMED,
    // It was predicted, and did not happen.
    RV_EVENT_CANCELLED,
} rv_event_status;

// How far a player has come in joining.
typedef enum rv_status {
    // It waits for its link to open, or for the server's answer.
    RV_STATUS_CONNECTING,
    // It has a seat, and the world is arriving.
    RV_STATUS_LOADING,
    // It has the world, and its inputs count.
    RV_STATUS_PLAYING,
    // Its connection has ended.
    RV_STATUS_DISCONNECTED,
} rv_status;

// Why a connection was refused or has ended. Later versions may add more.
typedef enum rv_cause {
    // It has not.
    RV_CAUSE_NONE,
    // For a reason that only the message tells.
    RV_CAUSE_OTHER,
    // Every seat is taken.
    RV_CAUSE_FULL,
    // Too many others are connecting. A later attempt may succeed.
    RV_CAUSE_BUSY,
    // The two ends have no version of the protocol in common.
    RV_CAUSE_WRONG_VERSION,
    // The two ends have different types.
    RV_CAUSE_OTHER_SCHEMA,
    // The `admit` callback said no.
    RV_CAUSE_NOT_ADMITTED,
    // The seat is no longer held, or belongs to another match or a newer connection.
    RV_CAUSE_SEAT_LOST,
    // The server took the seat away.
    RV_CAUSE_KICKED,
    // The player gave it up.
    RV_CAUSE_LEFT,
    // The link was silent or stalled for too long.
    RV_CAUSE_TIMED_OUT,
    // No server could be reached.
    RV_CAUSE_UNREACHABLE,
    // The server's certificate was not accepted.
    RV_CAUSE_UNTRUSTED,
} rv_cause;

// What became of an entity or a Construct.
typedef enum rv_change_kind {
    // Show it. If it has only just vanished, a replay has given its id to another birth.
    RV_APPEARED,
    // It has died, or is predicted to have. Hide it, and keep what you have attached: it may be revived.
    RV_VANISHED_DESPAWNED,
    // This player may no longer see it. Hide it likewise.
    RV_VANISHED_OUT_OF_VIEW,
    // Its birth was predicted, and did not happen. Hide it likewise.
    RV_VANISHED_MISPREDICTED,
    // Show it again.
    RV_REVIVED,
    // It is gone for good.
    RV_RELEASED,
} rv_change_kind;

// The server's end of a match. It has no clock, socket or thread.
typedef struct rv_authority rv_authority;

// The types and the rules of a game. The server and its players must add the same types.
typedef struct rv_game rv_game;

// A network in memory, with its own clock. The same seed gives the same delays and losses.
typedef struct rv_network rv_network;

// A player's end of a match, or a spectator's. It has no clock, socket or thread.
typedef struct rv_owner rv_owner;

// A committed frame of a match: its entities, ids, seats and visibility.
typedef struct rv_save rv_save;

// One frame: its inputs, commands and players. It is lent to a callback.
typedef struct rv_step rv_step;

// A server's or a player's end of a network. It does its work inside the updates that it is passed to.
typedef struct rv_transport rv_transport;

// A component, an input, an event, a command or a message, or a part of one. Two that are
// described alike are one type, and a game keeps its types when their handles are freed.
typedef struct rv_type rv_type;

// Entities and their components. Each Authority and Owner has one, and callbacks are lent one.
typedef struct rv_world rv_world;

// An entity or a Construct: its index in the low 32 bits, and its version in the next 16, as in
// flecs. Zero is none.
typedef uint64_t rv_entity;

// A list that the library has filled in. It is yours, to pass to `rv_entities_free`.
typedef struct rv_entities {
    // The first element.
    rv_entity *ids;
    // How many there are.
    size_t count;
} rv_entities;

// What `rv_type_get_info` says.
typedef struct rv_type_info {
    // The `sizeof` of this struct.
    size_t size;
    // The type's name. The library owns it, until the handle is freed.
    const char *name;
    // The size that each call takes a value with.
    size_t value_size;
    // What it adds to the `kind` of `rv_step_spawn_empty`.
    uint16_t kind;
} rv_type_info;

// What a field holds: `RV_BOOL` and those after it.
typedef uint32_t rv_kind;

// One member of a struct. Leave at zero what does not apply. `RV_FIELD` fills in the first four.
typedef struct rv_field {
    // The `sizeof` of this struct.
    size_t size;
    // Its name, which is "0", "1" and so on in a Rust tuple struct. If it is null and the only field, the
    // type is that of the field itself, as for an input that is one `bool`. It then goes by that
    // type's Rust name, which it must be given to be added to a game.
    const char *name;
    // Its `offsetof`.
    size_t offset;
    // Its `sizeof`, which is checked against the rest unless it is zero.
    size_t member_size;
    // What it holds.
    rv_kind kind;
    // The type, for `RV_NESTED`.
    const struct rv_type *nested;
    // Above zero, it is an array of this many.
    size_t count;
    // Players who do not predict the entity get floats rounded to multiples of this.
    double precision;
    // How many bits they get of an unsigned integer, an angle or each part of a rotation.
    uint32_t bits;
    // With `RV_LERP`, a longer jump than this does not glide.
    double teleport;
    // The most elements of a list, or else the most bytes of a string.
    size_t max;
    // `RV_LERP`, `RV_ANGLE`, `RV_SUM`, `RV_LIST`.
    uint32_t flags;
    // Null, or its value in older saves and clients that lack it.
    const void *default_value;
    // Null, or the name that it had in an older version.
    const char *was;
} rv_field;

// A struct. Leave at zero what does not apply. `RV_TYPE` fills in the first five.
typedef struct rv_type_desc {
    // The `sizeof` of this struct.
    size_t size;
    // The name that the server and its players know it by.
    const char *name;
    // The `sizeof` of a value. A tag has zero, and no fields.
    size_t value_size;
    // The members, in the order in which they are sent. The library keeps no other member, and leaves
    // it as it is in a value that it fills in.
    const struct rv_field *fields;
    // How many there are.
    size_t field_count;
    // `RV_FREQUENT`, `RV_PACKED`.
    uint32_t flags;
    // A frequent component is sent in one snapshot out of this many, up to 16.
    uint32_t every;
    // Null, or the name that it had in an older version.
    const char *was;
} rv_type_desc;

// One constant of an enum.
typedef struct rv_constant {
    // Its name.
    const char *name;
    // Its value in C, which is not sent.
    int64_t value;
} rv_constant;

// An enum.
typedef struct rv_enum_desc {
    // The `sizeof` of this struct.
    size_t size;
    // The name that the server and its players know it by.
    const char *name;
    // The `sizeof` of a value: 1, 2, 4 or 8.
    size_t value_size;
    // Its constants, in the order of a Rust enum's variants. In a silent player's input it is the one that
    // is zero, or else the first.
    const struct rv_constant *constants;
    // How many there are.
    size_t constant_count;
} rv_enum_desc;

// A component of the library's own. Every game has the first five. One that uses a later one adds
// it as an `RV_COMPONENT`.
typedef uint32_t rv_built_in;

// A player or a spectator: its seat in the low 16 bits, and in the high 16 how many had that seat before.
typedef uint32_t rv_owner_id;

// The rules of a game. Any callback may be null. They run inside an update, on its thread, and
// must not throw or jump out. The handles that they get are good until they return, on that thread alone.
typedef struct rv_game_desc {
    // The `sizeof` of this struct.
    size_t size;
    // Advances the world by one frame, on the server and on each player, and again after a
    // rollback. It must depend on nothing but the world and the step.
    void (*step)(struct rv_world *world, struct rv_step *step, void *user);
    // Runs after `step`, on the server only, and is replayed too: joins, AI, scoring.
    void (*authority_step)(struct rv_world *world, struct rv_step *step, void *user);
    // Runs on a player after the server's values have replaced predicted ones, before the replay.
    void (*corrected)(struct rv_world *world, void *user);
    // Runs on the server to say whether a player gets a seat. The token is that of its settings.
    bool (*admit)(rv_owner_id owner, const uint8_t *token, size_t token_size, void *user);
    // Is passed to each callback. It must outlive every Authority and Owner made from the game.
    void *user;
} rv_game_desc;

// What a type is to a game.
typedef uint32_t rv_role;

// A QUIC server. Leave at zero what does not apply.
typedef struct rv_quic_desc {
    // The `sizeof` of this struct.
    size_t size;
    // Where to listen, such as "127.0.0.1:4433". Port 0 picks a free one.
    const char *address;
    // Null, or the host that the join URL names.
    const char *public_host;
    // Null, or a PEM file with a certificate chain. Without one the server makes a certificate, and
    // the join URL has its hash.
    const char *certificate_file;
    // The PEM file with that certificate's key.
    const char *key_file;
    // Null, or a save that has had `rv_quic_attach_identity`. On the same address, the old join URL then works.
    const struct rv_save *resumed;
    // Null, or a TCP address on which to serve WebSocket too, for players whose network blocks UDP.
    const char *websocket_address;
    // Null, or the "wss://" URL of a reverse proxy in front of that address.
    const char *websocket_url;
} rv_quic_desc;

// What a simulated link does to packets. All zeroes is a perfect link.
typedef struct rv_conditions {
    // The `sizeof` of this struct.
    size_t size;
    // In seconds. Each direction takes half.
    double round_trip;
    // Each packet takes up to this many seconds longer.
    double jitter;
    // The fraction of packets that are lost, from 0 to 1.
    double loss;
    // The fraction of datagrams that arrive twice.
    double duplication;
    // Above zero, the most that the link carries.
    uint64_t bytes_per_second;
} rv_conditions;

// A server's settings. Zero gives the default. Times are in seconds, and one below zero means no time at
// all, which a `timeout` cannot be.
typedef struct rv_authority_settings {
    // The `sizeof` of this struct.
    size_t size;
    // Frames a second. Default: 60.
    uint32_t frame_rate;
    // Snapshots a second. Default: one for each frame.
    uint32_t send_rate;
    // How late an input may be, which is how far the server rolls back. Default: 0.1.
    double window;
    // How far back `rv_step_seen` reaches. Default: 0.4.
    double lag_compensation;
    // How long a player may be silent. Default: 10.
    double timeout;
    // How long a lost player's seat waits for it. Default: 10.
    double reconnect_time;
    // The seed of `rv_step_random`.
    uint64_t seed;
    // The most players and spectators at a time. Default: `RV_SEATS_MAX`.
    uint32_t seats;
    // The most bytes a second for each player. Default: what its link carries.
    uint32_t budget;
    // Spends time on sending fewer bytes.
    bool compact;
    // Hides each entity that no rule of interest shows.
    bool hidden_by_default;
    // Lets in players whose build lacks some types, or fields that have a default.
    bool accept_older_owners;
    // For tests: simulates each frame twice, and fails the update if the results differ.
    bool check_determinism;
    // Null, or the component that places entities on a grid, so that a player sees only those near the one
    // it controls. Its first fields must be two `float`s, or three with `grid_3d`.
    const struct rv_type *grid_position;
    // How far a player sees on the grid.
    float grid_radius;
    // Gives the grid a third axis.
    bool grid_3d;
} rv_authority_settings;

// What `rv_authority_get_info` says.
typedef struct rv_authority_info {
    // The `sizeof` of this struct.
    size_t size;
    // The next frame to be simulated.
    uint64_t present;
    // The first frame that can still be rolled back.
    uint64_t horizon;
    // When the next frame falls due, for a loop that sleeps until then.
    double next_frame_at;
} rv_authority_info;

// Something that happened in the last update.
typedef struct rv_notice {
    // The `sizeof` of this struct.
    size_t size;
    // What it is of, which says what the next four fields mean.
    enum rv_notice_kind kind;
    // A player, or `RV_NO_OWNER`.
    rv_owner_id owner;
    // An entity, or zero.
    rv_entity entity;
    // The id that it had before, or zero.
    rv_entity former;
    // A frame, or zero.
    uint64_t frame;
    // All that is known of it, for a log. The library owns this, until the next update.
    const char *text;
} rv_notice;

// What is known of an event.
typedef struct rv_event {
    // The `sizeof` of this struct.
    size_t size;
    // The frame that it was emitted in.
    uint64_t frame;
    // The entity that it was emitted for.
    rv_entity source;
    // How sure it is.
    enum rv_event_status status;
    // Whether this is the first report of it, which is the one to play a sound for.
    bool first;
} rv_event;

// How a message travels.
typedef uint32_t rv_delivery;

// A player's settings. Zero gives the default. Times are in seconds, and one below zero means no time at
// all, which a `timeout` cannot be.
typedef struct rv_owner_settings {
    // The `sizeof` of this struct.
    size_t size;
    // Null, or up to 4 KiB for the server's `admit` callback.
    const uint8_t *token;
    // How many bytes the token has.
    size_t token_size;
    // Null, or what `rv_owner_seat_key` gave an earlier process, to take its seat again.
    const uint8_t *seat_key;
    // Only watches.
    bool spectator;
    // Delays each input by up to 30 frames, to predict that many fewer.
    uint32_t input_delay;
    // How many frames early inputs aim to arrive. Below zero they arrive late. Default: 1.25.
    float input_margin;
    // How long the view takes to glide over a correction. Default: 0.12.
    double smoothing;
    // How long the server may be silent. Default: 10.
    double timeout;
} rv_owner_settings;

// What `rv_owner_get_info` says. Counts run over all of a player's connections.
typedef struct rv_owner_info {
    // The `sizeof` of this struct.
    size_t size;
    // How far it has come in joining.
    enum rv_status status;
    // Why its last connection ended.
    enum rv_cause cause;
    // Its id, or `RV_NO_OWNER` until it has a seat.
    rv_owner_id id;
    // The next frame to be predicted.
    uint64_t present;
    // The time that the view shows unpredicted entities at, in frames.
    double view_time;
    // In seconds, smoothed.
    double round_trip;
    // Frames predicted, without replays.
    uint64_t frames;
    // Times a prediction was wrong.
    uint64_t corrections;
    // Frames simulated again.
    uint64_t frames_replayed;
    // Spawns predicted.
    uint64_t predicted_spawns;
    // Those that the server confirmed under the id predicted.
    uint64_t predicted_spawns_kept;
} rv_owner_info;

// The net effect of the last update on one entity or Construct.
typedef struct rv_change {
    // The `sizeof` of this struct.
    size_t size;
    // What became of it.
    enum rv_change_kind kind;
    // Its id.
    rv_entity entity;
    // Whether it is a Construct.
    bool is_construct;
} rv_change;

// One component of a new entity.
typedef struct rv_value {
    // Its type.
    const struct rv_type *of;
    // The value.
    const void *data;
    // The `sizeof` of the value.
    size_t data_size;
} rv_value;

// What `rv_step_get_info` says.
typedef struct rv_step_info {
    // The `sizeof` of this struct.
    size_t size;
    // The frame being simulated. One that is not later than the last is a replay.
    uint64_t frame;
    // The length of a frame.
    float seconds;
    // Whether this is the server's simulation, and no prediction.
    bool is_authority;
} rv_step_info;

// A key or a button in an input.
typedef struct rv_button {
    // Whether it is down. This repeats while inputs are missing.
    bool held;
    // Whether it went down since the last input. Exactly one frame gets each press.
    bool pressed;
} rv_button;

// A list in a value.
typedef struct rv_slice {
    // The first element. It may be null if there is none.
    void *data;
    // How many there are.
    size_t count;
} rv_slice;

// Who sees one `RV_RESTRICTED` component of an entity. Without this, only its controller does.
typedef struct rv_visible_to {
    // Everyone who sees the entity.
    bool everyone;
    // The entity's controller.
    bool controller;
    // Every spectator.
    bool spectators;
    // Whoever is in one of these rooms, each a `uint32_t`.
    struct rv_slice rooms;
    // These players, each an `rv_owner_id`.
    struct rv_slice owners;
} rv_visible_to;

// The id that no Owner has.
#define RV_NO_OWNER 4294967295

// `bool`.
#define RV_BOOL 1

// `uint8_t`.
#define RV_U8 2

// `uint16_t`.
#define RV_U16 3

// `uint32_t`.
#define RV_U32 4

// `uint64_t`.
#define RV_U64 5

// `int8_t`.
#define RV_I8 6

// `int16_t`.
#define RV_I16 7

// `int32_t`.
#define RV_I32 8

// `int64_t`.
#define RV_I64 9

// `float`.
#define RV_F32 10

// `double`.
#define RV_F64 11

// Two `float`s, as Rust's `Vec2`.
#define RV_VEC2 12

// Three `float`s, as Rust's `Vec3`.
#define RV_VEC3 13

// Four `float`s, as Rust's `Vec4`.
#define RV_VEC4 14

// A rotation as four `float`s: x, y, z, w.
#define RV_QUAT 15

// A `char *` to UTF-8 text. Null stands for "". A zero byte that another language has sent reads as `?`.
#define RV_STRING 16

// `rv_entity`. A player who may not see that entity gets zero.
#define RV_ENTITY 17

// `rv_owner_id`.
#define RV_OWNER_ID 18

// `rv_button`.
#define RV_BUTTON 19

// A struct or an enum of the type that `nested` names.
#define RV_NESTED 20

// A `char` array that holds UTF-8 text and a zero. It is sent as a string whose `max` is one less than
// the array's size, unless you give a lower one.
#define RV_CHARS 21

// An `rv_owner_id`: the player whose input drives the entity, and who predicts it.
#define RV_CONTROLLED_BY 1

// An `rv_entity`: the parent, with which the entity is seen and despawned.
#define RV_CHILD_OF 2

// A tag: every player who sees the entity predicts it.
#define RV_PREDICTED_BY_ALL 3

// A tag: only those who predict the entity for themselves, or are shown it, see it.
#define RV_HIDDEN 4

// An `rv_slice` of `uint32_t`: only players in one of these rooms see the entity.
#define RV_IN_ROOMS 5

// An `rv_slice` of `rv_owner_id`: who predicts the entity, beside its controller.
#define RV_PREDICTED_BY 6

// An `rv_slice` of `rv_owner_id`: whose inputs go to those who predict the entity.
#define RV_RELAYED_INPUTS 7

// A `uint8_t` that wraps: add one, and this frame's move is not drawn half way.
#define RV_JUMPS 8

// A `uint8_t`: the server moves the entity only once in this many frames.
#define RV_MOVES_EVERY 9

// A `uint8_t`: the entity's frequent components are sent only once in this many frames.
#define RV_SENT_EVERY 10

// A component that rolls back, and is not sent.
#define RV_COMPONENT 1

// A component that goes to every player who sees its entity.
#define RV_REPLICATED 2

// A component that goes only to its entity's controller.
#define RV_CONTROLLER_ONLY 3

// A component that goes to those whom an `rv_visible_to` names.
#define RV_RESTRICTED 4

// The value of a Construct: replicated state that belongs to no entity, such as the score.
#define RV_CONSTRUCT 5

// What one player does in one frame, in at most 256 bytes. All zeroes stands in for a silent player.
#define RV_INPUT 6

// Something that a step reports, for a sound or an effect.
#define RV_EVENT 7

// A reliable order from a player, which a step gets on both sides.
#define RV_COMMAND 8

// An order from the server's own loop, which its step gets.
#define RV_AUTHORITY_COMMAND 9

// What either side may send outside the simulation, such as chat.
#define RV_MESSAGE 10

// It arrives once, and in order.
#define RV_RELIABLE 1

// It may be lost, and must fit in a datagram.
#define RV_UNRELIABLE 2

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The message of this thread's last error, or "" if it has had none. The library owns it, and it
// lasts until the thread's next error.
const char *rv_last_error(void);

// Frees a list and leaves it empty. Freeing an empty one does nothing.
enum rv_result rv_entities_free(struct rv_entities *list);

// Tells of a type.
enum rv_result rv_type_get_info(const struct rv_type *of, struct rv_type_info *info);

// Frees the handle of a type.
enum rv_result rv_type_free(struct rv_type *of);

// Frees the strings and lists in a value that the library has filled in, and leaves them empty.
// A value without any needs no such call.
enum rv_result rv_value_free(const struct rv_type *of, void *value, size_t size);

// Describes a struct. It is sent as a Rust type with the same name, fields and attributes is.
enum rv_result rv_type_new(const struct rv_type_desc *desc, struct rv_type **made);

// Describes an enum.
enum rv_result rv_type_new_enum(const struct rv_enum_desc *desc, struct rv_type **made);

// Gives a new handle to one of the library's own components.
enum rv_result rv_type_new_built_in(rv_built_in which, struct rv_type **made);

// Gives the component that says who sees `restricted`. Its value is an `rv_visible_to`.
enum rv_result rv_type_new_visible_to(const struct rv_type *restricted, struct rv_type **made);

// Makes a game that has no types yet.
enum rv_result rv_game_new(const struct rv_game_desc *desc, struct rv_game **made);

// Adds a type in one role, in any order. An Authority or an Owner keeps the game as it was when it was made.
enum rv_result rv_game_add(struct rv_game *game,
                           const struct rv_type *of,
                           rv_role role);

// Frees a game. What was made from it goes on.
enum rv_result rv_game_free(struct rv_game *game);

// Replaces a file in one step, so that a crash leaves the old one or the new. Only its owner can
// read it, since it holds the keys to the seats. Any thread may do this while the match goes on.
enum rv_result rv_save_write_file(const struct rv_save *save, const char *path);

// Reads a file that `rv_save_write_file` wrote.
enum rv_result rv_save_read_file(const char *path, struct rv_save **made);

// Frees a save.
enum rv_result rv_save_free(struct rv_save *save);

// Opens a server's socket.
enum rv_result rv_quic_listen(const struct rv_quic_desc *desc, struct rv_transport **made);

// Gives the URL that players join a QUIC server by. The library owns it, until the transport is freed.
// It changes every six days as the server renews its own certificate, so ask each time that you hand it out.
enum rv_result rv_quic_url(const struct rv_transport *transport,
                           const char **url);

// Adds to a save the certificate that a QUIC server has made, so that its join URL outlasts a restart.
enum rv_result rv_quic_attach_identity(const struct rv_transport *transport,
                                       struct rv_save *save);

// Begins to connect to a server, over WebSocket if that is offered and UDP does not get through.
// It does not wait: the Owner's updates tell how it goes.
enum rv_result rv_quic_connect(const char *url, struct rv_transport **made);

// Frees a transport, which closes its links.
enum rv_result rv_transport_free(struct rv_transport *transport);

// Makes a network with no links, at time zero.
enum rv_result rv_network_new(uint64_t seed, struct rv_network **made);

// Gives the server's end.
enum rv_result rv_network_listen(struct rv_network *network, struct rv_transport **made);

// Gives a new player's end, with these conditions both ways.
enum rv_result rv_network_connect(struct rv_network *network,
                                  const struct rv_conditions *conditions,
                                  struct rv_transport **made);

// Moves the network's clock forward to `now`, in seconds. Pass the same time to the updates.
enum rv_result rv_network_advance(struct rv_network *network, double now);

// Frees the handle of a network. Its ends keep it alive.
enum rv_result rv_network_free(struct rv_network *network);

// Changes the conditions of a player's simulated link: `up` to the server, and `down` from it.
enum rv_result rv_link_set(struct rv_transport *transport,
                           const struct rv_conditions *up,
                           const struct rv_conditions *down);

// Ends a player's simulated link now. What is on its way is lost.
enum rv_result rv_link_cut(struct rv_transport *transport);

// Makes a server with no players and an empty world. Its clock starts at the first update.
enum rv_result rv_authority_new(const struct rv_game *game,
                                const struct rv_authority_settings *settings,
                                struct rv_authority **made);

// Frees a server, and its world.
enum rv_result rv_authority_free(struct rv_authority *authority);

// Reads the transport, simulates the frames that are due, and sends. Call it at least once a frame.
// `now` is in seconds since any fixed moment. No player can make it fail.
enum rv_result rv_authority_update(struct rv_authority *authority,
                                   double now,
                                   struct rv_transport *transport);

// Gives the world after the newest frame. The Authority owns the handle. A change to this world
// belongs to the next frame, and a replay makes it again there.
enum rv_result rv_authority_world(struct rv_authority *authority, struct rv_world **world);

// Tells how far a match has come.
enum rv_result rv_authority_get_info(const struct rv_authority *authority,
                                     struct rv_authority_info *info);

// Gives one of the players and spectators who have a seat, counting from zero.
enum rv_result rv_authority_owner(const struct rv_authority *authority,
                                  size_t index,
                                  rv_owner_id *owner);

// Takes a player's seat away. The next update closes its link with this reason.
enum rv_result rv_authority_kick(struct rv_authority *authority,
                                 rv_owner_id owner,
                                 const char *reason);

// Gives one of the last update's notices, counting from zero.
enum rv_result rv_authority_notice(struct rv_authority *authority,
                                   size_t index,
                                   struct rv_notice *notice);

// Gives one of the events of a type that committed in the last update, counting from zero.
enum rv_result rv_authority_event(struct rv_authority *authority,
                                  const struct rv_type *of,
                                  size_t index,
                                  struct rv_event *event,
                                  void *value,
                                  size_t size);

// Gives one of the messages of a type that arrived in the last update, counting from zero.
enum rv_result rv_authority_message(struct rv_authority *authority,
                                    const struct rv_type *of,
                                    size_t index,
                                    rv_owner_id *sender,
                                    void *value,
                                    size_t size);

// Sends a message to `count` players. Those who are not connected are passed over.
enum rv_result rv_authority_send(struct rv_authority *authority,
                                 const rv_owner_id *to,
                                 size_t count,
                                 const struct rv_type *of,
                                 const void *value,
                                 size_t size,
                                 rv_delivery delivery);

// Sends a message to every player who is connected.
enum rv_result rv_authority_broadcast(struct rv_authority *authority,
                                      const struct rv_type *of,
                                      const void *value,
                                      size_t size,
                                      rv_delivery delivery);

// Gives an `RV_AUTHORITY_COMMAND` for the next frame. Unlike a change to the world, a replay runs
// it again on what a late input has left, so it suits adding gold.
enum rv_result rv_authority_command(struct rv_authority *authority,
                                    const struct rv_type *of,
                                    const void *value,
                                    size_t size);

// Shows an entity to one player, whatever the other rules say.
enum rv_result rv_authority_show(struct rv_authority *authority,
                                 rv_owner_id owner,
                                 rv_entity entity);

// Hides an entity from one player, whatever the other rules say.
enum rv_result rv_authority_hide(struct rv_authority *authority,
                                 rv_owner_id owner,
                                 rv_entity entity);

// Takes back a show or a hide.
enum rv_result rv_authority_reset_visibility(struct rv_authority *authority,
                                             rv_owner_id owner,
                                             rv_entity entity);

// Lets a player see the entities whose `RV_IN_ROOMS` names a room.
enum rv_result rv_authority_enter_room(struct rv_authority *authority,
                                       rv_owner_id owner,
                                       uint32_t room);

// Takes a player out of a room.
enum rv_result rv_authority_leave_room(struct rv_authority *authority,
                                       rv_owner_id owner,
                                       uint32_t room);

// Has a player look from an entity on the grid, or with zero from the one that it controls.
enum rv_result rv_authority_look_from_entity(struct rv_authority *authority,
                                             rv_owner_id owner,
                                             rv_entity entity);

// Has a player look from a fixed point on the grid. A plane ignores `z`.
enum rv_result rv_authority_look_from_point(struct rv_authority *authority,
                                            rv_owner_id owner,
                                            float x,
                                            float y,
                                            float z);

// Whether a player could see an entity at the last send.
enum rv_result rv_authority_is_visible(const struct rv_authority *authority,
                                       rv_owner_id owner,
                                       rv_entity entity);

// Saves the newest committed frame, all in this call.
enum rv_result rv_authority_save(const struct rv_authority *authority, struct rv_save **made);

// Begins a save that is spread over the next updates, so that a large world does not stall play.
enum rv_result rv_authority_start_save(struct rv_authority *authority);

// Gives the save that `rv_authority_start_save` began, or `RV_ABSENT` until it is whole.
enum rv_result rv_authority_take_save(struct rv_authority *authority, struct rv_save **made);

// Has the next update simulate one last frame and commit all, so that a save after it takes
// back nothing that a player has heard of.
enum rv_result rv_authority_stop(struct rv_authority *authority);

// Makes a server that goes on from a save, with the same ids. Each seat waits for its player.
enum rv_result rv_authority_resume(const struct rv_game *game,
                                   const struct rv_authority_settings *settings,
                                   const struct rv_save *save,
                                   struct rv_authority **made);

// Makes a player with an empty world, which connects in its first updates.
enum rv_result rv_owner_new(const struct rv_game *game,
                            const struct rv_owner_settings *settings,
                            struct rv_owner **made);

// Frees a player, and its world.
enum rv_result rv_owner_free(struct rv_owner *owner);

// Reads the transport, corrects and advances the prediction with an input, and sends. Call it once
// for each picture. `now` is in seconds since any fixed moment. A game with no input passes null
// and zero. The Owner can be updated again after any error.
enum rv_result rv_owner_update(struct rv_owner *owner,
                               double now,
                               struct rv_transport *transport,
                               const void *input,
                               size_t size);

// Gives up the seat and closes the link. Without this, the seat waits for a reconnection.
enum rv_result rv_owner_leave(struct rv_owner *owner, struct rv_transport *transport);

// Gives the world: what this player predicts as of the present, and the rest with its newest values.
// The Owner owns the handle. Nothing that is done to this world is sent. Draw from the view instead.
enum rv_result rv_owner_world(struct rv_owner *owner,
                              struct rv_world **world);

// Tells how a player is doing.
enum rv_result rv_owner_get_info(const struct rv_owner *owner, struct rv_owner_info *info);

// Copies out the `RV_SEAT_KEY_SIZE` bytes with which another process can take this player's seat.
// It gives `RV_ABSENT` until there is a seat.
enum rv_result rv_owner_seat_key(const struct rv_owner *owner, uint8_t *key, size_t size);

// Whether this player simulates an entity ahead.
enum rv_result rv_owner_is_predicted(const struct rv_owner *owner, rv_entity entity);

// Gives one of the last update's notices, counting from zero.
enum rv_result rv_owner_notice(struct rv_owner *owner, size_t index, struct rv_notice *notice);

// Gives one of the events of a type whose status changed in the last update, counting from zero.
enum rv_result rv_owner_event(struct rv_owner *owner,
                              const struct rv_type *of,
                              size_t index,
                              struct rv_event *event,
                              void *value,
                              size_t size);

// Gives one of the messages of a type that arrived in the last update, counting from zero.
enum rv_result rv_owner_message(struct rv_owner *owner,
                                const struct rv_type *of,
                                size_t index,
                                void *value,
                                size_t size);

// Gives a command of up to 64 KiB, which the step gets in this player's next frame on both sides.
enum rv_result rv_owner_command(struct rv_owner *owner,
                                const struct rv_type *of,
                                const void *value,
                                size_t size);

// Sends the server a message, of up to 64 KiB if it is reliable.
enum rv_result rv_owner_send(struct rv_owner *owner,
                             const struct rv_type *of,
                             const void *value,
                             size_t size,
                             rv_delivery delivery);

// For tests of a match that has come to rest: gives `RV_ERROR_DIFFERENCE` unless a player holds exactly
// what it should of the server's world. The message names the first difference.
enum rv_result rv_check_agreement(const struct rv_authority *authority,
                                  const struct rv_owner *owner);

// Gives one of the last update's changes, counting from zero. They are in id order.
enum rv_result rv_view_change(struct rv_owner *owner, size_t index, struct rv_change *change);

// Whether an entity has appeared and not vanished.
enum rv_result rv_view_contains(const struct rv_owner *owner, rv_entity entity);

// Gives a component as it is to be drawn. A predicted entity is between its last two frames, with
// corrections smoothed, and any other a little in the past. Fields with `RV_LERP` glide.
enum rv_result rv_view_get(const struct rv_owner *owner,
                           rv_entity entity,
                           const struct rv_type *of,
                           void *value,
                           size_t size);

// Lists the entities or Constructs that are drawn with a component, in id order.
enum rv_result rv_view_entities(const struct rv_owner *owner,
                                const struct rv_type *of,
                                struct rv_entities *list);

// Lists those whose component may be drawn otherwise than after the update before, or not at all.
// It is for an engine that keeps its own copy: an entity at rest costs nothing. The first call for a type
// gives all that have it. From then on, call it once after every update.
enum rv_result rv_view_due(struct rv_owner *owner,
                           const struct rv_type *of,
                           struct rv_entities *list);

// Creates an entity with `count` components. On a player it is a local one, which is never sent.
// A player's step cannot know the server's ids, so there this gives zero and `RV_ABSENT`.
enum rv_result rv_world_spawn(struct rv_world *world,
                              const struct rv_value *values,
                              size_t count,
                              rv_entity *made);

// Creates a Construct, which is read, set and removed as an entity's component is. A player gets zero
// and `RV_ABSENT`.
enum rv_result rv_world_create(struct rv_world *world,
                               const struct rv_type *of,
                               const void *value,
                               size_t size,
                               rv_entity *made);

// Despawns an entity and its descendants, at once. It gives `RV_ABSENT` if the entity is dead
// already, or if a player's step does not predict it.
enum rv_result rv_world_despawn(struct rv_world *world, rv_entity entity);

// Whether an entity is alive.
enum rv_result rv_world_is_alive(const struct rv_world *world, rv_entity entity);

// Whether an entity has a component.
enum rv_result rv_world_has(const struct rv_world *world,
                            rv_entity entity,
                            const struct rv_type *of);

// Copies out a component of a living entity.
enum rv_result rv_world_get(const struct rv_world *world,
                            rv_entity entity,
                            const struct rv_type *of,
                            void *value,
                            size_t size);

// Moves `entity` on to the next one that has a component, in id order, and copies that out. Begin with
// zero. The world may be changed between two calls.
enum rv_result rv_world_next(const struct rv_world *world,
                             rv_entity *entity,
                             const struct rv_type *of,
                             void *value,
                             size_t size);

// Adds a component to a living entity, or replaces it. A player's step changes only what it predicts,
// and is silently passed over elsewhere, so that one step serves both sides.
enum rv_result rv_world_set(struct rv_world *world,
                            rv_entity entity,
                            const struct rv_type *of,
                            const void *value,
                            size_t size);

// Sets a component of `count` entities from an array of values, each of `size` bytes and without
// strings or lists. It is fastest in id order. It stops at the first that is refused.
enum rv_result rv_world_set_many(struct rv_world *world,
                                 const rv_entity *entities,
                                 size_t count,
                                 const struct rv_type *of,
                                 const void *values,
                                 size_t size);

// Takes a component off an entity, or destroys a Construct. It gives `RV_ABSENT` if nothing changed.
enum rv_result rv_world_remove(struct rv_world *world,
                               rv_entity entity,
                               const struct rv_type *of);

// Gives a hash of every entity and component that rolls back. It is the same on every platform.
enum rv_result rv_world_checksum(const struct rv_world *world, uint64_t *checksum);

// Whether a step may write an entity: it is alive, and on a player it is predicted.
enum rv_result rv_world_is_simulated(const struct rv_world *world, rv_entity entity);

// Gives the entity that is alive at an index.
enum rv_result rv_world_entity_at(const struct rv_world *world, uint32_t index, rv_entity *entity);

// For an engine that runs the step in its own world: lists each *index* at which an entity may have
// become simulated since the last call, or stopped being so. The first call gives all that are alive.
enum rv_result rv_world_take_stale_lives(struct rv_world *world,
                                         struct rv_entities *list);

// Lists each simulated entity whose component was written, removed or rolled back since the last call.
// One that has only become simulated is not among them, so copy all of its components.
enum rv_result rv_world_take_stale(struct rv_world *world,
                                   const struct rv_type *of,
                                   struct rv_entities *list);

// Says that the engine has every value of a component as it is here, as after it has set them itself.
enum rv_result rv_world_forget_stale(struct rv_world *world,
                                     const struct rv_type *of);

// Tells of a frame.
enum rv_result rv_step_get_info(const struct rv_step *step, struct rv_step_info *info);

// Copies out a player's input. It is all zeroes for one who is absent, and on any other player that
// it is not relayed to.
enum rv_result rv_step_input(const struct rv_step *step,
                             rv_owner_id owner,
                             void *input,
                             size_t size);

// Gives one of those who play in this frame, counting from zero. A player knows only of itself, and of
// those whose inputs are relayed to it.
enum rv_result rv_step_owner(const struct rv_step *step,
                             size_t index,
                             rv_owner_id *owner);

// Gives one of the players whose first frame this is, counting from zero. Only the server knows of them.
enum rv_result rv_step_joined(const struct rv_step *step,
                              size_t index,
                              rv_owner_id *owner);

// Gives one of the players who are gone from this frame on. Their entities stay until you despawn them.
enum rv_result rv_step_left(const struct rv_step *step,
                            size_t index,
                            rv_owner_id *owner);

// Gives one of this frame's commands of a type, counting from zero.
enum rv_result rv_step_command(struct rv_step *step,
                               const struct rv_type *of,
                               size_t index,
                               rv_owner_id *sender,
                               void *value,
                               size_t size);

// The same for those from `rv_authority_command`. A player gets none of them.
enum rv_result rv_step_authority_command(struct rv_step *step,
                                         const struct rv_type *of,
                                         size_t index,
                                         void *value,
                                         size_t size);

// Spawns an entity at once, because of a player's input. That player predicts it under the same id,
// and any other gets zero and `RV_ABSENT`. With `RV_NO_OWNER`, only the server spawns it.
enum rv_result rv_step_spawn(struct rv_step *step,
                             rv_owner_id owner,
                             const struct rv_value *values,
                             size_t count,
                             rv_entity *made);

// The same with no components, for an engine that sets them one by one. `kind` is the wrapping sum of
// the kinds of the types that it will have. With it, a player tells apart two births that got one id.
enum rv_result rv_step_spawn_empty(struct rv_step *step,
                                   rv_owner_id owner,
                                   uint16_t kind,
                                   rv_entity *made);

// Reports something that happened, for a sound or an effect. It reaches the players who see `source`, or
// with zero all of them, once however often it is replayed.
enum rv_result rv_step_emit(struct rv_step *step,
                            rv_entity source,
                            const struct rv_type *of,
                            const void *value,
                            size_t size);

// Fills an array with an entity's random numbers for this frame, which are the same on both sides and in
// every replay. A second call gives the same ones again.
enum rv_result rv_step_random(const struct rv_step *step,
                              rv_entity entity,
                              uint64_t *numbers,
                              size_t count);

// Lag compensation: copies out a living entity's component as a player saw it when it gave this frame's input.
enum rv_result rv_step_seen(const struct rv_step *step,
                            rv_owner_id owner,
                            rv_entity entity,
                            const struct rv_type *of,
                            void *value,
                            size_t size);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* REVENANT_H */

#ifndef RV_FIELD
// These two are for C. In C++, zero the struct and then set its members.

// The `rv_field` for a member of a C struct. Its kind comes first, and then any attributes:
// `RV_FIELD(Position, x, RV_F32, .precision = 0.01, .flags = RV_LERP)`.
#define RV_FIELD(Struct, member, ...) \
    {.size = sizeof(rv_field), .name = #member, .offset = offsetof(Struct, member), \
     .member_size = sizeof(((Struct *)0)->member), .kind = __VA_ARGS__}

// The `rv_type_desc` for a C struct and an array of its fields, and then any attributes:
// `RV_TYPE(Position, fields, .flags = RV_FREQUENT)`.
#define RV_TYPE(Struct, ...) RV_TYPE_(Struct, __VA_ARGS__, )
#define RV_TYPE_(Struct, array, ...) \
    {.size = sizeof(rv_type_desc), .name = #Struct, .value_size = sizeof(Struct), \
     .fields = array, .field_count = sizeof(array) / sizeof(rv_field), __VA_ARGS__}
#endif
