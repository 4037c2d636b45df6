"""Recording and replaying a run's model traffic. It knows nothing of suites, baselines or the gate.

    capture = Capture(offline=False, masks=[r"Today is \\S+"])
    with capture.installed():               # Python targets; around the whole suite
        session = capture.session(recording, rewrite)   # one for each run; both are optional
        with session.activate():            # or set RunContext.replay to the session
            run = target(...)
        session.fill(run)                   # after each turn: tool calls, tokens, model, cost
        session.close()

`targets/replay.py` does this for a suite.

Activate a session for the target alone. Whatever else runs inside `installed()`, such as a judge
or a simulated user, passes untouched, and so does a block under `passthrough()`. Both blocks set
the run's context, so each must end in the task that began it.

Offline, those are refused too.

Other processes need no hooks, but `with Proxy(capture, configured_upstreams(os.environ))`. A
command gets `proxy.environment(session)`, and a service `proxy.headers(session)`. Offline, add
`placeholder_keys(os.environ)` to the environment before the agent is imported or started.

A closed session tells:

    is_exact              every reply was a recorded one
    replayed, live        calls, tokens and cost
    error, needed_calls   a call was refused, offline or by a failed rewrite; do not score the run
    unattributed_calls    calls meanwhile that were tied to no run; the Capture has the total.
                          Offline they were refused, so the suite needed a model
    changes()             what differs from the recording; see also `suggest_mask`
    recording(redact)     to store with `to_data`, and read with `Recording.from_data`

Requests match on their endpoint, model and whole body. Hosts, headers, tool-call ids, the order of
parallel calls and results, masked text and labels such as `user` do not count. Unseen are calls
over gRPC or WebSockets, a provider's other APIs, such as images, and a subprocess's calls unless
it is given the proxy.
"""

from goldgate.core.run import TRAFFIC_UNUSED
from goldgate.core.traffic import Change
from goldgate.replay.capture import Capture, offline, passthrough
from goldgate.replay.changes import suggest_mask
from goldgate.replay.environment import configured_upstreams, placeholder_keys
from goldgate.replay.proxy import RUN_HEADER, Proxy
from goldgate.replay.recording import Exchange, Recording
from goldgate.replay.requests import ModelRequest
from goldgate.replay.session import Rewrite, Session, Usage
from goldgate.replay.views import RequestView, view_reply, view_request

__all__ = [
    "RUN_HEADER",
    "TRAFFIC_UNUSED",
    "Capture",
    "Change",
    "Exchange",
    "ModelRequest",
    "Proxy",
    "Recording",
    "RequestView",
    "Rewrite",
    "Session",
    "Usage",
    "configured_upstreams",
    "offline",
    "passthrough",
    "placeholder_keys",
    "suggest_mask",
    "view_reply",
    "view_request",
]
