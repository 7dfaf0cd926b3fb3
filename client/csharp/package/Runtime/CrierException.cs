#nullable enable
using System;

namespace Crier
{
    /// <summary>The cause of a <see cref="CrierException"/>. Later versions may add more.</summary>
    public enum ErrorCode
    {
        /// <summary>
        /// The broker refused the request, for a reason that has no code of its own here.
        /// </summary>
        Refused,

        /// <summary>
        /// No broker was reached, it stopped or was silent, or the connection was lost.
        /// </summary>
        Connect,

        /// <summary>The TLS handshake failed, or only one end speaks TLS.</summary>
        Tls,

        /// <summary>The peer sent something that is not the protocol.</summary>
        Protocol,

        /// <summary>A topic or pattern is not valid.</summary>
        BadTopic,

        /// <summary>A queue or table, here or in the broker, is at its limit.</summary>
        Full,

        /// <summary>A message is too long, or nests too deep.</summary>
        TooLarge,

        /// <summary>The token is not accepted, or the user may not use this topic.</summary>
        Denied,

        /// <summary>The token has expired.</summary>
        Expired,

        /// <summary>The user was kicked or is banned. The client never connects again.</summary>
        Kicked,

        /// <summary>
        /// A newer session has this client's key. The client never connects again.
        /// </summary>
        Replaced,

        /// <summary>
        /// The broker's disk or back plane failed. The request may have taken effect.
        /// </summary>
        Unavailable,

        /// <summary>
        /// The session ended, and the request may or may not have been carried out.
        /// </summary>
        InDoubt,

        /// <summary>The broker is too old for this request.</summary>
        OldBroker,

        /// <summary>The entry does not have the expected version.</summary>
        Conflict,

        /// <summary>
        /// The worker failed the call. The exception's message is the worker's text.
        /// </summary>
        Failed,

        /// <summary>Nobody serves the call's topic.</summary>
        NoWorker,

        /// <summary>
        /// The worker's session ended before it answered. The work may have been done.
        /// </summary>
        WorkerLost,

        /// <summary>The time ran out. The work of a call may have been done.</summary>
        Timeout,

        /// <summary>The client was closed.</summary>
        Closed,
    }

    /// <summary>
    /// A failure of the connection or of a request. Its message is one printable line.
    /// </summary>
    public sealed class CrierException : Exception
    {
        /// <summary>Makes an exception, as an <see cref="ITransport"/> may need to.</summary>
        public CrierException(
            ErrorCode code, string message, string? topic = null, Exception? innerException = null)
            : base(message, innerException)
        {
            Code = code;
            Topic = topic;
        }

        /// <summary>The cause.</summary>
        public ErrorCode Code { get; }

        /// <summary>The topic or pattern concerned, if it is known.</summary>
        public string? Topic { get; }

        /// <summary>
        /// Throwing writes to an exception, so each task and each caller gets its own.
        /// </summary>
        internal CrierException For(string? topic) =>
            new CrierException(Code, Message, topic, InnerException);
    }
}
