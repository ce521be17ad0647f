from notes.commands import edit
from notes.store import Note
from tests.support import StoreCase


class EditTest(StoreCase):
    def test_the_note_keeps_its_number(self):
        store = self.store_with("one", "two")
        edit.run(store, ["1", "first", "note"])
        self.assertEqual(store.load(), [Note(1, "first note"), Note(2, "two")])

    def test_an_unknown_number_is_refused(self):
        with self.assertRaisesRegex(ValueError, "no note 7"):
            edit.run(self.store_with("one"), ["7", "text"])
