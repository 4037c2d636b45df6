"""A harness as a target."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from goldgate.core.run import Run
from goldgate.harness.loader import HarnessSettings
from goldgate.targets.protocol import Request, TargetKind, TargetSettings
from goldgate.targets.replies import read_reply

if TYPE_CHECKING:
    from goldgate.harness import Harness


class HarnessSpec(TargetSettings):
    """A harness as a suite's target."""

    harness: HarnessSettings


class HarnessTarget:
    """Options override the harness's settings. A case's inputs go to its tools."""

    applies_hooks = True

    def __init__(self, harness: "Harness", folder: Path) -> None:
        self._original = self._harness = harness
        self._folder = folder

    def check_options(self, options: Mapping[str, Any]) -> None:
        """The options are the same for every run, so they are applied here, once."""
        from goldgate.harness.settings import resolve_cassette_paths

        self._harness = self._original.with_options(**resolve_cassette_paths(self._folder, options))
        self._harness.load_model(self._folder)

    async def __call__(self, request: Request) -> Run:
        run = await self._harness.arun(
            request.query, request.history, inputs=request.inputs, run_id=request.run_id
        )
        stored = read_reply(run, request)
        stored.latency = run.latency
        return stored

    async def aclose(self) -> None:
        await self._harness.aclose()


def _from_spec(spec: HarnessSpec, folder: Path) -> HarnessTarget:
    from goldgate.harness.loader import build_harness

    return HarnessTarget(build_harness(spec.harness, folder), folder)


def _from_object(found: object, folder: Path) -> HarnessTarget | None:
    from goldgate.harness import Harness

    return HarnessTarget(found, folder) if isinstance(found, Harness) else None


KIND = TargetKind(HarnessSpec, _from_spec, _from_object)
