"""Access tokens for the mail server, from an OAuth 2.0 token endpoint (RFC 6749). None is ever stored."""

import os
import re
import ssl
from datetime import datetime, timedelta

from pydantic import BaseModel, Field, ValidationError

from recon_dagster.casebook.settings import MailSettings, OAuthSettings
from recon_dagster.core import clock

_SECRET, _REFRESH_TOKEN = "RECON_SMTP_CLIENT_SECRET", "RECON_SMTP_REFRESH_TOKEN"
_RENEW_EARLY = timedelta(minutes=1)
# The endpoint's other words stay out of messages, because they can quote a secret.
_CURES = {
    "invalid_client": f"check client_id and {_SECRET}",
    "invalid_grant": f"renew {_REFRESH_TOKEN}, which may have expired",
    "invalid_scope": "check scope",
    "unauthorized_client": "check that this client may use this grant",
    "unsupported_grant_type": "check grant",
}


class TokenError(Exception):
    def __init__(self, note: str, *, may_pass: bool = False) -> None:
        super().__init__(note)
        self.may_pass = may_pass


class _Granted(BaseModel, defer_build=True):
    access_token: str = Field(pattern=r"^[!-~]+$")
    expires_in: int = 0  # optional, and a token of unknown life is used once
    refresh_token: str | None = None


class AccessTokens:
    def __init__(self, mail: MailSettings, oauth: OAuthSettings) -> None:
        self._mail = mail
        self._oauth = oauth
        self._refresh_token = os.environ.get(_REFRESH_TOKEN, "")
        self._token = ""
        self._good_until: datetime | None = None

    def current(self) -> str:
        now = clock.now()
        if self._good_until is None or now >= self._good_until:
            granted = self._request()
            self._token = granted.access_token
            self._good_until = now + timedelta(seconds=min(granted.expires_in, 3600)) - _RENEW_EARLY
            self._refresh_token = granted.refresh_token or self._refresh_token
        return self._token

    def _form(self) -> dict[str, str]:
        oauth, secret = self._oauth, os.environ.get(_SECRET, "")
        form = {"grant_type": oauth.grant, "client_id": oauth.client_id, "client_secret": secret}
        if oauth.grant == "refresh_token":  # a public client has no secret
            if not self._refresh_token:
                raise TokenError(f"{_REFRESH_TOKEN} is not set")
            form["refresh_token"] = self._refresh_token
        elif not secret:
            raise TokenError(f"{_SECRET} is not set")
        return {name: value for name, value in (form | {"scope": oauth.scope}).items() if value}

    def _request(self) -> _Granted:
        import httpx2

        # The endpoint is usually public even where the mail server has a company's certificate.
        context = ssl.create_default_context()
        if self._mail.ca_file:
            context.load_verify_locations(self._mail.ca_file)
        url, timeout = self._oauth.token_url, self._mail.timeout_seconds
        try:
            response = httpx2.post(url, data=self._form(), verify=context, timeout=timeout)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise TokenError(f"token_url could not be reached: {error}", may_pass=True) from None
        if response.status_code != 200:
            named = re.search(r'"error"\s*:\s*"(\w+)"', response.text)
            reason = f" {named[1]}, so {_CURES[named[1]]}" if named and named[1] in _CURES else ""
            may_pass = response.status_code == 429 or response.status_code >= 500
            raise TokenError(f"token_url answered HTTP {response.status_code}{reason}", may_pass=may_pass)
        try:
            return _Granted.model_validate_json(response.content)
        except ValidationError:
            raise TokenError("token_url did not answer with an access token") from None
