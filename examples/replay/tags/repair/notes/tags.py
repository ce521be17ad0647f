import re


def tags_in(text: str) -> set[str]:
    return set(re.findall(r"(?<!\S)#(\w+)", text.lower()))
