/*
 * tls.c - the client's side of TLS, through OpenSSL.
 *
 * OpenSSL's own socket BIO raises SIGPIPE, so it reads and writes through ours. Its error queue
 * belongs to the thread, which the program may share: we clear it before and after a failure.
 */
#include "client/lib/tls.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

static int transferred(BIO *bio, ssize_t result, int direction)
{
    struct crier_tls *tls = BIO_get_data(bio);
    BIO_clear_retry_flags(bio);
    if (result == -EAGAIN)
        BIO_set_flags(bio, direction | BIO_FLAGS_SHOULD_RETRY);
    else if (result < 0)
        tls->socket_error = (int)-result;
    else if (result == 0)
        tls->ended = true;
    return result < 0 ? -1 : (int)result;
}

static int transport_read(BIO *bio, char *out, int capacity)
{
    const struct crier_tls *tls = BIO_get_data(bio);
    return transferred(bio, crier_socket_read(tls->socket, out, (size_t)capacity), BIO_FLAGS_READ);
}

static int transport_write(BIO *bio, const char *data, int size)
{
    const struct crier_tls *tls = BIO_get_data(bio);
    struct iovec bytes = {(void *)data, (size_t)size};
    return transferred(bio, crier_socket_write(tls->socket, &bytes, 1), BIO_FLAGS_WRITE);
}

static long transport_control(BIO *bio, int command, long number, void *pointer)
{
    (void)bio, (void)number, (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

int crier_tls_open(struct crier_tls *tls, const char *ca_file)
{
    tls->context = SSL_CTX_new(TLS_client_method());
    tls->transport = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "crier");
    if (tls->context == NULL || tls->transport == NULL)
        return CRIER_ENOMEM;
    BIO_meth_set_read(tls->transport, transport_read);
    BIO_meth_set_write(tls->transport, transport_write);
    BIO_meth_set_ctrl(tls->transport, transport_control);

    SSL_CTX_set_min_proto_version(tls->context, TLS1_2_VERSION);
    SSL_CTX_set_verify(tls->context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_options(tls->context, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_mode(tls->context,
                     SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    SSL_CTX_set_read_ahead(tls->context, 1);

    int loaded = ca_file != NULL ? SSL_CTX_load_verify_file(tls->context, ca_file)
                                 : SSL_CTX_set_default_verify_paths(tls->context);
    ERR_clear_error();
    return loaded == 1 ? 0 : CRIER_ETLS;
}

const char *crier_ca_file_problem(const char *path)
{
    if (path == NULL)
        return NULL;
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return strerror(errno);
    fclose(file);
    X509_STORE *store = X509_STORE_new();
    bool loaded = store != NULL && X509_STORE_load_file(store, path) == 1;
    X509_STORE_free(store);
    ERR_clear_error();
    return loaded ? NULL : "it is not a file of certificates in PEM";
}

void crier_tls_close(struct crier_tls *tls)
{
    crier_tls_stop(tls);
    SSL_CTX_free(tls->context);
    BIO_meth_free(tls->transport);
}

int crier_tls_start(struct crier_tls *tls, int socket, const char *host, bool host_is_name,
                    struct crier_fault *fault)
{
    tls->socket = socket;
    tls->socket_error = 0;
    tls->ended = false;
    tls->connection = SSL_new(tls->context);
    BIO *bio = tls->connection != NULL ? BIO_new(tls->transport) : NULL;
    if (bio == NULL)
        return crier_fault_no_memory(fault);
    BIO_set_data(bio, tls);
    BIO_set_init(bio, 1);
    SSL_set_bio(tls->connection, bio, bio);

    if (SSL_set1_host(tls->connection, host) != 1 ||
        (host_is_name && SSL_set_tlsext_host_name(tls->connection, host) != 1))
        return crier_fault_no_memory(fault);
    return 0;
}

/* With no close_notify: frames have lengths, and BYE is what ends a session. */
void crier_tls_stop(struct crier_tls *tls)
{
    SSL_free(tls->connection);
    tls->connection = NULL;
}

static const char *certificate_problem(long verdict)
{
    switch (verdict) {
    case X509_V_ERR_CERT_HAS_EXPIRED:
        return "has expired";
    case X509_V_ERR_CERT_NOT_YET_VALID:
        return "is not valid yet; check this machine's clock";
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
        return "is made out to another name";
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

static int explain(const struct crier_tls *tls, struct crier_fault *fault)
{
    long verdict = SSL_get_verify_result(tls->connection);
    unsigned long error = ERR_peek_error();
    if (certificate_problem(verdict) != NULL)
        return crier_fault_set(fault, CRIER_ETLS, "the broker's certificate %s",
                               certificate_problem(verdict));
    if (verdict != X509_V_OK)
        return crier_fault_set(fault, CRIER_ETLS, "the broker's certificate is refused: %s",
                               X509_verify_cert_error_string(verdict));
    if (ERR_GET_REASON(error) == SSL_R_WRONG_VERSION_NUMBER)
        return crier_fault_set(fault, CRIER_ETLS,
                               "this port does not speak TLS; try the address without tls://");
    if (tls->socket_error != 0)
        return crier_fault_from_errno(fault, tls->socket_error);
    if (tls->ended || error == 0)
        return crier_fault_set(fault, CRIER_ECONNECT, "the broker closed the connection");
    const char *reason = ERR_reason_error_string(error);
    return crier_fault_set(fault, CRIER_ETLS, "TLS failed: %s",
                           reason ? reason : "no reason given");
}

/* Turn the result of an OpenSSL call that did not succeed into 0, for "later", or a fault. */
static int not_done(const struct crier_tls *tls, int result, struct crier_fault *fault)
{
    int kind = SSL_get_error(tls->connection, result);
    if (kind == SSL_ERROR_WANT_READ || kind == SSL_ERROR_WANT_WRITE)
        return 0;
    int error = explain(tls, fault);
    ERR_clear_error();
    return error;
}

int crier_tls_handshake(struct crier_tls *tls, struct crier_fault *fault)
{
    ERR_clear_error();
    int result = SSL_connect(tls->connection);
    return result == 1 ? 1 : not_done(tls, result, fault);
}

bool crier_tls_wants_to_write(const struct crier_tls *tls)
{
    return SSL_want_write(tls->connection);
}

ssize_t crier_tls_read(struct crier_tls *tls, void *out, size_t capacity, struct crier_fault *fault)
{
    size_t size;
    ERR_clear_error();
    int result = SSL_read_ex(tls->connection, out, capacity, &size);
    return result == 1 ? (ssize_t)size : not_done(tls, result, fault);
}

ssize_t crier_tls_write(struct crier_tls *tls, struct iovec bytes, struct crier_fault *fault)
{
    size_t size;
    ERR_clear_error();
    int result = SSL_write_ex(tls->connection, bytes.iov_base, bytes.iov_len, &size);
    return result == 1 ? (ssize_t)size : not_done(tls, result, fault);
}
