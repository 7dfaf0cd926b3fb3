#nullable enable
using System;
using System.Net;
using System.Threading.Tasks;
using Crier.Wire;

namespace Crier.Transports
{
    /// <summary>A server's address, and the lookup of its name.</summary>
    internal sealed class Host
    {
        private const int DefaultPort = 7477;

        private Task<IPAddress[]>? _lookup;

        public Host(string address)
        {
            bool hasScheme = address.Contains("://", StringComparison.Ordinal);
            if (!Uri.TryCreate(hasScheme ? address : "tcp://" + address, UriKind.Absolute, out Uri? uri)
                || uri.Scheme is not ("tcp" or "tls" or "ws" or "wss") || uri.Host == ""
                || uri.UserInfo != ""
                || uri.Port == 0 || address.EndsWith(":0", StringComparison.Ordinal)
                || (uri.Scheme is "tcp" or "tls" && uri.PathAndQuery is not ("" or "/")))
            {
                throw new ArgumentException(
                    $"\"{Text.MakePrintable(address, 200)}\" is not HOST:PORT, perhaps after tls://, ws:// or wss://.",
                    nameof(address));
            }

            Uri = uri;
        }

        public Uri Uri { get; }

        public string Name =>
            Uri.HostNameType == UriHostNameType.IPv6 ? Uri.DnsSafeHost : Uri.IdnHost;

        public int Port => Uri.Port > 0 ? Uri.Port : DefaultPort;

        public bool UsesTls => Uri.Scheme is "tls" or "wss";

        public bool UsesWebSocket => Uri.Scheme is "ws" or "wss";

        /// <summary>
        /// Returns the host's addresses, or null while they are looked up. A lookup that outlasts
        /// one try goes on, and the next try uses its answer.
        /// </summary>
        public IPAddress[]? Resolve()
        {
            if (_lookup == null && IPAddress.TryParse(Name, out IPAddress? numeric))
            {
                return new[] { numeric };
            }

            Task<IPAddress[]> lookup = _lookup ??= Dns.GetHostAddressesAsync(Name);
            if (!lookup.IsCompleted)
            {
                return null;
            }

            _lookup = null;
            return lookup.Exception == null
                ? lookup.Result
                : throw TransportError.Explain(
                    lookup.Exception, ErrorCode.Connect, "the name does not resolve: ");
        }
    }
}
