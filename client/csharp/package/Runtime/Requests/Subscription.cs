#nullable enable
using System;
using System.Collections.Generic;
using Crier.Sessions;
using Crier.Wire;

namespace Crier.Requests
{
    /// <summary>What the program asked for with one call of Subscribe.</summary>
    internal sealed class Handler
    {
        public Handler(Action<Message> run) => Run = run;

        /// <summary>This is null once the handler is removed.</summary>
        public Action<Message>? Run { get; set; }

        /// <summary>Handlers run in the order of these numbers.</summary>
        public long Serial { get; set; }

        public bool IsLatest { get; set; }

        public bool WantsMeta { get; set; }

        /// <summary>
        /// How many cached messages of each topic the handler begins with. 0 means no replay.
        /// </summary>
        public int History { get; set; }

        /// <summary>The SUBSCRIBE that replays for this handler, if it wants one.</summary>
        public Deferred? Replay { get; set; }
    }

    /// <summary>The handlers on one pattern, which share one subscription at the broker.</summary>
    internal sealed class Subscription : IReplyHandler
    {
        private readonly Session _session;
        private readonly Action<Subscription> _onUnused;
        private readonly Deferred _change;
        private int _latestCount, _metaCount, _sentInSession;
        private (bool Latest, bool Meta) _sentOptions;

        /// <summary>
        /// <paramref name="onUnused"/> runs when neither end has the subscription any more.
        /// </summary>
        public Subscription(Session session, string pattern, Action<Subscription> onUnused)
        {
            _session = session;
            Pattern = pattern;
            _onUnused = onUnused;
            _change = new Deferred(SendChange);
        }

        public string Pattern { get; }

        public LinkedList<Handler> Handlers { get; } = new LinkedList<Handler>();

        /// <summary>
        /// Whether the broker refused or revoked the subscription. The next handler asks again.
        /// </summary>
        public bool IsRefused { get; set; }

        private bool IsInSession => _sentInSession != 0 && _sentInSession == _session.Number;

        private (bool Latest, bool Meta) Options =>
            (_latestCount == Handlers.Count, _metaCount > 0);

        public LinkedListNode<Handler> Add(Handler handler)
        {
            Count(handler, 1);
            handler.Replay = handler.History > 0
                ? new Deferred(() => SendSubscribe(handler))
                : null;
            _session.Outbox.Defer(handler.Replay ?? _change);
            return Handlers.AddLast(handler);
        }

        public void Remove(LinkedListNode<Handler> node)
        {
            Handlers.Remove(node);
            Count(node.Value, -1);
            node.Value.Run = null;
            node.Value.Replay?.Cancel();
            if (Handlers.Count > 0 || IsInSession)
            {
                _session.Outbox.Defer(_change);
            }
            else
            {
                Discard();
            }
        }

        /// <summary>
        /// Subscribes again in a new session, and replays again there or after a gap of unknown
        /// size.
        /// </summary>
        public void Renew()
        {
            if (Handlers.Count == 0 && !IsInSession)
            {
                Discard();
            }
            else if (_sentInSession != 0)
            {
                foreach (Handler handler in Handlers)
                {
                    if (handler.Replay != null)
                    {
                        _session.Outbox.DeferUrgently(handler.Replay);
                    }
                }

                if (!IsInSession)
                {
                    _session.Outbox.DeferUrgently(_change);
                }
            }
        }

        public void OnReply(Request request, in Value result)
        {
            if (_metaCount > 0 && !_session.Has(Features.Meta))
            {
                _session.ReportFailure("get senders or history for", Session.OldBroker(Pattern));
            }
        }

        public void OnFailure(Request request, CrierException error)
        {
            if (_session.IsEndOfSession(error))
            {
                return;
            }

            IsRefused = true;
            bool isReplay = request.Context != null;
            _session.ReportFailure(isReplay ? "subscribe to and replay" : "subscribe to", error);

            // A replay that fails takes its SUBSCRIBE with it, but live messages are still wanted.
            if (isReplay && Handlers.Count > 0
                && error.Code is ErrorCode.TooLarge or ErrorCode.Unavailable)
            {
                _session.Outbox.DeferUrgently(_change);
            }
        }

        private void Count(Handler handler, int step)
        {
            _latestCount += handler.IsLatest ? step : 0;
            _metaCount += handler.WantsMeta ? step : 0;
        }

        private void Discard()
        {
            _change.Cancel();
            _onUnused(this);
        }

        private void SendChange()
        {
            if (Handlers.Count == 0)
            {
                Request request = _session.Requests.Add(Op.Unsubscribe, Pattern, null);
                _session.Encoder.BeginFrame(Op.Unsubscribe, request.Id, 1).String(Pattern);
                _session.Send(request);
                Discard();
            }
            else if (!IsInSession || IsRefused || _sentOptions != Options)
            {
                SendSubscribe(null);
            }
        }

        /// <summary>An old broker still serves the handlers, without senders or history.</summary>
        private void SendSubscribe(Handler? replayFor)
        {
            _sentInSession = _session.Number;
            _sentOptions = Options;
            IsRefused = false;
            int history = replayFor?.History ?? 0;
            Request request =
                _session.Requests.Add(Op.Subscribe, Pattern, this, context: replayFor);
            _session.Encoder.BeginFrame(Op.Subscribe, request.Id, 2).String(Pattern).BeginOptions()
                .Flag("replay", history > 0)
                .Flag("latest", Options.Latest)
                .Flag("meta", Options.Meta && _session.Has(Features.Meta))
                .OptionIf(history > 1 && _session.Has(Features.Watch), "history", history);
            _session.Send(request);
        }
    }
}
