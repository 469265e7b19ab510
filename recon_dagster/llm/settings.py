from pydantic import Field

from recon_dagster.core.settings import Section


class ModelSettings(Section):
    name: str | None = Field(None, min_length=1, examples=["gpt-4.1-mini"])
    """The language model. Without one, nothing is sent anywhere. The key comes from OPENAI_API_KEY."""
    base_url: str | None = Field(None, pattern=r"^https?://[^@?\s]+$", examples=["http://localhost:8080/v1"])
    """An OpenAI-compatible server. Without one, OPENAI_BASE_URL is used, and failing that OpenAI."""
    timeout_seconds: float = Field(60, gt=0)
    """How long to wait for one reply."""
    retries: int = Field(2, ge=0, le=10)
    """Further tries after a timeout, a rate limit or a server error."""
    concurrency: int = Field(4, ge=1, le=64)
    """The most questions in flight at once."""
    run_token_budget: int = Field(200_000, ge=0)
    """The most tokens that one run may spend. Questions beyond it wait for the next refresh."""
    reasoning_tokens: int = Field(0, ge=0)
    """Room added to each reply's limit, for a model that thinks before it answers. At 0, a model that
    reports spending its limit on thinking is asked again with 8,000 more."""
    max_examples: int = Field(3, ge=0)
    """How many of the examples in reference/examples/ go with a question. The most similar are chosen."""
    max_document_characters: int = Field(24_000, gt=0)
    """A longer document is not sent, since a part of one would give a part of the answer."""
