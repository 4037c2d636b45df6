"""A kind of target that another package adds, in suites that the real command runs."""

import json
import subprocess
import sys

import jsonschema
import pytest

from tests.plugins import install_plugin
from tests.project import echo_cases

PLUGIN = """
    from pydantic import BaseModel

    from goldgate.targets import TargetKind, TargetSettings, read_reply

    class Voice(BaseModel, extra="forbid"):
        volume: int = 1

    class ParrotSettings(TargetSettings):
        parrot: str
        command: str = ""
        voice: Voice = Voice()

    class ParrotTarget:
        def __init__(self, mode):
            self.mode = mode

        def check_options(self, options):
            pass

        async def __call__(self, request):
            if self.mode == "raw":
                return request.query
            return read_reply(request.query if self.mode == "repeat" else "no", request)

        async def aclose(self):
            pass

    def build(settings, folder):
        if settings.parrot == "crash":
            raise KeyError("perch")
        return print if settings.parrot == "function" else ParrotTarget(settings.parrot)

    def from_object(found, folder):
        return ParrotTarget("repeat") if hasattr(found, "feathers") else None

    KIND = TargetKind(ParrotSettings, build, from_object)
"""


@pytest.fixture
def run(project):
    modules = {
        "acme_parrot": PLUGIN,
        "parrot": "class Agent:\n    feathers = 9\n\nclass Base:\n    pass",
        "acme_broken": "import absent_library",
    }
    kinds = {"parrot": "acme_parrot:KIND", "broken": "acme_broken:KIND"}
    install_plugin(project, modules, {"goldgate.target_kinds": kinds})
    project.write("golden.json", json.dumps(echo_cases(2)))

    def run(target):
        project.write("goldgate.yaml", f"cases: golden.json\ntarget: {target}\n")
        return project.run("run")

    return run


@pytest.mark.parametrize(
    ("target", "code"),
    [("{parrot: repeat}", 0), ("{parrot: sulk}", 1), ("{command: fly, parrot: repeat}", 0)],
)
def test_a_suite_runs_against_a_plugins_target(run, target, code):
    assert run(target).returncode == code


@pytest.mark.parametrize(
    "app",
    [
        "class Mine(parrot.Agent):\n    pass",
        "class Mine(parrot.Base):\n    def __call__(self, query):\n        return query",
    ],
    ids=["the kind's own object", "a callable that it declines"],
)
def test_a_kind_is_offered_the_objects_of_its_package(project, run, app):
    project.write("app.py", f"import parrot\n{app}\nagent = Mine()")
    assert run("app:agent").returncode == 0


@pytest.mark.parametrize(
    ("target", "said"),
    [
        ("{parot: repeat}", "Did you mean 'parrot'?"),
        ("{htp: x}", "Did you mean 'http'?"),
        ("[a]", "Use one of: agentcore_harness, agentcore_runtime, broken, command,"),
        ("{parrot: repeat, voice: {volum: 2}}", "Did you mean 'volume'?"),
        ("{broken: x}", "'broken' of the package acme-plugin could not be loaded"),
        ("{parrot: crash}", "building the parrot target raised KeyError: 'perch'"),
        ("{parrot: function}", "the target kind 'parrot' did not build a Target"),
    ],
)
def test_a_mistake_is_one_error_at_its_line(run, target, said):
    done = run(target)
    assert done.returncode == 2
    assert said in " ".join(done.stderr.split())
    assert "goldgate.yaml, line 2" in done.stderr


def test_a_target_that_gives_no_run_is_an_error(run):
    done = run("{parrot: raw}")
    assert done.returncode not in (0, 1)
    assert "not a Run" in " ".join(done.stdout.split())


def test_the_schema_describes_an_installed_kind(project):
    kinds = {"goldgate.target_kinds": {"parrot": "acme_parrot:KIND"}}
    install_plugin(project, {"acme_parrot": PLUGIN}, kinds)
    code = "import json, goldgate.suite.settings as s; print(json.dumps(s.suite_schema()))"
    printed = subprocess.check_output([sys.executable, "-c", code], env=project.environment)
    jsonschema.validate({"target": {"parrot": "repeat"}}, json.loads(printed))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"target": {"parrot": "repeat", "volume": 2}}, json.loads(printed))


def test_a_python_target_imports_no_other_kind(project, run):
    project.write(
        "app.py",
        """
        import atexit, sys
        from goldgate.targets.registry import TARGET_KINDS

        homes = {home.partition(":")[0] for home in TARGET_KINDS.built_in.values()}
        unwanted = {*homes, "acme_parrot", "goldgate.harness", "goldgate.targets.agentcore"}
        atexit.register(lambda: print("imported:", sorted(unwanted & sys.modules.keys())))

        def answer(query):
            return query
        """,
    )
    done = run("app:answer")
    assert done.returncode == 0
    assert "imported: []" in done.stdout + done.stderr
