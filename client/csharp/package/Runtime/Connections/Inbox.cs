#nullable enable
using System;
using Crier.Wire;

namespace Crier.Connections
{
    /// <summary>The bytes that have arrived on a connection, which it cuts into frames.</summary>
    internal sealed class Inbox
    {
        private const int ReadSize = 64 << 10;

        private readonly ByteQueue _bytes = new ByteQueue();
        private readonly Lease _lease = new Lease();

        /// <summary>Returns how many bytes the transport had.</summary>
        public int Fill(ITransport transport)
        {
            _bytes.Reserve(ReadSize);
            int size = transport.Receive(_bytes.Bytes, _bytes.Tail, ReadSize);
            _bytes.Commit(size);
            return size;
        }

        /// <summary>
        /// Takes a frame and returns its size, or returns 0 if no whole frame is there. The frame's
        /// values last until <see cref="ReleaseFrame"/>.
        /// </summary>
        public int TakeFrame(out Frame frame, int maxLength)
        {
            frame = default;
            if (_bytes.Count == 0 || _bytes.Count < SizeOfLength(_bytes.Bytes[_bytes.Head]))
            {
                return 0;
            }

            var decoder = new Decoder(_bytes.Bytes, _bytes.Head, _bytes.Tail);
            if (decoder.ReadHead(out long length) != Format.Signed || length < 0
                || length > maxLength)
            {
                throw Protocol.Violation($"a frame's length is not from 0 to {maxLength}");
            }

            if (length > _bytes.Tail - decoder.Position)
            {
                return 0;
            }

            int end = decoder.Position + (int)length, size = end - _bytes.Head;
            _lease.Begin(_bytes.Bytes);
            frame = new Frame(_lease, decoder.Position, end);
            _bytes.Skip(size);
            return size;
        }

        public void ReleaseFrame() => _lease.End();

        /// <summary>
        /// Any text passes for a short length, so we know another kind of server by its second
        /// byte.
        /// </summary>
        public void CheckFirstBytes()
        {
            const byte TlsAlert = 0x15, TlsMajorVersion = 3, FirstNotAscii = 0x80;
            var bytes = new ArraySegment<byte>(_bytes.Bytes, _bytes.Head, _bytes.Count);
            if (bytes.Count >= 2 && bytes[0] < FirstNotAscii && bytes[1] < FirstNotAscii)
            {
                throw bytes[0] == TlsAlert && bytes[1] == TlsMajorVersion
                    ? new CrierException(ErrorCode.Tls, "this port speaks TLS: use tls://")
                    : Protocol.Violation(
                        "another kind of server is on this port; for WebSocket, use ws://");
            }
        }

        public void Clear() => _bytes.Reset();

        private static int SizeOfLength(byte tag) =>
            tag >= 0xcc && tag <= 0xd3 ? 1 + (1 << (tag & 3)) : 1;
    }
}
