#nullable enable
using System;
using System.Threading.Tasks;
using Crier.Connections;
using Crier.Requests;
using Crier.Sessions;
using Crier.Wire;

namespace Crier
{
    /// <summary>
    /// Puts the parts together, and runs one poll. Each folder uses only those after it in this
    /// list: Connections (getting and keeping a connection), Transports (sockets, TLS and
    /// WebSocket), Requests (one class for each kind), Sessions (queues and accounting), and Wire
    /// with Values (MessagePack).
    /// </summary>
    internal sealed class Engine
    {
        private readonly TokenWarning _tokenWarning = new TokenWarning();
        private Goodbye? _goodbye;

        public Engine(string servers, CrierOptions options)
        {
            Session = new Session(options.MaxQueue);
            Connection = new Connection(Session, servers, options);
            Frames = new FrameHandler(Session, Connection);
            Calls = new Calls(Session);
            Updates = new Updates(Session, Frames.Entries);
            Syncs = new Syncs(Session, Updates);
            _tokenWarning.Schedule(Connection.Token.Value);
            Connection.Token.Reverted += () => _tokenWarning.Schedule(Connection.Token.Value);
        }

        public Session Session { get; }

        public Connection Connection { get; }

        public FrameHandler Frames { get; }

        public Calls Calls { get; }

        public Updates Updates { get; }

        public Syncs Syncs { get; }

        /// <summary>
        /// <paramref name="isFrame"/> is false for the polls of a wait, which have no rhythm.
        /// </summary>
        public void Poll(TimeSpan budget, bool isFrame)
        {
            double now = Clock.Now, deadline = Clock.After(budget);
            if (isFrame)
            {
                Connection.Pacing?.Rhythm.OnPoll(now);
            }
            else
            {
                Connection.Pacing?.Rhythm.Forget();
            }

            Session.Callbacks.CollectPosted();
            Calls.Expire(now);
            _tokenWarning.ReportIfDue(Session, now);
            bool hasReadAll = false;
            try
            {
                Connection.Advance(now);
                hasReadAll = Read(deadline);
            }
            catch (CrierException error)
            {
                Connection.Fail(error);
            }

            Connection.Write(deadline);
            if (Connection.Pacing?.FinishPoll(hasReadAll) == true)
            {
                Connection.Write(deadline);
            }

            FinishWaits();
            while (Clock.Now < deadline && Session.Callbacks.RunNext())
            {
            }
        }

        public void SetToken(string token)
        {
            Connection.Token.Change(token);
            _tokenWarning.Schedule(token);
            Connection.Servers.OnNewToken(Connection.IsIdle);
        }

        public Task<int> Close(TimeSpan timeout)
        {
            _goodbye ??= new Goodbye(Session);
            _goodbye.Deadline = Math.Min(_goodbye.Deadline, Clock.After(timeout));
            return _goodbye.Completion.Task;
        }

        /// <summary>
        /// Runs callbacks and handles frames, at least one. Returns false if the deadline passed
        /// first.
        /// </summary>
        private bool Read(double deadline)
        {
            do
            {
                if (Session.Callbacks.RunNext())
                {
                    continue;
                }

                Frame frame = default;
                int size = _goodbye?.IsAnswered == true ? 0 : Connection.ReadFrame(out frame);
                if (size == 0)
                {
                    return true;
                }

                try
                {
                    Frames.Handle(frame, size);
                }
                finally
                {
                    Connection.ReleaseFrame();
                }
            }
            while (Clock.Now < deadline);

            // The broker is not to blame for a silence in which we had no time to listen.
            if (!Session.Callbacks.IsEmpty)
            {
                Connection.Heartbeat.OnSignOfLife();
            }

            return false;
        }

        /// <summary>Ends a close that is over, and the syncs that can never pass.</summary>
        private void FinishWaits()
        {
            if (Session.IsOnline && _goodbye == null)
            {
                return;
            }

            if (_goodbye != null && !_goodbye.Completion.HasOutcome && IsOver(_goodbye))
            {
                Connection.Disconnect();
                Recovery.Abandon(Session, Session.FinalError ?? Session.Closed());
                Syncs.FailAll(Session.FinalError!);
                _goodbye.Completion.Succeed(Session.Lost);
            }
            else if ((Session.FinalError ?? Connection.Servers.Refusal) is CrierException error)
            {
                Syncs.FailAll(error);
            }
        }

        /// <summary>
        /// With nothing to send, each server is tried once at most, and only if one may have our
        /// session.
        /// </summary>
        private bool IsOver(Goodbye goodbye)
        {
            bool canGoOn = Session.FinalError == null && Connection.Servers.Refusal == null;
            if (goodbye.IsAnswered || Clock.Now >= goodbye.Deadline || !canGoOn)
            {
                return true;
            }

            bool mayHaveSession = Session.Id != null || Connection.IsOpen;
            return !Session.IsOnline && (Connection.Servers.HaveAllFailed || !mayHaveSession)
                && !Recovery.HasPendingMessages(Session);
        }
    }
}
