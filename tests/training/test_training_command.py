"""`headtail-train` from a labelled file to a folder, on a made-up language that a tiny encoder learns in seconds."""

import json
import random
import shutil
import signal

import pytest
import torch
from headtail_train import oracle
from headtail_train.command import main
from headtail_train.errors import InputError
from headtail_train.model.model import Model
from headtail_train.train.dataset import read_sources
from headtail_train.train.optimiser import Optimiser
from headtail_train.train.recipe import Corpus, Recipe, check, read_recipe
from safetensors.torch import load_file
from support.program import ROOT, headtail

SENTENCE = ["the", "IL", "gene", "and", "NF", "bind"]
ENTITIES = {(1, 2, "DNA"), (1, 1, "protein"), (4, 4, "protein")}
QUICK = ["--set", "width=32", "--set", "lstm_size=16", "--set", "batch_pieces=160", "--set", "dropout=0"]
FAST = ["--set", "learning_rate=0.002", "--set", "decoder_learning_rate=0.01"]


def sentences(count, seed):
    chance = random.Random(seed)
    for _ in range(count):
        tokens, entities = [], []
        for _ in range(chance.randint(1, 3)):
            tokens += chance.sample(["the", "and", "in", "bind", "not"], chance.randint(1, 2))
            entities.append({"start": len(tokens), "end": len(tokens) + 1, "type": "protein"})
            tokens.append(chance.choice(["IL", "NF"]))
            if chance.random() < 0.5:
                entities.append({"start": len(tokens) - 1, "end": len(tokens) + 1, "type": "DNA"})
                tokens.append("gene")
        yield {"tokens": tokens + ["bind"] * chance.randint(0, 1), "entities": entities}


def write(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return str(path)


def settings(folder):
    return json.loads((folder / "headtail.json").read_text())


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write(tmp_path_factory.mktemp("corpus") / "train.jsonl", sentences(300, 1))


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    encoder = oracle.random_model(tmp_path_factory.mktemp("encoder"), layers=1)

    def run(file, out, *more, epochs=5):
        given = ["train", file, "-o", out, "--encoder", encoder, "--epochs", epochs, *QUICK, *FAST, *more]
        return main([str(argument) for argument in given])

    return run


@pytest.fixture(scope="module")
def trained(tmp_path_factory, train, corpus):
    out = tmp_path_factory.mktemp("models") / "mine"
    assert train(corpus, out) == 0
    return out


@pytest.mark.parametrize("decoder", ["htlinker", "hit", "both"])
def test_each_decoder_learns_nested_entities(trained, decoder):
    assert set(oracle.load(trained).entities(SENTENCE, decoder)) == ENTITIES
    assert settings(trained)["training"]["dev_f1"]["entities"][decoder] > 95


def test_the_program_runs_what_was_trained(tmp_path, trained):
    scores = json.loads(headtail("eval", "-m", trained, "--json", write(tmp_path / "gold", sentences(50, 9))).stdout)
    assert scores["f1"] > 95


def test_teachers_and_labels_are_mixed_by_their_weights(tmp_path, trained):
    wrong = {"tokens": SENTENCE, "entities": [{"start": 0, "end": 1, "type": "DNA"}]}
    path = write(tmp_path / "wrong", [wrong])
    recipe = Recipe(corpus=[Corpus([path], [path], teacher=[str(trained)] * 2, teacher_weight=0.8)])
    (example,) = read_sources(recipe, tmp_path, "cpu")[0].train
    wanted = {key: 0.8 * score for key, score in oracle.load(trained).entities(SENTENCE, "both").items()}
    found = {(span.start, span.end - 1, span.type): span.score for span in example.entities if span.score > 0.15}
    assert found == pytest.approx(wanted | {(0, 0, "DNA"): 0.2}, abs=0.03)


def test_a_teacher_picks_the_sentences_that_have_enough_entities(tmp_path, trained):
    path = write(tmp_path / "text", [{"tokens": tokens, "entities": []} for tokens in (["the", "NF"], SENTENCE)])

    def kept(least):
        recipe = Recipe(corpus=[Corpus([path], [path], teacher=[str(trained)] * 2, least_entities=least)])
        return [example.tokens for example in read_sources(recipe, tmp_path, "cpu")[0].train]

    assert kept(0) == [["the", "NF"], SENTENCE]
    assert kept(2) == [SENTENCE]
    with pytest.raises(InputError, match="has no sentence with 9 entities"):
        kept(9)


def test_masking_hides_pieces_in_training_but_not_on_dev(tmp_path, train, corpus, monkeypatch):
    shares, forward = {True: [], False: []}, Model.forward

    def watched(self, batch):
        hidden, in_word = batch.pieces == self.tokenizer.mask_piece, batch.share_of_word > 0
        assert not hidden[~in_word].any()
        shares[self.training].append(hidden[in_word].float().mean().item())
        return forward(self, batch)

    monkeypatch.setattr(Model, "forward", watched)
    assert train(corpus, tmp_path / "model", "--set", "masking=0.25", epochs=1) == 0
    assert sum(shares[True]) / len(shares[True]) == pytest.approx(0.25, abs=0.04)
    assert max(shares[False]) == 0


def test_a_model_does_not_record_where_its_files_were(trained, tmp_path_factory):
    assert settings(trained)["name"] == "mine"
    assert f"{tmp_path_factory.getbasetemp()}/" not in (trained / "headtail.json").read_text()


def test_a_stopped_run_resumes_to_the_same_weights(tmp_path, train, corpus, monkeypatch, capsys):
    same = ["--set", "dropout=0.1", "--set", "masking=0.1", "--device", "cpu"]
    assert train(corpus, tmp_path / "whole", *same, epochs=1) == 0
    step = Optimiser.step

    def interrupted(self, progress):
        if progress > 0.4:
            signal.raise_signal(signal.SIGINT)
        step(self, progress)

    with monkeypatch.context() as patch:
        patch.setattr(Optimiser, "step", interrupted)
        assert train(corpus, tmp_path / "legs", *same, epochs=1) == 130
    assert train(corpus, tmp_path / "legs", *same, "--set", "seed=2", epochs=1) == 1
    assert "from a run with other seed" in capsys.readouterr().err
    assert train(corpus, tmp_path / "legs", *same, epochs=1) == 0
    assert "going on from epoch 1, step" in capsys.readouterr().err
    assert (tmp_path / "legs/model.safetensors").read_bytes() == (tmp_path / "whole/model.safetensors").read_bytes()


def test_start_weight_writes_weights_between_the_start_and_the_trained(tmp_path, train, trained, corpus):
    def bias(folder):
        return load_file(folder / "model.safetensors")["decoders.htlinker.tail.bias"].float()

    for name, weight in (("plain", 0), ("between", 0.25)):
        assert train(corpus, tmp_path / name, "--start", trained, "--set", f"start_weight={weight}", epochs=1) == 0
    start, plain = bias(trained), bias(tmp_path / "plain")
    assert (plain - start).abs().max() > 0.002
    torch.testing.assert_close(bias(tmp_path / "between"), 0.25 * start + 0.75 * plain, atol=1e-4, rtol=0)


def test_adapters_hold_no_base_weights(tmp_path, train, corpus):
    assert train(corpus, tmp_path / "model", "--set", "adapter_rank=4") == 0
    names = load_file(tmp_path / "model/adapters.safetensors")
    assert "encoder.layer.0.attention.self.key.lora_b" in names
    assert "encoder.layer.0.attention.self.key.weight" not in names
    assert set(oracle.load(tmp_path / "model").entities(SENTENCE)) == ENTITIES


def test_a_student_learns_from_a_teacher_and_plain_text(tmp_path, train, trained):
    text = tmp_path / "text"
    text.write_text("".join(" ".join(record["tokens"]) + "\n" for record in sentences(300, 2)))
    recipe = tmp_path / "student.toml"
    recipe.write_text(f'layers = 0\n[[corpus]]\ntrain = "{text}"\nteacher = "{trained}"\n')
    assert train(recipe, tmp_path / "student") == 0
    assert set(oracle.load(tmp_path / "student").entities(SENTENCE, "hit")) == ENTITIES


def test_a_second_corpus_teaches_only_its_own_group(tmp_path, train, trained):
    texts = [" ".join(record["tokens"]) + " bind" for record in sentences(100, 3)]
    verbs = [[i for i in range(len(text)) if text.startswith("bind", i)] for text in texts]
    records = [
        {"text": text, "entities": [{"start": i, "end": i + 4, "type": "verb"} for i in starts]}
        for text, starts in zip(texts, verbs, strict=True)
    ]
    recipe = tmp_path / "two.toml"
    recipe.write_text(f"""start = "{trained}"
        [[corpus]]
        train = "{write(tmp_path / "verbs", records)}"
        group = "verbs"
        decoders = "htlinker"
        [[corpus]]
        train = "{write(tmp_path / "genes", sentences(200, 4))}"
        share = 0.5
    """)
    assert train(recipe, tmp_path / "two") == 0
    assert set(oracle.load(tmp_path / "two").entities(SENTENCE)) == ENTITIES | {(5, 5, "verb")}


def partly_marked(folder, **types):
    """A recipe of two corpora of one language. One marks only the proteins, and the other only the DNA."""
    lines = []
    for seed, kind in enumerate(("protein", "DNA")):
        records = [r | {"entities": [e for e in r["entities"] if e["type"] == kind]} for r in sentences(200, seed)]
        train, dev = write(folder / kind, records[:170]), write(folder / f"{kind}-dev", records[170:])
        lines += ["[[corpus]]", f'train = "{train}"', f'dev = "{dev}"', f"types = {types.get(kind, [kind])}"]
    (folder / "recipe.toml").write_text("\n".join(lines))
    return folder / "recipe.toml"


def test_each_corpus_teaches_only_the_types_that_it_marks(tmp_path, train):
    assert train(partly_marked(tmp_path), tmp_path / "model") == 0
    for decoder in ("htlinker", "hit"):
        found = oracle.load(tmp_path / "model").entities(SENTENCE, decoder)
        assert set(found) == ENTITIES
        # Corpora that contradicted each other would leave the scores near a half.
        assert min(found.values()) > 0.75
        assert settings(tmp_path / "model")["training"]["dev_f1"]["entities"][decoder] > 95


def test_a_corpus_that_lacks_a_type_of_its_group_is_pointed_out(tmp_path, train, capsys):
    assert train(partly_marked(tmp_path, protein=[], DNA=["dna"]), tmp_path / "model") == 1
    assert "types names dna, but no corpus" in capsys.readouterr().err
    assert train(partly_marked(tmp_path, protein=[]), tmp_path / "model", epochs=0.1) == 0
    assert "protein teaches that its text has no DNA" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("family", "rank"), [("roberta", 4), ("xlm-roberta", 0), ("camembert", 4), ("distilbert", 4), ("electra", 0)]
)
def test_each_family_is_trained_with_both_decoders(tmp_path, train, corpus, family, rank):
    encoder, out = oracle.random_model(tmp_path / "encoder", family=family, layers=1), tmp_path / "model"
    assert train(corpus, out, "--encoder", encoder, "--set", f"adapter_rank={rank}", epochs=3) == 0
    shutil.rmtree(encoder)
    assert not (rank and (out / "tokenizer.json").exists())
    assert str(tmp_path) not in (out / "headtail.json").read_text()
    for decoder in ("htlinker", "hit"):
        assert set(oracle.load(out).entities(SENTENCE, decoder)) == ENTITIES


def test_ablations_leave_their_parts_out(tmp_path, train, trained, corpus):
    switches = '["no-conditional-norm", "no-position", "linear-scorer", "cross-entropy", "softmax-gaps"]'
    assert train(corpus, tmp_path / "model", "--set", f"ablations={switches}", epochs=0.3) == 0
    ablated, whole = load_file(tmp_path / "model/model.safetensors"), load_file(trained / "model.safetensors")
    for part in (
        "htlinker.gain.weight",
        "htlinker.shift.weight",
        "htlinker.distance",
        "hit.biaffine.weight",
        "hit.transitions",
    ):
        assert whole[f"decoders.{part}"].any()
        assert not ablated[f"decoders.{part}"].any()


def test_tune_mends_thresholds(tmp_path, trained, corpus):
    folder = shutil.copytree(trained, tmp_path / "model")
    spoilt = settings(folder)
    for entry in spoilt["decoders"] + spoilt["merges"]:
        entry["threshold"] = 1
    (folder / "headtail.json").write_text(json.dumps(spoilt))
    assert not oracle.load(folder).entities(SENTENCE)
    assert main(["tune", str(folder), corpus]) == 0
    assert set(oracle.load(folder).entities(SENTENCE)) == ENTITIES


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--set", "epoch=3"], "no setting 'epoch'; the nearest is 'epochs'"),
        (["--set", "seed=soon"], "seed must be a whole number"),
        (["--set", "ablations=none"], "ablations may hold"),
        (["--set", "batch_pieces=0"], "batch_pieces must be above 0"),
        (["--set", "masking=1"], "masking must be at least 0 and under 1"),
        (["--unlabelled", "text"], "needs a --teacher"),
        (["--dev", "$HT_TEST_UNSET/dev"], "set the environment variable HT_TEST_UNSET"),
        (["--device", "abacus"], "cannot use the device 'abacus'"),
    ],
)
def test_bad_settings_are_named(tmp_path, train, corpus, capsys, arguments, cause):
    assert train(corpus, tmp_path / "model", *arguments) == 1
    assert cause in capsys.readouterr().err


def test_another_architecture_is_refused_by_name(tmp_path, train, corpus, capsys):
    (tmp_path / "config.json").write_text('{"model_type": "deberta-v2"}')
    assert train(corpus, tmp_path / "model", "--encoder", tmp_path) == 1
    assert "is a deberta-v2 model" in capsys.readouterr().err


@pytest.mark.parametrize("path", sorted((ROOT / "training/recipes").glob("*.toml")), ids=lambda path: path.stem)
def test_shipped_recipes_are_valid_and_name_no_test_split(path):
    recipe = read_recipe(path)
    check(recipe)
    assert not [name for corpus in recipe.corpus for name in corpus.train + corpus.dev if "test" in name]
