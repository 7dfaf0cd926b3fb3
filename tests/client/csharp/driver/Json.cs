using System;
using System.Globalization;
using System.Linq;
using Newtonsoft.Json.Linq;

namespace Crier.Driver
{
    /// <summary>Converts between the scenarios' JSON and the client's values.</summary>
    internal static class Json
    {
        private const long LargestExactInteger = (1L << 53) - 1;

        public static Args ToArgs(JToken args) => Args.Spread(ToValue(args));

        public static JArray FromArgs(Message message) => new JArray(message.Select(FromValue));

        public static TimeSpan? ToTime(JToken seconds) =>
            seconds == null ? null : TimeSpan.FromSeconds((double)seconds);

        /// <summary>Turns NoWorker into no_worker.</summary>
        public static string ToSnakeCase(Enum name) => string.Concat(
            name.ToString().Select(
                (letter, i) =>
                    (char.IsUpper(letter) && i > 0 ? "_" : "") + char.ToLowerInvariant(letter)));

        private static Value ToValue(JToken json) => json.Type switch
        {
            JTokenType.Null => Value.Nil,
            JTokenType.Boolean => (bool)json,
            JTokenType.Integer => (long)json,
            JTokenType.Float => (double)json,
            JTokenType.String => (string)json,
            JTokenType.Array => Value.Array(json.Select(ToValue).ToArray()),
            _ when json["int"] != null => ParseInteger((string)json["int"]),
            _ when json["bytes"] != null => ParseHex((string)json["bytes"]),
            _ =>
                Value.Map(
                    json["map"].Cast<JProperty>()
                        .SelectMany(pair => new[] { pair.Name, ToValue(pair.Value) }).ToArray()),
        };

        private static Value ParseInteger(string digits) => digits[0] == '-'
            ? (Value)long.Parse(digits, CultureInfo.InvariantCulture)
            : (Value)ulong.Parse(digits, CultureInfo.InvariantCulture);

        private static byte[] ParseHex(string hex) =>
            Enumerable.Range(0, hex.Length / 2)
                .Select(i => Convert.ToByte(hex.Substring(2 * i, 2), 16)).ToArray();

        private static JToken FromValue(Value value) => value.Kind switch
        {
            ValueKind.Nil => new JValue((object)null),
            ValueKind.Boolean => value.GetBoolean(),
            ValueKind.Integer when value.TryGetInt64(out long number)
                && number is >= -LargestExactInteger and <= LargestExactInteger => number,
            ValueKind.Integer => new JObject { ["int"] = value.ToString() },
            ValueKind.Float => value.GetDouble(),
            ValueKind.String => value.GetString(),
            ValueKind.Bytes =>
                new JObject { ["bytes"] = BitConverter.ToString(value.GetBytes().ToArray()).Replace("-", "").ToLowerInvariant() },
            ValueKind.Array => new JArray(value.Select(FromValue)),
            _ => new JObject
            {
                ["map"] = new JObject(
                    Enumerable.Range(0, value.Count / 2).Select(
                        i => new JProperty(value[2 * i].GetString(), FromValue(value[2 * i + 1])))),
            },
        };
    }
}
