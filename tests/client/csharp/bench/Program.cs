using System;
using System.Diagnostics;
using System.IO;
using System.Reflection;
using System.Threading;

namespace Crier.Bench
{
    /// <summary>
    /// Measures a frame in which one client sends 100 messages through a real broker and another
    /// polls for them. Its arguments are a PEM file to trust and the addresses to try.
    /// </summary>
    internal static class Program
    {
        private const int Messages = 100, WarmUpFrames = 300, Frames = 400;

        /// <summary>.NET can count what every thread allocates, and Mono cannot.</summary>
        private static readonly MethodInfo CountAll = typeof(GC).GetMethod(
            "GetTotalAllocatedBytes");

        private static void Main(string[] args)
        {
            Console.WriteLine(
                "transport  kind      Poll() of 100: median     p99   bytes per message, "
                + (CountAll == null ? "game's thread" : "all threads"));
            foreach (string address in args[1..])
            {
                var options = new CrierOptions { TrustedCertificates = File.ReadAllText(args[0]) };
                Measure(address, options, isWatch: false);
                if (address.StartsWith("tcp:", StringComparison.Ordinal))
                {
                    Measure(address, options, isWatch: true);
                }
            }
        }

        private static void Measure(string address, CrierOptions options, bool isWatch)
        {
            using var sender = new CrierClient(address, options);
            using var receiver = new CrierClient(address, options);
            float sum = 0;
            void OnMove(Message move) =>
                sum += move[0].GetSingle() + move[1].GetSingle() + move[2].GetInt32();
            if (isWatch)
            {
                receiver.Watch("room/+/move").Changed += OnMove;
            }
            else
            {
                receiver.Subscribe("room/+/move", OnMove);
            }

            receiver.Wait(receiver.SyncAsync());
            sender.Wait(sender.SyncAsync());

            var topics = new string[Messages];
            var times = new double[Frames];
            int timed = 0, frames = 0;
            long before = 0;
            for (; timed < Frames && frames < WarmUpFrames + 10 * Frames; frames++)
            {
                // Counting allocates at first, so it is part of the warm-up too.
                before = frames <= WarmUpFrames ? CountAllocatedBytes() : before;
                for (int i = 0; i < Messages; i++)
                {
                    topics[i] ??= $"room/player{i}/move";
                    if (isWatch)
                    {
                        sender.Cache(topics[i], (1.5f, 2.5f, frames));
                    }
                    else
                    {
                        sender.Dispatch(topics[i], (1.5f, 2.5f, frames));
                    }
                }

                sender.Poll();
                Thread.Sleep(2);
                long start = Stopwatch.GetTimestamp();
                if (receiver.Poll() == Messages && frames >= WarmUpFrames)
                {
                    times[timed++] = (Stopwatch.GetTimestamp() - start) * 1e3 / Stopwatch.Frequency;
                }
            }

            double bytes =
                (double)(CountAllocatedBytes() - before) / (frames - WarmUpFrames) / Messages;
            if (timed < Frames)
            {
                throw new TimeoutException(
                    "Too few polls delivered exactly 100 messages. Is the machine busy?");
            }

            Array.Sort(times);
            Console.WriteLine(
                $"{address.Split(':')[0],-10} {(isWatch ? "watch" : "dispatch"),-9} "
                + $"{times[Frames / 2],18:F3} ms {times[Frames * 99 / 100],6:F3} ms {bytes,8:F2}");
        }

        private static long CountAllocatedBytes() =>
            (long?)CountAll?.Invoke(null, new object[] { true })
                ?? GC.GetAllocatedBytesForCurrentThread();
    }
}
