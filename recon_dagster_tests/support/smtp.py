"""A real SMTP server on loopback, with a certificate from a throwaway authority."""

import re
import ssl
from contextlib import contextmanager
from email import message_from_bytes, policy

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from recon_dagster_tests.support.ports import free_port

HANG_UP = "take the message and hang up"


class Mailbox:
    """Gives the scripted `answers` to the next messages, then accepts the rest."""

    def __init__(self):
        self.answers = []
        self.received = []
        self.recipients = []
        self.logins = []
        self.senders = []
        self.settings = ""
        self.refusals = {}  # by recipient
        self.accepts_login = True
        self.quits = 0
        self.context = None

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_QUIT(self, server, session, envelope):
        self.quits += 1
        return "221 Bye"

    async def auth_XOAUTH2(self, server, arguments):
        response = await server.challenge_auth("")
        user, token = re.fullmatch("user=(.+)\1auth=Bearer (.+)\1\1", response.decode()).groups()
        self.logins.append((user, token))
        if not self.accepts_login:
            await server.challenge_auth('{"status": "401"}')
        return self._verdict(token)

    async def handle_DATA(self, server, session, envelope):
        answer = self.answers.pop(0) if self.answers else "250 OK"
        if answer in ("250 OK", HANG_UP):
            self.received.append(message_from_bytes(envelope.content, policy=policy.default))
            self.recipients += envelope.rcpt_tos
            self.senders.append(envelope.mail_from)
        if answer == HANG_UP:
            server.transport.abort()
        return answer

    def authenticate(self, server, session, envelope, mechanism, login):
        self.logins.append((login.login.decode(), login.password.decode()))
        return self._verdict(login.password.decode())

    def _verdict(self, secret):
        refusal = None if self.accepts_login else f"535 5.7.8 {secret} is wrong"
        return AuthResult(success=self.accepts_login, handled=False, message=refusal)


@contextmanager
def mail_server(folder, security="starttls", name="127.0.0.1", **options):
    """`security` is starttls, tls or None. `name` is the host on its certificate. The rest is aiosmtpd's."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(name).configure_cert(context)
    port = free_port()
    mailbox = Mailbox()
    mailbox.context = context
    mailbox.settings = (
        f'[mail]\nhost = "127.0.0.1"\nport = {port}\nsecurity = "{security or "starttls"}"\n'
        f"retry_seconds = 0\nca_file = '{folder / 'ca.pem'}'\n"
    )
    encryption = {"starttls": {"tls_context": context}, "tls": {"ssl_context": context}, None: {}}[security]
    controller = Controller(
        mailbox,
        "127.0.0.1",
        port,
        ready_timeout=60,
        authenticator=mailbox.authenticate,
        **encryption,
        **options,
    )
    controller.start()
    try:
        yield mailbox
    finally:
        controller.stop()
