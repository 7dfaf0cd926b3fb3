using System;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Crier.Wire;
using NUnit.Framework;

namespace Crier.Tests
{
    [TestFixture]
    public sealed class TaskTests : FakeBroker
    {
        [Test]
        public void A_continuation_runs_inside_the_poll([Values(false, true)] bool hasContext)
        {
            SynchronizationContext.SetSynchronizationContext(hasContext ? new GameContext() : null);
            async Task<string> AskAsync() =>
                $"{await Client.CallAsync("add", (2, 3))} on {Environment.CurrentManagedThreadId}";
            Task<string> asking = AskAsync();
            Write((int)Op.Ok, TakeFrame(Op.Call)[1], Value.Array(5));
            Client.Poll();
            SynchronizationContext.SetSynchronizationContext(null);
            Assert.IsTrue(asking.IsCompleted);
            Assert.AreEqual($"add [5] on {Environment.CurrentManagedThreadId}", asking.Result);
        }

        [Test]
        public void Cancelling_on_another_thread_takes_effect_in_the_next_poll()
        {
            using var source = new CancellationTokenSource();
            Task<Message?> reading = Client.ReadAsync("a", source.Token);
            Value request = TakeFrame(Op.Pull);
            Task.Run(source.Cancel).Wait();
            Assert.IsFalse(reading.IsCompleted);
            Client.Poll();
            Assert.IsTrue(reading.IsCanceled);
            Write((int)Op.Ok, request[1], Value.Nil);
            Client.Poll();
            Assert.IsTrue(Client.IsConnected && Exceptions.Count == 0);
        }

        [Test]
        public void An_async_service_answers_or_fails_from_a_poll()
        {
            Client.ServeTasks(
                "divide",
                async call => (await Task.Run(() => 12 / call[0].GetInt32()), call.Sender));
            Assert.AreEqual("[12, 0, 1, [4, \"ann\"]]", CallWorker(1, 3));
            Assert.AreEqual(
                "[12, 0, 2, nil, \"the worker's handler threw an exception\"]", CallWorker(2, 0));
            Assert.IsInstanceOf<DivideByZeroException>(Exceptions.Single());
        }

        [Test]
        public void A_call_of_an_ended_session_is_not_answered_in_the_next()
        {
            IncomingCall held = null;
            Client.Serve("a", call => held = call);
            Write((int)Op.Call, 1, "a", Value.Array(), Value.Map());
            Client.Poll();
            IsCut = true;
            Client.Poll();
            Welcome();
            Assert.IsFalse(held.Answer(1));
            Assert.Throws<InvalidOperationException>(() => held.Answer(1));
            Assert.AreEqual(
                new[] { (int)Op.Serve },
                TakeFrames().Select(frame => frame[0].GetInt32()).ToArray());
        }

        [Test]
        public void An_update_may_leave_the_entry_alone_or_throw()
        {
            Task<Message> failing = Client.UpdateAsync(
                "a", _ => throw new FormatException()), idle = Client.UpdateAsync("a", _ => null);
            Write((int)Op.Ok, TakeFrame(Op.Pull)[1], Value.Nil);
            Write(
                (int)Op.Ok, TakeFrame(Op.Pull)[1], Value.Map("args", Value.Array(7), "version", 3));
            Assert.IsEmpty(TakeFrames());
            Assert.Throws<FormatException>(() => Client.Wait(failing));
            Assert.AreEqual("a [7]", Client.Wait(idle).ToString());
        }

        [Test]
        public void A_kick_carries_its_ban_and_returns_the_count()
        {
            Task<int> kicking = Client.KickAsync("eve", TimeSpan.FromSeconds(2));
            Value request = TakeFrame(Op.Kick);
            Write((int)Op.Ok, request[1], 3);
            Assert.AreEqual(
                ("eve", 2000, 3),
                (request[2].GetString(), request[3]["ban_ms"].GetInt32(), Client.Wait(kicking)));
        }

        private string CallWorker(int number, int divisor)
        {
            Write((int)Op.Call, number, "divide", Value.Array(divisor), Value.Map("sender", "ann"));
            for (; ; Thread.Sleep(1))
            {
                if (TakeFrames().Find(frame => frame[0].GetInt32() == (int)Op.Answer) is { IsNil: false } answer)
                {
                    return answer.ToString();
                }
            }
        }

        /// <summary>
        /// An engine's context would run posted work at some other point in the frame. This one
        /// never does.
        /// </summary>
        private sealed class GameContext : SynchronizationContext
        {
            public override void Post(SendOrPostCallback d, object state)
            {
            }
        }
    }
}
