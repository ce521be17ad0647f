from notes.store import Store


def run(store: Store, words: list[str]) -> list[str]:
    if not words:
        raise ValueError("a note needs some text")
    return [str(store.add(" ".join(words)))]
