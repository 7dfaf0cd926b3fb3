#nullable enable
using System;

namespace Crier.Requests
{
    /// <summary>Ends a subscription or a service when it is first disposed.</summary>
    internal sealed class Registration : IDisposable
    {
        private Action? _end;

        public Registration(Action end) => _end = end;

        public void Dispose()
        {
            Action? end = _end;
            _end = null;
            end?.Invoke();
        }
    }
}
