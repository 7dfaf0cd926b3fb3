#nullable enable
using System;

namespace Crier.Wire
{
    /// <summary>A frame from the broker. A field that the frame lacks is nil.</summary>
    internal readonly struct Frame
    {
        public readonly Op Op;
        public readonly long Id;
        public readonly Value First, Second, Third, Fourth;

        /// <summary>Decodes and checks the bytes that follow a frame's length.</summary>
        public Frame(Lease lease, int start, int end)
        {
            var decoder = new Decoder(lease.GetBytes(lease.Generation), start, end);
            if (decoder.ReadHead(out long count) != Format.Array || count < 2
                || decoder.ReadHead(out long op) != Format.Signed || op < 0
                || decoder.ReadHead(out Id) != Format.Signed || Id < 0 || Id > uint.MaxValue)
            {
                throw Protocol.Violation("a frame does not begin with an op and an id");
            }

            Op = op <= byte.MaxValue ? (Op)op : Op.Unknown;
            First = count > 2 ? ReadField(ref decoder, lease) : default;
            Second = count > 3 ? ReadField(ref decoder, lease) : default;
            Third = count > 4 ? ReadField(ref decoder, lease) : default;
            Fourth = count > 5 ? ReadField(ref decoder, lease) : default;
            for (; count > 6; count--)
            {
                ReadField(ref decoder, lease);
            }

            if (!decoder.IsAtEnd)
            {
                throw Protocol.Violation("a frame is shorter than its length");
            }
        }

        private static Value ReadField(ref Decoder decoder, Lease lease) =>
            Value.Read(ref decoder, lease, lease.Generation, Protocol.ReceiveDepth - 1);
    }

    /// <summary>The place of a frame that this client wrote, in the array of a queue.</summary>
    internal readonly struct OwnFrame
    {
        public readonly Op Op;
        public readonly int Id;

        /// <summary>
        /// The length that the frame states, which the broker's limit applies to.
        /// </summary>
        public readonly int Length;

        private readonly byte[] _bytes;
        private readonly int _start, _fields, _end;

        public OwnFrame(ByteQueue queue, long offset)
        {
            _bytes = queue.Bytes;
            _start = queue.IndexOf(offset);
            var decoder = new Decoder(_bytes, _start, queue.Tail);
            decoder.ReadHead(out long length);
            Length = (int)length;
            _end = decoder.Position + Length;
            decoder.ReadHead(out _);
            decoder.ReadHead(out long op);
            decoder.ReadHead(out long id);
            Op = (Op)op;
            Id = (int)id;
            _fields = decoder.Position;
        }

        /// <summary>The whole frame, with its length.</summary>
        public Span<byte> Span => new Span<byte>(_bytes, _start, Size);

        public int Size => _end - _start;

        /// <summary>
        /// Whether this is a frame of the program's that has the id 0, and so no request.
        /// </summary>
        public bool IsOneWay => Op == Op.Dispatch || Op == Op.Answer;

        public string? ReadTopic()
        {
            var decoder = new Decoder(_bytes, _fields, _end);
            return Value.Read(ref decoder, _bytes, 0, 0).TryGetString(out string? topic)
                ? topic
                : null;
        }
    }
}
