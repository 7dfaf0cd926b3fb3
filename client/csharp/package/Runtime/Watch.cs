#nullable enable
using System;
using System.Collections;
using System.Collections.Generic;
using Crier.Requests;

namespace Crier
{
    /// <summary>
    /// A local mirror of the cached entries that match a pattern, in no particular order. It lasts
    /// across sessions: after a gap, the client compares it with the broker and tells the
    /// differences.
    /// </summary>
    /// <remarks>
    /// The events run inside <see cref="CrierClient.Poll()"/>, when the mirror already shows the
    /// change. An entry's args last until that entry changes; use <see cref="Message.Copy"/> to
    /// keep them longer.
    /// </remarks>
    public sealed class Watch : IReadOnlyCollection<Message>, IDisposable
    {
        private readonly Watcher _watcher;

        internal Watch(Watcher watcher) => _watcher = watcher;

        /// <summary>An entry was there at the start, or is new.</summary>
        public event Action<Message>? Added
        {
            add => _watcher.Added += value;
            remove => _watcher.Added -= value;
        }

        /// <summary>
        /// An entry was stored again. A client that is behind may hear only the newest change.
        /// </summary>
        public event Action<Message>? Changed
        {
            add => _watcher.Changed += value;
            remove => _watcher.Changed -= value;
        }

        /// <summary>
        /// An entry was pulled, expired or lost its owner. The message is its last one.
        /// </summary>
        public event Action<Message>? Removed
        {
            add => _watcher.Removed += value;
            remove => _watcher.Removed -= value;
        }

        /// <summary>The mirror has caught up: at first, and again after each gap.</summary>
        public event Action? CaughtUp
        {
            add => _watcher.CaughtUp += value;
            remove => _watcher.CaughtUp -= value;
        }

        /// <summary>The pattern that is watched.</summary>
        public string Pattern => _watcher.Pattern;

        /// <summary>Whether the mirror has caught up, and the client is connected.</summary>
        public bool IsCurrent => _watcher.IsCurrent;

        /// <summary>
        /// Why the watch was refused or has stopped, or null. A status reports this too. The mirror
        /// stays as it is, and the next session tries again.
        /// </summary>
        public CrierException? Error => _watcher.Error;

        /// <summary>The number of entries.</summary>
        public int Count => _watcher.Mirror.Entries.Count;

        /// <summary>Finds the entry of a topic, or returns false.</summary>
        public bool TryGet(string topic, out Message entry)
        {
            bool isFound = _watcher.Mirror.Entries.TryGetValue(topic, out Mirror.Entry? found);
            entry = isFound ? found!.Message : default;
            return isFound;
        }

        /// <summary>Goes through the entries without making garbage.</summary>
        public Enumerator GetEnumerator() => new Enumerator(_watcher.Mirror);

        IEnumerator<Message> IEnumerable<Message>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        /// <summary>Ends the watch. No event follows, and the mirror stays as it is.</summary>
        public void Dispose() => _watcher.End();

        /// <summary>Goes through the entries of a watch.</summary>
        public struct Enumerator : IEnumerator<Message>
        {
            private Dictionary<string, Mirror.Entry>.Enumerator _entries;

            internal Enumerator(Mirror mirror) => _entries = mirror.Entries.GetEnumerator();

            /// <inheritdoc/>
            public Message Current => _entries.Current.Value.Message;

            object IEnumerator.Current => Current;

            /// <inheritdoc/>
            public bool MoveNext() => _entries.MoveNext();

            readonly void IEnumerator.Reset() => throw new NotSupportedException();

            readonly void IDisposable.Dispose()
            {
            }
        }
    }
}
