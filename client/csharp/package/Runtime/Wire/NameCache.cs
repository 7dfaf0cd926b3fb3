#nullable enable
using System;
using System.Collections.Generic;
using System.Text;

namespace Crier.Wire
{
    /// <summary>
    /// Gives the same string each time that a topic or a sender's name arrives, so that a message
    /// makes no garbage. When the cache is full, it forgets everything and begins again.
    /// </summary>
    internal sealed class NameCache : IEqualityComparer<ArraySegment<byte>>
    {
        public const int Capacity = 1 << 14;

        private readonly Dictionary<ArraySegment<byte>, string> _names;

        public NameCache() => _names = new Dictionary<ArraySegment<byte>, string>(this);

        /// <summary>
        /// Returns null unless the value is a received string no longer than a topic.
        /// </summary>
        public string? Find(in Value value)
        {
            if (value.Kind != ValueKind.String)
            {
                return null;
            }

            ArraySegment<byte> utf8 = value.GetContents();
            if (_names.TryGetValue(utf8, out string? name) || utf8.Count > Protocol.MaxTopic)
            {
                return name;
            }

            if (_names.Count == Capacity)
            {
                _names.Clear();
            }

            name = Encoding.UTF8.GetString(utf8.Array, utf8.Offset, utf8.Count);
            _names.Add(new ArraySegment<byte>(utf8.AsSpan().ToArray()), name);
            return name;
        }

        public bool Equals(ArraySegment<byte> x, ArraySegment<byte> y) =>
            x.AsSpan().SequenceEqual(y);

        /// <summary>
        /// HashCode has a random seed, so other players cannot choose topics that collide.
        /// </summary>
        public int GetHashCode(ArraySegment<byte> obj)
        {
            var hash = new HashCode();
            byte[] bytes = obj.Array!;
            int index = obj.Offset, end = obj.Offset + obj.Count;
            for (; index + sizeof(int) <= end; index += sizeof(int))
            {
                hash.Add(BitConverter.ToInt32(bytes, index));
            }

            for (; index < end; index++)
            {
                hash.Add((int)bytes[index]);
            }

            return hash.ToHashCode();
        }
    }
}
