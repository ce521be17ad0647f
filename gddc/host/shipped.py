"""The templates and the example, which ship in the wheel."""

from functools import lru_cache
from pathlib import Path

lazy import jinja2

from gddc import __version__
from gddc.host.temp import temp_parent
from gddc.model import text
from gddc.model.errors import GddcError

_PACKAGE = Path(__file__).parents[1]
SHIPPED = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent


def render(template: str, overrides: Path | None = None, /, **values: object) -> str:
    """A template in the folder `overrides` takes the place of the shipped one of its name."""
    try:
        return _environment(overrides).get_template(f"{template}.j2").render(values)
    except jinja2.TemplateError as error:
        place = f"{template}.j2"
        if isinstance(error, jinja2.TemplateSyntaxError):
            place = f"{error.filename}:{error.lineno}"
        raise GddcError(
            f"the template {place} cannot be rendered: {error.message}. Mend it in {overrides}."
        ) from None


@lru_cache(maxsize=4)  # on a worker, each job has a root of its own
def _environment(overrides: Path | None) -> jinja2.Environment:
    names = f"{__version__}-{jinja2.__version__}-%s.j2c"
    compiled = jinja2.FileSystemBytecodeCache(str(temp_parent()), names)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*filter(None, [overrides]), SHIPPED / "templates"]),
        autoescape=lambda name: bool(name and name.endswith(".html.j2")),
        bytecode_cache=None if overrides and overrides.is_dir() else compiled,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "md": text.markdown,
        "some": text.some,
        "plural": text.plural,
        "line": text.one_line,
        "block": text.indented,
        "printable": text.printable,
    }
    return environment
