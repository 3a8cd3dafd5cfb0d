import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from annotation.services.setup import sharing, tokens
from tests.support import factories
from tests.support.furnished import VOTES, furnish


class Api:
    """A script with a token. Each call names the status it expects, and returns the JSON."""

    def __init__(self, user):
        self.user = user
        self.token, self.secret = tokens.create(user, "tests")
        self.client = Client(
            enforce_csrf_checks=True, headers={"Authorization": f"Bearer {self.secret}"}
        )

    def send(self, method, path, body=None, status=None):
        url = path if path.startswith("http") else f"/api/v1/{path}"
        send = getattr(self.client, method)
        response = send(url) if body is None else send(url, body, "application/json")
        assert status in (None, response.status_code), response.getvalue()
        return response

    def get(self, path, status=200):
        return self.send("get", path, status=status).json()

    def post(self, path, body=None, status=200):
        return self.send("post", path, body, status).json()

    def patch(self, path, body, status=200):
        return self.send("patch", path, body, status).json()

    def delete(self, path, status=204):
        self.send("delete", path, status=status)

    def upload(self, path, what, name, content):
        response = self.client.post(
            f"/api/v1/{path}", {"what": what, "file": SimpleUploadedFile(name, content)}
        )
        assert response.status_code == 201, response.content
        return response.json()

    def every(self, path):
        """Follow a list to its end."""
        rows = []
        while path:
            page = self.get(path)
            rows, path = rows + page["results"], page["next"]
        return rows

    def id_of(self, path):
        (row,) = self.get(path)["results"]
        return row["id"]


@pytest.fixture
def api(owner):
    return Api(owner)


@pytest.fixture
def api_as(db):
    """Make an account, with a role in a campaign if one is given."""

    def make(name, campaign=None, role=None):
        user = factories.user(name)
        if role:
            sharing.add_collaborator(campaign, name, role)
        return Api(user)

    return make


@pytest.fixture
def closed(owner):
    return factories.closed(VOTES, items=4, slug="study", owner=owner)


@pytest.fixture
def furnished(api, owner):
    return furnish(owner)
