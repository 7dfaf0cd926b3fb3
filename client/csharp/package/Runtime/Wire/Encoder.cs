#nullable enable
using System;
using System.Text;

namespace Crier.Wire
{
    /// <summary>Writes MessagePack into a buffer that is used again for each frame.</summary>
    internal sealed class Encoder
    {
        private readonly ByteQueue _buffer = new ByteQueue();
        private int _optionsIndex;

        public ReadOnlySpan<byte> Span => _buffer.Span;

        public int Size => _buffer.Count;

        /// <summary>Begins a frame that has this many fields after its op and id.</summary>
        public Encoder BeginFrame(Op op, int id, int fields)
        {
            _buffer.Reset();
            return Head(Format.Array, 2 + fields).Integer((int)op).Integer(id);
        }

        /// <summary>Appends the frame to a queue, with its length before it.</summary>
        public void EndFrame(ByteQueue queue)
        {
            AppendInteger(queue, Size);
            queue.Append(Span);
        }

        /// <summary>Begins a map to which up to 15 options can be added.</summary>
        public Encoder BeginOptions()
        {
            _optionsIndex = Size;
            return Head(Format.Map, 0);
        }

        /// <summary>Adds an option's name. The caller then writes its value.</summary>
        public Encoder Option(string name)
        {
            _buffer.Bytes[_optionsIndex]++;
            return String(name);
        }

        public Encoder OptionIf(bool isWanted, string name, in Value value) =>
            isWanted ? Option(name).Value(value) : this;

        /// <summary>Adds an option whose default is false.</summary>
        public Encoder Flag(string name, bool value) => OptionIf(value, name, true);

        /// <summary>
        /// Writes a value, whose containers may nest <paramref name="depth"/> deep.
        /// </summary>
        public Encoder Value(in Value value, int depth = Protocol.SendDepth - 2)
        {
            value.WriteTo(this, depth);
            return this;
        }

        /// <summary>Writes args, whose containers may nest <paramref name="depth"/> deep.</summary>
        public Encoder Args(in Args args, int depth = Protocol.SendDepth - 2)
        {
            args.WriteTo(this, depth);
            return this;
        }

        public Encoder Integer(long value)
        {
            AppendInteger(_buffer, value);
            return this;
        }

        /// <summary>Writes an integer in four bytes, so that it can be overwritten later.</summary>
        public Encoder WideInteger(uint value) => Tagged(0xce, value, 4);

        public Encoder String(string text)
        {
            int size = Encoding.UTF8.GetByteCount(text);
            Head(Format.String, size);
            _buffer.Reserve(size);
            _buffer.Commit(
                Encoding.UTF8.GetBytes(text, 0, text.Length, _buffer.Bytes, _buffer.Tail));
            return this;
        }

        public Encoder Raw(ReadOnlySpan<byte> bytes)
        {
            _buffer.Append(bytes);
            return this;
        }

        /// <summary>
        /// Writes what <see cref="Decoder.ReadHead"/> reads, except for an extension.
        /// </summary>
        public Encoder Head(Format format, long number) => format switch
        {
            Format.Nil => Tagged(0xc0, 0, 0),
            Format.Boolean => Tagged(0xc2 + number, 0, 0),
            Format.Signed => Integer(number),
            Format.Unsigned => Tagged(0xcf, number, 8),
            Format.Single => Tagged(0xca, number, 4),
            Format.Double => Tagged(0xcb, number, 8),
            Format.String when number < 32 => Tagged(0xa0 + number, 0, 0),
            Format.String =>
                number <= byte.MaxValue ? Tagged(0xd9, number, 1) : Length(0xda, number),
            Format.Binary =>
                number <= byte.MaxValue ? Tagged(0xc4, number, 1) : Length(0xc5, number),
            Format.Array => number < 16 ? Tagged(0x90 + number, 0, 0) : Length(0xdc, number),
            Format.Map => number < 32 ? Tagged(0x80 + number / 2, 0, 0) : Length(0xde, number / 2),
            _ => throw new ArgumentOutOfRangeException(nameof(format)),
        };

        private static void AppendInteger(ByteQueue queue, long value)
        {
            (long tag, int size) = value switch
            {
                < int.MinValue => (0xd3, 8),
                < short.MinValue => (0xd2, 4),
                < sbyte.MinValue => (0xd1, 2),
                < -32 => (0xd0, 1),
                <= sbyte.MaxValue => (value, 0),
                <= byte.MaxValue => (0xcc, 1),
                <= ushort.MaxValue => (0xcd, 2),
                <= uint.MaxValue => (0xce, 4),
                _ => (0xcfL, 8),
            };
            AppendTagged(queue, tag, value, size);
        }

        private static void AppendTagged(ByteQueue queue, long tag, long number, int size)
        {
            queue.Append((byte)tag);
            for (int shift = 8 * (size - 1); shift >= 0; shift -= 8)
            {
                queue.Append((byte)(number >> shift));
            }
        }

        private Encoder Tagged(long tag, long number, int size)
        {
            AppendTagged(_buffer, tag, number, size);
            return this;
        }

        /// <summary>
        /// The tag is that for a length of two bytes, and the next tag is that for four.
        /// </summary>
        private Encoder Length(int tag, long length) =>
            length <= ushort.MaxValue ? Tagged(tag, length, 2) : Tagged(tag + 1, length, 4);
    }
}
