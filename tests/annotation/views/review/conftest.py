import pytest
from django.test import Client

from annotation.services.setup import sharing
from tests.support import factories, review


@pytest.fixture
def pilot(owner):
    return review.worked_example(owner=owner)


@pytest.fixture
def signed_in_as(db):
    """Give a new account a role in a campaign, and return its client."""

    def sign_in(campaign, role):
        account = factories.user(role)
        sharing.add_collaborator(campaign, role, role)
        return factories.sign_in(Client(), account)

    return sign_in
