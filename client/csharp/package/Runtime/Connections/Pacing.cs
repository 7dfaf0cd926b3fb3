#nullable enable
using System;
using Crier.Sessions;
using Crier.Transports;
using Crier.Wire;

namespace Crier.Connections
{
    /// <summary>
    /// Feeds one connection's <see cref="Pacer"/>, and sends the PACE frames that it asks for.
    /// </summary>
    internal sealed class Pacing
    {
        /// <summary>The broker writes at once when this many bytes wait.</summary>
        private const int LargestPacedWrite = 16 << 10;

        private readonly Session _session;
        private readonly PumpedTransport _transport;
        private readonly Pacer _pacer;
        private int _bytesRead;
        private bool _isAllPaced = true;

        public Pacing(Session session, PumpedTransport transport, double helloTime)
        {
            _session = session;
            _transport = transport;
            _pacer = new Pacer(Math.Max(transport.ArrivalTime - helloTime, 0));
            DisarmOldFrames(session.Stream.Output);
        }

        public FrameRhythm Rhythm => _pacer.Rhythm;

        /// <summary>
        /// The broker paces live and pulled messages and a watch's changes, and writes all else at
        /// once.
        /// </summary>
        public void OnFrame(in Frame frame, int size)
        {
            if (frame.Op == Op.Ack)
            {
                return; // An ACK joins a write that is made anyway.
            }

            _bytesRead += size;
            _isAllPaced &= frame.Op == Op.Dispatch || (frame.Op == Op.Cache && frame.Id == 0)
                || (frame.Op == Op.Watch && _session.Requests.Find(frame.Id)?.IsAnswered == true);
        }

        /// <summary>Ends a poll. Returns true if there is a PACE to write.</summary>
        public bool FinishPoll(bool hasReadAll)
        {
            bool isSample = hasReadAll && _isAllPaced && _bytesRead > 0
                && _bytesRead < LargestPacedWrite;
            _pacer.OnRead(isSample ? _transport.ArrivalTime : null);
            _bytesRead = 0;
            _isAllPaced = hasReadAll;

            // A PACE counts from when the broker reads it, so it must not wait behind other frames.
            if (_session.Stream.Unwritten > 0)
            {
                Rhythm.Forget();
            }

            if (_pacer.Decide(Clock.Now) is not var (first, period, needsFlush))
            {
                return false;
            }

            _session.Encoder.BeginFrame(Op.Pace, 0, 2).Integer((long)(first * 1e6))
                .WideInteger((uint)Math.Round(period * 1e6));
            _session.Send();
            if (needsFlush)
            {
                _session.SendBarrier(Op.Ping, null);
            }

            return true;
        }

        /// <summary>
        /// A resume sends a PACE again, when its times are wrong. The frame must keep its size, so
        /// its period becomes 0, which ends the pacing.
        /// </summary>
        private static void DisarmOldFrames(ByteQueue output)
        {
            for (long offset = output.Start; offset < output.End;)
            {
                var frame = new OwnFrame(output, offset);
                offset += frame.Size;
                if (frame.Op == Op.Pace)
                {
                    frame.Span.Slice(frame.Size - sizeof(uint)).Clear();
                }
            }
        }
    }
}
