#nullable enable
using System;

namespace Crier.Wire
{
    /// <summary>The options of a CACHE.</summary>
    internal readonly struct CacheOptions
    {
        public readonly TimeSpan Ttl;
        public readonly bool Announce, Owned;
        private readonly int _history;
        private readonly long? _ifVersion;
        private readonly bool _meta;

        public CacheOptions(
            TimeSpan ttl,
            bool announce,
            bool owned = false,
            int history = 1,
            long? ifVersion = null,
            bool meta = false)
        {
            Ttl = Require.NotNegative(ttl, nameof(ttl));
            Announce = announce;
            Owned = owned;
            _history = Require.InRange(history, 1, Protocol.MaxHistory, nameof(history));
            _ifVersion = Require.Version(ifVersion, nameof(ifVersion));
            _meta = meta || owned;
            if (owned && history > 1)
            {
                throw new ArgumentException(
                    "An owned entry cannot have a history.", nameof(history));
            }
        }

        public bool IsConditional => _ifVersion != null;

        public Features Needs =>
            _meta || _history > 1 || IsConditional ? Features.Watch : Features.None;

        public void WriteTo(Encoder encoder) => encoder.BeginOptions()
            .OptionIf(Ttl > TimeSpan.Zero, "ttl_ms", Protocol.Milliseconds(Ttl))
            .Flag("announce", Announce)
            .Flag("owned", Owned)
            .OptionIf(_history > 1, "history", _history)
            .OptionIf(IsConditional, "if_version", _ifVersion ?? 0)
            .Flag("meta", _meta);
    }
}
