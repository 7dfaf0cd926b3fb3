#nullable enable

namespace Crier.Wire
{
    /// <summary>Turns the broker's ERROR frames into exceptions.</summary>
    internal static class ErrorFrame
    {
        public static string ReadName(in Frame frame) =>
            frame.First.TryGetString(out string? name) ? name : "";

        public static CrierException Read(in Frame frame, string? topic = null)
        {
            string name = ReadName(frame);
            string text = frame.Second.TryGetString(out string? given) && given != ""
                ? given
                : name;
            return new CrierException(
                ToCode(name), Text.MakePrintable(text, Text.MaxReason), topic);
        }

        /// <summary>
        /// Whether the broker closes the connection after this error, if it has the id 0.
        /// </summary>
        public static bool EndsConnection(string name) =>
            name is "bad_frame" or "too_large" or "replaced"
            or "overloaded" or "shutting_down" or "expired" or "kicked";

        private static ErrorCode ToCode(string name) => name switch
        {
            "bad_frame" => ErrorCode.Protocol,
            "bad_topic" => ErrorCode.BadTopic,
            "conflict" => ErrorCode.Conflict,
            "denied" => ErrorCode.Denied,
            "expired" => ErrorCode.Expired,
            "failed" => ErrorCode.Failed,
            "full" or "overloaded" => ErrorCode.Full,
            "kicked" => ErrorCode.Kicked,
            "no_worker" => ErrorCode.NoWorker,
            "replaced" => ErrorCode.Replaced,
            "shutting_down" => ErrorCode.Connect,
            "timeout" => ErrorCode.Timeout,
            "too_large" => ErrorCode.TooLarge,
            "unavailable" => ErrorCode.Unavailable,
            "worker_lost" => ErrorCode.WorkerLost,
            _ => ErrorCode.Refused,
        };
    }
}
