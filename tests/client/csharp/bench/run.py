"""Runs the C# client's benchmark against a real broker, on .NET and on Mono."""

import os
import subprocess
import tempfile
from pathlib import Path

from certificates import make_certificate
from scenario import TRANSPORTS, ScenarioBroker
from wire import LOOPBACK

with tempfile.TemporaryDirectory(prefix="crier-") as folder:
    certificate = make_certificate(Path(folder), LOOPBACK, uses_rsa=True)
    with ScenarioBroker(folder, certificate) as broker:
        addresses = [f"{name}://{LOOPBACK}:{broker.port_for(name)}" for name in TRANSPORTS]
        program = f"{os.environ['CSHARP_BUILD']}/bin/Bench/release/Bench.dll"
        for runtime in ("dotnet", "mono"):
            print(f"\n{runtime}", flush=True)
            subprocess.run([runtime, program, certificate.ca_file, *addresses], check=True)
