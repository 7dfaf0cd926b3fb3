#nullable enable
using System;
using System.Collections.Generic;
using Crier.Sessions;
using Crier.Wire;

namespace Crier.Requests
{
    /// <summary>
    /// All of the client's subscriptions, and the way from a message's frame to its handlers.
    /// </summary>
    internal sealed class Subscriptions
    {
        private const int MaxHandlers = 1 << 20;

        private readonly Session _session;
        private readonly Dictionary<string, Subscription> _byPattern =
            new Dictionary<string, Subscription>();
        private readonly PatternTree<Subscription> _tree = new PatternTree<Subscription>();
        private readonly Dictionary<string, Route> _routes = new Dictionary<string, Route>();
        private readonly List<Subscription> _matches = new List<Subscription>();
        private int _handlerCount;

        /// <summary>Counts the handlers that were ever added or removed.</summary>
        private long _version;

        public Subscriptions(Session session) => _session = session;

        public IDisposable Add(string pattern, Handler handler)
        {
            _session.RequireUsable(handler.WantsMeta ? Features.Meta : Features.None, pattern);
            if (_handlerCount == MaxHandlers)
            {
                throw new CrierException(
                    ErrorCode.Full, $"the client has {MaxHandlers} handlers", pattern);
            }

            if (!_byPattern.TryGetValue(pattern, out Subscription? subscription))
            {
                _byPattern[pattern] = subscription = new Subscription(_session, pattern, Forget);
                _tree.Set(pattern, subscription);
            }

            _handlerCount++;
            handler.Serial = ++_version;
            LinkedListNode<Handler> node = subscription.Add(handler);
            return new Registration(() =>
            {
                _handlerCount--;
                _version++;
                subscription.Remove(node);
            });
        }

        public void Renew() =>
            new List<Subscription>(_byPattern.Values).ForEach(subscription => subscription.Renew());

        public void OnRevoked(string pattern)
        {
            if (_byPattern.TryGetValue(pattern, out Subscription? subscription))
            {
                subscription.IsRefused = true;
            }
        }

        /// <summary>
        /// Runs the handlers for a DISPATCH or CACHE frame. A replay goes to the handler that
        /// asked.
        /// </summary>
        public void Deliver(in Frame frame)
        {
            Origin origin = frame.Op == Op.Dispatch
                ? Origin.Live
                : frame.Id == 0 ? Origin.Pull : Origin.Replay;

            // Only a broker that writes meta is sure to drop what a sender forged.
            Value meta = !_session.Has(Features.Meta)
                ? Value.Nil
                : origin == Origin.Live ? frame.Third : frame.Fourth;
            Value ttlMs = origin == Origin.Replay ? frame.Third : Value.Nil;
            Message message = Message.Read(
                _session.Names.Find(frame.First),
                frame.Second,
                origin,
                meta,
                _session.Names,
                ttlMs);
            if (origin == Origin.Replay)
            {
                _session.Callbacks.Deliver(
                    (_session.Requests.Find(frame.Id)?.Context as Handler)?.Run, message);
                return;
            }

            // The list changes only between messages, so a new handler misses the present one.
            foreach (Handler handler in FindHandlers(message.Topic))
            {
                _session.Callbacks.Deliver(handler.Run, message);
            }
        }

        private void Forget(Subscription subscription)
        {
            _byPattern.Remove(subscription.Pattern);
            _tree.Set(subscription.Pattern, null);
        }

        private List<Handler> FindHandlers(string topic)
        {
            if (!_routes.TryGetValue(topic, out Route? route))
            {
                if (_routes.Count == NameCache.Capacity)
                {
                    _routes.Clear();
                }

                _routes[topic] = route = new Route();
            }

            if (route.Version != _version)
            {
                route.Version = _version;
                route.Handlers.Clear();
                _tree.Match(topic.Split('/'), _matches);
                foreach (Subscription subscription in _matches)
                {
                    route.Handlers.AddRange(subscription.Handlers);
                }

                _matches.Clear();
                route.Handlers.Sort((a, b) => a.Serial.CompareTo(b.Serial));
            }

            return route.Handlers;
        }

        /// <summary>
        /// The handlers that matched a topic, which are kept until any handler comes or goes.
        /// </summary>
        private sealed class Route
        {
            public List<Handler> Handlers { get; } = new List<Handler>();

            public long Version { get; set; }
        }
    }
}
