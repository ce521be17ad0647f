"""Sets a session's model and effort. One that cannot be set stops the call before it costs."""

from typing import Any

from gddc.executors.acp.wire import Ask, CannotGoOnError, objects_in
from gddc.executors.program import at
from gddc.model.text import nearest

_CATEGORIES = {"model": "model", "effort": "thought_level"}
_MOST_LISTED = 12


async def choose(ask: Ask, session: object, model: str, effort: str) -> str:
    """Sets both, given the answer to `session/new`. Returns the model that will work, if known."""
    options = objects_in(at(session, "configOptions"))
    current = at(session, "models", "currentModelId")
    if model and not _selector(options, "model") and at(session, "models"):
        current = await _set_model_the_older_way(ask, at(session, "models"), model)
    elif model:
        options = await _select(ask, options, "model", model)
    if effort:  # after the model, which decides what levels there are
        options = await _select(ask, options, "effort", effort)
    return str(at(_selector(options, "model"), "currentValue") or current or "")


def _selector(options: list[dict[str, Any]], key: str) -> dict[str, Any] | None:
    """The session's option for the model or the effort, found by its category or else by its id."""
    by_category = (each for each in options if each.get("category") == _CATEGORIES[key])
    by_id = (each for each in options if each.get("id") in (key, f"reasoning_{key}"))
    return next(by_category, None) or next(by_id, None)


async def _select(
    ask: Ask, options: list[dict[str, Any]], key: str, wanted: str
) -> list[dict[str, Any]]:
    if (selector := _selector(options, key)) is None:
        raise CannotGoOnError(
            f"it offers no choice of {key}. Delete `{key}` from the rules, and if the program has "
            "a flag for it, put that in `acp`."
        )
    groups = objects_in(selector.get("options"))
    offered = [each for group in groups for each in objects_in(group.get("options", [group]))]
    names = {str(each.get("value")): str(each.get("name")) for each in offered}
    value = _value_for(names, key, wanted)
    answer = await ask("session/set_config_option", configId=selector.get("id"), value=value)
    options = objects_in(at(answer, "configOptions"))
    if (kept := at(_selector(options, key), "currentValue")) not in (value, None):
        raise CannotGoOnError(
            f"it was asked for the {key} `{value}`, and kept `{kept}`. Change `{key}` in the rules."
        )
    return options or [selector | {"currentValue": value}]


async def _set_model_the_older_way(ask: Ask, models: object, wanted: str) -> str:
    """Uses `session/set_model`, for listed models only: gemini takes any, and may use another."""
    offered = objects_in(at(models, "availableModels"))
    names = {str(each.get("modelId")): str(each.get("name")) for each in offered}
    value = _value_for(names, "model", wanted)
    await ask("session/set_model", modelId=value)
    return value


def _value_for(names: dict[str, str], key: str, wanted: str) -> str:
    """The value that the rules mean. They may give the name under which the program shows it."""
    if wanted in names:
        return wanted
    for value, name in names.items():
        if wanted.lower() in (value.lower(), name.lower()):
            return value
    listed = [f"`{value}`" for value in names][:_MOST_LISTED]
    more = f", and {len(names) - len(listed)} more" if len(names) > len(listed) else ""
    guess = nearest(wanted, names)
    raise CannotGoOnError(
        f"it does not offer the {key} `{wanted}`. "
        + (f"Did you mean `{guess}`? " if guess else "")
        + f"Set `{key}` in the rules to one that it offers with this login: "
        + f"{', '.join(listed) or 'none'}{more}."
    )
