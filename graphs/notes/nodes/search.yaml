title: Search by word and by tag
depends_on: [tags]
paths: [notes/commands/search.py, tests/test_search.py]
acceptance_criteria:
  - "`notes search WORD...` lists the notes that have every word, in any letter case"
  - A word that starts with a hash sign matches a whole tag
