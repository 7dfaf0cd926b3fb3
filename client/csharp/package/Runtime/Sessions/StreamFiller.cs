#nullable enable
using System;
using System.Buffers.Binary;
using Crier.Wire;

namespace Crier.Sessions
{
    /// <summary>
    /// Moves frames from the outbox to the session's stream, and drops those that it cannot take.
    /// </summary>
    internal static class StreamFiller
    {
        /// <summary>One write moves about this much in a tenth of a millisecond.</summary>
        public const int BatchSize = 128 << 10;

        private const int FramesPerClockRead = 64;

        /// <summary>
        /// Goes on until a batch is unwritten, the outbox is empty or the deadline passes.
        /// </summary>
        public static void Fill(Session session, double deadline)
        {
            for (int count = 1; session.Stream.Unwritten < BatchSize && !session.HasSaidBye; count++)
            {
                if (session.Outbox.TakeDue() is Deferred deferred)
                {
                    deferred.Send();
                }
                else if (session.Outbox.Frames.Count > 0)
                {
                    MoveFirstFrame(session);
                }
                else
                {
                    return;
                }

                if (count % FramesPerClockRead == 0 && Clock.Now > deadline)
                {
                    return;
                }
            }
        }

        /// <summary>
        /// Frees the space of calls that have timed out at the front of the outbox.
        /// </summary>
        public static void DropExpiredCalls(Session session, double now)
        {
            ByteQueue frames = session.Outbox.Frames;
            while (frames.Count > 0)
            {
                var frame = new OwnFrame(frames, frames.Start);
                if (!(session.Requests.Find(frame.Id) is Request request && request.Deadline <= now))
                {
                    return;
                }

                frames.Skip(frame.Size);
                session.Requests.Fail(request, CallTimedOut());
            }
        }

        public static CrierException CallTimedOut() =>
            new CrierException(ErrorCode.Timeout, "the call timed out");

        private static void MoveFirstFrame(Session session)
        {
            ByteQueue frames = session.Outbox.Frames;
            var frame = new OwnFrame(frames, frames.Start);
            Request? request = session.Requests.Find(frame.Id);
            CrierException? obstacle =
                session.FindObstacle(request?.Needs ?? Features.None, frame.Length);
            if (frame.Op == Op.Call)
            {
                obstacle ??= StampTimeout(frame, request!.Deadline - Clock.Now);
            }
            else if (frame.Op == Op.Answer && frames.Start < session.Outbox.StaleBefore)
            {
                obstacle = new CrierException(
                    ErrorCode.WorkerLost, "the session that had the call has ended");
            }

            frames.Skip(frame.Size);
            if (obstacle == null)
            {
                session.Stream.Output.Append(frame.Span);
                if (request != null)
                {
                    request.State = RequestState.InSession;
                    request.EndOffset = session.Stream.Output.End;
                }
            }
            else if (request != null)
            {
                session.Requests.Fail(request, obstacle);
            }
            else
            {
                session.ReportFailure(
                    frame.Op == Op.Answer ? "answer a call" : "send to",
                    obstacle.For(frame.ReadTopic()),
                    1);
            }
        }

        /// <summary>
        /// A CALL ends with its timeout in four bytes, and has only what is left after queueing.
        /// </summary>
        private static CrierException? StampTimeout(in OwnFrame frame, double timeLeft)
        {
            if (timeLeft <= 0)
            {
                return CallTimedOut();
            }

            BinaryPrimitives.WriteInt32BigEndian(
                frame.Span.Slice(frame.Size - sizeof(int)), Math.Max(1, (int)(timeLeft * 1000)));
            return null;
        }
    }
}
