"""What every adapter does when the provider fails."""

import traceback
from email.utils import formatdate

import pytest

from goldgate.models import FatalModelError, ModelError, hosted, load_model
from goldgate.models.errors import AttemptError
from tests.providers import KEY, Failure, Raw, Says


def failure_of(ask, model, **more):
    with pytest.raises(ModelError) as caught:
        ask(model, **more)
    return caught.value


def test_429_twice_then_200_backs_off_and_replies_once(provider, ask, monkeypatch):
    waits, sleep = [], hosted.asyncio.sleep

    async def note(seconds):
        if seconds:
            waits.append(seconds)
        await sleep(0)

    monkeypatch.setattr(hosted.asyncio, "sleep", note)
    monkeypatch.setattr(hosted, "FIRST_WAIT", 1)
    provider.replies = [Failure(429), Failure(429, headers={"Retry-After": "7"}), "At last"]
    assert ask(provider).text == "At last"
    assert len(provider.requests) == 3
    assert 0.5 <= waits[0] <= 1
    assert 7 <= waits[1] <= 8


@pytest.mark.parametrize("status", [408, 500, 529])
def test_there_is_exactly_one_layer_of_retries(provider, ask, status):
    provider.replies = [Failure(status, "overloaded")]
    error = failure_of(ask, load_model(provider.spec(retries=2)))
    assert type(error) is ModelError
    assert len(provider.requests) == 3
    assert f"HTTP {status}" in str(error)
    assert "overloaded. Tried 3 times." in str(error)


@pytest.mark.parametrize(
    "failure",
    [
        Failure(400, "prompt is too long", "ValidationException"),
        Failure(500, headers={"x-should-retry": "false"}),
        Failure(429, headers={"Retry-After": "3600"}),
    ],
)
def test_what_waiting_cannot_fix_fails_only_this_call(provider, ask, failure):
    provider.replies = [failure]
    assert type(failure_of(ask, provider)) is ModelError
    assert len(provider.requests) == 1


@pytest.mark.parametrize(
    ("failure", "hint"),
    [
        (Failure(401), "credentials"),
        (Failure(403), "credentials"),
        (Failure(404, "no such model"), "model's name"),
        (Failure(400, "The provided model identifier is invalid."), "model's name"),
        (Failure(429, code="insufficient_quota"), "spend limit"),
        (Failure(400, "Your credit balance is too low"), "spend limit"),
    ],
)
def test_what_no_later_call_can_escape_is_fatal(provider, ask, failure, hint):
    provider.replies = [failure]
    error = failure_of(ask, provider)
    assert isinstance(error, FatalModelError)
    assert hint in str(error)
    assert len(provider.requests) == 1


def test_anthropics_spend_cap_is_known_by_its_details():
    details = {"error_code": "enforced_spend_limit_reached"}
    body = {"error": {"type": "rate_limit_error", "message": "No", "details": details}}
    assert "spend limit" in AttemptError.from_body(body, 429, {}).lasting_cause("the key")


def test_a_temperature_that_the_user_set_is_never_dropped_in_silence(provider, ask):
    provider.replies = [Failure(400, "temperature is not supported")]
    error = failure_of(ask, load_model(provider.spec(temperature=0.2)))
    assert isinstance(error, FatalModelError)
    assert "Remove the model's temperature" in str(error)


@pytest.mark.parametrize("status", [400, 401])
def test_no_error_holds_the_key(provider, ask, status):
    provider.replies = [Failure(status, f"Incorrect key {KEY}" + (KEY[:12] * (status == 401)))]
    model = load_model(provider.spec())
    shown = "".join(traceback.format_exception(failure_of(ask, model)))
    assert KEY[:12] not in shown + repr(model) + repr(model.spec)


@pytest.mark.parametrize(
    "broken",
    [
        Raw(b'{"content": [{"te', missing=50),
        Raw(b'{"content": [{"te'),
        Raw(b"<html>Sign in</html>"),
        Raw({"status": "ok"}),
        Raw([]),
        Says("Half an ans", stop="error"),
    ],
)
def test_a_cut_or_foreign_reply_is_never_an_answer(provider, ask, broken):
    provider.replies = [broken, broken, broken, "Whole"]
    model = load_model(provider.spec(retries=1))
    assert type(failure_of(ask, model)) is ModelError
    assert ask(model).text == "Whole"


def test_a_trickling_reply_times_out(provider, ask):
    provider.replies = [Raw(b"{", missing=10**6, hangs=True)]
    error = failure_of(ask, load_model(provider.spec(timeout=0.2, retries=0)))
    assert "no reply within 0.2 s" in str(error)


def test_a_server_that_is_gone_gives_an_error_that_names_it(provider, ask):
    model = load_model(provider.spec(retries=0))
    provider.__exit__()
    assert provider.url.removeprefix("http://") in str(failure_of(ask, model))


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
def test_a_redirect_is_not_followed(kind, serve, ask):
    elsewhere = serve(kind)
    provider = serve(kind, Failure(307, headers={"Location": elsewhere.url}))
    assert "base_url" in str(failure_of(ask, provider))
    assert elsewhere.requests == []


def test_an_error_inside_a_200_is_an_error(serve, ask):
    provider = serve("openai", Raw({"error": {"code": 402, "message": "No credit"}}))
    assert isinstance(failure_of(ask, provider), FatalModelError)


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"retry-after-ms": "1500", "retry-after": "9"}, 1.5),
        ({"retry-after": "nan"}, 0),
        ({"retry-after": "soon"}, 0),
    ],
)
def test_the_wait_that_a_server_asks_for(headers, wait):
    assert AttemptError("", 429, headers=headers).wait == wait


def test_a_wait_may_be_a_date(monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1_000_000)
    assert AttemptError("", 429, headers={"retry-after": formatdate(1_000_030)}).wait == 30


def test_throttling_that_names_no_wait_is_retried_after_quotas_refill(provider, ask, monkeypatch):
    waits, sleep = [], hosted.asyncio.sleep

    async def note(seconds):
        waits.append(seconds)
        await sleep(0)

    monkeypatch.setattr(hosted.asyncio, "sleep", note)
    monkeypatch.setattr(hosted, "FIRST_WAIT", 1)
    throttled = Failure(429, "Too many tokens", "ThrottlingException")
    provider.replies = lambda _: throttled if sum(waits) < 60 else "At last"
    assert ask(provider).text == "At last"
    assert sum(waits) < 70


@pytest.mark.parametrize("kind", ["openai", "openai-responses"])
@pytest.mark.parametrize(
    "blocked",
    [
        Failure(400, "The response was filtered", "content_filter"),
        Failure(403, 'm requires moderation on OpenAI. Your input was flagged for "violence"'),
        Raw({"status": "failed", "error": {"code": "bio_policy", "message": "No"}}),
    ],
)
def test_a_filtered_prompt_is_a_refusal(serve, ask, kind, blocked):
    provider = serve(kind, blocked)
    reply = ask(provider)
    assert (reply.stop_reason, reply.text, reply.call.cost) == ("refusal", "", None)
    assert len(provider.requests) == 1
