/*
 * settings.c - AUTH and WILL, and the warning before a token expires.
 */
#include "client/lib/session/settings.h"

#include "client/lib/session/control.h"
#include "client/lib/session/deferred.h"
#include "client/lib/session/report.h"
#include "proto/pack.h"

#include <math.h>

#define WARNING_PERIOD 60.0
#define SHORTEST_DELAY 0.5

enum {
    MAX_WILL = CRIER_MAX_HELLO - (8 << 10), /* The rest of the HELLO needs space too. */
    MAX_FRAMING = 8 /* An AUTH or WILL has at most this many bytes besides its value. */
};

static bool is_token(const struct crier_engine *engine, const struct crier_setting *setting)
{
    return setting == &engine->settings.token;
}

static void copy_value(struct crier_setting_value *out, struct span packed, double expiry)
{
    crier_buffer_clear(&out->packed);
    crier_buffer_append(&out->packed, packed);
    out->expiry = expiry;
}

/* A program may answer each warning with a token that is no better, so warnings keep a distance. */
static void schedule_warning(struct crier_engine *engine)
{
    double now = engine->environment.now(), expiry = engine->settings.token.newest.expiry;
    double left = expiry - now;
    double delay = left > 2 * WARNING_PERIOD ? left - WARNING_PERIOD : left / 2;
    engine->settings.warning_time =
        expiry == 0 ? INFINITY : now + (delay > SHORTEST_DELAY ? delay : SHORTEST_DELAY);
}

void crier_settings_warn(struct crier_engine *engine)
{
    if (engine->is_closing || engine->phase == CRIER_PHASE_ENDED)
        return;
    engine->settings.warning_time = INFINITY;
    double left = engine->settings.token.newest.expiry - engine->environment.now();
    int seconds = left > 0 ? (int)left : 0;
    crier_report(engine, (crier_status){.kind = CRIER_TOKEN_EXPIRING, .count = seconds},
                 "the token expires in %d s", seconds);
}

/* ---- Changing a setting during a session ---- */

static void on_refused(struct crier_engine *engine, struct crier_setting *setting, uint64_t serial,
                       struct crier_outcome outcome)
{
    if (serial == setting->serial) {
        copy_value(&setting->newest, crier_buffer_span(&setting->accepted.packed),
                   setting->accepted.expiry);
        if (is_token(engine, setting))
            schedule_warning(engine);
    }
    crier_report_failure(engine, is_token(engine, setting) ? "renew the token" : "change the will",
                         "", outcome);
}

static void on_change_done(struct crier_engine *engine, struct crier_request *request,
                           struct crier_outcome outcome)
{
    struct crier_setting *setting = request->context;
    if (outcome.result == 0)
        copy_value(&setting->accepted, crier_request_attachment(request), request->setting.expiry);
    else if (outcome.result != CRIER_EINDOUBT)
        on_refused(engine, setting, request->setting.serial, outcome);
}

static bool send_change(struct crier_engine *engine, struct crier_deferred *deferred)
{
    struct crier_setting *setting = CRIER_ITEM(deferred, struct crier_setting, change);
    enum crier_op op = is_token(engine, setting) ? CRIER_OP_AUTH : CRIER_OP_WILL;
    struct span value = crier_buffer_span(&setting->newest.packed);
    struct crier_request *request;
    if (crier_request_new(&request, &engine->requests, op, span_of("")) < 0)
        return false;
    crier_request_make_quiet(&engine->requests, request, on_change_done, setting);
    crier_buffer_append(&request->subject, value);
    request->setting.serial = setting->serial;
    request->setting.expiry = setting->newest.expiry;

    crier_frame_begin(&engine->scratch, op, request->id, 1);
    if (value.size > 0)
        crier_buffer_append(&engine->scratch, value);
    else
        crier_pack_nil(&engine->scratch);
    engine->scratch.failed |= request->subject.failed;
    return crier_send_scratch(engine, request);
}

static void fail_change(struct crier_engine *engine, struct crier_deferred *deferred, int error)
{
    struct crier_setting *setting = CRIER_ITEM(deferred, struct crier_setting, change);
    on_refused(engine, setting, setting->serial, crier_failure(error));
}

void crier_setting_send(struct crier_engine *engine, struct crier_setting *setting)
{
    setting->change.max_size = setting->newest.packed.size + MAX_FRAMING;
    crier_defer(engine, &setting->change);
}

/* ---- Setting a value ---- */

void crier_settings_init(struct crier_settings *settings)
{
    static const struct crier_deferred_ops token = {CRIER_FEATURE_AUTH, send_change, fail_change};
    static const struct crier_deferred_ops will = {CRIER_FEATURE_WILL, send_change, fail_change};
    settings->token.change.ops = &token;
    settings->will.change.ops = &will;
    settings->warning_time = INFINITY;
}

void crier_settings_free(struct crier_settings *settings)
{
    crier_buffer_free(&settings->token.newest.packed);
    crier_buffer_free(&settings->token.accepted.packed);
    crier_buffer_free(&settings->will.newest.packed);
    crier_buffer_free(&settings->will.accepted.packed);
}

/* The setting takes the buffer over, or frees it on failure. */
static int replace_value(struct crier_setting *setting, struct crier_setting_value *value)
{
    struct crier_buffer *packed = &value->packed;
    int rc = packed->failed ? CRIER_ENOMEM : packed->size > MAX_WILL ? CRIER_ETOOLARGE : 0;
    crier_buffer_free(rc < 0 ? packed : &setting->newest.packed);
    if (rc < 0)
        return rc;
    setting->newest = *value;
    setting->serial++;
    return 0;
}

int crier_settings_set_token(struct crier_engine *engine, const char *token, double lifetime)
{
    struct crier_setting_value value = {
        .expiry = lifetime > 0 ? engine->environment.now() + lifetime : 0};
    crier_pack_str(&value.packed, span_of(token));
    int rc = replace_value(&engine->settings.token, &value);
    if (rc == 0)
        schedule_warning(engine);
    return rc;
}

int crier_settings_set_will(struct crier_engine *engine, const struct crier_outgoing *will,
                            const struct crier_store_options *options)
{
    struct crier_setting_value value = {0};
    if (will != NULL) {
        crier_pack_array(&value.packed, options != NULL ? 3 : 2);
        crier_pack_str(&value.packed, will->topic);
        crier_args_append(&value.packed, &will->args);
    }
    if (options != NULL)
        crier_store_options_append(&value.packed, options);
    return replace_value(&engine->settings.will, &value);
}

/* ---- What the broker says ---- */

static bool accept_if_in_hello(struct crier_setting *setting)
{
    if (setting->serial != setting->serial_in_hello)
        return false;
    copy_value(&setting->accepted, crier_buffer_span(&setting->newest.packed),
               setting->newest.expiry);
    return true;
}

/*
 * Resuming ignores HELLO's will. It takes HELLO's token, but an older AUTH may still be in the
 * stream. So only a new session makes a waiting change needless.
 */
void crier_settings_on_welcome(struct crier_settings *settings, bool is_resumed)
{
    if (accept_if_in_hello(&settings->token) && !is_resumed)
        crier_deferred_cancel(&settings->token.change);
    if (!is_resumed && accept_if_in_hello(&settings->will))
        crier_deferred_cancel(&settings->will.change);
}

static void forget_will(struct crier_buffer *will, struct span revoked)
{
    struct span packed = crier_buffer_span(will), topic;
    uint32_t count;
    if (crier_take_array(&count, &packed) && crier_take_str(&topic, &packed) &&
        span_equal(topic, revoked))
        crier_buffer_clear(will);
}

void crier_settings_on_will_revoked(struct crier_settings *settings, struct span topic)
{
    forget_will(&settings->will.accepted.packed, topic);
    if (!settings->will.change.is_waiting)
        forget_will(&settings->will.newest.packed, topic);
}
