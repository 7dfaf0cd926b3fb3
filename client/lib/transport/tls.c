/*
 * tls.c - the client's side of TLS, through OpenSSL.
 *
 * OpenSSL's own socket BIO raises SIGPIPE, so it reads and writes through ours. Its error queue
 * belongs to the thread, which the program may share, so we clear it before and after a failure.
 */
#include "client/lib/transport/tls.h"

#include "client/lib/platform/system.h"

#include <assert.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdlib.h>

enum {
    READS_PER_RECORD = 2 /* Without read-ahead, OpenSSL reads a record's header, then its body. */
};

struct crier_tls {
    SSL_CTX *context;
    BIO_METHOD *socket_method;

    /* The rest belongs to one connection. */
    SSL *connection;
    struct crier_socket *socket;
    bool socket_failed;
    size_t retry_size; /* A write of this size must be repeated, unless this is 0. */
    unsigned reads;    /* This counts the reads in the current slice of the handshake. */
    bool is_paused;    /* We ended that slice, although the socket may have more. */
};

/* ---- The BIO ---- */

static int finish_transfer(BIO *bio, int result, int direction)
{
    struct crier_tls *tls = BIO_get_data(bio);
    BIO_clear_retry_flags(bio);
    if (result == 0)
        BIO_set_flags(bio, direction | BIO_FLAGS_SHOULD_RETRY);
    tls->socket_failed |= result < 0;
    return result > 0 ? result : -1;
}

static int read_socket(BIO *bio, char *out, int capacity)
{
    struct crier_tls *tls = BIO_get_data(bio);
    bool reads_ahead = SSL_get_read_ahead(tls->connection);
    tls->is_paused = !reads_ahead && tls->reads++ >= READS_PER_RECORD;
    int result = tls->is_paused ? 0 : crier_socket_read(tls->socket, out, (size_t)capacity);
    return finish_transfer(bio, result, BIO_FLAGS_READ);
}

static int write_socket(BIO *bio, const char *data, int size)
{
    const struct crier_tls *tls = BIO_get_data(bio);
    struct span bytes = {(const uint8_t *)data, (size_t)size};
    return finish_transfer(bio, crier_socket_write(tls->socket, &bytes, 1), BIO_FLAGS_WRITE);
}

static long control_socket(BIO *bio, int command, long number, void *pointer)
{
    (void)bio, (void)number, (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

/* ---- Setting up ---- */

/* Decoding the chain and verifying it are both slow, so each gets a slice of its own. */
static int verify_chain_in_next_slice(X509_STORE_CTX *store, void *context)
{
    struct crier_tls *tls = context;
    if (tls->reads == 0)
        return X509_verify_cert(store) > 0;
    tls->is_paused = true;
    return SSL_set_retry_verify(tls->connection) > 0;
}

/* OpenSSL loads each algorithm at its first use. We make a ClientHello now, so no poll pays. */
static void load_algorithms(SSL_CTX *context)
{
    SSL *connection = SSL_new(context);
    if (connection == NULL)
        return;
    SSL_set_bio(connection, BIO_new(BIO_s_null()), BIO_new(BIO_s_null()));
    SSL_connect(connection);
    SSL_free(connection);
}

#ifdef _WIN32
static void add_root(struct span certificate, void *store)
{
    X509 *root = d2i_X509(NULL, &certificate.data, (long)certificate.size);
    if (root != NULL)
        X509_STORE_add_cert(store, root);
    X509_free(root);
}
#endif

/* On Windows, OpenSSL's default folder is wherever its builder put it, and anybody may own it. */
static int load_system_roots(SSL_CTX *context)
{
#ifdef _WIN32
    crier_system_list_roots(add_root, SSL_CTX_get_cert_store(context));
    return 1;
#else
    return SSL_CTX_set_default_verify_paths(context);
#endif
}

static int configure(struct crier_tls *tls, const char *ca_file)
{
    BIO_meth_set_read(tls->socket_method, read_socket);
    BIO_meth_set_write(tls->socket_method, write_socket);
    BIO_meth_set_ctrl(tls->socket_method, control_socket);

    SSL_CTX *context = tls->context;
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_cert_verify_callback(context, verify_chain_in_next_slice, tls);
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);

    /* A CA file may hold an intermediate or the broker's own certificate, without their root. */
    if (ca_file != NULL)
        X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
    int loaded =
        ca_file != NULL ? SSL_CTX_load_verify_file(context, ca_file) : load_system_roots(context);
    if (loaded != 1)
        return CRIER_ETLS;
    load_algorithms(context);
    return 0;
}

int crier_tls_new(struct crier_tls **out, const char *ca_file)
{
    struct crier_tls *tls = calloc(1, sizeof(*tls));
    if (tls == NULL)
        return CRIER_ENOMEM;
    tls->context = SSL_CTX_new(TLS_client_method());
    tls->socket_method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "crier");
    bool has_both = tls->context != NULL && tls->socket_method != NULL;
    int rc = has_both ? configure(tls, ca_file) : CRIER_ENOMEM;
    ERR_clear_error();
    if (rc < 0) {
        crier_tls_free(tls);
        return rc;
    }
    *out = tls;
    return 0;
}

void crier_tls_free(struct crier_tls *tls)
{
    if (tls == NULL)
        return;
    crier_tls_stop(tls);
    SSL_CTX_free(tls->context);
    BIO_meth_free(tls->socket_method);
    free(tls);
}

const char *crier_tls_check_ca_file(const char *path)
{
    const char *problem = crier_file_problem(path);
    if (problem != NULL)
        return problem;
    X509_STORE *store = X509_STORE_new();
    bool loaded = store != NULL && X509_STORE_load_file(store, path) == 1;
    X509_STORE_free(store);
    ERR_clear_error();
    return loaded ? NULL : "it is not a file of certificates in PEM";
}

bool crier_tls_start(struct crier_tls *tls, struct crier_socket *socket, const char *host,
                     bool host_is_name)
{
    *tls = (struct crier_tls){tls->context, tls->socket_method, SSL_new(tls->context),
                              .socket = socket};
    BIO *bio = tls->connection != NULL ? BIO_new(tls->socket_method) : NULL;
    if (bio == NULL)
        return false;
    BIO_set_data(bio, tls);
    BIO_set_init(bio, 1);
    SSL_set_bio(tls->connection, bio, bio);
    return SSL_set1_host(tls->connection, host) == 1 &&
           (!host_is_name || SSL_set_tlsext_host_name(tls->connection, host) == 1);
}

/* We send no close_notify: frames have lengths, and BYE is what ends a session. */
void crier_tls_stop(struct crier_tls *tls)
{
    SSL_free(tls->connection);
    tls->connection = NULL;
}

/* ---- Failures ---- */

static const char *certificate_problem(long verdict)
{
    switch (verdict) {
    case X509_V_ERR_CERT_HAS_EXPIRED:
        return "has expired";
    case X509_V_ERR_CERT_NOT_YET_VALID:
        return "is not valid yet; check this machine's clock";
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
        return "was issued for another name";
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE:
        return "is from an unknown authority; name a CA file that vouches for it";
    default:
        return NULL;
    }
}

static int explain_failure(const struct crier_tls *tls, struct crier_fault *fault)
{
    long verdict = SSL_get_verify_result(tls->connection);
    unsigned long error = ERR_peek_error();
    ERR_clear_error();
    if (certificate_problem(verdict) != NULL)
        return crier_fault_set(fault, CRIER_ETLS, "the broker's certificate %s",
                               certificate_problem(verdict));
    if (verdict != X509_V_OK)
        return crier_fault_set(fault, CRIER_ETLS, "the broker's certificate is refused: %s",
                               X509_verify_cert_error_string(verdict));
    if (ERR_GET_REASON(error) == SSL_R_WRONG_VERSION_NUMBER)
        return crier_fault_set(fault, CRIER_ETLS,
                               "this port does not speak TLS; try the address without tls://");
    if (tls->socket_failed)
        return crier_fault_set(fault, CRIER_ECONNECT, "%s", tls->socket->problem);
    if (error == 0)
        return crier_fault_set(fault, CRIER_ECONNECT, CRIER_END_OF_STREAM);
    const char *reason = ERR_reason_error_string(error);
    return crier_fault_set(fault, CRIER_ETLS, "TLS failed: %s",
                           reason != NULL ? reason : "no reason given");
}

/* After an OpenSSL call that did not succeed, returns 0 if it can be retried, or else a code. */
static int check_retry(const struct crier_tls *tls, int result, struct crier_fault *fault)
{
    int kind = SSL_get_error(tls->connection, result);
    bool can_retry = kind == SSL_ERROR_WANT_READ || kind == SSL_ERROR_WANT_WRITE ||
                     kind == SSL_ERROR_WANT_RETRY_VERIFY;
    return can_retry ? 0 : explain_failure(tls, fault);
}

/* ---- The connection ---- */

/* A slice handles one record of the server's. */
enum crier_handshake crier_tls_continue_handshake(struct crier_tls *tls, struct crier_fault *fault)
{
    tls->reads = 0;
    tls->is_paused = false;
    ERR_clear_error();
    int result = SSL_connect(tls->connection);
    if (result == 1) {
        SSL_set_read_ahead(tls->connection, 1);
        return CRIER_HANDSHAKE_DONE;
    }
    if (check_retry(tls, result, fault) < 0)
        return CRIER_HANDSHAKE_FAILED;
    if (tls->is_paused)
        return CRIER_HANDSHAKE_PAUSED;
    return SSL_want_write(tls->connection) ? CRIER_HANDSHAKE_WANTS_OUTPUT
                                           : CRIER_HANDSHAKE_WANTS_INPUT;
}

int crier_tls_read(struct crier_tls *tls, void *out, size_t capacity, struct crier_fault *fault)
{
    size_t size;
    ERR_clear_error();
    int result = SSL_read_ex(tls->connection, out, capacity, &size);
    return result == 1 ? (int)size : check_retry(tls, result, fault);
}

int crier_tls_write(struct crier_tls *tls, struct span bytes, struct crier_fault *fault)
{
    /* OpenSSL wants a retry to have the same bytes, but the caller may have appended more. */
    assert(bytes.size >= tls->retry_size);
    size_t offered = tls->retry_size > 0 ? tls->retry_size : bytes.size, size;
    ERR_clear_error();
    int result = SSL_write_ex(tls->connection, bytes.data, offered, &size);
    tls->retry_size = result == 1 ? 0 : offered;
    return result == 1 ? (int)size : check_retry(tls, result, fault);
}
