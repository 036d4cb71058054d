"""A clean Debian or Ubuntu in a folder, for tests of installing. It needs root, mmdebstrap and the network."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from support.program import CACHE, ROOT

UBUNTU_KEYS_SHA256 = "36de43b15853ccae0028e9a767613770c704833f82586f28eb262f0311adb8a8"
SYSTEMS = {
    "debian:12": ("bookworm", "http://deb.debian.org/debian"),
    "debian:13": ("trixie", "http://deb.debian.org/debian"),
    "ubuntu:24.04": ("noble", "http://archive.ubuntu.com/ubuntu"),
}
TRUST = "/etc/host-certificates.crt"
ENVIRONMENT = {
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": "/root",
    "DEBIAN_FRONTEND": "noninteractive",
    "PIP_CERT": TRUST,
    "SSL_CERT_FILE": TRUST,
    "CURL_CA_BUNDLE": TRUST,
}
# The mounts are private to each command, so none can outlive it.
ENTER = 'mount -t proc proc "$0/proc" && mount --rbind /dev "$0/dev" && exec chroot --userspec="$1" "$0" sh -ec "$2"'


def _ubuntu_flags(suite, mirror):
    """Debian does not carry Ubuntu's keys, so apt fetches them unsigned, and their package is checked by its hash."""
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o777)  # apt downloads as a user of its own.
    (folder / "sources.list").write_text(f"deb [trusted=yes] {mirror} {suite} main\n")
    lists = folder / "lists"
    (lists / "partial").mkdir(parents=True)
    places = {"Etc::SourceList": folder / "sources.list", "Etc::SourceParts": lists / "partial", "State::Lists": lists}
    apt = ["apt-get", "-qq", f"-oDir::Cache={folder}", *(f"-oDir::{name}={path}" for name, path in places.items())]
    subprocess.run([*apt, "update"], check=True)
    subprocess.run([*apt, "download", "ubuntu-keyring"], cwd=folder, check=True)
    [package] = folder.glob("*.deb")
    assert hashlib.sha256(package.read_bytes()).hexdigest() == UBUNTU_KEYS_SHA256
    subprocess.run(["dpkg-deb", "--extract", package, folder], check=True)
    return ["--components=main,universe", f"--keyring={folder}/usr/share/keyrings/ubuntu-archive-keyring.gpg"]


def _archive(system):
    suite, mirror = SYSTEMS[system]
    archive = CACHE / f"root-{suite}.tar"
    if not archive.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        flags = _ubuntu_flags(suite, mirror) if system.startswith("ubuntu") else []
        unfinished = archive.with_suffix(".new.tar")
        subprocess.run(["mmdebstrap", "--quiet", "--variant=apt", *flags, suite, unfinished, mirror], check=True)
        unfinished.rename(archive)
    return archive


class Root:
    def __init__(self, folder, system):
        self.folder = Path(folder)
        self.folder.mkdir()
        subprocess.run(["tar", "xf", _archive(system), "-C", self.folder], check=True)
        self.path("/etc/dpkg/dpkg.cfg.d/no-sync").write_text("force-unsafe-io\n")
        # The way to the network is the host's, with whatever certificates that takes.
        for file in ("/etc/resolv.conf", "/etc/hosts"):
            shutil.copyfile(file, self.path(file))
        shutil.copyfile("/etc/ssl/certs/ca-certificates.crt", self.path(TRUST))

    def path(self, inside):
        return self.folder / inside.lstrip("/")

    def run(self, script, env=None, user="0"):
        """Returns standard output and standard error together."""
        proxies = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
        command = ["unshare", "--mount", "sh", "-c", ENTER, self.folder, f"{user}:{user}", script]
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(command, env=ENVIRONMENT | proxies | (env or {}), **options)
        assert done.returncode == 0, f"{script}\n{done.stdout[-6000:]}"
        return done.stdout

    def install(self, packages):
        self.run(f"apt-get -qq update && apt-get -qq install --no-install-recommends {packages}")

    def clone(self, inside):
        """What is committed, through a git URL."""
        subprocess.run(["git", "clone", "--quiet", f"file://{ROOT}", self.path(inside)], check=True)
        assert not self.path(f"{inside}/.git/shallow").exists(), "pip's clone of a shallow one starts git without end"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        shutil.rmtree(self.folder)
