"""Fills the HTML templates. Every value is escaped, so users' text stays text."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined


def write_page(template: str, path: Path, **values: object) -> None:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    path.write_text(environment.get_template(template).render(values), "utf-8")
