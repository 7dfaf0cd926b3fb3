#nullable enable
using Crier.Sessions;
using Crier.Wire;

namespace Crier.Requests
{
    /// <summary>
    /// The BYE of a client that is closing. It follows all that is queued, in whatever session
    /// takes that.
    /// </summary>
    internal sealed class Goodbye : IReplyHandler
    {
        private readonly Session _session;
        private readonly Deferred _bye;

        public Goodbye(Session session)
        {
            _session = session;
            _bye = new Deferred(SendBye);
            Completion = new Completion<int>(session.Callbacks);
            session.IsClosing = true;
            session.Outbox.Defer(_bye);
        }

        public Completion<int> Completion { get; }

        public double Deadline { get; set; } = double.PositiveInfinity;

        public bool IsAnswered { get; private set; }

        public void OnReply(Request request, in Value result)
        {
            _session.Stream.Acknowledge(request.EndOffset);
            IsAnswered = true;
        }

        public void OnFailure(Request request, CrierException error) => _session.Outbox.Defer(_bye);

        private void SendBye()
        {
            _session.SendBarrier(Op.Bye, this);
            _session.HasSaidBye = true;
        }
    }
}
