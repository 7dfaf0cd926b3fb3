#nullable enable
using System;
using System.Collections.Generic;
using Crier.Sessions;
using Crier.Wire;

namespace Crier.Requests
{
    /// <summary>
    /// Waits until the broker has carried out every earlier request. A PING does that, and it is
    /// repeated if the client has added work of its own meanwhile, such as a new snapshot after a
    /// gap.
    /// </summary>
    internal sealed class Syncs : IReplyHandler
    {
        private const int MaxWaiting = 1000;

        private readonly Session _session;
        private readonly Updates _updates;
        private readonly List<Sync> _waiting = new List<Sync>();

        public Syncs(Session session, Updates updates)
        {
            _session = session;
            _updates = updates;
        }

        public void Begin(Completion<bool> completion)
        {
            _session.RequireUsable(Features.None, null);
            _waiting.FindAll(sync => sync.Completion.HasOutcome).ForEach(Remove);
            if (_waiting.Count == MaxWaiting)
            {
                throw new CrierException(ErrorCode.Full, $"{MaxWaiting} syncs are waiting");
            }

            _waiting.Add(new Sync(completion, _updates.TrackPresent(), SendPing));
            _session.Outbox.Defer(_waiting[_waiting.Count - 1].Ping);
        }

        public void FailAll(CrierException error)
        {
            while (_waiting.Count > 0)
            {
                _waiting[0].Completion.Fail(error.For(null));
                Remove(_waiting[0]);
            }
        }

        public void OnReply(Request request, in Value result)
        {
            var sync = (Sync)request.Context!;
            _session.Stream.Acknowledge(request.EndOffset);
            if (sync.Completion.HasOutcome)
            {
                return;
            }

            if (!sync.AreUpdatesDone() || sync.Restorations != _session.Outbox.Restorations)
            {
                _session.Outbox.Defer(sync.Ping);
                return;
            }

            Remove(sync);
            sync.Completion.Finish(true, _session.FirstFailure?.For(_session.FirstFailure.Topic));
            _session.FirstFailure = null;
            _session.Lost = 0;
        }

        public void OnFailure(Request request, CrierException error)
        {
            var sync = (Sync)request.Context!;
            if (!sync.Completion.HasOutcome)
            {
                _session.Outbox.Defer(sync.Ping);
            }
        }

        private void Remove(Sync sync)
        {
            sync.Ping.Cancel();
            _waiting.Remove(sync);
        }

        private void SendPing(Sync sync)
        {
            sync.Restorations = _session.Outbox.Restorations;
            _session.SendBarrier(Op.Ping, this, sync);
        }

        private sealed class Sync
        {
            public Sync(
                Completion<bool> completion, Func<bool> areUpdatesDone, Action<Sync> sendPing)
            {
                Completion = completion;
                AreUpdatesDone = areUpdatesDone;
                Ping = new Deferred(() => sendPing(this));
            }

            public Completion<bool> Completion { get; }

            public Func<bool> AreUpdatesDone { get; }

            public Deferred Ping { get; }

            public int Restorations { get; set; }
        }
    }
}
