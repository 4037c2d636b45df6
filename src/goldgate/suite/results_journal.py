"""Opening the file in which a suite's results are kept."""

from datetime import UTC, datetime

from goldgate.core.fingerprint import fingerprint
from goldgate.core.results import Results
from goldgate.recordings.results_file import Header, Purpose
from goldgate.runner.journal import Journal
from goldgate.suite.suite import Suite, qualified_name


def open_journal(
    suite: Suite, purpose: Purpose, results: Results, *, resume: bool = False
) -> Journal:
    """`results` gains the journal's path and, on a resume, the runs already made."""
    header, cases = (
        _header(suite, purpose, results),
        map(suite.redactor.case, results.cases.values()),
    )
    if resume:
        journal, earlier = Journal.resume(suite.folder, header, cases)
        results.outcomes = earlier.outcomes
    else:
        journal = Journal.create(suite.folder, header, cases)
    results.path = journal.path
    return journal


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
    if purpose != "score":
        fingerprints["user"] = suite.user.fingerprint if suite.user else ""
    return Header(
        purpose=purpose,
        created=datetime.now(UTC).isoformat(timespec="microseconds"),
        suite=suite.path.name if suite.path else None,
        fingerprints=fingerprints,
        repeats=results.repeats,
        left_out=sorted(results.left_out),
        gate=suite.settings.gate.model_dump(
            exclude_defaults=True, exclude={"baseline", "keep_runs"}
        ),
    )
