import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from goldgate.core.errors import FatalTargetError, InputError
from goldgate.core.run import ToolCall
from goldgate.files.sse import EventParser
from goldgate.targets.http import HttpSpec

SSE = {"Content-Type": "text/event-stream"}
OK = (200, {}, "ok")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.seen.append((self.path, self.headers, json.loads(body)))
        status, headers, text = self.server.replies.pop(0)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.replies = [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_templates_and_reply_paths(play, server):
    server.replies = [(200, {}, '{"choices": [{"text": "é"}], "hits": [{"t": "a"}]}')]
    spec = HttpSpec(
        http=server.url + "/{user}",
        headers={"X-Run": "{run_id}"},
        body={"q": "{query}", "k": "{options.k}", "note": "{{to}} {inputs.user}"},
        reply={"answer": "choices[0].text", "contexts": "hits.*.t"},
    )
    run = play(spec, query='"{run_id}"\n', inputs={"user": "a/b?c"}, options={"k": 3})
    assert (run.answer, run.contexts[0].text) == ("é", "a")
    path, headers, body = server.seen[0]
    assert (path, headers["X-Run"]) == ("/a%2Fb%3Fc", "r1")
    assert body == {"q": '"{run_id}"\n', "k": 3, "note": "{to} a/b?c"}
    with pytest.raises(InputError, match="does not use the option 'j'"):
        play(spec, options={"k": 3, "j": 1})


def test_a_line_break_never_reaches_a_header(play, server):
    run = play(HttpSpec(http=server.url, headers={"X-Q": "{query}"}), query="a\r\nX-B: 1")
    assert "line break" in run.error
    assert not server.seen


def test_a_body_without_the_query_is_refused(server):
    with pytest.raises(ValidationError, match="in quotes"):
        HttpSpec(http=server.url, body={"q": {"query": None}})


def test_a_missing_path_names_what_was_there(play, server):
    server.replies = [(200, {}, '{"data": {"reply": "a"}}')]
    assert "the keys reply" in play(HttpSpec(http=server.url, reply="data.text")).error


def test_backs_off_and_follows_its_own_redirect_without_cookies(play, server):
    moved = (307, {"Location": "/chat/"}, "")
    server.replies = [(429, {"Set-Cookie": "a=1"}, ""), (503, {}, ""), moved, OK, OK]
    assert play(HttpSpec(http=server.url), turns=["a", "b"]).answer == "ok"
    assert [path for path, _, _ in server.seen] == ["/", "/", "/", "/chat/", "/"]
    assert "Cookie" not in server.seen[-1][1]


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ((500, {}, "bad token-1 at /?key=token-2"), "500 Internal Server Error: bad ***"),
        ((429, {"Retry-After": "3600"}, ""), "would time out"),
        ((200, {"Content-Length": "99"}, "half"), "cut"),
        ((200, {}, "<!DOCTYPE html><p>Log in"), "web page"),
        ((200, SSE, "data: a\n\ndata: b"), "cut"),
        ((200, SSE, "data: a\n\nevent: error\ndata: overloaded\n\n"), "overloaded"),
        ((200, SSE, 'data: {"delta": "a"}\n\n'), "the keys delta"),
    ],
)
def test_failures_are_not_sent_again_and_show_no_secret(play, server, reply, said):
    server.replies = [reply, OK]
    run = play(HttpSpec(http=server.url + "?key=token-2", headers={"A": "Bearer token-1"}))
    assert said in run.error
    assert "token-" not in run.error
    assert len(server.seen) == 1


def test_a_redirect_to_another_origin_is_not_followed(play, server):
    server.replies = [(307, {"Location": f"http://localhost:{server.server_port}/"}, ""), OK]
    assert "not followed" in play(HttpSpec(http=server.url)).error


def test_a_refused_credential_is_fatal(play, server):
    server.replies = [(401, {}, "")]
    with pytest.raises(FatalTargetError, match="401"):
        play(HttpSpec(http=server.url))


def test_text_events_and_a_required_ending(play, server):
    stream = ": hello\n\ndata: 4\n\nevent: ping\ndata: x\n\ndata:  a\ndata: b\n\n"
    server.replies = [(200, SSE, stream + "data: [DONE]\n\ndata: late\n\n"), (200, SSE, stream)]
    spec = HttpSpec(http=server.url, stream="sse", done="[DONE]")
    assert play(spec).answer == "4 a\nb"
    assert "cut" in play(spec).error


def test_json_events(play, server):
    events = [
        {"calls": [{"index": 0, "function": {"name": "f", "arguments": '{"x"'}}]},
        {"calls": [{"index": 0, "function": {"arguments": ": 1}"}}], "text": "a"},
        {"text": "b"},
    ]
    server.replies = [(200, SSE, "".join(f"data: {json.dumps(each)}\n\n" for each in events))]
    run = play(HttpSpec(http=server.url, reply={"answer": "text", "tool_calls": "calls"}))
    assert (run.answer, run.tool_calls) == ("ab", [ToolCall("f", {"x": 1})])


@given(st.lists(st.text("aé語 :\u2028")), st.sampled_from(["\n", "\r", "\r\n"]), st.integers(1, 9))
def test_events_survive_any_chunking(texts, end, size):
    stream = "".join(f"data: {text}{end}{end}" for text in texts).encode()
    parser = EventParser()
    chunks = [stream[at : at + size] for at in range(0, len(stream), size)]
    assert [data for chunk in chunks for _, data in parser.feed(chunk)] == texts
