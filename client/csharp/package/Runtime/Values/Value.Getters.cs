#nullable enable
using System;
using System.Diagnostics.CodeAnalysis;
using System.Text;
using Crier.Wire;
using Decoder = Crier.Wire.Decoder;

namespace Crier
{
    // These members read scalars, strings and bytes. Each Get throws InvalidCastException where its
    // TryGet returns false.
    public readonly partial struct Value
    {
        /// <summary>Gets a boolean, or returns false if the value is something else.</summary>
        public bool TryGetBoolean(out bool value)
        {
            value = _format == Format.Boolean && _bits != 0;
            return _format == Format.Boolean;
        }

        /// <summary>
        /// Gets an integer, or returns false if the value is none or does not fit.
        /// </summary>
        public bool TryGetInt32(out int value)
        {
            bool fits = _format == Format.Signed && _bits >= int.MinValue && _bits <= int.MaxValue;
            value = fits ? (int)_bits : 0;
            return fits;
        }

        /// <inheritdoc cref="TryGetInt32"/>
        public bool TryGetInt64(out long value)
        {
            value = _format == Format.Signed ? _bits : 0;
            return _format == Format.Signed;
        }

        /// <inheritdoc cref="TryGetInt32"/>
        public bool TryGetUInt64(out ulong value)
        {
            bool fits = _format == Format.Unsigned || (_format == Format.Signed && _bits >= 0);
            value = fits ? unchecked((ulong)_bits) : 0;
            return fits;
        }

        /// <summary>Gets a float or an integer, or returns false if the value is neither.</summary>
        public bool TryGetDouble(out double value)
        {
            value = _format switch
            {
                Format.Signed => (double)_bits,
                Format.Unsigned => (double)unchecked((ulong)_bits),
                Format.Single => (double)BitConverter.Int32BitsToSingle(unchecked((int)_bits)),
                Format.Double => BitConverter.Int64BitsToDouble(_bits),
                _ => 0,
            };
            return _format >= Format.Signed && _format <= Format.Double;
        }

        /// <inheritdoc cref="TryGetDouble"/>
        public bool TryGetSingle(out float value)
        {
            bool isNumber = TryGetDouble(out double wide);
            value = (float)wide;
            return isNumber;
        }

        /// <summary>Gets a new string, or returns false if the value is something else.</summary>
        public bool TryGetString([NotNullWhen(true)] out string? value)
        {
            value = _format == Format.String
                ? _source as string ?? Encoding.UTF8.GetString(GetBytes())
                : null;
            return value != null;
        }

        /// <summary>Returns a boolean.</summary>
        /// <exception cref="InvalidCastException">The value is something else.</exception>
        public bool GetBoolean() =>
            TryGetBoolean(out bool value) ? value : throw IsNot("a boolean");

        /// <summary>Returns an integer.</summary>
        /// <exception cref="InvalidCastException">
        /// The value is no integer, or does not fit.
        /// </exception>
        public int GetInt32() => TryGetInt32(out int value) ? value : throw IsNot("an int");

        /// <inheritdoc cref="GetInt32"/>
        public long GetInt64() => TryGetInt64(out long value) ? value : throw IsNot("a long");

        /// <inheritdoc cref="GetInt32"/>
        public ulong GetUInt64() => TryGetUInt64(out ulong value) ? value : throw IsNot("a ulong");

        /// <summary>
        /// Returns a float or an integer. Another client can send NaN or an infinity.
        /// </summary>
        /// <exception cref="InvalidCastException">The value is not a number.</exception>
        public double GetDouble() =>
            TryGetDouble(out double value) ? value : throw IsNot("a number");

        /// <inheritdoc cref="GetDouble"/>
        public float GetSingle() => (float)GetDouble();

        /// <summary>
        /// Returns a new string, with U+FFFD in place of bytes that are not UTF-8.
        /// </summary>
        /// <exception cref="InvalidCastException">The value is something else.</exception>
        public string GetString() =>
            TryGetString(out string? value) ? value : throw IsNot("a string");

        /// <summary>Returns a new string, with '?' in place of each control character.</summary>
        /// <exception cref="InvalidCastException">The value is something else.</exception>
        public string GetPrintableString() => Text.MakePrintable(GetString(), int.MaxValue);

        /// <summary>
        /// Returns binary data, or the UTF-8 of a string. Received bytes are not copied.
        /// </summary>
        /// <exception cref="InvalidCastException">The value is something else.</exception>
        public ReadOnlySpan<byte> GetBytes() =>
            _format is Format.String or Format.Binary ? GetContents() : throw IsNot("bytes");

        /// <summary>
        /// Whether the value is this string. Unlike GetString, this makes no garbage.
        /// </summary>
        public bool Is(string text)
        {
            const int LargestOnStack = 1024;
            if (_format != Format.String || _source is string)
            {
                return _source is string own && own == text;
            }

            ReadOnlySpan<byte> utf8 = GetContents();
            if (utf8.Length != Encoding.UTF8.GetByteCount(text))
            {
                return false;
            }

            Span<byte> wanted = utf8.Length <= LargestOnStack
                ? stackalloc byte[utf8.Length]
                : new byte[utf8.Length];
            return utf8.IsEmpty
                || utf8.SequenceEqual(wanted.Slice(0, Encoding.UTF8.GetBytes(text, wanted)));
        }

        /// <summary>Returns the bytes of a string or of binary data.</summary>
        internal ArraySegment<byte> GetContents()
        {
            if (_source is string text)
            {
                return new ArraySegment<byte>(Encoding.UTF8.GetBytes(text));
            }

            var decoder = new Decoder(Bytes, Start, End);
            if (_isEncoded)
            {
                decoder.ReadHead(out _);
            }

            return new ArraySegment<byte>(Bytes, decoder.Position, End - decoder.Position);
        }

        private InvalidCastException IsNot(string wanted) =>
            new InvalidCastException(
                $"Expected {wanted}, but the value is {Text.MakePrintable(ToString(), 60)}.");
    }
}
