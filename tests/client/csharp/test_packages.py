"""Checks what the scenarios do not: the NuGet package, the Unity package, and trust in TLS."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from certificates import make_certificate
from driver import Driver
from scenario import ScenarioBroker
from wire import LOOPBACK

TOP = Path(__file__).resolve().parents[3]
SOURCE = TOP / "client/csharp"
BUILD = Path(os.environ["CSHARP_BUILD"])


def readme_blocks():
    return re.findall(r"```csharp\n(.*?)```", (SOURCE / "README.md").read_text(), re.DOTALL)


class NuGetPackage(unittest.TestCase):
    def dotnet(self, *arguments):
        done = subprocess.run(["dotnet", *arguments], cwd=self.project, capture_output=True,
                              text=True, env=os.environ | {"NUGET_PACKAGES": f"{self.folder}/all"})
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def start(self, *command):
        """Start a program that is stopped if it takes two minutes, so that no read can hang."""
        process = self.enterContext(
            subprocess.Popen(["timeout", "120", *command], stdout=subprocess.PIPE, text=True))
        self.addCleanup(process.terminate)
        return process

    def expect(self, process, pattern):
        self.assertTrue(any(re.search(pattern, line) for line in process.stdout), pattern)

    def test_the_readme_plays_with_crier_patrol_in_an_empty_project(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="crier-")))
        self.project = self.folder / "Game"
        self.project.mkdir()
        (self.project / "nuget.config").write_text(
            f'<configuration><packageSources><clear/><add key="crier" value="{BUILD}/nuget"/>'
            '</packageSources></configuration>')
        self.dotnet("new", "console", "--no-restore", "--no-update-check")
        self.dotnet("add", "package", "Crier", "--no-restore")
        program, *others = readme_blocks()
        self.assertLessEqual(program.count("\n"), 20)
        (self.project / "Program.cs").write_text(program)

        # The blocks that are not for an engine must at least compile.
        methods = "".join(f"static async Task Example{i}(CrierClient client) {{\n{block}\n"
                          "await Task.Yield(); }\n"
                          for i, block in enumerate(others) if "class " not in block)
        (self.project / "Examples.cs").write_text(f"using Crier; class Examples {{\n{methods}}}")
        self.dotnet("build", "--output", "out")

        broker = self.enterContext(
            ScenarioBroker(str(self.folder), make_certificate(self.folder, LOOPBACK)))
        address = f"{LOOPBACK}:{broker.port_for('tcp')}"
        game = self.start("dotnet", self.project / "out/Game.dll", address)
        self.expect(game, "^connected")
        patrol = self.start(os.environ["CRIER_PATROL"], "--server", address, "--name", "ann",
                            "--bot", "--headless", "--seed", "3")
        self.expect(game, "^ann has 1$")
        self.expect(game, r"^ann is out, with \d+: caught$")
        self.assertEqual(game.wait(), 0)
        self.expect(patrol, "sharp was caught, with 12 points")
        patrol.terminate()
        self.expect(patrol, r"^ +12 .* sharp$")


class Trust(unittest.TestCase):
    """The client checks a chain itself, with what each runtime's X509Chain reports."""

    def connect(self, runtime, served, trusted):
        driver = Driver([runtime, BUILD / "bin/Driver/release/Driver.dll"], False)
        self.addCleanup(driver.kill)
        broker = self.enterContext(ScenarioBroker(self.make_folder(), served))
        driver.do("open", servers=[f"tls://{LOOPBACK}:{broker.port_for('tls')}"], ca_file=trusted,
                  timeout=60)
        return driver

    def make_folder(self):
        return self.enterContext(tempfile.TemporaryDirectory(prefix="crier-"))

    def test_an_authority_is_known_by_its_key_and_not_by_its_name(self):
        real, forged = (make_certificate(Path(self.make_folder()), LOOPBACK, uses_rsa=True)
                        for _ in range(2))
        for runtime in ("dotnet", "mono"):
            with self.subTest(runtime):
                refusal = self.connect(runtime, forged, real.ca_file).expect("disconnected")
                self.assertIn("not from a trusted authority", refusal["text"])

    def test_the_brokers_own_certificate_may_be_trusted(self):
        own = make_certificate(Path(self.make_folder()), LOOPBACK)
        for runtime in ("dotnet", "mono"):
            with self.subTest(runtime):
                self.connect(runtime, own, own.file).expect("connected")

    def test_mono_says_that_it_needs_an_authority_with_an_rsa_key(self):
        ecdsa = make_certificate(Path(self.make_folder()), LOOPBACK)
        refusal = self.connect("mono", ecdsa, ecdsa.ca_file).expect("disconnected")
        self.assertIn("must use RSA", refusal["text"])


class UnityPackage(unittest.TestCase):
    def test_every_asset_has_its_own_meta_file(self):
        """Unity ignores an asset of a git package that has none. write-meta-files adds them."""
        package = SOURCE / "package"
        paths = {path for path in package.rglob("*")
                 if "Samples~" not in path.parts or path.is_file()}
        metas = {path for path in paths if path.suffix == ".meta"}
        self.assertEqual(metas, {Path(f"{path}.meta") for path in paths - metas})
        guids = {re.search(r"^guid: (\w{32})$", path.read_text(), re.M)[1] for path in metas}
        self.assertEqual(len(guids), len(metas))

    def test_the_manifests_agree(self):
        manifest = json.loads((SOURCE / "package/package.json").read_text())
        self.assertIn(f"[{manifest['version']}]", (TOP / "configure.ac").read_text())
        self.assertTrue((BUILD / f"nuget/Crier.{manifest['version']}.nupkg").exists())
        self.assertTrue((SOURCE / "package" / manifest["samples"][0]["path"]).is_dir())
        core, unity = (json.loads(next(SOURCE.glob(f"package/{name}/*.asmdef")).read_text())
                       for name in ("Runtime", "Unity"))
        self.assertEqual(unity["references"], [core["name"]])

    def test_the_library_uses_no_reflection_and_makes_no_thread_or_timer(self):
        code = subprocess.run(["ikdasm", BUILD / "bin/Crier/release/Crier.dll"], check=True,
                              capture_output=True, text=True).stdout
        calls = "\n".join(re.findall(r"(?:call|callvirt|newobj) .*", code))
        self.assertIn("System.Net.Sockets.Socket::Receive", calls)
        forbidden = r"System\.(?:Reflection|Activator|Type::|Linq|Threading\.(?:Timer|Thread::\.))"
        self.assertEqual(re.findall(forbidden, calls), [])


if __name__ == "__main__":
    unittest.main(warnings="ignore")  # A killed driver leaves its pipe unclosed.
