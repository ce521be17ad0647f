import tempfile
import unittest
from pathlib import Path

from notes.store import Store


class StoreCase(unittest.TestCase):
    def store_with(self, *texts):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        store = Store(Path(folder, "notes.jsonl"))
        for text in texts:
            store.add(text)
        return store
