"""The training loop: checkpoints that resume, and an export whenever dev improves."""

import io
import math
import pickle
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import torch

from ..data.batches import Batch, Targets
from ..data.text import Sentence
from ..errors import InputError
from ..export.hub import copy_local_base
from ..export.writer import export, smoothing
from ..files import write_whole
from ..model.devices import place
from ..model.htlinker import HTLinker
from ..progress import Progress, say
from .dataset import datasets_of, epoch_batches, read_sources, texts_of, types_of
from .factory import build
from .optimiser import Optimiser
from .recipe import Recipe, check, located, summary
from .tuning import default_f1, tune

_CHECKPOINT_SECONDS = 120
_PIECES_IN_A_SENTENCE = 40  # losses are scaled to about one sentence's, which is what gradient clipping assumes
_LEAST_STEPS = 400  # the decoders start from nothing, however small the corpus
_CALIBRATION_SENTENCES = 128


@dataclass
class Position:
    epoch: int = 0
    step: int = 0
    best: float = -1.0
    seconds: float = 0.0  # of CPU time, over every leg


@contextmanager
def _stop_requests() -> Iterator[list[int]]:
    """Signals are noted and acted on between steps, so that a checkpoint never holds half an update."""
    received: list[int] = []
    before = {n: signal.signal(n, lambda number, _: received.append(number)) for n in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class Run:
    def __init__(self, recipe: Recipe, out: Path, work: Path, device: str) -> None:
        """`work` is the folder for the checkpoint and a teacher's labels."""
        check(recipe)
        if recipe.start and located(recipe.start).resolve() == out.resolve():
            raise InputError(f"{out} is the model to start from, and would be overwritten; write to another folder")
        self.recipe, self.out, self.checkpoint = recipe, out, work / "checkpoint.pt"
        for folder in (out, work):
            folder.mkdir(parents=True, exist_ok=True)
        sources = read_sources(recipe, work, device)
        torch.manual_seed(recipe.seed)
        self.model = build(recipe, types_of(sources), texts_of(recipe, sources))
        source = located(recipe.start) / "base" if recipe.start else Path(recipe.encoder)
        if "base" in self.model.settings and source.is_dir():
            copy_local_base(self.model.settings["base"], source, out)
        self.datasets, self.dev = datasets_of(self.model, sources)
        if not recipe.epochs:
            recipe.epochs = min(max(5, math.ceil(_LEAST_STEPS / len(epoch_batches(self.datasets, recipe, 0)))), 100)
        trained = sum(parameter.numel() for parameter in self.model.parameters() if parameter.requires_grad)
        say(f"training {trained / 1e6:.1f} million parameters on {place(self.model, device)}")
        self.optimiser = Optimiser(self.model, recipe)
        self._start_weights = {
            parameter: parameter.detach().clone()
            for parameter in self.model.parameters()
            if recipe.start_weight and parameter.requires_grad
        }
        self.earlier = self.model.settings.get("training")
        self.position = Position()
        for group in set(self.model.groups()) - set(self.dev):
            say(f"no corpus teaches the group {group}, so it will get worse as the encoder changes")
        if self.checkpoint.exists():
            self._resume()
        self._bound_lengths()
        self._clock = time.process_time()

    def _bound_lengths(self) -> None:
        for group in self.dev:
            sentences = [
                each for dataset in self.datasets if dataset.corpus.group == group for each in dataset.sentences
            ]
            lengths = [span.end - span.start for each in sentences for span in each.entities if span.score >= 0.5]
            for decoder in self.model.decoders_of(group):
                if isinstance(decoder, HTLinker):
                    # One stray label in ten thousand does not make long entities worth looking for.
                    decoder.expect(sorted(lengths)[-1 - len(lengths) // 10000] if lengths else 0)

    def train(self) -> bool:
        """False if a signal stopped it; the same command then goes on from there."""
        at, epochs = self.position, self.recipe.epochs
        if at.epoch and not (self.out / "headtail.json").exists():
            at.best = -1.0
            self._evaluate(at.epoch)
        progress, saved = None, time.monotonic()
        with _stop_requests() as stop:
            while at.epoch < epochs:
                batches = epoch_batches(self.datasets, self.recipe, at.epoch)
                progress = progress or Progress((at.epoch + at.step / len(batches)) / epochs)
                losses = []
                self.model.train()
                while at.step < len(batches) and at.epoch + at.step / len(batches) < epochs:
                    done = min(1, (at.epoch + (at.step + 0.5) / len(batches)) / epochs)
                    losses.append(self._step(*batches[at.step], done))
                    at.step += 1
                    loss = sum(losses[-50:]) / len(losses[-50:])
                    progress.show(f"epoch {at.epoch + 1}  step {at.step}/{len(batches)}  loss {loss:.2f}", done)
                    if stop or time.monotonic() - saved > _CHECKPOINT_SECONDS:
                        self._save()
                        saved = time.monotonic()
                    if stop:
                        return False
                self._evaluate(at.epoch + 1)
                at.epoch, at.step = at.epoch + 1, 0
                self._save()
        return True

    def _step(self, group: str, sentences: list[Sentence], done: float) -> float:
        decoders, batch = self.model.decoders_of(group), Batch.of(sentences, self.model.device)
        if self.recipe.masking:
            batch.mask(self.recipe.masking, self.model.tokenizer.mask_piece)
        states, targets = self.model(batch), Targets.of(sentences, decoders[0].types, self.model.device)
        loss = torch.stack([decoder.loss(states, batch.word_mask, targets) for decoder in decoders]).sum()
        loss = loss * _PIECES_IN_A_SENTENCE / self.recipe.batch_pieces
        torch.autograd.backward(loss)
        self.optimiser.step(done)
        return loss.item()

    def _evaluate(self, epoch: int) -> None:
        """Weights between the start's and the trained ones often score above both. Training goes on from its own."""
        trained = {parameter: parameter.detach().clone() for parameter in self._start_weights}
        with torch.no_grad():
            for parameter, start in self._start_weights.items():
                parameter.lerp_(start, self.recipe.start_weight)
        self._export_if_best(epoch)
        with torch.no_grad():
            for parameter, value in trained.items():
                parameter.copy_(value)

    def _export_if_best(self, epoch: int) -> None:
        model, at = self.model.eval(), self.position
        results = tune(model, self.dev)
        score = default_f1(model, results)
        shown = "; ".join(f"{g} " + ", ".join(f"{k} {f1:.2f}" for k, f1 in r.items()) for g, r in results.items())
        say(f"epoch {epoch}: dev F1 of {shown}" + (f"; wrote {self.out}" if score >= at.best else ""))
        if score < at.best:
            return
        at.best = score
        self._count_time()
        record = {"recipe": summary(self.recipe), "epoch": epoch, "cpu_minutes": round(at.seconds / 60, 1)}
        model.settings["training"] = record | {"dev_f1": results} | ({"start": self.earlier} if self.earlier else {})
        sentences = [sentence for dataset in self.datasets for sentence in dataset.sentences]
        sample = sentences[:: max(1, len(sentences) // _CALIBRATION_SENTENCES)]
        export(model, self.out, self.recipe.storage, smoothing(model, sample))

    def _count_time(self) -> None:
        now = time.process_time()
        self.position.seconds += now - self._clock
        self._clock = now

    def _identity(self) -> dict[str, object]:
        """What must be the same for a checkpoint to be this run's. The number of epochs may change."""
        sizes = [sum(len(each.pieces) + len(each.entities) for each in dataset.sentences) for dataset in self.datasets]
        return summary(self.recipe) | {"epochs": None, "data": sizes}

    def _save(self) -> None:
        self._count_time()
        state = {
            "identity": self._identity(),
            "position": asdict(self.position),
            "weights": {name: value.data for name, value in self.model.named_parameters() if value.requires_grad},
            "optimiser": self.optimiser.state(),
            "random": torch.get_rng_state(),
        }
        buffer = io.BytesIO()
        torch.save(state, buffer)
        write_whole(self.checkpoint, buffer.getvalue())

    def _resume(self) -> None:
        try:
            state = torch.load(self.checkpoint, map_location="cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError):
            raise InputError(f"{self.checkpoint} is damaged; delete it to start afresh") from None
        if changed := [key for key, value in self._identity().items() if state["identity"].get(key) != value]:
            raise InputError(
                f"{self.checkpoint} is from a run with other {', '.join(changed)}; delete it to start afresh"
            )
        self.model.load_state_dict(state["weights"], strict=False)
        self.optimiser.restore(state["optimiser"])
        self.position = Position(**state["position"])
        torch.set_rng_state(state["random"])
        if self.position.epoch < self.recipe.epochs:
            say(f"going on from epoch {self.position.epoch + 1}, step {self.position.step}, of {self.checkpoint}")
        else:
            say(f"{self.checkpoint} has had all its epochs; ask for more, or delete it to start afresh")
