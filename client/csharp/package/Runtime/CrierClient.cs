#nullable enable
using System;
using System.Threading;
using System.Threading.Tasks;
using Crier.Requests;
using Crier.Sessions;
using Crier.Wire;

namespace Crier
{
    /// <summary>
    /// A client of the crier broker, made for a frame loop. Call <see cref="Poll()"/> once a frame:
    /// handlers, events and the continuations of tasks run inside it, and nowhere else.
    /// </summary>
    /// <remarks>
    /// The client connects, and connects again, by itself, and can be used meanwhile. What it
    /// accepts is sent once and in order, or <see cref="StatusChanged"/> says otherwise. A client
    /// belongs to one thread at a time. Only <see cref="Wait(Task)"/> and <see cref="Dispose"/>
    /// wait for the network.
    /// </remarks>
    public sealed partial class CrierClient : IDisposable
    {
        private readonly CrierOptions _options;
        private readonly Engine _engine;
        private readonly Session _session;
        private bool _isPolling, _isDisposePending;

        /// <summary>Makes a client. Connecting begins with the first poll.</summary>
        /// <param name="servers">
        /// Up to 64 comma-separated addresses: <c>host:port</c> or <c>[v6]:port</c>, perhaps after
        /// <c>tls://</c>, <c>ws://</c> or <c>wss://</c>.
        /// </param>
        /// <param name="options">With null, every option has its default.</param>
        /// <exception cref="ArgumentException">An address or an option is not valid.</exception>
        public CrierClient(string servers = "127.0.0.1:7477", CrierOptions? options = null)
        {
            _options = (options ?? new CrierOptions()).CheckAndCopy();
            _engine = new Engine(Require.NotNull(servers, nameof(servers)), _options);
            _session = _engine.Session;
        }

        /// <summary>
        /// Tells what happens to the connection, and every loss and refusal that no task shows.
        /// </summary>
        public event Action<Status>? StatusChanged
        {
            add => _session.Callbacks.StatusChanged += value;
            remove => _session.Callbacks.StatusChanged -= value;
        }

        /// <summary>
        /// Gives an exception that a handler threw. The session and the other handlers go on. If
        /// nobody listens here, the exception is written to <see cref="Console.Error"/>.
        /// </summary>
        public event Action<Exception>? HandlerFailed
        {
            add => _session.Callbacks.HandlerFailed += value;
            remove => _session.Callbacks.HandlerFailed -= value;
        }

        /// <summary>Whether a broker has accepted the present connection.</summary>
        public bool IsConnected => _session.IsOnline;

        /// <summary>
        /// The size of the largest frame that the session may send, or 0 before the first session.
        /// </summary>
        public int MaxSend => _session.MaxSend;

        /// <summary>
        /// The bytes that wait to be sent or acknowledged, which
        /// <see cref="CrierOptions.MaxQueue"/> limits.
        /// </summary>
        public int QueuedBytes => _session.QueuedBytes;

        /// <summary>Polls within <see cref="CrierOptions.PollBudget"/>.</summary>
        /// <inheritdoc cref="Poll(TimeSpan)"/>
        public int Poll() => Poll(_options.PollBudget);

        /// <summary>
        /// Connects, reads, runs handlers and writes, as far as it can without waiting. It overruns
        /// the budget by one message's handlers and one write at most. A negative budget is no
        /// limit.
        /// </summary>
        /// <returns>How many times a handler was given a message.</returns>
        /// <exception cref="InvalidOperationException">A handler tried to poll.</exception>
        public int Poll(TimeSpan budget) => Poll(budget, isFrame: true);

        /// <summary>
        /// Writes what is queued now, rather than in the next poll. It runs no handler.
        /// </summary>
        public void Flush() => _engine.Connection.Write(Clock.After(_options.PollBudget));

        /// <summary>
        /// Polls until a task completes, and throws if it failed. This is for a program without a
        /// frame loop, where nothing else would complete the client's tasks.
        /// </summary>
        /// <exception cref="InvalidOperationException">A handler tried to wait.</exception>
        public void Wait(Task task)
        {
            Require.NotNull(task, nameof(task));
            while (!task.IsCompleted)
            {
                if (Poll(TimeSpan.FromMilliseconds(20), isFrame: false) == 0 && !task.IsCompleted
                    && _session.Callbacks.IsEmpty)
                {
                    Thread.Sleep(1);
                }
            }

            task.GetAwaiter().GetResult();
        }

        /// <inheritdoc cref="Wait(Task)"/>
        /// <returns>The task's result.</returns>
        public T Wait<T>(Task<T> task)
        {
            Wait((Task)task);
            return task.Result;
        }

        /// <summary>
        /// Completes when the broker has carried out every earlier request but calls, and the
        /// messages and snapshots that were due by then are handled. This is also how to wait for a
        /// connection, or for space in a full queue.
        /// </summary>
        /// <exception cref="CrierException">
        /// Since the last sync, a request without a task has failed or one has come into doubt; or
        /// every server refuses the token; or the client has ended.
        /// </exception>
        public Task SyncAsync(CancellationToken cancellation = default) =>
            Start<bool>(_engine.Syncs.Begin, cancellation);

        /// <summary>
        /// Replaces the token with another of the same user, without reconnecting. If the broker
        /// refuses it, a status says so and the earlier token stays in use.
        /// </summary>
        /// <exception cref="CrierException">
        /// The client has ended, or the broker is too old.
        /// </exception>
        public void SetToken(string token) =>
            _engine.SetToken(
                CrierOptions.RequireToken(Require.NotNull(token, nameof(token)), nameof(token)));

        /// <summary>
        /// Replaces the will of this and every later session, or with null removes it.
        /// </summary>
        /// <exception cref="CrierException">
        /// The client has ended, or the broker is too old.
        /// </exception>
        public void SetWill(Will? will) =>
            _engine.Connection.Will.Change(will?.Encoded ?? Value.Nil);

        /// <summary>
        /// Ends every session of a user. Where the broker has users, this needs the right
        /// <c>admin</c>.
        /// </summary>
        /// <param name="user">The user's name.</param>
        /// <param name="ban">
        /// How long new sessions are refused: 30 days at most. Zero lifts a ban.
        /// </param>
        /// <param name="cancellation">Ends the wait, but not the request.</param>
        /// <returns>How many sessions ended on this client's broker.</returns>
        public Task<int> KickAsync(
            string user, TimeSpan ban = default, CancellationToken cancellation = default)
        {
            Require.Name(Require.NotNull(user, nameof(user)), nameof(user));
            Require.InRange(ban, TimeSpan.Zero, TimeSpan.FromDays(30), nameof(ban));
            return Start<int>(
                completion => Kick.Begin(_session, user, ban, completion), cancellation);
        }

        /// <summary>
        /// Sends what is queued and says goodbye, without blocking: keep polling until the task
        /// completes. The client takes no new request, and the tasks that are still open at the end
        /// fail.
        /// </summary>
        /// <returns>
        /// How many messages since the last sync the broker is not known to have carried out.
        /// </returns>
        public Task<int> CloseAsync(TimeSpan timeout) => _engine.Close(timeout);

        /// <summary>
        /// Closes as <see cref="CloseAsync"/> does, but waits: for one round trip as a rule, and
        /// for <see cref="CrierOptions.DisposeTimeout"/> at most. No handler gets another message.
        /// From a handler or a continuation, the wait comes at the end of the present poll.
        /// </summary>
        public void Dispose()
        {
            _session.Callbacks.IsMuted = true;
            Task<int> closing = _engine.Close(_options.DisposeTimeout);
            _isDisposePending = _isPolling;
            if (!_isPolling)
            {
                Wait(closing);
                while (!_session.Callbacks.IsEmpty)
                {
                    Poll(Timeout.InfiniteTimeSpan, isFrame: false);
                }
            }
        }

        private int Poll(TimeSpan budget, bool isFrame)
        {
            if (_isPolling)
            {
                throw new InvalidOperationException(
                    "A handler cannot poll or wait, and nor can a second thread.");
            }

            int before = _session.Callbacks.Delivered;
            _isPolling = true;
            try
            {
                _engine.Poll(budget, isFrame);
            }
            finally
            {
                _isPolling = false;
            }

            if (_isDisposePending)
            {
                Dispose();
            }

            return _session.Callbacks.Delivered - before;
        }

        /// <summary>
        /// Begins a request. If the client refuses it at once, the task has failed already.
        /// </summary>
        private Task<T> Start<T>(Action<Completion<T>> begin, CancellationToken cancellation)
        {
            if (cancellation.IsCancellationRequested)
            {
                return Task.FromCanceled<T>(cancellation);
            }

            var completion = new Completion<T>(_session.Callbacks);
            try
            {
                begin(completion);
            }
            catch (CrierException error)
            {
                return Task.FromException<T>(error);
            }

            completion.CancelOn(cancellation);
            return completion.Task;
        }
    }
}
