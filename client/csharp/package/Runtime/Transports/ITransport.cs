#nullable enable
using System;

namespace Crier
{
    /// <summary>
    /// One connection's stream of bytes, for a platform that has no sockets or has its own; see
    /// <see cref="CrierOptions.Transport"/>. No method may block. Any exception means that the
    /// connection has failed, and the client then disposes of the transport and makes another.
    /// </summary>
    public interface ITransport : IDisposable
    {
        /// <summary>
        /// Goes on connecting. Each poll calls this, until it returns true or the timeout passes.
        /// </summary>
        bool TryOpen();

        /// <summary>
        /// Copies bytes that have arrived, and returns how many: 0 if none have. At the end of the
        /// stream it throws.
        /// </summary>
        int Receive(byte[] buffer, int offset, int count);

        /// <summary>
        /// Sends or copies as many of the bytes as it can take now, and returns how many.
        /// </summary>
        int Send(byte[] buffer, int offset, int count);
    }
}
