/*
 * fault.c - faults, and the fixed sentence for each result code.
 */
#include "client/lib/transport/fault.h"

#include <stdarg.h>
#include <stdio.h>

int crier_fault_set(struct crier_fault *out, int error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(out->text, sizeof(out->text), format, args);
    va_end(args);
    out->error = error;
    out->cause = 0;
    return error;
}

int crier_fault_set_no_memory(struct crier_fault *out)
{
    return crier_fault_set(out, CRIER_ENOMEM, "%s", crier_strerror(CRIER_ENOMEM));
}

const char *crier_strerror(int result)
{
    switch ((enum crier_result)result) {
    case CRIER_OK:
        return "success";
    case CRIER_LOCAL_ONLY:
        return "delivered locally, not sent";
    case CRIER_MORE:
        return "more pages follow";
    case CRIER_TRUNCATED:
        return "the text was cut to fit";
    case CRIER_UNCHANGED:
        return "the update stored nothing";
    case CRIER_ENOMEM:
        return "out of memory";
    case CRIER_EINVAL:
        return "an argument or option is not valid";
    case CRIER_EADDRESS:
        return "an address is not HOST:PORT, [V6]:PORT, unix:PATH or tls://HOST:PORT";
    case CRIER_ETOPIC:
        return "the topic or pattern is not valid";
    case CRIER_ENAME:
        return "a name or key is over 128 bytes, or is not plain UTF-8 text";
    case CRIER_EFULL:
        return "a queue or table is full";
    case CRIER_ETOOLARGE:
        return "the message or replay is too large, or nests too deep";
    case CRIER_ETYPE:
        return "the arg has another type";
    case CRIER_ERANGE:
        return "there is no such arg, or its value does not fit";
    case CRIER_ENOTFOUND:
        return "nothing is cached there";
    case CRIER_ETIMEDOUT:
        return "timed out";
    case CRIER_EDENIED:
        return "the broker denied access";
    case CRIER_EUNAVAILABLE:
        return "the broker's disk or back plane failed";
    case CRIER_EREPLACED:
        return "a newer session has this client's key";
    case CRIER_EINDOUBT:
        return "the session ended, and the request may or may not have been carried out";
    case CRIER_ECONNECT:
        return "no connection to a broker";
    case CRIER_ETLS:
        return CRIER_HAS_TLS ? "the TLS handshake failed, or the CA file cannot be read"
                             : "this libcrier was built without TLS";
    case CRIER_EPROTOCOL:
        return "the peer does not speak crier's protocol";
    case CRIER_EREFUSED:
        return "the broker refused the request";
    case CRIER_EBUSY:
        return "a callback may not poll or wait";
    case CRIER_ECLOSED:
        return "the client was closed";
    case CRIER_ESYSTEM:
        return "the system has no descriptor to spare";
    case CRIER_EOLDBROKER:
        return "the broker is too old for this request";
    case CRIER_ECONFLICT:
        return "the entry does not have the expected version";
    case CRIER_EFAILED:
        return "the worker failed the call";
    case CRIER_ENOWORKER:
        return "nobody serves this topic";
    case CRIER_EWORKERLOST:
        return "the worker went away before it answered";
    case CRIER_EANSWERED:
        return "the call has been answered already";
    case CRIER_ELATE:
        return "the answer is too late: the call timed out, or its session ended";
    case CRIER_EEXPIRED:
        return "the token has expired";
    case CRIER_EKICKED:
        return "the user was kicked or is banned";
    case CRIER_EPENDING:
        return "the program must take its events first";
    case CRIER_ESLOWLOOKUP:
        return "no name server has answered yet";
    case CRIER_ENOTLINKED:
        return "this program has no broker for memory: (link crier::memory with CMake, or "
               "crier-memory with pkg-config)";
    }
    return "unknown result";
}
