/*
 * accounts.c - what all of one user's sessions share.
 *
 * The rate is the generic cell rate algorithm: each frame moves a time forward by what it costs,
 * and a user may send while that time is less than a second ahead.
 */
#include "broker/core/session/accounts.h"

#include "broker/base/minmax.h"
#include "broker/core/session/memory.h"

#define SECOND_NS UINT64_C(1000000000)

/* A throttled client waits at least this long, so that it is not woken for every single frame. */
enum {
    MIN_THROTTLE_MS = 5
};

struct account *session_find_account(const struct sessions *all, struct span name)
{
    return CONTAINER_OR_NULL(index_find(&all->registry.accounts, name), struct account, by_name);
}

struct account *session_open_account(struct sessions *all, struct span name)
{
    struct account *account = session_find_account(all, name);
    if (account == NULL) {
        if ((account = session_allocate(all, sizeof(*account) + name.size)) == NULL)
            return NULL;
        TAILQ_INIT(&account->sessions);
        index_add(&all->registry.accounts, &account->by_name, span_copy(account->name, name));
    }
    account->references++;
    return account;
}

static void free_account_if_unused(struct sessions *all, struct account *account, instant now)
{
    struct registry *registry = &all->registry;
    if (account->references > 0 || account->banned_until != 0)
        return;
    instant paid_at = MAX(account->frames_paid_at, account->bytes_paid_at) / 1000;
    if (paid_at > now) {
        timers_schedule(&registry->account_timers, &account->timer, paid_at);
        return;
    }
    timers_cancel(&registry->account_timers, &account->timer);
    index_remove(&registry->accounts, &account->by_name);
    session_deallocate(all, account, sizeof(*account) + account->by_name.name.size);
}

void session_release_account(struct sessions *all, struct account *account)
{
    if (account == NULL)
        return;
    account->references--;
    free_account_if_unused(all, account, all->now);
}

bool session_set_ban(struct sessions *all, struct account *account, uint64_t ban_ms)
{
    struct registry *registry = &all->registry;
    bool is_new = ban_ms > 0 && account->banned_until == 0;
    if (is_new && (registry->ban_count >= MAX_BANS || !session_memory_has_space(all, 0)))
        return false;
    registry->ban_count += (size_t)((ban_ms > 0) - (account->banned_until != 0));
    account->banned_until = ban_ms > 0 ? after_ms(all->now, ban_ms) : 0;
    timers_cancel(&registry->account_timers, &account->timer);
    if (ban_ms > 0)
        timers_schedule(&registry->account_timers, &account->timer, account->banned_until);
    return true;
}

bool session_expire_account(struct sessions *all, instant now)
{
    struct timer *timer = timers_pop(&all->registry.account_timers, now);
    if (timer == NULL)
        return false;
    struct account *account = CONTAINER_OF(timer, struct account, timer);
    session_set_ban(all, account, 0);
    free_account_if_unused(all, account, now);
    return true;
}

/* Returns how many units may be sent now at `rate` a second, rounded up. 0 is no limit. */
static size_t units_left(uint64_t paid_at, uint64_t now_ns, uint64_t rate)
{
    if (rate == 0)
        return SIZE_MAX;
    uint64_t debt = MAX(paid_at, now_ns) - now_ns;
    return debt < SECOND_NS ? (size_t)((double)(SECOND_NS - debt - 1) * 1e-9 * (double)rate) + 1
                            : 0;
}

struct allowance session_check_rate(struct session *session)
{
    const struct account *account = session_account(session);
    const struct user_limits *limits = &session->user->limits;
    instant now = session->all->now;
    struct allowance allowance = {
        units_left(account->frames_paid_at, now * 1000, limits->max_rate),
        units_left(account->bytes_paid_at, now * 1000, limits->max_byte_rate),
    };
    if (allowance.frames > 0 && allowance.bytes > 0)
        return allowance;

    uint64_t paid_at = MAX(allowance.frames == 0 ? account->frames_paid_at : 0,
                           allowance.bytes == 0 ? account->bytes_paid_at : 0);
    session->is_throttled = true;
    session->all->total.throttled++;
    session_set_timer(session, after_ms((paid_at - SECOND_NS) / 1000, MIN_THROTTLE_MS));
    return (struct allowance){0};
}

bool session_is_far_over_rate(const struct session *session)
{
    const struct account *account = session_account(session);
    return MAX(account->frames_paid_at, account->bytes_paid_at) >
           session->all->now * 1000 + 2 * SECOND_NS;
}

static void add_debt(uint64_t *paid_at, uint64_t now_ns, uint64_t units, uint64_t rate)
{
    if (rate > 0)
        *paid_at = MAX(*paid_at, now_ns) + units * SECOND_NS / rate;
}

void session_count_against_rate(struct session *session, size_t frames, size_t bytes)
{
    struct account *account = session_account(session);
    const struct user_limits *limits = &session->user->limits;
    add_debt(&account->frames_paid_at, session->all->now * 1000, frames, limits->max_rate);
    add_debt(&account->bytes_paid_at, session->all->now * 1000, bytes, limits->max_byte_rate);
}
