/*
 * tls_context.c - a certificate and key, made ready to serve.
 *
 * A connection keeps its context alive, so a new certificate is just a new context.
 */
#include "broker/daemon/tls_context.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <string.h>

/* OpenSSL's default would stop the broker to ask at the terminal. */
static int refuse_pass_phrase(char *buffer, int size, int writing, void *asked)
{
    (void)buffer, (void)size, (void)writing;
    *(bool *)asked = true;
    return -1;
}

/* The first error in OpenSSL's queue is the cause; the rest say who passed it on. */
static const char *cause(const char *if_unparsed)
{
    unsigned long error = ERR_peek_error();
    if (ERR_SYSTEM_ERROR(error))
        return strerror(ERR_GET_REASON(error));
    const char *reason = ERR_reason_error_string(error);
    return ERR_GET_LIB(error) == ERR_LIB_SSL && reason != NULL ? reason : if_unparsed;
}

static bool set_policy(SSL_CTX *context, struct problem *problem)
{
    /* No resumption: a game connects once a session, and a cache of sessions would need a bound. */
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_options(context,
                        SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);

    /* The system's openssl.cnf may ask for more, but not for less. */
    return SSL_CTX_get_min_proto_version(context) >= TLS1_2_VERSION ||
           SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) == 1 ||
           problem_set(problem, "this OpenSSL has no TLS 1.2");
}

static bool load_pair(SSL_CTX *context, const char *cert_path, const char *key_path,
                      struct problem *problem)
{
    bool encrypted = false;
    SSL_CTX_set_default_passwd_cb(context, refuse_pass_phrase);
    SSL_CTX_set_default_passwd_cb_userdata(context, &encrypted);

    /* The key goes first, so that one of another certificate is found out in one way, below. */
    if (SSL_CTX_use_PrivateKey_file(context, key_path, SSL_FILETYPE_PEM) != 1)
        return problem_set(problem, "tls-key %s: %s", key_path,
                           encrypted ? "it has a pass phrase, which openssl pkey can remove"
                                     : cause("it holds no private key in PEM form"));
    if (SSL_CTX_use_certificate_chain_file(context, cert_path) != 1)
        return problem_set(problem, "tls-cert %s: %s", cert_path,
                           cause("it holds no certificate in PEM form, or a damaged one"));
    SSL_CTX_set_default_passwd_cb_userdata(context, NULL);
    return SSL_CTX_check_private_key(context) == 1 ||
           problem_set(problem, "tls-key %s is not the key of the first certificate in %s",
                       key_path, cert_path);
}

SSL_CTX *tls_context_new(const char *cert_path, const char *key_path, struct problem *problem)
{
    ERR_clear_error();
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    if (context == NULL) {
        problem_set(problem, "cannot set up TLS: %s", cause("out of memory"));
    } else if (!set_policy(context, problem) || !load_pair(context, cert_path, key_path, problem)) {
        SSL_CTX_free(context);
        context = NULL;
    }
    ERR_clear_error(); /* Or a connection would take what is left for an error of its own. */
    return context;
}

void tls_context_warn(const SSL_CTX *context, const char *cert_path, struct logger *logger)
{
    const X509 *certificate = SSL_CTX_get0_certificate(context);
    if (X509_cmp_current_time(X509_get0_notAfter(certificate)) < 0)
        log_line(logger, LOG_LEVEL_WARNING, "tls-cert %s has expired: clients will refuse it",
                 cert_path);
    else if (X509_cmp_current_time(X509_get0_notBefore(certificate)) > 0)
        log_line(logger, LOG_LEVEL_WARNING, "tls-cert %s is not valid yet: clients will refuse it",
                 cert_path);
}
