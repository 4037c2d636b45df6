"""Hosted embeddings, sent through the chat adapters for their keys, retries and prices.

The texts travel as a request's messages, and the vectors return as a reply's blocks.
"""

from collections.abc import Sequence
from typing import Any

from goldgate.core.run import ModelCall
from goldgate.models.hosted import HostedModel
from goldgate.models.protocol import Embedded, Message, ModelError, Reply, Request


class HostedEmbedder:
    def __init__(self, model: HostedModel, batch: int) -> None:
        self.model, self._batch = model, batch
        self.identity = [model.name, model.identity]

    async def embed(self, texts: Sequence[str]) -> Embedded:
        vectors, calls = [], []
        for start in range(0, len(texts), self._batch):
            messages = [Message("user", text) for text in texts[start : start + self._batch]]
            reply = await self.model.complete(Request(messages))
            if (count := len(reply.provider_blocks)) != len(messages):
                raise ModelError(
                    f"{self.model.name} gave {count} vectors for {len(messages)} texts"
                )
            vectors += list(reply.provider_blocks)
            calls.append(reply.call)
        return vectors, calls


def vectors_reply(vectors: Any, model: str | None, tokens: int | None) -> Reply:
    blocks = [[float(number) for number in vector] for vector in vectors]
    return Reply(provider_blocks=blocks, call=ModelCall(model, tokens, 0, stop_reason="stop"))
