#nullable enable
using System;
using Crier.Wire;

namespace Crier.Sessions
{
    /// <summary>
    /// The two streams of one session, which carry on from one connection to the next. Frames stay
    /// here after they are written, until the broker acknowledges them: a resume sends them again.
    /// </summary>
    internal sealed class SessionStream
    {
        private long _receivedAtLastAck;

        /// <summary>The frames that the broker has not acknowledged.</summary>
        public ByteQueue Output { get; } = new ByteQueue();

        /// <summary>The offset up to which the present connection has taken the output.</summary>
        public long Written { get; private set; }

        /// <summary>
        /// The highest offset that any connection has taken. The broker cannot have read more.
        /// </summary>
        public long Sent { get; private set; }

        /// <summary>The offset that we have reached in the broker's stream.</summary>
        public long Received { get; private set; }

        /// <summary>Whether a frame other than an ACK has arrived since our last ACK.</summary>
        public bool OwesAck { get; private set; }

        public long ReceivedSinceAck => Received - _receivedAtLastAck;

        public int Unwritten => (int)(Output.End - Written);

        public void OnWritten(int size)
        {
            Written += size;
            Sent = Math.Max(Sent, Written);
        }

        public void OnReceived(int size, bool isAck)
        {
            Received += size;
            OwesAck |= !isAck;
        }

        public void OnAckSent()
        {
            OwesAck = false;
            _receivedAtLastAck = Received;
        }

        /// <summary>
        /// Forgets the frames before an offset. Returns false if no frame that was sent ends there.
        /// </summary>
        public bool Acknowledge(long offset)
        {
            long end = Output.Start;
            while (end < offset && offset <= Sent)
            {
                end += new OwnFrame(Output, end).Size;
            }

            if (offset > Output.Start && end != offset)
            {
                return false;
            }

            Output.Skip((int)(end - Output.Start));
            Written = Math.Max(Written, end);
            return true;
        }

        /// <summary>
        /// Has a new connection go on from an offset. Returns false if that is impossible.
        /// </summary>
        public bool Resume(long offset)
        {
            if (offset < Output.Start || !Acknowledge(offset))
            {
                return false;
            }

            Written = offset;
            return true;
        }

        public void Reset()
        {
            Output.Reset();
            Written = Sent = Received = 0;
            OnAckSent();
        }
    }
}
