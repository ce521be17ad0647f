from notes.commands import purge
from notes.store import Note
from tests.support import StoreCase


class PurgeTest(StoreCase):
    def test_only_the_named_note_goes(self):
        store = self.store_with("one", "two")
        purge.run(store, ["1"])
        self.assertEqual(store.load(), [Note(2, "two")])

    def test_one_unknown_number_deletes_nothing(self):
        store = self.store_with("one")
        with self.assertRaisesRegex(ValueError, "no note 7"):
            purge.run(store, ["1", "7"])
        self.assertEqual(store.load(), [Note(1, "one")])
