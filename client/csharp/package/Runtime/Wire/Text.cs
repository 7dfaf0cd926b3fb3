#nullable enable
using System.Text;

namespace Crier.Wire
{
    /// <summary>Checks and cleans text that other people will see.</summary>
    internal static class Text
    {
        /// <summary>The most bytes in the reason for a failure.</summary>
        public const int MaxReason = 512;

        /// <summary>Returns why the text is not a name of at most so many bytes, or null.</summary>
        public static string? FindProblem(string text, int maxSize)
        {
            for (int i = 0; i < text.Length; i++)
            {
                if (char.IsControl(text[i]))
                {
                    return "cannot contain a control character";
                }

                if (char.IsSurrogate(text[i]) && !char.IsSurrogatePair(text, i++))
                {
                    return "cannot contain half of a surrogate pair";
                }
            }

            return Encoding.UTF8.GetByteCount(text) > maxSize
                ? $"cannot exceed {maxSize} bytes"
                : null;
        }

        /// <summary>
        /// Replaces control characters with '?', and cuts the text to a size in UTF-8.
        /// </summary>
        public static string MakePrintable(string text, int maxSize)
        {
            var plain = new StringBuilder();
            for (int i = 0; i < text.Length; i++)
            {
                bool isPair = char.IsSurrogatePair(text, i);
                char next = char.IsControl(text[i]) || (char.IsSurrogate(text[i]) && !isPair)
                    ? '?'
                    : text[i];
                maxSize -= next < 0x80 ? 1 : next < 0x800 ? 2 : isPair ? 4 : 3;
                if (maxSize < 0)
                {
                    break;
                }

                plain.Append(next);
                if (isPair)
                {
                    plain.Append(text[++i]);
                }
            }

            return plain.ToString();
        }
    }
}
