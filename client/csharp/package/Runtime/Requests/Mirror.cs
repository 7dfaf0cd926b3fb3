#nullable enable
using System;
using System.Collections.Generic;
using Crier.Wire;

namespace Crier.Requests
{
    /// <summary>
    /// The entries of a watch. An entry keeps its array, so a change makes no garbage.
    /// </summary>
    internal sealed class Mirror
    {
        private const long MaxSize = 256 << 20;
        private const int EntryOverhead = 256;

        private long _size;
        private int _snapshot;

        public enum Change
        {
            None,
            Added,
            Changed,
            Full,
        }

        public Dictionary<string, Entry> Entries { get; } = new Dictionary<string, Entry>();

        /// <summary>Marks every entry as stale, until the broker sends it again.</summary>
        public void BeginSnapshot() => _snapshot++;

        public List<string> FindStale()
        {
            var stale = new List<string>();
            foreach (KeyValuePair<string, Entry> pair in Entries)
            {
                if (pair.Value.Snapshot != _snapshot)
                {
                    stale.Add(pair.Key);
                }
            }

            return stale;
        }

        public Change Put(in Message message, out Message stored)
        {
            stored = default;
            bool isNew = !Entries.TryGetValue(message.Topic, out Entry? entry);
            entry ??= new Entry();
            entry.Snapshot = _snapshot;
            if (!isNew && entry.Message.Version == message.Version
                && entry.Message.MessagePack.SequenceEqual(message.MessagePack))
            {
                return Change.None;
            }

            long growth = Math.Max(
                0,
                message.MessagePack.Length - entry.Capacity) + (isNew ? SizeOf(message.Topic) : 0);
            if (_size + growth > MaxSize)
            {
                return Change.Full;
            }

            _size += growth;
            stored = entry.Store(message);
            if (isNew)
            {
                Entries.Add(message.Topic, entry);
            }

            return isNew ? Change.Added : Change.Changed;
        }

        public Entry? Remove(string topic)
        {
            if (Entries.Remove(topic, out Entry? entry))
            {
                _size -= entry.Capacity + SizeOf(topic);
            }

            return entry;
        }

        private static int SizeOf(string topic) => EntryOverhead + sizeof(char) * topic.Length;

        public sealed class Entry
        {
            private readonly Lease _lease = new Lease();
            private byte[] _bytes = Array.Empty<byte>();

            public Message Message { get; private set; }

            public int Snapshot { get; set; }

            public int Capacity => _bytes.Length;

            public Message Store(in Message message)
            {
                ReadOnlySpan<byte> args = message.MessagePack;
                _bytes = args.Length > _bytes.Length ? new byte[args.Length] : _bytes;
                args.CopyTo(_bytes);
                _lease.End();
                _lease.Begin(_bytes);
                var decoder = new Decoder(_bytes, 0, args.Length);
                return Message = message.WithArgs(
                    Value.Read(ref decoder, _lease, _lease.Generation, Protocol.ReceiveDepth));
            }
        }
    }
}
