"""Drafting until there are enough cases, or no use in going on."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from goldgate.core.case import Case
from goldgate.core.errors import Fault, InputError, describe_exception
from goldgate.core.run import ModelCall
from goldgate.models import FatalModelError, Model, Reply, Request
from goldgate.studies.synthesis import prompts
from goldgate.studies.synthesis.documents import Passage
from goldgate.studies.synthesis.drafts import KINDS, Draft, Job, Kind, RejectedError, as_case
from goldgate.studies.synthesis.passages import PassageIndex, PassageSampler
from goldgate.studies.synthesis.verification import KnownQuestions, verify_draft
from goldgate.text import mentions

CALLS_PER_DRAFT = 2
PATIENCE = 10
"""A kind is given up after this many rejections in a row."""
CALL_SECONDS = 900
"""For a model of the user's own, which may have no timeout."""

_PASSAGES_READ = 6
_QUESTIONS_RECALLED = 8


@dataclass(frozen=True, slots=True)
class SynthesisOptions:
    count: int = 20
    kinds: Sequence[Kind] = KINDS
    seed: int = 0
    max_calls: int | None = None
    concurrency: int = 4

    @property
    def call_limit(self) -> int:
        return self.max_calls or 40 + 4 * self.count


@dataclass(slots=True)
class SynthesisResult:
    """What drafting has given and taken so far."""

    cases: list[Case] = field(default_factory=list)
    kinds: Counter[Kind] = field(default_factory=Counter)
    rejected: Counter[str] = field(default_factory=Counter)
    calls: int = 0
    replies: list[ModelCall] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    last_error: str | None = None
    stopped: str | None = None
    """Why there are fewer cases than were ordered."""
    is_broken: bool = False


class Synthesizer:
    def __init__(
        self,
        model: Model,
        passages: Sequence[Passage],
        order: SynthesisOptions,
        known: Iterable[Case] = (),
    ) -> None:
        self.result = SynthesisResult()
        self._model = model
        self._order = order
        self._library = PassageIndex(passages)
        self._chooser = PassageSampler(self._library, order.seed)
        self._asked = KnownQuestions(known)
        self._questions: dict[Passage, list[str]] = defaultdict(list)
        self._misses: Counter[Kind] = Counter()
        self._kinds = [kind for kind in order.kinds if kind != "multi" or len(passages) > 1]
        if not self._kinds:
            raise InputError(Fault("a multi question needs two passages", "Add documents."))
        if len(self._kinds) < len(order.kinds):
            self.result.warnings.append("no multi question is drafted from one passage")

    async def run(self, keep: Callable[[Case], object]) -> SynthesisResult:
        """`keep` is given each case as it is accepted, so that an interruption loses none."""
        result = self.result
        try:
            while jobs := self._next_jobs():
                await self._draft_all(jobs, keep)
        except FatalModelError as error:
            result.stopped, result.is_broken = str(error), True
        else:
            if len(result.cases) < self._order.count:
                spent = f"the limit of {self._order.call_limit:,} calls allows no further draft"
                result.stopped = spent if self._kinds else "every kind was given up"
        if result.last_error:
            result.warnings.append(f"the model's last error: {result.last_error}")
        return result

    def _next_jobs(self) -> list[Job]:
        """No more than could all be accepted and paid for. The rarest kind goes first."""
        order, result = self._order, self.result
        affordable = (order.call_limit - result.calls) // CALLS_PER_DRAFT
        room = min(order.concurrency, order.count - len(result.cases), affordable)
        planned = result.kinds.copy()
        jobs = []
        for _ in range(room if self._kinds else 0):
            kind = min(self._kinds, key=planned.__getitem__)
            planned[kind] += 1
            jobs.append(self._chooser.job(kind))
        return jobs

    async def _draft_all(self, jobs: list[Job], keep: Callable[[Case], object]) -> None:
        """Drafts are settled in the order planned, whichever reply comes first."""
        tasks = [asyncio.create_task(self._draft(job)) for job in jobs]
        try:
            for job, task in zip(jobs, tasks, strict=True):
                try:
                    case = self._if_new(await task)
                except RejectedError as rejection:
                    self._reject(job.kind, str(rejection))
                else:
                    keep(case)
                    self._accept(job, case)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _draft(self, job: Job) -> Case:
        recalled = self._questions[job.passages[0]]
        request = prompts.drafting_request(job, recalled[-_QUESTIONS_RECALLED:])
        draft = prompts.read_draft(await self._ask(request), job.kind)
        recalled.append(draft.question)
        evidence = verify_draft(job, draft, self._library)
        case = self._if_new(as_case(job, draft, evidence, self._model.name))
        await self._read_blind(job, draft)
        return case

    async def _read_blind(self, job: Job, draft: Draft) -> None:
        """Words alone cannot show whether a text answers a question. This can only reject."""
        shown = job.passages
        if job.kind == "unanswerable":
            near = self._library.nearest(draft.question, _PASSAGES_READ)
            shown = tuple(dict.fromkeys([*near, *shown]))
        reply = await self._ask(prompts.reading_request(draft.question, shown))
        answer = prompts.read_answer(reply)
        if job.kind == "unanswerable" and answer is not None:
            raise RejectedError("answered_in_documents")
        if not all(mentions(answer or "", fact) for fact in draft.facts):
            raise RejectedError("not_confirmed")

    async def _ask(self, request: Request) -> Reply:
        self.result.calls += 1
        try:
            async with asyncio.timeout(CALL_SECONDS):
                reply = await self._model.complete(request)
            self.result.replies.append(reply.call)
        except FatalModelError:
            raise
        except Exception as error:  # a model of the user's own may raise anything
            self.result.last_error = describe_exception(error)
            raise RejectedError("model_error") from None
        return reply

    def _if_new(self, case: Case) -> Case:
        if case in self._asked:
            raise RejectedError("duplicate")
        return case

    def _accept(self, job: Job, case: Case) -> None:
        self._asked.add(case)
        self._misses[job.kind] = 0
        self.result.cases.append(case)
        self.result.kinds[job.kind] += 1

    def _reject(self, kind: Kind, reason: str) -> None:
        self.result.rejected[reason] += 1
        self._misses[kind] += 1
        if self._misses[kind] == PATIENCE and kind in self._kinds:
            self._kinds.remove(kind)
            self.result.warnings.append(f"gave up on {kind} after {PATIENCE} rejections in a row")
