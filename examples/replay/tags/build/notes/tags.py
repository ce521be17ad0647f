def tags_in(text: str) -> set[str]:
    return {word[1:].lower() for word in text.split() if word.startswith("#")}
