"""The local judge's real model, with its outputs kept so that a benchmark can be resumed."""

import sqlite3

from goldgate.core.fingerprint import fingerprint
from goldgate.judges.local import Inference
from goldgate.judges.local.entailment import DEFAULT_MODEL, TransformersModel


class CachedModel:
    """`bfloat16` is about three times as fast on a processor that has it."""

    identity = DEFAULT_MODEL

    def __init__(self, path, bfloat16=False):
        self._store = sqlite3.connect(path, 60, isolation_level=None, check_same_thread=False)
        self._store.execute(
            "create table if not exists pairs (key primary key, entailment, contradiction)"
        )
        self._model = TransformersModel(DEFAULT_MODEL)
        self._bfloat16 = bfloat16

    def infer(self, pairs):
        return [self._infer(pair) for pair in pairs]

    def _infer(self, pair):
        key = fingerprint([self.identity, self._bfloat16, pair], 32)
        query = "select entailment, contradiction from pairs where key = ?"
        if row := self._store.execute(query, [key]).fetchone():
            return Inference(*row)
        import torch

        with torch.autocast("cpu", torch.bfloat16, enabled=self._bfloat16):
            (inference,) = self._model.infer([pair])
        self._store.execute("insert or replace into pairs values (?, ?, ?)", [key, *inference])
        return inference
