"""The templates and the example, which ship in the wheel."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from gddc.model import text

if TYPE_CHECKING:
    import jinja2

_PACKAGE = Path(__file__).parents[1]
SHIPPED = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent


def render(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.j2").render(values)


@cache
def _environment() -> "jinja2.Environment":
    import jinja2  # 40 ms that an idle run does not need

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(SHIPPED / "templates"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "md": text.markdown,
        "line": text.one_line,
        "block": text.indented,
        "printable": text.printable,
    }
    return environment
