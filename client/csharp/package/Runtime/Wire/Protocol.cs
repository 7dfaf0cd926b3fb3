#nullable enable
using System;

namespace Crier.Wire
{
    /// <summary>The first element of a frame. crier-protocol(7) describes each.</summary>
    internal enum Op
    {
        Unknown = 0,
        Hello = 1,
        Subscribe = 2,
        Unsubscribe = 3,
        Dispatch = 4,
        Cache = 5,
        Pull = 6,
        Ping = 8,
        Ack = 9,
        Bye = 10,
        Call = 11,
        Answer = 12,
        Serve = 13,
        Unserve = 14,
        Watch = 15,
        Unwatch = 16,
        Will = 17,
        Auth = 18,
        Kick = 19,
        Pace = 20,
        Ok = 64,
        Error = 65,
        Gap = 66,
        Held = 67,
    }

    /// <summary>What a broker may list as its <c>features</c>.</summary>
    [Flags]
    internal enum Features
    {
        None = 0,
        Meta = 1 << 0,
        Call = 1 << 1,

        /// <summary>This includes versions, history and owned entries.</summary>
        Watch = 1 << 2,
        Will = 1 << 3,

        /// <summary>This includes KICK.</summary>
        Auth = 1 << 4,
        Pace = 1 << 5,
    }

    /// <summary>The fixed numbers of the protocol.</summary>
    internal static class Protocol
    {
        public const int Version = 1;
        public const int MaxTopic = 512;
        public const int MaxHello = 64 << 10;
        public const int MaxHistory = 1000;

        /// <summary>A client's frame may nest this deep, counting the frame itself.</summary>
        public const int SendDepth = 28;
        public const int ReceiveDepth = 32;

        /// <summary>
        /// The broker's frames may be this much longer than its <c>max_frame</c>.
        /// </summary>
        public const int FrameSlack = 1 << 10;

        /// <summary>An ACK is due when this many bytes have arrived since the last.</summary>
        public const int AckEvery = 64 << 10;

        public static CrierException Violation(string problem) =>
            new CrierException(
                ErrorCode.Protocol, $"the peer does not speak the protocol ({problem})");

        /// <summary>Rounds up, so that a short time does not become 0, which means never.</summary>
        public static long Milliseconds(TimeSpan time) =>
            (long)Math.Ceiling(time.TotalMilliseconds);
    }
}
