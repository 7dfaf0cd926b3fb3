#nullable enable
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;

namespace Crier.Sessions
{
    /// <summary>
    /// Runs the program's code, which may call the client again or throw. Statuses and the results
    /// of tasks are queued, and run when the client's own state is whole. No frame is read while
    /// any wait, so the queue is bounded and the program sees everything in order.
    /// </summary>
    internal sealed class Callbacks
    {
        private readonly Queue<Action> _queue = new Queue<Action>();
        private readonly ConcurrentQueue<Action> _fromOtherThreads = new ConcurrentQueue<Action>();

        public event Action<Status>? StatusChanged;

        public event Action<Exception>? HandlerFailed;

        /// <summary>The server that statuses concern, unless they name another.</summary>
        public string Server { get; set; } = "";

        /// <summary>
        /// Whether messages are kept from the program, because it has disposed of the client.
        /// </summary>
        public bool IsMuted { get; set; }

        /// <summary>Counts the messages that handlers have been given.</summary>
        public int Delivered { get; private set; }

        public bool IsEmpty => _queue.Count == 0;

        public void Enqueue(Action action) => _queue.Enqueue(action);

        /// <summary>Has a later poll run the action. Any thread may call this.</summary>
        public void Post(Action action) => _fromOtherThreads.Enqueue(action);

        /// <summary>Queues what other threads have posted.</summary>
        public void CollectPosted()
        {
            while (_fromOtherThreads.TryDequeue(out Action? action))
            {
                _queue.Enqueue(action);
            }
        }

        /// <summary>Returns false if nothing was queued.</summary>
        public bool RunNext()
        {
            if (_queue.Count == 0)
            {
                return false;
            }

            Run(static action => action(), _queue.Dequeue());
            return true;
        }

        /// <summary>
        /// Gives a message to a handler. Returns false if the handler threw or was not run.
        /// </summary>
        public bool Deliver<T>(Action<T>? handler, in T message)
        {
            if (handler == null || IsMuted)
            {
                return false;
            }

            Delivered++;
            return Run(handler, message);
        }

        public void Report(
            StatusKind kind,
            string text,
            CrierException? error = null,
            long count = 0,
            string? server = null)
        {
            var status = new Status(kind, text, error, count, server ?? Server);
            Enqueue(() => StatusChanged?.Invoke(status));
        }

        /// <summary>
        /// Reports a failed action, such as "subscribe to", on the error's topic.
        /// </summary>
        public void ReportFailure(string action, CrierException error) => Report(
            StatusKind.Error,
            $"cannot {action}{(error.Topic == null ? "" : " ")}{error.Topic}: {error.Message}",
            error);

        public void ReportException(Exception exception)
        {
            try
            {
                (HandlerFailed ?? Print)(exception);
            }
            catch (Exception another)
            {
                Print(another);
            }
        }

        private static void Print(Exception exception) =>
            Console.Error.WriteLine($"crier: a handler threw {exception}");

        private bool Run<T>(Action<T> handler, in T argument)
        {
            try
            {
                handler(argument);
                return true;
            }
            catch (Exception exception)
            {
                ReportException(exception);
                return false;
            }
        }
    }
}
