using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Threading.Tasks;
using Newtonsoft.Json.Linq;

namespace Crier.Driver
{
    /// <summary>
    /// Turns the scenarios' commands into calls of the client, and prints what a program would see.
    /// </summary>
    internal sealed class Commands : IDisposable
    {
        private readonly Action<JObject> _print;
        private readonly Dictionary<long, IDisposable> _registrations =
            new Dictionary<long, IDisposable>();
        private readonly List<IncomingCall> _calls = new List<IncomingCall>();
        private CrierClient _client;

        public Commands(Action<JObject> print) => _print = print;

        public TimeSpan? FramePeriod { get; private set; }

        public bool IsBusy { get; private set; }

        public void Poll() => IsBusy = _client?.Poll(TimeSpan.FromMilliseconds(20)) > 0;

        public void Dispose() => _client?.Dispose();

        public void Print(string name, JObject fields)
        {
            fields["event"] = name;
            _print(fields);
        }

        public async void Run(JObject command)
        {
            JObject result;
            try
            {
                result = await RunAsync(
                    command, (long)command["id"], (string)(command["topic"] ?? command["pattern"]))
                    ?? new JObject();
            }
            catch (CrierException error)
            {
                result = Describe(error, error.Message);
            }

            result["id"] = command["id"];
            Print("result", result);
        }

        private static bool Flag(JObject command, string name) => (bool?)command[name] ?? false;

        private static Will ToWill(JToken will) =>
            will == null || will.Type == JTokenType.Null
                ? null
                : Will.Dispatch((string)will["topic"], Json.ToArgs(will["args"]));

        private static JObject Describe(CrierException error, string text) => error == null
            ? new JObject { ["text"] = text }
            : new JObject { ["error"] = Json.ToSnakeCase(error.Code), ["text"] = text, ["topic"] = error.Topic };

        private static JObject Describe(Message message, long of = 0) => new JObject
        {
            ["of"] = of,
            ["topic"] = message.Topic,
            ["args"] = Json.FromArgs(message),
            ["origin"] = Json.ToSnakeCase(message.Origin),
            ["sender"] = message.Sender,
            ["version"] = message.Version,
        };

        private static void ThrowIfAsked(JObject command)
        {
            if (Flag(command, "throws"))
            {
                throw new InvalidOperationException("The handler throws on purpose.");
            }
        }

        private async Task<JObject> RunAsync(JObject command, long id, string topic)
        {
            Args args = command["args"] == null ? default : Json.ToArgs(command["args"]);
            switch ((string)command["do"])
            {
                case "close":
                    await _client.CloseAsync(TimeSpan.FromSeconds(10));
                    (_client, FramePeriod) = (null, null);
                    return null;
                case "sync":
                    await _client.SyncAsync();
                    return null;
                case "cache_if":
                    return new JObject { ["version"] = await _client.CacheAsync(topic, args, ifVersion: (long)command["version"]) };
                case "pull":
                    return await _client.PullAsync(
                        topic,
                        Flag(command, "keep"),
                        Flag(command, "quiet"),
                        Flag(command, "meta")) is Message found
                        ? Describe(found)
                        : new JObject { ["error"] = "not_found", ["text"] = "nothing is cached" };
                case "increment":
                    return Describe(
                        await _client.UpdateAsync(
                            topic, current => current.Count == 0 ? 1 : current[0].GetInt64() + 1));
                case "call":
                    return Describe(
                        await _client.CallAsync(
                            topic, args, Json.ToTime(command["timeout"]), Flag(command, "retry")));
                case "mirror":
                    var watch = (Watch)_registrations[(long)command["of"]];
                    return new JObject { ["entries"] = new JObject(watch.Select(entry => new JProperty(entry.Topic, Json.FromArgs(entry)))) };
                default:
                    RunWithoutResult(command, id, topic, args);
                    return null;
            }
        }

        private void RunWithoutResult(JObject command, long id, string topic, Args args)
        {
            switch ((string)command["do"])
            {
                case "open":
                    Open(command);
                    break;
                case "subscribe":
                    _registrations[id] = Subscribe(command, id, topic);
                    break;
                case "dispatch":
                    _client.Dispatch(topic, args);
                    break;
                case "cache":
                    TimeSpan ttl = Json.ToTime(command["ttl"]) ?? default;
                    _client.Cache(
                        topic,
                        args,
                        ttl,
                        Flag(command, "announce"),
                        Flag(command, "owned"),
                        (int?)command["history"] ?? 1);
                    break;
                case "serve":
                    _registrations[id] = _client.Serve(
                        topic,
                        call => OnCall(call, command, id),
                        (int?)command["concurrency"] ?? 16);
                    break;
                case "answer" when command["failure"] != null:
                    _calls[(int)command["call"]].Fail((string)command["failure"]);
                    break;
                case "answer":
                    _calls[(int)command["call"]].Answer(args);
                    break;
                case "watch":
                    _registrations[id] = Watch(id, topic);
                    break;
                case "cancel":
                    _registrations[(long)command["of"]].Dispose();
                    break;
                case "set_will":
                    _client.SetWill(ToWill(command["will"]));
                    break;
                case "set_token":
                    _client.SetToken((string)command["token"]);
                    break;
                default:
                    throw new NotSupportedException($"The driver does not know {command}.");
            }
        }

        private void Open(JObject command)
        {
            var options = new CrierOptions();
            FramePeriod = Json.ToTime(command["frame_period"]);
            options.Name = (string)command["name"];
            options.Key = (string)command["key"];
            options.Token = (string)command["token"];
            options.TrustedCertificates = command["ca_file"] == null
                ? null
                : File.ReadAllText((string)command["ca_file"]);
            options.Echo = (bool?)command["echo"] ?? options.Echo;
            options.Linger = Json.ToTime(command["linger"]) ?? options.Linger;
            options.Timeout = Json.ToTime(command["timeout"]) ?? options.Timeout;
            options.MaxQueue = (int?)command["max_queue"] ?? options.MaxQueue;
            options.Will = ToWill(command["will"]);
            options.Pace = FramePeriod != null;

            _registrations.Clear();
            _calls.Clear();
            _client =
                new CrierClient(string.Join(",", command["servers"].Values<string>()), options);
            _client.HandlerFailed += error =>
                Print("exception", new JObject { ["text"] = error.Message });
            _client.StatusChanged += status =>
            {
                JObject fields = Describe(status.Error, status.Text);
                fields["count"] = status.Count;
                Print(Json.ToSnakeCase(status.Kind), fields);
            };
        }

        private IDisposable Subscribe(JObject command, long id, string pattern) => _client.Subscribe(
            pattern,
            message =>
            {
                Print("message", Describe(message, id));
                ThrowIfAsked(command);
            },
            Flag(command, "replay"),
            Flag(command, "latest"),
            Flag(command, "meta"),
            (int?)command["history"] ?? 0);

        private void OnCall(IncomingCall call, JObject command, long id)
        {
            JObject fields = Describe(call.Message, id);
            fields["call"] = _calls.Count;
            _calls.Add(call);
            Print("call", fields);
            ThrowIfAsked(command);
        }

        private Watch Watch(long id, string pattern)
        {
            Watch watch = _client.Watch(pattern);
            watch.Added += entry => Print("added", Describe(entry, id));
            watch.Changed += entry => Print("changed", Describe(entry, id));
            watch.Removed += entry => Print("removed", Describe(entry, id));
            watch.CaughtUp += () => Print("complete", new JObject { ["of"] = id });
            return watch;
        }
    }
}
