#nullable enable
using System;
using System.Text;
using Crier.Wire;

namespace Crier
{
    /// <summary>
    /// How a <see cref="CrierClient"/> connects. The client copies these when it is made.
    /// </summary>
    public sealed class CrierOptions
    {
        /// <summary>
        /// What the broker's log and listings call this client: at most 128 bytes of UTF-8.
        /// </summary>
        public string? Name { get; set; }

        /// <summary>
        /// The player's identity. A new session with the same key ends the old one, whose will is
        /// sent first.
        /// </summary>
        public string? Key { get; set; }

        /// <summary>The credential, of at most 8 KiB, where the broker has users.</summary>
        public string? Token { get; set; }

        /// <summary>
        /// What the broker sends for this client if its session ends without a goodbye.
        /// </summary>
        public Will? Will { get; set; }

        /// <summary>
        /// The text of a PEM file, whose certificates are trusted instead of the system's. It may
        /// hold a root, an intermediate or the broker's own certificate. The host name is always
        /// checked. On Mono, a root or an intermediate must have an RSA key.
        /// </summary>
        public string? TrustedCertificates { get; set; }

        /// <summary>
        /// Whether the client hears what it dispatches and announces itself. The default is true.
        /// </summary>
        public bool Echo { get; set; } = true;

        /// <summary>
        /// Whether this client never slows a sender down, and takes a gap instead.
        /// </summary>
        public bool IsObserver { get; set; }

        /// <summary>
        /// How long the session outlives a connection: 30 s by default. With zero it cannot be
        /// resumed.
        /// </summary>
        public TimeSpan Linger { get; set; } = TimeSpan.FromSeconds(30);

        /// <summary>
        /// How long a silent broker, or one step of connecting, is waited for: 4 s by default. Keep
        /// it over 2 s.
        /// </summary>
        public TimeSpan Timeout { get; set; } = TimeSpan.FromSeconds(4);

        /// <summary>
        /// How long the broker may keep messages so that they share a write: 0 by default, and 100
        /// ms at most.
        /// </summary>
        public TimeSpan Gather { get; set; }

        /// <summary>
        /// Whether the broker should write once a frame, just before each poll, which lets it carry
        /// more players. To see when bytes arrive, the client then reads even plain TCP through the
        /// thread pool, which on Mono makes garbage in each frame. A custom <see cref="Transport"/>
        /// is never paced.
        /// </summary>
        public bool Pace { get; set; }

        /// <summary>
        /// The limit on bytes that wait to be sent or acknowledged: 16 MiB by default, from 1 KiB
        /// to 256 MiB.
        /// </summary>
        public int MaxQueue { get; set; } = 16 << 20;

        /// <summary>
        /// The budget of <see cref="CrierClient.Poll()"/>: 2 ms by default. A negative time is no
        /// limit.
        /// </summary>
        public TimeSpan PollBudget { get; set; } = TimeSpan.FromMilliseconds(2);

        /// <summary>
        /// How long <see cref="CrierClient.Dispose"/> waits for the broker at most: 1 s by default.
        /// </summary>
        public TimeSpan DisposeTimeout { get; set; } = TimeSpan.FromSeconds(1);

        /// <summary>
        /// Makes a connection to an address, in place of the client's own TCP, TLS and WebSocket.
        /// </summary>
        public Func<string, ITransport>? Transport { get; set; }

        internal static string RequireToken(string token, string name) =>
            Encoding.UTF8.GetByteCount(token) <= 8 << 10
            ? token
            : throw new ArgumentException("A token cannot exceed 8 KiB.", name);

        internal CrierOptions CheckAndCopy()
        {
            Require.Name(Name, nameof(Name));
            Require.Name(Key, nameof(Key));
            RequireToken(Token ?? "", nameof(Token));
            Require.NotNegative(Linger, nameof(Linger));
            Require.NotNegative(DisposeTimeout, nameof(DisposeTimeout));
            Require.InRange(
                Timeout, TimeSpan.FromMilliseconds(1), TimeSpan.FromDays(1), nameof(Timeout));
            Require.InRange(Gather, TimeSpan.Zero, TimeSpan.FromMilliseconds(100), nameof(Gather));
            Require.InRange(MaxQueue, 1 << 10, 256 << 20, nameof(MaxQueue));
            return (CrierOptions)MemberwiseClone();
        }
    }
}
