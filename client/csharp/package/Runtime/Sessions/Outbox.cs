#nullable enable
using System.Collections.Generic;
using Crier.Wire;

namespace Crier.Sessions
{
    /// <summary>What the program has asked for and no session has taken yet, in order.</summary>
    internal sealed class Outbox
    {
        private readonly LinkedList<Deferred> _urgent = new LinkedList<Deferred>();
        private readonly LinkedList<Deferred> _inOrder = new LinkedList<Deferred>();

        public ByteQueue Frames { get; } = new ByteQueue();

        /// <summary>An ANSWER before this offset is for a session that has ended.</summary>
        public long StaleBefore { get; set; }

        /// <summary>
        /// Counts the urgent frames. A sync that one has overtaken must wait for it too.
        /// </summary>
        public int Restorations { get; private set; }

        /// <summary>Puts a frame after all that is queued, unless it is waiting already.</summary>
        public void Defer(Deferred deferred)
        {
            if (!deferred.IsWaiting)
            {
                deferred.Position = Frames.End;
                _inOrder.AddLast(deferred.Node);
            }
        }

        /// <summary>
        /// Puts a frame that restores the client's state ahead of all that the program has queued.
        /// </summary>
        public void DeferUrgently(Deferred deferred)
        {
            deferred.Cancel();
            _urgent.AddLast(deferred.Node);
            Restorations++;
        }

        /// <summary>
        /// Removes and returns the deferred frame whose turn it is, or returns null.
        /// </summary>
        public Deferred? TakeDue()
        {
            Deferred? next = _urgent.First?.Value;
            if (next == null && _inOrder.First?.Value.Position <= Frames.Start)
            {
                next = _inOrder.First.Value;
            }

            next?.Cancel();
            return next;
        }
    }
}
