#nullable enable
using System;
using Crier.Wire;

namespace Crier.Transports
{
    /// <summary>Turns the exceptions of sockets, TLS and WebSocket into the client's own.</summary>
    internal static class TransportError
    {
        public static CrierException HungUp() =>
            new CrierException(ErrorCode.Connect, "the peer closed the connection");

        /// <summary>
        /// The innermost exception names the cause, where the outer ones only name a layer.
        /// </summary>
        public static CrierException Explain(
            Exception error, ErrorCode code, string context = "") =>
            error as CrierException
            ?? new CrierException(
                code,
                Text.MakePrintable(context + error.GetBaseException().Message, Text.MaxReason),
                null,
                error);
    }
}
