"""The parts of a Run under the GenAI conventions, and under `goldgate.*` where those have none."""

from typing import Any

from goldgate.core.json_values import json_text
from goldgate.core.run import ModelCall, Run, ToolCall
from goldgate.core.score import Score
from goldgate.core.serial import to_data
from goldgate.models.providers import provider_of

Attributes = dict[str, Any]

CONTENT = frozenset(
    (
        *("gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.evaluation.explanation"),
        *("gen_ai.tool.call.arguments", "gen_ai.tool.call.result", "goldgate.interim_texts"),
        *("goldgate.state", "goldgate.contexts", "goldgate.citations"),
    )
)
"""What is left out when content is switched off."""

_SEMCONV_NAMES = {"bedrock": "aws.bedrock"}
"""Providers that OpenTelemetry's conventions call by another name."""


def agent_attributes(run: Run) -> Attributes:
    contexts = None if run.contexts is None else [to_data(each) for each in run.contexts]
    unknown = [key for key in ("tool_calls", "model_calls") if getattr(run, key) is None]
    return _known(
        {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.input.messages": _said("user", run.query),
            "gen_ai.output.messages": _said("assistant", run.answer),
            "goldgate.termination": run.termination,
            "goldgate.declined": run.declined,
            "goldgate.state": _json(run.state),
            "goldgate.contexts": _json(contexts),
            "goldgate.citations": _json(run.citations),
            "goldgate.interim_texts": _json(run.interim_texts),
            "goldgate.unknown": unknown or None,
            "error.type": "run_error" if run.error else None,
        }
    )


def chat_attributes(call: ModelCall) -> Attributes:
    provider = provider_of(call.model or "")
    return _known(
        {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": provider and _SEMCONV_NAMES.get(provider, provider),
            "gen_ai.request.model": call.model,
            "gen_ai.response.finish_reasons": call.stop_reason and [call.stop_reason],
            "gen_ai.usage.input_tokens": call.input_tokens,
            "gen_ai.usage.output_tokens": call.output_tokens,
            "gen_ai.usage.cache_read.input_tokens": call.cache_read_tokens,
            "gen_ai.usage.cache_creation.input_tokens": call.cache_write_tokens,
            "goldgate.cost": call.cost,
        }
    )


def tool_attributes(call: ToolCall) -> Attributes:
    failure = "tool_error" if call.status == "executed" else call.status
    return _known(
        {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": call.name,
            "gen_ai.tool.call.id": call.id,
            "gen_ai.tool.call.arguments": _json(call.args) or call.raw_args,
            "gen_ai.tool.call.result": _json(call.result),
            "gen_ai.agent.name": call.agent,
            "goldgate.tool.status": call.status,
            "goldgate.step": call.step,
            "error.type": None if call.error is None else failure,
        }
    )


def score_attributes(name: str, score: Score) -> Attributes:
    return _known(
        {
            "gen_ai.evaluation.name": name,
            "gen_ai.evaluation.score.value": None if score.value is None else float(score.value),
            "gen_ai.evaluation.score.label": score.status,
            "gen_ai.evaluation.explanation": score.reason or None,
            "goldgate.unit": score.unit,
            "goldgate.decides": score.decides,
            "goldgate.failure": score.failure,
        }
    )


def _said(role: str, text: str | None) -> str | None:
    message = {"role": role, "parts": [{"type": "text", "content": text}]}
    return None if text is None else _json([message])


def _json(value: Any) -> str | None:
    return None if value is None else json_text(value)


def _known(attributes: Attributes) -> Attributes:
    return {key: value for key, value in attributes.items() if value is not None}
