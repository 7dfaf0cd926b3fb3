"""The exceptions, one for each cause."""

from ._native import ffi, lib


class Error(Exception):
    """The base of crier's exceptions. `code` names the cause, and the text explains it."""

    code = "error"


class InvalidError(Error, ValueError):
    """An address, a name or an option is not valid."""

    code = "invalid"


class TopicError(InvalidError):
    """A topic or pattern breaks the rules."""

    code = "bad_topic"


class TooLargeError(InvalidError):
    """A message is too long, or nests too deeply."""

    code = "too_large"


class FullError(Error):
    """A queue here, or a table of the broker, is at its limit."""

    code = "full"


class TimedOutError(Error, TimeoutError):
    """The time ran out. A call may still have been carried out."""

    code = "timeout"


class ConnectError(Error, ConnectionError):
    """No broker was reached, or the connection was lost."""

    code = "connect"


class TlsError(ConnectError):
    """The TLS handshake failed, or the CA file cannot be read."""

    code = "tls"


class ProtocolError(ConnectError):
    """The peer sent something that is not crier's protocol."""

    code = "protocol"


class DeniedError(Error):
    """The broker refuses the token, or this user may not use the topic."""

    code = "denied"


class ExpiredError(DeniedError):
    """The token has expired. The client waits for `set_token`."""

    code = "expired"


class ReplacedError(Error):
    """A newer session has this client's key, so this client never connects again."""

    code = "replaced"


class KickedError(Error):
    """The user was kicked or is banned, so this client never connects again."""

    code = "kicked"


class InDoubtError(Error):
    """The session ended, and the request may or may not have been carried out."""

    code = "in_doubt"


class UnavailableError(Error):
    """The broker's disk or back plane failed."""

    code = "unavailable"


class OldBrokerError(Error):
    """The broker is too old for this request."""

    code = "old_broker"


class ConflictError(Error):
    """The entry does not have the expected version."""

    code = "conflict"


class FailedError(Error):
    """The worker failed the call. A service raises this to give its caller a reason."""

    code = "failed"


class NoWorkerError(Error):
    """Nobody serves the topic."""

    code = "no_worker"


class WorkerLostError(Error):
    """The worker's session ended before it answered."""

    code = "worker_lost"


class ClosedError(Error):
    """The client is closed."""

    code = "closed"


class BusyError(Error, RuntimeError):
    """A handler tried to wait, or another thread tried to use the client."""

    code = "busy"


_CLASSES: dict[int, type[Error]] = {
    lib.CRIER_EINVAL: InvalidError,
    lib.CRIER_EADDRESS: InvalidError,
    lib.CRIER_ENAME: InvalidError,
    lib.CRIER_EANSWERED: InvalidError,
    lib.CRIER_ETOPIC: TopicError,
    lib.CRIER_ETOOLARGE: TooLargeError,
    lib.CRIER_EFULL: FullError,
    lib.CRIER_ETIMEDOUT: TimedOutError,
    lib.CRIER_ECONNECT: ConnectError,
    lib.CRIER_ETLS: TlsError,
    lib.CRIER_EPROTOCOL: ProtocolError,
    lib.CRIER_EDENIED: DeniedError,
    lib.CRIER_EEXPIRED: ExpiredError,
    lib.CRIER_EREPLACED: ReplacedError,
    lib.CRIER_EKICKED: KickedError,
    lib.CRIER_EINDOUBT: InDoubtError,
    lib.CRIER_EUNAVAILABLE: UnavailableError,
    lib.CRIER_EOLDBROKER: OldBrokerError,
    lib.CRIER_ECONFLICT: ConflictError,
    lib.CRIER_EFAILED: FailedError,
    lib.CRIER_ENOWORKER: NoWorkerError,
    lib.CRIER_EWORKERLOST: WorkerLostError,
    lib.CRIER_ECLOSED: ClosedError,
    lib.CRIER_EBUSY: BusyError,
}


def make_error(result: int, text: str = "") -> Error:
    """Return the exception for a negative result of libcrier's."""
    return _CLASSES.get(result, Error)(text or ffi.string(lib.crier_strerror(result)).decode())


def check(result: int) -> int:
    if result < 0:
        raise make_error(result)
    return result
