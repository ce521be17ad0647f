echo 'notes.jsonl merge=union' >> .gitattributes
