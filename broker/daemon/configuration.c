/*
 * configuration.c - loads everything that a start or a reload reads, and checks that it is safe.
 */
#include "broker/daemon/configuration.h"

#include "broker/daemon/config_file.h"
#include "broker/daemon/secret_file.h"
#include "broker/daemon/tls_context.h"
#include "broker/daemon/user_section.h"

#include <event2/http.h>
#include <openssl/ssl.h>
#include <stdlib.h>

static bool load_certificate(struct config *config, struct problem *problem)
{
    const struct settings *settings = &config->settings;
    if (!text_is_set(&settings->tls_cert))
        return true;
    config->tls = tls_context_new(settings->tls_cert.chars, settings->tls_key.chars, problem);
    return config->tls != NULL;
}

/* Turn redis://[USER@]HOST into redis://[USER]:PASSWORD@HOST. */
static bool add_password_to_url(struct text *url, const char *setting, const char *password,
                                struct problem *problem)
{
    const char *user = strstr(url->chars, "://");
    if (user == NULL)
        return problem_set(problem, "it needs %s, as in redis://127.0.0.1", setting);
    user += strlen("://");
    const char *at = strrchr(user, '@'), *user_end = at != NULL ? at : user;
    if (memchr(user, ':', (size_t)(user_end - user)) != NULL)
        return problem_set(problem, "the URL has a password too; remove one of them");

    char *encoded = evhttp_encode_uri(password);
    if (encoded == NULL)
        return problem_set(problem, "out of memory");
    struct text joined = {""};
    int size = snprintf(joined.chars, sizeof(joined.chars), "%.*s:%s@%s",
                        (int)(user_end - url->chars), url->chars, encoded, user_end + (at != NULL));
    free(encoded);
    *url = joined;
    return (size_t)size < sizeof(joined.chars) || problem_set(problem, "the URL is too long");
}

static bool load_backplane_password(struct settings *settings, struct problem *problem)
{
    if (!text_is_set(&settings->backplane_password_file))
        return true;
    char password[MAX_SECRET + 1];
    return (secret_file_read(password, settings->backplane_password_file.chars, problem) &&
            add_password_to_url(&settings->backplane, "backplane", password, problem)) ||
           problem_at(problem, "backplane-password-file");
}

/* With no sentinel, the first URL is empty, which is reported as a missing one. */
static bool load_sentinel_password(struct settings *settings, struct problem *problem)
{
    if (!text_is_set(&settings->sentinel_password_file))
        return true;
    char password[MAX_SECRET + 1];
    bool is_loaded = secret_file_read(password, settings->sentinel_password_file.chars, problem);
    for (size_t i = 0; is_loaded && (i == 0 || i < settings->sentinels.count); i++)
        is_loaded = add_password_to_url(&settings->sentinels.at[i], "backplane-sentinel", password,
                                        problem);
    return is_loaded || problem_at(problem, "backplane-sentinel-password-file");
}

/* An operator who names a certificate believes that the connection is encrypted. */
static bool load_backplane_tls(struct config *config, struct problem *problem)
{
    const struct settings *settings = &config->settings;
    bool uses_tls = url_uses_tls(&settings->backplane);
    for (size_t i = 0; i < settings->sentinels.count; i++)
        uses_tls |= url_uses_tls(&settings->sentinels.at[i]);
    if (!uses_tls)
        return !(text_is_set(&settings->backplane_ca) || text_is_set(&settings->backplane_cert)) ||
               problem_set(problem,
                           "backplane-ca and backplane-cert need a URL that begins with rediss://");
    config->backplane_tls =
        tls_context_new_for_backplane(settings->backplane_ca.chars, settings->backplane_cert.chars,
                                      settings->backplane_key.chars, problem);
    return config->backplane_tls != NULL;
}

bool config_load(struct config *out, const struct command_line *line, struct problem *problem)
{
    *out = (struct config){0};
    settings_set_defaults(&out->settings);
    if (line->config_path != NULL &&
        !config_file_read(line->config_path, &out->settings, &out->users, &out->roles_listing,
                          &out->warning, problem))
        return false;
    settings_apply(&out->settings, &line->environment.overrides);
    settings_apply(&out->settings, &line->overrides);
    out->environment_warning = line->environment.warning.text;

    if (load_backplane_password(&out->settings, problem) &&
        load_sentinel_password(&out->settings, problem) &&
        settings_check(&out->settings, problem) && load_certificate(out, problem) &&
        load_backplane_tls(out, problem))
        return true;
    config_free(out);
    return false;
}

void config_free(struct config *config)
{
    broker_users_free(config->users);
    SSL_CTX_free(config->tls);
    SSL_CTX_free(config->backplane_tls);
    free(config->roles_listing);
    config->roles_listing = NULL;
    config->users = NULL;
    config->tls = config->backplane_tls = NULL;
}

bool config_check_endpoints(const struct config *config, const struct endpoints *endpoints,
                            struct problem *problem)
{
    bool must_be_local = config->users == NULL && !config->settings.allow_anonymous;
    for (size_t i = 0; i < endpoints->count; i++) {
        const struct endpoint *endpoint = &endpoints->at[i];
        if (must_be_local && (endpoint->layers.proxy || !endpoint_is_local(endpoint)))
            return problem_set(problem,
                               "%s is %s and there are no users, so anyone could read "
                               "and write every topic: add a [user NAME] to the --config file, or "
                               "give --allow-anonymous",
                               endpoint->name,
                               endpoint->layers.proxy ? "behind a load balancer"
                                                      : "not a loopback address");
        if (endpoint->layers.tls && config->tls == NULL)
            return problem_set(problem, "%s needs tls-cert and tls-key", endpoint->name);
    }
    return true;
}

void config_warn(const struct config *config, const struct endpoints *endpoints,
                 struct logger *logger)
{
    if (config->warning.text[0] != '\0')
        log_line(logger, LOG_LEVEL_WARNING, "%s", config->warning.text);
    if (config->environment_warning[0] != '\0')
        log_line(logger, LOG_LEVEL_WARNING, "%s", config->environment_warning);
    bool serves_tls = false, serves_websocket = false;
    for (size_t i = 0; i < endpoints->count; i++) {
        const struct endpoint *endpoint = &endpoints->at[i];
        serves_tls |= endpoint->layers.tls;
        serves_websocket |= endpoint->layers.websocket;
        if (config->users != NULL && !endpoint->layers.tls && !endpoint_is_local(endpoint))
            log_line(logger, LOG_LEVEL_WARNING,
                     "tokens sent to %s are not encrypted; use %s to protect them", endpoint->name,
                     endpoint->layers.websocket ? "wss://" : "tls://");
    }
    if (config->users != NULL && config->settings.allow_anonymous)
        log_line(logger, LOG_LEVEL_WARNING,
                 "allow-anonymous has no effect: there are users, so every client needs a token");
    if (config->tls != NULL && !serves_tls)
        log_line(logger, LOG_LEVEL_WARNING,
                 "tls-cert has no effect: no address begins with tls:// or wss://");
    if (config->settings.allow_origin.count > 0 && !serves_websocket)
        log_line(logger, LOG_LEVEL_WARNING,
                 "allow-origin has no effect: no address begins with ws:// or wss://");
    if (config->tls != NULL)
        tls_context_warn(config->tls, config->settings.tls_cert.chars, logger);
}

void config_print(FILE *out, const struct config *config)
{
    fputs("[broker]\n", out);
    for (const struct setting *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++) {
        if (!setting_is_set(setting, &config->settings))
            continue;
        fprintf(out, "%s = ", setting->name);
        setting_print(out, setting, &config->settings);
        fputs("\n", out);
    }
    if (config->users == NULL)
        return;
    const struct user_desc *user = NULL;
    while ((user = broker_users_next(config->users, user)) != NULL)
        user_section_print(out, user);
    if (config->roles_listing != NULL)
        fputs(config->roles_listing, out);
}
