#nullable enable
using System;
using System.Collections.Generic;
using Crier.Sessions;
using Crier.Wire;

namespace Crier.Requests
{
    /// <summary>
    /// Sends CACHE and PULL, and keeps the owned entries up to date with their outcomes.
    /// </summary>
    internal sealed class Entries : IReplyHandler
    {
        private readonly Session _session;
        private readonly LinkedList<Watcher> _watchers;
        private readonly Dictionary<string, OwnedEntry> _owned =
            new Dictionary<string, OwnedEntry>();
        private readonly Stack<Operation> _spare = new Stack<Operation>();

        public Entries(Session session, LinkedList<Watcher> watchers)
        {
            _session = session;
            _watchers = watchers;
        }

        /// <summary>
        /// Queues a CACHE. Without <paramref name="onDone"/>, a failure is reported as a status.
        /// </summary>
        public void Store(
            string topic,
            in Args args,
            in CacheOptions options,
            Action<long, CrierException?>? onDone)
        {
            _session.RequireSpace(options.Needs, topic);
            if (!_owned.TryGetValue(topic, out OwnedEntry? owned) && options.Owned)
            {
                owned = new OwnedEntry(_session, _owned, _watchers, topic);
            }

            Operation operation = _spare.Count > 0 ? _spare.Pop() : new Operation();
            try
            {
                Request request =
                    _session.Requests.Add(Op.Cache, topic, this, options.Needs, operation);
                _session.Enqueue(request, 3, (topic, args, options, operation), static (encoder, fields) =>
                {
                    int start = encoder.String(fields.topic).Size;
                    encoder.Args(fields.args);
                    fields.operation.OwnedArgs.Append(
                        fields.options.Owned ? encoder.Span.Slice(start) : default);
                    fields.options.WriteTo(encoder);
                });
                operation.Begin(owned, options, onDone, null);
            }
            finally
            {
                owned?.DropIfGone();
            }
        }

        /// <summary>
        /// Queues a PULL. <paramref name="onDone"/> gets a copy of the message, or null if none is
        /// cached.
        /// </summary>
        public void Pull(
            string topic,
            bool keep,
            bool quiet,
            bool meta,
            long? ifVersion,
            Action<Message?, CrierException?> onDone)
        {
            Features needs =
                (meta ? Features.Meta : Features.None) | (ifVersion != null ? Features.Watch : Features.None);
            _session.RequireSpace(needs, topic);
            Operation operation = _spare.Count > 0 ? _spare.Pop() : new Operation();
            Request request = _session.Requests.Add(Op.Pull, topic, this, needs, operation);
            _session.Enqueue(request, 2, (topic, keep, quiet, meta, ifVersion), static (encoder, fields) => encoder
                .String(fields.topic).BeginOptions()
                .Flag("keep", fields.keep)
                .Flag("quiet", fields.quiet)
                .Flag("meta", fields.meta)
                .OptionIf(fields.ifVersion != null, "if_version", fields.ifVersion ?? 0));
            operation.Begin(
                !keep && _owned.TryGetValue(topic, out OwnedEntry? owned) ? owned : null,
                default,
                null,
                onDone);
        }

        public void RenewOwned() =>
            new List<OwnedEntry>(_owned.Values).ForEach(entry => entry.Renew());

        public void OnReply(Request request, in Value result)
        {
            var operation = (Operation)request.Context!;
            result["version"].TryGetInt64(out long version);
            operation.OnPulled?.Invoke(
                result.IsNil
                    ? null
                    : Message.Read(
                        request.Topic, result["args"], Origin.Pull, result, _session.Names).Copy(),
                null);
            Finish(operation, version, null);
        }

        public void OnFailure(Request request, CrierException error)
        {
            var operation = (Operation)request.Context!;
            operation.OnPulled?.Invoke(null, error);
            if (request.Op == Op.Cache && operation.OnStored == null
                && !_session.IsEndOfSession(error))
            {
                _session.ReportFailure("cache", error, 1);
            }

            Finish(operation, 0, error);
        }

        private void Finish(Operation operation, long version, CrierException? error)
        {
            operation.Owned?.FinishChange(
                operation.OwnedArgs.Span, operation.Options, version, error);
            operation.OnStored?.Invoke(version, error);
            operation.Begin(null, default, null, null);
            operation.OwnedArgs.Reset();
            _spare.Push(operation);
        }

        /// <summary>
        /// One CACHE or PULL that awaits its reply. The object is used again afterwards.
        /// </summary>
        private sealed class Operation
        {
            public ByteQueue OwnedArgs { get; } = new ByteQueue();

            public OwnedEntry? Owned { get; private set; }

            public CacheOptions Options { get; private set; }

            public Action<long, CrierException?>? OnStored { get; private set; }

            public Action<Message?, CrierException?>? OnPulled { get; private set; }

            public void Begin(
                OwnedEntry? owned,
                in CacheOptions options,
                Action<long, CrierException?>? onStored,
                Action<Message?, CrierException?>? onPulled)
            {
                (Owned, Options, OnStored, OnPulled) = (owned, options, onStored, onPulled);
                owned?.BeginChange();
            }
        }
    }
}
