#nullable enable
using System;
using System.Collections.Generic;
using Crier.Sessions;
using Crier.Wire;

namespace Crier.Requests
{
    /// <summary>
    /// The calls that this client has made. A call's time runs with or without a broker.
    /// </summary>
    internal sealed class Calls : IReplyHandler
    {
        private const int MaxOpen = 1000;

        private readonly Session _session;
        private readonly List<Request> _open = new List<Request>();
        private double _nextDeadline = double.PositiveInfinity;

        public Calls(Session session) => _session = session;

        public void Begin(
            string topic,
            in Args args,
            TimeSpan timeout,
            bool retry,
            Completion<Message> completion)
        {
            _session.RequireSpace(Features.Call, topic);
            if (_open.Count == MaxOpen)
            {
                throw new CrierException(ErrorCode.Full, $"{MaxOpen} calls are open", topic);
            }

            // StreamFiller writes the timeout, which must therefore come last.
            Request request =
                _session.Requests.Add(Op.Call, topic, this, Features.Call, completion);
            _session.Enqueue(request, 3, (topic, args, retry), static (encoder, fields) => encoder
                .String(fields.topic).Args(fields.args)
                .BeginOptions().Flag("retry", fields.retry).Option("timeout_ms").WideInteger(0));
            request.Deadline = Clock.After(timeout);
            _nextDeadline = Math.Min(_nextDeadline, request.Deadline);
            _open.Add(request);
        }

        /// <summary>
        /// Fails the calls whose time is up. Their ids stay reserved until the broker replies.
        /// </summary>
        public void Expire(double now)
        {
            if (now < _nextDeadline)
            {
                return;
            }

            _nextDeadline = double.PositiveInfinity;
            foreach (Request request in _open.ToArray())
            {
                if (request.Deadline <= now)
                {
                    OnFailure(request, StreamFiller.CallTimedOut().For(request.Topic));
                    request.Handler = null;
                }
                else
                {
                    _nextDeadline = Math.Min(_nextDeadline, request.Deadline);
                }
            }

            StreamFiller.DropExpiredCalls(_session, now);
        }

        public void OnReply(Request request, in Value result)
        {
            Message answer =
                Message.Read(request.Topic, result, Origin.Reply, Value.Nil, _session.Names);
            _open.Remove(request);
            ((Completion<Message>)request.Context!).Succeed(answer.Copy());
        }

        public void OnFailure(Request request, CrierException error)
        {
            bool isClosed = _session.IsClosing && error.Code == ErrorCode.InDoubt;
            _open.Remove(request);
            ((Completion<Message>)request.Context!).Fail(
                isClosed ? Session.Closed().For(request.Topic) : error);
        }
    }
}
