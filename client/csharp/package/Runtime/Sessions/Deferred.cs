#nullable enable
using System;
using System.Collections.Generic;

namespace Crier.Sessions
{
    /// <summary>
    /// A frame that is built only when its turn comes, such as a SUBSCRIBE. It keeps its place
    /// among the program's messages but takes no space in the outbox, so a full outbox does not
    /// stop a game from subscribing, and a change that is undone while there is no broker leaves
    /// nothing behind.
    /// </summary>
    internal sealed class Deferred
    {
        public Deferred(Action send)
        {
            Send = send;
            Node = new LinkedListNode<Deferred>(this);
        }

        /// <summary>Builds the frame, if it is still wanted, and gives it to the session.</summary>
        public Action Send { get; }

        public LinkedListNode<Deferred> Node { get; }

        /// <summary>The frame goes out when the outbox has reached this offset.</summary>
        public long Position { get; set; }

        public bool IsWaiting => Node.List != null;

        public void Cancel() => Node.List?.Remove(Node);
    }
}
