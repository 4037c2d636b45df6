"""Opening the file in which a suite's results are kept."""

import inspect
from datetime import UTC, datetime

from goldgate._util.phrasing import pluralize
from goldgate.core.fingerprint import fingerprint
from goldgate.core.results import Results
from goldgate.recordings.results_file import Header, Purpose
from goldgate.runner.journal import FUNCTION_SOURCE, Journal
from goldgate.suite.provenance import git_state, shown_options
from goldgate.suite.source_files import source_fingerprints
from goldgate.suite.suite import Suite, qualified_name


def open_journal(
    suite: Suite, purpose: Purpose, results: Results, *, resume: bool = False, study: str = ""
) -> Journal:
    """`results` gains the journal's path and, on a resume, the runs already made.

    `study` is a fingerprint of whatever else decides the runs, which a resume must not change.
    """
    header, cases = (
        _header(suite, purpose, results),
        map(suite.redactor.case, results.cases.values()),
    )
    if study:
        header.fingerprints["starting point"] = study
    if resume:
        journal, earlier = Journal.resume(suite.folder, header, cases)
        results.outcomes, results.resumed = earlier.outcomes, len(earlier.outcomes)
    else:
        journal = Journal.create(suite.folder, header, cases)
    results.path = journal.path
    return journal


def resume_warnings(results: Results) -> list[str]:
    if results.resumed is None:
        return []
    return [f"resumed: kept {pluralize(results.resumed, 'run')} from before the interruption"]


def _function_source(target: object) -> str:
    """For a function in a notebook or in the running script, which is in no fingerprinted file."""
    try:
        return fingerprint(inspect.getsource(target)) if inspect.isroutine(target) else ""
    except (OSError, TypeError):
        return ""


def _header(suite: Suite, purpose: Purpose, results: Results) -> Header:
    """Limits of time, money and concurrency are left out: they may be raised to resume."""
    fingerprints = {
        key: fingerprint(qualified_name(value) if callable(value) else value)
        for key in ("target", "options", "fixture", "redact")
        for value in [suite.written.get(key)]
    }
    fingerprints |= {
        "repeats": str(results.repeats),
        "checks": suite.checks_fingerprint,
        "judge": suite.judge_fingerprint,
    }
    if purpose != "score" and suite.replay_mode:
        fingerprints["replay"] = fingerprint(suite.written["replay"])
    if purpose != "score":
        fingerprints["user"] = suite.user.fingerprint if suite.user else ""
    if source := _function_source(suite.settings.target):
        fingerprints[FUNCTION_SOURCE] = source
    commit, dirty = git_state(suite.folder)
    return Header(
        purpose=purpose,
        created=datetime.now(UTC).isoformat(timespec="microseconds"),
        suite=suite.path.name if suite.path else None,
        commit=commit,
        dirty=dirty,
        options={} if purpose == "score" else shown_options(suite),
        fingerprints=fingerprints,
        sources=source_fingerprints(suite) if purpose in ("run", "baseline", "blame") else {},
        repeats=results.repeats,
        cases=len(results.cases),
        left_out=sorted(results.left_out),
        gate=suite.settings.gate.model_dump(
            exclude_defaults=True, exclude={"baseline", "keep_runs"}
        ),
    )
