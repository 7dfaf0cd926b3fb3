using System;
using Crier.Connections;
using NUnit.Framework;

namespace Crier.Tests
{
    [TestFixture]
    public sealed class PacerTests
    {
        private const double Period = 1.0 / 60;

        [Test]
        public void Writes_come_to_arrive_just_before_the_poll(
            [Values(0.0002, 0.03, 0.11)] double roundTrip)
        {
            // The first guess is 5 ms wrong, and the network adds up to 0.3 ms.
            var pacer = new Pacer(roundTrip + 0.005);
            var random = new Random(1);
            double firstArrival = 0, period = 0, wait = 0;
            int paces = 0;
            for (double now = 1; now < 11; now += Period)
            {
                pacer.Rhythm.OnPoll(now);
                wait = period > 0 ? (now - firstArrival + 100 * period) % period : 0;
                pacer.OnRead(now - wait + 0.0003 * random.NextDouble());
                if (pacer.Decide(now) is var (first, newPeriod, _))
                {
                    (firstArrival, period) = (now + first + roundTrip, newPeriod);
                    paces++;
                }
            }

            Assert.AreEqual(Period, period, 1e-5);
            Assert.That(wait, Is.InRange(0.0005, 0.003));
            Assert.That(paces, Is.InRange(2, 15));
        }

        [TestCase(0.9, true)]
        [TestCase(0.0, false)]
        public void A_game_with_uneven_frames_or_no_messages_is_not_paced(
            double unevenness, bool hasMessages)
        {
            var pacer = new Pacer(0.01);
            var random = new Random(1);
            for (double now = 1; now < 11; now += Period * (1 + unevenness * (2 * random.NextDouble() - 1)))
            {
                pacer.Rhythm.OnPoll(now);
                pacer.OnRead(hasMessages ? now : null);
                Assert.IsNull(pacer.Decide(now));
            }
        }
    }
}
