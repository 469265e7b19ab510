"""Who may sign in. Only hashes of passwords and tokens are kept, in a file that others cannot read."""

import hashlib
import hmac
import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from recon_dagster.casebook import audit
from recon_dagster.core.canonical import to_json
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.files import replacing
from recon_dagster.core.text import folded, one_line
from recon_dagster.workspace.desk_settings import Role
from recon_dagster.workspace.home import Home

SHORTEST_PASSWORD = 10
_HASHER = PasswordHasher()


@dataclass
class Account:
    name: str
    role: Role
    password: str | None = None  # its hash; None for someone who signs in by proxy or token only
    tokens: dict[str, str] = field(default_factory=dict)  # label to hash

    @property
    def verified_name(self) -> str:
        """The name for the audit trail, once a password, token or proxy has proved it."""
        return audit.Verified(self.name)


def name_key(name: str) -> str:
    """Ignores case, accents and spacing, as the second-person rule does."""
    return " ".join(folded(name).split())


class Accounts:
    def __init__(self, workspace: Home) -> None:
        self._workspace = workspace
        self._path = workspace.home / "accounts.json"
        self._by_key = self._load()

    def __iter__(self) -> Iterator[Account]:
        return iter(self._by_key.values())

    @property
    def sign_in_is_on(self) -> bool:
        """From the first account until `turn_sign_in_off`, even while there is none."""
        return self._path.exists()

    def named(self, name: str) -> Account | None:
        return self._by_key.get(name_key(name))

    def with_password(self, name: str, password: str) -> Account | None:
        account = self.named(name)
        if account and account.password:
            return account if _is_password(password, account.password) else None
        _HASHER.hash(password)  # so that the time taken does not tell which names exist
        return None

    def with_token(self, token: str) -> Account | None:
        return next((account for account in self if _hash_token(token) in account.tokens.values()), None)

    def add(self, name: str, role: Role, password: str | None, actor: str) -> None:
        name = one_line(name)
        if name_key(name) in ("", audit.SYSTEM):
            raise ReconError(f"{quoted(name)} cannot be an account's name. Choose another.")
        with self._changing("account_added", name, actor, role=role):
            if taken := self.named(name):
                raise ReconError(f"{taken.name} has an account already. Change it with `recon user set`.")
            hashed = None if password is None else _new_password(password)
            self._by_key[name_key(name)] = Account(name, role, hashed)

    def update(self, name: str, role: Role | None, password: str | None, actor: str) -> None:
        with self._changing("account_changed", name, actor, role=role, new_password=password is not None):
            account = self._existing(name)
            account.role = role or account.role
            account.password = account.password if password is None else _new_password(password)

    def remove(self, name: str, actor: str) -> None:
        with self._changing("account_removed", name, actor):
            del self._by_key[name_key(self._existing(name).name)]

    def turn_sign_in_off(self, actor: str) -> None:
        with self._workspace.warehouse.transaction() as db:
            if not self.sign_in_is_on:
                raise ReconError("Sign-in is off already.")
            if names := [account.name for account in self._load().values()]:
                raise ReconError(f"Remove every account first: {', '.join(names)}.")
            audit.record(db, [audit.Entry("sign_in_turned_off", "", self._path.name, {}, actor)])
        # After the commit, so that sign-in is never off without its entry.
        with self._workspace.warehouse.transaction():
            if not self._load():
                self._path.unlink(missing_ok=True)

    def issue_token(self, name: str, label: str, actor: str) -> str:
        token = f"recon_{secrets.token_urlsafe(32)}"
        with self._changing("token_issued", name, actor, label=label):
            tokens = self._existing(name).tokens
            if label in tokens:
                raise ReconError(f"{name} has a token {quoted(label)}. Revoke it, or choose another label.")
            tokens[label] = _hash_token(token)
        return token

    def revoke_token(self, name: str, label: str, actor: str) -> None:
        with self._changing("token_revoked", name, actor, label=label):
            if not self._existing(name).tokens.pop(label, None):
                raise ReconError(f"{name} has no token {quoted(label)}. `recon user` lists them.")

    def _existing(self, name: str) -> Account:
        if account := self.named(name):
            return account
        raise ReconError(f"There is no account {quoted(name)}. `recon user` lists them.")

    def _load(self) -> dict[str, Account]:
        try:
            stored = json.loads(self._path.read_bytes())
            return {name_key(entry["name"]): Account(**entry) for entry in stored}
        except FileNotFoundError:
            return {}
        except (ValueError, TypeError, KeyError) as error:
            raise ReconError(f"{self._path.name} is damaged. Restore it from a copy.") from error

    @contextmanager
    def _changing(self, event: str, name: str, actor: str, **detail: object) -> Iterator[None]:
        """The warehouse's lock also keeps two changes from overwriting each other."""
        with self._workspace.warehouse.transaction() as db:
            self._by_key = self._load()
            yield
            audit.record(db, [audit.Entry(event, "", name, detail, actor)])
            with replacing(self._path) as draft:
                draft.touch(mode=0o660)
                draft.write_text(to_json(list(self), indent=2))


def _new_password(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise ReconError(f"A password needs at least {SHORTEST_PASSWORD} characters.")
    return _HASHER.hash(password)


def _is_password(password: str, stored: str) -> bool:
    if not stored.startswith("$argon2"):
        # Earlier releases stored "salt:hash", made by scrypt at these costs.
        salt, _, hashed = stored.partition(":")
        offered = hashlib.scrypt(password.encode(), salt=bytes.fromhex(salt), n=2**14, r=8, p=5)
        return hmac.compare_digest(offered.hex(), hashed)
    try:
        return _HASHER.verify(stored, password)
    except VerificationError:
        return False


def _hash_token(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
