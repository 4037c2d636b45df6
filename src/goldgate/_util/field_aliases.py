"""The names that other tools give to the parts of a run. Of two in one record, the earlier wins."""

Aliases = dict[str, tuple[str, ...]]

RUN_NAMES: Aliases = {
    "answer": ("answer", "actual_output", "response", "output", "actual_answer"),
    "contexts": ("contexts", "retrieval_context", "retrieved_contexts"),
    "tool_calls": ("tool_calls", "tools_called"),
}
TOOL_CALL_NAMES: Aliases = {
    "name": ("name", "tool", "tool_name"),
    "args": (
        *("args", "arguments", "input_parameters", "input", "parameters"),
        *("kwargs", "tool_input", "tool_kwargs"),
    ),
    # The Responses API's `id` names the item, and results refer to its `call_id`.
    "id": ("call_id", "tool_call_id", "tool_use_id", "id"),
}
CONTEXT_NAMES: Aliases = {
    "text": ("text", "page_content", "content", "context"),
    "id": ("id", "id_"),
    "document": ("document", "source"),
}
MODEL_CALL_NAMES: Aliases = {
    "input_tokens": ("input_tokens", "prompt_tokens"),
    "output_tokens": ("output_tokens", "completion_tokens"),
}
CITATION_NAMES = ("id", *CONTEXT_NAMES["document"])


def field_by_alias(names: Aliases) -> dict[str, str]:
    return {alias: field for field, aliases in names.items() for alias in aliases}
