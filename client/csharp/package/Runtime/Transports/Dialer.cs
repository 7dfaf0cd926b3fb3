#nullable enable
using System;
using System.Net;
using System.Net.Sockets;
using System.Threading.Tasks;

namespace Crier.Transports
{
    /// <summary>
    /// Opens a transport to a host, without blocking: it looks the name up, and tries each address
    /// in turn. Each step has the whole timeout. Once it is open, <see cref="Opened"/> takes its
    /// place.
    /// </summary>
    internal sealed class Dialer : ITransport
    {
        private const int MaxAddresses = 16;

        /// <summary>
        /// A longer time between two polls is a pause of the game's, and does not count as waiting.
        /// </summary>
        private const double LongestTick = 0.5;

        private readonly Host _host;
        private readonly Trust _trust;
        private readonly double _timeout;
        private readonly bool _wantsArrivalTimes;
        private IPAddress[]? _addresses;
        private int _index;
        private Socket? _socket;
        private Task<ITransport>? _handshake;
        private CrierException? _error;
        private double _waited, _lastPoll = Clock.Now;

        public Dialer(Host host, Trust trust, TimeSpan timeout, bool wantsArrivalTimes)
        {
            _host = host;
            _trust = trust;
            _timeout = timeout.TotalSeconds;
            _wantsArrivalTimes = wantsArrivalTimes;
        }

        public ITransport? Opened { get; private set; }

        public bool TryOpen()
        {
            double now = Clock.Now;
            _waited += Math.Min(now - _lastPoll, LongestTick);
            _lastPoll = now;
            _addresses ??= _host.Resolve();
            if (_addresses == null)
            {
                return KeepWaiting(
                    ErrorCode.Connect, "the name does not resolve: no name server answered");
            }

            for (; _index < Math.Min(_addresses.Length, MaxAddresses); _index++)
            {
                try
                {
                    return TryAddress(_addresses[_index]);
                }
                catch (Exception error)
                {
                    // A bad certificate at one address says more than a closed port at the next.
                    _error = _error == null || _error.Code == ErrorCode.Connect
                        ? TransportError.Explain(error, ErrorCode.Connect)
                        : _error;
                    Dispose();
                }
            }

            throw _error ?? new CrierException(ErrorCode.Connect, "the name has no address");
        }

        public int Receive(byte[] buffer, int offset, int count) =>
            Opened!.Receive(buffer, offset, count);

        public int Send(byte[] buffer, int offset, int count) =>
            Opened!.Send(buffer, offset, count);

        /// <summary>
        /// Gives up the present address. Closing its socket ends a handshake that is under way.
        /// </summary>
        public void Dispose()
        {
            _socket?.Dispose();
            _socket = null;
            _handshake?.ContinueWith(
                task =>
                {
                    if (task.Exception == null)
                    {
                        task.Result.Dispose();
                    }
                },
                TaskScheduler.Default);
            _handshake = null;
        }

        private bool TryAddress(IPAddress address)
        {
            if (_socket == null)
            {
                _waited = 0;
                _socket = new Socket(address.AddressFamily, SocketType.Stream, ProtocolType.Tcp);
                _socket.Blocking = false;
                _socket.NoDelay = true;
                SocketTransport.BeginConnect(_socket, new IPEndPoint(address, _host.Port));
            }

            if (_handshake == null)
            {
                Socket socket = _socket;
                if (!SocketTransport.IsConnected(socket))
                {
                    return KeepWaiting(ErrorCode.Connect, "the host did not answer");
                }

                // A handshake takes longer than a frame, so the thread pool does it.
                _waited = 0;
                _handshake = _host.UsesTls || _host.UsesWebSocket || _wantsArrivalTimes
                    ? Task.Run(() => Handshake.RunAsync(socket, _host, _trust))
                    : Task.FromResult<ITransport>(new SocketTransport(socket));
            }

            if (!_handshake.IsCompleted)
            {
                return KeepWaiting(
                    _host.UsesTls ? ErrorCode.Tls : ErrorCode.Connect,
                    "the handshake did not finish");
            }

            Opened = _handshake.GetAwaiter().GetResult();
            return true;
        }

        private bool KeepWaiting(ErrorCode code, string problem) =>
            _waited > _timeout
                ? throw new CrierException(code, $"{problem} in {_timeout} s")
                : false;
    }
}
