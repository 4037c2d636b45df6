"""Reasoning that a model leaked into its answer, in the markers of the models that are in use."""

import re

from goldgate._util.json_values import parsed_if_json

_TAG = (
    r"(?:\w{1,12}[:_])?(?:think|thinking|thoughts?|thought_process|reasoning|reflection"
    r"|scratch_?pad|monologue)"
)
_OPENS = (
    rf"<{_TAG}(?: [^<>]{{0,200}})?>|\[{_TAG}\]|◁think▷|<\|{_TAG}\|>"
    r"|<\|(?:begin_of_thought|start_thinking)\|>|<\|channel>thought"
    r"|<\|channel\|>(?:analysis|commentary)|<details type=\"reasoning\"[^<>]{0,200}>"
)
_CLOSES = (
    rf"</{_TAG} ?>|\[/{_TAG}\]|◁/think▷|<\|/{_TAG}\|>"
    r"|<\|(?:end_of_thought|end_thinking)\|>|<channel\|>"
)
# Between backticks, a marker is being talked about.
_MARKER = (
    rf"(?i)(?<!`)(?:(?P<closes>{_CLOSES})|(?P<opens>{_OPENS})|(?P<details></details>)"
    r"|(?P<final><\|channel\|>final[^<]{0,20}(?:<\|constrain\|>\w+)?<\|message\|>"
    r"|\[begin final response\]))"
)
_WRAPPER = (
    r"(?i)<\|start\|>assistant|<\|(?:end|return|(?:begin|end)_of_solution|(?:start"
    r"|end)_response)\|>"
    r"|\[end final response\]|</?(?:answer|response|output)>"
)
# How an answer opens, and where its reasoning ends, when the markers are plain words.
_IN_WORDS = {
    "analysis": "assistantfinal",
    "Thinking...": "...done thinking.",
    "Here is my thought process:": "Here is my response:",
    "```thinking": "\n```",
}
_OPENINGS = tuple(_IN_WORDS)


def without_reasoning(text: str) -> str:
    """What is left as the answer. Text that holds no reasoning is returned as it is."""
    if (opening := text.lstrip()).startswith(_OPENINGS):
        ending = next(end for start, end in _IN_WORDS.items() if opening.startswith(start))
        if ending in text:
            return text.partition(ending)[2].strip()
    if "<" not in text and "[" not in text and "◁" not in text:
        return text
    kept = _outside_markers(text)
    return text if kept == [text] else re.sub(_WRAPPER, "", " ".join(kept)).strip()


def _outside_markers(text: str) -> list[str]:
    kept: list[str] = []
    start, opened = 0, None
    for marker in re.finditer(_MARKER, text):
        if marker["opens"]:
            opened = opened or marker
        elif marker["details"] and not (opened and opened[0].lower().startswith("<details")):
            continue
        elif opened:
            kept.append(text[start : opened.start()])
            start, opened = marker.end(), None
        elif start or parsed_if_json(text) is text:
            # Some servers put the opening marker in the prompt.
            kept, start = [], marker.end()
        else:
            return [text]
    # Reasoning that was cut off never closes. In mid-sentence, the marker is only a word.
    if opened and re.search(r"(?:\A|[\n.!?>])[ \t]*\Z", text[start : opened.start()][-80:]):
        return [*kept, text[start : opened.start()]]
    return [*kept, text[start:]]
