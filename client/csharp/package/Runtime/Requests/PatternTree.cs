#nullable enable
using System.Collections.Generic;

namespace Crier.Requests
{
    /// <summary>
    /// Keeps a value for each pattern, and finds the values whose patterns match a topic.
    /// </summary>
    internal sealed class PatternTree<T>
        where T : class
    {
        private Dictionary<string, PatternTree<T>>? _children;
        private T? _value;

        /// <summary>Sets a pattern's value, or with null removes it.</summary>
        public void Set(string pattern, T? value) => Set(pattern.Split('/'), 0, value);

        /// <summary>
        /// Adds the values that match a topic, which is given as its levels, to a list.
        /// </summary>
        public void Match(string[] levels, List<T> found, int depth = 0)
        {
            if (depth == levels.Length && _value != null)
            {
                found.Add(_value);
            }

            bool allowsWildcard = depth > 0 || !levels[0].StartsWith('$');
            if (allowsWildcard && FindChild("#")?._value is T everything)
            {
                found.Add(everything);
            }

            if (depth < levels.Length)
            {
                FindChild(levels[depth])?.Match(levels, found, depth + 1);
                (allowsWildcard && levels[depth] != "+" ? FindChild("+") : null)?.Match(
                    levels, found, depth + 1);
            }
        }

        private PatternTree<T>? FindChild(string level) =>
            _children != null && _children.TryGetValue(level, out PatternTree<T>? child)
                ? child
                : null;

        private void Set(string[] levels, int depth, T? value)
        {
            if (depth == levels.Length)
            {
                _value = value;
                return;
            }

            _children ??= new Dictionary<string, PatternTree<T>>();
            PatternTree<T> child = _children[levels[depth]] = FindChild(levels[depth])
                ?? new PatternTree<T>();
            child.Set(levels, depth + 1, value);
            if (child._value == null && (child._children?.Count ?? 0) == 0)
            {
                _children.Remove(levels[depth]);
            }
        }
    }
}
