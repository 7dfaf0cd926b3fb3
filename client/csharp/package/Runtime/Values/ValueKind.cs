#nullable enable

namespace Crier
{
    /// <summary>The type of a <see cref="Value"/>.</summary>
    public enum ValueKind
    {
        /// <summary>
        /// No value. An arg, element or key that does not exist also reads as nil.
        /// </summary>
        Nil,

        /// <summary>True or false.</summary>
        Boolean,

        /// <summary>
        /// An integer from <see cref="long.MinValue"/> to <see cref="ulong.MaxValue"/>.
        /// </summary>
        Integer,

        /// <summary>A <see cref="float"/> or a <see cref="double"/>.</summary>
        Float,

        /// <summary>Text.</summary>
        String,

        /// <summary>Binary data.</summary>
        Bytes,

        /// <summary>A list of values.</summary>
        Array,

        /// <summary>Keys and their values.</summary>
        Map,

        /// <summary>
        /// A MessagePack extension, which <see cref="Value.ToMessagePack"/> gives whole.
        /// </summary>
        Extension,
    }
}
