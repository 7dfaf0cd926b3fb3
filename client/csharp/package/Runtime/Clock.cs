#nullable enable
using System;
using System.Diagnostics;

namespace Crier
{
    /// <summary>Time in seconds, on a clock that a change of the date does not move.</summary>
    internal static class Clock
    {
        private static readonly double SecondsPerTick = 1.0 / Stopwatch.Frequency;

        public static double Now => Stopwatch.GetTimestamp() * SecondsPerTick;

        /// <summary>A negative time, such as Timeout.InfiniteTimeSpan, never passes.</summary>
        public static double After(TimeSpan time) =>
            time < TimeSpan.Zero ? double.PositiveInfinity : Now + time.TotalSeconds;
    }
}
