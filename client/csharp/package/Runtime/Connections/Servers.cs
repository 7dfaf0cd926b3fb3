#nullable enable
using System;
using System.Collections.Generic;
using Crier.Sessions;

namespace Crier.Connections
{
    /// <summary>
    /// Chooses which server to try and when, and tells the program once all have failed.
    /// </summary>
    internal sealed class Servers
    {
        private const double FirstDelay = 0.02, LongestDelay = 2;

        /// <summary>Only a change to the broker's users can help a token that was denied.</summary>
        private const double DelayAfterDenial = 60;

        private readonly List<Server> _all;
        private readonly Callbacks _callbacks;
        private readonly Random _jitter = new Random(Guid.NewGuid().GetHashCode());
        private int _lossesInARow;

        public Servers(List<Server> all, Callbacks callbacks)
        {
            _all = all;
            _callbacks = callbacks;
            Current = all[0];
        }

        /// <summary>The server that is in use, or whose turn comes next.</summary>
        public Server Current { get; private set; }

        public bool HaveAllFailed => _all.TrueForAll(server => server.Failures > 0);

        /// <summary>Why every server has refused the token, or null.</summary>
        public CrierException? Refusal =>
            _all.TrueForAll(static server => HasRefusedToken(server)) ? Current.LastError : null;

        public void OnConnected() =>
            _all.ForEach(server => (server.Failures, server.LastError) = (0, null));

        /// <summary>The same server is tried first, since it has the session.</summary>
        public void OnLost(CrierException error)
        {
            _lossesInARow = error.Code == ErrorCode.Connect ? 0 : _lossesInARow + 1;
            Postpone(Backoff(_lossesInARow));
        }

        public void OnFailed(CrierException error)
        {
            Current.IsUnreported |= Current.LastError?.Message != error.Message;
            Current.LastError = error;
            Current.Failures++;
            Postpone(error.Code switch
            {
                ErrorCode.Denied => DelayAfterDenial,
                ErrorCode.Expired => double.PositiveInfinity,
                _ => Backoff(Current.Failures),
            });
            ChooseFirstDue();
        }

        /// <summary>
        /// The back-off still grows, in case the program answers each refusal with another bad
        /// token.
        /// </summary>
        public void OnNewToken(bool isIdle)
        {
            foreach (Server server in _all.FindAll(HasRefusedToken))
            {
                server.LastError = null;
                server.Due = Clock.Now + Backoff(server.Failures - 1);
                if (isIdle && server.Due < Current.Due)
                {
                    Current = server;
                }
            }
        }

        /// <summary>
        /// Reports nothing until every server has failed, and then only what the program has not
        /// heard.
        /// </summary>
        public void ReportFailures()
        {
            foreach (Server server in _all)
            {
                if (server.IsUnreported && server.LastError is CrierException error
                    && HaveAllFailed)
                {
                    server.IsUnreported = false;
                    string text = $"cannot connect to {server.Address}: {error.Message}";
                    _callbacks.Report(StatusKind.Disconnected, text, error, server: server.Address);
                }
            }
        }

        private static bool HasRefusedToken(Server server) =>
            server.LastError?.Code is ErrorCode.Denied or ErrorCode.Expired;

        private static double Backoff(int failures) =>
            Math.Min(FirstDelay * Math.Pow(2, failures), LongestDelay);

        /// <summary>
        /// Waits between half the delay and all of it, so that a broker's clients do not return at
        /// once.
        /// </summary>
        private void Postpone(double delay) =>
            Current.Due = Clock.Now + delay * (1 + _jitter.NextDouble()) / 2;

        private void ChooseFirstDue() =>
            _all.ForEach(server => Current = server.Due < Current.Due ? server : Current);
    }
}
