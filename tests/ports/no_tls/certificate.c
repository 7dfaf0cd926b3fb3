/*
 * certificate.c - without OpenSSL, a test that asks for a certificate fails and says why.
 */
#include "tests/support/certificate.h"

#include "tests/support/runner.h"

struct certificate *certificate_authority(void)
{
    fail_at(__FILE__, __LINE__, "this test needs TLS, so tests/ports/excluded must list it");
}

struct certificate *certificate_issue(const struct certificate *authority,
                                      enum certificate_kind kind)
{
    (void)authority, (void)kind;
    return certificate_authority();
}
