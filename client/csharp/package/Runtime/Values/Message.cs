#nullable enable
using System;
using System.Collections;
using System.Collections.Generic;
using Crier.Wire;

namespace Crier
{
    /// <summary>How a <see cref="Message"/> reached this client.</summary>
    public enum Origin
    {
        /// <summary>A client dispatched or announced it.</summary>
        Live,

        /// <summary>A client pulled it from the cache.</summary>
        Pull,

        /// <summary>It was in the cache when the subscription began.</summary>
        Replay,

        /// <summary>It is an entry of a watch.</summary>
        Watch,

        /// <summary>It is a call for this worker.</summary>
        Call,

        /// <summary>It is the result of one of this client's requests.</summary>
        Reply,
    }

    /// <summary>A topic and its args: <c>message[0].GetInt32()</c>.</summary>
    /// <remarks>
    /// A subscription's message borrows the receive buffer, so its args last only until the handler
    /// returns or awaits. Reading them later throws. Use <see cref="Copy"/> to keep them. The
    /// result of a task and the message of a call are copies already.
    /// </remarks>
    public readonly struct Message : IEnumerable<Value>
    {
        private const long LastMillisecondOfYear9999 = 253_402_300_799_999;

        private readonly string? _topic, _sender;
        private readonly long _timeMs, _ttlMs;

        internal Message(
            string topic,
            in Value args,
            Origin origin,
            string? sender = null,
            long version = 0,
            long timeMs = 0,
            long ttlMs = 0)
        {
            _topic = topic;
            Values = args;
            Origin = origin;
            _sender = sender;
            Version = version;
            _timeMs = timeMs;
            _ttlMs = ttlMs;
        }

        /// <summary>The topic. This string may be kept.</summary>
        public string Topic => _topic ?? "";

        /// <summary>How the message reached this client.</summary>
        public Origin Origin { get; }

        /// <summary>
        /// The user who wrote the args, as the broker vouches, or else empty. A subscription or
        /// pull has this only with <c>meta</c>. On a broker without users it is a client's own
        /// claim.
        /// </summary>
        public string Sender => _sender ?? "";

        /// <summary>The version of a cached message that came with its sender, or else 0.</summary>
        public long Version { get; }

        /// <summary>When the message was cached, if it has a <see cref="Version"/>.</summary>
        public DateTimeOffset? Time => _timeMs > 0 && _timeMs <= LastMillisecondOfYear9999
            ? DateTimeOffset.FromUnixTimeMilliseconds(_timeMs)
            : (DateTimeOffset?)null;

        /// <summary>
        /// What was left on arrival of a replayed message's time to live, or a call's timeout.
        /// </summary>
        public TimeSpan? TimeLeft => _ttlMs > 0
            ? TimeSpan.FromMilliseconds(Math.Min(_ttlMs, LastMillisecondOfYear9999))
            : (TimeSpan?)null;

        /// <summary>The number of args.</summary>
        public int Count => Values.Count;

        /// <summary>
        /// All the args, for sending on: <c>client.Dispatch("log", message.Args)</c>.
        /// </summary>
        public Args Args => Args.Spread(Values);

        /// <summary>
        /// The args as one MessagePack array, byte for byte, for another serializer to read.
        /// </summary>
        public ReadOnlySpan<byte> MessagePack => Values.IsNil ? EmptyArray : Values.Encoded;

        /// <summary>
        /// An encoded array, or nil for a message that stands for a missing entry.
        /// </summary>
        internal Value Values { get; }

        private static ReadOnlySpan<byte> EmptyArray => new byte[] { 0x90 };

        /// <summary>An arg, counted from 0, or nil if there is no such arg.</summary>
        public Value this[int index] => Values[index];

        /// <summary>Returns an equal message that lasts for ever.</summary>
        public Message Copy() => WithArgs(Values.Copy());

        /// <summary>Goes through the args without making garbage.</summary>
        public Value.Enumerator GetEnumerator() => Values.GetEnumerator();

        IEnumerator<Value> IEnumerable<Value>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        /// <summary>Describes the message for a log: <c>lobby/ann/score [7]</c>.</summary>
        public override string ToString() => $"{Topic} {(Values.IsNil ? "[]" : Values.ToString())}";

        /// <summary>
        /// Makes a message from the fields of a frame. <paramref name="meta"/> may be nil.
        /// </summary>
        internal static Message Read(
            string? topic,
            in Value args,
            Origin origin,
            in Value meta,
            NameCache names,
            in Value ttlMs = default)
        {
            if (string.IsNullOrEmpty(topic) || args.Kind != ValueKind.Array)
            {
                throw Protocol.Violation("a message lacks its topic or args");
            }

            ttlMs.TryGetInt64(out long ttl);
            if (meta.Kind != ValueKind.Map)
            {
                return new Message(topic, args, origin, ttlMs: ttl);
            }

            string? sender = null;
            long version = 0, timeMs = 0;
            for (Value.Enumerator fields = meta.GetEnumerator(); fields.MoveNext();)
            {
                Value key = fields.Current;
                fields.MoveNext();
                if (key.Is("sender"))
                {
                    sender = names.Find(fields.Current);
                }
                else if (key.Is("version"))
                {
                    fields.Current.TryGetInt64(out version);
                }
                else if (key.Is("time_ms"))
                {
                    fields.Current.TryGetInt64(out timeMs);
                }
            }

            return new Message(topic, args, origin, sender, version, timeMs, ttl);
        }

        internal Message WithArgs(in Value args) =>
            new Message(Topic, args, Origin, _sender, Version, _timeMs, _ttlMs);
    }
}
