/*
 * configuration.h - everything that a start or a reload reads: settings, users and the certificate.
 *
 * A configuration is loaded completely or not at all, so a bad file changes nothing.
 */
#ifndef CRIER_DAEMON_CONFIGURATION_H
#define CRIER_DAEMON_CONFIGURATION_H

#include "broker/core/broker.h"
#include "broker/daemon/command_line.h"
#include "broker/daemon/endpoints.h"

#include <openssl/types.h>

struct config {
    struct settings settings;
    struct users *users;             /* NULL if there are no users. */
    char *roles_listing;             /* This is [tokens] and the roles, for --check. */
    SSL_CTX *tls;                    /* NULL if there is no certificate. */
    SSL_CTX *backplane_tls;          /* NULL unless a URL begins with rediss://. */
    struct problem warning;          /* A probable mistake in the file, or empty. */
    const char *environment_warning; /* The same for the environment. */
};

/*
 * Apply the defaults, the file, the environment and the command line, in that order. A failure
 * leaves nothing to free.
 */
bool config_load(struct config *out, const struct command_line *line, struct problem *problem);
void config_free(struct config *config);

/* Check that these endpoints can be served, and safely, with this configuration. */
bool config_check_endpoints(const struct config *config, const struct endpoints *endpoints,
                            struct problem *problem);

/* Warn about settings that are allowed but are probably mistakes. */
void config_warn(const struct config *config, const struct endpoints *endpoints,
                 struct logger *logger);

/* Print the configuration in the file's format, without tokens or passwords. */
void config_print(FILE *out, const struct config *config);

#endif
