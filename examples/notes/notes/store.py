import json
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass(frozen=True)
class Note:
    id: int
    text: str

    def __str__(self) -> str:
        return f"{self.id}. {self.text}"


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path

    def load(self) -> list[Note]:
        lines = self.path.read_text().splitlines() if self.path.exists() else []
        return [Note(**json.loads(line)) for line in lines]

    def save(self, notes: list[Note]) -> None:
        partial = self.path.with_suffix(".partial")
        partial.write_text("".join(json.dumps(asdict(note)) + "\n" for note in notes))
        partial.replace(self.path)

    def add(self, text: str) -> Note:
        notes = self.load()
        note = Note(max((note.id for note in notes), default=0) + 1, text)
        self.save([*notes, note])
        return note
