"""The real module, as nvcc made it: what its machine code needs, and what it says where there is no GPU."""

import ctypes.util
import os
import re
import subprocess
from pathlib import Path

import pytest
from gpu_check.steps import OUR_KERNELS
from support.program import ROOT, headtail

MODULE = Path(os.environ["HT_TEST_MODULES"]) / "libheadtail-cuda.so"
TOOLS = Path(os.environ["HT_TEST_TOOLKIT"]) / "bin"
# KiB of shared memory in a multiprocessor. Both toolkits of scripts/cuda-setup know Blackwell.
ARCHITECTURES = {75: 64, 80: 164, 86: 100, 89: 100, 90: 228, 100: 228, 120: 100}
no_driver = pytest.mark.skipif(bool(ctypes.util.find_library("cuda")), reason="this machine has an NVIDIA driver")


def output_of(*command):
    path = {"PATH": f"{TOOLS}:{os.environ['PATH']}"}
    return subprocess.run(command, env=os.environ | path, check=True, capture_output=True, text=True).stdout


@pytest.fixture(scope="module")
def kernels():
    """{architecture: {kernel: {"REG": count, ...}}}"""
    found = {}
    for part in output_of("cuobjdump", "--dump-resource-usage", MODULE).split("Fatbin elf code")[1:]:
        own = found.setdefault(int(re.search(r"arch = sm_(\d+)", part)[1]), {})
        for name, usage in re.findall(r"Function (\S+):\n(.*)", part):
            own[name] = {key: int(value) for key, value in re.findall(r"(\w+):(\d+)", usage)}
    return {architecture: own for architecture, own in found.items() if own}


def test_every_kernel_is_there_for_every_architecture(kernels):
    sources = "".join(path.read_text() for path in (ROOT / "kernels" / "cuda").glob("*.cu"))
    names = set(re.findall(r"\b\w+_kernel\b", sources))
    assert set(kernels) == set(ARCHITECTURES) and len(names) == sources.count("__global__")
    for own in kernels.values():
        assert all(any(name in mangled for mangled in own) for name in names)
    assert "sm_90.ptx" in output_of("cuobjdump", "--list-ptx", MODULE)


def test_the_sanitizer_is_told_of_every_kernel(kernels):
    assert all(OUR_KERNELS.removeprefix("kns=") in name for name in kernels[90])


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_no_kernel_spills_or_outgrows_shared_memory(kernels, architecture):
    for name, usage in kernels[architecture].items():
        assert usage["STACK"] == usage["LOCAL"] == 0, name
        # 48 KiB is a block's limit, and one block must be able to compute while another loads.
        assert usage["SHARED"] <= min(48, ARCHITECTURES[architecture] // 2) << 10, name


@pytest.mark.parametrize(
    ("architecture", "instruction"), [(75, "HMMA.1688.F32"), (90, "HMMA.16816.F32"), (120, "HMMA.16816.F32")]
)
def test_attention_runs_on_tensor_cores(kernels, architecture, instruction):
    names = [name for name in kernels[architecture] if "attention_kernelILi" in name]
    assert len(names) == 2
    for name in names:
        code = output_of("cuobjdump", "--dump-sass", f"--gpu-architecture=sm_{architecture}", "-fun", name, MODULE)
        assert instruction in code and "LDSM" in code


def test_the_module_exports_only_its_table():
    assert output_of("nm", "--dynamic", "--defined-only", "--just-symbols", MODULE).split() == ["ht_module_ops"]


@no_driver
def test_cuda_without_a_driver_fails_and_says_so(sanitized):
    flags = ("--device", "cuda", "--set", f"model.module={MODULE}")
    done = headtail("tag", *flags, stdin='{"text": "IL-2"}\n', env=sanitized, status=1)
    assert "no NVIDIA driver (libcuda.so.1) was found" in done.stderr and done.stdout == ""
