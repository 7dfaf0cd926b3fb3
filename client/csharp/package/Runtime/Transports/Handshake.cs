#nullable enable
using System;
using System.IO;
using System.Net.Security;
using System.Net.Sockets;
using System.Net.WebSockets;
using System.Security.Authentication;
using System.Security.Cryptography;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Crier.Transports
{
    /// <summary>Puts TLS and WebSocket on a connected socket.</summary>
    internal static class Handshake
    {
        private const int MaxResponse = 16 << 10;

        public static async Task<ITransport> RunAsync(Socket socket, Host host, Trust trust)
        {
            socket.Blocking = true; // NetworkStream demands this. Only its asynchronous calls are used.
            Stream stream = new NetworkStream(socket, ownsSocket: true);
            try
            {
                if (host.UsesTls)
                {
                    stream = await StartTlsAsync(stream, host, trust).ConfigureAwait(false);
                }

                WebSocket? webSocket = host.UsesWebSocket
                    ? await UpgradeAsync(stream, host).ConfigureAwait(false)
                    : null;
                return new PumpedTransport(socket, stream, webSocket);
            }
            catch
            {
                stream.Dispose();
                throw;
            }
        }

        private static async Task<Stream> StartTlsAsync(Stream stream, Host host, Trust trust)
        {
            string? problem = null;
            var tls = new SslStream(
                stream,
                false,
                (_, certificate, chain, errors) =>
                    (problem = trust.FindProblem(host.Name, certificate, chain, errors)) == null);
            try
            {
                await tls.AuthenticateAsClientAsync(
                    host.Name, null, SslProtocols.None, false).ConfigureAwait(false);
                return tls;
            }
            catch (Exception error)
            {
                tls.Dispose();
                throw problem != null
                    ? new CrierException(ErrorCode.Tls, problem)
                    : TransportError.Explain(error, ErrorCode.Tls, "the TLS handshake failed: ");
            }
        }

        /// <summary>
        /// ClientWebSocket cannot use our socket, and on Mono it ignores the choice of
        /// certificates.
        /// </summary>
        private static async Task<WebSocket> UpgradeAsync(Stream stream, Host host)
        {
            string key = Convert.ToBase64String(Guid.NewGuid().ToByteArray());
            string name = host.Uri.HostNameType == UriHostNameType.IPv6 ? host.Uri.Host : host.Name;
            string port = host.Uri.IsDefaultPort ? "" : $":{host.Port}";
            string request = $"GET {host.Uri.PathAndQuery} HTTP/1.1\r\nHost: {name}{port}\r\n"
                + "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
                + $"Sec-WebSocket-Key: {key}\r\nSec-WebSocket-Protocol: crier\r\n\r\n";
            await stream.WriteAsync(
                Encoding.ASCII.GetBytes(request).AsMemory()).ConfigureAwait(false);

            string response = await ReadResponseAsync(stream).ConfigureAwait(false);
            if (!response.StartsWith("HTTP/1.1 101", StringComparison.Ordinal)
                || !response.Contains(ComputeAccept(key), StringComparison.Ordinal))
            {
                string status = Wire.Text.MakePrintable(response.Split('\r')[0], 100);
                throw new CrierException(
                    ErrorCode.Connect, $"the server did not accept WebSocket: {status}");
            }

            return WebSocket.CreateFromStream(stream, false, "crier", Timeout.InfiniteTimeSpan);
        }

        /// <summary>
        /// Reads one byte at a time, so as to take nothing that follows the headers.
        /// </summary>
        private static async Task<string> ReadResponseAsync(Stream stream)
        {
            var bytes = new byte[MaxResponse];
            int size = 0;
            while (size < bytes.Length
                && await stream.ReadAsync(bytes.AsMemory(size, 1)).ConfigureAwait(false) == 1)
            {
                if (++size >= 4 && Encoding.ASCII.GetString(bytes, size - 4, 4) == "\r\n\r\n")
                {
                    return Encoding.ASCII.GetString(bytes, 0, size);
                }
            }

            throw new CrierException(
                ErrorCode.Connect,
                "the server did not answer in HTTP: check the port, and ws:// or wss://");
        }

        private static string ComputeAccept(string key)
        {
#pragma warning disable CA5350 // RFC 6455 prescribes SHA-1 here, and not for security.
            using var sha1 = SHA1.Create();
#pragma warning restore CA5350
            return Convert.ToBase64String(
                sha1.ComputeHash(
                    Encoding.ASCII.GetBytes(key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11")));
        }
    }
}
