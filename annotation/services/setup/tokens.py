"""Tokens for the REST API. A token's secret is handed out once and never stored."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any

from django.utils import timezone

from annotation.models import ApiToken

# Lets people and secret scanners tell what the secret is for.
PREFIX = "lh_"
# Noting every use would turn each read into a write.
USE_NOTED_EVERY = timedelta(minutes=1)


def create(user: Any, name: str) -> tuple[ApiToken, str]:
    """Return a new token and its secret."""
    secret = PREFIX + secrets.token_urlsafe(32)
    token = ApiToken(user=user, name=name.strip(), digest=_digest(secret))
    token.full_clean()
    token.save()
    return token, secret


def revoke(token: ApiToken) -> None:
    token.delete()


def authenticate(secret: str) -> ApiToken | None:
    """Return the token with this secret, unless it is revoked or its account is inactive."""
    token = ApiToken.objects.select_related("user").filter(digest=_digest(secret)).first()
    if token is None or not token.user.is_active:
        return None
    now = timezone.now()
    if token.last_used_at is None or token.last_used_at < now - USE_NOTED_EVERY:
        ApiToken.objects.filter(pk=token.pk).update(last_used_at=now)
    return token


def _digest(secret: str) -> str:
    # 256 random bits cannot be guessed, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()
