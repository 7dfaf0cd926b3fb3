using System;
using UnityEngine;

namespace Crier.Samples
{
    /// <summary>
    /// Shows the score of everyone who is playing now. A player's row goes when that player does.
    /// </summary>
    [RequireComponent(typeof(CrierBehaviour))]
    public sealed class Scoreboard : MonoBehaviour
    {
        private readonly string _player = "player-" + Guid.NewGuid().ToString().Substring(0, 4);
        private CrierClient _client;
        private Watch _scores;
        private int _score;

        private void Start()
        {
            CrierBehaviour crier = GetComponent<CrierBehaviour>();
            crier.Options.Name = _player;
            _client = crier.Client;
            _scores = _client.Watch("sample/+/score");
            SetScore(0);
        }

        private void OnGUI()
        {
            if (GUILayout.Button("Score a point"))
            {
                SetScore(_score + 1);
            }

            GUILayout.Label(_scores.IsCurrent ? "Online" : "Waiting for the broker");
            foreach (Message entry in _scores)
            {
                // Another player can send anything, so the arg is checked.
                if (entry[0].TryGetInt32(out int score))
                {
                    GUILayout.Label($"{entry.Sender.Replace('<', '?')}: {score}");
                }
            }
        }

        private void OnDestroy() => _scores?.Dispose();

        private void SetScore(int score)
        {
            _score = score;
            _client.Cache($"sample/{_player}/score", score, owned: true);
        }
    }
}
