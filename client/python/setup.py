"""Builds libcrier with CMake, and links it into the extension module."""

import os
import re
import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

CLIENT = Path(__file__).resolve().parent.parent


def read_version() -> str:
    path = CLIENT.parent / "configure.ac"
    if not path.exists():
        raise SystemExit("This package carries libcrier, so build it inside crier's source tree.")
    return re.findall(r"^AC_INIT.*?(\d+\.\d+\.\d+)", path.read_text(), re.MULTILINE)[0]


class BuildWithLibcrier(build_ext):
    def build_extension(self, extension: Extension) -> None:
        folder = Path(self.build_temp, "libcrier").resolve()
        options = ["-DCMAKE_BUILD_TYPE=Release", "-DBUILD_SHARED_LIBS=OFF", "-DCRIER_TLS=ON"]
        subprocess.run(["cmake", "-S", CLIENT, "-B", folder, *options], check=True)
        jobs = str(os.cpu_count() or 1)
        subprocess.run(["cmake", "--build", folder, "--target", "crier", "-j", jobs], check=True)

        library = str(folder / "libcrier.a")
        extension.include_dirs += [str(CLIENT / "lib"), str(folder / "headers/msgpack")]
        extension.extra_objects.append(library)
        extension.depends.append(library)
        extension.libraries += ["ssl", "crypto"]
        super().build_extension(extension)


setup(
    version=read_version(),
    cffi_modules=["native/declarations.py:ffi"],
    cmdclass={"build_ext": BuildWithLibcrier},
)
