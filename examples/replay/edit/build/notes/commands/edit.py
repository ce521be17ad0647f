from notes.store import Note, Store


def run(store: Store, words: list[str]) -> list[str]:
    number, *text = words
    edited, notes = Note(int(number), " ".join(text)), store.load()
    if all(note.id != edited.id for note in notes):
        raise ValueError(f"there is no note {number}")
    store.save([edited if note.id == edited.id else note for note in notes])
    return [str(edited)]
