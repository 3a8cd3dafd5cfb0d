"""A new Django project, set up by following docs/plugin.md to the letter."""

import pytest

from tests.support import docs, servers

pytestmark = pytest.mark.slow

SET_UP = """
from annotation.services.setup import tokens
from django.contrib.auth.models import User
from django.test import Client
owner, browser = User.objects.create_user("owner"), Client(SERVER_NAME="localhost")
assert "password" in browser.get("/labels/", follow=True).text
browser.force_login(owner)
assert "My site" in browser.get("/labels/").text
print(tokens.create(owner, "tests")[1])
"""


def test_the_plugin_guide_leads_to_labels(from_wheel, redis, tmp_path):
    with servers.Site(tmp_path, command=[from_wheel.python], REDIS_URL=redis.url) as site:
        site.run("-m", "django", "startproject", "mysite", ".")
        for name, text in docs.fragments(docs.CHECKOUT / "docs" / "plugin.md"):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            with (tmp_path / name).open("a", encoding="utf-8") as file:
                file.write(text)
        assert "labelhub." not in site.run("manage.py", "migrate").stderr
        token = site.run("manage.py", "shell", "-v0", "-c", SET_UP).stdout.strip()
        site.start("-m", "celery", "-A", "mysite", "worker", "--concurrency=1")
        site.start("manage.py", "runserver", "--noreload", site.port)
        servers.wait_until(lambda: servers.is_listening(site.port), "the host")

        def api(path, body=None, token=token):
            return servers.call(f"{site.url}/labels/api/v1/{path}", body, token)[1]

        api("campaigns/", {"slug": "a", "question": "So?", "labels": ["Yes", "No"]})
        api("campaigns/a/items/", {"items": [{"task": "t0", "text": "So."}]})
        key = api("campaigns/a/open/", {})["key"]
        joined = api(f"work/{key}/join/", {"worker": "w1"})
        answer = {"assignment": joined["next"]["assignment"], "label": "No"}
        api(f"work/{key}/answer/", answer, joined["token"])
        api("campaigns/a/close/", {})
        servers.wait_until(lambda: "a: the auto labels are ready" in site.log(), "the run")
        assert [row["label"] for row in api("campaigns/a/labels/")["results"]] == ["No"]
        assert "w1 answered No on t0" in site.log()
