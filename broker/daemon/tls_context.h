/*
 * tls_context.h - builds contexts for TLS 1.2 or later: the server's, and the client's for Redis.
 */
#ifndef CRIER_DAEMON_TLS_CONTEXT_H
#define CRIER_DAEMON_TLS_CONTEXT_H

#include "broker/base/log.h"
#include "broker/daemon/problem.h"

#include <openssl/types.h>

/* Returns a context for SSL_CTX_free(), or NULL with the problem set. It never prompts. */
SSL_CTX *tls_context_new(const char *cert_path, const char *key_path, struct problem *problem);

/*
 * The same, for connections to Redis, which always verify its certificate. With an empty `ca_path`
 * the system's authorities are trusted, and with an empty `cert_path` no certificate is presented.
 */
SSL_CTX *tls_context_new_for_backplane(const char *ca_path, const char *cert_path,
                                       const char *key_path, struct problem *problem);

/* Warn about each certificate of the chain that has expired or is not valid yet. */
void tls_context_warn(SSL_CTX *context, const char *cert_path, struct logger *logger);

#endif
