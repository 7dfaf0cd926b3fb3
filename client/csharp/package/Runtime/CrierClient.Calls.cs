#nullable enable
using System;
using System.Threading;
using System.Threading.Tasks;
using Crier.Wire;

namespace Crier
{
    // These members make calls and answer them.
    public sealed partial class CrierClient
    {
        /// <summary>
        /// Calls one of the workers that serve a topic. At most 1,000 calls may be open.
        /// </summary>
        /// <param name="topic">The topic.</param>
        /// <param name="args">The args, which are copied.</param>
        /// <param name="timeout">
        /// 5 s by default, and 300 s at most. It runs with or without a broker.
        /// </param>
        /// <param name="retry">
        /// Wait for a worker if there is none, and go to another if it is lost. The work may be
        /// done twice.
        /// </param>
        /// <param name="cancellation">Ends the wait, but not the request.</param>
        /// <returns>The answer.</returns>
        /// <exception cref="CrierException">
        /// The call was refused, or its code is Failed, NoWorker, WorkerLost, Timeout, InDoubt or
        /// Closed. After the last four, the work may have been done.
        /// </exception>
        public Task<Message> CallAsync(
            string topic,
            Args args = default,
            TimeSpan? timeout = null,
            bool retry = false,
            CancellationToken cancellation = default)
        {
            TimeSpan limit = Require.InRange(
                timeout ?? TimeSpan.FromSeconds(5),
                TimeSpan.FromMilliseconds(1),
                TimeSpan.FromSeconds(300),
                nameof(timeout));
            return Start<Message>(
                completion =>
                {
                    Topics.RequireTopic(topic);
                    _engine.Calls.Begin(topic, args, limit, retry, completion);
                },
                cancellation);
        }

        /// <summary>
        /// Makes the client a worker for the topics that match, in this and every later session.
        /// Serving a pattern again replaces its handler. Where two patterns match, the older
        /// service gets the call.
        /// </summary>
        /// <param name="pattern">The topics to serve.</param>
        /// <param name="handler">
        /// Answers each call, now or later. If it throws, the call fails.
        /// </param>
        /// <param name="concurrency">The most calls that may be unanswered: 1 to 1,000.</param>
        /// <returns>
        /// The service, which ends when it is disposed. The calls in hand may still be answered.
        /// </returns>
        /// <exception cref="CrierException">
        /// The pattern is not valid, the client has ended or has 1,000 services, or the broker is
        /// too old.
        /// </exception>
        public IDisposable Serve(string pattern, Action<IncomingCall> handler, int concurrency = 16)
        {
            Topics.RequirePattern(pattern);
            return _engine.Frames.Worker.Serve(
                pattern,
                Require.NotNull(handler, nameof(handler)),
                Require.InRange(concurrency, 1, 1000, nameof(concurrency)));
        }

        /// <summary>
        /// Serves with an async handler, whose result is the answer. The task may finish on any
        /// thread. If it fails, the call fails.
        /// </summary>
        /// <inheritdoc cref="Serve(string, Action{IncomingCall}, int)"/>
        public IDisposable ServeTasks(
            string pattern, Func<Message, Task<Args>> handler, int concurrency = 16) =>
            Serve(
                pattern,
                _engine.Frames.Worker.AnswerWith(Require.NotNull(handler, nameof(handler))),
                concurrency);
    }
}
