/*
 * tls_context.c - builds TLS contexts from the files that the operator names.
 *
 * Each connection holds a reference to its context, so a reload can simply create a new one.
 */
#include "broker/daemon/tls_context.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <string.h>
#include <time.h>

/* OpenSSL's default callback would block the broker to prompt at the terminal. */
static int refuse_pass_phrase(char *buffer, int size, int writing, void *asked)
{
    (void)buffer, (void)size, (void)writing;
    *(bool *)asked = true;
    return -1;
}

/* The first error in OpenSSL's queue is the cause. Later ones come from its callers. */
static const char *describe_openssl_error(const char *fallback)
{
    unsigned long error = ERR_peek_error();
    if (ERR_SYSTEM_ERROR(error))
        return strerror(ERR_GET_REASON(error));
    const char *reason = ERR_reason_error_string(error);
    return ERR_GET_LIB(error) == ERR_LIB_SSL && reason != NULL ? reason : fallback;
}

static bool set_policy(SSL_CTX *context, struct problem *problem)
{
    /* TLS resumption is off: games rarely reconnect, and a session cache would need a limit. */
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_options(context,
                        SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);

    /* The system's openssl.cnf may raise the minimum version, but may not lower it. */
    return SSL_CTX_get_min_proto_version(context) >= TLS1_2_VERSION ||
           SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) == 1 ||
           problem_set(problem, "this OpenSSL has no TLS 1.2");
}

/* The settings are named PREFIX-cert and PREFIX-key. */
static bool load_certificate_and_key(SSL_CTX *context, const char *prefix, const char *cert_path,
                                     const char *key_path, struct problem *problem)
{
    bool encrypted = false;
    SSL_CTX_set_default_passwd_cb(context, refuse_pass_phrase);
    SSL_CTX_set_default_passwd_cb_userdata(context, &encrypted);

    /* Load the key first, so that a mismatch is always caught by the check at the end. */
    if (SSL_CTX_use_PrivateKey_file(context, key_path, SSL_FILETYPE_PEM) != 1)
        return problem_set(
            problem, "%s-key %s: %s", prefix, key_path,
            encrypted ? "the key has a pass phrase, which openssl pkey can remove"
                      : describe_openssl_error("the file holds no private key in PEM form"));
    if (SSL_CTX_use_certificate_chain_file(context, cert_path) != 1)
        return problem_set(
            problem, "%s-cert %s: %s", prefix, cert_path,
            describe_openssl_error("the file holds no certificate in PEM form, or a damaged one"));
    SSL_CTX_set_default_passwd_cb_userdata(context, NULL);
    return SSL_CTX_check_private_key(context) == 1 ||
           problem_set(problem, "%s-key %s is not the key of the first certificate in %s", prefix,
                       key_path, cert_path);
}

/* A file may hold an intermediate authority, or just the server's own certificate. */
static bool load_authorities(SSL_CTX *context, const char *ca_path, struct problem *problem)
{
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    if (ca_path[0] == '\0')
        return SSL_CTX_set_default_verify_paths(context) == 1 ||
               problem_set(problem, "cannot read the system's certificates");
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
    return SSL_CTX_load_verify_file(context, ca_path) == 1 ||
           problem_set(problem, "backplane-ca %s: %s", ca_path,
                       describe_openssl_error("the file holds no certificate in PEM form"));
}

static bool begin_context(SSL_CTX **out, const SSL_METHOD *method, struct problem *problem)
{
    ERR_clear_error();
    *out = SSL_CTX_new(method);
    if (*out == NULL)
        return problem_set(problem, "cannot set up TLS: %s",
                           describe_openssl_error("out of memory"));
    return set_policy(*out, problem);
}

static SSL_CTX *finish_context(SSL_CTX *context, bool is_good)
{
    if (!is_good)
        SSL_CTX_free(context);
    ERR_clear_error(); /* A connection would mistake leftover errors for its own. */
    return is_good ? context : NULL;
}

SSL_CTX *tls_context_new(const char *cert_path, const char *key_path, struct problem *problem)
{
    SSL_CTX *context;
    bool is_good = begin_context(&context, TLS_server_method(), problem) &&
                   load_certificate_and_key(context, "tls", cert_path, key_path, problem);
    return finish_context(context, is_good);
}

SSL_CTX *tls_context_new_for_backplane(const char *ca_path, const char *cert_path,
                                       const char *key_path, struct problem *problem)
{
    SSL_CTX *context;
    bool is_good = begin_context(&context, TLS_client_method(), problem) &&
                   load_authorities(context, ca_path, problem) &&
                   (cert_path[0] == '\0' ||
                    load_certificate_and_key(context, "backplane", cert_path, key_path, problem));
    return finish_context(context, is_good);
}

/* `position` counts the certificates of the file from 1. */
static void warn_about_dates(const X509 *certificate, int position, const char *cert_path,
                             struct logger *logger)
{
    bool has_expired = X509_cmp_current_time(X509_get0_notAfter(certificate)) < 0;
    if (!has_expired && X509_cmp_current_time(X509_get0_notBefore(certificate)) <= 0)
        return;

    char subject[256] = "", date[32] = "";
    X509_NAME_oneline(X509_get_subject_name(certificate), subject, sizeof(subject));
    struct tm utc;
    if (ASN1_TIME_to_tm(has_expired ? X509_get0_notAfter(certificate)
                                    : X509_get0_notBefore(certificate),
                        &utc) == 1)
        strftime(date, sizeof(date), "%FT%TZ", &utc);
    log_line(logger, LOG_LEVEL_WARNING,
             "tls-cert %s %s: its %s certificate (number %d, %s) is valid %s %s, so clients may "
             "refuse the connection",
             cert_path, has_expired ? "has expired" : "is not valid yet",
             position == 1 ? "server" : "chain", position, subject, has_expired ? "until" : "from",
             date);
}

void tls_context_warn(SSL_CTX *context, const char *cert_path, struct logger *logger)
{
    warn_about_dates(SSL_CTX_get0_certificate(context), 1, cert_path, logger);
    STACK_OF(X509) *chain = NULL;
    SSL_CTX_get0_chain_certs(context, &chain);
    for (int i = 0; i < sk_X509_num(chain); i++)
        warn_about_dates(sk_X509_value(chain, i), i + 2, cert_path, logger);
}
