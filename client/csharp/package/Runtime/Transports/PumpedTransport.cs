#nullable enable
using System;
using System.IO;
using System.Net.Sockets;
using System.Net.WebSockets;
using System.Threading;
using System.Threading.Tasks;
using Crier.Wire;

namespace Crier.Transports
{
    /// <summary>
    /// A transport over a stream or a WebSocket, which have only asynchronous calls that do not
    /// block. The runtime completes those on its thread pool, where they move bytes to and from two
    /// bounded buffers and do nothing else. That also shows when bytes arrive, which a poll cannot
    /// see.
    /// </summary>
    internal sealed class PumpedTransport : ITransport
    {
        private const int BufferLimit = 256 << 10, ChunkSize = 64 << 10;

        private readonly Socket _socket;
        private readonly Stream _stream;
        private readonly WebSocket? _webSocket;
        private readonly byte[] _readChunk = new byte[ChunkSize], _writeChunk = new byte[ChunkSize];

        // The lock guards the fields below it.
        private readonly object _lock = new object();
        private readonly ByteQueue _input = new ByteQueue(), _output = new ByteQueue();
        private TaskCompletionSource<bool>? _inputHasSpace;
        private Exception? _readError;
        private double _newestArrival;
        private bool _isWriting, _isDisposed;

        public PumpedTransport(Socket socket, Stream stream, WebSocket? webSocket)
        {
            _socket = socket;
            _stream = stream;
            _webSocket = webSocket;
            _ = ReadAllAsync();
        }

        /// <summary>When the newest bytes had arrived, at the last Receive that gave any.</summary>
        public double ArrivalTime { get; private set; }

        public bool TryOpen() => true;

        public int Receive(byte[] buffer, int offset, int count)
        {
            lock (_lock)
            {
                if (_input.Count == 0)
                {
                    return _readError == null
                        ? 0
                        : throw TransportError.Explain(_readError, ErrorCode.Connect);
                }

                ArrivalTime = _newestArrival;
                _inputHasSpace?.SetResult(true);
                _inputHasSpace = null;
                return Take(_input, buffer, offset, count);
            }
        }

        public int Send(byte[] buffer, int offset, int count)
        {
            bool wasWriting;
            lock (_lock)
            {
                count = Math.Min(count, BufferLimit - _output.Count);
                _output.Append(new ReadOnlySpan<byte>(buffer, offset, count));
                wasWriting = _isWriting;
                _isWriting = true;
            }

            if (!wasWriting)
            {
                _ = WriteAllAsync();
            }

            return count;
        }

        /// <summary>
        /// Closing the socket ends the read, and the reader then disposes of the layers above it.
        /// </summary>
        public void Dispose()
        {
            _socket.Dispose();
            lock (_lock)
            {
                _isDisposed = true;
                _inputHasSpace?.TrySetResult(true);
            }
        }

        private static int Take(ByteQueue queue, byte[] buffer, int offset, int count)
        {
            count = Math.Min(count, queue.Count);
            Buffer.BlockCopy(queue.Bytes, queue.Head, buffer, offset, count);
            queue.Skip(count);
            return count;
        }

        private async Task ReadAllAsync()
        {
            try
            {
                while (true)
                {
                    int size;
                    if (_webSocket == null)
                    {
                        size = await _stream.ReadAsync(_readChunk.AsMemory()).ConfigureAwait(false);
                        size = size > 0 ? size : throw TransportError.HungUp();
                    }
                    else
                    {
                        ValueWebSocketReceiveResult result =
                            await _webSocket.ReceiveAsync(
                                _readChunk.AsMemory(),
                                CancellationToken.None).ConfigureAwait(false);
                        size = result.MessageType == WebSocketMessageType.Binary
                            ? result.Count
                            : throw TransportError.HungUp();
                    }

                    await AddInput(size).ConfigureAwait(false);
                }
            }
            catch (Exception error)
            {
                lock (_lock)
                {
                    _readError = error;
                }
            }

            _webSocket?.Dispose();
            _stream.Dispose();
        }

        /// <summary>Returns a task that completes when there is space for more.</summary>
        private Task AddInput(int size)
        {
            lock (_lock)
            {
                _newestArrival = Clock.Now;
                _input.Append(new ReadOnlySpan<byte>(_readChunk, 0, size));
                if (_isDisposed || _input.Count < BufferLimit)
                {
                    return _isDisposed ? throw TransportError.HungUp() : Task.CompletedTask;
                }

                _inputHasSpace = new TaskCompletionSource<bool>(
                    TaskCreationOptions.RunContinuationsAsynchronously);
                return _inputHasSpace.Task;
            }
        }

        /// <summary>
        /// A write that fails leaves <see cref="_isWriting"/> set, and the read then finds the
        /// cause.
        /// </summary>
        private async Task WriteAllAsync()
        {
            try
            {
                for (int size; (size = TakeOutput()) > 0;)
                {
                    var chunk = new ReadOnlyMemory<byte>(_writeChunk, 0, size);
                    await WriteAsync(chunk).ConfigureAwait(false);
                }
            }
            catch (Exception)
            {
                // The broker's last frames may say why it closed, so the input goes on to its end.
            }
        }

        private ValueTask WriteAsync(ReadOnlyMemory<byte> chunk) => _webSocket == null
            ? _stream.WriteAsync(chunk)
            : _webSocket.SendAsync(
                chunk, WebSocketMessageType.Binary, true, CancellationToken.None);

        private int TakeOutput()
        {
            lock (_lock)
            {
                _isWriting = _output.Count > 0;
                return Take(_output, _writeChunk, 0, ChunkSize);
            }
        }
    }
}
