from typing import Annotated, Literal

from pydantic import Field, IPvAnyNetwork

from recon_dagster.core.settings import Section

Role = Literal["viewer", "analyst"]
WebAddress = Annotated[str, Field(pattern=r"^https?://[^\s/@?#]+/?$")]


class DeskSettings(Section):
    host: str = "127.0.0.1"
    """The address to listen on. Any but loopback needs sign-in: `recon user add`, or proxy_header."""
    port: int = Field(8000, ge=1, le=65535)
    """The port to listen on."""
    url: WebAddress | None = Field(None, examples=["https://recon.example.com"])
    """Where people open the desk, if not on this machine. The desk answers to this name, and links in the
    digest and in Dagster lead here."""
    dagster_url: WebAddress | None = Field(None, examples=["http://127.0.0.1:3000"])
    """Dagster's UI, if it is started by other means than `recon up`."""
    max_upload_mb: int = Field(256, gt=0)
    """The most that one upload may hold. Larger files go into the inbox folder."""
    session_hours: float = Field(12, gt=0)
    """How long a sign-in lasts."""
    proxy_header: str | None = Field(None, examples=["X-Forwarded-User"])
    """The header in which a proxy that signs people in passes their name."""
    proxy_addresses: tuple[IPvAnyNetwork, ...] = Field((), examples=[["127.0.0.1", "10.0.8.0/24"]])
    """Where that proxy connects from. The header counts from nowhere else."""
    proxy_role: Role = "viewer"
    """The role of a person whom the proxy names and who has no account: "viewer" or "analyst"."""
    digest_to: tuple[Annotated[str, Field(pattern=r"^[^@\s]+@[^@\s]+$")], ...] = Field(
        (), examples=[["operations@example.com"]]
    )
    """Who gets the daily digest."""

    @property
    def link(self) -> str:
        """Where to send a person's browser."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return (self.url or f"http://{f'[{host}]' if ':' in host else host}:{self.port}").rstrip("/")
