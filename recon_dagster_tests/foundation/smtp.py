"""A real SMTP server on loopback, with a certificate from a throwaway authority."""

import ssl
from contextlib import contextmanager
from email import message_from_bytes, policy

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from recon_dagster_tests.ports import free_port

HANG_UP = "take the message and hang up"


class Mailbox:
    """Gives the scripted `answers` to the next messages, then accepts the rest."""

    def __init__(self):
        self.answers = []
        self.received = []
        self.recipients = []
        self.logins = []
        self.settings = ""

    async def handle_DATA(self, server, session, envelope):
        answer = self.answers.pop(0) if self.answers else "250 OK"
        if answer in ("250 OK", HANG_UP):
            self.received.append(message_from_bytes(envelope.content, policy=policy.default))
            self.recipients += envelope.rcpt_tos
        if answer == HANG_UP:
            server.transport.abort()
        return answer

    def authenticate(self, server, session, envelope, mechanism, login):
        self.logins.append((login.login.decode(), login.password.decode()))
        return AuthResult(success=True)


@contextmanager
def mail_server(folder, security="starttls", name="127.0.0.1"):
    """`security` is starttls, tls or None. `name` is the host on its certificate."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(name).configure_cert(context)
    port = free_port()
    mailbox = Mailbox()
    mailbox.settings = (
        f'[mail]\nhost = "127.0.0.1"\nport = {port}\nsecurity = "{security or "starttls"}"\n'
        f"retry_seconds = 0\nca_file = '{folder / 'ca.pem'}'\n"
    )
    encryption = {"starttls": {"tls_context": context}, "tls": {"ssl_context": context}, None: {}}[security]
    controller = Controller(
        mailbox, "127.0.0.1", port, ready_timeout=60, authenticator=mailbox.authenticate, **encryption
    )
    controller.start()
    try:
        yield mailbox
    finally:
        controller.stop()
