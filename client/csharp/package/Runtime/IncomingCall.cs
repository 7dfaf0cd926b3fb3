#nullable enable
using System;
using Crier.Sessions;
using Crier.Wire;

namespace Crier
{
    /// <summary>
    /// A call that this worker was given. Answer it or fail it once, in its handler or later, on
    /// the thread that polls. Until then it counts against the service's concurrency.
    /// </summary>
    public sealed class IncomingCall
    {
        private readonly Session _session;
        private readonly int _sessionNumber;
        private readonly long _number;
        private readonly double _deadline;

        internal IncomingCall(Session session, long number, in Message message)
        {
            _session = session;
            _sessionNumber = session.Number;
            _number = number;
            _deadline = message.TimeLeft is TimeSpan left
                ? Clock.After(left)
                : double.PositiveInfinity;
            Message = message;
        }

        /// <summary>The topic, the args and the caller's name. The message may be kept.</summary>
        public Message Message { get; }

        /// <summary>Whether the call has been answered or failed.</summary>
        public bool IsAnswered { get; private set; }

        /// <summary>
        /// Sends the answer. Returns false if the call's time is up or its session has ended.
        /// </summary>
        /// <exception cref="CrierException">
        /// The queue is full or the answer is too large. The call is still unanswered.
        /// </exception>
        /// <exception cref="InvalidOperationException">The call was answered already.</exception>
        public bool Answer(in Args args = default)
        {
            if (!IsAwaited())
            {
                return Fail("the worker answered too late");
            }

            _session.RequireSpace(Features.None, Message.Topic);
            _session.Encoder.BeginFrame(Op.Answer, 0, 2).Integer(_number).Args(args);
            _session.Enqueue(Message.Topic);
            IsAnswered = true;
            return true;
        }

        /// <summary>
        /// Fails the call with a text for the caller, which is made printable and cut to 512 bytes.
        /// Returns false if the call's time is up or its session has ended.
        /// </summary>
        /// <exception cref="InvalidOperationException">The call was answered already.</exception>
        public bool Fail(string text)
        {
            string plain = Text.MakePrintable(Require.NotNull(text, nameof(text)), Text.MaxReason);
            bool isAwaited = IsAwaited();
            IsAnswered = true;

            // The broker counts even a late call until it has an answer. A failure is small, and
            // there is one at most for each call, so a full outbox takes it too.
            if (IsInSession())
            {
                _session.Encoder.BeginFrame(Op.Answer, 0, 3).Integer(_number).Value(Value.Nil)
                    .String(plain)
                    .EndFrame(_session.Outbox.Frames);
            }

            return isAwaited;
        }

        private bool IsInSession() => _sessionNumber == _session.Number && !_session.HasEnded;

        private bool IsAwaited() => IsAnswered
            ? throw new InvalidOperationException("The call was answered already.")
            : IsInSession() && Clock.Now <= _deadline;
    }
}
