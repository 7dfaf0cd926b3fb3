#nullable enable
using System;
using System.Collections.Generic;
using Crier.Sessions;
using Crier.Wire;

namespace Crier.Requests
{
    /// <summary>
    /// Keeps one mirror right, with WATCH and UNWATCH. The id of the WATCH names the watch, so it
    /// stays reserved until the broker has answered the UNWATCH.
    /// </summary>
    internal sealed class Watcher : IReplyHandler
    {
        private const int MaxWatches = 10_000;

        private readonly Session _session;
        private readonly LinkedListNode<Watcher> _node;
        private readonly Deferred _start;
        private readonly bool _isForProgram;

        /// <summary>
        /// The WATCH that feeds the mirror. Older ones may still be on their way out.
        /// </summary>
        private Request? _request;
        private bool _hasGap, _hasCaughtUp;

        /// <summary>Begins a watch, which stays in <paramref name="all"/> until it ends.</summary>
        public Watcher(Session session, LinkedList<Watcher> all, string pattern, bool isForProgram)
        {
            session.RequireUsable(Features.Watch, pattern);
            if (all.Count == MaxWatches)
            {
                throw new CrierException(
                    ErrorCode.Full,
                    $"the client has {MaxWatches} watches and owned entries",
                    pattern);
            }

            _session = session;
            _isForProgram = isForProgram;
            Pattern = pattern;
            _node = all.AddLast(this);
            _start = new Deferred(SendWatch);
            session.Outbox.Defer(_start);
        }

        public event Action<Message>? Added, Changed, Removed;

        public event Action? CaughtUp;

        public string Pattern { get; }

        public Mirror Mirror { get; } = new Mirror();

        public CrierException? Error { get; private set; }

        public bool IsCurrent => _hasCaughtUp && _session.IsOnline;

        public void End()
        {
            _node.List?.Remove(_node);
            _start.Cancel();
            Stop();
        }

        /// <summary>
        /// Takes a new snapshot. One at most is under way, however many gaps come.
        /// </summary>
        public void Renew(bool isNewSession)
        {
            bool keepsItsPlace = _start.IsWaiting;
            if (keepsItsPlace
                || !(isNewSession || Error == null || Error.Code == ErrorCode.Unavailable))
            {
                return;
            }

            _hasGap = true;
            if (_request == null || _request.IsAnswered)
            {
                Stop();
                _session.Outbox.DeferUrgently(_start);
            }
        }

        public void OnChange(Request request, in Frame frame)
        {
            string? topic = _session.Names.Find(frame.First);
            if (request != _request)
            {
                return;
            }

            if (topic != null && frame.Second.IsNil)
            {
                Remove(topic);
                return;
            }

            Mirror.Change change = Mirror.Put(
                Message.Read(topic, frame.Second, Origin.Watch, frame.Third, _session.Names),
                out Message entry);
            if (change == Mirror.Change.Full)
            {
                Stop();
                Fail(
                    new CrierException(ErrorCode.Full, "the mirror would exceed 256 MiB", Pattern));
            }
            else if (change != Mirror.Change.None)
            {
                Raise(change == Mirror.Change.Added ? Added : Changed, entry);
            }
        }

        public void OnReply(Request request, in Value result)
        {
            request.IsAnswered = true;
            if (request != _request)
            {
                SendUnwatch(request);
            }
            else if (_hasGap)
            {
                Renew(false);
            }
            else
            {
                // Each removal is a callback of its own, so that a poll can stop between any two.
                Mirror.FindStale().ForEach(topic => EnqueueFor(request, () => Remove(topic)));
                EnqueueFor(request, FinishSnapshot);
            }
        }

        /// <summary>The WATCH was refused or revoked, or its session has ended.</summary>
        public void OnFailure(Request request, CrierException error)
        {
            if (request != _request)
            {
                return;
            }

            _request = null;
            _hasCaughtUp = false;
            Error = _session.FinalError;
            if (!_session.IsEndOfSession(error))
            {
                Fail(error);
            }
        }

        private void EnqueueFor(Request request, Action action) => _session.Callbacks.Enqueue(() =>
        {
            if (request == _request)
            {
                action();
            }
        });

        private void FinishSnapshot()
        {
            _hasCaughtUp = true;
            if (!_session.Callbacks.IsMuted)
            {
                CaughtUp?.Invoke();
            }
        }

        private void Remove(string topic)
        {
            if (Mirror.Remove(topic) is Mirror.Entry entry)
            {
                Raise(Removed, entry.Message);
            }
        }

        private void Raise(Action<Message>? listeners, in Message entry)
        {
            if (_isForProgram)
            {
                _session.Callbacks.Deliver(listeners, entry);
            }
            else
            {
                listeners?.Invoke(entry);
            }
        }

        private void Fail(CrierException error)
        {
            Error = error;
            if (_isForProgram)
            {
                _session.ReportFailure("watch", error);
            }
        }

        private void SendWatch()
        {
            _hasGap = false;
            Error = null;
            Mirror.BeginSnapshot();
            _request = _session.Requests.Add(Op.Watch, Pattern, this, Features.Watch);
            _session.Encoder.BeginFrame(Op.Watch, _request.Id, 1).String(Pattern);
            _session.Send(_request);
        }

        /// <summary>A WATCH that has no reply yet is ended when the reply comes.</summary>
        private void Stop()
        {
            if (_request != null && _request.IsAnswered)
            {
                SendUnwatch(_request);
            }

            _request = null;
            _hasCaughtUp = false;
        }

        /// <summary>
        /// The broker's reply to the UNWATCH is the first moment at which the id is free.
        /// </summary>
        private void SendUnwatch(Request watch)
        {
            watch.Op = Op.Unwatch;
            watch.Handler = null;
            _session.Encoder.BeginFrame(Op.Unwatch, watch.Id, 1).Integer(watch.Id);
            _session.Send(watch);
        }
    }
}
