#nullable enable
using System;

namespace Crier.Connections
{
    /// <summary>
    /// Decides when the broker should write, so that each frame's messages arrive together just
    /// before the poll. The arrival of each paced write shows the round trip, modulo the period, so
    /// the loop needs no PING. This class has no clock and does no I/O.
    /// </summary>
    internal sealed class Pacer
    {
        private const double ShortestPeriod = 0.003, LongestPeriod = 0.1, Margin = 0.001;
        private const double FirstDeviation = 0.00025, SmallestClip = 0.0005, RestAfterJitter = 10;
        private const int SamplesToAverage = 4, StraysOfNewRoute = 6;

        /// <summary>
        /// The time from sending a PACE to receiving a write that it asks for at once.
        /// </summary>
        private double _delay;
        private double _deviation = FirstDeviation;
        private int _samples, _strays;

        /// <summary>The share of recent polls that brought messages.</summary>
        private double _traffic;

        /// <summary>
        /// Paced writes arrive the delay after this moment, and every period from then on.
        /// </summary>
        private double _origin;

        /// <summary>The period in the last PACE, or 0 while the client is not paced.</summary>
        private double _period;
        private double _settled, _restUntil;

        public Pacer(double roundTrip) => _delay = roundTrip;

        public FrameRhythm Rhythm { get; } = new FrameRhythm();

        /// <summary>How long before the poll a write should arrive.</summary>
        private double Lead => Margin + 4 * _deviation + 3 * Rhythm.Jitter;

        /// <summary>
        /// Takes the arrival time of what a poll read, or null if that was nothing or was not all
        /// paced.
        /// </summary>
        public void OnRead(double? arrival)
        {
            _traffic += ((arrival == null ? 0 : 1) - _traffic) / 16;
            if (_period > 0 && arrival >= _settled)
            {
                FollowRoute(Wrap(arrival.Value - _origin - _delay, _period));
            }
        }

        /// <summary>Returns the PACE to send now, if any. A period of 0 ends the pacing.</summary>
        public (double First, double Period, bool NeedsFlush)? Decide(double now)
        {
            double period = Rhythm.Period, lead = Lead;
            bool isPaced = _period > 0, isTooJittery = lead > period / 2;
            if (!Rhythm.IsSteady || period < ShortestPeriod || period > LongestPeriod
                || isTooJittery
                || now < _restUntil || _traffic < (isPaced ? 0.05 : 0.25))
            {
                if (isPaced && Rhythm.IsSteady && isTooJittery)
                {
                    (_deviation, _samples, _restUntil) = (FirstDeviation, 0, now + RestAfterJitter);
                }

                _period = 0;
                return isPaced ? (0, 0, false) : null;
            }

            // Each schedule lasts long enough for its own writes to be measured.
            double drift = isPaced ? Wrap(_origin + _delay + lead - Rhythm.Phase, _period) : 0;
            if (isPaced && (now < _settled + 2 * period || Math.Abs(drift) <= lead / 4))
            {
                return null;
            }

            double first = Modulo(Rhythm.Phase - lead - _delay - now, period);

            // The new schedule may take the place of a write that was about to happen, or seems
            // just past.
            double earliest = now - lead / 4;
            bool skipsWrite = isPaced
                && now + first - earliest - Modulo(_origin - earliest, _period) > _period / 2;
            _period = Math.Round(period, 6);
            _origin = now + first;
            _settled = now + Math.Max(_delay, 0) + period;
            return (first, _period, skipsWrite);
        }

        private static double Modulo(double time, double period) =>
            time - period * Math.Floor(time / period);

        private static double Wrap(double time, double period) =>
            Modulo(time + period / 2, period) - period / 2;

        /// <summary>
        /// This is TCP's estimator of the round trip. Clipping keeps one stray sample from moving
        /// it far.
        /// </summary>
        private void FollowRoute(double error)
        {
            double limit = Math.Max(4 * _deviation, SmallestClip);
            double clipped = Math.Clamp(error, -limit, limit);
            _strays = Math.Abs(error) > limit ? _strays + 1 : 0;
            if (_strays == StraysOfNewRoute)
            {
                _samples = _strays = 0;
            }

            if (_samples < SamplesToAverage)
            {
                _delay += error / ++_samples; // The error is a wrong guess, and not jitter.
                return;
            }

            _delay += clipped / 8;
            _deviation += (Math.Abs(clipped) - _deviation) / 32;
        }
    }
}
