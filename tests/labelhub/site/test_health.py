from django.utils.html import strip_tags

from annotation.services.background import broker, housekeeping


def test_health_shows_the_database_the_broker_and_the_workers(owner_client, monkeypatch):
    def page():
        return " ".join(strip_tags(owner_client.get("/health/").text.replace("><", "> <")).split())

    assert owner_client.get("/healthz").json() == {"database": True, "workers": 0, "disk": True}
    assert "Job queue Embedded Up Celery workers 0 None" in page()

    housekeeping.sweep("one@host")
    monkeypatch.setattr(broker, "is_up", lambda: False)
    assert owner_client.get("/healthz").json() == {"database": True, "workers": 1, "disk": True}
    assert "Job queue Embedded Down Celery workers 1 one@host" in page()
