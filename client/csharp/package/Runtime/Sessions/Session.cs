#nullable enable
using System;
using Crier.Wire;

namespace Crier.Sessions
{
    /// <summary>
    /// The state that the connection and the features share, and the two ways to send: Enqueue, for
    /// the program's frames, which outlive a session; and Send, for frames that belong to this
    /// session. Both take the frame that was last built in <see cref="Encoder"/>.
    /// </summary>
    internal sealed class Session
    {
        public Session(int maxQueue) => MaxQueue = maxQueue;

        public Callbacks Callbacks { get; } = new Callbacks();

        public RequestTable Requests { get; } = new RequestTable();

        public SessionStream Stream { get; } = new SessionStream();

        public Outbox Outbox { get; } = new Outbox();

        public Encoder Encoder { get; } = new Encoder();

        public NameCache Names { get; } = new NameCache();

        public int MaxQueue { get; }

        /// <summary>How many sessions have begun, this one included.</summary>
        public int Number { get; set; }

        /// <summary>
        /// The broker's secret for resuming, or null if the session cannot be resumed.
        /// </summary>
        public byte[]? Id { get; set; }

        public Features Features { get; set; }

        /// <summary>
        /// The broker's limits on the frames that we receive and send, or 0 before the first
        /// session.
        /// </summary>
        public int MaxFrame { get; set; }

        public int MaxSend { get; set; }

        public bool IsOnline { get; set; }

        /// <summary>
        /// Whether the broker stopped, and carried out nothing that it did not acknowledge.
        /// </summary>
        public bool WasStopped { get; set; }

        public bool IsClosing { get; set; }

        /// <summary>
        /// Whether the stream ends with a BYE, after which the broker reads nothing.
        /// </summary>
        public bool HasSaidBye { get; set; }

        /// <summary>Why there will be no other session, or null.</summary>
        public CrierException? FinalError { get; set; }

        /// <summary>The first request that failed or came into doubt since the last sync.</summary>
        public CrierException? FirstFailure { get; set; }

        /// <summary>How many messages have failed or come into doubt since the last sync.</summary>
        public int Lost { get; set; }

        public int QueuedBytes => Outbox.Frames.Count + Stream.Output.Count;

        public bool IsFull => QueuedBytes >= MaxQueue;

        public bool HasEnded => FinalError != null || IsClosing;

        public static CrierException Closed() =>
            new CrierException(ErrorCode.Closed, "the client was closed");

        public static CrierException OldBroker(string? topic = null) =>
            new CrierException(
                ErrorCode.OldBroker, "the broker is too old for this request", topic);

        public bool Has(Features features) => (Features & features) == features;

        /// <summary>
        /// Throws if the client has ended, or is connected to a broker that lacks the features.
        /// </summary>
        public void RequireUsable(Features needs, string? topic)
        {
            if (HasEnded)
            {
                throw (FinalError ?? Closed()).For(topic);
            }

            if (IsOnline && !Has(needs))
            {
                throw OldBroker(topic);
            }
        }

        /// <summary>
        /// Throws unless the outbox takes another frame. Any frame fits while it is below its
        /// limit.
        /// </summary>
        public void RequireSpace(Features needs, string? topic)
        {
            RequireUsable(needs, topic);
            if (IsFull)
            {
                throw new CrierException(
                    ErrorCode.Full,
                    $"the queue to the broker has reached its {MaxQueue} bytes",
                    topic);
            }

            if (Requests.Count >= RequestTable.Capacity)
            {
                throw new CrierException(
                    ErrorCode.Full, $"{RequestTable.Capacity} requests await their replies", topic);
            }
        }

        /// <summary>Adds a frame to the outbox, or throws if it is known to be too long.</summary>
        public void Enqueue(string? topic)
        {
            if (MaxSend > 0 && Encoder.Size > MaxSend)
            {
                throw TooLarge(Encoder.Size, topic);
            }

            Encoder.EndFrame(Outbox.Frames);
        }

        /// <summary>
        /// Builds and enqueues the frame of a request. If that throws, the request is released.
        /// </summary>
        public void Enqueue<TFields>(
            Request request, int count, in TFields fields, Action<Encoder, TFields> writeFields)
        {
            try
            {
                writeFields(Encoder.BeginFrame(request.Op, request.Id, count), fields);
                Enqueue(request.Topic);
                request.IsFromOutbox = true;
            }
            catch
            {
                Requests.Release(request);
                throw;
            }
        }

        /// <summary>Adds a frame that has the id 0 to the session's stream.</summary>
        public void Send()
        {
            if (!HasSaidBye)
            {
                Encoder.EndFrame(Stream.Output);
            }
        }

        /// <summary>
        /// Adds a request's frame to the session's stream, or fails the request if the broker
        /// cannot take it.
        /// </summary>
        public void Send(Request request)
        {
            CrierException? obstacle = FindObstacle(request.Needs, Encoder.Size);
            if (obstacle != null)
            {
                Requests.Fail(request, obstacle);
                return;
            }

            Send();
            request.State = RequestState.InSession;
            request.EndOffset = Stream.Output.End;
        }

        public void SendAck()
        {
            if (Id != null)
            {
                Encoder.BeginFrame(Op.Ack, 0, 1).Integer(Stream.Received);
                Send();
            }

            Stream.OnAckSent();
        }

        /// <summary>
        /// Sends a PING or a BYE, whose reply follows those to all earlier requests.
        /// </summary>
        public void SendBarrier(Op op, IReplyHandler? handler, object? context = null)
        {
            Request request = Requests.Add(op, null, handler, context: context);
            Encoder.BeginFrame(op, request.Id, 0);
            Send(request);
        }

        /// <summary>Returns why this session cannot take a frame, or null.</summary>
        public CrierException? FindObstacle(Features needs, int length) =>
            !Has(needs) ? OldBroker() : length > MaxSend ? TooLarge(length, null) : null;

        public void RecordFailure(CrierException error, int lost)
        {
            FirstFailure ??= error;
            Lost += lost;
        }

        /// <summary>
        /// Tells the program of a failure that no task will show. The next sync fails too.
        /// </summary>
        public void ReportFailure(string action, CrierException error, int lost = 0)
        {
            RecordFailure(error, lost);
            Callbacks.ReportFailure(action, error);
        }

        /// <summary>
        /// Whether the error is the end of a session, which is reported once for all requests.
        /// </summary>
        public bool IsEndOfSession(CrierException error) =>
            error.Code == ErrorCode.InDoubt || FinalError != null;

        private CrierException TooLarge(int length, string? topic) =>
            new CrierException(
                ErrorCode.TooLarge,
                $"the message has {length} bytes, and the broker takes {MaxSend}",
                topic);
    }
}
