#nullable enable

namespace Crier.Wire
{
    /// <summary>Reads MessagePack without allocating. It is safe on any bytes.</summary>
    internal struct Decoder
    {
        private readonly byte[] _bytes;
        private readonly int _end;

        public Decoder(byte[] bytes, int start, int end)
        {
            _bytes = bytes;
            Position = start;
            _end = end;
        }

        public int Position { get; private set; }

        public readonly bool IsAtEnd => Position == _end;

        /// <summary>
        /// Reads the head of a value. The number is a scalar's bits, the bytes that follow in a
        /// string, binary or extension, or the elements of a container. A map has two for each key.
        /// </summary>
        public Format ReadHead(out long number)
        {
            int tag = Position < _end ? _bytes[Position++] : throw CutShort();
            number = tag switch
            {
                <= 0x7f => tag,
                <= 0x8f => 2 * (tag & 0x0f),
                <= 0x9f => tag & 0x0f,
                <= 0xbf => tag & 0x1f,
                0xc1 => throw Protocol.Violation("a value is not MessagePack"),
                <= 0xc3 => tag & 1,
                <= 0xc6 => ReadNumber(1 << (tag - 0xc4)),
                <= 0xc9 => ReadNumber(1 << (tag - 0xc7)) + 1,
                <= 0xcb => ReadNumber(4 << (tag - 0xca)),
                <= 0xcf => ReadNumber(1 << (tag - 0xcc)),
                <= 0xd3 => ReadSigned(1 << (tag - 0xd0)),
                <= 0xd8 => (1 << (tag - 0xd4)) + 1,
                <= 0xdb => ReadNumber(1 << (tag - 0xd9)),
                <= 0xdd => ReadNumber(2 << (tag - 0xdc)),
                <= 0xdf => 2 * ReadNumber(2 << (tag - 0xde)),
                _ => unchecked((sbyte)tag),
            };
            return tag switch
            {
                <= 0x7f or >= 0xe0 => Format.Signed,
                <= 0x8f or >= 0xde => Format.Map,
                <= 0x9f or >= 0xdc => Format.Array,
                <= 0xbf or >= 0xd9 => Format.String,
                <= 0xc1 => Format.Nil,
                <= 0xc3 => Format.Boolean,
                <= 0xc6 => Format.Binary,
                <= 0xc9 or >= 0xd4 => Format.Extension,
                0xca => Format.Single,
                0xcb => Format.Double,
                0xcf when number < 0 => Format.Unsigned,
                _ => Format.Signed,
            };
        }

        /// <summary>
        /// Reads a whole value, whose containers may nest <paramref name="depth"/> deep.
        /// </summary>
        public Format Skip(out long number, int depth)
        {
            Format format = ReadHead(out number);
            if (format >= Format.Array)
            {
                if (depth == 0)
                {
                    throw Protocol.Violation("a value nests too deep");
                }

                for (long i = 0; i < number; i++)
                {
                    Skip(out _, depth - 1);
                }
            }
            else if (format >= Format.String)
            {
                Require(number);
                Position += (int)number;
            }

            return format;
        }

        private static CrierException CutShort() => Protocol.Violation("a value is cut short");

        private long ReadNumber(int size)
        {
            Require(size);
            long number = 0;
            for (int i = 0; i < size; i++)
            {
                number = (number << 8) | _bytes[Position++];
            }

            return number;
        }

        private long ReadSigned(int size)
        {
            int unusedBits = 64 - 8 * size;
            return ReadNumber(size) << unusedBits >> unusedBits;
        }

        private readonly void Require(long size)
        {
            if (size > _end - Position)
            {
                throw CutShort();
            }
        }
    }

    /// <summary>
    /// The types of MessagePack: scalars, then those that hold bytes, then containers.
    /// </summary>
    internal enum Format : byte
    {
        Nil,
        Boolean,
        Signed,

        /// <summary>An integer above <see cref="long.MaxValue"/>.</summary>
        Unsigned,
        Single,
        Double,
        String,
        Binary,
        Extension,
        Array,
        Map,
    }
}
