/*
 * crier.hpp - libcrier for C++17. See crier-cpp(3), and crier(3) for what each call does.
 *
 * A lambda runs only while the handle that was returned for it exists. Lambdas run inside poll(),
 * wait(), sync() and close(), and an exception that leaves one is thrown again by that call, after
 * libcrier has returned. Failures are results, never exceptions, so -fno-exceptions works.
 */
#ifndef CRIER_CRIER_HPP
#define CRIER_CRIER_HPP

#include <crier/lambdas.hpp>

#include <iterator>

namespace crierpp
{

inline constexpr seconds forever{CRIER_FOREVER};

/* This is what the C function returned. It is true for success, which is 0 or more. */
struct result {
    int code;

    result(int given = 0) : code(given)
    {
    }
    explicit operator bool() const
    {
        return code >= 0;
    }
    const char *text() const
    {
        return crier_strerror(code < 0 ? code : 0);
    }
};

/* A handle keeps a lambda registered. Once it is gone the lambda is destroyed, and never runs. */
class [[nodiscard]] handle : public result
{
  public:
    handle() : result{CRIER_ENOTFOUND}
    {
    }
    handle(handle &&) noexcept = default;
    handle &operator=(handle &&other) noexcept
    {
        code = other.code;
        cancel_slot(std::exchange(slot_, std::exchange(other.slot_, {})));
        return *this;
    }
    ~handle()
    {
        cancel();
    }

    void cancel() noexcept
    {
        cancel_slot(std::exchange(slot_, {}));
    }

    /* Leave the lambda registered until it has had its one reply, or the client is closed. */
    result detach() noexcept
    {
        slot_.reset();
        return {code};
    }

  protected:
    std::weak_ptr<detail::slot> slot_;

  private:
    friend class client;

    static void cancel_slot(const std::weak_ptr<detail::slot> &weak) noexcept
    {
        if (const auto slot = weak.lock())
            slot->cancel();
    }
};

/* A watch's handle, which also reads its mirror. An entry lasts until the next poll. */
class [[nodiscard]] mirror : public handle
{
  public:
    struct iterator {
        using iterator_category = std::input_iterator_tag;
        using value_type = message;
        using difference_type = std::ptrdiff_t;
        using pointer = void;
        using reference = message;

        const crier *raw;
        crier_handle id;
        const crier_message *entry;

        message operator*() const
        {
            return message(entry);
        }
        iterator &operator++()
        {
            entry = crier_watch_next(raw, id, entry);
            return *this;
        }
        iterator operator++(int)
        {
            return std::exchange(*this, ++iterator(*this));
        }
        bool operator==(const iterator &other) const
        {
            return entry == other.entry;
        }
        bool operator!=(const iterator &other) const
        {
            return entry != other.entry;
        }
    };

    mirror() = default;
    explicit mirror(handle &&watch) : handle(std::move(watch))
    {
    }

    iterator begin() const
    {
        return ++end();
    }
    iterator end() const
    {
        const auto slot = slot_.lock();
        return slot ? iterator{slot->client->raw, slot->id, nullptr} : iterator{};
    }
    bool is_complete() const
    {
        const iterator watch = end();
        return crier_watch_state(watch.raw, watch.id) == 0;
    }
    size_t size() const
    {
        const iterator watch = end();
        return crier_watch_count(watch.raw, watch.id);
    }
    message find(std::string_view topic) const
    {
        const iterator watch = end();
        return message(crier_watch_get(watch.raw, watch.id, detail::c_text(topic)));
    }
};

/* A call that a worker has yet to answer. Move it away to answer later. Dropping it fails it. */
class call
{
  public:
    call(call &&) noexcept = default;
    call &operator=(call &&other) noexcept
    {
        std::swap(client_, other.client_);
        std::swap(id_, other.id_);
        return *this;
    }
    ~call()
    {
        fail_with("the worker dropped the call without an answer");
    }

    result answer(args values = {}) noexcept
    {
        crier *raw = raw_client();
        return {raw != nullptr ? crier_answer(raw, id_, values.data, values.count) : CRIER_ECLOSED};
    }
    result fail_with(const char *text) noexcept
    {
        crier *raw = raw_client();
        return {raw != nullptr ? crier_fail(raw, id_, text) : CRIER_ECLOSED};
    }

  private:
    friend class client;

    call(detail::state &state, crier_call_id id) : client_(state.weak_from_this()), id_(id)
    {
    }
    crier *raw_client() const
    {
        const auto state = client_.lock();
        return state ? state->raw : nullptr;
    }

    std::weak_ptr<detail::state> client_;
    crier_call_id id_;
};

/* A draft receives the new args of an update. It lasts until the lambda returns. */
struct draft {
    crier_draft *raw;

    result set(args values) const
    {
        return {crier_draft_set(raw, values.data, values.count)};
    }
};

/* As a result, a client says whether it is open. If it is not, every call returns its code. */
class client : public result
{
  public:
    client() : result{CRIER_ECLOSED}
    {
    }

    /* This sets `size`, `on_status` and `status_owner` of the options itself. */
    explicit client(std::string_view servers, crier_options options = {})
        : result{0}, state_(std::make_shared<detail::state>())
    {
        options.size = sizeof(options);
        options.on_status = detail::report_status;
        options.status_owner = state_.get();
        code = detail::has_nul(servers)
                   ? CRIER_EADDRESS
                   : crier_open(&state_->raw, std::string(servers).c_str(), &options);
        if (code < 0)
            state_.reset();
    }
    client(client &&other) noexcept
        : result{std::exchange(other.code, CRIER_ECLOSED)}, state_(std::move(other.state_))
    {
    }
    client &operator=(client &&other) noexcept
    {
        client old(std::move(other));
        std::swap(code, old.code);
        std::swap(state_, old.state_);
        return *this;
    }

    /* Send what is queued, for a second at most. No lambda runs, since its captures may be gone. */
    ~client()
    {
        if (!state_)
            return;
        state_->is_muted = true;
        crier_close(std::exchange(state_->raw, nullptr), 1);
    }

    /* The code is the number of messages that may be lost. Lambdas still run meanwhile. */
    result close(seconds timeout = seconds(1))
    {
        if (!state_)
            return {0};
        code = CRIER_ECLOSED;
        const auto state = std::move(state_);
        return rethrow(*state, crier_close(std::exchange(state->raw, nullptr), timeout.count()));
    }

    /* This is for the rest of the C interface, apart from the calls that poll or close. */
    crier *raw() const
    {
        return state_ ? state_->raw : nullptr;
    }
    bool is_connected() const
    {
        return crier_is_connected(raw());
    }

    /* ---- Driving the client ---- */

    result poll(seconds budget = forever)
    {
        return drive(crier_poll, budget);
    }
    result wait(seconds timeout)
    {
        return drive(crier_wait, timeout);
    }
    result sync(seconds timeout)
    {
        return drive(crier_sync, timeout);
    }
    result flush()
    {
        return send(crier_flush);
    }

    /* The lambda takes a `const crier_status &`. It replaces the one that was given earlier. */
    template <class Lambda> handle on_status(Lambda lambda)
    {
        return add(std::move(lambda), [&](detail::slot &slot) {
            state_->on_status = detail::on_status<Lambda>;
            handle::cancel_slot(std::exchange(state_->status, slot.weak_from_this()));
            return 0;
        });
    }

    /* ---- Sending ---- */

    result dispatch(std::string_view topic, args values = {})
    {
        return send(crier_dispatch, c_text(topic), values.data, values.count);
    }
    result cache(std::string_view topic, args values, seconds ttl = {}, unsigned flags = 0)
    {
        return send(crier_cache, c_text(topic), values.data, values.count, ttl.count(), flags);
    }
    result append(std::string_view topic, args values, unsigned history, seconds ttl = {},
                  unsigned flags = 0)
    {
        return send(crier_append, c_text(topic), values.data, values.count, history, ttl.count(),
                    flags);
    }
    result set_will(std::string_view topic, args values, seconds ttl = {}, unsigned flags = 0)
    {
        return send(crier_change_will, c_text(topic), values.data, values.count, ttl.count(),
                    flags);
    }
    result set_token(std::string_view token)
    {
        return detail::has_nul(token) ? result{CRIER_EINVAL}
                                      : send(crier_set_token, std::string(token).c_str());
    }

    /* ---- Receiving ---- */

    /*
     * The lambda's parameters take the args in order, and one of type `message` takes the whole
     * message. If the args do not fit them, the status lambda gets CRIER_ETYPE instead.
     */
    template <class Lambda>
    handle subscribe(std::string_view pattern, Lambda lambda, unsigned flags = 0)
    {
        return add(std::move(lambda), [&](detail::slot &slot) {
            slot.remove = crier_unsubscribe;
            slot.is_once = (flags & CRIER_ONCE) != 0;
            return crier_subscribe(raw(), c_text(pattern), detail::on_message<Lambda>, &slot,
                                   flags);
        });
    }
    template <class Lambda>
    handle subscribe_history(std::string_view pattern, Lambda lambda, unsigned history,
                             unsigned flags = 0)
    {
        return add(std::move(lambda), [&](detail::slot &slot) {
            slot.remove = crier_unsubscribe;
            slot.is_once = (flags & CRIER_ONCE) != 0;
            return crier_subscribe_history(raw(), c_text(pattern), detail::on_message<Lambda>,
                                           &slot, history, flags);
        });
    }

    /* The lambda takes a `crier_watch_event` and a `message`. */
    template <class Lambda> mirror watch(std::string_view pattern, Lambda lambda)
    {
        return mirror(add(std::move(lambda), [&](detail::slot &slot) {
            slot.remove = crier_unwatch;
            return crier_watch(raw(), c_text(pattern), detail::on_entry<Lambda>, &slot);
        }));
    }
    mirror watch(std::string_view pattern)
    {
        return watch(pattern, [](crier_watch_event, message) {});
    }

    /* The lambda takes a `call`, and then what that of subscribe() does. A misfit fails the call.
     */
    template <class Lambda>
    handle serve(std::string_view pattern, Lambda lambda, unsigned concurrency = 0)
    {
        return add(std::move(lambda), [&](detail::slot &slot) {
            return crier_serve(raw(), c_text(pattern), on_call<Lambda>, &slot, concurrency);
        });
    }

    /* ---- Requests, whose last lambda takes a `const reply &` and runs once ---- */

    template <class Lambda> handle pull(std::string_view topic, Lambda lambda, unsigned flags = 0)
    {
        return add(std::move(lambda), [&](detail::slot &slot) {
            return crier_pull(raw(), c_text(topic), flags, detail::on_reply<Lambda>, &slot);
        });
    }

    template <class Lambda>
    handle call(std::string_view topic, args values, Lambda lambda, seconds timeout = {},
                unsigned flags = 0)
    {
        return add(std::move(lambda), [&](detail::slot &slot) {
            return crier_call(raw(), c_text(topic), values.data, values.count, timeout.count(),
                              flags, detail::on_reply<Lambda>, &slot);
        });
    }

    /* `change` takes the current `message` and a `draft`, and may run several times. */
    template <class Change, class Lambda>
    handle update(std::string_view topic, Change change, Lambda lambda, seconds ttl = {},
                  unsigned flags = 0)
    {
        using Both = detail::update_lambdas<Change, Lambda>;
        return add(Both{std::move(change), std::move(lambda)}, [&](detail::slot &slot) {
            return crier_update(raw(), c_text(topic), on_change<Both>, ttl.count(), flags,
                                detail::on_reply<Both>, &slot);
        });
    }

  private:
    using c_text = detail::c_text;

    template <class Function, class... Arguments>
    result send(Function function, const Arguments &...arguments)
    {
        return {state_ ? function(state_->raw, arguments...) : code};
    }

    /* A lambda may destroy this object, so we hold the state and touch no member afterwards. */
    result drive(int (*function)(crier *, double), seconds time)
    {
        const auto state = state_;
        return state ? rethrow(*state, function(state->raw, time.count())) : result{code};
    }

    /* A call from inside a lambda leaves the exception to the call that ran that lambda. */
    static result rethrow(detail::state &state, int outcome)
    {
        if (state.thrown && !state.is_in_lambda)
            std::rethrow_exception(std::exchange(state.thrown, nullptr));
        return {outcome};
    }

    /* `give` hands the slot to libcrier, and returns a handle of C, 0 or a negative code. */
    template <class Lambda, class Give> handle add(Lambda lambda, Give give)
    {
        handle added;
        added.code = code;
        if (!state_)
            return added;
        const auto slot = std::make_shared<detail::slot_of<Lambda>>(std::move(lambda));
        slot->client = state_.get();
        state_->slots.emplace(slot.get(), slot);
        slot->id = give(*slot);
        if (slot->id < 0) {
            added.code = static_cast<int>(slot->id);
            state_->slots.erase(slot.get());
        }
        added.slot_ = slot;
        return added;
    }

    template <class Lambda>
    static void on_call(crier *, crier_call_id id, const crier_message *raw, void *owner) noexcept
    {
        detail::run_lambda<Lambda>(owner, [&](Lambda &lambda, detail::state &state) {
            crierpp::call open(state, id);
            auto types = detail::drop_first(detail::parameters_of<Lambda>());
            if (!detail::call_with_args(types, lambda, message(raw), open))
                open.fail_with(detail::wrong_args);
        });
    }

    template <class Both>
    static int on_change(crier *, const crier_message *current, crier_draft *raw,
                         void *owner) noexcept
    {
        int outcome = CRIER_EFAILED; /* A lambda that throws must store nothing. */
        detail::run_lambda<Both>(owner, [&](Both &both, detail::state &) {
            both.change(message(current), draft{raw});
            outcome = 0;
        });
        return outcome;
    }

    std::shared_ptr<detail::state> state_;
};

} // namespace crierpp

#endif
