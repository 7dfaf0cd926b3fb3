#nullable enable
using System;
using System.Globalization;
using System.Text;
using System.Text.RegularExpressions;
using Crier.Sessions;

namespace Crier.Requests
{
    /// <summary>
    /// Warns a minute before a JSON Web Token expires, or halfway if less than two were left.
    /// </summary>
    internal sealed class TokenWarning
    {
        private const double Notice = 60;

        /// <summary>
        /// A program may answer each warning with a token that is no better, so warnings keep a
        /// distance.
        /// </summary>
        private const double ShortestDelay = 0.5;

        /// <summary>
        /// Matches a brace, or a string with the whole number that may follow it as its value.
        /// </summary>
        private const string JsonPart = @"[{}]|""(?<key>(?>[^""\\]+|\\.)*)""(?:\s*:\s*(?<number>[0-9]+))?";

        private double _expiry, _due = double.PositiveInfinity;

        public void Schedule(in Value token)
        {
            double left = token.TryGetString(out string? text)
                ? FindLifetime(text, DateTimeOffset.UtcNow.ToUnixTimeMilliseconds() / 1000.0)
                : double.PositiveInfinity;
            _expiry = Clock.Now + left;
            _due =
                Clock.Now + Math.Max(left > 2 * Notice ? left - Notice : left / 2, ShortestDelay);
        }

        public void ReportIfDue(Session session, double now)
        {
            if (now >= _due && !session.HasEnded)
            {
                _due = double.PositiveInfinity;
                long seconds = (long)Math.Max(_expiry - now, 0);
                session.Callbacks.Report(
                    StatusKind.TokenExpiring, $"the token expires in {seconds} s", count: seconds);
            }
        }

        /// <summary>
        /// Returns the seconds that a token has left at a date, or infinity if that is not known.
        /// </summary>
        private static double FindLifetime(string token, double date)
        {
            double expiry = double.PositiveInfinity, issued = 0;
            int depth = 0;
            foreach (Match part in Regex.Matches(DecodeClaims(token), JsonPart))
            {
                depth += part.Value == "{" ? 1 : part.Value == "}" ? -1 : 0;
                if (depth == 1
                    && double.TryParse(
                        part.Groups["number"].Value,
                        NumberStyles.None,
                        CultureInfo.InvariantCulture,
                        out double time))
                {
                    expiry = part.Groups["key"].Value == "exp" ? time : expiry;
                    issued = part.Groups["key"].Value == "iat" ? time : issued;
                }
            }

            // If the token seems to be issued in the future, this machine's clock is slow.
            return expiry - Math.Max(date, issued);
        }

        private static string DecodeClaims(string token)
        {
            string[] parts = token.Split('.');
            string base64 = parts.Length == 3 ? parts[1].Replace('-', '+').Replace('_', '/') : "";
            var bytes = new byte[base64.Length];
            return base64 != ""
                && Convert.TryFromBase64String(
                    base64.PadRight((base64.Length + 3) / 4 * 4, '='), bytes, out int size)
                ? Encoding.UTF8.GetString(bytes, 0, size)
                : "";
        }
    }
}
