#nullable enable
using System;
using System.Collections.Generic;
using Crier.Sessions;
using Crier.Wire;

namespace Crier.Requests
{
    /// <summary>
    /// Reads an entry, changes it, and stores it unless somebody else stored first; then it begins
    /// again. A store that is in doubt is never repeated, so no update is applied twice.
    /// </summary>
    internal sealed class Updates
    {
        private const int MaxUnfinished = 1000, MaxAttempts = 100;

        private readonly Session _session;
        private readonly Entries _entries;

        /// <summary>
        /// The oldest update of each topic is under way, and the others wait for it.
        /// </summary>
        private readonly List<Update> _unfinished = new List<Update>();
        private long _lastSerial;

        public Updates(Session session, Entries entries)
        {
            _session = session;
            _entries = entries;
        }

        /// <summary>
        /// Returns a test of whether all the updates that exist now have finished.
        /// </summary>
        public Func<bool> TrackPresent()
        {
            long serial = _lastSerial;
            return () => _unfinished.Count == 0 || _unfinished[0].Serial > serial;
        }

        public void Begin(
            string topic,
            Func<Message, Args?> change,
            CacheOptions options,
            Completion<Message> completion)
        {
            _session.RequireSpace(Features.Watch | Features.Meta, topic);
            if (_unfinished.Count == MaxUnfinished)
            {
                throw new CrierException(
                    ErrorCode.Full, $"{MaxUnfinished} updates are unfinished", topic);
            }

            bool isFirst = FindOldest(topic) == null;
            var update = new Update(topic, change, options, completion, ++_lastSerial);
            _unfinished.Add(update);
            if (isFirst)
            {
                RunStep(update, () => Read(update));
            }
        }

        private Update? FindOldest(string topic) =>
            _unfinished.Find(update => update.Topic == topic);

        /// <summary>
        /// Each step that does not queue a request ends the update, by an outcome or an exception.
        /// </summary>
        private void RunStep(Update update, Action step)
        {
            try
            {
                if (!update.Completion.HasOutcome)
                {
                    step();
                }
            }
            catch (Exception error)
            {
                update.Completion.Fail(error);
            }

            if (update.Completion.HasOutcome)
            {
                _unfinished.Remove(update);
                if (FindOldest(update.Topic) is Update next)
                {
                    EnqueueStep(next, () => Read(next));
                }
            }
        }

        private void EnqueueStep(Update update, Action step) =>
            _session.Callbacks.Enqueue(() => RunStep(update, step));

        private void Read(Update update) => _entries.Pull(
            update.Topic,
            keep: true,
            quiet: true,
            meta: true,
            null,
            (current, error) => EnqueueStep(update, () =>
            {
                if (error == null)
                {
                    Store(update, current ?? new Message(update.Topic, Value.Nil, Origin.Pull));
                }
                else
                {
                    // Reading changes nothing, so a read that is in doubt is simply repeated.
                    BeginAgainIf(error.Code == ErrorCode.InDoubt, update, error);
                }
            }));

        private void Store(Update update, Message current)
        {
            if (!(update.Change(current) is Args changed))
            {
                update.Completion.Succeed(current);
                return;
            }

            Value args = Value.FromMessagePack(new Encoder().Args(changed).Span.ToArray());
            var options = new CacheOptions(
                update.Options.Ttl,
                update.Options.Announce,
                ifVersion: current.Version,
                meta: true);
            _entries.Store(update.Topic, Args.Spread(args), options, (version, error) => EnqueueStep(update, () =>
            {
                if (error == null)
                {
                    update.Completion.Succeed(
                        new Message(update.Topic, args, Origin.Reply, version: version));
                }
                else
                {
                    BeginAgainIf(error.Code == ErrorCode.Conflict, update, error);
                }
            }));
        }

        private void BeginAgainIf(bool isWorthIt, Update update, CrierException error)
        {
            if (isWorthIt && ++update.Attempts < MaxAttempts)
            {
                Read(update);
            }
            else
            {
                update.Completion.Fail(error);
            }
        }

        private sealed class Update
        {
            public Update(
                string topic,
                Func<Message, Args?> change,
                CacheOptions options,
                Completion<Message> completion,
                long serial) =>
                (Topic, Change, Options, Completion, Serial) =
                    (topic, change, options, completion, serial);

            public string Topic { get; }

            public Func<Message, Args?> Change { get; }

            public CacheOptions Options { get; }

            public Completion<Message> Completion { get; }

            public long Serial { get; }

            public int Attempts { get; set; }
        }
    }
}
