using System;
using UnityEngine;

namespace Crier
{
    /// <summary>
    /// Owns a <see cref="CrierClient"/>. It polls in Update, before other scripts, writes in
    /// LateUpdate what they have sent, and closes the client when it is destroyed.
    /// </summary>
    [DefaultExecutionOrder(-100)]
    public sealed class CrierBehaviour : MonoBehaviour
    {
        [SerializeField, Tooltip("Comma-separated addresses: host:port, perhaps after tls://, ws:// or wss://.")]
        private string _servers = "127.0.0.1:7477";

        [SerializeField, Tooltip("PEM certificates, in a .txt file, to trust instead of the system's.")]
        private TextAsset _trustedCertificates;

        [SerializeField, Tooltip("Whether the console shows each status of the connection.")]
        private bool _logsStatus = true;

        private CrierClient _client;

        /// <summary>
        /// The addresses of the broker. Set them before the first use of <see cref="Client"/>.
        /// </summary>
        public string Servers
        {
            get => _servers;
            set => _servers = value;
        }

        /// <summary>
        /// The name, token and so on. Set them before the first use of <see cref="Client"/>.
        /// </summary>
        public CrierOptions Options { get; } =
            new CrierOptions { DisposeTimeout = TimeSpan.FromMilliseconds(250) };

        /// <summary>
        /// The client, which is made at its first use. So a game can log in before it connects.
        /// </summary>
        public CrierClient Client => _client ??= MakeClient();

        private CrierClient MakeClient()
        {
            if (_trustedCertificates != null)
            {
                Options.TrustedCertificates = _trustedCertificates.text;
            }

            var client = new CrierClient(_servers, Options);
            client.HandlerFailed += exception => Debug.LogException(exception, this);
            client.StatusChanged += LogStatus;
            return client;
        }

        private void LogStatus(Status status)
        {
            if (!_logsStatus)
            {
                return;
            }

            // A status can quote other players' text, and the console would obey the tags in it.
            string text = $"crier: {status.Text.Replace("<", "<\u200b")}";
            if (status.Kind is StatusKind.Connected or StatusKind.Resumed or StatusKind.TokenExpiring)
            {
                Debug.Log(text, this);
            }
            else
            {
                Debug.LogWarning(text, this);
            }
        }

        private void Update() => _client?.Poll();

        private void LateUpdate() => _client?.Flush();

        private void OnDestroy() => _client?.Dispose();
    }
}
