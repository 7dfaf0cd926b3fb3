#nullable enable
using System;
using Crier.Sessions;
using Crier.Wire;

namespace Crier.Requests
{
    /// <summary>A KICK, whose result is the number of sessions that it ended.</summary>
    internal sealed class Kick : IReplyHandler
    {
        private readonly Completion<int> _completion;

        private Kick(Completion<int> completion) => _completion = completion;

        public static void Begin(
            Session session, string user, TimeSpan ban, Completion<int> completion)
        {
            session.RequireSpace(Features.Auth, null);
            Request request =
                session.Requests.Add(Op.Kick, null, new Kick(completion), Features.Auth);
            session.Enqueue(request, 2, (user, ban), static (encoder, fields) => encoder
                .String(fields.user).BeginOptions()
                .OptionIf(fields.ban > TimeSpan.Zero, "ban_ms", Protocol.Milliseconds(fields.ban)));
        }

        public void OnReply(Request request, in Value result) =>
            _completion.Succeed(result.TryGetInt32(out int count) ? count : 0);

        public void OnFailure(Request request, CrierException error) => _completion.Fail(error);
    }
}
