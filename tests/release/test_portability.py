"""The other compiler and the other architecture."""

import re
import subprocess

import pytest
from support.program import ROOT
from support.root import Root

pytestmark = pytest.mark.release

LIBRARIES = sorted(set(re.findall(r"\b(?:lib|zlib)[\w-]+-dev\b", (ROOT / "scripts/setup").read_text())))


def test_it_builds_with_clang_and_the_c_tests_pass(tmp_path):
    options = ["-DCMAKE_C_COMPILER=clang", "-DHEADTAIL_TESTS=ON", "-DHEADTAIL_BENCH=ON", "-DHEADTAIL_WERROR=ON"]
    subprocess.run(["cmake", "-S", ROOT, "-B", tmp_path, "-G", "Ninja", *options], check=True)
    subprocess.run(["cmake", "--build", tmp_path], check=True)
    subprocess.run(["ctest", "--test-dir", tmp_path, "--output-on-failure", "--no-tests=error"], check=True)


def test_it_builds_for_arm64_and_the_kernels_and_the_engine_pass_under_qemu(tmp_path):
    with Root(tmp_path / "root", "debian:12") as root:
        root.run("dpkg --add-architecture arm64")
        libraries = " ".join(f"{name}:arm64" for name in LIBRARIES)
        root.install(f"gcc-aarch64-linux-gnu pkgconf:arm64 cmake ninja-build qemu-user {libraries}")
        root.clone("/src")
        root.run(
            "cd /src && PKG_CONFIG=aarch64-linux-gnu-pkg-config scripts/build -DHEADTAIL_TESTS=ON -DHEADTAIL_WERROR=ON "
            "-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc "
            "-DCMAKE_CROSSCOMPILING_EMULATOR=qemu-aarch64"
        )
        root.run("ctest --test-dir /src/build --output-on-failure --no-tests=error -R 'cpu|reference|engine'")
        tagged = root.run("echo 'IL-2 acts on human T cells.' | qemu-aarch64 /src/build/headtail tag --from text")
        assert '"human T cells"' in tagged
