"""Talking to the mail server: connecting, logging in, handing over one message, and judging the answer."""

import os
import re
import smtplib
import ssl
from base64 import b64encode
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from enum import Enum, auto

from recon_dagster.casebook.mail.oauth import AccessTokens, TokenError
from recon_dagster.casebook.settings import MailSettings
from recon_dagster.core.text import one_line

Answer = tuple[int, bytes]

_STATUS = re.compile(r"[45]\.\d{1,3}\.\d{1,3}\b")  # RFC 3463
# A missing login and a spent quota are 5xx too, so only these are known to be about one message.
# No such mailbox or domain, a malformed or moved address, a disabled or full mailbox:
_BAD_RECIPIENT = re.compile(r"5\.1\.(1|2|3|6|10)|5\.2\.[12]|551")
# Too large, or content that the server will not take:
_BAD_TEXT = re.compile(r"5\.2\.3|5\.3\.4|5\.6\.\d+|552|554")
# The server is closing, or wants a login, whichever command it answers (RFC 5321, RFC 4954).
_ABOUT_THE_CONNECTION = (421, 454, 530)


class Cause(Enum):
    MESSAGE = auto()  # this one will never be taken
    BUSY = auto()  # the server asks for this one later
    SERVER = auto()  # none can be sent
    UNKNOWN = auto()  # refused, and the answer does not say whether others would be


class NotSentError(Exception):
    """The server does not have the message, so it is safe to send again."""

    def __init__(self, note: str, cause: Cause = Cause.SERVER, *, may_pass: bool = False) -> None:
        super().__init__(note)
        self.cause = cause
        self.may_pass = may_pass  # whether another try at once may help


class NoAnswerError(Exception):
    """The server was given the message and never said whether it took it."""


class MailServer:
    """One run's use of the server. Each message has a connection of its own."""

    def __init__(self, mail: MailSettings) -> None:
        self.settings = mail
        self._tokens = AccessTokens(mail, mail.oauth) if mail.oauth else None

    @contextmanager
    def connection(self) -> Iterator[smtplib.SMTP]:
        mail = self.settings
        with _as_not_sent():
            token = self._tokens.current() if self._tokens else None
            context = ssl.create_default_context(cafile=mail.ca_file)
            host, timeout = mail.host or "", mail.timeout_seconds
            server = (
                smtplib.SMTP_SSL(host, mail.port, timeout=timeout, context=context)
                if mail.security == "tls"
                else smtplib.SMTP(host, mail.port, timeout=timeout)
            )
        with closing(server):
            try:
                with _as_not_sent():
                    if mail.security == "starttls":
                        server.starttls(context=context)
                    server.ehlo()
                    self._log_in(server, token)
                if not mail.sender.isascii() and not server.has_extn("smtputf8"):
                    raise NotSentError("it takes only ASCII addresses, so change sender under [mail]")
                yield server
            finally:
                with suppress(OSError):  # the server has already taken or refused the message
                    server.quit()

    def transmit(self, server: smtplib.SMTP, recipient: str, content: bytes) -> None:
        """Step by step: a connection lost before the text is sent is safe to retry, and after is not."""
        sender = self.settings.sender
        with _as_not_sent():
            answer = server.mail(sender, [] if sender.isascii() else ["SMTPUTF8", "BODY=8BITMIME"])
            if answer[0] != 250:
                raise NotSentError(f"it refused the sender: {_worded(answer)}", may_pass=answer[0] < 500)
            if (answer := server.rcpt(recipient))[0] not in (250, 251):
                raise _refusal(answer, _BAD_RECIPIENT)
        try:
            answer = server.data(content)
        except smtplib.SMTPDataError as error:  # the answer to DATA itself, before any text
            raise _refusal(_answer_in(error), None) from error
        except OSError as error:
            raise NoAnswerError(f"The server did not answer after the message was sent ({error}).") from error
        if 400 <= answer[0] < 600:
            raise _refusal(answer, _BAD_TEXT)
        if answer[0] != 250:
            raise NoAnswerError(f"The server neither took nor refused the message ({_worded(answer)}).")

    def _log_in(self, server: smtplib.SMTP, token: str | None) -> None:
        user, password = os.environ.get("RECON_SMTP_USER", ""), os.environ.get("RECON_SMTP_PASSWORD", "")
        if not (token or user):
            return
        offered = server.esmtp_features.get("auth", "").upper().split()
        try:
            if token:
                if "XOAUTH2" not in offered:
                    raise NotSentError("it offers no XOAUTH2 login, so remove oauth under [mail]")
                _authenticate(
                    server, "XOAUTH2", f"user={user or self.settings.sender}\1auth=Bearer {token}\1\1"
                )
            elif offered == ["XOAUTH2"]:
                raise NotSentError("it takes no password, so set oauth under [mail]")
            elif (user + password).isascii():
                server.login(user, password)
            # smtplib's own login cannot encode anything but ASCII.
            elif "PLAIN" in offered:
                _authenticate(server, "PLAIN", f"\0{user}\0{password}")
            else:
                _authenticate(server, "LOGIN", user, password)
        except smtplib.SMTPAuthenticationError as error:
            # The server's own words stay out, because they can quote the secret.
            codes = f"{error.smtp_code} {_status(_answer_in(error))}".strip()
            cure = (
                "check RECON_SMTP_USER, the scope, and that this client may send from the mailbox"
                if token
                else "check RECON_SMTP_USER and RECON_SMTP_PASSWORD, or set oauth under [mail]"
            )
            note = f"it refused the login with {codes}, so {cure}"
            raise NotSentError(note, may_pass=error.smtp_code < 500) from None


def _authenticate(server: smtplib.SMTP, mechanism: str, *responses: str) -> None:
    """Each response waits for its prompt, since a token is longer than a command may be (RFC 4954)."""
    code, words = server.docmd("AUTH", mechanism)
    # XOAUTH2 gives its refusal as one more prompt, which takes an empty response.
    for response in (*responses, ""):
        if code == 334:
            code, words = server.docmd(b64encode(response.encode(errors="surrogateescape")).decode())
    if code != 235:
        raise smtplib.SMTPAuthenticationError(code, words)


@contextmanager
def _as_not_sent() -> Iterator[None]:
    try:
        yield
    except TokenError as error:
        raise NotSentError(str(error), may_pass=error.may_pass) from None
    except (OSError, UnicodeError) as error:  # a malformed host name is a UnicodeError
        raise NotSentError(f"{type(error).__name__}: {error}", may_pass=True) from error


def _refusal(answer: Answer, about_the_message: re.Pattern[str] | None) -> NotSentError:
    code = answer[0]
    if code in _ABOUT_THE_CONNECTION:
        cause = Cause.SERVER
    elif 400 <= code < 500:
        cause = Cause.BUSY
    elif about_the_message and about_the_message.fullmatch(_status(answer) or str(code)):
        cause = Cause.MESSAGE
    else:
        cause = Cause.UNKNOWN
    return NotSentError(_worded(answer), cause, may_pass=code < 500)


def _answer_in(error: smtplib.SMTPResponseException) -> Answer:
    words = error.smtp_error
    return error.smtp_code, words.encode() if isinstance(words, str) else words


def _status(answer: Answer) -> str:
    return found[0] if (found := _STATUS.match(answer[1].decode(errors="replace"))) else ""


def _worded(answer: Answer) -> str:
    return one_line(f"{answer[0]} {answer[1].decode(errors='replace')}", 300)
