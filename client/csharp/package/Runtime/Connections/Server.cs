#nullable enable
using System;
using System.Collections.Generic;
using Crier.Transports;

namespace Crier.Connections
{
    /// <summary>
    /// One of the addresses that the client was given, and how connecting to it has gone.
    /// </summary>
    internal sealed class Server
    {
        private const int MaxServers = 64;

        private Server(string address, Func<ITransport> connect)
        {
            Address = address;
            Connect = connect;
        }

        public string Address { get; }

        public Func<ITransport> Connect { get; }

        /// <summary>When the server may be tried next.</summary>
        public double Due { get; set; }

        public int Failures { get; set; }

        public CrierException? LastError { get; set; }

        public bool IsUnreported { get; set; }

        public static List<Server> ParseAll(string servers, CrierOptions options)
        {
            string[] addresses = servers.Split(',');
            if (addresses.Length > MaxServers)
            {
                throw new ArgumentException(
                    $"There are more than {MaxServers} addresses.", nameof(servers));
            }

            var trust = new Trust(options.TrustedCertificates);
            return new List<string>(addresses).ConvertAll(
                address => Parse(address.Trim(), options, trust));
        }

        private static Server Parse(string address, CrierOptions options, Trust trust)
        {
            if (options.Transport is Func<string, ITransport> connect)
            {
                return new Server(address, () => connect(address));
            }

            var host = new Host(address);
            return new Server(
                address, () => new Dialer(host, trust, options.Timeout, options.Pace));
        }
    }
}
