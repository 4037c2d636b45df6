"""The questions and answers of `goldgate label`, a line at a time, from a terminal or a pipe."""

import sys
from collections.abc import Sequence

from goldgate.core.errors import Fault, InputError
from goldgate.report.calibration import labelling_prompt
from goldgate.report.sections import Paragraph, Quote
from goldgate.report.terminal import Terminal
from goldgate.studies.calibration.label_file import Candidate, LabelFile

PROMPT = "[p]ass, [f]ail, [s]kip, [u]ndo or [q]uit; a note may follow: "

_WORDS = {
    **dict.fromkeys(["p", "pass", "y", "yes"], "pass"),
    **dict.fromkeys(["f", "fail", "n", "no"], "fail"),
    **{key: word for word in ("skip", "undo", "quit") for key in (word, word[0])},
}


class LabelSession:
    """All that it shows goes to standard error, which leaves standard output to the result."""

    def __init__(self, sheet: LabelFile, waiting: Sequence[Candidate], earlier: int) -> None:
        self._sheet, self._waiting, self._earlier = sheet, waiting, earlier
        self._terminal = Terminal(sys.stderr)
        self._attended = bool(sys.stdin) and sys.stdin.isatty()

    def run(self, rubric: str | None) -> None:
        if rubric and self._waiting:
            self._terminal.print(Quote(rubric, "Rubric"))
        try:
            self._ask_all()
        except KeyboardInterrupt as interrupt:
            interrupt.add_note(f"Your labels are in {self._sheet.path}; run again to carry on.")
            raise

    def _ask_all(self) -> None:
        place, total = 0, self._earlier + len(self._waiting)
        while place < len(self._waiting):
            candidate = self._waiting[place]
            title = f"Answer {self._earlier + place + 1} of {total}"
            self._terminal.blank()
            self._terminal.print(*labelling_prompt(title, candidate.submission))
            action, note = self._action()
            if action == "quit":
                return
            if action == "undo":
                place -= self._undone(place)
                continue
            if action != "skip":
                self._keep(candidate, action, note)
            place += 1

    def _keep(self, candidate: Candidate, label: str, note: str) -> None:
        """The label is saved before its note is asked for, in case that never comes."""
        self._sheet.add(candidate, label, note)
        if label == "fail" and not note and self._attended:
            note = self._line("What went wrong? ") or ""
            if note and self._sheet.undo(candidate):
                self._sheet.add(candidate, label, note)

    def _undone(self, place: int) -> bool:
        last = self._waiting[place - 1] if place else None
        if last and (last.id not in self._sheet.done or self._sheet.undo(last)):
            return True
        refusal = f"Nothing more can be undone here; edit {self._sheet.path}."
        self._terminal.print(Paragraph(refusal, "warn"))
        return False

    def _action(self) -> tuple[str, str]:
        while (line := self._line(PROMPT)) is not None:
            word, note = [*line.split(maxsplit=1), "", ""][:2]
            if action := _WORDS.get(word.lower().rstrip(":,.")):
                return action, note
            # In a pipe, passing over a line would put every later label on the wrong answer.
            if word and not self._attended:
                hint = "Start each line with p, f, s, u or q. The labels before it are saved."
                raise InputError(Fault(f"'{word:.40}' is not an answer", hint, "standard input"))
        return "quit", ""

    def _line(self, prompt: str) -> str | None:
        """None at the end of the input."""
        print(prompt, end="", file=sys.stderr, flush=True)
        raw = sys.stdin.buffer.readline() if sys.stdin else b""
        if not (raw and self._attended):
            print(file=sys.stderr)
        return raw.decode(sys.stdin.encoding, "replace").strip("\ufeff \t\r\n") if raw else None
