#nullable enable
using System;
using Crier.Sessions;
using Crier.Wire;

namespace Crier.Connections
{
    /// <summary>
    /// Sends the PINGs and ACKs that are due by the clock, and notices a silent broker. Silence is
    /// counted in ticks, which only polls make, so a pause of the game's is never taken for a dead
    /// broker.
    /// </summary>
    internal sealed class Heartbeat : IReplyHandler
    {
        /// <summary>An ACK is due within a second.</summary>
        private const double LongestPeriod = 0.5;

        /// <summary>
        /// A session that is not resumable has no ACKs, so it has this many bytes confirmed by a
        /// PING.
        /// </summary>
        private const int ConfirmEvery = 256 << 10;

        private readonly Session _session;
        private readonly double _timeout, _period;
        private double _nextTick, _nextPing, _silence;
        private bool _awaitsReply, _isStalled;

        public Heartbeat(Session session, TimeSpan timeout)
        {
            _session = session;
            _timeout = timeout.TotalSeconds;
            _period = Math.Min(_timeout / 8, LongestPeriod);
        }

        public void OnSignOfLife() => _silence = 0;

        public void OnConnected()
        {
            _isStalled = false;
            _nextPing = Clock.Now + _timeout / 4;
        }

        /// <summary>Throws if the broker has been silent for the whole timeout.</summary>
        public void Tick(double now)
        {
            if (now < _nextTick)
            {
                return;
            }

            _nextTick = now + _period;
            _silence += _period;
            if (_silence > _timeout)
            {
                throw new CrierException(
                    ErrorCode.Connect, $"the broker said nothing in {_timeout} s");
            }

            if (_session.IsOnline)
            {
                SendWhatIsDue(now);
            }
        }

        public void Stall(string reason)
        {
            if (!_isStalled)
            {
                _isStalled = true;
                SendPing();
                _session.Callbacks.Report(StatusKind.Stalled, reason);
            }
        }

        /// <summary>
        /// A small queue fills before an ACK is due, so a PING asks the broker to confirm it.
        /// </summary>
        public void ConfirmIfNeeded()
        {
            int unconfirmed = _session.Stream.Output.Count;
            if (!_awaitsReply
                && (unconfirmed >= _session.MaxQueue / 4 || (_session.Id == null && unconfirmed >= ConfirmEvery)))
            {
                SendPing();
            }
        }

        /// <summary>
        /// The reply to a PING follows all earlier requests, so it is as good as an ACK.
        /// </summary>
        public void OnReply(Request request, in Value result)
        {
            _awaitsReply = false;
            _session.Stream.Acknowledge(request.EndOffset);
            if (_isStalled)
            {
                _isStalled = false;
                _session.Callbacks.Report(StatusKind.Resumed, "the broker answers again");
            }
        }

        public void OnFailure(Request request, CrierException error) => _awaitsReply = false;

        private void SendWhatIsDue(double now)
        {
            if (_session.Stream.OwesAck)
            {
                _session.SendAck();
            }

            if (now + _period / 2 >= _nextPing)
            {
                _nextPing = now + _timeout / 4;
                SendPing();
            }

            if (_silence > _timeout / 2)
            {
                Stall("the broker is silent");
            }
        }

        private void SendPing()
        {
            if (!_awaitsReply)
            {
                _awaitsReply = true;
                _session.SendBarrier(Op.Ping, this);
            }
            else if (_session.Stream.Unwritten == 0)
            {
                // The last reply is behind a backlog, but the broker still wants to hear from us.
                _session.Encoder.BeginFrame(Op.Ping, 0, 0);
                _session.Send();
            }
        }
    }
}
