#nullable enable
using System;
using System.Threading;
using System.Threading.Tasks;

namespace Crier.Sessions
{
    /// <summary>
    /// The source of a task that the program awaits. The task completes from the queue of
    /// callbacks, so its continuation runs inside a poll, even if another thread cancelled it. The
    /// first outcome wins.
    /// </summary>
    internal sealed class Completion<T>
    {
        private readonly TaskCompletionSource<T> _source = new TaskCompletionSource<T>();
        private readonly Callbacks _callbacks;
        private CancellationTokenRegistration _registration;

        public Completion(Callbacks callbacks) => _callbacks = callbacks;

        public Task<T> Task => _source.Task;

        public bool HasOutcome { get; private set; }

        public void CancelOn(CancellationToken cancellation)
        {
            if (cancellation.CanBeCanceled && !HasOutcome)
            {
                _registration = cancellation.Register(
                    () =>
                        _callbacks.Post(
                            () => SetOutcome(() => _source.TrySetCanceled(cancellation))));
            }
        }

        public void Succeed(T result) => SetOutcome(() => _source.SetResult(result));

        public void Fail(Exception error) => SetOutcome(() => _source.SetException(error));

        /// <summary>Fails if there is an error, and otherwise succeeds.</summary>
        public void Finish(T result, CrierException? error) =>
            SetOutcome(
                error == null ? () =>
                    _source.SetResult(result) : () => _source.SetException(error));

        private void SetOutcome(Action complete)
        {
            if (!HasOutcome)
            {
                HasOutcome = true;
                _registration.Dispose();
                _callbacks.Enqueue(complete);
            }
        }
    }
}
