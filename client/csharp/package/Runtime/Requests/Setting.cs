#nullable enable
using System;
using Crier.Sessions;
using Crier.Wire;

namespace Crier.Requests
{
    /// <summary>
    /// The token or the will: HELLO states it, and a request changes it during a session.
    /// </summary>
    internal sealed class Setting : IReplyHandler
    {
        private readonly Session _session;
        private readonly Op _op;
        private readonly Deferred _change;

        // Each change is a new object, so that two equal values are still told apart.
        private Choice _newest, _accepted, _inHello;

        public Setting(Session session, Op op, Value initial)
        {
            _session = session;
            _op = op;
            _change = new Deferred(SendChange);
            _newest = _accepted = _inHello = new Choice(initial);
        }

        /// <summary>
        /// The broker refused the newest value, and the one that it accepted is in use again.
        /// </summary>
        public event Action? Reverted;

        /// <summary>The newest value, or nil if there is none.</summary>
        public Value Value => _newest.Value;

        public bool HasChangedSinceHello => _newest != _inHello;

        private Features Needs => _op == Op.Auth ? Features.Auth : Features.Will;

        public void Change(Value value)
        {
            _session.RequireUsable(Needs, null);
            _newest = new Choice(value);
            _session.Outbox.Defer(_change);
        }

        public Value TakeForHello() => (_inHello = _newest).Value;

        /// <summary>
        /// Resuming ignores HELLO's will. It takes HELLO's token, but an older AUTH may still be in
        /// the stream. So only a new session makes a waiting change needless.
        /// </summary>
        public void OnWelcome(bool isResumed)
        {
            if (!isResumed || _op == Op.Auth)
            {
                _accepted = _inHello;
            }

            if (!isResumed && !HasChangedSinceHello)
            {
                _change.Cancel();
            }
        }

        /// <summary>
        /// Forgets a will that the broker has revoked, so that it is not set again.
        /// </summary>
        public void OnWillRevoked(string topic)
        {
            if (_accepted.Value[0].Is(topic))
            {
                _accepted = new Choice(Value.Nil);
            }

            if (_newest.Value[0].Is(topic) && !_change.IsWaiting)
            {
                _newest = new Choice(Value.Nil);
            }
        }

        public void OnReply(Request request, in Value result) =>
            _accepted = (Choice)request.Context!;

        public void OnFailure(Request request, CrierException error)
        {
            if (_session.IsEndOfSession(error))
            {
                return;
            }

            if (request.Context == _newest)
            {
                _newest = _accepted;
                Reverted?.Invoke();
            }

            _session.ReportFailure(_op == Op.Auth ? "renew the token" : "change the will", error);
        }

        private void SendChange()
        {
            Request request = _session.Requests.Add(_op, null, this, Needs, _newest);
            _session.Encoder.BeginFrame(_op, request.Id, 1).Value(Value, Protocol.SendDepth - 1);
            _session.Send(request);
        }

        private sealed class Choice
        {
            public Choice(Value value) => Value = value;

            public Value Value { get; }
        }
    }
}
