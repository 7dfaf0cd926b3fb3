#nullable enable
using System;
using System.Threading;
using System.Threading.Tasks;
using Crier.Requests;
using Crier.Wire;

namespace Crier
{
    // These members use the broker's cache.
    public sealed partial class CrierClient
    {
        /// <summary>
        /// Has the broker keep a message under its topic. A refusal by the broker comes as a
        /// status.
        /// </summary>
        /// <param name="topic">The topic.</param>
        /// <param name="args">The args, which are copied.</param>
        /// <param name="ttl">How long the entry lasts. The default is for ever.</param>
        /// <param name="announce">Dispatch the message too, in the same step.</param>
        /// <param name="owned">
        /// The entry goes when this session ends. The client stores it again in each new session,
        /// until it expires or anyone pulls or replaces it.
        /// </param>
        /// <param name="history">
        /// How many of the topic's newest messages are kept, this one included: 1 to 1,000.
        /// </param>
        /// <exception cref="CrierException">
        /// The topic is not valid, the message is too large, the queue is full, the client has
        /// ended, or the broker is too old.
        /// </exception>
        public void Cache(
            string topic,
            in Args args = default,
            TimeSpan ttl = default,
            bool announce = false,
            bool owned = false,
            int history = 1)
        {
            Topics.RequireTopic(topic);
            _engine.Frames.Entries.Store(
                topic, args, new CacheOptions(ttl, announce, owned, history), null);
        }

        /// <summary>
        /// Caches as <see cref="Cache"/> does, and returns the entry's new version. With
        /// <paramref name="ifVersion"/>, where 0 stands for no entry, the task fails with
        /// <see cref="ErrorCode.Conflict"/> unless the entry has that version.
        /// </summary>
        public Task<long> CacheAsync(
            string topic,
            Args args = default,
            TimeSpan ttl = default,
            bool announce = false,
            bool owned = false,
            int history = 1,
            long? ifVersion = null,
            CancellationToken cancellation = default) => Start<long>(
            completion =>
            {
                Topics.RequireTopic(topic);
                _engine.Frames.Entries.Store(
                    topic,
                    args,
                    new CacheOptions(ttl, announce, owned, history, ifVersion, meta: true),
                    completion.Finish);
            },
            cancellation);

        /// <summary>
        /// Reads a cached message, with its sender and version, and changes nothing.
        /// </summary>
        /// <returns>The message, or null if nothing is cached.</returns>
        public Task<Message?> ReadAsync(string topic, CancellationToken cancellation = default) =>
            PullAsync(topic, keep: true, quiet: true, meta: true, cancellation: cancellation);

        /// <summary>
        /// Takes a cached message out, and sends it to the topic's subscribers. Only one client
        /// gets it.
        /// </summary>
        /// <param name="topic">The topic.</param>
        /// <param name="keep">Leave the entry in the cache.</param>
        /// <param name="quiet">Send the message to no subscriber.</param>
        /// <param name="meta">Have the broker add the message's sender, version and time.</param>
        /// <param name="ifVersion">
        /// Fail with <see cref="ErrorCode.Conflict"/> unless the entry has this version.
        /// </param>
        /// <param name="cancellation">Ends the wait, but not the request.</param>
        /// <returns>The message, or null if nothing is cached.</returns>
        public Task<Message?> PullAsync(
            string topic,
            bool keep = false,
            bool quiet = false,
            bool meta = false,
            long? ifVersion = null,
            CancellationToken cancellation = default) => Start<Message?>(
            completion =>
            {
                Topics.RequireTopic(topic);
                _engine.Frames.Entries.Pull(
                    topic,
                    keep,
                    quiet,
                    meta,
                    Require.Version(ifVersion, nameof(ifVersion)),
                    completion.Finish);
            },
            cancellation);

        /// <summary>
        /// Reads an entry, changes it and stores it, and begins again if somebody else stored
        /// first. One client's updates of a topic run in order, and none is ever applied twice.
        /// </summary>
        /// <param name="topic">The topic.</param>
        /// <param name="change">
        /// Gets the present message, which has no args if nothing is cached, and returns the new
        /// args, or null to leave the entry alone. It may run up to 100 times. If it throws, the
        /// task fails.
        /// </param>
        /// <param name="ttl">How long the entry lasts. The default is for ever.</param>
        /// <param name="announce">Dispatch the new message too.</param>
        /// <param name="cancellation">
        /// Ends the wait, and the update unless its store is under way.
        /// </param>
        /// <returns>The message that the entry has afterwards.</returns>
        public Task<Message> UpdateAsync(
            string topic,
            Func<Message, Args?> change,
            TimeSpan ttl = default,
            bool announce = false,
            CancellationToken cancellation = default) => Start<Message>(
            completion =>
            {
                Topics.RequireTopic(topic);
                _engine.Updates.Begin(
                    topic,
                    Require.NotNull(change, nameof(change)),
                    new CacheOptions(ttl, announce),
                    completion);
            },
            cancellation);

        /// <summary>
        /// Keeps a local mirror, of at most 256 MiB, of the cached entries that match a pattern.
        /// </summary>
        /// <exception cref="CrierException">
        /// The pattern is not valid, the client has ended or has 10,000 watches, or the broker is
        /// too old.
        /// </exception>
        public Watch Watch(string pattern)
        {
            Topics.RequirePattern(pattern);
            return new Watch(
                new Watcher(_session, _engine.Frames.Watchers, pattern, isForProgram: true));
        }
    }
}
