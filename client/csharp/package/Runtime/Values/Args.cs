#nullable enable
using System;
using Crier.Wire;

namespace Crier
{
    /// <summary>
    /// The args of a message to send. Write one value, a tuple of up to seven, or a <c>Value[]</c>
    /// of any length: <c>Dispatch("score", 7)</c>, <c>Dispatch("move", (x, y, "run"))</c>. Neither
    /// a value nor a tuple makes garbage. <c>default</c> is no args.
    /// </summary>
    public readonly struct Args
    {
        /// <summary>This count means that the first value is an array of all the args.</summary>
        private const int IsSpread = -1;

        private readonly int _count;

        // A longer tuple nests another, which Mono boxes.
        private readonly (Value, Value, Value, Value, Value, Value, Value) _values;

        private Args(
            int count,
            Value a,
            Value b = default,
            Value c = default,
            Value d = default,
            Value e = default,
            Value f = default,
            Value g = default)
        {
            _count = count;
            _values = (a, b, c, d, e, f, g);
        }

        /// <summary>Makes one arg.</summary>
        public static implicit operator Args(Value value) => new Args(1, value);

        /// <summary>Makes one arg.</summary>
        public static implicit operator Args(bool value) => new Args(1, value);

        /// <summary>Makes one arg.</summary>
        public static implicit operator Args(byte value) => new Args(1, value);

        /// <summary>Makes one arg.</summary>
        public static implicit operator Args(ushort value) => new Args(1, value);

        /// <summary>Makes one arg.</summary>
        public static implicit operator Args(int value) => new Args(1, value);

        /// <summary>Makes one arg.</summary>
        public static implicit operator Args(uint value) => new Args(1, value);

        /// <summary>Makes one arg.</summary>
        public static implicit operator Args(long value) => new Args(1, value);

        /// <summary>Makes one arg.</summary>
        public static implicit operator Args(ulong value) => new Args(1, value);

        /// <summary>Makes one arg.</summary>
        public static implicit operator Args(float value) => new Args(1, value);

        /// <summary>Makes one arg.</summary>
        public static implicit operator Args(double value) => new Args(1, value);

        /// <summary>Makes one arg.</summary>
        public static implicit operator Args(string? value) => new Args(1, value);

        /// <summary>Makes one arg.</summary>
        public static implicit operator Args(byte[]? value) => new Args(1, value);

        /// <summary>Makes one arg.</summary>
        public static implicit operator Args(ArraySegment<byte> value) => new Args(1, value);

        /// <summary>Makes two args.</summary>
        public static implicit operator Args((Value A, Value B) args) =>
            new Args(2, args.A, args.B);

        /// <summary>Makes three args.</summary>
        public static implicit operator Args((Value A, Value B, Value C) args) =>
            new Args(3, args.A, args.B, args.C);

        /// <summary>Makes four args.</summary>
        public static implicit operator Args((Value A, Value B, Value C, Value D) args) =>
            new Args(4, args.A, args.B, args.C, args.D);

        /// <summary>Makes five args.</summary>
        public static implicit operator Args((Value A, Value B, Value C, Value D, Value E) args) =>
            new Args(5, args.A, args.B, args.C, args.D, args.E);

        /// <summary>Makes six args.</summary>
        public static implicit operator Args(
            (Value A, Value B, Value C, Value D, Value E, Value F) args) =>
            new Args(6, args.A, args.B, args.C, args.D, args.E, args.F);

        /// <summary>Makes seven args.</summary>
        public static implicit operator Args(
            (Value A, Value B, Value C, Value D, Value E, Value F, Value G) args) =>
            new Args(7, args.A, args.B, args.C, args.D, args.E, args.F, args.G);

        /// <summary>Makes an arg of each element.</summary>
        public static implicit operator Args(Value[] args) => Spread(Value.Array(args));

        /// <summary>
        /// Makes an arg of each element of an array, which may be from MessagePack. Nil has none.
        /// </summary>
        public static Args Spread(Value array) => array.Kind switch
        {
            ValueKind.Array => new Args(IsSpread, array),
            ValueKind.Nil => default,
            _ => throw new ArgumentException("The value is not an array.", nameof(array)),
        };

        internal void WriteTo(Encoder encoder, int depth)
        {
            if (_count == IsSpread)
            {
                encoder.Value(_values.Item1, depth + 1);
                return;
            }

            encoder.Head(Format.Array, _count);
            for (int i = 0; i < _count; i++)
            {
                encoder.Value(Get(i), depth);
            }
        }

        private Value Get(int index) => index switch
        {
            0 => _values.Item1,
            1 => _values.Item2,
            2 => _values.Item3,
            3 => _values.Item4,
            4 => _values.Item5,
            5 => _values.Item6,
            _ => _values.Item7,
        };
    }
}
