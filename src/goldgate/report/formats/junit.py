"""A verdict as JUnit XML: a test for each case, red exactly when the verdict is."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from goldgate.core.results import Results
from goldgate.core.verdict import CaseResult, Verdict
from goldgate.gate.outcomes import amount_kinds
from goldgate.report import prose
from goldgate.report.escape import for_xml
from goldgate.report.formats import ReportFormat


def junit_report(verdict: Verdict, results: Results) -> bytes:
    root = Element("testsuites", name="goldgate")
    suite = SubElement(root, "testsuite", name="goldgate")
    properties = SubElement(suite, "properties")
    figures = {name: str(metric.value) for name, metric in verdict.summary.metrics.items()}
    amounts = amount_kinds(results.outcomes)
    figures |= {f"{name}.unit": amounts[name].unit for name in figures if name in amounts}
    figures |= {f"{k}.from_ids": "true" for k, m in verdict.summary.metrics.items() if m.from_ids}
    for name, value in {"verdict": verdict.decision, **figures}.items():
        SubElement(properties, "property", name=for_xml(name), value=value)
    for case in verdict.summary.cases:
        _add_case(suite, case, verdict, prose.query_of(results.cases[case.id]))

    needed = "failure" if verdict.decision == "fail" else "error"
    if verdict.decision != "pass" and suite.find(f"testcase/{needed}") is None:
        # A floor, a group or a spent budget can block with no case to show for it.
        test = SubElement(suite, "testcase", classname="goldgate", name="gate")
        _add_result(test, needed, verdict.decision, verdict.reasons)
    notes = [*verdict.reasons, *verdict.warnings, *prose.calibration_notes(verdict.trust)]
    SubElement(suite, "system-out").text = for_xml("\n".join(notes))

    totals = {"tests": "", "failures": "/failure", "errors": "/error", "skipped": "/skipped"}
    for total, tag in totals.items():
        for element in (root, suite):
            element.set(total, str(len(suite.findall(f"testcase{tag}"))))
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _add_case(suite: Element, case: CaseResult, verdict: Verdict, query: str) -> None:
    test = SubElement(suite, "testcase", classname=for_xml(case.group), name=for_xml(case.id))
    if latency := case.scores.get("latency"):
        test.set("time", f"{latency.value or 0:.3f}")
    if case.status == "pass":
        return
    if case.status == "skip":
        _add_result(test, "skipped", None, ["nothing was checked"])
        return
    lines = [*(prose.explanations(case) or ["it was never run"]), f"query: {query}"]
    if verdict.decision == "pass" or (case.known_failure and case.status == "fail"):
        _add_result(
            test, "skipped", None, [f"{case.status}, without blocking: {lines[0]}", *lines[1:]]
        )
    else:
        tag = "failure" if case.status == "fail" else "error"
        _add_result(test, tag, ", ".join(case.failures) or case.status, lines)


def _add_result(test: Element, tag: str, kind: str | None, lines: list[str]) -> None:
    result = SubElement(test, tag, message=for_xml(lines[0] if lines else ""))
    if kind:
        result.set("type", kind)
    result.text = for_xml("\n".join(lines))


FORMAT = ReportFormat(lambda given: junit_report(given.verdict, given.results))
