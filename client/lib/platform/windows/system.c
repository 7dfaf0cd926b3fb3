/*
 * system.c - time, a seed, files and trusted roots on Windows, where no process forks.
 */
#include "client/lib/platform/system.h"

#include <windows.h>

#include <bcrypt.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <wincrypt.h>

#define SECONDS_FROM_1601_TO_1970 11644473600.0

double crier_system_now(void)
{
    LARGE_INTEGER ticks, ticks_per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&ticks_per_second);
    return (double)ticks.QuadPart / (double)ticks_per_second.QuadPart;
}

double crier_system_now_coarse(void)
{
    return crier_system_now();
}

double crier_system_date(void)
{
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    uint64_t ticks = (uint64_t)now.dwHighDateTime << 32 | now.dwLowDateTime;
    return (double)ticks * 1e-7 - SECONDS_FROM_1601_TO_1970;
}

uint64_t crier_system_seed(void)
{
    uint64_t seed = GetCurrentProcessId();
    BCryptGenRandom(NULL, (UCHAR *)&seed, sizeof(seed), BCRYPT_USE_SYSTEM_PREFERRED_RNG);
    return seed;
}

int *crier_owner_new(void)
{
    return calloc(1, sizeof(int));
}

void crier_owner_free(int *owner)
{
    free(owner);
}

/* OpenSSL takes a path as UTF-8, or in the program's code page if that fails. So do we. */
const char *crier_file_problem(const char *path)
{
    WCHAR wide[4 * MAX_PATH];
    FILE *file = NULL;
    if (MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, ARRAYSIZE(wide)) > 0)
        file = _wfopen(wide, L"rb");
    if (file == NULL && (file = fopen(path, "rb")) == NULL)
        return strerror(errno);
    fclose(file);
    return NULL;
}

/* The store also has roots that may only sign code or mail, and roots that are turned off. */
static bool may_vouch_for_servers(const CERT_CONTEXT *root)
{
    union {
        CERT_ENHKEY_USAGE list;
        char space[4096];
    } uses;
    if (!CertGetEnhancedKeyUsage(root, 0, &uses.list, &(DWORD){sizeof(uses)}))
        return GetLastError() == (DWORD)CRYPT_E_NOT_FOUND;
    if (uses.list.cUsageIdentifier == 0)
        return GetLastError() == (DWORD)CRYPT_E_NOT_FOUND; /* The root has no restriction. */
    for (DWORD i = 0; i < uses.list.cUsageIdentifier; i++)
        if (strcmp(uses.list.rgpszUsageIdentifier[i], szOID_PKIX_KP_SERVER_AUTH) == 0)
            return true;
    return false;
}

void crier_system_list_roots(void (*add)(struct span certificate, void *context), void *context)
{
    HCERTSTORE store = CertOpenSystemStoreW(0, L"ROOT");
    if (store == NULL)
        return;
    for (const CERT_CONTEXT *root = NULL; (root = CertEnumCertificatesInStore(store, root));)
        if (may_vouch_for_servers(root))
            add((struct span){root->pbCertEncoded, root->cbCertEncoded}, context);
    CertCloseStore(store, 0);
}
