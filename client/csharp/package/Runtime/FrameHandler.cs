#nullable enable
using System;
using System.Collections.Generic;
using Crier.Connections;
using Crier.Requests;
using Crier.Sessions;
using Crier.Wire;

namespace Crier
{
    /// <summary>
    /// Passes each frame from the broker to the part of the client that it concerns.
    /// </summary>
    internal sealed class FrameHandler
    {
        private readonly Session _session;
        private readonly Connection _connection;

        public FrameHandler(Session session, Connection connection)
        {
            _session = session;
            _connection = connection;
            Subscriptions = new Subscriptions(session);
            Entries = new Entries(session, Watchers);
            Worker = new Worker(session);
        }

        public Subscriptions Subscriptions { get; }

        public LinkedList<Watcher> Watchers { get; } = new LinkedList<Watcher>();

        public Entries Entries { get; }

        public Worker Worker { get; }

        /// <summary>Throws a CrierException if the frame ends the connection.</summary>
        public void Handle(in Frame frame, int size)
        {
            if (!_session.IsOnline)
            {
                OnWelcome(_connection.ReadWelcome(frame));
                return;
            }

            _session.Stream.OnReceived(size, frame.Op == Op.Ack);
            _connection.Pacing?.OnFrame(frame, size);

            // A later broker may send ops that we do not know, and those are skipped.
            switch (frame.Op)
            {
                case Op.Dispatch or Op.Cache:
                    Subscriptions.Deliver(frame);
                    break;
                case Op.Call:
                    Worker.OnCall(frame);
                    break;
                case Op.Watch when _session.Requests.Find(
                    frame.Id) is { Handler: Watcher watcher } request:
                    watcher.OnChange(request, frame);
                    break;
                case Op.Ack when !(frame.First.TryGetInt64(out long offset) && _session.Stream.Acknowledge(offset)):
                    throw Protocol.Violation("it acknowledged what was never sent");
                case Op.Ok:
                    _session.Requests.Succeed(FindAnswered(frame), frame.First);
                    break;
                case Op.Error when frame.Id == 0:
                    OnErrorWithoutRequest(frame);
                    break;
                case Op.Error:
                    OnRefusal(FindAnswered(frame), frame);
                    break;
                case Op.Gap:
                    OnGap(frame.First.TryGetInt64(out long count) && count >= 0 ? count : -1);
                    break;
                case Op.Held:
                    _connection.Heartbeat.Stall(
                        "the broker is holding this client's requests back");
                    _connection.Pacing?.Rhythm.Forget();
                    break;
            }
        }

        /// <summary>
        /// crierd 0.1.0 sends no details. Only its text tells a revocation from a denied DISPATCH.
        /// </summary>
        private static string? FindRevoked(in Frame frame, string kind, string before, string after)
        {
            if (!frame.Third.IsNil || !frame.Second.TryGetString(out string? text))
            {
                return frame.Third[kind].TryGetString(out string? topic)
                    ? Text.MakePrintable(topic, Protocol.MaxTopic)
                    : null;
            }

            int start = text.IndexOf(before, StringComparison.Ordinal);
            int end = text.Length - after.Length;
            return start >= 0 && start + before.Length < end
                && text.EndsWith(after, StringComparison.Ordinal)
                ? Text.MakePrintable(text[(start + before.Length)..end], Protocol.MaxTopic)
                : null;
        }

        private Request FindAnswered(in Frame frame) =>
            _session.Requests.Find(frame.Id) is { State: RequestState.InSession } request
                ? request
                : throw Protocol.Violation("it answered a request that was never made");

        private void OnWelcome(bool isResumed)
        {
            if (isResumed)
            {
                _session.Callbacks.Report(
                    StatusKind.Resumed, "connected again, with nothing missing");
                return;
            }

            Subscriptions.Renew();
            RenewWatches(isNewSession: true);
            Entries.RenewOwned();
            Worker.Renew();
            _session.Callbacks.Report(
                StatusKind.Connected, $"connected to {_session.Callbacks.Server}");
            if (_session.Number > 1)
            {
                _session.Callbacks.Report(
                    StatusKind.Gap, "the last session ended: messages may be missing", count: -1);
            }
        }

        private void OnGap(long count)
        {
            RenewWatches(isNewSession: false);
            if (count >= 0)
            {
                string text =
                    $"the broker dropped {count} message{(count == 1 ? "" : "s")}: this client fell behind";
                _session.Callbacks.Report(StatusKind.Gap, text, count: count);
                return;
            }

            // The back plane was down. Only a replay can show what other brokers cached meanwhile.
            Subscriptions.Renew();
            Entries.RenewOwned();
            _session.Callbacks.Report(
                StatusKind.Gap, "messages from other brokers may be missing", count: -1);
        }

        private void RenewWatches(bool isNewSession)
        {
            foreach (Watcher watcher in Watchers)
            {
                watcher.Renew(isNewSession);
            }
        }

        private void OnRefusal(Request request, in Frame frame) => _session.Requests.Fail(
            request,
            request.Op is Op.Ping or Op.Bye
                ? throw Protocol.Violation("it refused a PING or BYE")
                : ErrorFrame.Read(frame));

        /// <summary>
        /// The error is for the connection, a revoked right, or a DISPATCH or ANSWER.
        /// </summary>
        private void OnErrorWithoutRequest(in Frame frame)
        {
            string name = ErrorFrame.ReadName(frame);
            if (name == "shutting_down" && frame.Third["received"].TryGetInt64(out long offset)
                && offset >= _session.Stream.Output.Start && _session.Stream.Acknowledge(offset))
            {
                // The broker carried out our stream exactly so far, and the next session sends the
                // rest.
                _session.WasStopped = true;
                _session.Id = null;
            }

            if (ErrorFrame.EndsConnection(name))
            {
                throw ErrorFrame.Read(frame);
            }

            if (frame.Third["watch"].TryGetInt64(out long id))
            {
                if (_session.Requests.Find(id) is { Op: Op.Watch, IsAnswered: true } watch)
                {
                    OnRefusal(watch, frame);
                }

                return;
            }

            string? pattern = FindRevoked(
                frame, "subscribe", " may no longer read ", ": the subscription has ended");
            string? will =
                FindRevoked(frame, "will", " may no longer write ", ": the will is dropped");
            frame.Third["serve"].TryGetString(out string? service);
            if (pattern != null)
            {
                Subscriptions.OnRevoked(pattern);
            }

            if (will != null)
            {
                _connection.Will.OnWillRevoked(will);
            }

            CrierException error = ErrorFrame.Read(frame, pattern ?? will ?? service);
            _session.RecordFailure(error, error.Topic == null ? 1 : 0);
            _session.Callbacks.Report(StatusKind.Error, error.Message, error);
        }
    }
}
