#nullable enable
using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;
using Crier.Sessions;
using Crier.Wire;

namespace Crier.Requests
{
    /// <summary>
    /// The patterns that this client serves, and the way from a CALL to its handler.
    /// </summary>
    internal sealed class Worker : IReplyHandler
    {
        private const int MaxServices = 1000;

        /// <summary>An exception's own text may hold secrets, so a caller gets only this.</summary>
        private const string HandlerThrew = "the worker's handler threw an exception";

        private readonly Session _session;
        private readonly List<Service> _services = new List<Service>();
        private readonly PatternTree<Service> _tree = new PatternTree<Service>();

        public Worker(Session session) => _session = session;

        /// <summary>
        /// Serving a pattern again replaces its handler, and makes the earlier registration stale.
        /// </summary>
        public IDisposable Serve(string pattern, Action<IncomingCall> handler, int concurrency)
        {
            _session.RequireUsable(Features.Call, pattern);
            Service service = _services.Find(other => other.Pattern == pattern) ?? Add(pattern);
            service.Handler = handler;
            service.Concurrency = concurrency;
            _session.Outbox.Defer(service.Serve);
            int serial = ++service.Serial;
            return new Registration(() =>
            {
                if (service.Serial == serial)
                {
                    Remove(service);
                }
            });
        }

        /// <summary>
        /// Makes a handler that answers with a task's result, in a poll, wherever the task
        /// finishes.
        /// </summary>
        public Action<IncomingCall> AnswerWith(Func<Message, Task<Args>> handler) => call =>
            handler(call.Message).ContinueWith(
                task => _session.Callbacks.Post(() => AnswerOrFail(call, task)),
                CancellationToken.None,
                TaskContinuationOptions.ExecuteSynchronously,
                TaskScheduler.Default);

        public void Renew()
        {
            foreach (Service service in _services)
            {
                if (service.SentInSession != 0)
                {
                    _session.Outbox.DeferUrgently(service.Serve);
                }
            }
        }

        public void OnCall(in Frame frame)
        {
            Message message = Message.Read(
                _session.Names.Find(frame.First),
                frame.Second,
                Origin.Call,
                frame.Third,
                _session.Names,
                frame.Third["timeout_ms"]);
            if (_session.IsClosing)
            {
                return; // No answer could follow our BYE. The broker will say that we went away.
            }

            var call = new IncomingCall(_session, frame.Id, message.Copy());
            var matches = new List<Service>();
            _tree.Match(message.Topic.Split('/'), matches);
            Service? oldest = matches.Count == 1 ? matches[0] : _services.Find(matches.Contains);
            if (oldest == null)
            {
                call.Fail("the worker no longer serves this topic");
            }
            else if (!_session.Callbacks.Deliver(oldest.Handler, call) && !call.IsAnswered)
            {
                call.Fail(HandlerThrew);
            }
        }

        public void OnReply(Request request, in Value result)
        {
        }

        public void OnFailure(Request request, CrierException error)
        {
            if (!_session.IsEndOfSession(error))
            {
                _session.ReportFailure("serve", error);
            }
        }

        private static void AnswerOrFail(IncomingCall call, Task<Args> task)
        {
            try
            {
                call.Answer(task.GetAwaiter().GetResult());
            }
            catch
            {
                call.Fail(HandlerThrew);
                throw;
            }
        }

        private Service Add(string pattern)
        {
            if (_services.Count == MaxServices)
            {
                throw new CrierException(
                    ErrorCode.Full, $"the client has {MaxServices} services", pattern);
            }

            var service = new Service(pattern, SendServe);
            _services.Add(service);
            _tree.Set(pattern, service);
            return service;
        }

        private void Remove(Service service)
        {
            service.Serve.Cancel();
            _services.Remove(service);
            _tree.Set(service.Pattern, null);
            if (service.SentInSession != 0 && service.SentInSession == _session.Number
                && !_session.HasEnded)
            {
                Request request =
                    _session.Requests.Add(Op.Unserve, service.Pattern, null, Features.Call);
                _session.Encoder.BeginFrame(Op.Unserve, request.Id, 1).String(service.Pattern);
                _session.Send(request);
            }
        }

        private void SendServe(Service service)
        {
            service.SentInSession = _session.Number;
            Request request = _session.Requests.Add(Op.Serve, service.Pattern, this, Features.Call);
            _session.Encoder.BeginFrame(Op.Serve, request.Id, 2).String(service.Pattern)
                .BeginOptions().Option("concurrency").Integer(service.Concurrency);
            _session.Send(request);
        }

        private sealed class Service
        {
            public Service(string pattern, Action<Service> sendServe)
            {
                Pattern = pattern;
                Serve = new Deferred(() => sendServe(this));
            }

            public string Pattern { get; }

            public Deferred Serve { get; }

            public Action<IncomingCall>? Handler { get; set; }

            public int Concurrency { get; set; }

            public int Serial { get; set; }

            public int SentInSession { get; set; }
        }
    }
}
