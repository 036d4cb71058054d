"""Order, threads, interruptions and mistakes."""

import gc
import itertools
import pickle
import signal
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.fixtures import MODEL, SENTENCE_TEXT


def numbered(count):
    return [f"Sample {number} has IL-2. " * (200 if number % 97 == 0 else 1) for number in range(count)]


def test_threads_and_iterators_that_share_a_tagger_get_their_own_results_in_order(tagger):
    texts = numbered(300)
    expected = [tagger.tag(text) for text in texts]
    assert [result.fields["text"] for result in expected] == texts and all(result.entities for result in expected)
    with ThreadPoolExecutor(3) as pool:
        parts = pool.map(lambda first: list(tagger.tag_all(texts[first::3])), range(3))
        assert list(parts) == [expected[first::3] for first in range(3)]
    pairs = zip(tagger.tag_all(texts), tagger.tag_all(reversed(texts)), strict=True)
    assert list(pairs) == list(zip(expected, reversed(expected), strict=True))


@pytest.mark.parametrize("text", ["", SENTENCE_TEXT])
def test_an_endless_input_is_read_only_so_far_ahead(text, tagger):
    read = itertools.count()
    results = tagger.tag_all(text for _ in read)
    assert len(list(itertools.islice(results, 50))) == 50
    results.close()
    assert next(read) < 10_000
    assert tagger.tag(SENTENCE_TEXT).entities


def test_it_reads_ahead_while_the_engine_works(tagger):
    texts = iter([" ".join(numbered(20_000)), *numbered(20)[1:]])
    next(tagger.tag_all(texts))
    assert len(list(texts)) < 18


@pytest.mark.parametrize(
    ("bad", "error"), [(None, TypeError), (float("nan"), TypeError), ({"n": 1}, TypeError), ("\ud800", UnicodeError)]
)
def test_a_bad_text_raises_after_the_results_before_it(bad, error, tagger):
    results = tagger.tag_all([*numbered(5), bad, "never"])
    assert [next(results).fields["text"] for _ in range(5)] == numbered(5)
    with pytest.raises(error):
        next(results)


def test_what_could_be_misread_is_refused(ht, tagger):
    class Frame(list):
        columns = ("text",)

    for several in "one text", {"text": "one"}, ht.Tokens(["one"]), Frame(["text"]):
        with pytest.raises(TypeError):
            tagger.tag_all(several)
    with pytest.raises(TypeError, match="tag_all"):
        tagger.tag(["one", "two"])
    with pytest.raises(TypeError, match="each process"):
        pickle.dumps(tagger)


@pytest.mark.parametrize(
    ("text", "setting"), [("<p>The <b>IL-2</b></p>", "html"), ("&lt;p&gt;A&lt;/p&gt;", "escaped-html")]
)
def test_markup_that_is_read_as_words_warns_once(text, setting, ht):
    with pytest.warns(UserWarning, match=f'markup="{setting}"') as caught:
        list(ht.Tagger(MODEL).tag_all([text, text]))
    assert len(caught) == 1
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        ht.Tagger(MODEL, markup=setting).tag(text)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_collector_that_fails_leaves_no_caller_waiting(ht, monkeypatch):
    def out_of_memory(*_):
        raise MemoryError

    monkeypatch.setattr(ht._engine.Engine, "_deliver", out_of_memory)
    with ht.Tagger(MODEL, threads=1) as tagger, pytest.raises(ht.Error, match="closed"):
        tagger.tag(SENTENCE_TEXT)


def test_an_english_model_warns_once_of_another_language(ht):
    german = "Die Regierung hat sich mit den Ländern auf einen Plan für die Bahn geeinigt."
    with pytest.warns(UserWarning, match="news-multilingual") as caught:
        list(ht.Tagger("news-small").tag_all([SENTENCE_TEXT, german, german]))
    assert len(caught) == 1
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        list(ht.Tagger("news-small").tag_all([SENTENCE_TEXT, "", {}]))


def test_entries_of_a_type_that_the_model_never_finds_are_warned_of(ht, tmp_path):
    (tmp_path / "names.csv").write_text("id,name,type\n1,IL-2,gene\n2,Paris,city\n3,T cell,\n")
    with pytest.warns(UserWarning, match="of type 'city' link nothing") as caught:
        ht.Tagger(MODEL, dictionaries=tmp_path / "names.csv")
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ({"markup": "xml"}, "usage", "markup takes one of none, html"),
        ({"cache": -1}, "usage", "cache takes a number"),
        ({"threads": 2**32 + 1}, "usage", "threads takes a number"),
        ({"threshold": float("nan")}, "usage", "threshold takes a number"),
        ({"types": ["PER"]}, "usage", "PER"),
        ({"types": "DNA\0x"}, "usage", "NUL"),
        ({"device": "gpu"}, "usage", "cuda"),
        ({"device": "cuda", "module": "/missing.so"}, "device", "/missing.so"),
        ({"dictionaries": "missing.csv"}, "dictionary", "missing.csv"),
    ],
)
def test_a_wrong_option_is_named(options, status, message, ht):
    with pytest.raises(ht.Error, match=message) as caught:
        ht.Tagger(MODEL, **options)
    assert pickle.loads(pickle.dumps(caught.value)).status == status


def test_closing_or_dropping_a_tagger_ends_its_threads(ht):
    gc.collect()
    before = set(threading.enumerate())
    closed, dropped = ht.Tagger(MODEL), ht.Tagger(MODEL)
    results = closed.tag_all(itertools.repeat(SENTENCE_TEXT))
    kept = next(results)
    closed.close()
    with pytest.raises(ht.Error, match="closed"):
        list(results)
    unfinished = dropped.tag_all([SENTENCE_TEXT] * 2)
    del dropped
    assert list(unfinished) == [kept] * 2
    assert set(threading.enumerate()) <= before


INTERRUPTED = """
import headtail, itertools, signal, sys, threading, time
signal.signal(signal.SIGINT, signal.default_int_handler)
tagger = headtail.Tagger("genia-small", cache=0, threads=1)
text = "The IL-2 gene is induced in T cells. " * 400_000  # This would take a quarter of an hour.

def announce():
    main = threading.main_thread().ident
    while sys._current_frames()[main].f_code.co_name != "_wait_for":
        time.sleep(0.01)
    print("another thread runs", flush=True)

for work in lambda: tagger.tag(text), lambda: list(tagger.tag_all(itertools.repeat(text))):
    threading.Thread(target=announce).start()
    try:
        work()
    except KeyboardInterrupt:
        while tagger._engine._pending:
            time.sleep(0.01)
        print(tagger.tag("It binds in human T cells.").entities[0].text, flush=True)
"""


def test_other_threads_run_meanwhile_and_ctrl_c_stops_the_work(python):
    process = python("import faulthandler; faulthandler.dump_traceback_later(120, exit=True)" + INTERRUPTED)
    for _ in range(2):
        assert process.stdout.readline() == "another thread runs\n", process.stderr.read()
        process.send_signal(signal.SIGINT)
        assert process.stdout.readline() == "human T cells\n", process.stderr.read()
    assert process.wait(60) == 0


SIGNAL_TO_ANOTHER_THREAD = """
import headtail, signal, sys, threading, time
signal.signal(signal.SIGINT, signal.default_int_handler)
tagger = headtail.Tagger("genia-small", cache=0, threads=1)

def interrupt():
    main = threading.main_thread().ident
    while sys._current_frames()[main].f_code.co_name != "_wait_for":
        time.sleep(0.01)
    time.sleep(0.05)
    signal.pthread_kill(threading.get_ident(), signal.SIGINT)

threading.Thread(target=interrupt).start()
try:
    tagger.tag("The IL-2 gene is induced in T cells. " * 400_000)
except KeyboardInterrupt:
    print("stopped", flush=True)
"""


def test_ctrl_c_stops_the_work_whichever_thread_gets_the_signal(python):
    process = python("import faulthandler; faulthandler.dump_traceback_later(60, exit=True)" + SIGNAL_TO_ANOTHER_THREAD)
    assert process.stdout.readline() == "stopped\n", process.stderr.read()


FORKED = """
import headtail, itertools, os, sys
tagger = headtail.Tagger(sys.argv[1])
if os.fork() == 0:
    try:
        tagger.tag("IL-2")
    except headtail.Error as error:
        print(error)
    print(headtail.Tagger(sys.argv[1]).tag("The IL-4 gene.").entities[0].text)
    sys.exit()
os.wait()
unfinished = tagger.tag_all(itertools.repeat("The IL-2 gene."))
print(next(unfinished).entities[0].text)
"""


def test_a_forked_child_is_told_what_to_do_and_leaves_its_parent_alone(python):
    process = python(FORKED, MODEL)
    printed, errors = process.communicate(timeout=120)
    assert process.returncode == 0 and "Traceback" not in errors
    assert printed.endswith("make a Tagger in each process\nIL-4 gene\nIL-2 gene\n")
