"""Accounts made from the command line."""

from axes.utils import reset as lift_lockout
from django.contrib.auth.models import User
from django.utils.crypto import get_random_string
from django.utils.timezone import localdate

from annotation.services.setup.sharing import find_user
from labelhub.site import guessing


def add(name: str, *, is_superuser: bool) -> str:
    """Create an account and return its password."""
    user = User(username=name, is_superuser=is_superuser, is_staff=is_superuser)
    user.full_clean(exclude=["password"])
    return _give_password(user)


def described() -> list[tuple[str, str, str]]:
    """Each account's name, its kind, and the day it last signed in."""
    return [
        (
            user.username,
            _kind(user),
            f"{localdate(user.last_login)}" if user.last_login else "never",
        )
        for user in User.objects.order_by("username")
    ]


def reset_password(name: str) -> str:
    password = _give_password(find_user(name))
    lift_lockout(username=guessing.hide(name))
    return password


def _kind(user: User) -> str:
    if not user.is_active:
        return "inactive"
    return "superuser" if user.is_superuser else "researcher"


def _give_password(user: User) -> str:
    password = get_random_string(16)
    user.set_password(password)
    user.save()
    return password
