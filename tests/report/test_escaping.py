from xml.etree import ElementTree

from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from goldgate.core.case import Case
from goldgate.core.results import Outcome, Results
from goldgate.core.score import Score
from goldgate.gate import GateSettings, decide
from goldgate.report.formats.junit import junit_report
from goldgate.report.formats.markdown import markdown_report

MARKUP = st.text(st.sampled_from("ab <>&|*_`[]()!#@~\\\n\r\x00\x1b-=:/\"'"), min_size=1)


def failing(text, **gate):
    score = Score("fail", 0.0, text, "wrong_answer")
    results = Results(
        {text: Case(id=text, query=text, group=text)}, [Outcome(text, 0, "fail", {text: score})], 1
    )
    return decide(results, GateSettings(**gate)), results


def markup_of(text):
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown_report(*failing(text)))
    inline = [child for token in tokens for child in token.children or ()]
    return [token.type for token in tokens + inline if token.type != "text"]


@given(MARKUP)
@example("<img src=x> [a](http://b) | **c** `d`")
@example("1. item")
@example("    code")
def test_users_text_makes_no_markdown(text):
    assert markup_of(text) == markup_of("plain")


def test_markdown_mentions_nobody():
    assert "@team" not in markdown_report(*failing("@team"))


@given(MARKUP)
def test_junit_is_well_formed(text):
    root = ElementTree.fromstring(junit_report(*failing(text)))
    assert len(root.findall("testsuite/testcase/failure")) == 1


def test_junit_is_red_when_only_a_limit_blocks():
    results = Results(
        {"a": Case(id="a")}, [Outcome("a", 0, "pass", {"cost": Score("pass", 9.0)})], 1
    )
    verdict = decide(results, GateSettings(ceilings={"cost": 5}))
    root = ElementTree.fromstring(junit_report(verdict, results))
    assert root.find("testsuite/testcase[@name='gate']/failure") is not None
