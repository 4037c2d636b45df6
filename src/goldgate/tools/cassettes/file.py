"""The cassette file: tools as they were described, and the conversations had with them."""

import json
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from goldgate.core.errors import Fault, InputError, TargetError, did_you_mean
from goldgate.core.fingerprint import digest
from goldgate.core.tool_spec import ToolSpec
from goldgate.files import line_of, read_text, validation_faults
from goldgate.files.json_text import parse_json
from goldgate.files.parsed_values import ParseError
from goldgate.files.validation import refuse_version
from goldgate.tools.cassettes.secrets import Scrubber
from goldgate.tools.mcp.results import VerbatimResult, VerbatimSpec, read_verbatim
from goldgate.tools.protocol import ToolResult, as_json

FORMAT, VERSION = "goldgate-cassette", 1

_OUTCOMES = ("result", "error", "mcp", "state")
_MAY_BE_NULL = {"result", "state"}
_RECORD = "Record one with `goldgate mcp --record` or `--set record=FILE`."


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)


class StoredTool(_Part):
    name: str
    description: str
    parameters: dict[str, Any]
    read_only: bool = False
    idempotent: bool = False
    mcp: dict[str, Any] | None = None
    """The rest of a server's listing, such as its output schema."""

    @classmethod
    def of(cls, spec: ToolSpec, scrubber: Scrubber) -> Self:
        return cls(
            name=spec.name,
            description=scrubber.text(spec.description),
            parameters=scrubber.wording(as_json(spec.parameters)),
            read_only=spec.read_only,
            idempotent=spec.idempotent,
            mcp=scrubber.wording(spec.mcp) if isinstance(spec, VerbatimSpec) else None,
        )

    def spec(self) -> ToolSpec:
        common = self.name, self.description, self.parameters, self.read_only, self.idempotent
        return ToolSpec(*common) if self.mcp is None else VerbatimSpec(*common, self.mcp)


class Step(_Part):
    """A call and what came of it, or a reading of the tools' state."""

    tool: str | None = None
    args: dict[str, Any] = {}
    result: Any = None
    error: str | None = None
    transient: bool = False
    mcp: dict[str, Any] | None = None
    """A server's result as it was sent, which the proxy keeps."""
    state: Any = None

    @classmethod
    def of(cls, tool: str, args: dict[str, Any], result: ToolResult, scrubber: Scrubber) -> Self:
        """`args` are already scrubbed."""
        if isinstance(result, VerbatimResult):
            step = cls(tool=tool, args=args, mcp=scrubber.data(result.mcp))
            if not step.is_playable():
                raise TargetError(f"once redacted, the result of {tool} is no longer valid MCP")
            return step
        if result.error is None:
            return cls(tool=tool, args=args, result=scrubber.data(as_json(result.content)))
        error = scrubber.data(as_json(result.error))
        return cls(tool=tool, args=args, error=error, transient=result.transient)

    def request(self) -> str:
        return digest([self.tool, self.args])

    def outcome(self) -> str:
        return digest([self.result, self.error, self.transient, self.mcp, self.state])

    def tool_result(self) -> ToolResult:
        """A copy, so that no run can change what the next is given."""
        if self.mcp is not None:
            return read_verbatim(as_json(self.mcp), self.tool or "")
        return ToolResult(as_json(self.result), self.error, self.transient)

    def is_playable(self) -> bool:
        try:
            self.tool_result()
        except (ValueError, TargetError):
            return False
        return True

    @model_validator(mode="after")
    def _check_outcome(self) -> Self:
        given = [name for name in _OUTCOMES if name in self.model_fields_set]
        if len(given) != 1 or (self.tool is None) != (given == ["state"]):
            raise ValueError(
                "a step is a `tool` with one of `result`, `error` and `mcp`, or is a `state` alone"
            )
        if given[0] in ("error", "mcp") and getattr(self, given[0]) is None:
            raise ValueError(f"`{given[0]}` is null. Fill it in, or write `result` instead")
        return self


class Conversation(_Part):
    query: str = ""
    inputs: dict[str, Any] = {}
    steps: list[Step]

    def identity(self) -> str:
        """What was asked, whatever was answered."""
        return digest([self.query, self.inputs, [step.request() for step in self.steps]])


class Cassette(_Part):
    format: str
    version: int
    tools: list[StoredTool]
    conversations: list[Conversation]


def read_cassette(path: Path) -> Cassette:
    """Always JSON, whatever the file is called: YAML would read some results as other values."""
    text = read_text(path)
    try:
        data = parse_json(text) if FORMAT in text else None
    except ParseError as error:
        place = f"line {error.line}" if error.line else None
        raise InputError(Fault(error.problem, error.hint, path, place)) from None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise InputError(Fault("this is not a Goldgate cassette", _RECORD, path))
    if type(version := data.get("version")) is not int or version < 1:
        raise InputError(Fault("`version` is not a format version", f"Write {VERSION}.", path))
    if version > VERSION:
        refuse_version("cassette", version, VERSION, path)
    try:
        cassette = Cassette.model_validate(data)
    except ValidationError as error:
        raise InputError(*validation_faults(error, path, known=_known_keys)) from None
    if faults := _faults_of(cassette, path):
        raise InputError(*faults)
    return cassette


def _known_keys(keys: tuple[str | int, ...]) -> list[str]:
    parts: dict[str | int, type[_Part]] = {
        "tools": StoredTool,
        "conversations": Conversation,
        "steps": Step,
    }
    return list(parts.get(keys[-2] if len(keys) > 1 else "", Cassette).model_fields)


def _faults_of(cassette: Cassette, path: Path) -> list[Fault]:
    faults: list[Fault] = []
    names: set[str] = set()

    def add(problem: str, hint: str, *keys: str | int) -> None:
        line = line_of(path, keys)
        faults.append(Fault(problem, hint, path, f"line {line}" if line else None))

    for number, tool in enumerate(cassette.tools):
        if tool.name in names:
            add(f"two tools are named '{tool.name}'", "Remove one.", "tools", number)
        names.add(tool.name)
    for number, conversation in enumerate(cassette.conversations):
        for index, step in enumerate(conversation.steps):
            keys = ("conversations", number, "steps", index)
            if step.tool is not None and step.tool not in names:
                add(f"'{step.tool}' is not under `tools`", did_you_mean(step.tool, names), *keys)
            elif step.mcp is not None and not step.is_playable():
                add("`mcp` is not a tool's result in MCP", "Record it again.", *keys)
    return faults


def part_text(part: _Part) -> str:
    """A tool or a conversation as it stands in the file."""
    text = json.dumps(_written(part), indent=2, ensure_ascii=False)
    return "    " + text.replace("\n", "\n    ")


def _written(part: _Part) -> dict[str, Any]:
    """Without defaults, except that a result of null is still a result."""
    data = {
        name: value
        for name, field in type(part).model_fields.items()
        for value in [getattr(part, name)]
        if value != field.default or (name in _MAY_BE_NULL & part.model_fields_set)
    }
    if isinstance(part, Conversation):
        data["steps"] = [_written(step) for step in part.steps]
    return data


def cassette_text(tools: list[str], conversations: list[str]) -> str:
    """From the parts' texts, so that a long recording never renders a part twice."""
    listed, had = ",\n".join(tools), ",\n".join(conversations)
    return (
        f'{{\n  "format": "{FORMAT}",\n  "version": {VERSION},\n'
        f'  "tools": [\n{listed}\n  ],\n  "conversations": [\n{had}\n  ]\n}}\n'
    )
