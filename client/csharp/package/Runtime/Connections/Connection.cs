#nullable enable
using System;
using Crier.Requests;
using Crier.Sessions;
using Crier.Transports;
using Crier.Wire;

namespace Crier.Connections
{
    /// <summary>
    /// Gets a connection, moves the session's bytes over it, and gets another when it fails. A
    /// method that finds the connection broken throws a CrierException, which the caller passes to
    /// Fail.
    /// </summary>
    internal sealed class Connection
    {
        /// <summary>
        /// An ACK joins a write that is made anyway from this many bytes, so that the broker keeps
        /// few.
        /// </summary>
        private const int PassingAckBytes = 512;

        private readonly Session _session;
        private readonly CrierOptions _options;
        private readonly ByteQueue _hello = new ByteQueue();
        private readonly Inbox _inbox = new Inbox();
        private ITransport? _transport;
        private bool _isBlocked, _isWriteBroken;
        private double _helloTime;

        public Connection(Session session, string servers, CrierOptions options)
        {
            _session = session;
            _options = options;
            Servers = new Servers(Server.ParseAll(servers, options), session.Callbacks);
            Heartbeat = new Heartbeat(session, options.Timeout);
            Token = new Setting(
                session, Op.Auth, string.IsNullOrEmpty(options.Token) ? null : options.Token);
            Will = new Setting(session, Op.Will, options.Will?.Encoded ?? Value.Nil);
        }

        public Servers Servers { get; }

        public Heartbeat Heartbeat { get; }

        public Setting Token { get; }

        public Setting Will { get; }

        /// <summary>This is null unless the present connection can be paced.</summary>
        public Pacing? Pacing { get; private set; }

        /// <summary>Whether no try is under way.</summary>
        public bool IsIdle => _transport == null;

        /// <summary>Whether the transport is open, so that the broker may have our HELLO.</summary>
        public bool IsOpen { get; private set; }

        /// <summary>Takes the next step of connecting, and counts the broker's silence.</summary>
        public void Advance(double now)
        {
            if (_transport == null && (now < Servers.Current.Due || _session.FinalError != null))
            {
                return;
            }

            if (!IsOpen)
            {
                Open();
            }

            // A dialer has a timeout for each of its steps.
            if (IsOpen || _transport is not Dialer)
            {
                Heartbeat.Tick(now);
            }
        }

        /// <summary>
        /// Returns the next frame's size, or 0 if none has arrived. Call ReleaseFrame after
        /// handling it.
        /// </summary>
        public int ReadFrame(out Frame frame)
        {
            frame = default;
            while (IsOpen)
            {
                if (!_session.IsOnline)
                {
                    _inbox.CheckFirstBytes();
                }

                int size = _inbox.TakeFrame(
                    out frame,
                    _session.IsOnline
                        ? _session.MaxFrame + Protocol.FrameSlack
                        : Protocol.MaxHello);
                if (size == 0 && !FillInbox())
                {
                    return 0;
                }

                Heartbeat.OnSignOfLife();
                if (size > 0)
                {
                    return size;
                }
            }

            return 0;
        }

        public void ReleaseFrame() => _inbox.ReleaseFrame();

        /// <summary>
        /// Acts on the broker's first frame. Returns true if the session was resumed.
        /// </summary>
        public bool ReadWelcome(in Frame frame)
        {
            bool isResumed = Hello.ReadAnswer(frame, _session, Token.Value);
            _session.IsOnline = true;
            Token.OnWelcome(isResumed);
            Will.OnWelcome(isResumed);
            Servers.OnConnected();
            Heartbeat.OnConnected();
            if (_options.Pace && _session.Has(Features.Pace) && _transport is PumpedTransport pump)
            {
                Pacing = new Pacing(_session, pump, _helloTime);
            }

            return isResumed;
        }

        /// <summary>
        /// However late it is, one batch goes out: a flood of input must not stop the output.
        /// </summary>
        public void Write(double deadline)
        {
            if (IsOpen && _hello.Count > 0)
            {
                _hello.Skip(Send(_hello, _hello.Start, _hello.Count));
            }

            SessionStream stream = _session.Stream;
            while (_session.IsOnline)
            {
                StreamFiller.Fill(_session, deadline);
                Heartbeat.ConfirmIfNeeded();
                if (stream.ReceivedSinceAck >= (stream.Unwritten > 0 ? PassingAckBytes : Protocol.AckEvery))
                {
                    _session.SendAck();
                }

                int size = stream.Unwritten > 0
                    ? Send(stream.Output, stream.Written, stream.Unwritten)
                    : 0;
                stream.OnWritten(size);
                if (size == 0 || Clock.Now > deadline)
                {
                    return;
                }
            }
        }

        public void Fail(CrierException error)
        {
            bool wasOnline = _session.IsOnline;
            bool isFinal = error.Code is ErrorCode.Replaced or ErrorCode.Kicked;
            Disconnect();
            if (wasOnline || isFinal)
            {
                // After a violation of the protocol, resuming would bring the same bytes again.
                _session.Id = error.Code == ErrorCode.Protocol ? null : _session.Id;
                Servers.OnLost(error);
                _session.Callbacks.Report(
                    StatusKind.Disconnected,
                    $"lost the connection to {Servers.Current.Address}: {error.Message}",
                    error);
                if (isFinal)
                {
                    Recovery.Abandon(_session, error);
                }

                return;
            }

            Servers.OnFailed(error);
            if (Token.HasChangedSinceHello)
            {
                Servers.OnNewToken(isIdle: true);
            }

            Servers.ReportFailures();
        }

        public void Disconnect()
        {
            ITransport? transport = _transport;
            _transport = null;
            Pacing = null;
            IsOpen = _isBlocked = _isWriteBroken = _session.IsOnline = false;
            _inbox.Clear();
            _hello.Reset();
            Heartbeat.OnSignOfLife();
            try
            {
                transport?.Dispose();
            }
            catch (Exception error)
            {
                _session.Callbacks.ReportException(error);
            }
        }

        private void Open()
        {
            try
            {
                _session.Callbacks.Server = Servers.Current.Address;
                _transport ??= Servers.Current.Connect();
                IsOpen = _transport.TryOpen();
            }
            catch (Exception error)
            {
                throw TransportError.Explain(error, ErrorCode.Connect);
            }

            if (IsOpen)
            {
                _transport = (_transport as Dialer)?.Opened ?? _transport;
                Heartbeat.OnSignOfLife();
                Hello.Write(_hello, _session, _options, Token.TakeForHello(), Will.TakeForHello());
                _helloTime = Clock.Now;
            }
        }

        private bool FillInbox()
        {
            try
            {
                return _inbox.Fill(_transport!) > 0;
            }
            catch (Exception error)
            {
                throw TransportError.Explain(error, ErrorCode.Connect);
            }
        }

        /// <summary>
        /// A failed write is left for a read to find, since the broker's last frames may say why it
        /// closed.
        /// </summary>
        private int Send(ByteQueue queue, long offset, int count)
        {
            int offered = Math.Min(count, 2 * StreamFiller.BatchSize), size;
            try
            {
                size = _isWriteBroken
                    ? 0
                    : _transport!.Send(queue.Bytes, queue.IndexOf(offset), offered);
            }
            catch (Exception)
            {
                _isWriteBroken = true;
                return 0;
            }

            // On a slow network our PING may be far from arriving, but the broker is clearly
            // reading.
            if (_isBlocked && size > 0)
            {
                Heartbeat.OnSignOfLife();
            }

            _isBlocked = size < offered;
            return size;
        }
    }
}
