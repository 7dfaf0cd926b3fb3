using System;
using System.Collections.Concurrent;
using System.Diagnostics;
using System.IO;
using System.Threading;
using Newtonsoft.Json;
using Newtonsoft.Json.Linq;

namespace Crier.Driver
{
    /// <summary>The driver that tests/clients/README.md describes. This file is its loop.</summary>
    internal static class Program
    {
        private static void Main()
        {
            using var output = new StreamWriter(Console.OpenStandardOutput());
            using var lines = new BlockingCollection<string>();
            new Thread(() => ReadLines(lines)).Start();

            using var commands =
                new Commands(line => output.WriteLine(line.ToString(Formatting.None)));
            commands.Print(
                "ready", new JObject { ["transports"] = new JArray("tcp", "tls", "ws", "wss") });
            var clock = Stopwatch.StartNew();
            for (TimeSpan nextFrame = default; !lines.IsCompleted;)
            {
                output.Flush();
                int wait = commands.IsBusy ? 0 : 1;
                if (commands.FramePeriod is TimeSpan period)
                {
                    nextFrame = nextFrame + period > clock.Elapsed
                        ? nextFrame + period
                        : clock.Elapsed + period;
                    Thread.Sleep(Math.Max((int)(nextFrame - clock.Elapsed).TotalMilliseconds, 0));
                    wait = 0;
                }

                for (; lines.TryTake(out string line, wait); wait = 0)
                {
                    commands.Run(
                        JObject.Load(
                            new JsonTextReader(
                                new StringReader(
                                    line))
                            { DateParseHandling = DateParseHandling.None }));
                }

                commands.Poll();
            }
        }

        private static void ReadLines(BlockingCollection<string> lines)
        {
            using var input = new StreamReader(Console.OpenStandardInput());
            while (input.ReadLine() is string line)
            {
                lines.Add(line);
            }

            lines.CompleteAdding();
        }
    }
}
