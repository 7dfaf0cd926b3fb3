"""The README's example plays with the crier-patrol that $CRIER_PATROL names."""

import os
import re
import subprocess
import sys
from pathlib import Path

from wire import eventually

README = (Path(__file__).parents[1] / "README.md").read_text()


def test_ten_lines_exchange_a_score_and_a_gameover_with_the_game(address, tmp_path):
    example = re.search(r"```python\n(.*?)```", README, re.DOTALL)[1]
    assert len([line for line in example.splitlines() if line]) <= 10
    environment = os.environ | {"CRIER_SERVER": address}
    command = [os.environ["CRIER_PATROL"], "--name", "bot", "--bot", "--headless", "--seed", "3"]
    log = tmp_path / "patrol.log"
    with log.open("w") as output, subprocess.Popen(command, env=environment, stdout=output) as game:
        try:
            printed = subprocess.check_output(
                [sys.executable, "-c", example], cwd=tmp_path, env=environment, timeout=90
            ).decode()
            assert "patrol/lobby/bot/score [" in printed
            score = int(re.search(r"patrol/lobby/bot/gameover \[(\d+), 'caught'\]", printed)[1]) + 1
            expected = (f"py score {score}\n", f"py gameover {score} quit\n")
            eventually(lambda: all(line in log.read_text() for line in expected), "the game hears")
        finally:
            game.terminate()
