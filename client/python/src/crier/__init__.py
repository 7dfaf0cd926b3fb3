"""The Python client of crier, a publish/subscribe broker for games.

Use `Client` in a script or a frame loop, and `AsyncClient` with asyncio.
"""

from ._asyncio import AsyncClient
from ._base import BaseClient
from ._errors import (
    BusyError,
    ClosedError,
    ConflictError,
    ConnectError,
    DeniedError,
    Error,
    ExpiredError,
    FailedError,
    FullError,
    InDoubtError,
    InvalidError,
    KickedError,
    NoWorkerError,
    OldBrokerError,
    ProtocolError,
    ReplacedError,
    TimedOutError,
    TlsError,
    TooLargeError,
    TopicError,
    UnavailableError,
    WorkerLostError,
)
from ._handles import Call, Messages, Request, Subscription, Watch
from ._native import ffi as _ffi
from ._native import lib as _lib
from ._plain import Client
from ._values import Message, Status, Undecodable, Will, check_level

__version__: str = _ffi.string(_lib.crier_version()).decode()

__all__ = [
    "AsyncClient",
    "BaseClient",
    "BusyError",
    "Call",
    "Client",
    "ClosedError",
    "ConflictError",
    "ConnectError",
    "DeniedError",
    "Error",
    "ExpiredError",
    "FailedError",
    "FullError",
    "InDoubtError",
    "InvalidError",
    "KickedError",
    "Message",
    "Messages",
    "NoWorkerError",
    "OldBrokerError",
    "ProtocolError",
    "ReplacedError",
    "Request",
    "Status",
    "Subscription",
    "TimedOutError",
    "TlsError",
    "TooLargeError",
    "TopicError",
    "UnavailableError",
    "Undecodable",
    "Watch",
    "Will",
    "WorkerLostError",
    "check_level",
]
