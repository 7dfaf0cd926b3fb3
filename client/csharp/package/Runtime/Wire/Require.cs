#nullable enable
using System;

namespace Crier.Wire
{
    /// <summary>
    /// Checks the program's arguments against the protocol's ranges. Each returns its argument.
    /// </summary>
    internal static class Require
    {
        private const long MaxVersion = (1L << 53) - 1;

        public static int InRange(int value, int least, int most, string name) =>
            value >= least && value <= most
            ? value
            : throw new ArgumentOutOfRangeException(
                name, value, $"{name} must be from {least} to {most}.");

        public static TimeSpan InRange(
            TimeSpan value, TimeSpan least, TimeSpan most, string name) =>
            value >= least && value <= most
                ? value
                : throw new ArgumentOutOfRangeException(
                    name, value, $"{name} must be from {least} to {most}.");

        public static TimeSpan NotNegative(TimeSpan value, string name) => value >= TimeSpan.Zero
            ? value
            : throw new ArgumentOutOfRangeException(name, value, $"{name} cannot be negative.");

        public static long? Version(long? value, string name) => value < 0 || value > MaxVersion
            ? throw new ArgumentOutOfRangeException(name, value, "A version is from 0 to 2^53 - 1.")
            : value;

        public static string? Name(string? value, string name)
        {
            string? problem = value == null ? null : Text.FindProblem(value, 128);
            return problem == null
                ? value
                : throw new ArgumentException($"{name} {problem}.", name);
        }

        public static T NotNull<T>(T? value, string name)
            where T : class => value ?? throw new ArgumentNullException(name);
    }
}
