#nullable enable
using System;
using Crier.Wire;

namespace Crier
{
    /// <summary>
    /// One arg of a message, or an element inside one. Numbers, booleans, strings and bytes convert
    /// to a value by themselves, without boxing.
    /// </summary>
    /// <remarks>
    /// A value borrows the array from which it was made. A received string, binary or container
    /// lasts as long as its <see cref="Message"/>, unless you <see cref="Copy"/> it.
    /// </remarks>
    public readonly partial struct Value
    {
        // A scalar has no source, and `_bits` is the scalar. Otherwise the source is a string, a
        // Value[], a byte[] or a Lease, and for the last three `_bits` is a start and an end in it.
        private readonly object? _source;
        private readonly long _bits;
        private readonly int _generation;
        private readonly Format _format;
        private readonly bool _isEncoded;

        private Value(Format format, long bits, object? source = null)
        {
            this = default;
            _format = format;
            _bits = bits;
            _source = source;
        }

        private Value(
            Format format, object source, int start, int end, bool isEncoded, int generation = 0)
            : this(format, ((long)start << 32) | (uint)end, source)
        {
            _isEncoded = isEncoded;
            _generation = generation;
        }

        /// <summary>No value. This is also <c>default(Value)</c>.</summary>
        public static Value Nil => default;

        /// <summary>The value's type.</summary>
        public ValueKind Kind => _format switch
        {
            Format.Nil => ValueKind.Nil,
            Format.Boolean => ValueKind.Boolean,
            Format.Signed or Format.Unsigned => ValueKind.Integer,
            Format.Single or Format.Double => ValueKind.Float,
            Format.String => ValueKind.String,
            Format.Binary => ValueKind.Bytes,
            Format.Array => ValueKind.Array,
            Format.Map => ValueKind.Map,
            _ => ValueKind.Extension,
        };

        /// <summary>Whether the value is nil, or does not exist.</summary>
        public bool IsNil => _format == Format.Nil;

        /// <summary>
        /// The MessagePack of a value that was received or copied, unless it is a scalar.
        /// </summary>
        internal ReadOnlySpan<byte> Encoded => new ReadOnlySpan<byte>(Bytes, Start, End - Start);

        private int Start => (int)(_bits >> 32);

        private int End => (int)_bits;

        private byte[] Bytes =>
            _source is Lease lease ? lease.GetBytes(_generation) : (byte[])_source!;

        /// <summary>Makes a boolean.</summary>
        public static implicit operator Value(bool value) =>
            new Value(Format.Boolean, value ? 1 : 0);

        /// <summary>Makes an integer.</summary>
        public static implicit operator Value(byte value) => new Value(Format.Signed, value);

        /// <summary>Makes an integer.</summary>
        public static implicit operator Value(ushort value) => new Value(Format.Signed, value);

        /// <summary>Makes an integer.</summary>
        public static implicit operator Value(int value) => new Value(Format.Signed, value);

        /// <summary>Makes an integer.</summary>
        public static implicit operator Value(uint value) => new Value(Format.Signed, value);

        /// <summary>Makes an integer.</summary>
        public static implicit operator Value(long value) => new Value(Format.Signed, value);

        /// <summary>Makes an integer.</summary>
        public static implicit operator Value(ulong value) =>
            new Value(
                value > long.MaxValue ? Format.Unsigned : Format.Signed, unchecked((long)value));

        /// <summary>Makes a float of four bytes.</summary>
        public static implicit operator Value(float value) =>
            new Value(Format.Single, BitConverter.SingleToInt32Bits(value));

        /// <summary>Makes a float of eight bytes.</summary>
        public static implicit operator Value(double value) =>
            new Value(Format.Double, BitConverter.DoubleToInt64Bits(value));

        /// <summary>Makes a string, or nil from null.</summary>
        public static implicit operator Value(string? value) =>
            value == null ? Nil : new Value(Format.String, 0, value);

        /// <summary>Makes binary data, or nil from null.</summary>
        public static implicit operator Value(byte[]? value) =>
            value == null ? Nil : new Value(Format.Binary, value, 0, value.Length, false);

        /// <summary>Makes binary data from part of an array.</summary>
        public static implicit operator Value(ArraySegment<byte> value) => value.Array == null
            ? Nil
            : new Value(
                Format.Binary, value.Array, value.Offset, value.Offset + value.Count, false);

        /// <summary>
        /// Makes an array. To avoid garbage, pass a <c>Value[]</c> that you fill again.
        /// </summary>
        public static Value Array(params Value[] elements) =>
            Array(new ArraySegment<Value>(elements));

        /// <summary>Makes an array from part of a <c>Value[]</c>.</summary>
        public static Value Array(ArraySegment<Value> elements) =>
            FromElements(Format.Array, elements);

        /// <summary>
        /// Makes a map from keys and values in turn: <c>Value.Map("x", 3, "y", 4)</c>.
        /// </summary>
        public static Value Map(params Value[] keysAndValues)
        {
            var elements = new ArraySegment<Value>(keysAndValues);
            return elements.Count % 2 == 0
                ? FromElements(Format.Map, elements)
                : throw new ArgumentException("The last key has no value.", nameof(keysAndValues));
        }

        /// <summary>
        /// Wraps one value that another serializer has encoded, without copying it.
        /// </summary>
        /// <exception cref="ArgumentException">
        /// The bytes are not exactly one MessagePack value.
        /// </exception>
        public static Value FromMessagePack(ArraySegment<byte> encoded)
        {
            const string Problem =
                "The bytes are not exactly one MessagePack value, nested 32 deep at most.";
            byte[] bytes = encoded.Array ?? throw new ArgumentNullException(nameof(encoded));
            var decoder = new Decoder(bytes, encoded.Offset, encoded.Offset + encoded.Count);
            try
            {
                Value value = Read(ref decoder, bytes, 0, Protocol.ReceiveDepth);
                return decoder.IsAtEnd
                    ? value
                    : throw new ArgumentException(Problem, nameof(encoded));
            }
            catch (CrierException)
            {
                throw new ArgumentException(Problem, nameof(encoded));
            }
        }

        /// <summary>Returns the value as MessagePack, in a new array.</summary>
        public byte[] ToMessagePack() =>
            (_isEncoded ? Encoded : new Encoder().Value(this, Protocol.ReceiveDepth).Span).ToArray();

        /// <summary>Returns an equal value that borrows nothing, and so lasts for ever.</summary>
        public Value Copy()
        {
            if (_source is null or string)
            {
                return this;
            }

            byte[] bytes = ToMessagePack();
            return new Value(_format, bytes, 0, bytes.Length, true);
        }

        /// <summary>
        /// Reads and checks the next value. The source is the decoder's array, or its lease.
        /// </summary>
        internal static Value Read(ref Decoder decoder, object source, int generation, int depth)
        {
            int start = decoder.Position;
            Format format = decoder.Skip(out long number, depth);
            return format < Format.String
                ? new Value(format, number)
                : new Value(format, source, start, decoder.Position, true, generation);
        }

        internal void WriteTo(Encoder encoder, int depth)
        {
            if (_source == null)
            {
                encoder.Head(_format, _bits);
            }
            else if (_source is string text)
            {
                encoder.String(text);
            }
            else if (_isEncoded)
            {
                RequireDepth(depth);
                encoder.Raw(Encoded);
            }
            else if (_source is Value[] elements)
            {
                encoder.Head(_format, depth > 0 ? End - Start : throw NestsTooDeep());
                for (int i = Start; i < End; i++)
                {
                    elements[i].WriteTo(encoder, depth - 1);
                }
            }
            else
            {
                encoder.Head(Format.Binary, End - Start).Raw(GetContents());
            }
        }

        private static Value FromElements(Format format, ArraySegment<Value> elements) => new Value(
            format,
            elements.Array ?? System.Array.Empty<Value>(),
            elements.Offset,
            elements.Offset + elements.Count,
            false);

        private static CrierException NestsTooDeep() =>
            new CrierException(ErrorCode.TooLarge, "the args nest too deep");

        private void RequireDepth(int depth)
        {
            try
            {
                new Decoder(Bytes, Start, End).Skip(out _, depth);
            }
            catch (CrierException)
            {
                throw NestsTooDeep();
            }
        }
    }
}
