"""The release tests run an installed copy on a clean system. This shows at once if there is none to run."""

import subprocess

from support.program import BUILD


def test_installing_gives_the_program_and_all_that_the_library_needs(tmp_path):
    done = subprocess.run(["cmake", "--install", BUILD, "--prefix", tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    installed = {path.name for path in tmp_path.rglob("*") if path.is_file()}
    assert installed >= {"headtail", "libheadtail.so", "headtail.h", "headtail.pc", "headtail-config.cmake"}
    assert installed >= {"sentence.avsc", "entities.avsc", "model.safetensors"}
