from tests.support import factories


def test_a_report_follows_the_readers_role(api, api_as, owner):
    votes = [("t0", "ann", "Opinion"), ("t0", "bob", "Factual")]
    campaign = factories.closed(votes, slug="told", owner=owner)
    viewer = api_as("viewer", campaign, "viewer")
    api.patch("campaigns/told/", {"reward": "3.00", "currency": "CHF"})

    address = "campaigns/told/export/?what=report"
    assert "3.00 CHF" in api.send("get", address, status=200).getvalue().decode()
    page = viewer.send("get", f"{address}&format=html", status=200)
    assert page["Content-Type"] == "text/html; charset=utf-8"
    assert page["Content-Disposition"].startswith("attachment")
    assert "CHF" not in page.getvalue().decode()
    assert "reward" not in viewer.get("campaigns/told/")
    api.get(f"{address}&format=csv", 400)
    api.get("campaigns/told/export/?what=votes&format=md", 400)
