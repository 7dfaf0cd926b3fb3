/*
 * service.c - the running daemon: its start, its signals and its stop.
 *
 * Sockets are bound before the cache is loaded, so that a port in use is found at once, and games
 * that come early wait in the kernel's queue. Nobody is told that it is ready until both are done.
 */
#include "broker/daemon/service.h"

#include "broker/backplane/backplane.h"
#include "broker/core/broker.h"
#include "broker/daemon/descriptors.h"
#include "broker/daemon/metrics.h"
#include "broker/daemon/notify.h"
#include "broker/daemon/stderr_log.h"
#include "broker/net/listener.h"
#include "broker/store/store.h"

#include <errno.h>
#include <signal.h>

static const int SIGNALS[] = {SIGTERM, SIGINT, SIGHUP, SIGUSR1};

enum {
    SIGNAL_COUNT = sizeof(SIGNALS) / sizeof(*SIGNALS),
    DRAIN_CHECK_MS = 50,
    MAX_STOP_MS = 15000, /* A stop waits less than this for its clients and its back plane. */
};

/* Signals can come in any phase: the back plane runs the loop while it opens and closes. */
enum phase {
    PHASE_STARTING,
    PHASE_SERVING,
    PHASE_DRAINING_TO_STOP,
    PHASE_STOPPING,
};

struct service {
    struct plan *plan;
    struct stderr_log log;
    struct server *server;
    struct event *signals[SIGNAL_COUNT];
    struct event *drain_check;
    struct listeners *listeners;
    struct metrics *metrics;
    struct store *store;
    struct backplane *backplane;
    size_t user_count;
    enum phase phase;
};

static void give_users_to_broker(struct service *service)
{
    struct config *config = &service->plan->config;
    service->user_count = broker_users_count(config->users);
    broker_set_users(server_broker(service->server), config->users);
    config->users = NULL;
}

/* A file that was emptied by accident must not open the broker to all, even on loopback. */
static bool may_reload(const struct service *service, const struct config *fresh,
                       struct problem *problem)
{
    if (service->user_count > 0 && fresh->users == NULL && !fresh->settings.allow_anonymous)
        return problem_set(problem, "no user is left, which would let anyone in; if that is meant, "
                                    "set allow-anonymous");
    return config_check_endpoints(fresh, &service->plan->for_clients, problem);
}

static void keep_what_needs_a_restart(struct service *service, struct settings *fresh)
{
    const struct settings *running = &service->plan->config.settings;
    for (const struct setting *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++) {
        if (setting->reloadable || !setting_differs(setting, fresh, running))
            continue;
        log_line(&service->log.unfiltered, LOG_LEVEL_WARNING,
                 "%s has changed, which needs a restart", setting->name);
        setting_copy(setting, fresh, running);
    }
}

static bool replace_config(struct service *service, struct problem *problem)
{
    struct plan *plan = service->plan;
    struct config fresh;
    if (!config_load(&fresh, &plan->line, problem))
        return false;
    if (!may_reload(service, &fresh, problem)) {
        config_free(&fresh);
        return false;
    }
    keep_what_needs_a_restart(service, &fresh.settings);
    config_warn(&fresh, &plan->for_clients, &service->log.unfiltered);

    config_free(&plan->config);
    plan->config = fresh;
    service->log.level = fresh.settings.log_level;
    give_users_to_broker(service);
#ifdef HAVE_HIREDIS
    if (service->backplane != NULL && fresh.backplane_tls != NULL)
        backplane_set_tls(service->backplane, fresh.backplane_tls);
#endif
    return true;
}

static bool is_draining(const struct service *service)
{
    return broker_stats(server_broker(service->server)).is_draining;
}

static const char *describe_state(const struct service *service)
{
    return is_draining(service) ? "draining" : "serving";
}

static void reload_config(struct service *service)
{
    if (service->phase == PHASE_SERVING)
        notify_reloading();
    struct problem problem;
    bool replaced = replace_config(service, &problem);
    if (replaced)
        log_line(&service->log.unfiltered, LOG_LEVEL_INFO, "reloaded; users and roles: %zu",
                 service->user_count);
    else
        log_line(&service->log.unfiltered, LOG_LEVEL_ERROR,
                 "reload failed, so the old settings stay: %s", problem.text);
    if (service->phase == PHASE_SERVING)
        notify_ready(replaced || is_draining(service)
                         ? describe_state(service)
                         : "serving with the old settings: the last reload failed");
}

static void stop_accepting(struct service *service)
{
    service->phase = PHASE_STOPPING;
    listeners_free(service->listeners);
    service->listeners = NULL;
    endpoints_close(&service->plan->for_clients);
}

static void stop_serving(struct service *service)
{
    notify_stopping();
    if (service->phase == PHASE_STARTING) /* The back plane may be waiting for Redis. */
        event_base_loopbreak(server_loop(service->server));
    evtimer_del(service->drain_check);
    stop_accepting(service);
    server_stop(service->server);
}

static void on_drain_check(evutil_socket_t fd, short events, void *context)
{
    (void)fd, (void)events;
    struct service *service = context;
    struct broker *broker = server_broker(service->server);
    if (!broker_is_drained(broker))
        return;
    struct stats stats = broker_stats(broker);
    log_line(&service->log.unfiltered, LOG_LEVEL_INFO,
             "drained; clients sent away: %zu, sessions left: %zu", (size_t)stats.total.drained,
             (size_t)stats.clients);
    evtimer_del(service->drain_check);
    if (service->phase == PHASE_DRAINING_TO_STOP)
        stop_serving(service);
}

/* The listeners stay open, so that a client whose connection has dropped can still resume. */
static void begin_draining(struct service *service, const char *signal_name)
{
    log_line(&service->log.unfiltered, LOG_LEVEL_INFO, "draining on %s", signal_name);
    broker_drain(server_broker(service->server), service->plan->config.settings.drain_ms);
    evtimer_add(service->drain_check, &(struct timeval){.tv_usec = DRAIN_CHECK_MS * 1000});
}

static void on_signal(evutil_socket_t number, short events, void *context)
{
    (void)events;
    struct service *service = context;
    const struct settings *settings = &service->plan->config.settings;
    if (service->phase == PHASE_STOPPING)
        return;
    if (number == SIGHUP) {
        reload_config(service);
    } else if (number == SIGUSR1) {
        begin_draining(service, "SIGUSR1");
        if (service->phase == PHASE_SERVING)
            notify_ready("draining");
    } else if (number == SIGTERM && service->phase == PHASE_SERVING && settings->drain_on_stop) {
        service->phase = PHASE_DRAINING_TO_STOP;
        notify_draining((uint64_t)settings->drain_ms + MAX_DRAIN_OVERRUN_MS + MAX_STOP_MS);
        begin_draining(service, "SIGTERM");
    } else {
        log_line(&service->log.unfiltered, LOG_LEVEL_INFO, "stopping on %s",
                 number == SIGINT ? "SIGINT" : "SIGTERM");
        stop_serving(service);
    }
}

static bool watch_signals(struct service *service)
{
    service->drain_check =
        event_new(server_loop(service->server), -1, EV_PERSIST, on_drain_check, service);
    if (service->drain_check == NULL)
        return false;
    for (size_t i = 0; i < SIGNAL_COUNT; i++) {
        service->signals[i] =
            evsignal_new(server_loop(service->server), SIGNALS[i], on_signal, service);
        if (service->signals[i] == NULL || evsignal_add(service->signals[i], NULL) != 0)
            return false;
    }
    return true;
}

/* libevent restores their default action, by which a second SIGTERM would kill the exit. */
static void stop_watching_signals(struct service *service)
{
    sigset_t watched;
    sigemptyset(&watched);
    for (size_t i = 0; i < SIGNAL_COUNT; i++)
        sigaddset(&watched, SIGNALS[i]);
    sigprocmask(SIG_BLOCK, &watched, NULL);
    for (size_t i = 0; i < SIGNAL_COUNT; i++)
        if (service->signals[i] != NULL)
            event_free(service->signals[i]);
    if (service->drain_check != NULL)
        event_free(service->drain_check);
}

static bool open_server(struct service *service, struct problem *problem)
{
    struct plan *plan = service->plan;
    struct limits limits = settings_broker_limits(&plan->config.settings, &service->log.logger);
    service->server = server_new(&limits, &service->log.logger);
    if (service->server == NULL ||
        !stderr_log_attach(&service->log, server_loop(service->server)) || !watch_signals(service))
        return problem_set(problem, "cannot start: %s", strerror(errno));
    give_users_to_broker(service);

    if (!endpoints_open(&plan->for_clients, problem))
        return false;
    return endpoints_open(&plan->for_metrics, problem) || problem_at(problem, "metrics");
}

static bool start_accepting(struct service *service)
{
    struct plan *plan = service->plan;
    struct layer_settings settings = {&plan->config.tls, &plan->config.settings.allow_origin};
    service->listeners = listeners_new(service->server, settings, &service->log.logger);
    if (service->listeners == NULL)
        return false;
    for (size_t i = 0; i < plan->for_clients.count; i++) {
        const struct endpoint *endpoint = &plan->for_clients.at[i];
        if (endpoint->fd >= 0 && !listeners_add(service->listeners, endpoint->fd, endpoint->layers))
            return false;
    }
    service->metrics = metrics_new(&plan->for_metrics, service->server, service->backplane,
                                   store_has_discarded_sessions(service->store));
    return service->metrics != NULL;
}

/* These log the cause of their own failure. */
static bool open_back_end(struct service *service)
{
    const struct settings *settings = &service->plan->config.settings;
    struct broker *broker = server_broker(service->server);
    struct event_base *loop = server_loop(service->server);
    if (text_is_set(&settings->data_dir)) {
        service->store =
            store_open(broker, loop, settings->data_dir.chars, settings->keep_sessions);
        return service->store != NULL;
    }
#ifdef HAVE_HIREDIS
    if (text_is_set(&settings->backplane)) {
        struct backplane_desc desc = settings_backplane(settings);
        service->backplane =
            backplane_open(broker, loop, &desc, service->plan->config.backplane_tls);
        return service->backplane != NULL;
    }
#endif
    return true;
}

static void log_endpoints(struct service *service, const char *what,
                          const struct endpoints *endpoints)
{
    for (size_t i = 0; i < endpoints->count; i++)
        if (endpoints->at[i].fd >= 0)
            log_line(&service->log.unfiltered, LOG_LEVEL_INFO, "%s%s", what, endpoints->at[i].name);
}

static void declare_ready(struct service *service)
{
    log_line(&service->log.logger, LOG_LEVEL_INFO, "crierd %s has started; users and roles: %zu",
             PACKAGE_VERSION, service->user_count);
    log_endpoints(service, "metrics at http://", &service->plan->for_metrics);
    log_endpoints(service, "listening on ", &service->plan->for_clients);
    service->phase = PHASE_SERVING;
    notify_ready(describe_state(service));
}

static bool log_failure(struct service *service, const char *cause)
{
    log_line(&service->log.unfiltered, LOG_LEVEL_ERROR, "%s", cause);
    return false;
}

static bool start_service(struct service *service)
{
    struct plan *plan = service->plan;
    config_warn(&plan->config, &plan->for_clients, &service->log.logger);
    descriptors_raise_limit(plan->config.settings.limits.max_clients, &service->log.logger);

    struct problem problem;
    if (!open_server(service, &problem))
        return log_failure(service, problem.text);
    if (!open_back_end(service))
        return false;
    if (service->phase == PHASE_STOPPING)
        return true;
    if (!start_accepting(service))
        return log_failure(service, "cannot start: out of memory");
    declare_ready(service);
    return true;
}

/*
 * Freeing many sessions takes longer than saving them, and the next broker is waiting for our exit.
 * This pointer shows a leak checker that they are left on purpose.
 */
static struct server *volatile unfreed_server;

/* Returns false if the sessions were to be saved, and could not be. */
static bool close_service(struct service *service)
{
    stop_accepting(service);
    bool saves = service->store != NULL && service->plan->config.settings.keep_sessions;
    bool is_saved = store_close(service->store);
    if (saves && is_saved)
        log_line(&service->log.unfiltered, LOG_LEVEL_INFO, "saved %zu sessions",
                 (size_t)broker_stats(server_broker(service->server)).clients);
#ifdef HAVE_HIREDIS
    backplane_close(service->backplane);
#endif
    metrics_free(service->metrics);
    endpoints_close(&service->plan->for_metrics);
    stderr_log_detach(&service->log);
    stop_watching_signals(service);
    if (saves && is_saved)
        unfreed_server = service->server;
    else
        server_free(service->server);
    return is_saved;
}

bool service_run(struct plan *plan)
{
    /* A peer that has gone, and a file at its size limit, are errors for the write to return. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    struct service service = {.plan = plan};
    stderr_log_init(&service.log, plan->config.settings.log_level);
    bool served = start_service(&service) &&
                  (server_run(service.server) || log_failure(&service, "the event loop failed"));
    return close_service(&service) && served;
}
