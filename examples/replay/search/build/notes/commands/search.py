from notes.store import Store
from notes.tags import tags_in


def run(store: Store, words: list[str]) -> list[str]:
    return [str(note) for note in store.load() if all(_has(note.text, w.lower()) for w in words)]


def _has(text: str, word: str) -> bool:
    return word[1:] in tags_in(text) if word.startswith("#") else word in text.lower()
