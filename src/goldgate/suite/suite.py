"""A suite: its settings, and the parts that they name."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from goldgate._util.imports import import_object
from goldgate._util.secrets import EnvironmentSecrets, Secrets
from goldgate._util.serialization import to_data
from goldgate.cases import GoldenSet, cases_from, load_cases, validate_defaults
from goldgate.cases.drafts import cases_without_expectations, draft_warnings
from goldgate.cases.loader import UNANSWERED
from goldgate.checks import JudgeRunner, RetrievalMetrics, Scorer
from goldgate.core.calibration import Calibration, fitted_thresholds
from goldgate.core.case import Case
from goldgate.core.errors import Fault, InputError, did_you_mean
from goldgate.core.fingerprint import fingerprint
from goldgate.core.judge import NO_JUDGE, check_judge_name
from goldgate.core.results import Results
from goldgate.files import line_of, read_document, validation_faults
from goldgate.files.validation import Keys
from goldgate.gate import Baseline, baseline_mismatch
from goldgate.gate.baseline import with_judge_upgraded
from goldgate.runner.recorder import Recorder, ResultWriter
from goldgate.runner.redaction import Redactor
from goldgate.suite.environment import Environment, written_credentials
from goldgate.suite.selection import Selection
from goldgate.suite.settings import SuiteSettings, known_keys
from goldgate.suite.ungradable_cases import judge_warnings
from goldgate.targets import Driver, SimulatedUser, build_target, build_user, needs_user
from goldgate.targets.traces import check_traceable

if TYPE_CHECKING:
    from goldgate.judges import Judge

DEFAULT_SUITE = Path("goldgate.yaml")
HOW_TO_KEEP_RUNS = (
    "It then keeps its runs, unless `keep_runs` is false, and later changes to the checks need no"
    " new runs."
)


@dataclass
class Suite:
    """Parts are built when first asked for, so a command needs only the settings that it uses."""

    written: Mapping[str, Any]
    """The settings as given, before the environment is read."""
    folder: Path
    path: Path | None = None
    given_cases: Sequence[Case | Mapping[str, Any]] | None = None
    check_functions: Sequence[Callable[..., Any]] = ()
    settings: SuiteSettings = field(init=False)
    secrets: Secrets = field(init=False)
    kept_judge: str | None = field(init=False, default=None)
    """The fingerprint of the judge behind scores that are kept from earlier results."""
    _judges: bool | None = field(init=False, default=None)
    """Whether anything is judged, in the whole golden set; None until cases have been seen."""
    _scoring: dict[tuple[str, ...], str] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        environment = Environment()
        data = environment.expand(dict(self.written)) if self.path else self.written
        self.secrets = environment.secrets
        self._unset = environment.missing
        with self.locate_errors():
            try:
                self.settings = SuiteSettings.model_validate(data)
            except ValidationError as error:
                self._require_environment(*self.written)
                known = partial(known_keys, data)
                raise InputError(*validation_faults(error, self.path, known=known)) from None
        with self.locate_errors("defaults"):
            validate_defaults(self.settings.defaults)

    def overridden(self, **settings: Any) -> "Suite":
        """This suite with flags applied. None leaves a setting alone; options are merged."""
        changes = {key: value for key, value in settings.items() if value not in (None, {})}
        if "options" in changes:
            changes["options"] = {**self.written.get("options", {}), **changes["options"]}
        return replace(self, written={**self.written, **changes}) if changes else self

    def with_flags(
        self,
        preset: str | None = None,
        options: Mapping[str, Any] | None = None,
        repeats: int | None = None,
        concurrency: int | None = None,
        *,
        live: bool = False,
        offline: bool = False,
    ) -> "Suite":
        """This suite under the flags of `goldgate run`. Options win over the preset's."""
        chosen = {**(self.preset(preset) if preset else {}), **(options or {})}
        if live and offline:
            raise InputError(Fault("--live and --offline contradict each other", "Drop one."))
        if offline and not self.settings.replay:
            hint = "Add `replay: true`, and run `goldgate baseline`."
            raise InputError(Fault("--offline needs recorded model calls", hint, self.path))
        replay = None
        if self.settings.replay and (live or offline):
            given = self.written["replay"]
            replay = {**({} if given is True else given), "mode": "live" if live else "offline"}
        return self.overridden(
            options=chosen, repeats=repeats, concurrency=concurrency, replay=replay
        )

    @property
    def replay_mode(self) -> str | None:
        return self.settings.replay.mode if self.settings.replay else None

    def model_access(self) -> AbstractContextManager[None]:
        """To be entered around all that may call a model, or import a client for one."""
        if self.replay_mode != "offline":
            return nullcontext()
        from goldgate.replay import offline

        return offline()

    def preset(self, name: str) -> dict[str, Any]:
        """A preset's options as written, so that the environment's values stay out of them."""
        presets = self.written.get("presets", {})
        if name not in presets:
            hint = did_you_mean(name, presets) or "Add it under `presets`."
            raise InputError(Fault(f"there is no preset '{name}'", hint, self.path))
        return dict(presets[name])

    def golden_set(self, *, allow_unchecked: bool = False) -> GoldenSet:
        self._require_environment("cases", "defaults")
        defaults, has_checks = self.settings.defaults, self.has_checks or allow_unchecked
        with self.locate_errors("cases"):
            if self.given_cases is not None:
                return cases_from(self.given_cases, defaults=defaults, suite_has_checks=has_checks)
            if not self.settings.cases:
                raise InputError(Fault("the suite names no cases", "Add `cases: golden.csv`."))
            return load_cases(
                self.settings.cases,
                folder=self.folder,
                defaults=defaults,
                suite_has_checks=has_checks,
            )

    def select(
        self, selection: Selection, recordings: Iterable[Path] = ()
    ) -> tuple[Results, list[str]]:
        """The chosen cases with no outcomes yet, and the golden set's warnings."""
        golden = self.golden_set()
        golden.drop_own_answers(recordings)
        cases, left_out = selection.split(golden.cases)
        self.validate(cases.values(), golden.fault)
        self._judges = self._judges or (bool(left_out) and self.scorer.judges_any(golden.cases))
        warnings = golden.warnings + draft_warnings(golden.cases)
        if self._judges:
            _ = self.judge, self.calibrations  # Faults in these are found before any spending.
            warnings = [*warnings, *self.judge_warnings(cases.values())]
        return Results(cases, repeats=self.settings.repeats, left_out=left_out), warnings

    def judge_warnings(self, cases: Iterable[Case]) -> list[str]:
        return [self.secrets.mask(warning) for warning in judge_warnings(self.scorer, cases)]

    def validate(self, cases: Collection[Case], fault: Callable[[Case, str], Fault]) -> None:
        """Refuse checks that could never run, before anything is spent on their cases."""
        faults = [fault(case, problem) for case in cases for problem in self.scorer.problems(case)]
        faults += [
            fault(case, UNANSWERED)
            for case in cases_without_expectations(cases, self.settings.defaults)
        ]
        if faults:
            raise InputError(*faults)
        self._judges = self._judges or self.scorer.judges_any(cases)

    @property
    def baseline_path(self) -> Path | None:
        if self.settings.gate.baseline:
            return self.folder / self.settings.gate.baseline
        return self.path.with_suffix(".baseline.json") if self.path else None

    def baseline(self) -> Baseline | None:
        """None until one is measured, unless the suite names one: then it must be there.

        It is as it was stored. `rescore_baseline` brings it up to date with the suite's checks.
        """
        path = self.baseline_path
        if path and path.exists():
            from goldgate.gate.baseline_file import read_baseline, runs_folder

            baseline = self.upgraded(read_baseline(path))
            checks, judge = self.checks_fingerprint, self.judge_fingerprint
            mismatch = baseline_mismatch(baseline, checks=checks, judge=judge)
            has_runs = any(record.runs for record in baseline.cases.values())
            if mismatch and not (has_runs and runs_folder(path).is_dir()):
                hint = f"{mismatch.hint} {HOW_TO_KEEP_RUNS}"
                raise InputError(Fault(mismatch.problem, hint, path))
            return baseline
        if path and self.settings.gate.baseline:
            with self.locate_errors("gate", "baseline"):
                hint = "Measure it with `goldgate baseline`, and commit it."
                raise InputError(Fault(f"the baseline {path} does not exist", hint))
        return None

    def upgraded(self, baseline: Baseline) -> Baseline:
        """An earlier version of this suite's built-in judge counts as the same judge."""
        if baseline.judge in self._earlier_judges:
            return with_judge_upgraded(baseline, self.judge_fingerprint)
        return baseline

    @property
    def calibration_path(self) -> Path:
        return (self.path or self.folder / DEFAULT_SUITE).with_suffix(".calibration.json")

    @cached_property
    def calibrations(self) -> list[Calibration]:
        if self.judge_fingerprint == NO_JUDGE:
            return []
        from goldgate.gate.calibration_file import (
            as_fitted,
            read_calibrations,
            with_earlier_versions,
        )

        saved = as_fitted(read_calibrations(self.calibration_path))
        return with_earlier_versions(saved, self.judge_fingerprint, self._earlier_judges)

    @property
    def _earlier_judges(self) -> tuple[str, ...]:
        """The fingerprints that the suite's `rules` or `local` had in earlier versions."""
        if self.kept_judge or self.judge_fingerprint == NO_JUDGE:
            return ()
        return getattr(self.judge, "earlier_fingerprints", ())

    @property
    def has_checks(self) -> bool:
        return bool(self.settings.checks or self.check_functions)

    @property
    def rescores(self) -> bool:
        """Whether stored results are scored afresh, or keep the scores that they have."""
        return bool(self.settings.cases or self.settings.defaults or self.has_checks)

    @cached_property
    def scorer(self) -> Scorer:
        self._require_environment("checks", "decline_phrases")
        named = self.settings.judge
        rubrics = named.get("rubrics") if isinstance(named, Mapping) else None
        escalates = "escalate" in named if isinstance(named, Mapping) else hasattr(named, "second")
        if isinstance(named, str) and "${" not in named:
            with self.locate_errors("judge"):
                check_judge_name(named)
        gate = self.settings.gate
        with self.locate_errors("metrics"):
            limited = [*gate.floors, *gate.ceilings, *filter(gate.gates, gate.margins)]
            retrieval = RetrievalMetrics.asked(
                self.settings.metrics, limited, self.settings.retrieval_tool
            )
        with self.locate_errors("checks"):
            return Scorer(
                self.settings.checks,
                folder=self.folder.absolute(),
                decline_phrases=self.settings.decline_phrases,
                functions=self.check_functions,
                retrieval=retrieval,
                judging=JudgeRunner(
                    lambda: self.judge,
                    rubrics if isinstance(rubrics, dict) else (),
                    escalates=escalates,
                ),
            )

    @cached_property
    def judge(self) -> "Judge":
        """With any thresholds that `calibrate --fit` saved for it."""
        from goldgate.gate.calibration_file import read_calibrations
        from goldgate.judges import load_judge
        from goldgate.judges.thresholds import with_thresholds

        with self.locate_errors("judge"):
            judge = load_judge(self.judge_spec, self.folder.absolute())
        saved = read_calibrations(self.calibration_path)
        return with_thresholds(judge, fitted_thresholds(saved, judge.fingerprint))

    @property
    def judge_spec(self) -> Any:
        self._require_environment("judge")
        return self.settings.judge

    @cached_property
    def redactor(self) -> Redactor:
        return Redactor(self._function("redact"), self._all_secrets)

    @cached_property
    def case_redactor(self) -> Redactor:
        """For runs that become cases. Those are committed, so keys are masked by shape too."""
        return Redactor(self._function("redact"), self._all_secrets, masks_credentials=True)

    @cached_property
    def _all_secrets(self) -> EnvironmentSecrets:
        return EnvironmentSecrets([*written_credentials(self.written), *self.secrets.pairs])

    @cached_property
    def user(self) -> SimulatedUser | None:
        self._require_environment("user")
        named = self.settings.user
        with self.locate_errors("user"):
            return None if named is None else build_user(named, folder=self.folder)

    def driver(self, cases: Collection[Case] = ()) -> Driver:
        """Refuses cases that it could not play, before anything is spent on the others."""
        self._require_environment("target", "options", "traces", "replay")
        settings, user = self.settings, self.user
        if user is None and (scenario := next(filter(needs_user, cases), None)):
            with self.locate_errors():
                problem = f"case '{scenario.id}' is a scenario, which needs a simulated user"
                raise InputError(Fault(problem, "Add `user: openai:MODEL` or `user: app:user`."))
        with self.locate_errors("target"):
            if settings.target is None:
                raise InputError(Fault("the suite names no target", "Add `target: app:answer`."))
            target = build_target(settings.target, folder=self.folder.absolute())
        with self.locate_errors("traces"):
            check_traceable(target, settings.traces)
        traffic = None
        if settings.replay:
            from goldgate.targets.replay import TrafficListener

            with self.locate_errors("replay"):
                traffic = TrafficListener(
                    target,
                    settings.replay,
                    settings.price,
                    plants_text=settings.redteam.plant_in_requests,
                )
        # A cassette matches calls as they were masked, so that cannot follow the environment.
        fixture = self._function("fixture")
        redactor = Redactor(self._function("redact"), self.secrets)
        with self.locate_errors("options"):
            driver = Driver(
                target,
                options=settings.options,
                timeout=settings.timeout,
                fixture=fixture,
                user=user,
                redact=redactor.text if redactor else None,
                traces=settings.traces,
                rate_limit_retries=settings.rate_limit_retries,
                traffic=traffic,
                price=settings.price,
            )
        with self.locate_errors("cases"):
            driver.check_cases(cases)
        return driver

    def recorder(
        self,
        results: Results,
        journal: ResultWriter | None = None,
        *,
        scheduled: bool = True,
        resumable: bool = False,
        needs_a_check: bool = True,
    ) -> Recorder:
        """Without a scheduler to watch the budget, the recorder holds the judge to it."""
        build: Callable[..., Recorder] = Recorder
        if self.settings.replay and scheduled:
            from goldgate.runner.replay import ReplayRecorder

            is_model = self.settings.judge not in ("rules", "local")
            build = partial(ReplayRecorder, reuses_judgments=is_model)
        return build(
            results,
            journal,
            self.scorer,
            self.redactor,
            needs_a_check=needs_a_check,
            resumable=resumable,
            judge_budget=None if scheduled else self.settings.budget.cost,
        )

    def shown(self, results: Results) -> Results:
        """The results as reports may quote them: with the cases redacted like their runs."""
        if not self.redactor:
            return results
        return replace(results, cases={k: self.redactor.case(c) for k, c in results.cases.items()})

    def input_files(self) -> list[Path]:
        """The files that no report may overwrite."""
        named = [file for source in self.settings.cases for file in source.files(self.folder)]
        return [*named, *filter(None, [self.path, self.baseline_path]), self.calibration_path]

    @property
    def checks_fingerprint(self) -> str:
        listed = sorted(fingerprint(to_data(check)) for check in self.settings.checks)
        functions = sorted(map(qualified_name, self.check_functions))
        tools = sorted(self.settings.retrieval_tool)
        return fingerprint([listed, functions, self.settings.decline_phrases, *tools])

    def scoring_fingerprint(self, case: Case) -> str:
        """Covers what else shapes a record: the code of the user's checks, and the metrics."""
        listed = [*self.settings.checks, *case.checks, *(c for t in case.turns for c in t.checks)]
        own = {spec.name: spec for spec in listed if ":" in spec.name}
        names = tuple(sorted(own))
        if names not in self._scoring:
            parts: list[Any] = sorted(self.settings.metrics)
            parts += sorted(k for k, margin in self.settings.gate.margins.items() if margin is None)
            if functions := [self.scorer.user_function(own[name]) for name in names]:
                from goldgate.judges.fingerprint import code_fingerprint

                parts += map(code_fingerprint, functions)
            self._scoring[names] = fingerprint(parts) if parts else ""
        return self._scoring[names]

    @property
    def judge_fingerprint(self) -> str:
        """A constant when nothing is judged, so that no better judge voids such a baseline."""
        if self.kept_judge:
            return self.kept_judge
        if self._judges is None:
            has_cases = self.settings.cases or self.given_cases
            self._judges = self.scorer.judges_any(self.golden_set().cases if has_cases else ())
        return self.judge.fingerprint if self._judges else NO_JUDGE

    @contextmanager
    def locate_errors(self, *keys: str | int) -> Iterator[None]:
        """Give faults that name no file this setting's place, and keep secrets out of them all."""
        try:
            yield
        except InputError as error:
            raise InputError(*(self._placed(fault, keys) for fault in error.faults)) from None

    def _placed(self, fault: Fault, keys: Keys) -> Fault:
        if fault.file is None and self.path:
            line = line_of(self.path, keys) if keys else None
            fault = replace(
                fault, file=self.path, place=fault.place or (f"line {line}" if line else None)
            )
        parts = (fault.problem, fault.hint, str(fault.file or ""), fault.place or "")
        problem, hint, file, place = map(self._all_secrets.mask, parts)
        return Fault(problem, hint, file or None, place or None)

    def _require_environment(self, *settings: str) -> None:
        """A variable is missed only when its setting is used: scoring needs no target's token."""
        faults = [
            self._placed(Fault(f"${{{name}}} is not set", f"Export {name}, then run again."), keys)
            for name, keys in self._unset
            if keys[0] in settings and not (self.replay_mode == "offline" and _is_model_key(name))
        ]
        if faults:
            raise InputError(*faults)

    def _function(self, key: str) -> Callable[..., Any] | None:
        self._require_environment(key)
        named = getattr(self.settings, key)
        with self.locate_errors(key):
            found: object = import_object(named, self.folder) if isinstance(named, str) else named
            if found is None or callable(found):
                return found
            raise InputError(Fault(f"{key} '{named}' cannot be called", "Name a function."))


def load_suite(path: Path) -> Suite:
    """Read a suite file, or the `goldgate.yaml` of a folder."""
    if path.is_dir():
        path /= DEFAULT_SUITE
    if not path.exists():
        hint = "Give the path of a suite file, or write one with `goldgate init`."
        raise InputError(Fault("there is no such suite file", hint, path))
    data = read_document(path)
    if not isinstance(data, dict):
        hint = "It needs two lines, such as `target: app:answer` and `cases: golden.csv`."
        raise InputError(Fault("this is not a suite file", hint, path))
    return Suite(
        {key: value for key, value in data.items() if value is not None}, path.parent, path
    )


def suite_for_recordings(suite_file: Path | None, cases: Path | None) -> Suite:
    """`cases` is found from the working folder, not from the suite's."""
    if suite_file:
        return load_suite(suite_file).overridden(cases=cases and cases.absolute())
    return Suite({"cases": cases} if cases else {}, Path())


def suite_if_any(named: Path | None) -> Suite:
    if named or DEFAULT_SUITE.exists():
        return load_suite(named or DEFAULT_SUITE)
    return Suite({}, Path())


def _is_model_key(variable: str) -> bool:
    from goldgate.replay.environment import PROVIDERS

    return any(variable in provider.key_variables for provider in PROVIDERS.values())


def qualified_name(function: Callable[..., Any]) -> str:
    return getattr(function, "__qualname__", type(function).__qualname__)
