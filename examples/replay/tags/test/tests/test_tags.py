import unittest

from notes.tags import tags_in


class TagsTest(unittest.TestCase):
    def test_tags_are_found_in_lower_case(self):
        self.assertEqual(tags_in("Buy milk #Home #errand"), {"home", "errand"})

    def test_punctuation_is_not_part_of_a_tag(self):
        self.assertEqual(tags_in("Ask at #work, then rest"), {"work"})

    def test_a_hash_inside_a_word_is_no_tag(self):
        self.assertEqual(tags_in("Learn C#"), set())
