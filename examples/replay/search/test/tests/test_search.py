from notes.commands import search
from tests.support import StoreCase


class SearchTest(StoreCase):
    def test_every_word_must_be_there_in_any_case(self):
        store = self.store_with("Buy milk", "Buy stamps")
        self.assertEqual(search.run(store, ["buy", "MILK"]), ["1. Buy milk"])

    def test_a_tag_matches_only_whole(self):
        store = self.store_with("Rest #home", "Read #homework")
        self.assertEqual(search.run(store, ["#home"]), ["1. Rest #home"])
