"""Turns a bearer token into a caller, and signs the tokens of turns."""

import base64
import hashlib
import hmac
from dataclasses import dataclass
from functools import lru_cache

from turnwire_actors import TURN, Caller, Refusal
from turnwire_api import v1 as pb
from turnwire_services.access.tokens import OPERATOR, Tokens, caller_of, digest_of

EXPIRED = "the token has expired"
_TURN_PREFIX = "twt_"
_KEPT_TOKENS, _KEPT_CHARACTERS = 2048, 512
_MAC_BYTES = 16


@dataclass(slots=True)
class Secret:
    key: str
    value: bytes


class Authenticator:
    """A turn's token is signed, not stored: whether the turn is live is the actors' to say."""

    def __init__(self, tokens: Tokens, secret: bytes, *, required: bool) -> None:
        self.tokens = tokens
        self._keyed = hashlib.blake2b(key=secret, digest_size=_MAC_BYTES)
        self._reissue = lru_cache(maxsize=1024)(self._issue)
        self._known: dict[str, list[str]] = {}
        """The claims of the tokens that were lately issued or checked."""
        self._anyone = None if required else caller_of(OPERATOR)

    def caller(self, authorization: str) -> Caller:
        scheme, _, secret = authorization.partition(" ")
        if secret.startswith(_TURN_PREFIX):
            return self.turn(secret)
        is_bearer = scheme.lower() == "bearer"
        found = self.tokens.by_digest.get(digest_of(secret)) if is_bearer else None
        has_expired = found and self.tokens.has_expired(found.token)
        if self._anyone and (has_expired or not (found and found.link)):
            return self._anyone
        if has_expired:
            raise Refusal(pb.REASON_UNAUTHENTICATED, EXPIRED)
        if authorization and not is_bearer:
            raise Refusal(pb.REASON_UNAUTHENTICATED, "authorization must be `Bearer TOKEN`")
        if found is None:
            problem = "the token is unknown or revoked" if secret else "no token was given"
            remedy = "set TURNWIRE_TOKEN, or TURNWIRE_DATA to the server's data folder"
            raise Refusal(pb.REASON_UNAUTHENTICATED, f"{problem}: {remedy}")
        return found

    def turn(self, token: str) -> Caller:
        claims = self._known.get(token) or self._keep(token, self._checked(token))
        session, turn, worker, name, created, *generation = claims
        granted_to = self._anyone or self.tokens.by_name.get(name)
        # A new token under a revoked one's name must not bring its turns back.
        is_replaced = created and created != self.tokens.created.get(name)
        if granted_to is None or (is_replaced and not self._anyone):
            raise Refusal(pb.REASON_UNAUTHENTICATED, f"the token of its worker, {name}, is revoked")
        if self.tokens.expiries and self.tokens.has_expired(granted_to.token):
            text = f"the token of its worker, {name}, has expired"
            raise Refusal(pb.REASON_UNAUTHENTICATED, text)
        home = session.partition("/")[0]
        return Caller(
            session,
            pb.ORIGIN_PEER,
            frozenset(),
            granted_to.projects,
            home,
            name,
            "",
            int(turn),
            worker,
            "",
            int(generation[0]) if generation else 1,
        )

    def sign(self, grant: pb.Grant, granted_to: Caller, worker: str) -> None:
        turn, name = grant.turn, granted_to.token
        session, number = turn.session, turn.id.rpartition(TURN)[2]
        created = self.tokens.created.get(name, "")  # Another node may know the token first.
        grant.turn_token = self._issue(f"{session}\n{number}\n\n{name}\n{created}")
        # The generation tells the session from a later one of its name. Release 0.1.0 had none.
        generation = f"\n{turn.generation}" if turn.generation > 1 else ""
        claims = f"{session}\n0\n{worker}\n{name}\n{created}{generation}"
        grant.session_token = self._reissue(claims)

    def _checked(self, token: str) -> str:
        try:
            signed = base64.urlsafe_b64decode(token.removeprefix(_TURN_PREFIX))
        except ValueError:
            signed = b""
        mac, claims = signed[:_MAC_BYTES], signed[_MAC_BYTES:]
        if not hmac.compare_digest(mac, self._mac(claims)):
            raise Refusal(pb.REASON_UNAUTHENTICATED, "this server did not issue that turn token")
        return claims.decode()

    def _keep(self, token: str, text: str) -> list[str]:
        if len(self._known) >= _KEPT_TOKENS:
            self._known.clear()
        claims = text.split("\n")
        # Base64 skips stray characters, so even a valid token can be too long to keep.
        if len(token) <= _KEPT_CHARACTERS:
            self._known[token] = claims
        return claims

    def _issue(self, text: str) -> str:
        claims = text.encode()
        token = _TURN_PREFIX + base64.urlsafe_b64encode(self._mac(claims) + claims).decode()
        self._keep(token, text)
        return token

    def _mac(self, claims: bytes) -> bytes:
        mac = self._keyed.copy()
        mac.update(claims)
        return mac.digest()
