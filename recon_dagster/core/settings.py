"""The base of every section of `recon.toml`."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A misspelt setting is an error. A field's docstring is its comment in `recon.toml` and in the docs."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)
