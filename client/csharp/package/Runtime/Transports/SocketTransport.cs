#nullable enable
using System.Net;
using System.Net.Sockets;

namespace Crier.Transports
{
    /// <summary>
    /// Plain TCP, on the game's thread alone. It passes arrays to the socket, since Mono allocates
    /// for the calls that take spans.
    /// </summary>
    internal sealed class SocketTransport : ITransport
    {
        private readonly Socket _socket;

        public SocketTransport(Socket socket) => _socket = socket;

        public static void BeginConnect(Socket socket, IPEndPoint endPoint)
        {
            try
            {
                socket.Connect(endPoint);
            }
            catch (SocketException error)
                when (error.SocketErrorCode is SocketError.WouldBlock or SocketError.InProgress)
            {
                // This is how a socket that does not block says that it has begun.
            }
        }

        /// <summary>
        /// Returns false while the socket is connecting, and throws if it has failed to.
        /// </summary>
        public static bool IsConnected(Socket socket)
        {
            // Mono clears the socket's error when it finds it writable, so the error is read first.
            if (!socket.Poll(0, SelectMode.SelectError))
            {
                if (!socket.Poll(0, SelectMode.SelectWrite))
                {
                    return false;
                }

                if (socket.Connected)
                {
                    return true;
                }
            }

            int error =
                (int)socket.GetSocketOption(SocketOptionLevel.Socket, SocketOptionName.Error);
            throw new SocketException(error != 0 ? error : (int)SocketError.ConnectionRefused);
        }

        public bool TryOpen() => true;

        public int Receive(byte[] buffer, int offset, int count)
        {
            int size =
                _socket.Receive(buffer, offset, count, SocketFlags.None, out SocketError error);
            return size == 0 && error == SocketError.Success
                ? throw TransportError.HungUp()
                : Check(size, error);
        }

        public int Send(byte[] buffer, int offset, int count) =>
            Check(
                _socket.Send(buffer, offset, count, SocketFlags.None, out SocketError error),
                error);

        public void Dispose() => _socket.Dispose();

        /// <summary>Mono may send some of the bytes, and then say that it would block.</summary>
        private static int Check(int size, SocketError error) => size > 0 ? size
            : error is SocketError.Success or SocketError.WouldBlock ? 0
            : throw new SocketException((int)error);
    }
}
