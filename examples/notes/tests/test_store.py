from notes.store import Note

from tests.support import StoreCase


class StoreTest(StoreCase):
    def test_notes_are_numbered_in_order(self):
        self.assertEqual(self.store_with("one", "two").load(), [Note(1, "one"), Note(2, "two")])

    def test_a_newline_survives(self):
        self.assertEqual(self.store_with("a\nb").load(), [Note(1, "a\nb")])
