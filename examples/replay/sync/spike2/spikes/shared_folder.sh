export NOTES_FILE="$HOME/Shared/notes.jsonl"
