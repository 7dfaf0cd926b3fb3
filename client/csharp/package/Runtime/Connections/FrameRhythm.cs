#nullable enable
using System;

namespace Crier.Connections
{
    /// <summary>
    /// Learns the period and phase of the game's frames from the times of its polls.
    /// </summary>
    internal sealed class FrameRhythm
    {
        private const int BeatsToTrust = 16, LongestMemory = 32;
        private const int MissPenalty = 4, PenaltyToRestart = 16;

        private double _lastPoll;
        private int _beats, _penalty;
        private bool _wasOffBeat;

        public double Period { get; private set; }

        /// <summary>When the last frame should have begun.</summary>
        public double Phase { get; private set; }

        /// <summary>The mean distance of a poll from its beat.</summary>
        public double Jitter { get; private set; }

        public bool IsSteady => _beats >= BeatsToTrust;

        public void Forget() => _beats = 0;

        public void OnPoll(double now)
        {
            double interval = now - _lastPoll;
            double frames = _beats >= 2 && Period > 0 ? Math.Round((now - Phase) / Period) : 0;
            double error = now - Phase - frames * Period;
            bool isOnBeat = frames == 1 && Math.Abs(error) <= Period / 8;
            _penalty = isOnBeat ? Math.Max(_penalty - 1, 0) : _penalty + MissPenalty;
            if (isOnBeat)
            {
                // These gains make a least-squares line through the last `k` polls.
                double k = _beats = Math.Min(_beats + 1, LongestMemory);
                Phase += Period + error * 2 * (2 * k - 1) / (k * (k + 1));
                Period += error * 6 / (k * (k + 1));
                Jitter += (Math.Abs(error) - Jitter) / 16;
            }
            else if (!IsSteady || _penalty >= PenaltyToRestart)
            {
                (Period, Phase, Jitter, _beats, _penalty) =
                    (interval, now, 0, _beats == 0 ? 1 : 2, 0);
            }
            else if (_wasOffBeat && Math.Abs(interval - Period) <= Period / 8)
            {
                // A hitch has moved the frames, and they go on at the same rate.
                (Phase, _beats) = (now, BeatsToTrust);
            }
            else
            {
                Phase += frames * Period;
            }

            _wasOffBeat = !isOnBeat;
            _lastPoll = now;
        }
    }
}
