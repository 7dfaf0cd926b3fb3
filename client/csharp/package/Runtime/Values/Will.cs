#nullable enable
using System;
using Crier.Wire;

namespace Crier
{
    /// <summary>
    /// A message that the broker sends for a client whose session ends without a goodbye.
    /// </summary>
    public sealed class Will
    {
        /// <summary>The rest of a HELLO needs space too.</summary>
        private const int MaxSize = Protocol.MaxHello - (8 << 10);

        private Will(string topic, in Args args, CacheOptions? options)
        {
            Topics.RequireTopic(topic);
            Encoder encoder = new Encoder().Head(Format.Array, options == null ? 2 : 3);
            encoder.String(topic).Args(args, Protocol.SendDepth - 4);
            options?.WriteTo(encoder);
            if (encoder.Size > MaxSize)
            {
                throw new CrierException(ErrorCode.TooLarge, "a will cannot exceed 56 KiB", topic);
            }

            Encoded = Value.FromMessagePack(encoder.Span.ToArray());
        }

        internal Value Encoded { get; }

        /// <summary>Makes a will that is dispatched. The args are copied.</summary>
        /// <exception cref="CrierException">
        /// The topic is not valid, or the will exceeds 56 KiB.
        /// </exception>
        public static Will Dispatch(string topic, in Args args = default) =>
            new Will(topic, args, null);

        /// <summary>Makes a will that is cached, as by <see cref="CrierClient.Cache"/>.</summary>
        /// <exception cref="CrierException">
        /// The topic is not valid, or the will exceeds 56 KiB.
        /// </exception>
        public static Will Cache(
            string topic, in Args args = default, TimeSpan ttl = default, bool announce = false) =>
            new Will(topic, args, new CacheOptions(ttl, announce));
    }
}
