"""The messages that the model will be sent: their size, their cost so far, and compaction."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from goldgate.core.tool_spec import ToolSpec
from goldgate.models import Message, Reply, Request, estimate_tokens
from goldgate.models.messages import without_thinking

DROPPED = "[This result was dropped to save space.]"


class Transcript:
    def __init__(
        self, messages: list[Message], system: str, tools: Sequence[ToolSpec], allowance: int
    ) -> None:
        self.messages = messages
        self.allowance = allowance
        self.spent = 0
        self._empty = Request((), system, tuple(tools), allowance)
        self._correction = 0
        """How far the provider's last count was from the estimate of the same prompt."""

    @property
    def request(self) -> Request:
        return replace(self._empty, messages=tuple(self.messages))

    @property
    def size(self) -> int:
        """Tokens in the next prompt: the provider's last count, and an estimate of the change."""
        return max(estimate_tokens(self.request) + self._correction, 1)

    @property
    def needed(self) -> int:
        """Tokens that will have been spent if the next reply uses its whole allowance."""
        return self.spent + self.size + self.allowance

    def add_reply(self, reply: Reply) -> None:
        read, written = reply.call.input_tokens, reply.call.output_tokens
        if read:  # some servers report 0 where they did not count
            self._correction = read - estimate_tokens(self.request)
        self.spent += self.size + (written or estimate_tokens(Request([reply.message])))
        self.messages.append(reply.message)

    def compact(self, threshold: int) -> Iterator[Message]:
        """Drop results, oldest first, until the prompt fits; yields those that were dropped.

        A stub keeps each call paired with a result. Results that the model has not read stay.
        """
        replies = [index for index, each in enumerate(self.messages) if each.role == "assistant"]
        for index, message in enumerate(self.messages[: max(replies, default=0)]):
            if message.role == "tool" and len(message.text) > len(DROPPED):
                if self.size <= threshold:
                    return
                self.messages[index] = replace(message, text=DROPPED)
                self.messages[index:] = map(without_thinking, self.messages[index:])
                yield message
