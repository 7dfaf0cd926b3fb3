/*
 * lambdas.hpp - how a C callback reaches a lambda. Nothing here is for a program to use.
 *
 * Each lambda lives in a slot, whose address is the `owner` that libcrier passes back. The client's
 * state owns the slots. A handle has only a weak pointer to its slot, so it may outlive the client.
 */
#ifndef CRIER_LAMBDAS_HPP
#define CRIER_LAMBDAS_HPP

#include <crier/value.hpp>

#include <exception>
#include <tuple>
#include <unordered_map>
#include <utility>

namespace crierpp::detail
{

struct slot;

struct state : std::enable_shared_from_this<state> {
    crier *raw = nullptr;  /* This is NULL once closing has begun. */
    bool is_muted = false; /* The client's destructor is running, so no lambda may. */
    bool is_in_lambda = false;
    std::exception_ptr thrown; /* This is the first exception that left a lambda in this poll. */
    std::weak_ptr<slot> status;
    crier_status_fn *on_status = nullptr; /* This runs the lambda of the slot `status`. */
    std::unordered_map<const slot *, std::shared_ptr<slot>> slots;
};

struct slot : std::enable_shared_from_this<slot> {
    state *client = nullptr;
    crier_handle id = 0;
    int (*remove)(crier *, crier_handle) = nullptr; /* With NULL, it is removed as an owner. */
    bool is_once = false;
    bool is_cancelled = false;

    /* The caller must hold a reference. A closing client may still call us, so there we stay. */
    void cancel()
    {
        if (std::exchange(is_cancelled, true) || client->raw == nullptr)
            return;
        if (remove != nullptr)
            remove(client->raw, id);
        else
            crier_unsubscribe_owner(client->raw, this);
        client->slots.erase(this);
    }
};

template <class Lambda> struct slot_of : slot {
    explicit slot_of(Lambda &&given) : lambda(std::move(given))
    {
    }
    Lambda lambda;
};

/* Call action(lambda, client). The lambda may drop its own handle, or throw, meanwhile. */
template <class Lambda, class Action> void run_lambda(void *owner, Action action) noexcept
{
    auto *running = static_cast<slot_of<Lambda> *>(static_cast<slot *>(owner));
    const std::shared_ptr<slot> keep = running->weak_from_this().lock();
    state &client = *running->client;
    if (running->is_cancelled || client.is_muted)
        return;
    const bool was_in_lambda = std::exchange(client.is_in_lambda, true);
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
    try {
        action(running->lambda, client);
    } catch (...) {
        if (!client.thrown)
            client.thrown = std::current_exception();
    }
#else
    action(running->lambda, client);
#endif
    client.is_in_lambda = was_in_lambda;
}

/* libcrier will not call this slot again. */
inline void finish_slot(void *owner) noexcept
{
    const std::shared_ptr<slot> finished = static_cast<slot *>(owner)->weak_from_this().lock();
    finished->is_cancelled = true;
    finished->client->slots.erase(finished.get());
}

inline void report_status(crier *raw, const crier_status *status, void *owner) noexcept
{
    const state &client = *static_cast<state *>(owner);
    if (const std::shared_ptr<slot> listener = client.status.lock())
        client.on_status(raw, status, listener.get());
}

/* ---- Reading a message into a lambda's parameters ---- */

template <class... Types> struct parameters {
};

template <class Result, class... Types>
parameters<std::decay_t<Types>...> find_parameters(Result (*)(Types...));
template <class Result, class Class, class... Types>
parameters<std::decay_t<Types>...> find_parameters(Result (Class::*)(Types...));
template <class Result, class Class, class... Types>
parameters<std::decay_t<Types>...> find_parameters(Result (Class::*)(Types...) const);
template <class Lambda>
auto find_parameters(const Lambda &) -> decltype(find_parameters(&Lambda::operator()));

template <class Lambda> using parameters_of = decltype(find_parameters(std::declval<Lambda>()));

template <class First, class... Rest> parameters<Rest...> drop_first(parameters<First, Rest...>)
{
    return {};
}

template <class T> std::optional<T> read_parameter(message source, [[maybe_unused]] size_t &next)
{
    if constexpr (std::is_same_v<T, message>)
        return source;
    else
        return source.get<T>(next++);
}

/* Returns false, without calling the lambda, if an arg is missing or has the wrong type. */
template <class... Types, class Lambda, class... Leading>
bool call_with_args(parameters<Types...>, Lambda &lambda, [[maybe_unused]] message source,
                    Leading &...leading)
{
    [[maybe_unused]] size_t next = 0;
    std::tuple<std::optional<Types>...> found{read_parameter<Types>(source, next)...};
    auto call_if_complete = [&](auto &...arg) {
        if (!(arg.has_value() && ...))
            return false;
        lambda(std::move(leading)..., std::move(*arg)...);
        return true;
    };
    return std::apply(call_if_complete, found);
}

/* ---- The callbacks that libcrier is given ---- */

inline constexpr const char *wrong_args = "the args do not have the types that the lambda takes";

template <class Lambda> void on_status(crier *, const crier_status *status, void *owner) noexcept
{
    run_lambda<Lambda>(owner, [&](Lambda &lambda, state &) { lambda(*status); });
}

template <class Lambda> void on_message(crier *, const crier_message *raw, void *owner) noexcept
{
    run_lambda<Lambda>(owner, [&](Lambda &lambda, state &client) {
        if (static_cast<slot *>(owner)->is_once)
            finish_slot(owner);
        if (call_with_args(parameters_of<Lambda>(), lambda, message(raw)))
            return;
        crier_status status{};
        status.kind = CRIER_ERROR;
        status.error = CRIER_ETYPE;
        status.text = wrong_args;
        status.server = "";
        status.topic = crier_message_topic(raw);
        report_status(nullptr, &status, &client);
    });
}

template <class Lambda>
void on_reply(crier *raw_client, int code, const crier_message *raw, void *owner) noexcept
{
    run_lambda<Lambda>(owner, [&](Lambda &lambda, state &) {
        finish_slot(owner);
        lambda(reply{message(raw), code, crier_failure_text(raw_client)});
    });
}

template <class Lambda>
void on_entry(crier *, crier_watch_event event, const crier_message *raw, void *owner) noexcept
{
    run_lambda<Lambda>(owner, [&](Lambda &lambda, state &) { lambda(event, message(raw)); });
}

/* An update has two lambdas and one owner. */
template <class Change, class Done> struct update_lambdas {
    Change change;
    Done done;
    void operator()(const reply &outcome)
    {
        done(outcome);
    }
};

/* ---- Text for C, which would take a NUL inside it for its end ---- */

inline bool has_nul(std::string_view text)
{
    return text.find('\0') != std::string_view::npos;
}

/* This is a topic with the NUL that C needs. One that cannot be valid becomes "", which is not. */
class c_text
{
  public:
    c_text(std::string_view text)
    {
        const bool fits = text.size() < sizeof(text_) && !has_nul(text);
        text_[fits ? text.copy(text_, text.size()) : 0] = '\0';
    }
    operator const char *() const
    {
        return text_;
    }

  private:
    char text_[512 + 1]; /* No topic or pattern is longer. */
};

} // namespace crierpp::detail

#endif
