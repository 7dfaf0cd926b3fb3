#nullable enable
using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Text;
using Crier.Wire;
using Decoder = Crier.Wire.Decoder;

namespace Crier
{
    // These members read arrays and maps.
    public readonly partial struct Value : IEnumerable<Value>
    {
        private const int LongestDescription = 1000;

        /// <summary>
        /// The number of elements. A map has its keys and values in turn, and a scalar none.
        /// </summary>
        public int Count => GetEnumerator().Remaining;

        /// <summary>
        /// Finds an element by reading from the start, or returns nil. foreach is quicker for many.
        /// </summary>
        public Value this[int index]
        {
            get
            {
                if (_format < Format.Array || index < 0)
                {
                    return Nil;
                }

                if (!_isEncoded)
                {
                    return index < End - Start ? ((Value[])_source!)[Start + index] : Nil;
                }

                var decoder = new Decoder(Bytes, Start, End);
                decoder.ReadHead(out long count);
                if (index >= count)
                {
                    return Nil;
                }

                while (index-- > 0)
                {
                    decoder.Skip(out _, Protocol.ReceiveDepth);
                }

                return Read(ref decoder, _source!, _generation, Protocol.ReceiveDepth);
            }
        }

        /// <summary>Finds a key's value in a map, or returns nil.</summary>
        public Value this[string key]
        {
            get
            {
                Enumerator elements = GetEnumerator();
                while (_format == Format.Map && elements.MoveNext())
                {
                    bool isWanted = elements.Current.Is(key);
                    if (elements.MoveNext() && isWanted)
                    {
                        return elements.Current;
                    }
                }

                return Nil;
            }
        }

        /// <summary>Goes through the elements without making garbage.</summary>
        public Enumerator GetEnumerator() => new Enumerator(this);

        IEnumerator<Value> IEnumerable<Value>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        /// <summary>
        /// Describes the value for a log, in one line of about 1,000 characters at most.
        /// </summary>
        public override string ToString() => Describe(new StringBuilder()).ToString();

        private StringBuilder Describe(StringBuilder text)
        {
            if (_format < Format.Array)
            {
                return text.Append(DescribeLeaf());
            }

            bool isMap = _format == Format.Map;
            int index = 0;
            text.Append(isMap ? '{' : '[');
            foreach (Value element in this)
            {
                text.Append(index == 0 ? "" : isMap && index % 2 == 1 ? ": " : ", ");
                if (text.Length > LongestDescription)
                {
                    text.Append("...");
                    break;
                }

                element.Describe(text);
                index++;
            }

            return text.Append(isMap ? '}' : ']');
        }

        private string DescribeLeaf() => _format switch
        {
            Format.Nil => "nil",
            Format.Boolean => GetBoolean() ? "true" : "false",
            Format.Signed => GetInt64().ToString(CultureInfo.InvariantCulture),
            Format.Unsigned => GetUInt64().ToString(CultureInfo.InvariantCulture),
            Format.Single => GetSingle().ToString("R", CultureInfo.InvariantCulture),
            Format.Double => GetDouble().ToString("R", CultureInfo.InvariantCulture),
            Format.String => $"\"{Text.MakePrintable(GetString(), LongestDescription)}\"",
            Format.Binary => $"<{GetBytes().Length} bytes>",
            _ => "<extension>",
        };

        /// <summary>Goes through the elements of an array or map.</summary>
        public struct Enumerator : IEnumerator<Value>
        {
            private readonly Value _container;
            private int _position;

            internal Enumerator(in Value container)
            {
                this = default;
                if (container._format < Format.Array)
                {
                    return;
                }

                _container = container;
                _position = container.Start;
                Remaining = container.End - container.Start;
                if (container._isEncoded)
                {
                    var decoder = new Decoder(container.Bytes, container.Start, container.End);
                    decoder.ReadHead(out long count);
                    _position = decoder.Position;
                    Remaining = (int)count;
                }
            }

            /// <inheritdoc/>
            public Value Current { get; private set; }

            readonly object IEnumerator.Current => Current;

            internal int Remaining { get; private set; }

            /// <inheritdoc/>
            public bool MoveNext()
            {
                if (Remaining == 0)
                {
                    return false;
                }

                Remaining--;
                if (!_container._isEncoded)
                {
                    Current = ((Value[])_container._source!)[_position++];
                    return true;
                }

                var decoder = new Decoder(_container.Bytes, _position, _container.End);
                Current = Read(
                    ref decoder,
                    _container._source!,
                    _container._generation,
                    Protocol.ReceiveDepth);
                _position = decoder.Position;
                return true;
            }

            void IEnumerator.Reset() => this = new Enumerator(_container);

            readonly void IDisposable.Dispose()
            {
            }
        }
    }
}
