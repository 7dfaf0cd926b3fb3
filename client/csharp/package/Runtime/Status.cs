#nullable enable

namespace Crier
{
    /// <summary>What a <see cref="Status"/> reports. Ignore a kind that you do not know.</summary>
    public enum StatusKind
    {
        /// <summary>A new session began.</summary>
        Connected,

        /// <summary>
        /// The broker has been silent for half the timeout, or is not reading for now.
        /// </summary>
        Stalled,

        /// <summary>
        /// The connection was lost, or every server has been tried in vain. The client queues what
        /// is sent and keeps trying, unless it was replaced or kicked.
        /// </summary>
        Disconnected,

        /// <summary>
        /// After a stall or a lost connection, the session goes on with nothing missing.
        /// </summary>
        Resumed,

        /// <summary>
        /// <see cref="Status.Count"/> messages for this client are missing, or with -1 an unknown
        /// number. This follows the <see cref="Connected"/> of every session but the first.
        /// </summary>
        Gap,

        /// <summary>
        /// A session ended with <see cref="Status.Count"/> requests written and not confirmed. They
        /// are not sent again.
        /// </summary>
        InDoubt,

        /// <summary>
        /// A request that has no task was refused, the broker revoked a right, or
        /// <see cref="Status.Count"/> messages were never sent.
        /// </summary>
        Error,

        /// <summary>
        /// The token expires in <see cref="Status.Count"/> seconds. Get another, and call
        /// <see cref="CrierClient.SetToken"/>.
        /// </summary>
        TokenExpiring,
    }

    /// <summary>Something that happened to the connection or the session.</summary>
    public sealed class Status
    {
        internal Status(
            StatusKind kind, string text, CrierException? error, long count, string server)
        {
            Kind = kind;
            Text = text;
            Error = error;
            Count = count;
            Server = server;
        }

        /// <summary>What happened.</summary>
        public StatusKind Kind { get; }

        /// <summary>One printable line that says what happened, for a log or a player.</summary>
        public string Text { get; }

        /// <summary>
        /// The cause, with its code and topic, of Disconnected, InDoubt or Error. Otherwise null.
        /// </summary>
        public CrierException? Error { get; }

        /// <summary>A number whose meaning <see cref="Kind"/> gives.</summary>
        public long Count { get; }

        /// <summary>The address of the server concerned.</summary>
        public string Server { get; }

        /// <summary>Returns <see cref="Text"/>.</summary>
        public override string ToString() => Text;
    }
}
