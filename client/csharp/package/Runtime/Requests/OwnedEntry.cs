#nullable enable
using System;
using System.Collections.Generic;
using Crier.Sessions;
using Crier.Wire;

namespace Crier.Requests
{
    /// <summary>
    /// A copy of an entry that this client owns, which is stored again in each new session and
    /// after a gap of unknown size. A watch on the topic shows when somebody else has replaced or
    /// pulled it.
    /// </summary>
    internal sealed class OwnedEntry : IReplyHandler
    {
        private readonly Session _session;
        private readonly Dictionary<string, OwnedEntry> _all;
        private readonly string _topic;
        private readonly Watcher _watcher;
        private readonly Deferred _restore;
        private readonly ByteQueue _args = new ByteQueue();
        private bool _announce;
        private double _expiry;

        /// <summary>Whether the broker has accepted the args, or may have.</summary>
        private bool _isStored;

        /// <summary>This is null while our last store is in doubt.</summary>
        private long? _version;

        /// <summary>The watch has seen every version up to this one go.</summary>
        private long _superseded;

        /// <summary>
        /// How many of the program's requests, and of our own, will still report here.
        /// </summary>
        private int _pending, _restoresUnderWay;

        /// <summary>
        /// Whether the restore waits to see what the program's pending requests do.
        /// </summary>
        private bool _isRestoreHeld;

        public OwnedEntry(
            Session session,
            Dictionary<string, OwnedEntry> all,
            LinkedList<Watcher> watchers,
            string topic)
        {
            _session = session;
            _all = all;
            _topic = topic;
            _restore = new Deferred(SendRestore);
            _watcher = new Watcher(session, watchers, topic, isForProgram: false);
            _watcher.Added += entry => OnSuperseded(entry.Version - 1);
            _watcher.Changed += entry => OnSuperseded(entry.Version - 1);
            _watcher.Removed += entry => OnSuperseded(entry.Version);
            all.Add(topic, this);
        }

        /// <summary>
        /// Notes that the program has queued a store on the topic, or a pull that removes the
        /// entry.
        /// </summary>
        public void BeginChange() => _pending++;

        /// <summary>Takes the outcome of a change: its new version, or an error.</summary>
        public void FinishChange(
            ReadOnlySpan<byte> args, in CacheOptions options, long version, CrierException? error)
        {
            if (error == null || IsInDoubt(error))
            {
                _isStored = options.Owned;
                _args.Reset();
                _args.Append(args);
                _announce = options.Announce;
                _expiry = options.Ttl > TimeSpan.Zero
                    ? Clock.After(options.Ttl)
                    : double.PositiveInfinity;

                // A conditional store that is in doubt is repeated only where nothing is cached.
                _version = error == null ? version : options.IsConditional ? 0 : (long?)null;
            }

            _pending--;
            _isRestoreHeld &= error != null && error.Code != ErrorCode.InDoubt;
            if (_isRestoreHeld && _pending == 0)
            {
                _isRestoreHeld = false;
                _session.Outbox.DeferUrgently(_restore);
            }

            DropIfGone();
        }

        public void Renew()
        {
            if (_isStored)
            {
                _session.Outbox.DeferUrgently(_restore);
            }
        }

        public void DropIfGone()
        {
            bool isSuperseded = _superseded > 0 && _superseded >= _version;
            bool isWanted = _isStored && (_restore.IsWaiting || !isSuperseded);
            if (_pending + _restoresUnderWay == 0 && !isWanted)
            {
                _all.Remove(_topic);
                _watcher.End();
                _restore.Cancel();
            }
        }

        public void OnReply(Request request, in Value result)
        {
            result["version"].TryGetInt64(out long version);
            _version = version;
            _isStored = true;
            _restoresUnderWay--;
            DropIfGone();
        }

        public void OnFailure(Request request, CrierException error)
        {
            if (IsInDoubt(error))
            {
                // A new session or a gap follows, and we try again then.
                _isStored = true;
                _superseded = 0;
                _version = error.Code == ErrorCode.Unavailable ? null : _version;
            }
            else if (error.Code != ErrorCode.Conflict && request.Context != null)
            {
                _session.ReportFailure("store again", error);
            }

            _restoresUnderWay--;
            DropIfGone();
        }

        /// <summary>
        /// A broker whose disk has failed answers <c>unavailable</c>, although its cache may have
        /// changed.
        /// </summary>
        private static bool IsInDoubt(CrierException error) =>
            error.Code is ErrorCode.InDoubt or ErrorCode.Unavailable;

        private void OnSuperseded(long version)
        {
            _superseded = version;
            DropIfGone();
        }

        /// <summary>
        /// Our last version may still be there, after an outage or while another broker clears up
        /// our old session. So we offer to replace that version, and then to fill an empty place.
        /// One at most works.
        /// </summary>
        private void SendRestore()
        {
            _isRestoreHeld = _pending > 0;
            if (_isRestoreHeld)
            {
                return;
            }

            double timeLeft = _expiry - Clock.Now;
            bool isWanted = _isStored && timeLeft > 0, isKnown = _version > 0;
            _isStored = false;
            if (isWanted)
            {
                TimeSpan ttl = double.IsInfinity(timeLeft)
                    ? default
                    : TimeSpan.FromSeconds(Math.Max(timeLeft, 0.001));
                _restoresUnderWay += isKnown ? 2 : 1;
                SendStore(ttl, _version, isLastTry: !isKnown);
                if (isKnown)
                {
                    SendStore(ttl, 0, isLastTry: true);
                }
            }

            DropIfGone();
        }

        /// <summary>
        /// Only the last try reports a refusal, which it marks by having a context.
        /// </summary>
        private void SendStore(TimeSpan ttl, long? ifVersion, bool isLastTry)
        {
            Request request = _session.Requests.Add(
                Op.Cache, _topic, this, Features.Watch, isLastTry ? this : null);
            Encoder encoder =
                _session.Encoder.BeginFrame(Op.Cache, request.Id, 3).String(_topic).Raw(_args.Span);
            new CacheOptions(ttl, _announce, owned: true, ifVersion: ifVersion).WriteTo(encoder);
            _session.Send(request);
        }
    }
}
