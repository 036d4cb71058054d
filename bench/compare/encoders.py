"""headtail's whole job against each peer's encoder alone: throughput, lone sentences, scaling and the peak."""

import json
import subprocess
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from statistics import median
from typing import NamedTuple

from .contenders import Peer, Setting, Tag
from .job import CORES, PROGRAM, Figures, Job, pinned, say
from .peers import VARIANTS

PEERS = list(dict.fromkeys(variant.partition(":")[0] for variant in VARIANTS))
_BATCHES = (1, 4, 8, 16, 32)


class Entry(NamedTuple):
    """A peer on some cores, with its best settings for each measure."""

    process: Peer
    loaded: Setting
    lone: Setting


def _warm(peer: Peer, setting: Setting, sample: list[int]) -> None:
    """OpenVINO compiles for each new shape. The others only have buffers to grow."""
    whole = setting.variant.startswith("OpenVINO")
    peer.seconds(setting, sample if whole else sample[: setting.batch * setting.streams])


def _trial(job: Job, peer: Peer, setting: Setting) -> float:
    sample = job.sample(32 if job.is_base else 96)
    _warm(peer, setting, sample)
    return job.rate(sample, peer.seconds(setting, sample))


def _tune_one_core(job: Job, peer: Peer, name: str) -> Entry:
    """Every variant alone and in a usual batch, then the best of them in every batch."""
    variants = [variant for variant in VARIANTS if variant.startswith(name)]
    settings = [Setting(variant, 1, batch) for variant in variants for batch in (1, 8)]
    rates = {setting: _trial(job, peer, setting) for setting in settings}
    best = max(rates, key=rates.__getitem__)
    rates |= {s: _trial(job, peer, s) for batch in _BATCHES if (s := best._replace(batch=batch)) not in rates}
    lone = max((setting for setting in rates if setting.batch == 1), key=rates.__getitem__)
    return Entry(peer, max(rates, key=rates.__getitem__), lone)


def _on_all_cores(peer: Peer, single: Entry) -> Entry:
    """Under load each core has a stream of its own. A lone sentence has all cores."""
    return Entry(peer, single.loaded._replace(streams=len(CORES)), single.lone)


def peak() -> Figures:
    return dict(json.loads(subprocess.check_output(pinned(CORES[:1], PROGRAM.with_name("bench_peak")))))


def _side_by_side(tags: list[Tag], sample: list[int]) -> float:
    """The seconds that the sample would take, shared between processes that each run all of it at once."""
    with ThreadPoolExecutor(len(tags)) as pool:
        return 1 / sum(1 / seconds for seconds in pool.map(lambda tag: tag.seconds(sample), tags))


def measure(job: Job) -> Figures:
    """Every list in the result has one figure for each round."""
    sample = job.sample(128 if job.is_base else 640)
    lone_sample = list(range(0, len(job.records), round((60 if job.is_base else 20) / job.effort)))
    rounds = max(1, round((3 if job.is_base else 5) * job.effort))
    found: Figures = {key: defaultdict(list) for key in ("one core", "all cores", "lone, one core", "lone, all cores")}
    found |= {"processes": [], "peak": []}
    with ExitStack() as stack:
        singles = [stack.enter_context(Tag(job.folder, job.records, [core])) for core in CORES]
        ours = {"one core": singles[0], "all cores": stack.enter_context(Tag(job.folder, job.records, CORES))}
        peers: dict[str, dict[str, Entry]] = {"one core": {}, "all cores": {}}
        for name in PEERS:
            say(f"{job.name}: finding the best settings of {name}")
            single = peers["one core"][name] = _tune_one_core(job, stack.enter_context(Peer(job, CORES[:1])), name)
            peers["all cores"][name] = _on_all_cores(stack.enter_context(Peer(job, CORES)), single)
        for peer, loaded, lone in (entry for each in peers.values() for entry in each.values()):
            _warm(peer, loaded, sample)
            _warm(peer, lone, lone_sample)
        for number in range(rounds):
            say(f"{job.name}: round {number + 1} of {rounds}")
            found["peak"].append(peak())
            # The figures that are compared follow each other, since a shared machine's speed changes within seconds.
            for cores, tag in ours.items():
                found[cores]["headtail"].append(job.rate(sample, tag.seconds(sample)))
                for name, (peer, loaded, _) in peers[cores].items():
                    found[cores][name].append(job.rate(sample, peer.seconds(loaded, sample)))
            found["processes"].append(job.rate(sample, _side_by_side(singles, sample)))
            for cores, tag in ours.items():
                found[f"lone, {cores}"]["headtail"].append(median(tag.lone(lone_sample)))
                for name, (peer, _, lone) in peers[cores].items():
                    found[f"lone, {cores}"][name].append(median(peer.lone(lone, lone_sample)))
    return found | {
        "settings": {cores: {name: entry.loaded for name, entry in each.items()} for cores, each in peers.items()},
        "likeness": json.loads((job.cache / "likeness.json").read_text()),
        "sentences": len(sample),
        "mean pieces": job.mean_pieces,
        "operations": job.mean_pieces * job.operations_per_piece,
        "base": job.is_base,
    }
