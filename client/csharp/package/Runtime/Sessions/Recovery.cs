#nullable enable
using System.Collections.Generic;
using Crier.Wire;

namespace Crier.Sessions
{
    /// <summary>
    /// Accounts for every frame when a session ends: it is sent again, or the program is told.
    /// </summary>
    internal static class Recovery
    {
        /// <summary>
        /// Puts back what the broker cannot have read, and fails what it may have carried out.
        /// </summary>
        public static void EndSession(Session session)
        {
            session.Outbox.StaleBefore = session.Outbox.Frames.End;
            int inDoubt = PutBackUnread(session);
            session.Stream.Reset();
            session.Id = null;
            session.WasStopped = session.HasSaidBye = false;

            List<Request> requests = session.Requests.FindAll(RequestState.InSession);
            inDoubt += CountMessages(requests);
            var error = new CrierException(
                ErrorCode.InDoubt,
                "the session ended, and the request may or may not have been carried out");
            if (inDoubt > 0)
            {
                session.RecordFailure(error, inDoubt);
                string text =
                    $"the session ended: {Describe(inDoubt, "request")} may or may not have been carried out";
                session.Callbacks.Report(StatusKind.InDoubt, text, error, inDoubt);
            }

            requests.ForEach(request => session.Requests.Fail(request, error));
        }

        /// <summary>Ends the last session, and fails all that is still queued.</summary>
        public static void Abandon(Session session, CrierException error)
        {
            session.FinalError = error;
            EndSession(session);

            List<Request> requests = session.Requests.FindAll(RequestState.Queued);
            int unsent = CountOneWay(session.Outbox.Frames) + CountMessages(requests);
            session.Outbox.Frames.Reset();
            if (unsent > 0)
            {
                session.RecordFailure(error, unsent);
                session.Callbacks.Report(
                    StatusKind.Error,
                    $"{Describe(unsent, "message")} never sent: {error.Message}",
                    error,
                    unsent);
            }

            requests.ForEach(request => session.Requests.Fail(request, error));
        }

        /// <summary>
        /// Whether the program has sent anything that the broker has not confirmed.
        /// </summary>
        public static bool HasPendingMessages(Session session) =>
            session.Outbox.Frames.Count > 0
            || CountOneWay(session.Stream.Output) > 0
            || CountMessages(session.Requests.FindAll(RequestState.InSession)) > 0;

        /// <summary>Returns how many frames that have no request are in doubt.</summary>
        private static int PutBackUnread(Session session)
        {
            ByteQueue output = session.Stream.Output, unread = new ByteQueue();
            int inDoubt = 0;
            for (long offset = output.Start; offset < output.End;)
            {
                var frame = new OwnFrame(output, offset);
                offset += frame.Size;
                Request? request = session.Requests.Find(frame.Id);
                bool isFromOutbox = frame.IsOneWay
                    || (request != null && request.IsFromOutbox && request.EndOffset == offset);
                if (isFromOutbox && (offset > session.Stream.Sent || session.WasStopped))
                {
                    unread.Append(frame.Span);
                    if (request != null)
                    {
                        request.State = RequestState.Queued;
                    }
                }
                else if (frame.IsOneWay)
                {
                    inDoubt++;
                }
            }

            session.Outbox.Frames.Prepend(unread.Span);
            return inDoubt;
        }

        private static int CountOneWay(ByteQueue frames)
        {
            int count = 0;
            for (long offset = frames.Start; offset < frames.End;)
            {
                var frame = new OwnFrame(frames, offset);
                offset += frame.Size;
                count += frame.IsOneWay ? 1 : 0;
            }

            return count;
        }

        private static int CountMessages(List<Request> requests) =>
            requests.FindAll(request => request.IsMessage).Count;

        private static string Describe(int count, string noun) =>
            $"{count} {noun}{(count == 1 ? "" : "s")}";
    }
}
