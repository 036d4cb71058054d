"""From the corpora's phrases to names."""

import pytest
from recipes.common.labelled import parse, spans_of_tags
from recipes.news.names import Rules, mentions_of
from recipes.news.review import gazetteer, is_fully_named, reviewed, with_known_inner_names

RULES = Rules(["education", "magician", "settler", "continuity", "bill", "green"])


def names(text):
    sentence = parse(text)
    return str(RULES.names(sentence.tokens, sentence.spans))


@pytest.mark.parametrize(
    ("mentions", "expected"),
    [
        ("[the Bank of [England]LOC]ORG", "the [Bank of [England]LOC]ORG"),
        ("[The [New York]LOC Times 's]ORG view", "The [[New York]LOC Times]ORG 's view"),
        ("[Turkey , which applied]LOC", "[Turkey]LOC , which applied"),
        ("[Rice University in [Texas]LOC]ORG", "[Rice University]ORG in [Texas]LOC"),
        ("[Portsmouth , [England]LOC]LOC", "[Portsmouth]LOC , [England]LOC"),
        ("[[Poland]LOC and [Sweden]LOC]LOC", "[Poland]LOC and [Sweden]LOC"),
        ("[the Food and Drug Administration]ORG", "the [Food and Drug Administration]ORG"),
        ("[[Poland 's]LOC Senate]ORG met", "[Poland]LOC 's [Senate]ORG met"),
        ("[the People 's Party]ORG", "the [People 's Party]ORG"),
        ("[Acme , Inc.]ORG", "[Acme , Inc.]ORG"),
        ("[the Guardian of [London]LOC]ORG", "the [Guardian]ORG of [London]LOC"),
        ("[former Prime Minister Gordon Brown]PER", "former Prime Minister [Gordon Brown]PER"),
        ("[[NASA]ORG Administrator Bill Green]PER", "[NASA]ORG Administrator [Bill Green]PER"),
        ("[[US]LOC political activist Noam Chomsky]PER", "[US]LOC political activist [Noam Chomsky]PER"),
        ("[Ann Lee of [the Labour Party]ORG]PER", "[Ann Lee]PER of the [Labour Party]ORG"),
        ("[Dr. Martin Luther King]PER", "Dr. [Martin Luther King]PER"),
        ("[Kim Jong - un]PER met [Omar al - Bashir]PER", "[Kim Jong - un]PER met [Omar al - Bashir]PER"),
        ("[Zaha Hadid DBE]PER", "[Zaha Hadid]PER DBE"),
        ("at [[Durham]LOC University]LOC", "at [[Durham]LOC University]ORG"),
        ("[the Department of [Education]MISC]ORG", "the [Department of Education]ORG"),
        ("[the Brotherhood of [Magicians]PER]ORG", "the [Brotherhood of Magicians]ORG"),
        ("[[Santos]PER ( 1989 )]MISC", "[Santos]PER ( 1989 )"),
        ("[the [London]LOC 2012 Olympics]EVENT", "the [[London]LOC 2012 Olympics]EVENT"),
    ],
)
def test_a_name_is_cut_out_of_its_phrase(mentions, expected):
    assert names(mentions) == expected


@pytest.mark.parametrize(
    "mention",
    ["[the President]PER", "[all Americans]PER", "[the Settlers]PER", "[our Nation]LOC", "[Figure 2]MISC", "[I]PER"],
)
def test_a_description_is_no_name(mention):
    assert "[" not in names(mention)


def test_only_named_mentions_of_the_types_of_news_count():
    entities = [
        {"start": 0, "end": 1, "type": "person", "named": False},
        {"start": 2, "end": 3, "type": "GPE", "named": True},
        {"start": 3, "end": 4, "type": "time", "named": True},
    ]
    assert mentions_of({"tokens": ["She", "left", "Rome", "Monday"], "entities": entities}) == [(2, 3, "LOC")]


KNOWN = {("Korea",): "LOC", ("York",): "LOC", ("Cleveland",): "LOC", ("YouTube",): "ORG"}


@pytest.mark.parametrize(
    ("derived", "taught", "expected"),
    [
        ("[Valley Forge]LOC", "[Valley]LOC [Forge]ORG", "[Valley Forge]LOC"),
        ("Mayor [Tale]PER", "[Mayor Tale]PER", "Mayor [Tale]PER"),
        ("[Korea]ORG scored", "[Korea]LOC scored", "[Korea]LOC scored"),
        ("on [YouTube]MISC", "on [YouTube]ORG", "on [YouTube]ORG"),
        ("the [Tatars]PER", "the [Tatars]MISC", "the Tatars"),
        ("of [Continuity]MISC", "of Continuity", "of Continuity"),
        ("in the West", "in the [West]LOC", "in the West"),
        ("said Kyle Walker", "said [Kyle Walker]PER", "None"),
        ("[Bosnia]LOC and Herzegovina", "[Bosnia and Herzegovina]LOC", "None"),
    ],
)
def test_the_teacher_settles_a_doubt_or_the_sentence_is_left_out(derived, taught, expected):
    assert str(reviewed(parse(derived), parse(taught).spans, KNOWN, RULES)) == expected


@pytest.mark.parametrize(
    ("flat", "nested"),
    [
        ("[City of Cleveland]LOC", "[City of [Cleveland]LOC]LOC"),
        ("[Cleveland Orchestra]ORG", "[[Cleveland]LOC Orchestra]ORG"),
        ("[New York]LOC", "[New York]LOC"),
        ("[Grover Cleveland]PER", "[Grover Cleveland]PER"),
    ],
)
def test_known_names_are_marked_within_others(flat, nested):
    assert str(with_known_inner_names(parse(flat), KNOWN)) == nested


def test_the_gazetteer_holds_the_commonest_type_that_both_agree_on():
    pairs = [("[Jordan]PER", "[Jordan]PER"), ("[Oslo]LOC", "[Oslo]ORG")] + [("[Jordan]LOC", "[Jordan]LOC")] * 2
    assert gazetteer((parse(mine), list(parse(theirs).spans)) for mine, theirs in pairs) == {("Jordan",): "LOC"}


def test_fiction_with_an_unmarked_name_is_left_out():
    assert is_fully_named(parse("Then Mrs. [Wilcox]PER came"))
    assert not is_fully_named(parse("[Adam]PER joined a Boston regiment"))


def test_tags_join_into_spans():
    tags = ["B-PER", "I-PER", "B-PER", "O", "I-LOC", "I-ORG"]
    assert spans_of_tags(tags) == [(0, 2, "PER"), (2, 3, "PER"), (4, 5, "LOC"), (5, 6, "ORG")]


@pytest.mark.parametrize("text", ["[Oslo", "Oslo]LOC", "[]LOC", "[Oslo]"])
def test_unbalanced_brackets_are_refused(text):
    with pytest.raises(ValueError, match="bracket"):
        parse(text)
