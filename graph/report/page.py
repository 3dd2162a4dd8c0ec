"""One self-contained page: a template, with its styles, scripts and data inside, and a policy that allows no more."""

import base64
import gzip
import hashlib
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from pydantic_core import to_json

from graph.report import phrases
from graph.settings import INVENTED

_TEMPLATES = Environment(
    loader=PackageLoader("graph.report", "assets"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render_page(name: str, scripts: tuple[str, ...], data: Any, /, **values: Any) -> bytes:
    """`data` reaches the scripts gzipped and in base64: it is a tenth of the size, and can hold no markup."""
    style = _assets("common.css", f"{name}.css")
    script = _assets("common.js", *scripts)
    policy = (
        f"default-src 'none'; script-src '{_digest(script)}'; style-src '{_digest(style)}'; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )
    page = _TEMPLATES.get_template(f"{name}.html").render(
        policy=Markup(policy),
        style=Markup(style),
        script=Markup(script),
        data=encoded(gzip.compress(to_json(data, inf_nan_mode="null"), compresslevel=6, mtime=0)),
        phrases=phrases,
        demo_notice=INVENTED,
        **values,
    )
    return page.encode()


def encoded(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _assets(*names: str) -> str:
    return "\n".join((files("graph.report") / "assets" / name).read_text(encoding="utf-8") for name in names)


def _digest(text: str) -> str:
    return f"sha256-{encoded(hashlib.sha256(text.encode()).digest())}"
