#nullable enable
using System;
using Crier.Requests;
using Crier.Wire;

namespace Crier
{
    // These members publish and subscribe.
    public sealed partial class CrierClient
    {
        /// <summary>
        /// Has each message that matches a pattern given to a handler, in this and every later
        /// session.
        /// </summary>
        /// <param name="pattern">
        /// A topic, in which the level <c>+</c> matches any one and a last <c>#</c> any number.
        /// </param>
        /// <param name="handler">Runs after the handlers that were subscribed earlier.</param>
        /// <param name="replay">
        /// Begin with the cached messages that match. They come again after each gap of unknown
        /// size.
        /// </param>
        /// <param name="latest">
        /// When the client is behind, a topic's newest message is enough, if all its handlers say
        /// so.
        /// </param>
        /// <param name="meta">
        /// Have the broker add each message's sender, and a cached one's version and time.
        /// </param>
        /// <param name="history">
        /// Replay up to this many messages of each topic, at most 1,000. This implies replay and
        /// meta.
        /// </param>
        /// <returns>The subscription, which ends at once when it is disposed.</returns>
        /// <exception cref="CrierException">
        /// The pattern is not valid, the client has ended, or the broker is too old.
        /// </exception>
        public IDisposable Subscribe(
            string pattern,
            Action<Message> handler,
            bool replay = false,
            bool latest = false,
            bool meta = false,
            int history = 0)
        {
            Topics.RequirePattern(pattern);
            Require.InRange(history, 0, Protocol.MaxHistory, nameof(history));
            return _engine.Frames.Subscriptions.Add(pattern, new Handler(Require.NotNull(handler, nameof(handler)))
            {
                IsLatest = latest,
                WantsMeta = meta || history > 0,
                History = Math.Max(history, replay ? 1 : 0),
            });
        }

        /// <summary>
        /// Queues a message for the topic's subscribers: <c>Dispatch("move", (x, y))</c>. The args
        /// are copied.
        /// </summary>
        /// <exception cref="CrierException">
        /// The topic is not valid, the message is too large, the queue is full, or the client has
        /// ended.
        /// </exception>
        public void Dispatch(string topic, in Args args = default)
        {
            Topics.RequireTopic(topic);
            _session.RequireSpace(Features.None, topic);
            _session.Encoder.BeginFrame(Op.Dispatch, 0, 2).String(topic).Args(args);
            _session.Enqueue(topic);
        }

        /// <summary>
        /// Dispatches, or returns false if the queue is full or the client has ended. This suits a
        /// message that the next frame replaces, such as a position.
        /// </summary>
        /// <exception cref="CrierException">
        /// The topic is not valid, or the message is too large.
        /// </exception>
        public bool TryDispatch(string topic, in Args args = default)
        {
            if (_session.IsFull || _session.HasEnded)
            {
                return false;
            }

            Dispatch(topic, args);
            return true;
        }
    }
}
