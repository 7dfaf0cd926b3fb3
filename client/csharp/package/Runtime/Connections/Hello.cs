#nullable enable
using System;
using Crier.Sessions;
using Crier.Wire;

namespace Crier.Connections
{
    /// <summary>Writes a HELLO, and reads the broker's answer to it.</summary>
    internal static class Hello
    {
        private const int Id = 1, SessionIdSize = 16, LargestFrame = 1 << 30;

        public static void Write(
            ByteQueue output, Session session, CrierOptions options, in Value token, in Value will)
        {
            // The broker waits longer than we do: it cannot tell a dead connection from a paused
            // game.
            session.Encoder.BeginFrame(Op.Hello, Id, 2).Integer(Protocol.Version).BeginOptions()
                .OptionIf(!string.IsNullOrEmpty(options.Name), "name", options.Name)
                .OptionIf(!string.IsNullOrEmpty(options.Key), "key", options.Key)
                .OptionIf(!options.Echo, "echo", false)
                .OptionIf(options.IsObserver, "hold", false)
                .OptionIf(
                    options.Gather > TimeSpan.Zero,
                    "gather_ms",
                    Protocol.Milliseconds(options.Gather))
                .OptionIf(
                    options.Linger > TimeSpan.Zero,
                    "linger_ms",
                    Protocol.Milliseconds(options.Linger))
                .Option("idle_ms").Integer(2 * Protocol.Milliseconds(options.Timeout))
                .OptionIf(!token.IsNil, "token", token)
                .OptionIf(!will.IsNil, "will", will)
                .OptionIf(session.Id != null, "session", session.Id)
                .OptionIf(session.Id != null, "received", session.Stream.Received)
                .EndFrame(output);
        }

        /// <summary>
        /// Resumes the session and returns true, or begins a new one, or throws the broker's
        /// refusal.
        /// </summary>
        public static bool ReadAnswer(in Frame frame, Session session, in Value token)
        {
            if (frame.Op == Op.Error)
            {
                throw ExplainRefusal(frame, session, token);
            }

            Value result = frame.First, id = result["session"];
            if (frame.Op != Op.Ok || frame.Id != Id
                || !result["max_frame"].TryGetUInt64(out ulong maxFrame)
                || !(id.IsNil || (id.Kind == ValueKind.Bytes && id.GetBytes().Length == SessionIdSize)))
            {
                throw Protocol.Violation("it did not answer HELLO");
            }

            if (result["resumed"].TryGetBoolean(out bool isResumed) && isResumed)
            {
                if (session.Id == null || !result["received"].TryGetInt64(out long offset)
                    || !session.Stream.Resume(offset))
                {
                    session.Id = null;
                    throw Protocol.Violation("it resumed at an impossible offset");
                }

                return true;
            }

            Recovery.EndSession(session);
            session.Number++;
            session.Id = id.IsNil ? null : id.GetBytes().ToArray();
            session.MaxFrame = (int)Math.Min(maxFrame, LargestFrame);
            session.MaxSend = result["max_send"].TryGetInt32(out int maxSend)
                ? Math.Min(maxSend, session.MaxFrame)
                : session.MaxFrame;
            session.Features = Features.None;
            foreach (Value name in result["features"])
            {
                session.Features |= ToFeature(name);
            }

            return false;
        }

        private static Features ToFeature(in Value name) =>
            (name.TryGetString(out string? text) ? text : "") switch
            {
                "meta" => Features.Meta,
                "call" => Features.Call,
                "watch" => Features.Watch,
                "will" => Features.Will,
                "auth" => Features.Auth,
                "pace" => Features.Pace,
                _ => Features.None,
            };

        private static CrierException ExplainRefusal(
            in Frame frame, Session session, in Value token)
        {
            CrierException error = ErrorFrame.Read(frame);
            switch (ErrorFrame.ReadName(frame))
            {
                case "denied" when token.TryGetString(out string? text) && text != text.Trim():
                    return new CrierException(
                        error.Code,
                        $"{error.Message} (the token begins or ends with white space or a newline)");
                case "unsupported":
                    // With the id 0 our HELLO was not even read, because the port expects TLS.
                    return new CrierException(
                        frame.Id == 0 ? ErrorCode.Tls : ErrorCode.Protocol, error.Message);
                case "bad_request":
                    session.Id = null; // Asking in the same way again would not help.
                    return error;
                default:
                    return error;
            }
        }
    }
}
