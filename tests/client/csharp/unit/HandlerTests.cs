using System;
using System.Collections.Generic;
using System.Linq;
using Crier.Wire;
using NUnit.Framework;

namespace Crier.Tests
{
    [TestFixture]
    public sealed class HandlerTests : FakeBroker
    {
        [Test]
        public void A_poll_without_budget_delivers_one_message()
        {
            Client.Subscribe("a", _ => { });
            Publish("a");
            Publish("a");
            Publish("a");
            Assert.AreEqual(
                new[] { 1, 2, 0 },
                new[] { Client.Poll(TimeSpan.Zero), Client.Poll(), Client.Poll() });
        }

        [Test]
        public void A_handler_may_subscribe_and_unsubscribe()
        {
            var heard = new List<string>();
            IDisposable second = null;
            Client.Subscribe("#", message =>
            {
                heard.Add($"first {message}");
                second.Dispose();
                Client.Subscribe("a", later => heard.Add($"new {later}"));
            });
            second = Client.Subscribe("a", _ => heard.Add("second"));
            Publish("a", 1);
            Publish("a", 2);
            Client.Poll();
            Assert.AreEqual(new[] { "first a [1]", "first a [2]", "new a [2]" }, heard);
        }

        [Test]
        public void A_kept_message_throws_and_its_copy_lasts()
        {
            Message kept = default, copy = default;
            Client.Subscribe("a", message => (kept, copy) = (message, message.Copy()));
            Publish("a", "text");
            Client.Poll();
            Publish("b", "other");
            Client.Poll();
            StringAssert.Contains(
                "Copy()",
                Assert.Throws<InvalidOperationException>(() => kept[0].GetString()).Message);
            Assert.AreEqual("text", copy[0].GetString());
        }

        [Test]
        public void A_handler_that_polls_is_reported_and_the_session_goes_on()
        {
            Client.Subscribe("a", _ => Client.Poll());
            Client.Subscribe(
                "a", _ => throw new CrierException(ErrorCode.Kicked, "thrown by the program"));
            Publish("a");
            Assert.AreEqual(2, Client.Poll());
            Assert.AreEqual(
                new[] { typeof(InvalidOperationException), typeof(CrierException) },
                Exceptions.Select(error => error.GetType()).ToArray());
            Assert.IsTrue(Client.IsConnected);
        }

        [Test]
        public void Disposing_in_a_handler_stops_the_messages_and_reports_what_is_unconfirmed()
        {
            Client.Subscribe("a", _ =>
            {
                Client.Dispatch("b");
                Client.Dispose();
            });
            Publish("a");
            Publish("a");
            Assert.AreEqual(1, Client.Poll());
            Assert.AreEqual(
                (StatusKind.InDoubt, 1L), (Statuses.Last().Kind, Statuses.Last().Count));
            Assert.AreEqual(
                ErrorCode.Closed, Assert.Throws<CrierException>(() => Client.Dispatch("b")).Code);
        }

        [Test]
        public void Args_that_cannot_be_sent_leave_nothing_queued()
        {
            var cycle = new Value[1];
            cycle[0] = Value.Array(cycle);
            int queued = Client.QueuedBytes;
            Assert.AreEqual(
                ErrorCode.TooLarge,
                Assert.Throws<CrierException>(() => Client.Dispatch("a", cycle)).Code);
            Assert.AreEqual(
                ErrorCode.TooLarge,
                Assert.Throws<CrierException>(
                    () => Client.Cache("a", new byte[1 << 20], owned: true)).Code);
            Assert.AreEqual(queued, Client.QueuedBytes);
            Assert.IsEmpty(TakeFrames());
        }

        [Test]
        public void TryDispatch_refuses_when_the_queue_is_full()
        {
            Assert.AreEqual(
                4, Enumerable.Range(0, 9).Count(_ => Client.TryDispatch("a", new byte[1 << 18])));
        }

        [TestCase(new byte[] { 0xc1 })]
        [TestCase(new byte[] { 0x00 })]
        [TestCase(new byte[] { 0xce, 0x7f, 0, 0, 0 })]
        [TestCase(new byte[] { 0x05, 0xdd, 0xff, 0xff, 0xff, 0xff })]
        [TestCase(new byte[] { 0x04, 0x93, 0x04, 0x00, 0x07 })]
        [TestCase(new byte[] { 0x04, 0x93, 0x09, 0x00, 0x7f })]
        [TestCase(new byte[] { 0x04, 0x93, 0x40, 0x7f, 0xc0 })]
        public void A_malformed_frame_ends_the_connection_with_a_reason(byte[] bytes)
        {
            WriteBytes(bytes);
            Client.Poll();
            Assert.AreEqual(
                (StatusKind.Disconnected, ErrorCode.Protocol),
                (Statuses.Last().Kind, Statuses.Last().Error.Code));
        }

        [Test]
        public void A_message_makes_no_garbage_in_either_direction()
        {
            var message = new ByteQueue();
            new Encoder()
                .Value(
                    Value.Array(
                        (int)Op.Dispatch,
                        0,
                        "a/b",
                        Value.Array(1.5f, "run"),
                        Value.Map("sender", "ann")))
                .EndFrame(message);
            byte[] frame = message.Span.ToArray();
            Client.Subscribe(
                "a/+",
                move =>
                    Client.Dispatch(
                        move.Sender, (move[0].GetSingle(), move[1].Is("run"), move[1])));
            long Measure()
            {
                for (int i = 0; i < 100; i++)
                {
                    WriteBytes(frame);
                }

                long before = GC.GetAllocatedBytesForCurrentThread();
                int delivered = Client.Poll();
                long allocated = GC.GetAllocatedBytesForCurrentThread() - before;
                Assert.AreEqual(100, delivered);
                Assert.AreEqual(
                    100,
                    TakeFrames().Count(
                        sent => sent.ToString() == "[4, 0, \"ann\", [1.5, true, \"run\"]]"));
                return allocated;
            }

            // Nothing is acknowledged here, so the client's queue grows now and then.
            Assert.Greater(Measure(), 0);
            Assert.AreEqual(0, Enumerable.Range(0, 8).Min(_ => Measure()));
        }
    }
}
