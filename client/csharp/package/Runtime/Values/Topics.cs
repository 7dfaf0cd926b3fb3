#nullable enable
using System;
using Crier.Wire;

namespace Crier
{
    /// <summary>The rules for topics and patterns, which crier(7) describes.</summary>
    public static class Topics
    {
        /// <summary>
        /// Returns why nothing can be sent to this topic, or null if it is valid.
        /// </summary>
        public static string? FindTopicProblem(string? topic) =>
            FindTextProblem(topic, "a topic")
            ?? (topic.AsSpan().IndexOfAny('+', '#') >= 0 ? "a topic cannot contain + or #"
                : topic![0] == '$' ? "a topic that starts with $ is reserved for the broker"
                : null);

        /// <summary>Returns why this is not a pattern, or null if it is valid.</summary>
        public static string? FindPatternProblem(string? pattern)
        {
            string? problem = FindTextProblem(pattern, "a pattern");
            string[] levels = problem == null ? pattern!.Split('/') : Array.Empty<string>();
            for (int i = 0; i < levels.Length; i++)
            {
                if (levels[i].Length > 1 && levels[i].AsSpan().IndexOfAny('+', '#') >= 0)
                {
                    return "+ or # must be a whole level of a pattern";
                }

                if (levels[i] == "#" && i < levels.Length - 1)
                {
                    return "# must be the last level of a pattern";
                }
            }

            return problem;
        }

        /// <summary>
        /// Returns why this text, such as a player's name, is not a topic of one level, or null.
        /// </summary>
        public static string? FindLevelProblem(string? level) =>
            FindTopicProblem(level)
                ?? (level.AsSpan().IndexOf('/') >= 0 ? "a level cannot contain /" : null);

        /// <summary>
        /// Returns a level of a topic, counted from 0, or nothing if there is no such level.
        /// </summary>
        public static ReadOnlySpan<char> GetLevel(string topic, int index)
        {
            ReadOnlySpan<char> rest = topic.AsSpan();
            for (int slash; (slash = rest.IndexOf('/')) >= 0; index--)
            {
                if (index == 0)
                {
                    return rest.Slice(0, slash);
                }

                rest = rest.Slice(slash + 1);
            }

            return index == 0 ? rest : default;
        }

        internal static void RequireTopic(string topic) => Require(FindTopicProblem(topic), topic);

        internal static void RequirePattern(string pattern) =>
            Require(FindPatternProblem(pattern), pattern);

        private static string? FindTextProblem(string? text, string subject)
        {
            string? problem = string.IsNullOrEmpty(text)
                ? "cannot be empty"
                : Text.FindProblem(text, Protocol.MaxTopic);
            return problem == null ? null : $"{subject} {problem}";
        }

        private static void Require(string? problem, string? text)
        {
            if (problem != null)
            {
                throw new CrierException(
                    ErrorCode.BadTopic,
                    $"{problem}: \"{Text.MakePrintable(text ?? "", 80)}\"",
                    text);
            }
        }
    }
}
