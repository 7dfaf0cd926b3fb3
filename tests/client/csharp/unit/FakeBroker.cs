using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Threading;
using Crier.Wire;
using NUnit.Framework;

namespace Crier.Tests
{
    /// <summary>A client whose broker is the test itself, over a transport in memory.</summary>
    public abstract class FakeBroker : ITransport
    {
        private readonly ByteQueue _toClient = new ByteQueue(), _fromClient = new ByteQueue();

        protected CrierClient Client { get; private set; }

        protected List<Status> Statuses { get; } = new List<Status>();

        protected List<Exception> Exceptions { get; } = new List<Exception>();

        protected bool IsCut { get; set; }

        [SetUp]
        public void Connect()
        {
            Statuses.Clear();
            Exceptions.Clear();
            Client = new CrierClient("memory", new CrierOptions
            {
                Transport = Reconnect,
                Timeout = TimeSpan.FromHours(1),
                PollBudget = Timeout.InfiniteTimeSpan,
                DisposeTimeout = TimeSpan.Zero,
                MaxQueue = 1 << 20,
            });
            Client.StatusChanged += Statuses.Add;
            Client.HandlerFailed += Exceptions.Add;
            Welcome();
        }

        public bool TryOpen() => true;

        public int Receive(byte[] buffer, int offset, int count)
        {
            count = IsCut ? throw new IOException("cut") : Math.Min(count, _toClient.Count);
            Buffer.BlockCopy(_toClient.Bytes, _toClient.Head, buffer, offset, count);
            _toClient.Skip(count);
            return count;
        }

        public int Send(byte[] buffer, int offset, int count)
        {
            _fromClient.Append(buffer.AsSpan(offset, count));
            return count;
        }

        public void Dispose() => GC.SuppressFinalize(this);

        /// <summary>Waits for a HELLO, and answers it with a new session.</summary>
        protected void Welcome()
        {
            IsCut = false;
            while (!TakeFrames().Any(frame => frame[0].GetInt32() == (int)Op.Hello))
            {
                Thread.Sleep(1);
            }

            Value features = Value.Array("meta", "call", "watch", "will", "auth");
            Write(
                (int)Op.Ok,
                1,
                Value.Map("max_frame", 1 << 20, "session", new byte[16], "features", features));
            Client.Poll();
        }

        protected void Write(params Value[] frame) =>
            new Encoder().Value(Value.Array(frame), 100).EndFrame(_toClient);

        protected void WriteBytes(byte[] bytes) => _toClient.Append(bytes);

        protected void Publish(string topic, params Value[] args) =>
            Write((int)Op.Dispatch, 0, topic, Value.Array(args));

        /// <summary>
        /// Polls, and returns the frames that the client has written since the last call.
        /// </summary>
        protected List<Value> TakeFrames()
        {
            Client.Poll();
            var frames = new List<Value>();
            while (_fromClient.Count > 0)
            {
                var frame = new OwnFrame(_fromClient, _fromClient.Start);
                frames.Add(
                    Value.FromMessagePack(frame.Span.Slice(frame.Size - frame.Length).ToArray()));
                _fromClient.Skip(frame.Size);
            }

            return frames;
        }

        private protected Value TakeFrame(Op op) =>
            TakeFrames().Single(frame => frame[0].GetInt32() == (int)op);

        private FakeBroker Reconnect(string address)
        {
            _toClient.Reset();
            _fromClient.Reset();
            return this;
        }
    }
}
