/*
 * openssl.h - what the test helpers need of OpenSSL in order to compile on a system without it.
 *
 * No test that starts TLS is built there, so every one of these calls fails.
 */
#ifndef CRIER_TESTS_NO_TLS_OPENSSL_H
#define CRIER_TESTS_NO_TLS_OPENSSL_H

typedef void SSL, SSL_CTX, X509, EVP_PKEY;

#define SSL_CTX_new(...) NULL
#define SSL_CTX_load_verify_file(context, path) ((void)(context), 0)
#define SSL_CTX_set_verify(...)
#define SSL_CTX_free(...)
#define SSL_new(...) NULL
#define SSL_set_fd(...)
#define SSL_connect(...) (-1)
#define SSL_read(...) (-1)
#define SSL_write(...) (-1)
#define SSL_pending(...) 0
#define SSL_free(...)
#define X509_verify_cert_error_string(...) "there is no OpenSSL"

#endif
