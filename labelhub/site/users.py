"""Accounts made from the command line."""

from axes.utils import reset as lift_lockout
from django.contrib.auth.models import User
from django.utils.crypto import get_random_string

from annotation.services.setup.sharing import find_user


def add(name: str, *, is_superuser: bool) -> str:
    """Create an account and return its password."""
    user = User(username=name, is_superuser=is_superuser, is_staff=is_superuser)
    user.full_clean(exclude=["password"])
    return _give_password(user)


def reset_password(name: str) -> str:
    password = _give_password(find_user(name))
    lift_lockout(username=name)
    return password


def _give_password(user: User) -> str:
    password = get_random_string(16)
    user.set_password(password)
    user.save()
    return password
