title: Find the tags in a note
why: People group notes by writing a word after a hash sign.
paths: [notes/tags.py, tests/test_tags.py, notes/__init__.py]
acceptance_criteria:
  - tags_in(text) gives the set of tags, in lower case
  - Punctuation after a tag is not part of it
constraints: [No new dependency]
