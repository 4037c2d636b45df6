"""Amazon Bedrock Evaluations' data sets and job output, for models and for RAG."""

from typing import Any


def to_row(record: dict[str, Any]) -> dict[str, Any]:
    if "conversationTurns" not in record:
        given = record.get("inputRecord") or record
        return {
            "query": given["prompt"],
            "reference_answer": given.get("referenceResponse"),
            "group": given.get("category"),
        }
    *earlier, last = map(_turn, record["conversationTurns"])
    # Only the last turn is graded; the references of the others stand for the history.
    return {"turns": [*({"query": turn["query"]} for turn in earlier), last]} if earlier else last


def _turn(turn: dict[str, Any]) -> dict[str, Any]:
    given = turn.get("inputRecord") or turn
    return {
        "query": content_text(given["prompt"]),
        "reference_answer": _texts(given.get("referenceResponses")),
        "reference_contexts": _texts(given.get("referenceContexts")),
    }


def _texts(holders: Any) -> list[str] | None:
    return [text for each in holders or () if (text := content_text(each))] or None


def content_text(holder: dict[str, Any]) -> str:
    content = holder["content"]
    return "\n".join(each["text"] for each in (content if isinstance(content, list) else [content]))
