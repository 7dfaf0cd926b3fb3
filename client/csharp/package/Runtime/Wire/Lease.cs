#nullable enable
using System;

namespace Crier.Wire
{
    /// <summary>
    /// Lends an array to received values. When the array is wanted for other data, the lease gets a
    /// new generation, and the older values throw rather than show the wrong bytes.
    /// </summary>
    internal sealed class Lease
    {
        private byte[] _bytes = Array.Empty<byte>();

        public int Generation { get; private set; }

        public void Begin(byte[] bytes) => _bytes = bytes;

        public void End() => Generation++;

        public byte[] GetBytes(int generation) => generation == Generation
            ? _bytes
            : throw new InvalidOperationException(
                "The message's bytes have been reused. Call Copy() on a message or value to keep it.");
    }
}
