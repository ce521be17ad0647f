from notes.store import Store


def run(store: Store, words: list[str]) -> list[str]:
    return [str(note) for note in store.load()]
