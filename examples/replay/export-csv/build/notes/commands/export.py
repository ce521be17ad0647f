import csv
import io

from notes.store import Store


def run(store: Store, words: list[str]) -> list[str]:
    text = io.StringIO()
    csv.writer(text).writerows([("id", "note"), *((note.id, note.text) for note in store.load())])
    return text.getvalue().splitlines()
