"""The `headtail-train` command. PyTorch is imported only by the subcommands that need it."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path

import tomllib

from .data.corpus import write_examples
from .data.formats import READERS, read_examples
from .errors import InputError
from .progress import say
from .train.recipe import Corpus, Recipe, assign, read_recipe

_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        return int(options.run(options))
    except InputError as error:
        say(f"headtail-train: {error}")
    except OSError as error:
        say(f"headtail-train: {error.filename}: {error.strerror}")
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("headtail-train", description="Makes models for headtail. See docs/training.md.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    device = argparse.ArgumentParser(add_help=False)
    device.add_argument("--device", default="auto", help="cpu, cuda, cuda:N or mps (default: cuda if there is one)")

    train = commands.add_parser("train", parents=[device], help="train a model from labelled files, or from a recipe")
    train.add_argument("files", nargs="+", metavar="FILE", help="labelled files in any known format, or one recipe")
    train.add_argument("-o", "--out", required=True, type=Path, metavar="FOLDER", help="the model folder to write")
    train.add_argument("--dev", action="append", default=[], metavar="FILE", help="default: the last tenth of FILE")
    train.add_argument("--encoder", metavar="ID", help=f"a folder or hub id (default: {Recipe.encoder})")
    train.add_argument("--start", metavar="FOLDER", help="go on from a trained model, in place of --encoder")
    train.add_argument("--epochs", type=float, metavar="N", help="default: 5, or more for a small corpus")
    train.add_argument("--teacher", action="append", default=[], metavar="FOLDER", help="a model to learn from as well")
    train.add_argument("--unlabelled", action="append", default=[], metavar="FILE", help="text for the teacher")
    train.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="any setting of a recipe")
    train.add_argument("--work", type=Path, metavar="FOLDER", help="for the checkpoint (default: FOLDER.work)")
    train.set_defaults(run=_train)

    convert = commands.add_parser("convert", help="turn labelled files into the JSON lines that `headtail eval` reads")
    convert.add_argument("files", nargs="+", type=Path, metavar="FILE")
    convert.add_argument("-o", "--out", required=True, type=Path, metavar="FILE", help="gzipped if it ends in .gz")
    convert.add_argument("--format", choices=sorted(READERS), help="default: detected")
    convert.set_defaults(run=_convert)

    model = commands.add_parser("convert-model", help="rewrite a pretrained model as a folder that the worker reads")
    model.add_argument("source", metavar="SOURCE", help="a hub id or folder, with pytorch_model.bin or shards")
    model.add_argument("-o", "--out", required=True, type=Path, metavar="FOLDER")
    model.set_defaults(run=_convert_model)

    label = commands.add_parser("label", parents=[device], help="write a model's scored labels, to train another on")
    label.add_argument("model", type=Path, metavar="FOLDER")
    label.add_argument("files", nargs="+", type=Path, metavar="FILE", help="plain text, or any known format")
    label.add_argument("-o", "--out", required=True, type=Path, metavar="FILE")
    label.add_argument("--group", help="for a model with several groups of decoders")
    label.set_defaults(run=_label)

    tune = commands.add_parser("tune", parents=[device], help="choose a model's thresholds again, on your dev file")
    tune.add_argument("model", type=Path, metavar="FOLDER", help="its headtail.json is rewritten")
    tune.add_argument("files", nargs="+", type=Path, metavar="FILE")
    tune.add_argument("--group", help="for a model with several groups of decoders")
    tune.set_defaults(run=_tune)
    return parser


def recipe_of(options: argparse.Namespace) -> Recipe:
    if options.files[0].endswith(".toml"):
        if len(options.files) > 1 or options.dev or options.teacher or options.unlabelled:
            raise InputError("a recipe names its own files; give no others beside it")
        recipe = read_recipe(Path(options.files[0]))
    else:
        if options.unlabelled and not options.teacher:
            raise InputError("--unlabelled needs a --teacher to label it")
        recipe = Recipe(corpus=[Corpus(options.files, options.dev, teacher=options.teacher, teacher_weight=0.5)])
        if options.unlabelled:
            recipe.corpus.append(Corpus(options.unlabelled, teacher=options.teacher))
    flags = {key: value for key in ("encoder", "start", "epochs") if (value := getattr(options, key)) is not None}
    assign(recipe, flags | dict(map(_setting, options.set)), "--set")
    recipe.name = recipe.name or re.sub(r"[^\w.-]+", "-", options.out.resolve().name, flags=re.ASCII)
    return recipe


def _setting(text: str) -> tuple[str, object]:
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set takes KEY=VALUE, not {text!r}")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, value


def _train(options: argparse.Namespace) -> int:
    recipe = recipe_of(options)
    from .train.trainer import Run

    work = options.work or Path(f"{options.out.resolve()}.work")
    if not Run(recipe, options.out, work, options.device).train():
        say("stopped; the same command goes on from here")
        return _INTERRUPTED
    say(f"done; try: headtail tag -m {options.out}")
    return 0


def _convert(options: argparse.Namespace) -> int:
    examples = [example for path in options.files for example in read_examples(path, options.format)]
    write_examples(options.out, examples)
    say(f"{options.out}: {len(examples)} examples, {sum(len(example.entities) for example in examples)} entities")
    return 0


def _convert_model(options: argparse.Namespace) -> int:
    from .export.convert import convert_model

    convert_model(options.source, options.out)
    say(f"wrote {options.out}")
    return 0


def _label(options: argparse.Namespace) -> int:
    examples = [example for path in options.files for example in read_examples(path, may_be_text=True)]
    from .train.distill import group_of, label, load_teacher

    teacher = load_teacher(options.model, options.device)
    write_examples(options.out, label(teacher, examples, group_of(teacher, options.group)))
    return 0


def _tune(options: argparse.Namespace) -> int:
    examples = [example for path in options.files for example in read_examples(path)]
    from .export.writer import write_settings
    from .files import read_json
    from .train.dataset import cut
    from .train.distill import group_of, load_teacher
    from .train.tuning import tune

    model = load_teacher(options.model, options.device)
    group = group_of(model, options.group)
    if not any(span.type in model.decoders_of(group)[0].types for each in examples for span in each.entities):
        raise InputError(f"{options.files[0]} has none of the types {', '.join(model.decoders_of(group)[0].types)}")
    results = tune(model, {group: cut(model, examples)})
    model.settings = read_json(options.model / "headtail.json") | model.settings  # Merging dropped `base`.
    model.settings.setdefault("training", {}).setdefault("dev_f1", {}).update(results)
    write_settings(model, options.model)
    say(f"F1 of {', '.join(f'{choice} {f1:.2f}' for choice, f1 in results[group].items())}; wrote the thresholds")
    return 0
