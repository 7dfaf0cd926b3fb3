#nullable enable
using System.Collections.Generic;
using Crier.Wire;

namespace Crier.Sessions
{
    /// <summary>
    /// The requests that await replies. An id is an index, so steady traffic allocates nothing.
    /// </summary>
    internal sealed class RequestTable
    {
        /// <summary>
        /// The program's requests are refused past this. The client's own have other bounds.
        /// </summary>
        public const int Capacity = 1 << 18;

        private readonly List<Request> _byId = new List<Request>();
        private readonly Stack<Request> _free = new Stack<Request>();
        private long _lastSerial;

        public int Count => _byId.Count - _free.Count;

        public Request Add(
            Op op,
            string? topic,
            IReplyHandler? handler,
            Features needs = Features.None,
            object? context = null)
        {
            if (!_free.TryPop(out Request? request))
            {
                _byId.Add(request = new Request(_byId.Count + 1));
            }

            request.State = RequestState.Queued;
            request.Op = op;
            request.Topic = topic;
            request.Handler = handler;
            request.Needs = needs;
            request.Context = context;
            request.Serial = ++_lastSerial;
            request.IsFromOutbox = request.IsAnswered = false;
            request.Deadline = double.PositiveInfinity;
            return request;
        }

        public Request? Find(long id) =>
            id >= 1 && id <= _byId.Count && _byId[(int)id - 1].State != RequestState.Free
                ? _byId[(int)id - 1]
                : null;

        /// <summary>Returns the requests that are in a state, oldest first.</summary>
        public List<Request> FindAll(RequestState state)
        {
            List<Request> found = _byId.FindAll(request => request.State == state);
            found.Sort((a, b) => a.Serial.CompareTo(b.Serial));
            return found;
        }

        public void Succeed(Request request, in Value result)
        {
            // A WATCH keeps its id, and its handler may turn it into an UNWATCH.
            Op op = request.Op;
            request.Handler?.OnReply(request, result);
            if (op != Op.Watch)
            {
                Release(request);
            }
        }

        public void Fail(Request request, CrierException error)
        {
            request.Handler?.OnFailure(request, error.For(request.Topic));
            Release(request);
        }

        public void Release(Request request)
        {
            request.State = RequestState.Free;
            request.Handler = null;
            request.Context = null;
            _free.Push(request);
        }
    }
}
