from notes.commands import export
from tests.support import StoreCase


class ExportTest(StoreCase):
    def test_the_header_comes_first(self):
        self.assertEqual(export.run(self.store_with(), []), ["id,note"])

    def test_a_comma_is_quoted(self):
        self.assertEqual(export.run(self.store_with("a, b"), []), ["id,note", '1,"a, b"'])
