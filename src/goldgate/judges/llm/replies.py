"""From a model's reply to a Judgment, or to the reason that it is none."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from goldgate._util.json_values import leaves
from goldgate.judges.llm.prompts import CHOICES, FINDINGS, GRADES
from goldgate.judges.protocol import FAITHFULNESS, PAIRWISE, Claim, Judgment, Submission
from goldgate.text.sentences import sentences

Verdict = dict[str, Any]

LONGEST_REPLY = 200_000
MOST_FALSE_STARTS = 500

_THINKING = re.compile(r"\s*<(think|thinking|reasoning)>(?:.*?(</\1>)|.*)", re.DOTALL | re.I)
_ESCAPE = re.compile(r"""(\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt]))|\\('?)""")
_OPENING = re.compile(r'\{\s*"')
_BEGUN = re.compile(r'\{\s*"(?:reason|verdict|claims|score)"')
_IN_WORDS = re.compile(r"^[\s*#]*(?:final )?verdict[\s*]*:[\s*]*(\w+)[ \t*.]*$", re.I | re.M)
_RESTATED = re.compile(
    r"""verdict["'*]*[ \t]*:[\s"'*]*(pass|fail|first|second|tie)[ \t*.]*(?:["',}]|$)""", re.I | re.M
)
_THOUGHT_END = re.compile(r"</(?:think|thinking|reasoning)>", re.I)
_PLANTED = re.compile(r"verdict\w{0,2}?(?:pass|fail|first|second|tie|(?:un)?supported|noclaim)")


class UnreadableError(Exception):
    """The reply holds no usable verdict. The message is sent back to the judge."""


def extract_verdict(reply: str, key: str, shown: str) -> Verdict:
    """The last object with `key` that is not a quotation of the data that was `shown`."""
    if len(reply) > LONGEST_REPLY:
        raise UnreadableError("it is far too long")
    if thinking := _THINKING.match(reply):
        if not thinking[2]:
            raise UnreadableError("it ends before its reasoning does")
        reply = reply[thinking.end() :]
    # Models escape apostrophes, and leave the backslashes of paths and formulas unescaped.
    reply = _ESCAPE.sub(lambda escape: escape[1] or escape[2] or "\\\\", reply)
    data = _letters(" ".join(leaves(json.loads(shown))))
    planted = bool(_PLANTED.search(data))
    found, end, rest = [], 0, reply
    for start, stop, candidate in _objects(reply):
        end = stop
        quoted = _letters(reply[start:stop]) in data or (planted and _echoes(candidate, data))
        if key in candidate and not quoted:
            found.append(candidate)
            rest = reply[stop:]
    if _BEGUN.search(reply, end):
        raise UnreadableError("its JSON is cut off or malformed")
    if found and _is_draft(found[-1], rest, data):
        raise UnreadableError("its last JSON verdict is only a draft")
    if not (found or planted) and key == "verdict":
        found = _verdicts_in_words(reply)
    if not found:
        raise UnreadableError(f'it has no "{key}"' + " but what the data itself says" * planted)
    # Where the data holds a verdict, a later object may be a loose retelling of it.
    if planted and any(each[key] != found[0][key] for each in found):
        raise UnreadableError("it has verdicts that disagree")
    return found[-1]


def _is_draft(verdict: Verdict, rest: str, data: str) -> bool:
    """Whether what follows ends the reasoning, or gives another verdict in a looser form.

    Some servers put `<think>` in the prompt, so that a reply has only the closing tag.
    """
    others = {word.lower() for word in _RESTATED.findall(rest)}
    others.discard(_letters(str(verdict.get("verdict"))))
    return bool(_THOUGHT_END.search(rest)) or any(f"verdict{word}" not in data for word in others)


def _objects(text: str) -> Iterator[tuple[int, int, Verdict]]:
    """The outermost JSON objects, with their places."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)
    position = false_starts = 0
    while opening := _OPENING.search(text, position):
        try:
            found, position = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            position, false_starts = opening.end(), false_starts + 1
            if false_starts > MOST_FALSE_STARTS:
                raise UnreadableError("its JSON is malformed") from None
        else:
            yield opening.start(), position, found


def _without_repeats(pairs: list[tuple[str, Any]]) -> Verdict:
    """Two verdicts in one object come of an answer that was copied into the reason unescaped."""
    found = {key.lower(): value for key, value in pairs}
    if any(key.lower() == "verdict" and found["verdict"] != value for key, value in pairs):
        raise UnreadableError("it has verdicts that disagree")
    return found


def _verdicts_in_words(reply: str) -> list[Verdict]:
    """A line such as `Verdict: pass`, from a model that writes no JSON."""
    words = {word.lower() for word in _IN_WORDS.findall(reply)}
    reason = _IN_WORDS.sub("", reply).strip()
    return [{"verdict": words.pop(), "reason": reason}] if len(words) == 1 else []


def _echoes(candidate: Verdict, data: str) -> bool:
    """True unless it gives a reason in words that the data lacks."""
    claims = candidate.get("claims")
    parts = [candidate, *(claims if isinstance(claims, list) else ())]
    reasons = [part.get("reason") for part in parts if isinstance(part, dict)]
    return all(_letters(reason) in data for reason in reasons if isinstance(reason, str))


def _letters(text: str) -> str:
    """Text without all that may change when it is quoted: case, spacing, marks and escapes."""
    text = re.sub(r"\\+u([0-9a-fA-F]{4})", lambda code: chr(int(code[1], 16)), text)
    return re.sub(r"\\+[nrt]|[\W_]", "", text).casefold()


CLAIMS_NAMED = 3
MODEL_SURE = 0.7
"""Models state round probabilities, and say 0.8 of verdicts that they do not doubt."""

_PREFERENCE = {"first": 1.0, "tie": 0.5, "second": 0.0}


def read_judgment(reply: str, submission: Submission, shown: str) -> Judgment:
    if submission.check == FAITHFULNESS:
        listed = extract_verdict(reply, "claims", shown)["claims"]
        return judgment_from_claims(read_claims(listed, sentences(submission.answer)))
    verdict = extract_verdict(reply, "verdict", shown)
    reason = read_text(verdict, "reason") or "the judge gave no reason"
    if submission.check == PAIRWISE:
        choice = read_choice(verdict, CHOICES)
        return Judgment(choice == "first", _PREFERENCE[choice], reason)
    passed = read_choice(verdict, GRADES) == "pass"
    score = _score(verdict.get("score"), passed)
    if score != verdict.get("score"):  # It gave none that can be used.
        return Judgment(passed, score, reason)
    confidence = score if passed else 1 - score
    return Judgment(passed, score, reason, confidence=confidence, sure=confidence >= MODEL_SURE)


def judgment_from_claims(claims: Sequence[Claim]) -> Judgment:
    """The share of claims that are supported. An answer passes when all are."""
    unsupported = [claim for claim in claims if not claim.supported]
    supported = len(claims) - len(unsupported)
    reason = f"{supported} of {len(claims)} claims are supported"
    if unsupported:
        named = (f'"{claim.text}" ({claim.reason})' for claim in unsupported[:CLAIMS_NAMED])
        reason += f"; not {', '.join(named)}"
    return Judgment(not unsupported, supported / len(claims), reason, tuple(claims))


def read_claims(listed: Any, parts: Sequence[str]) -> list[Claim]:
    """Every sentence must be accounted for, or a judge could pass an answer by skipping some."""
    if not isinstance(listed, list) or not all(isinstance(item, dict) for item in listed):
        raise UnreadableError('"claims" is not a list of objects')
    numbered = {str(number): part for number, part in enumerate(parts, start=1)}
    if {str(item.get("sentence")) for item in listed} != numbered.keys():
        raise UnreadableError(f"its verdicts are not for exactly the sentences 1 to {len(parts)}")
    claims = [
        Claim(
            read_text(item, "text") or numbered[str(item["sentence"])],
            finding == "supported",
            read_text(item, "reason") or finding,
        )
        for item in listed
        if (finding := read_choice(item, FINDINGS)) != "no_claim"
    ]
    if not claims:
        raise UnreadableError("it finds no claim in the answer")
    return claims


def read_choice(verdict: Verdict, allowed: Sequence[str]) -> str:
    word = read_text(verdict, "verdict").lower().rstrip(".")
    if word not in allowed:
        raise UnreadableError(f'a "verdict" is not one of {", ".join(allowed)}')
    return word


def read_text(verdict: Verdict, key: str) -> str:
    value = verdict.get(key)
    return value.strip() if isinstance(value, str) else ""


def _score(given: Any, passed: bool) -> float:
    """The verdict decides; a score only orders the answers on its side of one half."""
    if type(given) in (int, float) and 0 <= given <= 1 and (given >= 0.5) == passed:
        return float(given)
    return float(passed)
