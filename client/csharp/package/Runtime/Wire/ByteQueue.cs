#nullable enable
using System;

namespace Crier.Wire
{
    /// <summary>
    /// A queue of bytes in one array. It counts every byte that has passed through, so a place in
    /// the queue can be named by an offset that never changes.
    /// </summary>
    internal sealed class ByteQueue
    {
        private const int LargestKeptArray = 4 << 20;

        /// <summary>The array. <see cref="Reserve"/> may replace it or move its contents.</summary>
        public byte[] Bytes { get; private set; } = Array.Empty<byte>();

        /// <summary>The index of the first byte.</summary>
        public int Head { get; private set; }

        /// <summary>The index after the last byte.</summary>
        public int Tail { get; private set; }

        /// <summary>The offset of the first byte.</summary>
        public long Start { get; private set; }

        public long End => Start + Count;

        public int Count => Tail - Head;

        public ReadOnlySpan<byte> Span => new ReadOnlySpan<byte>(Bytes, Head, Count);

        public int IndexOf(long offset) => Head + (int)(offset - Start);

        /// <summary>Makes space after the tail, for the caller to fill and commit.</summary>
        public void Reserve(int size)
        {
            if (Bytes.Length - Tail >= size)
            {
                return;
            }

            // Moving the contents only when that frees as much as it copies keeps the cost linear.
            bool isWorthMoving = Head >= Count && Bytes.Length - Count >= size;
            MoveTo(isWorthMoving ? Bytes : new byte[Math.Max(2 * Count + size, 64)], 0);
        }

        public void Commit(int size) => Tail += size;

        public void Append(byte value)
        {
            Reserve(1);
            Bytes[Tail++] = value;
        }

        public void Append(ReadOnlySpan<byte> bytes)
        {
            Reserve(bytes.Length);
            bytes.CopyTo(new Span<byte>(Bytes, Tail, bytes.Length));
            Tail += bytes.Length;
        }

        /// <summary>
        /// Puts bytes before the head. The offsets of the other bytes do not change.
        /// </summary>
        public void Prepend(ReadOnlySpan<byte> bytes)
        {
            if (Head < bytes.Length)
            {
                MoveTo(new byte[bytes.Length + Count], bytes.Length);
            }

            Head -= bytes.Length;
            Start -= bytes.Length;
            bytes.CopyTo(new Span<byte>(Bytes, Head, bytes.Length));
        }

        /// <summary>Removes bytes from the head.</summary>
        public void Skip(int size)
        {
            Head += size;
            Start += size;
            if (Count > 0)
            {
                return;
            }

            Head = Tail = 0;
            if (Bytes.Length > LargestKeptArray)
            {
                Bytes = Array.Empty<byte>();
            }
        }

        /// <summary>Empties the queue, and counts offsets from 0 again.</summary>
        public void Reset()
        {
            Skip(Count);
            Start = 0;
        }

        private void MoveTo(byte[] target, int index)
        {
            int count = Count;
            Buffer.BlockCopy(Bytes, Head, target, index, count);
            Bytes = target;
            Head = index;
            Tail = index + count;
        }
    }
}
