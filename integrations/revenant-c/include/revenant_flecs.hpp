// Revenant for flecs' C++ API: names and types over revenant_flecs.h, which has the details.
// docs/cpp-flecs.md is the manual.
//
// Making a match or a transport throws revenant::Error, and so does an input of the wrong type.
// Everything else gives an rv_result, with the message in revenant::last_error(). No exception may
// leave a system of the step.
#ifndef REVENANT_FLECS_HPP
#define REVENANT_FLECS_HPP

#include <revenant_flecs.h>

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace revenant {

// For a component: who gets it. Each of them also makes it roll back.
struct Replicated {};
struct ControllerOnly {};
struct Restricted {};
struct RolledBack {};
// For a component that is written through `get_mut` without `modified`.
struct Polled {};

// For other types.
struct Input {};
struct Event {};
struct Command {};
struct AuthorityCommand {};
struct Message {};

// For a component.
struct Frequent {};
struct Every { uint32_t snapshots; };

// For a member. On a struct, the first four apply to each float within, and `Sum` to each number.
struct Precision { double step; };
struct Lerp {};
struct Teleport { double distance; };
struct Angle {};
struct Bits { uint32_t count; };
struct Max { uint32_t count; };
struct Sum {};

// Types for a member.
struct Button { bool held, pressed; };
struct OwnerId { rv_owner_id id; };

// For an entity. A game that uses one of the last three tags it `Replicated`.
struct ControlledBy { rv_owner_id owner; };
struct PredictedByAll {};
struct Hidden {};
struct Jumps { uint8_t count; };
struct MovesEvery { uint8_t frames; };
struct SentEvery { uint8_t frames; };

// What the module puts on entities.
struct Networked {};
struct Simulated {};
struct Vanished {};

// The kinds of the systems in the two default pipelines.
struct OnStep {};
struct OnAuthorityStep {};

// A singleton.
struct Frame : rv_flecs_frame {};

// `world.import<revenant::Module>()`, before the world has entities of its own.
struct Module {
    explicit Module(flecs::world &world) {
        rv_flecs_import(world);
        // Each type finds the module's entity by its name.
        flecs::entity scope = world.set_scope(0);
        bind<Replicated, ControllerOnly, Restricted, RolledBack, Polled, Input, Event, Command,
             AuthorityCommand, Message, Frequent, Every, Precision, Lerp, Teleport, Angle, Bits,
             Max, Sum, Button, OwnerId, ControlledBy, PredictedByAll, Hidden, Jumps, MovesEvery,
             SentEvery, Networked, Simulated, Vanished, OnStep, OnAuthorityStep, Frame>(world);
        world.set_scope(scope);
    }

private:
    template <typename... Types> static void bind(flecs::world &world) {
        (world.component<Types>(), ...);
    }
};

// Gives flecs reflection for std::string. Call it before describing a member of that type.
inline flecs::entity reflect_string(flecs::world &world) {
    auto type = world.component<std::string>();
    type.opaque(flecs::String)
        .serialize([](const flecs::serializer *serializer, const std::string *value) {
            const char *text = value->c_str();
            return serializer->value(flecs::String, &text);
        })
        .assign_string([](std::string *value, const char *text) { *value = text; });
    return type;
}

// The same for std::vector<T>, where T has reflection.
template <typename T> flecs::entity reflect_vector(flecs::world &world) {
    static_assert(!std::is_same_v<T, bool>, "std::vector<bool> has no elements to point to");
    using Vector = std::vector<T>;
    auto type = world.component<Vector>();
    type.template opaque<T>(world.vector<T>())
        .serialize([](const flecs::serializer *serializer, const Vector *vector) {
            for (const T &element : *vector) {
                if (int failed = serializer->value(element)) {
                    return failed;
                }
            }
            return 0;
        })
        .count([](const Vector *vector) { return vector->size(); })
        .resize([](Vector *vector, size_t count) { vector->resize(count); })
        .ensure_element([](Vector *vector, size_t index) {
            if (index >= vector->size()) {
                vector->resize(index + 1);
            }
            return &(*vector)[index];
        });
    return type;
}

inline const char *last_error() { return rv_flecs_last_error(); }

struct Error : std::runtime_error {
    Error(rv_result result, const char *message) : std::runtime_error(message), code(result) {}
    rv_result code;
};

namespace detail {

template <auto Free> struct Deleter {
    template <typename T> void operator()(T *handle) const { Free(handle); }
};

inline void check(rv_result result, const char *(*message)()) {
    if (result < 0) {
        throw Error(result, message());
    }
}

// Calls `read(index, value)` with a new value for each index, until it gives no RV_OK.
template <typename T, typename Read> rv_result read_all(Read read) {
    for (size_t index = 0;; index++) {
        T value{};
        rv_result result = read(index, value);
        if (result != RV_OK) {
            return result < 0 ? result : RV_OK;
        }
    }
}

template <typename T> void attach(flecs::entity entity, T &&component) {
    if constexpr (std::is_empty_v<std::decay_t<T>>) {
        entity.add<std::decay_t<T>>();
    } else {
        entity.set(std::forward<T>(component));
    }
}

// Defers a world's changes for as long as it lives.
class Batch {
public:
    explicit Batch(ecs_world_t *stage) : stage_(stage) { ecs_defer_begin(stage_); }
    Batch(const Batch &) = delete;
    Batch &operator=(const Batch &) = delete;
    ~Batch() { ecs_defer_end(stage_); }

private:
    ecs_world_t *stage_;
};

template <typename... Components>
flecs::entity spawn(rv_flecs *match, const flecs::world &stage, rv_owner_id owner,
                    Components &&...components) {
    const ecs_id_t ids[] = {stage.id<std::decay_t<Components>>().raw_id()..., 0};
    // An observer of `Networked` must find the components there.
    Batch batch(stage);
    ecs_entity_t made = 0;
    rv_flecs_spawn(match, stage, owner, ids, sizeof...(components), &made);
    flecs::entity entity(stage, made);
    if (made) {
        (attach(entity, std::forward<Components>(components)), ...);
    }
    return entity;
}

inline rv_result set_predictors(rv_flecs *match, flecs::entity_t entity,
                                std::vector<rv_owner_id> owners) {
    rv_type *made = nullptr;
    check(rv_type_new_built_in(RV_PREDICTED_BY, &made), rv_last_error);
    std::unique_ptr<rv_type, Deleter<rv_type_free>> type(made);
    rv_slice list{owners.data(), owners.size()};
    return rv_world_set(rv_flecs_world(match), entity, type.get(), &list, sizeof list);
}

} // namespace detail

// One end of a network, from QUIC or from a `Network`.
using Transport = std::unique_ptr<rv_transport, detail::Deleter<rv_transport_free>>;

inline Transport quic_listen(const char *address) {
    rv_quic_desc desc{};
    desc.size = sizeof desc;
    desc.address = address;
    rv_transport *made = nullptr;
    detail::check(rv_quic_listen(&desc, &made), rv_last_error);
    return Transport(made);
}

inline std::string quic_url(const Transport &listener) {
    const char *url = nullptr;
    detail::check(rv_quic_url(listener.get(), &url), rv_last_error);
    return url;
}

inline Transport quic_connect(const std::string &url) {
    rv_transport *made = nullptr;
    detail::check(rv_quic_connect(url.c_str(), &made), rv_last_error);
    return Transport(made);
}

// The simulated network, for tests in virtual time.
class Network {
public:
    explicit Network(uint64_t seed) {
        rv_network *made = nullptr;
        detail::check(rv_network_new(seed, &made), rv_last_error);
        handle_.reset(made);
    }

    Transport listen() {
        rv_transport *made = nullptr;
        detail::check(rv_network_listen(handle_.get(), &made), rv_last_error);
        return Transport(made);
    }

    Transport connect(rv_conditions conditions = {}) {
        conditions.size = sizeof conditions;
        rv_transport *made = nullptr;
        detail::check(rv_network_connect(handle_.get(), &conditions, &made), rv_last_error);
        return Transport(made);
    }

    void advance(double now) {
        detail::check(rv_network_advance(handle_.get(), now), rv_last_error);
    }

private:
    std::unique_ptr<rv_network, detail::Deleter<rv_network_free>> handle_;
};

// The frame that is being simulated. Make one inside a system of the step, from its iterator or
// its entity. An error here is also the result of the update.
class Step {
public:
    explicit Step(flecs::world stage) : stage_(std::move(stage)), frame_(stage_.get<Frame>()) {}
    explicit Step(const flecs::iter &it) : Step(it.world()) {}
    explicit Step(const flecs::entity_view &entity) : Step(entity.world()) {}

    uint64_t frame() const { return frame_.number; }
    float seconds() const { return frame_.seconds; }
    bool is_authority() const { return frame_.is_authority; }
    bool is_replay() const { return frame_.is_replay; }
    rv_step *handle() const { return rv_flecs_step(frame_.match); }

    // Spawns an entity that `owner` predicts under the same id. Other players get a null entity.
    template <typename... Components>
    flecs::entity spawn_for(rv_owner_id owner, Components &&...components) const {
        return detail::spawn(frame_.match, stage_, owner, std::forward<Components>(components)...);
    }

    // Spawns an entity on the server. Players get a null entity.
    template <typename... Components> flecs::entity spawn(Components &&...components) const {
        return spawn_for(RV_NO_OWNER, std::forward<Components>(components)...);
    }

    // As `destruct`, but a player keeps the entity's local children for a revival.
    bool despawn(flecs::entity_t entity) const {
        return rv_flecs_despawn(frame_.match, stage_, entity) == RV_OK;
    }

    // On the server: has these players predict an entity, beside its controller.
    rv_result set_predictors(flecs::entity_t entity, std::vector<rv_owner_id> owners) const {
        return detail::set_predictors(frame_.match, entity, std::move(owners));
    }

    // With a `source` of zero, every player gets the event.
    template <typename T> rv_result emit(flecs::entity_t source, const T &event) const {
        return rv_flecs_step_emit(frame_.match, source, stage_.id<T>(), &event);
    }

    template <typename T> T input(rv_owner_id owner) const {
        T value{};
        rv_flecs_step_input(frame_.match, owner, stage_.id<T>(), &value);
        return value;
    }

    // A component as `owner` saw it when it gave this frame's input.
    template <typename T> std::optional<T> seen(rv_owner_id owner, flecs::entity_t entity) const {
        T value{};
        if (rv_flecs_step_seen(frame_.match, owner, entity, stage_.id<T>(), &value) != RV_OK) {
            return std::nullopt;
        }
        return value;
    }

    // An entity's random number for this frame, the same on both sides and in every replay.
    uint64_t random(flecs::entity_t entity) const {
        uint64_t number = 0;
        rv_step_random(handle(), entity, &number, 1);
        return number;
    }

    std::vector<rv_owner_id> owners() const { return list(rv_step_owner); }
    std::vector<rv_owner_id> joined() const { return list(rv_step_joined); }
    std::vector<rv_owner_id> left() const { return list(rv_step_left); }

    // Calls `visit(rv_owner_id sender, T &command)`.
    template <typename T, typename Visit> rv_result each_command(Visit visit) const {
        return detail::read_all<T>([&](size_t index, T &value) {
            rv_owner_id sender = RV_NO_OWNER;
            rv_result result =
                rv_flecs_step_command(frame_.match, stage_.id<T>(), index, &sender, &value);
            if (result == RV_OK) {
                visit(sender, value);
            }
            return result;
        });
    }

    // Calls `visit(T &command)`.
    template <typename T, typename Visit> rv_result each_authority_command(Visit visit) const {
        return detail::read_all<T>([&](size_t index, T &value) {
            rv_result result =
                rv_flecs_step_authority_command(frame_.match, stage_.id<T>(), index, &value);
            if (result == RV_OK) {
                visit(value);
            }
            return result;
        });
    }

private:
    std::vector<rv_owner_id> list(rv_result (*get)(const rv_step *, size_t, rv_owner_id *)) const {
        std::vector<rv_owner_id> all;
        rv_owner_id owner = RV_NO_OWNER;
        while (get(handle(), all.size(), &owner) == RV_OK) {
            all.push_back(owner);
        }
        return all;
    }

    flecs::world stage_;
    Frame frame_;
};

// What the server and a player have in common. Destroying it deletes the match's entities.
class Match {
public:
    Match(Match &&) = default;
    // The world must outlive the handle, which assigning member by member would not ensure.
    Match &operator=(Match &&) = delete;

    rv_flecs *handle() const { return handle_.get(); }
    // Revenant's own world.
    rv_world *history() const { return rv_flecs_world(handle()); }
    template <typename T> const rv_type *type() const {
        return rv_flecs_type(handle(), world_.id<T>());
    }

    // A player gives a `Command`, and the server an `AuthorityCommand`.
    template <typename T> rv_result command(const T &value) {
        return rv_flecs_command(handle(), world_.id<T>(), &value);
    }

    // Sends a message to the server, or from it to every player.
    template <typename T> rv_result send(const T &message, rv_delivery delivery = RV_RELIABLE) {
        return rv_flecs_send(handle(), RV_NO_OWNER, world_.id<T>(), &message, delivery);
    }

    // Calls `visit(const rv_event &report, T &event)` for each report of the last update.
    template <typename T, typename Visit> rv_result each_event(Visit visit) const {
        return detail::read_all<T>([&](size_t index, T &value) {
            rv_event report{};
            report.size = sizeof report;
            rv_result result = rv_flecs_event(handle(), world_.id<T>(), index, &report, &value);
            if (result == RV_OK) {
                visit(report, value);
            }
            return result;
        });
    }

    // Calls `visit(rv_owner_id sender, T &message)` for each message of the last update.
    template <typename T, typename Visit> rv_result each_message(Visit visit) const {
        return detail::read_all<T>([&](size_t index, T &value) {
            rv_owner_id sender = RV_NO_OWNER;
            rv_result result = rv_flecs_message(handle(), world_.id<T>(), index, &sender, &value);
            if (result == RV_OK) {
                visit(sender, value);
            }
            return result;
        });
    }

protected:
    template <typename Make, typename Settings>
    Match(flecs::world &world, Make make, const Settings &settings, const rv_flecs_desc &desc)
        : world_(world) {
        world.import<Module>();
        rv_flecs *made = nullptr;
        detail::check(make(world, &desc, &settings, &made), last_error);
        handle_.reset(made);
    }

    const flecs::world &world() const { return world_; }

private:
    flecs::world world_;
    std::unique_ptr<rv_flecs, detail::Deleter<rv_flecs_free>> handle_;
};

class Server : public Match {
public:
    explicit Server(flecs::world &world, const rv_authority_settings &settings = {},
                    const rv_flecs_desc &desc = {})
        : Match(world, rv_flecs_new_authority, settings, desc) {}

    rv_authority *authority() const { return rv_flecs_authority(handle()); }

    rv_result update(double now, const Transport &transport) {
        return rv_flecs_update(handle(), now, transport.get(), nullptr);
    }

    // Spawns an entity between updates.
    template <typename... Components> flecs::entity spawn(Components &&...components) {
        return detail::spawn(handle(), world(), RV_NO_OWNER,
                             std::forward<Components>(components)...);
    }

    // As `Step::set_predictors`, between updates.
    rv_result set_predictors(flecs::entity_t entity, std::vector<rv_owner_id> owners) {
        return detail::set_predictors(handle(), entity, std::move(owners));
    }

    template <typename T>
    rv_result send_to(rv_owner_id owner, const T &message, rv_delivery delivery = RV_RELIABLE) {
        return rv_flecs_send(handle(), owner, world().id<T>(), &message, delivery);
    }
};

class Client : public Match {
public:
    explicit Client(flecs::world &world, const rv_owner_settings &settings = {},
                    const rv_flecs_desc &desc = {})
        : Match(world, rv_flecs_new_owner, settings, desc) {}

    rv_owner *owner() const { return rv_flecs_owner(handle()); }

    rv_result update(double now, const Transport &transport) {
        return rv_flecs_update(handle(), now, transport.get(), nullptr);
    }

    // T must be the type that is tagged `Input`.
    template <typename T> rv_result update(double now, const Transport &transport, const T &input) {
        if (!type<T>() || !world().component<T>().template has<Input>()) {
            throw Error(RV_ERROR_UNREGISTERED, "tag the input's type `Input` before the match");
        }
        return rv_flecs_update(handle(), now, transport.get(), &input);
    }

    rv_owner_info info() const {
        rv_owner_info info{};
        info.size = sizeof info;
        rv_owner_get_info(owner(), &info);
        return info;
    }
};

} // namespace revenant

#endif
