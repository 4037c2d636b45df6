"""Describes the public interface of whichever Goldgate is on the path, through public paths alone.

    PYTHONPATH=RELEASE/src python tests/compatibility/snapshot.py VERSION

writes `stored/VERSION/`: the interface, and the files that the release stores for `project/`.
"""

import ast
import dis
import importlib
import importlib.util
import inspect
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import typing
from pathlib import Path

import pydantic

import goldgate

HERE = Path(__file__).parent
MODULES = ("", ".tools", ".models", ".judges", ".harness", ".testing", ".tracing")
BRIDGES = ("goldgate.bridges.deepeval", "goldgate.bridges.ragas")
SPECIAL_METHODS = ("__call__", "__bool__", "__iter__", "__enter__", "__aenter__", "_repr_html_")

# In order, in one folder. {good} stands for the results of the run of that name.
COMMANDS = {
    "init": "init starter",
    "cases check": "cases check",
    "dry run": "run --dry-run",
    "calibrate": "calibrate labels.csv --judge rules --against app:same_numbers --probes",
    "baseline": "baseline --repeats 2",
    "good": "run --release",
    "bad": "run --set mode=bad",
    "broken": "run --set mode=down --only stock",
    "bad input": "run missing.yaml",
    "stumble": "run --set mode=wrong --only c-* --only conversation",
    "inconclusive": "compare {good} {stumble}",
    "score": "score {good} --suite goldgate.yaml",
    "show": "show {good}",
    "show a case": "show {bad} stock",
    "compare": "compare {good} {bad}",
    "view": "view {good} --html report.html",
    "label": "label {good} --out more.csv --count 1",
    "sweep": "sweep --grid mode=wrong --group policy --repeats 1",
    "mutate": "mutate --faulty-settings",
    "redteam": "redteam --only returns --allow-writes",
    "record": "baseline harness.yaml --repeats 2 --set record=tools.cassette.json",
    "drift": "mcp --drift tools.cassette.json --tools app:FEWER_TOOLS",
    "cases card": "cases card",
    "cases convert": "cases convert golden.csv converted.yaml",
    "cases hold": "cases hold --dry-run",
    "cases add": "cases add runs.jsonl --to converted.yaml",
    "cases synth": "cases synth docs --model app:writer --count 1 --kinds single",
}


def goldgate_command(folder, *arguments):
    environment = {k: v for k, v in os.environ.items() if k != "GITHUB_STEP_SUMMARY"}
    command = [sys.executable, "-m", "goldgate", *arguments]
    return subprocess.run(
        command, cwd=folder, env=environment, input="p\n\n", capture_output=True, text=True
    )


def python_interface():
    """Public names, and the signatures of those that can be called."""
    names, signatures = set(), {}
    for module in (importlib.import_module(f"goldgate{each}") for each in MODULES):
        for name in module.__all__:
            _describe(f"{module.__name__}.{name}", getattr(module, name), names, signatures)
    with tempfile.TemporaryDirectory() as folder:
        case = {"query": "a", "expected_facts": "a"}
        result = goldgate.evaluate(lambda query: query, [case], folder=folder)
    for name, value in [("counts", result.counts), ("cases", result.cases[0])]:
        names.update(_attributes(f"goldgate.Evaluation.{name}", type(value)))
    names.update(_attributes("goldgate.Evaluation.metrics", type(result.metrics["pass_rate"])))
    for bridge in BRIDGES:  # read and not imported, since each needs an extra of its own
        for node in ast.parse(Path(importlib.util.find_spec(bridge).origin).read_text()).body:
            if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
                signatures[f"{bridge}.{node.name}"] = _source_signature(node.args)
    return {"names": sorted(names | set(signatures)), "signatures": signatures}


def _describe(path, value, names, signatures):
    names.add(path)
    if inspect.iscoroutinefunction(value):
        names.add(f"await {path}")
    if inspect.isclass(value):
        # A class that pydantic has not built yet shows only `*args, **kwargs`.
        if "__pydantic_fields__" in vars(value):
            _build(value)
        names.update(_attributes(path, value))
        if issubclass(value, BaseException):
            names.update(f"{path} is a {base.__name__}" for base in value.__mro__[1:-2])
        for name in _members(value):
            if inspect.isroutine(member := getattr(value, name, None)):
                _describe(f"{path}.{name}", member, names, signatures)
    elif not inspect.isroutine(value):
        return
    try:
        signatures[path] = signature_of(value)
    except ValueError:  # an exception with no constructor of its own
        return


def _build(kind):
    if issubclass(kind, pydantic.BaseModel):
        kind.model_rebuild()
    else:
        pydantic.dataclasses.rebuild_dataclass(kind)


def _is_ours(kind):
    return inspect.isclass(kind) and kind.__module__.startswith("goldgate")


def _members(kind):
    found = set()
    for base in filter(_is_ours, kind.__mro__):
        found |= {*vars(base), *inspect.get_annotations(base)}
        if inspect.isfunction(init := vars(base).get("__init__")):
            found |= {s.argval for s in dis.get_instructions(init) if s.opname == "STORE_ATTR"}
    public = {name for name in found if name[0] != "_" or name in SPECIAL_METHODS}
    return sorted(public - {"model_config", "model_post_init"})


def _attributes(path, kind, above=()):
    """With those of the objects that its fields hold, whose classes need not be public."""
    yield from (f"{path}.{name}" for name in _members(kind))
    for base in filter(_is_ours, kind.__mro__):
        for name, annotation in inspect.get_annotations(base).items():
            for held in _classes_in(annotation):
                if name[0] != "_" and held not in (kind, *above):
                    yield from _attributes(f"{path}.{name}", held, (kind, *above))


def _classes_in(annotation):
    if _is_ours(annotation):
        yield annotation
    for part in typing.get_args(annotation):
        yield from _classes_in(part)


def signature_of(function):
    positional, keywords, required = [], [], []
    for each in inspect.signature(function).parameters.values():
        if each.name == "self":
            continue
        if each.kind == each.VAR_POSITIONAL:
            keywords.append("*")
        elif each.kind == each.VAR_KEYWORD:
            unpacked = typing.get_origin(each.annotation) is typing.Unpack
            keywords += typing.get_args(each.annotation)[0].__annotations__ if unpacked else ["**"]
        else:
            positional += [each.name] * (each.kind != each.KEYWORD_ONLY)
            keywords += [each.name] * (each.kind != each.POSITIONAL_ONLY)
            required += [each.name] * (each.default is each.empty)
    return {"positional": positional, "keywords": keywords, "required": required}


def _source_signature(arguments):
    positional = [each.arg for each in arguments.args]
    named = dict(zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True))
    required = positional[: len(positional) - len(arguments.defaults)]
    return {
        "positional": positional,
        "keywords": positional + [each.arg for each in named],
        "required": required + [each.arg for each, default in named.items() if default is None],
    }


def command_line(*words):
    """The signature of each command, from its help. `--flag=` takes a value."""
    text = goldgate_command(HERE, *words, "--help").stdout
    sections = dict(re.findall(r"^(\w[\w ]*):\n((?:  .*\n)+)", text, re.MULTILINE))
    entries = {
        name: re.split(r"^  (?=\S)", body, flags=re.M)[1:] for name, body in sections.items()
    }
    positional, keywords, required = [], [], []
    for number, entry in enumerate(entries.get("Arguments", ()), 1):
        positional.append(f"argument {number}")
        required += positional[-1:] * ("required]" in entry)
    for entry in entries["Options"]:
        head = re.split(r"\s{2,}|\n", entry)[0]
        flags = [word.rstrip(",") for word in head.split() if word.startswith("-")]
        keywords += [flag + "=" * (not head.split()[-1].startswith("-")) for flag in flags]
        required += keywords[-1:] * ("required]" in entry)
    signature = {"positional": positional, "keywords": keywords, "required": required}
    found = {" ".join(["goldgate", *words]): signature}
    # Every other heading is over commands.
    for heading in [name for name in entries if name not in ("Arguments", "Options")]:
        for entry in entries[heading]:
            found |= command_line(*words, entry.split()[0])
    return found


def file_keys():
    """The keys and fixed values of suites and cases, from the published schemas."""
    found = set()
    for name in ("suite", "cases"):
        path = Path(goldgate.__file__).parents[2] / "schemas" / f"{name}.schema.json"
        schema = json.loads(path.read_text())
        root = schema["$defs"]["case"] if name == "cases" else schema
        found.update(_schema_keys(name, root, schema["$defs"]))
    return sorted(found)


def _schema_keys(path, schema, definitions, above=()):
    if not isinstance(schema, dict):
        return
    parts = [*schema.get("anyOf", ()), *schema.get("oneOf", ()), *schema.get("allOf", ())]
    parts += [schema.get("items"), schema.get("additionalProperties")]
    if (reference := schema.get("$ref")) and reference not in above:
        parts.append(definitions[reference.rpartition("/")[2]])
        above = (*above, reference)
    values = [*schema.get("enum", ()), *([schema["const"]] if "const" in schema else ())]
    if True not in values:  # the many spellings of yes and no
        yield from (f"{path}={value}" for value in values)
    for key, part in schema.get("properties", {}).items():
        yield f"{path}.{key}"
        yield from _schema_keys(f"{path}.{key}", part, definitions, above)
    for part in parts:
        yield from _schema_keys(path, part, definitions, above)


def run_commands(folder):
    """The exit code and the JSON keys of each of COMMANDS, in a copy of the project."""
    shutil.copytree(HERE / "project", folder, dirs_exist_ok=True)
    outputs, results = {}, {}
    for name, line in COMMANDS.items():
        done = goldgate_command(folder, *shlex.split(line.format(**results)), "--json")
        document = json.loads(done.stdout)
        if name in ("good", "bad", "stumble"):
            results[name] = document["results"]
        outputs[name] = {"exit_code": done.returncode, "keys": sorted(set(json_keys(document)))}
    return outputs, results


def json_keys(value, path=""):
    if isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from json_keys(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from json_keys(item, f"{path}[]")


def write_release(home):
    home.mkdir()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        outputs, results = run_commands(folder)
        for pattern in ("*.baseline.json", "*.calibration.json", "*.cassette.json"):
            for path in folder.glob(pattern):
                shutil.copy(path, home)
        shutil.copy(folder / results["good"], home / "results.jsonl")
        (sweep,) = folder.glob(".goldgate/sweeps/*.json")
        shutil.copy(sweep, home / "sweep.json")
        (home / "sweep-results").mkdir()
        for setting in json.loads(sweep.read_text())["settings"]:
            shutil.copy(folder / setting["results"], home / "sweep-results")
    interface = {
        **python_interface(),
        "commands": command_line(),
        "file_keys": file_keys(),
        "outputs": outputs,
    }
    (home / "interface.json").write_text(json.dumps(interface, indent=0) + "\n")


if __name__ == "__main__":
    write_release(HERE / "stored" / sys.argv[1])
