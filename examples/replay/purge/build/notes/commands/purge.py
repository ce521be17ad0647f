from notes.store import Store


def run(store: Store, words: list[str]) -> list[str]:
    doomed, notes = set(map(int, words)), store.load()
    if unknown := doomed - {note.id for note in notes}:
        raise ValueError(f"there is no note {min(unknown)}")
    store.save([note for note in notes if note.id not in doomed])
    return [f"deleted {note}" for note in notes if note.id in doomed]
