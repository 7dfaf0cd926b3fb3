#nullable enable
using Crier.Wire;

namespace Crier.Sessions
{
    /// <summary>
    /// Hears the one outcome of a request. It must leave the program's code to
    /// <see cref="Callbacks"/>.
    /// </summary>
    internal interface IReplyHandler
    {
        /// <summary>The result lasts only during this call.</summary>
        void OnReply(Request request, in Value result);

        void OnFailure(Request request, CrierException error);
    }

    /// <summary>
    /// A request that awaits its reply. Both the object and its id are used again afterwards.
    /// </summary>
    internal sealed class Request
    {
        public Request(int id) => Id = id;

        public int Id { get; }

        public RequestState State { get; set; }

        public Op Op { get; set; }

        public string? Topic { get; set; }

        /// <summary>The broker must have these features.</summary>
        public Features Needs { get; set; }

        /// <summary>Who hears the outcome. With null, nobody does.</summary>
        public IReplyHandler? Handler { get; set; }

        /// <summary>This is for the handler.</summary>
        public object? Context { get; set; }

        /// <summary>Requests are numbered in the order in which they were made.</summary>
        public long Serial { get; set; }

        /// <summary>
        /// Whether the frame came through the outbox, and so may go to the next session.
        /// </summary>
        public bool IsFromOutbox { get; set; }

        /// <summary>Whether a WATCH has had its OK, and only reserves its id now.</summary>
        public bool IsAnswered { get; set; }

        /// <summary>
        /// When a call times out. Its frame is dropped if it is still queued then.
        /// </summary>
        public double Deadline { get; set; }

        /// <summary>
        /// Where the frame ends in the session's stream. Older frames there may have the same id.
        /// </summary>
        public long EndOffset { get; set; }

        /// <summary>
        /// Whether this is a change that the program asked for, whose loss is counted.
        /// </summary>
        public bool IsMessage => IsFromOutbox && Op != Op.Call;
    }

    internal enum RequestState
    {
        Free,

        /// <summary>The frame is in the outbox, and outlives the session.</summary>
        Queued,

        /// <summary>The frame has gone into the session's stream.</summary>
        InSession,
    }
}
