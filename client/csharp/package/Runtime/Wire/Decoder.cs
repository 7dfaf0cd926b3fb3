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
            int tag = (int)ReadNumber(1);
            Format format;
            (format, number) = tag switch
            {
                <= 0x7f => (Format.Signed, tag),
                <= 0x8f => (Format.Map, 2 * (tag & 0x0f)),
                <= 0x9f => (Format.Array, tag & 0x0f),
                <= 0xbf => (Format.String, tag & 0x1f),
                0xc0 => (Format.Nil, 0),
                0xc1 => throw Protocol.Violation("a value is not MessagePack"),
                <= 0xc3 => (Format.Boolean, tag & 1),
                <= 0xc6 => (Format.Binary, ReadNumber(1 << (tag - 0xc4))),
                <= 0xc9 => (Format.Extension, ReadNumber(1 << (tag - 0xc7)) + 1),
                0xca => (Format.Single, ReadNumber(4)),
                0xcb => (Format.Double, ReadNumber(8)),
                <= 0xcf => (Format.Unsigned, ReadNumber(1 << (tag - 0xcc))),
                <= 0xd3 => (Format.Signed, ReadSigned(1 << (tag - 0xd0))),
                <= 0xd8 => (Format.Extension, (1 << (tag - 0xd4)) + 1),
                <= 0xdb => (Format.String, ReadNumber(1 << (tag - 0xd9))),
                <= 0xdd => (Format.Array, ReadNumber(2 << (tag - 0xdc))),
                <= 0xdf => (Format.Map, 2 * ReadNumber(2 << (tag - 0xde))),
                _ => (Format.Signed, (long)(sbyte)tag),
            };
            return format == Format.Unsigned && number >= 0 ? Format.Signed : format;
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
                throw Protocol.Violation("a value is cut short");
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
